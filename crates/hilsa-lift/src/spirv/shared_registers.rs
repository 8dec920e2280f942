//! Taking apart the variables in which Hilsa's own SPIR-V passes several elements, or a narrow one.
//!
//! With debug names, such a variable lists them: `out.var.UV0:xy:float,ID0:z:uint`. Each becomes an element again, so
//! that a module can be compared with the shader that it came from.

use crate::Result;
use hilsa_ir::passes::{Rewriter, rewrite_functions};
use hilsa_ir::{ComponentType, Element, Inst, Interpolation, Module, Op, Operand};
use std::ops::Range;

/// A semantic and its index.
pub(super) fn parse_semantic(name: &str) -> (String, u32) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem.into(), name[stem.len()..].parse().unwrap_or(0))
}

/// `None` unless the element is a whole register whose semantic is a list of parts that lie side by side.
fn parts(whole: &Element) -> Option<Vec<Element>> {
    let mut taken = 0;
    let part = |text: &str| {
        let [name, lanes, kind] = text.split(':').collect::<Vec<_>>()[..] else { return None };
        let (semantic, semantic_index) = parse_semantic(name);
        let first_lane = "xyzw".find(lanes).filter(|_| !lanes.is_empty())? as u8;
        let component_type = if kind == "float" { ComponentType::Float } else { ComponentType::Uint };
        let interpolation = if kind == "float" { whole.interpolation } else { Interpolation::Flat };
        let lanes = lanes.len() as u8;
        let part = whole
            .clone()
            .with_semantic(semantic)
            .with_semantic_index(semantic_index)
            .with_component_type(component_type)
            .with_first_lane(first_lane)
            .with_lanes(lanes)
            .with_interpolation(interpolation);
        let is_free = taken & part.register_mask() == 0;
        taken |= part.register_mask();
        is_free.then_some(part)
    };
    (whole.lanes == 4 && whole.ty().bits() == 128).then(|| whole.semantic.split(',').map(part).collect())?
}

/// Splits a signature's elements, and gives for each old one the new ones that stand for it.
fn split_signature(signature: &mut Vec<Element>) -> Vec<(Element, Range<usize>)> {
    let old = std::mem::take(signature);
    let split = |whole: Element| {
        let first = signature.len();
        signature.extend(parts(&whole).unwrap_or_else(|| vec![whole.clone()]));
        (whole, first..signature.len())
    };
    old.into_iter().map(split).collect()
}

pub(super) fn split(module: &mut Module) -> Result<()> {
    let interface = &mut module.interface;
    let signatures = [&mut interface.inputs, &mut interface.outputs, &mut interface.patch_constants];
    if signatures.iter().all(|signature| signature.iter().all(|element| parts(element).is_none())) {
        return Ok(());
    }
    let maps = signatures.map(split_signature);
    rewrite_functions(module, "splitting shared registers", |module, function| {
        let (interface, mut rewriter) = (&module.interface, Rewriter::new(function));
        for (id, inst) in function.iter() {
            let (map, signature) = match inst.op {
                Op::LoadInput | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => (&maps[0], &interface.inputs),
                Op::LoadOutput | Op::StoreOutput => (&maps[1], &interface.outputs),
                Op::LoadPatch | Op::StorePatch => (&maps[2], &interface.patch_constants),
                _ => {
                    rewriter.copy(id);
                    continue;
                }
            };
            let ((whole, range), args) = (&map[inst.imm as usize], rewriter.args(id));
            let b = &mut rewriter.builder;
            if signature[range.start] == *whole {
                let value = b.emit(inst.with_imm(range.start as u32), &args);
                rewriter.define(id, value);
                continue;
            }
            let parts = range.clone().map(|index| (index as u32, &signature[index]));
            let lanes_of = |part: &Element| usize::from(part.first_lane)..usize::from(part.first_lane + part.lanes);
            if matches!(inst.op, Op::StoreOutput | Op::StorePatch) {
                // The lifter stores a located variable whole.
                for (index, part) in parts {
                    let value = b.bitcast(args[0].swizzle(lanes_of(part)), part.ty().scalar());
                    b.store(inst.op, index, part.ty().lane_mask(), &[value]);
                }
                continue;
            }
            let mut lanes: [Operand; 4] = [b.zero(inst.ty.with_lanes(1)); 4];
            for (index, part) in parts {
                let value = b.emit(Inst::new(inst.op, part.ty()).with_imm(index), &args);
                let value = b.bitcast(value, inst.ty.scalar());
                lanes_of(part).enumerate().for_each(|(own, lane)| lanes[lane] = value.lane(own));
            }
            let value = b.compose(&lanes);
            rewriter.define(id, value);
        }
        rewriter.finish()
    })
}
