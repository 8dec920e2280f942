//! A test shader in every form that Hilsa reads, and in every form that Hilsa translates those to.
//!
//! A source's first lines say what there is:
//!
//! - `// Profile: PROFILE`, if Hilsa compiles the source itself.
//! - `// Made into FORMAT by: COMMAND`, for each binary that another compiler made. The last word names the file.
//! - `// DXBC cannot hold FILE, ...`, if its translation to DXBC must be refused. Likewise for DXIL.

use crate::folder::Folder;
use rayon::prelude::*;

pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// What follows `// KEY` on each of the lines that start so.
    pub fn headers(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(key)).map(str::trim)
    }

    /// The files that other compilers made.
    pub fn binaries(&self) -> impl Iterator<Item = &str> {
        self.headers("Made into").filter_map(|command| command.rsplit(' ').next())
    }

    /// The names of the files that hold the binaries, and the translations of those and of the source.
    pub fn forms(&self, folder: &Folder) -> Result<Vec<String>, String> {
        let own = self.headers("Profile:").map(|profile| (self.name.as_str(), format!("--profile {profile}")));
        let mut forms: Vec<_> = self.binaries().map(str::to_owned).collect();
        for (input, options) in own.chain(self.binaries().map(|binary| (binary, String::new()))) {
            // With names, `hilsa run` and `hilsa diff` find each resource wherever it is bound.
            for (extension, target) in [("spv", "--debug-names --sample-count 4"), ("dxbc", ""), ("dxil", "")] {
                let command = format!("compile {input} {options} {target} -o {input}.{extension}");
                let limit = format!("{} cannot hold", extension.to_uppercase());
                let must_refuse = self.headers(&limit).any(|rest| rest.starts_with(input));
                match folder.try_run(command.split_whitespace()) {
                    Ok(_) if !must_refuse => forms.push(format!("{input}.{extension}")),
                    Err(failure) if must_refuse && failure.status == 1 => {}
                    outcome => return Err(format!("{command}: {outcome:?}")),
                }
            }
        }
        Ok(forms)
    }
}

/// Runs `check` on each source in a copy of a folder, and fails with all the faults that it gives.
pub fn check_sources(path: &str, check: impl Fn(&Folder, &Source) -> Result<Vec<String>, String> + Sync) {
    let folder = Folder::copy_of(path);
    let mut names: Vec<_> = std::fs::read_dir(path).unwrap().map(|file| file.unwrap().path()).collect();
    names.retain(|path| path.extension().is_some_and(|extension| extension == "hlsl" || extension == "comp"));
    assert!(!names.is_empty());
    let faults = names.par_iter().flat_map(|path| {
        let source = Source { name: path.file_name().unwrap().display().to_string(), text: hilsa_expect::read(path) };
        check(&folder, &source).unwrap_or_else(|fault| vec![fault])
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
