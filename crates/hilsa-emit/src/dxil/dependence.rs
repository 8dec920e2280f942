//! Which inputs reach each output, and whether the view's id does. With these Direct3D works out how much a pipeline
//! must keep for each view.

use super::signatures::{Side, Signatures};
use hilsa_formats::dxil::pipeline_state::{Element as Packed, rows};
use hilsa_ir::{Builtin, Effect, Element, Function, Inst, Module, Op, Stage, lanes_of};

/// A bit for each lane of 32 registers.
type Sources = u128;

const LANES: usize = 128;
const STREAMS: usize = 4;

/// After so many sweeps, a long chain through loops is taken to depend on everything.
const MOST_SWEEPS: usize = 16;

/// What is followed.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Inputs,
    PatchConstants,
    ViewId,
}

/// The sources of each output lane: for each stream, and last for patch constants or a mesh's primitives.
type Reached = [[Sources; LANES]; STREAMS + 1];

struct Tracer<'a> {
    module: &'a Module,
    origin: Origin,
    reached: Reached,
    values: Vec<[Sources; 4]>,
    arrays: Vec<Sources>,
    /// All group-shared memory and all queries, as one.
    memory: Sources,
    /// What decides whether the function has returned.
    returned: Sources,
    has_grown: bool,
}

fn position(element: &Element, lane: usize) -> Option<usize> {
    Some(element.register? as usize * 4 + usize::from(element.first_lane) + lane).filter(|&it| it < LANES)
}

impl Tracer<'_> {
    fn trace(module: &Module, origin: Origin) -> Reached {
        let (values, arrays) = (Vec::new(), vec![0; module.arrays.len()]);
        let mut tracer = Tracer {
            module,
            origin,
            reached: [[0; LANES]; STREAMS + 1],
            values,
            arrays,
            memory: 0,
            returned: 0,
            has_grown: false,
        };
        for function in [Some(module.entry), module.patch_constant].into_iter().flatten().map(|id| module.function(id))
        {
            (tracer.values, tracer.returned) = (vec![[0; 4]; function.insts().len()], 0);
            let may_repeat = function.contains(Op::Loop) || module.interface.stage == Stage::Mesh;
            if !(0..MOST_SWEEPS).any(|_| !(tracer.sweep(function) && may_repeat)) {
                return [[Sources::MAX; LANES]; STREAMS + 1];
            }
        }
        tracer.reached
    }

    fn grow(has_grown: &mut bool, set: &mut Sources, more: Sources) {
        *has_grown |= more & !*set != 0;
        *set |= more;
    }

    /// Says whether anything changed that an earlier instruction may read. The value of a region's opener is what
    /// decides whether the rest of the region runs.
    fn sweep(&mut self, function: &Function) -> bool {
        let mut open: Vec<usize> = Vec::new();
        self.has_grown = false;
        for (id, inst) in function.iter() {
            let args = function.args(inst);
            let lane = |values: &[[Sources; 4]], arg: hilsa_ir::Operand, lane: usize| {
                values[arg.inst().index()][arg.source_lane(lane)]
            };
            let whole =
                |arg: &hilsa_ir::Operand| (0..arg.lanes()).fold(0, |all, it| all | lane(&self.values, *arg, it));
            let (all, mut own) = (args.iter().map(whole).fold(0, |all, it| all | it), [0; 4]);
            let control = open.last().map_or(0, |&opener| self.values[opener][0]) | self.returned;
            match inst.op {
                op if op.opens_region() => {
                    open.push(id.index());
                    own[0] = control | if op == Op::Loop { 0 } else { all };
                }
                Op::End => _ = open.pop(),
                Op::Return | Op::Terminate => self.returned |= control,
                Op::Exit | Op::Continue => {
                    let is_own_end = inst.op == Op::Exit
                        && open.last() == Some(&inst.link().index())
                        && function[inst.link()].op != Op::Loop;
                    for &left in open.iter().rev().take_while(|&&it| it >= inst.link().index() && !is_own_end) {
                        Self::grow(&mut self.has_grown, &mut self.values[left][0], control);
                    }
                }
                Op::ArrayStore => Self::grow(&mut self.has_grown, &mut self.arrays[inst.imm as usize], all | control),
                Op::ArrayLoad => own = [all | self.arrays[inst.imm as usize]; 4],
                Op::StoreOutput | Op::StoreVertex | Op::StorePatch | Op::StorePrimitive => {
                    let rest = args[1..].iter().map(whole).fold(control, |all, it| all | it);
                    let is_patch = matches!(inst.op, Op::StorePatch | Op::StorePrimitive);
                    let element = &if is_patch { Side::Patch } else { Side::Output }.of(&self.module.interface)
                        [inst.imm as usize];
                    let outputs = &mut self.reached[if is_patch { STREAMS } else { element.stream.into() }];
                    for (source, at) in lanes_of(inst.mask)
                        .enumerate()
                        .filter_map(|(source, it)| Some((source, position(element, it)?)))
                    {
                        outputs[at] |= lane(&self.values, args[0], source) | rest;
                    }
                }
                Op::Compose => {
                    let lanes = args.iter().flat_map(|&arg| (0..arg.lanes()).map(move |it| (arg, it)));
                    lanes.zip(&mut own).for_each(|((arg, it), own)| *own = lane(&self.values, arg, it));
                }
                _ if function.is_lanewise(inst) => {
                    own = std::array::from_fn(|it| args.iter().fold(0, |all, &arg| all | lane(&self.values, arg, it)))
                }
                op => {
                    if op.effect() == Effect::Write
                        && matches!(op, Op::BufferStore | Op::Atomic | Op::QueryBegin | Op::QueryStep)
                    {
                        Self::grow(&mut self.has_grown, &mut self.memory, all | control);
                    }
                    let reads = matches!(op, Op::Atomic | Op::RayValue | Op::QueryStep)
                        || op == Op::BufferLoad && !function.def(args[0]).is_read_only_handle();
                    own =
                        std::array::from_fn(|it| all | self.origin_of(inst, it) | if reads { self.memory } else { 0 });
                }
            }
            own.into_iter().zip(&mut self.values[id.index()]).for_each(|(more, set)| *set |= more);
            let receivers = match inst.op {
                Op::Loop => function.params(id).next(),
                Op::Continue => function.params(inst.link()).next(),
                Op::Exit => function.results(inst.link()).next(),
                _ => None,
            };
            for (&arg, receiver) in receivers.iter().flat_map(|first| args.iter().zip(first.index()..)) {
                for it in 0..arg.lanes() {
                    let more = lane(&self.values, arg, it) | control;
                    Self::grow(&mut self.has_grown, &mut self.values[receiver][it], more);
                }
            }
        }
        self.has_grown
    }

    /// The sources that a lane of an instruction's value brings in.
    fn origin_of(&self, inst: &Inst, lane: usize) -> Sources {
        let at = |side: Side| position(&side.of(&self.module.interface)[inst.imm as usize], lane);
        match (inst.op, self.origin) {
            (Op::LoadInput | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped, Origin::Inputs) => {
                at(Side::Input).map_or(0, |it| 1 << it)
            }
            (Op::LoadPatch, Origin::PatchConstants) => at(Side::Patch).map_or(0, |it| 1 << it),
            (Op::LoadOutput, _) => at(Side::Output).map_or(0, |it| self.reached[0][it]),
            (Op::Builtin, Origin::ViewId) => (Builtin::from_imm(inst.imm) == Builtin::ViewId).into(),
            _ => 0,
        }
    }
}

