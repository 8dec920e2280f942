//! The members of blocks, as reflection reports them.

use super::declarations::Kind;
use super::{Id, Lifter};
use crate::Result;
use ::spirv::Decoration;
use hilsa_ir::{BaseType, CompactSort, Member, Scalar, Variable, VariableClass, VariableType};

fn base_type(scalar: Scalar, is_signed: bool) -> (BaseType, &'static str) {
    match (scalar, is_signed) {
        (Scalar::F16, _) => (BaseType::FLOAT16, "float16_t"),
        (Scalar::F32, _) => (BaseType::Float, "float"),
        (Scalar::F64, _) => (BaseType::Double, "double"),
        (Scalar::U16, true) => (BaseType::INT16, "int16_t"),
        (Scalar::U16, false) => (BaseType::UINT16, "uint16_t"),
        (Scalar::U64, true) => (BaseType::INT64, "int64_t"),
        (Scalar::U64, false) => (BaseType::UINT64, "uint64_t"),
        (_, true) => (BaseType::Int, "int"),
        (_, false) => (BaseType::Uint, "uint"),
    }
}

impl Lifter<'_> {
    /// Gives each buffer the members of its block. A block that names none of them is only bytes.
    pub(super) fn reflect_blocks(&mut self) -> Result<()> {
        let mut blocks: Vec<_> =
            self.resources.iter().map(|(&(variable, _), &resource)| (variable, resource)).collect();
        blocks.compact_sort_by_key(|&(variable, _)| variable);
        let types: rustc_hash::FxHashMap<Id, Id> = self.variables.iter().map(|it| (it.id, it.ty)).collect();
        for (id, resource) in blocks {
            let (block, is_bound) = (types[&id], self.module.interface.resource(resource).shared_size == 0);
            let Kind::Struct(members) = self.kind(block)? else { continue };
            if !is_bound
                || (0..members.len() as u32).all(|member| !self.source.member_names.contains_key(&(block, member)))
            {
                continue;
            }
            for (index, &ty) in (0..).zip(members.iter()) {
                let member = self.describe_member(block, index, ty)?;
                let is_open = matches!(self.kind(ty)?, Kind::Array { length: None, .. });
                let size = if is_open { 0 } else { self.extent(ty, member.ty.matrix_stride)? };
                let mut variable = Variable::new(member.name, member.offset, size, member.ty);
                (variable.used, variable.explicit_offset) = (self.used_members.contains(&(id, index)), true);
                self.module.interface.resources[resource.0 as usize].variables.push(variable);
            }
        }
        Ok(())
    }

    fn describe_member(&mut self, structure: Id, index: u32, mut ty: Id) -> Result<Member> {
        self.spend(1)?;
        let decoration = |decoration| self.source.member_decoration(structure, index, decoration);
        let (offset, matrix_stride) =
            (decoration(Decoration::Offset).unwrap_or(0), decoration(Decoration::MatrixStride));
        let is_row_major = decoration(Decoration::RowMajor).is_some();
        // Arrays of arrays are reported as one. One without a length has 0 elements, but a stride.
        let (mut elements, mut array_stride) = (1u32, None);
        while let Kind::Array { element, length, is_matrix: false } = self.kind(ty)? {
            (elements, array_stride) =
                (elements.saturating_mul(length.unwrap_or(0)), self.source.decoration(ty, Decoration::ArrayStride));
            ty = element;
        }
        let mut described = self.describe_element(ty, is_row_major)?;
        described.elements = if array_stride.is_some() { elements } else { 0 };
        (described.array_stride, described.matrix_stride) = (array_stride, matrix_stride);
        let name = self.source.member_names.get(&(structure, index)).cloned().unwrap_or_else(|| format!("_m{index}"));
        Ok(Member::new(name, offset, described))
    }

    fn describe_element(&mut self, ty: Id, is_row_major: bool) -> Result<VariableType> {
        Ok(match self.info(ty)?.kind.clone() {
            Kind::Number { ty, is_signed } => match (base_type(ty.scalar(), is_signed), ty.lanes() as u32) {
                ((base, name), 1) => VariableType::new(name, VariableClass::Scalar, base, 1, 1),
                ((base, name), lanes) => {
                    VariableType::new(format!("{name}{lanes}"), VariableClass::Vector, base, 1, lanes)
                }
            },
            Kind::Array { element, length, .. } => {
                let (column, count) = (self.number_type(element)?, length.unwrap_or(1));
                let ((base, name), lanes) = (base_type(column.scalar(), false), column.lanes() as u32);
                // A column of SPIR-V is a row of HLSL.
                let (rows, columns, is_row_major) =
                    if self.source.is_hlsl { (count, lanes, !is_row_major) } else { (lanes, count, is_row_major) };
                let class = if is_row_major { VariableClass::RowMajorMatrix } else { VariableClass::ColumnMajorMatrix };
                VariableType::new(format!("{name}{rows}x{columns}"), class, base, rows, columns)
            }
            Kind::Struct(parts) => {
                let name = self.source.names.get(&ty).cloned().unwrap_or_default();
                let mut described = VariableType::new(name, VariableClass::Struct, BaseType::Void, 1, 0);
                for (index, &part) in (0..).zip(parts.iter()) {
                    let member = self.describe_member(ty, index, part)?;
                    let numbers =
                        (member.ty.rows.saturating_mul(member.ty.columns)).saturating_mul(member.ty.elements.max(1));
                    described.columns = described.columns.saturating_add(numbers);
                    described.members.push(member);
                }
                described
            }
            _ => VariableType::new("", VariableClass::Object, BaseType::Void, 1, 0),
        })
    }
}
