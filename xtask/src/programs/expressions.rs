//! Expressions of a given type.

use super::forms::*;
use super::{Base, Stage, Type, Variable, Writer};

impl Writer {
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        let forms = match (self.random.u8(..16), ty.base) {
            (0, _) => return self.literal(ty),
            _ if depth == 0 => return self.read(ty, 0),
            (1..=3, _) => return self.read(ty, depth - 1),
            (4, _) if ty.lanes > 1 => {
                let first = self.random.usize(1..ty.lanes);
                let [a, b] = [first, ty.lanes - first].map(|lanes| self.expression(ty.base.vector(lanes), depth - 1));
                return format!("{ty}({a}, {b})");
            }
            (5, _) => {
                let wide = self.expression(ty.base.vector(4), depth - 1);
                return format!("({wide}).{}", self.swizzle(4, ty.lanes));
            }
            (6, _) => CHOICES,
            (7, Base::Int | Base::Uint) if self.is_model_5 && self.random.bool() => MODEL_5_INTEGERS,
            (7, Base::Float) if self.is_model_5 && self.random.bool() => MODEL_5_FLOATS,
            (8, Base::Uint) if self.stage == Stage::Compute => return self.part_of(RAW_LOADS, ty, depth - 1),
            (8, Base::Float) => {
                let forms = self.pick(&[EXACT_VECTORS, ROUNDED_VECTORS, TEXTURES]);
                return self.part_of(if self.is_exact { EXACT_VECTORS } else { forms }, ty, depth - 1);
            }
            (9..=11, Base::Float) if !self.is_exact => ROUNDED_FLOATS,
            (_, Base::Float) => EXACT_FLOATS,
            (_, Base::Bool) => BOOLS,
            _ => INTEGERS,
        };
        let forms = self.dxc_forms(ty).unwrap_or(forms);
        let form = self.pick(forms);
        format!("(({ty}){})", self.fill(self.in_dialect(form), ty, depth - 1))
    }

    /// Some lanes of one of these forms, which have four.
    fn part_of(&mut self, forms: Forms, ty: Type, depth: u32) -> String {
        let form = self.pick(forms);
        format!("(({ty})({}).{})", self.fill(form, ty, depth), self.swizzle(4, ty.lanes))
    }

    fn matrix(&mut self, depth: u32) -> String {
        let form = self.pick(if depth == 0 { &MATRICES[..3] } else { MATRICES });
        self.fill(form, Base::Float.vector(4), depth.saturating_sub(1))
    }

    pub(super) fn fill(&mut self, form: &str, ty: Type, depth: u32) -> String {
        let (mut text, mut characters) = (String::new(), form.chars());
        while let Some(character) = characters.next() {
            text += &match character {
                '$' => self.expression(ty, depth),
                '#' => match characters.next() {
                    Some('F') => self.expression(Base::Float.vector(ty.lanes), depth),
                    Some('I') => self.expression(Base::Int.vector(ty.lanes), depth),
                    Some('U') => self.expression(Base::Uint.vector(ty.lanes), depth),
                    Some('B') => self.expression(Base::Bool.vector(ty.lanes), depth),
                    Some('f') => self.expression(Base::Float.vector(1), depth),
                    Some('b') => self.expression(Base::Bool.vector(1), depth),
                    Some('u') => self.expression(Base::Uint.vector(1), depth),
                    Some('T') => self.expression(Base::Float.vector(2), depth),
                    Some('W') => self.expression(Base::Float.vector(4), depth),
                    Some('M') => self.matrix(depth),
                    Some('j') => self.index(depth),
                    Some('n') => ty.lanes.to_string(),
                    Some('V') => self.expression(Base::Float.vector(3), depth),
                    _ => self.literal(ty),
                },
                _ => character.into(),
            };
        }
        text
    }

    fn literal(&mut self, ty: Type) -> String {
        let numbers: &[&str] = match ty.base {
            Base::Float => &["0.0f", "1.0f", "-1.0f", "0.5f", "2.0f", "-0.75f", "1.25f"],
            Base::Int => &["0", "1", "-1", "2", "3", "-6", "16", "255"],
            Base::Uint => &["0u", "1u", "2u", "5u", "8u", "31u", "0xff00u", "0xffffffffu", "0x80000000u", "24u"],
            Base::Bool => &["false", "true"],
        };
        if self.random.bool() {
            return format!("(({ty}){})", self.pick(numbers));
        }
        format!("{ty}({})", (0..ty.lanes).map(|_| self.pick(numbers)).collect::<Vec<_>>().join(", "))
    }

    fn read(&mut self, ty: Type, depth: u32) -> String {
        let Some(variable) = self.variable(|it| it.ty.base == ty.base && (depth > 0 || !it.name.contains('@'))) else {
            return self.fill("(#I > #K)", ty, 0);
        };
        let place = self.place(&variable, depth);
        if ty.lanes == 1 && variable.ty.lanes == 4 && depth > 0 && self.random.u8(..4) == 0 {
            return format!("{place}[{}]", self.index(depth));
        }
        format!("{place}.{}", self.swizzle(variable.ty.lanes, ty.lanes))
    }

    /// The later ones are likelier, so that values feed one another.
    pub(super) fn variable(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<&Variable> = self.variables.iter().filter(|it| suits(it)).collect();
        let [a, b] = [(); 2].map(|()| self.random.usize(..found.len().max(1)));
        found.get(a.max(b)).copied().cloned()
    }

    pub(super) fn place(&mut self, variable: &Variable, depth: u32) -> String {
        self.fill(&variable.name.replace('@', "#j"), variable.ty, depth)
    }

    pub(super) fn index(&mut self, depth: u32) -> String {
        if self.random.u8(..3) == 0 {
            return self.random.u8(..4).to_string();
        }
        let base = self.pick(&[Base::Int, Base::Uint]);
        format!("{} & 3", self.expression(base.vector(1), depth.saturating_sub(1)))
    }

    fn swizzle(&mut self, available: usize, lanes: usize) -> String {
        (0..lanes).map(|_| self.pick(&['x', 'y', 'z', 'w'][..available])).collect()
    }

    /// A swizzle that names no lane twice.
    pub(super) fn mask(&mut self, available: usize, lanes: usize) -> String {
        let mut letters = ['x', 'y', 'z', 'w'];
        self.random.shuffle(&mut letters[..available]);
        letters[..lanes].iter().collect()
    }
}
