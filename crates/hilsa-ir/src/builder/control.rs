//! Building regions.

use super::Builder;
use crate::{FunctionId, Hint, Inst, InstId, Op, Operand, Type};
use smallvec::SmallVec;

/// A region that a builder has open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region(u32);

pub(crate) type Values = SmallVec<[Operand; 8]>;

pub(super) struct OpenRegion {
    op: Op,
    /// `None` if no markers are written: the region is unreachable, or an `if` on a constant.
    opener: Option<InstId>,
    arm_start: InstId,
    /// Whether lanes come to an `Else` or a `Case`.
    later_arms_reachable: bool,
    has_default_arm: bool,
    /// For a switch on a constant, which is written as a block: the label of its live arm, or `None` for the default.
    live_case: Option<Option<u32>>,
    exits: u32,
    continues: u32,
    /// What the first exit carries.
    first_values: Values,
    /// For each of those, whether another exit carries something else.
    varies: SmallVec<[bool; 8]>,
}

impl Builder {
    fn open(&mut self, op: Op, hint: Hint, args: &[Operand], is_written: bool) -> Region {
        let inst = Inst::new(op, Type::VOID).with_mask(hint as u8);
        let later_arms_reachable = self.reachable;
        let opener = (self.reachable && is_written).then(|| self.push(inst, args));
        self.regions.push(OpenRegion {
            op,
            opener,
            arm_start: self.next_id(),
            later_arms_reachable,
            has_default_arm: false,
            live_case: None,
            exits: 0,
            continues: 0,
            first_values: Values::new(),
            varies: SmallVec::new(),
        });
        Region(self.regions.len() as u32 - 1)
    }

    fn next_id(&self) -> InstId {
        InstId(self.function.insts.len() as u32)
    }

    /// The region opened last that is still open.
    pub fn innermost(&self) -> Option<Region> {
        self.regions.len().checked_sub(1).map(|depth| Region(depth as u32))
    }

    pub fn begin_block(&mut self) -> Region {
        self.open(Op::Block, Hint::None, &[], true)
    }

    /// Opens an `if`. [`Builder::begin_else`] is optional.
    pub fn begin_if(&mut self, condition: Operand, hint: Hint) -> Region {
        let known = self.function.constant_u32(condition).map(|bits| bits != 0);
        let region = self.open(Op::If, hint, &[condition], known.is_none());
        if let Some(is_true) = known {
            self.regions[region.0 as usize].later_arms_reachable &= !is_true;
            self.reachable &= is_true;
        }
        region
    }

    pub fn begin_else(&mut self) {
        self.begin_arm(Inst::new(Op::Else, Type::VOID), &[], true);
    }

    /// Opens a loop, which runs again when its end is reached.
    pub fn begin_loop(&mut self, hint: Hint) -> Region {
        self.begin_loop_with(hint, &[]).0
    }

    /// Opens a loop with parameters, and gives those.
    pub fn begin_loop_with(&mut self, hint: Hint, initial: &[Operand]) -> (Region, SmallVec<[Operand; 8]>) {
        let initial: Values = initial.iter().map(|&value| self.with_zero_for_unset(value)).collect();
        let region = self.open(Op::Loop, hint, &initial, true);
        let params = if self.reachable { self.receive(Op::Param, &initial) } else { initial };
        (region, params)
    }

    /// As in FXC, a variable that is first set in a loop enters it as zero.
    fn with_zero_for_unset(&mut self, value: Operand) -> Operand {
        let is_unset = |this: &Self, lane| this.function.unset_site(value.lane(lane)).is_some();
        if !(0..value.lanes()).any(|lane| is_unset(self, lane)) {
            return value;
        }
        let zero = self.zero(self.type_of(value).with_lanes(1));
        let lanes: Values =
            (0..value.lanes()).map(|lane| if is_unset(self, lane) { zero } else { value.lane(lane) }).collect();
        self.compose(&lanes)
    }

    /// Opens a switch; [`Builder::begin_case`] comes next. An empty default arm is added if there is none.
    pub fn begin_switch(&mut self, selector: Operand, hint: Hint) -> Region {
        let region = self.open(Op::Switch, hint, &[selector], true);
        self.reachable = false;
        region
    }

    /// Opens a switch on a constant, of which only one arm is kept.
    pub(crate) fn begin_known_switch(&mut self, selector: u32, has_case: bool) -> Region {
        let region = self.begin_block();
        self.regions[region.0 as usize].live_case = Some(has_case.then_some(selector));
        self.reachable = false;
        region
    }

    /// Starts an arm of the innermost region, a switch. The arm before leaves the switch: it does not fall through.
    /// No value may stand in two arms.
    pub fn begin_case(&mut self, values: &[u32], is_default: bool) {
        if let Some(&OpenRegion { live_case: Some(live), later_arms_reachable, .. }) = self.regions.last() {
            self.reachable = later_arms_reachable && live.map_or(is_default, |label| values.contains(&label));
            return;
        }
        let labels: Values = values.iter().map(|&value| self.u32(value)).collect();
        self.begin_arm(Inst::new(Op::Case, Type::VOID).with_mask(is_default.into()), &labels, is_default);
    }

    fn begin_arm(&mut self, marker: Inst, args: &[Operand], is_default: bool) {
        let depth = self.regions.len() - 1;
        self.exit(Region(depth as u32));
        let region = &mut self.regions[depth];
        region.has_default_arm |= is_default;
        self.reachable = region.later_arms_reachable;
        if let (Some(opener), start) = (region.opener, region.arm_start) {
            self.hide_from(start);
            self.regions[depth].arm_start = self.push(marker.with_imm(opener.0), args);
        }
    }

