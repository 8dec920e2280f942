//! Level 9 shaders: shader model 4 bytecode beside a Direct3D 9 program that the runtime feeds from the same buffers.

use hilsa_formats::container::{self, Tag};
use hilsa_formats::d3d9::File;
use hilsa_formats::d3d9::level9::{self, Conversion, Level9, LoopCount, Rows};
use hilsa_formats::features::Features;
use hilsa_ir::{BaseType, CompactSort, Interface, Module, Op, ResourceId, ResourceKind, Sampling};
use std::collections::BTreeSet;

use super::encode::{self, Registers, uniform_key};
use super::select::{Code, NO_BUFFER};
use super::uniforms::Word;
use super::{Profile, limits};
use crate::dxbc::{self, DxbcOptions};
use crate::{Result, vec4};

/// A signed container. The module must have been optimised.
pub fn emit_level9(
    module: &mut Module,
    profile: &Profile,
    options: &DxbcOptions,
) -> Result<(Vec<u8>, Vec<hilsa_formats::lines::Line>)> {
    let mut legacy = module.clone();
    super::legalize(&mut legacy, profile, options.flags)?;
    let chunk = super::fit(&mut legacy, profile, |interface, code| program(interface, code, profile))?;
    let (mut chunks, lines) = dxbc::chunks(module, options)?;
    chunks.insert(0, (Tag::AON9, chunk.write()));
    let function = &module.functions[0];
    let mut samples = function.insts().iter().filter(|inst| matches!(inst.op, Op::Sample | Op::SampleLevel));
    if samples.any(|inst| Sampling::from_args(function.args(inst)).comparand.is_some()) {
        chunks.retain(|chunk| chunk.0 != Tag::SFI0);
        chunks.push((Tag::SFI0, Features::LEVEL_9_COMPARISON_FILTERING.write()));
    }
    Ok((container::write(&chunks), lines))
}

fn program(interface: &Interface, code: &Code, profile: &Profile) -> Result<Level9> {
    limits::at_most(4510, code.samplers.len() as u32, profile.samplers, "samplers", profile)?;
    let mut pairs: Vec<_> = code.samplers.iter().map(|it| (it.sampler.0, it.texture.0)).collect();
    pairs.compact_sort();
    let target =
        |it: &super::textures::Sampler| pairs.partition_point(|&pair| pair < (it.sampler.0, it.texture.0)) as u32;
    let mut registers = Registers { samplers: code.samplers.iter().map(target).collect(), ..Registers::default() };
    let register = |id| interface.resource(ResourceId(id)).register as u8;
    let samplers = (0..).zip(&pairs).map(|(target, &(sampler, texture))| level9::Sampler {
        texture: register(texture),
        sampler: register(sampler),
        target,
    });
    let (rows, loop_counts) =
        (map_rows(interface, code, &mut registers), map_loop_counts(interface, code, &mut registers));
    let position_offset = (!profile.is_pixel()).then_some(0);
    let program = encode::encode(interface, code, &registers, profile)?;
    Ok(Level9 { rows, loop_counts, samplers: samplers.collect(), position_offset, program })
}

fn conversions(interface: &Interface, buffer: ResourceId, row: u32) -> [Conversion; 4] {
    [0, 1, 2, 3].map(|lane| match (Word { buffer, row, lane }).base(interface) {
        BaseType::Bool => Conversion::Bool,
        BaseType::Int | BaseType::Min16Int | BaseType::Min12Int => Conversion::Int,
        BaseType::Uint | BaseType::Min16Uint => Conversion::Uint,
        _ => Conversion::Float,
    })
}

/// Gives each row that the code may read a float register, in order.
fn map_rows(interface: &Interface, code: &Code, registers: &mut Registers) -> Vec<Rows> {
    let mut wanted = BTreeSet::new();
    for operand in code.program.insts.iter().flat_map(|inst| &inst.operands) {
        let Some((File::Constant, [row, buffer, _])) = uniform_key(operand).filter(|key| key.1[1] != NO_BUFFER) else {
            continue;
        };
        let resource = interface.resource(ResourceId(buffer));
        let mut reach = row..row.saturating_add(1);
        if let (vec4::File::Memory(_), ResourceKind::ConstantBuffer { size }) = (operand.file, resource.kind) {
            // The index may also hold the variable's offset, so every array that is used is in reach.
            let arrays = resource
                .variables
                .iter()
                .filter(|it| it.used && it.size > 16)
                .map(|it| it.offset / 16..(it.offset + it.size).div_ceil(16));
            let all = arrays.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..size / 16);
            reach = reach.start.min(all.start)..reach.end.max(all.end);
        }
        wanted.extend(reach.take(4096).map(|row| (resource.register, row, buffer)));
    }
    let first = u32::from(interface.stage == hilsa_ir::Stage::Vertex);
    registers.uniforms.extend((first != 0).then_some(((File::Constant, [0, NO_BUFFER, 0]), 0)));
    registers.taken[0] = vec![true; first as usize + wanted.len()];
    let mut runs: Vec<Rows> = Vec::new();
    for (target, (number, row, buffer)) in (first..).zip(wanted) {
        registers.uniforms.insert((File::Constant, [row, buffer, 0]), target);
        let new = Rows {
            buffer: number as u16,
            first: row as u16,
            count: 1,
            target: target as u16,
            conversions: conversions(interface, ResourceId(buffer), row),
        };
        match runs.last_mut() {
            Some(last)
                if (last.buffer, last.first.wrapping_add(last.count), last.conversions)
                    == (new.buffer, new.first, new.conversions) =>
            {
                last.count += 1
            }
            _ => runs.push(new),
        }
    }
    runs
}

fn map_loop_counts(interface: &Interface, code: &Code, registers: &mut Registers) -> Vec<LoopCount> {
    let keys = code.program.insts.iter().flat_map(|inst| &inst.operands).filter_map(uniform_key);
    let mut words = BTreeSet::new();
    words.extend(keys.filter(|key| key.0 == File::Integer).map(|key| key.1));
    registers.taken[1] = vec![true; words.len()];
    let map = |(target, key @ [row, buffer, lane]): (u32, [u32; 3])| {
        registers.uniforms.insert((File::Integer, key), target);
        LoopCount {
            buffer: interface.resources[buffer as usize].register as u16,
            row: row as u16,
            component: lane as u16,
            target: target as u16,
        }
    };
    (0..).zip(words).map(map).collect()
}
