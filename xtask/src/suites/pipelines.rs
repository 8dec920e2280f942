//! Vertex and pixel shaders that link in Direct3D, each compiled by itself with the default options, on real drivers.

use super::{Context, Results, Verdict};
use crate::corpus::{Form, Job};
use crate::{Result, process, repository};
use serde_json::Value;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const LEAST_PROGRAMS: usize = 20;
const LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// FXC's output for a job.
struct Shader<'a> {
    job: &'a Job,
    bytecode: PathBuf,
    reflection: Value,
}

impl Shader<'_> {
    fn list(&self, name: &str) -> &[Value] {
        self.reflection[name].as_array().map_or(&[], Vec::as_slice)
    }

    /// The inputs that an earlier stage or a vertex buffer must supply.
    fn fed_inputs(&self) -> impl Iterator<Item = &Value> {
        self.list("inputs").iter().filter(|input| input["system_value"].is_null())
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn agree(a: &Value, b: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| a[key].to_string().eq_ignore_ascii_case(&b[key].to_string()))
}

/// Whether the stages link in Direct3D, and each register holds one kind of resource in both.
fn is_program(vertex: &Shader, pixel: &Shader) -> bool {
    let feeds = |output: &Value, input: &Value| {
        agree(output, input, &["semantic", "semantic_index", "register", "type"])
            && text(&output["components"]).starts_with(text(&input["components"]))
    };
    let clash =
        |a: &Value, b: &Value| agree(a, b, &["class", "space", "register"]) && !agree(a, b, &["kind", "dimension"]);
    vertex.list("outputs").iter().any(|output| output["system_value"] == "position")
        && pixel.fed_inputs().all(|input| vertex.list("outputs").iter().any(|output| feeds(output, input)))
        && !vertex.list("resources").iter().any(|a| pixel.list("resources").iter().any(|b| clash(a, b)))
}

/// Each of the samples' pixel shaders, with the vertex shader that fits it and has the most similar name.
fn programs<'a>(shaders: &'a [Shader<'a>]) -> Vec<[&'a Shader<'a>; 2]> {
    let of_stage = |stage| shaders.iter().filter(move |shader| shader.reflection["stage"] == stage);
    let program = |pixel: &'a Shader<'a>| {
        let likeness = |vertex: &&'a Shader<'a>| {
            (vertex.job.id.bytes().zip(pixel.job.id.bytes()).take_while(|(a, b)| a == b).count(), &vertex.job.id)
        };
        Some([of_stage("vertex").filter(|vertex| is_program(vertex, pixel)).max_by_key(likeness)?, pixel])
    };
    of_stage("pixel").filter_map(program).collect()
}

pub fn run(context: &Context) -> Result<Results> {
    let (reference, folder) = (context.reference()?, tempfile::tempdir()?);
    let (client, mut build) = (folder.path().join("client"), Command::new("gcc"));
    build.args(["-Wall", "-Wextra", "-Werror", "-fanalyzer"]).arg(repository().join("xtask/clients/opengl.c"));
    process::run(build.args(["-lEGL", "-lOpenGL", "-o"]).arg(&client))?.into_result()?;

    let is_sample = |job: &&Job| job.id.starts_with("samples.") && ["vs_5_0", "ps_5_0"].contains(&job.profile.as_str());
    let jobs: Vec<_> = context.jobs.iter().filter(|job| job.form() == Form::Dxbc).filter(is_sample).collect();
    let shaders = process::on_all_cores(&jobs, |&job| {
        let bytecode = reference.join(format!("{}.bin", job.id));
        let json = process::run(context.hilsa("reflect").arg(&bytecode).arg("--json"))?.into_result()?;
        Ok(Shader { job, bytecode, reflection: serde_json::from_str(&json)? })
    })?;
    let mut programs = programs(&shaders);
    if programs.len() < LEAST_PROGRAMS {
        return Err(format!("the corpus has only {} vertex and pixel shaders that link", programs.len()).into());
    }
    programs.retain(|[_, pixel]| context.includes(&pixel.job.id));
    let verdicts = process::on_all_cores(&programs, |&program| {
        let (scratch, name) = (tempfile::tempdir()?, &program[1].job.id);
        Ok([
            (format!("{name} vulkan"), draw_on_vulkan(context, program, scratch.path())?),
            (format!("{name} opengl"), link_on_opengl(context, program, &client, scratch.path())?),
        ])
    })?;
    Ok(verdicts.into_iter().flatten().collect())
}

