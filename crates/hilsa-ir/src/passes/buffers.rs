//! Fewer accesses to raw and structured buffers: along straight code, neighbours become one, and a load of what is
//! already known goes.

use super::{Result, Rewriter, rewrite_functions, uses};
use crate::builder::Values;
use crate::{Effect, Flags, Function, Inst, InstId, Module, Op, Operand, Scalar};

/// How many earlier accesses are remembered.
const WINDOW: usize = 16;

/// Some words of one element of a buffer.
#[derive(Clone, Copy)]
struct WordRange {
    /// The buffer, the element, and the part of the offset that varies.
    place: [Operand; 3],
    /// In words.
    first: u32,
    count: u32,
}

impl WordRange {
    fn of(function: &Function, inst: &Inst) -> Option<Self> {
        let args = function.args(inst);
        let ty = if inst.op == Op::BufferLoad { inst.ty } else { function.type_of(args[3]) };
        let split = |[rest, bytes]: [Operand; 2]| Some((rest, function.constant_u32(bytes)?));
        let fixed = function.constant_u32(args[2]).map(|bytes| (Operand::NONE, bytes));
        let (rest, bytes) =
            fixed.or_else(|| function.match_op(args[2], Op::IAdd).and_then(split)).unwrap_or((args[2], 0));
        let is_plain =
            ty.scalar().bits() == 32 && bytes % 4 == 0 && bytes < 1 << 30 && !inst.flags.contains(Flags::STATUS);
        is_plain.then_some(Self { place: [args[0], args[1], rest], first: bytes / 4, count: ty.lanes() as u32 })
    }

    fn end(self) -> u32 {
        self.first + self.count
    }

    fn holds(self, other: Self) -> bool {
        self.place == other.place && self.first <= other.first && other.end() <= self.end()
    }
}

/// What becomes of an access.
#[derive(Clone, Copy, Default)]
enum Merge {
    #[default]
    Kept,
    /// A load of this many words.
    Widened(u32),
    /// A load whose words the access at this place has, this far in.
    Known(InstId, u32),
    /// A store that the next one makes as well.
    Deferred,
}

pub(super) fn merge_accesses(module: &mut Module) -> Result {
    if !uses(module, Op::BufferLoad) && !uses(module, Op::BufferStore) {
        return Ok(());
    }
    rewrite_functions(module, "merging buffer accesses", |module, function| {
        let merges = plan(module, function);
        let mut rewriter = Rewriter::new(function);
        // The words of each access, and the operands of a deferred store.
        let (mut words, mut deferred) = (vec![Operand::NONE; merges.len()], Values::new());
        for (id, inst) in function.iter() {
            if !matches!(inst.op, Op::BufferLoad | Op::BufferStore) {
                rewriter.copy(id);
                continue;
            }
            let (mut args, b) = (rewriter.args(id), &mut rewriter.builder);
            words[id.index()] = match merges[id.index()] {
                Merge::Known(other, skipped) => {
                    words[other.index()].swizzle((skipped as usize..).take(inst.ty.lanes()))
                }
                Merge::Widened(count) => b.emit(inst.with_type(inst.ty.with_lanes(count as usize)), &args),
                _ if inst.op == Op::BufferLoad => b.emit(*inst, &args),
                _ => args[3],
            };
            if inst.op == Op::BufferLoad {
                let value = b.bitcast(words[id.index()].truncate(inst.ty.lanes()), inst.ty.scalar());
                rewriter.define(id, value);
                continue;
            }
            if let [_, _, offset, earlier] = std::mem::take(&mut deferred)[..] {
                let scalar = if b.type_of(earlier).scalar() == b.type_of(args[3]).scalar() {
                    b.type_of(earlier).scalar()
                } else {
                    Scalar::U32
                };
                let parts = [earlier, args[3]].map(|part| b.bitcast(part, scalar));
                (args[2], args[3]) = (offset, b.compose(&parts));
            }
            match merges[id.index()] {
                Merge::Deferred => deferred = args,
                _ => _ = b.emit(*inst, &args),
            }
        }
        rewriter.finish()
    })
}

fn plan(module: &Module, function: &Function) -> Vec<Merge> {
    let mut merges = vec![Merge::Kept; function.insts().len()];
    let mut known: Vec<(InstId, WordRange)> = Vec::new();
    // The last store, with those that it makes as well, while no access has followed it.
    let mut last_store: Option<(InstId, WordRange)> = None;
    let resource = |range: &WordRange| {
        Some(function.def(range.place[0]))
            .filter(|it| it.op == Op::Handle)
            .map(|it| &module.interface.resources[it.imm as usize])
    };
    let is_writable = |range: &WordRange| resource(range).is_none_or(|it| it.is_writable());
    for (id, inst) in function.iter() {
        let range =
            matches!(inst.op, Op::BufferLoad | Op::BufferStore).then(|| WordRange::of(function, inst)).flatten();
        let is_private = |range: &WordRange| {
            resource(range).is_some_and(|it| !it.flags.contains(crate::ResourceFlags::GLOBALLY_COHERENT))
                && !inst.flags.intersects(Flags::COHERENT | Flags::VOLATILE)
        };
        let Some(range) = range.filter(is_private) else {
            match inst.op.effect() {
                Effect::Marker | Effect::Terminator => known.clear(),
                Effect::Write => known.retain(|entry| !is_writable(&entry.1)),
                Effect::ResourceRead | Effect::Read => {}
                _ => continue,
            }
            last_store = None;
            continue;
        };
        let follows = |earlier: &WordRange| {
            earlier.place == range.place && earlier.end() == range.first && earlier.count + range.count <= 4
        };
        if inst.op == Op::BufferStore {
            let earlier = last_store.filter(|earlier| follows(&earlier.1));
            earlier.into_iter().for_each(|earlier| merges[earlier.0.index()] = Merge::Deferred);
            last_store = Some((
                id,
                earlier.map_or(range, |(_, earlier)| WordRange { count: earlier.count + range.count, ..earlier }),
            ));
            let is_apart = |other: &WordRange| {
                other.place == range.place && (other.end() <= range.first || range.end() <= other.first)
            };
            // A load before a store must not be widened over it.
            known.retain(|entry| {
                !is_writable(&entry.1) || function[entry.0].op == Op::BufferStore && is_apart(&entry.1)
            });
            // A store past the end of a view is dropped, and a load there gives zero.
            known.extend((resource(&range).is_some_and(|it| it.shared_size != 0)).then_some((id, range)));
        } else if let Some((other, earlier)) =
            known.iter_mut().rfind(|it| it.1.holds(range) || function[it.0].op == Op::BufferLoad && follows(&it.1))
        {
            merges[id.index()] = Merge::Known(*other, range.first - earlier.first);
            if !earlier.holds(range) {
                earlier.count += range.count;
                merges[other.index()] = Merge::Widened(earlier.count);
            }
        } else {
            last_store = last_store.filter(|_| !is_writable(&range));
            known.push((id, range));
        }
        known.drain(..known.len().saturating_sub(WINDOW));
    }
    merges
}
