//! The function that is being written: its blocks, and the ids of its values. Every other job writes through this.

use super::SpirvOptions;
use super::builtins::{BuiltinVariables, Builtins};
use super::control::{Arm, Flow};
use super::idioms::{Idioms, LoadedRow};
use super::usage::Usage;
use super::varyings::Table;
use super::writer::{Id, Words, Writer};
use ::spirv::{Capability, Decoration, ExecutionMode as Mode, GlslStd450Op as Glsl, Op as Spv, StorageClass};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::source::Span;
use hilsa_ir::{Builtin, Element, Function, Inst, InstId, Module, Op, Operand, Resource, Stage, Type};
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
    /// A whole matrix of a read-only buffer, transposed, by the number of its path.
    Transposed(usize),
    /// That matrix as it was loaded.
    Loaded(usize),
    /// A matrix of these columns.
    Matrix([Id; 4]),
}

pub(super) struct Body<'a> {
    pub w: Writer,
    pub module: &'a Module,
    pub options: &'a SpirvOptions,
    pub usage: &'a Usage,
    pub function: &'a Function,
    /// The value of each instruction.
    pub ids: Vec<Id>,
    pub flow: Flow,
    pub builtin_variables: BuiltinVariables,
    /// With DXC's interface, the values that were taken out of a matrix.
    pub loaded_rows: FxHashMap<Id, LoadedRow>,
    /// Of the instruction in hand.
    pub span: Span,
    /// The first fault. Writing goes on after it, and the result is dropped.
    pub error: Option<Diagnostic>,
    /// Each with the arm that it was computed in.
    derived: FxHashMap<Derived, (Id, Arm)>,
    /// The functions that only end the shader, each with its one instruction.
    terminators: Vec<(Spv, Id)>,
}

/// The values of operands.
impl<'a> Body<'a> {
    pub fn new(mut w: Writer, module: &'a Module, options: &'a SpirvOptions, usage: &'a Usage) -> Self {
        let function = module.function(module.entry);
        let insts = function.insts().len();
        if [Op::QueryBegin, Op::QueryStep, Op::RayValue].iter().any(|&op| usage.has(op)) {
            w.version = w.version.max(options.minor_version(true));
        }
        Self {
            w,
            module,
            options,
            usage,
            function,
            ids: Vec::new(),
            flow: Flow::default(),
            builtin_variables: BuiltinVariables::new(),
            loaded_rows: FxHashMap::default(),
            span: Span::NONE,
            error: None,
            derived: FxHashMap::with_capacity_and_hasher(insts / 4, Default::default()),
            terminators: Vec::new(),
        }
    }

    pub fn dxc(&self) -> Option<hilsa_ir::DxcInterface> {
        self.module.interface.properties.dxc_interface
    }

    pub fn builtins(&mut self) -> Builtins<'_, 'a> {
        Builtins { body: self }
    }

    /// Records that the shader cannot be expressed, and gives an id to go on with.
    pub fn refuse(&mut self, what: impl Into<String>) -> Id {
        self.error.get_or_insert_with(|| Diagnostic::unsupported(what).at_span(self.span));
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
        if let Some(product) = Idioms::of(self).and_then(|mut idioms| idioms.dots(ty, parts)) {
            return product;
        }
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

    /// An index, or `last` if that is less. With DXC's interface, what lies out of bounds is left to Vulkan.
    pub fn bounded(&mut self, element: Operand, last: u32) -> Id {
        let number = self.value(element);
        if last == u32::MAX || self.dxc().is_some() || self.function.constant_u32(element).is_some_and(|it| it <= last)
        {
            return number;
        }
        let key = Derived::Bounded(element, last);
        self.recall(key).unwrap_or_else(|| {
            let last = self.w.u32(last);
            let bounded = self.w.glsl(Glsl::UMin, Type::U32, &[number, last]);
            self.remember(key, bounded)
        })
    }

    /// The resource that a handle names, and its index. A handle that is not known yields an error.
    pub fn resource(&mut self, handle: Operand) -> Option<(u32, &'a Resource)> {
        let def = self.function.def(self.function.resource_handle(handle));
        if def.op != Op::Handle {
            self.refuse("a resource is chosen at run time, other than by an index");
            return None;
        }
        Some((def.imm, &self.module.interface.resources[def.imm as usize]))
    }

    pub fn elements(&self, table: Table) -> &'a [Element] {
        let interface = &self.module.interface;
        match table {
            Table::Inputs => &interface.inputs,
            Table::Outputs => &interface.outputs,
            Table::PatchConstants => &interface.patch_constants,
        }
    }

