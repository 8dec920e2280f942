//! The table of operations.

/// What an operation does besides giving a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Depends on its operands alone.
    Pure,
    /// Reads the resource that is its first operand: pure if that is read-only, otherwise as [`Effect::Read`].
    ResourceRead,
    /// Reads neighbouring lanes. Never duplicated or moved into a region; an equal earlier one may stand in for it.
    Derivative,
    /// Depends on which lanes are active. Never duplicated, merged or moved.
    Wave,
    /// Reads state that changes. Removed when unused.
    Read,
    /// Always kept, in order.
    Write,
    /// Opens, divides or closes a region, or receives one of its values.
    Marker,
    /// Ends an arm.
    Terminator,
}

/// A set of lane types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Float,
    Int,
    /// Integers and booleans.
    Bits,
}

impl Class {
    pub fn holds(self, scalar: crate::Scalar) -> bool {
        match self {
            Self::Float => scalar.is_float(),
            Self::Int => scalar.is_int(),
            Self::Bits => scalar.is_int() || scalar == crate::Scalar::Bool,
        }
    }
}

/// How an operation's operands and result are typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// This many operands and the result, all of one type; lane by lane.
    Same(Class, u8),
    /// This many operands of one type, and a boolean for each lane.
    Test(Class, u8),
    /// One operand and a result of as many lanes.
    Convert(Class, Class),
    /// This many operands, typed as the operation's own text says.
    Fixed(u8),
    /// Any number of operands.
    Variadic,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $effect:ident $typing:expr;)*) => {
        /// What an instruction does.
        ///
        /// Operands are listed in brackets; one marked `?` may be [`Operand::NONE`](crate::Operand::NONE), but always
        /// has its place. `imm` and `mask` are the fields of [`Inst`](crate::Inst). An operation means the same under
        /// every profile and on every target.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Op::$op => $name,)* }
            }

            pub const fn effect(self) -> Effect {
                const EFFECTS: &[Effect] = &[$(Effect::$effect,)*];
                EFFECTS[self as usize]
            }

            pub const fn typing(self) -> Typing {
                use {Class::*, Typing::*};
                const TYPINGS: &[Typing] = &[$($typing,)*];
                TYPINGS[self as usize]
            }
        }
    };
}

