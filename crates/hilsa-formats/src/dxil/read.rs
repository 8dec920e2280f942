//! The module's block: types, globals, declarations, attributes and names.

use super::bitstream::{Entry, Header, Stream};
use super::{Function, Global, Module, Span, Type, TypeId, Value, ValueId, ValueKind};
use crate::container::Chunk;
use crate::{Error, Result};
use rustc_hash::FxHashMap;

pub(super) const MODULE: u32 = 8;
pub(super) const ATTRIBUTE_LISTS: u32 = 9;
pub(super) const ATTRIBUTE_GROUPS: u32 = 10;
pub(super) const CONSTANTS: u32 = 11;
pub(super) const FUNCTION: u32 = 12;
pub(super) const SYMBOLS: u32 = 14;
pub(super) const METADATA: u32 = 15;
pub(super) const ATTACHMENTS: u32 = 16;
pub(super) const TYPES: u32 = 17;

const MAX_ATTRIBUTES: usize = 1024;

/// A type that instructions make from others, and which the table need not list.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DerivedType {
    Bool,
    Pointer(TypeId, u32),
    Vector(TypeId, u32),
    Pair(TypeId, TypeId),
}

pub(super) struct Reader<'a> {
    pub stream: Stream<'a>,
    pub module: Module,
    derived: FxHashMap<DerivedType, TypeId>,
    /// How many values there were before the first function's body.
    pub global_values: u32,
    /// Bitcode numbers each function's own values from the same start. Adding this to one gives its [`ValueId`].
    pub local_shift: u32,
}

impl Module {
    /// Reads a `DXIL` chunk, or one that has its form: `STAT` or `ILDB`.
    pub fn read(chunk: Chunk) -> Result<Self> {
        let [_, _, magic, _, start, size] = chunk.reader().words()?;
        if magic.to_le_bytes() != *b"DXIL" {
            return Err(Error::new(chunk.offset + 8, "the chunk does not hold DXIL"));
        }
        let mut bitcode = chunk.reader().at(start.saturating_add(8))?;
        let offset = bitcode.offset();
        Self::read_bitcode(bitcode.bytes(size as usize)?, offset)
    }

    pub(super) fn read_bitcode(bytes: &[u8], offset: usize) -> Result<Self> {
        let (mut stream, mut outside) = Stream::new(bytes, offset)?;
        let header = loop {
            match stream.next(&mut outside)? {
                Entry::Block(header) if header.id == MODULE => break header,
                Entry::Block(header) => stream.skip(header),
                _ => return Err(stream.error("the bitcode holds no module")),
            }
        };
        let module = Module {
            offset,
            types: Vec::with_capacity(48),
            values: Vec::with_capacity(bytes.len() / 12),
            instructions: Vec::with_capacity(bytes.len() / 24),
            metadata: Vec::with_capacity(96),
            text: Vec::with_capacity(1024),
            words: Vec::with_capacity(bytes.len() / 4),
            ..Module::default()
        };
        let derived = FxHashMap::with_capacity_and_hasher(28, Default::default());
        let mut reader = Reader { stream, module, derived, global_values: u32::MAX, local_shift: 0 };
        reader.read_module(header)?;
        Ok(reader.module)
    }
}

