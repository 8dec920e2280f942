//! What finished code uses. The validator finds the same from the same instructions, and compares.

use super::code::operation_of;
use super::function::{Shader, Translated};
use super::memory::GROUP_SHARED_SPACE;
use super::resources::{Binding, Bindings};
use super::signatures::{Side, UsedLanes};
use hilsa_formats::dxil::assembly::{Assembly, Constant, Instruction, Ty, Val};
use hilsa_formats::dxil::{Binary, Cast, Opcode, Operation as Dx, ShaderFlags as Flags};
use hilsa_ir::source::Span;
use hilsa_ir::{Dimension, Interface, ResourceClass, ResourceFlags, ResourceKind, Stage, SystemValue};
use std::collections::BTreeSet;

// The kinds of memory that a barrier may name.
const GROUP_SHARED_MEMORY: u64 = 2;
const RECORD_MEMORY: u64 = 4 | 8;
const ALL_MEMORY: u64 = 15;

#[derive(Default)]
pub(super) struct Usage {
    pub flags: Flags,
    /// Each operation, with where it is first used.
    pub operations: Vec<(Dx, Span)>,
    /// Places in [`Bindings`].
    pub resources: BTreeSet<usize>,
    /// The functions of other libraries that are called.
    pub imports: BTreeSet<Val>,
    shared_variables: BTreeSet<Val>,
    /// The first use of an operation that some types have only from a later model on: that model, and what it is.
    pub late_overload: Option<(u8, &'static str, Span)>,
    /// A barrier needs a group of threads.
    pub fences_group: bool,
    /// A barrier names the records of nodes.
    pub fences_records: bool,
    pub lanes: UsedLanes,
    /// The type of the payload of a mesh.
    pub payload: Option<Ty>,
}

impl Usage {
    pub fn new(shader: &Shader) -> Self {
        Self { lanes: shader.signatures.elements().map(|it| vec![0; it.len()]), ..Self::default() }
    }

    pub fn has(&self, operation: Dx) -> bool {
        self.operations.iter().any(|it| it.0 == operation)
    }

    pub fn shared_bytes(&self, asm: &Assembly) -> u64 {
        self.shared_variables.iter().map(|&it| asm.size_and_alignment(asm.pointee(asm.type_of(it)).0).0).sum()
    }

    pub fn payload_bytes(&self, asm: &Assembly) -> u32 {
        self.payload.map_or(0, |ty| asm.size_and_alignment(ty).0 as u32)
    }

    pub fn add(&mut self, asm: &Assembly, bindings: &Bindings, (body, handles): &Translated) {
        for (instruction, operands, tag) in body.iter() {
            let mut has_double = false;
            for ty in operands.iter().map(|&it| body.type_of(asm, it)).chain([instruction.ty]) {
                match ty {
                    _ if matches!(instruction.opcode, Opcode::ExtractElement | Opcode::InsertElement) => {}
                    Ty::F64 => has_double = true,
                    Ty::I64 => self.flags |= Flags::INT64,
                    Ty::I16 | Ty::F16 => self.flags |= Flags::LOW_PRECISION,
                    _ => {}
                }
            }
            self.flags |= if has_double { Flags::DOUBLES | double_flags(instruction) } else { Flags::empty() };
            operands.iter().for_each(|&it| self.note_constant(asm, it));
            self.resources.extend(operands.iter().filter(|it| !it.is_constant()).filter_map(|it| handles.get(it)));
            if let Some((op, arguments)) = operation_of(asm, instruction, operands) {
                if !self.has(op) {
                    self.operations.push((op, Span::from_bits(tag)));
                }
                let binding = arguments.first().and_then(|it| handles.get(it)).map(|&place| &bindings.list[place]);
                let flags = operation_flags(asm, op, instruction.ty, arguments, binding);
                self.flags |= flags;
                self.fences_group |= flags.contains(Flags::NEEDS_GROUP);
                if let Some((minor, what)) = late_overload(op, instruction.ty, binding)
                    && self.late_overload.is_none_or(|known| known.0 < minor)
                {
                    self.late_overload = Some((minor, what, Span::from_bits(tag)));
                }
                self.note_interface(asm, op, arguments, |value| body.type_of(asm, value), instruction.ty);
            } else if instruction.opcode == Opcode::Call {
                self.imports.insert(operands[0]);
            } else if matches!(instruction.opcode, Opcode::Modify(_) | Opcode::CompareExchange) {
                let is_wide = asm.pointee(body.type_of(asm, operands[0])).0 == Ty::I64;
                self.flags |= if is_wide { Flags::ATOMIC_64_ON_GROUP_SHARED } else { Flags::empty() };
            }
        }
    }

