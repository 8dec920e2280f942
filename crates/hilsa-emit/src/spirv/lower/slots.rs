//! Resources that a class instance chooses at run time: each use becomes a switch over the registers that could be meant.

use super::Result;
use hilsa_ir::passes::{Rewriter, rewrite_functions};
use hilsa_ir::{
    Builder, Hint, Inst, Interface, Module, Op, Operand, Resource, ResourceClass, ResourceId, ResourceKind, Type,
};
use smallvec::SmallVec;

pub(super) fn resolve(module: &mut Module) -> Result {
    rewrite_functions(module, "resolving the resources of class instances", |module, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            if function.args(inst).iter().any(|&arg| function.def(arg).op == Op::SlotHandle) {
                let mut args = rewriter.args(id);
                let value = choose(&mut rewriter.builder, &module.interface, inst, &mut args);
                rewriter.define(id, value);
            } else {
                rewriter.copy(id);
            }
        }
        rewriter.finish()
    })
}

fn is_like(resource: &Resource, template: &Resource) -> bool {
    let shape = |resource: &Resource| match resource.kind {
        ResourceKind::Typed { dimension, component_type, .. } => {
            Some(ResourceKind::Typed { dimension, component_type, lanes: 0, samples: 0 })
        }
        kind => (resource.class != ResourceClass::ConstantBuffer).then_some(kind),
    };
    (resource.class, resource.space, shape(resource)) == (template.class, template.space, shape(template))
}

/// Builds `inst` once for each resource that its first open handle could be.
fn choose(b: &mut Builder, interface: &Interface, inst: &Inst, args: &mut SmallVec<[Operand; 8]>) -> Operand {
    let Some(open) = args.iter().position(|&arg| b.function().def(arg).op == Op::SlotHandle) else {
        return b.emit(*inst, args);
    };
    let slot = args[open];
    let def = *b.function().def(slot);
    let (register, template) = (b.function().args(&def)[0], &interface.resources[def.imm as usize]);
    let region = b.begin_switch(register, Hint::None);
    let mut taken = Vec::new();
    for (index, resource) in interface.resources.iter().enumerate().filter(|(_, it)| is_like(it, template)) {
        let registers = (0..resource.count.min(128)).map(|element| resource.register.saturating_add(element));
        let labels: Vec<u32> = registers.filter(|register| !taken.contains(register)).collect();
        if labels.is_empty() {
            continue;
        }
        b.begin_case(&labels, false);
        taken.extend(labels);
        let element = if resource.count == 1 {
            Operand::NONE
        } else {
            b.binary_int(Op::ISub, register, resource.register.into())
        };
        args[open] = b.handle(interface, ResourceId(index as u32), element, false);
        let value = choose(b, interface, inst, args);
        b.exit_with(region, value.get().as_slice());
    }
    args[open] = slot;
    b.begin_case(&[], true);
    let zero = (inst.ty != Type::VOID).then(|| b.zero(inst.ty));
    b.exit_with(region, zero.as_slice());
    b.end().first().copied().or(zero).unwrap_or_default()
}