impl Reader<'_> {
    #[cold]
    pub fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(self.stream.error(message))
    }

    #[inline]
    pub fn field(&self, index: usize) -> Result<u64> {
        self.stream.record().get(index).map_or_else(|| self.error("a record is too short"), |&number| Ok(number))
    }

    #[inline]
    pub fn type_field(&self, index: usize) -> Result<TypeId> {
        match self.field(index)? {
            id if id < self.module.types.len() as u64 => Ok(id as TypeId),
            id => self.error(format!("type {id} is not defined")),
        }
    }

    /// The record's numbers from `start` on, as bytes.
    pub fn text(&mut self, start: usize) -> Span<u8> {
        let numbers = self.stream.record().get(start..).unwrap_or_default();
        Span::of_new(&mut self.module.text, numbers.iter().map(|&number| number as u8))
    }

    pub fn add_value(&mut self, ty: TypeId, kind: ValueKind) -> ValueId {
        self.module.values.push(Value { ty, kind });
        self.module.values.len() as ValueId - 1
    }

    /// The [`ValueId`] of a value that bitcode names by its absolute number. The value may not have been read yet.
    #[inline]
    pub fn value_id(&self, number: u64) -> ValueId {
        let number = u32::try_from(number).unwrap_or(u32::MAX);
        if number < self.global_values { number } else { number.saturating_add(self.local_shift) }
    }

    pub fn derive(&mut self, derived: DerivedType) -> TypeId {
        let Self { module, derived: known, .. } = self;
        *known.entry(derived).or_insert_with(|| {
            let ty = match derived {
                DerivedType::Bool => Type::Integer(1),
                DerivedType::Pointer(to, space) => Type::Pointer { to, space },
                DerivedType::Vector(element, length) => Type::Vector { element, length },
                DerivedType::Pair(a, b) => {
                    Type::Struct { name: Span::default(), members: Span::of_new(&mut module.words, [a, b]) }
                }
            };
            module.types.push(ty);
            module.types.len() as TypeId - 1
        })
    }

    fn read_module(&mut self, header: Header) -> Result<()> {
        let mut block = self.stream.enter(header);
        let mut bodies = std::collections::VecDeque::new();
        loop {
            match self.stream.next(&mut block)? {
                Entry::End => break,
                Entry::Record(1) if self.field(0)? != 1 => return self.error("the module is not of LLVM 3.7"),
                Entry::Record(2) => self.module.triple = self.text(0),
                Entry::Record(3) => self.module.layout = self.text(0),
                Entry::Record(7 | 8) | Entry::Block(Header { id: CONSTANTS, .. }) if self.global_values != u32::MAX => {
                    return self.error("a global value comes after the body of a function");
                }
                Entry::Record(7) => self.read_global()?,
                Entry::Record(8) => bodies.extend(self.read_declaration()?),
                Entry::Record(9 | 14) => return self.error("DXIL has no aliases"),
                Entry::Record(_) => {}
                Entry::Block(header) => match header.id {
                    TYPES if self.module.types.is_empty() => self.read_types(header)?,
                    CONSTANTS => self.read_constants(header)?,
                    METADATA => self.read_metadata(header)?,
                    SYMBOLS => self.read_symbols(header)?,
                    ATTRIBUTE_LISTS | ATTRIBUTE_GROUPS => self.read_attributes(header)?,
                    FUNCTION => match bodies.pop_front() {
                        Some(function) => self.read_body(header, function)?,
                        None => return self.error("there are more bodies than functions"),
                    },
                    _ => self.stream.skip(header),
                },
            }
        }
        if !bodies.is_empty() {
            return self.error("a function lacks its body");
        }
        let globals = self.global_values.min(self.module.values.len() as u32);
        if self.module.globals.iter().any(|global| global.initializer.is_some_and(|value| value >= globals)) {
            return self.error("a global's initial value is not defined");
        }
        self.check_metadata(globals)
    }

    fn read_types(&mut self, header: Header) -> Result<()> {
        let (mut block, mut name) = (self.stream.enter(header), Span::default());
        while let Some(code) = self.stream.next_record(&mut block)? {
            let id = self.module.types.len() as TypeId;
            let (ty, derived) = match code {
                1 => continue,
                19 => {
                    name = self.text(0);
                    continue;
                }
                2 => (Type::Void, None),
                3 => (Type::Float(32), None),
                4 => (Type::Float(64), None),
                5 => (Type::Label, None),
                10 => (Type::Float(16), None),
                16 => (Type::Metadata, None),
                7 => match self.field(0)? {
                    bits @ 1..=64 => (Type::Integer(bits as u32), (bits == 1).then_some(DerivedType::Bool)),
                    bits => return self.error(format!("DXIL has no integers of {bits} bits")),
                },
                8 => {
                    let (to, space) = (self.field(0)? as u32, self.field(1).unwrap_or(0) as u32);
                    (Type::Pointer { to, space }, Some(DerivedType::Pointer(to, space)))
                }
                11 => (Type::Array { element: self.type_field(1)?, length: self.field(0)? }, None),
                12 => {
                    let (element, length) = (self.type_field(1)?, self.field(0)? as u32);
                    (Type::Vector { element, length }, Some(DerivedType::Vector(element, length)))
                }
                6 | 20 => (Type::Struct { name: std::mem::take(&mut name), members: self.type_list(1)? }, None),
                18 => {
                    let members = self.type_list(1)?;
                    let pair = <[_; 2]>::try_from(&self.module[members]).ok().map(|[a, b]| DerivedType::Pair(a, b));
                    (Type::Struct { name: Span::default(), members }, pair)
                }
                21 => (Type::Function { result: self.type_field(1)?, parameters: self.type_list(2)? }, None),
                // DXC sometimes lists a type that DXIL lacks, and then does not use it.
                _ => (Type::Label, None),
            };
            self.module.types.push(ty);
            self.derived.extend(derived.map(|derived| (derived, id)));
        }
        let count = self.module.types.len();
        if self.module.types.iter().any(|ty| matches!(*ty, Type::Pointer { to, .. } if to as usize >= count)) {
            return self.error("a pointer points to a type that is not defined");
        }
        Ok(())
    }

    fn type_list(&mut self, start: usize) -> Result<Span<u32>> {
        (start..self.stream.record().len()).try_for_each(|index| self.type_field(index).map(drop))?;
        Ok(Span::of_new(&mut self.module.words, self.stream.record().iter().skip(start).map(|&id| id as u32)))
    }

    fn read_global(&mut self) -> Result<()> {
        let (stated, bits) = (self.type_field(0)?, self.field(1)?);
        let (ty, space) = match self.module.types[stated as usize] {
            _ if bits & 2 != 0 => (stated, (bits >> 2) as u32),
            Type::Pointer { to, space } => (to, space),
            _ => return self.error("a global's type is not a pointer"),
        };
        let pointer = self.derive(DerivedType::Pointer(ty, space));
        let global = Global {
            name: Span::default(),
            value: self.add_value(pointer, ValueKind::Global(self.module.globals.len() as u32)),
            ty,
            space,
            is_constant: bits & 1 != 0,
            initializer: self.field(2)?.checked_sub(1).map(|number| self.value_id(number)),
            linkage: self.field(3)? as u8,
            alignment: self.field(4)? as u8,
            has_unnamed_address: self.field(8).is_ok_and(|flag| flag != 0),
        };
        self.module.globals.push(global);
        Ok(())
    }

    /// Gives the function's number if a body will follow.
    fn read_declaration(&mut self) -> Result<Option<usize>> {
        let mut ty = self.type_field(0)?;
        if let Type::Pointer { to, .. } = self.module.types[ty as usize] {
            ty = to;
        }
        if !matches!(self.module.types[ty as usize], Type::Function { .. }) {
            return self.error("a function's type is not that of a function");
        }
        let (number, pointer) = (self.module.functions.len(), self.derive(DerivedType::Pointer(ty, 0)));
        self.add_value(pointer, ValueKind::Function(number as u32));
        let (linkage, attributes) = (self.field(3)? as u8, self.field(4)? as u32);
        self.module.functions.push(Function {
            name: Span::default(),
            ty,
            values: 0..0,
            blocks: 0..0,
            attributes,
            linkage,
        });
        Ok((self.field(2)? == 0).then_some(number))
    }

    fn read_symbols(&mut self, header: Header) -> Result<()> {
        let mut block = self.stream.enter(header);
        while let Some(code) = self.stream.next_record(&mut block)? {
            let (value, name) = (self.module.values.get(self.field(0)? as usize).copied(), self.text(1));
            match value.filter(|_| code == 1).map(|value| value.kind) {
                Some(ValueKind::Global(index)) => self.module.globals[index as usize].name = name,
                Some(ValueKind::Function(index)) => self.module.functions[index as usize].name = name,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_attributes(&mut self, header: Header) -> Result<()> {
        let mut block = self.stream.enter(header);
        while self.stream.next_record(&mut block)?.is_some() {
            let (record, module) = (self.stream.record(), &mut self.module);
            if record.len() > MAX_ATTRIBUTES || module.text_attributes.len() > MAX_ATTRIBUTES {
                return self.error(format!("there are more than {MAX_ATTRIBUTES} attributes"));
            }
            if header.id == ATTRIBUTE_LISTS {
                module.attribute_lists.push(Span::of_new(&mut module.words, record.iter().map(|&group| group as u32)));
                continue;
            }
            // A group's number, what it applies to, and then attributes that each start with their form.
            let mut numbers = record.iter().copied().skip(2);
            while let Some(form) = numbers.next() {
                if form < 3 {
                    let code = numbers
                        .nth(form as usize)
                        .filter(|_| form == 0 && module.plain_attributes.len() < MAX_ATTRIBUTES);
                    module.plain_attributes.extend(code.map(|code| (record[0] as u32, code)));
                    continue;
                }
                let mut string = || {
                    Span::of_new(
                        &mut module.text,
                        numbers.by_ref().map(|byte| byte as u8).take_while(|&byte| byte != 0),
                    )
                };
                let (key, value) = (string(), if form == 4 { string() } else { Span::default() });
                module.text_attributes.push((record[0] as u32, key, value));
            }
        }
        Ok(())
    }
}
