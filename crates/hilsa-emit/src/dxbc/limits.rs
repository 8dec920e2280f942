//! What each profile allows. A driver does not check, so the compiler must.

use hilsa_formats::sm4::{File, Instruction, Opcode, Operand};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    Builtin, Dimension, Element, InterpolationPoint, Op, Resource, ResourceClass, ResourceKind, Stage, SystemValue,
};
use rustc_hash::FxHashSet;

use super::Phase;
use super::select::Shader;
use crate::Result;
use crate::positions::{self, blame, blame_declaration};
use hilsa_ir::source::Span;

const MAX_REGISTERS: u32 = 4096;
const MAX_NESTING: u32 = 64;

pub(super) fn check<'a>(
    shader: &Shader,
    code: impl Iterator<Item = &'a Instruction>,
    phases: impl Iterator<Item = &'a Phase<'a>>,
) -> Result {
    let mut depth = 0;
    for inst in code {
        shader.check_instruction(inst).map_err(blame(Span::from_bits(inst.tag)))?;
        depth += u32::from(matches!(inst.opcode, Opcode::If | Opcode::Loop | Opcode::Switch));
        shader.at_most(3000, depth, MAX_NESTING, "levels of nested control flow")?;
        depth -= u32::from(matches!(inst.opcode, Opcode::EndIf | Opcode::EndLoop | Opcode::EndSwitch));
    }
    for phase in phases {
        let registers = phase.arrays.iter().fold(phase.temps, |sum, array| sum.saturating_add(array[1]));
        let is_array = |inst: &hilsa_ir::Inst| matches!(inst.op, Op::ArrayLoad | Op::ArrayStore);
        let blame_array = |error: Diagnostic| error.at_span(positions::find(shader.module, is_array));
        shader.at_most(4505, registers, MAX_REGISTERS, "temporary registers").map_err(blame_array)?;
    }
    shader.at_most(4600, shader.constants.len() as u32, MAX_REGISTERS, "rows of constant arrays")?;
    let resources = || shader.bindings.list.iter().map(|binding| shader.module.interface.resource(binding.resource));
    resources().try_for_each(|it| shader.check_resource(it).map_err(blame_declaration(&it.name)))?;
    let shared = resources().fold(0u32, |sum, resource| sum.saturating_add(resource.shared_size));
    shader
        .at_most(4586, shared, if shader.version.major < 5 { 16384 } else { 32768 }, "bytes of group-shared memory")
        .map_err(blame_declaration(resources().max_by_key(|it| it.shared_size).map_or("", |it| &it.name)))?;
    if shader.version.major < 5 {
        resources()
            .filter(|it| it.class == ResourceClass::GroupShared)
            .try_for_each(|it| shader.check_shared(it, shared).map_err(blame_declaration(&it.name)))?;
    }
    shader.check_counters()?;
    shader.check_pixel_signatures()?;
    shader.check_stage()
}

fn refusal(code: u16, message: &str) -> Diagnostic {
    Diagnostic::error(Code(code), message)
}

