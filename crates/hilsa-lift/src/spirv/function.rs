//! One call of a function: its blocks, phis and returns.

use super::declarations::Kind;
use super::values::{Leaves, Value};
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use crate::structure::{Graph, Source, Structure};
use ::spirv::{Decoration, LoopControl, Op as Spv, SelectionControl};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Builder, Flags, Hint, Local, Op, Operand, Region, Scalar, Stage, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

const DEEPEST_CALL: usize = 64;

struct Block<'a> {
    label: Id,
    phis: &'a [Instruction<'a>],
    code: &'a [Instruction<'a>],
    terminator: Instruction<'a>,
}

struct Body<'a, 'b> {
    lifter: &'b mut Lifter<'a>,
    blocks: &'b [Block<'a>],
    structure: &'b Structure<'b>,
    /// For each word in the code, which may be an id, the blocks that it stands in.
    uses: FxHashMap<Id, SmallVec<[u32; 2]>>,
    /// What a return leaves, and where it puts its value.
    exit: Region,
    results: &'b [Local],
}

impl<'a> Lifter<'a> {
    /// Inlines a function, and gives what it returns.
    pub(super) fn call(&mut self, function: Id, arguments: &[Id], result_types: &[Type]) -> Result<Leaves> {
        let Some(&code) = self.source.functions.get(&function) else {
            return self.bad(format!("%{function} is no function"));
        };
        self.ensure(
            !self.calls.contains(&function) && self.calls.len() < DEEPEST_CALL,
            "calls recurse or nest too deeply",
        )?;
        self.spend(code.len() + 1)?;
        let count = code.iter().take_while(|it| it.op == Spv::FunctionParameter).count();
        self.ensure(count == arguments.len(), "a call has the wrong number of arguments")?;
        for (parameter, &argument) in code.iter().zip(arguments) {
            let value = self.value(argument)?;
            self.values.insert(parameter.first::<2>()?[1], value);
        }
        let blocks = self.blocks(&code[count..])?;
        let graph = self.graph(&blocks)?;
        let structure = Structure::new(&graph)?;
        let results: Vec<_> = result_types.iter().map(|&ty| self.module.add_local(ty)).collect();
        self.calls.push(function);
        let (uses, exit) = (find_uses(&blocks), self.b.begin_block());
        structure.build(&mut Body {
            lifter: self,
            blocks: &blocks,
            structure: &structure,
            uses,
            exit,
            results: &results,
        })?;
        self.b.end();
        self.calls.pop();
        Ok(results.iter().map(|&local| self.b.get(local)).collect())
    }

