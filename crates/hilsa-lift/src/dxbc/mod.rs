//! Shader model 4.0 to 5.1 bytecode to the IR.
//!
//! Tokens are decoded and lifted in one pass. Subroutines, interface methods and the instances of a hull shader's
//! phases are inlined by decoding their tokens again.

mod arithmetic;
mod control;
mod declarations;
mod doubles;
mod memory;
mod operands;
pub(crate) mod reflection;
mod resources;
mod signature;
mod textures;
mod varyings;

use hilsa_formats::container::{Container, Tag};
use hilsa_formats::sm4::{Decoder, Instruction, Opcode, ProgramType, Version};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Builder, Flags, Module, Stage};

use crate::registers::Registers;
use crate::{Result, malformed};
pub(crate) use reflection::{base_type, variable_class};

/// A module, which still has locals, and any warnings. With `reflect`, resources get their names and layouts.
pub fn lift(container: &Container, reflect: bool) -> Result<(Box<Module>, Vec<Diagnostic>)> {
    let code = container.code().ok_or_else(|| Diagnostic::bad_binary(0, "the container holds no shader"))?;
    let decoder = Decoder::new(code).map_err(malformed)?;
    let version = decoder.version();
    let mut module = Box::new(Module::new(stage(version.program)));
    module.interface.shader_model = (version.major, version.minor);
    module.interface.properties.ieee_strict = true;
    let varyings = varyings::Varyings::read(container, &mut module.interface)?;
    let mut lifter = Lifter {
        b: Builder::with_capacity(32 + code.data.len() / 12).simplifying(),
        module,
        version,
        offset: code.offset,
        warnings: Vec::new(),
        registers: Registers::default(),
        varyings,
        storage: declarations::Storage::default(),
        flow: control::Flow::default(),
    };
    lifter.program(decoder)?;
    lifter.check_properties()?;
    if let Some(chunk) = container.chunk(Tag::RDEF).filter(|_| reflect) {
        match hilsa_formats::rdef::Definitions::read(chunk) {
            Ok(definitions) => reflection::apply(&definitions, &mut lifter.module.interface),
            // Direct3D itself never reads this chunk, so a damaged one does not stop a shader from running.
            Err(error) => lifter.warn(Code::BAD_BINARY, &format!("the reflection data is ignored: {error}")),
        }
    }
    if let Some(chunk) = container.chunk(Tag::IFCE).filter(|_| reflect) {
        let classes = hilsa_formats::interfaces::Interfaces::read(chunk).map_err(malformed)?;
        reflection::apply_classes(&classes, &mut lifter.module.interface.linkage);
    }
    let last = lifter.module.add_function(lifter.b.finish()?);
    lifter.module.patch_constant = (version.program == ProgramType::Hull).then_some(last);
    Ok((lifter.module, lifter.warnings))
}

fn stage(program: ProgramType) -> Stage {
    match program {
        ProgramType::Pixel => Stage::Pixel,
        ProgramType::Vertex => Stage::Vertex,
        ProgramType::Geometry => Stage::Geometry,
        ProgramType::Hull => Stage::Hull,
        ProgramType::Domain => Stage::Domain,
        ProgramType::Compute => Stage::Compute,
    }
}

struct Lifter<'a> {
    b: Builder,
    module: Box<Module>,
    version: Version,
    /// Of the instruction in hand.
    offset: usize,
    warnings: Vec<Diagnostic>,
    registers: Registers,
    varyings: varyings::Varyings,
    storage: declarations::Storage,
    flow: control::Flow<'a>,
}

impl Lifter<'_> {
    #[cold]
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::bad_binary(self.offset, message)
    }

    fn warn(&mut self, code: Code, message: &str) {
        if !self.warnings.iter().any(|warning| warning.message == message) {
            self.warnings.push(Diagnostic::warning(code, message));
        }
    }

    fn require_stage(&self, inst: &Instruction, stages: &[Stage]) -> Result<()> {
        if stages.contains(&self.module.interface.stage) {
            return Ok(());
        }
        Err(self.error(format!("`{}` is not allowed in {}", inst.opcode.name(), self.version)))
    }

    /// Anything but a declaration or control flow.
    fn operation(&mut self, inst: &Instruction) -> Result<()> {
        use Opcode::*;
        let is_reduced = |operand: &hilsa_formats::sm4::Operand| operand.precision as u8 != 0;
        self.b.flags = Flags::empty();
        self.b.flags.set(Flags::PRECISE, inst.precise_mask() != 0);
        self.b.flags.set(Flags::MIN_PRECISION, inst.operands.first().is_some_and(is_reduced));
        if let Some(rule) = arithmetic::rule(inst.opcode) {
            return self.lanewise(inst, rule);
        }
        match inst.opcode {
            Nop | DebugBreak => Ok(()),
            DAdd | DMax | DMin | DMul | DDiv | DFma | DRcp | DMov | DMovC | DEq | DGe | DLt | DNe | DtoF | DtoI
            | DtoU | FtoD | ItoD | UtoD => self.double(inst),
            Sample | SampleB | SampleC | SampleCLz | SampleL | SampleD | SampleLS | SampleCLzS | SampleClS
            | SampleBClS | SampleDClS | SampleCClS | Gather4 | Gather4C | Gather4Po | Gather4PoC | Gather4S
            | Gather4CS | Gather4PoS | Gather4PoCS => self.sample(inst),
            Ld | LdMs | LdUavTyped | LdS | LdMsS | LdUavTypedS => self.texel_load(inst),
            Lod | ResInfo | BufInfo | SampleInfo | SamplePos => self.query(inst),
            LdRaw | LdStructured | LdRawS | LdStructuredS => self.buffer_load(inst),
            StoreRaw | StoreStructured => self.buffer_store(inst),
            StoreUavTyped => self.texel_store(inst),
            ImmAtomicAlloc | ImmAtomicConsume => self.counter(inst),
            Sync => self.sync(inst),
            Emit | Cut | EmitThenCut | EmitStream | CutStream | EmitThenCutStream => self.emit_or_cut(inst),
            EvalCentroid | EvalSampleIndex | EvalSnapped => self.evaluate(inst),
            Discard => {
                self.require_stage(inst, &[Stage::Pixel])?;
                self.condition(inst).map(|condition| self.b.demote_if(condition))
            }
            opcode => match memory::atomic_kind(opcode) {
                Some(kind) => self.atomic(inst, kind),
                None => self.compound(inst),
            },
        }
    }
}
