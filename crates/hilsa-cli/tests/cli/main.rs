//! The programs, run as a user runs them.

mod agreement;
mod commands;
mod diff;
mod dxc;
mod execute;
mod folder;
mod forms;
mod fxc;
mod offload;
mod snapshots;
mod spirv_grammar;
mod spirv_text;
mod targets;
mod values;
