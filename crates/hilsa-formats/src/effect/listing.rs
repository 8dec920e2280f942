//! Microsoft's listing of an effect. Its compiler has none for `fx_2_0`, which gets the same form.

use super::states::{self, State, StateType};
use super::*;
use crate::d3d9::listing::float;
use crate::listing::{self, Literals, number::literal};
use crate::sm4::LiteralStyle;

/// Where the comment after a buffer's variable starts.
const COMMENT_COLUMN: usize = 40;

struct Printer {
    out: String,
    version: Version,
    literals: Literals,
    indent: usize,
}

pub fn disassemble(effect: &Effect, literals: Literals) -> Result<String> {
    let mut printer = Printer { out: String::new(), version: effect.version, literals, indent: 0 };
    put!(printer.out, "//\n// FX Version: {}\n", effect.version.profile());
    if matches!(effect.version, Version::V4_0 | Version::V4_1) {
        put!(printer.out, "// Child effect (requires effect pool): {}\n", effect.is_child);
    }
    let is_pooled = |is_shared: bool| is_shared && effect.is_child;
    for (place, wanted) in [("local", false), ("shared", true)] {
        let buffers = effect.buffers.iter().filter(|it| is_pooled(it.is_shared) == wanted);
        printer.section(&format!("{place} buffer(s)"), buffers, Printer::buffer)?;
        let objects =
            effect.variables.iter().filter(|it| is_pooled(it.is_shared) == wanted && it.ty.kind != Kind::Interface);
        let title = if effect.version == Version::V2_0 { "parameter(s)".into() } else { format!("{place} object(s)") };
        printer.variables(&title, objects)?;
    }
    printer.variables("local interface(s)", effect.variables.iter().filter(|it| it.ty.kind == Kind::Interface))?;
    if effect.version == Version::V5_0 {
        printer.section("groups(s)", effect.groups.iter(), Printer::group)?;
    } else {
        printer.section("technique(s)", effect.techniques(), Printer::technique)?;
    }
    Ok(printer.out)
}

