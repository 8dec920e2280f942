//! A module in LLVM's text form. Attributes of parameters and debug information are left out.

use super::{Binary, Function, Instruction, Metadata, Module, NONE, Opcode, Span, Type, TypeId, ValueId, ValueKind};
use crate::container::Chunk;
use crate::{Error, Result};

/// Types and constants nest no deeper in real modules, and a malformed one may nest without end.
const MAX_DEPTH: u32 = 64;
const MAX_BYTES: usize = 1 << 28;

struct Printer<'a> {
    module: &'a Module,
    out: String,
    depth: u32,
    is_too_deep: bool,
    /// The number in the text of each value, block and metadata tuple.
    value_numbers: Vec<u32>,
    block_numbers: Vec<u32>,
    tuple_numbers: Vec<u32>,
    tuples: Vec<u32>,
}

/// The listing of a `DXIL` chunk.
pub fn disassemble(chunk: Chunk) -> Result<String> {
    let module = &Module::read(chunk)?;
    let mut printer = Printer {
        module,
        out: String::new(),
        depth: 0,
        is_too_deep: false,
        value_numbers: vec![0; module.values.len()],
        block_numbers: Vec::new(),
        tuple_numbers: vec![NONE; module.metadata.len()],
        tuples: Vec::new(),
    };
    module.named_metadata.iter().flat_map(|&(_, nodes)| &module[nodes]).for_each(|&node| printer.number_tuples(node));
    module.attachments.iter().for_each(|attachment| printer.number_tuples(attachment.node));
    printer.declarations();
    module.functions.iter().for_each(|function| printer.function(function));
    printer.metadata();
    if printer.is_too_deep {
        return Err(Error::new(module.offset, "types or constants are too large or too deeply nested to list"));
    }
    Ok(printer.out)
}

