//! Typing the intrinsics, values and objects that only DXC has.

use super::Checker;
use super::intrinsics::{Parameter, Parameters, atomic_parameters};
use super::methods::Overload;
use crate::ast::{Attribute, ExprId, ExprKind, Variable};
use crate::diagnostics::Error;
use crate::intrinsic::model6::constant_named;
use crate::intrinsic::{Intrinsic, Method, PackedFunction, QueryMethod, RayFunction, RayProperty, WaveFunction};
use crate::literal::Number;
use crate::subobjects::DeclaredSubobject;
use crate::symbol::Symbol;
use crate::token::Token;
use crate::types::{Access, Base, BuiltinStruct, Heap, NodeObject, Numeric, Object, ObjectKind, Type};
use Parameter::{Any, In, Out};
use hilsa_ir::source::Position;
use hilsa_ir::{Dimension, NodeStep, Op, QueryStep, Reduction, Scalar};

const UINT: Parameter = In(Type::UINT);
const BALLOT: Type = Type::Numeric(Numeric::vector(Base::Uint, 4));

type Typing = Option<(Parameters, Type)>;

fn typed(parameters: &[Parameter], result: Type) -> Typing {
    Some((parameters.into(), result))
}

fn lanes(base: Base, lanes: usize) -> Type {
    Numeric::lanes(base, lanes).into()
}

fn wave(function: WaveFunction, first: Option<Numeric>) -> Typing {
    let value = first.map(|first| first.with_base(first.base.concrete()));
    let combined = |reduction| {
        let (value, is_bitwise) = (value?, matches!(reduction, Reduction::And | Reduction::Or | Reduction::Xor));
        let is_unfit = value.base == Base::Bool || is_bitwise && value.base.is_float();
        let fit = if matches!(function, WaveFunction::MultiPrefix(_)) { Base::Int } else { Base::Uint };
        Some(Type::from(if is_unfit { value.with_base(fit) } else { value }))
    };
    match function {
        WaveFunction::Builtin(_) => typed(&[], Type::UINT),
        WaveFunction::Status(_) => typed(&[], Type::BOOL),
        WaveFunction::Vote(Op::WaveBallot) => typed(&[In(Type::BOOL)], BALLOT),
        WaveFunction::Vote(Op::WaveCount | Op::WavePrefixCount) => typed(&[In(Type::BOOL)], Type::UINT),
        WaveFunction::Vote(_) | WaveFunction::QuadVote(_) => typed(&[In(Type::BOOL)], Type::BOOL),
        WaveFunction::AllEqual => typed(&[In(value?.into())], value?.with_base(Base::Bool).into()),
        WaveFunction::Read(_) => typed(&[In(value?.into()), UINT], value?.into()),
        WaveFunction::ReadFirst | WaveFunction::QuadSwap(_) => typed(&[In(value?.into())], value?.into()),
        WaveFunction::Reduce(reduction) | WaveFunction::Prefix(reduction) => {
            combined(reduction).and_then(|ty| typed(&[In(ty)], ty))
        }
        WaveFunction::Match => typed(&[In(value?.into())], BALLOT),
        WaveFunction::MultiPrefix(reduction) => combined(reduction).and_then(|ty| typed(&[In(ty), In(BALLOT)], ty)),
        WaveFunction::MultiPrefixCount => typed(&[In(Type::BOOL), In(BALLOT)], Type::UINT),
    }
}

