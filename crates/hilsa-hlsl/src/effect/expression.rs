//! States that depend on an effect's variables.

use super::{EffectBuilder, State};
use crate::ast::*;
use crate::diagnostics::Result;
use crate::types::{Base, NumericClass};
use hilsa_formats::effect::states::StateType;
use hilsa_formats::effect::{self as format, StateLayout, Value, Version};

impl EffectBuilder<'_> {
    /// The value of a state that takes numbers.
    pub(super) fn varying(&mut self, state: &State, takes: StateType) -> Result<(Value, Option<StateLayout>)> {
        let layout = self.layout(state, takes)?;
        if self.version == Version::V2_0 {
            // Direct3D 9's runtime converts the numbers itself.
            return Ok((Value::Expression(self.expression(&state.values, Base::Float, Some(layout))?), Some(layout)));
        }
        let (count, base, bases) = match takes {
            StateType::Floats(count) => (count, Base::Float, &[format::NumberType::Float][..]),
            _ => (1, Base::Uint, &[format::NumberType::Int, format::NumberType::Uint][..]),
        };
        let value = match self.uniform_name(state.values[0]) {
            Some(name) if state.values.len() == 1 && layout.count() == count && bases.contains(&layout.base) => {
                Value::Variable { name, code: 0, element: None }
            }
            // A scalar fills a vector.
            _ => Value::Expression(self.expression(
                &state.values.repeat((count / layout.count()) as usize),
                base,
                None,
            )?),
        };
        Ok((value, None))
    }

    /// The element of an array of objects that `index` chooses.
    pub(super) fn chosen(&mut self, name: String, code: u32, index: ExprId) -> Result<Value> {
        let numeric = self.program[self.unconverted(index)].ty.numeric();
        let is_plain = numeric.is_some_and(|it| it.class == NumericClass::Scalar && it.base == Base::Uint);
        let base = if self.version == Version::V2_0 { Base::Float } else { Base::Uint };
        match self.uniform_name(index).filter(|_| is_plain && self.version != Version::V2_0) {
            Some(index) => Ok(Value::Indexed { name, index }),
            None => Ok(Value::Chosen { name, code, index: self.expression(&[index], base, None)? }),
        }
    }

    /// From `fx_4_0` on, a whole variable of the right type needs no code.
    fn uniform_name(&self, value: ExprId) -> Option<String> {
        let ExprKind::Variable(id) = self.program[self.unconverted(value)].kind else { return None };
        matches!(self.program[id].storage, StorageClass::Uniform(_)).then(|| self.text(self.program[id].name))
    }

    /// Code for the numbers of `values` as `base`. Without a layout it puts them one after another.
    fn expression(&mut self, values: &[ExprId], base: Base, layout: Option<StateLayout>) -> Result<Vec<u8>> {
        let at = self.program[values[0]].at;
        let lowered = crate::lower::state_expression(self.context.reborrow(), values, base, self.version)?;
        let mut module = crate::optimize(self.context.reborrow(), lowered, at)?;
        for (position, output) in (0..).zip(&mut module.interface.outputs) {
            output.semantic_index = layout.map_or(position, |layout| layout.output_place(position));
        }
        (self.emit)(&mut module, self.version.profile())
            .map_err(|error| self.context.messages.add_late(&module, at, error))
    }
}
