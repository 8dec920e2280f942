//! SPIR-V from shader model 6 has the interface that DXC gives it. The expected numbers are those of DXC 1.9.

use crate::spirv_module::Module;
use hilsa::{BufferLayout, NoIncludes};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, Op, StorageClass};

fn try_dxc(source: &str, words: &str) -> Result<Module, String> {
    let options = hilsa::dxc::options(format!("-spirv {words}").split(' ')).map_err(|error| error.to_string())?;
    let output = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).map_err(|error| error.to_string())?;
    Ok(Module::of(&output))
}

fn dxc(source: &str, words: &str) -> Module {
    try_dxc(source, words).unwrap()
}

/// Each named thing that has these decorations, as `name=1.2`, in alphabetical order.
fn places(module: &Module, decorations: &[Decoration]) -> String {
    let place = |(operands, name): (&[u32], String)| {
        let of =
            |&it: &Decoration| Some(module.decorated(it).into_iter().find(|it| it.0 == operands[0])?.1.to_string());
        Some(format!("{name}={}", decorations.iter().map(of).collect::<Option<Vec<_>>>()?.join(".")))
    };
    let mut places: Vec<_> = module.all(Op::Name).zip(module.texts(Op::Name, 1)).filter_map(place).collect();
    places.sort();
    places.join(" ")
}

fn bindings(source: &str, words: &str) -> String {
    places(&dxc(source, &format!("-T cs_6_6{words}")), &[Decoration::DescriptorSet, Decoration::Binding])
}

fn offsets(module: &Module) -> Vec<u32> {
    module.all(Op::MemberDecorate).filter(|it| it[2] == Decoration::Offset as u32).map(|it| it[3]).collect()
}

fn has_variable(module: &Module, class: StorageClass) -> bool {
    module.all(Op::Variable).any(|it| it[2] == class as u32)
}

const RESOURCES: &str = "
    Texture2D<float> unused;
    float scale;
    [[vk::binding(1)]] Buffer<float> stated : register(t7);
    StructuredBuffer<float> registered : register(t2, space1);
    RWBuffer<float> spaced : register(space3);
    AppendStructuredBuffer<float> list;
    [numthreads(1, 1, 1)] void main() { list.Append(scale * stated[0] * registered[0] * spaced[0]); }";

#[test]
fn bindings_come_from_attributes_then_registers_then_order() {
    let expected = "$Globals=0.2 counter.var.list=0.4 list=0.3 registered=1.2 spaced=3.0 stated=0.1";
    assert_eq!(bindings(RESOURCES, ""), expected);
    let expected = "$Globals=5.6 counter.var.list=0.3 list=0.2 registered=1.12 spaced=3.0 stated=0.1 unused=0.0";
    assert_eq!(bindings(RESOURCES, " -fvk-t-shift 10 1 -fvk-bind-globals 6 5 -fspv-preserve-bindings"), expected);
    assert!(bindings(RESOURCES, " -fvk-u-shift 40 all -fvk-auto-shift-bindings").contains("list=0.40"));
}

#[test]
fn heaps_take_the_first_free_bindings() {
    let source = "
        RWBuffer<float4> result : register(u1);
        [numthreads(1, 1, 1)] void main() {
            Texture2D picture = ResourceDescriptorHeap[3];
            SamplerState filter = SamplerDescriptorHeap[4];
            result[0] = picture.SampleLevel(filter, 0, 0);
        }";
    assert_eq!(bindings(source, ""), "ResourceDescriptorHeap=0.0 SamplerDescriptorHeap=0.2 result=0.1");
    assert!(bindings(source, " -fvk-bind-sampler-heap 7 2").contains("SamplerDescriptorHeap=2.7"));
}

#[test]
fn arrays_are_flattened_on_request() {
    let source =
        "Buffer<float> in_[3]; RWBuffer<float> out_; [numthreads(1, 1, 1)] void main() { out_[0] = in_[2][0]; }";
    assert_eq!(bindings(source, ""), "in_=0.0 out_=0.1");
    assert_eq!(bindings(source, " -fspv-flatten-resource-arrays"), "in_[2]=0.2 out_=0.3");
}

