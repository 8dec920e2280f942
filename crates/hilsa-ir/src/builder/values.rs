//! Short ways to build the common instructions. [`Builder::emit`] builds the rest.

use super::Builder;
use crate::{ArrayId, Builtin, Constant, Flags, Inst, Interface, Local, Op, Operand, ResourceId, Scalar, Type, Typing};
use crate::{Floats, MemoryTypeId, Parameter};

/// The operands of [`Op::Sample`], [`Op::SampleLevel`], [`Op::SampleGrad`] and [`Op::Gather`], by name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sampling {
    pub texture: Operand,
    pub sampler: Operand,
    /// `f32`, with the array layer last.
    pub coordinates: Operand,
    /// Signed texels, as `u32`.
    pub offset: Operand,
    pub comparand: Operand,
    pub least_level: Operand,
    /// The bias, the level, or the gradient in x.
    pub level: Operand,
    pub gradient_y: Operand,
}

impl Sampling {
    pub fn from_args(args: &[Operand]) -> Self {
        let [texture, sampler, coordinates, offset, comparand, least_level, level, gradient_y] =
            std::array::from_fn(|index| args[index]);
        Self { texture, sampler, coordinates, offset, comparand, least_level, level, gradient_y }
    }

    pub fn to_args(self) -> [Operand; 8] {
        let Self { texture, sampler, coordinates, offset, comparand, least_level, level, gradient_y } = self;
        [texture, sampler, coordinates, offset, comparand, least_level, level, gradient_y]
    }
}

impl Builder {
    pub fn zero(&mut self, ty: Type) -> Operand {
        self.constant(Constant::zero(ty))
    }

    pub fn bool(&mut self, value: bool) -> Operand {
        self.int(Type::BOOL, value.into())
    }

    pub fn u32(&mut self, value: u32) -> Operand {
        self.int(Type::U32, value.into())
    }

    pub fn f32(&mut self, value: f32) -> Operand {
        self.int(Type::F32, value.to_bits().into())
    }

    /// A constant with these bits in every lane.
    pub fn int(&mut self, ty: Type, bits: u64) -> Operand {
        self.intern(Constant { ty: ty.with_lanes(1), bits: [bits & ty.scalar().ones(), 0, 0, 0] }).splat(ty.lanes())
    }

