//! The suites, and what they share.

mod bytecode;
mod clients;
mod comparison;
pub mod fuzzing;
mod listings;
mod random;
mod scripts;
mod translation;

use crate::corpus::{self, Form, Job};
use crate::{Result, process, repository};
use scripts::Compiler;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Suite {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(&Context) -> Result<Results>,
}

pub const SUITES: &[Suite] = &[
    Suite {
        name: "dxbc-spirv",
        about: "FXC's output and the corpus's DXBC files translate to valid SPIR-V",
        run: |context| translation::from_bytecode(context, Form::Dxbc),
    },
    Suite {
        name: "dxil-spirv",
        about: "DXC's output and the corpus's DXIL files translate to valid SPIR-V",
        run: |context| translation::from_bytecode(context, Form::Dxil),
    },
    Suite {
        name: "hlsl-spirv",
        about: "The shader model 4 and 5 jobs compile to valid SPIR-V",
        run: translation::from_hlsl,
    },
    Suite {
        name: "dxbc-glsl",
        about: "FXC's output translates to GLSL that glslang accepts",
        run: translation::to_glsl,
    },
    Suite { name: "c-api", about: "C programs under valgrind, and CMake, use an installed Hilsa", run: clients::run },
    Suite { name: "damage", about: "No parser panics on seeded damage to the corpus", run: fuzzing::run },
    Suite { name: "listings", about: "`hilsa disasm` prints Microsoft's instructions", run: listings::instructions },
    Suite {
        name: "round-trips",
        about: "Containers are written as they were read, and listings assemble to the same tokens",
        run: bytecode::round_trips,
    },
    Suite { name: "dxbc-diff", about: "Hilsa's DXBC behaves as FXC's", run: bytecode::behaviour },
    Suite { name: "dxbc-reflection", about: "Hilsa's DXBC has FXC's reflection", run: bytecode::reflection },
    Suite { name: "dxbc-size", about: "Hilsa's DXBC has about as many instructions as FXC's", run: bytecode::size },
    Suite {
        name: "random",
        about: "Random programs behave the same as DXBC in the JIT and unoptimised in the interpreter",
        run: random::against_unoptimised,
    },
    Suite { name: "random-fxc", about: "Random programs behave as FXC compiles them", run: random::against_fxc },
    Suite {
        name: "mutants",
        about: "`hilsa diff` catches 90% of changes to one instruction",
        run: comparison::mutants,
    },
    Suite { name: "fxc-dxc", about: "FXC's DXBC and DXC's DXIL behave the same", run: comparison::fxc_against_dxc },
    Suite {
        name: "spirv-in",
        about: "Hilsa's SPIR-V lifts again, and behaves as the shader that it came from",
        run: comparison::spirv_round_trip,
    },
    Suite {
        name: "spirv-in-dxc",
        about: "DXC's SPIR-V for the samples lifts, and behaves as its DXIL",
        run: comparison::dxc_spirv,
    },
    Suite {
        name: "jit",
        about: "The JIT agrees with the interpreter, with this processor's widest vectors",
        run: |context| comparison::engine_against_interpreter(context, "cpu"),
    },
    Suite {
        name: "jit-avx2",
        about: "The same with AVX2",
        run: |context| comparison::engine_against_interpreter(context, "avx2"),
    },
    Suite {
        name: "jit-cranelift",
        about: "The same through Cranelift",
        run: |context| comparison::engine_against_interpreter(context, "cranelift"),
    },
    Suite {
        name: "tests-direct",
        about: "Shader tests on Vulkan, from HLSL",
        run: |context| scripts::run(context, "vulkan", "direct", Compiler::Hilsa),
    },
    Suite {
        name: "tests-glsl",
        about: "Shader tests on Vulkan, through GLSL and glslang",
        run: |context| scripts::run(context, "vulkan", "glsl", Compiler::Hilsa),
    },
    Suite {
        name: "tests-dxbc",
        about: "Shader tests on Vulkan, through Hilsa's DXBC",
        run: |context| scripts::run(context, "vulkan", "dxbc", Compiler::Hilsa),
    },
    Suite {
        name: "tests-fxc",
        about: "Shader tests on Vulkan, through FXC's DXBC",
        run: |context| scripts::run(context, "vulkan", "dxbc", Compiler::Microsoft),
    },
    Suite {
        name: "tests-d3dbc",
        about: "Shader tests on Vulkan, through Hilsa's Direct3D 9 bytecode",
        run: |context| scripts::run(context, "vulkan", "d3dbc", Compiler::Hilsa),
    },
    Suite {
        name: "tests-fxc-d3dbc",
        about: "Shader tests on Vulkan, through FXC's Direct3D 9 bytecode",
        run: |context| scripts::run(context, "vulkan", "d3dbc", Compiler::Microsoft),
    },
    Suite {
        name: "tests-cpu-d3dbc",
        about: "Shader tests in the JIT, through FXC's Direct3D 9 bytecode",
        run: |context| scripts::run(context, "cpu", "d3dbc", Compiler::Microsoft),
    },
    Suite {
        name: "tests-interp",
        about: "Shader tests in the interpreter, through FXC's DXBC",
        run: |context| scripts::run(context, "interp", "dxbc", Compiler::Microsoft),
    },
    Suite {
        name: "tests-cpu",
        about: "Shader tests in the JIT, through FXC's DXBC",
        run: |context| scripts::run(context, "cpu", "dxbc", Compiler::Microsoft),
    },
    Suite {
        name: "tests-cpu-dxc",
        about: "Shader tests in the JIT, through DXC's DXIL",
        run: |context| scripts::run(context, "cpu", "dxil", Compiler::Microsoft),
    },
    Suite {
        name: "tests-dxc",
        about: "Shader tests on Vulkan, through DXC's DXIL",
        run: |context| scripts::run(context, "vulkan", "dxil", Compiler::Microsoft),
    },
];

