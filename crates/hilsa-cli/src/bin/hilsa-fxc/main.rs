//! `hilsa-fxc`: the command line of Microsoft's `fxc.exe`.
#![forbid(unsafe_code)]

mod arguments;

mod job;
mod texts;

use hilsa_cli::stand_in::{self, StandIn};
use std::process::ExitCode;

const FXC: StandIn = StandIn {
    name: "hilsa-fxc",
    help: arguments::help,
    option: arguments::option,
    check: |call| arguments::check(call),
    run: job::run,
    own_outputs: arguments::OWN_OUTPUTS,
    rules_option: "depfile",
    failure_note: "\ncompilation failed; no code produced\n",
};

fn main() -> ExitCode {
    stand_in::main(&FXC, &[])
}
