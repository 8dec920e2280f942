//! Functions: their blocks, phis and calls.

use super::Lifter;
use super::values::{Meaning, Slot, Value};
use crate::Result;
use crate::structure::{Graph, Source, Structure};
use hilsa_formats::dxil::{self, Function, Instruction, NONE, Node, Opcode, ValueId, ValueKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Builder, CompactSort, Hint, Op, Operand, Region, Scalar, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const MAX_CALL_DEPTH: usize = 32;
/// Calls are inlined, so a small module can ask for much work.
const MAX_STEPS: usize = 1 << 23;
/// A phi with more sources than this is not searched.
const FEW_SOURCES: usize = 8;
const STATUS_MEMBER: u32 = 4;

/// The kinds of attachment that matter.
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    pub precise: Option<u32>,
    pub non_uniform: Option<u32>,
    branch_hint: Option<u32>,
    loop_hint: Option<u32>,
}

pub(super) struct Calls {
    pub kinds: Kinds,
    /// The first value of each function that is being lifted.
    active: Vec<ValueId>,
    steps: usize,
    /// A function that another library defines gets a stand-in, and is not refused.
    pub has_stand_ins: bool,
}

impl Calls {
    pub fn new(source: &dxil::Module) -> Self {
        let kind = |name| (!source.attachments.is_empty()).then(|| source.attachment_kind(name)).flatten();
        let [precise, non_uniform, branch_hint, loop_hint] =
            ["dx.precise", "dx.nonuniform", "dx.controlflow.hints", "llvm.loop"].map(kind);
        Self {
            kinds: Kinds { precise, non_uniform, branch_hint, loop_hint },
            active: Vec::new(),
            steps: 0,
            has_stand_ins: false,
        }
    }
}

/// Where a function that was called returns to.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    block: Region,
    /// The variable that takes a result which is an aggregate.
    result: Option<Value>,
}

struct Body<'l, 'a> {
    lifter: &'l mut Lifter<'a>,
    function: &'a Function,
    exit: Option<Exit>,
    /// By header, the values that are used after the loop's end.
    escaping: Vec<(u32, ValueId)>,
    /// For a large phi and a block, the value that comes from there.
    sources: FxHashMap<(ValueId, u32), ValueId>,
    rolled_loops: rustc_hash::FxHashSet<u32>,
}

