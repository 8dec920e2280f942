//! Moves long-lived values of a large function into rows of the frame.
//!
//! The register allocator of both back ends takes time in proportion to the lengths of all live ranges, which can grow
//! as the square of the function. With few values live at once, it is linear.

use super::lanes::{Code, Exit, Inst, Val};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// As many as any processor has registers for.
const MOST_LIVE: usize = 32;
/// Up to this total length of live ranges, the allocator is quick and chooses better.
const AFFORDABLE_LENGTH: usize = 1 << 17;

/// From a value's definition to the last place at which it may be needed, counted over all blocks in order.
#[derive(Clone, Copy)]
struct LiveRange {
    value: Val,
    start: usize,
    end: usize,
}

/// Takes rows from `first_row` on, and gives the first that it leaves free.
pub(super) fn spill(code: &mut Code, first_row: usize) -> usize {
    let ranges = live_ranges(code);
    if ranges.iter().map(|range| range.end - range.start).sum::<usize>() <= AFFORDABLE_LENGTH {
        return first_row;
    }
    let passing_rows = code.blocks.iter().map(|block| block.params.len()).max().unwrap_or(0);
    let (mut homes, mut next_row) = (vec![None; code.values.len()], first_row + passing_rows);
    let mut taken = BinaryHeap::<Reverse<(usize, u32)>>::new();
    for range in choose(&ranges) {
        let is_free = taken.peek().is_some_and(|&Reverse((end, _))| end < range.start);
        let row = is_free.then(|| taken.pop()).flatten().map_or(next_row as u32, |Reverse((_, row))| row);
        next_row += usize::from(!is_free);
        taken.push(Reverse((range.end, row)));
        homes[range.value.index()] = Some(row);
    }
    move_to_rows(code, &homes, first_row as u32);
    next_row
}

/// In the order of their starts.
fn live_ranges(code: &Code) -> Vec<LiveRange> {
    // For each loop's header, the last block of the loop.
    let mut last_blocks = vec![None; code.blocks.len()];
    for (index, block) in code.blocks.iter().enumerate() {
        if let Exit::Jump(target, _) = block.exit
            && target <= index
        {
            last_blocks[target] = Some(index);
        }
    }
    let count = code.values.len();
    let (mut homes, mut ends, mut used_in_loops) = (vec![0; count], vec![0; count], vec![None; count]);
    let (mut defined, mut block_ends, mut headers, mut position) = (Vec::new(), Vec::new(), Vec::<usize>::new(), 0);
    for (index, block) in code.blocks.iter().enumerate() {
        headers.retain(|&header| last_blocks[header] >= Some(index));
        headers.extend(last_blocks[index].map(|_| index));
        for &header in &headers {
            last_blocks[header] = last_blocks[header].max(last_blocks[index]);
        }
        block.params.iter().chain(&block.insts).for_each(|value| homes[value.index()] = index);
        // A value from outside a loop is needed again in each turn.
        let mut note_use = |value: Val, position: usize| {
            let outermost = headers.get(headers.partition_point(|&header| header <= homes[value.index()]));
            ends[value.index()] = position;
            used_in_loops[value.index()] = outermost.copied().or(used_in_loops[value.index()]);
        };
        defined.extend(block.params.iter().map(|&param| (param, position)));
        for &value in &block.insts {
            position += 1;
            code.inst(value).operands().for_each(|operand| note_use(operand, position));
            defined.push((value, position));
        }
        match &block.exit {
            Exit::Jump(_, args) => args.iter().for_each(|&arg| note_use(arg, position + 1)),
            Exit::Branch { mask, .. } => note_use(*mask, position + 1),
            Exit::Return => {}
        }
        block_ends.push(position + 1);
        position += 2;
    }
    let range = |(value, start): (Val, usize)| {
        let last_block = used_in_loops[value.index()].and_then(|header: usize| last_blocks[header]);
        LiveRange { value, start, end: ends[value.index()].max(last_block.map_or(0, |block| block_ends[block])) }
    };
    defined.into_iter().map(range).filter(|range| range.end > range.start).collect()
}

/// Wherever too many are live, takes the one that lives longest.
fn choose(ranges: &[LiveRange]) -> Vec<LiveRange> {
    let (mut live, mut chosen) = (BTreeSet::<(usize, usize)>::new(), Vec::new());
    for (index, range) in ranges.iter().enumerate() {
        while live.first().is_some_and(|&(end, _)| end <= range.start) {
            live.pop_first();
        }
        live.insert((range.end, index));
        if live.len() > MOST_LIVE {
            chosen.extend(live.pop_last().map(|(_, index)| index));
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|index| ranges[index]).collect()
}

/// A block's parameters may change places, so they go through rows from `passing` on, and from there to their homes.
fn move_to_rows(code: &mut Code, homes: &[Option<u32>], passing: u32) {
    let home = |value: Val| homes.get(value.index()).copied().flatten();
    let mut blocks = std::mem::take(&mut code.blocks);
    for index in 0..blocks.len() {
        let Exit::Jump(target, args) = blocks[index].exit.clone() else { continue };
        let (mut kept, mut stores) = (Vec::new(), Vec::new());
        for ((&param, arg), row) in blocks[target].params.iter().zip(args).zip(passing..) {
            match home(param) {
                Some(_) => stores.push(code.define(Inst::StoreRow(row, arg), None)),
                None => kept.push(arg),
            }
        }
        blocks[index].insts.extend(stores);
        blocks[index].exit = Exit::Jump(target, kept);
    }
    for block in &mut blocks {
        let params = block.params.iter().zip(passing..).filter(|(param, _)| home(**param).is_some());
        let mut insts = Vec::new();
        let sources = params.map(|(&param, row)| (param, Some(row))).chain(block.insts.iter().map(|&it| (it, None)));
        for (value, passed_in) in sources {
            let Some(row) = home(value) else {
                insts.push(value);
                continue;
            };
            let inst = std::mem::replace(&mut code.values[value.index()], Inst::Row(row));
            let computed = code.define(passed_in.map_or(inst, Inst::LoadRow), code.strides[value.index()]);
            insts.extend([computed, code.define(Inst::StoreRow(row, computed), None)]);
        }
        block.params.retain(|&param| home(param).is_none());
        block.insts = insts;
    }
    code.blocks = blocks;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jit::builder::Builder;
    use crate::jit::lanes::Binary;

    #[test]
    fn live_ranges_grow_only_as_the_function_does() {
        let total_length = |count: u32| {
            let mut b = Builder::new();
            let initial: Vec<_> = (0..count).map(|row| (b.push(Inst::LoadRow(row)), false)).collect();
            let (header, mut values) = b.loop_header(&initial);
            let sum = values.iter().chain(initial.iter().map(|it| &it.0));
            let sum = sum.copied().reduce(|sum, value| b.binary(Binary::Add, sum, value)).unwrap();
            b.push(Inst::StoreRow(0, sum));
            values.rotate_left(1);
            b.jump_back(header, values);
            let mut code = b.finish();
            spill(&mut code, count as usize);
            live_ranges(&code).iter().map(|range| range.end - range.start).sum::<usize>()
        };
        assert!(total_length(4000) < 5 * total_length(1000));
    }
}
