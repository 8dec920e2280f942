//! Loops that nothing leaves. One would hang the device, so FXC refuses it.

use hilsa_ir::source::Span;
use hilsa_ir::{Function, Inst, InstId, Op};

pub(crate) fn find_endless_loop(function: &Function) -> Option<Span> {
    // For each open loop, the start of the outermost region that a jump from inside it leaves.
    let mut open: Vec<InstId> = Vec::new();
    let (_, end) = function.iter().find(|&(id, inst)| {
        let left = match inst.op {
            Op::Loop => {
                open.push(inst.link());
                return false;
            }
            Op::End if function[inst.link()].op == Op::Loop => match open.pop() {
                Some(left) if left <= inst.link() => left,
                _ => return true,
            },
            Op::Exit => inst.link(),
            Op::Continue => InstId(inst.link().0 + 1),
            Op::Return | Op::Terminate | Op::DemoteIf => InstId(0),
            _ => id,
        };
        open.last_mut().into_iter().for_each(|outermost| *outermost = left.min(*outermost));
        false
    })?;
    Some(function.span(end.link()))
}

/// The first loop outside all branches that no code leaves, whatever its values are. DXIL allows none.
pub(crate) fn find_loop_without_exit(function: &Function) -> Option<Span> {
    let mut end = InstId(0);
    function.iter().find_map(|(id, inst)| {
        if id < end || !inst.op.opens_region() || inst.op == Op::Block {
            return None;
        }
        end = inst.link();
        let leaves = |it: &Inst| it.op == Op::Return || it.op == Op::Exit && it.link() <= id;
        (inst.op == Op::Loop && !function.insts()[id.index()..end.index()].iter().any(leaves))
            .then(|| function.span(id))
    })
}
