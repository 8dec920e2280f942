//! Hilsa's Direct3D 9 bytecode, alone and inside level 9 containers, beside FXC's.

use super::listings::compare;
use super::{Context, Results, Verdict};
use crate::corpus::Form;
use crate::{Result, process};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::d3d9::level9::Level9;
use hilsa_formats::d3d9::{self, Program, ctab};
use std::path::Path;
use std::sync::Mutex;

const MOST_ON_AVERAGE: f64 = 1.15;

impl Context {
    /// Judges the paths of FXC's output and Hilsa's.
    fn judge_legacy(&self, level9: bool, judge: impl Fn(&Path, &Path) -> Result<Verdict> + Sync) -> Result<Results> {
        let (reference, mut jobs) = (self.reference()?, self.jobs(Form::D3dbc));
        jobs.extend(self.jobs(Form::Dxbc).into_iter().filter(|job| level9 && job.profile.contains("level")));
        self.judge_jobs(&jobs, |job, folder| {
            let ours = folder.join("shader.cso");
            match self.compile(job, &ours)? {
                Ok(_) => judge(&reference.join(format!("{}.bin", job.id)), &ours),
                Err(message) => Ok(Verdict::Failed(message)),
            }
        })
    }
}

pub fn behaviour(context: &Context) -> Result<Results> {
    context.judge_legacy(true, |theirs, ours| context.diff(theirs, ours, &["--trials", "32"]))
}

pub fn constant_tables(context: &Context) -> Result<Results> {
    let describe = |shader: &Path| -> Result<Vec<String>> {
        let bytes = std::fs::read(shader)?;
        let table = ctab::ConstantTable::read(d3d9::find_comment(&bytes, ctab::NAME).ok_or("no constant table")?)?;
        Ok(table.constants.iter().map(|constant| format!("{constant:?}")).chain([table.profile.into()]).collect())
    };
    context.judge_legacy(false, |theirs, ours| {
        let [expected, actual] = [describe(theirs)?, describe(ours)?];
        let [expected, actual] = [&expected, &actual].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
        Ok(compare(&expected, &actual))
    })
}

fn slots(shader: &Path) -> Result<f64> {
    let bytes = std::fs::read(shader)?;
    let slots = match Container::parse(&bytes).ok().and_then(|container| container.chunk(Tag::AON9)) {
        Some(chunk) => Level9::read(chunk)?.program.slots(),
        None => Program::read(&bytes, 0)?.slots(),
    };
    Ok((slots.texture + slots.arithmetic).max(1).into())
}

/// Each job must fit its profile.
pub fn size(context: &Context) -> Result<Results> {
    let logarithms = Mutex::new(Vec::new());
    let results = context.judge_legacy(true, |theirs, ours| {
        logarithms.lock().map_err(|_| "a worker panicked")?.push((slots(ours)? / slots(theirs)?).ln());
        Ok(Verdict::Passed)
    })?;
    let logarithms = logarithms.into_inner().map_err(|_| "a worker panicked")?;
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    let figure = format!("{mean:.3} of FXC's instruction slots by geometric mean");
    Ok(results.with_figure(context, figure, mean <= MOST_ON_AVERAGE))
}

/// The whole of Microsoft's listing, which also assembles to the same instructions.
pub fn listings(context: &Context) -> Result<Results> {
    let reference = context.reference()?;
    context.judge_jobs(&context.jobs(Form::D3dbc), |job, _| {
        let shader = reference.join(format!("{}.bin", job.id));
        let expected = std::fs::read_to_string(shader.with_extension("asm"))?;
        let listing = match process::run(context.hilsa("disasm").arg(&shader))?.into_result() {
            Ok(listing) => listing,
            Err(message) => return Ok(Verdict::Failed(message)),
        };
        let mut program = Program::read(&std::fs::read(shader)?, 0)?;
        program.instructions.retain(|inst| inst.opcode != d3d9::Opcode::Comment);
        if d3d9::assemble(&listing, hilsa_formats::assembler::Rules::Checked)?.write() != program.write() {
            return Ok(Verdict::Failed("the listing assembles to other tokens".into()));
        }
        let [expected, actual] = [&expected, &listing].map(|it| it.lines().map(str::trim_end).collect::<Vec<_>>());
        Ok(compare(&expected, &actual))
    })
}
