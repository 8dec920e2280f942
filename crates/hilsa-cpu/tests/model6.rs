//! The values of shader model 6's intrinsics, objects and stages, from HLSL through the interpreter.

use hilsa::{NoIncludes, Options};
use hilsa_cpu::*;
use hilsa_ir::{Op, ResourceClass};

const NONE: u32 = u32::MAX;

fn program(source: &str, profile: &str) -> Program {
    let mut options = Options::default();
    (options.hlsl.profile, options.hlsl.enable_16bit_types) = (Some(profile.into()), true);
    options.hlsl.entry = Some("main".into());
    Program::new(source.as_bytes(), &options, &mut NoIncludes, Engine::Interpreter).unwrap()
}

fn buffer(words: &[u32]) -> Buffer {
    Buffer::new(Format::words(1, Numeric::Uint), words.iter().flat_map(|word| word.to_le_bytes()).collect())
}

/// Runs one group. `body` reads the raw buffer `given` and writes `found`, whose first words must then be `wanted`.
#[track_caller]
fn check_with(mut bindings: Bindings, declarations: &str, threads: u32, body: &str, given: &[u32], wanted: &[u32]) {
    let source = format!(
        "ByteAddressBuffer given : register(t0); RWByteAddressBuffer found : register(u0); {declarations}
        void put(uint word, uint value) {{ found.Store(4 * word, value); }}
        [numthreads({threads}, 1, 1)] void main(uint id : SV_GroupIndex) {{ uint own = given.Load(4 * id); {body} }}"
    );
    let found = Register::new(ResourceClass::Uav, 0);
    bindings.bind(Register::new(ResourceClass::Srv, 0), buffer(given));
    bindings.bind(found, buffer(&vec![0; wanted.len()]));
    program(&source, "cs_6_8").dispatch([1; 3], &mut bindings).unwrap();
    let words = bindings.resources[&found].bytes().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    assert_eq!(words.collect::<Vec<_>>(), wanted, "{body}");
}

#[track_caller]
fn check(body: &str, given: &[u32], wanted: &[u32]) {
    check_with(Bindings::default(), "", 1, body, given, wanted);
}

#[test]
fn waves_combine_the_active_lanes() {
    let cases: [(&str, [u32; 4]); 14] = [
        ("WaveActiveSum(own)", [15; 4]),
        ("WavePrefixProduct(own)", [1, 3, 15, 45]),
        ("WaveActiveMin((int)own - 4)", [NONE; 4]),
        ("WaveActiveMin(own - 4)", [0; 4]),
        ("WaveActiveBitXor(own)", [1; 4]),
        ("id > 0 ? WaveActiveBallot(own == 3).x : 9", [9, 4, 4, 4]),
        ("WavePrefixCountBits(own == 3)", [0, 1, 1, 2]),
        ("WaveReadLaneAt(uint2x2(0, 0, own, 0), 3 - id)._21", [4, 3, 5, 3]),
        ("dot(WaveActiveAllEqual(uint2(own, 7)), uint2(1, 2))", [2; 4]),
        ("WaveMatch(own).x", [5, 2, 5, 8]),
        ("WaveMultiPrefixSum(id + 1, WaveMatch(own))", [0, 0, 1, 0]),
        ("QuadReadAcrossDiagonal(own)", [4, 3, 5, 3]),
        ("QuadAny(own == 5) + 2 * QuadAll(own == 5)", [1; 4]),
        ("WaveGetLaneIndex() + 10 * WaveIsFirstLane()", [10, 1, 2, 3]),
    ];
    for (value, wanted) in cases {
        check_with(Bindings::default(), "", 4, &format!("put(id, {value});"), &[3, 5, 3, 4], &wanted);
    }
}

