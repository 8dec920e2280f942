//! Comparing two effects: their parameters, techniques and states, and each of their shaders.

use super::expressions::compare_results;
use super::report::{Difference, Report, Verdict};
use super::subject::{Family, Subject};
use super::summary::Summary;
use super::{Settings, compare};
use hilsa::effect::{Effect, Parameter, Pass, State, Technique, Value};
use std::collections::{BTreeMap, BTreeSet};

/// Compilers fold constants in their own ways.
const FOLDING_ERROR: f32 = 4.0 * f32::EPSILON;

/// The first part of the summary is all but the shaders; each other part is a shader.
pub fn compare_effects(a: &Effect, b: &Effect, settings: &Settings) -> Summary {
    let mut walk = Walk { effects: [a, b], seed: settings.seed, shaders: Vec::new() };
    let verdict = walk.effects().map_or_else(Verdict::Different, |()| Verdict::Same);
    let mut summary = Summary::default();
    summary.add("parameters and states", Report::without_trials(verdict));
    // Passes often compile the same shader again.
    let mut reports = BTreeMap::new();
    for (path, codes) in walk.shaders {
        summary.add(path, reports.entry(codes).or_insert_with(|| compare_shaders(codes, settings)).clone());
    }
    summary
}

fn compare_shaders(codes: [&[u8]; 2], settings: &Settings) -> Report {
    match codes.map(|code| Subject::load(code, &hilsa::Options::default(), &mut hilsa::NoIncludes)) {
        [Ok(a), Ok(b)] => {
            // The runtime of `fx_2_0` finds each uniform's register in the shader. Later effects lay out whole buffers.
            let by_name = settings.by_name || a.family == Family::Direct3d9;
            compare(&a, &b, &Settings { by_name, ..settings.clone() })
        }
        [Err(error), _] | [_, Err(error)] => Report::without_trials(Verdict::Inconclusive(error.to_string())),
    }
}

type Outcome = Result<(), Difference>;

