//! What a compiled effect holds.
//!
//! ```
//! use hilsa::effect::{Effect, Value};
//!
//! let source = b"float glow = 0.5; technique Draw { pass { CullMode = CW; } }";
//! let mut options = hilsa::Options::default();
//! (options.target, options.hlsl.profile) = (hilsa::Target::Effect, Some("fx_2_0".into()));
//! let effect = Effect::read(&hilsa::compile(source, &options, &mut hilsa::NoIncludes)?.code)?;
//! assert_eq!(effect.parameters[0].values, [Value::Float(0.5)]);
//! assert_eq!(effect.techniques[0].passes[0].states[0].name, "CullMode");
//! # Ok::<(), hilsa::Error>(())
//! ```

mod evaluate;
mod shaders;

pub use evaluate::ConstantRegister;
pub use shaders::NamedShader;

use crate::Error;
use evaluate::Computed;
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::effect::{self as format, Expression, InitialValue, Kind, NumberType, Version, states};
use hilsa_lift::malformed;

/// What a compiled effect holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// `fx_2_0` to `fx_5_0`.
    pub profile: &'static str,
    /// Its variables.
    pub parameters: Vec<Parameter>,
    /// Its techniques, in order.
    pub techniques: Vec<Technique>,
}

/// A variable, a member of one, or an annotation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// Empty if it has none.
    pub semantic: String,
    /// Of one element.
    pub type_name: String,
    /// 0 if it is no array.
    pub elements: u32,
    /// A struct's members.
    pub members: Vec<Parameter>,
    /// The buffer that holds it, from `fx_4_0` on.
    pub buffer: Option<String>,
    /// In its buffer, or from the start of its struct there.
    pub offset: u32,
    /// The values written in `<` and `>` after it.
    pub annotations: Vec<Parameter>,
    /// Its initial numbers, row by row, or an object for each element. Empty if the file has none.
    pub values: Vec<Value>,
}

/// One way to draw, in passes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Technique {
    /// Its name in the source.
    pub name: String,
    /// Its `fxgroup`, or empty.
    pub group: String,
    /// The values written in `<` and `>` after it.
    pub annotations: Vec<Parameter>,
    /// Its passes, in order.
    pub passes: Vec<Pass>,
}

/// The shaders and states of one draw.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pass {
    /// Its name in the source.
    pub name: String,
    /// The values written in `<` and `>` after it.
    pub annotations: Vec<Parameter>,
    /// What it sets, in order.
    pub states: Vec<State>,
}

/// One assignment in a pass or a state block.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The state's name, as in `CullMode`.
    pub name: &'static str,
    /// Its index, where it is an array.
    pub index: u32,
    /// One for each lane or element.
    pub values: Vec<Value>,
    computed: Option<Computed>,
}

/// What a state or a parameter is set to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `NULL`
    Null,
    /// A float.
    Float(f32),
    /// An integer, signed or not.
    Integer(i64),
    /// A boolean.
    Boolean(bool),
    /// A string.
    String(String),
    /// Bytecode, which [`compile`](crate::compile) and [`reflect`](crate::reflect) take.
    Shader(Vec<u8>),
    /// A block of states, such as a sampler's.
    States(Vec<State>),
    /// A parameter, or one of its elements, as HLSL names it.
    Reference(String),
    /// The assembly of code that the runtime evaluates. With an array, its result is an index into that.
    Expression {
        /// The array that the result indexes, if it does.
        array: Option<String>,
        /// The expression's listing, line by line.
        code: Vec<String>,
    },
}

impl Effect {
    /// Reads a compiled effect of any version.
    pub fn read(input: &[u8]) -> Result<Self, Error> {
        let read = || {
            let effect = format::Effect::read(input)?;
            let (describer, mut techniques) = (Describer(effect.version), Vec::new());
            let mut parameters = Vec::new();
            for buffer in &effect.buffers {
                let in_buffer = |parameter| Parameter { buffer: Some(buffer.name.clone()), ..parameter };
                parameters.extend(describer.parameters(&buffer.variables)?.into_iter().map(in_buffer));
            }
            parameters.extend(describer.parameters(&effect.variables)?);
            for group in &effect.groups {
                for technique in &group.techniques {
                    techniques.push(describer.technique(technique, &group.name)?);
                }
            }
            Ok(Self { profile: effect.version.profile(), parameters, techniques })
        };
        Ok(read().map_err(malformed)?)
    }
}

/// Whether the input is a compiled effect of any version, even one in a container.
pub fn is_effect(input: &[u8]) -> bool {
    crate::Format::of(input) == crate::Format::Effect
        || Container::parse(input).is_ok_and(|container| container.chunk(Tag::FX10).is_some())
}

