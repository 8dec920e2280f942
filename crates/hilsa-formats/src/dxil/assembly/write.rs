//! The module's block: attributes, types, globals, constants, metadata and names.

use super::bit_writer::{BitWriter, rotate};
use super::metadata::Metadata;
use super::{Assembly, Attachment, Attribute, Constant, Field, Linkage, Md, Ty, TypeKind, Val};
use crate::dxil::Cast;
use crate::dxil::read::{ATTRIBUTE_GROUPS, ATTRIBUTE_LISTS, CONSTANTS, METADATA, MODULE, SYMBOLS, TYPES};
use rustc_hash::FxHashMap;

const TRIPLE: &str = "dxil-ms-dx";
const LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";
const NATIVE_LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";

const UNREACHED: u32 = u32::MAX;

/// Where an instruction came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: Md,
}

/// What to write of an [`Assembly`].
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub named_metadata: &'a [(&'a str, Vec<Md>)],
    /// Without them, every function is only declared.
    pub has_bodies: bool,
    /// By each function and the tags of its instructions.
    pub locations: Option<&'a FxHashMap<(Val, u32), Location>>,
}

pub(super) struct Writer<'a> {
    pub assembly: &'a Assembly,
    pub contents: Contents<'a>,
    pub out: BitWriter,
    /// The number in the bitcode of each value and piece of metadata, or [`UNREACHED`].
    pub value_numbers: Vec<u32>,
    pub metadata_numbers: Vec<u32>,
    /// Globals, functions and constants, in the order of their numbers.
    pub values: Vec<Val>,
}

impl Assembly {
    /// The data of a `DXIL`, `STAT` or `ILDB` chunk. `kind` is a `DXIL::ShaderKind`, of shader model 6.`minor`.
    pub fn write(&self, kind: u32, minor: u8, contents: Contents) -> Vec<u8> {
        let mut writer = Writer {
            assembly: self,
            contents,
            out: BitWriter::new(1024),
            value_numbers: vec![UNREACHED; self.values.items.len()],
            metadata_numbers: vec![UNREACHED; self.metadata.items.len()],
            values: Vec::new(),
        };
        writer.number();
        writer.module();
        let (bitcode, minor) = (writer.out.finish(), u32::from(minor));
        let (version, words) = (kind << 16 | 6 << 4 | minor, bitcode.len() as u32);
        let header = [version, words + 6, u32::from_le_bytes(*b"DXIL"), 1 << 8 | minor, 16, 4 * words];
        header.into_iter().chain(bitcode).flat_map(u32::to_le_bytes).collect()
    }
}

