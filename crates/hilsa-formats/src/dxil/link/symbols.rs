//! Which definition each name means, and what each function and variable is called in the result.

use super::{Copied, Goal, Input, Linker, Result, refuse, text, unmangled};
use crate::dxil::assembly::{self, Attribute, Linkage, TypeKind, Val};
use crate::dxil::{self, Module, ValueId, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function or a variable of one of the inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub input: usize,
    pub index: usize,
}

#[derive(Default)]
pub(super) struct Symbols {
    exported: FxHashMap<String, Place>,
    definitions: FxHashMap<Place, Val>,
    variables: FxHashMap<Place, Val>,
    /// The declared functions and the variables that inputs share, each with the first input that had it.
    shared: FxHashMap<String, (Val, usize)>,
    /// The class and name of the resource that a variable stands for. Compilers agree on these, but not on symbols.
    resources: FxHashMap<Place, String>,
    /// Those of the result's external variables.
    variable_names: FxHashSet<String>,
    /// Every name that an input exports or imports, or that the result has.
    taken: FxHashSet<String>,
}

const EXTERNAL: u8 = Linkage::External as u8;

impl Symbols {
    pub fn of(inputs: &[Input]) -> Result<Self> {
        let mut symbols = Self::default();
        for (input, Input { code, name: library, .. }) in inputs.iter().enumerate() {
            let variables = code.globals.iter().map(|it| (it.linkage, it.name));
            let names = code.functions.iter().map(|it| (it.linkage, it.name)).chain(variables);
            symbols.taken.extend(names.filter(|it| it.0 == EXTERNAL).map(|it| text(&code[it.1])));
            // Two constant buffers of one library may have the same name. The second is then known by its symbol.
            let mut keys = FxHashSet::default();
            for (class, list) in code.named("dx.resources").take(1).flat_map(|it| it.items().take(4)).enumerate() {
                for node in list.items().filter(|node| !node.item(2).text().is_empty()) {
                    let index = node.item(1).value().and_then(|it| variable_behind(code, it));
                    let key = format!("\0{class}{}", text(node.item(2).text()));
                    let index = index.filter(|_| keys.insert(key.clone()));
                    symbols.resources.extend(index.map(|index| (Place { input, index }, key)));
                }
            }
            for (index, function) in code.functions.iter().enumerate().filter(|it| it.1.is_exported()) {
                let name = text(&code[function.name]);
                if let Some(first) = symbols.exported.insert(name.clone(), Place { input, index }) {
                    let (name, first) = (unmangled(&name), inputs[first.input].name);
                    return refuse(format!("`{name}` is defined in both {first} and {library}"));
                }
            }
        }
        Ok(symbols)
    }

    /// `name`, or else that with a number.
    fn unique(&mut self, name: &str) -> String {
        let name = if self.taken.contains(name) { format!("{name}.{}", self.taken.len()) } else { name.into() };
        if self.taken.insert(name.clone()) { name } else { self.unique(&name) }
    }

    pub fn variable(&self, place: Place) -> Option<Val> {
        self.variables.get(&place).copied()
    }
}

/// The symbol of a function that is exported as `name`. Its parameters stay in it.
fn renamed(symbol: &str, name: &str) -> String {
    let parameters = symbol.strip_prefix("\u{1}?").and_then(|rest| rest.split_once('@'));
    parameters.filter(|_| !name.starts_with('\u{1}')).map_or(name.into(), |(_, rest)| format!("\u{1}?{name}@{rest}"))
}

/// The variable that a constant pointer leads into.
pub(super) fn variable_behind(module: &Module, mut value: ValueId) -> Option<usize> {
    const MOST_CASTS: usize = 8;
    for _ in 0..MOST_CASTS {
        match module.value(value).kind {
            ValueKind::Global(index) => return Some(index as usize),
            ValueKind::Expression(index) => value = *module[module.instructions[index as usize].operands].first()?,
            _ => break,
        }
    }
    None
}

