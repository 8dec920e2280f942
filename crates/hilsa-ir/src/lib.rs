//! Hilsa's intermediate representation: what every front end makes and every back end reads.
//!
//! A [`Module`] is an [`Interface`], which is data, beside [`Function`]s, which are code.
//!
//! - A function is one flat list of fixed-size [`Inst`]s in program order. An instruction's position is the name of
//!   its value. [`Op`] says what each one means.
//! - Values are scalars or vectors of up to four lanes ([`Type`]). Integers have no sign: operations do. An
//!   [`Operand`] is a value with a swizzle, so selecting lanes costs no instruction.
//! - Control flow is a tree of regions, written into the list as markers. See [`Op::Block`].
//! - Front ends write with a [`Builder`], and keep what changes in [`Local`]s and [`Array`]s. Functions have no
//!   parameters: locals belong to the module, and carry arguments and results.
//! - [`passes`] inline every call and turn locals into values, so back ends see neither.
//! - Code reaches into a typed buffer by a path ([`Op::Member`]) through its [`MemoryType`], until a pass makes offsets of
//!   that. Each instruction may know its place in the [`source`].
#![forbid(unsafe_code)]

mod builder;
mod constant;
pub mod diagnostic;
pub mod eval;
mod function;
mod immediate;
mod interface;
mod library;
mod memory;
mod module;
mod op;
mod operand;
pub mod passes;
mod range;
mod setters;
mod sort;
pub mod source;
pub mod text;
mod types;
mod validate;

pub use builder::{Builder, Region, Sampling};
pub use constant::Constant;
pub use function::{Flags, Function, Inst, InstId};
pub use immediate::*;
pub use interface::*;
pub use library::*;
pub use memory::*;
pub use module::*;
pub use op::*;
pub use operand::{Operand, lanes_of};
pub use sort::CompactSort;
pub use types::{Scalar, Type};
pub use validate::validate;
