//! Laying out the programs, libraries, headers and their companions under a prefix.

use crate::{Result, process, repository};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PROGRAMS: [&str; 3] = ["hilsa", "hilsa-fxc", "hilsa-dxc"];
/// Names under which a program acts as another.
const ALIASES: [(&str, &str); 3] = [("vkd3d-compiler", "hilsa"), ("fxc", "hilsa-fxc"), ("dxc", "hilsa-dxc")];
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/hilsa"),
    ("zsh", "zsh/site-functions/_hilsa"),
    ("fish", "fish/vendor_completions.d/hilsa.fish"),
];
/// Each library's folder, file and exported names. Those in `hilsa` take the place of vkd3d's where a search path
/// asks for them.
const LIBRARIES: [(&str, &str, &str); 3] = [
    ("lib", "libhilsa_capi.so", "vkd3d_shader_*; D3D*;"),
    ("lib/hilsa", "libvkd3d-shader.so.1", "vkd3d_shader_*;"),
    ("lib/hilsa/utils", "libvkd3d-utils.so.1", "D3D*;"),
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

fn output_of(command: &mut Command) -> Result<String> {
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
    for (folder, name, exports) in LIBRARIES {
        link_library(&built.join("libhilsa_capi.a"), &root.join(folder), name, exports)?;
    }
    link(&root.join("lib/hilsa/libvkd3d-shader.so"), "libvkd3d-shader.so.1")?;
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
    let target =
        std::env::var_os("CARGO_TARGET_DIR").map_or(repository().join("target"), |folder| repository().join(folder));
    let mut command = Command::new(env!("CARGO"));
    command.args(["build", "--package", "hilsa-cli", "--package", "hilsa-capi", "--quiet", "--profile", profile]);
    if !process::run_to_end(command.arg("--target-dir").arg(&target).current_dir(repository()))? {
        return Err("the build failed".into());
    }
    Ok(target.join(if profile == "dev" { "debug" } else { profile }))
}

/// Rust cannot give a shared library a symbol version, so the C compiler links it.
fn link_library(archive: &Path, folder: &Path, name: &str, exports: &str) -> Result<()> {
    let script = tempfile::NamedTempFile::new()?;
    fs::write(&script, format!("VKD3D_1_0 {{ global: {exports} local: *; }};"))?;
    fs::create_dir_all(folder)?;
    let mut command = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    command.args(["-shared", "-s", "-Wl,--gc-sections", &format!("-Wl,-soname,{name}"), "-o"]).arg(folder.join(name));
    command.arg(format!("-Wl,--version-script={}", script.path().display()));
    command.arg("-Wl,--whole-archive").arg(archive).args(["-Wl,--no-whole-archive", "-lm", "-lpthread", "-ldl"]);
    output_of(&mut command).map(drop)
}
