//! Reading options as `fxc.exe` does.

use hilsa_cli::stand_in::Call;
use std::path::Path;

/// Each option's name, the name of its value if it has one, and what it does.
#[rustfmt::skip]
const OPTIONS: &[(&str, &str, &str)] = &[
    ("T", "PROFILE", "the profile, such as ps_5_0, fx_2_0 or rootsig_1_1"),
    ("E", "NAME", "the entry point, or a root signature's macro [default: main]"),
    ("D", "NAME=TEXT", "define a macro; without a text it is 1"),
    ("I", "DIR", "look for includes here too"),
    ("Fo", "FILE", "write the bytecode"),
    ("Fc", "FILE", "write the listing"),
    ("Fx", "FILE", "write the listing, and the bytecode in hexadecimal"),
    ("Fd", "FILE", "write the sources and options as a PDB; into a folder if FILE ends in a slash"),
    ("Zsb", "", "name the PDB after the bytecode"),
    ("Zss", "", "name the PDB after the sources too, as is the default"),
    ("Fh", "FILE", "write the bytecode as a C header"),
    ("Vn", "NAME", "the header's variable"),
    ("Fe", "FILE", "write errors and warnings here"),
    ("P", "FILE", "only preprocess, to this file"),
    ("depfile", "FILE", "write a Make rule that lists the input and its includes"),
    ("batch", "FILE", "add each line of this file to the other options, and run them all on all cores"),
    ("Vi", "", "print each include as it is opened"),
    ("WX", "", "make warnings errors"),
    ("no-warnings", "", "print no warnings"),
    ("Od", "", "optimise only as far as the shader needs"),
    ("Op", "", "write an effect without preshaders"),
    ("Gfa", "", "flatten and unroll all that can be"),
    ("Gfp", "", "keep all the branches and loops that can stay"),
    ("Zpr", "", "pack matrices by rows"),
    ("Zpc", "", "pack matrices by columns"),
    ("Gec", "", "accept Direct3D 9 style"),
    ("Ges", "", "refuse Direct3D 9's spellings"),
    ("Gis", "", "make all arithmetic precise"),
    ("Gch", "", "compile a child effect"),
    ("enable_unbounded_descriptor_tables", "", "allow arrays of resources without a length"),
    ("all_resources_bound", "", "tell the driver that every resource is bound"),
    ("force_rootsig_ver", "PROFILE", "rootsig_1_0 or rootsig_1_1"),
    ("dumpbin", "", "the input is compiled already"),
    ("Qstrip_reflect", "", "leave out reflection"),
    ("Qstrip_debug", "", "leave out debug information"),
    ("Qstrip_priv", "", "leave out private data"),
    ("Qstrip_rootsignature", "", "leave out the root signature"),
    ("setprivate", "FILE", "add this file as private data"),
    ("getprivate", "FILE", "write the private data"),
    ("setrootsignature", "FILE", "add this compiled root signature"),
    ("extractrootsignature", "FILE", "write the root signature"),
    ("verifyrootsignature", "FILE", "check the shader against this compiled root signature"),
    ("Lx", "", "list numbers exactly"),
    ("version", "", "print the version"),
    ("help", "", "print this"),
];

/// These are accepted, and change no instruction.
const WITHOUT_EFFECT: &[&str] =
    &["O0", "O1", "O2", "O3", "Zi", "Zs", "Gpp", "Gdp", "Vd", "res_may_alias", "Cc", "Ni", "No", "nologo"];

/// Options that fxc.exe has and that would change what is written.
const UNSUPPORTED: &[&str] = &["Fl", "compress", "decompress", "matchUAVs", "mergeUAVs", "shtemplate"];

/// The outputs that only one job can write. Several jobs may share `/Fe` and `/depfile`.
pub const OWN_OUTPUTS: &[&str] = &["Fo", "Fc", "Fx", "Fh", "Fd", "P", "getprivate", "extractrootsignature"];

pub fn help() -> String {
    let line = |(name, value, meaning): &(&str, &str, &str)| format!("  {:<38}{meaning}\n", format!("/{name} {value}"));
    let options: String = OPTIONS.iter().map(line).collect();
    format!(
        "Compiles HLSL, with the options of fxc.exe.\n\nUsage: hilsa-fxc OPTION... FILE...\n\n\
         An option starts with / or -, and its value may be joined to it. @FILE reads more from a file.\n\n\
         {options}\nThese have no effect: /{}\n",
        WITHOUT_EFFECT.join(" /")
    )
}

/// `None` for an input. A word that starts with a slash is a path if there is such a file, or no such option.
pub fn option(word: &str, rest: &mut Vec<String>) -> Result<Option<(&'static str, String)>, String> {
    let Some(text) = word.strip_prefix(['-', '/']) else { return Ok(None) };
    let text = if text == "?" { "help" } else { text.trim_start_matches('-') };
    let known = OPTIONS
        .iter()
        .map(|option| (option.0, !option.1.is_empty()))
        .chain(WITHOUT_EFFECT.iter().map(|&name| (name, false)));
    let alone = text.strip_suffix(':').unwrap_or(text);
    if let Some((name, has_value)) = known.clone().find(|option| option.0.eq_ignore_ascii_case(alone)) {
        let value = if has_value { rest.pop().ok_or_else(|| format!("{word} needs a value"))? } else { String::new() };
        return Ok(Some((name, value)));
    }
    let is_path = word.starts_with('/');
    if is_path && Path::new(word).is_file() {
        return Ok(None);
    }
    if let Some(name) = UNSUPPORTED.iter().find(|name| text.starts_with(**name)) {
        return Err(format!("/{name} is not supported"));
    }
    // Before a colon, letter case is free. Without one, `/data/a.hlsl` must not be taken for `/D`.
    let joined = |(name, _): (&'static str, bool)| {
        let after_colon = text.split_once(':').filter(|parts| parts.0.eq_ignore_ascii_case(name));
        Some((name, after_colon.map(|parts| parts.1).or(text.strip_prefix(name))?.to_owned()))
    };
    match known.filter(|option| option.1).filter_map(joined).max_by_key(|option| option.0.len()) {
        None if !is_path || !text.contains(['/', '.']) => Err(format!("unknown option '{word}'; /? lists the options")),
        option => Ok(option),
    }
}

pub fn check(call: &Call) -> Result<(), String> {
    let clash = [("Zpr", "Zpc"), ("Gec", "Ges"), ("Gfa", "Gfp"), ("Zsb", "Zss")]
        .into_iter()
        .find(|(a, b)| call.has(a) && call.has(b));
    match (clash, call.inputs.len()) {
        (Some((a, b)), _) => Err(format!("/{a} and /{b} cannot go together")),
        (_, 0) => Err("there is no input file; /? lists the options".to_owned()),
        _ if !["T", "P", "dumpbin"].iter().any(|name| call.has(name)) => {
            Err("a profile is needed, such as /T ps_5_0".to_owned())
        }
        _ => Ok(()),
    }
}
