//! Each shader in `tests/agreement` computes the same in each of its [forms](crate::forms), by `hilsa diff`.
//!
//! The first binary is the reference. It is Microsoft's, so it owes nothing to Hilsa's compiler or translators.

use crate::folder::Folder;
use crate::forms::check_sources;

fn difference(folder: &Folder, reference: &str, other: &str) -> Option<String> {
    let command = format!("diff {reference} {other} --by-name --trials 4");
    folder.try_run(command.split(' ')).err().map(|failure| format!("{command}: {}", failure.printed))
}

#[test]
fn every_form_behaves_as_microsofts() {
    check_sources("tests/agreement", |folder, source| {
        let (reference, forms) = (source.binaries().next().unwrap(), source.forms(folder)?);
        // DXBC that is made from DXIL keeps DXC's registers, which are not always FXC's.
        let reference_for =
            |form| str::strip_suffix(form, ".dxbc").filter(|it| it.ends_with(".dxil")).unwrap_or(reference);
        Ok(forms[1..].iter().filter_map(|form| difference(folder, reference_for(form), form)).collect())
    });
}

/// Each line `// Profiles: ...` names those for which Hilsa compiles the source.
#[test]
fn direct3d_9_shaders_behave_as_microsofts() {
    check_sources("tests/agreement/direct3d9", |folder, source| {
        let compare = |profile: &str| {
            let output = format!("{}.{profile}.cso", source.name);
            folder.run(&format!("compile {} --profile {profile} -o {output}", source.name));
            difference(folder, source.binaries().next().unwrap(), &output)
        };
        Ok(source.headers("Profiles:").next().unwrap().split(' ').filter_map(compare).collect())
    });
}