fn number(base: NumberType, bits: u32) -> String {
    match base {
        NumberType::Float => float(f32::from_bits(bits)),
        NumberType::Int => (bits as i32).to_string(),
        NumberType::Uint if (bits as i32) < 0 => format!("{bits:#010x}"),
        NumberType::Uint => literal(bits, LiteralStyle::Integer, false),
        NumberType::Bool => (bits != 0).to_string(),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn subscript(index: Option<impl std::fmt::Display>) -> String {
    index.map(|index| format!("[{index}]")).unwrap_or_default()
}

fn constant(state: &State, numbers: &[(NumberType, u32)], version: Version) -> String {
    // Microsoft shows a boolean or a float as the source wrote it, whatever the state takes.
    let as_written = |&(base, bits): &(NumberType, u32)| {
        (version != Version::V2_0 && matches!(base, NumberType::Bool | NumberType::Float)).then(|| number(base, bits))
    };
    let written = numbers.first().and_then(as_written);
    let word = numbers.first().map_or(0, |&number| converted(number, NumberType::Uint).1);
    let names = match state.takes {
        StateType::Object(_) => return "NULL".into(),
        StateType::Floats(_) | StateType::Constants(_) => {
            let width = if numbers.len() > 1 { numbers.len().to_string() } else { String::new() };
            return format!(
                "float{width}({})",
                list(numbers.iter().map(|it| as_written(it).unwrap_or_else(|| float(as_float(*it)))))
            );
        }
        _ if ["StencilReadMask", "StencilWriteMask", "RenderTargetWriteMask"].contains(&state.name) => {
            return format!("byte({})", written.unwrap_or_else(|| format!("{:#04x}", word as u8)));
        }
        StateType::Boolean => states::BOOLEAN,
        StateType::Word(names) => names,
        StateType::Color => &[],
    };
    let ty = if state.takes == StateType::Boolean { "bool" } else { "uint" };
    let shown = written.unwrap_or_else(|| number(NumberType::Uint, word));
    match names.iter().find(|name| name.1 == word && numbers.iter().all(|it| it.0 != NumberType::Float)) {
        Some((name, _)) => format!("{ty}({name} /* {shown} */)"),
        None => format!("{ty}({shown})"),
    }
}

impl Printer {
    fn start_line(&mut self) {
        put!(self.out, "{:1$}", "", self.indent);
    }

    fn new_line(&mut self, text: &str) {
        put!(self.out, "\n{:1$}{text}", "", self.indent);
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.indent += 4;
        print(self)?;
        self.indent -= 4;
        Ok(())
    }

    fn section<'a, T: 'a>(
        &mut self,
        title: &str,
        items: impl Iterator<Item = &'a T>,
        print: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        let items: Vec<_> = items.collect();
        if !items.is_empty() {
            put!(self.out, "{0:1$}//\n{0:1$}// {2} {title}\n{0:1$}//\n", "", self.indent, items.len());
        }
        items.into_iter().try_for_each(|item| print(self, item))
    }

    fn variables<'a>(&mut self, title: &str, variables: impl Iterator<Item = &'a Variable>) -> Result<()> {
        let length = self.out.len();
        self.section(title, variables, |this, variable| this.variable(variable, 7).map(|()| this.out.push('\n')))?;
        self.out.extend((self.out.len() > length).then_some('\n'));
        Ok(())
    }

    /// A heading with its annotations, a body in braces, and a blank line.
    fn block(
        &mut self,
        words: &[&str],
        annotations: &[Variable],
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.start_line();
        self.out.push_str(words.join(" ").trim());
        self.annotations(annotations)?;
        self.new_line("{\n");
        self.indented(body)?;
        self.start_line();
        self.out.push_str("}\n\n");
        Ok(())
    }

    fn annotations(&mut self, annotations: &[Variable]) -> Result<()> {
        if !annotations.is_empty() {
            self.new_line("<\n");
            for annotation in annotations {
                self.indented(|this| this.variable(annotation, 0))?;
                self.out.push('\n');
            }
            self.start_line();
            self.out.push('>');
        }
        Ok(())
    }

    fn buffer(&mut self, buffer: &Buffer) -> Result<()> {
        let keyword = if buffer.is_texture { "tbuffer" } else { "cbuffer" };
        let register = buffer.register.map(|number| format!(": register(b{number})")).unwrap_or_default();
        self.block(&[keyword, &buffer.name, &register], &buffer.annotations, |this| {
            for variable in &buffer.variables {
                this.variable(variable, 7)?;
                let padding =
                    COMMENT_COLUMN.saturating_sub(this.out.bytes().rev().take_while(|&it| it != b'\n').count());
                put!(this.out, "{:padding$}// Offset: {:4}, size: {:4}\n", "", variable.offset, variable.ty.size);
            }
            Ok(())
        })
    }

    /// `width` is that of the column of types.
    fn variable(&mut self, variable: &Variable, width: usize) -> Result<()> {
        let Variable { name, semantic, ty, offset, .. } = variable;
        self.start_line();
        put!(self.out, "{:width$} {name}{}", ty.name, subscript(Some(ty.elements).filter(|&count| count != 0)));
        if !semantic.is_empty() {
            put!(self.out, " : {semantic}");
        }
        if variable.has_explicit_offset {
            put!(self.out, " : packoffset(c{}.{})", offset / 16, ['x', 'y', 'z', 'w'][*offset as usize / 4 % 4]);
        }
        self.annotations(&variable.annotations)?;
        self.initial(ty, &variable.initial)?;
        self.out.push(';');
        Ok(())
    }

    fn initial(&mut self, ty: &Type, initial: &[InitialValue]) -> Result<()> {
        let mut items = Vec::new();
        for value in initial {
            match (value, &ty.kind) {
                (InitialValue::Numbers(words), &Kind::Numeric { base, .. }) => {
                    items.extend(words.iter().map(|&bits| number(base, bits)))
                }
                (InitialValue::Numbers(words), _) => items.extend(words.iter().map(|bits| format!("{bits:#010x}"))),
                (InitialValue::String(text), _) => items.push(format!("\"{text}\"")),
                (InitialValue::Instance(name, element), _) => items.push(format!("{name}{}", subscript(*element))),
                _ => return self.objects(initial, ty.elements != 0),
            }
        }
        match &items[..] {
            [] => {}
            [only] if ty.elements == 0 => put!(self.out, " = {only}"),
            _ => put!(self.out, " = {{ {} }}", items.join(", ")),
        }
        Ok(())
    }

    fn objects(&mut self, objects: &[InitialValue], is_array: bool) -> Result<()> {
        let are_shaders = matches!(objects[0], InitialValue::Shader(_));
        self.out.push_str(if are_shaders { " = " } else { "" });
        if is_array {
            self.new_line("{");
        }
        let extra = if is_array || are_shaders { 4 } else { 0 };
        self.indent += extra;
        for (place, object) in objects.iter().enumerate() {
            self.out.push_str(if place == 0 { "" } else { "," });
            self.new_line("");
            match object {
                InitialValue::Shader(shader) => self.shader(shader)?,
                InitialValue::States(assignments) => {
                    self.out.push_str("{\n");
                    self.indented(|this| this.assignments(assignments))?;
                    self.start_line();
                    self.out.push('}');
                }
                _ => {}
            }
        }
        self.indent -= extra;
        if is_array {
            self.new_line("}");
        }
        Ok(())
    }

    fn shader(&mut self, shader: &Shader) -> Result<()> {
        if shader.code.is_empty() {
            self.out.push_str("NULL");
            return Ok(());
        }
        let text = match self.version {
            Version::V2_0 => crate::d3d9::disassemble(&shader.code)?,
            _ => listing::disassemble(&shader.code, self.literals)?,
        };
        self.out.push_str("asm {");
        text.lines().for_each(|line| self.new_line(&format!("    {line}")));
        self.new_line(&" ".repeat(self.indent + 4));
        self.new_line("}");
        let mut notes = Vec::new();
        match &shader.streams[..] {
            [only] if shader.rasterized_stream == 0 => notes.push(format!("Stream out decl: \"{only}\"")),
            [] => {}
            streams => {
                let declared = streams.iter().enumerate().filter(|(_, text)| !text.is_empty());
                notes.extend(declared.map(|(stream, text)| format!("Stream {stream} out decl: \"{text}\"")));
                notes.push(format!("Stream {} to rasterizer", shader.rasterized_stream));
            }
        }
        for (slot, (name, element)) in shader.bindings.iter().enumerate() {
            notes.push(format!("Interface parameter {slot} bound to: {name}{}", subscript(*element)));
        }
        notes.iter().for_each(|note| put!(self.out, "\n{:1$}/* {note} */", "", self.indent.saturating_sub(4)));
        Ok(())
    }

    fn expression(&mut self, code: &[u8]) -> Result<()> {
        let separator = format!("\n{:1$}", "", self.indent + 16);
        put!(self.out, "eval({})", Expression::read(code)?.lines().join(&separator));
        Ok(())
    }

    fn assignments(&mut self, assignments: &[Assignment]) -> Result<()> {
        for Assignment { state, index, value, .. } in assignments {
            let state = &states::table(self.version)[*state as usize];
            let is_indexed = *index != 0 || state.count > 1 && self.version != Version::V2_0;
            self.start_line();
            put!(self.out, "{:8} = ", format!("{}{}", state.name, subscript(is_indexed.then_some(index))));
            match value {
                Value::Constant(numbers) => self.out.push_str(&constant(state, numbers, self.version)),
                Value::Variable { name, element, .. } => put!(self.out, "{name}{}", subscript(*element)),
                Value::Indexed { name, index } => put!(self.out, "{name}[{index}]"),
                Value::Chosen { name, index, .. } => {
                    put!(self.out, "{name}[");
                    self.expression(index)?;
                    self.out.push(']');
                }
                Value::Expression(code) => self.expression(code)?,
                Value::Shader(shader) => self.shader(shader)?,
            }
            self.out.push_str(";\n");
        }
        Ok(())
    }

    fn group(&mut self, group: &Group) -> Result<()> {
        self.block(&["fxgroup", &group.name], &group.annotations, |this| {
            this.section("technique(s)", group.techniques.iter(), Self::technique)
        })
    }

    fn technique(&mut self, technique: &Technique) -> Result<()> {
        let keyword = ["technique", "technique10", "technique10", "technique11"][self.version as usize];
        self.block(&[keyword, &technique.name], &technique.annotations, |this| {
            technique.passes.iter().try_for_each(|pass| {
                this.block(&["pass", &pass.name], &pass.annotations, |this| this.assignments(&pass.assignments))
            })
        })
    }
}