    fn hide_from(&mut self, start: InstId) {
        while self.ended_arms.pop_if(|arm| arm.start >= start).is_some() {}
        self.ended_arms.push(start..self.next_id());
    }

    /// Closes the innermost region, and gives the values that its exits carry.
    ///
    /// Where exits carry values, every arm must have been ended with one, the `else` and the default included. If no
    /// exit can be reached, there are no values.
    pub fn end(&mut self) -> SmallVec<[Operand; 8]> {
        let depth = self.regions.len() - 1;
        let this = Region(depth as u32);
        match self.regions[depth] {
            OpenRegion { op: Op::If, has_default_arm: false, .. } => self.begin_else(),
            OpenRegion { op: Op::Switch, has_default_arm: false, .. } => self.begin_case(&[], true),
            OpenRegion { op: Op::Loop, .. } => self.continue_loop(this),
            _ => {}
        }
        self.exit(this);
        let Some(region) = self.regions.pop() else { return Values::new() };
        self.reachable = region.exits > 0;
        let Some(opener) = region.opener else { return region.first_values };
        if self.dissolve(&region, opener) {
            return region.first_values;
        }
        self.hide_from(region.arm_start);
        self.function.insts[opener.index()].imm = self.push(Inst::new(Op::End, Type::VOID).with_imm(opener.0), &[]).0;
        if region.exits == 0 {
            self.push(Inst::new(Op::Unreachable, Type::VOID), &[]);
        }
        let mut results = self.receive(Op::Result, &region.first_values);
        for ((result, &value), &varies) in results.iter_mut().zip(&region.first_values).zip(&region.varies) {
            if !varies && self.is_visible(value) {
                *result = value;
            }
        }
        results
    }

    /// Removes the markers of a block, or of a loop that never turns, if it is left only at its end.
    fn dissolve(&mut self, region: &OpenRegion, opener: InstId) -> bool {
        let is_single_arm = region.op == Op::Block
            || region.op == Op::Loop && region.continues == 0 && self.function.params(opener).len() == 0;
        let insts = &mut self.function.insts;
        let last = insts.iter().rposition(|inst| inst.op != Op::Const).unwrap_or(0);
        let ends_with_exit = insts[last].op == Op::Exit && insts[last].link() == opener;
        if !is_single_arm || region.exits != u32::from(ends_with_exit) {
            return false;
        }
        insts[opener.index()] = Inst::new(Op::Nop, Type::VOID);
        if ends_with_exit {
            insts[last] = Inst::new(Op::Nop, Type::VOID);
        }
        true
    }

    fn receive(&mut self, op: Op, values: &[Operand]) -> Values {
        let receive_one = |(index, &value): (usize, &Operand)| {
            let ty = self.type_of(value);
            Operand::whole(self.push(Inst::new(op, ty).with_imm(index as u32), &[]), ty.lanes())
        };
        values.iter().enumerate().map(receive_one).collect()
    }

    /// Leaves an enclosing block, loop or switch.
    pub fn exit(&mut self, region: Region) {
        self.exit_with(region, &[]);
    }

    /// Leaves an enclosing block, loop or switch, or the innermost region if it is an `if`, with values.
    pub fn exit_with(&mut self, region: Region, values: &[Operand]) {
        if !self.reachable {
            return;
        }
        let target = &mut self.regions[region.0 as usize];
        if target.exits == 0 {
            target.first_values = values.into();
            target.varies.resize(values.len(), false);
        }
        for ((varies, first), value) in target.varies.iter_mut().zip(&target.first_values).zip(values) {
            *varies |= first != value;
        }
        target.exits += 1;
        match target.opener {
            Some(opener) => self.terminate_arm(Op::Exit, opener.0, values),
            None => self.reachable = false,
        }
    }

    /// Starts the next turn of an enclosing loop.
    pub fn continue_loop(&mut self, region: Region) {
        self.continue_with(region, &[]);
    }

    pub fn continue_with(&mut self, region: Region, values: &[Operand]) {
        let target = &mut self.regions[region.0 as usize];
        if let (true, Some(opener)) = (self.reachable, target.opener) {
            target.continues += 1;
            self.terminate_arm(Op::Continue, opener.0, values);
        }
    }

    /// `if (condition) break;`
    pub fn exit_if(&mut self, condition: Operand, region: Region) {
        self.begin_if(condition, Hint::None);
        self.exit(region);
        self.end();
    }

    pub fn ret(&mut self) {
        self.terminate_arm(Op::Return, 0, &[]);
    }

    pub fn terminate(&mut self) {
        self.terminate_arm(Op::Terminate, 0, &[]);
    }

    /// Promises that no lane comes here.
    pub fn unreachable(&mut self) {
        self.terminate_arm(Op::Unreachable, 0, &[]);
    }

    fn terminate_arm(&mut self, op: Op, imm: u32, args: &[Operand]) {
        if self.reachable {
            self.push(Inst::new(op, Type::VOID).with_imm(imm), args);
            self.reachable = false;
        }
    }

    pub fn call(&mut self, function: FunctionId) {
        self.emit(Inst::new(Op::Call, Type::VOID).with_imm(function.0), &[]);
    }
}
