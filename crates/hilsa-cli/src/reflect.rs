//! `hilsa reflect`

use crate::failure::Result;
use crate::input::Input;
use crate::target_options::{Target, TargetArguments};
use crate::{files, reflect_effect};
use hilsa::interface::{Element, Resource, ResourceClass, ResourceKind, SystemValue, Variable, VariableType};
use hilsa::spirv::{Binding, Role};
use hilsa::{Reflection, Requirements};
use serde_json::{Value, json};
use std::fmt::Debug;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// HLSL, or a compiled shader or effect; - is standard input
    input: PathBuf,
    /// Print everything, as JSON
    #[arg(long)]
    json: bool,
    /// The output to describe [default: fx for an effect's profile, glsl with one of its options, and else spirv]
    #[arg(long)]
    target: Option<Target>,
    /// The same as `--target glsl`
    #[arg(long, conflicts_with = "target")]
    uniforms: bool,
    /// List the shaders and the exported functions of a DXIL library
    #[arg(long, conflicts_with_all = ["target", "uniforms"])]
    library: bool,
    #[command(flatten)]
    options: TargetArguments,
}

fn implied_target(arguments: &Arguments, input: &Input) -> Target {
    let profile = input.options.hlsl.profile.as_deref().unwrap_or_default();
    if hilsa::Target::of_profile(profile) == hilsa::Target::Effect || hilsa::effect::is_effect(&input.bytes) {
        Target::Fx
    } else if arguments.uniforms || arguments.options.glsl.find(|_| true).is_some() {
        Target::Glsl
    } else {
        Target::Spirv
    }
}

pub fn run(arguments: &Arguments) -> Result {
    let mut input = Input::read(&arguments.input, &arguments.options.hlsl)?;
    if arguments.library {
        return list_library(&input, arguments.json);
    }
    let target = arguments.target.unwrap_or_else(|| implied_target(arguments, &input));
    arguments.options.apply(target, &mut input)?;
    if target == Target::Fx && !hilsa::effect::is_effect(&input.bytes) {
        input.bytes = input.compile()?.code;
    }
    if hilsa::effect::is_effect(&input.bytes) {
        let effect = hilsa::effect::Effect::read(&input.bytes).map_err(|error| input.refused(error))?;
        let json = || format!("{:#}\n", reflect_effect::as_json(&effect));
        return files::print(if arguments.json { json() } else { reflect_effect::as_text(&effect) });
    }
    let reflection = input.compile()?.reflection;
    files::print(if arguments.json { format!("{:#}\n", as_json(&reflection)) } else { as_text(&reflection) })
}

fn list_library(input: &Input, as_object: bool) -> Result {
    let library = hilsa::Library::read(&input.bytes).map_err(|error| input.refused(error))?;
    crate::messages::show(&input.options.name, &library.warnings);
    let shaders = library.shaders.iter();
    if as_object {
        let shaders: Vec<_> =
            shaders.map(|(name, shader)| json!({"name": name, "reflection": as_json(shader)})).collect();
        return files::print(format!("{:#}\n", json!({"shaders": shaders, "exports": library.exports})));
    }
    let shaders = shaders.map(|(own, shader)| format!("{} shader {own}\n", name(shader.stage())));
    files::print(shaders.chain(library.exports.iter().map(|it| format!("export {it}\n"))).collect::<String>())
}

/// An enumerator's name in lower case with hyphens: `SampledImage` is `sampled-image`, `Texture2DMs` is `texture2d-ms`.
fn name(value: impl Debug) -> String {
    let mut name = String::new();
    let mut previous = '0';
    for letter in format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !previous.is_ascii_digit() {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase());
        previous = letter;
    }
    name
}

fn bound_resources(reflection: &Reflection) -> impl Iterator<Item = (usize, &Resource)> {
    reflection.resources().iter().enumerate().filter(|(_, resource)| resource.class != ResourceClass::GroupShared)
}

fn register_name(class: ResourceClass, register: u32) -> String {
    let letter = match class {
        ResourceClass::ConstantBuffer => 'b',
        ResourceClass::Srv => 't',
        ResourceClass::Sampler => 's',
        _ => 'u',
    };
    format!("{letter}{register}")
}

fn lane_names(element: &Element) -> String {
    "xyzw".chars().skip(element.first_lane.into()).take(element.lanes.into()).collect()
}

