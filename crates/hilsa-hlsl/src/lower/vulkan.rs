//! What only Vulkan has: buffer device addresses, input attachments, specialisation constants, numbered built-ins
//! and the clock.

use super::storage::buffers;
use super::storage::path::{AccessPath, Root};
use super::{Lowerer, Value};
use crate::ast::{Attribute, ExprId, List, VariableId};
use crate::diagnostics::{Error, Result};
use crate::types::Type;
use crate::vulkan::VulkanAttributes;
use hilsa_ir::{Inst, Op, Operand, Scalar, Stage};

const DEVICE_SCOPE: u32 = 1;
const SUBGROUP_SCOPE: u32 = 3;

impl Lowerer<'_> {
    /// The value of type `ty` at an address. It lies as the element of a structured buffer does.
    pub(super) fn at_address(&mut self, address: ExprId, ty: Type) -> Result<AccessPath> {
        let address = self.operand(address)?;
        let root = Root::Buffer { buffer: self.code.builder.address(address), element: Operand::NONE };
        Ok(AccessPath { buffer_packing: self.code.dialect.bindings.storage_packing, ..AccessPath::new(root, ty) })
    }

    pub(super) fn read_clock(&mut self, scope: ExprId) -> Result<Value> {
        let scope = self.operand(scope)?;
        let Some(scope @ (DEVICE_SCOPE | SUBGROUP_SCOPE)) = self.code.builder.function().constant_u32(scope) else {
            return self.code.fail(Error::BAD_CLOCK_SCOPE);
        };
        let read = Inst::new(Op::CycleCounter, Scalar::U32.vector(2)).with_imm((scope == DEVICE_SCOPE).into());
        let words = self.code.builder.emit(read, &[]);
        Ok(Value::from_elem(self.code.builder.bitcast(words, Scalar::U64), 1))
    }

    /// An attachment is addressed from the pixel itself.
    pub(super) fn subpass_load(&mut self, input: Operand, sample: ExprId, ty: Type) -> Result<Value> {
        self.code.require_stage(Stage::Pixel, "a subpass input")?;
        let (here, sample) = (self.code.builder.zero(Scalar::U32.vector(2)), self.operand(sample)?);
        let sample = sample.get().unwrap_or_else(|| self.code.builder.u32(0));
        let load = Inst::new(Op::TexelLoad, buffers::texel_type(&self.code, ty));
        let texel = self.code.builder.emit(load, &[input, here, sample, Operand::NONE]);
        buffers::unpack_texel(&mut self.code, texel, ty)
    }

    fn vulkan_number(&self, id: VariableId, attribute: &str) -> Option<u32> {
        let attributes = VulkanAttributes::of(self.program, self.code.symbols, self.program[id].attributes);
        attributes.number(attribute, 0).filter(|_| self.code.dialect.bindings.is_for_vulkan)
    }

    /// Declares the extensions and capabilities that the attributes of something in use ask for.
    pub(super) fn note_needs(&mut self, attributes: List<Attribute>) {
        if self.code.dialect.bindings.is_for_vulkan {
            let known = &mut self.code.module.interface.properties.stated_needs;
            for need in VulkanAttributes::of(self.program, self.code.symbols, attributes).needs() {
                if !known.contains(&need) {
                    known.push(need);
                }
            }
        }
    }

    /// A variable with `[[vk::ext_builtin_input]]`. It is read anew at each use, since some built-ins change.
    pub(super) fn builtin_input(&mut self, id: VariableId) -> Option<AccessPath> {
        let (number, ty, mut leaves) = (self.vulkan_number(id, "ext_builtin_input")?, self.program[id].ty, Vec::new());
        self.program.types.leaves(ty, &mut leaves);
        let read = |(element, &leaf)| {
            let place = [element as u32, leaves.len() as u32]
                .map(|it| if matches!(ty, Type::Array(_)) { self.code.builder.u32(it) } else { Operand::NONE });
            self.code.builder.emit(Inst::new(Op::VulkanBuiltin, self.code.leaf_type(leaf)).with_imm(number), &place)
        };
        let value: Value = leaves.iter().enumerate().map(read).collect();
        Some(self.storage.path_to_value(&value, ty))
    }

    /// The argument of `[[vk::constant_id]]`.
    pub(super) fn specialization_id(&self, id: VariableId) -> Option<u32> {
        self.vulkan_number(id, "constant_id")
    }

    pub(super) fn specialization_constant(&mut self, id: VariableId, default: ExprId) -> Result<AccessPath> {
        let mut value = self.value(default)?;
        if let Some((id, default)) = self.specialization_id(id).zip(self.code.builder.function().constant(value[0])) {
            let parameter = hilsa_ir::Parameter::Specialization { id, default };
            value[0] = self.code.builder.parameter(&mut self.code.module.interface, parameter);
        }
        Ok(self.storage.path_to_value(&value, self.program[id].ty))
    }
}
