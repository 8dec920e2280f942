//! Stores that every thread of a group makes to one place, each with a value of its own.

use super::emitter::Emitter;
use crate::diagnostics::Error;
use hilsa_ir::{Builtin, Effect, Flags, Function, Op, Operand, ResourceClass, ResourceId, Stage};

/// How many operations are looked through. What is further away is taken to be harmless.
const DEPTH: u32 = 4;

fn is_same_in_group(function: &Function, value: Operand, depth: u32) -> bool {
    let def = function.def(value);
    let reads_only_such = || function.args(def).iter().all(|&arg| is_same_in_group(function, arg, depth - 1));
    match def.op {
        Op::Nop | Op::Const => true,
        Op::Builtin => def.imm == Builtin::GroupId as u32,
        Op::Member => function.args(def).iter().all(|&arg| is_same_in_group(function, arg, depth)),
        Op::Handle | Op::ConstantLoad | Op::Compose | Op::Bitcast => depth > 0 && reads_only_such(),
        op => op.is_lanewise() && depth > 0 && reads_only_such(),
    }
}

fn differs_in_group(function: &Function, value: Operand, depth: u32) -> bool {
    let def = function.def(value);
    let differs = |arg| depth > 0 && differs_in_group(function, arg, depth - 1);
    match (def.op, function.args(def)) {
        (Op::Builtin, _) => def.imm != Builtin::GroupId as u32,
        (op, &[resource, ..]) if op.effect() == Effect::ResourceRead => {
            function.def(resource).flags.contains(Flags::WRITABLE)
        }
        (Op::Bitcast | Op::UToF | Op::SToF, &[arg]) => differs(arg),
        (Op::IAdd | Op::FAdd, &[a, b]) => {
            [(a, b), (b, a)].into_iter().any(|(a, b)| differs(a) && is_same_in_group(function, b, DEPTH))
        }
        _ => false,
    }
}

/// Makes a `BufferStore` or a `TexelStore`, and reports it if it is sure to be a race.
pub(super) fn store_shared(code: &mut Emitter, op: Op, args: [Operand; 4]) {
    let (function, interface) = (code.builder.function(), &code.module.interface);
    let is_by_all = interface.stage == Stage::Compute
        && !code.dialect.is_dxc
        && interface.properties.thread_group != [1; 3]
        && !code.flow.is_conditional()
        && !code.has_returned
        && code.builder.is_reachable();
    let handle = function.def(function.resource_handle(args[0]));
    if is_by_all
        && handle.op == Op::Handle
        && args[..3].iter().all(|&arg| is_same_in_group(function, arg, DEPTH))
        && differs_in_group(function, args[3], DEPTH)
    {
        let class = interface.resource(ResourceId(handle.imm)).class;
        let error = if class == ResourceClass::GroupShared { Error::SHARED_MEMORY_RACE } else { Error::UAV_RACE };
        code.messages.error(code.at, error);
    }
    code.builder.store(op, 0, 0, &args);
}
