//! Vulkan's built-in variables: their types, what they need, and the values that have no signature element.

use super::body::Body;
use super::writer::Id;
use ::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op as Spv, StorageClass};
use hilsa_ir::{Builtin, Inst, Operand, Stage, Type};

/// Those that are declared so far.
pub(super) type BuiltinVariables = smallvec::SmallVec<[(BuiltIn, StorageClass, Id); 8]>;

/// Reporting a hit shortens the ray, and a shader that calls another may go on in another wave.
fn is_volatile(builtin: BuiltIn, stage: Stage) -> bool {
    use Stage::*;
    match builtin {
        BuiltIn::RayTmaxKHR => stage == Intersection,
        BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => {
            matches!(stage, RayGeneration | Intersection | ClosestHit | Miss | Callable)
        }
        _ => false,
    }
}

/// Declares and reads built-in variables.
pub(super) struct Builtins<'e, 'a> {
    pub body: &'e mut Body<'a>,
}

impl Builtins<'_, '_> {
    /// The variable of a built-in, declared as type `ty` on first use, and whether this is that use.
    pub fn builtin_variable(&mut self, builtin: BuiltIn, class: StorageClass, ty: Id) -> (Id, bool) {
        if let Some(&(.., id)) = self.body.builtin_variables.iter().find(|known| (known.0, known.1) == (builtin, class))
        {
            return (id, false);
        }
        let id = self.body.w.variable(class, ty, None);
        self.body.w.decorate(id, Decoration::BuiltIn, &[builtin as u32]);
        self.require_builtin(builtin, class);
        if is_volatile(builtin, self.body.module.interface.stage) {
            self.body.w.decorate(id, Decoration::Volatile, &[]);
        }
        self.body.builtin_variables.push((builtin, class, id));
        (id, true)
    }

    fn require_builtin(&mut self, builtin: BuiltIn, class: StorageClass) {
        let stage = self.body.module.interface.stage;
        if self.body.options.nvidia_meshes
            && stage == Stage::Mesh
            && matches!(builtin, BuiltIn::CullPrimitiveEXT | BuiltIn::PrimitiveShadingRateKHR)
        {
            self.body.refuse("SV_CullPrimitive and SV_ShadingRate need SPV_EXT_mesh_shader, and so Vulkan 1.2");
        }
        let w = &mut self.body.w;
        match builtin {
            BuiltIn::ClipDistance => w.require(Capability::ClipDistance),
            BuiltIn::CullDistance => w.require(Capability::CullDistance),
            BuiltIn::PointSize if stage == Stage::Geometry => w.require(Capability::GeometryPointSize),
            BuiltIn::PointSize if stage == Stage::Domain => w.require(Capability::TessellationPointSize),
            BuiltIn::Layer | BuiltIn::ViewportIndex if matches!(stage, Stage::Vertex | Stage::Domain) => {
                w.require_extension(Capability::ShaderViewportIndexLayerEXT, "SPV_EXT_shader_viewport_index_layer");
            }
            BuiltIn::Layer | BuiltIn::PrimitiveId if stage == Stage::Pixel => w.require(Capability::Geometry),
            BuiltIn::ViewportIndex if stage != Stage::Mesh => w.require(Capability::MultiViewport),
            BuiltIn::SampleId => w.require(Capability::SampleRateShading),
            BuiltIn::DeviceIndex => w.require_promoted(Capability::DeviceGroup, "SPV_KHR_device_group", 3),
            BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex => {
                w.require_promoted(Capability::DrawParameters, "SPV_KHR_shader_draw_parameters", 3);
            }
            BuiltIn::ViewIndex => w.require_promoted(Capability::MultiView, "SPV_KHR_multiview", 3),
            BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => {
                self.body.require_waves(Capability::GroupNonUniform)
            }
            BuiltIn::FragDepth => w.mode(ExecutionMode::DepthReplacing, &[]),
            BuiltIn::FragStencilRefEXT if class == StorageClass::Output => {
                w.require_extension(Capability::StencilExportEXT, "SPV_EXT_shader_stencil_export");
                w.mode(ExecutionMode::StencilRefReplacingEXT, &[]);
            }
            BuiltIn::FullyCoveredEXT => {
                w.require_extension(Capability::FragmentFullyCoveredEXT, "SPV_EXT_fragment_fully_covered");
            }
            BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => self.require_barycentrics(),
            BuiltIn::ShadingRateKHR | BuiltIn::PrimitiveShadingRateKHR => {
                w.require_extension(Capability::FragmentShadingRateKHR, "SPV_KHR_fragment_shading_rate");
            }
            _ => {}
        }
    }

    pub fn require_barycentrics(&mut self) {
        self.body.w.require_extension(Capability::FragmentBarycentricKHR, "SPV_KHR_fragment_shader_barycentric");
    }

