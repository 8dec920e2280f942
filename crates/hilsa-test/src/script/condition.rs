//! The conditions of qualifiers, such as `(sm<4 | glsl & sm>=6)`.

use super::cursor::{Cursor, Result};
use std::cmp::Ordering;
use std::fmt;

/// A shader model: major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Model(pub u32, pub u32);

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

type Version = [u32; 3];

/// A name that a back end answers to, such as `vulkan`, or `mesa` with its version.
#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub name: &'static str,
    pub version: Version,
}

impl Tag {
    pub fn new(name: &'static str) -> Self {
        Self { name, version: [0; 3] }
    }
}

/// What a condition is asked about.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub model: Model,
    pub tags: &'a [Tag],
}

/// True when all the terms of any one alternative are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition {
    alternatives: Vec<Vec<Term>>,
}

#[derive(Clone, Debug)]
struct Term {
    negated: bool,
    name: String,
    bound: Option<Bound>,
}

/// A comparison with a version, such as `>=4.1`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    accepts: fn(Ordering) -> bool,
    version: Version,
}

impl Bound {
    pub fn parse(cursor: &mut Cursor) -> Result<Option<Bound>> {
        let accepts = if cursor.eat(">=") {
            Ordering::is_ge
        } else if cursor.eat("<=") {
            Ordering::is_le
        } else if cursor.eat("==") {
            Ordering::is_eq
        } else if cursor.eat("<") {
            Ordering::is_lt
        } else if cursor.eat(">") {
            Ordering::is_gt
        } else {
            return Ok(None);
        };
        let version = cursor.parse("a version such as `4.1`", |word| {
            let mut version = [0; 3];
            for (index, part) in word.split('.').enumerate() {
                *version.get_mut(index)? = part.parse().ok()?;
            }
            Some(version)
        })?;
        Ok(Some(Bound { accepts, version }))
    }

    fn admits(&self, version: Version) -> bool {
        (self.accepts)(version.cmp(&self.version))
    }

    pub fn admits_model(&self, model: Model) -> bool {
        self.admits([model.0, model.1, 0])
    }
}

impl Condition {
    /// Reads what follows a qualifier and makes `self` true there too. With no parentheses, that is everywhere.
    pub(super) fn widen(&mut self, cursor: &mut Cursor) -> Result<()> {
        if !cursor.eat("(") {
            self.alternatives.push(Vec::new());
            return Ok(());
        }
        loop {
            let mut terms = vec![Term::parse(cursor)?];
            while cursor.eat("&") {
                terms.push(Term::parse(cursor)?);
            }
            self.alternatives.push(terms);
            if !cursor.eat("|") {
                return cursor.expect(")");
            }
        }
    }

    pub fn holds(&self, context: Context) -> bool {
        self.alternatives.iter().any(|terms| terms.iter().all(|term| term.holds(context)))
    }
}

impl Term {
    fn parse(cursor: &mut Cursor) -> Result<Term> {
        let negated = cursor.eat("!");
        let name = cursor.parse("`sm` or a tag", |word| (!word.is_empty()).then(|| word.to_owned()))?;
        let bound = Bound::parse(cursor)?;
        if name == "sm" && bound.is_none() {
            return Err(cursor.expected("`<` or `>=` after `sm`"));
        }
        Ok(Term { negated, name, bound })
    }

    fn holds(&self, context: Context) -> bool {
        let found = if self.name == "sm" {
            self.bound.is_some_and(|bound| bound.admits_model(context.model))
        } else {
            let matches = |tag: &Tag| tag.name == self.name && self.bound.is_none_or(|bound| bound.admits(tag.version));
            context.tags.iter().any(matches)
        };
        found != self.negated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str, model: Model) -> bool {
        let tags = [Tag::new("vulkan"), Tag { name: "mesa", version: [23, 10, 1] }];
        let mut condition = Condition::default();
        condition.widen(&mut Cursor::new(1, text)).unwrap();
        condition.holds(Context { model, tags: &tags })
    }

    #[test]
    fn and_binds_tighter_than_or() {
        assert!(holds("(sm<4 | glsl & sm>=6)", Model(3, 0)));
        assert!(!holds("(sm<4 | glsl & sm>=6)", Model(6, 0)));
        assert!(holds("(sm>=4&sm<4.1 & !glsl)", Model(4, 0)));
        assert!(holds("", Model(4, 0)));
    }

    #[test]
    fn versions_compare_by_number_and_need_their_tag() {
        assert!(!holds("(mesa<23.3)", Model(4, 0)));
        assert!(holds("(mesa<23.10.2)", Model(4, 0)));
        assert!(!holds("(mvk<1.2.11)", Model(4, 0)));
    }
}
