//! The options that the `D3DCOMPILE_*` flags stand for.

use crate::{CompileFlags, FlowPreference, Options};

impl Options {
    /// Sets each option that one of these flags stands for. Making warnings errors is left to the caller.
    pub fn set_flags(&mut self, flags: CompileFlags) {
        let (hlsl, has) = (&mut self.hlsl, |flag| flags.contains(flag));
        hlsl.skip_optimization = has(CompileFlags::SKIP_OPTIMIZATION);
        hlsl.row_major = has(CompileFlags::PACK_MATRIX_ROW_MAJOR);
        hlsl.strict = has(CompileFlags::ENABLE_STRICTNESS);
        hlsl.backwards_compatible = has(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY);
        hlsl.ieee_strict = has(CompileFlags::IEEE_STRICTNESS);
        hlsl.unbounded_tables = has(CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES);
        hlsl.flow = match (has(CompileFlags::AVOID_FLOW_CONTROL), has(CompileFlags::PREFER_FLOW_CONTROL)) {
            (true, false) => FlowPreference::Avoid,
            (false, true) => FlowPreference::Prefer,
            _ => FlowPreference::BySize,
        };
        self.dxbc.flags = flags;
    }
}
