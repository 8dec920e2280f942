//! Writing the text form.

use crate::{Constant, Function, Inst, InstId, MemoryType, Module, Op, Operand, Scalar, Type};
use std::fmt::{self, Write};

/// Deeper regions are not indented further, so that the text stays linear in the code.
const MAX_INDENT: usize = 40;

pub fn print(module: &Module) -> String {
    let mut text = String::new();
    // Writing to a string cannot fail.
    _ = write_module(&mut text, module);
    text
}

fn write_module(out: &mut String, module: &Module) -> fmt::Result {
    let interface = &module.interface;
    let signatures =
        [("input", &interface.inputs), ("output", &interface.outputs), ("patch", &interface.patch_constants)];
    for (word, elements) in signatures {
        for element in elements {
            writeln!(out, "{word} {} {} {}", element.semantic, element.semantic_index, element.ty())?;
        }
    }
    for (index, resource) in interface.resources.iter().enumerate() {
        let (name, class, register, kind) = (&resource.name, resource.class, resource.register, resource.kind);
        writeln!(out, "; resource {index} {name:?}: {class:?} {register}, space {}, {kind:?}", resource.space)?;
    }
    module.types.all().iter().try_for_each(|ty| write_memory_type(out, ty))?;
    interface.formats.iter().try_for_each(|format| writeln!(out, "; format {format:?}"))?;
    module.locals.iter().try_for_each(|ty| writeln!(out, "local {ty}"))?;
    for array in &module.arrays {
        write!(out, "array {} {}", array.element, array.length)?;
        array.contents.iter().flatten().try_for_each(|value| write_constant(out, value))?;
        out.push('\n');
    }
    module.functions.iter().try_for_each(|function| write_function(out, function))
}

fn write_memory_type(out: &mut String, ty: &MemoryType) -> fmt::Result {
    match ty {
        MemoryType::Vector(vector) => writeln!(out, "type {}", vector.ty()),
        MemoryType::Matrix { vector, count, stride, .. } => {
            writeln!(out, "type matrix {} {count} {stride}", vector.ty())
        }
        MemoryType::Array { element, length, stride } => {
            writeln!(out, "type array {} {} {stride}", element.0, length.map_or("_".into(), |it| it.to_string()))
        }
        MemoryType::Struct { members, .. } => {
            writeln!(
                out,
                "type struct{}",
                String::from_iter(members.iter().map(|it| format!(" {}@{}", it.ty.0, it.offset)))
            )
        }
        MemoryType::Empty => writeln!(out, "type struct"),
    }
}

fn write_function(out: &mut String, function: &Function) -> fmt::Result {
    out.push_str("function\n");
    let mut depth = 1;
    for (id, inst) in function.iter().filter(|(_, inst)| !matches!(inst.op, Op::Nop | Op::Const)) {
        let indent = depth - usize::from(matches!(inst.op, Op::Else | Op::Case | Op::End));
        write!(out, "{:1$}", "", 2 * indent.min(MAX_INDENT))?;
        write_inst(out, function, id, inst)?;
        depth = (depth + usize::from(inst.op.opens_region()) - usize::from(inst.op == Op::End)).max(1);
    }
    Ok(())
}

fn write_inst(out: &mut String, function: &Function, id: InstId, inst: &Inst) -> fmt::Result {
    if inst.ty != Type::VOID {
        write!(out, "%{} = {} {}", id.0, inst.op.name(), inst.ty)?;
    } else if inst.op.opens_region() {
        write!(out, "%{} = {}", id.0, inst.op.name())?;
    } else {
        out.push_str(inst.op.name());
    }
    if matches!(inst.op, Op::Exit | Op::Continue) {
        write!(out, " @{}", inst.imm)?;
    } else if inst.imm != 0 && inst.op.effect() != crate::Effect::Marker {
        write!(out, " #{}", inst.imm)?;
    }
    if inst.mask != 0 {
        write!(out, " /{}", inst.mask)?;
    }
    inst.flags.iter_names().try_for_each(|(name, _)| write!(out, " !{}", name.to_lowercase()))?;
    function.args(inst).iter().try_for_each(|&arg| write_operand(out, function, arg))?;
    writeln!(out)
}

fn write_operand(out: &mut String, function: &Function, operand: Operand) -> fmt::Result {
    match function.constant(operand) {
        Some(value) => write_constant(out, &value),
        None if operand.is_in_order() && operand.lanes() == function.def(operand).ty.lanes() => {
            write!(out, " %{}", operand.inst().0)
        }
        None => write!(out, " {operand:?}"),
    }
}

fn write_constant(out: &mut String, value: &Constant) -> fmt::Result {
    let scalar = value.ty.scalar();
    let lanes = value.lanes().iter().enumerate().map(|(lane, bits)| match scalar {
        _ if scalar.is_float() && !value.as_float(lane).is_finite() => format!("{bits:#x}"),
        Scalar::F64 => format!("{:?}", value.as_float(lane)),
        Scalar::F16 | Scalar::F32 => format!("{:?}", value.as_float(lane) as f32),
        _ => bits.to_string(),
    });
    write!(out, " {}({})", scalar.name(), lanes.collect::<Vec<_>>().join(" "))
}