/// How one case ended.
pub enum Verdict {
    Passed,
    Failed(String),
    Skipped,
}

impl<T> From<std::result::Result<T, String>> for Verdict {
    fn from(result: std::result::Result<T, String>) -> Self {
        result.map_or_else(Verdict::Failed, |_| Verdict::Passed)
    }
}

#[derive(Default)]
pub struct Results {
    passed: usize,
    skipped: usize,
    /// What went wrong, by case.
    pub failures: BTreeMap<String, String>,
}

impl FromIterator<(String, Verdict)> for Results {
    fn from_iter<T: IntoIterator<Item = (String, Verdict)>>(cases: T) -> Self {
        let mut results = Results::default();
        for (case, verdict) in cases {
            match verdict {
                Verdict::Passed => results.passed += 1,
                Verdict::Skipped => results.skipped += 1,
                Verdict::Failed(message) => drop(results.failures.insert(case, message)),
            }
        }
        results
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failures.len(), self.skipped)
    }
}

/// Builds a package, and gives the path of one of its programs.
fn build(package: &str, program: &str) -> Result<PathBuf> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(repository().join("target"), PathBuf::from);
    let mut build = Command::new(env!("CARGO"));
    // With the same packages named each time, their dependencies keep their features and are built once.
    build.args(["build", "--quiet", "--profile", "checks", "--package", "hilsa-cli", "--package", package]);
    if !process::run_to_end(build.arg("--target-dir").arg(&target).current_dir(repository()))? {
        return Err(format!("{package} does not build").into());
    }
    Ok(repository().join(target).join("checks").join(program).with_extension(std::env::consts::EXE_EXTENSION))
}

pub struct Context {
    shared: PathBuf,
    program: PathBuf,
    jobs: Vec<Job>,
    only: String,
    /// How many random programs there are.
    programs: u64,
}

impl Context {
    /// Builds the `hilsa` program, unless `HILSA_PROGRAM` holds the full path of one.
    pub fn new(shared: &Path, only: &str, programs: u64) -> Result<Context> {
        if !shared.join("corpus/jobs.tsv").exists() {
            return Err(format!("there is no corpus in {}; name its folder with --shared", shared.display()).into());
        }
        let shared = shared.canonicalize()?;
        let program =
            std::env::var_os("HILSA_PROGRAM").map_or_else(|| build("hilsa-cli", "hilsa"), |path| Ok(path.into()))?;
        Ok(Context { jobs: corpus::read_jobs(&shared.join("corpus"))?, shared, program, only: only.into(), programs })
    }

    /// Runs in the corpus's folder, so that messages name files by short paths.
    fn hilsa(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(subcommand).current_dir(self.shared.join("corpus"));
        command
    }

    fn jobs(&self, form: Form) -> Vec<&Job> {
        self.jobs.iter().filter(|job| job.form() == form && job.id.contains(&self.only)).collect()
    }

    /// The folder of Microsoft's `ID.bin` and `ID.asm`.
    fn reference(&self) -> Result<PathBuf> {
        corpus::build(&self.shared, &self.jobs)
    }

    /// Compiles a job's source with Hilsa. The target follows from the extension of `output`.
    fn compile(&self, job: &Job, output: &Path) -> Result<std::result::Result<String, String>> {
        let mut command = self.hilsa("compile");
        Ok(process::run(command.arg(&job.source).args(job.hlsl_options()).arg("-o").arg(output))?.into_result())
    }

    /// The names of the chosen files in a folder that have an extension.
    fn files(&self, folder: &Path, extension: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in folder.read_dir()? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| name.ends_with(extension) && name.contains(&self.only));
        Ok(names)
    }

    /// Judges each of `jobs`, given an empty folder to work in.
    fn judge_jobs(&self, jobs: &[&Job], judge: impl Fn(&Job, &Path) -> Result<Verdict> + Sync) -> Result<Results> {
        let judge = |job: &&Job| Ok((job.id.clone(), judge(job, tempfile::tempdir()?.path())?));
        Ok(process::on_all_cores(jobs, judge)?.into_iter().collect())
    }
}
