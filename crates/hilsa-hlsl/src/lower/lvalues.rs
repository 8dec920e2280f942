//! What assignments and output arguments write, perhaps through a cast.

use super::emitter::convert::Parts;
use super::storage::path::{AccessPath, Root};
use super::{Lowerer, Value};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::{Error, Result};
use crate::types::{Base, BitRange, Type};
use hilsa_ir::{Op, Operand};

/// What is assigned to: a path, seen as the type `ty` if the source casts it.
#[derive(Clone, Copy)]
pub(super) struct Lvalue {
    pub path: AccessPath,
    /// The type that the path has.
    whole: Type,
    pub ty: Type,
    /// The cast whose [`CastView`] the path is a part of, if any.
    view: Option<ExprId>,
    /// For a bit field: its bits, in the integer that the path leads to.
    pub bits: Option<BitRange>,
}

/// A cast or an assignment of which only a part is written, as in `((float[4])v)[2] = 7` or `(++v).x = 7`.
#[derive(Clone, Copy)]
pub(super) struct CastView {
    /// Stands for the cast's value while the part is read or written.
    pub copy: AccessPath,
    original: Lvalue,
}

impl Lowerer<'_> {
    pub(super) fn lvalue(&mut self, mut id: ExprId) -> Result<Lvalue> {
        let program = self.program;
        let ty = program[id].ty;
        while let ExprKind::Convert(whole) = program[id].kind
            && !self.is_upcast(program[whole].ty, program[id].ty)
        {
            id = whole;
        }
        if let ExprKind::Assign(mut inner, _) | ExprKind::Update { target: mut inner, .. } = program[id].kind {
            self.value(id)?;
            // That has done any assignments inside it too.
            while let ExprKind::Assign(target, _) | ExprKind::Update { target, .. } = program[inner].kind {
                inner = target;
            }
            return Ok(Lvalue { ty, ..self.nested(|this| this.lvalue(inner))? });
        }
        if let ExprKind::Bits(integer, bits) = program[id].kind {
            return Ok(Lvalue { ty, bits: Some(bits), ..self.lvalue(integer)? });
        }
        let view = self.cast_around(id);
        if let Some(cast) = view {
            let (original, copy) = (
                self.nested(|this| this.lvalue(cast))?,
                self.storage.private.allocate(&mut self.code, program[cast].ty, false)?,
            );
            self.views.insert(cast, CastView { copy, original });
        }
        Ok(Lvalue { path: self.path_to(id)?, whole: program[id].ty, ty, view, bits: None })
    }

    /// The cast or assignment that an expression is a part of.
    fn cast_around(&self, mut id: ExprId) -> Option<ExprId> {
        loop {
            id = match self.program[id].kind {
                ExprKind::Field(whole, _) | ExprKind::Index(whole, _) | ExprKind::Swizzle(whole, _) => whole,
                ExprKind::Convert(whole) if self.is_upcast(self.program[whole].ty, self.program[id].ty) => whole,
                ExprKind::Convert(_) | ExprKind::Assign(..) | ExprKind::Update { .. } => return Some(id),
                _ => return None,
            };
        }
    }

    /// Brings a view's copy up to date, and gives what it now holds.
    fn refresh(&mut self, view: CastView) -> Result<Value> {
        let value = self.nested(|this| this.read(view.original))?;
        self.storage.store(&mut self.code, view.copy, &value).map(|()| value)
    }

    pub(super) fn read(&mut self, target: Lvalue) -> Result<Value> {
        if let Some(cast) = target.view {
            self.refresh(self.views[&cast])?;
        }
        let value = self.storage.load(&mut self.code, target.path)?;
        if let Some(bits) = target.bits {
            let base = target.ty.numeric().map_or(Base::Uint, |numeric| numeric.base);
            return Ok(Value::from_elem(self.code.extract_bits(value[0], bits, base), 1));
        }
        if target.ty == target.whole { Ok(value) } else { self.code.convert(&value, target.whole, target.ty) }
    }

    pub(super) fn write(&mut self, target: Lvalue, value: &[Operand]) -> Result {
        let Some(bits) = target.bits else { return self.write_changes(target, value, None) };
        let integer = Lvalue { ty: target.whole, bits: None, ..target };
        let (old, new) = (self.read(integer)?[0], self.code.convert(value, target.ty, target.whole)?[0]);
        let merged = self.code.insert_bits(old, bits, new);
        self.write_changes(integer, &[merged], None)
    }

    /// With `old`, the components that still equal it are left alone: a cast there and back might alter them.
    fn write_changes(&mut self, target: Lvalue, value: &[Operand], old: Option<&[Operand]>) -> Result {
        if let Some(cast) = target.view {
            let view = self.views[&cast];
            let before = self.refresh(view)?;
            self.write_changes(Lvalue { view: None, ..target }, value, old)?;
            let after = self.storage.load(&mut self.code, view.copy)?;
            return self.nested(|this| this.write_changes(view.original, &after, Some(&before)));
        }
        if let Root::PrivateMemory = target.path.root
            && !self.code.dialect.is_dxc
            && !self.code.flow.is_conditional()
            && target.path.lane.get().is_some_and(|lane| self.comes_from_outside(lane))
        {
            return self.code.fail(Error::DYNAMIC_COMPONENT_WRITE);
        }
        if target.ty == target.whole {
            return self.storage.store(&mut self.code, target.path, value);
        }
        // A cast narrows the target to its first components or to the corner of a matrix, or repeats a scalar.
        let (width, whole_width) = match (target.ty, target.whole) {
            (Type::Numeric(part), Type::Numeric(whole)) if part.is_matrix() && whole.is_matrix() => {
                (part.columns.into(), whole.columns.into())
            }
            _ => (1, 1),
        };
        let whole = self.storage.load(&mut self.code, target.path)?;
        let mut all = self.components(&whole, target.whole);
        let old = old.map(|old| self.components(old, target.ty));
        let last = all.len().saturating_sub(1);
        for (index, component) in self.components(value, target.ty).into_iter().enumerate() {
            if !old.as_ref().is_some_and(|old| self.is_same_number(old[index].0, component.0)) {
                all[last.min(index / width * whole_width + index % width)] = component;
            }
        }
        let value = self.code.assemble(&all, target.whole)?;
        self.storage.store(&mut self.code, target.path, &value)
    }

    /// A value's numbers and objects, one by one.
    fn components(&self, value: &[Operand], ty: Type) -> Parts {
        let mut parts = Parts::new();
        self.code.add_parts(&mut parts, value, ty);
        parts.iter().flat_map(|&(part, base)| (0..part.lanes()).map(move |lane| (part.lane(lane), base))).collect()
    }

    fn is_same_number(&self, a: Operand, b: Operand) -> bool {
        let function = self.code.builder.function();
        let (a, b) = (function.lane_source(a), function.lane_source(b));
        a == b || function.constant(a).is_some_and(|a| Some(a) == function.constant(b))
    }

    /// Whether a value is an input or a uniform, conversions aside, so that no pass can make it a constant.
    fn comes_from_outside(&self, value: Operand) -> bool {
        let function = self.code.builder.function();
        let sources = std::iter::successors(Some(function.def(value)), |def| {
            matches!(def.op, Op::FToU | Op::FToS | Op::Bitcast).then(|| function.def(function.args(def)[0]))
        });
        sources.last().is_some_and(|def| matches!(def.op, Op::ConstantLoad | Op::LoadInput))
    }

    /// `float4(a, b) = value`
    pub(super) fn write_parts(&mut self, targets: &[ExprId], value: &[Operand], ty: Type) -> Result {
        let components = self.components(value, ty);
        let mut rest = &components[..];
        for &target in targets {
            let target = self.lvalue(target)?;
            let own = rest.split_off(..self.program.types.components(target.ty) as usize).unwrap_or_default();
            let value = self.code.assemble(own, target.ty)?;
            self.write(target, &value)?;
        }
        Ok(())
    }

    /// Gives an output argument its value. As in FXC, one that is a uniform resource keeps its own.
    pub(super) fn write_out(&mut self, argument: ExprId, value: &[Operand], ty: Type) -> Result {
        let target = self.lvalue(argument)?;
        self.write_out_to(target, value, ty)
    }

    pub(super) fn write_out_to(&mut self, target: Lvalue, value: &[Operand], ty: Type) -> Result {
        if target.path.is_fixed && self.program.types.footprint(target.ty).objects > 0 {
            return Ok(());
        }
        let value = self.code.convert(value, ty, target.ty)?;
        self.write(target, &value)
    }
}
