//! Finding all of an effect's shaders.

use super::{Effect, Value};

/// One of an effect's shaders.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NamedShader<'a> {
    /// A parameter and its element, or any group, a technique, a pass and a state. A number stands for a missing name.
    pub path: Vec<String>,
    /// Its bytecode.
    pub code: &'a [u8],
}

impl Effect {
    /// The shaders of the parameters, and then those that the passes hold themselves.
    pub fn shaders(&self) -> Vec<NamedShader<'_>> {
        let name = |name: &str, number: usize| if name.is_empty() { number.to_string() } else { name.to_owned() };
        let mut values: Vec<(Vec<String>, &Value)> = Vec::new();
        for parameter in &self.parameters {
            for (element, value) in parameter.values.iter().enumerate().filter(|it| matches!(it.1, Value::Shader(_))) {
                let element = (parameter.elements != 0).then(|| element.to_string());
                values.push(([parameter.name.clone()].into_iter().chain(element).collect(), value));
            }
        }
        for (technique_number, technique) in self.techniques.iter().enumerate() {
            let group = Some(technique.group.clone()).filter(|group| !group.is_empty());
            for (pass_number, pass) in technique.passes.iter().enumerate() {
                for state in &pass.states {
                    let own =
                        [name(&technique.name, technique_number), name(&pass.name, pass_number), state.name.into()];
                    values.extend(
                        state.values.first().map(|value| (group.clone().into_iter().chain(own).collect(), value)),
                    );
                }
            }
        }
        let shaders = values.into_iter().filter_map(|(path, value)| match value {
            Value::Shader(code) => Some(NamedShader { path, code }),
            _ => None,
        });
        shaders.collect()
    }
}
