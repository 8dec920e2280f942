//! Direct3D shader formats: bytes to data and back, and assembly text.
#![forbid(unsafe_code)]
