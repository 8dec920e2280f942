//! The metadata of the linked library.

use super::constants::Origin;
use super::symbols::{Place, variable_behind};
use super::{Linker, Result, refuse, text};
use crate::dxil::assembly::{Md, Ty, Val};
use crate::dxil::{Module, Node, ShaderFlags, VALIDATOR, ValueKind};
use rustc_hash::FxHashMap;

/// The fields of a resource's metadata that hold its space, its register and how many it takes.
const BINDING: [usize; 3] = [3, 4, 5];
const WRITABLE_CLASS: usize = 1;
const HAS_COUNTER: usize = 8;

/// A resource that the linked code uses, as each input that uses it declares it.
pub(super) struct Resource<'a> {
    pub declarations: Vec<(usize, Node<'a>)>,
}

/// By class, in the order of their numbers.
pub(super) type Resources<'a> = [Vec<Resource<'a>>; 4];

type NamedMetadata = Vec<(&'static str, Vec<Md>)>;

/// The pairs that follow `tag` in an item of a list of annotations.
pub(super) fn annotations<'a>(module: &'a Module, list: &str, tag: u32) -> Vec<[Node<'a>; 2]> {
    let tagged = module.named(list).filter(|node| node.item(0).u32() == Some(tag));
    let pairs = |node: Node<'a>| (1..node.items().len()).step_by(2).map(move |at| [node.item(at), node.item(at + 1)]);
    tagged.flat_map(pairs).collect()
}

