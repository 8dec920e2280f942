//! Functions: their regions, and which values get names.

use super::writer::{Feature, Writer, grouped, signed_type, swizzled};
use hilsa_ir::{Effect, Flags, Function, Inst, InstId, Op, Operand, Type};

/// A longer expression gets a name even if it is used once.
const MAX_INLINE_LENGTH: usize = 56;

/// For each instruction, whether it is used once, with no branch between and nothing assigned meanwhile.
fn single_uses(function: &Function) -> Vec<bool> {
    let mut uses = vec![0u8; function.insts().len()];
    let mut straight_from = 0;
    for (id, inst) in function.iter() {
        let args = function.args(inst);
        for arg in args {
            let is_plain = arg.inst().0 > straight_from && !(inst.op == Op::Continue && args.len() > 1);
            uses[arg.inst().index()] = uses[arg.inst().index()].saturating_add(if is_plain { 1 } else { 2 });
        }
        if matches!(inst.op.effect(), Effect::Marker | Effect::Terminator) {
            straight_from = id.0;
        }
    }
    uses.into_iter().map(|count| count == 1).collect()
}

fn next_real(function: &Function, after: InstId) -> Option<&Inst> {
    function.insts()[after.index() + 1..].iter().find(|inst| !matches!(inst.op, Op::Nop | Op::Const))
}

/// Whether the arm of an `if` that starts at `marker` does nothing.
fn is_empty_arm(function: &Function, opener: InstId, marker: InstId) -> bool {
    next_real(function, marker)
        .is_some_and(|first| first.op == Op::Exit && first.link() == opener && function.args(first).is_empty())
}

impl<'a> Writer<'a> {
    pub fn value(&mut self, operand: Operand) -> String {
        if let Some(constant) = self.function.constant(operand) {
            return self.literal(&constant);
        }
        let (whole, text) = (self.function.def(operand).ty, self.values[operand.inst().index()].clone());
        if whole.lanes() == 1 && operand.lanes() > 1 {
            return format!("{}({text})", self.ty(whole.with_lanes(operand.lanes())));
        }
        let lanes = swizzled(text, whole.lanes(), operand.source_lanes());
        if self.is_integer_row(self.function.def(operand)) { format!("uintBitsToFloat({lanes})") } else { lanes }
    }

    /// Whether an instruction's text gives the bits of its floats.
    fn is_integer_row(&self, inst: &Inst) -> bool {
        inst.op == Op::ConstantLoad && self.usage.needs_float_bits
    }

    /// A value's bits as unsigned words. Those of a constant buffer never pass through a float.
    pub fn bits(&mut self, operand: Operand) -> String {
        let (function, def) = (self.function, self.function.def(operand));
        if self.is_integer_row(def) {
            return swizzled(self.values[operand.inst().index()].clone(), 4, operand.source_lanes());
        }
        let text = self.value(operand);
        self.words_of(text, function.type_of(operand))
    }

    /// A value that an operator can be put beside.
    pub fn term(&mut self, operand: Operand) -> String {
        grouped(self.value(operand))
    }

