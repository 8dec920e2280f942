//! Damaged input: a short seeded run, and the seeds for `cargo fuzz`.

use super::{Context, Results};
use crate::{Result, process, repository};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Each kind of input, and how many damaged ones the suite tries.
const PARSERS: [(&str, u32); 12] = [
    ("hlsl", 1500),
    ("hlsl-2021", 1500),
    ("effect-source", 300),
    ("dxbc", 1500),
    ("dxil", 1500),
    ("d3dbc", 1500),
    ("spirv", 1500),
    ("effect", 500),
    ("listing", 1000),
    ("rootsig", 2000),
    ("script", 2000),
    ("offload", 1000),
];
/// Larger seeds cost time and reach little more.
const LARGEST_SEED: usize = 12_000;
const ROOT_SIGNATURE: &str = "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | DENY_HULL_SHADER_ROOT_ACCESS), \
    CBV(b0, space = 1, flags = DATA_STATIC), SRV(t0), UAV(u0), RootConstants(num32BitConstants = 3, b1), \
    DescriptorTable(SRV(t1, numDescriptors = 8), UAV(u1, numDescriptors = unbounded, offset = 8), \
    visibility = SHADER_VISIBILITY_PIXEL), StaticSampler(s1, filter = FILTER_ANISOTROPIC, mipLODBias = 0.5)";

pub fn run(context: &Context) -> Result<Results> {
    let (seeds, program) = (tempfile::tempdir()?, super::build("hilsa-fuzz", "damage")?);
    write_seeds(context, seeds.path())?;
    let verdicts = process::on_all_cores(&PARSERS, |(parser, count)| {
        let mut command = Command::new(&program);
        command.arg(seeds.path().join(parser)).args(["--count", &count.to_string()]);
        Ok((parser.to_string(), process::run(&mut command)?.into_result().into()))
    })?;
    Ok(verdicts.into_iter().collect())
}

/// Makes a folder for each parser, in the form that `hilsa_fuzz::exercise` takes.
pub fn write_seeds(context: &Context, folder: &Path) -> Result<()> {
    PARSERS.iter().try_for_each(|(parser, _)| fs::create_dir_all(folder.join(parser)))?;
    let write = |parser: &str, name: &str, header: &str, body: &[u8]| match body.len() {
        ..LARGEST_SEED => fs::write(folder.join(parser).join(name), [header.as_bytes(), body].concat()),
        _ => Ok(()),
    };
    let (reference, corpus) = (context.reference()?, context.shared.join("corpus"));
    process::on_all_cores(&context.jobs.iter().enumerate().collect::<Vec<_>>(), |&(number, job)| {
        let (header, binary) = (format!("{} {}\n", job.profile, job.entry), reference.join(format!("{}.bin", job.id)));
        let (source, code) = (fs::read(corpus.join(&job.source))?, fs::read(&binary)?);
        match job.profile.split('_').collect::<Vec<_>>()[..] {
            ["fx", ..] => {
                write("effect-source", &job.id, &header, &source)?;
                return Ok(write("effect", &job.id, "", &code)?);
            }
            [_, "6", ..] => {
                write("hlsl", &job.id, &header, &source)?;
                write("dxil", &job.id, "", &code)?;
            }
            _ => {
                write("hlsl", &job.id, &header, &source)?;
                write(if code.starts_with(b"DXBC") { "dxbc" } else { "d3dbc" }, &job.id, "", &code)?;
                write("listing", &job.id, "listing\n", &fs::read(binary.with_extension("asm"))?)?;
            }
        }
        let module = folder.join("spirv").join(&job.id);
        if number % 4 == 0 && code.len() < LARGEST_SEED {
            process::run(context.hilsa("compile").arg(binary).args(["--target", "spirv", "-o"]).arg(module))?;
        }
        Ok(())
    })?;
    for scripts in [corpus.join("shader-tests"), repository().join("tests")] {
        for name in context.files(&scripts, "", ".shader_test")? {
            let text = String::from_utf8_lossy(&fs::read(scripts.join(&name))?).into_owned();
            write("script", &name, "script\n", text.as_bytes())?;
            for (number, section) in
                text.split("\n[").enumerate().filter(|(number, _)| number % 3 == 1 || name.starts_with("dxc-"))
            {
                let Some((title, body)) = section.split_once("]\n") else { continue };
                if let Some((stage, _)) = title.split_once(" shader").filter(|(stage, _)| !stage.is_empty()) {
                    let model = if text.contains("shader model >= 6") {
                        6
                    } else if number % 2 == 0 && matches!(stage, "pixel" | "vertex") {
                        3
                    } else {
                        5
                    };
                    let header = format!("{}s_{model}_0\n", stage.get(..1).unwrap_or_default());
                    write("hlsl", &format!("{name}.{number}"), &header, body.as_bytes())?;
                    if name.starts_with("dxc-") {
                        let header = format!("-T {}s_6_6 -enable-16bit-types\n", &header[..1]);
                        write("hlsl-2021", &format!("{name}.{number}"), &header, body.as_bytes())?;
                    }
                } else if title.starts_with("effect") {
                    let header = ["fx_2_0\n", "fx_4_0\n", "fx_5_0\n"][number / 3 % 3];
                    write("effect-source", &format!("{name}.{number}"), header, body.as_bytes())?;
                }
            }
        }
    }
    for (name, options, source) in dxc_cases()? {
        write("hlsl-2021", &name, &format!("-T {options}\n"), source.as_bytes())?;
    }
    let offload = repository().join("crates/hilsa-cli/tests/offload");
    for name in context.files(&offload, "", ".test")? {
        write("offload", &name, "offload\n", &fs::read(offload.join(&name))?)?;
    }
    Ok(write("rootsig", "every-parameter", "rootsig\n", ROOT_SIGNATURE.as_bytes())?)
}

/// The name, profile and options, and source of each case that pins a message of DXC's language.
fn dxc_cases() -> Result<Vec<(String, String, String)>> {
    let mut cases = Vec::new();
    for file in ["dxc-language", "model6", "vulkan"] {
        let text = fs::read_to_string(repository().join(format!("crates/hilsa-hlsl/tests/diagnostics/{file}.txt")))?;
        for (number, case) in text.split("== ").enumerate().skip(1) {
            let header = case.lines().next().unwrap_or_default().trim_end_matches(" chain");
            let source: Vec<&str> = case.lines().filter_map(|line| line.strip_prefix("  ")).collect();
            let entry = if case.contains("main") { "" } else { "\nvoid main() {}" };
            cases.push((format!("{file}.{number}"), header.to_owned(), source.join("\n") + entry));
        }
    }
    Ok(cases)
}
