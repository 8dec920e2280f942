//! The intrinsics of shader model 6 that belong to no one stage, and descriptor heaps.

use super::formulas::model6 as formulas;
use super::{Lowerer, Value};
use crate::ast::{ExprId, Modifiers, StorageClass};
use crate::diagnostics::{Error, Result};
use crate::intrinsic::model6::{ALL_MEMORY, GROUP_SCOPE, GROUP_SYNC, UAV_MEMORY};
use crate::intrinsic::{PackedFunction, WaveFunction};
use crate::types::{Heap, ObjectKind, Type};
use hilsa_ir::{Barrier, Op, Operand, Sampling, Stage};

impl Lowerer<'_> {
    pub(super) fn wave(&mut self, function: WaveFunction, arguments: &[ExprId]) -> Result<Value> {
        let minor = match function {
            WaveFunction::Match | WaveFunction::MultiPrefix(_) | WaveFunction::MultiPrefixCount => 5,
            _ => 0,
        };
        self.code.require_model((6, minor), "this intrinsic")?;
        if matches!(function, WaveFunction::Read(Op::QuadRead) | WaveFunction::QuadSwap(_) | WaveFunction::QuadVote(_))
        {
            self.code.require_stages(|stage| stage == Stage::Pixel || stage.has_thread_group(), "a quad")?;
        }
        let Some(&first) = arguments.first() else {
            return Ok(match function {
                WaveFunction::Status(Op::IsHelper) if !self.code.may_be_stage(|it| it == Stage::Pixel) => {
                    Value::from_elem(self.code.builder.bool(false), 1)
                }
                _ => formulas::wave(&mut self.code.builder, function, crate::types::Base::Uint, &[], Operand::NONE),
            });
        };
        let (base, rows) = (self.base_of(first), self.value(first)?);
        let second = arguments.get(1).map_or(Ok(Operand::NONE), |&second| self.operand(second))?;
        Ok(formulas::wave(&mut self.code.builder, function, base, &rows, second))
    }

    pub(super) fn packed(&mut self, function: PackedFunction, arguments: &[ExprId]) -> Result<Value> {
        let minor = match function {
            PackedFunction::AddUint64 => 0,
            PackedFunction::DotOfBytes { .. } | PackedFunction::DotOfHalves => 4,
            PackedFunction::Pack(_) | PackedFunction::Unpack(_) => 6,
        };
        self.code.require_model((6, minor), "this intrinsic")?;
        let (base, mut operands) = (self.base_of(arguments[0]), [Operand::NONE; 3]);
        for (operand, &argument) in operands.iter_mut().zip(arguments) {
            *operand = self.operand(argument)?;
        }
        self.code.set_precision(crate::types::Base::Uint);
        Ok(Value::from_elem(formulas::packed(&mut self.code.builder, function, base, operands), 1))
    }

    /// `Barrier(memory, semantics)`, where the memory is a set of flags or one object.
    pub(super) fn scoped_barrier(&mut self, arguments: &[ExprId]) -> Result {
        self.code.require_model((6, 8), "'Barrier'")?;
        let is_object = self.program[arguments[0]].ty.numeric().is_none();
        let operands = [self.operand(arguments[0])?, self.operand(arguments[1])?];
        let [memory, semantics] = operands.map(|flags| self.code.builder.function().constant_u32(flags));
        let (Some(memory @ ..=ALL_MEMORY), Some(semantics @ ..8)) =
            (if is_object { Some(UAV_MEMORY) } else { memory }, semantics)
        else {
            return self.code.fail(Error::BAD_BARRIER_FLAGS);
        };
        let has_group = self.code.module.interface.stage.has_thread_group();
        if !has_group && (semantics & (GROUP_SYNC | GROUP_SCOPE) != 0 || memory != ALL_MEMORY && memory > UAV_MEMORY) {
            return self.code.fail(Error::BARRIER_OUTSIDE_COMPUTE);
        }
        if self.code.dialect.bindings.is_for_dxil {
            let object = if is_object { operands[0] } else { Operand::NONE };
            self.code.builder.store(Op::ScopedBarrier, memory, semantics as u8, &[object]);
            return Ok(());
        }
        let barrier = Barrier::scoped(memory, semantics, self.code.module.interface.stage);
        if !barrier.is_empty() {
            self.code.builder.store(Op::Barrier, barrier.bits(), 0, &[]);
        }
        Ok(())
    }

    /// A method of a feedback texture. `arguments` are those after the texture.
    pub(super) fn feedback(&mut self, op: Op, feedback: Operand, arguments: &[ExprId]) -> Result {
        if !self.code.dialect.bindings.is_for_dxil {
            return self.code.fail(Error::SAMPLER_FEEDBACK);
        }
        let arguments: Vec<_> = arguments.iter().filter_map(|&it| self.given(it)).collect();
        let mut given = arguments.iter().map(|&it| self.operand(it)).collect::<Result<Vec<_>>>()?.into_iter();
        let mut next = |is_there: bool| is_there.then(|| given.next()).flatten().unwrap_or_default();
        let [texture, sampler, coordinates, level, gradient_y, least_level] =
            [true, true, true, op != Op::Nop, op == Op::SampleGrad, true].map(&mut next);
        let sampling =
            Sampling { texture, sampler, coordinates, level, gradient_y, least_level, ..Sampling::default() };
        let kind = u32::from(op == Op::SampleLevel) + 2 * u32::from(op == Op::SampleGrad);
        self.code.builder.store(Op::WriteFeedback, kind, 0, &[&sampling.to_args()[..], &[feedback]].concat());
        Ok(())
    }

    /// The heap that a conversion takes a descriptor from, if it does.
    pub(super) fn heap_of(&self, from: ExprId) -> Option<Heap> {
        let Some(ObjectKind::Descriptor(heap)) = self.program.types.object_kind(self.program[from].ty) else {
            return None;
        };
        Some(heap)
    }

    /// A descriptor, whose value is its index, as an object of type `ty`.
    pub(super) fn descriptor(&mut self, heap: Heap, descriptor: ExprId, ty: Type) -> Result<Value> {
        let (program, index) = (self.program, self.operand(descriptor)?);
        let Some(object) = program.types.as_object(ty) else { return Ok(Value::new()) };
        // Any variable of this type may come to hold it.
        let is_coherent = || {
            let variables = program.variables.iter().filter(|it| !matches!(it.storage, StorageClass::Uniform(_)));
            let fields = program.types.structs().flat_map(|(_, it)| &it.fields).map(|it| (it.modifiers, it.ty));
            variables.map(|it| (it.modifiers, it.ty)).chain(fields).any(|(modifiers, other)| {
                modifiers.contains(Modifiers::GLOBALLY_COHERENT)
                    && program.types.same(program.types.innermost(other).0, ty)
            })
        };
        let interface = &mut self.code.module.interface;
        let handle = match self.uniforms.resources.in_heap(
            heap,
            object,
            is_coherent,
            self.code.dialect.bindings,
            interface,
            &program.types,
        ) {
            Some(id) => {
                let is_non_uniform = self.storage.private.is_non_uniform(&self.code, index);
                self.code.builder.handle(&self.code.module.interface, id, index, is_non_uniform)
            }
            None => self.code.builder.zero(hilsa_ir::Type::HANDLE),
        };
        Ok(Value::from_elem(handle, 1))
    }
}
