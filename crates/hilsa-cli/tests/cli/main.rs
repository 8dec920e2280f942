//! The programs, run as a user runs them.

mod diff;
mod execute;
mod fxc;
mod snapshots;
mod spirv_text;
mod targets;
