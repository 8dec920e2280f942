//! The bodies of functions.

use super::bitstream::{Entry, Header};
use super::constants::unrotate;
use super::read::{ATTACHMENTS, CONSTANTS, DerivedType, Reader};
use super::{Binary, Cast, Instruction, Modification, NONE, Opcode, Predicate, Span, Type, TypeId, ValueId, ValueKind};
use crate::{Error, Result};

/// Reads the operands of one function's instructions.
struct BodyReader<'r, 'a> {
    reader: &'r mut Reader<'a>,
    /// The next field of the record.
    at: usize,
    block_count: u64,
    /// Values that were used before their definition, each with the type that the use gave it and where that was.
    forward: Vec<(ValueId, TypeId, usize)>,
    literals: Vec<u32>,
    flags: u8,
}

impl Reader<'_> {
    pub(super) fn read_body(&mut self, header: Header, function: usize) -> Result<()> {
        let first_value = self.module.values.len() as u32;
        self.global_values = self.global_values.min(first_value);
        self.local_shift = first_value - self.global_values;
        if let Type::Function { parameters, .. } = self.module.types[self.module.functions[function].ty as usize] {
            if self.module[parameters].len() > 1024 {
                return self.error("a function has more than 1024 parameters");
            }
            for index in 0..self.module[parameters].len() {
                self.add_value(self.module[parameters][index], ValueKind::Argument(index as u32));
            }
        }
        let (mut block, first_block) = (self.stream.enter(header), self.module.blocks.len());
        let mut body =
            BodyReader { reader: self, at: 0, block_count: 0, forward: Vec::new(), literals: Vec::new(), flags: 0 };
        let (mut first, mut block_start) = (None, 0);
        loop {
            let next = body.reader.module.instructions.len() as u32;
            match body.reader.stream.next(&mut block)? {
                Entry::End => break,
                Entry::Block(header) if header.id == CONSTANTS && first.is_none() => {
                    body.reader.read_constants(header)?
                }
                Entry::Block(header) if header.id == ATTACHMENTS => {
                    body.reader.read_attachments(header, first.unwrap_or(next))?
                }
                Entry::Block(header) => body.reader.stream.skip(header),
                Entry::Record(1) if first.is_none() => body.block_count = body.reader.field(0)?,
                // Debug locations.
                Entry::Record(33 | 35) => {}
                Entry::Record(code) => {
                    if first.is_none() {
                        (first, block_start) = (Some(next), next);
                    }
                    let opcode = body.instruction(code)?;
                    if matches!(opcode, Opcode::Return | Opcode::Branch | Opcode::Switch | Opcode::Unreachable) {
                        body.reader.module.blocks.push(std::mem::replace(&mut block_start, next + 1)..next + 1);
                    }
                }
            }
        }
        let BodyReader { forward, block_count, .. } = body;
        let blocks = first_block as u32..self.module.blocks.len() as u32;
        if blocks.is_empty()
            || blocks.len() as u64 != block_count
            || block_start as usize != self.module.instructions.len()
        {
            return self.error(format!("a function claims {block_count} blocks, but {} are complete", blocks.len()));
        }
        for (value, ty, offset) in forward {
            match self.module.values.get(value as usize) {
                Some(defined) if defined.ty == ty => {}
                Some(_) => return Err(Error::new(offset, "a value is used as one type and later defined as another")),
                None => return Err(Error::new(offset, "a value is used but never defined")),
            }
        }
        let function = &mut self.module.functions[function];
        (function.values, function.blocks) = (first_value..self.module.values.len() as u32, blocks);
        Ok(())
    }
}

impl BodyReader<'_, '_> {
    fn has_more(&self) -> bool {
        self.at < self.reader.stream.record().len()
    }

    #[inline]
    fn next(&mut self) -> Result<u64> {
        self.at += 1;
        self.reader.field(self.at - 1)
    }

    fn next_type(&mut self) -> Result<TypeId> {
        self.at += 1;
        self.reader.type_field(self.at - 1)
    }

    fn next_coded<T>(&mut self, what: &str, decode: fn(u32) -> Option<T>) -> Result<T> {
        self.at += 1;
        self.reader.coded(self.at - 1, what, decode)
    }

    fn next_flags(&mut self) {
        self.flags = self.reader.stream.record().get(self.at).map_or(0, |&flags| flags as u8);
    }

    fn next_block(&mut self) -> Result<()> {
        let number = self.next()?;
        self.literals.push(number as u32);
        if number < self.block_count { Ok(()) } else { self.reader.error(format!("block {number} does not exist")) }
    }

    fn ty(&self, id: TypeId) -> Type {
        self.reader.module.types[id as usize]
    }

    /// The value that is `distance` before the next one. A later value's distance wraps around.
    #[inline]
    fn relative(&self, distance: u64) -> ValueId {
        let next = self.reader.module.values.len() as u32 - self.reader.local_shift;
        self.reader.value_id(next.wrapping_sub(distance as u32).into())
    }

