//! The features, extensions and limits that a Vulkan device needs for a finished module.

use super::DescriptorType;
use super::emitter::Emitter;
use super::varyings::{Located, Table};
use crate::Requirements;
use ::spirv::Capability;
use hilsa_ir::{Effect, Inst, Op, Resource, ResourceKind, Sampling, Scalar, Stage};

pub(super) fn of(emitter: &Emitter) -> Requirements {
    let mut needs = Requirements::default();
    for &capability in &emitter.body.w.capabilities {
        feature_of(capability, emitter.body.module.interface.stage)
            .into_iter()
            .for_each(|name| needs.feature(name, true));
    }
    needs.extensions = emitter.body.w.all_extensions().map(vulkan_extension).collect();
    add_arithmetic(emitter, &mut needs);
    add_descriptors(emitter, &mut needs);
    add_stage(emitter, &mut needs);
    needs
}

/// From the table of capabilities in the Vulkan specification. `None` where every device has it.
fn feature_of(capability: Capability, stage: Stage) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        Geometry => "geometryShader",
        Tessellation => "tessellationShader",
        Float16 => "shaderFloat16",
        Float64 => "shaderFloat64",
        Int16 => "shaderInt16",
        Int64 => "shaderInt64",
        Int64ImageEXT => "shaderImageInt64Atomics",
        GeometryPointSize | TessellationPointSize => "shaderTessellationAndGeometryPointSize",
        ImageGatherExtended => "shaderImageGatherExtended",
        StorageImageMultisample | ImageMSArray => "shaderStorageImageMultisample",
        StorageImageExtendedFormats => "shaderStorageImageExtendedFormats",
        StorageImageReadWithoutFormat => "shaderStorageImageReadWithoutFormat",
        StorageImageWriteWithoutFormat => "shaderStorageImageWriteWithoutFormat",
        UniformBufferArrayDynamicIndexing => "shaderUniformBufferArrayDynamicIndexing",
        SampledImageArrayDynamicIndexing => "shaderSampledImageArrayDynamicIndexing",
        StorageBufferArrayDynamicIndexing => "shaderStorageBufferArrayDynamicIndexing",
        StorageImageArrayDynamicIndexing => "shaderStorageImageArrayDynamicIndexing",
        UniformTexelBufferArrayDynamicIndexing => "shaderUniformTexelBufferArrayDynamicIndexing",
        StorageTexelBufferArrayDynamicIndexing => "shaderStorageTexelBufferArrayDynamicIndexing",
        UniformBufferArrayNonUniformIndexing => "shaderUniformBufferArrayNonUniformIndexing",
        SampledImageArrayNonUniformIndexing => "shaderSampledImageArrayNonUniformIndexing",
        StorageBufferArrayNonUniformIndexing => "shaderStorageBufferArrayNonUniformIndexing",
        StorageImageArrayNonUniformIndexing => "shaderStorageImageArrayNonUniformIndexing",
        UniformTexelBufferArrayNonUniformIndexing => "shaderUniformTexelBufferArrayNonUniformIndexing",
        StorageTexelBufferArrayNonUniformIndexing => "shaderStorageTexelBufferArrayNonUniformIndexing",
        RuntimeDescriptorArray => "runtimeDescriptorArray",
        ClipDistance => "shaderClipDistance",
        CullDistance => "shaderCullDistance",
        SampledCubeArray | ImageCubeArray => "imageCubeArray",
        SampleRateShading | InterpolationFunction => "sampleRateShading",
        SparseResidency => "shaderResourceResidency",
        MinLod => "shaderResourceMinLod",
        MultiViewport => "multiViewport",
        MultiView => "multiview",
        DrawParameters => "shaderDrawParameters",
        TransformFeedback => "transformFeedback",
        GeometryStreams => "geometryStreams",
        StorageBuffer16BitAccess => "storageBuffer16BitAccess",
        UniformAndStorageBuffer16BitAccess => "uniformAndStorageBuffer16BitAccess",
        StoragePushConstant16 => "storagePushConstant16",
        StorageInputOutput16 => "storageInputOutput16",
        DemoteToHelperInvocation => "shaderDemoteToHelperInvocation",
        DenormPreserve => "shaderDenormPreserveFloat32",
        DenormFlushToZero => "shaderDenormFlushToZeroFloat32",
        ShaderClockKHR => "shaderSubgroupClock",
        FragmentShaderPixelInterlockEXT => "fragmentShaderPixelInterlock",
        FragmentShaderSampleInterlockEXT => "fragmentShaderSampleInterlock",
        FragmentBarycentricKHR => "fragmentShaderBarycentric",
        FragmentFullyCoveredEXT => "fullyCoveredFragmentShaderInputVariable",
        FragmentShadingRateKHR if stage == Stage::Pixel => "pipelineFragmentShadingRate",
        FragmentShadingRateKHR => "primitiveFragmentShadingRate",
        ComputeDerivativeGroupQuadsKHR => "computeDerivativeGroupQuads",
        ComputeDerivativeGroupLinearKHR => "computeDerivativeGroupLinear",
        MeshShadingEXT | MeshShadingNV if stage == Stage::Amplification => "taskShader",
        MeshShadingEXT | MeshShadingNV => "meshShader",
        RayTracingKHR => "rayTracingPipeline",
        RayQueryKHR => "rayQuery",
        RayTraversalPrimitiveCullingKHR if stage as u8 >= Stage::RayGeneration as u8 => "rayTraversalPrimitiveCulling",
        GroupNonUniform => "VK_SUBGROUP_FEATURE_BASIC_BIT",
        GroupNonUniformVote => "VK_SUBGROUP_FEATURE_VOTE_BIT",
        GroupNonUniformArithmetic => "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
        GroupNonUniformBallot => "VK_SUBGROUP_FEATURE_BALLOT_BIT",
        GroupNonUniformShuffle => "VK_SUBGROUP_FEATURE_SHUFFLE_BIT",
        GroupNonUniformQuad => "VK_SUBGROUP_FEATURE_QUAD_BIT",
        _ => return None,
    })
}

