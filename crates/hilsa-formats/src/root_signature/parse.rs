//! The language of HLSL's `RootSignature` attribute. Letter case does not matter in it.

use super::names::*;
use super::*;
use crate::Result;
use crate::assembler::cursor::Cursor;
use crate::listing::syntax::Names;

impl RootSignature {
    /// Parses and checks the text form. An error's offset is into `text`.
    pub fn parse(text: &str, version: Version) -> Result<Self> {
        // Every kind of white space is alike here, and replacing it keeps the offsets.
        let flat = text.replace(['\n', '\x0b', '\x0c'], " ");
        let mut text = Cursor::new(&flat);
        let mut out = Self { version, flags: 0, parameters: Vec::new(), samplers: Vec::new() };
        let mut has_flags = false;
        while !text.at_line_end() {
            let start = text;
            let word = word(&mut text);
            text.expect("(")?;
            match word.as_str() {
                "rootflags" if std::mem::replace(&mut has_flags, true) => {
                    return Err(start.error("`RootFlags` comes twice"));
                }
                "rootflags" => {
                    out.flags = flag_set(&mut text, ROOT_FLAGS).and_then(|flags| text.expect(")").map(|()| flags))?
                }
                "staticsampler" => out.samplers.push(sampler(&mut text)?),
                "descriptortable" => out.parameters.push(table(&mut text, version)?),
                "rootconstants" => out.parameters.push(constants(&mut text)?),
                other => match range_kind(other).filter(|&kind| kind != RangeKind::Sampler) {
                    Some(kind) => out.parameters.push(descriptor(&mut text, kind, version)?),
                    None => return Err(start.error("expected a root parameter, `StaticSampler` or `RootFlags`")),
                },
            }
            if !text.at_line_end() {
                text.expect(",")?;
            }
        }
        out.check().map_err(|message| crate::Error::new(0, message))?;
        Ok(out)
    }
}

/// The next word, in lower case.
fn word(text: &mut Cursor) -> String {
    text.skip_spaces();
    text.take_while(|letter| letter.is_ascii_alphanumeric() || letter == '_').to_ascii_lowercase()
}

fn range_kind(word: &str) -> Option<RangeKind> {
    RangeKind::NAMES
        .iter()
        .find(|entry| entry.1.eq_ignore_ascii_case(word))
        .and_then(|entry| RangeKind::from_code(entry.0))
}

fn named(text: &mut Cursor, names: Names) -> Result<u32> {
    text.name(names, &format!("a value such as {}", names[0].1))
}

fn flag_set(text: &mut Cursor, names: Names) -> Result<u32> {
    if text.eat("0") {
        return Ok(0);
    }
    let mut flags = named(text, names)?;
    while text.eat("|") {
        flags |= named(text, names)?;
    }
    Ok(flags)
}

fn data_flags(text: &mut Cursor, version: Version) -> Result<u32> {
    if version == Version::V1_0 {
        return Err(text.error("flags need version 1.1"));
    }
    flag_set(text, DATA_FLAGS)
}

fn visibility(text: &mut Cursor) -> Result<Visibility> {
    Ok(Visibility::from_code(named(text, Visibility::NAMES)?).unwrap_or(Visibility::All))
}

fn unsigned(text: &mut Cursor) -> Result<u32> {
    text.eat("+");
    text.skip_spaces();
    if text.at_digit() { text.integer() } else { Err(text.error("expected a number that is not negative")) }
}

fn float(text: &mut Cursor) -> Result<f32> {
    let start = *text;
    let value = text.number_text().trim_end_matches(['f', 'F']).parse().ok();
    value.filter(|value: &f32| value.is_finite()).ok_or_else(|| start.error("expected a number"))
}

/// Reads the rest of a call whose arguments are one register and any `name = value` pairs, and gives the register.
/// `field` reads the value of a name, or says that it does not know the name.
fn arguments(
    text: &mut Cursor,
    kind: RangeKind,
    mut field: impl FnMut(&str, &mut Cursor) -> Result<bool>,
) -> Result<u32> {
    let (mut register, mut seen) = (None, Vec::new());
    let expected = format!("expected one `{}` register", kind.letter());
    text.list(")", |text| {
        let start = *text;
        let name = word(text);
        if !text.eat("=") {
            let number = name.strip_prefix(kind.letter()).and_then(|digits| digits.parse().ok());
            register = Some(number.filter(|_| register.is_none()).ok_or_else(|| start.error(&expected))?);
        } else if seen.contains(&name) || !field(&name, text)? {
            return Err(start.error(format!("`{name}` does not belong here, or comes twice")));
        }
        seen.push(name);
        Ok(())
    })?;
    register.ok_or_else(|| text.error(expected))
}

