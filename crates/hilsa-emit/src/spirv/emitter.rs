//! The walk over a module: it owns what has been declared, and hands each instruction to the job that writes it.

use super::arithmetic::Arithmetic;
use super::arrays::Arrays;
use super::body::Body;
use super::descriptors::{Declared, Descriptors};
use super::images::Images;
use super::invocation::Invocation;
use super::lines::Lines;
use super::members::Members;
use super::memory::Buffers;
use super::mesh::Meshes;
use super::rays::{QueryVariables, Rays};
use super::shared_vectors::{SharedVectors, element_type};
use super::varyings::{Table, VaryingState, Varyings};
use super::waves::Waves;
use super::writer::Id;
use ::spirv::{Capability, ExecutionMode as Mode, Op as Spv, Scope};
use hilsa_ir::{Builtin, Effect, Inst, InstId, Op, ResourceFlags, Stage, Type};

pub(super) struct Emitter<'a> {
    pub body: Body<'a>,
    pub declared: Declared<'a>,
    pub varying_state: VaryingState,
    pub lines: Option<Lines>,
    /// The variable of each array, or 0.
    arrays: Vec<Id>,
    queries: QueryVariables,
    mesh_groups: Option<Id>,
}

impl<'a> Emitter<'a> {
    pub fn new(mut body: Body<'a>, declared: Declared<'a>) -> Self {
        let lines = Lines::start(&mut body);
        let (major, minor) = body.module.interface.shader_model;
        let version = body.dxc().map(|_| 100 * u32::from(major) + 10 * u32::from(minor));
        if lines.is_none() && (body.usage.has(Op::Member) || version.is_some()) {
            body.w.source_language(version);
        }
        Self {
            lines,
            arrays: vec![0; body.module.arrays.len()],
            body,
            declared,
            varying_state: VaryingState::default(),
            queries: QueryVariables::default(),
            mesh_groups: None,
        }
    }

    pub fn varyings(&mut self) -> Varyings<'_, 'a> {
        Varyings { body: &mut self.body, state: &mut self.varying_state }
    }

    fn meshes(&mut self) -> Meshes<'_, 'a> {
        Meshes { body: &mut self.body, declared: &mut self.declared, groups: &mut self.mesh_groups }
    }

    /// Writes an instruction that is not control flow.
    pub fn instruction(&mut self, id: InstId, inst: &Inst) {
        if matches!(inst.op, Op::EmitVertex | Op::CutStrip) {
            self.varyings().flush_outputs();
        }
        let (args, body, declared) = (self.body.function.args(inst), &mut self.body, &mut self.declared);
        self.body.ids[id.index()] = match inst.op {
            Op::Handle | Op::Member | Op::Address => 0,
            Op::Compose => body.compose(inst.ty, args),
            Op::ArrayLoad | Op::ArrayStore => Arrays { body, variables: &mut self.arrays }.access(inst, args),
            Op::Builtin => body.builtins().builtin(Builtin::from_imm(inst.imm)),
            Op::VulkanBuiltin => body.builtins().numbered(inst, args),
            Op::LoadInput | Op::LoadOutput | Op::LoadPatch => self.varyings().load_varying(inst, args),
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => self.varyings().interpolate(inst, args),
            Op::StoreOutput | Op::StorePatch | Op::StoreVertex | Op::StorePrimitive => {
                self.varyings().store_varying(inst, args)
            }
            Op::SetMeshSize | Op::StoreIndices | Op::DispatchMesh => self.meshes().mesh_operation(inst, args),
            Op::RayValue
            | Op::TraceRay
            | Op::CallShader
            | Op::ReportHit
            | Op::EndHit
            | Op::QueryBegin
            | Op::QueryStep => Rays { body, declared, queries: &mut self.queries }.ray_operation(inst, args),
            Op::DemoteIf
            | Op::IsHelper
            | Op::EmitVertex
            | Op::CutStrip
            | Op::Barrier
            | Op::CycleCounter
            | Op::Print => Invocation { body }.stage_operation(inst, args),
            Op::Parameter => {
                let parameter = &body.module.interface.parameters[inst.imm as usize];
                Descriptors { body, declared }.parameter(parameter, inst.ty, |value, lane| value.bits[lane])
            }
            Op::ConstantLoad | Op::BufferLoad | Op::BufferStore | Op::Atomic
                if matches!(body.function.def(args[0]).op, Op::Member | Op::Address) =>
            {
                Members { body, declared }.access(inst, args)
            }
            Op::BufferLoad | Op::BufferStore if element_type(body, args[0]).is_some() => element_type(body, args[0])
                .map_or(0, |element| SharedVectors { body, declared }.access(inst, args, element)),
            Op::InterfaceTable | Op::InterfaceThis => Buffers { body, declared }.class_instance(inst, args[0]),
            Op::ConstantLoad => Buffers { body, declared }.constant_load(args[0], args[1]),
            Op::BufferLoad => Buffers { body, declared }.buffer_load(id, inst, args),
            Op::BufferStore => Buffers { body, declared }.buffer_store(inst, args),
            Op::Atomic => Buffers { body, declared }.atomic(inst, args),
            Op::CounterIncrement | Op::CounterDecrement => Buffers { body, declared }.counter(inst, args[0]),
            Op::TexelLoad => Images { body, declared }.texel_load(id, inst, args),
            Op::TexelStore => Images { body, declared }.texel_store(args),
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather => {
                Images { body, declared }.sample(id, inst, args)
            }
            Op::LevelOfDetail | Op::Size | Op::LevelCount | Op::SampleCount => {
                Images { body, declared }.query(inst, args)
            }
            Op::SamplePosition => Images { body, declared }.sample_position(args[0], args[1]),
            Op::Status | Op::FullyMapped => Images { body, declared }.residency(inst, args[0]),
            op if op.effect() == Effect::Wave => Waves { body }.wave(inst, args),
            _ => Arithmetic { body }.arithmetic(inst, args),
        };
    }

