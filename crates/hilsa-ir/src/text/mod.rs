//! The IR as text: a debugging aid and a way to write tests of passes. It is not a storage format.
//!
//! ```text
//! input TEXCOORD 0 f32x4
//! output SV_Target 0 f32x4
//! function
//!   %1 = load_input f32x4 _
//!   %2 = flt bool %1.x f32(0.5)
//!   %3 = if %2
//!     exit @3 %1
//!   else
//!     %4 = fmul f32x4 !precise %1 f32(2.0 2.0 2.0 1.0)
//!     exit @3 %4
//!   end
//!   %5 = result f32x4
//!   store_output /15 %5
//!   return
//! ```
//!
//! After the operation come its type, `#imm`, `/mask`, `!flags` and operands; `@` names a region and `_` is an operand
//! left out. Text after `;` is a comment. Of the interface, only the types of inputs and outputs are read back.
//! A test declares a resource with `resource` and one of `read_only`, `writable`, `coherent` and `shared`.
//! Memory types are numbered from 0: `type f32x4`, `type matrix VECTOR COUNT STRIDE`, `type array TYPE LENGTH STRIDE`
//! and `type struct TYPE@OFFSET...`.

mod parse;
mod print;

pub use parse::parse;
pub use print::print;