fn vulkan_extension(spirv: &str) -> String {
    let name = match spirv.trim_start_matches("SPV_") {
        "KHR_float_controls" => "KHR_shader_float_controls",
        "KHR_maximal_reconvergence" => "KHR_shader_maximal_reconvergence",
        "KHR_ray_tracing" => "KHR_ray_tracing_pipeline",
        "EXT_demote_to_helper_invocation" => "EXT_shader_demote_to_helper_invocation",
        "EXT_fragment_fully_covered" => "EXT_conservative_rasterization",
        "EXT_shader_image_int64" => "EXT_shader_image_atomic_int64",
        "KHR_non_semantic_info" => "KHR_shader_non_semantic_info",
        "KHR_physical_storage_buffer" => "KHR_buffer_device_address",
        same => same,
    };
    format!("VK_{name}")
}

fn add_arithmetic(emitter: &Emitter, needs: &mut Requirements) {
    let (module, w) = (emitter.body.module, &emitter.body.w);
    let keeps_nan = w.capabilities.contains(&Capability::SignedZeroInfNanPreserve);
    needs.feature("shaderSignedZeroInfNanPreserveFloat16", keeps_nan && w.has_scalar(Scalar::F16));
    needs.feature("shaderSignedZeroInfNanPreserveFloat32", keeps_nan && w.has_scalar(Scalar::F32));
    needs.feature("shaderSignedZeroInfNanPreserveFloat64", keeps_nan && w.has_scalar(Scalar::F64));
    needs.feature("shaderMaximalReconvergence", w.extensions.contains(&"SPV_KHR_maximal_reconvergence"));
    needs.feature("subgroupSizeControl", module.interface.properties.wave_size.is_some());
    for function in &module.functions {
        let is_extended = |scalar: Scalar| matches!(scalar, Scalar::U16 | Scalar::F16 | Scalar::U64);
        let has_extended_wave = |inst: &Inst| {
            inst.op.effect() == Effect::Wave
                && function.args(inst).first().is_some_and(|&arg| is_extended(function.type_of(arg).scalar()))
        };
        let has_varying_offset = |inst: &Inst| {
            let offset = || Sampling::from_args(function.args(inst)).offset.get();
            matches!(inst.op, Op::Sample | Op::SampleLevel | Op::SampleGrad)
                && offset().is_some_and(|offset| function.constant(offset).is_none())
        };
        if emitter.body.module.interface.shader_model.0 >= 5 {
            needs.feature("shaderSubgroupExtendedTypes", function.insts().iter().any(has_extended_wave));
            needs.feature("maintenance8", function.insts().iter().any(has_varying_offset));
        }
    }
}