/// The same facts in two forms.
#[derive(Default)]
pub(super) struct Dependences {
    /// For `dx.viewIdState`, which counts lanes.
    pub metadata: Vec<u32>,
    /// For `PSV0`, which counts whole rows.
    pub tables: Vec<u32>,
}

/// The lanes from the start of a stream to the end of its last element.
fn lane_count(elements: &[Packed], stream: u8) -> usize {
    let end = |it: &Packed| {
        it.start.map(|(row, lane)| (row as usize + it.indices.len() - 1) * 4 + usize::from(lane + it.lanes))
    };
    elements.iter().filter(|it| it.stream == stream).filter_map(end).max().unwrap_or(0).min(LANES)
}

/// For each of `sources`, a mask of the outputs that it reaches.
fn masks(outputs: &[Sources], sources: usize) -> Vec<u32> {
    let word =
        |source: usize, lanes: &[Sources]| lanes.iter().rfold(0, |word, it| word << 1 | (it >> source) as u32 & 1);
    (0..sources).flat_map(|source| outputs.chunks(32).map(move |lanes| word(source, lanes))).collect()
}

impl Dependences {
    pub fn of(module: &Module, signatures: &Signatures, uses_view_id: bool) -> Self {
        let ([inputs, outputs, patch], stage) = (signatures.elements(), module.interface.stage);
        let (mut found, input_lanes) = (Self::default(), lane_count(inputs, 0));
        let streams = 0..if stage == Stage::Geometry { STREAMS } else { 1 };
        let mut counts: Vec<_> = streams.map(|stream| (stream, lane_count(outputs, stream as u8))).collect();
        counts.extend(matches!(stage, Stage::Hull | Stage::Mesh).then(|| (STREAMS, lane_count(patch, 0))));
        let trace = |origin, is_needed: bool| is_needed.then(|| Tracer::trace(module, origin));
        let (by_view, by_input) = (trace(Origin::ViewId, uses_view_id), trace(Origin::Inputs, input_lanes > 0));
        let mut tables = Vec::new();
        found.metadata.push(input_lanes as u32);
        for (stream, count) in counts {
            let view = by_view.as_ref().map(|it| masks(&it[stream][..count], 1)).unwrap_or_default();
            let mut table = by_input.as_ref().map(|it| masks(&it[stream][..count], input_lanes)).unwrap_or_default();
            found.metadata.extend([count as u32].iter().chain(&view).chain(&table));
            table.resize(4 * rows(inputs, 0) as usize * count.div_ceil(32), 0);
            found.tables.extend(view);
            tables.extend(table);
        }
        if let Some(by_patch) = trace(Origin::PatchConstants, stage == Stage::Domain) {
            let (count, patch_lanes) = (lane_count(outputs, 0), lane_count(patch, 0));
            let mut table = masks(&by_patch[0][..count], patch_lanes);
            found.metadata.extend([patch_lanes as u32].iter().chain(&table));
            table.resize(4 * rows(patch, 0) as usize * count.div_ceil(32), 0);
            tables.extend(table);
        }
        found.tables.extend(tables);
        found
    }
}