    #[inline]
    fn add_operand(&mut self, value: ValueId, ty: TypeId) -> Result<()> {
        match self.reader.module.values.get(value as usize) {
            Some(defined) if defined.ty == ty => {}
            Some(_) => return self.reader.error("an operand has the wrong type"),
            None => self.forward.push((value, ty, self.reader.stream.offset())),
        }
        self.reader.module.words.push(value);
        Ok(())
    }

    /// An operand whose type is known already.
    #[inline]
    fn operand(&mut self, ty: TypeId) -> Result<()> {
        let distance = self.next()?;
        self.add_operand(self.relative(distance), ty)
    }

    /// An operand, followed by its type if it is defined later.
    #[inline]
    fn typed_operand(&mut self) -> Result<TypeId> {
        let distance = self.next()?;
        let value = self.relative(distance);
        let ty = match self.reader.module.values.get(value as usize) {
            Some(defined) => defined.ty,
            None => self.next_type()?,
        };
        self.add_operand(value, ty).map(|()| ty)
    }

    /// Gives what the operand points to, and its address space.
    fn pointer_operand(&mut self) -> Result<(TypeId, u32)> {
        let ty = self.typed_operand()?;
        if let Type::Pointer { to, space } = self.ty(ty) {
            Ok((to, space))
        } else {
            self.reader.error("an operand is not a pointer")
        }
    }

    fn vector_operand(&mut self) -> Result<(TypeId, TypeId, u32)> {
        let ty = self.typed_operand()?;
        if let Type::Vector { element, length } = self.ty(ty) {
            Ok((ty, element, length))
        } else {
            self.reader.error("an operand is not a vector")
        }
    }

    fn part(&self, ty: TypeId, index: u64) -> Result<TypeId> {
        self.reader.module.part(ty, index).map_or_else(|| self.reader.error("an index names no part of its type"), Ok)
    }

    fn instruction(&mut self, code: u32) -> Result<Opcode> {
        let start = self.reader.module.words.len();
        (self.at, self.flags) = (0, 0);
        let (opcode, ty) = match code {
            34 => self.call()?,
            10..=16 => self.control(code)?,
            4 | 19 | 20 | 24 | 30 | 36.. => self.memory(code, start)?,
            _ => self.computation(code, start)?,
        };
        let reader = &mut *self.reader;
        let operands = Span(start as u32, reader.module.words.len() as u32, Default::default());
        let literals = Span::of_new(&mut reader.module.words, self.literals.drain(..));
        let kind = ValueKind::Instruction(reader.module.instructions.len() as u32);
        let result = ty.map_or(NONE, |ty| reader.add_value(ty, kind));
        let (flags, offset) = (self.flags, reader.stream.offset() as u32);
        reader.module.instructions.push(Instruction { opcode, flags, result, operands, literals, offset });
        Ok(opcode)
    }

    fn unknown<T>(&self, code: u32) -> Result<T> {
        self.reader.error(format!("DXIL has no instruction of kind {code}"))
    }

    fn call(&mut self) -> Result<(Opcode, Option<TypeId>)> {
        const HAS_EXPLICIT_TYPE: u64 = 1 << 15;
        self.at = if self.reader.field(1)? & HAS_EXPLICIT_TYPE != 0 { 3 } else { 2 };
        let (callee, _) = self.pointer_operand()?;
        let Type::Function { result, parameters } = self.ty(callee) else {
            return self.reader.error("what is called is not a function");
        };
        for index in parameters.0..parameters.1 {
            match self.reader.module.words[index as usize] {
                ty if matches!(self.ty(ty), Type::Metadata) => drop(self.next()?),
                ty => self.operand(ty)?,
            }
        }
        Ok((Opcode::Call, (!matches!(self.ty(result), Type::Void)).then_some(result)))
    }

    fn control(&mut self, code: u32) -> Result<(Opcode, Option<TypeId>)> {
        let opcode = match code {
            10 if self.has_more() => self.typed_operand().map(|_| Opcode::Return)?,
            10 => Opcode::Return,
            11 => {
                self.next_block()?;
                if self.has_more() {
                    self.next_block()?;
                    let bool = self.reader.derive(DerivedType::Bool);
                    self.operand(bool)?;
                }
                Opcode::Branch
            }
            12 => {
                let ty = self.next_type()?;
                self.operand(ty)?;
                self.next_block()?;
                while self.has_more() {
                    let label = self.next()?;
                    self.add_operand(self.reader.value_id(label), ty)?;
                    self.next_block()?;
                }
                Opcode::Switch
            }
            15 => Opcode::Unreachable,
            16 => {
                let ty = self.next_type()?;
                while self.at + 1 < self.reader.stream.record().len() {
                    let distance = unrotate(self.next()?);
                    self.add_operand(self.relative(distance), ty)?;
                    self.next_block()?;
                }
                return Ok((Opcode::Phi, Some(ty)));
            }
            _ => return self.unknown(code),
        };
        Ok((opcode, None))
    }