impl Writer<'_> {
    /// Finds the metadata and the values that the contents reach, and numbers them.
    fn number(&mut self) {
        let (assembly, mut values) = (self.assembly, Vec::new());
        let mut nodes: Vec<Md> = self.contents.named_metadata.iter().flat_map(|it| &it.1).copied().collect();
        nodes.extend(self.contents.locations.iter().flat_map(|it| it.values()).map(|it| it.scope));
        for (index, (_, constant)) in assembly.values.items.iter().enumerate().filter(|_| self.contents.has_bodies) {
            let value = Val(index as u32);
            if let Some(body) = assembly.function(value).and_then(|it| it.body.as_ref()) {
                values.push(value);
                for (instruction, operands, _) in body.iter() {
                    values.extend(operands.iter().filter(|it| it.is_constant()));
                    nodes.extend(instruction.attachment.map(|it| it.1));
                }
            } else if let Constant::Global(global) = *constant {
                values.extend(Some(value).filter(|_| assembly.globals[global as usize].linkage == Linkage::Appending));
            }
        }
        while let Some(node) = nodes.pop() {
            if node == Md::NULL || std::mem::replace(&mut self.metadata_numbers[node.0 as usize], 0) == 0 {
                continue;
            }
            match &assembly.metadata.items[node.0 as usize] {
                Metadata::Text(_) => {}
                Metadata::Value(value) => values.push(*value),
                Metadata::Tuple(items) | Metadata::Distinct(items) => nodes.extend(items),
                Metadata::Record(_, fields) => nodes
                    .extend(fields.iter().filter_map(|it| if let Field::Node(node) = it { Some(node) } else { None })),
            }
        }
        self.metadata_numbers.iter_mut().filter(|it| **it == 0).zip(0..).for_each(|(slot, number)| *slot = number);
        while let Some(value) = values.pop() {
            if std::mem::replace(&mut self.value_numbers[value.index()], 0) == 0 {
                continue;
            }
            self.values.push(value);
            match &assembly.values.items[value.index()].1 {
                Constant::Aggregate(parts) | Constant::ElementPointer(parts) => values.extend(parts),
                Constant::Bitcast(source) => values.push(*source),
                Constant::Global(global) => values.extend(assembly.globals[*global as usize].initializer),
                _ => {}
            }
        }
        // Constants of one type share the record that sets it, and none comes before its parts.
        self.values.sort_by_key(|&value| match assembly.values.items[value.index()] {
            (_, Constant::Global(_)) => (0, Ty::VOID, value),
            (_, Constant::Function(_)) => (1, Ty::VOID, value),
            (ty, Constant::Undefined | Constant::Bits(_)) => (2, ty, value),
            _ => (3, Ty::VOID, value),
        });
        self.values.iter().zip(0..).for_each(|(value, number)| self.value_numbers[value.index()] = number);
    }

    fn value(&self, value: Val) -> u64 {
        self.value_numbers[value.index()].into()
    }

    /// One more than its number, so that null is 0.
    pub fn node(&self, node: Md) -> u64 {
        self.metadata_numbers[node.0 as usize].wrapping_add(1).into()
    }

    fn module(&mut self) {
        let assembly = self.assembly;
        self.out.enter(MODULE);
        self.out.record(1, &[1]);
        let attribute_lists = self.attributes();
        self.types();
        self.out.record_with_text(2, &[], TRIPLE);
        self.out.record_with_text(3, &[], if assembly.has_native_16_bit { NATIVE_LAYOUT } else { LAYOUT });
        let names = self.declarations(&attribute_lists);
        self.constants(names.len());
        self.metadata();
        self.out.enter(SYMBOLS);
        names.iter().zip(0..).for_each(|(name, number)| self.out.record_with_text(1, &[number], name));
        self.out.leave();
        for index in (0..names.len()).filter(|_| self.contents.has_bodies).collect::<Vec<_>>() {
            let value = self.values[index];
            assembly.function(value).and_then(|it| it.body.as_ref()).into_iter().for_each(|it| self.body(value, it));
        }
        self.out.leave();
    }

    /// Writes each list of attributes that a function has, and gives them in order.
    fn attributes(&mut self) -> Vec<Vec<Attribute>> {
        const OF_FUNCTION: u64 = u32::MAX as u64;
        let mut lists: Vec<Vec<Attribute>> = Vec::new();
        for function in self.values.iter().filter_map(|&value| self.assembly.function(value)) {
            if !function.attributes.is_empty() && !lists.contains(&function.attributes) {
                lists.push(function.attributes.clone());
            }
        }
        if lists.is_empty() {
            return lists;
        }
        let mut groups_of_lists = vec![Vec::new(); lists.len()];
        let mut group = 0;
        self.out.enter(ATTRIBUTE_GROUPS);
        for (list, groups) in lists.iter().zip(&mut groups_of_lists) {
            for target in [1, OF_FUNCTION] {
                let own = list.iter().filter(|&&it| (it == Attribute::StructReturn) == (target == 1));
                let fields: Vec<u64> = [group + 1, target].into_iter().chain(own.flat_map(encode_attribute)).collect();
                if fields.len() > 2 {
                    group += 1;
                    groups.push(group);
                    self.out.record(3, &fields);
                }
            }
        }
        self.out.leave();
        self.out.enter(ATTRIBUTE_LISTS);
        groups_of_lists.iter().for_each(|groups| self.out.record(2, groups));
        self.out.leave();
        lists
    }

    fn types(&mut self) {
        let (out, types) = (&mut self.out, &self.assembly.types.items);
        let list = |head: &[u64], rest: &[Ty]| -> Vec<u64> {
            head.iter().copied().chain(rest.iter().map(|ty| ty.0.into())).collect()
        };
        out.enter(TYPES);
        out.abbreviate_bytes(19);
        out.record(1, &[types.len() as u64]);
        for kind in types {
            match kind {
                TypeKind::Void => out.record(2, &[]),
                TypeKind::Integer(bits) => out.record(7, &[(*bits).into()]),
                TypeKind::Float(16) => out.record(10, &[]),
                TypeKind::Float(32) => out.record(3, &[]),
                TypeKind::Float(_) => out.record(4, &[]),
                TypeKind::Pointer { to, space } => out.record(8, &[to.0.into(), (*space).into()]),
                TypeKind::Array { element, length } => out.record(11, &[(*length).into(), element.0.into()]),
                TypeKind::Vector { element, length } => out.record(12, &[(*length).into(), element.0.into()]),
                TypeKind::Struct { name, members } if name.is_empty() => out.record(18, &list(&[0], members)),
                TypeKind::Struct { name, members } => {
                    out.bytes(name.as_bytes());
                    out.record(20, &list(&[0], members));
                }
                TypeKind::Function { result, parameters } => out.record(21, &list(&[0, result.0.into()], parameters)),
            }
        }
        out.leave();
    }

    /// Declares the globals and the functions, and gives their names.
    fn declarations<'a>(&mut self, attribute_lists: &[Vec<Attribute>]) -> Vec<&'a str>
    where
        Self: 'a,
    {
        const HAS_EXPLICIT_TYPE: u64 = 2;
        let (assembly, mut names) = (self.assembly, Vec::new());
        for &value in &self.values {
            match assembly.values.items[value.index()].1 {
                Constant::Global(index) => {
                    let global = &assembly.globals[index as usize];
                    let bits = u64::from(global.is_constant) | HAS_EXPLICIT_TYPE | u64::from(global.space) << 2;
                    let initializer = global.initializer.map_or(0, |value| self.value(value) + 1);
                    let alignment = global.alignment.checked_ilog2().map_or(0, |it| it + 1).into();
                    self.out.record(7, &[global.ty.0.into(), bits, initializer, global.linkage as u64, alignment, 0]);
                    names.push(global.name.as_str());
                }
                Constant::Function(index) => {
                    let function = &assembly.functions[index as usize];
                    let is_declared = function.body.is_none() || !self.contents.has_bodies;
                    let linkage = if is_declared { Linkage::External } else { function.linkage } as u64;
                    let list = attribute_lists.iter().position(|it| *it == function.attributes).map_or(0, |it| it + 1);
                    let mut fields = [0; 15];
                    fields[..5].copy_from_slice(&[function.ty.0.into(), 0, is_declared.into(), linkage, list as u64]);
                    self.out.record(8, &fields);
                    names.push(function.name.as_str());
                }
                _ => break,
            }
        }
        names
    }

    fn constants(&mut self, first: usize) {
        let (assembly, mut current) = (self.assembly, None);
        self.out.enter(CONSTANTS);
        for &value in &self.values[first..] {
            let (ty, constant) = &assembly.values.items[value.index()];
            if current.replace(ty) != Some(ty) {
                self.out.record(1, &[ty.0.into()]);
            }
            let typed = |&part: &Val| [assembly.type_of(part).0.into(), self.value(part)];
            let (code, fields): (u32, smallvec::SmallVec<[u64; 8]>) = match constant {
                Constant::Bits(0) => (2, [].into_iter().collect()),
                &Constant::Bits(bits) if ty.is_float() => (6, [bits].into_iter().collect()),
                Constant::Bits(bits) => {
                    let unused = 64 - ty.bits();
                    (4, [rotate((bits << unused) as i64 >> unused)].into_iter().collect())
                }
                Constant::Aggregate(parts) => (7, parts.iter().map(|&part| self.value(part)).collect()),
                Constant::Data(numbers) => (22, numbers[..].into()),
                Constant::Bitcast(source) => (11, [Cast::Bitcast as u64].into_iter().chain(typed(source)).collect()),
                Constant::ElementPointer(parts) => {
                    let (whole, _) = assembly.pointee(assembly.type_of(parts[0]));
                    (20, [whole.0.into()].into_iter().chain(parts.iter().flat_map(typed)).collect())
                }
                _ => (3, [].into_iter().collect()),
            };
            self.out.record(code, &fields);
        }
        self.out.leave();
    }

    fn metadata(&mut self) {
        let (assembly, mut fields) = (self.assembly, Vec::new());
        self.out.enter(METADATA);
        self.out.abbreviate_bytes(1);
        for (metadata, _) in assembly.metadata.items.iter().zip(&self.metadata_numbers).filter(|it| *it.1 != UNREACHED)
        {
            fields.clear();
            let code = match metadata {
                Metadata::Text(text) => {
                    self.out.bytes(text.as_bytes());
                    continue;
                }
                &Metadata::Value(value) => {
                    fields.extend([assembly.type_of(value).0.into(), self.value(value)]);
                    2
                }
                Metadata::Tuple(items) | Metadata::Distinct(items) => {
                    fields.extend(items.iter().map(|&item| self.node(item)));
                    if matches!(metadata, Metadata::Tuple(_)) { 3 } else { 5 }
                }
                Metadata::Record(code, own) => {
                    fields.extend(own.iter().map(|&field| match field {
                        Field::Number(number) => number.into(),
                        Field::Node(node) => self.node(node),
                    }));
                    *code
                }
            };
            self.out.record(code, &fields);
        }
        for (name, nodes) in self.contents.named_metadata {
            self.out.record_with_text(4, &[], name);
            let numbers: Vec<u64> = nodes.iter().map(|&node| self.node(node) - 1).collect();
            self.out.record(10, &numbers);
        }
        self.out.leave();
        if self.contents.has_bodies {
            self.out.enter(METADATA);
            Attachment::ALL.into_iter().for_each(|(kind, name)| self.out.record_with_text(6, &[kind as u64], name));
            self.out.leave();
        }
    }
}

fn encode_attribute(attribute: &Attribute) -> Vec<u64> {
    let string = |text: &'static str| text.bytes().map(u64::from).chain([0]);
    match *attribute {
        Attribute::Text(key, "") => [3].into_iter().chain(string(key)).collect(),
        Attribute::Text(key, value) => [4].into_iter().chain(string(key)).chain(string(value)).collect(),
        plain => Attribute::PLAIN.iter().filter(|it| it.0 == plain).flat_map(|it| [0, it.1]).collect(),
    }
}
