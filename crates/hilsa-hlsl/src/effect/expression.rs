//! States that depend on an effect's variables: arithmetic on scalars and vectors, and whole variables.

use super::Assembler;
use crate::ast::*;
use crate::intrinsic::Intrinsic;
use crate::source::Result;
use crate::types::{Base, Packing, Shape, Type};
use hilsa_formats::d3d9::ctab;
use hilsa_formats::effect::{Base as Number, Expression, ExpressionOp as Op, Lane, Version};
use hilsa_formats::rdef::{BaseType, TypeClass};

struct Translator<'a, 'b> {
    assembler: &'a mut Assembler<'b>,
    expression: Expression,
    /// Direct3D 9's runtime keeps every number as a float.
    has_only_floats: bool,
}

impl Assembler<'_> {
    /// `wants_floats` if the state takes floats.
    pub(super) fn expression(&mut self, values: &[ExprId], wants_floats: bool) -> Result<Expression> {
        let has_only_floats = self.version == Version::V2_0;
        let mut translator = Translator { assembler: self, expression: Expression::default(), has_only_floats };
        let mut outputs = 0;
        for &value in values {
            let (lanes, base) = (translator.lanes(value)?, translator.base(value));
            for lane in lanes {
                let op = translator
                    .conversion(base, if wants_floats { Base::Float } else { Base::Uint })
                    .unwrap_or(Op::Move);
                translator.expression.code.push((op, vec![lane, Lane::Output(outputs)]));
                outputs += 1;
            }
        }
        Ok(translator.expression)
    }
}

impl Translator<'_, '_> {
    fn base(&self, value: ExprId) -> Base {
        let program = self.assembler.program;
        program.types.innermost(program[value].ty).0.numeric().map_or(Base::Float, |numeric| numeric.base)
    }

    fn conversion(&self, from: Base, to: Base) -> Option<Op> {
        match (from.is_float(), to.is_float()) {
            _ if self.has_only_floats => None,
            (true, false) => Some(Op::FloatToUint),
            (false, true) => Some(if from.is_unsigned() { Op::UintToFloat } else { Op::IntToFloat }),
            _ => None,
        }
    }

    fn emit(&mut self, op: Op, sources: &[Lane]) -> Lane {
        let result = Lane::Temporary(self.expression.code.len() as u32);
        self.expression.code.push((op, [sources, &[result]].concat()));
        result
    }

    fn lanes(&mut self, value: ExprId) -> Result<Vec<Lane>> {
        let (context, at) = (&mut self.assembler.context, self.assembler.program[value].at);
        context.nesting.enter(at, context.messages)?;
        let lanes = self.translate(value);
        let context = &mut self.assembler.context;
        context.nesting.leave();
        lanes?.ok_or_else(|| context.messages.unsupported(at, "this expression is not supported in a state"))
    }