    fn computation(&mut self, code: u32, start: usize) -> Result<(Opcode, Option<TypeId>)> {
        let (opcode, ty) = match code {
            2 => {
                let ty = self.typed_operand()?;
                self.operand(ty)?;
                let binary = self.next_coded("operator", Binary::from_code)?;
                self.next_flags();
                (Opcode::Binary(binary), ty)
            }
            3 => {
                let (_, to) = (self.typed_operand()?, self.next_type()?);
                (Opcode::Cast(self.next_coded("cast", Cast::from_code)?), to)
            }
            5 | 29 => {
                let (ty, bool) = (self.typed_operand()?, self.reader.derive(DerivedType::Bool));
                self.operand(ty)?;
                if code == 5 {
                    self.operand(bool)?
                } else {
                    self.typed_operand().map(drop)?
                }
                self.reader.module.words[start..].rotate_right(1);
                (Opcode::Select, ty)
            }
            6 => {
                let (_, element, _) = self.vector_operand()?;
                self.typed_operand().map(|_| (Opcode::ExtractElement, element))?
            }
            7 => {
                let (ty, element, _) = self.vector_operand()?;
                self.operand(element)?;
                self.typed_operand().map(|_| (Opcode::InsertElement, ty))?
            }
            8 => {
                let (ty, element, _) = self.vector_operand()?;
                self.operand(ty)?;
                let (.., length) = self.vector_operand()?;
                (Opcode::Shuffle, self.reader.derive(DerivedType::Vector(element, length)))
            }
            9 | 28 => {
                let (ty, mut result) = (self.typed_operand()?, self.reader.derive(DerivedType::Bool));
                self.operand(ty)?;
                let predicate = self.next_coded("comparison", Predicate::from_code)?;
                self.next_flags();
                if let Type::Vector { length, .. } = self.ty(ty) {
                    result = self.reader.derive(DerivedType::Vector(result, length));
                }
                (Opcode::Compare(predicate), result)
            }
            26 | 27 => {
                let whole = self.typed_operand()?;
                if code == 27 {
                    self.typed_operand()?;
                }
                let mut part = whole;
                while self.has_more() {
                    let index = self.next()?;
                    part = self.part(part, index)?;
                    self.literals.push(index as u32);
                }
                if code == 26 { (Opcode::ExtractValue, part) } else { (Opcode::InsertValue, whole) }
            }
            _ => return self.unknown(code),
        };
        Ok((opcode, Some(ty)))
    }

    fn memory(&mut self, code: u32, start: usize) -> Result<(Opcode, Option<TypeId>)> {
        const HAS_EXPLICIT_TYPE: u64 = 1 << 6;
        Ok(match code {
            4 | 30 | 43 => (Opcode::ElementPointer, Some(self.element_pointer(code)?)),
            19 => {
                let (ty, count_type, count, alignment) =
                    (self.next_type()?, self.next_type()?, self.next()?, self.next()?);
                self.add_operand(self.reader.value_id(count), count_type)?;
                self.flags = alignment as u8 & 31;
                let is_pointer = alignment & HAS_EXPLICIT_TYPE == 0 && matches!(self.ty(ty), Type::Pointer { .. });
                (Opcode::Alloca, Some(if is_pointer { ty } else { self.reader.derive(DerivedType::Pointer(ty, 0)) }))
            }
            20 | 41 => {
                let (ty, _) = self.pointer_operand()?;
                self.at = self.reader.stream.record().len().saturating_sub(if code == 20 { 2 } else { 4 });
                self.next_flags();
                (Opcode::Load, Some(ty))
            }
            24 | 42 | 44 | 45 => {
                let (ty, _) = self.pointer_operand()?;
                self.stored_operand(ty, code >= 44)?;
                self.next_flags();
                self.reader.module.words[start..].reverse();
                (Opcode::Store, None)
            }
            36 => (Opcode::Fence, None),
            37 | 46 => {
                let (ty, _) = self.pointer_operand()?;
                self.stored_operand(ty, code == 46)?;
                self.operand(ty)?;
                let bool = self.reader.derive(DerivedType::Bool);
                (Opcode::CompareExchange, Some(self.reader.derive(DerivedType::Pair(ty, bool))))
            }
            38 => {
                let (ty, _) = self.pointer_operand()?;
                self.operand(ty)?;
                (Opcode::Modify(self.next_coded("atomic operation", Modification::from_code)?), Some(ty))
            }
            _ => return self.unknown(code),
        })
    }

    fn stored_operand(&mut self, ty: TypeId, is_typed: bool) -> Result<()> {
        match is_typed {
            false => self.operand(ty),
            true if self.typed_operand()? == ty => Ok(()),
            true => self.reader.error("a value is stored through a pointer to another type"),
        }
    }

    fn element_pointer(&mut self, code: u32) -> Result<TypeId> {
        self.flags = u8::from(code == 30 || code == 43 && self.reader.field(0)? != 0);
        self.at = if code == 43 { 2 } else { 0 };
        let (mut ty, space) = self.pointer_operand()?;
        if self.has_more() {
            self.typed_operand()?;
        }
        while self.has_more() {
            self.typed_operand()?;
            let module = &self.reader.module;
            let index = module.words.last().filter(|&&value| (value as usize) < module.values.len());
            ty = self.part(ty, index.and_then(|&value| module.number(value)).unwrap_or(u64::MAX))?;
        }
        Ok(self.reader.derive(DerivedType::Pointer(ty, space)))
    }
}
