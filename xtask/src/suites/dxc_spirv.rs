//! DXC's own tests of SPIR-V, through `hilsa-dxc`.

use super::{Context, Results, Verdict, translation};
use crate::corpus::{self, Job};
use crate::{Result, process};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

/// In the messages for what the manual lists as refused.
const NAMED_REFUSALS: [&str; 3] = ["Hilsa does not write", "work graphs", "no exported functions"];

/// Each compiles to valid SPIR-V that has DXC's bindings and locations, and behaves as DXC's.
pub fn run(context: &Context) -> Result<Results> {
    let (tests, folder) = (context.shared.join("corpus/dxc-tests"), tempfile::tempdir()?);
    let all = corpus::read_list(&tests.join("spirv.tsv"))?;
    let jobs: Vec<_> = all.iter().filter(|job| context.includes(&job.id)).collect();
    let row = |Job { id, source, profile, entry, options }: &Job| {
        format!("{id}\t{}\t{profile}\t{entry}\t{}\n", tests.join(source).display(), options.join(" "))
    };
    let (list, made) = (folder.path().join("jobs.tsv"), folder.path().join("spirv"));
    let rows: String = jobs.iter().copied().map(row).collect();
    std::fs::write(&list, format!("id\tsource\tprofile\tentry\toptions\n{rows}"))?;
    process::run(corpus::reference(&context.shared).arg("corpus").arg(list).arg("-o").arg(&made))?;
    context.judge_jobs(&jobs, |job, scratch| {
        let (theirs, ours) = (made.join(format!("{}.bin", job.id)), scratch.join("shader.spv"));
        let mut compile = Command::new(context.program.with_file_name("hilsa-dxc"));
        compile.current_dir(&tests).args(["-T", &job.profile, "-E", &job.entry]).args(&job.options);
        match process::run(compile.arg("-Fo").arg(&ours).arg(&job.source))?.into_result() {
            Err(message) if NAMED_REFUSALS.iter().any(|it| message.contains(it)) => Ok(Verdict::Skipped),
            Err(message) => Ok(Verdict::Failed(message)),
            Ok(_) => judge(context, &theirs, &ours),
        }
    })
}

fn judge(context: &Context, theirs: &Path, ours: &Path) -> Result<Verdict> {
    if let fault @ Verdict::Failed(_) = translation::validate(ours)?
        && matches!(translation::validate(theirs)?, Verdict::Passed)
    {
        return Ok(fault);
    }
    let (wanted, found) = (places(theirs)?, places(ours)?);
    if wanted != found {
        return Ok(Verdict::Failed(format!("the bindings and locations are {found:?}, not {wanted:?}")));
    }
    Ok(match context.diff(theirs, ours, &["--trials", "8"])? {
        // The interpreter cannot run all that Vulkan can, such as buffer device addresses and NVIDIA's meshes.
        Verdict::Failed(message) if message.contains("X9001") => Verdict::Skipped,
        verdict => verdict,
    })
}

/// The binding, location or specialisation id of each thing that has one, in order.
fn places(module: &Path) -> Result<Vec<Vec<String>>> {
    let listing = process::run(Command::new("spirv-dis").arg("--raw-id").arg(module))?.into_result()?;
    let mut by_id: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for line in listing.lines() {
        if let ["OpDecorate", id, name @ ("DescriptorSet" | "Binding" | "Location" | "Index" | "SpecId"), number] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        {
            by_id.entry(id).or_default().push(format!("{name} {number}"));
        }
    }
    let mut places: Vec<_> = by_id.into_values().collect();
    places.iter_mut().for_each(|place| place.sort());
    places.sort();
    places.dedup();
    Ok(places)
}
