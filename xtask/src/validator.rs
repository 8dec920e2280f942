//! Microsoft's DXIL validator, for many containers in one process of Wine.

use crate::{Result, corpus};
use std::fs;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// For each container, why Direct3D 12 would not load it. The corpus must have been built, which installs the validator.
pub fn faults(containers: &[PathBuf]) -> Result<Vec<Option<String>>> {
    let (folder, mut faults) = (tempfile::tempdir()?, Vec::new());
    let signed = |number: usize| folder.path().join(number.to_string());
    while faults.len() < containers.len() {
        let pending = containers.iter().enumerate().skip(faults.len());
        let requests =
            pending.map(|(number, path)| format!("dxil-val\t{}\t{}\n", path.display(), signed(number).display()));
        for answer in ask(&requests.collect::<String>(), folder.path())?.lines() {
            let (original, signed) = (&containers[faults.len()], signed(faults.len()));
            faults.push(match answer.starts_with('0') {
                true => (fs::read(signed)? != fs::read(original)?).then(|| "the signature is wrong".into()),
                false => Some(fs::read_to_string(signed.with_extension("log")).unwrap_or(answer.into())),
            });
        }
        faults.extend((faults.len() < containers.len()).then(|| Some("the validator crashed".into())));
    }
    Ok(faults)
}

/// What `refc.exe` answers, a line for each request until it crashes.
fn ask(requests: &str, folder: &Path) -> Result<String> {
    // Files and not pipes, which Wine's server would hold open.
    let (input, mut output) = (folder.join("requests"), tempfile::tempfile()?);
    fs::write(&input, requests)?;
    let mut command = corpus::wine(&corpus::cache()?.join("refc.exe"))?;
    let status = command.stdin(fs::File::open(input)?).stdout(output.try_clone()?).stderr(Stdio::null()).status()?;
    if status.code() == Some(2) {
        return Err("Microsoft's validator does not load".into());
    }
    output.rewind()?;
    Ok(std::io::read_to_string(output)?)
}
