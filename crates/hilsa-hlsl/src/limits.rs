//! Bounds on the work that a source can ask for. `docs/limits.md` lists them.

/// Bytes of source, counting a file each time that it is included.
pub(crate) const SOURCE_BYTES: usize = 64 << 20;
pub(crate) const INCLUDE_DEPTH: usize = 200;
pub(crate) const INCLUDES: usize = 1 << 16;
/// Macro calls inside the arguments of macro calls, and brackets in `#if`.
pub(crate) const MACRO_DEPTH: u32 = 200;
/// Tokens read and tokens that macros make, together.
pub(crate) const TOKENS: usize = 1 << 24;
/// A token that a macro makes counts once more for each time that it holds this many bytes.
pub(crate) const BYTES_IN_TOKEN: usize = 8;
/// Statements, expressions and inlined calls inside one another.
pub(crate) const NESTING: u32 = 2048;
/// The nesting that is safe on a caller's stack of 1 MiB.
pub(crate) const SHALLOW_NESTING: u32 = 96;
/// Structs and arrays inside one another.
pub(crate) const TYPE_DEPTH: u32 = 64;
/// Elements of an array, as in FXC.
pub(crate) const ARRAY_LENGTH: u32 = 1 << 16;
/// Numbers and objects in one type.
pub(crate) const TYPE_COMPONENTS: u32 = 1 << 20;
/// Expressions evaluated and vectors moved, counting a function each time that it is inlined. Also the components
/// that the checker may compare one by one.
pub(crate) const STEPS: usize = 1 << 24;
/// Scalars, vectors and rows of matrices made while one constant expression is worked out.
pub(crate) const CONSTANT_LEAVES: usize = 1 << 22;
/// Before shader model 5.1.
pub(crate) const CONSTANT_BUFFERS: u32 = 14;
pub(crate) const ERRORS: usize = 100;
/// Instantiations of templates that each led to the next.
pub(crate) const TEMPLATE_DEPTH: usize = 256;
/// Instantiations, and attempts at them, in one source.
pub(crate) const INSTANTIATIONS: usize = 1 << 16;
/// Tokens of templates, counting each time that they are read.
pub(crate) const TEMPLATE_TOKENS: usize = 1 << 22;
/// Namespaces that one name is followed through by `using`.
pub(crate) const IMPORTS: usize = 256;
