//! The `STAT` chunk: instruction counts, and the stage settings that reflection reports.

use std::ops::{Index, IndexMut};

use crate::Result;
use crate::bytes::to_bytes;
use crate::container::Chunk;
use crate::sm4::{Category, File, Instruction, Interpolation, Opcode, Program, ProgramType, SystemName, control};

/// A word of the chunk, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Instructions,
    Temps,
    ImmediateConstants,
    Declarations,
    Float,
    Int,
    Uint,
    StaticFlow,
    DynamicFlow,
    Macros,
    TempArrayRegisters,
    ArrayInstructions,
    Cuts,
    Emits,
    Samples,
    Loads,
    Comparisons,
    Biases,
    Gradients,
    Moves,
    ConditionalMoves,
    Conversions,
    Bitwise,
    InputPrimitive,
    OutputTopology,
    MaxOutputVertices,
    Gathers,
    Lods,
    SampleFrequency,
    /// The chunk has this word and the later ones only from shader model 5 on.
    GsInstances,
    ControlPoints,
    TessOutput,
    TessPartitioning,
    TessDomain,
    Barriers,
    Atomics,
    Stores,
}

const LENGTH: usize = Statistic::Stores as usize + 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statistics {
    words: [u32; LENGTH],
    length: usize,
}

impl Index<Statistic> for Statistics {
    type Output = u32;

    fn index(&self, statistic: Statistic) -> &u32 {
        &self.words[statistic as usize]
    }
}

impl IndexMut<Statistic> for Statistics {
    fn index_mut(&mut self, statistic: Statistic) -> &mut u32 {
        &mut self.words[statistic as usize]
    }
}

impl Statistics {
    pub fn read(chunk: Chunk) -> Result<Self> {
        let mut out = Self { words: [0; LENGTH], length: LENGTH.min(chunk.data.len() / 4) };
        let mut reader = chunk.reader();
        for word in &mut out.words[..out.length] {
            *word = reader.u32()?;
        }
        Ok(out)
    }

    pub fn write(&self) -> Vec<u8> {
        to_bytes(&self.words[..self.length])
    }

    pub fn of(program: &Program) -> Self {
        let length = if program.version.major >= 5 { LENGTH } else { Statistic::GsInstances as usize };
        let mut out = Self { words: [0; LENGTH], length };
        for instruction in &program.instructions {
            if instruction.opcode.is_declaration() {
                out.declaration(instruction, program.version.program);
            } else {
                out.instruction(instruction);
            }
        }
        out
    }

    fn instruction(&mut self, instruction: &Instruction) {
        use Statistic::*;
        self[Instructions] += u32::from(instruction.opcode != Opcode::Label);
        let uses = |file: File| instruction.operands.iter().any(|operand| operand.file == file);
        let counter = match instruction.opcode.category() {
            Category::Declaration | Category::Other => return,
            Category::Load | Category::Store if uses(File::Shared) => return,
            Category::Mov if uses(File::IndexableTemp) => ArrayInstructions,
            Category::Float => Float,
            Category::Int => Int,
            Category::Uint => Uint,
            Category::Static => StaticFlow,
            Category::Dynamic => DynamicFlow,
            Category::Cut => Cuts,
            Category::Emit => Emits,
            Category::Sample => Samples,
            Category::Load => Loads,
            Category::Compare => Comparisons,
            Category::Bias => Biases,
            Category::Gradient => Gradients,
            Category::Mov => Moves,
            Category::MovC => ConditionalMoves,
            Category::Conversion => Conversions,
            Category::Gather => Gathers,
            Category::Lod => Lods,
            Category::Barrier => Barriers,
            Category::Atomic => Atomics,
            Category::Store => Stores,
        };
        self[counter] += 1;
    }

    fn declaration(&mut self, declaration: &Instruction, program: ProgramType) {
        use {Opcode::*, Statistic::*};
        let word = |index: usize| declaration.words.get(index).copied().unwrap_or(0);
        let field = declaration.field(6);
        match declaration.opcode {
            DclTemps => self[Temps] = self[Temps].max(word(0)),
            DclIndexableTemp => self[TempArrayRegisters] = self[TempArrayRegisters].saturating_add(word(1)),
            CustomData if declaration.is_custom(control::IMMEDIATE_CONSTANT_BUFFER) => {
                self[ImmediateConstants] += declaration.words.len() as u32 / 4;
            }
            CustomData if declaration.is_custom(control::MESSAGE) => self[Instructions] += 1,
            DclInput | DclInputSgv | DclInputSiv | DclOutput | DclOutputSgv | DclOutputSiv => self[Declarations] += 1,
            DclInputPs | DclInputPsSgv | DclInputPsSiv => {
                self[Declarations] += 1;
                let per_sample = field >= Interpolation::Sample as u32 || word(0) == SystemName::SampleIndex as u32;
                self[SampleFrequency] |= u32::from(per_sample);
            }
            DclInputPrimitive => self[InputPrimitive] = field,
            DclOutputTopology => self[OutputTopology] = field,
            DclMaxOutputVertices => self[MaxOutputVertices] = word(0),
            DclGsInstances => self[GsInstances] = word(0),
            DclInputControlPoints if program == ProgramType::Hull => {
                self[InputPrimitive] = crate::sm4::Primitive::PATCH_BASE + field;
            }
            DclInputControlPoints | DclOutputControlPoints => self[ControlPoints] = field,
            DclTessOutput => self[TessOutput] = field,
            DclTessPartitioning => self[TessPartitioning] = field,
            DclTessDomain => self[TessDomain] = field,
            _ => {}
        }
    }
}
