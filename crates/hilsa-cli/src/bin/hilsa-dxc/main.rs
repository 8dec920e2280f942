//! `hilsa-dxc`: the command line of Microsoft's `dxc`.

#![forbid(unsafe_code)]

mod job;
mod texts;

use hilsa_cli::stand_in::{self, Call, StandIn};
use std::process::ExitCode;

const DXC: StandIn = StandIn {
    name: "hilsa-dxc",
    help,
    option: hilsa::dxc::read_option,
    check,
    run: job::run,
    own_outputs: &["Fo", "Fc", "Fh", "Fi", "Fre", "Frs", "Fsh", "getprivate"],
    rules_option: "MF",
    failure_note: "",
};

fn main() -> ExitCode {
    let path = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let is_linker = path.file_stem().is_some_and(|name| name == "dxl");
    stand_in::main(&DXC, if is_linker { &["-link"] } else { &[] })
}

fn help() -> String {
    format!(
        "Compiles HLSL to DXIL or SPIR-V, with the options of dxc.\n\nUsage: hilsa-dxc OPTION... FILE...\n\n\
         An option starts with - or /, and its value may be joined to it. @FILE reads more from a file.\n\n{}",
        hilsa::dxc::help()
    )
}

fn check(call: &mut Call) -> Result<(), String> {
    if call.inputs.is_empty() {
        return Err("there is no input file; -help lists the options".to_owned());
    }
    if !["T", "P", "M", "dumpbin", "verifyrootsignature"].iter().any(|name| call.has(name)) {
        return Err("a profile is needed, such as -T ps_6_0".to_owned());
    }
    if call.has("link") && call.inputs.len() > 1 {
        return Err("the libraries to link are one argument, with `;` between them".to_owned());
    }
    // Of the words that are no options, dxc compiles the last and passes over the others.
    if call.inputs.len() > 1 && !call.has("P") && DXC.own_outputs.iter().any(|name| call.has(name)) {
        for stray in call.inputs.extract_if(..call.inputs.len() - 1, |word| !word.exists()) {
            stand_in::say(&format!("warning: '{}' is no option and no file, so it is ignored\n", stray.display()));
        }
    }
    job::invocation(call, &call.inputs[0]).map(drop)
}
