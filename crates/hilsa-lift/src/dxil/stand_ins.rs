//! The members of a library as shaders that run alone, so that two libraries can be compared.
//!
//! An exported function becomes a shader whose payload holds its arguments and its result. A call of a function that
//! another library defines becomes a call of a callable shader, with such a payload.

use super::entry::{Entry, is_library, unmangled};
use super::library::{exports, in_some_stage};
use super::values::Value;
use super::{Lifter, lift_entry, read, text};
use crate::Result;
use hilsa_formats::container::Container;
use hilsa_formats::dxil::{self, Function, TypeId, ValueId};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Module, Op, Operand, ResourceFlags, ResourceId, Stage};

/// A shader or an exported function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LibraryMember {
    pub name: String,
    /// What tells an exported function from its overloads. `None` for a shader.
    pub symbol: Option<String>,
}

/// `None` if the container is no library.
pub fn library_members(container: &Container) -> Result<Option<Vec<LibraryMember>>> {
    let source = &read(container)?;
    let entries = Entry::all(source)?;
    let shaders = entries.iter().map(|entry| LibraryMember { name: entry.name(), symbol: None });
    let functions = exports(source, &entries)
        .map(|it| LibraryMember { name: text(unmangled(&source[it.name])), symbol: Some(text(&source[it.name])) });
    Ok(is_library(source).then(|| shaders.chain(functions).collect()))
}

pub fn lift_member(container: &Container, member: &LibraryMember) -> Result<Module> {
    let (source, mut warnings) = (&read(container)?, Vec::new());
    let Some(symbol) = &member.symbol else {
        let entry = Entry::find(source, Some(&member.name), &mut warnings)?;
        let mut lifter = Lifter::for_entry(source, &entry)?;
        lifter.calls.has_stand_ins = true;
        return lift_entry(container, lifter, &entry, true, &mut warnings);
    };
    let function = exports(source, &[]).find(|it| text(&source[it.name]) == *symbol);
    let absent = || Diagnostic::error(Code::BAD_OPTION, format!("the library does not export `{}`", member.name));
    let function = function.ok_or_else(absent)?;
    in_some_stage(source, |lifter| lifter.shader_around(function))
}

/// Where a function's argument or result is in a payload.
#[derive(Clone, Copy)]
struct Field {
    pointer: Value,
    ty: TypeId,
    is_reference: bool,
}

impl<'a> Lifter<'a> {
    /// A payload with a field for each parameter, and then one for the result.
    fn payload_for(&mut self, function: &Function, flags: ResourceFlags) -> Result<(Vec<Field>, ResourceId)> {
        let (mut fields, mut size) = (Vec::new(), 0u32);
        for ty in self.parameter_types(function).iter().copied().chain(self.returned_type(function)) {
            let pointee = if let dxil::Type::Pointer { to, .. } = self.source.types[ty as usize] { to } else { ty };
            fields.push((size, pointee, pointee != ty));
            size += self.size_of(pointee)?.next_multiple_of(8);
            self.spend(size as usize)?;
        }
        let (start, resource) = self.payload_of_size(size, flags)?;
        let place = |(offset, ty, is_reference)| Ok(Field { pointer: self.advanced(start, offset)?, ty, is_reference });
        Ok((fields.into_iter().map(place).collect::<Result<_>>()?, resource))
    }

    fn shader_around(mut self, function: &'a Function) -> Result<Module> {
        self.calls.has_stand_ins = true;
        self.run_constructors()?;
        let is_callable = self.module.interface.stage == Stage::Callable;
        let role = if is_callable { ResourceFlags::CALLABLE_DATA } else { ResourceFlags::RAY_PAYLOAD };
        let (fields, _) = self.payload_for(function, role | ResourceFlags::INCOMING)?;
        let (parameters, result) = fields.split_at(self.parameter_types(function).len());
        let argument = |it: &Field| if it.is_reference { Ok(it.pointer) } else { self.read(it.pointer, it.ty) };
        let arguments = parameters.iter().map(argument).collect::<Result<_>>()?;
        let value = self.inline(function, arguments)?;
        result.iter().try_for_each(|field| self.write_value(field.pointer, value, field.ty))?;
        self.module.add_function(self.b.finish()?);
        hilsa_ir::validate(&self.module).map(|()| self.module)
    }

    pub fn call_stand_in(&mut self, function: &Function, arguments: &[ValueId]) -> Result<Value> {
        let (fields, payload) = self.payload_for(function, ResourceFlags::CALLABLE_DATA)?;
        let (parameters, result) = fields.split_at(self.parameter_types(function).len());
        let values = arguments.iter().map(|&argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        for (field, &value) in parameters.iter().zip(&values) {
            match field.is_reference {
                true => self.copy(value, field.pointer, field.ty)?,
                false => self.write_value(field.pointer, value, field.ty)?,
            }
        }
        // The shader's number tells one function from another.
        let number = self.source[function.name].iter().fold(0u32, |sum, &byte| sum.wrapping_mul(31) ^ u32::from(byte));
        let operands = [self.b.u32(number), self.b.handle(&self.module.interface, payload, Operand::NONE, false)];
        self.b.store(Op::CallShader, 0, 0, &operands);
        for (field, &value) in parameters.iter().zip(&values).filter(|(field, _)| field.is_reference) {
            self.copy(field.pointer, value, field.ty)?;
        }
        result.first().map_or(Ok(Value::default()), |field| self.read(field.pointer, field.ty))
    }
}
