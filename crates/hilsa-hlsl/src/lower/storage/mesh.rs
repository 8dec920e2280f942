//! A mesh shader's arrays of vertices, primitives and indices.
//!
//! All threads of a group write the same arrays, so each store goes straight to the pipeline.

use super::path::{AccessPath, Offset, Root};
use super::private::{Column, PrivateMemory};
use crate::diagnostics::{Error, PendingError};
use crate::lower::emitter::Emitter;
use crate::signature::{StageVariable, StageVector, VectorLocation};
use crate::types::{Numeric, Type, Types};
use hilsa_ir::{Hint, Op, Operand, lanes_of};

/// Where the lanes of one vector, or of one row of a matrix, are stored: each in a lane of an element.
type Row = [Option<(VectorLocation, u8)>; 4];

/// One column (see [`super::private`]) of an output array.
#[derive(Clone, Default)]
pub(in crate::lower) struct MeshColumn {
    /// Those of one vertex or primitive. There are none in the column of indices.
    rows: Vec<Row>,
    element: Option<Numeric>,
}

/// Deals the `parts` of a port, which are in the order of the source, out to the columns of a value of type `ty`.
fn deal<'a>(
    types: &Types,
    ty: Type,
    columns: &mut [MeshColumn],
    parts: &mut impl Iterator<Item = &'a (Numeric, smallvec::SmallVec<[StageVector; 1]>)>,
) {
    match ty {
        _ if types.footprint(ty).leaves == 0 => {}
        Type::Array(id) => (0..types[id].length).for_each(|_| deal(types, types[id].element, columns, parts)),
        Type::Struct(id) => {
            types[id].fields.iter().for_each(|it| deal(types, it.ty, &mut columns[it.start.columns as usize..], parts))
        }
        _ => {
            columns[0].element = ty.numeric();
            let Some((numeric, vectors)) = parts.next() else { return };
            let place = |row: u8, column: u8| {
                let (vector, lane) = if numeric.is_packed_by_columns() { (column, row) } else { (row, column) };
                vectors.get(usize::from(vector)).map(|vector| (vector.source, lane))
            };
            columns[0].rows.extend((0..numeric.rows).map(|row| [0, 1, 2, 3].map(|column| place(row, column))));
        }
    }
}

impl PrivateMemory {
    /// The path to a parameter of type `ty` that is one of the three arrays.
    pub fn mesh_output(&mut self, types: &Types, port: &StageVariable, ty: Type) -> AccessPath {
        let mut columns = vec![MeshColumn::default(); types.footprint(ty).columns as usize];
        types
            .as_array(ty)
            .into_iter()
            .for_each(|array| deal(types, array.element, &mut columns, &mut port.parts.iter()));
        let (column, first) = (self.columns.len() as u32, self.mesh_columns.len() as u32);
        self.columns.extend((first..).take(columns.len()).map(Column::Mesh));
        self.mesh_columns.extend(columns);
        AccessPath { column, ..AccessPath::new(Root::PrivateMemory, ty) }
    }

    pub fn is_mesh_output(&self, path: AccessPath) -> bool {
        matches!((path.root, self.columns.get(path.column as usize)), (Root::PrivateMemory, Some(Column::Mesh(_))))
    }
}

impl MeshColumn {
    /// An error if the shader needs it.
    pub(super) fn read(&self, code: &mut Emitter) -> Operand {
        code.invalid(self.element.map_or(hilsa_ir::Type::U32, Numeric::row_type), &Error::MESH_OUTPUT_READ)
    }

    /// `value` has one lane for each in `mask`.
    pub(super) fn write(&self, code: &mut Emitter, index: Offset, mask: u8, value: Operand) {
        let (count, index, value) = (self.rows.len() as u32, code.offset_value(index), code.word_from_bool(value));
        let corners = code.module.interface.properties.output_topology.corners() as u32;
        match self.rows[..] {
            [] if mask.count_ones() < corners && !code.dialect.bindings.is_for_vulkan => {
                code.trap(PendingError { at: code.at, error: &Error::PART_OF_INDICES_WRITTEN })
            }
            [] => code.builder.store(Op::StoreIndices, 0, mask, &[index, value]),
            [only] => write_row(code, only, index, mask, value),
            _ => {
                let [owner, number] = [Op::UDiv, Op::URem].map(|op| code.builder.binary_int(op, index, count.into()));
                if let Some(number) = known_remainder(code, index, count) {
                    return write_row(code, self.rows[number as usize], owner, mask, value);
                }
                code.builder.begin_switch(number, Hint::None);
                for (&row, number) in self.rows.iter().zip(0..) {
                    code.builder.begin_case(&[number], false);
                    write_row(code, row, owner, mask, value);
                }
                code.builder.end();
            }
        }
    }
}

/// `index % count`, if only the vertex or primitive varies.
fn known_remainder(code: &Emitter, index: Operand, count: u32) -> Option<u32> {
    let function = code.builder.function();
    let with_constant = |value, op| {
        let [rest, constant] = function.match_op(value, op)?;
        Some((rest, function.constant_u32(constant)?))
    };
    let (varying, fixed) = with_constant(index, Op::IAdd).unwrap_or((index, 0));
    let is_whole = with_constant(varying, Op::IMul).is_some_and(|(_, factor)| factor == count);
    function.constant_u32(index).or(is_whole.then_some(fixed)).map(|known| known % count)
}

fn write_row(code: &mut Emitter, row: Row, owner: Operand, mask: u8, value: Operand) {
    for (source, (location, lane)) in lanes_of(mask).filter_map(|lane| row[lane]).enumerate() {
        let (op, element) = match location {
            VectorLocation::Output(element) => (Op::StoreVertex, element),
            VectorLocation::Patch(element) => (Op::StorePrimitive, element),
            _ => continue,
        };
        code.builder.store(op, element, 1 << lane, &[value.lane(source), owner]);
    }
}