impl<'a> Lifter<'a> {
    pub fn attachment(&self, instruction: u32, kind: Option<u32>) -> Option<Node<'a>> {
        let kind = kind?;
        self.source.attachments_of(instruction).find(|it| it.kind == kind).map(|it| self.source.node(it.node))
    }

    /// Counts work that the size of the input does not bound.
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.calls.steps = self.calls.steps.saturating_add(steps);
        if self.calls.steps > MAX_STEPS || self.b.is_full() {
            return Err(Diagnostic::error(
                Code::LIMIT,
                "the shader is too large once its calls and arrays are expanded",
            ));
        }
        Ok(())
    }

    /// The function's arguments must have been defined.
    pub fn lift_function(&mut self, function: &'a Function, exit: Option<Exit>) -> Result<()> {
        if function.blocks.is_empty() {
            return self.unsupported(format_args!(
                "a call of `{}`, which another library defines,",
                super::entry::unmangled(&self.source[function.name]).escape_ascii()
            ));
        }
        if self.calls.active.len() > MAX_CALL_DEPTH || self.calls.active.contains(&function.blocks.start) {
            return self.unsupported(format_args!("recursion, or a chain of more than {MAX_CALL_DEPTH} calls,"));
        }
        self.calls.active.push(function.blocks.start);
        let mut body = Body {
            lifter: self,
            function,
            exit,
            escaping: Vec::new(),
            sources: Default::default(),
            rolled_loops: Default::default(),
        };
        if function.blocks.len() == 1 && body.terminator(0).literals.is_empty() {
            body.scan(None)?;
            body.code(0, &[])?;
        } else {
            let graph = body.graph()?;
            let structure = Structure::new(&graph)?;
            body.scan(Some(&structure))?;
            structure.build(&mut body)?;
        }
        self.calls.active.pop();
        Ok(())
    }

    pub fn call(&mut self, function: &'a Function, arguments: &[ValueId]) -> Result<Value> {
        if function.blocks.is_empty() && self.calls.has_stand_ins {
            return self.call_stand_in(function, arguments);
        }
        let values = arguments.iter().map(|&argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        self.inline(function, values)
    }

    pub fn inline(&mut self, function: &'a Function, arguments: Vec<Value>) -> Result<Value> {
        self.spend(function.values.len())?;
        if !self.calls.active.contains(&function.blocks.start) {
            self.values.slots[function.values.start as usize..function.values.end as usize].fill(Slot::default());
            function.values.clone().zip(arguments).try_for_each(|(parameter, value)| self.define(parameter, value))?;
        }
        let ty = self.returned_type(function);
        let result = ty.filter(|&ty| self.is_aggregate(ty)).map(|ty| self.private_variable(ty)).transpose()?;
        let exit = Exit { block: self.b.begin_block(), result: result.map(|(_, pointer)| pointer) };
        self.lift_function(function, Some(exit))?;
        match (self.b.end().first(), ty, exit.result) {
            (_, Some(ty), Some(variable)) => self.read(variable, ty),
            (Some(&value), ..) => Ok(value.into()),
            (None, Some(ty), _) => Ok(self.b.zero(self.number_type(ty)?).into()),
            _ => Ok(Value::default()),
        }
    }

    /// `None` for `void`.
    pub fn returned_type(&self, function: &Function) -> Option<dxil::TypeId> {
        let dxil::Type::Function { result, .. } = self.source.types[function.ty as usize] else { return None };
        (!matches!(self.source.types[result as usize], dxil::Type::Void)).then_some(result)
    }

    pub fn parameter_types(&self, function: &Function) -> &'a [dxil::TypeId] {
        match self.source.types[function.ty as usize] {
            dxil::Type::Function { parameters, .. } => &self.source[parameters],
            _ => &[],
        }
    }
}

