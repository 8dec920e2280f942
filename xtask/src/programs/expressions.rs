//! Expressions of a given type.

use super::{Base, Type, Variable, Writer};

// In a form, `$` is an operand of the result's type. `F`, `I`, `U` and `B` are operands of as many floats, ints, uints
// and bools; `f` and `b` are one float and one bool; `V` is a `float3`; `K` is a literal.
#[rustfmt::skip]
const FLOAT_FORMS: &[&str] = &[
    "($ + $)", "($ - $)", "($ * saturate($))", "($ * #K)", "(#K * $ + $)", "($ - clamp($, -2, 2) * $)", "(-($))", "abs($)",
    "min($, $)", "max($, $)", "saturate($)", "floor($)", "ceil($)", "trunc($)", "round($)", "frac($)", "sin(saturate($))",
    "($ / (abs($) + 1))", "sqrt(abs($))", "lerp($, $, saturate(#f))", "step($, $)", "(#I % 64)", "(#U & 255)", "#B",
    "($ * dot(#V, saturate(#V)))", "mad($, #K, $)", "sign($)",
];
#[rustfmt::skip]
const INTEGER_FORMS: &[&str] = &[
    "($ + $)", "($ - $)", "($ * $)", "($ * #K + $)", "($ & $)", "($ | $)", "($ ^ $)", "(~$)", "(-($))", "($ << (#U & 7))",
    "($ >> (#U & 31))", "($ << 3)", "($ >> 2)", "(($ >> 4) & 15)", "(($ & 255) << 8)", "(($ << 4) | ($ & 15))", "($ & #K)",
    "(($ & 0xffff00ff) | (($ & 255) << 8))", "(($ << 8) >> 20)", "min($, $)", "max($, $)", "($ / (($ & 7) + 1))",
    "($ % (($ & 7) + 1))", "($ / 4)", "($ % 8)", "($ / 3)", "($ * 4)", "#I", "#U", "#B", "min(abs(#F), 99)", "abs(#I)",
];
const BIT_FORMS: &[&str] = &["countbits(#U)", "reversebits(#U)", "firstbithigh(#U)", "firstbitlow(#U)"];
#[rustfmt::skip]
const BOOL_FORMS: &[&str] = &[
    "(#F < #F)", "(#F >= #F)", "(#F == #F)", "(#I < #I)", "(#I <= #I)", "(#I != #I)", "(#U > #U)", "(#U == #U)", "(#U & 1)",
    "($ && $)", "($ || $)", "(!$)", "($ != $)", "any(#V > #V)", "all(#V > 0.25)", "#I",
];
const CHOICES: &[&str] = &["(#B ? $ : $)", "(#b ? $ : $)", "(#b ? $ : #K)"];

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
            (7, Base::Int | Base::Uint) if self.has_bit_instructions && self.random.bool() => BIT_FORMS,
            (_, Base::Float) => FLOAT_FORMS,
            (_, Base::Bool) => BOOL_FORMS,
            _ => INTEGER_FORMS,
        };
        let form = self.pick(forms);
        format!("(({ty}){})", self.fill(form, ty, depth - 1))
    }

    fn fill(&mut self, form: &str, ty: Type, depth: u32) -> String {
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
            Base::Uint => &["0u", "1u", "2u", "5u", "8u", "31u", "0xff00u", "0xffffffffu"],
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
        if variable.name.contains('@') { variable.name.replace('@', &self.index(depth)) } else { variable.name.clone() }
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
