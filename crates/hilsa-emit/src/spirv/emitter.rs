//! The state of one translation, the values of operands, and which file writes which operation.

use super::control::Flow;
use super::descriptors::Descriptors;
use super::usage::Usage;
use super::varyings::Varyings;
use super::writer::{Id, Words, Writer};
use super::{Binding, SpirvOptions};
use ::spirv::Op as Spv;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Effect, Function, Inst, InstId, Module, Op, Operand, Stage, Type};
use rustc_hash::FxHashMap;

/// Something computed on demand, which later code in the same arm can use again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Derived {
    Swizzle(Operand),
    /// The loaded image, sampler or acceleration structure of a handle.
    Object(InstId),
    /// An element's number, or a bound if that is less.
    Bounded(Operand, u32),
    /// A byte offset, divided by a size.
    Quotient(Operand, u32),
    /// The residency code of an access.
    Status(InstId),
}

pub(super) struct Emitter<'a> {
    pub w: Writer,
    pub module: &'a Module,
    pub options: &'a SpirvOptions,
    pub usage: &'a Usage,
    pub bindings: &'a [Binding],
    pub function: &'a Function,
    /// The value of each instruction.
    pub ids: Vec<Id>,
    pub flow: Flow,
    pub varyings: Varyings,
    pub descriptors: Descriptors,
    /// The variable of each array, or 0.
    pub arrays: Vec<Id>,
    /// The first fault. Writing goes on after it, and the result is dropped.
    pub error: Option<Diagnostic>,
    /// Each with the arm that it was computed in.
    derived: FxHashMap<Derived, (Id, super::control::Arm)>,
}

impl<'a> Emitter<'a> {
    pub fn new(module: &'a Module, options: &'a SpirvOptions, usage: &'a Usage, bindings: &'a [Binding]) -> Self {
        let function = module.function(module.entry);
        let insts = function.insts().len();
        let is_classic = module.interface.stage as u8 <= Stage::Compute as u8;
        let has_queries = [Op::QueryBegin, Op::QueryStep, Op::RayValue].iter().any(|&op| usage.has(op));
        Self {
            w: Writer::new(options.version().spirv_version(!is_classic || has_queries), insts),
            module,
            options,
            usage,
            bindings,
            function,
            ids: Vec::new(),
            flow: Flow::default(),
            varyings: Varyings::default(),
            descriptors: Descriptors::default(),
            arrays: vec![0; module.arrays.len()],
            error: None,
            derived: FxHashMap::with_capacity_and_hasher(insts / 4, Default::default()),
        }
    }

    /// Records that the shader cannot be expressed, and gives an id to go on with.
    pub fn refuse(&mut self, what: impl Into<String>) -> Id {
        self.error.get_or_insert_with(|| Diagnostic::unsupported(what));
        self.w.id()
    }

    pub fn start(&mut self, function: &'a Function) {
        self.function = function;
        self.ids = vec![0; function.insts().len()];
        self.derived.clear();
    }

    pub fn recall(&self, key: Derived) -> Option<Id> {
        self.derived.get(&key).filter(|(_, arm)| self.flow.is_open(*arm)).map(|&(id, _)| id)
    }

    pub fn remember(&mut self, key: Derived, id: Id) -> Id {
        self.derived.insert(key, (id, self.flow.arm()));
        id
    }

    #[inline]
    pub fn value(&mut self, operand: Operand) -> Id {
        let is_whole = operand.is_in_order() && operand.lanes() == self.function.def(operand).ty.lanes();
        let id = self.ids[operand.inst().index()];
        if is_whole && id != 0 { id } else { self.derive(operand, id, is_whole) }
    }

    /// A constant, or a swizzle of the value `id`.
    #[inline(never)]
    fn derive(&mut self, operand: Operand, id: Id, is_whole: bool) -> Id {
        let def = self.function.def(operand);
        if let Some(constant) = self.function.constant(operand) {
            let id = self.w.constant(&constant);
            if is_whole {
                self.ids[operand.inst().index()] = id;
            }
            return id;
        }
        if def.ty == Type::HANDLE {
            return self.refuse("a resource is chosen at run time, other than by an index");
        }
        self.recall(Derived::Swizzle(operand)).unwrap_or_else(|| {
            let swizzled = self.swizzle(id, def.ty, operand);
            self.remember(Derived::Swizzle(operand), swizzled)
        })
    }