const MEMBERS: &str = "
    struct Inner { float3 f; };
    struct T { float a; float3 b; Inner c; float2x3 d; row_major float2x3 e; int f[3]; float2 g[2]; };";

#[test]
fn each_layout_places_members_as_dxc_does() {
    let offsets_in = |buffer: &str, option: &str| {
        let source = format!("{MEMBERS} {buffer} float main() : SV_Target {{ return T_.a; }}");
        offsets(&dxc(&source, &format!("-T ps_6_0{option}")))[1..8].to_vec()
    };
    let uniform = |option| offsets_in("ConstantBuffer<T> T_;", option);
    assert_eq!(uniform(""), [0, 4, 16, 32, 80, 112, 160]);
    assert_eq!(uniform(" -fvk-use-dx-layout"), [0, 4, 16, 32, 80, 112, 160]);
    assert_eq!(uniform(" -fvk-use-gl-layout"), [0, 16, 32, 48, 96, 128, 176]);
    assert_eq!(uniform(" -fvk-use-scalar-layout"), [0, 4, 16, 28, 52, 76, 88]);
    let pushed = |option| offsets_in("[[vk::push_constant]] T T_;", option);
    assert_eq!(pushed(""), [0, 4, 16, 32, 64, 96, 112]);
    assert_eq!(pushed(" -fvk-use-dx-layout"), [0, 4, 16, 28, 52, 76, 88]);
    assert_eq!(pushed(" -fvk-use-gl-layout"), [0, 16, 32, 48, 80, 112, 128]);
    let stated = "struct S { float a; [[vk::offset(32)]] float b; float c; }; ConstantBuffer<S> s; float main() : SV_Target { return s.a; }";
    assert_eq!(offsets(&dxc(stated, "-T ps_6_0")), [0, 32, 36]);
}

#[test]
fn a_layout_also_serves_shader_model_5() {
    let source =
        "float a[2]; float b; StructuredBuffer<float3> c; float main() : SV_Target { return a[1] + b + c[1].x; }";
    let describe = |layout| {
        let output = crate::try_hlsl(source, "ps_5_0", "main", |options| options.hlsl.layout = Some(layout)).unwrap();
        let [globals, structured] = output.reflection.resources() else { panic!("two resources") };
        let hilsa::interface::ResourceKind::Structured { stride } = structured.kind else {
            panic!("a structured buffer")
        };
        (globals.variables[0].ty.array_stride, globals.variables[1].offset, stride)
    };
    assert_eq!(describe(BufferLayout::Direct3d), (None, 20, 12));
    assert_eq!(describe(BufferLayout::Glsl), (Some(16), 32, 16));
    assert_eq!(describe(BufferLayout::Std430), (Some(4), 8, 16));
    assert_eq!(describe(BufferLayout::Scalar), (Some(4), 8, 12));
}

#[test]
fn each_declaration_is_one_variable_with_its_own_locations() {
    let source = "
        float4 main(float2x3 m : M, float unread : Z, float a[2] : A1, double3 d : D, int2 i : I, uint id : SV_VertexID) : SV_Position {
            return m[1].x + a[1] + (float)d.x + i.y + id;
        }";
    let module = dxc(source, "-T vs_6_0");
    assert_eq!(places(&module, &[Decoration::Location]), "in.var.A1=3 in.var.D=5 in.var.I=7 in.var.M=0");
    assert!(module.has_builtin(BuiltIn::VertexIndex) && !module.has_builtin(BuiltIn::BaseVertex));
    let module = dxc(source, "-T vs_6_0 -fvk-stage-io-order=alpha -fvk-support-nonzero-base-vertex");
    assert_eq!(places(&module, &[Decoration::Location]), "in.var.A1=0 in.var.D=2 in.var.I=4 in.var.M=5");
    assert!(module.has_builtin(BuiltIn::BaseVertex));
    let blending = "void main([[vk::location(0)]] out float4 a : SV_Target0, [[vk::location(0), vk::index(1)]] out float4 b : SV_Target1) { a = b = 1; }";
    assert_eq!(
        places(&dxc(blending, "-T ps_6_0"), &[Decoration::Location, Decoration::Index]),
        "out.var.SV_Target1=0.1"
    );
}

