//! Moving a stage's outputs to where the next stage reads them.
#![warn(missing_docs)]

use super::fixed_function::FOG_REGISTER;
use super::{Result, Rewriter, remove_dead_code, rewrite_functions};
use crate::diagnostic::{Code, Diagnostic};
use crate::{ComponentType, Element, Module, Op, Stage, SystemValue};

/// Where a Direct3D 9 pixel shader reads `COLOR0`.
const DIFFUSE_REGISTER: u32 = 8;

/// One input of the next stage, and what feeds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Varying {
    /// An index into this stage's outputs. Without one the input is zero, or white if it is `COLOR0` before shader
    /// model 3.
    pub output: Option<usize>,
    /// The next stage's input register.
    pub register: u32,
    /// The lanes of that register.
    pub mask: u8,
}

impl Varying {
    /// The input in the lanes `mask` of `register`, fed by `output`.
    pub const fn new(output: Option<usize>, register: u32, mask: u8) -> Self {
        Self { output, register, mask }
    }

    /// Pairs inputs with outputs by semantic, as Direct3D 9 does.
    pub fn by_semantic(outputs: &[Element], inputs: &[Element]) -> Vec<Varying> {
        let link = |input: &Element| {
            let feeds = |it: &Element| {
                it.semantic.eq_ignore_ascii_case(&input.semantic) && it.semantic_index == input.semantic_index
            };
            Some(Varying {
                output: outputs.iter().position(feeds),
                register: input.register?,
                mask: input.register_mask(),
            })
        };
        inputs.iter().filter(|input| input.system_value == SystemValue::None).filter_map(link).collect()
    }
}

/// Outputs that are no system values and feed nothing are dropped, but for fog, which the next stage's fixed function
/// may read. The module must have been optimised.
pub fn link_outputs(module: &mut Module, varyings: &[Varying]) -> Result {
    let stage = module.interface.stage;
    if !matches!(stage, Stage::Vertex | Stage::Domain | Stage::Geometry) {
        return Ok(());
    }
    if varyings.iter().any(|varying| !(1..16).contains(&varying.mask)) {
        return Err(Diagnostic::error(Code::BAD_OPTION, "a varying has no lanes, or more than four"));
    }
    let old = std::mem::take(&mut module.interface.outputs);
    let is_fog = |element: &Element| element.register == Some(FOG_REGISTER) && element.semantic == "FOG";
    let feeds_fog = |varying: &Varying| varying.output.and_then(|index| old.get(index)).is_some_and(is_fog);
    let keeps_fog = !varyings.iter().any(|varying| varying.register == FOG_REGISTER || feeds_fog(varying));
    let is_kept = |element: &Element| {
        element.system_value != SystemValue::None || element.stream != 0 || keeps_fog && is_fog(element)
    };
    // For each new output, the old one that feeds it.
    let mut feeders: Vec<Option<usize>> = (0..old.len()).filter(|&index| is_kept(&old[index])).map(Some).collect();
    module.interface.outputs.extend(old.iter().filter(|element| is_kept(element)).cloned());
    for &Varying { output, register, mask } in varyings {
        let first_lane = mask.trailing_zeros() as u8;
        let (feeder, lanes) = (output.filter(|&index| index < old.len()), 8 - mask.leading_zeros() as u8 - first_lane);
        if feeder.is_none_or(|index| !is_kept(&old[index])) {
            let like = feeder.map_or_else(|| Element::new("", 0, ComponentType::Float, 4), |index| old[index].clone());
            module.interface.outputs.push(Element { register: Some(register), first_lane, lanes, ..like });
            feeders.push(feeder);
        }
    }
    rewrite_functions(module, "linking outputs", |module, function| {
        let mut rewriter = Rewriter::new(function);
        let new = || (0..).zip(&module.interface.outputs).zip(&feeders);
        for (id, inst) in function.iter() {
            if inst.op == Op::StoreOutput {
                let value = rewriter.args(id)[0];
                for ((index, element), _) in new().filter(|entry| *entry.1 == Some(inst.imm as usize)) {
                    let mask = inst.mask & element.ty().lane_mask();
                    if mask != 0 {
                        rewriter.builder.store(
                            Op::StoreOutput,
                            index,
                            mask,
                            &[value.truncate(mask.count_ones() as usize)],
                        );
                    }
                }
                continue;
            }
            if inst.op == if stage == Stage::Geometry { Op::EmitVertex } else { Op::Return } {
                for ((index, element), _) in new().filter(|entry| entry.1.is_none()) {
                    let is_white = module.interface.shader_model.0 < 3 && element.register == Some(DIFFUSE_REGISTER);
                    let value = rewriter.builder.float(element.ty(), if is_white { 1.0 } else { 0.0 });
                    rewriter.builder.store(Op::StoreOutput, index, element.ty().lane_mask(), &[value]);
                }
            }
            rewriter.copy(id);
        }
        rewriter.finish()
    })?;
    remove_dead_code(module)
}
