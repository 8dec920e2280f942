//! The table of shader model 4 and 5 instructions.

/// How Microsoft's listing prints an instruction's literals. It is not always the type that the instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LiteralStyle {
    Float,
    Integer,
    /// Guessed from the bits.
    Any,
}

/// The counter of the `STAT` chunk that an instruction adds to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    Declaration,
    Other,
    Float,
    Int,
    Uint,
    Static,
    Dynamic,
    Cut,
    Emit,
    Sample,
    Load,
    Compare,
    Bias,
    Gradient,
    Mov,
    MovC,
    Conversion,
    Gather,
    Lod,
    Barrier,
    Atomic,
    Store,
}

macro_rules! opcodes {
    ($($variant:ident = $code:literal $text:literal $results:literal $sources:literal $style:ident $category:ident,)*) => {
        coded_enum! {
            /// A trailing `S` marks the forms that also give a tiled resource's status.
            Opcode { $($variant = $code $text,)* }
        }

        impl Opcode {
            #[inline]
            fn row(self) -> (u8, u8, LiteralStyle, Category) {
                match self {
                    $(Self::$variant => ($results, $sources, LiteralStyle::$style, Category::$category),)*
                }
            }
        }
    };
}

opcodes! {
    Add = 0 "add" 1 2 Float Float,
    And = 1 "and" 1 2 Integer Uint,
    Break = 2 "break" 0 0 Integer Static,
    BreakC = 3 "breakc" 0 1 Integer Dynamic,
    Call = 4 "call" 0 1 Integer Static,
    CallC = 5 "callc" 0 2 Integer Dynamic,
    Case = 6 "case" 0 1 Integer Other,
    Continue = 7 "continue" 0 0 Integer Static,
    ContinueC = 8 "continuec" 0 1 Integer Dynamic,
    Cut = 9 "cut" 0 0 Integer Cut,
    Default = 10 "default" 0 0 Integer Other,
    DerivRtx = 11 "deriv_rtx" 1 1 Float Float,
    DerivRty = 12 "deriv_rty" 1 1 Float Float,
    Discard = 13 "discard" 0 1 Integer Other,
    Div = 14 "div" 1 2 Float Float,
    Dp2 = 15 "dp2" 1 2 Float Float,
    Dp3 = 16 "dp3" 1 2 Float Float,
    Dp4 = 17 "dp4" 1 2 Float Float,
    Else = 18 "else" 0 0 Integer Static,
    Emit = 19 "emit" 0 0 Integer Emit,
    EmitThenCut = 20 "emit_then_cut" 0 0 Integer Emit,
    EndIf = 21 "endif" 0 0 Integer Other,
    EndLoop = 22 "endloop" 0 0 Integer Other,
    EndSwitch = 23 "endswitch" 0 0 Integer Other,
    Eq = 24 "eq" 1 2 Float Float,
    Exp = 25 "exp" 1 1 Float Float,
    Frc = 26 "frc" 1 1 Float Float,
    FtoI = 27 "ftoi" 1 1 Float Conversion,
    FtoU = 28 "ftou" 1 1 Float Conversion,
    Ge = 29 "ge" 1 2 Float Float,
    IAdd = 30 "iadd" 1 2 Integer Int,
    If = 31 "if" 0 1 Integer Dynamic,
    IEq = 32 "ieq" 1 2 Integer Int,
    IGe = 33 "ige" 1 2 Integer Int,
    ILt = 34 "ilt" 1 2 Integer Int,
    IMad = 35 "imad" 1 3 Integer Int,
    IMax = 36 "imax" 1 2 Integer Int,
    IMin = 37 "imin" 1 2 Integer Int,
    IMul = 38 "imul" 2 2 Integer Int,
    INe = 39 "ine" 1 2 Integer Int,
    INeg = 40 "ineg" 1 1 Integer Int,
    IShl = 41 "ishl" 1 2 Integer Int,
    IShr = 42 "ishr" 1 2 Integer Int,
    ItoF = 43 "itof" 1 1 Integer Conversion,
    Label = 44 "label" 0 1 Integer Other,
    Ld = 45 "ld" 1 2 Integer Load,
    LdMs = 46 "ldms" 1 3 Integer Load,
    Log = 47 "log" 1 1 Float Float,
    Loop = 48 "loop" 0 0 Integer Other,
    Lt = 49 "lt" 1 2 Float Float,
    Mad = 50 "mad" 1 3 Float Float,
    Min = 51 "min" 1 2 Float Float,
    Max = 52 "max" 1 2 Float Float,
    CustomData = 53 "customdata" 0 0 Any Declaration,
    Mov = 54 "mov" 1 1 Any Mov,
    MovC = 55 "movc" 1 3 Any MovC,
    Mul = 56 "mul" 1 2 Float Float,
    Ne = 57 "ne" 1 2 Float Float,
    Nop = 58 "nop" 0 0 Integer Other,
    Not = 59 "not" 1 1 Integer Uint,
    Or = 60 "or" 1 2 Integer Uint,
    ResInfo = 61 "resinfo" 1 2 Integer Other,
    Ret = 62 "ret" 0 0 Integer Static,
    RetC = 63 "retc" 0 1 Integer Dynamic,
    RoundNe = 64 "round_ne" 1 1 Float Float,
    RoundNi = 65 "round_ni" 1 1 Float Float,
    RoundPi = 66 "round_pi" 1 1 Float Float,
    RoundZ = 67 "round_z" 1 1 Float Float,
    Rsq = 68 "rsq" 1 1 Float Float,
    Sample = 69 "sample" 1 3 Float Sample,
    SampleC = 70 "sample_c" 1 4 Float Compare,
    SampleCLz = 71 "sample_c_lz" 1 4 Float Compare,
    SampleL = 72 "sample_l" 1 4 Float Load,
    SampleD = 73 "sample_d" 1 5 Float Gradient,
    SampleB = 74 "sample_b" 1 4 Float Bias,
    Sqrt = 75 "sqrt" 1 1 Float Float,
    Switch = 76 "switch" 0 1 Integer Dynamic,
    SinCos = 77 "sincos" 2 1 Float Float,
    UDiv = 78 "udiv" 2 2 Integer Uint,
    ULt = 79 "ult" 1 2 Integer Uint,
    UGe = 80 "uge" 1 2 Integer Uint,
    UMul = 81 "umul" 2 2 Integer Uint,
    UMad = 82 "umad" 1 3 Integer Uint,
    UMax = 83 "umax" 1 2 Integer Uint,
    UMin = 84 "umin" 1 2 Integer Uint,
    UShr = 85 "ushr" 1 2 Integer Uint,
    UtoF = 86 "utof" 1 1 Integer Conversion,
    Xor = 87 "xor" 1 2 Integer Uint,
    DclResource = 88 "dcl_resource" 1 0 Integer Declaration,
    DclConstantBuffer = 89 "dcl_constantbuffer" 1 0 Integer Declaration,
    DclSampler = 90 "dcl_sampler" 1 0 Integer Declaration,
    DclIndexRange = 91 "dcl_indexrange" 1 0 Integer Declaration,
    DclOutputTopology = 92 "dcl_outputtopology" 0 0 Integer Declaration,
    DclInputPrimitive = 93 "dcl_inputprimitive" 0 0 Integer Declaration,
    DclMaxOutputVertices = 94 "dcl_maxout" 0 0 Integer Declaration,
    DclInput = 95 "dcl_input" 1 0 Integer Declaration,
    DclInputSgv = 96 "dcl_input_sgv" 1 0 Integer Declaration,
    DclInputSiv = 97 "dcl_input_siv" 1 0 Integer Declaration,
    DclInputPs = 98 "dcl_input_ps" 1 0 Integer Declaration,
    DclInputPsSgv = 99 "dcl_input_ps_sgv" 1 0 Integer Declaration,
    DclInputPsSiv = 100 "dcl_input_ps_siv" 1 0 Integer Declaration,
    DclOutput = 101 "dcl_output" 1 0 Integer Declaration,
    DclOutputSgv = 102 "dcl_output_sgv" 1 0 Integer Declaration,
    DclOutputSiv = 103 "dcl_output_siv" 1 0 Integer Declaration,
    DclTemps = 104 "dcl_temps" 0 0 Integer Declaration,
    DclIndexableTemp = 105 "dcl_indexableTemp" 0 0 Integer Declaration,
    DclGlobalFlags = 106 "dcl_globalFlags" 0 0 Integer Declaration,
    Lod = 108 "lod" 1 3 Integer Lod,
    Gather4 = 109 "gather4" 1 3 Float Gather,
    SamplePos = 110 "samplepos" 1 2 Integer Other,
    SampleInfo = 111 "sampleinfo" 1 1 Integer Other,
    HsDecls = 113 "hs_decls" 0 0 Integer Declaration,
    HsControlPointPhase = 114 "hs_control_point_phase" 0 0 Integer Declaration,
    HsForkPhase = 115 "hs_fork_phase" 0 0 Integer Declaration,
    HsJoinPhase = 116 "hs_join_phase" 0 0 Integer Declaration,
    EmitStream = 117 "emit_stream" 0 1 Integer Emit,
    CutStream = 118 "cut_stream" 0 1 Integer Cut,
    EmitThenCutStream = 119 "emit_then_cut_stream" 0 1 Integer Emit,
    FCall = 120 "fcall" 0 1 Integer Other,
    BufInfo = 121 "bufinfo" 1 1 Integer Other,
    DerivRtxCoarse = 122 "deriv_rtx_coarse" 1 1 Integer Float,
    DerivRtxFine = 123 "deriv_rtx_fine" 1 1 Integer Float,
    DerivRtyCoarse = 124 "deriv_rty_coarse" 1 1 Integer Float,
    DerivRtyFine = 125 "deriv_rty_fine" 1 1 Integer Float,
    Gather4C = 126 "gather4_c" 1 4 Float Gather,
    Gather4Po = 127 "gather4_po" 1 4 Integer Gather,
    Gather4PoC = 128 "gather4_po_c" 1 5 Integer Gather,
    Rcp = 129 "rcp" 1 1 Integer Other,
    F32toF16 = 130 "f32tof16" 1 1 Float Other,
    F16toF32 = 131 "f16tof32" 1 1 Integer Other,
    UAddC = 132 "uaddc" 2 2 Integer Uint,
    USubB = 133 "usubb" 2 2 Integer Uint,
    CountBits = 134 "countbits" 1 1 Integer Other,
    FirstBitHi = 135 "firstbit_hi" 1 1 Integer Other,
    FirstBitLo = 136 "firstbit_lo" 1 1 Integer Other,
    FirstBitShi = 137 "firstbit_shi" 1 1 Integer Other,
    UBfe = 138 "ubfe" 1 3 Integer Other,
    IBfe = 139 "ibfe" 1 3 Integer Other,
    Bfi = 140 "bfi" 1 4 Integer Other,
    BfRev = 141 "bfrev" 1 1 Integer Other,
    SwapC = 142 "swapc" 2 3 Any MovC,
    DclStream = 143 "dcl_stream" 1 0 Integer Declaration,
    DclFunctionBody = 144 "dcl_function_body" 0 0 Integer Declaration,
    DclFunctionTable = 145 "dcl_function_table" 0 0 Integer Declaration,
    DclInterface = 146 "dcl_interface" 0 0 Integer Declaration,
    DclInputControlPoints = 147 "dcl_input_control_point_count" 0 0 Integer Declaration,
    DclOutputControlPoints = 148 "dcl_output_control_point_count" 0 0 Integer Declaration,
    DclTessDomain = 149 "dcl_tessellator_domain" 0 0 Integer Declaration,
    DclTessPartitioning = 150 "dcl_tessellator_partitioning" 0 0 Integer Declaration,
    DclTessOutput = 151 "dcl_tessellator_output_primitive" 0 0 Integer Declaration,
    DclMaxTessFactor = 152 "dcl_hs_max_tessfactor" 0 0 Integer Declaration,
    DclForkInstances = 153 "dcl_hs_fork_phase_instance_count" 0 0 Integer Declaration,
    DclJoinInstances = 154 "dcl_hs_join_phase_instance_count" 0 0 Integer Declaration,
    DclThreadGroup = 155 "dcl_thread_group" 0 0 Integer Declaration,
    DclUavTyped = 156 "dcl_uav_typed" 1 0 Integer Declaration,
    DclUavRaw = 157 "dcl_uav_raw" 1 0 Integer Declaration,
    DclUavStructured = 158 "dcl_uav_structured" 1 0 Integer Declaration,
    DclSharedRaw = 159 "dcl_tgsm_raw" 1 0 Integer Declaration,
    DclSharedStructured = 160 "dcl_tgsm_structured" 1 0 Integer Declaration,
    DclResourceRaw = 161 "dcl_resource_raw" 1 0 Integer Declaration,
    DclResourceStructured = 162 "dcl_resource_structured" 1 0 Integer Declaration,
    LdUavTyped = 163 "ld_uav_typed" 1 2 Integer Load,
    StoreUavTyped = 164 "store_uav_typed" 1 2 Any Store,
    LdRaw = 165 "ld_raw" 1 2 Integer Load,
    StoreRaw = 166 "store_raw" 1 2 Any Store,
    LdStructured = 167 "ld_structured" 1 3 Integer Load,
    StoreStructured = 168 "store_structured" 1 3 Any Store,
    AtomicAnd = 169 "atomic_and" 1 2 Integer Atomic,
    AtomicOr = 170 "atomic_or" 1 2 Integer Atomic,
    AtomicXor = 171 "atomic_xor" 1 2 Integer Atomic,
    AtomicCmpStore = 172 "atomic_cmp_store" 1 3 Integer Atomic,
    AtomicIAdd = 173 "atomic_iadd" 1 2 Integer Atomic,
    AtomicIMax = 174 "atomic_imax" 1 2 Integer Atomic,
    AtomicIMin = 175 "atomic_imin" 1 2 Integer Atomic,
    AtomicUMax = 176 "atomic_umax" 1 2 Integer Atomic,
    AtomicUMin = 177 "atomic_umin" 1 2 Integer Atomic,
    ImmAtomicAlloc = 178 "imm_atomic_alloc" 2 0 Integer Atomic,
    ImmAtomicConsume = 179 "imm_atomic_consume" 2 0 Integer Atomic,
    ImmAtomicIAdd = 180 "imm_atomic_iadd" 2 2 Integer Atomic,
    ImmAtomicAnd = 181 "imm_atomic_and" 2 2 Integer Atomic,
    ImmAtomicOr = 182 "imm_atomic_or" 2 2 Integer Atomic,
    ImmAtomicXor = 183 "imm_atomic_xor" 2 2 Integer Atomic,
    ImmAtomicExch = 184 "imm_atomic_exch" 2 2 Integer Atomic,
    ImmAtomicCmpExch = 185 "imm_atomic_cmp_exch" 2 3 Integer Atomic,
    ImmAtomicIMax = 186 "imm_atomic_imax" 2 2 Integer Atomic,
    ImmAtomicIMin = 187 "imm_atomic_imin" 2 2 Integer Atomic,
    ImmAtomicUMax = 188 "imm_atomic_umax" 2 2 Integer Atomic,
    ImmAtomicUMin = 189 "imm_atomic_umin" 2 2 Integer Atomic,
    Sync = 190 "sync" 0 0 Integer Barrier,
    DAdd = 191 "dadd" 1 2 Float Other,
    DMax = 192 "dmax" 1 2 Float Other,
    DMin = 193 "dmin" 1 2 Float Other,
    DMul = 194 "dmul" 1 2 Float Other,
    DEq = 195 "deq" 1 2 Float Other,
    DGe = 196 "dge" 1 2 Float Other,
    DLt = 197 "dlt" 1 2 Float Other,
    DNe = 198 "dne" 1 2 Float Other,
    DMov = 199 "dmov" 1 1 Float Mov,
    DMovC = 200 "dmovc" 1 3 Float MovC,
    DtoF = 201 "dtof" 1 1 Float Conversion,
    FtoD = 202 "ftod" 1 1 Float Conversion,
    EvalSnapped = 203 "eval_snapped" 1 2 Integer Float,
    EvalSampleIndex = 204 "eval_sample_index" 1 2 Integer Float,
    EvalCentroid = 205 "eval_centroid" 1 1 Integer Float,
    DclGsInstances = 206 "dcl_gsinstances" 0 0 Integer Declaration,
    Abort = 207 "abort" 0 0 Integer Other,
    DebugBreak = 208 "debug_break" 0 0 Integer Other,
    DDiv = 210 "ddiv" 1 2 Float Other,
    DFma = 211 "dfma" 1 3 Integer Float,
    DRcp = 212 "drcp" 1 1 Integer Other,
    Msad = 213 "msad" 1 3 Integer Uint,
    DtoI = 214 "dtoi" 1 1 Integer Conversion,
    DtoU = 215 "dtou" 1 1 Integer Conversion,
    ItoD = 216 "itod" 1 1 Integer Conversion,
    UtoD = 217 "utod" 1 1 Integer Conversion,
    Gather4S = 219 "gather4_s" 2 3 Float Gather,
    Gather4CS = 220 "gather4_c_s" 2 4 Float Gather,
    Gather4PoS = 221 "gather4_po_s" 2 4 Integer Gather,
    Gather4PoCS = 222 "gather4_po_c_s" 2 5 Integer Gather,
    LdS = 223 "ld_s" 2 2 Integer Load,
    LdMsS = 224 "ldms_s" 2 3 Integer Load,
    LdUavTypedS = 225 "ld_uav_typed_s" 2 2 Integer Load,
    LdRawS = 226 "ld_raw_s" 2 2 Integer Load,
    LdStructuredS = 227 "ld_structured_s" 2 3 Integer Load,
    SampleLS = 228 "sample_l_s" 2 4 Float Load,
    SampleCLzS = 229 "sample_c_lz_s" 2 4 Float Compare,
    SampleClS = 230 "sample_cl_s" 2 4 Float Sample,
    SampleBClS = 231 "sample_b_cl_s" 2 5 Float Bias,
    SampleDClS = 232 "sample_d_cl_s" 2 6 Float Gradient,
    SampleCClS = 233 "sample_c_cl_s" 2 5 Float Compare,
    CheckAccessFullyMapped = 234 "check_access_fully_mapped" 1 1 Integer Other,
}

impl Opcode {
    /// How many operands, at the front, are written or declared.
    #[inline]
    pub fn destination_count(self) -> usize {
        self.row().0.into()
    }

    #[inline]
    pub fn operand_count(self) -> usize {
        usize::from(self.row().0 + self.row().1)
    }

    /// Whether this only declares something. Phase markers and custom data count.
    #[inline]
    pub fn is_declaration(self) -> bool {
        self.category() == Category::Declaration
    }

    /// Whether the instruction comes in `_z` and `_nz` forms.
    pub fn is_conditional(self) -> bool {
        matches!(self, Self::If | Self::BreakC | Self::ContinueC | Self::RetC | Self::CallC | Self::Discard)
    }

    pub(crate) fn literal_style(self) -> LiteralStyle {
        self.row().2
    }

    pub(crate) fn category(self) -> Category {
        self.row().3
    }
}
