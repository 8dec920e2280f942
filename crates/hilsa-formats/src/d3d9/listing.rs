//! Microsoft's listing of a Direct3D 9 shader. Its floats have nine digits, so they are always exact.

use super::ctab::{self, Constant, ConstantTable, Type};
use super::*;
use crate::effect::Expression;
use crate::rdef::TypeClass;

pub fn disassemble(bytes: &[u8]) -> Result<String> {
    let (program, mut out) = (Program::read(bytes, 0)?, String::new());
    if let Some(chunk) = find_comment(bytes, ctab::NAME) {
        constants(&mut out, &ConstantTable::read(chunk)?);
    }
    // In an effect, the runtime computes some of a shader's constants.
    if let Some(preshader) = Expression::preshader_of(bytes)? {
        out.push_str("// Preshader:\n//\n");
        preshader.lines().iter().for_each(|line| put!(out, "//   {line}\n"));
        out.push('\n');
    }
    code(&mut out, &program);
    Ok(out)
}

pub(super) fn code(out: &mut String, program: &Program) {
    use Opcode::*;
    put!(out, "    {}\n", program.version);
    let mut depth = 0usize;
    for inst in program.instructions.iter().filter(|inst| inst.opcode != Comment) {
        depth = depth.saturating_sub(usize::from(matches!(inst.opcode, Else | EndIf | EndLoop | EndRep)));
        put!(out, "{:1$}", if inst.coissue { "  +" } else { "" }, 4 + 2 * depth.min(64));
        instruction(out, inst, program.version);
        depth += usize::from(matches!(inst.opcode, If | IfC | Else | Loop | Rep));
    }
    let Slots { texture, arithmetic } = program.slots();
    let total = texture + arithmetic;
    put!(out, "\n// approximately {total} instruction slot{} used", if total == 1 { "" } else { "s" });
    if texture != 0 {
        put!(out, " ({texture} texture, {arithmetic} arithmetic)");
    }
    out.push('\n');
}

pub(super) fn mnemonic(opcode: Opcode, controls: u8, version: Version) -> &'static str {
    match opcode {
        Opcode::TexCoord if version.model() >= (1, 4) => "texcrd",
        Opcode::Tex if controls == Instruction::PROJECT => "texldp",
        Opcode::Tex if controls == Instruction::BIAS => "texldb",
        Opcode::Tex if version.model() >= (1, 4) => "texld",
        _ => opcode.name(),
    }
}

fn instruction(out: &mut String, inst: &Instruction, version: Version) {
    if let Some(predicate) = &inst.predicate {
        put!(out, "({}) ", source(predicate, version));
    }
    out.push_str(mnemonic(inst.opcode, inst.controls, version));
    if let Some(comparison) = Comparison::from_code(inst.controls.into()).filter(|_| inst.opcode.compares()) {
        put!(out, "_{}", comparison.name());
    }
    let mut operands = Vec::new();
    if let Some(to) = inst.destination {
        if inst.opcode == Opcode::Dcl {
            declaration(out, inst, to.register.file, version);
        }
        if to.shift != 0 {
            put!(out, "_{}{}", if to.shift > 0 { 'x' } else { 'd' }, 1u32 << to.shift.unsigned_abs());
        }
        let suffixes = [(to.saturate, "_sat"), (to.partial_precision, "_pp"), (to.centroid, "_centroid")];
        out.extend(suffixes.into_iter().filter(|suffix| suffix.0).map(|suffix| suffix.1));
        let lanes = (0..4).filter(|lane| to.mask >> lane & 1 != 0);
        let mask = if to.mask == 15 { String::new() } else { letters(lanes) };
        operands.push(register(to.register, version) + &mask);
    }
    operands.extend(inst.sources.iter().map(|it| source(it, version)));
    operands.extend(inst.words[..inst.opcode.value_count().min(inst.words.len())].iter().map(
        |&word| match inst.opcode {
            Opcode::Def => float(f32::from_bits(word)),
            Opcode::DefI => (word as i32).to_string(),
            _ => (word != 0).to_string(),
        },
    ));
    put!(out, "{}{}\n", if operands.is_empty() { "" } else { " " }, operands.join(", "));
}

fn declaration(out: &mut String, inst: &Instruction, file: File, version: Version) {
    let has_usage = !version.is_pixel || version.major >= 3 && file == File::Input;
    match (inst.texture_kind(), inst.usage()) {
        (Some(TextureKind::Unknown), _) if file == File::Sampler => {}
        (Some(kind), _) if file == File::Sampler => put!(out, "_{}", kind.name()),
        (_, Some((usage, 0))) if has_usage => put!(out, "_{}", usage.name()),
        (_, Some((usage, index))) if has_usage => put!(out, "_{}{index}", usage.name()),
        _ => {}
    }
}

fn letters(lanes: impl IntoIterator<Item = u8>) -> String {
    std::iter::once('.').chain(lanes.into_iter().map(|lane| ['x', 'y', 'z', 'w'][usize::from(lane & 3)])).collect()
}

/// The registers whose names have no number.
pub(super) const NAMED: [(&str, File, u16); 7] = [
    ("oPos", File::Rasterizer, 0),
    ("oFog", File::Rasterizer, 1),
    ("oPts", File::Rasterizer, 2),
    ("oDepth", File::Depth, 0),
    ("vPos", File::Misc, 0),
    ("vFace", File::Misc, 1),
    ("aL", File::Loop, 0),
];

