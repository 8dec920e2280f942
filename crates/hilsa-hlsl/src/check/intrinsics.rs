//! Typing calls of intrinsics.

use super::{Arguments, Checker};
use crate::ast::*;
use crate::dialect::NumberRules;
use crate::intrinsic::*;
use crate::symbol::Symbol;
use crate::types::{Base, Numeric, NumericClass, ObjectKind, Type};
use hilsa_ir::Op;
use hilsa_ir::source::Position;

/// What one argument must be.
#[derive(Clone, Copy)]
pub(super) enum Parameter {
    In(Type),
    /// Receives a value of this type.
    Out(Type),
    /// Of any type, and not converted.
    Any,
}

pub(super) type Parameters = smallvec::SmallVec<[Parameter; 6]>;

impl OperandTypes {
    fn base(self, given: Base) -> Option<Base> {
        Some(match (self, given.concrete()) {
            (Self::Exactly(base), _) => base,
            (Self::Word, base) if base == Base::Bool || base.bytes() != 4 => return None,
            (Self::HalfWord, _) if given == Base::LiteralInt => Base::Int16,
            (Self::HalfWord, _) if given == Base::LiteralFloat => Base::Float16,
            (Self::HalfWord, base) if base.bytes() != 2 => return None,
            (Self::Float, Base::Double) => Base::Float,
            (Self::Float | Self::FloatOrDouble, base) if !base.is_float() => Base::Float,
            (Self::Integer, base) if base.is_float() => Base::Uint,
            (_, Base::Bool) => Base::Int,
            (_, base) => base,
        })
    }
}

fn is_pure(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    match intrinsic {
        Lanewise(op) => op.effect() == hilsa_ir::Effect::Pure,
        Fwidth | Clip | Print | Abort | Barrier(_) | SampleCount | SamplePosition | FullyMapped | NonUniform
        | Noise => false,
        Wave(_) | Packed(_) | Ray(_) | SetMeshSize | DispatchMesh | ScopedBarrier | RemainingRecursionLevels => false,
        _ => !matches!(intrinsic, Evaluate(_) | Texture(..)),
    }
}

