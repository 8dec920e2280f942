//! Regions as blocks, branches and phis.

use super::function::{Lanes, Translator, unknown_resource};
use crate::Result;
use hilsa_formats::dxil::assembly::{Attachment, Global, Instruction, Linkage, Md, Ty, Val};
use hilsa_formats::dxil::{Opcode, Operation as Dx, Predicate};
use hilsa_ir::{Effect, Function, Hint, Inst, InstId, Op, Scalar};
use rustc_hash::FxHashMap;

/// A block that several places may branch to, each with its values.
#[derive(Default)]
struct Join {
    label: Val,
    edges: Vec<(Val, Vec<Val>)>,
}

#[derive(Default)]
struct Region {
    opener: u32,
    exit: Join,
    /// The blocks of the arms that are still to come, last first. An arm that only jumps has none.
    arms: Vec<Option<Val>>,
    /// Of a loop.
    header: Join,
    /// Where the turns of a loop meet before its one branch back, if there are several.
    latch: Option<Join>,
    phis: Vec<Val>,
}

/// What is known of a region before its arms are translated.
#[derive(Default)]
struct Outline {
    /// Its `Else` or its `Case`s.
    dividers: Vec<InstId>,
    continues: u32,
    has_wave_operation: bool,
    /// Nothing inside leaves it.
    is_endless: bool,
}

#[derive(Default)]
pub(super) struct Regions {
    outlines: FxHashMap<u32, Outline>,
    open: Vec<Region>,
    /// Where returns meet, if there are several. DXC writes one, and drivers find the ends of regions by it.
    way_out: Option<Join>,
    /// The block being filled, unless it has ended.
    block: Option<Val>,
}

impl Regions {
    pub fn of(function: &Function) -> Self {
        let (mut outlines, mut last_wave) = (FxHashMap::<u32, Outline>::default(), 0);
        // For each open region, the earliest opener that code in it leaves.
        let mut farthest: Vec<u32> = Vec::new();
        for (id, inst) in function.iter() {
            let mut left = u32::MAX;
            match inst.op {
                op if op.opens_region() => farthest.push(u32::MAX),
                Op::Else | Op::Case => outlines.entry(inst.imm).or_default().dividers.push(id),
                Op::Continue => {
                    outlines.entry(inst.imm).or_default().continues += 1;
                    left = inst.imm + 1;
                }
                Op::Exit => left = inst.imm,
                Op::Return | Op::Terminate => left = 0,
                Op::End => {
                    let outline = outlines.entry(inst.imm).or_default();
                    left = farthest.pop().unwrap_or(0);
                    (outline.has_wave_operation, outline.is_endless) = (last_wave > inst.imm, left > inst.imm);
                }
                op if op.effect() == Effect::Wave => last_wave = id.0,
                _ => {}
            }
            farthest.last_mut().into_iter().for_each(|it| *it = left.min(*it));
        }
        Self { outlines, ..Self::default() }
    }

    fn depth_of(&self, opener: u32) -> usize {
        self.open.partition_point(|region| region.opener < opener)
    }
}

