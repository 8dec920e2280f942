//! Shortening control flow once the moves between regions are settled.

use super::liveness::Ranges;
use super::{Action, File, Inst, Jump, Program};

/// The places of an `if`, of its `else` (or of its end, if it has none) and of its end.
#[derive(Clone, Copy)]
struct Arms {
    start: usize,
    middle: usize,
    end: usize,
}

/// Innermost first.
fn find_ifs<O>(insts: &[Inst<O>]) -> Vec<Arms> {
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for (at, inst) in insts.iter().enumerate() {
        match (&inst.action, open.last_mut()) {
            (Action::If(_), _) => open.push((at, None)),
            (Action::Else, Some((_, middle))) => *middle = Some(at),
            (Action::EndIf, Some(&mut (start, middle))) => {
                found.push(Arms { start, middle: middle.unwrap_or(at), end: at });
                open.pop();
            }
            _ => {}
        }
    }
    found
}

fn is_nop<O>(inst: &Inst<O>) -> bool {
    matches!(inst.action, Action::Nop)
}

fn is_jump<O>(inst: &Inst<O>) -> bool {
    matches!(inst.action, Action::Jump(..)) && inst.operands.is_empty()
}

/// Runs an arm's moves before its `if`, where that leaves the arm empty or a lone jump and the other path does not
/// mind. `ranges` must still describe the program's places.
pub(super) fn hoist_moves<O>(program: &mut Program<O>, ranges: &Ranges) {
    let insts = &mut program.insts;
    let mut hoisted = Vec::new();
    for Arms { start, middle, end } in find_ifs(insts) {
        let can_hoist = |&(first, last, other): &(usize, usize, usize)| {
            let arm = insts.get(first + 1..last).unwrap_or_default();
            let moves = if arm.last().is_some_and(is_jump) { &arm[..arm.len() - 1] } else { arm };
            let is_free = |slot| !ranges[slot].covers(2 * other as u32 + 2) && !reads(&insts[start], slot);
            let is_harmless = |inst: &Inst<O>| {
                matches!(inst.action, Action::Move)
                    && inst.operands[0].file == File::Temp
                    && inst.written().all(is_free)
            };
            moves.iter().all(|inst| is_nop(inst) || is_harmless(inst)) && !moves.iter().all(is_nop)
        };
        let has_two_arms =
            |(first, last): (usize, usize)| !insts.get(first + 1..last).unwrap_or_default().iter().all(is_nop);
        let saves = has_two_arms((start, middle)) && has_two_arms((middle, end))
            || is_jump(&insts[middle - 1])
            || is_jump(&insts[end - 1]);
        if let Some((first, last, _)) =
            [(middle, end, start), (start, middle, middle)].into_iter().find(can_hoist).filter(|_| saves)
        {
            hoisted.push((start, first + 1..last - usize::from(is_jump(&insts[last - 1]))));
        }
    }
    for (start, moves) in hoisted {
        insts[start..moves.end].rotate_right(moves.len());
    }
}

fn reads<O>(inst: &Inst<O>, slot: super::Slot) -> bool {
    let mut found = false;
    inst.for_each_read(|read| found |= read == slot);
    found
}

/// Drops empty arms and needless jumps, and turns an arm that only jumps into a conditional jump.
pub(super) fn simplify<O>(program: &mut Program<O>) {
    let insts = &mut program.insts;
    for arms in find_ifs(insts) {
        simplify_if(insts, arms);
    }
    program.drop_nops();
    let insts = &mut program.insts;
    for at in (1..insts.len()).rev() {
        if matches!(insts[at].action, Action::EndLoop) {
            drop_last_continues(&mut insts[..at]);
        }
    }
    program.drop_nops();
    let insts = &mut program.insts;
    for arms in find_ifs(insts) {
        simplify_if(insts, arms);
    }
}

/// A `continue` at the end of a loop's body does nothing.
fn drop_last_continues<O>(body: &mut [Inst<O>]) {
    let is = |inst: &Inst<O>, jump| matches!(inst.action, Action::Jump(kind, _) if kind == jump);
    if let [.., turn, leave] = body
        && let Action::Jump(Jump::Continue, test) = turn.action
        && is(leave, Jump::Break)
        && is_jump(leave)
        && !is_jump(turn)
    {
        turn.action = Action::Jump(Jump::Break, test.inverse());
        return leave.erase();
    }
    let last = body.iter_mut().rfind(|inst| !matches!(inst.action, Action::EndIf));
    last.filter(|inst| is(inst, Jump::Continue)).into_iter().for_each(Inst::erase);
}

fn simplify_if<O>(insts: &mut [Inst<O>], Arms { start, middle, end }: Arms) {
    let Action::If(test) = insts[start].action else { return };
    let last_of = |first: usize, last: usize| (first + 1..last).rfind(|&at| !is_nop(&insts[at]));
    let lone_jump = |first: usize, last: usize| {
        let at = last_of(first, last).filter(|&at| is_jump(&insts[at]) && last_of(first, at).is_none())?;
        if let Action::Jump(jump, _) = insts[at].action { Some((at, jump)) } else { None }
    };
    let (then_last, else_last) = (last_of(start, middle), last_of(middle, end));
    let jump =
        lone_jump(start, middle).map(|jump| (jump, test)).or(lone_jump(middle, end).map(|jump| (jump, test.inverse())));
    if let Some(((at, jump), test)) = jump {
        insts[start].action = Action::Jump(jump, test);
        return [at, middle, end].into_iter().for_each(|at| insts[at].erase());
    }
    match (then_last, else_last) {
        (None, None) => [start, middle, end].into_iter().for_each(|at| insts[at].erase()),
        (Some(_), None) if middle == end => {}
        (Some(_), None) => insts[middle].erase(),
        (None, Some(_)) => {
            insts[start].action = Action::If(test.inverse());
            insts[middle].erase();
        }
        (Some(last), Some(_)) if is_jump(&insts[last]) && !is_jump(&insts[end - 1]) => {
            insts[middle].action = Action::EndIf;
            insts[end].erase();
        }
        (Some(_), Some(last)) if is_jump(&insts[last]) => {
            insts[start].action = Action::If(test.inverse());
            insts[middle].erase();
            insts[start + 1..=end].rotate_left(middle - start);
        }
        _ => {}
    }
}
