//! Typing the methods of resources and streams.

use super::Checker;
use super::intrinsics::{Parameter, atomic_parameters};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Error;
use crate::intrinsic::{Interlocked, Method, slot};
use crate::symbol::Symbol;
use crate::types::{Access, Base, Numeric, Object, ObjectKind, TemplateArgument, Type};
use Parameter::{In, Out};
use hilsa_ir::source::Position;
use hilsa_ir::{Atomic, Dimension, Op};
use smallvec::SmallVec;

/// One way to call a method. Each parameter comes with its index among the arguments of [`ExprKind::Method`].
pub(super) struct Overload {
    method: Method,
    parameters: SmallVec<[(usize, Parameter); 8]>,
    /// How many of them cannot be left out.
    required: usize,
    result: Type,
}

impl Overload {
    pub fn new(method: Method, parameters: &[Parameter], result: Type) -> Self {
        Self { method, parameters: (1..).zip(parameters.iter().copied()).collect(), required: parameters.len(), result }
    }

    fn require(&mut self, place: usize, parameter: Parameter) {
        self.parameters.push((place, parameter));
        self.required += 1;
    }

    pub fn allow(mut self, place: usize, parameter: Parameter) -> Self {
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

/// What decides among a texture's methods, besides the name.
#[derive(Clone, Copy)]
struct TextureCall {
    sampler: Type,
    comparison_sampler: Type,
    /// The type of the first argument, and how many there are.
    first: Type,
    given: usize,
    /// Shader model 6 has more methods.
    is_dxc: bool,
}

fn sampling(name: &str, dimension: Dimension, texel: Type, base: Base, call: TextureCall) -> Option<Overload> {
    let (op, compares, rest) = match (name.strip_prefix("Sample"), name.strip_prefix("Gather")) {
        (Some("" | "Bias"), _) => (Op::Sample, false, ""),
        (Some("Cmp"), _) => (Op::Sample, true, ""),
        (Some("Level"), _) => (Op::SampleLevel, false, ""),
        (Some("CmpLevelZero"), _) => (Op::SampleLevel, true, ""),
        (Some("Grad"), _) => (Op::SampleGrad, false, ""),
        (Some("CmpBias"), _) if call.is_dxc => (Op::Sample, true, ""),
        (Some("CmpLevel"), _) if call.is_dxc => (Op::SampleLevel, true, ""),
        (Some("CmpGrad"), _) if call.is_dxc => (Op::SampleGrad, true, ""),
        (_, Some("Raw")) if call.is_dxc && dimension.space_lanes() == 2 && base.is_unsigned() => {
            (Op::Gather, false, "")
        }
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
    let sampler = In(if compares { call.comparison_sampler } else { call.sampler });
    let coordinates = In(lanes(Base::Float, dimension.coordinate_lanes()));
    let method = if name == "GatherRaw" { Method::GatherRaw } else { Method::Sample(op, channel(rest)?) };
    let mut overload = Overload::new(method, &[sampler, coordinates], result);
    if compares {
        Some(()).filter(|()| dimension != Dimension::Texture3D)?;
        overload.require(slot::COMPARAND, In(Type::FLOAT));
    }
    if op == Op::SampleGrad {
        overload.require(slot::LEVEL, In(lanes(Base::Float, dimension.space_lanes())));
        overload.require(slot::GRADIENT_Y, In(lanes(Base::Float, dimension.space_lanes())));
    } else if name.ends_with("Level") || name.ends_with("Bias") {
        overload.require(slot::LEVEL, In(Type::FLOAT));
    }
    let has_four_offsets = !rest.is_empty() && call.given >= overload.required + 4;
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

fn typed(name: &str, object: Object, base: Base, call: TextureCall) -> Option<Overload> {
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
            if has_levels || is_multisampled && access == Access::Read {
                overload = overload.allow(3, In(lanes(Base::Int, dimension.space_lanes())));
            }
            Some(overload.allow(4, Out(Type::UINT)))
        }
        "GetDimensions" => {
            let results = dimension.size_lanes() + usize::from(is_multisampled);
            Some(dimensions(results, has_levels && call.given > results))
        }
        "GetSamplePosition" if is_multisampled => {
            Some(Overload::new(Method::SamplePosition, &[In(Type::INT)], lanes(Base::Float, 2)))
        }
        "CalculateLevelOfDetail" | "CalculateLevelOfDetailUnclamped" if has_levels => {
            let compares = call.is_dxc && call.first == call.comparison_sampler;
            let parameters =
                [In(if compares { call.first } else { call.sampler }), In(lanes(Base::Float, dimension.space_lanes()))];
            Some(Overload::new(
                Method::LevelOfDetail { is_clamped: !name.ends_with("Unclamped") },
                &parameters,
                if call.is_dxc { Type::FLOAT } else { Numeric::vector(Base::Float, 1).into() },
            ))
        }
        _ if has_levels => sampling(name, dimension, object.element, base, call),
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

/// The atomics of a raw buffer in DXC, whose names say how wide they are. A literal of 32 bits is unsigned, unless it is negated.
fn raw_atomic(name: &str, value: Base, given: usize) -> Option<Overload> {
    let is_signed = !value.is_unsigned() && !matches!(value, Base::LiteralInt | Base::Bool);
    let (interlocked, base) = match (Interlocked::of_floats(name), name.strip_suffix("64")) {
        (Some(interlocked), _) => (interlocked, Base::Float),
        _ if name == "InterlockedExchangeFloat" => (Interlocked::Update(Atomic::Exchange), Base::Float),
        (_, Some(stem)) => {
            (Interlocked::named(stem)?, if is_signed || value == Base::LiteralInt { Base::Int64 } else { Base::Uint64 })
        }
        _ => {
            let interlocked = Interlocked::named(name)?;
            let has_sign = is_signed && matches!(interlocked.operation(), Atomic::SMin | Atomic::SMax);
            (interlocked, if has_sign { Base::Int } else { Base::Uint })
        }
    };
    let parameters = atomic_parameters(In(Type::UINT), interlocked, base, given);
    Some(Overload::new(Method::Atomic(interlocked), &parameters, Type::Void))
}

impl Checker<'_> {
    /// DXC's `Load<T>` and `Store<T>`. A store takes `T` from its value if it is not given.
    fn templated(&mut self, name: &str, explicit: &[TemplateArgument], arguments: &[ExprId]) -> Option<Overload> {
        let ty = match (explicit, arguments) {
            (&[TemplateArgument::Type(ty)], _) => ty,
            ([], &[_, value]) if name == "Store" => match self.program[value].ty {
                Type::Numeric(numeric) => Numeric { base: numeric.base.concrete(), ..numeric }.into(),
                ty => ty,
            },
            _ => return None,
        };
        match name {
            _ if self.program.types.footprint(ty).objects > 0 || ty == Type::Void => None,
            "Load" => Some(Overload::new(Method::Load, &[In(Type::UINT)], ty).allow(4, Out(Type::UINT))),
            "Store" => Some(Overload::new(Method::Store, &[In(Type::UINT), In(ty)], Type::Void)),
            _ => None,
        }
    }

    pub(super) fn resource_method(
        &mut self,
        this: ExprId,
        object: Object,
        name: Symbol,
        explicit: &[TemplateArgument],
        arguments: &[ExprId],
        at: Position,
    ) -> ExprId {
        let (first, given, is_dxc) = (
            arguments.first().map_or(Type::Void, |&first| self.program[first].ty),
            arguments.len(),
            self.dialect.is_dxc,
        );
        let [sampler, comparison_sampler] = [ObjectKind::Sampler(None), ObjectKind::ComparisonSampler]
            .map(|kind| self.program.types.plain_object(kind));
        let call = TextureCall { sampler, comparison_sampler, first, given, is_dxc };
        let (text, value) =
            (&self.symbols[name], arguments.get(1).and_then(|&value| self.numeric(value)).map(|value| value.base));
        let overload = match (object.kind, text) {
            (ObjectKind::Raw(Access::Read), "Store") => None,
            (ObjectKind::Raw(_), _) if is_dxc && (text == "Store" || !explicit.is_empty()) => {
                let text = text.to_owned();
                self.templated(&text, explicit, arguments)
            }
            _ if !explicit.is_empty() => None,
            (ObjectKind::Typed(..), _) => typed(text, object, self.program.types.texel_base(object.element).base, call),
            (ObjectKind::Structured(access), _) => structured(text, access, object.element),
            (ObjectKind::Raw(access), _) if is_dxc && access != Access::Read && text.starts_with("Interlocked") => {
                let is_negated = self.last_negation == arguments.get(1).copied();
                value.and_then(|value| raw_atomic(text, if is_negated { value.concrete() } else { value }, given))
            }
            (ObjectKind::Raw(access), _) => raw(text, access, value, given),
            (ObjectKind::Stream(_), "Append") => Some(Overload::new(Method::Append, &[In(object.element)], Type::Void)),
            (ObjectKind::Stream(_), "RestartStrip") => Some(Overload::new(Method::RestartStrip, &[], Type::Void)),
            _ => self.model_6_method(object, name, arguments),
        };
        let Some(overload) = overload else {
            return self.reject(
                at,
                Error::no_such_resource_method(self.type_name(self.program[this].ty), &self.symbols[name]),
            );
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
