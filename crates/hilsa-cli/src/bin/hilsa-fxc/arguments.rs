//! Reading options as `fxc.exe` does.

use std::path::{Path, PathBuf};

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

/// Files of arguments may name further ones this many times.
const MOST_FILES: usize = 64;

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

/// Words apart at white space, unless it is in double quotes.
fn split(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let is_gap = move |character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    };
    line.split(is_gap).filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

/// The number and the words of each line that is neither blank nor a `#` comment.
fn read_lines(path: &Path) -> Result<Vec<(usize, Vec<String>)>, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    Ok(lines
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(at, line)| (at, split(line)))
        .collect())
}

/// As on Windows, a backslash separates and `NUL` holds nothing.
fn path_of(word: &str) -> PathBuf {
    match word {
        _ if Path::new(word).exists() => word.into(),
        _ if word.eq_ignore_ascii_case("nul") => "/dev/null".into(),
        _ => word.replace('\\', "/").into(),
    }
}

#[derive(Clone, Default)]
pub struct Call {
    pub inputs: Vec<PathBuf>,
    /// The files that its words came from.
    pub lists: Vec<PathBuf>,
    /// In order, each with its value if it takes one.
    options: Vec<(&'static str, String)>,
}

impl Call {
    pub fn parse(words: Vec<String>) -> Result<Call, String> {
        Call::default().followed_by(words)
    }

    pub fn with_each_line(&self, list: &Path) -> Result<Vec<Call>, String> {
        let with_line = |(number, words)| {
            let call = Call { lists: [&self.lists[..], &[list.into()]].concat(), ..self.clone() }.followed_by(words);
            call.and_then(|call| call.check().map(|()| call))
                .map_err(|it| format!("{}({number}): {it}", list.display()))
        };
        read_lines(list)?.into_iter().map(with_line).collect()
    }

    fn followed_by(mut self, mut words: Vec<String>) -> Result<Call, String> {
        words.reverse();
        while let Some(word) = words.pop() {
            if let Some(path) = word.strip_prefix('@').map(path_of) {
                if self.lists.len() >= MOST_FILES {
                    return Err(format!("there are more than {MOST_FILES} files of arguments"));
                }
                words.extend(read_lines(&path)?.into_iter().flat_map(|line| line.1).rev());
                self.lists.push(path);
            } else if let Some(option) = Self::option(&word, &mut words)? {
                self.options.push(option);
            } else {
                self.inputs.push(path_of(&word));
            }
        }
        Ok(self)
    }

    /// `None` for an input. A word that starts with a slash is a path if there is such a file, or no such option.
    fn option(word: &str, rest: &mut Vec<String>) -> Result<Option<(&'static str, String)>, String> {
        let Some(text) = word.strip_prefix(['-', '/']) else { return Ok(None) };
        let text = if text == "?" { "help" } else { text.trim_start_matches('-') };
        let known = OPTIONS
            .iter()
            .map(|option| (option.0, !option.1.is_empty()))
            .chain(WITHOUT_EFFECT.iter().map(|&name| (name, false)));
        let alone = text.strip_suffix(':').unwrap_or(text);
        if let Some((name, has_value)) = known.clone().find(|option| option.0.eq_ignore_ascii_case(alone)) {
            let value =
                if has_value { rest.pop().ok_or_else(|| format!("{word} needs a value"))? } else { String::new() };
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
            None if !is_path || !text.contains(['/', '.']) => {
                Err(format!("unknown option '{word}'; /? lists the options"))
            }
            option => Ok(option),
        }
    }

    pub fn check(&self) -> Result<(), String> {
        let clash = [("Zpr", "Zpc"), ("Gec", "Ges"), ("Gfa", "Gfp"), ("Zsb", "Zss")]
            .into_iter()
            .find(|(a, b)| self.has(a) && self.has(b));
        match (clash, self.inputs.len()) {
            (Some((a, b)), _) => Err(format!("/{a} and /{b} cannot go together")),
            (_, 0) => Err("there is no input file; /? lists the options".to_owned()),
            _ if !["T", "P", "dumpbin"].iter().any(|name| self.has(name)) => {
                Err("a profile is needed, such as /T ps_5_0".to_owned())
            }
            _ => Ok(()),
        }
    }

    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().filter(move |option| option.0 == name).map(|option| option.1.as_str())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next_back()
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.value(name).map(path_of)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }
}