#[test]
fn vulkans_own_objects_are_declared() {
    let source = "
        [[vk::constant_id(7)]] const float gain = 2;
        [[vk::input_attachment_index(3)]] SubpassInput last;
        [[vk::combinedImageSampler]] Texture2D picture : register(t5);
        [[vk::combinedImageSampler]] SamplerState filter : register(s5);
        struct Light { float4 colour; };
        struct Pushed { vk::BufferPointer<Light> light; uint64_t address; };
        [[vk::push_constant]] Pushed pushed;
        float4 main() : SV_Target {
            vk::RawBufferStore(pushed.address, gain);
            return last.SubpassLoad() + picture.Sample(filter, 0) + pushed.light.Get().colour;
        }";
    let module = dxc(source, "-T ps_6_0");
    assert_eq!(module.decorated(Decoration::SpecId).iter().map(|it| it.1).collect::<Vec<_>>(), [7]);
    assert_eq!(places(&module, &[Decoration::Binding]), "last=0 picture=5");
    assert_eq!(places(&module, &[Decoration::InputAttachmentIndex]), "last=3");
    assert!(has_variable(&module, StorageClass::PushConstant) && !has_variable(&module, StorageClass::Uniform));
    assert!(module.all(Op::Capability).any(|it| it[0] == Capability::PhysicalStorageBufferAddresses as u32));
    let refusal = try_dxc(source, "-T ps_6_0 -fspv-extension=SPV_KHR_multiview").err().unwrap();
    assert!(refusal.contains("needs SPV_KHR_physical_storage_buffer"), "{refusal}");
}

#[test]
fn a_library_is_one_module_whose_shaders_share_resources() {
    let source = r#"
        RWStructuredBuffer<uint> hits;
        struct Payload { float t; };
        [shader("raygeneration")] void first() { hits[0] = 1; }
        [shader("miss")] void second(inout Payload payload) { hits[1] = 2; }"#;
    let module = dxc(source, "-T lib_6_3 -fspv-target-env=vulkan1.2 -fspv-reflect");
    assert_eq!(module.texts(Op::EntryPoint, 2), ["first", "second"]);
    assert_eq!(places(&module, &[Decoration::Binding]), "hits=0");
    assert_eq!(module.texts(Op::DecorateString, 2), ["rwstructuredbuffer:<uint>"]);
}

#[test]
fn products_and_formulas_are_single_instructions() {
    let source = "float4x4 world; float4 main(float4 p : P) : SV_Position { return mul(world, normalize(p)); }";
    let counts = |words| {
        let module = dxc(source, words);
        [Op::VectorTimesMatrix, Op::ExtInst, Op::Dot, Op::Transpose].map(|op| module.all(op).count())
    };
    assert_eq!(counts("-T vs_6_0"), [1, 1, 0, 0]);
    assert_eq!(counts("-T vs_6_0 -Gis")[0], 0);
}

#[test]
fn a_field_chooses_its_own_interpolation() {
    use hilsa::interface::Interpolation::{Flat, Perspective};
    let source = "struct Input { centroid float4 own : A; float4 inherits : B; };
        float4 main(nointerpolation Input input) : SV_Target { return input.own + input.inherits; }";
    let output = crate::hlsl(source, "ps_6_0", "main");
    let modes: Vec<_> = output.reflection.inputs().iter().map(|input| input.interpolation).collect();
    assert_eq!(modes, [Perspective, Flat]);
}

