//! One function of the IR as scalar instructions. Each kind of operation has its own file.

use super::code::Code;
use super::control::Regions;
use super::memory::Memories;
use super::resources::Bindings;
use super::signatures::Signatures;
use super::types::{Types, scalar_type};
use crate::Result;
use hilsa_formats::dxil::assembly::{Body, Ty, Val};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Effect, Flags, Function, Inst, InstId, Module, Op, Operand, Scalar};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) type Lanes = SmallVec<[Val; 4]>;

/// What is being written.
#[derive(Clone, Copy)]
pub(super) struct Profile {
    /// Of shader model 6.
    pub minor: u8,
    pub is_library: bool,
}

/// A module of the IR, and where its parts are in the DXIL.
pub(super) struct Shader<'a> {
    pub module: &'a Module,
    pub profile: Profile,
    pub signatures: Signatures,
    /// For each resource that is bound, its place in [`Bindings`].
    pub bindings: Vec<Option<usize>>,
    /// Tells its globals from those of the library's other modules.
    pub number: usize,
}

pub(super) struct Translator<'a> {
    pub shader: &'a Shader<'a>,
    pub function: &'a Function,
    pub bindings: &'a Bindings,
    pub types: &'a mut Types,
    pub code: Code<'a>,
    pub regions: Regions,
    pub memories: Memories,
    values: Vec<[Val; 4]>,
    /// The calls behind accesses whose status is asked for, and the whole results of imported functions.
    pub calls: FxHashMap<InstId, Val>,
    /// The place in [`Bindings`] of each handle.
    pub handles: FxHashMap<Val, usize>,
    pub queries: Vec<Val>,
    /// Before shader model 6.6, the variable that says whether the pixel has been discarded.
    pub is_demoted: Option<Val>,
    pub result: Option<Val>,
}

/// A finished function, and the place in [`Bindings`] of each of its handles.
pub(super) type Translated = (Body, FxHashMap<Val, usize>);

impl<'a> Translator<'a> {
    pub fn new(
        shader: &'a Shader<'a>,
        function: &'a Function,
        bindings: &'a Bindings,
        types: &'a mut Types,
        code: Code<'a>,
    ) -> Self {
        let (regions, values) = (Regions::of(function), vec![[Val::NONE; 4]; function.insts().len()]);
        let (memories, calls, handles, queries, is_demoted, result) = Default::default();
        Self {
            shader,
            function,
            bindings,
            types,
            code,
            regions,
            memories,
            values,
            calls,
            handles,
            queries,
            is_demoted,
            result,
        }
    }

    pub fn translate(mut self) -> Result<Translated> {
        self.begin_function();
        self.watch_demotion();
        let is_strict = self.shader.module.interface.properties.ieee_strict;
        for (id, inst) in self.function.iter().filter(|(_, inst)| !matches!(inst.op, Op::Nop | Op::Const)) {
            let span = self.function.span(id);
            (self.code.body.tag, self.code.is_precise) =
                (span.to_bits(), is_strict || inst.flags.contains(Flags::PRECISE));
            let outcome = match inst.op.effect() {
                Effect::Marker | Effect::Terminator => self.control(id, inst),
                _ if !self.is_reachable() => Ok(()),
                _ => self.operation(id, inst).map(|lanes| self.define(id, &lanes)),
            };
            outcome.map_err(|error| error.at_span(span))?;
        }
        self.end_function();
        self.code.body.finish();
        Ok((self.code.body, self.handles))
    }

    fn operation(&mut self, id: InstId, inst: &Inst) -> Result<Lanes> {
        use Op::*;
        let args = self.function.args(inst);
        match inst.op {
            Compose => Ok(args.iter().flat_map(|&part| self.lanes(part)).collect()),
            Bitcast => {
                let lanes = self.lanes(args[0]);
                Ok(self.reinterpret(&lanes, scalar_type(inst.ty.scalar())))
            }
            _ if inst.ty.scalar() == Scalar::Handle && matches!(inst.op, Select | SlotHandle) => {
                Err(unknown_resource())
            }
            op if op.is_lanewise() => (0..inst.ty.lanes()).map(|lane| self.arithmetic(inst, args, lane)).collect(),
            Any | All | Dot | DotBytes | DotHalves | UnpackBytes | PackBytes => Ok(self.across_lanes(inst, args)),
            DemoteIf | IsHelper | Builtin | LoadInput | StoreOutput | LoadOutput | LoadPatch | StorePatch
            | EvalCentroid | EvalSample | EvalSnapped | EmitVertex | CutStrip | Barrier | ScopedBarrier
            | CycleCounter | SetMeshSize | StoreIndices | StoreVertex | StorePrimitive | DispatchMesh => {
                self.stage_operation(inst, args)
            }
            Member => Ok(Lanes::new()),
            Handle => self.handle(inst, args[0]),
            ArrayLoad | ArrayStore => Ok(self.array_access(inst, args)),
            BufferLoad | BufferStore | Atomic if self.is_memory(args[0]) => self.memory_access(inst, args),
            ConstantLoad | BufferLoad | BufferStore | Atomic | CounterIncrement | CounterDecrement => {
                self.buffer_operation(id, inst, args)
            }
            TexelLoad | TexelStore | Sample | SampleLevel | SampleGrad | Gather | GatherRaw | WriteFeedback
            | LevelOfDetail | Status | FullyMapped | Size | LevelCount | SampleCount | SamplePosition => {
                self.texture_operation(id, inst, args)
            }
            op if op.effect() == Effect::Wave => self.wave_operation(inst, args),
            RayValue | TraceRay | CallShader | ReportHit | EndHit | QueryBegin | QueryStep => {
                self.ray_operation(inst, args)
            }
            Argument | SetResult | CallImport | CallResult => self.call_operation(id, inst, args),
            NodePort | NodeStep | NodeRecord => self.node_operation(inst, args),
            Address => Err(Diagnostic::unsupported("DXIL has no buffer device addresses")),
            op => Err(Diagnostic::unsupported(format!("DXIL has no `{}`", op.name()))),
        }
    }

    pub fn define(&mut self, id: InstId, lanes: &[Val]) {
        self.values[id.index()][..lanes.len()].copy_from_slice(lanes);
    }

    pub fn lane(&mut self, operand: Operand, lane: usize) -> Val {
        match self.function.constant(operand) {
            Some(constant) => self.code.number(scalar_type(constant.ty.scalar()), constant.bits[lane]),
            None => self.values[operand.inst().index()][operand.source_lane(lane)],
        }
    }

    pub fn scalar(&mut self, operand: Operand) -> Val {
        self.lane(operand, 0)
    }

    /// None for an operand that is left out.
    pub fn lanes(&mut self, operand: Operand) -> Lanes {
        (0..if operand.is_some() { operand.lanes() } else { 0 }).map(|lane| self.lane(operand, lane)).collect()
    }

    /// The lanes of an operand, if it is there, and then undefined ones of type `ty`.
    pub fn padded<const N: usize>(&mut self, operand: Operand, ty: Ty) -> [Val; N] {
        let (lanes, undefined) = (self.lanes(operand), self.code.undefined(ty));
        std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or(undefined))
    }

    /// The first `count` members of a struct.
    pub fn members(&mut self, aggregate: Val, count: usize) -> Lanes {
        (0..count).map(|index| self.code.extract(aggregate, index)).collect()
    }
}

pub(super) fn one(value: Val) -> Lanes {
    Lanes::from_elem(value, 1)
}

pub(super) fn unknown_resource() -> Diagnostic {
    Diagnostic::unsupported("in DXIL each access must name one resource, or one array of them")
}