fn add_descriptors(emitter: &Emitter, needs: &mut Requirements) {
    use DescriptorType::*;
    let interface = &emitter.body.module.interface;
    let count = |types: &[DescriptorType]| {
        let bindings = emitter.declared.bindings.iter().filter(|binding| types.contains(&binding.descriptor_type));
        bindings.map(|it| if it.count == Resource::UNBOUNDED { 1 } else { it.count }).fold(0, u32::saturating_add)
    };
    let sets =
        emitter.declared.bindings.iter().map(|it| it.set).chain(emitter.declared.buffers.iter().map(|it| it.0[0]));
    needs.limit("maxBoundDescriptorSets", sets.max().map_or(0, |last| last.saturating_add(1)));
    needs.limit("maxPerStageDescriptorUniformBuffers", count(&[UniformBuffer]));
    needs.limit("maxPerStageDescriptorSamplers", count(&[Sampler]));
    needs.limit("maxPerStageDescriptorSampledImages", count(&[SampledImage, UniformTexelBuffer]));
    needs.limit("maxPerStageDescriptorStorageImages", count(&[StorageImage, StorageTexelBuffer]));
    needs.limit("maxPerStageDescriptorStorageBuffers", count(&[StorageBuffer]));
    // Direct3D gives zero for a read out of bounds, and drops a write there.
    needs.feature("robustBufferAccess2", count(&[StorageBuffer, UniformTexelBuffer, StorageTexelBuffer]) != 0);
    needs.feature(
        "robustImageAccess2",
        emitter.body.usage.has(Op::TexelLoad) && count(&[SampledImage, StorageImage]) != 0,
    );

    needs.feature("scalarBlockLayout", emitter.body.options.scalar_block_layout && emitter.body.usage.has(Op::Member));
    needs.feature("bufferDeviceAddress", emitter.body.usage.has(Op::Address));

    let mut shared_bytes = 0u32;
    for (resource, usage) in interface.resources.iter().zip(&emitter.body.usage.resources).filter(|it| it.1.is_used) {
        if let ResourceKind::ConstantBuffer { size } = resource.kind {
            needs.limit("maxUniformBufferRange", if usage.is_overrun { 65536 } else { size });
            needs.feature("robustBufferAccess2", usage.is_overrun || usage.is_indexed);
        }
        let is_shared = resource.shared_size != 0;
        shared_bytes = shared_bytes.saturating_add(resource.shared_size);
        if usage.has_wide_atomics && resource.dimension().is_none() {
            needs.feature(if is_shared { "shaderSharedInt64Atomics" } else { "shaderBufferInt64Atomics" }, true);
        }
        let stores =
            usage.is_written || usage.has_atomics || usage.has_counter || emitter.body.usage.is_coherent(resource);
        needs.feature("fragmentStoresAndAtomics", stores && interface.stage == Stage::Pixel);
        needs.feature("vertexPipelineStoresAndAtomics", stores && (interface.stage as u8) < Stage::Pixel as u8);
    }
    if interface.stage == Stage::Compute {
        needs.limit("maxComputeSharedMemorySize", shared_bytes);
    }
    let pushed = emitter.body.options.push_constants.iter().map(|push| push.offset.saturating_add(push.size));
    let own = interface.resources.iter().filter_map(|it| match it.vulkan_binding {
        Some(hilsa_ir::VulkanBinding::PushConstants { size }) if it.vulkan.is_some() => Some(size),
        _ => None,
    });
    needs.limit("maxPushConstantsSize", pushed.chain(own).max().unwrap_or(0));
}

fn add_stage(emitter: &Emitter, needs: &mut Requirements) {
    let (stage, properties) = (emitter.body.module.interface.stage, &emitter.body.module.interface.properties);
    for &Located { table, location, .. } in &emitter.varying_state.located {
        let (name, for_each_location) = match (stage, table) {
            (Stage::Vertex, Table::Inputs) => ("maxVertexInputAttributes", 1),
            (Stage::Vertex, _) => ("maxVertexOutputComponents", 4),
            (Stage::Hull, Table::Inputs) => ("maxTessellationControlPerVertexInputComponents", 4),
            (Stage::Hull, Table::Outputs) => ("maxTessellationControlPerVertexOutputComponents", 4),
            (Stage::Hull, _) => ("maxTessellationControlPerPatchOutputComponents", 4),
            (Stage::Domain, Table::Outputs) => ("maxTessellationEvaluationOutputComponents", 4),
            (Stage::Domain, _) => ("maxTessellationEvaluationInputComponents", 4),
            (Stage::Geometry, Table::Inputs) => ("maxGeometryInputComponents", 4),
            (Stage::Geometry, _) => ("maxGeometryOutputComponents", 4),
            (Stage::Pixel, Table::Inputs) => ("maxFragmentInputComponents", 4),
            (Stage::Pixel, _) => ("maxFragmentOutputAttachments", 1),
            _ => ("maxMeshOutputComponents", 4),
        };
        needs.limit(name, location.saturating_add(1).saturating_mul(for_each_location));
    }
    let invocations = properties.thread_group.into_iter().fold(1, u32::saturating_mul);
    match stage {
        Stage::Compute => needs.limit("maxComputeWorkGroupInvocations", invocations),
        Stage::Amplification => needs.limit("maxTaskWorkGroupInvocations", invocations),
        Stage::Mesh => needs.limit("maxMeshWorkGroupInvocations", invocations),
        Stage::Geometry => needs.limit("maxGeometryOutputVertices", properties.max_output_vertices),
        Stage::Pixel => needs.feature("dualSrcBlend", emitter.body.options.dual_source_blending),
        _ => {}
    }
}
