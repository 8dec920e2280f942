//! Building the programs, and the libraries that take the place of Microsoft's, for 64-bit Windows with MinGW.

use crate::install::{PROGRAMS, output_of, profile_folder, target_folder};
use crate::{Result, process, repository};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The target that rustup has a standard library for. That imports `bcryptprimitives.dll`, which Wine 8 lacks.
const PREBUILT_TARGET: &str = "x86_64-pc-windows-gnu";
const TARGET_FROM_SOURCE: &str = "x86_64-win7-windows-gnu";
pub const C_COMPILER: &str = "x86_64-w64-mingw32-gcc";

/// What Microsoft's `d3dcompiler_47.dll` exports, in the order of its ordinals.
#[rustfmt::skip]
const FXC_EXPORTS: &[&str] = &[
    "D3DAssemble", "DebugSetMute", "D3DCompile", "D3DCompile2", "D3DCompileFromFile", "D3DCompressShaders",
    "D3DCreateBlob", "D3DCreateFunctionLinkingGraph", "D3DCreateLinker", "D3DDecompressShaders", "D3DDisassemble",
    "D3DDisassemble10Effect", "D3DDisassemble11Trace", "D3DDisassembleRegion", "D3DGetBlobPart", "D3DGetDebugInfo",
    "D3DGetInputAndOutputSignatureBlob", "D3DGetInputSignatureBlob", "D3DGetOutputSignatureBlob",
    "D3DGetTraceInstructionOffsets", "D3DLoadModule", "D3DPreprocess", "D3DReadFileToBlob", "D3DReflect",
    "D3DReflectLibrary", "D3DReturnFailure1", "D3DSetBlobPart", "D3DStripShader", "D3DWriteBlobToFile",
];
const DXC_EXPORTS: &[&str] = &["DxcCreateInstance", "DxcCreateInstance2"];
/// Programs look for the validator in `dxil.dll`, which only forwards to the compiler's library.
const DXIL_EXPORTS: &[&str] =
    &["DxcCreateInstance = dxcompiler.DxcCreateInstance", "DxcCreateInstance2 = dxcompiler.DxcCreateInstance2"];
const LIBRARIES: [(&str, &[&str]); 3] =
    [("d3dcompiler_47.dll", FXC_EXPORTS), ("dxcompiler.dll", DXC_EXPORTS), ("dxil.dll", DXIL_EXPORTS)];
/// What Rust's standard library needs of Windows.
const IMPORTS: [&str; 7] = ["-ladvapi32", "-lole32", "-lntdll", "-luserenv", "-lws2_32", "-ldbghelp", "-lkernel32"];

#[derive(clap::Args)]
pub struct WindowsArguments {
    /// Where to put the libraries and the programs
    #[arg(long, value_name = "DIR", default_value = "target/windows")]
    pub out: PathBuf,
    /// Cargo's profile
    #[arg(long, default_value = "release")]
    pub profile: String,
    /// A Rust toolchain with rust-src, which builds its standard library for Windows [default: the running one,
    /// which must have that target]
    #[arg(long, value_name = "DIR", env = "HILSA_WINDOWS_RUST")]
    pub toolchain: Option<PathBuf>,
}

pub fn build(arguments: &WindowsArguments) -> Result<bool> {
    let (built, out) = (compile(arguments)?, &arguments.out);
    fs::create_dir_all(out)?;
    for program in PROGRAMS.map(|name| format!("{name}.exe")) {
        output_of(Command::new("x86_64-w64-mingw32-strip").arg(built.join(&program)).arg("-o").arg(out.join(program)))?;
    }
    for (name, exports) in LIBRARIES {
        link_library(&built.join("libhilsa_capi.a"), &out.join(name), exports)?;
    }
    Ok(true)
}

/// Gives the folder of the results.
fn compile(arguments: &WindowsArguments) -> Result<PathBuf> {
    let mut command =
        Command::new(arguments.toolchain.as_ref().map_or(env!("CARGO").into(), |it| it.join("bin/cargo")));
    let target = if arguments.toolchain.is_some() { TARGET_FROM_SOURCE } else { PREBUILT_TARGET };
    command.args(["build", "--quiet", "--package", "hilsa-cli", "--package", "hilsa-capi", "--target", target]);
    if let Some(toolchain) = &arguments.toolchain {
        command.arg("-Zbuild-std=std,panic_unwind").env("RUSTC_BOOTSTRAP", "1");
        // Cargo has put its own toolchain on the search path, where the other's rustc would find its library.
        command.env("RUSTC", toolchain.join("bin/rustc")).env_remove("LD_LIBRARY_PATH");
        // conda-forge's Rust expects a C compiler of its own, for build scripts.
        command.env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc");
    }
    // A folder of its own keeps this from undoing what another toolchain has built.
    let folder = target_folder().join("for-windows");
    command.args(["--profile", &arguments.profile, "--target-dir"]).arg(&folder).current_dir(repository());
    if !process::run_to_end(&mut command)? {
        return Err(format!("the build for {target} failed. docs/windows.md says what it needs").into());
    }
    Ok(folder.join(target).join(profile_folder(&arguments.profile)))
}

/// Cargo would make one library with every export, so the C compiler links each.
fn link_library(archive: &Path, library: &Path, exports: &[&str]) -> Result<()> {
    let definitions = tempfile::Builder::new().suffix(".def").tempfile()?;
    let lines: String = exports.iter().zip(1..).map(|(export, ordinal)| format!("{export} @{ordinal}\n")).collect();
    fs::write(&definitions, format!("EXPORTS\n{lines}"))?;
    let mut command = Command::new(C_COMPILER);
    command.args(["-shared", "-s", "-static-libgcc", "-Wl,--gc-sections", "-o"]).arg(library).arg(definitions.path());
    output_of(command.arg(archive).args(IMPORTS)).map(drop)
}
