//! Links the stand-ins for `fxc` and `dxc` at a fixed address. A build starts one of them for each shader, and
//! relocating their tables takes a tenth of the time of a small job.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        for program in ["hilsa-fxc", "hilsa-dxc"] {
            println!("cargo::rustc-link-arg-bin={program}=-no-pie");
        }
    }
}