impl<'a> Linker<'a> {
    pub(super) fn merge_resources(&self) -> Result<Resources<'a>> {
        let (mut merged, mut known) = (Resources::default(), FxHashMap::<(usize, Val), usize>::default());
        for (input, library) in self.inputs.iter().enumerate() {
            for (list, class) in library.code.named("dx.resources").take(1).flat_map(Node::items).zip(0..merged.len()) {
                for node in list.items() {
                    let index = node.item(1).value().and_then(|it| variable_behind(&library.code, it));
                    let Some(variable) = index.and_then(|index| self.symbols.variable(Place { input, index })) else {
                        continue;
                    };
                    let place = *known.entry((class, variable)).or_insert(merged[class].len());
                    let Some(Resource { declarations }) = merged[class].get_mut(place) else {
                        merged[class].push(Resource { declarations: vec![(input, node)] });
                        continue;
                    };
                    let (first, declared) = declarations[0];
                    let type_of = |input: usize, node: Node| {
                        self.ty(input, self.inputs[input].code.value(node.item(1).value()?).ty).ok()
                    };
                    if type_of(first, declared) != type_of(input, node) {
                        let (name, first) = (text(node.item(2).text()), self.inputs[first].name);
                        return refuse(format!("`{name}` has one type in {first} and another in {}", library.name));
                    }
                    if BINDING.into_iter().any(|field| declared.item(field).u32() != node.item(field).u32()) {
                        let (name, first) = (text(node.item(2).text()), self.inputs[first].name);
                        return refuse(format!("{first} and {} give `{name}` other registers", library.name));
                    }
                    declarations.push((input, node));
                }
            }
        }
        Ok(merged)
    }

    fn items(&mut self, origin: Origin, node: Node) -> Result<Vec<Md>> {
        node.items().map(|item| self.metadata(origin, item.id(), 0)).collect()
    }

    fn resource_lists(&mut self, resources: &Resources) -> Result<Md> {
        let mut lists = [Md::NULL; 4];
        for (class, list) in resources.iter().enumerate() {
            let mut nodes = Vec::new();
            for (Resource { declarations }, id) in list.iter().zip(0..) {
                // The last field is longer where the code has 64-bit atomics.
                let details = |it: &&(usize, Node)| it.1.items().last().map(|it| it.items().len());
                let Some(&(input, node)) = declarations.iter().rev().max_by_key(details) else { continue };
                let mut items = self.items(self.code_of(input), node)?;
                items[0] = self.asm.word(id);
                let counts = declarations.iter().any(|it| it.1.item(HAS_COUNTER).u32().is_some_and(|it| it != 0));
                if let Some(item) = items.get_mut(HAS_COUNTER).filter(|_| class == WRITABLE_CLASS && counts) {
                    *item = self.asm.number_node(Ty::I1, 1);
                }
                nodes.push(self.asm.tuple(items));
            }
            lists[class] = self.asm.list(nodes);
        }
        Ok(if lists == [Md::NULL; 4] { Md::NULL } else { self.asm.tuple(lists) })
    }

    /// Each copy of a shader, with its input's item of `dx.entryPoints`.
    fn shaders(&self) -> Vec<(Val, usize, Node<'a>)> {
        let of_input =
            |input: usize| self.inputs[input].shaders().map(move |(index, node)| (Place { input, index }, node));
        let entries: FxHashMap<Place, Node> = (0..self.inputs.len()).flat_map(of_input).collect();
        self.functions.iter().filter_map(|it| Some((it.value, it.source.input, *entries.get(&it.source)?))).collect()
    }

    /// That of the first shader.
    pub(super) fn root_signature(&self) -> Option<Vec<u8>> {
        const ROOT_SIGNATURE: u32 = 12;
        let (_, input, entry) = *self.shaders().first()?;
        let code = &self.inputs[input].code;
        let ValueKind::Data(bytes) = code.value(entry.item(4).tagged(ROOT_SIGNATURE).item(0).value()?).kind else {
            return None;
        };
        Some(code[bytes].iter().map(|&byte| byte as u8).collect())
    }

    fn entry_points(&mut self, resources: Md, flags: ShaderFlags) -> Result<Vec<Md>> {
        let flags = if flags.is_empty() { Md::NULL } else { self.asm.number_node(Ty::I64, flags.bits()) };
        let whole = [Md::NULL, self.asm.text(""), Md::NULL, resources, self.asm.tagged(&[(0, flags)])];
        let (mut entries, mut shaders) = (vec![self.asm.tuple(whole)], self.shaders());
        shaders.sort_by_key(|it| self.name_of(it.0));
        for (function, input, entry) in shaders {
            let name = self.name_of(function).to_owned();
            let [signatures, properties] = [2, 4].map(|at| self.metadata(self.code_of(input), entry.item(at).id(), 0));
            let items = [self.asm.value_node(function), self.asm.text(&name), signatures?, Md::NULL, properties?];
            entries.push(self.asm.tuple(items));
        }
        Ok(entries)
    }

    fn function_annotations(&mut self) -> Result<Vec<Md>> {
        let (mut items, mut copies) = (Vec::new(), FxHashMap::<Place, Vec<Val>>::default());
        self.functions.iter().for_each(|it| copies.entry(it.source).or_default().push(it.value));
        for (input, library) in self.inputs.iter().enumerate() {
            for [function, annotation] in annotations(&library.code, "dx.typeAnnotations", 1) {
                let Some(place) = library.function_in(function).map(|index| Place { input, index }) else { continue };
                for value in copies.remove(&place).unwrap_or_default().into_iter().chain(self.import(place)) {
                    items.extend([self.asm.value_node(value), self.metadata(self.code_of(input), annotation.id(), 0)?]);
                }
            }
        }
        Ok(items)
    }

    /// Each type once, with its fields. A field is marked as used if it is in any input.
    fn type_annotations(&mut self, list: &str, origin_of: fn(&Self, usize) -> Origin<'a>) -> Result<Vec<Md>> {
        const IS_USED: u32 = 9;
        let (mut types, mut places) = (Vec::<(Md, Vec<Md>)>::new(), FxHashMap::default());
        for input in 0..self.inputs.len() {
            let origin = origin_of(self, input);
            for [ty, annotation] in annotations(origin.module, list, 0) {
                let (ty, fields) = (self.metadata(origin, ty.id(), 0)?, self.items(origin, annotation)?);
                let place = *places.entry(ty).or_insert(types.len());
                let Some((_, known)) = types.get_mut(place) else {
                    types.push((ty, fields));
                    continue;
                };
                for ((known, field), source) in known.iter_mut().zip(fields).zip(annotation.items()) {
                    if source.tagged(IS_USED).u32().is_some_and(|it| it != 0) {
                        *known = field;
                    }
                }
            }
        }
        Ok(types.into_iter().flat_map(|(ty, fields)| [ty, self.asm.tuple(fields)]).collect())
    }

    /// For the code, and for reflection, which adds the layouts of structs.
    pub(super) fn named_metadata(
        &mut self,
        resources: &Resources,
        flags: ShaderFlags,
        minor: u8,
        creator: &str,
    ) -> Result<[NamedMetadata; 2]> {
        let resources = self.resource_lists(resources)?;
        let entries = self.entry_points(resources, flags)?;
        let annotated = [
            (0, self.type_annotations("dx.typeAnnotations", Self::reflection_of)?),
            (1, self.function_annotations()?),
            (0, self.type_annotations("dx.dxrPayloadAnnotations", Self::code_of)?),
        ];
        let (asm, minor) = (&mut self.asm, u32::from(minor));
        let [structs, functions, payloads] = annotated.map(|(tag, items)| {
            let tag = asm.word(tag);
            (!items.is_empty()).then(|| asm.tuple([&[tag], &items[..]].concat()))
        });
        let (creator, model) = (asm.text(creator), [asm.text("lib"), asm.word(6), asm.word(minor)]);
        Ok([None, structs].map(|structs| {
            let mut named = vec![
                ("llvm.ident", vec![asm.tuple([creator])]),
                ("dx.version", vec![asm.words(&[1, minor])]),
                ("dx.valver", vec![asm.words(&VALIDATOR)]),
                ("dx.shaderModel", vec![asm.tuple(model)]),
                ("dx.resources", Some(resources).filter(|&it| it != Md::NULL).into_iter().collect()),
                ("dx.typeAnnotations", structs.into_iter().chain(functions).collect()),
                ("dx.dxrPayloadAnnotations", payloads.filter(|_| minor >= 6).into_iter().collect()),
                ("dx.entryPoints", entries.clone()),
            ];
            named.retain(|it| !it.1.is_empty());
            named
        }))
    }
}