    /// A constant of a float type with this number in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Operand {
        self.constant(Constant::float(ty, value))
    }

    /// Any operation whose type follows from its operands: arithmetic, tests, `Select`, `Dot`, `Any`, `All`,
    /// `Precise` and derivatives. A scalar among vectors is repeated.
    pub fn op(&mut self, op: Op, args: &[Operand]) -> Operand {
        let lanes = args.iter().map(|arg| arg.lanes()).max().unwrap_or(1);
        let mut widened = [Operand::NONE; 4];
        for (slot, &arg) in widened.iter_mut().zip(args) {
            *slot = if arg.lanes() == 1 { arg.splat(lanes) } else { arg };
        }
        let last = self.type_of(widened[args.len() - 1]);
        let (op, ty) = match (op, op.typing()) {
            (Op::Any | Op::All, _) if lanes == 1 => return args[0],
            (Op::Any | Op::All, _) => (op, Type::BOOL),
            (Op::Dot, _) => (if lanes == 1 { Op::FMul } else { op }, last.with_lanes(1)),
            (_, Typing::Test(..)) => (op, last.with_scalar(Scalar::Bool)),
            _ => (op, last),
        };
        self.emit(Inst::new(op, ty).with_flags(self.flags), &widened[..args.len()])
    }

    pub fn unary(&mut self, op: Op, a: Operand) -> Operand {
        self.op(op, &[a])
    }

    pub fn binary(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.op(op, &[a, b])
    }

    /// `op` on an integer and a constant of its type.
    pub fn binary_int(&mut self, op: Op, a: Operand, bits: u64) -> Operand {
        let b = self.int(self.type_of(a), bits);
        self.op(op, &[a, b])
    }

    /// `op` on a float and a constant of its type.
    pub fn binary_float(&mut self, op: Op, a: Operand, value: f64) -> Operand {
        let b = self.float(self.type_of(a), value);
        self.op(op, &[a, b])
    }

    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        self.op(Op::Select, &[condition, if_true, if_false])
    }

    /// One of the conversions, to lanes of type `to`.
    pub fn convert(&mut self, op: Op, value: Operand, to: Scalar) -> Operand {
        let from = self.type_of(value);
        if from.scalar() == to {
            return value;
        }
        self.emit(Inst::new(op, from.with_scalar(to)).with_flags(self.flags), &[value])
    }

    /// 32-bit floats as 16-bit ones, rounded toward zero as Direct3D narrows texels. One that is too large stays finite.
    pub fn half_toward_zero(&mut self, floats: Operand) -> Operand {
        let words = self.convert(Op::F32ToF16, floats, Scalar::U32);
        let halves = self.convert(Op::UConvert, words, Scalar::U16);
        self.bitcast(halves, Scalar::F16)
    }

    /// The same bits as lanes of type `to`, of which there may be more or fewer.
    #[inline]
    pub fn bitcast(&mut self, value: Operand, to: Scalar) -> Operand {
        let from = self.type_of(value);
        if from.scalar() == to {
            return value;
        }
        self.emit(Inst::new(Op::Bitcast, to.vector((from.bits() / to.bits()) as usize)), &[value])
    }

    /// The lanes of `parts` side by side, four at most. It is only a swizzle if they come from one instruction.
    pub fn compose(&mut self, parts: &[Operand]) -> Operand {
        if let [whole] = parts {
            return *whole;
        }
        let ty = self.type_of(parts[0]).with_lanes(parts.iter().map(|part| part.lanes()).sum());
        self.emit(Inst::new(Op::Compose, ty), parts)
    }

    pub fn get(&mut self, local: Local) -> Operand {
        self.get_lanes(local, local.ty.lane_mask(), local.ty.scalar())
    }

    /// The lanes of `local` in `mask`, packed together, as type `scalar`.
    pub fn get_lanes(&mut self, local: Local, mask: u8, scalar: Scalar) -> Operand {
        let ty = scalar.vector(mask.count_ones() as usize);
        self.emit(Inst::new(Op::LocalGet, ty).with_imm(local.index).with_mask(mask), &[])
    }

    pub fn set(&mut self, local: Local, value: Operand) {
        self.set_lanes(local, local.ty.lane_mask(), value);
    }

    /// Writes the lanes of `local` in `mask`. `value` has one lane for each, of any type of the local's width.
    pub fn set_lanes(&mut self, local: Local, mask: u8, value: Operand) {
        self.store(Op::LocalSet, local.index, mask, &[value]);
    }

    /// `element` is the array's element type.
    pub fn array_load(&mut self, array: ArrayId, element: Type, index: Operand) -> Operand {
        self.emit(Inst::new(Op::ArrayLoad, element).with_imm(array.0), &[index])
    }

    pub fn array_store(&mut self, array: ArrayId, index: Operand, mask: u8, value: Operand) {
        self.store(Op::ArrayStore, array.0, mask, &[index, value]);
    }

    /// An instruction that has no value: one of the stores, or with a `mask` of 0 any other.
    pub fn store(&mut self, op: Op, imm: u32, mask: u8, args: &[Operand]) {
        self.emit(Inst::new(op, Type::VOID).with_imm(imm).with_mask(mask), args);
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Operand {
        self.emit(Inst::new(Op::Builtin, builtin.ty()).with_imm(builtin as u32), &[])
    }

    /// A resource, or element `index` of an array of them.
    pub fn handle(
        &mut self,
        interface: &Interface,
        resource: ResourceId,
        index: Operand,
        non_uniform: bool,
    ) -> Operand {
        let mut flags = Flags::empty();
        flags.set(Flags::WRITABLE, interface.resource(resource).is_writable());
        flags.set(Flags::NON_UNIFORM, non_uniform);
        self.emit(Inst::new(Op::Handle, Type::HANDLE).with_imm(resource.0).with_flags(flags), &[index])
    }

    /// The vector that `path` leads to, in a buffer whose contents are of type `root`.
    pub fn member(&mut self, buffer: Operand, root: MemoryTypeId, path: &[Operand]) -> Operand {
        let args: super::Values = std::iter::once(buffer).chain(path.iter().copied()).collect();
        self.emit(Inst::new(Op::Member, Type::HANDLE).with_imm(root.0), &args)
    }

    /// The memory at a `u64` address.
    pub fn address(&mut self, address: Operand) -> Operand {
        self.emit(Inst::new(Op::Address, Type::HANDLE).with_flags(Flags::WRITABLE), &[address])
    }

    /// A value that the pipeline supplies. One in a buffer has the type of `T`.
    pub fn float_parameter<T: Floats>(&mut self, interface: &mut Interface, source: &Parameter<T>) -> Operand {
        let ty = Scalar::F32.vector(T::LANES);
        let source = source.map(|value| Constant::from_fn(ty, |lane| value.padded()[lane].to_bits().into()));
        self.typed_parameter(interface, source, ty)
    }

    /// A value that the pipeline supplies. One in a buffer is a `u32`.
    pub fn parameter(&mut self, interface: &mut Interface, source: Parameter<Constant>) -> Operand {
        let ty = if let Parameter::Specialization { default, .. } = source { default.ty } else { Type::U32 };
        self.typed_parameter(interface, source, ty)
    }

    fn typed_parameter(&mut self, interface: &mut Interface, source: Parameter<Constant>, ty: Type) -> Operand {
        if let Parameter::Constant(value) = source {
            return self.constant(value);
        }
        let index = interface.parameters.iter().position(|known| *known == source).unwrap_or_else(|| {
            interface.parameters.push(source);
            interface.parameters.len() - 1
        });
        self.emit(Inst::new(Op::Parameter, ty).with_imm(index as u32), &[])
    }

    pub fn constant_load(&mut self, buffer: Operand, row: Operand) -> Operand {
        self.emit(Inst::new(Op::ConstantLoad, Type::F32X4), &[buffer, row])
    }

    pub fn demote_if(&mut self, condition: Operand) {
        self.store(Op::DemoteIf, 0, 0, &[condition]);
    }
}
