//! Declarations, assignments and control flow.

use super::{Base, Stage, Writer};

const MOST_DEPTH: usize = 5;

/// The jumps that a statement may make.
#[derive(Clone, Copy, Default)]
struct Jumps {
    breaks: bool,
    continues: bool,
}

impl Writer {
    pub(super) fn body(&mut self, length: u32) {
        (0..length).for_each(|_| self.statement(Jumps::default()));
    }

    fn block(&mut self, jumps: Jumps) {
        let outer = self.variables.len();
        (0..self.random.u8(1..4)).for_each(|_| self.statement(jumps));
        self.variables.truncate(outer);
    }

    fn statement(&mut self, jumps: Jumps) {
        match self.random.u8(..if self.depth < MOST_DEPTH { 24 } else { 17 }) {
            0..=3 => self.local(),
            4 => self.array(),
            5 | 6 if !self.functions.is_empty() => self.call(),
            7 | 8 => self.jump(jumps),
            9 if self.stage == Stage::Geometry && self.result.is_none() => {
                self.line("if (emitted++ < 15) stream.Append(o);");
            }
            17..=19 => self.branch(jumps),
            20..=22 => self.repeat(),
            23 => self.switch(),
            _ => self.assignment(),
        }
    }

    fn condition(&mut self) -> String {
        self.expression(Base::Bool.vector(1), 2)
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
        self.line(&format!("{ty} {name}[4] = {{ {elements} }};"));
        self.declare(&format!("{name}[@]"), ty, true);
    }

    fn assignment(&mut self) {
        let Some(variable) = self.variable(|it| it.is_writable) else { return };
        let ty = variable.ty.base.vector(self.random.usize(1..=variable.ty.lanes));
        let operator = match ty.base {
            Base::Float => self.pick(&["=", "=", "+=", "-="]),
            Base::Bool => "=",
            _ => self.pick(&["=", "=", "+=", "^=", "*="]),
        };
        let (place, mask) = (self.place(&variable, 1), self.mask(variable.ty.lanes, ty.lanes));
        let depth = self.random.u32(..4);
        let value = self.expression(ty, depth);
        self.line(&format!("{place}.{mask} {operator} {value};"));
    }

    /// Arguments are made first, so that no order of evaluation matters.
    fn call(&mut self) {
        let function = self.functions[self.random.usize(..self.functions.len())].clone();
        let argument = |&(ty, _): &(_, bool)| {
            let (name, value) = (self.new_name("x"), self.expression(ty, 1));
            self.line(&format!("{ty} {name} = {value};"));
            self.declare(&name, ty, true);
            name
        };
        let arguments = function.parameters.iter().map(argument).collect::<Vec<_>>().join(", ");
        let name = self.new_name("x");
        self.line(&format!("{} {name} = {}({arguments});", function.result, function.name));
        self.declare(&name, function.result, true);
    }

    fn jump(&mut self, jumps: Jumps) {
        let condition = format!("{} && {}", self.condition(), self.condition());
        self.line(&format!("if ({condition}) {{"));
        if self.random.bool() {
            self.assignment();
        }
        match self.random.u8(..8) {
            0..=2 if jumps.breaks => self.line("break;"),
            3..=5 if jumps.continues => self.line("continue;"),
            6 if self.stage == Stage::Pixel => self.line("discard;"),
            _ => self.leave(),
        }
        self.line("}");
    }

    fn branch(&mut self, jumps: Jumps) {
        let (attribute, condition) = (self.pick(&["", "", "[branch] "]), self.condition());
        self.line(&format!("{attribute}if ({condition}) {{"));
        self.block(jumps);
        if self.random.bool() {
            self.line("} else {");
            self.block(jumps);
        }
        self.line("}");
    }

    fn repeat(&mut self) {
        let (counter, form) = (self.new_name("i"), self.random.u8(..6));
        let turns = if form < 2 { self.random.u8(1..5).to_string() } else { format!("(int)({})", self.index(2)) };
        let attribute = self.pick(if form < 2 { &["", "[unroll] ", "[loop] "] } else { &["", "[loop] "] });
        let limit = self.new_name("n");
        self.line(&format!("int {limit} = {turns}, {counter} = 0;"));
        self.line(&match form {
            4 => format!("{attribute}do {{"),
            5 => format!("{attribute}while ({counter}++ < {limit}) {{"),
            _ => format!("{attribute}for (; {counter} < {limit}; {counter}++) {{"),
        });
        self.declare(&counter, Base::Int.vector(1), false);
        self.block(Jumps { breaks: true, continues: true });
        self.line(&if form == 4 { format!("}} while (++{counter} < {limit});") } else { "}".into() });
    }

    fn switch(&mut self) {
        let (attribute, selector) = (self.pick(&["", "", "[branch] ", "[forcecase] "]), self.index(2));
        self.line(&format!("{attribute}switch ({selector}) {{"));
        let mut labels = ["case 0:", "case 1:", "case 2: case 3:", "default:"];
        self.random.shuffle(&mut labels);
        for label in &labels[..self.random.usize(1..5)] {
            self.line(&format!("{label} {{"));
            self.block(Jumps { breaks: true, continues: false });
            self.line("} break;");
        }
        self.line("}");
    }
}
