//! The comments about buffers, bindings and classes.

use crate::interfaces::Interfaces;
use crate::rdef::*;
use crate::sm4::ReturnType;

/// The column at which a member's offset is given.
const COMMENT_COLUMN: usize = 40;

pub(super) fn buffers(out: &mut String, definitions: &Definitions) {
    if definitions.buffers.is_empty() {
        return;
    }
    out.push_str("// Buffer Definitions: \n//\n");
    for buffer in &definitions.buffers {
        put!(out, "// {} {}\n// {{\n//\n", buffer.kind.name(), buffer.name);
        for (index, variable) in buffer.variables.iter().enumerate() {
            declaration(out, &definitions.types, variable.ty, &variable.name, variable.offset, 1, index == 0);
            variable_details(out, variable);
        }
        out.push_str("//\n// }\n//\n");
    }
    out.push_str("//\n");
}

fn variable_details(out: &mut String, variable: &Variable) {
    let unused = if variable.flags & Variable::USED == 0 { " [unused]" } else { "" };
    let size = if variable.offset == u32::MAX { "N/A".into() } else { variable.size.to_string() };
    put!(out, " Size: {size:>5}{unused}\n");
    let slots = |label: &str, letter: char, [first, count]: [u32; 2]| match count {
        _ if first == u32::MAX => None,
        0 | 1 => Some(format!("{label}{letter}{first}")),
        _ => Some(format!("{label}{letter}{first}-{letter}{}", first.wrapping_add(count - 1))),
    };
    let objects = [slots("Texture:   ", 't', variable.textures), slots("Sampler: ", 's', variable.samplers)];
    let objects: Vec<String> = objects.into_iter().flatten().collect();
    if !objects.is_empty() {
        put!(out, "{:40}// {}\n", "", objects.join(", "));
    }
    for (index, row) in variable.default.iter().flat_map(|bytes| bytes.chunks(16)).enumerate() {
        out.push_str(if index == 0 { "//      = " } else { "//        " });
        row.as_chunks().0.iter().for_each(|&word| put!(out, "{:#010x} ", u32::from_le_bytes(word)));
        out.push('\n');
    }
}

/// Prints a variable or member up to its offset, leaving the line open.
fn declaration(out: &mut String, types: &[Type], id: TypeId, name: &str, offset: u32, depth: usize, opens: bool) {
    let ty = &types[id];
    let margin = format!("//{:1$}", "", 4 * depth - 1);
    let type_name = if ty.class == TypeClass::Struct {
        if !opens {
            put!(out, "{margin}\n");
        }
        let title = ty.name.as_ref().map_or(String::new(), |name| format!(" {name}"));
        put!(out, "{margin}struct{title}\n{margin}{{\n{margin}    \n");
        for (index, member) in ty.members.iter().enumerate() {
            declaration(out, types, member.ty, &member.name, offset.wrapping_add(member.offset), depth + 1, index == 0);
            out.push('\n');
        }
        out.push_str("//\n");
        "}".into()
    } else {
        plain_type_name(ty)
    };
    let length = if ty.elements <= 1 { String::new() } else { format!("[{}]", ty.elements) };
    // An interface that is never called has no slot.
    let offset = if offset == u32::MAX { "N/A".into() } else { offset.to_string() };
    put!(out, "{:<COMMENT_COLUMN$}// Offset: {offset:>4}", format!("{margin}{type_name} {name}{length};"));
}

fn plain_type_name(ty: &Type) -> String {
    let (base, rows, columns) = (ty.base.name(), ty.rows, ty.columns);
    match ty.class {
        TypeClass::Vector => format!("{base}{columns}"),
        TypeClass::RowMajorMatrix => format!("row_major {base}{rows}x{columns}"),
        TypeClass::ColumnMajorMatrix => format!("{base}{rows}x{columns}"),
        TypeClass::InterfacePointer => format!("interface {}", ty.name.as_deref().unwrap_or_default()),
        _ => base.into(),
    }
}

