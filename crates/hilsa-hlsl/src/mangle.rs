//! The symbols of a library's functions and variables, in Microsoft's C++ scheme, so that they link with DXC's.

use crate::ast::{Function, Modifiers, Program, Variable};
use crate::symbol::Symbols;
use crate::types::{ArrayKind, Base, Numeric, NumericClass, ObjectKind, StructKind, Type};

/// A name or a parameter's type that has been spelled before becomes a digit, so only the first ten count.
const MOST_REMEMBERED: usize = 10;

struct Mangler<'a> {
    program: &'a Program,
    symbols: &'a Symbols,
    text: String,
    names: Vec<String>,
    /// What qualifies the elements of an array.
    element_prefix: &'static str,
}

fn number(value: u32) -> String {
    match value {
        1..=10 => (value - 1).to_string(),
        _ => format!("{value:x}")
            .chars()
            .filter_map(|it| it.to_digit(16))
            .map(|it| char::from(b'A' + it as u8))
            .chain(['@'])
            .collect(),
    }
}

fn base_code(base: Base) -> &'static str {
    match base {
        Base::Bool => "_N",
        Base::LiteralInt | Base::Int => "H",
        Base::Uint => "I",
        Base::Int16 => "F",
        Base::Uint16 => "G",
        Base::Int64 => "_J",
        Base::Uint64 => "_K",
        Base::LiteralFloat | Base::Float => "M",
        Base::Double => "N",
        Base::Half => "$halff@",
        Base::Float16 => "$f16@",
        Base::Min16Float => "$min16f@",
        Base::Min10Float => "$min10f@",
        Base::Min16Int => "$min16i@",
        Base::Min12Int => "$min12i@",
        Base::Min16Uint => "$min16ui@",
    }
}

impl<'a> Mangler<'a> {
    fn new(program: &'a Program, symbols: &'a Symbols, start: &str) -> Self {
        Self { program, symbols, text: start.into(), names: Vec::new(), element_prefix: "" }
    }

    fn name(&mut self, name: &str) {
        match self.names.iter().position(|known| known == name) {
            Some(index) => self.text += &index.to_string(),
            None => {
                self.names.extend((self.names.len() < MOST_REMEMBERED).then(|| name.into()));
                self.text.extend([name, "@"]);
            }
        }
    }

    /// A name and then its namespaces, innermost first.
    fn qualified(&mut self, name: &str) {
        name.rsplit("::").for_each(|part| self.name(part));
        self.text.push('@');
    }

    /// A template's arguments remember no names from outside it.
    fn instance(&mut self, keyword: char, template: &str, element: Type, numbers: &[u32]) {
        let mut inner = Self::new(self.program, self.symbols, "?$");
        inner.name(template);
        inner.text += if matches!(element, Type::Array(_)) { "$$B" } else { "" };
        inner.ty(element);
        inner.text.extend(numbers.iter().map(|&it| format!("$0{}", number(it))));
        self.text.push(keyword);
        self.name(&inner.text);
        self.text.push('@');
    }

    fn numeric(&mut self, ty: Type, numeric: Numeric) {
        let (scalar, shape) = (Numeric::scalar(numeric.base).into(), [numeric.rows.into(), numeric.columns.into()]);
        match numeric.class {
            NumericClass::Scalar if numeric.enumeration.is_some() => {
                self.text += "W4";
                self.qualified(&self.program.types.name(ty, self.symbols));
            }
            NumericClass::Scalar => self.text += base_code(numeric.base),
            NumericClass::Vector => self.instance('V', "vector", scalar, &shape[1..]),
            NumericClass::Matrix => self.instance('V', "matrix", scalar, &shape),
        }
    }

    fn ty(&mut self, ty: Type) {
        let types = &self.program.types;
        match ty {
            Type::Numeric(numeric) => self.numeric(ty, numeric),
            Type::Array(id) if types[id].kind != ArrayKind::Plain => {
                let template = if types[id].kind == ArrayKind::InputPatch { "InputPatch" } else { "OutputPatch" };
                self.instance('V', template, types[id].element, &[types[id].length]);
            }
            Type::Array(_) => {
                let levels = std::iter::successors(types.as_array(ty), |array| types.as_array(array.element));
                let lengths: Vec<_> = levels.map(|array| number(array.length)).collect();
                self.text += &format!("Y{}{}{}", number(lengths.len() as u32), lengths.concat(), self.element_prefix);
                self.ty(types.innermost(ty).0);
            }
            Type::Struct(id) => {
                self.text.push(if types[id].kind == StructKind::Struct { 'U' } else { 'V' });
                self.qualified(&types.name(ty, self.symbols));
            }
            Type::Object(id) if types[id].kind.has_element() => {
                let object = types[id];
                let is_multisampled = matches!(object.kind, ObjectKind::Typed(shape, _) if shape.is_multisampled());
                self.instance(
                    'V',
                    &object.kind.name(),
                    object.element,
                    &[object.samples.into()][..is_multisampled.into()],
                );
            }
            Type::Object(id) => {
                self.text.push('U');
                self.qualified(&types[id].kind.name());
            }
            _ => self.text.push('X'),
        }
    }
}

pub(crate) fn function_symbol(program: &Program, symbols: &Symbols, function: &Function) -> String {
    let (mut mangler, result) = (Mangler::new(program, symbols, "\u{1}?"), program[function.result].ty);
    mangler.qualified(&symbols[function.name]);
    let is_plain = |it: Numeric| it.class == NumericClass::Scalar && it.enumeration.is_none();
    mangler.text += if result == Type::Void || result.numeric().is_some_and(is_plain) {
        "YA"
    } else if matches!(result, Type::Array(_)) {
        "YA$$B"
    } else {
        "YA?A"
    };
    mangler.ty(result);
    let mut remembered: Vec<(_, Type)> = Vec::new();
    for parameter in function.parameters.iter().map(|&id| &program[id]) {
        let (kind, start) =
            ((parameter.is_output(), program.types.as_array(parameter.ty).map(|it| it.kind)), mangler.text.len());
        match remembered.iter().position(|known| known.0 == kind && program.types.same(known.1, parameter.ty)) {
            Some(index) => mangler.text += &index.to_string(),
            None => {
                mangler.text += if parameter.is_output() && parameter.ty.numeric().is_some() { "AIA" } else { "" };
                mangler.element_prefix = if parameter.modifiers.contains(Modifiers::CONST) {
                    "$$CB"
                } else if parameter.is_output() {
                    "$$CA"
                } else {
                    ""
                };
                mangler.ty(parameter.ty);
            }
        }
        if mangler.text.len() > start + 1 && remembered.len() < MOST_REMEMBERED {
            remembered.push((kind, parameter.ty));
        }
    }
    mangler.text + if function.parameters.is_empty() { "XZ" } else { "@Z" }
}

pub(crate) fn variable_symbol(program: &Program, symbols: &Symbols, variable: &Variable) -> String {
    let mut mangler = Mangler::new(program, symbols, "\u{1}?");
    mangler.qualified(&symbols[variable.name]);
    let array = program.types.as_array(variable.ty);
    mangler.text += if array.is_some() { "3PA" } else { "3" };
    mangler.ty(array.map_or(variable.ty, |array| array.element));
    mangler.text + "A"
}