fn constants(text: &mut Cursor) -> Result<Parameter> {
    let (mut count, mut space, mut visible) = (None, 0, Visibility::All);
    let register = arguments(text, RangeKind::Cbv, |name, text| {
        match name {
            "num32bitconstants" => count = Some(unsigned(text)?),
            "space" => space = unsigned(text)?,
            "visibility" => visible = visibility(text)?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let count = count.ok_or_else(|| text.error("`RootConstants` needs `num32BitConstants`"))?;
    Ok(Parameter { binding: Binding::Constants { register, space, count }, visibility: visible })
}

fn descriptor(text: &mut Cursor, kind: RangeKind, version: Version) -> Result<Parameter> {
    let (mut flags, mut space, mut visible) = (0, 0, Visibility::All);
    let register = arguments(text, kind, |name, text| {
        match name {
            "flags" => flags = data_flags(text, version)?,
            "space" => space = unsigned(text)?,
            "visibility" => visible = visibility(text)?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    Ok(Parameter { binding: Binding::Descriptor { kind, register, space, flags }, visibility: visible })
}

fn table(text: &mut Cursor, version: Version) -> Result<Parameter> {
    let (mut ranges, mut visible) = (Vec::new(), None);
    text.list(")", |text| {
        let start = *text;
        let name = word(text);
        if let Some(kind) = range_kind(&name) {
            text.expect("(")?;
            ranges.push(range(text, kind, version)?);
        } else if name == "visibility" && visible.is_none() {
            text.expect("=")?;
            visible = Some(visibility(text)?);
        } else {
            return Err(start.error("expected `CBV`, `SRV`, `UAV`, `Sampler` or one `visibility`"));
        }
        Ok(())
    })?;
    Ok(Parameter { binding: Binding::Table(ranges), visibility: visible.unwrap_or(Visibility::All) })
}

fn range(text: &mut Cursor, kind: RangeKind, version: Version) -> Result<Range> {
    let mut out = Range { kind, count: 1, register: 0, space: 0, flags: 0, offset: Range::APPEND };
    out.register = arguments(text, kind, |name, text| {
        match name {
            "numdescriptors" => out.count = if text.eat("unbounded") { Range::UNBOUNDED } else { unsigned(text)? },
            "offset" if text.eat("DESCRIPTOR_RANGE_OFFSET_APPEND") => {}
            "offset" => out.offset = unsigned(text)?,
            "space" => out.space = unsigned(text)?,
            "flags" => out.flags = data_flags(text, version)?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    Ok(out)
}

impl Default for StaticSampler {
    /// What the text form assumes: anisotropic filtering, wrapping, `LESS_EQUAL` and a white border.
    fn default() -> Self {
        Self {
            filter: 0x55,
            address: [1; 3],
            lod_bias: 0.0,
            max_anisotropy: 16,
            comparison: 4,
            border_color: 2,
            min_lod: 0.0,
            max_lod: f32::MAX,
            register: 0,
            space: 0,
            visibility: Visibility::All,
        }
    }
}

fn sampler(text: &mut Cursor) -> Result<StaticSampler> {
    let mut out = StaticSampler::default();
    out.register = arguments(text, RangeKind::Sampler, |name, text| {
        match name {
            "filter" => out.filter = named(text, REDUCTIONS)? | named(text, FILTERS)?,
            "addressu" => out.address[0] = named(text, ADDRESS_MODES)?,
            "addressv" => out.address[1] = named(text, ADDRESS_MODES)?,
            "addressw" => out.address[2] = named(text, ADDRESS_MODES)?,
            "miplodbias" => out.lod_bias = float(text)?,
            "maxanisotropy" => out.max_anisotropy = unsigned(text)?,
            "comparisonfunc" => out.comparison = named(text, COMPARISONS)?,
            "bordercolor" => out.border_color = named(text, BORDER_COLORS)?,
            "minlod" => out.min_lod = float(text)?,
            "maxlod" => out.max_lod = float(text)?,
            "space" => out.space = unsigned(text)?,
            "visibility" => out.visibility = visibility(text)?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    Ok(out)
}
