//! `hilsa run` and `hilsa render`, on files.

use ddsfile::{AlphaMode, Caps2, D3D10ResourceDimension, D3DFormat, Dds, DxgiFormat, NewD3dParams, NewDxgiParams};
use png::{BitDepth, ColorType};
use std::process::Command;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// One row of pixels.
    fn write_png(&self, name: &str, colour: ColorType, depth: BitDepth, bytes: &[u8]) {
        let (mut file, width) = (Vec::new(), bytes.len() * 8 / colour.samples() / depth as usize);
        let mut encoder = png::Encoder::new(&mut file, width as u32, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        encoder.write_header().unwrap().write_image_data(bytes).unwrap();
        self.write(name, file);
    }

    fn read_png(&self, name: &str) -> Vec<u8> {
        let mut reader = png::Decoder::new(std::io::Cursor::new(self.read(name))).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes
    }

    fn write_dds(&self, name: &str, mut dds: Dds, data: &[u8]) {
        let mut file = Vec::new();
        dds.data = data.to_vec();
        dds.write(&mut file).unwrap();
        self.write(name, file);
    }

    /// The exit status and standard error.
    fn status(&self, mut command: Command, arguments: &str) -> (i32, String) {
        let output = command.current_dir(self.0.path()).args(arguments.split_whitespace()).output().unwrap();
        (output.status.code().unwrap_or(-1), String::from_utf8(output.stderr).unwrap())
    }

    fn hilsa(&self, arguments: &str) -> (i32, String) {
        self.status(Command::new(env!("CARGO_BIN_EXE_hilsa")), arguments)
    }

    /// Runs one thread of a shader that has `o`, a buffer of one `float4`.
    fn try_run(&self, declarations: &str, body: &str, options: &str) -> (i32, String) {
        let entry = "RWStructuredBuffer<float4> o; [numthreads(1, 1, 1)] void main()";
        self.write("a.hlsl", format!("{declarations}\n{entry} {{ o[0] = 0; {body} }}"));
        self.hilsa(&format!("run a.hlsl --zeros o=16 --save o=o.bin {options}"))
    }

    #[track_caller]
    fn run(&self, declarations: &str, body: &str, options: &str) -> Vec<f32> {
        assert_eq!(self.try_run(declarations, body, options), (0, String::new()));
        self.read("o.bin").as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }
}

fn dds(format: DxgiFormat, [width, height]: [u32; 2], layers: u32, levels: u32, is_cubemap: bool) -> Dds {
    let (array_layers, mipmap_levels, alpha_mode) = (Some(layers), Some(levels), AlphaMode::Unknown);
    let (depth, caps2, resource_dimension) = (None, None, D3D10ResourceDimension::Texture2D);
    Dds::new_dxgi(NewDxgiParams {
        height,
        width,
        depth,
        format,
        mipmap_levels,
        array_layers,
        caps2,
        is_cubemap,
        resource_dimension,
        alpha_mode,
    })
    .unwrap()
}

fn legacy_dds(format: D3DFormat, [width, height]: [u32; 2], caps2: Option<Caps2>) -> Dds {
    Dds::new_d3d(NewD3dParams { height, width, depth: None, format, mipmap_levels: None, caps2 }).unwrap()
}

fn counting(count: usize) -> Vec<u8> {
    (0..count).flat_map(|number| (number as f32).to_le_bytes()).collect()
}

#[test]
fn samplers_compare_and_each_has_its_own_state() {
    let folder = Folder::new();
    folder.write_png("t.png", ColorType::Grayscale, BitDepth::Eight, &[128]);
    let declarations = "Texture2D t; SamplerComparisonState a, b; SamplerState c[2];";
    let body = "o[0] = float4(t.SampleCmpLevelZero(a, 0, 0.2), t.SampleCmpLevelZero(a, 0, 0.8),
        t.SampleCmpLevelZero(b, 0, 0.8), t.SampleLevel(c[1], 9, 0).g);";
    let options =
        "-T cs_5_1 -b t=t.png --sampler b=greater,wrap --address border --border 0,0.25,0,0 --sampler a=clamp";
    assert_eq!(folder.run(declarations, body, options), [1.0, 0.0, 1.0, 0.25]);
}

