//! The `D3DCOMPILE_*` flags of Microsoft's `d3dcompiler.h`.

bitflags::bitflags! {
    /// The first word of flags that `D3DCompile` takes. Reflection and constant tables record it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CompileFlags: u32 {
        const DEBUG = 1;
        const SKIP_VALIDATION = 1 << 1;
        const SKIP_OPTIMIZATION = 1 << 2;
        const PACK_MATRIX_ROW_MAJOR = 1 << 3;
        const PACK_MATRIX_COLUMN_MAJOR = 1 << 4;
        const PARTIAL_PRECISION = 1 << 5;
        const NO_PRESHADER = 1 << 8;
        const AVOID_FLOW_CONTROL = 1 << 9;
        const PREFER_FLOW_CONTROL = 1 << 10;
        const ENABLE_STRICTNESS = 1 << 11;
        const ENABLE_BACKWARDS_COMPATIBILITY = 1 << 12;
        const IEEE_STRICTNESS = 1 << 13;
        const OPTIMIZATION_LEVEL0 = 1 << 14;
        const OPTIMIZATION_LEVEL2 = 3 << 14;
        const OPTIMIZATION_LEVEL3 = 1 << 15;
        const WARNINGS_ARE_ERRORS = 1 << 18;
        const RESOURCES_MAY_ALIAS = 1 << 19;
        const ENABLE_UNBOUNDED_DESCRIPTOR_TABLES = 1 << 20;
        const ALL_RESOURCES_BOUND = 1 << 21;
        const DEBUG_NAME_FOR_SOURCE = 1 << 22;
        const DEBUG_NAME_FOR_BINARY = 1 << 23;
    }
}