impl Printer<'_> {
    fn list<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        close: &str,
        mut print: impl FnMut(&mut Self, T),
    ) {
        self.out.push_str(open);
        self.depth += 1;
        for (index, item) in items.into_iter().enumerate() {
            self.is_too_deep |= self.depth > MAX_DEPTH || self.out.len() > MAX_BYTES;
            if self.is_too_deep {
                break;
            }
            self.out.push_str(if index == 0 { "" } else { ", " });
            print(self, item);
        }
        self.depth -= 1;
        self.out.push_str(close);
    }

    fn quoted(&mut self, text: &[u8]) {
        self.out.push('"');
        for &byte in text {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.out.push(byte.into()),
                _ => put!(self.out, "\\{byte:02X}"),
            }
        }
        self.out.push('"');
    }

    fn name(&mut self, sigil: char, name: Span<u8>, fallback: u32) {
        let name = &self.module[name];
        self.out.push(sigil);
        if name.is_empty() {
            put!(self.out, "{fallback}");
        } else if name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte))
            && !name[0].is_ascii_digit()
        {
            self.out.extend(name.iter().map(|&byte| char::from(byte)));
        } else {
            self.quoted(name);
        }
    }

    fn members(&mut self, members: Span<u32>) {
        let (open, close) = if members.is_empty() { ("{", "}") } else { ("{ ", " }") };
        self.list(open, self.module[members].iter().copied(), close, Self::ty);
    }

    fn ty(&mut self, id: TypeId) {
        match self.module.types[id as usize] {
            Type::Void => self.out.push_str("void"),
            Type::Label => self.out.push_str("label"),
            Type::Metadata => self.out.push_str("metadata"),
            Type::Integer(bits) => put!(self.out, "i{bits}"),
            Type::Float(bits) => self.out.push_str(["half", "float", "double"][bits as usize / 32]),
            Type::Pointer { to, space: 0 } => self.list("", [to], "*", Self::ty),
            Type::Pointer { to, space } => self.list("", [to], &format!(" addrspace({space})*"), Self::ty),
            Type::Array { element, length } => self.list(&format!("[{length} x "), [element], "]", Self::ty),
            Type::Vector { element, length } => self.list(&format!("<{length} x "), [element], ">", Self::ty),
            Type::Struct { name, members } if name.is_empty() => self.members(members),
            Type::Struct { name, .. } => self.name('%', name, id),
            Type::Function { result, parameters } => {
                self.list("", [result], " ", Self::ty);
                self.list("(", self.module[parameters].iter().copied(), ")", Self::ty);
            }
        }
    }

    fn number(&mut self, ty: Type, bits: u64) {
        match ty {
            Type::Integer(1) => put!(self.out, "{}", bits & 1 != 0),
            Type::Integer(width) => put!(self.out, "{}", (bits << (64 - width)) as i64 >> (64 - width)),
            Type::Float(16) => put!(self.out, "0xH{bits:04X}"),
            Type::Float(width) => {
                let value = if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
                let short = format!("{value:.6e}");
                match short.split_once('e').filter(|_| short.parse() == Ok(value)) {
                    Some((digits, power)) => put!(self.out, "{digits}e{:+03}", power.parse().unwrap_or(0)),
                    None => put!(self.out, "0x{:X}", value.to_bits()),
                }
            }
            Type::Pointer { .. } => self.out.push_str("null"),
            _ => self.out.push_str("zeroinitializer"),
        }
    }

    fn typed(&mut self, id: ValueId) {
        self.ty(self.module.value(id).ty);
        self.out.push(' ');
        self.value(id);
    }

    fn value(&mut self, id: ValueId) {
        let (module, ty) = (self.module, self.module.type_of(id));
        let (open, close) = match ty {
            Type::Vector { .. } => ("<", ">"),
            Type::Struct { .. } => ("{ ", " }"),
            _ => ("[", "]"),
        };
        match module.value(id).kind {
            ValueKind::Global(index) => self.name('@', module.globals[index as usize].name, id),
            ValueKind::Function(index) => self.name('@', module.functions[index as usize].name, id),
            ValueKind::Argument(_) | ValueKind::Instruction(_) => {
                put!(self.out, "%{}", self.value_numbers[id as usize])
            }
            ValueKind::Undefined => self.out.push_str("undef"),
            ValueKind::Null => self.number(ty, 0),
            ValueKind::Number(bits) => self.number(ty, bits),
            ValueKind::Aggregate(parts) => self.list(open, module[parts].iter().copied(), close, Self::typed),
            ValueKind::Data(numbers) => {
                let element = module.part(module.value(id).ty, 0).unwrap_or(module.value(id).ty);
                self.list(open, &module[numbers], close, |this, &bits| {
                    this.list("", [element], " ", Self::ty);
                    this.number(module.types[element as usize], bits);
                });
            }
            ValueKind::Expression(index) => {
                let instruction = &module.instructions[index as usize];
                self.mnemonic(instruction);
                self.list(" (", [instruction], ")", Self::typed_operands);
            }
        }
    }

    fn alignment(&mut self, logarithm_plus_one: u8) {
        if let 1..=32 = logarithm_plus_one {
            put!(self.out, ", align {}", 1u32 << (logarithm_plus_one - 1));
        }
    }

    fn declarations(&mut self) {
        let module = self.module;
        for (key, text) in [("datalayout", module.layout), ("triple", module.triple)] {
            self.list(&format!("target {key} = "), [&module[text]], "\n", Self::quoted);
        }
        self.out.push('\n');
        for (ty, id) in module.types.iter().zip(0..) {
            if let Type::Struct { name, members } = *ty
                && !name.is_empty()
            {
                self.list("", [id], " = type ", Self::ty);
                self.list("", [members], "\n", Self::members);
            }
        }
        self.out.push_str(if module.globals.is_empty() { "" } else { "\n" });
        for global in &module.globals {
            self.list("", [global.value], " = ", Self::value);
            self.out.push_str(if global.initializer.is_none() { "external " } else { linkage(global.linkage) });
            self.out.push_str(if global.has_unnamed_address { "unnamed_addr " } else { "" });
            if global.space != 0 {
                put!(self.out, "addrspace({}) ", global.space);
            }
            self.list(if global.is_constant { "constant " } else { "global " }, [global.ty], "", Self::ty);
            global.initializer.into_iter().for_each(|value| self.list(" ", [value], "", Self::value));
            self.alignment(global.alignment);
            self.out.push('\n');
        }
    }

    fn function(&mut self, function: &Function) {
        let module = self.module;
        let Type::Function { result, parameters } = module.types[function.ty as usize] else { return };
        let blocks = &module.blocks[function.blocks.start as usize..function.blocks.end as usize];
        let instructions =
            |block: &std::ops::Range<u32>| &module.instructions[block.start as usize..block.end as usize];
        let arguments = function.values.clone().take(module[parameters].len());
        let mut numbers = 0..;
        arguments.clone().zip(&mut numbers).for_each(|(value, number)| self.value_numbers[value as usize] = number);
        self.block_numbers.clear();
        for block in blocks {
            self.block_numbers.extend(numbers.next());
            let results =
                instructions(block).iter().map(|instruction| instruction.result).filter(|&value| value != NONE);
            results.zip(&mut numbers).for_each(|(value, number)| self.value_numbers[value as usize] = number);
        }
        self.out.push_str(if blocks.is_empty() { "\ndeclare " } else { "\ndefine " });
        self.list(linkage(function.linkage), [result], " ", Self::ty);
        self.name('@', function.name, function.values.start);
        match blocks {
            [] => self.list("(", module[parameters].iter().copied(), ")", Self::ty),
            _ => self.list("(", arguments, ")", Self::typed),
        }
        for (key, value) in module.attributes(function) {
            self.list(" ", [key], "=", Self::quoted);
            self.quoted(value);
        }
        for (index, block) in blocks.iter().enumerate() {
            match index {
                0 => self.out.push_str(" {\n"),
                _ => put!(self.out, "\n; <label>:{}\n", self.block_numbers[index]),
            }
            block.clone().zip(instructions(block)).for_each(|(number, instruction)| self.line(number, instruction));
        }
        self.out.push_str(if blocks.is_empty() { "\n" } else { "}\n" });
    }

    fn mnemonic(&mut self, instruction: &Instruction) {
        let module = self.module;
        let operand = module[instruction.operands].first().map(|&value| module.value(value).ty);
        let lane = operand.map(|ty| module.types[module.part(ty, 0).unwrap_or(ty) as usize]);
        let is_float = matches!(lane, Some(Type::Float(_)));
        let fast = if is_float && instruction.flags & 1 != 0 { " fast" } else { "" };
        let name = match instruction.opcode {
            Opcode::Binary(binary) if is_float => {
                return put!(self.out, "f{}{fast}", &binary.name()[binary.name().len().saturating_sub(3)..]);
            }
            Opcode::Binary(binary @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)) => {
                return put!(
                    self.out,
                    "{}{}",
                    binary.name(),
                    ["", " nuw", " nsw", " nuw nsw"][instruction.flags as usize & 3]
                );
            }
            Opcode::Binary(binary) => {
                return put!(self.out, "{}{}", binary.name(), ["", " exact"][instruction.flags as usize & 1]);
            }
            Opcode::Compare(predicate) => {
                return put!(self.out, "{}cmp{fast} {}", if is_float { 'f' } else { 'i' }, predicate.name());
            }
            Opcode::Modify(modification) => return put!(self.out, "atomicrmw {}", modification.name()),
            Opcode::Cast(cast) => cast.name(),
            Opcode::Select => "select",
            Opcode::ElementPointer if instruction.flags != 0 => "getelementptr inbounds",
            Opcode::ElementPointer => "getelementptr",
            Opcode::ExtractElement => "extractelement",
            Opcode::InsertElement => "insertelement",
            Opcode::Shuffle => "shufflevector",
            Opcode::ExtractValue => "extractvalue",
            Opcode::InsertValue => "insertvalue",
            Opcode::Phi => "phi",
            Opcode::Alloca => "alloca",
            Opcode::Load => "load",
            Opcode::Store => "store",
            Opcode::CompareExchange => "cmpxchg",
            Opcode::Fence => "fence",
            Opcode::Call => "call",
            Opcode::Return if operand.is_none() => "ret void",
            Opcode::Return => "ret",
            Opcode::Branch => "br",
            Opcode::Switch => "switch",
            Opcode::Unreachable => "unreachable",
        };
        self.out.push_str(name);
    }

    fn pointee(&mut self, pointer: ValueId, after: &str) {
        if let Type::Pointer { to, .. } = self.module.type_of(pointer) {
            self.list("", [to], after, Self::ty);
        }
    }

    fn typed_operands(&mut self, instruction: &Instruction) {
        let operands = &self.module[instruction.operands];
        if matches!(instruction.opcode, Opcode::ElementPointer | Opcode::Load) {
            self.pointee(operands[0], ", ");
        }
        self.list("", operands.iter().copied(), "", Self::typed);
        if let Opcode::Cast(_) = instruction.opcode {
            self.list(" to ", [self.module.value(instruction.result).ty], "", Self::ty);
        }
    }

    fn label(&mut self, block: u32) {
        put!(self.out, "label %{}", self.block_numbers[block as usize]);
    }

    fn line(&mut self, number: u32, instruction: &Instruction) {
        let module = self.module;
        let (operands, literals) = (&module[instruction.operands], &module[instruction.literals]);
        self.out.push_str("  ");
        if instruction.result != NONE {
            self.list("", [instruction.result], " = ", Self::value);
        }
        self.mnemonic(instruction);
        self.out.push_str(if operands.is_empty() && literals.is_empty() { "" } else { " " });
        match instruction.opcode {
            Opcode::Binary(_) | Opcode::Compare(_) => {
                self.typed(operands[0]);
                self.list(", ", [operands[1]], "", Self::value);
            }
            Opcode::Phi => {
                self.list("", [module.value(instruction.result).ty], " ", Self::ty);
                self.list("", operands.iter().zip(literals), "", |this, (&value, &block)| {
                    this.list("[ ", [value], &format!(", %{} ]", this.block_numbers[block as usize]), Self::value);
                });
            }
            Opcode::Alloca => self.pointee(instruction.result, ""),
            Opcode::Call => {
                match instruction.result {
                    NONE => self.out.push_str("void"),
                    result => self.ty(module.value(result).ty),
                }
                self.list(" ", [operands[0]], "", Self::value);
                self.list("(", operands[1..].iter().copied(), ")", Self::typed);
            }
            Opcode::Branch => {
                operands.iter().for_each(|&condition| self.list("", [condition], ", ", Self::typed));
                self.list("", literals.iter().copied(), "", Self::label);
            }
            Opcode::Switch => {
                self.typed(operands[0]);
                self.list(", ", [literals[0]], " [\n", Self::label);
                for (&value, &block) in operands.iter().zip(literals).skip(1) {
                    self.list("    ", [value], ", ", Self::typed);
                    self.list("", [block], "\n", Self::label);
                }
                self.out.push_str("  ]");
            }
            _ => {
                self.typed_operands(instruction);
                literals.iter().for_each(|index| put!(self.out, ", {index}"));
            }
        }
        match instruction.opcode {
            Opcode::Alloca | Opcode::Load | Opcode::Store => self.alignment(instruction.flags),
            Opcode::Modify(_) => self.out.push_str(" seq_cst"),
            Opcode::CompareExchange => self.out.push_str(" seq_cst seq_cst"),
            _ => {}
        }
        for attachment in module.attachments_of(number) {
            let kind = module.attachment_kinds.iter().take(256).find(|(kind, _)| *kind == attachment.kind);
            self.out.push_str(", ");
            self.name('!', kind.map_or(Span::default(), |&(_, name)| name), attachment.kind);
            self.list(" ", [attachment.node], "", Self::node);
        }
        self.out.push('\n');
    }

    fn number_tuples(&mut self, root: u32) {
        let mut work = vec![root];
        while let Some(id) = work.pop() {
            if let Some(Metadata::Tuple { items, .. }) = self.module.node(id).get()
                && self.tuple_numbers[id as usize] == NONE
            {
                self.tuple_numbers[id as usize] = self.tuples.len() as u32;
                self.tuples.push(id);
                work.extend(self.module[items].iter().rev());
            }
        }
    }

    fn node(&mut self, id: u32) {
        match self.module.node(id).get() {
            Some(Metadata::Text(text)) => self.list("!", [&self.module[text]], "", Self::quoted),
            Some(Metadata::Value(value)) => self.typed(value),
            Some(Metadata::Tuple { .. }) => put!(self.out, "!{}", self.tuple_numbers[id as usize]),
            Some(Metadata::Other) | None => self.out.push_str("null"),
        }
    }

    fn metadata(&mut self) {
        let module = self.module;
        self.out.push('\n');
        for &(name, nodes) in &module.named_metadata {
            self.name('!', name, 0);
            self.list(" = !{", module[nodes].iter().copied(), "}\n", Self::node);
        }
        self.out.push('\n');
        for (number, id) in std::mem::take(&mut self.tuples).into_iter().enumerate() {
            if let Some(Metadata::Tuple { items, is_distinct }) = module.node(id).get() {
                put!(self.out, "!{number} = {}", if is_distinct { "distinct " } else { "" });
                self.list("!{", module[items].iter().copied(), "}\n", Self::node);
            }
        }
    }
}

fn linkage(code: u8) -> &'static str {
    match code {
        3 => "internal ",
        9 => "private ",
        _ => "",
    }
}