#[test]
fn integer_textures_hold_the_numbers_of_their_files() {
    let folder = Folder::new();
    folder.write_png("t.png", ColorType::Rgba, BitDepth::Eight, &[1, 2, 200, 4]);
    let declarations = "Texture2D<int4> t; RWTexture2D<uint4> u; RWTexture2D<uint> n;";
    let body = "o[0] = t.Load(0); u[int2(0, 0)] = uint4(9, 8, 7, 6); InterlockedAdd(n[int2(0, 0)], 256);";
    let options = "-b t=t.png -z u=1x1 -s u=u.png -b n=t.png -s n=n.png";
    assert_eq!(folder.run(declarations, body, options), [1.0, 2.0, 200.0, 4.0]);
    assert_eq!(folder.read_png("u.png"), [9, 8, 7, 6]);
    assert_eq!(folder.read_png("n.png"), [1, 1, 0, 0, 0, 0, 255, 255]);

    folder.write("p.hlsl", "uint4 main() : SV_Target { return uint4(3, 5, 7, 9); }");
    assert_eq!(folder.hilsa("render p.hlsl --size 1x1 -o p.png"), (0, String::new()));
    assert_eq!(folder.read_png("p.png"), [3, 5, 7, 9]);
}

#[test]
fn a_picture_keeps_its_depth() {
    let folder = Folder::new();
    folder.write_png("t.png", ColorType::Grayscale, BitDepth::Sixteen, &[0x12, 0x34, 0xfe, 0x01]);
    folder.write("p.hlsl", "Texture2D t; float4 main(float4 at : SV_Position) : SV_Target { return t[at.xy]; }");
    assert_eq!(folder.hilsa("render p.hlsl -b t=t.png --size 2x1 -o p.png"), (0, String::new()));
    let pixel = |high, low| [high, low, high, low, high, low, 255, 255];
    assert_eq!(folder.read_png("p.png"), [pixel(0x12, 0x34), pixel(0xfe, 0x01)].concat());
    assert_eq!(folder.hilsa("render p.hlsl -b t=t.png --size 1x1 --depth 8 -o p.png").0, 0);
    assert_eq!(folder.read_png("p.png"), [0x12, 0x12, 0x12, 255]);
}

#[test]
fn counters_start_where_they_should_and_can_be_saved() {
    let folder = Folder::new();
    folder.write("in.bin", counting(5));
    let declarations = "ConsumeStructuredBuffer<float> from; AppendStructuredBuffer<float> to;";
    let (body, options) = ("o[0].x = from.Consume(); to.Append(1);", "-b from=in.bin -z to=16 --save-counter to=n");
    assert_eq!((folder.run(declarations, body, options)[0], folder.read("n")), (4.0, b"1\n".to_vec()));
    let options = format!("{options} --counter from=3 --counter to=2");
    assert_eq!((folder.run(declarations, body, &options)[0], folder.read("n")), (2.0, b"3\n".to_vec()));
}

#[test]
fn arrays_formats_texture_buffers_and_classes_are_bound_by_name() {
    let folder = Folder::new();
    folder.write("bytes", [0, 255]);
    let declarations = "Buffer<float2> list[3]; tbuffer more { float scale; };";
    let options = "-T cs_5_1 -b list[2]=bytes --format list[2]=r8g8-unorm -u scale=7";
    assert_eq!(folder.run(declarations, "o[0].xyz = float3(list[2][0], scale);", options), [0.0, 1.0, 7.0, 0.0]);

    let classes = "interface Source { float get(); }; class Fixed : Source { float get() { return 2; } };
        class Stored : Source { float value; float get() { return value; } }; Stored stored[2]; Source first, second;";
    let options = "--instance first=stored[1] --instance second=Fixed -u stored=3,4";
    assert_eq!(folder.run(classes, "o[0].xy = float2(first.get(), second.get());", options), [4.0, 2.0, 0.0, 0.0]);
}

