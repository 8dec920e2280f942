//! Shader model 1.1 to 3.0 bytecode to the IR.
//!
//! The float, integer and boolean constants become constant buffers 0, 1 and 2, with a row for each register. Each
//! sampler becomes a sampler and a texture of its number. The uniforms of a preshader are constant buffer 3.
#![warn(missing_docs)]

mod arithmetic;
mod constants;
mod control;
mod operands;
mod preshader;
mod reflection;
mod textures;
mod varyings;

pub use varyings::check_outputs_link;

use hilsa_formats::d3d9::{self, Decoder, Instruction, Opcode, Version, ctab};
use hilsa_formats::effect::Expression;
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Builder, Dimension, Module, Parameter, Stage};

use crate::registers::Registers;
use crate::{Result, malformed};

/// What Direct3D 9 keeps outside the shader for one sampler.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureStage {
    /// The texture's shape in shader model 1, which does not declare it. By default it is 2D, or a cube where the
    /// instruction makes a direction.
    pub dimension: Option<Dimension>,
    /// The texture holds depths, which are compared with the coordinate's z.
    pub shadow: bool,
    /// `D3DTTFF_PROJECTED`, for `ps_1_1` to `ps_1_3`: the coordinate is divided by its w.
    pub projected: bool,
    /// `D3DTSS_BUMPENVMAT00`, `01`, `10` and `11`.
    pub bump_matrix: Parameter<[f32; 4]>,
    /// `D3DTSS_BUMPENVLSCALE`
    pub luminance_scale: Parameter<f32>,
    /// `D3DTSS_BUMPENVLOFFSET`
    pub luminance_offset: Parameter<f32>,
}

impl Default for TextureStage {
    fn default() -> Self {
        Self {
            dimension: None,
            shadow: false,
            projected: false,
            bump_matrix: Parameter::Constant([0.0; 4]),
            luminance_scale: Parameter::Constant(0.0),
            luminance_offset: Parameter::Constant(0.0),
        }
    }
}

/// Options for Direct3D 9 bytecode as input.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct D3d9Options {
    /// Lets zero times infinity be NaN, which is faster. Direct3D 9 programs expect 0.
    pub ieee_products: bool,
    /// Keeps shader model 3's varyings at their own registers, as vkd3d does, rather than at those of their semantics.
    pub declared_registers: bool,
    /// Leaves a preshader's registers for the caller to fill, as an effect's runtime does.
    pub skip_preshader: bool,
    /// By sampler. Those past the end have the defaults.
    pub stages: Vec<TextureStage>,
}

/// A module, which still has locals, and any warnings. With `reflect`, constants get their names and layouts.
pub fn lift(bytes: &[u8], options: &D3d9Options, reflect: bool) -> Result<(Box<Module>, Vec<Diagnostic>)> {
    let mut decoder = Decoder::new(bytes, 0).map_err(malformed)?;
    decoder.skips_comments = true;
    let code = decoder.read_all().map_err(malformed)?;
    let version = decoder.version();
    let mut module = Box::new(Module::new(if version.is_pixel { Stage::Pixel } else { Stage::Vertex }));
    module.interface.shader_model = version.model();
    let mut lifter = Lifter {
        b: Builder::with_capacity(24 + 5 * code.len()).simplifying(),
        module,
        version,
        options,
        code: &code,
        offset: 0,
        bytes,
        registers: Registers::default(),
        constants: constants::Constants::default(),
        varyings: varyings::Varyings::default(),
        samplers: textures::Samplers::default(),
        flow: control::Flow::default(),
    };
    let preshader = if options.skip_preshader { None } else { Expression::preshader_of(bytes).map_err(malformed)? };
    let table = (reflect || preshader.is_some()).then(|| d3d9::find_comment(bytes, ctab::NAME));
    let table = table.flatten().map(ctab::ConstantTable::read);
    if let Some(preshader) = &preshader {
        let constants = table.iter().flatten().flat_map(|table| &table.constants);
        let registers = |it: &ctab::Constant| it.register.into()..u32::from(it.register) + u32::from(it.count);
        lifter.constants.uniforms = constants.filter(|it| it.set == ctab::RegisterSet::Float).map(registers).collect();
        lifter.preshader(preshader)?;
    }
    for (register, values) in d3d9::promises::read(bytes) {
        lifter.define(register, &values)?;
    }
    lifter.program()?;
    let Lifter { b, mut module, .. } = lifter;
    module.add_function(b.finish()?);
    let mut warnings = Vec::new();
    match table.filter(|_| reflect) {
        Some(Ok(table)) => reflection::apply(&table, &preshader.unwrap_or_default().inputs, &mut module.interface),
        // Direct3D itself never reads the table, so a damaged one does not stop a shader from running.
        Some(Err(error)) => {
            warnings.push(Diagnostic::warning(Code::BAD_BINARY, format!("the constant table is ignored: {error}")))
        }
        None => {}
    }
    Ok((module, warnings))
}

struct Lifter<'a> {
    b: Builder,
    module: Box<Module>,
    version: Version,
    options: &'a D3d9Options,
    /// Each instruction and its offset.
    code: &'a [(usize, Instruction)],
    /// Of the instruction in hand.
    offset: usize,
    bytes: &'a [u8],
    registers: Registers,
    constants: constants::Constants,
    varyings: varyings::Varyings,
    samplers: textures::Samplers,
    flow: control::Flow,
}

impl Lifter<'_> {
    #[cold]
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::bad_binary(self.offset, message)
    }

    fn program(&mut self) -> Result<()> {
        for (index, (offset, inst)) in self.code.iter().enumerate() {
            self.offset = *offset;
            match (inst.opcode, inst.destination) {
                (Opcode::Def | Opcode::DefI | Opcode::DefB, Some(to)) => self.define(to.register, &inst.words)?,
                (Opcode::Dcl, Some(to)) if to.register.file == d3d9::File::Sampler => self.declare_sampler(inst, to)?,
                (Opcode::Dcl, Some(to)) => self.declare_varying(inst, to)?,
                (Opcode::Label, _) => _ = self.flow.labels.insert(inst.sources[0].register.number, index + 1),
                _ => {}
            }
        }
        self.subroutine(0)?;
        self.store_outputs();
        Ok(())
    }
}