impl Translator<'_> {
    pub fn is_reachable(&self) -> bool {
        self.regions.block.is_some()
    }

    pub fn begin_function(&mut self) {
        let is_return = |inst: &&Inst| matches!(inst.op, Op::Return | Op::Terminate);
        if self.function.insts().iter().filter(is_return).count() > 1 {
            self.regions.way_out = Some(self.new_join());
        }
        let entry = self.code.body.new_label();
        self.enter(entry);
    }

    fn enter(&mut self, label: Val) {
        self.code.body.place(label);
        self.regions.block = Some(label);
    }

    fn new_join(&mut self) -> Join {
        Join { label: self.code.body.new_label(), edges: Vec::new() }
    }

    fn end_block(&mut self, opcode: Opcode, operands: &[Val], attachment: Option<(Attachment, Md)>) {
        if self.regions.block.take().is_some() {
            self.code.push(Instruction { attachment, ..Instruction::new(opcode, Ty::VOID) }, operands);
        }
    }

    pub fn control(&mut self, id: InstId, inst: &Inst) -> Result {
        match inst.op {
            op if op.opens_region() => return self.open(id, inst),
            Op::Else | Op::Case => {
                self.code.end_arm();
                self.begin_arm();
            }
            Op::End => self.close(inst.link()),
            Op::Param | Op::Result => {}
            _ if !self.is_reachable() => {}
            Op::Exit | Op::Continue => return self.jump(id, inst),
            _ => {
                if inst.op == Op::Terminate {
                    let always = self.code.i1(true);
                    self.code.act(Dx::Discard, Ty::VOID, Ty::VOID, &[always]);
                }
                self.leave_function(Opcode::Return);
            }
        }
        Ok(())
    }

    pub fn leave_function(&mut self, opcode: Opcode) {
        let declared =
            self.shader.module.interface.model6.prototype.result.as_ref().filter(|_| opcode == Opcode::Return);
        let ty = declared.map(|it| self.types.by_value(self.code.asm(), it));
        let result = ty.map(|ty| self.result.take().unwrap_or_else(|| self.code.number(ty, 0)));
        match (&mut self.regions.way_out, self.regions.block) {
            (Some(join), Some(block)) if opcode == Opcode::Return => {
                let label = join.label;
                join.edges.push((block, result.into_iter().collect()));
                self.end_block(Opcode::Branch, &[label], None);
            }
            _ => self.end_block(opcode, result.as_slice(), None),
        }
    }

    pub fn end_function(&mut self) {
        if let Some(join) = self.regions.way_out.take() {
            let result = self.enter_join(&join);
            self.end_block(Opcode::Return, &result, None);
        }
    }

    fn begin_arm(&mut self) {
        self.code.begin_arm();
        if let Some(label) = self.regions.open.last_mut().and_then(|region| region.arms.pop()?) {
            self.enter(label);
        }
    }

    fn carried(&mut self, inst: &Inst) -> Result<Vec<Val>> {
        let args = self.function.args(inst);
        if args.iter().any(|&it| self.function.type_of(it).scalar() == Scalar::Handle) {
            return Err(unknown_resource());
        }
        Ok(args.iter().flat_map(|&it| self.lanes(it)).collect())
    }

    /// Notes that the current block goes where an `Exit` or a `Continue` says, and gives that label.
    fn add_edge(&mut self, op: Op, opener: u32, values: Vec<Val>) -> Val {
        let (block, depth) = (self.regions.block.unwrap_or_default(), self.regions.depth_of(opener));
        let region = &mut self.regions.open[depth];
        let join = if op == Op::Exit { &mut region.exit } else { region.latch.as_mut().unwrap_or(&mut region.header) };
        join.edges.push((block, values));
        join.label
    }

    fn jump(&mut self, id: InstId, inst: &Inst) -> Result {
        let (values, depth) = (self.carried(inst)?, self.regions.depth_of(inst.imm));
        let (opener, is_first) = (&self.function[inst.link()], self.regions.open[depth].exit.edges.is_empty());
        let target = self.add_edge(inst.op, inst.imm, values);
        if opener.op == Op::Block && opener.imm == id.0 + 1 && is_first {
            // The only way out of the block is its end, so the code goes on where it is.
            return Ok(());
        }
        let left = &self.regions.open[depth + usize::from(inst.op == Op::Continue)..];
        let innermost_loop = left.iter().rfind(|region| self.function[InstId(region.opener)].op == Op::Loop);
        match innermost_loop.filter(|it| self.regions.outlines[&it.opener].has_wave_operation) {
            // A driver takes code that cannot reach the next turn to be after the loop, where lanes that left in
            // different turns run together. A branch back that is never taken keeps it inside.
            Some(region) => {
                let (opener, unchanged) = (region.opener, region.phis.clone());
                let operands = [self.opaque_truth(), target, self.add_edge(Op::Continue, opener, unchanged)];
                self.end_block(Opcode::Branch, &operands, None);
            }
            None => {
                let is_back = inst.op == Op::Continue && self.regions.open[depth].latch.is_none();
                let hint = self.loop_hint(opener).filter(|_| is_back);
                self.end_block(Opcode::Branch, &[target], hint);
            }
        }
        Ok(())
    }

    /// True, in the form that drivers know not to fold until they have settled the control flow.
    fn opaque_truth(&mut self) -> Val {
        const NAME: &str = "dx.break.cond";
        let symbols = &mut *self.code.symbols;
        let global = *symbols.named.entry(NAME.into()).or_insert_with(|| {
            let zeros = symbols.asm.data(Ty::I32, vec![0]);
            let (ty, initializer, linkage) = (symbols.asm.type_of(zeros), Some(zeros), Linkage::Internal);
            let global =
                Global { name: NAME.into(), ty, space: 0, is_constant: true, initializer, linkage, alignment: 4 };
            symbols.asm.add_global(global)
        });
        self.code.is_in_prologue = true;
        let zero = self.code.i32(0);
        let pointer = self.code.element_pointer(global, &[zero]);
        let word = self.code.load_constant(pointer);
        let truth = self.code.compare(Predicate::Eq, word, zero);
        self.code.is_in_prologue = false;
        truth
    }

    fn loop_hint(&mut self, opener: &Inst) -> Option<(Attachment, Md)> {
        let asm = Some(self.code.asm()).filter(|_| opener.hint() == Hint::Rolled)?;
        let name = asm.text("llvm.loop.unroll.disable");
        let hint = asm.tuple([name]);
        Some((Attachment::Loop, asm.distinct(&[hint])))
    }

    fn branch_hint(&mut self, opener: &Inst) -> Option<(Attachment, Md)> {
        let (number, asm) =
            ([Hint::Branch, Hint::Flatten].iter().position(|&it| it == opener.hint())?, self.code.asm());
        let items = [asm.text("dx.controlflow.hints"), asm.word(number as u32 + 1)];
        Some((Attachment::ControlFlowHint, asm.distinct(&items)))
    }

    fn open(&mut self, id: InstId, inst: &Inst) -> Result {
        let exit = self.new_join();
        self.regions.open.push(Region { opener: id.0, exit, ..Region::default() });
        match inst.op {
            _ if !self.is_reachable() => {}
            Op::If => self.open_if(id, inst)?,
            Op::Switch => self.open_switch(id, inst),
            Op::Loop => self.open_loop(id, inst)?,
            _ => {}
        }
        if inst.op == Op::Switch {
            self.code.begin_arm()
        } else {
            self.begin_arm()
        }
        Ok(())
    }

    fn open_if(&mut self, id: InstId, inst: &Inst) -> Result {
        let first_of_arm = |marker: InstId| {
            let rest = self.function.insts()[marker.index() + 1..].iter();
            rest.copied()
                .find(|it| !matches!(it.op, Op::Nop | Op::Const))
                .filter(|it| matches!(it.op, Op::Exit | Op::Continue))
        };
        let mut jumps = [id, self.regions.outlines[&id.0].dividers[0]].map(first_of_arm);
        // A phi cannot tell two edges from one block apart, and a loop's hint needs a branch of its own.
        if let [Some(a), Some(b)] = jumps
            && (a.op, a.imm) == (b.op, b.imm)
        {
            jumps[0] = None;
        }
        let (mut operands, mut arms) = (vec![self.scalar(self.function.args(inst)[0])], Vec::new());
        for jump in jumps {
            let jump = jump.filter(|it| it.op == Op::Exit || self.function[it.link()].hint() != Hint::Rolled);
            let label = match jump {
                Some(jump) => self.carried(&jump).map(|values| self.add_edge(jump.op, jump.imm, values))?,
                None => self.code.body.new_label(),
            };
            operands.push(label);
            arms.insert(0, Some(label).filter(|_| jump.is_none()));
        }
        let hint = self.branch_hint(inst);
        self.end_block(Opcode::Branch, &operands, hint);
        self.innermost().arms = arms;
        Ok(())
    }

    fn innermost(&mut self) -> &mut Region {
        let last = self.regions.open.len() - 1;
        &mut self.regions.open[last]
    }

    fn open_switch(&mut self, id: InstId, inst: &Inst) {
        let (mut operands, mut arms) = (vec![self.scalar(self.function.args(inst)[0]), Val::NONE], Vec::new());
        for case in self.regions.outlines[&id.0].dividers.clone() {
            let (case, label) = (&self.function[case], self.code.body.new_label());
            if case.mask != 0 {
                operands[1] = label;
            } else {
                operands.extend(self.function.args(case).iter().flat_map(|&value| [self.scalar(value), label]));
            }
            arms.push(Some(label));
        }
        arms.reverse();
        let hint = self.branch_hint(inst);
        self.end_block(Opcode::Switch, &operands, hint);
        self.innermost().arms = arms;
    }

    fn open_loop(&mut self, id: InstId, inst: &Inst) -> Result {
        let (initial, mut header) = (self.carried(inst)?, self.new_join());
        let outline = &self.regions.outlines[&id.0];
        let latch =
            (outline.continues > 1 || outline.has_wave_operation || outline.is_endless).then(|| self.new_join());
        let before = self.regions.block.unwrap_or_default();
        self.end_block(Opcode::Branch, &[header.label], None);
        self.enter(header.label);
        let phis: Vec<Val> =
            initial.iter().map(|&it| self.code.push(Instruction::new(Opcode::Phi, self.code.ty(it)), &[])).collect();
        self.receive(self.function.params(id), &phis);
        header.edges.push((before, initial));
        let region = self.innermost();
        (region.header, region.latch, region.phis) = (header, latch, phis);
        Ok(())
    }

    fn receive(&mut self, receivers: impl Iterator<Item = InstId>, mut values: &[Val]) {
        for id in receivers {
            let lanes: Lanes = values.split_off(..self.function[id].ty.lanes()).unwrap_or_default().into();
            self.define(id, &lanes);
        }
    }

    /// Starts the block of a join, if anything goes there, and gives the values that it receives.
    fn enter_join(&mut self, join: &Join) -> Vec<Val> {
        let Some((_, first)) = join.edges.first() else { return Vec::new() };
        if !self.is_reachable() {
            self.enter(join.label);
        }
        let merge = |(index, &value): (usize, &Val)| match join.edges.iter().all(|edge| edge.1[index] == value) {
            true => value,
            false => self.code.push(Instruction::new(Opcode::Phi, self.code.ty(value)), &phi_operands(join, index)),
        };
        first.iter().enumerate().map(merge).collect()
    }

    fn close(&mut self, opener: InstId) {
        self.code.end_arm();
        let Some(mut region) = self.regions.open.pop() else { return };
        if let Some(latch) = region.latch.filter(|it| !it.edges.is_empty()) {
            let (values, hint) = (self.enter_join(&latch), self.loop_hint(&self.function[opener]));
            region.header.edges.push((latch.label, values));
            if self.regions.outlines[&opener.0].is_endless {
                // The validator wants a way out of every loop. An undefined value may have closed the source's.
                let operands = [self.opaque_truth(), region.header.label, self.code.body.new_label()];
                self.end_block(Opcode::Branch, &operands, hint);
                self.enter(operands[2]);
                self.leave_function(Opcode::Return);
            }
            self.end_block(Opcode::Branch, &[region.header.label], hint);
        }
        for (index, &phi) in region.phis.iter().enumerate() {
            self.code.body.set_operands(phi, &phi_operands(&region.header, index));
        }
        let values = self.enter_join(&region.exit);
        self.receive(self.function.results(opener), &values);
    }
}

fn phi_operands(join: &Join, index: usize) -> Vec<Val> {
    join.edges.iter().flat_map(|(block, values)| [values[index], *block]).collect()
}
