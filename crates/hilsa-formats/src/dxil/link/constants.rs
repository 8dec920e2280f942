//! Copying an input's types, constants and metadata.

use super::description::annotations;
use super::symbols::Place;
use super::{Input, Linker, Result, refuse, text};
use crate::dxil::assembly::{Constant, Md, Ty, TypeKind, Val};
use crate::dxil::{Cast, Metadata, Module, NONE, Node, Opcode, Type, TypeId, ValueId, ValueKind};
use rustc_hash::FxHashMap;

/// How deep constants and metadata may nest. A malformed input may have cycles.
const DEEPEST: u32 = 64;
/// How many parts a type may have, counting those of its parts, and how deep they may nest.
const HEAVIEST: (u32, u32) = (1 << 20, 256);

/// What has been copied of one module.
#[derive(Default)]
pub(super) struct Copies {
    /// `None` for a type that DXIL may not use.
    types: Vec<Option<Ty>>,
    values: FxHashMap<ValueId, Val>,
    metadata: FxHashMap<u32, Md>,
    /// The structs whose names another input had taken, with their old and new names.
    renamed: Vec<(String, String)>,
}

impl Copies {
    pub fn with_renamed_struct(&self, name: String) -> String {
        let change =
            |(old, new): &(String, String)| Some(format!("{}.{new}", name.strip_suffix(old)?.strip_suffix('.')?));
        self.renamed.iter().find_map(change).unwrap_or(name)
    }
}

/// What makes two structs of one name the same.
#[derive(Clone)]
pub(super) struct Members {
    types: Vec<Ty>,
    /// `None` if reflection does not give them.
    names: Option<Vec<String>>,
}

impl Members {
    fn matches(&self, other: &Self) -> bool {
        self.types == other.types
            && self.names.as_ref().zip(other.names.as_ref()).is_none_or(|(own, other)| own == other)
    }
}

/// By the name of each struct that reflection describes, the names of its members.
fn member_names(module: &Module) -> FxHashMap<&[u8], Vec<String>> {
    const NAME: u32 = 6;
    let named = |[ty, fields]: [Node; 2]| {
        let Type::Struct { name, .. } = module.type_of(ty.value()?) else { return None };
        // What compilers say of the inside of a resource differs, and its name already says what it holds.
        let is_resource = text(&module[name]).trim_start_matches("hostlayout.").starts_with("class.");
        (!is_resource).then(|| (&module[name], fields.items().skip(1).map(|it| text(it.tagged(NAME).text())).collect()))
    };
    annotations(module, "dx.typeAnnotations", 0).into_iter().filter_map(named).collect()
}

/// An input's code or its reflection.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    input: usize,
    part: usize,
    pub module: &'a Module,
}

