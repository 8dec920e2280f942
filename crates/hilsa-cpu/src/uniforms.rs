//! Writing numbers into the variables of constant and texture buffers.

use crate::by_name::{LARGEST_CONSTANT_BUFFER, default_uniforms, holds_uniforms, register_of, split_index, unknown};
use crate::{Bindings, Buffer, Program, Resource, Stop};
use hilsa_ir::{BaseType, Constant, Scalar, Variable, VariableClass, VariableType};
use std::fmt;

const ROW_BYTES: u32 = 16;

/// A value for a uniform. An `f64` alone cannot hold every 64-bit integer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A number that may have a fraction.
    Float(f64),
    /// A whole number, signed or not.
    Integer(i128),
}

/// Reads a decimal or hexadecimal number, `true` or `false`.
impl std::str::FromStr for Number {
    type Err = String;

    fn from_str(text: &str) -> Result<Number, String> {
        let integer = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            // Only a float keeps the sign of a zero.
            None => text.parse().ok().filter(|&value| value != 0).or(text.parse::<bool>().ok().map(i128::from)),
        };
        (integer.map(Number::Integer).or(text.parse().ok().map(Number::Float)))
            .ok_or_else(|| format!("`{text}` is not a number"))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Float(value) => value.fmt(f),
            Number::Integer(value) => value.fmt(f),
        }
    }
}

impl Number {
    /// `None` for an integer type that cannot hold it, whether signed or not.
    fn bits(self, base: BaseType) -> Option<u64> {
        let (scalar, (float, integer)) = (
            scalar_of(base),
            match self {
                Number::Float(value) => (value, (value.fract() == 0.0).then_some(value as i128)),
                Number::Integer(value) => (value as f64, Some(value)),
            },
        );
        match base {
            BaseType::Bool => Some(u64::from(float != 0.0)),
            _ if scalar.is_float() => Some(Constant::float(scalar.vector(1), float).bits[0]),
            _ => {
                integer.filter(|it| (-(1 << (scalar.bits() - 1))..1 << scalar.bits()).contains(it)).map(|it| it as u64)
            }
        }
    }
}

/// As a buffer stores it. Minimum precisions take 32 bits.
fn scalar_of(base: BaseType) -> Scalar {
    match base {
        BaseType::Float | BaseType::Min16Float | BaseType::Min10Float => Scalar::F32,
        BaseType::Double => Scalar::F64,
        BaseType::FLOAT16 => Scalar::F16,
        BaseType::INT16 | BaseType::UINT16 => Scalar::U16,
        BaseType::INT64 | BaseType::UINT64 => Scalar::U64,
        _ => Scalar::U32,
    }
}

impl Program {
    /// Writes a variable of a constant or texture buffer, converting to its type. A matrix is given row by row; an array
    /// or a structure one part after another. In an array of constant buffers, `name[2]` is the third buffer's.
    pub fn set_uniform(&self, bindings: &mut Bindings, name: &str, numbers: &[f64]) -> Result<(), Stop> {
        self.set_uniform_exactly(bindings, name, &Vec::from_iter(numbers.iter().copied().map(Number::Float)))
    }

    /// As [`Program::set_uniform`], with every digit of 64-bit integers.
    pub fn set_uniform_exactly(&self, bindings: &mut Bindings, name: &str, numbers: &[Number]) -> Result<(), Stop> {
        let buffers = self.interface().resources.iter().filter(|resource| holds_uniforms(resource));
        let variables = buffers.flat_map(|buffer| buffer.variables.iter().map(move |variable| (buffer, variable)));
        let (stem, index) = split_index(name);
        // A Direct3D 9 uniform may be in several banks of registers, and in a preshader's.
        let copies = variables.clone().filter_map(|(buffer, variable)| {
            let element = match buffer.element {
                _ if variable.name == name && buffer.element.unwrap_or(0) == 0 => 0,
                _ if variable.name != stem => return None,
                Some(element) => (element == index).then_some(0)?,
                None => (buffer.count > 1 && index < buffer.count).then_some(index)?,
            };
            Some((buffer, element, variable))
        });
        let mut copies = copies.peekable();
        if copies.peek().is_none() {
            return Err(unknown("uniform", name, variables.map(|(_, variable)| &variable.name)));
        }
        copies.try_for_each(|(buffer, element, variable)| {
            let register = register_of(buffer, element);
            match bindings.resources.entry(register).or_insert_with(|| default_uniforms(buffer).into()) {
                Resource::Buffer(Buffer { bytes, .. }) => write(bytes, variable, numbers),
                Resource::Texture(_) => Err(Stop::invalid(format!("a texture is bound at {register}"))),
            }
        })
    }
}

fn write(
    bytes: &mut Vec<u8>,
    Variable { name, ty, offset, size, .. }: &Variable,
    numbers: &[Number],
) -> Result<(), Stop> {
    let mut places = Vec::new();
    find_places(ty, *offset, &mut places);
    if places.len() != numbers.len() {
        return Err(Stop::invalid(format!("`{name}` takes {} numbers, not {}", places.len(), numbers.len())));
    }
    // A Direct3D 9 uniform has registers only for what the shader reads, and the next one starts there.
    let end = offset.saturating_add(*size);
    for (&(offset, base), number) in places.iter().zip(numbers).filter(|(place, _)| place.0 < end) {
        let bits = number.bits(base).ok_or_else(|| Stop::invalid(format!("`{name}` cannot hold {number}")))?;
        let (start, size) = (offset as usize, scalar_of(base).bits() as usize / 8);
        bytes.resize(bytes.len().max((start + size).next_multiple_of(ROW_BYTES as usize)), 0);
        bytes[start..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    Ok(())
}

/// The byte and the type of each number, as far as the largest constant buffer goes. Gives the end of the last.
fn find_places(ty: &VariableType, mut start: u32, places: &mut Vec<(u32, BaseType)>) -> u32 {
    use VariableClass::{ColumnMajorMatrix, RowMajorMatrix, Scalar, Vector};
    let (size, mut end) = (scalar_of(ty.base).bits() / 8, start);
    let is_by_columns = ty.class == ColumnMajorMatrix;
    let has_numbers = matches!(ty.class, Scalar | Vector | RowMajorMatrix | ColumnMajorMatrix);
    let (rows, columns) = if has_numbers { (ty.rows.min(4), ty.columns.min(4)) } else { (0, 0) };
    let packed = (size * if is_by_columns { rows } else { columns }).next_multiple_of(ROW_BYTES);
    let stride = ty.matrix_stride.unwrap_or(packed).min(LARGEST_CONSTANT_BUFFER);
    for _ in 0..ty.elements.clamp(1, 4096) {
        if start >= LARGEST_CONSTANT_BUFFER || places.len() >= LARGEST_CONSTANT_BUFFER as usize / 2 {
            break;
        }
        for member in &ty.members {
            let first = start.saturating_add(member.offset).min(LARGEST_CONSTANT_BUFFER);
            end = end.max(find_places(&member.ty, first, places));
        }
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let offset =
                start + if is_by_columns { column * stride + row * size } else { row * stride + column * size };
            places.push((offset, ty.base));
            end = end.max(offset + size);
        }
        start = ty.array_stride.map_or(end.next_multiple_of(ROW_BYTES), |stride| start.saturating_add(stride));
    }
    end
}
