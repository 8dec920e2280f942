//! The values of states, and shaders.

use super::variables::number_type;
use super::{EffectBuilder, ShaderValue, State, object_code};
use crate::ast::*;
use crate::diagnostics::{Error, Result};
use crate::lower::Shader;
use crate::types::{NumericClass, ObjectKind, Type};
use hilsa_formats::assembler::Rules;
use hilsa_formats::effect::states::{self, StateType};
use hilsa_formats::effect::{
    self as format, Assignment, NumberType, StateLayout, Value, Version, converted, packed_color,
};

impl EffectBuilder<'_> {
    /// `owner` is the code of the object, or `None` for a pass. A state that is set twice keeps its last value.
    pub(super) fn assignments(&mut self, block: &[State], owner: Option<u32>) -> Result<Vec<Assignment>> {
        let mut assignments: Vec<Assignment> = Vec::new();
        for state in block {
            for new in self.state(state, owner)? {
                assignments.retain(|old| (old.state, old.index) != (new.state, new.index));
                assignments.push(new);
            }
        }
        Ok(assignments)
    }

    fn state(&mut self, state: &State, owner: Option<u32>) -> Result<Vec<Assignment>> {
        let (program, name) = (self.program, &self.context.symbols[state.name]);
        if let ([block], true) = (&state.values[..], name.eq_ignore_ascii_case("StateBlock"))
            && let ExprKind::Variable(id) = program[*block].kind
            && let Some((_, blocks)) = program.effect.variables.get(&id)
        {
            return self.assignments(&blocks.concat(), None);
        }
        let Some((number, known)) = states::find(self.version, owner, name) else {
            return self.fail(state.at, Error::unknown_state(name));
        };
        let is_per_target =
            matches!(known.takes, StateType::Word([_, ..])) && owner == Some(format::object::BLEND_STATE);
        let indices = if is_per_target && self.version == Version::V4_0 { 0 } else { known.count };
        if state.index.is_some_and(|index| index >= indices) {
            return self.fail(state.at, Error::state_index_out_of_range(name));
        }
        let has_numbers = |ty| ty == Type::Null || program.types.innermost(ty).0.numeric().is_some();
        let (value, layout) = match (known.takes, &state.values[..]) {
            // FXC leaves a stage's sampler as it is.
            (_, &[value]) if known.name == "Sampler" && program[value].ty == Type::Null => return Ok(Vec::new()),
            (StateType::Object(code), &[value]) => (self.object(value, code)?, None),
            (StateType::Object(_), _) | (_, []) => return self.fail(state.at, Error::state_takes_one_value(name)),
            (_, values) if !values.iter().all(|&value| has_numbers(program[value].ty)) => {
                return self.fail(state.at, Error::state_takes_numbers(name));
            }
            (takes, values) if values.iter().all(|&value| program[value].is_constant) => self.constant(state, takes)?,
            _ if owner.is_some() && self.version != Version::V2_0 => {
                return self.fail(state.at, Error::state_not_constant(name));
            }
            (takes, _) => self.varying(state, takes)?,
        };
        // From Direct3D 10.1 on, each render target has its own blend factors.
        let is_for_all =
            state.index.is_none() && self.version > Version::V4_0 && matches!(known.takes, StateType::Word([_, ..]));
        let indices = if is_for_all { 0..known.count } else { state.index.unwrap_or(0)..state.index.unwrap_or(0) + 1 };
        Ok(indices.map(|index| Assignment { state: number, index, value: value.clone(), layout }).collect())
    }

    fn constant(&mut self, state: &State, takes: StateType) -> Result<(Value, Option<StateLayout>)> {
        let mut numbers = Vec::new();
        for &value in &state.values {
            numbers.extend(self.numbers(value)?);
        }
        let mut layout = self.layout(state, takes)?;
        if self.version != Version::V2_0 {
            return Ok((Value::Constant(numbers), None));
        }
        if takes.is_word() && numbers.len() > 1 {
            (numbers, layout.rows) = (vec![(NumberType::Int, packed_color(&numbers))], 1);
        }
        let base = takes.base();
        let numbers = numbers.into_iter().map(|number| converted(number, base)).collect();
        Ok((Value::Constant(numbers), Some(StateLayout { base, ..layout })))
    }

    /// The type of what a state is given, if the state takes that. A list in braces is one long vector.
    pub(super) fn layout(&mut self, state: &State, takes: StateType) -> Result<StateLayout> {
        let types = &self.program.types;
        let layouts = state.values.iter().map(|&value| {
            let (element, length) = types.innermost(self.program[value].ty);
            let Some(numeric) = element.numeric() else { return StateLayout::vector(NumberType::Int, 1) };
            let (rows, columns) = if numeric.class == NumericClass::Matrix {
                (numeric.rows, numeric.columns)
            } else {
                (numeric.columns, 1)
            };
            let (base, elements) = (number_type(numeric.base), length.unwrap_or(0));
            StateLayout { base, rows: rows.into(), columns: columns.into(), elements }
        });
        let layout = layouts.reduce(|a, b| StateLayout::vector(NumberType::Float, a.count().saturating_add(b.count())));
        let layout = layout.unwrap_or(StateLayout::vector(NumberType::Int, 1));
        let (count, is_integer) = (layout.count(), matches!(layout.base, NumberType::Int | NumberType::Uint));
        let (fits, wanted) = match takes {
            StateType::Floats(4) if self.version != Version::V2_0 => {
                (count == 4 || count == 1 && !self.program[state.values[0]].is_constant, "four numbers")
            }
            _ if self.version != Version::V2_0 => (count == 1, "one number"),
            StateType::Constants(_) | StateType::Floats(16) => (true, ""),
            StateType::Floats(1) => (count == 1, "one number"),
            StateType::Floats(_) => (matches!(count, 3 | 4) || count == 1 && is_integer, "three or four numbers"),
            _ => (count == 1 || count == 4 && layout.rows == 4, "one number, or the four of a colour"),
        };
        if fits {
            Ok(layout)
        } else {
            self.fail(state.at, Error::state_value_count(&self.context.symbols[state.name], wanted))
        }
    }

    pub(super) fn unconverted(&self, mut value: ExprId) -> ExprId {
        while let ExprKind::Convert(inner) = self.program[value].kind {
            value = inner;
        }
        value
    }

    fn is_null(&self, value: ExprId) -> bool {
        matches!(
            self.program[self.unconverted(value)].kind,
            ExprKind::Null | ExprKind::Number(crate::literal::Number::Int(0))
        )
    }

    /// The value of a state that takes an object like that of the code `wanted`.
    fn object(&mut self, value: ExprId, wanted: u32) -> Result<Value> {
        let Expr { kind, ty, at, .. } = self.program[value];
        if self.is_null(value) && self.program.types.object_kind(ty).is_none() {
            return Ok(Value::Constant(vec![(NumberType::Int, 0)]));
        }
        let object = self.program.types.object_kind(ty);
        let family = object.map(|object| match object {
            ObjectKind::Typed(..) => ObjectKind::UntypedTexture,
            ObjectKind::Sampler(_) => ObjectKind::Sampler(None),
            other => other,
        });
        let code = |kind: Option<ObjectKind>| object_code(self.version, kind?);
        let Some(code) = code(object).filter(|_| code(family) == Some(wanted)) else {
            return self.fail(at, Error::STATE_TAKES_OTHER_OBJECT);
        };
        match kind {
            ExprKind::Shader(number) if self.is_of_direct3d9(number) && self.version != Version::V2_0 => {
                self.fail(at, Error::direct3d9_shader_in_pass(self.version.profile()))
            }
            ExprKind::Shader(_) => self.shader(value).map(Value::Shader),
            // The effect has no such variable to name, so the pass holds the shader itself.
            ExprKind::Variable(id)
                if self.program[id].storage == StorageClass::Static
                    && matches!(object, Some(ObjectKind::Shader(_))) =>
            {
                self.shader(value).map(Value::Shader)
            }
            ExprKind::Index(array, index) if !self.program[index].is_constant => {
                self.reference(array).and_then(|(name, _)| self.chosen(name, code, index))
            }
            _ => self.reference(value).map(|(name, element)| Value::Variable { name, code, element }),
        }
    }

    /// A uniform's name, and its element.
    pub(super) fn reference(&mut self, value: ExprId) -> Result<(String, Option<u32>)> {
        let (program, value) = (self.program, self.unconverted(value));
        let (whole, element) = match program[value].kind {
            ExprKind::Index(array, index) => (array, self.numbers(index)?.first().map(|number| number.1)),
            _ => (value, None),
        };
        let length = program.types.as_array(program[whole].ty).map_or(0, |array| array.length);
        match program[whole].kind {
            ExprKind::Variable(id)
                if matches!(program[id].storage, StorageClass::Uniform(_))
                    && element.is_none_or(|element| element < length) =>
            {
                Ok((self.text(program[id].name), element))
            }
            _ => self.fail(program[value].at, Error::NOT_EFFECT_VARIABLE),
        }
    }

    pub(super) fn string(&mut self, value: ExprId) -> Result<String> {
        match self.program[value].kind {
            ExprKind::String(text) => Ok(self.text(text)),
            _ if self.is_null(value) => Ok(String::new()),
            _ => self.fail(self.program[value].at, Error::NOT_STRING),
        }
    }

    pub(super) fn shader(&mut self, value: ExprId) -> Result<format::Shader> {
        self.context.nesting.enter(self.program[value].at, self.context.messages)?;
        let shader = self.nested_shader(value);
        self.context.nesting.leave();
        shader
    }

    fn is_of_direct3d9(&self, shader: u32) -> bool {
        match &self.program.effect.shaders[shader as usize] {
            ShaderValue::Compiled { profile, .. } => profile.is_legacy(),
            shader => matches!(shader, ShaderValue::Assembly(_)),
        }
    }

    fn nested_shader(&mut self, value: ExprId) -> Result<format::Shader> {
        let (program, at) = (self.program, self.program[value].at);
        let shader = match program[value].kind {
            _ if self.is_null(value) => return Ok(format::Shader::default()),
            ExprKind::Variable(id) => {
                return program[id].initializer.map_or(Ok(format::Shader::default()), |value| self.shader(value));
            }
            // So that one source serves both, FXC leaves Direct3D 9's shaders out of later effects.
            ExprKind::Shader(number) if self.is_of_direct3d9(number) && self.version != Version::V2_0 => {
                return Ok(format::Shader::default());
            }
            ExprKind::Shader(number) => &program.effect.shaders[number as usize],
            _ => return self.fail(at, Error::NOT_SHADER),
        };
        let code = match shader {
            ShaderValue::Compiled { name, profile, function, arguments } => {
                if !profile.is_legacy() && self.version == Version::V2_0 {
                    return self.fail(at, Error::shader_too_new_for_effect(self.version.profile()));
                }
                // FXC leaves out what Direct3D 10 cannot load, so that one source serves both.
                if profile.model.0 >= 5 && self.version != Version::V5_0 {
                    return Ok(format::Shader::default());
                }
                let mut module = crate::compile_shader(
                    self.context.reborrow(),
                    Shader { arguments: Some(arguments), ..Shader::new(*profile, *function) },
                )?;
                (self.emit)(&mut module, &self.context.symbols[*name])
                    .map_err(|error| self.context.messages.add_late(&module, at, error))?
            }
            ShaderValue::Assembly(text) => match hilsa_formats::d3d9::assemble(text, Rules::Checked) {
                Ok(assembled) => assembled.write(),
                Err(error) => return self.fail(at, Error::bad_assembly(error.message)),
            },
            ShaderValue::Streamed(arguments) => {
                return self.streamed(arguments).and_then(|shader| self.fitting(shader, value));
            }
            ShaderValue::Bound(arguments) => {
                let bindings =
                    arguments[1..].iter().map(|&argument| self.reference(argument)).collect::<Result<_>>()?;
                return self
                    .shader(arguments[0])
                    .and_then(|shader| self.fitting(format::Shader { bindings, ..shader }, value));
            }
        };
        Ok(format::Shader { code, ..format::Shader::default() })
    }

    fn fitting(&mut self, shader: format::Shader, value: ExprId) -> Result<format::Shader> {
        if shader.is_full() && self.version != Version::V5_0 {
            self.fail(self.program[value].at, Error::NEEDS_FX_5_0)
        } else {
            Ok(shader)
        }
    }

    fn streamed(&mut self, arguments: &[ExprId]) -> Result<format::Shader> {
        let streams = arguments[1..].iter().take(4).map(|&argument| self.string(argument)).collect::<Result<_>>()?;
        let rasterized = arguments.get(5).map_or(Ok(Vec::new()), |&stream| self.numbers(stream))?;
        Ok(format::Shader {
            streams,
            rasterized_stream: rasterized.first().map_or(0, |number| number.1),
            ..self.shader(arguments[0])?
        })
    }
}