#[test]
fn an_array_in_a_struct_has_one_binding() {
    let source = "
        struct Material { Buffer<float> maps[2]; Buffer<float> mask; };
        Material materials[2]; RWBuffer<float> result;
        [numthreads(1, 1, 1)] void main() { result[0] = materials[1].maps[1][0] + materials[0].mask[0]; }";
    assert_eq!(bindings(source, ""), "materials[0].mask=0.2 materials[1].maps=0.3 result=0.6");
}

#[test]
fn a_flattened_array_may_be_indexed_at_run_time_and_has_a_counter_for_each_element() {
    let source = "
        RWStructuredBuffer<uint> b[3];
        [numthreads(1, 1, 1)] void main(uint i : SV_GroupID) { b[i][0] = b[1].IncrementCounter() + b[2].IncrementCounter(); }";
    let expected = "b[0]=0.0 b[1]=0.1 b[2]=0.2 counter.var.b[1]=0.4 counter.var.b[2]=0.5";
    assert_eq!(bindings(source, " -fspv-flatten-resource-arrays"), expected);
    let module = dxc(source, "-T cs_6_0 -fspv-flatten-resource-arrays");
    assert_eq!([Op::Switch, Op::Store].map(|op| module.all(op).count()), [1, 3]);
}

#[test]
fn a_variable_takes_one_semantic_index() {
    let source = "
        struct Instance { float2x2 turn; float lift; };
        float main(Instance a : T4, float u[2] : U, float v : U1) : O { return a.turn._21 + a.lift + u[1] * v; }";
    let expected = "in.var.T4=0 in.var.T5=2 in.var.U1=5 in.var.U=3 out.var.O=0";
    assert_eq!(places(&dxc(source, "-T vs_6_0"), &[Decoration::Location]), expected);
}

#[test]
fn packed_locations_make_a_variable_of_each_row() {
    let source = "
        struct Out { float a : A; double b : B; float2 c[3] : C; float2x2 d : D; int e : E; };
        Out main() { return (Out)0; }";
    let module = dxc(source, "-T vs_6_0 -pack-optimized");
    let expected = "out.var.B=0.2 out.var.D=1.2 out.var.D=2.2 out.var.E=3.2";
    assert_eq!(places(&module, &[Decoration::Location, Decoration::Component]), expected);
    let source = "struct Out { float a : A; float b[2] : B; float2 c : C; }; Out main() { return (Out)0; }";
    let module = dxc(source, "-T vs_6_0 -pack-optimized");
    assert_eq!(places(&module, &[Decoration::Location]), "out.var.A=0 out.var.B=1 out.var.B=2 out.var.C=0");
}

#[test]
fn members_in_the_padding_of_a_matrix_keep_their_offsets() {
    let source = "cbuffer C { half2x2 m; half t; }; float main() : SV_Target { return m._12 + t; }";
    assert_eq!(offsets(&dxc(source, "-T ps_6_2 -enable-16bit-types -fvk-use-dx-layout")), [0, 20]);
}

#[test]
fn early_and_late_tests_are_modes() {
    use spirv::ExecutionMode::{EarlyAndLateFragmentTestsAMD, OriginUpperLeft, StencilRefLessBackAMD};
    let module = dxc("[[vk::early_and_late_tests, vk::stencil_ref_less_equal_back]] void main() {}", "-T ps_6_0");
    let modes: Vec<_> = module.all(Op::ExecutionMode).map(|it| it[1]).collect();
    assert_eq!(modes, [OriginUpperLeft, EarlyAndLateFragmentTestsAMD, StencilRefLessBackAMD].map(|it| it as u32));
}

