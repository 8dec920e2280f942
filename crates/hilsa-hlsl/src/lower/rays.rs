//! The intrinsics of ray-tracing shaders, and ray queries.
//!
//! The value of a `RayQuery` is its number, so a copy is the same query.

use super::storage::path::AccessPath;
use super::{Lowerer, Value};
use crate::ast::ExprId;
use crate::diagnostics::Result;
use crate::intrinsic::{QueryMethod, RayFunction, RayProperty};
use crate::types::ObjectKind;
use hilsa_ir::{Inst, Op, Operand, QueryStep, RayValue, ResourceFlags, Stage, Type};

/// Whether a stage may call a function.
fn allows(function: RayFunction, stage: Stage) -> bool {
    use {RayValue::*, Stage::*};
    let has_hit = matches!(stage, Intersection | AnyHit | ClosestHit);
    match function {
        RayFunction::Value(property) => match property.value {
            LaunchId | LaunchSize => stage.is_ray_tracing(),
            WorldOrigin | WorldDirection | LeastT | T | Flags => has_hit || stage == Miss,
            HitKind => matches!(stage, AnyHit | ClosestHit),
            _ => has_hit,
        },
        RayFunction::Trace => matches!(stage, RayGeneration | ClosestHit | Miss),
        RayFunction::CallShader => matches!(stage, RayGeneration | ClosestHit | Miss | Callable),
        RayFunction::ReportHit => stage == Intersection,
        RayFunction::IgnoreHit | RayFunction::AcceptHit => stage == AnyHit,
    }
}

impl Lowerer<'_> {
    pub(super) fn ray_function(&mut self, function: RayFunction, arguments: &[ExprId]) -> Result<Value> {
        self.code.require_stages(|stage| allows(function, stage), "this intrinsic")?;
        let (&payload, inputs) = match (function, arguments.split_last()) {
            (RayFunction::Value(property), _) => return Ok(self.ray_property(property, Operand::NONE, false)),
            (_, Some(parts)) => parts,
            (_, None) => {
                self.code.builder.store(Op::EndHit, u32::from(function == RayFunction::AcceptHit), 0, &[]);
                self.code.builder.ret();
                return Ok(Value::new());
            }
        };
        let mut operands = self.leaves_of(inputs)?;
        match function {
            RayFunction::Trace => {
                // The IR has the ray before the three numbers that choose shaders.
                operands[3..].rotate_left(3);
                self.lend_payload(Op::TraceRay, operands, ResourceFlags::RAY_PAYLOAD, payload)
            }
            RayFunction::CallShader => {
                self.lend_payload(Op::CallShader, operands, ResourceFlags::CALLABLE_DATA, payload)
            }
            _ => {
                operands.extend(self.fill_payload(ResourceFlags::HIT_ATTRIBUTES, payload)?);
                Ok(Value::from_elem(self.code.builder.emit(Inst::new(Op::ReportHit, Type::BOOL), &operands), 1))
            }
        }
    }

    fn leaves_of(&mut self, arguments: &[ExprId]) -> Result<Value> {
        let mut leaves = Value::new();
        for &argument in arguments {
            leaves.extend(self.value(argument)?);
        }
        Ok(leaves)
    }

    /// Copies a variable into a payload and back, so that the variable itself can become values.
    fn lend_payload(&mut self, op: Op, mut operands: Value, role: ResourceFlags, argument: ExprId) -> Result<Value> {
        let variable = self.lvalue(argument)?;
        let (value, (payload, handle)) = (self.read(variable)?, self.payload(role, variable.ty)?);
        self.storage.store(&mut self.code, payload, &value)?;
        operands.push(handle);
        self.code.builder.store(op, 0, 0, &operands);
        let value = self.storage.load(&mut self.code, payload)?;
        self.write(variable, &value).map(|()| Value::new())
    }

    fn ray_property(&mut self, property: RayProperty, query: Operand, is_committed: bool) -> Value {
        let inst = Inst::new(Op::RayValue, property.value.ty()).with_imm(property.value as u32);
        let column =
            |column: u8| self.code.builder.emit(inst.with_mask(column << 1 | u8::from(is_committed)), &[query]);
        let columns: Value = (0..if property.is_matrix() { 4 } else { 1 }).map(column).collect();
        match property.value {
            RayValue::IsOpaqueBox => Value::from_elem(self.code.builder.unary(Op::Not, columns[0]), 1),
            _ if property.is_matrix() && !property.is_transposed => self.code.transpose(&columns),
            _ => columns,
        }
    }

    /// `arguments` are those after the query, which is of the type `kind`.
    pub(super) fn query_method(
        &mut self,
        method: QueryMethod,
        query: Operand,
        kind: ObjectKind,
        arguments: &[ExprId],
    ) -> Result<Value> {
        let mut operands = self.leaves_of(arguments)?;
        let builder = &mut self.code.builder;
        match (method, kind) {
            (QueryMethod::Candidate(property), _) => return Ok(self.ray_property(property, query, false)),
            (QueryMethod::Committed(property), _) => return Ok(self.ray_property(property, query, true)),
            (QueryMethod::Step(step @ QueryStep::Proceed), _) => {
                let inst = Inst::new(Op::QueryStep, Type::BOOL).with_imm(step as u32);
                return Ok(Value::from_elem(builder.emit(inst, &[query, Operand::NONE]), 1));
            }
            (QueryMethod::Step(step), _) => {
                builder.store(Op::QueryStep, step as u32, 0, &[query, operands.first().copied().unwrap_or_default()]);
            }
            (QueryMethod::Begin, ObjectKind::RayQuery(flags)) => {
                operands[1] = builder.binary_int(Op::Or, operands[1], flags.into());
                operands.push(query);
                builder.store(Op::QueryBegin, 0, 0, &operands);
            }
            (QueryMethod::Begin, _) => {}
        }
        Ok(Value::new())
    }

    pub(super) fn new_query(&mut self) -> Operand {
        let count = &mut self.code.module.interface.properties.ray_queries;
        self.code.builder.u32(std::mem::replace(count, *count + 1))
    }

    /// Gives a number to each ray query in a variable that has no initialiser.
    pub(super) fn number_queries(&mut self, variable: AccessPath) -> Result {
        let (types, is_query) = (&self.program.types, |kind| matches!(kind, ObjectKind::RayQuery(_)));
        if !types.holds(variable.ty, &is_query) {
            return Ok(());
        }
        let (mut value, mut leaves) = (self.storage.load(&mut self.code, variable)?, Vec::new());
        types.leaves(variable.ty, &mut leaves);
        for (leaf, _) in value.iter_mut().zip(leaves).filter(|(_, ty)| types.object_kind(*ty).is_some_and(is_query)) {
            *leaf = self.new_query();
        }
        self.storage.store(&mut self.code, variable, &value)
    }
}