impl<'a> Body<'_, 'a> {
    fn instructions(&self, block: u32) -> &'a [Instruction] {
        let (source, range) = (self.lifter.source, self.lifter.source.block(self.function, block));
        &source.instructions[range.start as usize..range.end as usize]
    }

    fn phis(&self, block: u32) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.instructions(block).iter().take_while(|instruction| instruction.opcode == Opcode::Phi)
    }

    fn terminator(&self, block: u32) -> &'a Instruction {
        let instructions = self.instructions(block);
        &instructions[instructions.len() - 1]
    }

    fn graph(&mut self) -> Result<Graph> {
        let (source, mut graph) = (self.lifter.source, Graph::default());
        for block in 0..self.function.blocks.len() as u32 {
            let terminator = self.terminator(block);
            self.lifter.offset = terminator.offset as usize;
            self.lifter.ensure(!source[terminator.literals].contains(&0), "a branch leads to the function's entry")?;
            if terminator.opcode == Opcode::Switch {
                let mut labels: Vec<_> =
                    (0..source[terminator.operands].len() - 1).map(|index| self.wide_label(block, index)).collect();
                labels.compact_sort();
                let are_distinct = labels.first() != Some(&None) && labels.windows(2).all(|pair| pair[0] != pair[1]);
                self.lifter.ensure(are_distinct, "the labels of a switch are not distinct constants")?;
            }
            let is_empty = self.phis(block).count() + 1 == self.instructions(block).len();
            graph.add(source[terminator.literals].iter().copied(), terminator.opcode == Opcode::Switch, is_empty);
        }
        Ok(graph)
    }

    fn wide_label(&self, block: u32, index: usize) -> Option<u64> {
        let source = self.lifter.source;
        let label = source[self.terminator(block).operands][1 + index];
        let dxil::Type::Integer(bits) = source.type_of(label) else { return None };
        Some(source.number(label)? & u64::MAX >> (64 - bits))
    }

    fn has_wide_selector(&self, block: u32) -> bool {
        let source = self.lifter.source;
        matches!(source.type_of(source[self.terminator(block).operands][0]), dxil::Type::Integer(33..))
    }

    /// Checks that definitions dominate their uses, and notes what a definition must know about them.
    fn scan(&mut self, structure: Option<&Structure>) -> Result<()> {
        let (source, first) = (self.lifter.source, self.function.values.start);
        let blocks = 0..self.function.blocks.len() as u32;
        let mut homes = vec![NONE; if structure.is_some() { self.function.values.len() } else { 0 }];
        for block in blocks.clone().filter(|_| structure.is_some()) {
            let results = self.instructions(block).iter().filter(|instruction| instruction.result != NONE);
            results.for_each(|instruction| homes[(instruction.result - first) as usize] = block);
            self.note_loop_hint(block);
        }
        let function = self.function;
        for (block, index) in blocks.flat_map(|block| source.block(function, block).map(move |index| (block, index))) {
            let instruction = &source.instructions[index as usize];
            let (operands, literals) = (&source[instruction.operands], &source[instruction.literals]);
            self.lifter.spend(1 + operands.len())?;
            match instruction.opcode {
                Opcode::ExtractValue if literals == [STATUS_MEMBER] => {
                    self.lifter.values.slots[operands[0] as usize].needs_status = true
                }
                Opcode::Phi if operands.len() > FEW_SOURCES => {
                    self.sources
                        .extend(literals.iter().map(|&from| (instruction.result, from)).zip(operands.iter().copied()));
                }
                _ => {}
            }
            let Some(structure) = structure else { continue };
            for (index, &operand) in operands.iter().enumerate() {
                let user = if instruction.opcode == Opcode::Phi { literals[index] } else { block };
                let home = homes.get(operand.wrapping_sub(first) as usize).copied().unwrap_or(NONE);
                if home == NONE || home == user {
                    continue;
                }
                if !structure.dominates(home, user) {
                    return Err(Diagnostic::bad_binary(
                        instruction.offset as usize,
                        "a value is used where it may not have been defined",
                    ));
                }
                if let Some(header) = structure.loop_between(home, user) {
                    self.lifter.values.slots[operand as usize].escapes = true;
                    self.escaping.push((header, operand));
                }
            }
        }
        self.escaping.sort_unstable();
        self.escaping.dedup();
        Ok(())
    }

    fn note_loop_hint(&mut self, block: u32) {
        let (lifter, last) = (&*self.lifter, self.lifter.source.block(self.function, block).end - 1);
        let is_rolled =
            |hints: Node| hints.items().take(8).any(|hint| hint.item(0).text() == b"llvm.loop.unroll.disable");
        if lifter.attachment(last, lifter.calls.kinds.loop_hint).is_some_and(is_rolled) {
            self.rolled_loops
                .extend(lifter.source[self.terminator(block).literals].iter().filter(|&&target| target <= block));
        }
    }

    fn ret(&mut self, instruction: &Instruction) -> Result<()> {
        let (source, lifter) = (self.lifter.source, &mut *self.lifter);
        let dxil::Type::Function { result, .. } = source.types[self.function.ty as usize] else { return Ok(()) };
        let Some(exit) = self.exit else {
            lifter.b.ret();
            return Ok(());
        };
        if let (Some(variable), &[value]) = (exit.result, &source[instruction.operands]) {
            lifter.write(variable, value)?;
        }
        let value = match source[instruction.operands] {
            _ if exit.result.is_some() || matches!(source.types[result as usize], dxil::Type::Void) => None,
            [value] if source.value(value).ty == result => Some(lifter.number(value)?),
            _ => Some(lifter.b.zero(lifter.number_type(result)?)),
        };
        lifter.b.exit_with(exit.block, value.as_slice());
        Ok(())
    }
}