pub fn as_json(reflection: &Reflection) -> Value {
    let elements = |elements: &[Element]| elements.iter().map(element_json).collect::<Value>();
    let (major, minor) = reflection.shader_model();
    json!({
        "stage": name(reflection.stage()),
        "shader_model": format!("{major}.{minor}"),
        "thread_group": reflection.thread_group(),
        "wave_size": reflection.wave_size(),
        "inputs": elements(reflection.inputs()),
        "outputs": elements(reflection.outputs()),
        "patch_constants": elements(reflection.patch_constants()),
        "resources": bound_resources(reflection).map(|(_, resource)| resource_json(resource)).collect::<Value>(),
        "bindings": reflection.bindings().iter().map(|binding| binding_json(binding, reflection)).collect::<Value>(),
        "uniforms": reflection.uniforms().iter().map(|uniform| uniform_json(uniform, reflection)).collect::<Value>(),
        "tessellator": reflection.tessellator().map(|(partitioning, output)| json!({"partitioning": name(partitioning), "output": name(output)})),
        "requirements": requirements_json(reflection.requirements()),
    })
}

fn requirements_json(needs: &Requirements) -> Value {
    let limits: Value = needs.limits.iter().copied().collect();
    json!({"features": needs.features, "extensions": needs.extensions, "limits": limits})
}

fn uniform_json(uniform: &hilsa::glsl::Uniform, reflection: &Reflection) -> Value {
    let resource = &reflection.resources()[uniform.resource];
    json!({
        "name": uniform.name,
        "kind": name(uniform.kind),
        "binding": uniform.binding,
        "format": uniform.format,
        "resource": resource.name,
        "register": register_name(resource.class, resource.register),
        "space": resource.space,
        "sampler": uniform.sampler.map(|(space, register)| json!({"register": register_name(ResourceClass::Sampler, register), "space": space})),
    })
}

fn element_json(element: &Element) -> Value {
    json!({
        "semantic": element.semantic,
        "semantic_index": element.semantic_index,
        "system_value": (element.system_value != SystemValue::None).then(|| name(element.system_value)),
        "type": name(element.component_type),
        "register": element.register,
        "components": lane_names(element),
        "interpolation": name(element.interpolation),
        "interpolation_point": name(element.interpolation_point),
        "stream": element.stream,
    })
}

/// `null` for an unbounded array.
fn count_json(count: u32) -> Value {
    json!((count != Resource::UNBOUNDED).then_some(count))
}

fn resource_json(resource: &Resource) -> Value {
    let mut json = json!({
        "name": resource.name,
        "class": name(resource.class),
        "kind": name(resource.kind),
        "register": resource.register,
        "space": resource.space,
        "count": count_json(resource.count),
    });
    match resource.kind {
        ResourceKind::ConstantBuffer { size } => json["size"] = size.into(),
        ResourceKind::Sampler { comparison } => json["comparison"] = comparison.into(),
        ResourceKind::Structured { stride } => json["stride"] = stride.into(),
        ResourceKind::Typed { dimension, component_type, .. } => {
            json["dimension"] = name(dimension).into();
            json["type"] = name(component_type).into();
        }
        _ => {}
    }
    if !resource.variables.is_empty() {
        json["variables"] = resource.variables.iter().map(variable_json).collect();
    }
    json
}

fn variable_json(variable: &Variable) -> Value {
    json!({
        "name": variable.name,
        "offset": variable.offset,
        "size": variable.size,
        "used": variable.used,
        "type": type_json(&variable.ty),
        "default": variable.default,
    })
}

fn type_json(ty: &VariableType) -> Value {
    let mut json = json!({
        "name": ty.name,
        "class": name(ty.class),
        "base": name(ty.base),
        "rows": ty.rows,
        "columns": ty.columns,
        "elements": ty.elements,
    });
    for (key, stride) in [("array_stride", ty.array_stride), ("matrix_stride", ty.matrix_stride)] {
        stride.into_iter().for_each(|stride| json[key] = stride.into());
    }
    if !ty.members.is_empty() {
        let members = ty.members.iter();
        json["members"] =
            members.map(|it| json!({"name": it.name, "offset": it.offset, "type": type_json(&it.ty)})).collect();
    }
    json
}

fn binding_json(binding: &Binding, reflection: &Reflection) -> Value {
    json!({
        "name": binding.resource.map(|index| &reflection.resources()[index].name),
        "role": name(binding.role),
        "class": name(binding.class),
        "register": binding.register,
        "space": binding.space,
        "count": count_json(binding.count),
        "descriptor_type": name(binding.descriptor_type),
        "set": binding.set,
        "binding": binding.binding,
    })
}