    fn blocks(&self, code: &'a [Instruction<'a>]) -> Result<Vec<Block<'a>>> {
        self.ensure(!code.is_empty(), "a function has no body")?;
        // Debug information may follow a terminator.
        let trailing = |block: &[Instruction]| block.iter().rev().take_while(|it| it.op == Spv::ExtInst).count();
        let block =
            |instructions: &'a [Instruction<'a>]| match &instructions[..instructions.len() - trailing(instructions)] {
                [label @ Instruction { op: Spv::Label, .. }, rest @ .., terminator] => {
                    // Debug information may also come before the phis.
                    let first = rest.iter().position(|it| it.op != Spv::ExtInst).filter(|&it| rest[it].op == Spv::Phi);
                    let rest = &rest[first.unwrap_or(0)..];
                    let (phis, code) = rest.split_at(rest.iter().take_while(|it| it.op == Spv::Phi).count());
                    Ok(Block { label: label.first::<1>()?[0], phis, code, terminator: *terminator })
                }
                _ => self.bad("a block needs a label and a terminator"),
            };
        code.chunk_by(|_, next| next.op != Spv::Label).map(block).collect()
    }

    fn graph(&self, blocks: &[Block]) -> Result<Graph> {
        let numbers: FxHashMap<_, _> = blocks.iter().map(|block| block.label).zip(0..).collect();
        let mut graph = Graph::default();
        for Block { terminator, code, .. } in blocks {
            let labels: Vec<Id> = match terminator.op {
                Spv::Branch => terminator.first::<1>()?.into(),
                Spv::BranchConditional => terminator.first::<3>()?[1..].into(),
                Spv::Switch => {
                    let cases = terminator.from(2).chunks_exact(2);
                    let are_distinct = cases.clone().map(|case| case[0]).collect::<FxHashSet<_>>().len() == cases.len();
                    self.ensure(are_distinct, "a switch has two cases of one value")?;
                    [terminator.first::<2>()?[1]].into_iter().chain(cases.map(|case| case[1])).collect()
                }
                _ => Vec::new(),
            };
            let successors = labels.iter().map(|label| numbers.get(label).copied().filter(|&number| number != 0));
            let Some(successors) = successors.collect::<Option<Vec<_>>>() else {
                return self.bad("a branch leads to no block");
            };
            let is_empty = code.iter().all(|it| matches!(it.op, Spv::LoopMerge | Spv::SelectionMerge));
            graph.add(successors, terminator.op == Spv::Switch, is_empty);
        }
        Ok(graph)
    }

    /// Gives the value of an instruction that has one.
    fn instruction(&mut self, instruction: &Instruction) -> Result<Option<Value>> {
        self.offset = instruction.offset;
        let is_precise = instruction.from(1).first().is_some_and(|&id| self.source.has(id, Decoration::NoContraction));
        self.b.flags = if is_precise { Flags::PRECISE } else { Flags::empty() };
        if self.statement(instruction)? {
            return Ok(None);
        }
        let [ty, _] = instruction.first()?;
        if instruction.op == Spv::CompositeExtract
            && let Some(&(_, Value::Pointer(_))) = self.values.get(&instruction.first::<3>()?[2])
        {
            let array = self.pointer(instruction.first::<3>()?[2])?;
            return self.extract_descriptor(array, instruction.from(3)).map(Some);
        }
        let leaves = match instruction.op {
            Spv::CopyObject => return Ok(Some(self.value(instruction.first::<3>()?[2])?.1)),
            Spv::Variable | Spv::AccessChain | Spv::InBoundsAccessChain | Spv::PtrAccessChain => {
                return self.pointer_operation(instruction).map(Some);
            }
            Spv::SampledImage | Spv::Image | Spv::ImageTexelPointer => {
                return self.object_operation(instruction).map(Some);
            }
            Spv::Load => match self
                .accessed_pointer(instruction.first::<3>()?[2], instruction.from(3))
                .and_then(|pointer| self.load(pointer))?
            {
                Value::Numbers(leaves) => leaves,
                object => return Ok(Some(object)),
            },
            Spv::FunctionCall => self.call(instruction.first::<3>()?[2], instruction.from(3), &self.leaf_types(ty)?)?,
            op => {
                let readers = [
                    Self::pure,
                    Self::extended,
                    Self::buffer_operation,
                    Self::image_operation,
                    Self::lane_operation,
                    Self::address_conversion,
                    Self::ray_operation,
                ];
                let leaves = readers.iter().find_map(|reader| reader(self, instruction).transpose());
                leaves.unwrap_or_else(|| unsupported(format_args!("Op{op:?}")))?
            }
        };
        self.check_leaves(ty, &leaves)?;
        Ok(Some(Value::Numbers(leaves)))
    }

    fn print(&mut self, instruction: &Instruction) -> Result<()> {
        if !self.request.keeps_prints {
            let warning = Diagnostic::warning(Code::UNSUPPORTED, "this target has no printf, so it is left out");
            self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
            return Ok(());
        }
        let mut values = Vec::new();
        for &id in instruction.from(5) {
            let ty = self.value(id)?.0;
            values.push((self.number(id)?, matches!(self.kind(ty)?, Kind::Number { is_signed: true, .. })));
        }
        let Some(format) = self.source.strings.get(&instruction.first::<5>()?[4]) else {
            return self.bad("printf has no format");
        };
        if let Err(fault) = self.b.print(&mut self.module.interface, format, &values) {
            self.warnings.push(Diagnostic::warning(Code::UNSUPPORTED, format!("printf is left out: {fault}")));
        }
        Ok(())
    }

    /// Whether the instruction is one that has no value.
    fn statement(&mut self, instruction: &Instruction) -> Result<bool> {
        match instruction.op {
            Spv::SelectionMerge | Spv::LoopMerge => {}
            Spv::ExtInst if self.source.ignored_sets.contains(&instruction.first::<3>()?[2]) => {}
            Spv::ExtInst if self.source.debug_printf == Some(instruction.first::<3>()?[2]) => {
                self.print(instruction)?
            }
            Spv::Store => {
                let [pointer, value] = instruction.first()?;
                let (pointer, leaves) = (self.accessed_pointer(pointer, instruction.from(2))?, self.leaves(value)?);
                self.store(pointer, &leaves)?;
            }
            Spv::CopyMemory => {
                let [to, from] = instruction.first()?;
                let (to, from) = (self.pointer(to)?, self.pointer(from)?);
                let Value::Numbers(leaves) = self.load(from)? else { return self.bad("only numbers can be copied") };
                self.store(to, &leaves)?;
            }
            Spv::AtomicStore => drop(self.buffer_operation(instruction)?),
            Spv::ImageWrite => self.write_image(instruction)?,
            _ => return self.stage_statement(instruction),
        }
        Ok(true)
    }
}