impl Checker<'_> {
    pub(super) fn call_intrinsic(
        &mut self,
        definition: Definition,
        name: Symbol,
        _explicit: &[crate::types::TemplateArgument],
        arguments: &[ExprId],
        at: Position,
    ) -> ExprId {
        let Definition { mut intrinsic, signature } = definition;
        if let Intrinsic::Logical(operator) = intrinsic {
            return self.logical_intrinsic(operator, name, arguments, at);
        }
        if self.dialect.is_dxc
            && let Some(literal) = self.intrinsic_of_literals(intrinsic, arguments, at)
        {
            return literal;
        }
        let whole_arguments = self.atomic_arguments(intrinsic, arguments).or_else(|| self.large_literals(arguments));
        let arguments = whole_arguments.as_deref().unwrap_or(arguments);
        let numerics: Option<smallvec::SmallVec<[Numeric; 4]>> =
            arguments.iter().map(|&argument| self.numeric(argument)).collect();
        let rules = self.dialect.numbers;
        let typing = match (intrinsic, signature, numerics.as_deref()) {
            (Intrinsic::Mul, _, Some([a, b])) if a.class == NumericClass::Scalar || b.class == NumericClass::Scalar => {
                return self.binary(Binary::Multiply, arguments[0], arguments[1], at);
            }
            (Intrinsic::Reinterpret, _, Some([_, _, _])) if self.symbols[name] == *"asuint" => {
                intrinsic = Intrinsic::SplitDouble;
                numerics.as_deref().and_then(|numerics| special(rules, intrinsic, numerics))
            }
            (Intrinsic::Print | Intrinsic::Abort, ..) => {
                Some((arguments.iter().map(|_| Parameter::Any).collect(), Type::Void))
            }
            (Intrinsic::Texture(..), ..) => self.texture_lookup(intrinsic, arguments),
            (_, Signature::Model6, _) => self.model_6_typing(intrinsic, arguments),
            (Intrinsic::Atomic(interlocked), _, Some([target, ..])) if self.dialect.is_dxc => {
                atomic_of_destination(interlocked, *target, arguments.len())
            }
            (Intrinsic::Sign, _, Some([value])) if self.dialect.is_dxc && value.base.is_unsigned() => {
                Some(([Parameter::Any][..].into(), value.with_base(Base::Uint).into()))
            }
            (_, Signature::Special, Some(numerics)) => special(rules, intrinsic, numerics),
            (_, Signature::Uniform { count, types, classes, result_type }, Some(numerics))
                if numerics.len() == count.into() =>
            {
                common(rules, numerics, types, classes)
                    .map(|ty| (numerics.iter().map(|_| Parameter::In(ty.into())).collect(), result(ty, result_type)))
            }
            _ => None,
        };
        let Some((list, ty)) = typing.and_then(|(parameters, ty)| Some((self.pass(arguments, &parameters, at)?, ty)))
        else {
            return self.no_overload(name, arguments, at);
        };
        if let Intrinsic::Atomic(interlocked) | Intrinsic::FloatAtomic(interlocked) = intrinsic {
            intrinsic = Intrinsic::Atomic(interlocked);
            self.mark_written(arguments[0], false);
        }
        if matches!(intrinsic, Intrinsic::Lanewise(Op::F32ToF16)) && self.dialect.intrinsics.packs_nearest_half {
            intrinsic = Intrinsic::Lanewise(Op::F32ToNearestF16);
        }
        let kind = ExprKind::Intrinsic(intrinsic, self.program.expression_list(&list));
        self.add(kind, ty, at, is_pure(intrinsic) && self.all_are_constant(&list))
    }

    /// A float that an atomic works with becomes an integer first, whatever the destination's sign. In DXC that is
    /// signed only for a minimum or a maximum.
    fn atomic_arguments(&mut self, intrinsic: Intrinsic, arguments: &[ExprId]) -> Option<Arguments> {
        use hilsa_ir::Atomic::{Exchange, SMax, SMin};
        let Intrinsic::Atomic(interlocked) = intrinsic else { return None };
        let [target, value] = [self.numeric(*arguments.first()?)?.base, self.numeric(*arguments.get(1)?)?.base];
        let base = match (interlocked.operation(), self.dialect.is_dxc) {
            _ if !value.is_float() => return None,
            (_, true) if !matches!(target, Base::Int | Base::Uint) => return None,
            (Exchange, false) => return None,
            (SMin | SMax, true) | (_, false) => Base::Int,
            _ => Base::Uint,
        };
        let mut arguments = Arguments::from(arguments);
        arguments[1] = self.with_base(arguments[1], base);
        Some(arguments)
    }

    /// The arguments converted to their parameters; `None` if they do not fit.
    pub(super) fn pass(&mut self, arguments: &[ExprId], parameters: &[Parameter], at: Position) -> Option<Arguments> {
        let fits = |(&argument, parameter): (&ExprId, &Parameter)| match *parameter {
            Parameter::In(ty) => self.program.types.converts(self.program[argument].ty, ty),
            Parameter::Out(ty) => self.program.types.converts(ty, self.program[argument].ty),
            Parameter::Any => true,
        };
        if arguments.len() != parameters.len() || !arguments.iter().zip(parameters).all(fits) {
            return None;
        }
        let pass_one = |(&argument, parameter): (&ExprId, &Parameter)| match *parameter {
            Parameter::In(ty) => self.coerce_at(at, argument, ty),
            Parameter::Out(_) => {
                self.mark_written(argument, true);
                argument
            }
            Parameter::Any => argument,
        };
        Some(arguments.iter().zip(parameters).map(pass_one).collect())
    }

    fn texture_lookup(&mut self, intrinsic: Intrinsic, arguments: &[ExprId]) -> Option<(Parameters, Type)> {
        let Intrinsic::Texture(dimension, lookup) = intrinsic else { return None };
        let sampler = Parameter::In(self.program.types.plain_object(ObjectKind::Sampler(Some(dimension))));
        let coordinates = Parameter::In(Numeric::lanes(Base::Float, dimension.space_lanes()).into());
        let parameters = match (lookup, arguments.len()) {
            (Lookup::Plain, 2) => [sampler, coordinates][..].into(),
            (Lookup::Plain | Lookup::Gradient, _) => [sampler, coordinates, coordinates, coordinates][..].into(),
            _ => [sampler, Parameter::In(Type::FLOAT4)][..].into(),
        };
        Some((parameters, Type::FLOAT4))
    }
}