impl<'a> Linker<'a> {
    pub(super) fn code_of(&self, input: usize) -> Origin<'a> {
        Origin { input, part: 0, module: &self.inputs[input].code }
    }

    pub(super) fn reflection_of(&self, input: usize) -> Origin<'a> {
        self.inputs[input].reflection.as_ref().map_or(self.code_of(input), |module| Origin { input, part: 1, module })
    }

    pub(super) fn copy_types(&mut self, input: &Input) {
        let names = member_names(input.reflection.as_ref().unwrap_or(&input.code));
        let copies = [Some(&input.code), input.reflection.as_ref()].map(|module| {
            let (mut copies, mut weights) = (Copies::default(), Vec::<(u32, u32)>::new());
            for (module, ty) in module.into_iter().flat_map(|module| module.types.iter().map(move |ty| (module, ty))) {
                let parts = match ty {
                    Type::Array { element, .. } | Type::Vector { element, .. } => std::slice::from_ref(element),
                    Type::Struct { members, .. } => &module[*members],
                    _ => &[],
                };
                let weight = parts.iter().filter_map(|&it| weights.get(it as usize));
                let weight = weight.fold((1u32, 0), |sum, it| (sum.0.saturating_add(it.0), sum.1.max(it.1 + 1)));
                let is_light = weight.0 <= HEAVIEST.0 && weight.1 <= HEAVIEST.1;
                let copy = is_light.then(|| self.copy_type(module, ty, &names, &mut copies)).flatten();
                copies.types.push(copy);
                weights.push(weight);
            }
            copies
        });
        self.copies.push(copies);
    }

    fn copy_type(
        &mut self,
        module: &Module,
        ty: &Type,
        names: &FxHashMap<&[u8], Vec<String>>,
        copies: &mut Copies,
    ) -> Option<Ty> {
        let known = |id: TypeId| copies.types.get(id as usize).copied().flatten();
        let all = |ids: &[TypeId]| ids.iter().map(|&id| known(id)).collect::<Option<Vec<_>>>();
        let kind = match *ty {
            Type::Void => TypeKind::Void,
            Type::Integer(bits @ (1 | 8 | 16 | 32 | 64)) => TypeKind::Integer(bits),
            Type::Float(bits) => TypeKind::Float(bits),
            Type::Pointer { to, space } => TypeKind::Pointer { to: known(to)?, space },
            Type::Array { element, length } => {
                TypeKind::Array { element: known(element)?, length: length.try_into().ok()? }
            }
            Type::Vector { element, length } => TypeKind::Vector { element: known(element)?, length },
            Type::Function { result, parameters } => {
                TypeKind::Function { result: known(result)?, parameters: all(&module[parameters])? }
            }
            Type::Struct { name, members } => {
                let members = Members { types: all(&module[members])?, names: names.get(&module[name]).cloned() };
                let (own, mut name) = (text(&module[name]), text(&module[name]));
                while !name.is_empty()
                    && !self.structs.entry(name.clone()).or_insert_with(|| members.clone()).matches(&members)
                {
                    name += ".1";
                }
                copies.renamed.extend((name != own).then(|| (own, name.clone())));
                TypeKind::Struct { name, members: members.types }
            }
            Type::Integer(_) | Type::Label | Type::Metadata => return None,
        };
        Some(self.asm.ty(kind))
    }

    fn type_from(&self, origin: Origin, id: TypeId) -> Result<Ty> {
        let ty = self.copies[origin.input][origin.part].types[id as usize];
        ty.map_or_else(|| self.unsupported(origin.input, "a type"), Ok)
    }

    pub(super) fn ty(&self, input: usize, id: TypeId) -> Result<Ty> {
        self.type_from(self.code_of(input), id)
    }

    pub(super) fn unsupported<T>(&self, input: usize, what: &str) -> Result<T> {
        refuse(format!("{} has {what} that valid DXIL does not", self.inputs[input].name))
    }

    pub(super) fn constant(&mut self, input: usize, id: ValueId, depth: u32) -> Result<Val> {
        self.constant_from(self.code_of(input), id, depth)
    }

    fn constant_from(&mut self, origin: Origin, id: ValueId, depth: u32) -> Result<Val> {
        let Origin { input, part, module } = origin;
        if let Some(&known) = self.copies[input][part].values.get(&id) {
            return Ok(known);
        }
        let (ty, kind) = (self.type_from(origin, module.value(id).ty)?, module.value(id).kind);
        let mut all = |ids: &[ValueId]| {
            ids.iter().map(|&it| self.constant_from(origin, it, depth + 1)).collect::<Result<Vec<_>>>()
        };
        let value = match kind {
            _ if depth > DEEPEST => return self.unsupported(input, "a constant"),
            ValueKind::Global(index) if part == 0 => self.variable(Place { input, index: index as usize }, depth)?,
            ValueKind::Function(index) if part == 0 => self.function(Place { input, index: index as usize })?,
            ValueKind::Undefined => self.asm.undefined(ty),
            ValueKind::Null => self.asm.number(ty, 0),
            ValueKind::Number(bits) => self.asm.number(ty, bits),
            ValueKind::Data(numbers) => self.asm.constant(ty, Constant::Data(module[numbers].into())),
            ValueKind::Aggregate(parts) => {
                let parts = all(&module[parts])?;
                self.asm.constant(ty, Constant::Aggregate(parts))
            }
            ValueKind::Expression(index) => {
                let expression = module.instructions[index as usize];
                let operands = all(&module[expression.operands])?;
                match (expression.opcode, &operands[..]) {
                    (Opcode::Cast(Cast::Bitcast), &[source]) => self.asm.bitcast(source, ty),
                    (Opcode::ElementPointer, [_, ..]) => self.asm.constant(ty, Constant::ElementPointer(operands)),
                    _ => return self.unsupported(input, "a constant"),
                }
            }
            _ => return self.unsupported(input, "a constant"),
        };
        self.copies[input][part].values.insert(id, value);
        Ok(value)
    }

    /// Debug information becomes null.
    pub(super) fn metadata(&mut self, origin: Origin, id: u32, depth: u32) -> Result<Md> {
        let Origin { input, part, module } = origin;
        if let Some(&known) = self.copies[input][part].metadata.get(&id) {
            return Ok(known);
        }
        let copy = match module.node(id).get().filter(|_| id != NONE) {
            _ if depth > DEEPEST => return self.unsupported(input, "metadata"),
            None | Some(Metadata::Other) => Md::NULL,
            Some(Metadata::Text(bytes)) => self.asm.text(&text(&module[bytes])),
            Some(Metadata::Value(value)) => {
                let value = self.constant_from(origin, value, 0)?;
                self.asm.value_node(value)
            }
            Some(Metadata::Tuple { items, .. }) => {
                let others = module[items].strip_prefix(&[id]);
                let items = others.unwrap_or(&module[items]).iter().map(|&item| self.metadata(origin, item, depth + 1));
                let items = items.collect::<Result<Vec<_>>>()?;
                if others.is_some() { self.asm.distinct(&items) } else { self.asm.tuple(items) }
            }
        };
        self.copies[input][part].metadata.insert(id, copy);
        Ok(copy)
    }
}