    /// Writes every function, and gives the one to run.
    pub fn write_entry_point(&mut self) -> Id {
        let module = self.body.module;
        self.declare_outputs();
        let main = self.write_function(module.function(module.entry));
        let patch = module.patch_constant.map(|function| self.write_function(module.function(function)));
        let is_ordered = |(resource, usage): (&hilsa_ir::Resource, &super::usage::ResourceUsage)| {
            usage.is_used && resource.flags.contains(ResourceFlags::RASTERIZER_ORDERED)
        };
        let entry = if let Some(patch) = patch {
            self.wrap(|this| this.call_hull_phases(main, patch))
        } else if module.interface.stage == Stage::Pixel
            && module.interface.resources.iter().zip(&self.body.usage.resources).any(is_ordered)
        {
            self.wrap(|this| this.call_in_order(main))
        } else if module.interface.stage == Stage::Amplification {
            self.meshes().dispatch_after(main)
        } else {
            main
        };
        self.body.write_called_functions();
        self.declare_unused();
        entry
    }

    /// The next stage may read an output that the code never writes.
    fn declare_outputs(&mut self) {
        let interface = &self.body.module.interface;
        if interface.stage != Stage::Pixel || self.body.dxc().is_some() {
            (0..interface.outputs.len()).for_each(|index| _ = self.varyings().slots(Table::Outputs, index));
        }
        if matches!(interface.stage, Stage::Hull | Stage::Mesh) {
            (0..interface.patch_constants.len())
                .for_each(|index| _ = self.varyings().slots(Table::PatchConstants, index));
        }
    }

    /// Declares what no code has used, if DXC's options ask for that.
    fn declare_unused(&mut self) {
        let Some(dxc) = self.body.dxc() else { return };
        let interface = &self.body.module.interface;
        let patch_inputs = if interface.stage == Stage::Domain { &interface.patch_constants[..] } else { &[] };
        for (table, elements) in [(Table::Inputs, &interface.inputs[..]), (Table::PatchConstants, patch_inputs)] {
            for index in
                (0..elements.len()).filter(|&index| dxc.keeps_unused_inputs && elements[index].register.is_some())
            {
                self.varyings().slots(table, index);
            }
        }
        Descriptors { body: &mut self.body, declared: &mut self.declared }.complete_for_dxc(dxc.keeps_unused_resources);
    }

    fn wrap(&mut self, body: impl FnOnce(&mut Self)) -> Id {
        let name = self.body.w.id();
        self.body.begin_function(name);
        body(self);
        self.body.w.statement(Spv::Return, &[]);
        self.body.w.statement(Spv::FunctionEnd, &[]);
        name
    }

    fn call_hull_phases(&mut self, control_point: Id, patch: Id) {
        self.body.w.op(Spv::FunctionCall, Type::VOID, &[control_point]);
        if self.body.usage.has(Op::LoadOutput) {
            let operands = [Scope::Workgroup as u32, Scope::Invocation as u32, 0].map(|value| self.body.w.u32(value));
            self.body.w.statement(Spv::ControlBarrier, &operands);
        }
        let operands = [self.body.builtins().builtin(Builtin::OutputControlPointId), self.body.w.u32(0)];
        let is_first = self.body.w.op(Spv::IEqual, Type::BOOL, &operands);
        self.body.guarded(is_first, |body| {
            body.w.op(Spv::FunctionCall, Type::VOID, &[patch]);
        });
    }

    /// Vulkan allows one critical section, outside all control flow.
    fn call_in_order(&mut self, main: Id) {
        let (capability, mode) = match self.body.runs_per_sample() {
            true => (Capability::FragmentShaderSampleInterlockEXT, Mode::SampleInterlockOrderedEXT),
            false => (Capability::FragmentShaderPixelInterlockEXT, Mode::PixelInterlockOrderedEXT),
        };
        self.body.w.require_extension(capability, "SPV_EXT_fragment_shader_interlock");
        self.body.w.mode(mode, &[]);
        self.body.w.statement(Spv::BeginInvocationInterlockEXT, &[]);
        self.body.w.op(Spv::FunctionCall, Type::VOID, &[main]);
        self.body.w.statement(Spv::EndInvocationInterlockEXT, &[]);
    }
}
