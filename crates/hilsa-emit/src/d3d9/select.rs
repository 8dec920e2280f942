//! Choosing instructions: the walk over a function, its control flow and its constants.

use hilsa_formats::d3d9::{self, Comparison, Opcode};
use hilsa_ir::diagnostic::{Code as ErrorCode, Diagnostic};
use hilsa_ir::{self as ir, Function, InstId, Interface, Module, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Profile;
use super::loops::{self, Count, Counted, MAX_TURNS};
use super::ranges::Ranges;
use super::textures::Sampler;
use super::truth::Truth;
use super::uniforms::{Word, boolean_uniform};
use super::varyings::Varyings;
use crate::Result;
use crate::vec4::{Action, File, Inst, Operand, Order, Program, Rules, Selector, Test, Traits, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operation {
    pub opcode: Opcode,
    pub controls: u8,
}

/// A program with its temporaries allocated. A uniform's operand holds its row and its buffer, and if it is indexed,
/// the component of the address register and how many rows the index can reach.
pub(super) struct Code {
    pub program: Program<Operation>,
    pub temps: u32,
    pub varyings: Varyings,
    /// A sampler's operand holds its place here.
    pub samplers: Vec<Sampler>,
    /// The rows of each constant array. Those that the code does not index are empty.
    pub tables: Vec<Vec<[u32; 4]>>,
}

/// In place of a buffer: this plus the number of a constant array.
pub(super) const FIRST_TABLE: u32 = 1 << 30;
/// In place of a buffer: the count of a loop, or level 9's position offset.
pub(super) const NO_BUFFER: u32 = u32::MAX;
/// How many copies of constants and inputs are kept for use again. More would take too many registers.
const KEPT_COPIES: usize = 4;

pub(super) fn input(file: d3d9::File, number: u32, lanes: usize) -> Operand {
    Operand::new(File::Input(file as u8), [number, 0, 0, 0], lanes)
}

fn uniform(file: d3d9::File, word: Word) -> Operand {
    Operand::new(File::Input(file as u8), [word.row, word.buffer.0, word.lane.into(), 0], 1)
}

pub(super) fn number(value: f32, lanes: usize) -> Operand {
    Operand::literal(&[value.to_bits(); 4][..lanes])
}

/// Sources of one of these kinds share a read port.
pub(super) fn port(operand: &Operand) -> Option<d3d9::File> {
    let file = match operand.file {
        File::Literal => d3d9::File::Constant,
        File::Input(code) | File::Memory(code) => d3d9::File::from_code(code.into())?,
        _ => return None,
    };
    Some(file).filter(|file| matches!(file, d3d9::File::Constant | d3d9::File::Input | d3d9::File::Texture))
}

pub(super) struct Selection<'a> {
    pub interface: &'a Interface,
    pub profile: &'a Profile,
    pub function: &'a Function,
    pub s: Selector<'a, Operation>,
    pub ranges: Ranges,
    pub varyings: Varyings,
    pub samplers: Vec<Sampler>,
    pub truths: FxHashMap<InstId, Truth>,
    /// Since the last branch: the `sincos` of each angle.
    pub waves: FxHashMap<ir::Operand, Operand>,
    /// How many fractions of one number are brought into the range of an angle.
    pub scalar_angles: usize,
    /// Since the last branch: the temporaries that hold texture coordinates, and what was moved into each.
    pub coordinates: Vec<(Words, Operand)>,
    /// Since the last branch: sources that were moved to free a port, and their copies.
    copies: Vec<(Operand, Operand)>,
    /// The last uniform for whose sake a literal was copied.
    spared: Option<Operand>,
    /// Since the last branch: the value in each component of the address register.
    addresses: SmallVec<[ir::Operand; 4]>,
    /// The temporaries that copy an indexed constant which the address register can still reach.
    indexed: Vec<(u32, Operand)>,
    counted: FxHashMap<InstId, Counted>,
}

pub(super) fn select(module: &Module, profile: &Profile, order: Order) -> Result<Code> {
    let (interface, function) = (&module.interface, &module.functions[0]);
    let mut s = Selector::new(function);
    (s.has_absolute, s.true_word) = (profile.is_model_3(), if profile.is_pixel() { -1f32 } else { 1f32 }.to_bits());
    let varyings = Varyings::new(interface, function, profile)?;
    let (samplers, truths, waves, copies, addresses, indexed, counted) = Default::default();
    let mut selection = Selection {
        interface,
        profile,
        function,
        s,
        ranges: Ranges::of(function, interface),
        varyings,
        samplers,
        truths,
        waves,
        scalar_angles: function.insts().iter().filter(|inst| is_scalar_angle(function, inst)).count(),
        coordinates: Vec::new(),
        copies,
        spared: None,
        addresses,
        indexed,
        counted,
    };
    let mut next = 0;
    while next < function.insts().len() {
        selection.s.span = function.span(InstId(next as u32));
        next =
            selection.instruction(InstId(next as u32)).map_err(crate::positions::blame(selection.s.span))?.index() + 1;
    }
    let Selection { s, varyings, samplers, .. } = selection;
    let mut program = s.program;
    program.keeps_lanes = !profile.has_any_swizzle;
    program.optimize();
    if program.keeps_lanes {
        program.arrange_lanes(super::encode::extra_instructions);
    }
    super::addresses::join_loads(&mut program.insts);
    let is_texture = |inst: &Inst<Operation>| matches!(inst.action, Action::Target(it) if it.opcode.is_texture());
    program.schedule(order, &Rules { is_texture, is_ordered: |_| false });
    let temps = program.allocate();
    Ok(Code { program, temps, varyings, samplers, tables: tables(module) })
}

fn is_scalar_angle(function: &Function, inst: &ir::Inst) -> bool {
    let is_turn = |&[fraction, scale]: &[ir::Operand; 2]| {
        function.def(fraction).op == Op::Fract
            && function.constant_splat(scale) == Some(std::f32::consts::TAU.to_bits().into())
    };
    inst.op == Op::Mad && inst.ty.lanes() == 1 && function.args(inst).first_chunk().is_some_and(is_turn)
}

fn tables(module: &Module) -> Vec<Vec<[u32; 4]>> {
    let mut tables = vec![Vec::new(); module.arrays.len()];
    for load in module.functions[0].insts().iter().filter(|inst| inst.op == Op::ArrayLoad) {
        let rows = module.arrays[load.imm as usize].contents.iter().flatten();
        tables[load.imm as usize] = rows.map(|row| row.bits.map(|bits| bits as u32)).collect();
    }
    tables
}

impl Selection<'_> {
    /// Gives the last instruction that it has dealt with.
    fn instruction(&mut self, id: InstId) -> Result<InstId> {
        let (inst, args) = (&self.function[id], self.function.args(&self.function[id]));
        match inst.op {
            Op::Saturate if !self.profile.is_pixel() && !self.profile.is_model_3() => self.arithmetic(id, inst)?,
            Op::Compose if inst.ty.scalar() == ir::Scalar::F32 => {
                let words = self.s.words(ir::Operand::whole(id, inst.ty.lanes()));
                let vector = self.padded(&words).unwrap_or_else(|| self.s.gather(&words));
                self.s.define(id, vector);
            }
            _ if self.s.moves(id) => {}
            _ if matches!(inst.op.effect(), ir::Effect::Marker | ir::Effect::Terminator) => return self.flow(id, inst),
            Op::LoadInput | Op::StoreOutput => self.varying(id, inst),
            Op::ConstantLoad => self.constant(id, self.function.def(args[0]).imm, args[1]),
            Op::ArrayLoad => {
                self.constant(id, FIRST_TABLE + inst.imm, self.function.uncast(args[0]).unwrap_or(args[0]))
            }
            Op::Parameter => self.s.define(
                id,
                uniform(d3d9::File::Constant, Word { buffer: ir::ResourceId(NO_BUFFER), row: 0, lane: 0 })
                    .with_lanes(0..4),
            ),
            Op::Sample | Op::SampleLevel | Op::SampleGrad => self.sample(id, inst)?,
            Op::DemoteIf => self.kill(args[0]),
            _ if inst.ty.scalar() == ir::Scalar::Bool => self.logic(id, inst)?,
            _ => self.arithmetic(id, inst)?,
        }
        Ok(id)
    }

    #[cold]
    pub fn lacks(&self, what: &str) -> Diagnostic {
        Diagnostic::error(ErrorCode(4532), format!("{} has no instruction for `{what}`", self.profile.name))
    }

    fn flow(&mut self, id: InstId, inst: &ir::Inst) -> Result<InstId> {
        if self.counted.values().any(|counted| counted.test == id) {
            return Ok(inst.link());
        }
        match inst.op {
            Op::If => {
                let (test, operands) = self.branch(self.function.args(inst)[0]);
                self.s.open(id, test, &operands);
            }
            Op::Loop | Op::Block => self.open_loop(id),
            Op::Continue if self.counted.contains_key(&inst.link()) => {
                self.s.flow(id);
                let jump = self.s.program.insts.pop();
                self.leave_counted(inst.link());
                self.s.program.insts.extend(jump);
            }
            _ if self.s.flow(id) => {}
            op => return Err(self.lacks(op.name())),
        }
        self.waves.clear();
        self.coordinates.clear();
        self.copies.clear();
        self.addresses.clear();
        self.indexed.clear();
        Ok(id)
    }

    fn branch(&mut self, mut condition: ir::Operand) -> (Test, SmallVec<[Operand; 4]>) {
        if let Some((word, inverted)) = boolean_uniform(self.function, self.interface, condition) {
            return (Test { inverted, ..Test::default() }, SmallVec::from_elem(uniform(d3d9::File::Boolean, word), 1));
        }
        let mut inverted = false;
        while let Some([inner]) = self.function.match_op(condition, Op::Not) {
            (condition, inverted) = (inner, !inverted);
        }
        let forms = [
            (Op::FLt, Comparison::Less),
            (Op::FGe, Comparison::GreaterEqual),
            (Op::FEq, Comparison::Equal),
            (Op::FNe, Comparison::NotEqual),
        ];
        let direct = forms.into_iter().find_map(|(op, comparison)| {
            Some((comparison, self.function.match_op(condition, op)?.map(|it| self.s.float(it))))
        });
        let (comparison, sources) = direct.unwrap_or_else(|| {
            let truth = self.truth(condition);
            inverted ^= truth.inverted;
            (
                if self.profile.is_pixel() { Comparison::Less } else { Comparison::NotEqual },
                [truth.value, number(0.0, 1)],
            )
        });
        (Test { comparison: comparison as u8, inverted }, self.share_ports(&sources))
    }

    fn open_loop(&mut self, id: InstId) {
        let counted = loops::counted(self.function, self.interface, id).filter(|_| self.function[id].op == Op::Loop);
        let word = match counted.as_ref().map_or(Count::Known(MAX_TURNS), |counted| counted.count) {
            Count::Known(row) => Word { buffer: ir::ResourceId(NO_BUFFER), row, lane: 0 },
            Count::Uniform(word) => word,
        };
        self.s.open(id, Test::default(), &[uniform(d3d9::File::Integer, word)]);
        if let Some(counted) = counted {
            self.counted.insert(id, counted);
            let opener = self.s.program.insts.pop();
            self.leave_counted(id);
            self.s.program.insts.extend(opener);
        }
    }

    /// Sets a counted loop's results, in case it does not turn again.
    fn leave_counted(&mut self, opener: InstId) {
        let exit = &self.function[self.counted[&opener].exit];
        for (result, &value) in self.function.results(opener).zip(self.function.args(exit)) {
            let whole = ir::Operand::whole(result, value.lanes());
            self.s.copy(&self.s.words(whole), &self.s.words(value));
        }
    }

    fn constant(&mut self, id: InstId, buffer: u32, row: ir::Operand) {
        let (function, lanes) = (self.function, self.function[id].ty.lanes());
        let known =
            |value| function.constant(value).map(|row| row.as_float(0)).filter(|&row| row >= 0.0).map(|row| row as u32);
        if let Some(constant) = function.constant(row) {
            let register = Operand::new(
                File::Input(d3d9::File::Constant as u8),
                [constant.as_float(0) as u32, buffer, 0, 0],
                lanes,
            );
            return self.s.define(id, register);
        }
        let row = function.lane_source(row);
        let (index, base) =
            function.match_op(row, Op::FAdd).and_then(|[rest, base]| Some((rest, known(base)?))).unwrap_or((row, 0));
        let component = self.address(index);
        let end =
            self.interface.resources.get(buffer as usize).map_or(0, |it| super::arrays::end_row(&function[id], it));
        let reach = end.max(base.saturating_add(1));
        let (register, result) = (
            Operand::new(File::Memory(d3d9::File::Constant as u8), [base, buffer, component as u32, reach], lanes),
            self.s.result(id),
        );
        self.s.push(Inst::copy(result, register));
        self.indexed.push((result.values[0], register));
    }

    /// The component of the address register that holds `index`.
    fn address(&mut self, index: ir::Operand) -> usize {
        if let Some(component) = self.addresses.iter().position(|&held| held == index) {
            return component;
        }
        let is_model_1 = self.profile.version.major == 1;
        if self.addresses.len() == if is_model_1 { 1 } else { 4 } {
            self.addresses.clear();
            self.indexed.clear();
        }
        let register = Operand::new(File::Memory(d3d9::File::ADDRESS as u8), [0; 4], 4).lane(self.addresses.len());
        self.push(
            if is_model_1 { Opcode::Mov } else { Opcode::MovA },
            Traits::EFFECT,
            Some(register),
            &[self.s.float(index).following()],
        );
        self.addresses.push(index);
        self.addresses.len() - 1
    }

    /// The same values, in at most one register of each kind that has a single read port.
    fn share_ports(&mut self, sources: &[Operand]) -> SmallVec<[Operand; 4]> {
        let mut sources: SmallVec<[Operand; 4]> = SmallVec::from_slice(sources);
        for index in 0..sources.len() {
            let is_free = sources.iter().all(|other| port(other) != Some(d3d9::File::Constant));
            if let Some((_, register)) =
                self.indexed.iter().find(|it| Some(it.0) == sources[index].temp()).filter(|_| is_free)
            {
                (sources[index].file, sources[index].values) = (register.file, register.values);
            }
        }
        let clashes = |a: &Operand, b: &Operand| {
            let share_register = a.file == File::Literal && b.file == File::Literal || a.is_same_register(b);
            port(a).is_some() && port(a) == port(b) && !share_register
        };
        // Sources that have a copy go first, then those that clash most, then a uniform that has clashed before.
        while let Some((_, index)) = (0..sources.len())
            .map(|index| (sources.iter().filter(|other| clashes(&sources[index], other)).count(), index))
            .filter(|entry| entry.0 != 0)
            .map(|(count, index)| {
                let source = &sources[index];
                let is_again =
                    self.spared.is_some_and(|it| it.is_same_register(source) && it.lanes() == source.lanes());
                ((self.copy_of(source).is_some(), count, is_again, source.file == File::Literal), index)
            })
            .max()
        {
            if sources[index].file == File::Literal && self.copy_of(&sources[index]).is_none() {
                self.spared = sources.iter().find(|other| clashes(&sources[index], other)).copied();
            }
            sources[index] = self.in_temp(sources[index]);
        }
        sources
    }

    fn copy_of(&self, source: &Operand) -> Option<Operand> {
        self.copies.iter().find_map(|(original, copy)| {
            let place = |lane: usize| {
                let wanted = source.lane(lane);
                let is_same = |held: Operand| match wanted.file {
                    File::Literal => held.file == File::Literal && held.words().eq(wanted.words()),
                    _ => held.is_same_register(&wanted) && held.lanes() == wanted.lanes(),
                };
                (0..original.count()).position(|held| is_same(original.lane(held))).map(|place| place as u8)
            };
            Some(copy.pick((0..source.count()).map(place).collect::<Option<SmallVec<[u8; 4]>>>()?))
        })
    }

    fn in_temp(&mut self, source: Operand) -> Operand {
        let mut copy = self.copy_of(&source).unwrap_or_else(|| {
            let is_splat = source.lanes().iter().all(|&lane| lane == source.lanes()[0])
                || source.file == File::Literal && source.words().all(|it| source.words().next() == Some(it));
            let mut plain = if is_splat { source.lane(0) } else { source };
            (plain.negate, plain.absolute) = (false, false);
            let temp = self.s.temp(plain.count());
            self.s.push(Inst::copy(temp, plain));
            self.copies.truncate(KEPT_COPIES - 1);
            self.copies.insert(0, (plain, temp));
            if is_splat { temp.pick(std::iter::repeat_n(0, source.count())) } else { temp }
        });
        (copy.negate, copy.absolute, copy.follows) = (source.negate, source.absolute, source.follows);
        copy
    }

    pub fn push(
        &mut self,
        opcode: Opcode,
        traits: Traits,
        result: Option<Operand>,
        sources: &[Operand],
    ) -> &mut Inst<Operation> {
        let mut operands = self.share_ports(sources);
        operands.insert_many(0, result);
        let traits =
            if operands.iter().any(|it| matches!(it.file, File::Memory(_))) { traits - Traits::PACKS } else { traits };
        self.s.push(Inst::new(
            Action::Target(Operation { opcode, controls: 0 }),
            traits,
            result.is_some().into(),
            &operands,
        ))
    }
}