    fn note_constant(&mut self, asm: &Assembly, value: Val) {
        match asm.constant_of(value) {
            Some(Constant::Global(_)) if asm.pointee(asm.type_of(value)).1 == GROUP_SHARED_SPACE => {
                self.shared_variables.insert(value);
                self.flags |= Flags::NEEDS_GROUP;
            }
            Some(Constant::ElementPointer(parts)) => self.note_constant(asm, parts[0]),
            _ => {}
        }
    }

    fn note_interface(&mut self, asm: &Assembly, op: Dx, arguments: &[Val], type_of: impl Fn(Val) -> Ty, result: Ty) {
        let side = match op {
            Dx::LoadInput | Dx::EvalCentroid | Dx::EvalSampleIndex | Dx::EvalSnapped | Dx::AttributeAtVertex => {
                Side::Input
            }
            Dx::StoreOutput | Dx::StoreVertexOutput => Side::Output,
            Dx::LoadPatchConstant | Dx::StorePatchConstant | Dx::StorePrimitiveOutput => Side::Patch,
            Dx::BarrierByMemoryType => {
                let memory = asm.bits_of(arguments[0]).unwrap_or(0);
                return self.fences_records |= memory != ALL_MEMORY && memory & RECORD_MEMORY != 0;
            }
            Dx::GetMeshPayload => return self.payload = Some(asm.pointee(result).0),
            Dx::DispatchMesh => return self.payload = Some(asm.pointee(type_of(arguments[3])).0),
            _ => return,
        };
        let [id, lane] = [0, 2].map(|index| asm.bits_of(arguments[index]).unwrap_or(0));
        self.lanes[side as usize][id as usize] |= 1 << lane;
    }
}

fn late_overload(op: Dx, result: Ty, binding: Option<&Binding>) -> Option<(u8, &'static str)> {
    let holds_integers = |it: &Binding| matches!(it.resource.kind, ResourceKind::Typed { component_type, .. } if component_type.scalar().is_int());
    match op {
        Dx::AtomicBinOp | Dx::AtomicCompareExchange if result == Ty::I64 => Some((6, "an atomic of 64 bits")),
        Dx::Sample | Dx::SampleBias | Dx::SampleGrad | Dx::SampleLevel if binding.is_some_and(holds_integers) => {
            Some((7, "sampling of integers"))
        }
        _ => None,
    }
}

fn double_flags(instruction: &Instruction) -> Flags {
    match instruction.opcode {
        Opcode::Binary(Binary::SDiv) | Opcode::Cast(Cast::UiToFp | Cast::SiToFp | Cast::FpToUi | Cast::FpToSi) => {
            Flags::DOUBLE_EXTENSIONS
        }
        _ => Flags::empty(),
    }
}

/// `binding` is the resource of the first argument, if that is a handle.
fn operation_flags(asm: &Assembly, op: Dx, result: Ty, arguments: &[Val], binding: Option<&Binding>) -> Flags {
    let is_given = |&value: &Val| asm.constant_of(value) != Some(&Constant::Undefined);
    let any_varies = |values: &[Val]| values.iter().any(|it| !it.is_constant());
    let flag_if = |flag: Flags, is_set: bool| if is_set { flag } else { Flags::empty() };
    let mut flags = flag_if(Flags::WAVES, op.is_wave()) | flag_if(Flags::DERIVATIVES, op.takes_derivatives());
    flags |= match op {
        Dx::Fma => Flags::DOUBLE_EXTENSIONS,
        Dx::Msad => Flags::MSAD,
        Dx::CheckAccessFullyMapped => Flags::TILED_RESOURCES,
        Dx::InnerCoverage => Flags::INNER_COVERAGE,
        Dx::ViewID => Flags::VIEW_ID,
        Dx::AttributeAtVertex => Flags::BARYCENTRICS,
        Dx::AllocateRayQuery | Dx::GeometryIndex => Flags::RAY_TRACING_1_1,
        Dx::SampleCmpLevel | Dx::TextureGatherRaw => Flags::ADVANCED_TEXTURES,
        Dx::SampleCmpGrad | Dx::SampleCmpBias => Flags::COMPARISON_WITH_GRADIENT_OR_BIAS,
        Dx::StartVertexLocation | Dx::StartInstanceLocation => Flags::COMMAND_INFO,
        Dx::TextureStoreSample => Flags::ADVANCED_TEXTURES,
        Dx::CreateHandleFromHeap if asm.bits_of(arguments[1]) == Some(0) => Flags::RESOURCE_HEAP,
        Dx::CreateHandleFromHeap => Flags::SAMPLER_HEAP,
        Dx::Barrier => flag_if(Flags::NEEDS_GROUP, asm.bits_of(arguments[0]) != Some(2)),
        Dx::BarrierByMemoryType | Dx::BarrierByMemoryHandle | Dx::BarrierByNodeRecordHandle => {
            let [memory, semantics] = [0, 1].map(|index| asm.bits_of(arguments[index]).unwrap_or(0));
            flag_if(Flags::NEEDS_GROUP, semantics & 3 != 0 || memory != ALL_MEMORY && memory & GROUP_SHARED_MEMORY != 0)
        }
        _ => Flags::empty(),
    };
    let Some(binding) = binding else { return flags };
    let (resource, is_in_heap) = (&binding.resource, binding.is_in_heap());
    let is_writable = resource.class == ResourceClass::Uav;
    flags |= flag_if(Flags::RESOURCES_DO_NOT_ALIAS, is_writable && is_in_heap);
    flags |= flag_if(
        Flags::WRITABLE_MULTISAMPLING,
        is_writable && resource.dimension().is_some_and(Dimension::is_multisampled),
    );
    match op {
        Dx::BufferLoad | Dx::TextureLoad => {
            flags |= flag_if(
                Flags::TYPED_UAV_LOAD_FORMATS,
                is_writable && !binding.is_untraced && binding.texel().is_some_and(|it| it.columns > 1),
            );
            flags | flag_if(Flags::ADVANCED_TEXTURES, op == Dx::TextureLoad && any_varies(&arguments[5..]))
        }
        Dx::Sample | Dx::SampleBias | Dx::SampleGrad | Dx::SampleCmp | Dx::SampleCmpBias | Dx::SampleCmpGrad => {
            flags |= flag_if(Flags::TILED_RESOURCES, arguments.last().is_some_and(is_given));
            flags | flag_if(Flags::ADVANCED_TEXTURES, any_varies(&arguments[6..9]))
        }
        Dx::SampleLevel | Dx::SampleCmpLevelZero => {
            flags | flag_if(Flags::ADVANCED_TEXTURES, any_varies(&arguments[6..9]))
        }
        Dx::AtomicBinOp | Dx::AtomicCompareExchange if result == Ty::I64 => {
            flags
                | flag_if(Flags::ATOMIC_64_ON_TYPED, resource.dimension().is_some())
                | flag_if(Flags::ATOMIC_64_ON_HEAP, is_in_heap)
        }
        _ => flags,
    }
}

/// What a shader's stage and signatures add to the flags of its code.
pub(super) fn stage_flags(interface: &Interface, of_code: Flags) -> Flags {
    use {Stage::*, SystemValue::*};
    let has =
        |side: Side, values: &[SystemValue]| side.of(interface).iter().any(|it| values.contains(&it.system_value));
    let (stage, mut flags, indices) = (interface.stage, of_code, [RenderTargetArrayIndex, ViewportArrayIndex]);
    let passes_index = matches!(stage, Vertex | Hull | Domain) && has(Side::Output, &indices)
        || matches!(stage, Hull | Domain | Geometry) && has(Side::Input, &indices);
    flags.set(Flags::ARRAY_INDEX_FROM_ANY_STAGE, passes_index);
    flags.set(Flags::STENCIL_REF, has(Side::Output, &[StencilRef]));
    flags.set(Flags::SHADING_RATE, has(Side::Input, &[ShadingRate]) || has(Side::Output, &[ShadingRate]));
    flags.set(Flags::BARYCENTRICS, of_code.contains(Flags::BARYCENTRICS) || has(Side::Input, &[Barycentrics]));
    flags.set(
        Flags::DERIVATIVES_IN_MESHES,
        of_code.contains(Flags::DERIVATIVES) && matches!(stage, Mesh | Amplification),
    );
    flags
}

/// What the declarations of a container add to its flags. `stage` is `None` for a library.
pub(super) fn resource_flags(bindings: &Bindings, stage: Option<Stage>) -> Flags {
    const FEW_UAVS: u32 = 8;
    let declared = || bindings.list.iter().filter(|it| !it.is_in_heap()).map(|it| &it.resource);
    let uavs = || declared().filter(|it| it.class == ResourceClass::Uav);
    let (mut flags, has_uavs) = (Flags::empty(), uavs().next().is_some());
    flags.set(
        Flags::RAW_AND_STRUCTURED_BUFFERS,
        declared().any(|it| matches!(it.kind, ResourceKind::Raw | ResourceKind::Structured { .. })),
    );
    flags.set(Flags::UAV_SLOTS_64, uavs().map(|it| it.count.min(FEW_UAVS + 1)).sum::<u32>() > FEW_UAVS);
    flags.set(
        Flags::UAVS_AT_EVERY_STAGE,
        has_uavs && matches!(stage, Some(Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Geometry)),
    );
    flags.set(Flags::RASTERIZER_ORDERED_VIEWS, uavs().any(|it| it.flags.contains(ResourceFlags::RASTERIZER_ORDERED)));
    flags.set(Flags::RESOURCES_DO_NOT_ALIAS, has_uavs);
    flags
}

/// The minor number of the first shader model that has all of these.
pub(super) fn first_model(flags: Flags) -> u8 {
    let of_model_6 = Flags::ATOMIC_64_ON_TYPED | Flags::ATOMIC_64_ON_GROUP_SHARED | Flags::ATOMIC_64_ON_HEAP;
    let firsts = [
        (Flags::COMPARISON_WITH_GRADIENT_OR_BIAS | Flags::COMMAND_INFO, 8),
        (Flags::ADVANCED_TEXTURES | Flags::WRITABLE_MULTISAMPLING, 7),
        (of_model_6 | Flags::DERIVATIVES_IN_MESHES | Flags::RESOURCE_HEAP | Flags::SAMPLER_HEAP, 6),
        (Flags::RAY_TRACING_1_1, 5),
        (Flags::SHADING_RATE, 4),
        (if flags.contains(Flags::LOW_PRECISION) { Flags::NATIVE_16_BIT } else { Flags::empty() }, 2),
        (Flags::VIEW_ID | Flags::BARYCENTRICS, 1),
    ];
    firsts.into_iter().find(|it| flags.intersects(it.0)).map_or(0, |it| it.1)
}