fn number((base, bits): (NumberType, u32)) -> Value {
    match base {
        NumberType::Float => Value::Float(f32::from_bits(bits)),
        NumberType::Int => Value::Integer((bits as i32).into()),
        NumberType::Uint => Value::Integer(bits.into()),
        NumberType::Bool => Value::Boolean(bits != 0),
    }
}

/// Takes a value's numbers from `words`.
fn numbers(ty: &format::Type, words: &mut std::slice::Iter<u32>, values: &mut Vec<Value>) {
    for _ in 0..ty.elements.max(1) {
        let before = words.len();
        match &ty.kind {
            &Kind::Numeric { base, rows, columns, .. } => {
                values.extend(words.take(usize::from(rows) * usize::from(columns)).map(|&bits| number((base, bits))))
            }
            Kind::Struct { members, .. } => members.iter().for_each(|member| numbers(&member.ty, words, values)),
            _ => values.extend(words.next().map(|_| Value::Null)),
        }
        if words.len() == before {
            break;
        }
    }
}

fn reference(name: &str, element: Option<impl std::fmt::Display>) -> Value {
    Value::Reference(element.map_or_else(|| name.to_owned(), |element| format!("{name}[{element}]")))
}

fn shader(shader: &format::Shader) -> Value {
    if shader.code.is_empty() { Value::Null } else { Value::Shader(shader.code.clone()) }
}

struct Describer(Version);

impl Describer {
    fn parameters(&self, variables: &[format::Variable]) -> hilsa_formats::Result<Vec<Parameter>> {
        let parameter = |variable: &format::Variable| {
            let mut values = Vec::new();
            for initial in &variable.initial {
                match initial {
                    InitialValue::Numbers(words) => numbers(&variable.ty, &mut words.iter(), &mut values),
                    InitialValue::String(text) => values.push(Value::String(text.clone())),
                    InitialValue::States(assignments) => values.push(Value::States(self.states(assignments)?)),
                    InitialValue::Shader(initial) => values.push(shader(initial)),
                    InitialValue::Instance(name, element) => values.push(reference(name, *element)),
                }
            }
            let members = if let Kind::Struct { members, .. } = &variable.ty.kind { &members[..] } else { &[] };
            Ok(Parameter {
                name: variable.name.clone(),
                semantic: variable.semantic.clone(),
                type_name: variable.ty.name.clone(),
                elements: variable.ty.elements,
                members: self.parameters(members)?,
                buffer: None,
                offset: variable.offset,
                annotations: self.parameters(&variable.annotations)?,
                values,
            })
        };
        variables.iter().map(parameter).collect()
    }

    fn states(&self, assignments: &[format::Assignment]) -> hilsa_formats::Result<Vec<State>> {
        let state = |assignment: &format::Assignment| {
            let known = &states::table(self.0)[assignment.state as usize];
            let expression =
                |array, code| Expression::read(code).map(|it| Value::Expression { array, code: it.lines() });
            let values = match &assignment.value {
                format::Value::Constant(_) if matches!(known.takes, states::StateType::Object(_)) => vec![Value::Null],
                // FXC writes a colour as four integers, though the state is one word.
                format::Value::Constant(numbers) if known.takes.is_word() => {
                    numbers.iter().take(1).copied().map(number).collect()
                }
                format::Value::Constant(numbers) => numbers.iter().copied().map(number).collect(),
                format::Value::Variable { name, element, .. } => vec![reference(name, *element)],
                format::Value::Indexed { name, index } => vec![reference(name, Some(index))],
                format::Value::Chosen { name, index, .. } => vec![expression(Some(name.clone()), index)?],
                format::Value::Expression(code) => vec![expression(None, code)?],
                format::Value::Shader(value) => vec![shader(value)],
            };
            let computed = Computed::of(assignment, known.takes, self.0);
            Ok(State { name: known.name, index: assignment.index, values, computed })
        };
        assignments.iter().map(state).collect()
    }

    fn technique(&self, technique: &format::Technique, group: &str) -> hilsa_formats::Result<Technique> {
        let pass = |pass: &format::Pass| {
            let (annotations, states) = (self.parameters(&pass.annotations)?, self.states(&pass.assignments)?);
            Ok(Pass { name: pass.name.clone(), annotations, states })
        };
        Ok(Technique {
            name: technique.name.clone(),
            group: group.to_owned(),
            annotations: self.parameters(&technique.annotations)?,
            passes: technique.passes.iter().map(pass).collect::<hilsa_formats::Result<_>>()?,
        })
    }
}