fn common(rules: NumberRules, numerics: &[Numeric], types: OperandTypes, classes: OperandClasses) -> Option<Numeric> {
    let base = types.base(numerics.iter().map(|numeric| numeric.base).reduce(rules.common_base)?)?;
    let has = |shape| numerics.iter().any(|numeric| numeric.class == shape);
    if has(NumericClass::Matrix) && (has(NumericClass::Vector) || classes != OperandClasses::Any) {
        return None;
    }
    // Only a scalar is spread: a `float1` cuts the other arguments down.
    let least = |a: Numeric, b: Numeric| match (a.class, b.class) {
        (_, NumericClass::Scalar) => a,
        (NumericClass::Scalar, _) => b,
        _ => Numeric { rows: a.rows.min(b.rows), columns: a.columns.min(b.columns), ..a },
    };
    let shape = numerics.iter().copied().reduce(least)?;
    Some(match classes {
        OperandClasses::Any => shape.with_base(base),
        OperandClasses::Vectors => Numeric::lanes(base, shape.count()),
        OperandClasses::Lanes(lanes) if shape.class == NumericClass::Vector && shape.columns < lanes => return None,
        OperandClasses::Lanes(lanes) => Numeric::lanes(base, lanes.into()),
    })
}

fn result(ty: Numeric, result_type: ResultType) -> Type {
    match result_type {
        ResultType::Same => ty.into(),
        ResultType::Each(base) => ty.with_base(base).into(),
        ResultType::Scalar => Numeric::scalar(ty.base).into(),
        ResultType::Bool => Type::BOOL,
        ResultType::Nothing => Type::Void,
    }
}

fn special(rules: NumberRules, intrinsic: Intrinsic, given: &[Numeric]) -> Option<(Parameters, Type)> {
    use Parameter::{Any, In, Out};
    let typed = |parameters: &[Parameter], result: Type| Some((parameters.into(), result));
    let floats =
        |count: usize, classes| common(rules, given.get(..count)?, OperandTypes::Float, classes).map(Type::from);
    let lanes = |base, lanes| Type::from(Numeric::lanes(base, lanes));
    match (intrinsic, given) {
        (Intrinsic::Mul, &[a, b]) => product(rules, a, b),
        (Intrinsic::Transpose, &[matrix]) if matrix.class != NumericClass::Vector => {
            let transposed = Numeric { rows: matrix.columns, columns: matrix.rows, ..matrix.plain() };
            typed(&[Any], transposed.into())
        }
        (Intrinsic::Determinant, &[matrix]) if matrix.class != NumericClass::Vector => {
            let (base, size) = (OperandTypes::Float.base(matrix.base)?, matrix.rows.min(matrix.columns));
            typed(&[In(Numeric::matrix(base, size, size).into())], Numeric::scalar(base).into())
        }
        (Intrinsic::Refract, [_, _, ratio]) if !ratio.is_matrix() => {
            let ty = common(rules, &given[..2], OperandTypes::Float, OperandClasses::Vectors)?;
            typed(&[In(ty.into()), In(ty.into()), In(Numeric::scalar(ty.base).into())], ty.into())
        }
        (Intrinsic::Lit, _) if given.iter().all(|numeric| numeric.count() == 1) => {
            let is_half = given.iter().map(|numeric| numeric.base).reduce(rules.common_base) == Some(Base::Float16);
            let base = if is_half { Base::Float16 } else { Base::Float };
            typed(&[In(lanes(base, 1)); 3], lanes(base, 4))
        }
        (Intrinsic::Sincos, _) => {
            floats(1, OperandClasses::Any).and_then(|ty| typed(&[In(ty), Out(ty), Out(ty)], Type::Void))
        }
        // This is worked out on the bits of a 32-bit float.
        (Intrinsic::Frexp, [value, _]) if value.base == Base::Float16 => {
            let ty = value.with_base(Base::Float).into();
            typed(&[In(ty), Out(ty)], ty)
        }
        (Intrinsic::Modf | Intrinsic::Frexp, _) => {
            floats(1, OperandClasses::Any).and_then(|ty| typed(&[In(ty), Out(ty)], ty))
        }
        (Intrinsic::SplitDouble, [value, ..]) => {
            let half = Out(value.with_base(Base::Uint).into());
            typed(&[In(value.with_base(Base::Double).into()), half, half], Type::Void)
        }
        (Intrinsic::Msad4, _) => typed(&[1, 2, 4].map(|count| In(lanes(Base::Uint, count))), lanes(Base::Uint, 4)),
        (Intrinsic::Barrier(_), _) => typed(&[], Type::Void),
        (Intrinsic::SampleCount, _) => typed(&[], Numeric::vector(Base::Uint, 1).into()),
        (Intrinsic::SamplePosition, _) => typed(&[In(Type::INT)], lanes(Base::Float, 2)),
        (Intrinsic::Evaluate(op), [value, ..]) => match op {
            Op::EvalCentroid => typed(&[Any], value.plain().into()),
            Op::EvalSample => typed(&[Any, In(Type::UINT)], value.plain().into()),
            _ => typed(&[Any, In(lanes(Base::Int, 2))], value.plain().into()),
        },
        (Intrinsic::Atomic(interlocked), [target, value, ..]) if target.count() == 1 => {
            let is_exchange = interlocked.operation() == hilsa_ir::Atomic::Exchange;
            let base = Some(target.base)
                .filter(|&base| matches!(base, Base::Int | Base::Uint) || is_exchange && base == Base::Float)?;
            let base = if is_exchange {
                value.base.concrete()
            } else if value.base == Base::Uint {
                Base::Uint
            } else {
                base
            };
            Some((atomic_parameters(Any, interlocked, base, given.len()), Type::Void))
        }
        (Intrinsic::TessFactors(factors), _) => {
            let (edges, scales, insides) = match factors.patch {
                TessPatch::Isoline => {
                    return typed(&[In(Type::FLOAT), In(Type::FLOAT), Out(Type::FLOAT), Out(Type::FLOAT)], Type::Void);
                }
                TessPatch::Triangle => (3, 1, 1),
                TessPatch::Quad => (4, 1, 2),
                TessPatch::QuadAxes => (4, 2, 2),
            };
            let [edges, scales, insides] = [edges, scales, insides].map(|count| lanes(Base::Float, count));
            typed(&[In(edges), In(scales), Out(edges), Out(insides), Out(insides)], Type::Void)
        }
        _ => None,
    }
}