operations! {
    /// Nothing. Instruction 0 of every function is one, and dead code may become one.
    Nop "nop" Pure Fixed(0);
    /// Entry `imm` of the function's constants. Unlike other values it is visible outside the region it stands in.
    Const "const" Pure Fixed(0);

    /// Opens a region of one arm, there only to be left early.
    ///
    /// A region is an opener, one or more arms, and an [`Op::End`]. Every arm, and the function, ends in exactly one
    /// terminator. A value is visible from its instruction to the end of its arm, and leaves only as an operand of
    /// [`Op::Exit`]. An opener's `imm` is the position of its `End`, and its `mask` is a [`Hint`](crate::Hint). Lanes reconverge at
    /// a region's end and at each turn of a loop.
    Block "block" Marker Fixed(0);
    /// `[condition]` Opens a region of exactly two arms, divided by [`Op::Else`].
    If "if" Marker Fixed(1);
    /// `imm` is the position of the `If`.
    Else "else" Marker Fixed(0);
    /// `[initial values...]` Opens a region of one arm that [`Op::Continue`] runs again. One [`Op::Param`] for each
    /// operand follows directly.
    Loop "loop" Marker Variadic;
    /// `[u32 selector]` Opens a region whose arms each start with [`Op::Case`]. One arm is the default. Arms do not
    /// fall through.
    Switch "switch" Marker Fixed(1);
    /// `[u32 constants...]` `imm` is the position of the `Switch`; `mask` is 1 if this arm is also the default.
    Case "case" Marker Variadic;
    /// `imm` is the position of the opener. One [`Op::Result`] for each operand of the region's exits follows directly.
    End "end" Marker Fixed(0);
    /// Value number `imm` of this turn of the loop.
    Param "param" Marker Fixed(0);
    /// Value number `imm` of the exit that was taken.
    Result "result" Marker Fixed(0);
    /// `[values...]` Leaves the enclosing region whose opener is at `imm`. An `If` is named only by its own arms.
    Exit "exit" Terminator Variadic;
    /// `[values...]` Starts the next turn of the enclosing loop at `imm`.
    Continue "continue" Terminator Variadic;
    /// Leaves the function.
    Return "return" Terminator Fixed(0);
    /// Ends the pixel at once, dropping its outputs. Direct3D's discard is [`Op::DemoteIf`], not this.
    Terminate "terminate" Terminator Fixed(0);
    /// Stands where no lane can come, such as after a region that has no exit.
    Unreachable "unreachable" Terminator Fixed(0);
    /// Runs function `imm`. There is no recursion.
    Call "call" Write Fixed(0);

    /// The lanes of local `imm` that are in `mask`, packed together. The type may differ from the local's and from
    /// that of the last write, in which case the widths are equal and the bits are kept.
    LocalGet "local_get" Read Fixed(0);
    /// `[value]` Writes the lanes of local `imm` that are in `mask`; the value has one lane for each.
    LocalSet "local_set" Write Fixed(1);
    /// Any value: what a local holds on a path that has not set it. Only
    /// [`promote_locals_keeping_unset`](crate::passes::promote_locals_keeping_unset) makes it. Back ends never see it.
    Unset "unset" Pure Fixed(0);
    /// `[u32 index]` An element of array `imm`. Past the end the value is zero for a constant array, and otherwise
    /// unspecified.
    ArrayLoad "array_load" Read Fixed(1);
    /// `[u32 index, value]` Writes the lanes in `mask` of an element of array `imm`; the value has one lane for each.
    /// Past the end nothing is written.
    ArrayStore "array_store" Write Fixed(2);

    /// `[parts...]` Two to four operands of one lane type, side by side.
    Compose "compose" Pure Variadic;
    /// `[condition, a, b]` Lane by lane; all three have as many lanes.
    Select "select" Pure Fixed(3);
    /// `[value]` The same bits as another type of the same total size, lowest lane first: `u32x2` to `f64`.
    Bitcast "bitcast" Pure Fixed(1);
    /// `[value]` The value, and a request that all arithmetic feeding it get [`Flags::PRECISE`](crate::Flags).
    /// Back ends never see it.
    Precise "precise" Pure Fixed(1);
    /// What a variable holds before it is set, or with `mask` 1 a value that the source may not use. `imm` is a
    /// [site](crate::passes::Finding). Back ends never see it.
    Undefined "undefined" Pure Fixed(0);
    /// Stands where the source may not come. `imm` is a [site](crate::passes::Finding). Back ends never see it.
    Trap "trap" Write Fixed(0);
    /// `[booleans]` Whether some lane is true.
    Any "any" Pure Fixed(1);
    /// `[booleans]` Whether every lane is true.
    All "all" Pure Fixed(1);

    FAdd "fadd" Pure Same(Float, 2);
    FSub "fsub" Pure Same(Float, 2);
    FMul "fmul" Pure Same(Float, 2);
    FDiv "fdiv" Pure Same(Float, 2);
    /// The remainder, with the sign of the first operand.
    FRem "frem" Pure Same(Float, 2);
    FNeg "fneg" Pure Same(Float, 1);
    FAbs "fabs" Pure Same(Float, 1);
    /// The operand that is not NaN wins.
    FMin "fmin" Pure Same(Float, 2);
    /// The operand that is not NaN wins.
    FMax "fmax" Pure Same(Float, 2);
    /// Clamps to 0..=1; NaN gives 0.
    Saturate "saturate" Pure Same(Float, 1);
    /// `a * b + c`, rounded once or twice.
    Mad "mad" Pure Same(Float, 3);
    /// `a * b + c`, rounded once.
    Fma "fma" Pure Same(Float, 3);
    /// Direct3D 9's product: zero if either operand is.
    LegacyMul "legacy_mul" Pure Same(Float, 2);
    /// `[a, b]` The dot product of two float vectors of two to four lanes.
    Dot "dot" Pure Fixed(2);
    Rcp "rcp" Pure Same(Float, 1);
    Sqrt "sqrt" Pure Same(Float, 1);
    Rsqrt "rsqrt" Pure Same(Float, 1);
    Exp2 "exp2" Pure Same(Float, 1);
    Log2 "log2" Pure Same(Float, 1);
    /// `[base, exponent]` HLSL's `pow`, kept whole while its exponent may yet become constant. It then multiplies, if
    /// that takes at most `2 * mask + 1` operations, of which a division counts as `mask`; otherwise it takes a
    /// logarithm. `imm` is a [site](crate::passes::Finding). Back ends never see it.
    Pow "pow" Pure Same(Float, 2);
    Sin "sin" Pure Same(Float, 1);
    Cos "cos" Pure Same(Float, 1);
    // DXIL and SPIR-V have the inverse and hyperbolic functions, and `tan`. For FXC's profiles the HLSL front end
    // expands them as FXC does.
    Tan "tan" Pure Same(Float, 1);
    Asin "asin" Pure Same(Float, 1);
    Acos "acos" Pure Same(Float, 1);
    Atan "atan" Pure Same(Float, 1);
    Sinh "sinh" Pure Same(Float, 1);
    Cosh "cosh" Pure Same(Float, 1);
    Tanh "tanh" Pure Same(Float, 1);
    Floor "floor" Pure Same(Float, 1);
    Ceil "ceil" Pure Same(Float, 1);
    Trunc "trunc" Pure Same(Float, 1);
    RoundEven "round_even" Pure Same(Float, 1);
    /// `x - floor(x)`, but below 1 even where that would round to 1.
    Fract "fract" Pure Same(Float, 1);

    /// False if either operand is NaN, as are `FLt` and `FGe`.
    FEq "feq" Pure Test(Float, 2);
    /// True if either operand is NaN.
    FNe "fne" Pure Test(Float, 2);
    FLt "flt" Pure Test(Float, 2);
    FGe "fge" Pure Test(Float, 2);
    IsNan "is_nan" Pure Test(Float, 1);
    IsInf "is_inf" Pure Test(Float, 1);
    /// In HLSL for Direct3D 9, a `mask` above 0 says that this tests an index into so many components.
    IEq "ieq" Pure Test(Bits, 2);
    INe "ine" Pure Test(Bits, 2);
    SLt "slt" Pure Test(Int, 2);
    SGe "sge" Pure Test(Int, 2);
    ULt "ult" Pure Test(Int, 2);
    UGe "uge" Pure Test(Int, 2);

    IAdd "iadd" Pure Same(Int, 2);
    ISub "isub" Pure Same(Int, 2);
    IMul "imul" Pure Same(Int, 2);
    INeg "ineg" Pure Same(Int, 1);
    /// The upper half of the full product.
    UMulHigh "umul_high" Pure Same(Int, 2);
    SMulHigh "smul_high" Pure Same(Int, 2);
    /// Division by zero sets every bit, here and in `URem`.
    UDiv "udiv" Pure Same(Int, 2);
    URem "urem" Pure Same(Int, 2);
    /// `UDiv` of the magnitudes, negated if the signs differ.
    SDiv "sdiv" Pure Same(Int, 2);
    /// `URem` of the magnitudes, negated if the first operand is negative.
    SRem "srem" Pure Same(Int, 2);
    SMin "smin" Pure Same(Int, 2);
    SMax "smax" Pure Same(Int, 2);
    UMin "umin" Pure Same(Int, 2);
    UMax "umax" Pure Same(Int, 2);
    And "and" Pure Same(Bits, 2);
    Or "or" Pure Same(Bits, 2);
    Xor "xor" Pure Same(Bits, 2);
    Not "not" Pure Same(Bits, 1);
    /// The count is taken modulo the width, in all three shifts.
    Shl "shl" Pure Same(Int, 2);
    UShr "ushr" Pure Same(Int, 2);
    SShr "sshr" Pure Same(Int, 2);
    /// For `u32` only, as is everything down to `Msad`.
    CountBits "count_bits" Pure Same(Int, 1);
    ReverseBits "reverse_bits" Pure Same(Int, 1);
    /// The lowest set bit's number, or -1.
    FirstBitLow "first_bit_low" Pure Same(Int, 1);
    /// The highest set bit's number, counted from the bottom, or -1.
    UFirstBitHigh "ufirst_bit_high" Pure Same(Int, 1);
    /// The number of the highest bit that differs from the sign, counted from the bottom, or -1.
    SFirstBitHigh "sfirst_bit_high" Pure Same(Int, 1);
    /// `[width, offset, value]` Direct3D's `ubfe`: the low five bits of width and offset apply.
    UExtract "uextract" Pure Same(Int, 3);
    /// `[width, offset, value]` Direct3D's `ibfe`.
    SExtract "sextract" Pure Same(Int, 3);
    /// `[width, offset, insert, base]` Direct3D's `bfi`.
    Insert "insert" Pure Same(Int, 4);
    /// `[reference, source, sum]` Direct3D's `msad`.
    Msad "msad" Pure Same(Int, 3);

    /// Truncates and saturates; NaN gives 0.
    FToS "ftos" Pure Convert(Float, Int);
    /// Truncates and saturates; NaN gives 0.
    FToU "ftou" Pure Convert(Float, Int);
    SToF "stof" Pure Convert(Int, Float);
    UToF "utof" Pure Convert(Int, Float);
    /// To a float of another width.
    FConvert "fconvert" Pure Convert(Float, Float);
    /// To an integer of another width, extending the sign.
    SConvert "sconvert" Pure Convert(Int, Int);
    /// To an integer of another width, extending with zeros.
    UConvert "uconvert" Pure Convert(Int, Int);
    /// `f32` to a half in the low bits of a `u32`. Rounds toward zero, so a finite value stays finite.
    F32ToF16 "f32_to_f16" Pure Convert(Float, Int);
    /// The same, but to the nearest half. That is `f32tof16` in DXC's SPIR-V, and no other target has it.
    F32ToNearestF16 "f32_to_nearest_f16" Pure Convert(Float, Int);
    /// The half in the low bits of a `u32` to `f32`.
    F16ToF32 "f16_to_f32" Pure Convert(Int, Float);

    /// Shader model 4's derivatives, which may be coarse or fine.
    Ddx "ddx" Derivative Same(Float, 1);
    Ddy "ddy" Derivative Same(Float, 1);
    DdxCoarse "ddx_coarse" Derivative Same(Float, 1);
    DdyCoarse "ddy_coarse" Derivative Same(Float, 1);
    DdxFine "ddx_fine" Derivative Same(Float, 1);
    DdyFine "ddy_fine" Derivative Same(Float, 1);
    /// `[condition]` Direct3D's discard: the lane goes on as a helper, without stores, atomics or outputs.
    DemoteIf "demote_if" Write Fixed(1);
    IsHelper "is_helper" Read Fixed(0);

    /// The [`Builtin`](crate::Builtin) that `imm` names.
    Builtin "builtin" Pure Fixed(0);
    /// `[vertex?]` All of input element `imm`. Geometry, hull and domain shaders name a vertex.
    LoadInput "load_input" Pure Fixed(1);
    /// `[value]` Writes the lanes in `mask` of output element `imm`; bit 0 is the element's first lane, and the value
    /// has one lane for each bit. In a hull shader this is the invocation's own control point.
    StoreOutput "store_output" Write Fixed(1);
    /// `[control point]` All of output element `imm`, in the patch-constant function.
    LoadOutput "load_output" Pure Fixed(1);
    /// All of patch-constant element `imm`, in a domain shader.
    LoadPatch "load_patch" Pure Fixed(0);
    /// `[value]` As [`Op::StoreOutput`], for patch-constant element `imm`.
    StorePatch "store_patch" Write Fixed(1);
    /// All of input element `imm`, interpolated at the centroid.
    EvalCentroid "eval_centroid" Pure Fixed(0);
    /// `[u32 sample]` All of input element `imm`, interpolated at a sample.
    EvalSample "eval_sample" Pure Fixed(1);
    /// `[u32x2 offset]` All of input element `imm`, interpolated off the centre by sixteenths of a pixel: the low four
    /// bits of each lane, sign-extended.
    EvalSnapped "eval_snapped" Pure Fixed(1);
    /// Emits the outputs as a vertex of stream `imm`, and leaves them undefined.
    EmitVertex "emit_vertex" Write Fixed(0);
    /// Ends the strip of stream `imm`.
    CutStrip "cut_strip" Write Fixed(0);
    /// `imm` holds [`Barrier`](crate::Barrier) bits.
    Barrier "barrier" Write Fixed(0);
    /// `[scalars...]` Prints entry `imm` of [`Interface::formats`](crate::Interface), which has one conversion for each
    /// operand. Helper lanes print nothing.
    Print "print" Write Variadic;
    /// Entry `imm` of [`Interface::parameters`](crate::Interface): a specialisation constant, or other state.
    Parameter "parameter" Pure Fixed(0);
    /// The `u32x2` cycle counter, low half first. With `imm` 1 it is the whole device's.
    CycleCounter "cycle_counter" Read Fixed(0);
    /// `[u32 element?, u32 length?]` The input that SPIR-V numbers `imm`, or a constant element of it if it is an array.
    /// Only HLSL for Vulkan has it.
    VulkanBuiltin "vulkan_builtin" Read Fixed(2);

    /// `[u32 index?]` Resource `imm`, or an element of it if it is an array, counted from the array's start.
    Handle "handle" Pure Fixed(1);
    /// `[u32 register]` Whichever resource of the same class and kind as resource `imm` is at that register. Only
    /// class instances need it.
    SlotHandle "slot_handle" Pure Fixed(1);
    /// `[buffer, u32 indices...]` The scalar or vector that a path leads to, in a buffer whose contents are memory type
    /// `imm`. Each index chooses a struct's member (by a constant), an array's element or a matrix's stored vector.
    /// Loads, stores and atomics take it in place of a buffer, with no element, and with the byte offset of a lane.
    /// [`lay_out_memory`](crate::passes::lay_out_memory) replaces it with offsets.
    Member "member" Pure Variadic;
    /// `[u64 address]` The memory at a buffer device address, as a raw buffer without bounds.
    Address "address" Pure Fixed(1);
    /// `[u32 slot]` Which function table is bound at an interface slot, as a `u32`. An interface call is a `Switch` on
    /// it, with [`Hint::InterfaceCall`](crate::Hint).
    InterfaceTable "interface_table" Pure Fixed(1);
    /// `[u32 slot]` The class instance at an interface slot, as a `u32x4`: its constant buffer's register, its first
    /// row there, its first texture register and its first sampler register.
    InterfaceThis "interface_this" Pure Fixed(1);

    /// `[buffer, u32 row]` Sixteen bytes of a constant buffer, always as `f32x4`; cast for other types. Only inside
    /// Direct3D 9 output, which has no integers, is the row a float. In HLSL for Direct3D 9, `mask` is the row after
    /// those that an index can reach, or 0. Of an [`Op::Member`] it gives the whole vector, and the row is 0.
    ConstantLoad "constant_load" Pure Fixed(2);
    /// `[buffer, u32 element?, u32 byte offset]` Consecutive lanes of any number type from a raw buffer (no element)
    /// or a structured one, group-shared memory included. Out of bounds gives 0.
    BufferLoad "buffer_load" ResourceRead Fixed(3);
    /// `[buffer, u32 element?, u32 byte offset, value]` Out of bounds nothing is written.
    BufferStore "buffer_store" Write Fixed(4);
    /// `[resource, u32 coordinates, u32 level or sample?, constant offset?]` Four lanes of a texel of a texture or
    /// typed buffer. The array layer is the last coordinate. The lane type is the resource's, here and in sampling.
    TexelLoad "texel_load" ResourceRead Fixed(4);
    /// `[resource, u32 coordinates, u32 sample?, four lanes]`
    TexelStore "texel_store" Write Fixed(4);
    /// `[resource, address?, u32 byte offset?, value, comparand?]` The [`Atomic`](crate::Atomic) that `imm` names; gives the old
    /// value. The address is the coordinates of a texel or the element of a structured buffer. Raw and structured
    /// buffers take the byte offset. `mask` holds [`Synchronization`](crate::Synchronization) bits.
    Atomic "atomic" Write Fixed(5);
    /// `[buffer]` Adds one to the hidden counter and gives its old value.
    CounterIncrement "counter_increment" Write Fixed(1);
    /// `[buffer]` Takes one from the hidden counter and gives its new value.
    CounterDecrement "counter_decrement" Write Fixed(1);
    /// `[texture, sampler, coordinates, offset?, comparand?, least level?, bias?, _]` Four lanes, or one with a
    /// comparand. See [`Sampling`](crate::Sampling).
    Sample "sample" Derivative Fixed(8);
    /// `[texture, sampler, coordinates, offset?, comparand?, _, level, _]`
    SampleLevel "sample_level" Pure Fixed(8);
    /// `[texture, sampler, coordinates, offset?, comparand?, least level?, ddx, ddy]`
    SampleGrad "sample_grad" Pure Fixed(8);
    /// `[texture, sampler, coordinates, offset?, comparand?, _, _, _]` Channel `imm` of four texels. Only here may the
    /// offset vary; its low six bits apply, sign-extended.
    Gather "gather" Pure Fixed(8);
    /// `[texture, sampler, coordinates without the layer]` The level of detail as `f32x2`: clamped, then unclamped.
    LevelOfDetail "level_of_detail" Derivative Fixed(3);
    /// `[first lane of an access]` The opaque `u32` residency status of a load, sample or gather that has
    /// [`Flags::STATUS`](crate::Flags).
    Status "status" Pure Fixed(1);
    /// `[u32 status]` Whether everything that the access touched was mapped.
    FullyMapped "fully_mapped" Pure Fixed(1);
    /// `[resource, u32 level?]` A texture's extent and then layers ([`Dimension::size_lanes`](crate::Dimension)), all 0
    /// for a level that it lacks; the elements of a typed or structured buffer; the bytes of a raw one.
    Size "size" Pure Fixed(2);
    /// `[texture]` The number of mip levels; 1 for a writable or multisampled texture.
    LevelCount "level_count" Pure Fixed(1);
    /// `[texture?]` The number of samples, as a `u32`. Without a texture, the rasteriser's.
    SampleCount "sample_count" Pure Fixed(1);
    /// `[texture?, u32 sample]` A sample's `f32x2` place, from the pixel's centre; 0 out of range.
    SamplePosition "sample_position" Pure Fixed(2);

    /// Whether this is the lowest active lane. Helper lanes take no part in wave operations, unless
    /// [`Properties::waves_include_helpers`](crate::Properties).
    WaveIsFirst "wave_is_first" Wave Fixed(0);
    /// `[bool]`
    WaveAny "wave_any" Wave Fixed(1);
    /// `[bool]`
    WaveAll "wave_all" Wave Fixed(1);
    /// `[scalar]` Whether all active lanes hold an equal value.
    WaveAllEqual "wave_all_equal" Wave Fixed(1);
    /// `[bool]` A `u32x4` with a bit for each active lane where the operand is true.
    WaveBallot "wave_ballot" Wave Fixed(1);
    /// `[value, u32 lane]`
    WaveRead "wave_read" Wave Fixed(2);
    /// `[value]` The value in the lowest active lane.
    WaveReadFirst "wave_read_first" Wave Fixed(1);
    /// `[value]` The [`Reduction`](crate::Reduction) that `imm` names, over all active lanes.
    WaveReduce "wave_reduce" Wave Fixed(1);
    /// `[value]` The [`Reduction`](crate::Reduction) that `imm` names, over the active lanes below this one.
    WavePrefix "wave_prefix" Wave Fixed(1);
    /// `[bool]` How many active lanes hold true.
    WaveCount "wave_count" Wave Fixed(1);
    /// `[bool]` How many active lanes below this one hold true.
    WavePrefixCount "wave_prefix_count" Wave Fixed(1);
    /// `[value, u32 lane]` The value in one of the quad's four lanes, helpers included.
    QuadRead "quad_read" Wave Fixed(2);
    /// `[value]` The value in the quad's lane across x (`imm` 0), across y (1) or across the diagonal (2).
    QuadSwap "quad_swap" Wave Fixed(1);

    /// `[u32 vertices, u32 primitives]` How many of each a mesh shader's group puts out.
    SetMeshSize "set_mesh_size" Write Fixed(2);
    /// `[u32 primitive, u32 vertices]` Writes those in `mask` of the one to three vertices of a primitive.
    StoreIndices "store_indices" Write Fixed(2);
    /// `[value, u32 vertex]` As [`Op::StoreOutput`], for one vertex of a mesh.
    StoreVertex "store_vertex" Write Fixed(2);
    /// `[value, u32 primitive]` As [`Op::StorePatch`], for one primitive of a mesh.
    StorePrimitive "store_primitive" Write Fixed(2);
    /// `[u32x3 groups]` How many mesh groups start when this amplification shader's group ends. For DXIL a second
    /// operand may be the payload.
    DispatchMesh "dispatch_mesh" Write Variadic;

    /// `[u32 query?]` The [`RayValue`](crate::RayValue) that `imm` names, of a ray query or else of the pipeline's ray.
    /// Bit 0 of `mask` asks for a query's committed hit rather than its candidate; the other bits are a matrix's column.
    RayValue "ray_value" Read Fixed(1);
    /// `[structure, u32 flags, u32 instance mask, f32x3 origin, least t, f32x3 direction, most t, u32 hit group,
    /// u32 hit group stride, u32 miss shader, payload]`
    TraceRay "trace_ray" Write Fixed(11);
    /// `[u32 shader, payload]`
    CallShader "call_shader" Write Fixed(2);
    /// `[f32 t, u32 kind]` Offers a hit with the current hit attributes, and gives whether it was accepted. For DXIL
    /// a third operand may say which attributes.
    ReportHit "report_hit" Write Variadic;
    /// Ends an any-hit shader at once: ignores the hit (`imm` 0), or accepts it and ends the search (1).
    EndHit "end_hit" Write Fixed(0);
    /// `[the first seven operands of TraceRay..., u32 query]` Queries are numbered from 0.
    QueryBegin "query_begin" Write Fixed(8);
    /// `[u32 query, f32 t?]` The [`QueryStep`](crate::QueryStep) that `imm` names.
    QueryStep "query_step" Write Fixed(2);

    // Only DXIL has the rest. For other targets the builder expands those down to `PackBytes`.
    /// `[scalar]` A ballot of the active lanes that hold the same bits as this one.
    WaveMatch "wave_match" Wave Fixed(1);
    /// `[value, ballot]` As [`Op::WavePrefix`], over the lanes that are in the ballot.
    WavePrefixWithin "wave_prefix_within" Wave Fixed(2);
    /// `[bool]` Whether any lane of the quad holds true, or with `imm` 1 every lane.
    QuadVote "quad_vote" Wave Fixed(1);
    /// `[u32 sum, u32 a, u32 b]` The sum plus the dot product of the bytes, which with `imm` 1 are signed.
    DotBytes "dot_bytes" Pure Fixed(3);
    /// `[f32 sum, f16x2 a, f16x2 b]` The sum plus the dot product.
    DotHalves "dot_halves" Pure Fixed(3);
    /// `[u32]` Its bytes as a `u32x4`, lowest first. With `imm` 1 they are signed.
    UnpackBytes "unpack_bytes" Pure Fixed(1);
    /// `[u32x4]` The low bytes as one `u32`. `imm` 1 first clamps to 0..=255, and 2 to -128..=127.
    PackBytes "pack_bytes" Pure Fixed(1);
    /// `[the operands of Gather...]` Four whole texels, each as one integer.
    GatherRaw "gather_raw" Pure Fixed(8);
    /// `[the operands of Sample..., feedback texture]` Records what a sample would touch. `imm` is 1 if the level is
    /// given, and 2 if the gradients are.
    WriteFeedback "write_feedback" Write Fixed(9);
    /// `[resource or records?]` HLSL's `Barrier`, with its kinds of memory in `imm` and its semantics in `mask`.
    ScopedBarrier "scoped_barrier" Write Fixed(1);
    /// Parameter `imm` of an exported function, which is passed by value. Of a matrix it is row `mask`.
    Argument "argument" Pure Fixed(0);
    /// `[rows...]` The result of an exported function. It stands directly before the function's one `Return`.
    SetResult "set_result" Write Variadic;
    /// `[arguments...]` Calls entry `imm` of [`Model6::imports`](crate::Model6), with the rows of each value and the
    /// handle of each reference. It gives the first row of the result.
    CallImport "call_import" Write Variadic;
    /// `[first lane of a call]` Row `mask` of its result.
    CallResult "call_result" Pure Fixed(1);
    /// `[outputs?, u32 index?]` Entry `imm` of [`Node::ports`](crate::Node), or with operands one of an array of outputs.
    NodePort "node_port" Pure Fixed(2);
    /// `[port or records?, u32 count?]` The [`NodeStep`](crate::NodeStep) that `imm` names.
    NodeStep "node_step" Write Fixed(2);
    /// `[records, u32 index]` One record as a buffer, of the type that resource `imm` has.
    NodeRecord "node_record" Pure Fixed(2);
}

impl Op {
    /// Whether lane `n` of the result depends on lane `n` of each operand alone. A `Bitcast` may be too.
    pub const fn is_lanewise(self) -> bool {
        matches!(self.typing(), Typing::Same(..) | Typing::Test(..) | Typing::Convert(..))
            || matches!(self, Op::Select | Op::Precise)
    }

    pub const fn opens_region(self) -> bool {
        matches!(self, Op::Block | Op::If | Op::Loop | Op::Switch)
    }

    pub const fn is_terminator(self) -> bool {
        matches!(self.effect(), Effect::Terminator)
    }

    /// Whether the first two operands may change places.
    pub const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, FAdd | FMul | FMin | FMax | Mad | Fma | LegacyMul | Dot | FEq | FNe | IEq | INe | IAdd | IMul)
            || matches!(self, UMulHigh | SMulHigh | SMin | SMax | UMin | UMax | And | Or | Xor)
    }
}
