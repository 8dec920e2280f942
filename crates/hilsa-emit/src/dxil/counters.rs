//! The counts of instructions that reflection reports.

use super::code::operation_of;
use super::memory::GROUP_SHARED_SPACE;
use hilsa_formats::dxil::assembly::{Assembly, Body, Constant, Instruction, Md, Val};
use hilsa_formats::dxil::{Binary, Cast, Opcode, Operation as Dx, Predicate};
use std::collections::{BTreeMap, BTreeSet};

/// For local, static and group-shared arrays, the counters of their bytes and of their accesses.
const ARRAYS: [[&str; 2]; 3] = [
    ["array_local_bytes", "array_local_ldst"],
    ["array_static_bytes", "array_static_ldst"],
    ["array_tgsm_bytes", "array_tgsm_ldst"],
];

/// The item of `dx.counters` for these functions.
pub(super) fn node(asm: &mut Assembly, functions: &[Val]) -> Md {
    let mut counts = BTreeMap::<&str, u32>::new();
    let mut add = |name, count: u64| *counts.entry(name).or_default() += count.min(1 << 24) as u32;
    for body in functions.iter().filter_map(|&it| asm.function(it)?.body.as_ref()) {
        let mut arrays = BTreeSet::new();
        for (instruction, operands, _) in body.iter() {
            add("insts", 1);
            kind_of(asm, instruction, operands).into_iter().for_each(|name| add(name, 1));
            let pointer = operands.last().filter(|_| matches!(instruction.opcode, Opcode::Load | Opcode::Store));
            if let Some(array) = pointer.and_then(|&pointer| array_behind(asm, body, pointer)) {
                let (ty, space) = asm.pointee(body.type_of(asm, array));
                let [bytes, accesses] =
                    ARRAYS[usize::from(array.is_constant()) + usize::from(space == GROUP_SHARED_SPACE)];
                add(accesses, 1);
                add(bytes, if arrays.insert(array) { asm.size_and_alignment(ty).0 } else { 0 });
            }
        }
    }
    let items: Vec<Md> = counts.into_iter().flat_map(|(name, count)| [asm.text(name), asm.word(count)]).collect();
    asm.tuple(items)
}

fn array_behind(asm: &Assembly, body: &Body, pointer: Val) -> Option<Val> {
    match (asm.constant_of(pointer), body.definition(pointer)) {
        (Some(Constant::ElementPointer(parts)), _) => Some(parts[0]),
        (_, Some((Instruction { opcode: Opcode::ElementPointer, .. }, parts))) => Some(parts[0]),
        _ => None,
    }
}

fn kind_of(asm: &Assembly, instruction: &Instruction, operands: &[Val]) -> Option<&'static str> {
    use {Binary::*, Predicate::*};
    Some(match instruction.opcode {
        Opcode::Call => return operation_kind(operation_of(asm, instruction, operands)?.0, instruction),
        Opcode::Binary(_) | Opcode::Cast(_) if instruction.ty.is_float() => "floats",
        Opcode::Binary(UDiv | URem | Shl | LShr | And | Or | Xor) | Opcode::Cast(Cast::ZExt | Cast::FpToUi) => "uints",
        Opcode::Compare(UGt | UGe | ULt | ULe) => "uints",
        Opcode::Compare(predicate) if predicate as u32 <= True as u32 => "floats",
        Opcode::Binary(_) | Opcode::Compare(_) | Opcode::Cast(Cast::SExt | Cast::Trunc | Cast::FpToSi) => "ints",
        Opcode::Modify(_) | Opcode::CompareExchange => "atomic",
        Opcode::Branch | Opcode::Switch if operands.len() > 1 => "branches",
        _ => return None,
    })
}

fn operation_kind(operation: Dx, call: &Instruction) -> Option<&'static str> {
    use Dx::*;
    Some(match operation {
        Sample | SampleLevel | TextureGather | TextureGatherRaw => "tex_norm",
        SampleBias => "tex_bias",
        SampleGrad => "tex_grad",
        SampleCmp | SampleCmpLevelZero | SampleCmpLevel | SampleCmpBias | SampleCmpGrad | TextureGatherCmp => "tex_cmp",
        TextureLoad | BufferLoad | RawBufferLoad => "tex_load",
        TextureStore | TextureStoreSample | BufferStore | RawBufferStore => "tex_store",
        AtomicBinOp | AtomicCompareExchange | BufferUpdateCounter => "atomic",
        Barrier | BarrierByMemoryType | BarrierByMemoryHandle | BarrierByNodeRecordHandle => "barrier",
        EmitStream => "gs_emit",
        CutStream => "gs_cut",
        IMax | IMin | IMul | IMad | Ibfe | FirstbitSHi => "ints",
        _ if (FAbs.code()..=Dot4.code()).contains(&operation.code()) && call.ty.is_float() => "floats",
        _ if (FAbs.code()..=Dot4.code()).contains(&operation.code()) => "uints",
        _ => return None,
    })
}
