//! States that depend on an effect's variables.

use super::Assembler;
use crate::ast::*;
use crate::source::Result;
use crate::types::{Base, Shape};
use hilsa_formats::effect::states::Takes;
use hilsa_formats::effect::{Value, Version};

impl Assembler<'_> {
    /// The numbers of `values`, for a state.
    pub(super) fn varying(&mut self, values: &[ExprId], takes: Takes) -> Result<Value> {
        let whole = self.program[self.unconverted(values[0])]
            .ty
            .numeric()
            .filter(|numeric| numeric.count() == if let Takes::Floats(count) = takes { count as usize } else { 1 });
        if let (&[only], Some(_)) = (values, whole)
            && let Some(name) = self.uniform_name(only)
        {
            return Ok(Value::Variable { name, code: 0, element: None });
        }
        let base = if matches!(takes, Takes::Floats(_)) { Base::Float } else { Base::Uint };
        self.expression(values, base).map(|(code, outputs)| Value::Expression { code, outputs })
    }

    /// The element of an array of objects that `index` chooses.
    pub(super) fn chosen(&mut self, name: String, code: u32, index: ExprId) -> Result<Value> {
        let numeric = self.program[self.unconverted(index)].ty.numeric();
        match self.uniform_name(index).filter(|_| numeric.is_some_and(|it| it.shape == Shape::Scalar)) {
            Some(index) => Ok(Value::Indexed { name, index }),
            None => Ok(Value::Chosen { name, code, index: self.expression(&[index], Base::Uint)?.0 }),
        }
    }

    /// From `fx_4_0` on, a whole variable needs no code.
    fn uniform_name(&self, value: ExprId) -> Option<String> {
        let ExprKind::Variable(id) = self.program[self.unconverted(value)].kind else { return None };
        let is_uniform = matches!(self.program[id].storage, Storage::Uniform(_));
        (is_uniform && self.version != Version::V2_0).then(|| self.text(self.program[id].name))
    }

    /// The code, and how many numbers it gives. Direct3D 9's runtime converts them itself.
    fn expression(&mut self, values: &[ExprId], base: Base) -> Result<(Vec<u8>, u32)> {
        let (at, is_legacy) = (self.program[values[0]].at, self.version == Version::V2_0);
        let base = if is_legacy { Base::Float } else { base };
        let lowered = crate::lower::numbers(self.context.reborrow(), values, base, is_legacy)?;
        let mut module = crate::optimize(self.context.reborrow(), lowered, at)?;
        let code = (self.emit)(&mut module, self.version.profile()).map_err(|it| self.context.messages.add(at, it))?;
        Ok((code, module.interface.outputs.len() as u32))
    }
}
