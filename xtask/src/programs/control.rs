//! Branches, loops and jumps.

use super::{Base, Stage, Writer};

/// The jumps that a statement may make.
#[derive(Clone, Copy, Default)]
pub struct Jumps {
    breaks: bool,
    continues: bool,
}

/// The first and last lines of loops in which `#i` counts about `#n` turns.
const LOOPS: [(&str, &str); 7] = [
    ("for (; #i < #n; #i++) {", "}"),
    ("for (; #i != #n; ++#i) {", "}"),
    ("for (#i = #n - 1; #i >= 0; #i--) {", "}"),
    ("for (#i = 1; #i <= 2 * #n; #i += 2) {", "}"),
    ("for (float #i_f = 0; #i_f < #n; #i_f += 1, #i++) {", "}"),
    ("while (#i++ < #n) {", "}"),
    ("do {", "} while (++#i < #n);"),
];

impl Writer {
    fn block(&mut self, jumps: Jumps) {
        let outer = self.variables.len();
        (0..self.random.u8(1..4)).for_each(|_| self.statement(jumps));
        self.variables.truncate(outer);
    }

    fn condition(&mut self) -> String {
        self.expression(Base::Bool.vector(1), 2)
    }

    pub(super) fn jump(&mut self, jumps: Jumps) {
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

    pub(super) fn branch(&mut self, jumps: Jumps) {
        let (attribute, condition) = (self.pick(&["", "", "[branch] "]), self.condition());
        if matches!(self.stage, Stage::Pixel | Stage::Vertex) && self.random.u8(..4) == 0 {
            self.line(&format!("[flatten] if ({condition}) {{"));
            self.assignment();
            self.line("} else {");
            self.assignment();
            return self.line("}");
        }
        self.line(&format!("{attribute}if ({condition}) {{"));
        self.block(jumps);
        if self.random.bool() {
            self.line("} else {");
            self.block(jumps);
        }
        self.line("}");
    }

    pub(super) fn repeat(&mut self) {
        let (counter, limit, is_counted) = (self.new_name("i"), self.new_name("n"), self.random.u8(..5) < 2);
        let turns = if is_counted { self.random.u8(1..5).to_string() } else { format!("(int)({})", self.index(2)) };
        let attribute = self.pick(if is_counted { &["", "[unroll] ", "[loop] "] } else { &["", "[loop] "] });
        let (first, last) = self.pick(&LOOPS);
        let [first, last] = [first, last].map(|line| line.replace("#i", &counter).replace("#n", &limit));
        self.line(&format!("int {limit} = {turns}, {counter} = 0;"));
        self.line(&format!("{attribute}{first}"));
        self.declare(&counter, Base::Int.vector(1), false);
        self.block(Jumps { breaks: true, continues: true });
        self.line(&last);
    }

    pub(super) fn switch(&mut self) {
        let (attribute, selector) = (self.pick(&["", "", "[branch] ", "[forcecase] "]), self.index(2));
        self.line(&format!("{attribute}switch ({selector}) {{"));
        let mut labels = ["case 0:", "case 1:", "case 2: case 3:", "default:"];
        self.random.shuffle(&mut labels);
        // FXC miscompiles a switch of one arm, so only the programs that it does not see have any.
        let arms = self.random.usize(if self.is_exact { 1 } else { 2 }..5);
        for label in &labels[..arms] {
            self.line(&format!("{label} {{"));
            self.block(Jumps { breaks: true, continues: false });
            self.line("} break;");
        }
        self.line("}");
    }
}
