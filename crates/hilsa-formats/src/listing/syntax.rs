//! What follows each mnemonic in a listing. The printer and the assembler both work from this.

use crate::sm4::{
    Dimension, Interpolation, Opcode, SamplerMode, SystemName, TessDomain, TessOutput, TessPartitioning, Topology,
    control,
};

pub(crate) type Names = &'static [(u32, &'static str)];

pub(crate) fn name_of(names: Names, code: u32) -> &'static str {
    names.iter().find(|entry| entry.0 == code).map_or("???", |entry| entry.1)
}

#[derive(Clone, Copy)]
pub(crate) enum Piece {
    Text(&'static str),
    /// The next operand.
    Operand,
    /// Every operand, with commas between.
    Operands,
    /// The next word, in decimal.
    Word,
    /// The next word, as a float.
    FloatWord,
    /// The next word, by name.
    NamedWord(Names),
    /// The next word, as four return types.
    ReturnTypes,
    /// Shader model 5.1 only: the next word, as a register space.
    Space,
    /// Shader model 5.1 only: the next word, in brackets.
    RangeSize,
    /// The field of the opcode token, so many bits wide, by name.
    Field(u32, Names),
    /// The field of the opcode token, in decimal.
    Count,
    InputPrimitive,
    /// In parentheses, for a multisampled texture only.
    SampleCount,
    /// Text that appears when a control bit is set.
    Flag(u32, &'static str),
    /// The names of the control bits that are set, with bars between.
    FlagList(Names),
    /// Saturation, offsets, the resource's type and precise components.
    Modifiers,
    Condition,
    /// A function table's count and bodies.
    Bodies,
    /// An interface's array length, call sites and tables.
    Tables,
    /// The operand and call site of `fcall`.
    CallSite,
}

const GLOBAL_FLAGS: Names = &[
    (control::REFACTORING_ALLOWED, "refactoringAllowed"),
    (control::DOUBLES, "enableDoublePrecisionFloatOps"),
    (control::RAW_AND_STRUCTURED_BUFFERS, "enableRawAndStructuredBuffers"),
    (control::EARLY_DEPTH_STENCIL, "forceEarlyDepthStencil"),
    (control::SKIP_OPTIMIZATION, "skipOptimization"),
    (control::MIN_PRECISION, "enableMinimumPrecision"),
    (control::DOUBLE_EXTENSIONS, "enable11_1DoubleExtensions"),
    (control::SHADER_EXTENSIONS, "enable11_1ShaderExtensions"),
    (control::ALL_RESOURCES_BOUND, "allResourcesBound"),
];

pub(crate) fn pieces(opcode: Opcode) -> &'static [Piece] {
    use {Opcode::*, Piece::*};
    const GAP: Piece = Text(" ");
    const COMMA: Piece = Text(", ");
    const DIMENSION: Piece = Field(5, Dimension::NAMES);
    const INTERPOLATION: Piece = Field(4, Interpolation::NAMES);
    const SYSTEM_VALUE: Piece = NamedWord(SystemName::NAMES);
    const ACCESS: Piece = Field(1, &[(0, "immediateIndexed"), (1, "dynamicIndexed")]);
    const COHERENT: Piece = Flag(control::GLOBALLY_COHERENT, "_glc");
    const ORDERED: Piece = Flag(control::RASTERIZER_ORDERED, "_rov");
    match opcode {
        DclResource => &[Text("_"), DIMENSION, SampleCount, GAP, ReturnTypes, GAP, Operand, Space],
        DclUavTyped => &[Text("_"), DIMENSION, COHERENT, ORDERED, GAP, ReturnTypes, GAP, Operand, Space],
        DclUavRaw => &[COHERENT, ORDERED, GAP, Operand, Space],
        DclUavStructured => &[COHERENT, Flag(control::HAS_COUNTER, "_opc"), ORDERED, GAP, Operand, COMMA, Word, Space],
        DclResourceRaw => &[GAP, Operand, Space],
        DclResourceStructured => &[GAP, Operand, COMMA, Word, Space],
        DclConstantBuffer => &[GAP, Operand, RangeSize, COMMA, ACCESS, Space],
        DclSampler => &[GAP, Operand, COMMA, Field(4, SamplerMode::NAMES), Space],
        DclSharedRaw => &[GAP, Operand, COMMA, Word],
        DclSharedStructured => &[GAP, Operand, COMMA, Word, COMMA, Word],
        DclIndexRange => &[GAP, Operand, GAP, Word],
        DclInputSgv | DclInputSiv | DclOutputSgv | DclOutputSiv => &[GAP, Operand, COMMA, SYSTEM_VALUE],
        DclInputPs => &[GAP, INTERPOLATION, GAP, Operand],
        DclInputPsSgv | DclInputPsSiv => &[GAP, INTERPOLATION, GAP, Operand, COMMA, SYSTEM_VALUE],
        DclOutputTopology => &[GAP, Field(7, Topology::NAMES), GAP],
        DclInputPrimitive => &[GAP, InputPrimitive, GAP],
        DclMaxOutputVertices | DclTemps | DclForkInstances | DclJoinInstances | DclGsInstances => &[GAP, Word],
        DclIndexableTemp => &[Text(" x"), Word, Text("["), Word, Text("], "), Word],
        DclGlobalFlags => &[GAP, FlagList(GLOBAL_FLAGS)],
        DclFunctionBody => &[Text(" fb"), Word],
        DclFunctionTable => &[Text(" ft"), Word, Bodies],
        DclInterface => &[Flag(control::DYNAMICALLY_INDEXED, "_dynamicindexed"), Text(" fp"), Word, Tables],
        DclInputControlPoints | DclOutputControlPoints => &[GAP, Count],
        DclTessDomain => &[GAP, Field(2, TessDomain::NAMES)],
        DclTessPartitioning => &[GAP, Field(3, TessPartitioning::NAMES)],
        DclTessOutput => &[GAP, Field(3, TessOutput::NAMES)],
        DclMaxTessFactor => &[Text(" l("), FloatWord, Text(")")],
        DclThreadGroup => &[GAP, Word, COMMA, Word, COMMA, Word],
        FCall => &[GAP, CallSite],
        Sync => &[
            Flag(control::SYNC_UAV_GLOBAL, "_uglobal"),
            Flag(control::SYNC_UAV_GROUP, "_sat_ugroup"),
            Flag(control::SYNC_SHARED, "_g"),
            Flag(control::SYNC_THREADS, "_t"),
        ],
        ResInfo => &[Modifiers, Field(2, &[(0, ""), (1, "_rcpfloat"), (2, "_uint")]), GAP, Operands],
        SampleInfo => &[Modifiers, Flag(control::SAMPLEINFO_UINT, "_uint"), GAP, Operands],
        _ if opcode.is_conditional() => &[Modifiers, Condition, GAP, Operands],
        _ => &[Modifiers, GAP, Operands],
    }
}
