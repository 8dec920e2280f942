//! Declarations, assignments and calls.

use super::control::Jumps;
use super::{Base, Stage, Type, Variable, Writer};

const MOST_DEPTH: usize = 5;

/// Statements in the notation of forms. `#r` is a new `uint`, which receives a result.
#[rustfmt::skip]
const MEMORY_WRITES: &[&str] = &[
    "words.Store(own * 8 + (#j) * 4, #u);", "words.Store#n(own * 8 + (#j) * 4, #U);", "words.Store#n(own * 8 + 8, #U);",
    "words.Store(own * 8 + 4, #u); words.Store(own * 8 + 8, #u);", "words.InterlockedAdd(own * 8 + (#j) * 4, #u, #r);",
    "words.InterlockedCompareExchange(own * 8 + 4, #u, #u, #r);", "InterlockedMax(records[own + (#j)].u.y, #u, #r);",
    "InterlockedMin(records[own + (#j)].i, (int)#u);", "InterlockedXor(scratch[own + (#j)].u.z, #u, #r);",
    "InterlockedExchange(scratch[own + 1].u.x, #u, #r);",
];

impl Writer {
    pub(super) fn body(&mut self, length: u32) {
        (0..length).for_each(|_| self.statement(Jumps::default()));
    }

    pub(super) fn statement(&mut self, jumps: Jumps) {
        match self.random.u8(..if self.depth < MOST_DEPTH { 28 } else { 21 }) {
            0..=3 => self.local(),
            4 => self.array(),
            5 | 6 if !self.functions.is_empty() => self.call(),
            7 | 8 => self.jump(jumps),
            9 if self.stage == Stage::Geometry && self.result.is_none() => {
                self.line("if (emitted++ < 15) stream.Append(o);");
            }
            9 | 10 if self.stage == Stage::Compute => self.memory_write(),
            11 => self.record(),
            12 => self.matrix_or_lane(),
            13 => self.assignment_as_value(),
            14 | 15 if self.is_dxc => self.dxc_statement(),
            21..=23 => self.branch(jumps),
            24..=26 => self.repeat(),
            27 => self.switch(),
            _ => self.assignment(),
        }
    }

    fn local(&mut self) {
        let (name, ty) = (self.new_name("x"), self.any_type());
        let (qualifier, value) = (if self.random.u8(..16) == 0 { "precise " } else { "" }, self.expression(ty, 3));
        self.line(&format!("{qualifier}{ty} {name} = {value};"));
        self.declare(&name, ty, true);
    }

    fn array(&mut self) {
        let (name, ty) = (self.new_name("a"), self.any_type());
        let elements = [(); 4].map(|()| self.expression(ty, 1)).join(", ");
        if self.random.u8(..4) == 0 {
            self.line(&format!("{ty} {name}[2][2] = {{ {elements} }};"));
            self.declare(&format!("{name}[(@) >> 1][(@) & 1]"), ty, true);
        } else {
            self.line(&format!("{ty} {name}[4] = {{ {elements} }};"));
            self.declare(&format!("{name}[@]"), ty, true);
        }
    }

    /// Makes a struct or an array of them, or copies one whole.
    fn record(&mut self) {
        let name = self.new_name("r");
        let [first, second] = [(); 2].map(|()| {
            let field = self.variable(|it| it.is_writable && it.name.ends_with(".i") && it.ty.lanes == 1);
            field.map_or("kept".into(), |field| self.place(&field, 1).trim_end_matches(".i").to_owned())
        });
        match self.random.u8(..4) {
            0 => {
                let parts = self.fill("#T, (int)#u, #U", Base::Uint.vector(3), 1);
                self.line(&format!("Record {name} = {{ {parts} }};"));
                self.declare_record(&name);
            }
            1 => {
                self.line(&format!("Record {name}[4] = {{ {first}, kept, (Record)2, {second} }};"));
                self.declare_record(&format!("{name}[@]"));
            }
            _ => self.line(&format!("{first} = {second};")),
        }
    }

    fn matrix_or_lane(&mut self) {
        // FXC cannot store to a lane that is chosen at run time.
        let (form, base) = match self.is_exact && self.result.is_none() {
            true => {
                self.pick(&[("o.f[#j] = $;", Base::Float), ("o.i[#j] += $;", Base::Int), ("km[#j] = #W;", Base::Float)])
            }
            false => (self.pick(&["km = #M;", "km._m00_m21 = #T;", "km[2] += #W;"]), Base::Float),
        };
        let line = self.fill(form, base.vector(1), 2);
        self.line(&line);
    }

    fn memory_write(&mut self) {
        let (name, ty) = (self.new_name("x"), Base::Uint.vector(self.random.usize(2..5)));
        let form = self.pick(MEMORY_WRITES).replace("#r", &name);
        let line = self.fill(&form, ty, 1);
        self.line(&format!("uint {name} = 0; {line}"));
        self.declare(&name, Base::Uint.vector(1), true);
    }

    fn assignment_as_value(&mut self) {
        let Some(variable) = self.variable(|it| it.is_writable && it.ty.base != Base::Bool) else { return };
        let (name, ty) = (self.new_name("x"), variable.ty.base.vector(self.random.usize(1..=variable.ty.lanes)));
        let place = format!("{}.{}", self.place(&variable, 1), self.mask(variable.ty.lanes, ty.lanes));
        let form = self.pick(&["#p++", "--#p", "(#p = $)", "(#p -= $)"]).replace("#p", &place);
        let value = self.fill(&form, ty, 2);
        self.line(&format!("{ty} {name} = {value};"));
        self.declare(&name, ty, true);
    }

    pub(super) fn assignment(&mut self) {
        let Some(variable) = self.variable(|it| it.is_writable) else { return };
        let ty = variable.ty.base.vector(self.random.usize(1..=variable.ty.lanes));
        let operator = match ty.base {
            Base::Float => self.pick(&["=", "=", "+=", "-="]),
            Base::Bool => "=",
            _ => self.pick(&["=", "=", "+=", "^=", "*=", "|=", "-="]),
        };
        let (place, mask) = (self.place(&variable, 1), self.mask(variable.ty.lanes, ty.lanes));
        let depth = self.random.u32(..4);
        let value = self.expression(ty, depth);
        self.line(&format!("{place}.{mask} {operator} {value};"));
    }

    /// Arguments are made first, and one at most is part of an older variable, so that no order of evaluation matters.
    fn call(&mut self) {
        let function = self.functions[self.random.usize(..self.functions.len())].clone();
        let (mut may_share, mut made) = (true, Vec::new());
        let argument = |&(ty, _): &(Type, bool)| {
            let locals = &self.variables[self.global_count..];
            let fits = |it: &&Variable| {
                it.is_writable && it.ty.base == ty.base && it.ty.lanes >= ty.lanes && !it.name.contains('@')
            };
            if let Some(variable) = locals.iter().rfind(fits).filter(|_| std::mem::take(&mut may_share)).cloned() {
                return format!("{}.{}", variable.name, self.mask(variable.ty.lanes, ty.lanes));
            }
            let (name, value) = (self.new_name("x"), self.expression(ty, 1));
            self.line(&format!("{ty} {name} = {value};"));
            made.push((name.clone(), ty));
            name
        };
        let arguments = function.parameters.iter().map(argument).collect::<Vec<_>>().join(", ");
        let name = self.new_name("x");
        self.line(&format!("{} {name} = {}({arguments});", function.result, function.name));
        made.iter().for_each(|(name, ty)| self.declare(name, *ty, true));
        self.declare(&name, function.result, true);
    }
}
