//! The form in which dxc writes a header.

pub fn header(name: &str, listing: &str, code: &[u8]) -> String {
    let line =
        |bytes: &[u8]| format!("  {}", bytes.iter().map(|it| format!("{it:#04x}")).collect::<Vec<_>>().join(", "));
    let lines: Vec<String> = code.chunks(12).map(line).collect();
    let listing = hilsa_cli::stand_in::disabled_in_c(listing);
    format!("{listing}\nconst unsigned char {name}[] = {{\n{}\n}};\n", lines.join(",\n"))
}
