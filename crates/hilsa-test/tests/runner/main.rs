//! Running `.shader_test` files, and comparing shaders.

mod diff;
mod direct3d9;
mod fxc_faults;
mod outcomes;
mod preshaders;
mod scripts;