/// A phi uses each value in the block that it comes from.
fn find_uses(blocks: &[Block]) -> FxHashMap<Id, SmallVec<[u32; 2]>> {
    let mut uses: FxHashMap<Id, SmallVec<[u32; 2]>> = FxHashMap::default();
    if !blocks.iter().any(|block| block.code.last().is_some_and(|it| it.op == Spv::LoopMerge)) {
        return uses;
    }
    let numbers: FxHashMap<_, _> = blocks.iter().map(|block| block.label).zip(0..).collect();
    let mut note = |id: Id, block: u32| {
        let blocks = uses.entry(id).or_default();
        blocks.extend((blocks.last() != Some(&block)).then_some(block));
    };
    for (block, number) in blocks.iter().zip(0..) {
        block.code.iter().chain([&block.terminator]).flat_map(|it| it.words).for_each(|&id| note(id, number));
        for pair in block.phis.iter().flat_map(|phi| phi.from(2).chunks_exact(2)) {
            note(pair[0], numbers.get(&pair[1]).copied().unwrap_or(number));
        }
    }
    uses
}

impl Body<'_, '_> {
    fn define(&mut self, node: u32, [ty, id]: [Id; 2], mut value: Value) {
        let is_after_loop = |&user: &u32| self.structure.loop_between(node, user).is_some();
        let lifter = &mut *self.lifter;
        if self.uses.get(&id).is_some_and(|users| users.iter().any(is_after_loop)) {
            for &mut operand in value.operands().into_iter().filter(|operand| operand.is_some()) {
                let local = lifter.module.add_local(lifter.b.type_of(operand));
                let local = *lifter.escaped.entry(operand).or_insert(local);
                lifter.b.set(local, operand);
            }
        }
        lifter.values.insert(id, (ty, value));
    }

    /// The word of control bits in the merge instruction before a block's terminator.
    fn control(&self, node: u32, op: Spv, index: usize) -> u32 {
        let merge = self.blocks[node as usize].code.last().filter(|merge| merge.op == op);
        merge.and_then(|merge| merge.words.get(index).copied()).unwrap_or(0)
    }
}

