//! The libraries and programs for Windows, under Wine, beside Microsoft's own.

use super::clients::{dxc_client_source, has_dxcs_transcript, in_turn};
use super::{Context, Results, Verdict};
use crate::corpus::{self, Form};
use crate::install::output_of;
use crate::windows::{C_COMPILER, WindowsArguments, build};
use crate::{Result, process, repository};
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

pub fn run(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let (folder, toolchain) = (folder.path(), std::env::var_os("HILSA_WINDOWS_RUST").map(Into::into));
    build(&WindowsArguments { out: folder.into(), profile: "dev".into(), toolchain })?;
    let reference = context.reference()?;
    let mut cases = vec![
        ("d3dcompiler".to_owned(), fxc_client(folder)?),
        ("dxcompiler".to_owned(), dxc_client(folder, Path::new("dxcompiler.dll"))?),
        ("dxil".to_owned(), dxc_client(folder, Path::new("dxil.dll"))?),
        // This shows that the transcript is still Microsoft's.
        ("microsofts-dxcompiler".to_owned(), dxc_client(folder, &corpus::cache()?.join("dxcompiler.dll"))?),
    ];
    let programs = [
        ("hilsa", "compile --profile ps_5_0 -o"),
        ("hilsa-fxc", "/T ps_5_0 /Fo"),
        ("hilsa-dxc", "-spirv -T ps_6_0 -Fo"),
        ("hilsa-dxc", "-T ps_6_0 -Fo"),
        ("hilsa", "render --profile ps_5_0 -o"),
    ];
    for (program, words) in programs {
        let name = format!("{program}-{}", words.split(' ').next().unwrap_or_default().trim_matches(['/', '-']));
        cases.push((name, same_output(context, folder, program, words)?));
    }
    cases.extend(reflection(context, folder, &reference)?);
    Ok(cases.into_iter().collect())
}

fn wine(folder: &Path, program: &str) -> Result<Command> {
    let mut command = corpus::wine(&folder.join(program))?;
    command.current_dir(folder);
    Ok(command)
}

/// Makes `client.exe`.
fn c_build(folder: &Path, source: &Path, library: &str) -> Command {
    let mut command = Command::new(C_COMPILER);
    command.args(["-Wall", "-Werror", "-o"]).arg(folder.join("client.exe")).arg(source).arg(library);
    command
}

fn fxc_client(folder: &Path) -> Result<Verdict> {
    let microsofts = corpus::cache()?.join("d3dcompiler_47.dll");
    let headers = output_of(Command::new("x86_64-w64-mingw32-objdump").arg("-p").arg(microsofts))?;
    let table = headers.lines().skip_while(|line| !line.starts_with("[Ordinal/Name Pointer]")).skip(1);
    let exports: Vec<_> = table.map_while(|line| line.split_whitespace().last()).collect();
    if !exports.contains(&"D3DCompile") {
        return Err("cannot read the exports of Microsoft's d3dcompiler_47.dll".into());
    }
    let mut build = c_build(folder, &repository().join("xtask/clients/d3dcompiler.c"), "-ld3dcompiler_47");
    Ok(in_turn([&mut build, wine(folder, "client.exe")?.args(exports)])?.into())
}

fn dxc_client(folder: &Path, library: &Path) -> Result<Verdict> {
    let mut build = c_build(folder, &dxc_client_source("dxc_client.c"), "-lole32");
    has_dxcs_transcript(in_turn([&mut build, wine(folder, "client.exe")?.arg(library)])?)
}

/// A program must write what it writes on this system. `words` end with the option that names the output.
fn same_output(context: &Context, folder: &Path, program: &str, words: &str) -> Result<Verdict> {
    let extension = if words.starts_with("render") { "png" } else { "spv" };
    let [here, there] = ["here", "there"].map(|name| format!("{name}.{extension}"));
    let source = repository().join("examples/rings.hlsl");
    let (mut native, mut foreign) =
        (Command::new(context.program.with_file_name(program)), wine(folder, &format!("{program}.exe"))?);
    native.current_dir(folder).args(words.split(' ')).arg(&here).arg(&source);
    foreign.args(words.split(' ')).arg(&there).arg(format!("Z:{}", source.display()).replace('/', "\\"));
    if let Err(message) = in_turn([&mut native, &mut foreign])? {
        return Ok(Verdict::Failed(message));
    }
    let is_same = fs::read(folder.join(here))? == fs::read(folder.join(there))?;
    Ok(if is_same { Verdict::Passed } else { Verdict::Failed("the output differs on Windows".into()) })
}

/// Both libraries must say the same of each of DXC's containers.
fn reflection(context: &Context, folder: &Path, reference: &Path) -> Result<Vec<(String, Verdict)>> {
    let jobs = context.jobs(Form::Dxil);
    let path = |id: &str| reference.join(format!("{id}.bin")).display().to_string();
    fs::write(folder.join("list"), jobs.iter().map(|job| path(&job.id) + "\n").collect::<String>())?;
    output_of(&mut c_build(folder, &dxc_client_source("dxc_reflect.c"), "-lole32"))?;
    let printed = |library: &Path| -> Result<String> {
        Ok(process::run(wine(folder, "client.exe")?.arg(library).arg("@list"))?.into_result()?)
    };
    let printed = [printed(&corpus::cache()?.join("dxcompiler.dll"))?, printed(Path::new("dxcompiler.dll"))?];
    let [theirs, ours] = printed
        .each_ref()
        .map(|text| text.split("== ").filter_map(|it| it.split_once('\n')).collect::<HashMap<_, _>>());
    let judge = |id: &str| match (theirs.get(&*path(id)), ours.get(&*path(id))) {
        (Some(theirs), Some(ours)) => super::clients::first_difference(theirs, ours).into(),
        _ => Verdict::Failed("it was not reflected".into()),
    };
    Ok(jobs.iter().map(|job| (job.id.clone(), judge(&job.id))).collect())
}
