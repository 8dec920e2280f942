//! The `CTAB` comment: which registers hold which uniforms.

use std::borrow::Cow;

use super::Version;
use crate::Result;
use crate::bytes::{Reader, Writer, pair};
use crate::container::Chunk;
use crate::rdef::{BaseType, TypeClass};

pub const NAME: [u8; 4] = *b"CTAB";
/// Types may share their members, so a small table could describe a huge tree.
const MAX_TYPES: usize = 1 << 16;
const MAX_DEPTH: usize = 64;

coded_enum! {
    RegisterSet {
        Boolean = 0 "b",
        Integer = 1 "i",
        Float = 2 "c",
        Sampler = 3 "s",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type<'a> {
    pub class: TypeClass,
    pub base: BaseType,
    pub rows: u16,
    pub columns: u16,
    /// An array's length, or 1.
    pub elements: u16,
    pub members: Vec<(Cow<'a, str>, Type<'a>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant<'a> {
    pub name: Cow<'a, str>,
    pub set: RegisterSet,
    pub register: u16,
    /// How many registers it takes, counted up to the last one that the shader reads.
    pub count: u16,
    /// The source chose the register.
    pub is_explicit: bool,
    pub ty: Type<'a>,
    /// A word for each boolean register of the whole type, or four for each of the others.
    pub default: Option<Cow<'a, [u8]>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstantTable<'a> {
    pub version: Version,
    pub creator: Cow<'a, str>,
    pub profile: Cow<'a, str>,
    /// The `D3DCOMPILE_*` flags of the compilation.
    pub flags: u32,
    pub constants: Vec<Constant<'a>>,
}

impl Type<'_> {
    /// How many registers of a set one element takes.
    pub fn element_registers(&self, set: RegisterSet) -> u32 {
        match self.class {
            TypeClass::Struct => {
                self.members.iter().fold(0u32, |sum, member| sum.saturating_add(member.1.registers(set)))
            }
            _ if set == RegisterSet::Boolean => u32::from(self.rows) * u32::from(self.columns),
            TypeClass::RowMajorMatrix => self.rows.into(),
            TypeClass::ColumnMajorMatrix => self.columns.into(),
            _ => 1,
        }
    }

    pub fn registers(&self, set: RegisterSet) -> u32 {
        self.element_registers(set).saturating_mul(self.elements.max(1).into())
    }
}

fn read_type<'a>(mut reader: Reader<'a>, depth: usize, count: &mut usize) -> Result<Type<'a>> {
    *count += 1;
    if depth > MAX_DEPTH || *count > MAX_TYPES {
        return Err(reader.error("the types of the constant table are too many or too deep"));
    }
    let class = reader.u16()?;
    let class =
        TypeClass::from_code(class.into()).ok_or_else(|| reader.error(format!("unknown type class {class}")))?;
    let [base, rows, columns, elements, members] = [(); 5].map(|()| reader.u16());
    let table = reader.u32()?;
    let members = reader.table(table, members?.into(), 8, |member| {
        let (name, offset) = (member.string()?, member.u32()?);
        Ok((name.into(), read_type(member.at(offset)?, depth + 1, count)?))
    })?;
    Ok(Type { class, base: BaseType(base?), rows: rows?, columns: columns?, elements: elements?, members })
}

fn write_type(ty: &Type, out: &mut Writer) -> u32 {
    let members: Vec<u32> = ty.members.iter().flat_map(|(name, ty)| [out.string(name), write_type(ty, out)]).collect();
    let table = if members.is_empty() { 0 } else { out.shared_words(&members) };
    let shape = [(ty.class as u16, ty.base.0), (ty.rows, ty.columns), (ty.elements, ty.members.len() as u16)];
    let [kind, size, counts] = shape.map(|(low, high)| pair(low, high));
    out.shared_words(&[kind, size, counts, table])
}

pub(crate) fn read_constants(chunk: Chunk) -> Result<Vec<Constant>> {
    let mut header = chunk.reader();
    let [_, _, _, count, table] = header.words()?;
    let mut types = 0;
    header.table(table, count, 20, |record| {
        let name = record.string()?.into();
        let (set, register, count, reserved) = (record.u16()?, record.u16()?, record.u16()?, record.u16()?);
        let set = RegisterSet::from_code(set.into()).ok_or_else(|| record.error("unknown register set"))?;
        let [ty, default] = record.words()?;
        let ty = read_type(record.at(ty)?, 0, &mut types)?;
        let size = ty.registers(set) as usize * if set == RegisterSet::Boolean { 4 } else { 16 };
        let mut values = record.at(default)?;
        let default = if default == 0 { None } else { Some(values.bytes(size.min(values.remaining()))?.into()) };
        Ok(Constant { name, set, register, count, is_explicit: reserved & 2 != 0, ty, default })
    })
}

impl<'a> ConstantTable<'a> {
    pub fn read(chunk: Chunk<'a>) -> Result<Self> {
        let mut header = chunk.reader();
        let [_, creator, version, _, _, flags, profile] = header.words()?;
        Ok(Self {
            version: Version::from_token(version).ok_or_else(|| header.error("the constant table has no version"))?,
            creator: header.string_at(creator)?.into(),
            profile: if profile == 0 { "" } else { header.string_at(profile)? }.into(),
            flags,
            constants: read_constants(chunk)?,
        })
    }

    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.reserve(7);
        let table = if self.constants.is_empty() { 0 } else { out.reserve(5 * self.constants.len()) };
        for (constant, at) in self.constants.iter().zip((table..).step_by(20)) {
            let (name, ty) = (out.string(&constant.name), write_type(&constant.ty, &mut out));
            let default = constant.default.as_ref().map_or(0, |bytes| out.shared_bytes(bytes));
            let reserved = if constant.is_explicit { constant.register << 2 | 2 } else { 0 };
            out.patch(
                at,
                &[name, pair(constant.set as u16, constant.register), pair(constant.count, reserved), ty, default],
            );
        }
        let (profile, creator) = (out.string(&self.profile), out.string(&self.creator));
        out.patch(0, &[28, creator, self.version.token(), self.constants.len() as u32, table, self.flags, profile]);
        out.finish()
    }
}