impl Source for Body<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.lifter.b
    }

    fn code(&mut self, node: u32, mut phis: &[Operand]) -> Result<()> {
        let block = &self.blocks[node as usize];
        for phi in block.phis {
            let count = self.lifter.checked_leaves(phi.first::<1>()?[0])?;
            let Some(leaves) = phis.split_off(..count) else { return self.lifter.bad("a phi has no predecessor") };
            self.define(node, phi.first()?, Value::Numbers(leaves.into()));
        }
        for instruction in block.code {
            if let Some(value) = self.lifter.instruction(instruction)? {
                self.define(node, instruction.first()?, value);
            }
        }
        let lifter = &mut *self.lifter;
        lifter.offset = block.terminator.offset;
        match block.terminator.op {
            Spv::Branch | Spv::BranchConditional | Spv::Switch => {}
            Spv::Kill | Spv::TerminateInvocation => lifter.b.terminate(),
            Spv::EmitMeshTasksEXT => lifter.dispatch_mesh(&block.terminator)?,
            op @ (Spv::IgnoreIntersectionKHR | Spv::TerminateRayKHR)
                if lifter.module.interface.stage == Stage::AnyHit =>
            {
                lifter.b.store(Op::EndHit, u32::from(op == Spv::TerminateRayKHR), 0, &[]);
                lifter.b.ret();
            }
            Spv::Return | Spv::Unreachable => lifter.b.exit(self.exit),
            Spv::ReturnValue => {
                let leaves = lifter.leaves(block.terminator.first::<1>()?[0])?;
                let is_right =
                    leaves.iter().map(|&leaf| lifter.b.type_of(leaf)).eq(self.results.iter().map(|it| it.ty));
                lifter.ensure(is_right, "a function returns another type than is declared")?;
                self.results.iter().zip(leaves).for_each(|(&local, leaf)| lifter.b.set(local, leaf));
                lifter.b.exit(self.exit);
            }
            op => return unsupported(format_args!("a block that ends in Op{op:?}")),
        }
        Ok(())
    }

    fn edge(&mut self, from: u32, to: u32, values: &mut SmallVec<[Operand; 8]>) -> Result<()> {
        for phi in self.blocks[to as usize].phis {
            self.lifter.offset = phi.offset;
            let pair = phi.from(2).chunks_exact(2).find(|pair| pair[1] == self.blocks[from as usize].label);
            let Some(pair) = pair else { return self.lifter.bad("a phi lacks a predecessor") };
            let leaves = self.lifter.alternative(pair[0])?;
            self.lifter.check_leaves(phi.words[0], &leaves)?;
            values.extend(leaves);
        }
        Ok(())
    }

    fn selector(&mut self, node: u32) -> Result<(Operand, Hint)> {
        let terminator = self.blocks[node as usize].terminator;
        let mut selector = self.lifter.number(terminator.first::<1>()?[0])?;
        match (terminator.op, self.lifter.b.type_of(selector)) {
            (Spv::BranchConditional, Type::BOOL) | (Spv::Switch, Type::U32) => {}
            (Spv::Switch, ty) if ty == Scalar::U16.vector(1) => {
                selector = self.lifter.convert(Op::UConvert, selector, Scalar::U32)?
            }
            (_, ty) => return unsupported(format_args!("a branch on {ty}")),
        }
        let control = SelectionControl::from_bits_truncate(self.control(node, Spv::SelectionMerge, 1));
        let hints = [(SelectionControl::FLATTEN, Hint::Flatten), (SelectionControl::DONT_FLATTEN, Hint::Branch)];
        Ok((selector, hints.iter().find(|hint| control.contains(hint.0)).map_or(Hint::None, |hint| hint.1)))
    }

    fn label(&self, node: u32, index: usize) -> u32 {
        let words = self.blocks[node as usize].terminator.words;
        let is_short = |(ty, _): &(Id, Value)| self.lifter.number_type(*ty).is_ok_and(|ty| ty.scalar() == Scalar::U16);
        words[2 + 2 * index] & if self.lifter.values.get(&words[0]).is_some_and(is_short) { 0xffff } else { u32::MAX }
    }

    fn before_loop(&mut self, header: u32) -> Hint {
        let control = LoopControl::from_bits_truncate(self.control(header, Spv::LoopMerge, 2));
        if control.contains(LoopControl::DONT_UNROLL) { Hint::Rolled } else { Hint::None }
    }
}
