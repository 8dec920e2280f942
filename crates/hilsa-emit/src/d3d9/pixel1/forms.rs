//! The instruction, or the source modifier, that gives a number.

use hilsa_formats::d3d9::{File, Modifier, Opcode};

use super::graph::{Graph, Id, Node};
use crate::d3d9::Profile;

/// Lanes whose forms have the same head can share an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Head {
    pub opcode: Opcode,
    pub shift: i8,
    pub saturate: bool,
}

#[derive(Clone)]
pub(super) struct Form {
    pub head: Head,
    /// For `dp3`, the lanes of both vectors.
    pub sources: Vec<Id>,
}

impl Form {
    pub fn new(opcode: Opcode, sources: &[Id]) -> Self {
        Self { head: Head { opcode, shift: 0, saturate: false }, sources: sources.to_vec() }
    }

    pub fn is_copy(&self) -> bool {
        self.head == Self::new(Opcode::Mov, &[]).head
    }

    fn shifted(mut self, shift: i8) -> Self {
        self.head.shift = shift;
        self
    }
}

impl Graph {
    /// Constants take no modifier.
    fn is_constant(&self, id: Id) -> bool {
        matches!(self.nodes[id], Node::Literal(_) | Node::Uniform(..))
    }

    /// Hardware may clamp to 0..=1 before it applies a modifier other than the sign.
    fn is_color(&self, id: Id, profile: &Profile) -> bool {
        match self.nodes[id] {
            Node::Input(register, _) => register.file == File::Input || !profile.has_phases(),
            node => matches!(node, Node::Texel(..) | Node::Saturate(_)),
        }
    }

    fn times(&self, id: Id, factor: f32) -> Option<Id> {
        let Node::Multiply(a, b) = self.nodes[id] else { return None };
        (self.number(b) == Some(factor)).then_some(a)
    }

    fn plus(&self, id: Id, addend: f32) -> Option<Id> {
        let Node::Add(a, b) = self.nodes[id] else { return None };
        (self.number(b) == Some(addend)).then_some(a)
    }

    fn negated(&self, id: Id) -> Option<Id> {
        if let Node::Negate(inner) = self.nodes[id] { Some(inner) } else { None }
    }

    fn doubled(&self, id: Id) -> Option<Id> {
        self.times(id, 2.0).or(match self.nodes[id] {
            Node::Add(a, b) if a == b => Some(a),
            _ => None,
        })
    }

    /// A modifier, and the number of which it makes this one.
    pub fn modifier(&self, id: Id, profile: &Profile) -> Option<(Modifier, Id)> {
        use Modifier::*;
        if let Some(inner) = self.negated(id) {
            return match self.modifier(inner, profile) {
                Option::None => (!self.is_constant(inner)).then_some((Negate, inner)),
                Some((Bias, source)) => Some((NegateBias, source)),
                Some((Sign, source)) => Some((NegateSign, source)),
                Some((Double, source)) => Some((NegateDouble, source)),
                Some(_) => Option::None,
            };
        }
        let forms = [
            (Complement, self.plus(id, 1.0).and_then(|rest| self.negated(rest))),
            (Bias, self.plus(id, -0.5)),
            (Sign, self.plus(id, -1.0).and_then(|rest| self.doubled(rest))),
            (Sign, self.doubled(id).and_then(|rest| self.plus(rest, -0.5))),
            (Double, self.doubled(id).filter(|_| profile.has_phases())),
        ];
        forms
            .into_iter()
            .find_map(|(modifier, source)| Some((modifier, source.filter(|&it| self.is_color(it, profile))?)))
    }

