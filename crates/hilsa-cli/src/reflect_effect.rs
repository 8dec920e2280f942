//! `hilsa reflect`, for effects.

use crate::reflect::{as_json as shader_json, table};
use hilsa::effect::{ConstantRegister, Effect, Parameter, Pass, State, Technique, Value};
use serde_json::{Value as Json, json};

pub fn as_json(effect: &Effect) -> Json {
    let pass = |it: &Pass| json!({"name": it.name, "annotations": parameters(effect, &it.annotations), "states": states(effect, &it.states)});
    let technique = |it: &Technique| {
        let passes: Json = it.passes.iter().map(pass).collect();
        json!({"name": it.name, "group": it.group, "annotations": parameters(effect, &it.annotations), "passes": passes})
    };
    let techniques: Json = effect.techniques.iter().map(technique).collect();
    json!({"profile": effect.profile, "parameters": parameters(effect, &effect.parameters), "techniques": techniques})
}

fn parameters(effect: &Effect, list: &[Parameter]) -> Json {
    let parameter = |it: &Parameter| {
        json!({
            "name": it.name,
            "semantic": it.semantic,
            "type": it.type_name,
            "elements": it.elements,
            "members": parameters(effect, &it.members),
            "buffer": it.buffer,
            "offset": it.offset,
            "annotations": parameters(effect, &it.annotations),
            "values": values(effect, &it.values),
        })
    };
    list.iter().map(parameter).collect()
}

fn states(effect: &Effect, list: &[State]) -> Json {
    list.iter().map(|it| json!({"name": it.name, "index": it.index, "values": values(effect, &it.values)})).collect()
}

fn values(effect: &Effect, list: &[Value]) -> Json {
    let value = |value: &Value| match value {
        Value::Float(number) => json!(number),
        Value::Integer(number) => json!(number),
        Value::Boolean(truth) => json!(truth),
        Value::String(text) => json!(text),
        Value::Shader(code) => match hilsa::reflect(code, &Default::default(), &mut hilsa::NoIncludes) {
            Ok(reflection) => json!({"shader": shader_json(&reflection), "preshader": preshader(effect, code)}),
            Err(error) => json!({"shader": null, "error": error.to_string()}),
        },
        Value::States(list) => json!({"states": states(effect, list)}),
        Value::Reference(name) => json!({"reference": name}),
        Value::Expression { array, code } => json!({"expression": code, "array": array}),
        _ => Json::Null,
    };
    list.iter().map(value).collect()
}

/// The registers that a shader's preshader fills while the parameters have their initial values.
fn preshader(effect: &Effect, shader: &[u8]) -> Json {
    let entry = |register| match register {
        ConstantRegister::Float(number, lanes) => Some((format!("c{number}"), json!(lanes))),
        ConstantRegister::Integer(number, lanes) => Some((format!("i{number}"), json!(lanes))),
        ConstantRegister::Boolean(number, truth) => Some((format!("b{number}"), json!(truth))),
        _ => None,
    };
    effect.run_preshader(shader).map_or(Json::Null, |registers| registers.into_iter().filter_map(entry).collect())
}

pub fn as_text(effect: &Effect) -> String {
    let parameter = |it: &Parameter| {
        let length = if it.elements == 0 { String::new() } else { format!("[{}]", it.elements) };
        let place = it.buffer.as_ref().map(|buffer| format!("{buffer} at {}", it.offset));
        [format!("{}{length}", it.name), it.type_name.clone(), it.semantic.clone(), place.unwrap_or_default()]
    };
    let mut text = format!("{} effect\n", effect.profile);
    text += &table("parameters", effect.parameters.iter().map(parameter).collect());
    for technique in &effect.techniques {
        let pass = |(number, it): (usize, &Pass)| {
            let states: Vec<_> = it.states.iter().map(|state| state.name).collect();
            [format!("pass {number}"), it.name.clone(), String::new(), states.join(", ")]
        };
        text +=
            &table(&format!("technique {}", technique.name), technique.passes.iter().enumerate().map(pass).collect());
    }
    text
}