/// Goes through two effects side by side, up to their first difference.
struct Walk<'a> {
    effects: [&'a Effect; 2],
    seed: u64,
    /// The shaders that it has passed, and where.
    shaders: Vec<(String, [&'a [u8]; 2])>,
}

fn alike<T: PartialEq + std::fmt::Debug>(what: &str, path: &str, values: [T; 2]) -> Outcome {
    match values[0] == values[1] {
        true => Ok(()),
        false => Err(Difference::declared(format!("the {what} of {path}"), values.map(|it| format!("{it:?}")))),
    }
}

/// Pairs the items that have one name. Where a name comes twice, the last counts.
fn pair_by_name<'a, T>(
    prefix: &str,
    lists: [&'a [T]; 2],
    name: impl Fn(&T) -> String,
) -> Result<Vec<(String, [&'a T; 2])>, Difference> {
    let maps = lists.map(|list| list.iter().map(|item| (name(item), item)).collect::<BTreeMap<_, _>>());
    let pair = |name: &String| match maps.each_ref().map(|map| map.get(name)) {
        [Some(&a), Some(&b)] => Ok((format!("{prefix}{name}"), [a, b])),
        found => {
            let values = found.map(|it| if it.is_some() { "present" } else { "absent" }.into());
            Err(Difference::declared(format!("{prefix}{name}"), values))
        }
    };
    maps.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>().into_iter().map(pair).collect()
}

impl<'a> Walk<'a> {
    fn effects(&mut self) -> Outcome {
        let effects = self.effects;
        alike("profile", "the effect", effects.map(|it| it.profile))?;
        self.parameters("", effects.map(|it| &it.parameters[..]))?;
        // Programs choose techniques and passes by number too.
        let names = effects.map(|effect| effect.techniques.iter().map(technique_name).collect::<Vec<_>>());
        alike("techniques", "the effect", names)?;
        effects[0].techniques.iter().zip(&effects[1].techniques).try_for_each(|(a, b)| self.technique([a, b]))
    }

    fn parameters(&mut self, prefix: &str, lists: [&'a [Parameter]; 2]) -> Outcome {
        for (path, pair) in pair_by_name(prefix, lists, |parameter| parameter.name.clone())? {
            alike("type", &path, pair.map(|it| (&it.type_name, it.elements)))?;
            alike("semantic", &path, pair.map(|it| it.semantic.to_ascii_uppercase()))?;
            alike("buffer and offset", &path, pair.map(|it| (&it.buffer, it.offset)))?;
            self.parameters(&format!("{path}."), pair.map(|it| &it.members[..]))?;
            self.annotations(&path, pair.map(|it| &it.annotations[..]))?;
            self.values(&path, pair.map(|it| &it.values[..]))?;
        }
        Ok(())
    }

    fn annotations(&mut self, path: &str, lists: [&'a [Parameter]; 2]) -> Outcome {
        self.parameters(&format!("{path}'s annotation "), lists)
    }

    fn technique(&mut self, pair: [&'a Technique; 2]) -> Outcome {
        let path = format!("technique {}", technique_name(pair[0]));
        self.annotations(&path, pair.map(|it| &it.annotations[..]))?;
        alike("passes", &path, pair.map(|it| it.passes.iter().map(|pass| &pass.name).collect::<Vec<_>>()))?;
        for (number, (a, b)) in pair[0].passes.iter().zip(&pair[1].passes).enumerate() {
            let name = if a.name.is_empty() { number.to_string() } else { a.name.clone() };
            self.pass(&format!("{path}, pass {name}"), [a, b])?;
        }
        Ok(())
    }

    fn pass(&mut self, path: &str, pair: [&'a Pass; 2]) -> Outcome {
        self.annotations(path, pair.map(|it| &it.annotations[..]))?;
        self.states(path, pair.map(|it| &it.states[..]))
    }

    fn states(&mut self, path: &str, lists: [&'a [State]; 2]) -> Outcome {
        let name = |it: &State| if it.index == 0 { it.name.into() } else { format!("{}[{}]", it.name, it.index) };
        for (path, pair) in pair_by_name(&format!("{path}, "), lists, name)? {
            let is_computed = |value: &Value| matches!(value, Value::Expression { .. } | Value::Reference(_));
            if pair.iter().any(|state| state.values.iter().any(is_computed)) {
                compare_results(self.effects, pair, self.seed).map_err(|it| Difference { subject: path, ..it })?;
            } else {
                self.values(&path, pair.map(|it| &it.values[..]))?;
            }
        }
        Ok(())
    }

    fn values(&mut self, path: &str, lists: [&'a [Value]; 2]) -> Outcome {
        alike("number of values", path, lists.map(<[Value]>::len))?;
        for (index, pair) in lists[0].iter().zip(lists[1]).enumerate() {
            let path = if lists[0].len() == 1 { path.to_owned() } else { format!("{path}[{index}]") };
            match pair {
                (Value::Shader(a), Value::Shader(b)) => self.shaders.push((path, [a, b])),
                (Value::States(a), Value::States(b)) => self.states(&path, [a, b])?,
                (a, b) if are_near(a, b, FOLDING_ERROR, 0.0) => {}
                (a, b) => return Err(Difference::declared(path, [a, b].map(show))),
            }
        }
        Ok(())
    }
}

fn technique_name(technique: &Technique) -> String {
    if technique.group.is_empty() { technique.name.clone() } else { format!("{}.{}", technique.group, technique.name) }
}

/// Floats may differ by a `share` of their size, or of `least_size`.
pub(super) fn are_near(a: &Value, b: &Value, share: f32, least_size: f32) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) if a.is_finite() && b.is_finite() => {
            (a - b).abs() <= share * a.abs().min(b.abs()).max(least_size)
        }
        (Value::Float(a), Value::Float(b)) if a.is_nan() || b.is_nan() => !a.is_finite() && !b.is_finite(),
        (&Value::Boolean(truth), &Value::Integer(number)) | (&Value::Integer(number), &Value::Boolean(truth)) => {
            i64::from(truth) == number
        }
        (&Value::Integer(a), &Value::Integer(b)) => a as u32 == b as u32,
        _ => a == b,
    }
}

pub(super) fn show(value: &Value) -> String {
    match value {
        Value::Float(number) => format!("{number:?}"),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::String(text) => format!("{text:?}"),
        Value::Reference(name) => name.clone(),
        Value::Shader(_) => "a shader".into(),
        Value::States(_) => "a block of states".into(),
        Value::Null => "NULL".into(),
        _ => "an expression".into(),
    }
}
