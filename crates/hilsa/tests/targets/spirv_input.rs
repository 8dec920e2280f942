use crate::spirv_module::Module;
use crate::*;
use hilsa::Target;
use hilsa::glsl::{GlslVersion, Partitioning, TessellatorOutput};
use hilsa::interface::{ResourceClass, ResourceFlags};
use hilsa::spirv::Domain;
use spirv::{BuiltIn, Decoration, ExecutionMode as Mode, MemorySemantics, Op, StorageClass};

fn compute(declarations: &str, body: &str) -> Module {
    Module::of(&hlsl(&format!("{declarations} [numthreads(1, 1, 1)] void main() {{ {body} }}"), "cs_5_1", "main"))
}

fn translate(module: &Module, target: Target) -> Result<Output, String> {
    try_compile(module.bytes(), |options| options.target = target)
}

fn listing(output: Output) -> String {
    hilsa::disassemble(&output.code, &Default::default()).unwrap()
}

#[test]
fn an_array_of_descriptors_does_not_reach_the_next_binding() {
    let mut module =
        compute("RWByteAddressBuffer a[2] : register(u0), b : register(u2);", "b.Store(0, 7); a[1].Store(0, 9);");
    let registers = |module: &Module| {
        let reflection = translate(module, Target::Dxbc).unwrap().reflection;
        let mut registers: Vec<_> = reflection.resources().iter().map(|it| (it.register, it.count)).collect();
        registers.sort();
        registers
    };
    assert_eq!(registers(&module), [(160, 2), (162, 1)]);
    module
        .all_mut(Op::Decorate)
        .filter(|it| it[1] == Decoration::Binding as u32)
        .for_each(|it| it[2] = (it[2] - 160) / 2);
    assert_eq!(registers(&module), [(1, 1), (2, 2)]);
}

#[test]
fn a_read_only_buffer_that_others_write_is_read_again() {
    let body = "result.Store(0, seen.Load(0)); AllMemoryBarrierWithGroupSync(); result.Store(4, seen.Load(4));";
    for decoration in [Decoration::Volatile, Decoration::Coherent] {
        let mut module = compute("ByteAddressBuffer seen; RWByteAddressBuffer result;", body);
        // Both loads now read the first word.
        let (zero, one) = (constant(&module, 0), constant(&module, 1));
        module.all_mut(Op::AccessChain).filter(|chain| chain[4] == one).take(1).for_each(|chain| chain[4] = zero);
        let loads = |module: &Module| listing(translate(module, Target::Dxbc).unwrap()).matches("ld_raw").count();
        assert_eq!(loads(&module), 1);
        module.decorate(module.decorated(Decoration::NonWritable)[0].0, decoration);
        assert_eq!(loads(&module), 2);
        let again = translate(&module, Target::Spirv).unwrap();
        let volatile_loads = Module::of(&again).all(Op::Load).filter(|load| load.get(3) == Some(&1)).count();
        assert_eq!(volatile_loads, if decoration == Decoration::Volatile { 2 } else { 0 });
        let seen = &again.reflection.resources()[0];
        assert!(seen.class == ResourceClass::Uav && seen.flags.contains(ResourceFlags::GLOBALLY_COHERENT));
    }
}

fn constant(module: &Module, value: u32) -> u32 {
    module.all(Op::Constant).find(|constant| constant[2] == value).unwrap()[1]
}

#[test]
fn an_atomic_that_orders_memory_gets_barriers() {
    let order = (MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::UNIFORM_MEMORY).bits();
    let mut module = compute("RWByteAddressBuffer lock;", &format!("lock.InterlockedAdd(0, {order});"));
    assert!(!listing(translate(&module, Target::Dxbc).unwrap()).contains("sync"));
    module.all_mut(Op::AtomicIAdd).for_each(|atomic| atomic[4] = atomic[5]);
    assert_eq!(listing(translate(&module, Target::Dxbc).unwrap()).matches("sync_uglobal").count(), 2);
    let again = Module::of(&translate(&module, Target::Spirv).unwrap());
    let semantics = again.all(Op::AtomicIAdd).next().unwrap()[4];
    assert_eq!(semantics, constant(&again, order | MemorySemantics::IMAGE_MEMORY.bits()));
}

#[test]
fn the_base_vertex_is_the_draws_or_is_refused() {
    let mut module =
        Module::of(&hlsl("float4 main(uint v : SV_VertexID) : SV_Position { return v; }", "vs_5_0", "main"));
    assert!(translate(&module, Target::Dxbc).unwrap().warnings.is_empty());
    // The shader now adds the base to the index, where it took it off.
    module.instructions.iter_mut().filter(|it| it.0 == Op::ISub).for_each(|it| it.0 = Op::IAdd);
    assert!(translate(&module, Target::Dxbc).unwrap_err().contains("BaseVertex"));
    let again = Module::of(&translate(&module, Target::Spirv).unwrap());
    assert!(again.has_builtin(BuiltIn::BaseVertex) && again.all(Op::IAdd).count() == 2);
    assert!(text(translate(&module, Target::Glsl).unwrap()).contains("uint(base_vertex)"));
}