#[test]
fn what_is_used_and_left_unbound_is_named() {
    let declarations = "Texture2D maps[4], idle; float gain, preset = 2, spare;";
    let (status, said) = Folder::new().try_run(declarations, "o[0] = maps[3].Load(0) * gain + preset;", "-T cs_5_1");
    assert_eq!(status, 0);
    assert_eq!(Vec::from_iter(said.lines().filter_map(|line| line.split('`').nth(1))), ["maps[3]", "gain"]);
}

#[test]
fn dds_files_bring_their_cubes_layers_and_levels() {
    let folder = Folder::new();
    folder.write_dds("cubes.dds", dds(DxgiFormat::R32_Float, [2, 2], 12, 2, true), &counting(12 * 5));
    let body = "o[0] = float4(cubes.SampleLevel(s, float4(0, -1, 0, 1), 1), layers.Load(int4(1, 1, 2, 0)), 0, 0);";
    let declarations = "TextureCubeArray<float> cubes; Texture2DArray<float> layers; SamplerState s;";
    let options = "-b cubes=cubes.dds -b layers=cubes.dds --filter point";
    assert_eq!(folder.run(declarations, body, options), [9.0 * 5.0 + 4.0, 2.0 * 5.0 + 3.0, 0.0, 0.0]);

    let faces = Vec::from_iter((0..6).flat_map(|face| [0, 0, if face == 4 { 255 } else { 0 }, 255]));
    folder.write_dds(
        "old.dds",
        legacy_dds(D3DFormat::A8R8G8B8, [1, 1], Some(Caps2::CUBEMAP | Caps2::CUBEMAP_ALLFACES)),
        &faces,
    );
    let (declarations, body) = ("TextureCube t; SamplerState s;", "o[0] = t.SampleLevel(s, float3(0, 0, 1), 0);");
    assert_eq!(folder.run(declarations, body, "-b t=old.dds"), [1.0, 0.0, 0.0, 1.0]);

    folder.write_png("flat.png", ColorType::Grayscale, BitDepth::Eight, &[1]);
    let (status, said) = folder.try_run(declarations, body, "-b t=flat.png");
    assert!(status == 2 && said.contains("`t` is a Cube, and cannot take one layer of 1x1x1"), "{said}");
}

#[test]
fn a_volume_is_saved_and_read_again() {
    let folder = Folder::new();
    folder.run("RWTexture3D<float2> v;", "v[uint3(1, 0, 2)] = float2(-5, 1e9);", "-z v=2x1x3 -s v=v.dds");
    let body = "o[0].xy = v[uint3(1, 0, 2)];";
    assert_eq!(folder.run("Texture3D<float2> v;", body, "-b v=v.dds"), [-5.0, 1e9, 0.0, 0.0]);
    assert_eq!(folder.try_run("Texture3D<float2> v;", body, "-b v=v.dds -s v=v.png").0, 2);
}

#[test]
fn compressed_blocks_are_decoded_and_short_files_are_refused() {
    let folder = Folder::new();
    // Two blocks of one colour each, red and then blue, the second only partly inside the picture.
    let blocks = [[0, 0xf8, 0, 0, 0, 0, 0, 0], [0x1f, 0, 0, 0, 0, 0, 0, 0]].concat();
    let body = "o[0] = float4(t[uint2(3, 2)].rb, t[uint2(4, 2)].rb);";
    folder.write_dds("t.dds", legacy_dds(D3DFormat::DXT1, [5, 3], None), &blocks);
    assert_eq!(folder.run("Texture2D t;", body, "-b t=t.dds"), [1.0, 0.0, 0.0, 1.0]);

    // Only the first end point of each channel is used.
    let block = [127, 0, 0, 0, 0, 0, 0, 0, 0x81, 0, 0, 0, 0, 0, 0, 0];
    folder.write_dds("t.dds", dds(DxgiFormat::BC5_SNorm, [4, 4], 1, 1, false), &block);
    assert_eq!(folder.run("Texture2D t;", "o[0] = t[uint2(3, 3)];", "-b t=t.dds"), [1.0, -1.0, 0.0, 1.0]);

    let noise = Vec::from_iter((0..1u32 << 16).map(|at| (at.wrapping_mul(at).wrapping_mul(0x9e37_79b9) >> 24) as u8));
    for format in [DxgiFormat::BC3_UNorm, DxgiFormat::BC6H_SF16, DxgiFormat::BC6H_UF16, DxgiFormat::BC7_UNorm_sRGB] {
        folder.write_dds("t.dds", dds(format, [256, 256], 1, 1, false), &noise);
        assert_eq!(folder.try_run("Texture2D t;", body, "-b t=t.dds"), (0, String::new()), "{format:?}");
    }
    folder.write_dds("t.dds", dds(DxgiFormat::BC7_UNorm, [256, 256], 1, 2, false), &noise);
    let (status, said) = folder.try_run("Texture2D t;", body, "-b t=t.dds");
    assert!(status == 2 && said.contains("its texels take 81920 bytes"), "{said}");
}

