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
    ("Lx", "", "list numbers exactly"),
    ("help", "", "print this"),
];

/// These are accepted, and change no instruction.
const WITHOUT_EFFECT: &[&str] = &[
    "O0",
    "O1",
    "O2",
    "O3",
    "Zi",
    "Gfa",
    "Gfp",
    "Gpp",
    "Gdp",
    "Op",
    "Vd",
    "res_may_alias",
    "Cc",
    "Ni",
    "No",
    "nologo",
];

/// Options that fxc.exe has and that would change what is written.
const UNSUPPORTED: &[&str] =
    &["Fd", "Fl", "Fx", "compress", "decompress", "matchUAVs", "mergeUAVs", "shtemplate", "verifyrootsignature"];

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

/// The words of each line that is neither blank nor a `#` comment.
fn read_lines(path: &Path) -> Result<Vec<Vec<String>>, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).map(split).collect())
}

#[derive(Clone, Default)]
pub struct Call {
    pub inputs: Vec<PathBuf>,
    /// In order, each with its value if it takes one.
    options: Vec<(&'static str, String)>,
}

impl Call {
    pub fn parse(words: Vec<String>) -> Result<Call, String> {
        Call::default().followed_by(words)
    }

    pub fn with_each_line(&self, list: &Path) -> Result<Vec<Call>, String> {
        read_lines(list)?.into_iter().map(|words| self.clone().followed_by(words)).collect()
    }

    fn followed_by(mut self, mut words: Vec<String>) -> Result<Call, String> {
        words.reverse();
        let mut files = 0;
        while let Some(word) = words.pop() {
            if let Some(path) = word.strip_prefix('@') {
                files += 1;
                if files > MOST_FILES {
                    return Err(format!("there are more than {MOST_FILES} files of arguments"));
                }
                words.extend(read_lines(Path::new(path))?.concat().into_iter().rev());
            } else if let Some(option) = Self::option(&word, &mut words)? {
                self.options.push(option);
            } else {
                self.inputs.push(word.into());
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
        if let Some((name, has_value)) = known.clone().find(|option| option.0.eq_ignore_ascii_case(text)) {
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
        match known.filter(|option| option.1).find_map(|(name, _)| Some((name, text.strip_prefix(name)?.to_owned()))) {
            None if !is_path || !text.contains(['/', '.']) => {
                Err(format!("unknown option '{word}'; /? lists the options"))
            }
            option => Ok(option),
        }
    }

    pub fn check(&self) -> Result<(), String> {
        let clash =
            [("Zpr", "Zpc"), ("Gec", "Ges"), ("Gfa", "Gfp")].into_iter().find(|(a, b)| self.has(a) && self.has(b));
        let writes = ["Fo", "Fc", "Fh", "Fe", "P", "depfile", "getprivate", "extractrootsignature"]
            .iter()
            .any(|name| self.has(name));
        match (clash, self.inputs.len()) {
            (Some((a, b)), _) => Err(format!("/{a} and /{b} cannot go together")),
            (_, 0) => Err("there is no input file; /? lists the options".to_owned()),
            (_, 2..) if writes => Err("several inputs cannot share an output file; use /batch".to_owned()),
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

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }
}