impl Shader<'_> {
    fn model(&self) -> (u8, u8) {
        (self.version.major, self.version.minor)
    }

    fn at_most(&self, code: u16, count: u32, most: u32, what: &str) -> Result {
        if count <= most {
            return Ok(());
        }
        Err(Diagnostic::error(Code(code), format!("the shader needs {count} {what}, but {} has {most}", self.version)))
    }

    fn require(&self, model: (u8, u8), what: impl std::fmt::Display) -> Result {
        if self.model() >= model {
            return Ok(());
        }
        let message = format!("{what} needs shader model {}.{}, but the profile is {}", model.0, model.1, self.version);
        Err(Diagnostic::error(Code(4532), message))
    }

    fn check_instruction(&self, inst: &Instruction) -> Result {
        use Opcode::*;
        let (opcode, stage) = (inst.opcode, self.module.interface.stage);
        let model = match opcode {
            LdRaw | LdStructured => (4, 0),
            StoreRaw | StoreStructured | Sync if stage == Stage::Compute => (4, 0),
            Lod | Gather4 | SamplePos | SampleInfo => (4, 1),
            _ if opcode >= HsDecls => (5, 0),
            LdMs if !inst.operands[3].is_immediate() => (4, 1),
            _ if inst.operands.iter().any(|it| it.file == File::InputCoverage) => (5, 0),
            _ => (4, 0),
        };
        self.require(model, format_args!("`{}`", opcode.name()))?;
        let is_own_element = |element: &Operand| element.file == File::ThreadIndexInGroup;
        let stores_shared = matches!(opcode, StoreRaw | StoreStructured) && inst.operands[0].file == File::Shared;
        if stores_shared && self.version.major < 5 && !is_own_element(&inst.operands[1]) {
            return Err(refusal(
                3668,
                "before shader model 5.0, a thread writes group-shared memory only at SV_GroupIndex",
            ));
        }
        let needs_pixels =
            matches!(opcode, Sample | SampleB | SampleC | SampleClS | SampleBClS | SampleCClS | Lod | Discard)
                || matches!(
                    opcode,
                    DerivRtx | DerivRty | DerivRtxCoarse | DerivRtyCoarse | DerivRtxFine | DerivRtyFine
                );
        if needs_pixels && stage != Stage::Pixel {
            return Err(Diagnostic::error(Code(4532), format!("`{}` works only in a pixel shader", opcode.name())));
        }
        Ok(())
    }

    fn check_resource(&self, resource: &Resource) -> Result {
        let (stage, name) = (self.module.interface.stage, &resource.name);
        let is_model_4 = self.version.major < 5;
        match resource.kind {
            ResourceKind::ConstantBuffer { size } => {
                self.at_most(4567, size / 16, MAX_REGISTERS, "rows in a constant buffer")?
            }
            ResourceKind::Structured { stride } if resource.class != ResourceClass::GroupShared => {
                self.at_most(4599, stride, 2048, "bytes in a structured buffer's element")?;
            }
            ResourceKind::Typed { dimension: Dimension::CubeArray, .. } => self.require((4, 1), "an array of cubes")?,
            ResourceKind::Typed { dimension, samples: 0, .. } if dimension.is_multisampled() => {
                self.require((4, 1), "a multisampled texture without a sample count")?;
            }
            _ => {}
        }
        let is_typed = matches!(resource.kind, ResourceKind::Typed { .. });
        if resource.class == ResourceClass::Uav && (stage != Stage::Compute || is_typed) {
            self.require((5, 0), format_args!("the writable resource `{name}`"))?;
        }
        let (code, most, what) = match resource.class {
            _ if self.version.has_ranges() => return Ok(()),
            ResourceClass::ConstantBuffer => (4567, 14, "constant buffer registers"),
            ResourceClass::Sampler => (4509, 16, "sampler registers"),
            ResourceClass::Srv => (4565, 128, "texture registers"),
            ResourceClass::Uav => (4509, if is_model_4 { 1 } else { 64 }, "UAV registers"),
            _ => return Ok(()),
        };
        if resource.space != 0 || resource.count == Resource::UNBOUNDED {
            self.require((5, 1), format_args!("the register space or unbounded size of `{name}`"))?;
        }
        let targets = self.module.interface.outputs.iter().filter(|output| output.system_value == SystemValue::Target);
        if resource.class == ResourceClass::Uav && resource.register < register_count(targets) {
            let message = format!("`{name}` is at u{}, which a render target takes", resource.register);
            return Err(Diagnostic::error(Code(4509), message));
        }
        self.at_most(code, resource.register.saturating_add(resource.count), most, what)
    }

    /// Shader model 4 has one array, with an element for each thread. `bytes` is all group-shared memory.
    fn check_shared(&self, resource: &Resource, bytes: u32) -> Result {
        let threads =
            self.module.interface.properties.thread_group.iter().fold(1u32, |all, &side| all.saturating_mul(side));
        match resource.kind {
            _ if resource.shared_size != bytes => {
                Err(refusal(4587, "before shader model 5.0, there can be only one group-shared variable"))
            }
            ResourceKind::Structured { stride } if stride.checked_mul(threads) == Some(bytes) => {
                let most = (16384 / threads.clamp(64, 1024).next_multiple_of(4)) / 16 * 16;
                self.at_most(4589, stride, most, "bytes of group-shared memory for each thread")
            }
            _ => {
                Err(refusal(4588, "before shader model 5.0, group-shared memory must have an element for each thread"))
            }
        }
    }

    fn check_counters(&self) -> Result {
        let counted = |op: Op| {
            let insts = self.module.functions.iter().flat_map(|it| it.insts().iter().map(move |inst| (it, inst)));
            insts
                .filter(move |(_, inst)| inst.op == op)
                .map(|(function, inst)| function.def(function.args(inst)[0]).imm)
        };
        if !self.bindings.list.iter().any(|binding| binding.counts) {
            return Ok(());
        }
        let raised: FxHashSet<u32> = counted(Op::CounterIncrement).collect();
        match counted(Op::CounterDecrement).find(|resource| raised.contains(resource)) {
            Some(_) => Err(refusal(4595, "a shader may increment a buffer's counter or decrement it, but not both")
                .at_span(positions::find(self.module, |inst| inst.op == Op::CounterDecrement))),
            None => Ok(()),
        }
    }

    fn check_pixel_signatures(&self) -> Result {
        use SystemValue::*;
        let interface = &self.module.interface;
        if interface.stage != Stage::Pixel {
            return Ok(());
        }
        for element in interface.inputs.iter().chain(&interface.outputs) {
            let model = match element.system_value {
                DepthGreaterEqual | DepthLessEqual | StencilRef => (5, 0),
                SampleIndex | Coverage => (4, 1),
                _ if element.interpolation_point == InterpolationPoint::Sample => (4, 1),
                _ => continue,
            };
            self.require(model, format_args!("`{}`, as it is declared,", element.semantic))
                .map_err(blame_declaration(&element.semantic_name()))?;
        }
        let writes =
            |values: &[SystemValue]| interface.outputs.iter().filter(|it| values.contains(&it.system_value)).count();
        let reads = |op, imm: u32| self.module.functions[0].insts().iter().any(|it| (it.op, it.imm) == (op, imm));
        let is_centred =
            |input: &Element| input.system_value == Position && input.interpolation_point == InterpolationPoint::Center;
        let reads_centre =
            || (0..).zip(&interface.inputs).any(|(index, it)| is_centred(it) && reads(Op::LoadInput, index));
        if writes(&[Depth, DepthGreaterEqual, DepthLessEqual]) > 1 {
            Err(refusal(3677, "a pixel shader has one depth output at most"))
        } else if writes(&[DepthGreaterEqual, DepthLessEqual]) > 0 && reads_centre() && !self.runs_for_each_sample() {
            Err(refusal(8000, "with a conservative depth output, SV_Position must be `centroid` or `sample`"))
        } else if [Builtin::InnerCoverage, Builtin::InputCoverage].into_iter().all(|it| reads(Op::Builtin, it as u32)) {
            Err(refusal(3720, "a shader cannot read both SV_Coverage and SV_InnerCoverage"))
        } else {
            Ok(())
        }
    }

    fn runs_for_each_sample(&self) -> bool {
        let mut inputs = self.module.interface.inputs.iter();
        inputs.any(|it| {
            it.system_value == SystemValue::SampleIndex || it.interpolation_point == InterpolationPoint::Sample
        })
    }

    fn check_stage(&self) -> Result {
        let interface = &self.module.interface;
        let (properties, is_4_0) = (&interface.properties, self.model() == (4, 0));
        let (inputs, outputs) = match interface.stage {
            Stage::Vertex if is_4_0 => (16, 16),
            Stage::Geometry if is_4_0 => (16, 32),
            Stage::Pixel => (32, 8),
            _ => (32, 32),
        };
        let signatures = [
            (4506, &interface.inputs, inputs, "input registers"),
            (4571, &interface.outputs, outputs, "output registers"),
            (4571, &interface.patch_constants, 32, "patch-constant registers"),
        ];
        for (code, elements, most, what) in signatures {
            self.at_most(code, register_count(elements.iter()), most, what).map_err(|error| {
                let first_beyond = elements.iter().find(|it| it.register >= Some(most));
                error.about(&first_beyond.map(Element::semantic_name).unwrap_or_default())
            })?;
        }
        if interface.stage == Stage::Geometry {
            let lanes = |stream| {
                interface.outputs.iter().filter(move |it| it.stream == stream).map(|it| u32::from(it.lanes)).sum()
            };
            let widest: u32 = (0..4).map(lanes).max().unwrap_or(0);
            self.at_most(8000, widest.saturating_mul(properties.max_output_vertices), 1024, "output values")?;
            if properties.instances.is_some() || interface.outputs.iter().any(|output| output.stream != 0) {
                self.require((5, 0), "a geometry shader with instances or several streams")?;
            }
        }
        let (threads, depth) = if self.version.major < 5 { (768, 1) } else { (1024, 64) };
        let count = properties.thread_group.iter().fold(1u32, |product, &side| product.saturating_mul(side));
        self.at_most(3655, count, threads, "threads in a group")?;
        self.at_most(3655, properties.thread_group[2], depth, "layers of threads in a group")?;
        self.at_most(4606, interface.interface_slots, if self.model() == (5, 0) { 253 } else { 0 }, "interface slots")
    }
}

fn register_count<'a>(elements: impl Iterator<Item = &'a Element>) -> u32 {
    elements.filter_map(|element| Some(element.register? + 1)).max().unwrap_or(0)
}
