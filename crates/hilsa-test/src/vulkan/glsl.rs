//! The `glsl` route: a shader as OpenGL's GLSL, which glslang then compiles for Vulkan.

use super::module::{Binding, PipelineNeeds, Source, view_type};
use crate::script::Stage;
use crate::shader::{Refusal, Shader};
use ash::vk;
use hilsa::glsl::{TessellatorOutput, Uniform, UniformKind};
use hilsa::interface::Dimension;
use hilsa::{Output, Reflection, Target};
use std::cell::RefCell;
use std::collections::HashMap;
use std::process::Command;

const GLSLANG: &str = "glslang";
/// OpenGL numbers each kind of uniform by itself, and Vulkan all together.
const SHIFTS: [(&str, u32); 4] = [("UBO", 0), ("combined-sampler", 100), ("image", 400), ("ssbo", 600)];

type Compiled = HashMap<(Vec<u8>, Stage, u32), Result<Vec<u8>, String>>;

thread_local! {
    /// glslang is slow to start, and most draws repeat a shader.
    static COMPILED: RefCell<Compiled> = RefCell::default();
}

pub(crate) fn find_glslang() -> Result<(), String> {
    let found = Command::new(GLSLANG).arg("--version").output();
    found.map(drop).map_err(|error| format!("the `glsl` route needs the program `{GLSLANG}`: {error}"))
}

/// The output's code is SPIR-V.
pub(super) fn translate(shader: &Shader, place: PipelineNeeds) -> Result<(Output, Vec<Binding>), Refusal> {
    let mut output = shader.compile(|options| {
        options.target = Target::Glsl;
        let (partitioning, primitives) = place.tessellator;
        // The text names the winding for OpenGL's domain, which is Vulkan's upside down.
        let primitives = match primitives {
            TessellatorOutput::TriangleClockwise => TessellatorOutput::TriangleCounterClockwise,
            TessellatorOutput::TriangleCounterClockwise => TessellatorOutput::TriangleClockwise,
            other => other,
        };
        options.glsl.tessellator = Some((partitioning, primitives));
    })?;
    // Vulkan's GLSL lacks the first of these variables, and counts the second from the draw's first instance.
    let mut text = String::from_utf8_lossy(&output.code).replace("gl_NumSamples", &place.samples.to_string());
    if text.contains("gl_InstanceID") {
        text = text.replacen('\n', "\n#extension GL_ARB_shader_draw_parameters : require\n", 1);
        text = text.replace("gl_InstanceID", "(gl_InstanceID - gl_BaseInstanceARB)");
    }
    let key = (text.into_bytes(), shader.stage, place.set);
    let compiled = COMPILED.with_borrow_mut(|known| {
        known.entry(key).or_insert_with_key(|(text, stage, set)| compile(text, *stage, *set)).clone()
    });
    output.code = compiled.map_err(|message| Refusal { message, blames_shader: false })?;
    let reflection = &output.reflection;
    let bindings = reflection.uniforms().iter().map(|uniform| binding(uniform, reflection, place.set)).collect();
    Ok((output, bindings))
}

fn compile(text: &[u8], stage: Stage, set: u32) -> Result<Vec<u8>, String> {
    let failed = |error| format!("could not run {GLSLANG}: {error}");
    let extension = match stage {
        Stage::Vertex => "vert",
        Stage::Hull => "tesc",
        Stage::Domain => "tese",
        Stage::Geometry => "geom",
        Stage::Pixel => "frag",
        _ => "comp",
    };
    let folder = tempfile::tempdir().map_err(failed)?;
    let source = format!("shader.{extension}");
    std::fs::write(folder.path().join(&source), text).map_err(failed)?;
    let mut command = Command::new(GLSLANG);
    command.current_dir(&folder).args([&source, "-V", "-R", "--quiet", "-o", "shader.spv"]);
    for (kind, shift) in SHIFTS {
        command.args([format!("--shift-{kind}-binding"), shift.to_string()]);
    }
    let result = command.args(["--resource-set-binding", &set.to_string()]).output().map_err(failed)?;
    if !result.status.success() {
        return Err(format!("{GLSLANG} says: {}", String::from_utf8_lossy(&result.stdout).trim()));
    }
    std::fs::read(folder.path().join("shader.spv")).map_err(failed)
}

fn binding(uniform: &Uniform, reflection: &Reflection, set: u32) -> Binding {
    use vk::DescriptorType as Kind;
    let resource = &reflection.resources()[uniform.resource];
    let is_buffer = resource.dimension() == Some(Dimension::Buffer);
    let view = if resource.is_writable() { Source::ReadWrite } else { Source::ReadOnly };
    let (namespace, kind, source) = match uniform.kind {
        UniformKind::UniformBlock => (0, Kind::UNIFORM_BUFFER, Source::Constants),
        UniformKind::Sampler => {
            (1, if is_buffer { Kind::UNIFORM_TEXEL_BUFFER } else { Kind::COMBINED_IMAGE_SAMPLER }, view)
        }
        UniformKind::Image => (2, if is_buffer { Kind::STORAGE_TEXEL_BUFFER } else { Kind::STORAGE_IMAGE }, view),
        UniformKind::Counter => (3, Kind::STORAGE_BUFFER, Source::Counter),
        _ => (3, Kind::STORAGE_BUFFER, view),
    };
    Binding {
        set,
        binding: SHIFTS[namespace].1 + uniform.binding,
        count: resource.count,
        kind,
        view: view_type(resource.dimension()),
        source,
        space: resource.space,
        register: resource.register,
        sampler: uniform.sampler.map(|(_, register)| register),
    }
}
