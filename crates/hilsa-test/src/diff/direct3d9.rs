//! Direct3D 9's constant registers, filled as an application fills them.

use super::numbers::Numbers;
use hilsa_ir::{BaseType, Interface, VariableClass, VariableType};
use std::collections::BTreeMap;

const INTEGER_SET: usize = 1;
const FLOAT_SET: usize = 2;
const MOST_ROWS: usize = 1 << 13;

/// What the source declared each register as, by the buffer that holds it and its row there.
#[derive(Default)]
pub(super) struct Declared(BTreeMap<(u32, u32), BaseType>);

fn add_rows(ty: &VariableType, rows: &mut Vec<BaseType>) {
    for _ in 0..ty.elements.max(1) {
        let count = match ty.class {
            _ if rows.len() > MOST_ROWS => return,
            VariableClass::Struct => 0,
            VariableClass::ColumnMajorMatrix => ty.columns,
            _ => ty.rows,
        };
        rows.extend(std::iter::repeat_n(ty.base, count as usize));
        ty.members.iter().for_each(|member| add_rows(&member.ty, rows));
    }
}

impl Declared {
    pub fn of(interface: &Interface) -> Self {
        let mut uniforms: Vec<_> = interface.legacy_uniforms.iter().collect();
        // An array whose last rows are unused gives those registers up to the next uniform.
        uniforms.sort_by_key(|uniform| uniform.registers);
        let mut declared = Self::default();
        for (uniform, (buffer, set)) in
            uniforms.iter().flat_map(|it| [(0, FLOAT_SET), (1, INTEGER_SET)].map(|set| (it, set)))
        {
            let (Some(first), mut rows) = (uniform.registers[set], Vec::new()) else { continue };
            add_rows(&uniform.ty, &mut rows);
            declared.0.extend((first..).map(|row| (buffer, row)).zip(rows));
        }
        declared
    }

    /// `None` if the word may be anything.
    pub fn word(&self, buffer: u32, word: u32, numbers: &mut Numbers) -> Option<u32> {
        let whole = match self.0.get(&(buffer, word / 4))? {
            // A loop's count, first value and step.
            _ if buffer == 1 => return Some([numbers.random.u32(..6), 0, 1, 0][word as usize % 4]),
            BaseType::Bool => numbers.random.i32(0..2),
            BaseType::Int => numbers.random.i32(0..4) * [1, 1, 1, 3][numbers.random.usize(..4)],
            _ => return None,
        };
        Some((whole as f32).to_bits())
    }
}
