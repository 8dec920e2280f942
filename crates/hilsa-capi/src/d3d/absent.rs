//! The functions of `d3dcompiler_47.dll` that Hilsa lacks. A program that names one does not start without it.

use super::{FAIL, Hresult, NOT_IMPLEMENTED, OK};

/// Each function with a name for each argument, since on 32-bit Windows it must take them all off the stack.
macro_rules! absent {
    ($($export:literal $function:ident($($argument:ident),*) = $result:expr;)*) => {$(
        winapi! {
            #[unsafe(export_name = $export)]
            #[allow(unused_variables)]
            pub fn $function($($argument: usize),*) -> Hresult {
                $result
            }
        }
    )*};
}

absent! {
    "D3DCompressShaders" compress(count, shaders, flags, out) = NOT_IMPLEMENTED;
    "D3DDecompressShaders" decompress(data, size, count, first, indices, flags, out, total) = NOT_IMPLEMENTED;
    "D3DCreateFunctionLinkingGraph" create_graph(flags, out) = NOT_IMPLEMENTED;
    "D3DCreateLinker" create_linker(out) = NOT_IMPLEMENTED;
    "D3DLoadModule" load_module(data, size, out) = NOT_IMPLEMENTED;
    "D3DDisassemble10Effect" list_effect(effect, flags, out) = NOT_IMPLEMENTED;
    "D3DDisassemble11Trace" list_trace(data, size, trace, first, count, flags, out) = NOT_IMPLEMENTED;
    "D3DDisassembleRegion" list_region(data, size, flags, comment, first, count, end, out) = NOT_IMPLEMENTED;
    "D3DGetTraceInstructionOffsets" trace_offsets(data, size, flags, first, count, offsets, total) = NOT_IMPLEMENTED;
    // These two have nothing to do: one fails by design, and Hilsa prints nothing that could be muted.
    "D3DReturnFailure1" fail(first, second, third) = FAIL;
    "DebugSetMute" mute() = OK;
}
