//! Expressions, evaluated from left to right but for indices.

use super::emitter::convert::Parts;
use super::storage::members::MemberPath;
use super::storage::path::{AccessPath, Root};
use super::{Lowerer, Value};
use crate::ast::*;
use crate::diagnostics::Result;
use crate::types::{Base, Numeric, ObjectKind, Type};
use hilsa_ir::{Op, Operand};
use smallvec::SmallVec;

impl Lowerer<'_> {
    /// The value of a scalar, a vector or an object.
    pub(super) fn operand(&mut self, id: ExprId) -> Result<Operand> {
        Ok(self.value(id)?.first().copied().unwrap_or_default())
    }

    /// The numbers of a call's `count` arguments, in the order in which they are evaluated.
    pub(super) fn argument_order(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let is_backwards = self.code.dialect.flow.evaluates_arguments_backwards;
        (0..count).map(move |turn| if is_backwards { count - 1 - turn } else { turn })
    }

    pub(super) fn base_of(&self, id: ExprId) -> Base {
        self.program[id].ty.numeric().map_or(Base::Uint, |numeric| numeric.base)
    }

    pub(super) fn value(&mut self, id: ExprId) -> Result<Value> {
        let expression = &self.program[id];
        if let (ExprKind::Number(number), Type::Numeric(numeric)) = (expression.kind, expression.ty) {
            return Ok(Value::from_elem(self.code.number(number, numeric), numeric.rows.into()));
        }
        let outer = (self.code.at, self.code.is_literal);
        self.code.stand_at(expression.at);
        self.code.is_literal = expression.is_constant;
        self.code.depth += 1;
        let value = self.nested(|this| this.evaluate(id))?;
        self.code.depth -= 1;
        // What a statement does with the value belongs to the same line.
        self.code.is_literal = outer.1;
        if self.code.depth == 0 {
            self.code.at = outer.0
        } else {
            self.code.stand_at(outer.0)
        }
        Ok(value)
    }

    fn evaluate(&mut self, id: ExprId) -> Result<Value> {
        let program = self.program;
        let Expr { kind, ty, .. } = program[id];
        match kind {
            ExprKind::Error => Err(crate::diagnostics::Reported),
            ExprKind::Omitted => Ok(Value::new()),
            ExprKind::Number(_) | ExprKind::String(_) | ExprKind::Null | ExprKind::Shader(_) => {
                Ok(Value::from_elem(self.code.builder.zero(hilsa_ir::Type::HANDLE), 1))
            }
            ExprKind::Swizzle(whole, components) if !program[whole].ty.numeric().is_some_and(Numeric::is_matrix) => {
                let lanes = components.as_slice().iter().map(|&lane| usize::from(lane));
                Ok(Value::from_elem(self.operand(whole)?.swizzle(lanes), 1))
            }
            ExprKind::Variable(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Contents(_)
            | ExprKind::Element { .. } => {
                let path = self.part(id)?;
                if program.types.is_interface(ty) {
                    self.as_interface(path)
                } else {
                    self.storage.load(&mut self.code, path)
                }
            }
            ExprKind::Convert(from) if program.types.is_interface(ty) => {
                self.path_to(from).and_then(|path| self.as_interface(path))
            }
            ExprKind::Convert(from) if let Some(heap) = self.heap_of(from) => self.descriptor(heap, from, ty),
            ExprKind::Convert(from) => {
                let value = self.value(from)?;
                self.code.convert(&value, program[from].ty, ty)
            }
            ExprKind::Construct(list) => self.construct(&program[list], ty),
            ExprKind::Unary(operator, value) => {
                let base = self.base_of(value);
                Ok(self.value(value)?.into_iter().map(|row| self.code.unary(operator, base, row)).collect())
            }
            ExprKind::Binary(..) | ExprKind::Comma(..) => self.chain(id),
            ExprKind::Conditional(condition, if_true, if_false) => self.conditional([condition, if_true, if_false]),
            ExprKind::ShortCircuit(condition, if_true, if_false) => {
                self.short_circuit(condition, [if_true, if_false], ty)
            }
            ExprKind::Bits(integer, bits) => {
                let integer = self.operand(integer)?;
                Ok(Value::from_elem(self.code.extract_bits(integer, bits, self.base_of(id)), 1))
            }
            ExprKind::Assign(target, value) if self.code.dialect.is_dxc => {
                let (value, target) = (self.value(value)?, self.lvalue(target)?);
                self.write(target, &value)?;
                if target.bits.is_some() { self.read(target) } else { Ok(value) }
            }
            ExprKind::Assign(target, value) => {
                if let ExprKind::Construct(parts) = program[target].kind {
                    let value = self.value(value)?;
                    return self.write_parts(&program[parts], &value, ty).map(|()| value);
                }
                let (target, value) = (self.lvalue(target)?, self.value(value)?);
                self.write(target, &value).map(|()| value)
            }
            ExprKind::Update { operator, target, value, operands, gives_old } => {
                self.update(operator, target, value, operands, gives_old)
            }
            ExprKind::Call(function, arguments) => self.call(function, &program[arguments]),
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(intrinsic, &program[arguments], ty),
            ExprKind::Method(method, arguments) => self.method(method, &program[arguments], ty),
        }
    }

    fn construct(&mut self, list: &[ExprId], ty: Type) -> Result<Value> {
        if self.program.types.is_interface(self.program.types.innermost(ty).0) {
            let each = |&part: &ExprId| Ok(self.path_to(part).and_then(|path| self.as_interface(path))?[0]);
            return list.iter().map(each).collect();
        }
        let mut parts = Parts::new();
        let target = self.program.types.innermost(ty).0.numeric();
        for &part in list {
            match (self.program[part].kind, self.program[part].ty, target) {
                // Straight to the target, so that a literal is rounded only once.
                (ExprKind::Number(number), Type::Numeric(from), Some(to))
                    if !from.is_matrix() && to.base != Base::Double =>
                {
                    parts.push((self.code.number(number, from.with_base(to.base)), Some(to.base)));
                }
                (_, from, _) => {
                    let value = self.value(part)?;
                    self.code.add_parts(&mut parts, &value, from);
                }
            }
        }
        self.code.assemble(&parts, ty)
    }

    /// `a + b + c + ...`, without recursion down its left side.
    fn chain(&mut self, id: ExprId) -> Result<Value> {
        let mut links = SmallVec::<[ExprId; 8]>::new();
        let mut first = id;
        while let ExprKind::Binary(_, left, _) | ExprKind::Comma(left, _) = self.program[first].kind {
            links.push(std::mem::replace(&mut first, left));
        }
        let mut value = self.value(first)?;
        for link in links.into_iter().rev() {
            (self.code.at, self.code.is_literal) = (self.program[link].at, self.program[link].is_constant);
            match self.program[link].kind {
                ExprKind::Binary(operator, _, right) => {
                    let base = self.base_of(right);
                    for (a, b) in value.iter_mut().zip(self.value(right)?) {
                        *a = self.code.binary(operator, base, *a, b)?;
                    }
                }
                ExprKind::Comma(_, right) => value = self.value(right)?,
                _ => {}
            }
        }
        Ok(value)
    }

    /// All three are evaluated, whatever the condition.
    fn conditional(&mut self, [condition, if_true, if_false]: [ExprId; 3]) -> Result<Value> {
        let condition = self.value(condition)?;
        let (a, b) = (self.value(if_true)?, self.value(if_false)?);
        self.code.set_precision(self.base_of(if_true));
        if self.code.dialect.is_dxc && self.program[if_true].ty.numeric().is_none() {
            return Ok(a.into_iter().zip(b).map(|(a, b)| self.code.select_leaf(condition[0], a, b)).collect());
        }
        let conditions = condition.iter().cycle();
        Ok(conditions
            .zip(a.into_iter().zip(b))
            .map(|(&condition, (a, b))| self.code.builder.op(Op::Select, &[condition, a, b]))
            .collect())
    }

    fn short_circuit(&mut self, condition: ExprId, choices: [ExprId; 2], ty: Type) -> Result<Value> {
        let condition = self.operand(condition)?;
        if let Some(holds) = self.code.builder.function().constant_u32(condition) {
            return self.value(choices[usize::from(holds == 0)]);
        }
        // An object cannot come out of a branch.
        if self.program.types.footprint(ty).objects > 0 {
            let (a, b) = (self.value(choices[0])?, self.value(choices[1])?);
            return Ok(a.into_iter().zip(b).map(|(a, b)| self.code.select_leaf(condition, a, b)).collect());
        }
        let result = self.storage.private.allocate_undefined(&mut self.code, ty, false)?;
        let arm = |this: &mut Self, choice| {
            this.arm(false, |this| {
                this.value(choice).and_then(|value| this.storage.store(&mut this.code, result, &value))
            })
        };
        self.code.builder.begin_if(condition, hilsa_ir::Hint::None);
        arm(self, choices[0])?;
        self.code.builder.begin_else();
        arm(self, choices[1])?;
        self.code.builder.end();
        self.storage.load(&mut self.code, result)
    }

    fn update(
        &mut self,
        operator: Binary,
        target: ExprId,
        value: ExprId,
        operands: Numeric,
        gives_old: bool,
    ) -> Result<Value> {
        let (target, right) = if self.code.dialect.is_dxc {
            let right = self.value(value)?;
            (self.lvalue(target)?, right)
        } else {
            (self.lvalue(target)?, self.value(value)?)
        };
        let old = self.read(target)?;
        let mut result = self.code.convert(&old, target.ty, operands.into())?;
        for (a, b) in result.iter_mut().zip(right) {
            *a = self.code.binary(operator, operands.base, *a, b)?;
        }
        let new = self.code.convert(&result, operands.into(), target.ty)?;
        self.write(target, &new)?;
        if gives_old {
            Ok(old)
        } else if target.bits.is_some() {
            self.read(target)
        } else {
            Ok(new)
        }
    }

    /// The path to an expression's value. An rvalue is worked out first, and kept for the path to lead into.
    pub(super) fn path_to(&mut self, id: ExprId) -> Result<AccessPath> {
        self.nested(|this| this.part(id))
    }

    fn part(&mut self, id: ExprId) -> Result<AccessPath> {
        let program = self.program;
        let Expr { kind, ty, .. } = program[id];
        match kind {
            ExprKind::Variable(variable) => self.variable(variable),
            ExprKind::Field(whole, index) => {
                if let Type::Struct(owner) = self.program[whole].ty {
                    self.note_needs(self.program.types[owner].fields[index as usize].attributes);
                }
                self.path_to(whole).and_then(|whole| self.storage.field_of(&mut self.code, whole, index))
            }
            ExprKind::Index(whole, index) => {
                let (whole, index) = if self.code.dialect.flow.evaluates_index_first {
                    let index = self.operand(index)?;
                    (self.path_to(whole)?, index)
                } else {
                    (self.path_to(whole)?, self.operand(index)?)
                };
                let index = self.code.offset_of(index);
                self.storage.element_of(&mut self.code, whole, index)
            }
            ExprKind::Swizzle(whole, components) => {
                let path = self.path_to(whole)?;
                if path.lane.is_none() || components.count == 1 {
                    return Ok(path.swizzled(components));
                }
                let number = self.storage.load(&mut self.code, path)?[0];
                Ok(self.storage.path_to_value(&[number.splat(components.count.into())], ty))
            }
            ExprKind::Contents(buffer) => {
                let is_texture = program.types.object_kind(program[buffer].ty) == Some(ObjectKind::TextureBuffer);
                let (buffer, rules) = (self.operand(buffer)?, self.code.dialect.bindings);
                let handle = self.code.builder.function().def(self.storage.private.origin(&self.code, buffer));
                let is_unbound = handle.op == hilsa_ir::Op::Handle
                    && self.uniforms.resources.is_unbound(hilsa_ir::ResourceId(handle.imm));
                let packing = rules.block_packing(is_texture, is_unbound);
                let is_texture = is_texture && !rules.is_for_vulkan;
                let root = Root::Constants { buffer, packing, is_texture, variable: 0 };
                let contents = (!is_texture).then(|| self.storage.members.type_of(&mut self.code, ty, packing));
                Ok(AccessPath { members: contents.map(MemberPath::new), ..AccessPath::new(root, ty) })
            }
            ExprKind::Intrinsic(crate::intrinsic::Intrinsic::AtAddress, address) => {
                self.at_address(program[address][0], ty)
            }
            ExprKind::Method(crate::intrinsic::Method::Node { .. }, arguments) if matches!(ty, Type::Struct(_)) => {
                self.node_record(&program[arguments], ty)
            }
            ExprKind::Element { resource, address, level } => self.element(resource, address, level, ty),
            ExprKind::Convert(derived) if self.is_upcast(program[derived].ty, ty) => {
                Ok(AccessPath { ty, ..self.path_to(derived)? })
            }
            _ if self.views.contains_key(&id) => Ok(self.views[&id].copy),
            _ => {
                let value = self.value(id)?;
                Ok(self.storage.path_to_value(&value, ty))
            }
        }
    }

    pub(super) fn is_upcast(&self, from: Type, to: Type) -> bool {
        let types = &self.program.types;
        matches!((from, to), (Type::Struct(derived), Type::Struct(base)) if types.derives_from(derived, base))
            && !types.is_interface(to)
    }

    fn element(&mut self, resource: ExprId, address: ExprId, level: Option<ExprId>, ty: Type) -> Result<AccessPath> {
        let kind = self.program.types.object_kind(self.program[resource].ty);
        let resource = self.operand(resource)?;
        let level = level.map(|level| self.operand(level)).transpose()?;
        let address = self.operand(address)?;
        if let Some(kind @ ObjectKind::Typed(dimension, _)) = kind {
            let has_level =
                !kind.is_writable() && dimension != hilsa_ir::Dimension::Buffer || dimension.is_multisampled();
            let level = level.or_else(|| has_level.then(|| self.code.builder.u32(0))).unwrap_or_default();
            return Ok(AccessPath::new(Root::Texel { resource, address, level }, ty));
        }
        // A copy of a read-only element stays a path, so that its arrays are indexed where they are.
        let is_fixed = !kind.is_some_and(ObjectKind::is_writable) && self.program.types.holds_array(ty);
        Ok(AccessPath { is_fixed, ..self.storage.element_of_buffer(&mut self.code, resource, address, ty) })
    }
}
