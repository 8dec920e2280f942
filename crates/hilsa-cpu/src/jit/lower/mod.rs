//! From the IR to the lane form.

mod arithmetic;
mod control;
mod divergence;
mod memory;
mod stage;
mod transcendental;

use super::builder::{Builder, ONES, UNSET, ZERO};
use super::frame::{Plan, Site};
use super::lanes::{Binary, Code, Inst as LaneInst, Unary, Val};
use crate::batch::Layout;
use control::Region;
use divergence::Divergence;
use hilsa_ir::{Function, Inst, InstId, Module, Op, Operand, Scalar, Stage, Type};

/// The words of a value's lanes: the low halves, then those of 64-bit lanes' high halves.
///
/// A boolean is a mask. A 16-bit number has zeros above it.
type Words = [[Val; 4]; 2];

struct Lowering<'a> {
    module: &'a Module,
    function: &'a Function,
    divergence: Divergence,
    plan: &'a mut Plan,
    b: Builder,
    values: Vec<Words>,
    regions: Vec<Region>,
    /// What the open regions have gathered, outermost first.
    state: Vec<Val>,
    /// The lanes that run the current instruction.
    active: Val,
    /// Those that the function started with.
    everyone: Val,
}

/// Notes in `plan` what the code needs of its frame and of the runtime.
pub(super) fn lower(module: &Module, function: &Function, plan: &mut Plan) -> Code {
    let mut b = Builder::new();
    let everyone = if plan.fills_batches { ONES } else { b.fixed(LaneInst::Row(Layout::ACTIVE as u32)) };
    let mut lowering = Lowering {
        module,
        function,
        divergence: Divergence::of(function, |builtin| stage::is_uniform(module.interface.stage, builtin)),
        plan,
        b,
        values: vec![[[UNSET; 4]; 2]; function.insts().len()],
        regions: Vec::new(),
        state: Vec::new(),
        active: everyone,
        everyone,
    };
    lowering.clear_outputs();
    lowering.run();
    lowering.b.finish()
}

