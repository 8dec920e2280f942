//! Bytecode as text: a C header, or a dump.

/// The name that fxc.exe gives the array: `g_main`, or for Direct3D 9 `g_ps20_main`.
pub fn default_name(profile: &str, entry: &str) -> String {
    let is_legacy = hilsa::Target::of_profile(profile) == hilsa::Target::D3dbc;
    let prefix = if is_legacy { profile.replace('_', "") + "_" } else { String::new() };
    format!("g_{prefix}{entry}").replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

pub fn header(name: &str, listing: &str, code: &[u8]) -> String {
    let listing = hilsa_cli::stand_in::disabled_in_c(listing);
    let line =
        |bytes: &[u8]| format!("    {}", bytes.iter().map(|byte| format!("{byte:3}")).collect::<Vec<_>>().join(", "));
    let lines: Vec<String> = code.chunks(6).map(line).collect();
    format!("{listing}\nconst BYTE {name}[] =\n{{\n{}\n}};\n", lines.join(", \n"))
}

/// Comments with four words on each line, after the number of the first, and then as characters.
pub fn dump(code: &[u8]) -> String {
    let line = |(number, bytes): (usize, &[u8])| {
        let word = |bytes: &[u8]| bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>();
        let words: Vec<String> = bytes.chunks(4).map(word).collect();
        let letters: String =
            bytes.iter().map(|&it| if it.is_ascii_alphanumeric() { char::from(it) } else { '_' }).collect();
        format!("// {:04x}:  {:38}  {letters}\n", 4 * number, words.join("  "))
    };
    code.chunks(16).enumerate().map(line).collect()
}

#[test]
fn a_name_cannot_end_the_listing() {
    let header = header("g_main", "a\n#endif\n%:endif\n??=endif\n**=endif /* \\\n", &[1]);
    assert!(header.starts_with("#if 0\na\n_endif\n%_endif\n__=endif\n__=endif /_ _\n#endif\n"), "{header}");
}