/// In DXC an atomic has the type of its destination, whatever it is given.
fn atomic_of_destination(interlocked: Interlocked, target: Numeric, given: usize) -> Option<(Parameters, Type)> {
    let is_exchange = interlocked.operation() == hilsa_ir::Atomic::Exchange;
    let is_integer = matches!(target.base, Base::Int | Base::Uint | Base::Int64 | Base::Uint64);
    (target.count() == 1 && (is_integer || is_exchange && matches!(target.base, Base::Float | Base::Half)))
        .then(|| (atomic_parameters(Parameter::Any, interlocked, target.base, given), Type::Void))
}

pub(super) fn atomic_parameters(first: Parameter, interlocked: Interlocked, base: Base, given: usize) -> Parameters {
    use hilsa_ir::Atomic::{CompareExchange, Exchange};
    let base = match base {
        Base::Bool => Base::Uint,
        Base::Double => Base::Float,
        other => other,
    };
    let ty = Numeric::scalar(base).into();
    let mut parameters: Parameters = [first][..].into();
    parameters.extend((0..interlocked.inputs()).map(|_| Parameter::In(ty)));
    match interlocked {
        Interlocked::Update(operation) if given > 2 || matches!(operation, Exchange | CompareExchange) => {
            parameters.push(Parameter::Out(ty));
        }
        _ => {}
    }
    parameters
}

/// `mul` of vectors and matrices, each cut to the size that they share.
fn product(rules: NumberRules, a: Numeric, b: Numeric) -> Option<(Parameters, Type)> {
    let base = OperandTypes::Number.base((rules.common_base)(a.base, b.base))?;
    let inner = a.columns.min(if b.is_matrix() { b.rows } else { b.columns });
    let left = Numeric { columns: inner, ..a.with_base(base) };
    let right = if b.is_matrix() { Numeric::matrix(base, inner, b.columns) } else { Numeric::vector(base, inner) };
    let result = match (a.is_matrix(), b.is_matrix()) {
        (false, false) => Numeric::scalar(base),
        (false, true) => Numeric::vector(base, b.columns),
        (true, false) => Numeric::vector(base, a.rows),
        (true, true) => Numeric::matrix(base, a.rows, b.columns),
    };
    Some(([Parameter::In(left.into()), Parameter::In(right.into())][..].into(), result.into()))
}