    pub fn signed(&mut self, operand: Operand) -> String {
        let ty = signed_type(operand.lanes());
        match self
            .function
            .constant(operand)
            .map(|value| (0..operand.lanes()).map(|lane| value.as_signed(lane)).collect::<Vec<_>>())
            .as_deref()
        {
            Some(&[number]) if number > i32::MIN.into() => number.to_string(),
            Some(numbers) if !numbers.contains(&i32::MIN.into()) => {
                format!("{ty}({})", numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
            }
            _ => format!("{ty}({})", self.value(operand)),
        }
    }

    pub fn list(&mut self, operands: &[Operand]) -> String {
        operands.iter().map(|&operand| self.value(operand)).collect::<Vec<_>>().join(", ")
    }

    pub fn write_function(&mut self, name: &str, function: &'a Function) {
        (self.function, self.values) = (function, vec![String::new(); function.insts().len()]);
        let is_single = single_uses(function);
        self.open(format!("\nvoid {name}() {{"));
        for (id, inst) in function.iter() {
            self.span = function.span(id);
            match inst.op.effect() {
                Effect::Marker => self.marker(id, inst),
                Effect::Terminator => self.terminator(id, inst),
                _ if matches!(inst.op, Op::Nop | Op::Const | Op::Handle) => {}
                _ => self.instruction(id, inst, is_single[id.index()]),
            }
        }
        self.close("}");
    }

    pub fn open(&mut self, text: impl AsRef<str>) {
        self.line(text);
        self.depth += 1;
    }

    pub fn close(&mut self, text: &str) {
        self.depth -= 1;
        self.line(text);
    }

    fn variable(&mut self, id: InstId, qualifier: &str, initial: Option<String>) {
        let ty = if self.is_integer_row(&self.function[id]) { Type::U32X4 } else { self.function[id].ty };
        let (ty, name) = (self.ty(ty), format!("v{}", id.0));
        self.line(format!("{qualifier}{ty} {name}{};", initial.map(|text| format!(" = {text}")).unwrap_or_default()));
        self.values[id.index()] = name;
    }

    fn instruction(&mut self, id: InstId, inst: &Inst, is_single: bool) {
        let (function, args) = (self.function, self.function.args(inst));
        let text = match inst.op {
            Op::Builtin | Op::LoadInput | Op::LoadOutput | Op::LoadPatch => self.load_varying(inst, args),
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => self.load_varying(inst, args),
            Op::Parameter => self.parameter(inst),
            Op::StoreOutput | Op::StorePatch => return self.store_varying(inst, args[0]),
            Op::DemoteIf | Op::IsHelper | Op::EmitVertex | Op::CutStrip | Op::Barrier => {
                self.stage_operation(inst, args)
            }
            Op::ArrayLoad | Op::ArrayStore | Op::ConstantLoad | Op::BufferLoad | Op::BufferStore => {
                self.memory(id, inst, args)
            }
            Op::Atomic | Op::CounterIncrement | Op::CounterDecrement => self.memory(id, inst, args),
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather => self.sample(inst, args),
            Op::TexelLoad | Op::TexelStore | Op::LevelOfDetail | Op::Size | Op::LevelCount => {
                self.texture_operation(inst, args)
            }
            Op::SampleCount | Op::SamplePosition => self.texture_operation(inst, args),
            _ => self.arithmetic(inst, args),
        };
        if inst.ty == Type::VOID {
            return if !text.is_empty() {
                self.line(text + ";")
            };
        }
        let is_fixed = |arg: &Operand| arg.is_none() || matches!(function.def(*arg).op, Op::Const | Op::Handle);
        let is_place = matches!(inst.op, Op::Builtin | Op::LoadInput | Op::LoadPatch | Op::ConstantLoad)
            && args.iter().all(is_fixed);
        let is_precise = self.is_precise(inst);
        if is_precise {
            self.need(Feature::PRECISE);
        }
        if inst.op.effect() == Effect::Pure && (is_single || is_place) && !is_precise && text.len() <= MAX_INLINE_LENGTH
        {
            self.values[id.index()] = text;
        } else {
            self.variable(id, if is_precise { "precise " } else { "" }, Some(text));
        }
    }

    pub fn is_precise(&self, inst: &Inst) -> bool {
        let interface = &self.module.interface;
        let is_strict = interface.properties.ieee_strict && interface.shader_model > (4, 0);
        let is_arithmetic = inst.ty.scalar().is_float() && (inst.op.is_lanewise() || inst.op == Op::Dot);
        is_arithmetic && (inst.flags.contains(Flags::PRECISE) || is_strict)
    }

    fn marker(&mut self, id: InstId, inst: &Inst) {
        let (function, args) = (self.function, self.function.args(inst));
        if inst.op.opens_region() {
            function.results(id).for_each(|result| self.variable(result, "", None));
        }
        match inst.op {
            Op::Block => self.open("do {"),
            Op::If => {
                let condition = if is_empty_arm(function, id, id) {
                    format!("!{}", self.term(args[0]))
                } else {
                    self.value(args[0])
                };
                self.open(format!("if ({condition}) {{"));
            }
            Op::Else if is_empty_arm(function, inst.link(), inst.link()) || is_empty_arm(function, inst.link(), id) => {
            }
            Op::Else => {
                self.close("} else {");
                self.depth += 1;
            }
            Op::Loop => {
                for (param, &initial) in function.params(id).zip(args) {
                    let initial = self.value(initial);
                    self.variable(param, "", Some(initial));
                }
                self.open("while (true) {");
            }
            Op::Switch => {
                let selector = self.value(args[0]);
                self.line(format!("switch ({selector}) {{"));
            }
            Op::Case => {
                if !next_real(function, inst.link()).is_some_and(|first| std::ptr::eq(first, inst)) {
                    self.close("}");
                }
                let labels: String = args.iter().map(|&label| format!("case {}: ", self.value(label))).collect();
                self.open(labels + if inst.mask != 0 { "default: {" } else { "{" });
            }
            Op::End if function[inst.link()].op == Op::Block => self.close("} while (false);"),
            Op::End => {
                self.close("}");
                if function[inst.link()].op == Op::Switch {
                    self.line("}");
                }
            }
            _ => {}
        }
    }

    fn terminator(&mut self, id: InstId, inst: &Inst) {
        let (function, next) = (self.function, next_real(self.function, id));
        match inst.op {
            Op::Exit => {
                self.assign(id, function.results(inst.link()).collect());
                if function[inst.link()].op != Op::If {
                    self.line("break;");
                }
            }
            Op::Continue => {
                self.assign(id, function.params(inst.link()).collect());
                if !next.is_some_and(|next| next.op == Op::End && next.link() == inst.link()) {
                    self.line("continue;");
                }
            }
            Op::Return => {
                self.finish_position(false);
                if next.is_some() {
                    self.line("return;");
                }
            }
            Op::Terminate => self.line("discard;"),
            _ => {}
        }
    }

    /// Gives a jump's values to their receivers, all at once.
    fn assign(&mut self, jump: InstId, receivers: Vec<InstId>) {
        let mut assignments = Vec::new();
        for (&receiver, &arg) in receivers.iter().zip(self.function.args(&self.function[jump])) {
            let (name, mut text) = (self.values[receiver.index()].clone(), self.value(arg));
            if (receivers[0]..receiver).contains(&arg.inst()) {
                let (ty, copy) = (self.ty(self.function[receiver].ty), format!("{name}_next"));
                self.line(format!("{ty} {copy} = {text};"));
                text = copy;
            }
            assignments.extend((name != text).then(|| format!("{name} = {text};")));
        }
        assignments.into_iter().for_each(|assignment| self.line(assignment));
    }
}
