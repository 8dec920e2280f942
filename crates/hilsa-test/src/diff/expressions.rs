//! Comparing two states of effects by what they compute from the parameters.

use super::effects::{are_near, show};
use super::report::Difference;
use fastrand::Rng;
use hilsa::effect::{Effect, Parameter, State, Value};

const TRIALS: usize = 48;
/// Expressions are short, so a fixed allowance for rounding serves.
const ROUNDING_ERROR: f32 = 1e-4;
/// A single trial may fall on a step, or on a sum that cancels.
const LEAST_DISAGREEMENTS: usize = 2;
const MOST_NUMBERS: usize = 1 << 16;

/// The two effects must have the same parameters. The difference lacks its subject.
pub(super) fn compare_results(effects: [&Effect; 2], states: [&State; 2], seed: u64) -> Result<(), Difference> {
    let is_plain = |state: &&State| matches!(state.values[..], [Value::Reference(_)]);
    if states.iter().all(is_plain) && states[0].values == states[1].values {
        return Ok(());
    }
    let (mut effects, mut seeds, mut disagreements) = (effects.map(Effect::clone), Rng::with_seed(seed), 0);
    for _ in 0..TRIALS {
        let seed = seeds.u64(..);
        effects.iter_mut().for_each(|effect| set_parameters(effect, seed));
        let results = [0, 1].map(|side| effects[side].evaluate(states[side]).map_err(|error| error.to_string()));
        if let [Ok(a), Ok(b)] = &results
            && a.len() == b.len()
            && a.iter().zip(b).all(|(a, b)| are_near(a, b, ROUNDING_ERROR, 1.0))
        {
            continue;
        }
        disagreements += 1;
        if disagreements == LEAST_DISAGREEMENTS {
            let values = results.map(|result| result.map_or_else(|error| error, |values| show_all(&values)));
            let numbers =
                effects[0].parameters.iter().filter(|it| (1..=4).contains(&it.values.len()) && is_numeric(it));
            let inputs = numbers.map(|it| format!("{} = {}", it.name, show_all(&it.values))).collect();
            return Err(Difference { subject: String::new(), values, inputs });
        }
    }
    Ok(())
}

fn show_all(values: &[Value]) -> String {
    values.iter().map(show).collect::<Vec<_>>().join(", ")
}

fn is_numeric(parameter: &Parameter) -> bool {
    parameter.values.iter().all(|it| matches!(it, Value::Float(_) | Value::Integer(_) | Value::Boolean(_)))
}

/// A parameter's values depend on its name, and not on its place.
fn set_parameters(effect: &mut Effect, seed: u64) {
    for parameter in effect.parameters.iter_mut().filter(|it| is_numeric(it)) {
        let mut random = super::numbers::Name::of(&parameter.name).random(seed);
        if parameter.values.is_empty() {
            let mut zeros = Vec::new();
            add_zeros(parameter, &mut zeros);
            parameter.values = zeros;
        }
        for value in &mut parameter.values {
            *value = match value {
                Value::Boolean(_) => Value::Boolean(random.bool()),
                Value::Integer(_) => Value::Integer(random.i64(0..[2, 4, 40][seed as usize % 3])),
                _ => Value::Float([random.f32(), 8.0 * random.f32() - 4.0, random.u8(..4).into()][seed as usize % 3]),
            };
        }
    }
}

/// For a parameter without an initial value, whose type is known only by its name, such as `float4x3`.
fn add_zeros(parameter: &Parameter, zeros: &mut Vec<Value>) {
    let shape = parameter.type_name.trim_start_matches(char::is_alphabetic);
    let count = shape.split('x').map(|extent| extent.parse::<usize>().unwrap_or(1).min(4)).take(2).product();
    let zero = match parameter.type_name.strip_suffix(shape) {
        _ if !parameter.members.is_empty() => None,
        Some("bool") => Some(Value::Boolean(false)),
        Some("int" | "uint" | "dword") => Some(Value::Integer(0)),
        Some("float" | "half" | "double") => Some(Value::Float(0.0)),
        _ => return,
    };
    for _ in 0..(parameter.elements as usize).clamp(1, MOST_NUMBERS) {
        if zeros.len() > MOST_NUMBERS {
            return;
        }
        zeros.extend(zero.iter().flat_map(|zero| std::iter::repeat_n(zero.clone(), count)));
        parameter.members.iter().for_each(|member| add_zeros(member, zeros));
    }
}