pub(super) fn file_name(file: File, version: Version) -> &'static str {
    match file {
        File::Texture if !version.is_pixel => "a",
        File::Output if version.major < 3 => "oT",
        _ => file.name(),
    }
}

pub(super) fn register(Register { file, number, relative }: Register, version: Version) -> String {
    let bank = File::CONSTANTS.iter().position(|&constants| constants == file).unwrap_or(0);
    let mut text = match NAMED.iter().find(|named| (named.1, named.2) == (file, number)) {
        Some(named) => named.0.to_owned(),
        None => format!("{}{}", file_name(file, version), 2048 * bank + usize::from(number)),
    };
    match relative {
        Some((File::Loop, _)) => text.push_str("[aL]"),
        Some((file, lane)) => put!(text, "[{}0{}]", file_name(file, version), letters([lane])),
        None => {}
    }
    text
}

fn source(source: &Source, version: Version) -> String {
    let swizzle = match source.swizzle {
        Source::IDENTITY => String::new(),
        [x, ..] if source.swizzle == [x; 4] => letters([x]),
        lanes => letters(lanes),
    };
    format!("{}{}{}{swizzle}", source.modifier.prefix(), register(source.register, version), source.modifier.name())
}

/// C's `%.9g`, as Microsoft's runtime prints it.
pub(crate) fn float(value: f32) -> String {
    const DIGITS: i32 = 9;
    if !value.is_finite() {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!(
            "{sign}1.#{}",
            if value.is_infinite() {
                "INF"
            } else if sign.is_empty() {
                "QNAN"
            } else {
                "IND"
            }
        );
    }
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    // That runtime rounds halves away from zero.
    let value = f64::from(value) * (1.0 + f64::EPSILON);
    let scientific = format!("{value:.8e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent if (-4..DIGITS).contains(&exponent) => {
            trimmed(&format!("{value:.0$}", (DIGITS - 1 - exponent) as usize))
        }
        exponent => format!("{}e{exponent:+04}", trimmed(mantissa)),
    }
}

fn constants(out: &mut String, table: &ConstantTable) {
    put!(out, "//\n// Generated by {}\n", table.creator);
    if table.constants.is_empty() {
        return;
    }
    out.push_str("//\n// Parameters:\n//\n");
    let mut listed: Vec<&Constant> = table.constants.iter().collect();
    listed.dedup_by_key(|constant| &constant.name);
    parameters(out, listed.iter().map(|constant| (&*constant.name, &constant.ty)), 0);
    let width = table.constants.iter().map(|constant| constant.name.len()).fold(12, usize::max).min(255);
    put!(out, "//\n//\n// Registers:\n//\n//   {:width$} Reg   Size\n//   {} ----- ----\n", "Name", "-".repeat(width));
    listed = table.constants.iter().collect();
    listed.sort_by_key(|constant| (constant.set, constant.register));
    for Constant { name, set, register, count, .. } in &listed {
        put!(out, "//   {name:width$} {}{register:<4} {count:4}\n", set.name());
    }
    out.push_str("//\n\n");
}

/// A blank line sets each struct apart.
fn parameters<'a>(out: &mut String, list: impl Iterator<Item = (&'a str, &'a Type<'a>)>, depth: usize) {
    let mut after_struct = None;
    for (name, ty) in list {
        let is_struct = ty.class == TypeClass::Struct;
        if after_struct.replace(is_struct).is_some_and(|after_struct| after_struct || is_struct) {
            put!(out, "//   {}\n", "    ".repeat(depth));
        }
        parameter(out, name, ty, depth);
    }
}

fn parameter(out: &mut String, name: &str, ty: &Type, depth: usize) {
    const OBJECTS: [&str; 13] = [
        "string",
        "Texture",
        "Texture1D",
        "Texture2D",
        "Texture3D",
        "TextureCube",
        "sampler",
        "sampler1D",
        "sampler2D",
        "sampler3D",
        "samplerCUBE",
        "pixelshader",
        "vertexshader",
    ];
    let (indent, base, Type { rows, columns, .. }) = ("    ".repeat(depth), ty.base.name(), ty);
    put!(out, "//   {indent}");
    match ty.class {
        TypeClass::Struct => {
            put!(out, "struct\n//   {indent}{{\n");
            parameters(out, ty.members.iter().map(|(name, ty)| (&**name, ty)), depth + 1);
            put!(out, "//\n//   {indent}}}");
        }
        TypeClass::Scalar => out.push_str(base),
        TypeClass::Vector => put!(out, "{base}{columns}"),
        TypeClass::RowMajorMatrix => put!(out, "row_major {base}{rows}x{columns}"),
        TypeClass::ColumnMajorMatrix => put!(out, "{base}{rows}x{columns}"),
        _ => out.push_str(OBJECTS.get(usize::from(ty.base.0.wrapping_sub(4))).unwrap_or(&"<unknown>")),
    }
    put!(out, " {name}");
    if ty.elements > 1 {
        put!(out, "[{}]", ty.elements);
    }
    out.push_str(";\n");
}