fn as_text(reflection: &Reflection) -> String {
    let (major, minor) = reflection.shader_model();
    let mut text = format!("{} shader, model {major}.{minor}\n", name(reflection.stage()));
    if let Some([x, y, z]) = reflection.thread_group() {
        text += &format!("thread group {x} x {y} x {z}\n");
    }
    let signatures = [
        ("inputs", reflection.inputs()),
        ("outputs", reflection.outputs()),
        ("patch constants", reflection.patch_constants()),
    ];
    for (title, elements) in signatures {
        text += &table(title, elements.iter().map(element_row).collect());
    }
    text +=
        &table("resources", bound_resources(reflection).map(|(index, _)| resource_row(index, reflection)).collect());
    for (_, resource) in bound_resources(reflection) {
        text +=
            &table(&format!("variables of {}", resource.name), resource.variables.iter().map(variable_row).collect());
    }
    text + &table("the device needs", requirement_rows(reflection.requirements()))
}

fn requirement_rows(needs: &Requirements) -> Vec<[String; 4]> {
    let row = |kind: &str, name: &str, value| [kind.into(), name.into(), value, String::new()];
    let extensions = needs.extensions.iter().map(|name| row("extension", name, String::new()));
    let features = needs.features.iter().map(|name| row("feature", name, String::new()));
    let limits = needs.limits.iter().map(|(name, least)| row("limit", name, format!("at least {least}")));
    extensions.chain(features).chain(limits).collect()
}

fn element_row(element: &Element) -> [String; 4] {
    [
        format!("{} {}", element.semantic, element.semantic_index),
        name(element.component_type),
        element.register.map(|register| format!("register {register}.{}", lane_names(element))).unwrap_or_default(),
        if element.system_value == SystemValue::None { String::new() } else { name(element.system_value) },
    ]
}

fn resource_row(index: usize, reflection: &Reflection) -> [String; 4] {
    let resource = &reflection.resources()[index];
    let length = match resource.count {
        1 => String::new(),
        Resource::UNBOUNDED => "[]".into(),
        count => format!("[{count}]"),
    };
    let places = reflection.bindings().iter().filter(|binding| binding.resource == Some(index)).map(|binding| {
        let role = if binding.role == Role::Counter { "counter at " } else { "" };
        format!("{role}set {} binding {}", binding.set, binding.binding)
    });
    let uniforms = reflection.uniforms().iter().filter(|uniform| uniform.resource == index);
    let places = places.chain(uniforms.map(|uniform| format!("{} at binding {}", uniform.name, uniform.binding)));
    [
        format!("{}{length}", resource.name),
        resource.dimension().map_or_else(|| name(resource.kind), name),
        format!("{} space {}", register_name(resource.class, resource.register), resource.space),
        places
            .reduce(|first, second| format!("{first}, {second}"))
            .unwrap_or_else(|| unplaced(resource, reflection).into()),
    ]
}

/// What to say of a resource that has no binding. Bytecode has none at all, and GLSL none for a sampler.
fn unplaced(resource: &Resource, reflection: &Reflection) -> &'static str {
    if matches!(resource.vulkan_binding, Some(hilsa::interface::VulkanBinding::PushConstants { .. })) {
        return "push constants";
    }
    let is_glsl = !reflection.uniforms().is_empty();
    let has_bindings = is_glsl && resource.class != ResourceClass::Sampler || !reflection.bindings().is_empty();
    if has_bindings { "unused" } else { "" }
}

fn variable_row(variable: &Variable) -> [String; 4] {
    let length = match (variable.ty.elements, variable.ty.array_stride) {
        (0, None) => String::new(),
        (0, Some(_)) => "[]".into(),
        (count, _) => format!("[{count}]"),
    };
    [
        format!("{}{length}", variable.name),
        variable.ty.name.clone(),
        format!("{} bytes at {}", variable.size, variable.offset),
        if variable.used { String::new() } else { "unused".into() },
    ]
}

/// Nothing at all if there are no rows.
pub fn table(title: &str, rows: Vec<[String; 4]>) -> String {
    let [first, second, third] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line =
        |[a, b, c, d]: &[String; 4]| format!("  {a:first$}  {b:second$}  {c:third$}  {d}").trim_end().to_owned() + "\n";
    if rows.is_empty() { String::new() } else { format!("\n{title}\n{}", rows.iter().map(line).collect::<String>()) }
}
