//! Pairing the resources of two shaders whose compilers chose different registers.

use hilsa_ir::passes::{Rewriter, rewrite_functions};
use hilsa_ir::{Atomic, Inst, Interface, Module, Op, Resource, ResourceClass, Type};

/// In SPIR-V from DXC or Hilsa, a buffer's counter is a buffer of its own, whose name starts so.
const COUNTER: &str = "counter.var.";

/// Moves each resource of `second` to the register of its namesake in `first`, and the others out of the way.
pub(super) fn pair_by_name(first: &Interface, second: &mut Module) -> Result<(), hilsa::Diagnostic> {
    restore_counters(second)?;
    let own = second.interface.resources.clone();
    for resource in second.interface.resources.iter_mut().filter(|it| it.class != ResourceClass::GroupShared) {
        let (stem, element) = stem_and_element(resource);
        // SPIR-V tells only whether a buffer is written, and not its class.
        let namesakes = first.resources.iter().filter(|other| stem_and_element(other).0 == stem);
        // FXC allows constant buffers of one name, which then pair in order.
        let rank = |all: &[Resource], it: &Resource| {
            all.iter()
                .filter(|other| (&other.name, other.class) == (&it.name, it.class) && other.register < it.register)
                .count()
        };
        let own_rank = rank(&own, resource);
        match namesakes.min_by_key(|other| (other.class != resource.class, rank(&first.resources, other) != own_rank)) {
            Some(other) => {
                (resource.class, resource.space) = (other.class, other.space);
                resource.register = other.register.wrapping_sub(stem_and_element(other).1).wrapping_add(element);
            }
            None if resource.name.is_empty() || first.resources.iter().any(|it| it.name.is_empty()) => {}
            None => resource.space = !resource.space,
        }
    }
    Ok(())
}

/// Before shader model 5.1 each element of an array is declared by itself, as `name[3]`.
fn stem_and_element(resource: &Resource) -> (String, u32) {
    let label = resource.label();
    let name = label.strip_prefix(COUNTER).unwrap_or(&label);
    let split = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
    split.and_then(|(stem, element)| Some((stem.to_owned(), element.parse().ok()?))).unwrap_or((name.into(), 0))
}

fn restore_counters(module: &mut Module) -> Result<(), hilsa::Diagnostic> {
    rewrite_functions(module, "restoring counters", |module, function| {
        let step = |inst: &Inst| {
            let args = Some(function.args(inst)).filter(|_| inst.op == Op::Atomic && inst.imm == Atomic::Add as u32)?;
            let resource = module.interface.resources.get(function.def(args[0]).imm as usize)?;
            function.constant_u32(args[3]).filter(|_| resource.name.starts_with(COUNTER))
        };
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            let (op, to_old_value) = match step(inst) {
                Some(1) => (Op::CounterIncrement, 0),
                Some(u32::MAX) => (Op::CounterDecrement, 1),
                _ => {
                    rewriter.copy(id);
                    continue;
                }
            };
            let buffer = rewriter.args(id)[0];
            let value = rewriter.builder.emit(Inst::new(op, Type::U32), &[buffer]);
            let old = rewriter.builder.binary_int(Op::IAdd, value, to_old_value);
            rewriter.define(id, old);
        }
        rewriter.finish()
    })
}