#[test]
fn bits_are_counted_at_every_width() {
    let body = "uint64_t wide = given.Load<uint64_t>(0); int16_t narrow = given.Load<int16_t>(8);
        put(0, countbits(wide)); put(1, firstbithigh(wide)); put(2, firstbitlow(wide << 8)); put(3, reversebits(wide));
        put(4, firstbithigh(narrow)); put(5, reversebits((uint16_t)narrow)); put(6, countbits(narrow));
        uint table[firstbithigh(1ull << 40)]; put(7, sizeof(table));";
    check(body, &[1 << 30, 3, 0xfff0], &[3, 33, 38, 0xc000_0000, 3, 0x0fff, 12, 160]);
}

#[test]
fn bytes_are_packed_and_multiplied() {
    let body = "put(0, dot4add_u8packed(own, 0x01010102, 1)); put(1, dot4add_i8packed(own, 0x01010102, 1));
        int4 lanes = unpack_s8s32(own); put(2, pack_clamp_u8(lanes * 100)); put(3, pack_s8(unpack_s8s16(own).wzyx));
        put(4, dot2add(half2(lanes.xy), half2(2, 3), 10.0)); found.Store2(20, AddUint64(uint2(own, 1), uint2(own, 2)));";
    check(body, &[0xff03_0201], &[263, 7, 0x00ff_c864, 0x0102_03ff, 18, 0xfe06_0402, 4]);
}

#[test]
fn a_raw_buffer_holds_any_type() {
    let declarations = "struct Mixed { uint16_t a; bool b; uint64_t c; half2 d; };";
    let body = "Mixed it = given.Load<Mixed>(0); it.a += 1; it.c <<= 4; it.d = it.d.yx; found.Store(0, it);
        found.Store(24, given.Load<uint2x2>(8)[0]); found.Store(32, 1.0);";
    let (given, wanted) = ([6, 9, 1 << 28, 2, 0x3c00_4000, 0], [7, 1, 0, 33, 0x4000_3c00, 0, 1 << 28, 2, 0x3f80_0000]);
    check_with(Bindings::default(), declarations, 1, body, &given, &wanted);
}

#[test]
fn constant_buffers_hold_narrow_and_wide_numbers() {
    let mut bindings = Bindings::default();
    bindings.bind(Register::new(ResourceClass::ConstantBuffer, 0), buffer(&[0x0002_0001, 0x0004_0003, 5, 6]));
    let declarations = "cbuffer C : register(b0) { uint16_t first; uint16_t3 rest; uint64_t wide; };";
    check_with(
        bindings,
        declarations,
        1,
        "found.Store3(0, rest); put(3, wide >> 32); put(4, first);",
        &[0],
        &[2, 3, 4, 6, 1],
    );
}

#[test]
fn atomics_take_wide_integers_and_the_bits_of_floats() {
    let body = "if (id == 0) { total = 0; level = 1.5; } GroupMemoryBarrierWithGroupSync();
        InterlockedAdd(total, own); found.InterlockedMin64(0, -(int64_t)own); InterlockedCompareStoreFloatBitwise(level, 1.5, 4.0);
        Barrier(GROUP_SHARED_MEMORY, GROUP_SYNC | GROUP_SCOPE); found.Store(8, total); put(4, level);";
    let declarations = "groupshared uint64_t total; groupshared float level;";
    check_with(Bindings::default(), declarations, 2, body, &[NONE, 2], &[1, NONE, 1, 1, 4]);
}

#[test]
fn formulas_are_those_of_dxc() {
    let body = "float x = asfloat(own); put(0, isnan(pow(x, 3))); put(1, pow(x, 2)); put(2, round(2.5));
        put(3, sign(x)); put(4, isnormal(x)); put(5, 100 * atan2(1.0, x)); put(6, asuint16((half)x));";
    check(body, &[(-2f32).to_bits()], &[1, 4, 2, NONE, 1, 267, 0xc000]);
}

