//! HLSL to IR.
#![forbid(unsafe_code)]