#[test]
fn nvidias_rays_name_payloads_by_location() {
    let source = r#"
        RaytracingAccelerationStructure scene;
        struct Small { float t; }; struct Large { float4 c; };
        [shader("raygeneration")] void first() { Small p = { 1 }; TraceRay(scene, 0, 1, 0, 1, 0, (RayDesc)1, p); }
        [shader("miss")] void second(inout Large p) { TraceRay(scene, 0, 1, 0, 1, 0, (RayDesc)1, p); }"#;
    let module = dxc(source, "-T lib_6_3 -fspv-extension=SPV_NV_ray_tracing");
    assert_eq!(module.decorated(Decoration::Location).iter().map(|it| it.1).collect::<Vec<_>>(), [0, 1]);
    assert_eq!([Op::TraceNV, Op::TraceRayKHR].map(|op| module.all(op).count()), [2, 0]);
}

#[test]
fn a_statement_may_start_with_a_new_pointer() {
    let module = dxc("void main() { vk::BufferPointer<float, 4>(256ull).Get() = 2; }", "-T ps_6_0");
    assert_eq!(module.all(Op::Store).count(), 1);
}

#[test]
fn an_unused_acceleration_structure_has_its_capability() {
    let source = "RaytracingAccelerationStructure scene; void main() {}";
    let module = dxc(source, "-T ps_6_5 -fspv-target-env=vulkan1.2 -fspv-preserve-bindings");
    assert!(module.all(Op::Capability).any(|it| it[0] == Capability::RayQueryKHR as u32));
}

#[test]
fn a_buffer_of_wide_integers_has_their_format() {
    let module = dxc("Buffer<int64_t> b; RWBuffer<int64_t> u; void main() { u[0] = b[0]; }", "-T ps_6_6");
    let formats: Vec<_> = module.all(Op::TypeImage).map(|it| it[7]).collect();
    assert_eq!(formats, [spirv::ImageFormat::R64i as u32; 2]);
}

#[test]
fn a_large_loop_is_left_for_the_driver_to_unroll() {
    let controls = |body: &str| {
        let source = format!(
            "Texture2D t; SamplerState s;
            float4 main(float2 p : P) : SV_Target {{
                float4 sum = 0;
                [unroll] for (int i = -8; i < 8; i++) sum = sin(sum) * cos(sum) + {body};
                return sum;
            }}"
        );
        dxc(&source, "-T ps_6_0").all(Op::LoopMerge).map(|it| it[2]).collect::<Vec<_>>()
    };
    assert_eq!(controls("t.Sample(s, p + i)"), [spirv::LoopControl::UNROLL.bits()]);
    assert_eq!(controls("t.Sample(s, p, int2(i, 0))"), []);
}

#[test]
fn built_ins_extensions_and_capabilities_may_be_named_by_the_source() {
    let source = r#"
        enum class Number { Corners = 5335 };
        [[vk::ext_extension("SPV_KHR_ray_tracing_position_fetch"), vk::ext_capability(5336)]]
        [[vk::ext_builtin_input(Number::Corners)]] static const float3 corners[3];
        [[vk::ext_extension("SPV_unused")]] void unused() {}
        [[vk::ext_extension("SPV_called")]] int next(int i) { return i + 1; }
        struct Payload { float3 p; int i; }; struct Hit { float2 b; };
        [[vk::ext_extension("SPV_entry")]]
        [shader("closesthit")] void main(inout Payload p, Hit h) { p.p = corners[0] - corners[next(p.i)]; }"#;
    let module = dxc(source, "-T lib_6_3 -fspv-target-env=vulkan1.2");
    assert_eq!(module.decorated(Decoration::BuiltIn).iter().map(|it| it.1).collect::<Vec<_>>(), [5335]);
    assert!(module.all(Op::Capability).any(|it| it[0] == 5336));
    let mut extensions = Vec::from_iter(module.texts(Op::Extension, 0));
    extensions.sort();
    assert_eq!(extensions, ["SPV_KHR_ray_tracing", "SPV_KHR_ray_tracing_position_fetch", "SPV_called", "SPV_entry"]);
    let error = try_dxc("[[vk::ext_builtin_input(24)]] static uint3 n; void main() {}", "-T ps_6_0").err().unwrap();
    assert!(error.contains("static const"), "{error}");
}