    /// `is_ready` says which numbers a register holds already. `None` for what no instruction gives.
    pub fn form(&mut self, id: Id, profile: &Profile, is_ready: &impl Fn(Id) -> bool) -> Option<Form> {
        if is_ready(id) || self.modifier(id, profile).is_some() {
            return Some(Form::new(Opcode::Mov, &[id]));
        }
        let shifts = if profile.has_phases() { -3..=3 } else { -1..=2 };
        // A register holds constants from -1 to 1.
        let scale = |value: f32| shifts.clone().find(|&shift| shift >= 0 && value.abs() <= 2f32.powi(shift.into()));
        let power = |shift: &i8| {
            Some(if *shift == 1 { self.doubled(id)? } else { self.times(id, 2f32.powi((*shift).into()))? })
        };
        if let Some((shift, inner)) = shifts.clone().filter(|&shift| shift != 0).find_map(|it| Some((it, power(&it)?)))
        {
            let form = self.form(inner, profile, is_ready).filter(|form| form.head.shift == 0 && !form.head.saturate);
            return Some(form.unwrap_or(Form::new(Opcode::Mov, &[inner])).shifted(shift));
        }
        Some(match self.nodes[id] {
            Node::Literal(value) => {
                let shift = scale(value)?;
                Form::new(Opcode::Mov, &[self.literal(value / 2f32.powi(shift.into()))]).shifted(shift)
            }
            Node::Input(..) | Node::Uniform(..) | Node::Texel(..) => Form::new(Opcode::Mov, &[id]),
            Node::Saturate(inner) => {
                let mut form = self.form(inner, profile, is_ready)?;
                form.head.saturate = true;
                form
            }
            Node::Multiply(a, b) => match self.number(b) {
                Some(factor) => {
                    let shift = scale(factor)?;
                    Form::new(Opcode::Mul, &[a, self.literal(factor / 2f32.powi(shift.into()))]).shifted(shift)
                }
                None => Form::new(Opcode::Mul, &[a, b]),
            },
            Node::Add(a, b) => self.sum(a, b, profile, is_ready),
            Node::Negate(inner) => Form::new(Opcode::Sub, &[self.literal(0.0), inner]),
            Node::Dot(a, b) => Form::new(Opcode::Dp3, &[a, b].concat()),
            Node::AtLeastZero(test, a, b) => Form::new(Opcode::Cmp, &[test, a, b]),
            Node::AboveHalf(test, a, b) => Form::new(Opcode::Cnd, &[test, a, b]),
            Node::Reciprocal(_) => return None,
        })
    }

    fn sum(&mut self, a: Id, b: Id, profile: &Profile, is_ready: &impl Fn(Id) -> bool) -> Form {
        for (term, addend) in [(a, b), (b, a)] {
            let product = self.negated(term).unwrap_or(term);
            let Node::Multiply(x, y) = self.nodes[product] else { continue };
            if is_ready(product)
                || self.modifier(product, profile).is_some()
                || self.number(y).is_some_and(|it| it.abs() > 1.0)
            {
                continue;
            }
            for (weight, span) in [(x, y), (y, x)].into_iter().filter(|_| term == product) {
                let Node::Add(first, second) = self.nodes[span] else { continue };
                let start = self.add(Node::Negate(addend));
                if let Some((end, _)) = [(first, second), (second, first)].into_iter().find(|it| it.1 == start) {
                    return Form::new(Opcode::Lrp, &[weight, end, addend]);
                }
            }
            let [x, y] = if term != product && self.is_constant(x) { [y, x] } else { [x, y] };
            let x = if term == product { x } else { self.add(Node::Negate(x)) };
            return Form::new(Opcode::Mad, &[x, y, addend]);
        }
        match (self.negated(a), self.negated(b)) {
            (_, Some(subtrahend)) => Form::new(Opcode::Sub, &[a, subtrahend]),
            (Some(subtrahend), _) => Form::new(Opcode::Sub, &[b, subtrahend]),
            _ => Form::new(Opcode::Add, &[a, b]),
        }
    }

    /// A number as `x * factor + addend`, with two literals that fit a register. A literal has no `x`.
    pub fn linear(&mut self, id: Id) -> (Option<Id>, Id, Id) {
        let fits = |graph: &Self, id| graph.number(id).is_some_and(|value| value.abs() <= 1.0);
        let [zero, one] = [0.0, 1.0].map(|value| self.literal(value));
        let (rest, addend) = match self.nodes[id] {
            _ if fits(self, id) => return (None, zero, id),
            Node::Add(rest, addend) if fits(self, addend) => (rest, addend),
            _ => (id, zero),
        };
        match self.nodes[rest] {
            Node::Multiply(x, factor) if fits(self, factor) => (Some(x), factor, addend),
            _ => (Some(rest), one, addend),
        }
    }
}