    fn translate(&mut self, value: ExprId) -> Result<Option<Vec<Lane>>> {
        let program = self.assembler.program;
        let Expr { kind, ty, is_constant, .. } = program[value];
        let (base, count) = (self.base(value), program.types.extent(ty).components as usize);
        let is_float = base.is_float() || self.has_only_floats;
        let is_vector = |value: ExprId| program[value].ty.numeric().is_some_and(|numeric| !numeric.is_matrix());
        Ok(match kind {
            _ if is_constant => {
                Some(self.assembler.numbers(value)?.into_iter().map(|number| self.literal(number)).collect())
            }
            ExprKind::Variable(id) => self.input(id),
            _ if !is_vector(value) => None,
            ExprKind::Swizzle(whole, components) if is_vector(whole) => {
                let lanes = self.lanes(whole)?;
                Some(components.as_slice().iter().map(|&lane| lanes[usize::from(lane)]).collect())
            }
            ExprKind::Convert(from) if is_vector(from) => {
                self.converted(from, base)?.map(|lanes| lanes.into_iter().cycle().take(count).collect())
            }
            ExprKind::Construct(parts) if program[parts].iter().all(|&part| is_vector(part)) => {
                let parts: Option<Vec<_>> =
                    program[parts].iter().map(|&part| self.converted(part, base)).collect::<Result<_>>()?;
                parts.map(|parts| parts.concat())
            }
            ExprKind::Unary(Unary::Negate, inner) => {
                Some(self.each(if is_float { Op::Negate } else { Op::IntNegate }, &[inner])?)
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.lanes(left)?, self.lanes(right)?);
                left.into_iter().zip(right).map(|(a, b)| self.binary(operator, base, a, b)).collect()
            }
            ExprKind::Intrinsic(intrinsic, arguments) if is_float => {
                use hilsa_ir::Op::{Cos, Exp2, Fract, Log2, Sin};
                let unary =
                    [(Sin, Op::Sine), (Cos, Op::Cosine), (Fract, Op::Fraction), (Exp2, Op::Exp2), (Log2, Op::Log2)];
                let mut known = unary
                    .map(|(op, own)| (Intrinsic::Lanewise(op), own))
                    .into_iter()
                    .chain([(Intrinsic::Min, Op::Min), (Intrinsic::Max, Op::Max)]);
                known
                    .find(|entry| entry.0 == intrinsic)
                    .map(|entry| self.each(entry.1, &program[arguments]))
                    .transpose()?
            }
            _ => None,
        })
    }

    fn each(&mut self, op: Op, arguments: &[ExprId]) -> Result<Vec<Lane>> {
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.lanes(argument)).collect::<Result<_>>()?;
        Ok((0..arguments[0].len())
            .map(|lane| self.emit(op, &arguments.iter().map(|lanes| lanes[lane]).collect::<Vec<_>>()))
            .collect())
    }

    fn converted(&mut self, value: ExprId, to: Base) -> Result<Option<Vec<Lane>>> {
        let (from, lanes) = (self.base(value), self.lanes(value)?);
        let has_no_form = to == Base::Bool && from != to
            || from == Base::Bool && !self.has_only_floats
            || from.is_float() && !to.is_float() && !to.is_unsigned();
        let convert = |lane| match self.conversion(from, to) {
            Some(op) => self.emit(op, &[lane]),
            None if from.is_float() && !to.is_float() => {
                let fraction = self.emit(Op::Fraction, &[lane]);
                let fraction = self.emit(Op::Negate, &[fraction]);
                self.emit(Op::Add, &[lane, fraction])
            }
            None => lane,
        };
        Ok((!has_no_form).then(|| lanes.into_iter().map(convert).collect()))
    }

    /// `base` is the result's.
    fn binary(&mut self, operator: Binary, base: Base, a: Lane, b: Lane) -> Option<Lane> {
        let is_float = base.is_float() || self.has_only_floats;
        let [add, multiply, negate] =
            if is_float { [Op::Add, Op::Multiply, Op::Negate] } else { [Op::IntAdd, Op::IntMultiply, Op::IntNegate] };
        let (op, a, b) = match operator {
            Binary::Add => (add, a, b),
            Binary::Multiply => (multiply, a, b),
            Binary::Subtract => (add, a, self.emit(negate, &[b])),
            Binary::Divide if base.is_float() => (multiply, a, self.emit(Op::Reciprocal, &[b])),
            Binary::Divide if !is_float && base.is_unsigned() => (Op::UintDivide, a, b),
            Binary::BitAnd if !is_float => (Op::And, a, b),
            Binary::BitOr if !is_float => (Op::Or, a, b),
            Binary::Less if is_float => (Op::Less, a, b),
            Binary::Greater if is_float => (Op::Less, b, a),
            Binary::GreaterEqual if is_float => (Op::GreaterEqual, a, b),
            Binary::LessEqual if is_float => (Op::GreaterEqual, b, a),
            _ => return None,
        };
        Some(self.emit(op, &[a, b]))
    }

    fn literal(&mut self, (base, bits): (Number, u32)) -> Lane {
        self.expression.literals.push(match base {
            Number::Int if self.has_only_floats => (bits as i32 as f32).to_bits(),
            Number::Uint | Number::Bool if self.has_only_floats => (bits as f32).to_bits(),
            _ => bits,
        });
        Lane::Literal(self.expression.literals.len() as u32 - 1)
    }

    /// The lanes of a uniform: of a scalar or vector its own, and of anything larger all of its registers.
    fn input(&mut self, id: VariableId) -> Option<Vec<Lane>> {
        let (program, variable) = (self.assembler.program, &self.assembler.program[id]);
        let (Type::Numeric(numeric), elements) = program.types.innermost(variable.ty) else { return None };
        let (name, inputs) = (self.assembler.text(variable.name), &mut self.expression.inputs);
        let count = program.types.size(variable.ty, Packing::Registers).div_ceil(16);
        let next = inputs.last().map_or(0, |last| last.register.saturating_add(last.count));
        let register = inputs.iter().find(|input| input.name == name).map_or(next, |input| input.register);
        if register == next {
            let class = match numeric.shape {
                Shape::Scalar => TypeClass::Scalar,
                Shape::Vector => TypeClass::Vector,
                Shape::Matrix if numeric.is_packed_by_columns() => TypeClass::ColumnMajorMatrix,
                Shape::Matrix => TypeClass::RowMajorMatrix,
            };
            let base = [
                BaseType::FLOAT,
                BaseType::INT,
                if self.has_only_floats { BaseType::INT } else { BaseType::UINT },
                BaseType::BOOL,
            ][super::variables::number_type(numeric.base) as usize - 1];
            let ty = ctab::Type {
                class,
                base,
                rows: numeric.rows.into(),
                columns: numeric.columns.into(),
                elements: elements.unwrap_or(1).try_into().ok()?,
                members: Vec::new(),
            };
            inputs.push(ctab::Constant {
                name: name.into(),
                set: ctab::RegisterSet::Float,
                register,
                count: count.try_into().ok()?,
                is_explicit: false,
                ty,
                default: None,
            });
        }
        let lanes = if numeric.is_matrix() || elements.is_some() { 4 * count } else { numeric.columns.into() };
        matches!(variable.storage, Storage::Uniform(_))
            .then(|| (0..lanes).map(|lane| Lane::Input(4 * u32::from(register) + lane)).collect())
    }
}
