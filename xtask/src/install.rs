//! Laying out the programs, libraries, headers and their companions under a prefix.

use crate::{Result, process, repository};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const PROGRAMS: [&str; 3] = ["hilsa", "hilsa-fxc", "hilsa-dxc"];
/// Names under which a program acts as another.
const ALIASES: [(&str, &str); 4] =
    [("vkd3d-compiler", "hilsa"), ("fxc", "hilsa-fxc"), ("dxc", "hilsa-dxc"), ("dxl", "hilsa-dxc")];
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/hilsa"),
    ("zsh", "zsh/site-functions/_hilsa"),
    ("fish", "fish/vendor_completions.d/hilsa.fish"),
];
/// Each library's folder, file, symbol version and exported names. Those in `hilsa` take the place of vkd3d's and
/// DXC's where a search path asks for them.
const LIBRARIES: [(&str, &str, &str, &str); 4] = [
    ("lib", "libhilsa_capi.so", "VKD3D_1_0", "vkd3d_shader_*; D3D*; DxcCreateInstance*;"),
    ("lib/hilsa", "libvkd3d-shader.so.1", "VKD3D_1_0", "vkd3d_shader_*;"),
    ("lib/hilsa/utils", "libvkd3d-utils.so.1", "VKD3D_1_0", "D3D*;"),
    ("lib/hilsa", "libdxcompiler.so", "", "DxcCreateInstance*;"),
];

#[derive(clap::Args)]
pub struct InstallArguments {
    /// Where the files will be used
    #[arg(long, value_name = "DIR")]
    pub prefix: PathBuf,
    /// Write the files under this folder instead, for a package
    #[arg(long, value_name = "DIR")]
    pub destdir: Option<PathBuf>,
    /// Cargo's profile
    #[arg(long, default_value = "release")]
    pub profile: String,
}

pub fn output_of(command: &mut Command) -> Result<String> {
    Ok(process::run(command)?.into_result()?)
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, contents).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

fn link(name: &Path, target: &str) -> Result<()> {
    output_of(Command::new("ln").args(["-sf", target]).arg(name)).map(drop)
}

pub fn install(arguments: &InstallArguments) -> Result<bool> {
    if !cfg!(target_os = "linux") {
        return Err("this lays out ELF libraries; elsewhere use `cargo install` and `cargo build -p hilsa-capi`".into());
    }
    let prefix = std::path::absolute(&arguments.prefix)?;
    let root = arguments
        .destdir
        .as_ref()
        .map_or(prefix.clone(), |folder| folder.join(prefix.strip_prefix("/").unwrap_or(&prefix)));
    let built = build(&arguments.profile)?;
    for program in PROGRAMS {
        output_of(Command::new("install").arg("-D").arg(built.join(program)).arg(root.join("bin").join(program)))?;
    }
    ALIASES.iter().try_for_each(|(alias, program)| link(&root.join("bin").join(alias), program))?;
    for (folder, name, version, exports) in LIBRARIES {
        link_library(&built.join("libhilsa_capi.a"), &root.join(folder), name, version, exports)?;
    }
    link(&root.join("lib/hilsa/libvkd3d-shader.so"), "libvkd3d-shader.so.1")?;
    // Programs look for the validator under this name.
    link(&root.join("lib/hilsa/libdxil.so"), "libdxcompiler.so")?;
    for header in ["vkd3d_shader.h", "hilsa_d3dcompiler.h"] {
        write(
            &root.join("include/hilsa").join(header),
            fs::read(repository().join("crates/hilsa-capi/include").join(header))?,
        )?;
    }
    let packages = [
        ("lib", "hilsa", "hilsa_capi", env!("CARGO_PKG_VERSION")),
        ("lib/hilsa", "libvkd3d-shader", "vkd3d-shader", "1.17"),
    ];
    for (folder, name, library, version) in packages {
        let text = format!(
            "prefix={}\n\nName: {name}\nDescription: Hilsa, a Direct3D shader toolchain\nVersion: {version}\n\
             Cflags: -I${{prefix}}/include/hilsa\nLibs: -L${{prefix}}/{folder} -l{library}\n",
            prefix.display()
        );
        write(&root.join(folder).join(format!("pkgconfig/{name}.pc")), text)?;
    }
    for (shell, file) in COMPLETIONS {
        write(
            &root.join("share").join(file),
            output_of(Command::new(built.join("hilsa")).args(["completions", shell]))?,
        )?;
    }
    output_of(Command::new(built.join("hilsa")).arg("manual").arg(root.join("share/man/man1")))?;
    Ok(true)
}

/// Gives the folder of the results.
fn build(profile: &str) -> Result<PathBuf> {
    let target = target_folder();
    let mut command = Command::new(env!("CARGO"));
    command.args(["build", "--package", "hilsa-cli", "--package", "hilsa-capi", "--quiet", "--profile", profile]);
    if !process::run_to_end(command.arg("--target-dir").arg(&target).current_dir(repository()))? {
        return Err("the build failed".into());
    }
    Ok(target.join(profile_folder(profile)))
}

pub fn target_folder() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn profile_folder(profile: &str) -> &str {
    if profile == "dev" { "debug" } else { profile }
}

/// Rust cannot give a shared library a symbol version, so the C compiler links it.
fn link_library(archive: &Path, folder: &Path, name: &str, version: &str, exports: &str) -> Result<()> {
    let script = tempfile::NamedTempFile::new()?;
    fs::write(&script, format!("{version} {{ global: {exports} local: *; }};"))?;
    fs::create_dir_all(folder)?;
    let mut command = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    command.args(["-shared", "-s", "-Wl,--gc-sections", &format!("-Wl,-soname,{name}"), "-o"]).arg(folder.join(name));
    command.arg(format!("-Wl,--version-script={}", script.path().display()));
    command.arg("-Wl,--whole-archive").arg(archive).args(["-Wl,--no-whole-archive", "-lm", "-lpthread", "-ldl"]);
    output_of(&mut command).map(drop)
}
