//! Removing the moves that put into a register what it already holds. Temporaries must have been allocated.

use super::{File, Operand, Program, Slot};
use smallvec::SmallVec;

/// What a component holds.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Literal(u32),
    Input(File, [u32; 4], u8),
    /// Whatever has this number.
    Other(u32),
}

pub(super) fn remove_moves<O>(program: &mut Program<O>, registers: u32) {
    // With the number of the stretch of straight code in which it was learnt.
    let mut contents: Vec<(u32, Content)> = vec![(0, Content::Other(0)); 4 * registers as usize];
    let (mut stretch, mut next) = (1, 0);
    let mut fresh = || {
        next += 1;
        Content::Other(next)
    };
    for inst in &mut program.insts {
        stretch += u32::from(inst.action.is_flow());
        let mut content = |source: Operand| match source.file {
            File::Literal => Content::Literal(source.values[usize::from(source.lanes()[0])]),
            File::Input(_) if source.relative == [None; 3] => {
                Content::Input(source.file, source.values, source.lanes()[0])
            }
            File::Temp => {
                let entry = &mut contents[Slot::new(source.values[0], source.lanes()[0]).index()];
                if entry.0 != stretch {
                    *entry = (stretch, fresh());
                }
                entry.1
            }
            _ => fresh(),
        };
        let mut moved: SmallVec<[Content; 4]> = SmallVec::new();
        if inst.is_plain_move() && inst.operands[0].file == File::Temp {
            let [to, from] = [inst.operands[0], inst.operands[1]];
            moved.extend((0..to.count()).map(|place| content(from.lane(place))));
            if (0..to.count()).all(|place| content(to.lane(place)) == moved[place]) {
                inst.erase();
            }
        }
        for (place, slot) in inst.written().enumerate() {
            contents[slot.index()] = (stretch, moved.get(place).copied().unwrap_or_else(&mut fresh));
        }
    }
    program.drop_nops();
}