impl Lowering<'_> {
    fn words(&mut self, operand: Operand) -> Words {
        let mut words = [[ZERO; 4]; 2];
        let constant = self.function.constant(operand);
        for (lane, source) in operand.source_lanes().enumerate().filter(|_| operand.is_some()) {
            [words[0][lane], words[1][lane]] = match constant {
                Some(it) if it.ty.scalar() == Scalar::Bool => [[ZERO, ONES][it.bits[lane] as usize & 1], ZERO],
                Some(it) => [it.bits[lane], it.bits[lane] >> 32].map(|half| self.b.int(half as u32)),
                None => self.values[operand.inst().index()].map(|half| half[source]),
            };
        }
        words
    }

    /// The lanes of an operand of up to 32 bits. Zeros for one that is left out.
    fn lanes(&mut self, operand: Operand) -> [Val; 4] {
        self.words(operand)[0]
    }

    fn scalar(&mut self, operand: Operand) -> Val {
        self.lanes(operand)[0]
    }

    /// The words of all operands, one after another.
    fn flatten(&mut self, operands: &[Operand]) -> Vec<Val> {
        let mut flat = Vec::new();
        for &operand in operands.iter().filter(|operand| operand.is_some()) {
            let words = self.words(operand);
            flat.extend(word_places(self.function.type_of(operand)).map(|(half, lane)| words[half][lane]));
        }
        flat
    }

    /// The reverse of [`Lowering::flatten`].
    fn define_all(&mut self, ids: impl Iterator<Item = InstId>, flat: &[Val]) {
        let mut flat = flat.iter().copied();
        for id in ids {
            for (half, lane) in word_places(self.function[id].ty) {
                self.values[id.index()][half][lane] = flat.next().unwrap_or(UNSET);
            }
        }
    }

    /// Any instruction that is not control flow.
    fn operation(&mut self, id: InstId, inst: &Inst) {
        let args = self.function.args(inst);
        let narrow = |lanes| [lanes, [ZERO; 4]];
        let words = (self.rearrangement(inst, args))
            .or_else(|| self.arithmetic(inst, args).map(narrow))
            .or_else(|| self.stage_operation(inst, args).map(narrow))
            .or_else(|| self.memory_operation(inst, args));
        match words {
            Some(words) => self.values[id.index()] = words,
            None => self.call_runtime(id, inst, args),
        }
    }

    /// The operations that only move bits, whatever their type.
    fn rearrangement(&mut self, inst: &Inst, args: &[Operand]) -> Option<Words> {
        let mut words = [[ZERO; 4]; 2];
        match inst.op {
            Op::Unset => {}
            Op::Compose => {
                let lanes = args.iter().flat_map(|&part| (0..part.lanes()).map(move |lane| part.lane(lane)));
                for (lane, part) in lanes.enumerate() {
                    [words[0][lane], words[1][lane]] = self.words(part).map(|half| half[0]);
                }
            }
            Op::Select => {
                let [masks, a, b] = [0, 1, 2].map(|index| self.words(args[index]));
                for (half, lane) in word_places(inst.ty) {
                    words[half][lane] = self.b.select(masks[0][lane], a[half][lane], b[half][lane]);
                }
            }
            Op::Bitcast if (self.function.type_of(args[0]).scalar().bits() < 32) == (inst.ty.scalar().bits() < 32) => {
                let flat = self.flatten(args);
                word_places(inst.ty).zip(flat).for_each(|((half, lane), word)| words[half][lane] = word);
            }
            _ => return None,
        }
        Some(words)
    }

    /// Hands the operands to the runtime in rows, and takes the value back from rows.
    fn call_runtime(&mut self, id: InstId, inst: &Inst, args: &[Operand]) {
        let (first, is_uniform) = (self.plan.scratch as u32, !self.divergence.varies[id.index()]);
        let handles =
            [0, 1].map(|index| args.get(index).map(|&arg| self.scalar(arg)).and_then(|it| self.b.constant(it)));
        let flat = self.flatten(args);
        for (word, row) in [self.active].into_iter().chain(flat).zip(first..) {
            self.b.push(LaneInst::StoreRow(row, word));
        }
        let types: Vec<_> =
            args.iter().map(|&arg| arg.get().map_or(Type::VOID, |arg| self.function.type_of(arg))).collect();
        let mut first_rows = vec![1];
        types.iter().for_each(|&ty| first_rows.push(first_rows[first_rows.len() - 1] + word_places(ty).count()));
        self.plan.sites.push(Site {
            inst: *inst,
            types,
            first_rows,
            handles,
            is_uniform: is_uniform && inst.ty != Type::VOID,
        });
        self.b.push(LaneInst::Call(self.plan.sites.len() as u32 - 1));
        let load = if is_uniform { LaneInst::LoadFirst } else { LaneInst::LoadRow };
        let rows = (self.plan.results() as u32..).take(word_places(inst.ty).count());
        let results: Vec<_> = rows.map(|row| self.b.push(load(row))).collect();
        self.define_all([id].into_iter(), &results);
    }

    /// The active lanes that are not helpers.
    fn storing_lanes(&mut self) -> Val {
        let dropped = self.dropped_lanes();
        self.b.binary(Binary::NotAnd, dropped, self.active)
    }

    fn dropped_lanes(&mut self) -> Val {
        match self.module.interface.stage {
            Stage::Pixel => self.b.push(LaneInst::LoadRow(Layout::DROPPED as u32)),
            _ => ZERO,
        }
    }

    fn shift_right(&mut self, value: Val, count: u8) -> Val {
        self.b.unary(Unary::ShiftRight(count), value)
    }

    fn shift_left(&mut self, value: Val, count: u8) -> Val {
        self.b.unary(Unary::ShiftLeft(count), value)
    }
}

/// The half and the lane of each word of a type, in the order of memory.
pub(super) fn word_places(ty: Type) -> impl Iterator<Item = (usize, usize)> {
    let halves = 1 + usize::from(ty.scalar().bits() == 64);
    (0..ty.lanes()).flat_map(move |lane| (0..halves).map(move |half| (half, lane)))
}