impl<'a> Linker<'a> {
    pub(super) fn source(&self, place: Place) -> (&'a Module, &'a dxil::Function) {
        let module = &self.inputs[place.input].code;
        (module, &module.functions[place.index])
    }

    pub(super) fn symbol(&self, place: Place) -> String {
        let (module, function) = self.source(place);
        text(&module[function.name])
    }

    /// Starts the copies of the functions that the result exports.
    pub(super) fn choose_roots(&mut self, goal: Goal) -> Result<()> {
        let places = self.inputs.iter().enumerate().flat_map(|(input, it)| {
            let exported = it.code.functions.iter().enumerate().filter(|it| it.1.is_exported());
            exported.map(move |(index, _)| Place { input, index })
        });
        let mut all: Vec<(String, Place)> = places.map(|place| (self.symbol(place), place)).collect();
        let shaders_of = |(input, it): (usize, &'a Input)| it.shaders().map(move |(index, _)| Place { input, index });
        let shaders: FxHashSet<Place> = self.inputs.iter().enumerate().flat_map(shaders_of).collect();
        if matches!(goal, Goal::Shader(_) | Goal::Library { only_shaders: true, .. }) {
            all.retain(|it| shaders.contains(&it.1));
        }
        let named =
            |name: &str| -> Vec<_> { all.iter().filter(|it| [&it.0, unmangled(&it.0)].contains(&name)).collect() };
        let mut roots = Vec::new();
        match goal {
            Goal::Shader(name) => match named(name).first() {
                Some(&root) => roots.push(root.clone()),
                None => return refuse(format!("no library has a function `{name}` with the attribute [shader]")),
            },
            Goal::Library { exports: [], .. } => roots.clone_from(&all),
            Goal::Library { exports, .. } => {
                for (outside, inside) in exports {
                    let before = roots.len();
                    roots.extend(named(inside).into_iter().map(|(symbol, place)| (renamed(symbol, outside), *place)));
                    if roots.len() == before {
                        return refuse(format!("no library exports `{inside}`"));
                    }
                }
            }
        }
        let mut names = FxHashSet::default();
        for (name, place) in roots {
            if !names.insert(name.clone()) || name.starts_with("dx.") || name.starts_with("llvm.") {
                return refuse(format!("the name `{}` is taken", unmangled(&name)));
            }
            self.symbols.taken.insert(name.clone());
            self.start_copy(place, name, Linkage::External)?;
        }
        self.functions.iter_mut().for_each(|it| it.is_entry = shaders.contains(&it.source));
        self.keep_patch_constant_functions(&names)
    }

    /// Only metadata names them, and they stay external.
    fn keep_patch_constant_functions(&mut self, exported: &FxHashSet<String>) -> Result<()> {
        const HULL_STATE: u32 = 3;
        for (input, library) in self.inputs.iter().enumerate() {
            for (index, entry) in library.shaders() {
                let is_kept = |index| self.symbols.definitions.contains_key(&Place { input, index });
                let patch = library.function_in(entry.item(4).tagged(HULL_STATE).item(0));
                let Some(place) = patch.filter(|_| is_kept(index)).map(|index| Place { input, index }) else {
                    continue;
                };
                if !is_kept(place.index) {
                    let name = self.symbol(place);
                    let name = if exported.contains(&name) { self.symbols.unique(&name) } else { name };
                    self.start_copy(place, name, Linkage::External)?;
                }
                self.functions.iter_mut().filter(|it| it.source == place).for_each(|it| it.is_entry = true);
            }
        }
        Ok(())
    }

    fn declare(&mut self, place: Place, name: String) -> Result<Val> {
        let (module, function) = self.source(place);
        let TypeKind::Function { result, parameters } = self.asm.kind(self.ty(place.input, function.ty)?).clone()
        else {
            return refuse("a function's type is not that of a function");
        };
        let texts =
            [("fp32-denorm-mode", "preserve"), ("fp32-denorm-mode", "ftz"), ("waveops-include-helper-lanes", "")];
        let texts = texts.into_iter().filter(|(key, value)| module.attribute(function, key) == Some(value.as_bytes()));
        let plain = Attribute::PLAIN.into_iter().filter(|it| module.has_attribute(function, it.1)).map(|it| it.0);
        let attributes = plain.chain(texts.map(|(key, value)| Attribute::Text(key, value))).collect();
        Ok(self.asm.add_function(name, result, parameters, attributes))
    }

    fn start_copy(&mut self, source: Place, name: String, linkage: Linkage) -> Result<Val> {
        let value = self.declare(source, name)?;
        self.symbols.definitions.entry(source).or_insert(value);
        self.functions.push(Copied { source, value, linkage, is_entry: false, callees: Vec::new() });
        Ok(value)
    }

    /// The function that an input's definition or declaration stands for.
    pub(super) fn function(&mut self, mut place: Place) -> Result<Val> {
        let mut name = self.symbol(place);
        if self.source(place).1.blocks.is_empty() {
            let Some(&definition) = self.symbols.exported.get(&name) else {
                // Some operations have the name of a struct in their own.
                if name.starts_with("dx.op.") {
                    name = self.copies[place.input][0].with_renamed_struct(name);
                }
                if let Some(&(known, _)) = self.symbols.shared.get(&name) {
                    return Ok(known);
                }
                if self.functions.iter().any(|it| self.name_of(it.value) == name) {
                    return refuse(format!("the name `{}` is taken", unmangled(&name)));
                }
                let value = self.declare(place, name.clone())?;
                self.symbols.shared.insert(name, (value, place.input));
                return Ok(value);
            };
            place = definition;
        }
        match self.symbols.definitions.get(&place) {
            Some(&known) => Ok(known),
            None => {
                let name = self.symbols.unique(&name);
                self.start_copy(place, name, Linkage::Internal)
            }
        }
    }

    /// The declaration that the result has for an input's, if any code calls it.
    pub(super) fn import(&self, place: Place) -> Option<Val> {
        self.symbols.shared.get(&self.symbol(place)).filter(|it| it.1 == place.input).map(|it| it.0)
    }

    /// External variables of one name are one.
    pub(super) fn variable(&mut self, place: Place, depth: u32) -> Result<Val> {
        if let Some(known) = self.symbols.variable(place) {
            return Ok(known);
        }
        let Input { code, name: library, .. } = &self.inputs[place.input];
        let global = &code.globals[place.index];
        let (name, ty, is_shared) =
            (text(&code[global.name]), self.ty(place.input, global.ty)?, global.linkage == EXTERNAL);
        let key = self.symbols.resources.get(&place).unwrap_or(&name).clone();
        let value = match self.symbols.shared.get(&key).filter(|_| is_shared) {
            Some(&(known, _)) if self.asm.pointee(self.asm.type_of(known)) == (ty, global.space) => known,
            Some(&(_, first)) => {
                let (name, first) = (unmangled(&name), &self.inputs[first]);
                let is_across_6_6 = (first.minor >= 6) != (self.inputs[place.input].minor >= 6);
                let hint =
                    if is_across_6_6 { "; compile both for shader models before 6.6, or both from it on" } else { "" };
                return refuse(format!("`{name}` has one type in {} and another in {library}{hint}", first.name));
            }
            None => {
                let initializer = global.initializer.map(|it| self.constant(place.input, it, depth + 1)).transpose()?;
                let value = self.asm.add_global(assembly::Global {
                    name: if is_shared && self.symbols.variable_names.insert(name.clone()) {
                        name
                    } else {
                        self.symbols.unique(&name)
                    },
                    ty,
                    space: global.space,
                    is_constant: global.is_constant,
                    initializer,
                    linkage: if is_shared { Linkage::External } else { Linkage::Internal },
                    alignment: 1 << global.alignment.min(16) >> 1,
                });
                self.symbols.shared.extend(is_shared.then_some((key, (value, place.input))));
                value
            }
        };
        self.symbols.variables.insert(place, value);
        Ok(value)
    }
}