#[test]
fn a_descriptor_is_chosen_from_the_heap_at_run_time() {
    let mut bindings = Bindings::default();
    for index in 0..4 {
        let register = Register::new(ResourceClass::Srv, index).with_space(hilsa_ir::Resource::HEAP_SPACE);
        bindings.bind(register, buffer(&[10 + index]));
    }
    let body = "StructuredBuffer<uint> chosen = ResourceDescriptorHeap[3];
        for (uint turn = 0; turn < own; ++turn) chosen = ResourceDescriptorHeap[NonUniformResourceIndex(turn)];
        put(id, chosen[0]);";
    check_with(bindings, "", 3, body, &[2, 0, 1], &[11, 13, 10]);
}

#[test]
fn a_ray_query_keeps_the_nearest_hit_that_its_flags_and_the_shader_allow() {
    let triangle = |z| [[0.0, 0.0, z], [0.0, 4.0, z], [4.0, 0.0, z]];
    let geometry = |primitives, is_opaque| Geometry { primitives, is_opaque };
    let mut instance = Instance::new(vec![
        geometry(Primitives::Triangles(vec![triangle(8.0), triangle(6.0)]), true),
        geometry(Primitives::Triangles(vec![triangle(4.0)]), false),
        geometry(Primitives::Boxes(vec![[[0.0, 0.0, 1.0], [2.0; 3]]]), true),
    ]);
    (instance.object_to_world[3], instance.id) = ([0.0, 0.0, 10.0], 7);
    let body = "RayDesc ray = { float3(1, 1, 0), 0, float3(0, 0, 1), 100 };
        RayQuery<RAY_FLAG_NONE> query; query.TraceRayInline(scene, own, 0xff, ray);
        while (query.Proceed()) {
            if (query.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE) query.CommitNonOpaqueTriangleHit();
            else query.CommitProceduralPrimitiveHit(12);
        }
        put(0, query.CommittedStatus()); put(1, query.CommittedRayT());
        if (query.CommittedStatus() != COMMITTED_NOTHING) put(2, query.CommittedInstanceID() + query.CommittedObjectToWorld3x4()._34);";
    // None; skip boxes; also cull what is not opaque; end at the first hit; skip boxes and cull front faces.
    for (flags, wanted) in
        [(0, [2, 12, 17]), (0x200, [1, 14, 17]), (0x280, [1, 16, 17]), (4, [1, 18, 17]), (0x220, [0, 100, 0])]
    {
        let mut bindings = Bindings::default();
        bindings.scenes.insert(Register::new(ResourceClass::Srv, 1), Scene { instances: vec![instance.clone()] });
        check_with(bindings, "RaytracingAccelerationStructure scene : register(t1);", 1, body, &[flags], &wanted);
    }
}

fn run_group(source: &str, profile: &str) -> Outputs {
    let mut options = Options::default();
    options.hlsl.profile = Some(profile.into());
    let shader = Shader::new(hilsa::internal::load_to_run(source.as_bytes(), &options, &mut NoIncludes).unwrap());
    shader.run(&ThreadGroup::new(&shader, [0; 3]), &mut Bindings::default(), &mut Control::new(10_000)).unwrap()
}

