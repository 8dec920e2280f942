//! Typing the methods of resources and streams.

use super::Checker;
use super::intrinsics::{Parameter, atomic_parameters};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Error;
use crate::intrinsic::{Interlocked, Method, slot};
use crate::symbol::Symbol;
use crate::types::{Access, Base, Numeric, Object, ObjectKind, Type};
use Parameter::{In, Out};
use hilsa_ir::source::Position;
use hilsa_ir::{Atomic, Dimension, Op};
use smallvec::SmallVec;

/// One way to call a method. Each parameter comes with its index among the arguments of [`ExprKind::Method`].
struct Overload {
    method: Method,
    parameters: SmallVec<[(usize, Parameter); 8]>,
    /// How many of them cannot be left out.
    required: usize,
    result: Type,
}

impl Overload {
    fn new(method: Method, parameters: &[Parameter], result: Type) -> Self {
        Self { method, parameters: (1..).zip(parameters.iter().copied()).collect(), required: parameters.len(), result }
    }

    fn require(&mut self, place: usize, parameter: Parameter) {
        self.parameters.push((place, parameter));
        self.required += 1;
    }

    fn allow(mut self, place: usize, parameter: Parameter) -> Self {
        self.parameters.push((place, parameter));
        self
    }
}

fn lanes(base: Base, lanes: usize) -> Type {
    Numeric::lanes(base, lanes).into()
}

/// The channel of `Gather`, `GatherRed` and their like, from what follows `Gather` or `GatherCmp`.
fn channel(suffix: &str) -> Option<u8> {
    ["Red", "Green", "Blue", "Alpha"]
        .iter()
        .position(|&name| name == suffix)
        .map(|channel| channel as u8)
        .or(suffix.is_empty().then_some(0))
}

/// The two kinds of sampler.
#[derive(Clone, Copy)]
struct SamplerTypes {
    plain: Type,
    comparison: Type,
}

fn sampling(
    name: &str,
    dimension: Dimension,
    texel: Type,
    base: Base,
    samplers: SamplerTypes,
    given: usize,
) -> Option<Overload> {
    let (op, compares, rest) = match (name.strip_prefix("Sample"), name.strip_prefix("Gather")) {
        (Some("" | "Bias"), _) => (Op::Sample, false, ""),
        (Some("Cmp"), _) => (Op::Sample, true, ""),
        (Some("Level"), _) => (Op::SampleLevel, false, ""),
        (Some("CmpLevelZero"), _) => (Op::SampleLevel, true, ""),
        (Some("Grad"), _) => (Op::SampleGrad, false, ""),
        (_, Some(rest)) if dimension.size_lanes() - usize::from(dimension.is_array()) == 2 => {
            (Op::Gather, rest.starts_with("Cmp"), rest.strip_prefix("Cmp").unwrap_or(rest))
        }
        _ => return None,
    };
    let result = match op {
        Op::Gather => lanes(base, 4),
        _ if compares => Type::FLOAT,
        _ => texel,
    };
    let sampler = In(if compares { samplers.comparison } else { samplers.plain });
    let coordinates = In(lanes(Base::Float, dimension.coordinate_lanes()));
    let mut overload = Overload::new(Method::Sample(op, channel(rest)?), &[sampler, coordinates], result);
    if compares {
        Some(()).filter(|()| dimension != Dimension::Texture3D)?;
        overload.require(slot::COMPARAND, In(Type::FLOAT));
    } else if op == Op::SampleGrad {
        overload.require(slot::LEVEL, In(lanes(Base::Float, dimension.space_lanes())));
        overload.require(slot::GRADIENT_Y, In(lanes(Base::Float, dimension.space_lanes())));
    } else if op == Op::SampleLevel || name == "SampleBias" {
        overload.require(slot::LEVEL, In(Type::FLOAT));
    }
    let has_four_offsets = !rest.is_empty() && given >= overload.required + 4;
    let offsets = if dimension.is_cube() { 0 } else { 1 + 3 * usize::from(has_four_offsets) };
    for index in 0..offsets {
        overload = overload.allow(slot::OFFSET + index, In(lanes(Base::Int, dimension.space_lanes())));
    }
    if matches!(op, Op::Sample | Op::SampleGrad) {
        overload = overload.allow(slot::CLAMP, In(Type::FLOAT));
    }
    Some(overload.allow(slot::STATUS, Out(Type::UINT)))
}

fn dimensions(results: usize, level: bool) -> Overload {
    let mut overload = Overload::new(Method::Dimensions, &[In(Type::UINT)][..level.into()], Type::Void);
    (0..results + usize::from(level)).for_each(|index| overload.require(2 + index, Out(Type::UINT)));
    overload
}