#[test]
fn a_control_shader_does_not_guess_the_tessellator() {
    let mut module = Module::of(&hlsl(TESSELLATION, "hs_5_0", "hs"));
    module.instructions.retain(|(op, operands)| *op != Op::ExecutionMode || operands[1] == Mode::OutputVertices as u32);
    assert!(
        translate(&module, Target::Dxbc).unwrap_err().contains("`--domain`, `--partitioning`, `--output-topology`")
    );
    let again = Module::of(&translate(&module, Target::Spirv).unwrap());
    assert!([Mode::Quads, Mode::SpacingEqual, Mode::VertexOrderCw].iter().all(|&mode| again.modes(mode).is_empty()));
    let told = try_compile(module.bytes(), |options| {
        (options.target, options.tessellation.domain) = (Target::Dxbc, Some(Domain::Triangle));
        options.tessellation.partitioning = Some(Partitioning::FractionalEven);
        options.tessellation.output = Some(TessellatorOutput::Point);
    });
    let told = listing(told.unwrap());
    assert!(["domain_tri", "partitioning_fractional_even", "output_point"].iter().all(|mode| told.contains(mode)));
}

#[test]
fn an_evaluation_shader_keeps_the_spacing_that_it_states() {
    let tessellator = Some((Partitioning::FractionalOdd, TessellatorOutput::TriangleClockwise));
    let module =
        Module::of(&try_hlsl(TESSELLATION, "ds_5_0", "ds", |options| options.spirv.tessellator = tessellator).unwrap());
    assert_eq!(Module::of(&translate(&module, Target::Spirv).unwrap()).modes(Mode::SpacingFractionalOdd).len(), 1);
    assert!(text(translate(&module, Target::Glsl).unwrap()).contains("fractional_odd_spacing"));
}

#[test]
fn an_image_keeps_its_format() {
    let with_format = |format: spirv::ImageFormat| {
        let mut module = compute("RWTexture2D<float4> image;", "image[uint2(0, 0)] = 0.5;");
        module.all_mut(Op::TypeImage).for_each(|image| image[7] = format as u32);
        module
    };
    let for_es = |module: &Module| {
        try_compile(module.bytes(), |options| {
            (options.target, options.glsl.version) = (Target::Glsl, GlslVersion::Es(310))
        })
    };
    let module = with_format(spirv::ImageFormat::Rgba8);
    let output = for_es(&module).unwrap();
    assert_eq!(output.reflection.uniforms()[0].format.as_deref(), Some("rgba8"));
    assert!(text(output).contains("layout(rgba8,"));
    assert!(Module::of(&translate(&module, Target::Spirv).unwrap()).all(Op::TypeImage).eq(module.all(Op::TypeImage)));
    assert!(for_es(&with_format(spirv::ImageFormat::Rg16f)).unwrap_err().contains("rg16f"));
}

#[test]
fn varyings_keep_their_own_types() {
    let module =
        Module::of(&try_hlsl(NARROW_INPUTS, "vs_5_0", "vs", |options| options.spirv.exact_varyings = true).unwrap());
    let again = Module::of(&translate(&module, Target::Spirv).unwrap());
    assert_eq!(again.varyings(StorageClass::Output), module.varyings(StorageClass::Output));
}

#[test]
fn debug_names_bring_back_the_elements_of_a_register() {
    let output = try_hlsl(NARROW_INPUTS, "vs_5_0", "vs", |options| options.spirv.debug_names = true).unwrap();
    let lifted = translate(&Module::of(&output), Target::Dxbc).unwrap().reflection;
    assert_eq!(
        lifted.outputs()[..3].iter().map(|it| (&it.semantic[..], it.first_lane, it.lanes)).collect::<Vec<_>>(),
        [("T", 0, 4), ("A", 0, 1), ("ID", 1, 1)]
    );
}

#[test]
fn an_execution_mode_that_would_be_lost_is_refused() {
    let mut module = Module::of(&hlsl("[earlydepthstencil] float4 main() : SV_Target { return 1; }", "ps_5_0", "main"));
    let early = module.all_mut(Op::ExecutionMode).filter(|mode| mode[1] == Mode::EarlyFragmentTests as u32);
    early.for_each(|mode| mode[1] = Mode::PostDepthCoverage as u32);
    assert!(translate(&module, Target::Spirv).unwrap_err().contains("PostDepthCoverage"));
}

#[test]
fn a_comparison_is_told_of_an_undefined_alternative() {
    let module = compute("RWByteAddressBuffer data;", "data.Store(0, data.Load(0) ? 7 : 9);");
    let mut words: Vec<u32> = module.bytes().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let nine = words.windows(4).position(|it| it[0] == 4 << 16 | Op::Constant as u32 && it[3] == 9).unwrap();
    words[nine] = 3 << 16 | Op::Undef as u32;
    words.remove(nine + 3);
    let has_unset = |keeps_unset| {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let output = try_compile(bytes, |options| (options.target, options.keep_unset) = (Target::Ir, keeps_unset));
        String::from_utf8(output.unwrap().code).unwrap().contains("unset")
    };
    assert_eq!([false, true].map(has_unset), [false, true]);
}
