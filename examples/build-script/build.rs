fn main() {
    let mut options = hilsa::Options::default();
    options.hlsl.profile = Some("ps_5_0".into());
    hilsa::build::compile("../rings.hlsl", "rings.spv", &options, &[]);
}