/// `half` is the type that the source means by that name.
fn packed(function: PackedFunction, first: Numeric, half: Base) -> Typing {
    match function {
        PackedFunction::Unpack(base) if base.bytes() >= half.bytes() => typed(&[UINT], lanes(base, 4)),
        PackedFunction::Unpack(_) => None,
        PackedFunction::Pack(Some(_)) if first.base.is_unsigned() => None,
        PackedFunction::Pack(_) => {
            typed(&[In(lanes(if first.base.scalar() == Scalar::U16 { first.base } else { Base::Int }, 4))], Type::UINT)
        }
        PackedFunction::DotOfBytes { is_signed } => {
            let sum = if is_signed { Type::INT } else { Type::UINT };
            typed(&[UINT, UINT, In(sum)], sum)
        }
        PackedFunction::DotOfHalves => typed(&[In(lanes(half, 2)), In(lanes(half, 2)), In(Type::FLOAT)], Type::FLOAT),
        PackedFunction::AddUint64 => {
            let words = Some(first.count()).filter(|count| count % 2 == 0 && !first.is_matrix())?;
            typed(&[In(lanes(Base::Uint, words)); 2], lanes(Base::Uint, words))
        }
    }
}

fn property_type(property: RayProperty) -> Type {
    let ty = property.value.ty();
    match ty.scalar() {
        _ if property.is_transposed => Numeric::matrix(Base::Float, 4, 3).into(),
        _ if property.is_matrix() => Numeric::matrix(Base::Float, 3, 4).into(),
        Scalar::Bool => Type::BOOL,
        Scalar::F32 => lanes(Base::Float, ty.lanes()),
        _ => lanes(Base::Uint, ty.lanes()),
    }
}