    pub fn mark_non_uniform(&mut self, id: Id, is_non_uniform: bool) -> Id {
        if is_non_uniform {
            self.w.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    /// A private array that holds `elements`, each of type `ty`.
    pub fn constant_table(&mut self, ty: Type, elements: &[Id]) -> Id {
        let element = self.w.ty(ty);
        let array = self.w.array(element, Some(elements.len() as u32), 0);
        let contents = self.w.shared_constant(Spv::ConstantComposite, array, elements);
        self.w.variable(StorageClass::Private, array, Some(contents))
    }
}

/// Blocks and functions.
impl Body<'_> {
    pub fn label(&mut self, label: Id) {
        self.w.statement(Spv::Label, &[label]);
        self.flow.block = label;
        self.w.line = None;
    }

    /// Starts a function without parameters or result.
    pub fn begin_function(&mut self, id: Id) {
        let void = self.w.ty(Type::VOID);
        let ty = self.w.plain_type(Spv::TypeFunction, &[void]);
        self.w.statement(Spv::Function, &[void, id, 0, ty]);
        let label = self.w.id();
        self.label(label);
    }

    pub fn terminate_op(&self) -> Spv {
        if self.w.version >= 6 { Spv::TerminateInvocation } else { Spv::Kill }
    }

    /// Ends the shader by a call, so that the block goes on.
    pub fn call_terminator(&mut self, op: Spv) {
        let known = self.terminators.iter().find(|(other, _)| *other == op).map(|&(_, name)| name);
        let name = known.unwrap_or_else(|| self.w.id());
        self.terminators.extend(known.is_none().then_some((op, name)));
        self.w.op(Spv::FunctionCall, Type::VOID, &[name]);
    }

    /// Writes `if (condition) { body }`. The body must not evaluate operands.
    pub fn guarded(&mut self, condition: Id, body: impl FnOnce(&mut Self)) {
        let (then, merge) = (self.w.id(), self.w.id());
        self.w.statement(Spv::SelectionMerge, &[merge, 0]);
        self.w.statement(Spv::BranchConditional, &[condition, then, merge]);
        self.label(then);
        body(self);
        self.w.statement(Spv::Branch, &[merge]);
        self.label(merge);
    }

    /// Writes the functions that others have only called so far.
    pub fn write_called_functions(&mut self) {
        for (op, name) in std::mem::take(&mut self.terminators) {
            self.begin_function(name);
            self.w.statement(op, &[]);
            self.w.statement(Spv::FunctionEnd, &[]);
        }
    }
}

/// What the stage and the device must have.
impl Body<'_> {
    pub fn runs_per_sample(&self) -> bool {
        let is_sample_index = |inst: &Inst| inst.op == Op::Builtin && inst.imm == Builtin::SampleIndex as u32;
        self.options.sample_pass.is_none() && self.module.interface.inputs.iter().any(crate::sample_rate::is_per_sample)
            || self.usage.has(Op::Builtin) && self.function.insts().iter().any(is_sample_index)
    }

    /// Whether the stage has derivatives. Elsewhere they are zero.
    pub fn enable_derivatives(&mut self) -> bool {
        let interface = &self.module.interface;
        let [width, height, _] = interface.properties.thread_group;
        let (capability, mode) = match interface.stage {
            Stage::Pixel => return true,
            _ if width == 0 => return false,
            _ if width.is_multiple_of(2) && height.is_multiple_of(2) => {
                (Capability::ComputeDerivativeGroupQuadsKHR, Mode::DerivativeGroupQuadsKHR)
            }
            _ if width.is_multiple_of(4) => {
                (Capability::ComputeDerivativeGroupLinearKHR, Mode::DerivativeGroupLinearKHR)
            }
            _ => return false,
        };
        self.w.require_extension(capability, "SPV_KHR_compute_shader_derivatives");
        self.w.mode(mode, &[]);
        true
    }

    pub fn require_demotion(&mut self) {
        self.w.require_promoted(Capability::DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation", 6);
    }

    pub fn require_waves(&mut self, capability: Capability) {
        if self.w.version < 3 {
            self.refuse("wave operations need Vulkan 1.1");
        }
        self.w.require(capability);
        if self.options.maximal_reconvergence {
            self.require_reconvergence();
        }
    }

    pub fn require_reconvergence(&mut self) {
        // Vulkan forbids the mode where a shader may go on in another wave.
        if [Op::TraceRay, Op::CallShader, Op::ReportHit].into_iter().any(|op| self.usage.has(op)) {
            return;
        }
        self.w.extension("SPV_KHR_maximal_reconvergence");
        self.w.mode(Mode::MaximallyReconvergesKHR, &[]);
    }

    pub fn require_rays(&mut self, capability: Capability) {
        let is_query = capability == Capability::RayQueryKHR;
        if !is_query && self.options.has_nvidia_rays() {
            return self.w.require_extension(Capability::RayTracingNV, "SPV_NV_ray_tracing");
        }
        if self.w.version < 4 {
            self.refuse("ray tracing needs Vulkan 1.1");
        }
        self.w.require_extension(capability, if is_query { "SPV_KHR_ray_query" } else { "SPV_KHR_ray_tracing" });
    }
}