fn typed(name: &str, object: Object, base: Base, samplers: SamplerTypes, given: usize) -> Option<Overload> {
    let ObjectKind::Typed(dimension, access) = object.kind else { return None };
    let is_multisampled = dimension.is_multisampled();
    let has_levels = access == Access::Read && dimension != Dimension::Buffer && !is_multisampled;
    match name {
        "Load" if !dimension.is_cube() => {
            let address = In(lanes(Base::Int, dimension.coordinate_lanes() + usize::from(has_levels)));
            let mut overload = Overload::new(Method::Load, &[address], object.element);
            if is_multisampled {
                overload.require(2, In(Type::INT));
            }
            if has_levels || is_multisampled {
                overload = overload.allow(3, In(lanes(Base::Int, dimension.space_lanes())));
            }
            Some(overload.allow(4, Out(Type::UINT)))
        }
        "GetDimensions" => {
            let results = dimension.size_lanes() + usize::from(is_multisampled);
            Some(dimensions(results, has_levels && given > results))
        }
        "GetSamplePosition" if is_multisampled => {
            Some(Overload::new(Method::SamplePosition, &[In(Type::INT)], lanes(Base::Float, 2)))
        }
        "CalculateLevelOfDetail" | "CalculateLevelOfDetailUnclamped" if has_levels => {
            let parameters = [In(samplers.plain), In(lanes(Base::Float, dimension.space_lanes()))];
            Some(Overload::new(
                Method::LevelOfDetail { is_clamped: !name.ends_with("Unclamped") },
                &parameters,
                Numeric::vector(Base::Float, 1).into(),
            ))
        }
        _ if has_levels => sampling(name, dimension, object.element, base, samplers, given),
        _ => None,
    }
}

fn structured(name: &str, access: Access, element: Type) -> Option<Overload> {
    let counter = |op| Overload::new(Method::Counter(op), &[], Type::UINT);
    Some(match (name, access) {
        ("GetDimensions", _) => dimensions(2, false),
        ("Append", Access::Append) => Overload::new(Method::Append, &[In(element)], Type::Void),
        ("Consume", Access::Consume) => Overload::new(Method::Consume, &[], element),
        (_, Access::Append | Access::Consume) => return None,
        ("Load", _) => Overload::new(Method::Load, &[In(Type::INT)], element).allow(4, Out(Type::UINT)),
        (_, Access::Read) => return None,
        ("IncrementCounter", _) => counter(Op::CounterIncrement),
        ("DecrementCounter", _) => counter(Op::CounterDecrement),
        _ => return None,
    })
}

/// `value` is the type of the second argument's numbers, which gives an atomic its sign.
fn raw(name: &str, access: Access, value: Option<Base>, given: usize) -> Option<Overload> {
    let words =
        |suffix: &str| Some(lanes(Base::Uint, 1 + ["", "2", "3", "4"].iter().position(|&known| known == suffix)?));
    if name == "GetDimensions" {
        Some(dimensions(1, false))
    } else if let Some(suffix) = name.strip_prefix("Load") {
        Some(Overload::new(Method::Load, &[In(Type::UINT)], words(suffix)?).allow(4, Out(Type::UINT)))
    } else if access == Access::Read {
        None
    } else if let Some(suffix) = name.strip_prefix("Store") {
        Some(Overload::new(Method::Store, &[In(Type::UINT), In(words(suffix)?)], Type::Void))
    } else {
        let interlocked = Interlocked::named(name)?;
        let base = match (interlocked.operation(), value?.concrete()) {
            (Atomic::Exchange, base) => base,
            (Atomic::SMin | Atomic::SMax, base) if !base.is_unsigned() => Base::Int,
            (_, Base::Int) => Base::Int,
            _ => Base::Uint,
        };
        Some(Overload::new(
            Method::Atomic(interlocked),
            &atomic_parameters(In(Type::UINT), interlocked, base, given),
            Type::Void,
        ))
    }
}

impl Checker<'_> {
    pub(super) fn resource_method(
        &mut self,
        this: ExprId,
        object: Object,
        name: Symbol,
        _explicit: &[crate::types::TemplateArgument],
        arguments: &[ExprId],
        at: Position,
    ) -> ExprId {
        let types = &mut self.program.types;
        let samplers = SamplerTypes {
            plain: types.plain_object(ObjectKind::Sampler(None)),
            comparison: types.plain_object(ObjectKind::ComparisonSampler),
        };
        let (text, given) = (&self.symbols[name], arguments.len());
        let overload = match (object.kind, text) {
            (ObjectKind::Typed(..), _) => {
                typed(text, object, self.program.types.texel_base(object.element).base, samplers, given)
            }
            (ObjectKind::Structured(access), _) => structured(text, access, object.element),
            (ObjectKind::Raw(access), _) => raw(
                text,
                access,
                arguments.get(1).and_then(|&value| self.numeric(value)).map(|value| value.base),
                given,
            ),
            (ObjectKind::Stream(_), "Append") => Some(Overload::new(Method::Append, &[In(object.element)], Type::Void)),
            (ObjectKind::Stream(_), "RestartStrip") => Some(Overload::new(Method::RestartStrip, &[], Type::Void)),
            _ => None,
        };
        let Some(overload) = overload else {
            return self.reject(at, Error::no_such_resource_method(self.type_name(self.program[this].ty), text));
        };
        let parameters: SmallVec<[Parameter; 8]> =
            overload.parameters.iter().take(given.max(overload.required)).map(|entry| entry.1).collect();
        let Some(passed) = self.pass(arguments, &parameters, at) else { return self.no_overload(name, arguments, at) };
        let mut list = [self.add(ExprKind::Omitted, Type::Void, at, false); slot::COUNT];
        list[0] = this;
        overload.parameters.iter().zip(&passed).for_each(|(&(place, _), &argument)| list[place] = argument);
        let kind = ExprKind::Method(overload.method, self.program.expression_list(&list));
        self.add(kind, overload.result, at, false)
    }
}