#[test]
fn each_thread_of_a_mesh_shader_writes_only_what_it_names() {
    let source = "struct Vertex { uint2x2 grid : GRID; uint list[2] : LIST; }; struct Face { bool hidden : SV_CullPrimitive; };
        void fill(uint id, out vertices Vertex all[2]) { all[id].grid = uint2x2(1, 2, 3, id); all[id].list[1 - id] = 9; }
        [outputtopology(\"line\")] [numthreads(2, 1, 1)]
        void main(uint id : SV_GroupIndex, out vertices Vertex corners[2], out indices uint2 lines[1], out primitives Face faces[1]) {
            SetMeshOutputCounts(2, 1); fill(id, corners); lines[0] = uint2(1, 0); faces[0].hidden = true;
        }";
    let mesh = run_group(source, "ms_6_5").mesh;
    assert_eq!(mesh.counts, [2, 1, 0]);
    assert_eq!(mesh.vertices[&0], [[1, 3, 0, 0], [2, 0, 0, 0], [0; 4], [9, 0, 0, 0]]);
    assert_eq!(mesh.vertices[&1], [[1, 3, 0, 0], [2, 1, 0, 0], [9, 0, 0, 0], [0; 4]]);
    assert_eq!((mesh.indices[&0], mesh.primitives[&0][0][0]), ([1, 0, 0, 0], 1));
}

#[test]
fn an_amplification_shader_says_how_many_groups_start() {
    let source = "struct Payload { uint count; }; groupshared Payload payload;
        [numthreads(4, 1, 1)] void main() {
            payload.count = 0; GroupMemoryBarrierWithGroupSync(); InterlockedAdd(payload.count, 2);
            GroupMemoryBarrierWithGroupSync(); DispatchMesh(payload.count, 3, 1, payload);
        }";
    assert_eq!(run_group(source, "as_6_5").mesh.counts, [8, 3, 1]);
}

struct OneRay;

impl Inputs for OneRay {
    fn lanes(&self) -> usize {
        1
    }

    fn builtin(&self, _lane: usize, _builtin: hilsa_ir::Builtin) -> Value {
        Value::default()
    }
}

#[test]
fn a_traced_ray_carries_its_arguments_and_its_payload() {
    let source = "RaytracingAccelerationStructure scene : register(t5, space2);
        struct [raypayload] Payload { uint a : read(miss) : write(caller); uint2 b : read(caller, miss) : write(caller); };
        RaytracingShaderConfig config = { 12, 8 };
        [shader(\"miss\")] void other(inout Payload payload) {}
        [shader(\"raygeneration\")] void main() {
            Payload payload = { 20, 21, 22 }; RayDesc ray = (RayDesc)0; ray.TMax = 1;
            TraceRay(scene, RAY_FLAG_CULL_OPAQUE, 0xff, 6, 7, 8, ray, payload);
        }";
    let outputs = program(source, "lib_6_7").run(&OneRay, &mut Bindings::default()).unwrap();
    let [call] = &outputs.ray_calls[&0][..] else { panic!("{outputs:?}") };
    let arguments: Vec<_> = call.arguments.iter().map(|argument| argument.bits[0]).collect();
    assert_eq!(arguments, [2, 5, 0x40, 0xff, 0, 0, 0, 0, 0, 0, 0, 0x3f80_0000, 6, 7, 8]);
    assert_eq!((call.op, &call.payload[..]), (Op::TraceRay, &[20, 21, 22][..]));
}

#[test]
fn spirv_keeps_raw_matrices_in_one_order_however_they_are_declared() {
    let source = "struct S { row_major uint2x2 a[1]; }; RWByteAddressBuffer b;
        [numthreads(1, 1, 1)] void main() { S s = b.Load<S>(0); b.Store(0, s.a[0][0]); b.Store(16, uint2x2(5, 6, 7, 8)); }";
    for (by_rows, wanted) in [(false, [1, 3, 3, 4, 5, 7, 6, 8]), (true, [1, 2, 3, 4, 5, 6, 7, 8])] {
        let mut options = Options::default();
        (options.target, options.hlsl.profile) = (hilsa::Target::Spirv, Some("cs_6_2".into()));
        options.hlsl.vulkan.raw_matrices_by_rows = by_rows;
        let spirv = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap().code;
        let program = Program::new(&spirv, &Options::default(), &mut NoIncludes, Engine::Interpreter).unwrap();
        let (mut bindings, register) = (Bindings::default(), Register::new(ResourceClass::Uav, 0));
        bindings.bind(register, buffer(&[1, 2, 3, 4, 0, 0, 0, 0]));
        program.dispatch([1; 3], &mut bindings).unwrap();
        assert_eq!(bindings.resources[&register].bytes(), wanted.map(u32::to_le_bytes).as_flattened());
    }
}

/// Hilsa writes none of these instructions, so they take the place of ones that it does write.
#[test]
fn spirv_input_has_packed_dot_products_and_quad_votes() {
    const XOR: u32 = 198;
    const WAVE_ANY: u32 = 335;
    const SIGNED_DOT: u32 = 4450;
    const QUAD_ANY: u32 = 5111;
    let source = "RWByteAddressBuffer b; [numthreads(8, 1, 1)] void main(uint id : SV_GroupIndex) {
        b.Store(4 * id, (b.Load(32) ^ b.Load(36)) + WaveActiveAnyTrue(id == 1)); }";
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (hilsa::Target::Spirv, Some("cs_6_6".into()));
    let code = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap().code;
    let words: Vec<u32> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (mut changed, mut rest) = (words[..5].to_vec(), &words[5..]);
    while let Some(&first) = rest.first() {
        match (first & 0xffff, rest.split_off(..first as usize >> 16).unwrap()) {
            (XOR, &[_, ty, id, a, b]) => changed.extend([6 << 16 | SIGNED_DOT, ty, id, a, b, 0]),
            (WAVE_ANY, &[_, ty, id, _, vote]) => changed.extend([4 << 16 | QUAD_ANY, ty, id, vote]),
            (_, whole) => changed.extend(whole),
        }
    }
    let spirv: Vec<u8> = changed.into_iter().flat_map(u32::to_le_bytes).collect();
    let program = Program::new(&spirv, &Options::default(), &mut NoIncludes, Engine::Interpreter).unwrap();
    let (mut bindings, register) = (Bindings::default(), Register::new(ResourceClass::Uav, 0));
    bindings.bind(register, buffer(&[0, 0, 0, 0, 0, 0, 0, 0, 0x0102_03ff, 0x0a0a_0a02]));
    program.dispatch([1; 3], &mut bindings).unwrap();
    let wanted = [59, 59, 59, 59, 58, 58, 58, 58].map(u32::to_le_bytes);
    assert_eq!(&bindings.resources[&register].bytes()[..32], wanted.as_flattened());
}

#[test]
fn a_base_keeps_its_padding() {
    let declarations =
        "struct A { uint64_t wide; uint last; }; struct B : A { uint own; }; struct C : B { uint more; };";
    let body = "put(0, sizeof(B)); put(1, given.Load<C>(0).own); put(2, given.Load<C>(0).more);";
    check_with(Bindings::default(), declarations, 1, body, &[0, 1, 2, 3, 4, 5, 6, 7], &[24, 4, 6]);
}

#[test]
fn a_literal_in_a_raw_atomic_is_signed_if_negated_or_wide() {
    let body = "found.InterlockedMax(0, -5); found.InterlockedMax(4, ~0); found.Store<int64_t>(8, -1); found.InterlockedMin64(8, 5);";
    check(body, &[0], &[0, NONE, NONE, NONE]);
}

#[test]
fn a_large_integer_is_rounded_on_its_way_through_a_float() {
    check("put(0, ceil(own / 1.0f)); put(1, (int)(float)(int)own);", &[0x100_0001], &[0x100_0000; 2]);
}

#[test]
fn corners_have_dxcs_values() {
    check("int v = 10; int r = --(++(++(++v))); put(0, v); put(1, r);", &[0], &[12, 12]);
    check(
        "put(0, 0xFFFFFFFFL >> 8); int n = 0; [unroll(1.5)] for (int i = 0; i < 9; i++) n++; put(1, n);",
        &[0],
        &[0xff_ffff, 9],
    );
}

#[test]
fn a_float_in_an_atomic_is_signed_only_for_a_minimum_or_maximum() {
    let body = "sum = 5; most = 5; InterlockedAdd(sum, asfloat(own)); InterlockedMax(most, asfloat(own)); put(0, sum); put(1, most);";
    check_with(
        Bindings::default(),
        "groupshared int sum; groupshared uint most;",
        1,
        body,
        &[(-1f32).to_bits()],
        &[5, NONE],
    );
}