    fn swizzle(&mut self, whole: Id, whole_type: Type, operand: Operand) -> Id {
        let ty = whole_type.with_lanes(operand.lanes());
        match (whole_type.lanes(), operand.lanes()) {
            (1, lanes) => self.w.compose(ty, &[whole; 4][..lanes]),
            (_, 1) => self.w.lane(whole, whole_type, operand.source_lane(0)),
            (_, lanes) => {
                let [x, y, z, w] = [0, 1, 2, 3].map(|lane| operand.source_lane(lane) as u32);
                self.w.op(Spv::VectorShuffle, ty, &[whole, whole, x, y, z, w][..2 + lanes])
            }
        }
    }

    pub fn values(&mut self, operands: &[Operand]) -> Words {
        let mut ids = Words::new();
        operands.iter().for_each(|&operand| ids.push(self.value(operand)));
        ids
    }

    /// The lanes of `parts` side by side.
    pub fn compose(&mut self, ty: Type, parts: &[Operand]) -> Id {
        let function = self.function;
        let first = parts[0].inst();
        let second = parts.iter().map(|part| part.inst()).find(|&inst| inst != first);
        if second.is_none() {
            return self.value(parts[1..].iter().fold(parts[0], |run, &part| run.followed_by(part)));
        }
        if parts.iter().all(|&part| function.def(part).op == Op::Const) {
            let constants = parts.iter().filter_map(|&part| function.constant(part));
            let mut lanes = constants.flat_map(|constant| constant.bits.into_iter().take(constant.ty.lanes()));
            return self.w.constant(&hilsa_ir::Constant::from_fn(ty, |_| lanes.next().unwrap_or(0)));
        }
        let sources = [first, second.unwrap_or(first)];
        let [first_lanes, second_lanes] = sources.map(|inst| function[inst].ty.lanes());
        if first_lanes == 1 || second_lanes == 1 || parts.iter().any(|part| !sources.contains(&part.inst())) {
            let parts = self.values(parts);
            return self.w.compose(ty, &parts);
        }
        let mut operands = self.values(&[Operand::whole(first, first_lanes), Operand::whole(sources[1], second_lanes)]);
        for part in parts {
            let base = if part.inst() == first { 0 } else { first_lanes };
            operands.extend(part.source_lanes().map(|lane| (base + lane) as u32));
        }
        self.w.op(Spv::VectorShuffle, ty, &operands)
    }

    /// Writes an instruction that is not control flow.
    pub fn instruction(&mut self, id: InstId, inst: &Inst) {
        let args = self.function.args(inst);
        self.ids[id.index()] = match inst.op {
            Op::Handle => 0,
            Op::Compose => self.compose(inst.ty, args),
            Op::ArrayLoad | Op::ArrayStore => self.array_access(inst, args),
            Op::Builtin => self.builtin(hilsa_ir::Builtin::from_imm(inst.imm)),
            Op::LoadInput | Op::LoadOutput | Op::LoadPatch => self.load_varying(inst, args),
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => self.interpolate(inst, args),
            Op::StoreOutput | Op::StorePatch | Op::StoreVertex | Op::StorePrimitive => self.store_varying(inst, args),
            Op::SetMeshSize | Op::StoreIndices | Op::DispatchMesh => self.mesh_operation(inst, args),
            Op::RayValue
            | Op::TraceRay
            | Op::CallShader
            | Op::ReportHit
            | Op::EndHit
            | Op::QueryBegin
            | Op::QueryStep => self.ray_operation(inst, args),
            Op::DemoteIf | Op::IsHelper | Op::EmitVertex | Op::CutStrip | Op::Barrier | Op::CycleCounter => {
                self.stage_operation(inst, args)
            }
            Op::Parameter => {
                self.parameter(&self.module.interface.parameters[inst.imm as usize], inst.ty, |value, lane| {
                    value[lane].to_bits()
                })
            }
            Op::InterfaceTable | Op::InterfaceThis => self.class_instance(inst, args[0]),
            Op::ConstantLoad => self.constant_load(args[0], args[1]),
            Op::BufferLoad => self.buffer_load(id, inst, args),
            Op::BufferStore => self.buffer_store(args),
            Op::Atomic => self.atomic(inst, args),
            Op::CounterIncrement | Op::CounterDecrement => self.counter(inst, args[0]),
            Op::TexelLoad => self.texel_load(id, inst, args),
            Op::TexelStore => self.texel_store(args),
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather => self.sample(id, inst, args),
            Op::LevelOfDetail | Op::Size | Op::LevelCount | Op::SampleCount => self.query(inst, args),
            Op::SamplePosition => self.sample_position(args[0], args[1]),
            Op::Status | Op::FullyMapped => self.residency(inst, args[0]),
            op if op.effect() == Effect::Wave => self.wave(inst, args),
            _ => self.arithmetic(inst, args),
        };
    }
}
