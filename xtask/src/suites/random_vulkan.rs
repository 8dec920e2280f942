//! Random programs: the interpreter against a Vulkan device.

use super::{Context, Results};
use crate::{Result, process, programs};
use std::fmt::Write;
use std::path::Path;

/// Exact programs run unoptimised in the interpreter, and must then leave the same memory on Vulkan, by both routes.
pub fn run(context: &Context) -> Result<Results> {
    let seeds: Vec<u64> = context.seeds().collect();
    let verdicts = process::on_all_cores(&seeds, |&seed| {
        let folder = tempfile::tempdir()?;
        let script = folder.path().join(format!("{seed}.shader_test"));
        let judge = |route| {
            let mut test = context.hilsa("test");
            test.arg(script.file_name().unwrap_or_default()).args(["--backend", "vulkan", "--route", route]);
            process::run(test.current_dir(folder.path())).map(process::Finished::into_result)
        };
        let mut outcome = context.script_of(seed, folder.path())?;
        if let Ok(text) = &outcome {
            std::fs::write(&script, text)?;
            outcome = judge("direct")?.and(judge("dxbc")?);
        }
        // A script that the device lacks something for has proved nothing.
        let outcome = outcome.and_then(|it| if it.contains(" 0 skipped") { Ok(()) } else { Err(it) });
        Ok((seed.to_string(), outcome.map_err(|it| it.lines().next().unwrap_or_default().to_owned()).into()))
    })?;
    Ok(verdicts.into_iter().collect())
}

fn random_words((records, kinds): (usize, &str), random: &mut fastrand::Rng) -> Vec<u32> {
    let word = |kind| match (kind, random.u8(..4)) {
        ('f', _) => (f32::from(random.i8(-12..12)) / 4.0).to_bits(),
        (_, 0) => random.u32(..),
        _ => random.i32(-3..9) as u32,
    };
    kinds.repeat(records).chars().map(word).collect()
}

impl Context {
    /// A `.shader_test` file that expects what the interpreter makes of an exact program.
    fn script_of(&self, seed: u64, folder: &Path) -> Result<std::result::Result<String, String>> {
        let (source, mut random) = (programs::generate_exact(seed).source, fastrand::Rng::with_seed(seed));
        let (mut run, mut script) = (self.hilsa("run"), "[require]\nshader model >= 5.0\nfloat64\n".to_owned());
        std::fs::write(folder.join("source.hlsl"), &source)?;
        run.current_dir(folder).args(["source.hlsl", "--backend", "interp", "--skip-optimization"]);
        let mut bind = |register: &str, layout| {
            let words = random_words(layout, &mut random);
            run.args(["--bind", &format!("{register}={register}")]);
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            std::fs::write(folder.join(register), bytes).map(|()| words)
        };
        let uniforms = bind("b0", programs::UNIFORMS)?;
        for (slot, (records, kinds)) in programs::VIEWS.into_iter().enumerate() {
            let words: Vec<_> =
                bind(&format!("u{slot}"), (records, kinds))?.iter().map(|it| format!("{it:#x}")).collect();
            let shape = match kinds.len() {
                1 => format!("format r32-typeless\nsize (raw_buffer, {records})"),
                length => format!("stride {}\nsize (buffer, {records})", 4 * length),
            };
            write!(script, "[uav {slot}]\n{shape}\n{}\n", words.join(" "))?;
        }
        write!(script, "[compute shader]\n{source}[test]\n")?;
        uniforms.iter().enumerate().try_for_each(|(index, word)| writeln!(script, "uniform {index} uint {word}"))?;
        script += "dispatch 1 1 1\n";
        run.args((0..programs::VIEWS.len()).map(|slot| format!("--save=u{slot}=u{slot}.after")));
        if let Err(message) = process::run(&mut run)?.into_result() {
            return Ok(Err(message));
        }
        for (slot, (_, kinds)) in programs::VIEWS.into_iter().enumerate() {
            let bytes = std::fs::read(folder.join(format!("u{slot}.after")))?;
            for ((index, &word), kind) in bytes.as_chunks().0.iter().enumerate().zip(kinds.chars().cycle()) {
                match kind {
                    'f' => writeln!(script, "probe uav {slot} ({index}) f32({:?})", f32::from_le_bytes(word))?,
                    _ => writeln!(script, "probe uav {slot} ({index}) u32({})", u32::from_le_bytes(word))?,
                }
            }
        }
        Ok(Ok(script))
    }
}