#[test]
fn below_spirv_1_4_meshes_are_nvidias() {
    let mesh = r#"
        struct Task { uint first; };
        [outputtopology("line")] [numthreads(1, 1, 1)] void main(in payload Task task, out indices uint2 ends[5]) {
            SetMeshOutputCounts(2, 1);
            ends[0] = uint2(task.first, 1);
        }"#;
    let module = dxc(mesh, "-T ms_6_5");
    assert!(module.has_builtin(BuiltIn::PrimitiveCountNV) && module.has_builtin(BuiltIn::PrimitiveIndicesNV));
    assert!(has_variable(&module, StorageClass::Input) && module.all(Op::SetMeshOutputsEXT).count() == 0);
    assert!(module.all(Op::Constant).any(|it| it[2] == 10), "the indices are one array");
    for words in ["-fspv-target-env=vulkan1.2", "-fspv-target-env=vulkan1.1 -fspv-extension=SPV_EXT_mesh_shader"] {
        assert_eq!(dxc(mesh, &format!("-T ms_6_5 {words}")).all(Op::SetMeshOutputsEXT).count(), 1);
    }
    let task = "
        struct Task { uint count; }; groupshared Task task;
        [numthreads(4, 1, 1)] void main() { InterlockedAdd(task.count, 1); DispatchMesh(2, 3, 1, task); }";
    let module = dxc(task, "-T as_6_5");
    assert!(module.has_builtin(BuiltIn::TaskCountNV) && has_variable(&module, StorageClass::Workgroup));
    assert_eq!(module.all(Op::Decorate).filter(|it| it[1] == Decoration::PerTaskNV as u32).count(), 1);
}

#[test]
fn attributes_are_held_only_to_vulkans_rules() {
    let hull = r#"
        struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        Factors factors() { return (Factors)1; }
        [partitioning("integer")] [outputcontrolpoints(3)] [patchconstantfunc("factors")] void main() {}"#;
    let (module, modes) = (dxc(hull, "-T hs_6_0"), [Mode::SpacingEqual, Mode::Triangles, Mode::VertexOrderCw]);
    assert_eq!(modes.map(|mode| module.modes(mode).len()), [1, 0, 0]);
    assert_eq!(dxc("[numthreads(1, 1, 128)] void main() {}", "-T cs_6_0").modes(Mode::LocalSize), [[1, 1, 128]]);
}

#[test]
fn a_missing_return_can_be_allowed() {
    let source = "float main(bool lit : A) : B { if (lit) return 7; }";
    assert!(try_dxc(source, "-T vs_6_0").is_err());
    assert!(dxc(source, "-T vs_6_0 -Wno-return-type").all(Op::Constant).any(|it| it[2] == 7f32.to_bits()));
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let source = "// A comment.\r#define SIZE 5\r[numthreads(SIZE, 1, 1)] void main() {}\r";
    assert_eq!(dxc(source, "-T cs_6_0").modes(Mode::LocalSize), [[5, 1, 1]]);
}

#[test]
fn a_literal_of_minimum_precision_is_rounded_to_16_bits() {
    let module = dxc("float main(min16float a : A) : B { return a * 4099; }", "-T vs_6_0");
    assert!(module.all(Op::Constant).any(|it| it[2] == 4100f32.to_bits()));
}

#[test]
fn only_bit_fields_of_one_type_share_an_integer() {
    let offsets_with = |second: &str| {
        let source = format!(
            "typedef uint Word; struct S {{ uint a : 4; {second} b : 4; uint c; }}; RWStructuredBuffer<S> all;
            [numthreads(1, 1, 1)] void main() {{ all[0].c = all[1].b; }}"
        );
        offsets(&dxc(&source, "-T cs_6_0")).into_iter().max().unwrap()
    };
    assert_eq!(["uint", "int", "Word"].map(offsets_with), [4, 8, 8]);
}
