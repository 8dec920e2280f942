use rustc_hash::FxHashMap;

use super::*;
use crate::Result;
use crate::bytes::Reader;
use crate::container::Chunk;
use crate::sm4::ProgramType;

const MAX_TYPE_DEPTH: usize = 64;
/// Types are shared, so a small chunk could describe a tree too large to print or lay out.
const MAX_TYPE_NODES: usize = 1 << 18;

impl<'a> Definitions<'a> {
    pub fn read(chunk: Chunk<'a>) -> Result<Self> {
        Self::read_parts(chunk, true)
    }

    /// Reads everything but the buffers and their types, which take most of the time.
    pub fn read_bindings(chunk: Chunk<'a>) -> Result<Self> {
        Self::read_parts(chunk, false)
    }

    fn read_parts(chunk: Chunk<'a>, with_buffers: bool) -> Result<Self> {
        let mut header = chunk.reader();
        let [buffer_count, buffers, binding_count, bindings, target, flags] = header.words()?;
        let program = TARGETS.iter().position(|&code| u32::from(code) == target >> 16);
        let Some(program) = program.and_then(|code| ProgramType::from_code(code as u32)) else {
            return Err(header.error(format!("the resource definitions are for the unknown target {target:#x}")));
        };
        let version = Version { program, major: (target >> 8) as u8, minor: target as u8 };
        let creator = header.string()?.into();
        let interface_slots = if version.major >= 5 { header.words::<8>()?[7] } else { 0 };
        let sizes = RecordSizes::of(version);
        let bindings =
            header.table(bindings, binding_count, 4 * sizes.binding as u32, |record| binding(record, version))?;
        let mut layouts =
            TypeReader { sizes, types: Vec::new(), tree_sizes: Vec::new(), seen: FxHashMap::default(), nodes: 0 };
        let buffer_count = if with_buffers { buffer_count } else { 0 };
        let buffers =
            header.table(buffers, buffer_count, 4 * RecordSizes::BUFFER as u32, |record| layouts.buffer(record))?;
        Ok(Self { version, flags, creator, interface_slots, bindings, buffers, types: layouts.types })
    }
}

fn binding<'a>(record: &mut Reader<'a>, version: Version) -> Result<Binding<'a>> {
    let name = record.string()?;
    let [kind, return_type, dimension, samples, register, count, flags] = record.words()?;
    let [space, id] = if version.has_ranges() { record.words()? } else { [0, register] };
    let (Some(kind), Some(dimension)) = (BindingKind::from_code(kind), ViewDimension::from_code(dimension)) else {
        return Err(record.error(format!("the binding `{name}` has an unknown type or dimension")));
    };
    Ok(Binding { name: name.into(), kind, return_type, dimension, samples, register, count, flags, space, id })
}

/// The extent of a type's tree.
#[derive(Clone, Copy)]
struct TreeSize {
    nodes: usize,
    depth: usize,
}

struct TypeReader<'a> {
    sizes: RecordSizes,
    types: Vec<Type<'a>>,
    tree_sizes: Vec<TreeSize>,
    seen: FxHashMap<u32, TypeId>,
    /// How many nodes the types of all variables so far have, with shared types counted at each use.
    nodes: usize,
}

impl<'a> TypeReader<'a> {
    fn buffer(&mut self, record: &mut Reader<'a>) -> Result<Buffer<'a>> {
        let name = record.string()?;
        let [count, variables, size, flags, kind] = record.words()?;
        let kind = BufferKind::from_code(kind)
            .ok_or_else(|| record.error(format!("the buffer `{name}` has the unknown type {kind}")))?;
        let variables =
            record.table(variables, count, 4 * self.sizes.variable as u32, |record| self.variable(record))?;
        Ok(Buffer { name: name.into(), kind, size, flags, variables })
    }

    fn variable(&mut self, record: &mut Reader<'a>) -> Result<Variable<'a>> {
        let name = record.string()?.into();
        let [offset, size, flags, ty, default] = record.words()?;
        let ty = self.ty(record, ty, 0)?;
        self.nodes += self.tree_sizes[ty].nodes;
        if self.nodes > MAX_TYPE_NODES {
            return Err(record.error("the buffers have too many members"));
        }
        let default = if default == 0 { None } else { Some(record.at(default)?.bytes(size as usize)?.into()) };
        let [textures, samplers] =
            if self.sizes.variable > 6 { [record.words()?, record.words()?] } else { [Variable::NO_SLOTS; 2] };
        Ok(Variable { name, offset, size, flags, ty, default, textures, samplers })
    }

    fn ty(&mut self, chunk: &Reader<'a>, offset: u32, depth: usize) -> Result<TypeId> {
        if let Some(&id) = self.seen.get(&offset) {
            return Ok(id);
        }
        let mut record = chunk.at(offset)?;
        if depth > MAX_TYPE_DEPTH {
            return Err(record.error("types are nested too deeply, or contain themselves"));
        }
        let ty = self.type_record(&mut record, depth + 1)?;
        let mut tree_size = TreeSize { nodes: 1, depth: 0 };
        let related = ty.pointee.iter().chain(&ty.base_class).chain(&ty.interfaces);
        for inner in ty.members.iter().map(|member| &member.ty).chain(related).map(|&id| self.tree_sizes[id]) {
            tree_size = TreeSize {
                nodes: tree_size.nodes.saturating_add(inner.nodes),
                depth: tree_size.depth.max(inner.depth + 1),
            };
        }
        if tree_size.nodes > MAX_TYPE_NODES || tree_size.depth > MAX_TYPE_DEPTH {
            return Err(record.error("a type is too large"));
        }
        self.seen.insert(offset, self.types.len());
        self.tree_sizes.push(tree_size);
        self.types.push(ty);
        Ok(self.types.len() - 1)
    }

    fn type_record(&mut self, record: &mut Reader<'a>, depth: usize) -> Result<Type<'a>> {
        let class = record.u16()?;
        let class =
            TypeClass::from_code(class.into()).ok_or_else(|| record.error(format!("unknown type class {class}")))?;
        let (base, rows, columns, elements) = (BaseType(record.u16()?), record.u16()?, record.u16()?, record.u16()?);
        let (member_count, members) = (record.u16()?, record.u32()?);
        let [pointee, base_class, interface_count, interfaces, name] =
            if self.sizes.ty > 4 { record.words()? } else { [0; 5] };
        let name = if name == 0 { None } else { Some(record.string_at(name)?.into()) };
        let members = record.table(members, member_count.into(), 4 * RecordSizes::MEMBER as u32, |member| {
            let name = member.string()?.into();
            let [ty, offset] = member.words()?;
            Ok(Member { name, ty: self.ty(member, ty, depth)?, offset })
        })?;
        let interfaces = record.table(interfaces, interface_count, 4, |entry| {
            let offset = entry.u32()?;
            self.ty(entry, offset, depth)
        })?;
        let mut optional = |offset: u32| (offset != 0).then(|| self.ty(record, offset, depth)).transpose();
        let (pointee, base_class) = (optional(pointee)?, optional(base_class)?);
        Ok(Type { name, class, base, rows, columns, elements, members, pointee, base_class, interfaces })
    }
}