pub(super) fn bindings(out: &mut String, definitions: &Definitions) {
    if definitions.bindings.is_empty() {
        return;
    }
    let ranges = definitions.version.has_ranges();
    let (title, rule) = if ranges { ("      ID", " -------") } else { ("", "") };
    out.push_str("// Resource Bindings:\n//\n");
    put!(out, "// Name                                 Type  Format         Dim{title}      HLSL Bind  Count\n");
    put!(out, "// ------------------------------ ---------- ------- -----------{rule} -------------- ------\n");
    for binding in &definitions.bindings {
        let comparison = binding.kind == BindingKind::Sampler && binding.flags & Binding::COMPARISON_SAMPLER != 0;
        let kind = if comparison { "sampler_c" } else { binding.kind.name() };
        let (format, dimension) = format_and_dimension(binding);
        put!(out, "// {:<30} {kind:>10} {format:>7} {dimension:>11}", binding.name);
        let prefix = match binding.kind {
            BindingKind::ConstantBuffer => "cb",
            BindingKind::Sampler => "s",
            BindingKind::TextureBuffer | BindingKind::Texture | BindingKind::Structured | BindingKind::Raw => "t",
            _ => "u",
        };
        if ranges {
            put!(out, " {:>7}", format!("{}{}", prefix.to_ascii_uppercase(), binding.id));
        }
        let space = if binding.space == 0 { String::new() } else { format!(",space{}", binding.space) };
        let count = if binding.count == 0 { "unbounded".into() } else { binding.count.to_string() };
        put!(out, " {:>14} {count:>6} \n", format!("{prefix}{}{space}", binding.register));
    }
    out.push_str("//\n//\n");
}

fn format_and_dimension(binding: &Binding) -> (String, String) {
    let (format, dimension) = match binding.kind {
        BindingKind::ConstantBuffer | BindingKind::TextureBuffer | BindingKind::Sampler => ("NA", "NA"),
        BindingKind::Structured => ("struct", "r/o"),
        BindingKind::StructuredUav => ("struct", "r/w"),
        BindingKind::StructuredUavWithCounter => ("struct", "r/w+cnt"),
        BindingKind::Append => ("struct", "append"),
        BindingKind::Consume => ("struct", "consume"),
        BindingKind::Raw => ("byte", "r/o"),
        BindingKind::RawUav => ("byte", "r/w"),
        BindingKind::Texture | BindingKind::TypedUav => {
            let mut format = ReturnType::from_code(binding.return_type).map_or("NA", ReturnType::name).to_owned();
            format.extend(Some(binding.components()).filter(|&count| count > 1).map(|count| count.to_string()));
            let mut dimension = binding.dimension.name().to_owned();
            let multisampled =
                matches!(binding.dimension, ViewDimension::Texture2dMs | ViewDimension::Texture2dMsArray);
            dimension.extend((multisampled && binding.samples != 0).then(|| binding.samples.to_string()));
            return (format, dimension);
        }
    };
    (format.into(), dimension.into())
}

pub(super) fn interfaces(out: &mut String, interfaces: &Interfaces) {
    const RULE: &str = "// +----------+---------+---------------------------------------\n";
    out.push_str("//\n// Available Class Types:\n//\n");
    out.push_str("// Name                             ID CB Stride Texture Sampler\n");
    out.push_str("// ------------------------------ ---- --------- ------- -------\n");
    for (id, class) in interfaces.classes.iter().enumerate() {
        put!(out, "// {:<30} {:>4} {:>9} {:>7} {:>7}\n", class.name, id, class.stride, class.textures, class.samplers);
    }
    if !interfaces.instances.is_empty() {
        out.push_str("//\n// Available Class Instances:\n//\n");
        out.push_str("// Name                        Type CB CB Offset Texture Sampler\n");
        out.push_str("// --------------------------- ---- -- --------- ------- -------\n");
    }
    for instance in &interfaces.instances {
        let length = if instance.elements > 1 { format!("[{}]", instance.elements) } else { String::new() };
        let name = format!("{}{length}", instance.name);
        let [buffer, offset, texture, sampler] = [instance.buffer, instance.offset, instance.texture, instance.sampler]
            .map(|slot| if slot == u16::MAX { "-".into() } else { slot.to_string() });
        put!(out, "// {name:<27} {:>4} {buffer:>2} {offset:>9} {texture:>7} {sampler:>7}\n", instance.class);
    }
    put!(out, "//\n// Interface slots, {} total:\n//\n//             Slots\n{RULE}", interfaces.slot_count());
    let mut first = 0u64;
    for range in &interfaces.slots {
        let last = if range.length > 1 { format!("-{}", first + u64::from(range.length) - 1) } else { String::new() };
        let classes: String = range.classes.iter().map(|id| format!("{id:<4} ")).collect();
        let tables: String = range.tables.iter().map(|id| format!("{id:<4} ")).collect();
        put!(out, "// | Type ID  | {first:>3}{last:<4} |{classes}\n// | Table ID |         |{tables}\n{RULE}");
        first += u64::from(range.length);
    }
}