impl Source for Body<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.lifter.b
    }

    fn code(&mut self, block: u32, mut phis: &[Operand]) -> Result<()> {
        let source = self.lifter.source;
        for index in source.block(self.function, block) {
            let instruction = &source.instructions[index as usize];
            self.lifter.offset = instruction.offset as usize;
            let value = match (instruction.opcode, phis) {
                (Opcode::Phi, [operand, rest @ ..]) => {
                    phis = rest;
                    Value::new(self.lifter.values.slots[instruction.result as usize].value.shape, *operand)
                }
                (Opcode::Branch | Opcode::Switch, _) => break,
                // Returning is one of the things that an unreachable block may do, and the safest.
                (Opcode::Return | Opcode::Unreachable, _) => return self.ret(instruction),
                _ => self.lifter.instruction(index)?,
            };
            self.lifter.define(instruction.result, value)?;
        }
        self.lifter.spend(0)
    }

    fn edge(&mut self, from: u32, to: u32, values: &mut SmallVec<[Operand; 8]>) -> Result<()> {
        let source = self.lifter.source;
        for phi in self.phis(to) {
            let (lifter, operands) = (&mut *self.lifter, &source[phi.operands]);
            lifter.offset = phi.offset as usize;
            let incoming = match operands.len() {
                ..=FEW_SOURCES => {
                    source[phi.literals].iter().position(|&block| block == from).map(|index| operands[index])
                }
                _ => self.sources.get(&(phi.result, from)).copied(),
            };
            let Some(incoming) = incoming else {
                return lifter.malformed("a phi has no value for one of its predecessors");
            };
            let earlier = lifter.values.slots[phi.result as usize].value;
            let is_undefined = matches!(source.value(incoming).kind, ValueKind::Undefined);
            let value = match earlier.shape {
                Meaning::Missing => lifter.value(incoming)?,
                shape if is_undefined => Value::new(shape, lifter.b.zero(lifter.b.type_of(earlier.operand))),
                _ => lifter.value(incoming)?,
            };
            if earlier.shape == Meaning::Missing {
                lifter.values.slots[phi.result as usize].value = value;
            } else if earlier.shape != value.shape
                || lifter.b.type_of(earlier.operand) != lifter.b.type_of(value.operand)
            {
                return lifter.unsupported("choosing between different resources or variables at run time");
            }
            values.push(value.operand);
        }
        Ok(())
    }

    fn selector(&mut self, block: u32) -> Result<(Operand, Hint)> {
        let (source, terminator) = (self.lifter.source, self.terminator(block));
        let (operands, last) = (&source[terminator.operands], source.block(self.function, block).end - 1);
        self.lifter.offset = terminator.offset as usize;
        let hints = self.lifter.attachment(last, self.lifter.calls.kinds.branch_hint);
        let hint = match hints.and_then(|hints| hints.item(2).u32()) {
            Some(1) => Hint::Branch,
            Some(2) => Hint::Flatten,
            _ => Hint::None,
        };
        if terminator.opcode == Opcode::Branch {
            return Ok((self.lifter.number(operands[0])?, hint));
        }
        if !self.has_wide_selector(block) {
            return Ok((self.lifter.resized(operands[0], Scalar::U32, false)?, hint));
        }
        let (wide, mut position) = (self.lifter.extended(operands[0], false)?, self.lifter.b.int(Type::U32, u64::MAX));
        for index in 0..operands.len() - 1 {
            let (label, b) = (self.wide_label(block, index).unwrap_or(0), &mut self.lifter.b);
            let (is_equal, own) = (b.binary_int(Op::IEq, wide, label), b.u32(index as u32));
            position = b.select(is_equal, own, position);
        }
        Ok((position, hint))
    }

    fn label(&self, block: u32, index: usize) -> u32 {
        if self.has_wide_selector(block) { index as u32 } else { self.wide_label(block, index).unwrap_or(0) as u32 }
    }

    fn before_loop(&mut self, header: u32) -> Hint {
        let lifter = &mut *self.lifter;
        let first = self.escaping.partition_point(|&(other, _)| other < header);
        for &(_, value) in self.escaping[first..].iter().take_while(|&&(other, _)| other == header) {
            if let Some(ty) = lifter.try_number_type(lifter.source.value(value).ty) {
                let local = *lifter.values.locals.entry(value).or_default()[0]
                    .get_or_insert_with(|| lifter.module.add_local(ty));
                let zero = lifter.b.zero(ty);
                lifter.b.set(local, zero);
            }
        }
        if self.rolled_loops.contains(&header) { Hint::Rolled } else { Hint::None }
    }
}
