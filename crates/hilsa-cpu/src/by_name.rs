//! Binding by the names that a shader declares.

use crate::{Bindings, Buffer, Format, Program, Register, Resource, Sampler, Stop};
use hilsa_ir::{BaseType, ResourceClass, ResourceKind, Variable, VariableClass, VariableType};

const ROW_BYTES: u32 = 16;

fn register_of(resource: &hilsa_ir::Resource) -> Register {
    Register { class: resource.class, space: resource.space, index: resource.register }
}

impl Program {
    /// The register of the resource of this name. A name such as `t3` is taken as the register itself.
    pub fn register(&self, name: &str) -> Result<Register, Stop> {
        let resources = || self.interface().resources.iter().filter(|it| it.class != ResourceClass::GroupShared);
        let found = resources().find(|resource| resource.name == name).map(register_of).or(name.parse().ok());
        found.ok_or_else(|| unknown("resource", name, resources().map(|resource| &resource.name)))
    }

    /// Constant buffers that hold the variables' defaults, and `sampler` in every sampler register.
    pub fn bindings(&self, sampler: Sampler) -> Bindings {
        let mut bindings = Bindings::default();
        for resource in &self.interface().resources {
            match resource.kind {
                ResourceKind::Sampler { .. } => bindings.samplers.extend([(register_of(resource), sampler)]),
                ResourceKind::ConstantBuffer { size } => {
                    let mut bytes = vec![0; size.min(1 << 16) as usize];
                    for Variable { offset, default, .. } in &resource.variables {
                        let place = bytes.iter_mut().skip(*offset as usize);
                        place.zip(default.iter().flatten()).for_each(|(byte, &value)| *byte = value);
                    }
                    bindings.bind(register_of(resource), Buffer::new(Format::RGBA32_FLOAT, bytes));
                }
                _ => {}
            }
        }
        bindings
    }

    /// Writes a variable of a constant buffer, converting to its type. A matrix is given row by row; an array or a
    /// structure one part after another.
    pub fn set_uniform(&self, bindings: &mut Bindings, name: &str, numbers: &[f64]) -> Result<(), Stop> {
        let buffers = self.interface().resources.iter().filter(|it| it.class == ResourceClass::ConstantBuffer);
        let variables = buffers.flat_map(|buffer| buffer.variables.iter().map(move |variable| (buffer, variable)));
        // A Direct3D 9 uniform may be in several banks of registers, and in a preshader's.
        let mut copies = variables.clone().filter(|(_, variable)| variable.name == name).peekable();
        if copies.peek().is_none() {
            return Err(unknown("uniform", name, variables.map(|(_, variable)| &variable.name)));
        }
        copies.try_for_each(|(buffer, variable)| Self::write_uniform(bindings, buffer, variable, numbers))
    }

    fn write_uniform(
        bindings: &mut Bindings,
        buffer: &hilsa_ir::Resource,
        variable: &Variable,
        numbers: &[f64],
    ) -> Result<(), Stop> {
        let name = &variable.name;
        let mut places = Vec::new();
        find_places(&variable.ty, variable.offset, &mut places);
        if places.len() != numbers.len() {
            return Err(Stop::invalid(format!("`{name}` takes {} numbers, not {}", places.len(), numbers.len())));
        }
        let empty = || Buffer::new(Format::RGBA32_FLOAT, Vec::new()).into();
        let Resource::Buffer(Buffer { bytes, .. }) =
            bindings.resources.entry(register_of(buffer)).or_insert_with(empty)
        else {
            return Err(Stop::invalid(format!("a texture is bound at {}", register_of(buffer))));
        };
        for (&(offset, base), &number) in places.iter().zip(numbers) {
            let new = match base {
                BaseType::Double => number.to_le_bytes().to_vec(),
                BaseType::Float | BaseType::Min16Float | BaseType::Min10Float => (number as f32).to_le_bytes().to_vec(),
                BaseType::Bool => u32::from(number != 0.0).to_le_bytes().to_vec(),
                _ => (number as i64 as u32).to_le_bytes().to_vec(),
            };
            let end = offset as usize + new.len();
            bytes.resize(bytes.len().max(end.next_multiple_of(ROW_BYTES as usize)), 0);
            bytes[offset as usize..end].copy_from_slice(&new);
        }
        Ok(())
    }
}

fn unknown<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a String>) -> Stop {
    let names: Vec<_> = names.map(String::as_str).filter(|name| !name.is_empty()).collect();
    let known = if names.is_empty() { "it names none".into() } else { format!("it has {}", names.join(", ")) };
    Stop::invalid(format!("the shader has no {what} `{name}`; {known}"))
}

/// The byte and the type of each number, as far as the largest constant buffer goes. Gives the end of the last.
fn find_places(ty: &VariableType, mut start: u32, places: &mut Vec<(u32, BaseType)>) -> u32 {
    let (size, mut end) = (if ty.base == BaseType::Double { 8 } else { 4 }, start);
    let is_by_columns = ty.class == VariableClass::ColumnMajorMatrix;
    let (rows, columns) = if ty.class == VariableClass::Struct { (0, 0) } else { (ty.rows.min(4), ty.columns.min(4)) };
    let stride = (size * if is_by_columns { rows } else { columns }).next_multiple_of(ROW_BYTES);
    for _ in 0..ty.elements.clamp(1, 4096) {
        if start >= 1 << 16 || places.len() >= 1 << 14 {
            break;
        }
        for member in &ty.members {
            end = end.max(find_places(&member.ty, start.saturating_add(member.offset).min(1 << 16), places));
        }
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let offset =
                start + if is_by_columns { column * stride + row * size } else { row * stride + column * size };
            places.push((offset, ty.base));
            end = end.max(offset + size);
        }
        start = end.next_multiple_of(ROW_BYTES);
    }
    end
}