#[test]
fn no_output_replaces_a_file_that_was_read() {
    let folder = Folder::new();
    folder.write("more.hlsli", "Texture2D t;");
    folder.write("p.hlsl", "#include \"more.hlsli\"\nfloat4 main() : SV_Target { return t.Load(0); }");
    folder.write_png("t.png", ColorType::Grayscale, BitDepth::Eight, &[1]);
    for name in ["p.hlsl", "more.hlsli", "t.png"] {
        let before = folder.read(name);
        assert_eq!(folder.hilsa(&format!("render p.hlsl --size 1x1 -b t=t.png -s t=copy.png -o {name}")).0, 2);
        assert!(folder.read(name) == before && !folder.0.path().join("copy.png").exists());
    }
}

#[test]
fn an_endless_shader_is_stopped() {
    let (status, said) = Folder::new().try_run("", "while (o[1].x == 0) o[0].y += 1;", "--time-limit 0.01");
    assert!(status == 1 && said.contains("time limit of 10ms"), "{said}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_size_that_cannot_be_allocated_is_an_error() {
    let folder = Folder::new();
    let pixel = "float4 main() : SV_Target { return 1; }";
    let vertex = "void main(out float4 at : SV_Position, out float4 more[4] : MORE) { at = 1; more = (float4[4])2; }";
    let script = format!("[require]\nshader model >= 4.0\n[vertex shader]\n{vertex}\n[pixel shader]\n{pixel}\n");
    folder.write("p.hlsl", pixel);
    folder.write("many.shader_test", script + "[test]\ndraw point list 16000000\n");
    for arguments in [
        "render p.hlsl --size 16384x16384 -o p.png",
        "render p.hlsl -z t0=2000000000 -o p.png",
        "test many.shader_test",
    ] {
        let mut limited = Command::new("sh");
        limited.args(["-c", "ulimit -v 1048576; exec \"$0\" \"$@\" >&2", env!("CARGO_BIN_EXE_hilsa")]);
        limited.env("RAYON_NUM_THREADS", "2");
        let (status, said) = folder.status(limited, arguments);
        assert!([1, 2].contains(&status) && said.contains("not enough memory"), "{arguments}: {said}");
    }
}

#[test]
fn a_matrix_that_lacks_a_register_leaves_the_next_uniform_alone() {
    let folder = Folder::new();
    let body = "{ return float4(mul(p, m).xyz, 1) * tint; }";
    folder.write("a.hlsl", format!("float4x4 m; float4 tint; float4 main(float4 p : TEXCOORD) : COLOR {body}"));
    let uniforms = "-u tint=1,1,1,1 -u m=0,0,0,0,0,0,0,0,0,0,0,0,1,0,1,0";
    assert_eq!(folder.hilsa(&format!("render a.hlsl -T ps_3_0 {uniforms} --size 1x1 -o o.png")), (0, String::new()));
    assert_eq!(folder.read_png("o.png"), [255, 0, 255, 255]);
}

#[test]
fn the_name_of_an_array_of_samplers_sets_them_all() {
    let folder = Folder::new();
    folder.write_png("t.png", ColorType::Grayscale, BitDepth::Eight, &[255]);
    let body = "o[0].xy = float2(t.SampleLevel(s[0], 9, 0).r, t.SampleLevel(s[1], 9, 0).r);";
    let options = "-T cs_5_1 -b t=t.png --border 0.25,0,0,0 --sampler s=border";
    assert_eq!(folder.run("Texture2D t; SamplerState s[2];", body, options), [0.25, 0.25, 0.0, 0.0]);
}

#[test]
fn a_resource_that_is_bound_twice_is_refused() {
    let (status, message) = Folder::new().try_run("", "", "--zeros u0=32");
    assert!(status == 2 && message.contains("bound twice"), "{message}");
}

#[test]
fn a_level_of_a_picture_of_odd_width_covers_all_of_it() {
    let folder = Folder::new();
    folder.write_png("t.png", ColorType::Grayscale, BitDepth::Eight, &[0, 0, 255]);
    let last = folder.run("Texture2D t;", "o[0] = t.Load(int3(0, 0, 1));", "--bind t=t.png");
    assert_eq!(last[0], 85.0 / 255.0);
}

#[test]
fn an_integer_is_never_changed_to_fit() {
    let folder = Folder::new();
    let (declarations, body) = ("Texture2D<uint4> t; int i;", "o[0] = t[uint2(0, 0)].x + i;");
    folder.write_png("four.png", ColorType::Grayscale, BitDepth::Four, &[0x3f]);
    assert_eq!(folder.run(declarations, body, "--bind t=four.png --uniform i=2.0")[0], 5.0);
    folder.write_png("deep.png", ColorType::Grayscale, BitDepth::Sixteen, &[1, 0]);
    folder.write_dds("blocks.dds", dds(DxgiFormat::BC1_UNorm, [4, 4], 1, 1, false), &[0; 8]);
    for (options, cause) in [
        ("--bind t=four.png --uniform i=1.5", "cannot hold 1.5"),
        ("--bind t=deep.png --format t=r8g8b8a8-uint", "do not fit"),
        ("--bind t=blocks.dds --format t=r32-uint", "is decoded"),
    ] {
        let (status, message) = folder.try_run(declarations, body, options);
        assert!(status == 2 && message.contains(cause), "{options}: {message}");
    }
}

#[test]
fn dds_files_may_be_typeless_share_an_exponent_or_lack_a_flag() {
    let (folder, first) = (Folder::new(), "o[0] = t[uint2(0, 0)];");
    let texel = 1u32 | 2 << 9 | 3 << 18 | 24 << 27;
    folder.write_dds("e.dds", dds(DxgiFormat::R9G9B9E5_SharedExp, [1, 1], 1, 1, false), &texel.to_le_bytes());
    assert_eq!(folder.run("Texture2D t;", first, "--bind t=e.dds"), [1.0, 2.0, 3.0, 1.0]);
    folder.write_dds("t.dds", dds(DxgiFormat::R32_Typeless, [2, 1], 1, 2, false), &counting(3));
    let mut file = folder.read("t.dds");
    file[10] &= !2;
    folder.write("t.dds", file);
    let options = "--bind t=t.dds --format t=r32-float";
    assert_eq!(folder.run("Texture2D t;", "o[0] = t.Load(int3(0, 0, 1));", options)[0], 2.0);
}

#[test]
fn a_register_that_the_shader_lacks_and_a_short_buffer_are_named() {
    let folder = Folder::new();
    folder.write("c.bin", counting(4));
    let options = "--bind C=c.bin --zeros u5=8 --sampler s3=border";
    let (status, message) = folder.try_run("cbuffer C { float4 a, b; };", "o[0] = a + b;", options);
    assert!(status == 0 && ["`u5`", "`s3`", "takes 32 bytes"].iter().all(|it| message.contains(it)), "{message}");
}
#[test]
fn printf_prints_in_the_order_of_the_threads() {
    let folder = Folder::new();
    let source = r#"[numthreads(2, 1, 1)] void main(uint i : SV_DispatchThreadID) {
        if (i != 1) printf("%u %d %5.2f %x 100%%", ~i, -(int)i, i / 4.0, i + 10);
    }"#;
    folder.write("a.hlsl", source);
    let mut command = Command::new(env!("CARGO_BIN_EXE_hilsa"));
    let output = command.current_dir(folder.0.path()).args(["run", "a.hlsl", "--groups", "2"]).output().unwrap();
    let expected = "4294967295 0  0.00 a 100%\n4294967293 -2  0.50 c 100%\n4294967292 -3  0.75 d 100%\n";
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}