impl Checker<'_> {
    /// The value of a name that the source has not declared.
    pub(super) fn builtin_value(&mut self, name: Symbol, at: Position) -> ExprId {
        let text = &self.symbols[name];
        match (constant_named(text).or_else(|| super::vulkan::scope_named(text)), Heap::named(text)) {
            (Some(value), _) if self.dialect.is_dxc => self.number(Number::Int(value.into()), Base::Uint, at),
            (_, Some(heap)) if self.dialect.is_dxc => self.heap_expression(ObjectKind::Heap(heap), &[], at),
            _ => self.reject(at, Error::undeclared(text)),
        }
    }

    pub fn give_node_attributes(&mut self, parameter: &mut Variable, attributes: Vec<Attribute>) {
        if !attributes.is_empty() {
            parameter.attributes = self.program.attribute_list(&attributes);
        }
    }

    pub fn name_as_text(&mut self, name: Token) -> ExprId {
        let ty = self.program.types.plain_object(ObjectKind::String);
        self.add(ExprKind::String(name.symbol), ty, name.at, true)
    }

    pub fn add_subobject(&mut self, subobject: DeclaredSubobject) {
        self.program.subobjects.push(subobject);
    }

    fn heap_expression(&mut self, kind: ObjectKind, index: &[ExprId], at: Position) -> ExprId {
        let (list, ty) = (self.program.expression_list(index), self.program.types.plain_object(kind));
        self.add(ExprKind::Intrinsic(Intrinsic::Heap, list), ty, at, false)
    }

    /// `this[index]`, if `this` is a heap or one of a work graph's objects that can be indexed.
    pub(super) fn model_6_element(
        &mut self,
        this: ExprId,
        object: Object,
        index: ExprId,
        at: Position,
    ) -> Option<ExprId> {
        use NodeObject::*;
        let mut output = |node| (false, self.program.types.object(Object { kind: ObjectKind::Node(node), ..object }));
        let (is_writable, ty) = match object.kind {
            ObjectKind::Heap(heap) => {
                let index = self.coerce(index, Type::UINT);
                return Some(self.heap_expression(ObjectKind::Descriptor(heap), &[index], at));
            }
            ObjectKind::Node(OutputArray) => output(Output),
            ObjectKind::Node(EmptyOutputArray) => output(EmptyOutput),
            ObjectKind::Node(GroupInput { is_writable }) => (is_writable, object.element),
            ObjectKind::Node(GroupRecords | ThreadRecords) => (true, object.element),
            _ => return None,
        };
        let arguments = [this, self.coerce(index, Type::UINT)];
        let kind = ExprKind::Method(Method::Node { is_writable }, self.program.expression_list(&arguments));
        Some(self.add(kind, ty, at, false))
    }

    /// The parameters and the result of an intrinsic whose signature is [`Model6`](crate::intrinsic::Signature).
    pub(super) fn model_6_typing(&mut self, intrinsic: Intrinsic, arguments: &[ExprId]) -> Typing {
        let first = arguments.first().and_then(|&first| self.numeric(first));
        match intrinsic {
            Intrinsic::Wave(function) => wave(function, first),
            Intrinsic::Packed(function) => {
                packed(function, first?, if self.dialect.numbers.has_16bit_types { Base::Float16 } else { Base::Half })
            }
            Intrinsic::Ray(function) => self.ray_typing(function, arguments),
            Intrinsic::FloatAtomic(interlocked) if first?.count() == 1 && first?.base.scalar() == Scalar::F32 => {
                Some((atomic_parameters(Any, interlocked, Base::Float, arguments.len()), Type::Void))
            }
            Intrinsic::Evaluate(_) => typed(&[Any, UINT], first?.plain().into()),
            Intrinsic::SetMeshSize => typed(&[UINT; 2], Type::Void),
            Intrinsic::DispatchMesh => typed(&[UINT, UINT, UINT, In(self.payload_type(arguments)?)], Type::Void),
            Intrinsic::ScopedBarrier if first.is_some() => typed(&[UINT; 2], Type::Void),
            Intrinsic::ScopedBarrier => {
                let kind = self.program.types.object_kind(self.program[*arguments.first()?].ty)?;
                typed(&[Any, UINT], Type::Void).filter(|_| kind.is_writable() || matches!(kind, ObjectKind::Node(_)))
            }
            Intrinsic::RemainingRecursionLevels => typed(&[], Type::UINT),
            _ => None,
        }
    }

    /// The type of the last argument, if it can pass between shaders.
    fn payload_type(&self, arguments: &[ExprId]) -> Option<Type> {
        let ty = self.program[*arguments.last()?].ty;
        (matches!(ty, Type::Struct(_)) && self.program.types.footprint(ty).objects == 0).then_some(ty)
    }

    /// An acceleration structure and a `RayDesc`.
    fn scene_and_ray(&mut self) -> [Parameter; 2] {
        let types = &mut self.program.types;
        [
            types.plain_object(ObjectKind::AccelerationStructure),
            types.builtin_struct(BuiltinStruct::RayDesc, self.symbols),
        ]
        .map(In)
    }

    fn ray_typing(&mut self, function: RayFunction, arguments: &[ExprId]) -> Typing {
        match function {
            RayFunction::Value(property) => typed(&[], property_type(property)),
            RayFunction::Trace => {
                let [scene, ray] = self.scene_and_ray();
                typed(&[scene, UINT, UINT, UINT, UINT, UINT, ray, Out(self.payload_type(arguments)?)], Type::Void)
            }
            RayFunction::CallShader => typed(&[UINT, Out(self.payload_type(arguments)?)], Type::Void),
            RayFunction::ReportHit => typed(&[In(Type::FLOAT), UINT, In(self.payload_type(arguments)?)], Type::BOOL),
            RayFunction::IgnoreHit | RayFunction::AcceptHit => typed(&[], Type::Void),
        }
    }

    /// A method of a ray query, a feedback texture or one of a work graph's objects.
    pub(super) fn model_6_method(&mut self, object: Object, name: Symbol, arguments: &[ExprId]) -> Option<Overload> {
        match object.kind {
            ObjectKind::SubpassInput { is_multisampled } if self.symbols[name] == *"SubpassLoad" => {
                Some(Overload::new(Method::SubpassLoad, &[In(Type::INT)][..is_multisampled.into()], object.element))
            }
            ObjectKind::RayQuery(_) => self.query_method(QueryMethod::named(&self.symbols[name])?),
            ObjectKind::Feedback(dimension) => self.feedback_method(dimension, name, arguments),
            ObjectKind::Node(node) => self.node_method(node, object, name),
            _ => None,
        }
    }

    fn query_method(&mut self, method: QueryMethod) -> Option<Overload> {
        let overload =
            |parameters: &[Parameter], result| Some(Overload::new(Method::Query(method), parameters, result));
        match method {
            QueryMethod::Begin => {
                let [scene, ray] = self.scene_and_ray();
                overload(&[scene, UINT, UINT, ray], Type::Void)
            }
            QueryMethod::Step(QueryStep::Proceed) => overload(&[], Type::BOOL),
            QueryMethod::Step(QueryStep::CommitBox) => overload(&[In(Type::FLOAT)], Type::Void),
            QueryMethod::Step(_) => overload(&[], Type::Void),
            QueryMethod::Candidate(property) | QueryMethod::Committed(property) => {
                overload(&[], property_type(property))
            }
        }
    }

    fn feedback_method(&mut self, dimension: Dimension, name: Symbol, arguments: &[ExprId]) -> Option<Overload> {
        let (text, gradient) = (&self.symbols[name], In(lanes(Base::Float, 2)));
        let (extra, op): (&[Parameter], _) = match text.strip_prefix("WriteSamplerFeedback")? {
            "" => (&[], Op::Nop),
            "Bias" => (&[In(Type::FLOAT)], Op::Sample),
            "Grad" => (&[gradient; 2], Op::SampleGrad),
            "Level" => (&[In(Type::FLOAT)], Op::SampleLevel),
            _ => return None,
        };
        let types = &mut self.program.types;
        let (kind, any_texture) =
            (ObjectKind::Typed(dimension, Access::Read), types.plain_object(ObjectKind::UntypedTexture));
        let given = arguments.first().map(|&first| self.program[first].ty);
        let texture = given.filter(|&ty| self.program.types.object_kind(ty) == Some(kind)).unwrap_or(any_texture);
        let sampler = self.program.types.plain_object(ObjectKind::Sampler(None));
        let start = [In(texture), In(sampler), In(lanes(Base::Float, dimension.coordinate_lanes()))];
        let overload = Overload::new(Method::Feedback(op), &[&start, extra].concat(), Type::Void);
        Some(if op != Op::SampleLevel { overload.allow(4 + extra.len(), In(Type::FLOAT)) } else { overload })
    }

    fn node_method(&mut self, node: NodeObject, object: Object, name: Symbol) -> Option<Overload> {
        use NodeObject::*;
        let mut records = |node| self.program.types.object(Object { kind: ObjectKind::Node(node), ..object });
        let plain = |step, parameters: &[Parameter], result| Overload::new(Method::NodeStep(step), parameters, result);
        let record = |is_writable| Overload::new(Method::Node { is_writable }, &[], object.element);
        Some(match (node, &self.symbols[name]) {
            (DispatchInput { is_writable } | ThreadInput { is_writable }, "Get") => record(is_writable),
            (GroupInput { is_writable }, "Get") => record(is_writable).allow(1, UINT),
            (GroupRecords | ThreadRecords, "Get") => record(true).allow(1, UINT),
            (GroupRecords | ThreadRecords, "OutputComplete") => plain(NodeStep::Complete, &[], Type::Void),
            (GroupInput { .. } | EmptyInput, "Count") => plain(NodeStep::InputCount, &[], Type::UINT),
            (DispatchInput { is_writable: true }, "FinishedCrossGroupSharing") => {
                plain(NodeStep::FinishSharing, &[], Type::BOOL)
            }
            (Output | EmptyOutput, "IsValid") => plain(NodeStep::IsValid, &[], Type::BOOL),
            (Output, "GetGroupNodeOutputRecords") => plain(NodeStep::GroupRecords, &[UINT], records(GroupRecords)),
            (Output, "GetThreadNodeOutputRecords") => plain(NodeStep::ThreadRecords, &[UINT], records(ThreadRecords)),
            (EmptyOutput, "GroupIncrementOutputCount") => plain(NodeStep::GroupIncrement, &[UINT], Type::Void),
            (EmptyOutput, "ThreadIncrementOutputCount") => plain(NodeStep::ThreadIncrement, &[UINT], Type::Void),
            _ => return None,
        })
    }
}