fn link_on_opengl(context: &Context, program: [&Shader; 2], client: &Path, folder: &Path) -> Result<Verdict> {
    let texts = ["shader.vert", "shader.frag"].map(|name| folder.join(name));
    for (shader, text) in program.iter().zip(&texts) {
        if let Err(message) =
            process::run(context.hilsa("compile").arg(&shader.bytecode).arg("-o").arg(text))?.into_result()
        {
            return Ok(Verdict::Failed(message));
        }
    }
    Ok(match process::run(Command::new(client).args(&texts).env("LIBGL_ALWAYS_SOFTWARE", "1"))?.into_result() {
        Err(message) if message.contains("error: extension") && message.contains("unsupported") => Verdict::Skipped,
        result => result.into(),
    })
}

/// A `.shader_test` file that draws one triangle. What it leaves unbound reads as zero.
fn script([vertex, pixel]: [&Shader; 2]) -> Result<String> {
    let format = |element: &Value| {
        format!("r32g32b32a32-{}", if element["type"] == "int" { "sint" } else { text(&element["type"]) })
    };
    let mut script = "[require]\nshader model >= 5.0\n".to_owned();
    for target in pixel.list("outputs").iter().filter(|output| output["system_value"] == "target") {
        writeln!(script, "[rtv {}]\nformat {}\nsize (2d, 4, 4)", target["semantic_index"], format(target))?;
    }
    if vertex.fed_inputs().count() != 0 {
        writeln!(script, "[vb 0]\n{}\n[input layout]", "0 ".repeat(3 * 4 * vertex.fed_inputs().count()))?;
    }
    for input in vertex.fed_inputs() {
        writeln!(script, "0 {} {} {}", format(input), text(&input["semantic"]), input["semantic_index"])?;
    }
    for (stage, shader) in [("vertex", vertex), ("pixel", pixel)] {
        writeln!(script, "[{stage} shader dxbc-tpf-hex]")?;
        for &word in std::fs::read(&shader.bytecode)?.as_chunks().0 {
            writeln!(script, "{:08x}", u32::from_le_bytes(word))?;
        }
    }
    Ok(script + "[test]\ndraw triangle list 3\n")
}

/// The validation layer is installed beside lavapipe, whose manifest is in `share/vulkan/icd.d`.
fn tools_folder() -> Result<PathBuf> {
    let manifest = PathBuf::from(std::env::var_os("VK_DRIVER_FILES").unwrap_or_default());
    Ok(manifest
        .ancestors()
        .nth(4)
        .ok_or("VK_DRIVER_FILES does not name lavapipe. docs/checks.md says what to install")?
        .into())
}

fn draw_on_vulkan(context: &Context, program: [&Shader; 2], folder: &Path) -> Result<Verdict> {
    let (path, tools, mut test) = (folder.join("draw.shader_test"), tools_folder()?, context.hilsa("test"));
    std::fs::write(&path, script(program)?)?;
    test.arg(&path).args(["--backend", "vulkan", "--route", "dxbc"]);
    test.env("VK_INSTANCE_LAYERS", LAYER).env("VK_LOADER_DEBUG", "layer").env("VK_LAYER_REPORT_FLAGS", "error,warn");
    test.env("VK_LAYER_PATH", tools.join("share/vulkan/explicit_layer.d")).env("LD_LIBRARY_PATH", tools.join("lib"));
    let finished = process::run(&mut test)?;
    // The loader goes on without a layer that it cannot find.
    if !finished.errors.lines().any(|line| line.contains("Insert instance layer") && line.contains(LAYER)) {
        return Err(format!("{LAYER} is not in {}. docs/checks.md says what to install", tools.display()).into());
    }
    // The layer prints its messages among the output.
    Ok(match finished.output.trim() {
        "3 passed, 0 failed, 0 skipped" if finished.status == Some(0) => Verdict::Passed,
        output => Verdict::Failed(output.lines().take(4).collect::<Vec<_>>().join(" ")),
    })
}