    pub fn load_builtin(&mut self, builtin: BuiltIn, ty: Type) -> Id {
        let declared = self.body.w.ty(ty);
        let (variable, is_new) = self.builtin_variable(builtin, StorageClass::Input, declared);
        if is_new && ty.scalar().is_int() && self.body.module.interface.stage == Stage::Pixel {
            self.body.w.decorate(variable, Decoration::Flat, &[]);
        }
        self.body.w.typed(Spv::Load, declared, &[variable])
    }

    /// A built-in that the source names by its number.
    pub fn numbered(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let Some(builtin) = BuiltIn::from_u32(inst.imm) else {
            return self.body.refuse("[[vk::ext_builtin_input]] names a built-in that Hilsa does not know");
        };
        let (ty, stage) = (self.body.w.ty(inst.ty), self.body.module.interface.stage);
        let length = args[1].get().and_then(|length| self.body.function.constant_u32(length));
        let whole = if length.is_some() { self.body.w.array(ty, length, 0) } else { ty };
        let (variable, is_new) = self.builtin_variable(builtin, StorageClass::Input, whole);
        if is_new && inst.ty.scalar().is_int() && stage == Stage::Pixel {
            self.body.w.decorate(variable, Decoration::Flat, &[]);
        }
        if is_new && builtin == BuiltIn::HelperInvocation && self.body.w.version >= 6 {
            self.body.w.decorate(variable, Decoration::Volatile, &[]);
        }
        let element = args[0].get().map(|element| self.body.value(element));
        self.body.w.load(StorageClass::Input, inst.ty, variable, element.as_slice())
    }

    /// `if_true` or 0, as a boolean built-in says.
    pub fn load_flag(&mut self, builtin: BuiltIn, if_true: u32) -> Id {
        let operands = [self.load_builtin(builtin, Type::BOOL), self.body.w.u32(if_true), self.body.w.u32(0)];
        self.body.w.op(Spv::Select, Type::U32, &operands)
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Id {
        let same = match builtin {
            Builtin::DispatchThreadId => BuiltIn::GlobalInvocationId,
            Builtin::GroupId => BuiltIn::WorkgroupId,
            Builtin::GroupThreadId => BuiltIn::LocalInvocationId,
            Builtin::GroupIndex => BuiltIn::LocalInvocationIndex,
            Builtin::PrimitiveId => BuiltIn::PrimitiveId,
            Builtin::GsInstanceId | Builtin::OutputControlPointId => BuiltIn::InvocationId,
            Builtin::DomainLocation => BuiltIn::TessCoord,
            Builtin::SampleIndex => BuiltIn::SampleId,
            Builtin::ViewId => BuiltIn::ViewIndex,
            Builtin::WaveLaneIndex => BuiltIn::SubgroupLocalInvocationId,
            Builtin::WaveLaneCount => BuiltIn::SubgroupSize,
            Builtin::BaseVertex => BuiltIn::BaseVertex,
            Builtin::BaseInstance => BuiltIn::BaseInstance,
            Builtin::DrawIndex => BuiltIn::DrawIndex,
            Builtin::DeviceIndex => BuiltIn::DeviceIndex,
            Builtin::InnerCoverage => return self.load_flag(BuiltIn::FullyCoveredEXT, 1),
            Builtin::InputCoverage => {
                let (word, first) = (self.body.w.ty(Type::U32), self.body.w.u32(0));
                let words = self.body.w.array(word, Some(1), 0);
                let (variable, is_new) = self.builtin_variable(BuiltIn::SampleMask, StorageClass::Input, words);
                if is_new {
                    self.body.w.decorate(variable, Decoration::Flat, &[]);
                }
                return self.body.w.load(StorageClass::Input, Type::U32, variable, &[first]);
            }
        };
        self.load_builtin(same, builtin.ty())
    }
}

#[test]
fn the_end_of_a_ray_is_volatile_where_a_hit_can_move_it() {
    use hilsa_ir::{Builder, Inst, Module, Op, Operand, RayValue};
    let is_declared_volatile = |stage| {
        let (mut module, mut b) = (Module::new(stage), Builder::new());
        b.emit(Inst::new(Op::RayValue, Type::F32).with_imm(RayValue::T as u32), &[Operand::NONE]);
        module.add_function(b.finish().unwrap());
        let code = super::emit(&mut module, &Default::default(), false).unwrap().code;
        let words: Vec<_> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        words.windows(3).any(|it| it[0] == 3 << 16 | Spv::Decorate as u32 && it[2] == Decoration::Volatile as u32)
    };
    assert_eq!([Stage::Intersection, Stage::ClosestHit].map(is_declared_volatile), [true, false]);
}
