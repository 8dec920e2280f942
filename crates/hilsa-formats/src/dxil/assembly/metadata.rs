//! Making metadata.

use super::{Assembly, Ty, Val};

/// A piece of an [`Assembly`]'s metadata.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Md(pub(super) u32);

impl Md {
    pub const NULL: Md = Md(0);
}

/// One field of a node of debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Number(u32),
    Node(Md),
}

/// Each refers only to earlier ones, or to itself.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Metadata {
    Text(String),
    Value(Val),
    Tuple(Vec<Md>),
    /// A tuple whose first item is itself, which keeps it apart from its equals.
    Distinct(Vec<Md>),
    /// Debug information, with the code of its record.
    Record(u32, Vec<Field>),
}

impl Assembly {
    pub fn text(&mut self, text: &str) -> Md {
        Md(self.metadata.add(Metadata::Text(text.into())))
    }

    pub fn value_node(&mut self, constant: Val) -> Md {
        Md(self.metadata.add(Metadata::Value(constant)))
    }

    pub fn number_node(&mut self, ty: Ty, bits: u64) -> Md {
        let number = self.number(ty, bits);
        self.value_node(number)
    }

    /// An `i32`.
    pub fn word(&mut self, word: u32) -> Md {
        self.number_node(Ty::I32, word.into())
    }

    /// An undefined value, which is how metadata names a type.
    pub fn type_node(&mut self, ty: Ty) -> Md {
        let undefined = self.undefined(ty);
        self.value_node(undefined)
    }

    pub fn tuple(&mut self, items: impl Into<Vec<Md>>) -> Md {
        Md(self.metadata.add(Metadata::Tuple(items.into())))
    }

    /// As [`Assembly::tuple`], but null in place of an empty one.
    pub fn list(&mut self, items: Vec<Md>) -> Md {
        if items.is_empty() { Md::NULL } else { self.tuple(items) }
    }

    /// A tuple of `i32`s.
    pub fn words(&mut self, words: &[u32]) -> Md {
        let items: Vec<_> = words.iter().map(|&word| self.word(word)).collect();
        self.tuple(items)
    }

    /// A list in which each item follows its tag. Null items are left out.
    pub fn tagged(&mut self, items: &[(u32, Md)]) -> Md {
        let items = items.iter().filter(|item| item.1 != Md::NULL).flat_map(|&(tag, item)| [self.word(tag), item]);
        let items = items.collect();
        self.list(items)
    }

    /// A new tuple of itself and then `items`.
    pub fn distinct(&mut self, items: &[Md]) -> Md {
        let own = Md(self.metadata.items.len() as u32);
        Md(self.metadata.add(Metadata::Distinct([&[own], items].concat())))
    }

    pub fn record(&mut self, code: u32, fields: impl Into<Vec<Field>>) -> Md {
        Md(self.metadata.add(Metadata::Record(code, fields.into())))
    }
}
