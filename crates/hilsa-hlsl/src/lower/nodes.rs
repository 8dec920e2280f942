//! The inputs, outputs and records of a work graph's nodes.

use super::storage::members::typed_buffer;
use super::storage::path::AccessPath;
use super::{Lowerer, Value};
use crate::ast::{ExprId, ExprKind, Function, VariableId};
use crate::diagnostics::{Error, Result};
use crate::types::Type;
use hilsa_ir::{Flags, Inst, NodeStep, Op, Operand, ResourceFlags, Stage};

const HANDLE: hilsa_ir::Type = hilsa_ir::Type::HANDLE;

impl Lowerer<'_> {
    /// The path to a parameter of a node, if it is an input or an output.
    pub(super) fn node_port(&mut self, function: &Function, id: VariableId) -> Option<Result<AccessPath>> {
        let mut ports = crate::node_attributes::port_parameters(self.program, function);
        let number = ports.position(|it| std::ptr::eq(it.0, &self.program[id]))?;
        Some(self.require_node().and_then(|()| {
            let port =
                self.code.builder.emit(Inst::new(Op::NodePort, HANDLE).with_imm(number as u32), &[Operand::NONE; 2]);
            self.storage.variable_holding(&mut self.code, id, &[port])
        }))
    }

    fn require_node(&mut self) -> Result {
        if !self.code.dialect.bindings.is_for_dxil {
            return self.code.fail(Error::WORK_GRAPH);
        }
        self.code.require_stage(Stage::Node, "this part of a work graph")
    }

    /// An object, and the number after it or else 0.
    fn object_and_index(&mut self, arguments: &[ExprId]) -> Result<[Operand; 2]> {
        self.require_node()?;
        let index = arguments.get(1).filter(|&&it| !matches!(self.program[it].kind, ExprKind::Omitted));
        Ok([
            self.operand(arguments[0])?,
            index.map_or(Ok(None), |&it| self.operand(it).map(Some))?.unwrap_or_else(|| self.code.builder.u32(0)),
        ])
    }

    /// One of some records, each of type `ty`.
    pub(super) fn node_record(&mut self, arguments: &[ExprId], ty: Type) -> Result<AccessPath> {
        let operands = self.object_and_index(arguments)?;
        let id = self.storage.members.memory_of_type(&mut self.code, "$Record", ResourceFlags::NODE_RECORD, ty);
        let record = self
            .code
            .builder
            .emit(Inst::new(Op::NodeRecord, HANDLE).with_imm(id.0).with_flags(Flags::WRITABLE), &operands);
        Ok(typed_buffer(&mut self.code, &mut self.storage.members, record, ty))
    }

    /// A record's value, or one of an array of outputs.
    pub(super) fn node_element(&mut self, arguments: &[ExprId], ty: Type) -> Result<Value> {
        if let Type::Struct(_) = ty {
            return self.node_record(arguments, ty).and_then(|path| self.storage.load(&mut self.code, path));
        }
        let operands = self.object_and_index(arguments)?;
        Ok(Value::from_elem(self.code.builder.emit(Inst::new(Op::NodePort, HANDLE), &operands), 1))
    }

    pub(super) fn node_step(&mut self, step: NodeStep, arguments: &[ExprId], ty: Type) -> Result<Value> {
        self.require_node()?;
        let mut operands = [Operand::NONE; 2];
        for (operand, &argument) in
            operands.iter_mut().zip(arguments).filter(|it| !matches!(self.program[*it.1].kind, ExprKind::Omitted))
        {
            *operand = self.operand(argument)?;
        }
        let ty = if ty == Type::Void { hilsa_ir::Type::VOID } else { self.code.leaf_type(ty) };
        Ok(self
            .code
            .builder
            .emit(Inst::new(Op::NodeStep, ty).with_imm(step as u32), &operands)
            .get()
            .into_iter()
            .collect())
    }
}
