//! What one instruction may do, whatever comes before it.

use super::{Verdict, is_declaration, name, require};
use crate::d3d9::listing::register as spelled;
use crate::d3d9::{Destination, File, Instruction, Modifier, Opcode, Register, Source, TextureKind, Version};

const XYZ: u8 = 0b0111;
const W: u8 = 0b1000;

pub(super) fn check(inst: &Instruction, version: Version) -> Verdict {
    let sources = || inst.sources.iter().chain(&inst.predicate);
    sources()
        .map(|it| it.register)
        .chain(inst.destination.map(|it| it.register))
        .try_for_each(|it| exists(it, version))?;
    require!(!inst.coissue || version.is_pixel_1(), "{version} cannot pair instructions with `+`");
    require!(inst.predicate.is_none_or(|it| it.register.file == File::Predicate), "a predicate is `p0`");
    require!(
        inst.controls == 0 || inst.opcode != Opcode::Tex || version.major > 1,
        "{version} has no `{}`",
        name(inst, version)
    );
    inst.sources.iter().enumerate().try_for_each(|(place, it)| source(inst, place, it, version))?;
    read_ports(inst, version)?;
    match inst.destination {
        Some(to) if is_declaration(inst.opcode) => declaration(inst, to, version),
        Some(to) => destination(inst, to, version).and_then(|()| overlap(inst, to, version)),
        None => Ok(()),
    }
}

fn is_replicated(source: &Source) -> bool {
    source.swizzle == [source.swizzle[0]; 4]
}

fn exists(register: Register, version: Version) -> Verdict {
    let Register { file, number, relative } = register;
    require!(number < version.register_count(file), "{version} has no register `{}`", spelled(register, version));
    let is_constant = File::CONSTANTS.contains(&file);
    let can_index = match relative {
        None => true,
        Some((File::ADDRESS, lane)) => {
            !version.is_pixel && (is_constant || version.major == 3) && (version.major > 1 || lane == 0)
        }
        Some((File::Loop, _)) if is_constant => !version.is_pixel && version.major > 1,
        Some((File::Loop, _)) => version.major == 3 && matches!(file, File::Input | File::Output),
        Some(_) => false,
    };
    require!(
        can_index && (relative.is_none() || file != File::Temp),
        "{version} cannot index `{}`",
        spelled(register, version)
    );
    Ok(())
}

/// The files that a source can be of.
fn source_files(inst: &Instruction, place: usize, version: Version) -> &'static [File] {
    use {File::*, Opcode as O};
    match (inst.opcode, place) {
        (O::Call | O::CallNz | O::Label, 0) => &[Label],
        (O::If | O::CallNz, _) => &[Boolean, Predicate],
        (O::BreakP, _) => &[Predicate],
        (O::Loop, 0) => &[Loop],
        (O::Loop | O::Rep, _) => &[Integer],
        (O::Tex | O::TexLdl | O::TexLdd, 1) => &[Sampler],
        (O::Sgn, 1..) => &[Temp],
        (O::SinCos | O::TexM3x3Spec, 1..) => &File::CONSTANTS,
        (O::TexCoord, _) => &[Texture],
        (opcode, 0) if opcode.is_texture() && version.has_texture_stages() => &[Texture],
        (opcode, 0) if opcode.is_texture() && version.major < 3 => &[Temp, Texture],
        (opcode, _) if opcode.is_texture() && version.major == 3 => {
            &[Temp, Input, Constant, Constant2, Constant3, Constant4]
        }
        _ if version.is_pixel && version.model() != (1, 4) => {
            &[Temp, Input, Texture, Misc, Constant, Constant2, Constant3, Constant4]
        }
        _ => &[Temp, Input, Constant, Constant2, Constant3, Constant4],
    }
}

fn source(inst: &Instruction, place: usize, source: &Source, version: Version) -> Verdict {
    use Opcode::*;
    let (opcode, file, modifier) = (inst.opcode, source.register.file, source.modifier);
    let (name, register) = (name(inst, version), spelled(source.register, version));
    require!(source_files(inst, place, version).contains(&file), "`{name}` cannot read `{register}` here");

    let is_matrix = opcode.matrix_rows().is_some() && place == 1;
    let takes_modifier = match modifier {
        Modifier::None => true,
        _ if matches!(file, File::Boolean | File::Predicate) => modifier == Modifier::Not,
        Modifier::Not => false,
        Modifier::Sign if opcode.is_texture() => {
            version.has_texture_stages() && !matches!(opcode, TexBem | TexBemL | TexReg2Ar | TexReg2Gb)
        }
        Modifier::DivideByZ => opcode == Tex && file == File::Temp,
        Modifier::DivideByW => opcode.is_texture() && file == File::Texture && source.swizzle == [0, 1, 3, 3],
        _ if opcode.is_texture() => false,
        _ if opcode == Lrp && place == 0 && version.model() == (1, 1) => {
            modifier == Modifier::Complement && file != File::Constant
        }
        _ => !(is_matrix || version.is_pixel_1() && file == File::Constant),
    };
    require!(
        takes_modifier && version.has_modifier(modifier),
        "in {version}, `{name}` takes no such modifier on `{register}`"
    );

    let is_face = (file, source.register.number) == (File::Misc, 1);
    require!(
        !is_face || matches!((opcode, place), (IfC | BreakC | SetP, _) | (Cmp, 0)),
        "`vFace` can only be compared"
    );

    let is_scalar_output = inst.destination.is_some_and(|to| is_scalar(to.register));
    let needs_one_lane = match opcode {
        Rcp | Rsq | Exp | ExpP | Log | LogP | Pow | IfC | BreakC => true,
        SinCos => place == 0,
        Dp2Add => place == 2,
        Dp3 | Dp4 => false,
        _ => file == File::Predicate || is_scalar_output,
    };
    require!(
        !needs_one_lane || is_face || is_replicated(source),
        "`{name}` needs one component of `{register}`, such as `.x`"
    );

    let takes_swizzle = match (source.swizzle, version.model()) {
        (Source::IDENTITY, _) => true,
        _ if is_matrix || opcode == Crs => false,
        (lanes, (1, 4)) if opcode.is_texture() => matches!(lanes, [0, 1, 2, 2] | [0, 1, 3, 3]),
        (_, (..=2, _)) if opcode.is_texture() && (opcode != TexLdd || place == 0) => false,
        _ if !version.is_pixel => true,
        (_, (1, 4)) => is_replicated(source),
        (lanes, (1, _)) => lanes == [3; 4] || lanes == [2; 4] && inst.destination.is_some_and(|to| to.mask == W),
        (lanes, (2, 0)) => is_replicated(source) || matches!(lanes, [1, 2, 0, 3] | [2, 0, 1, 3] | [3, 2, 1, 0]),
        _ => true,
    };
    require!(takes_swizzle, "in {version}, `{name}` takes no such swizzle on `{register}`");
    let is_alpha_of_first = (file, source.register.number, source.swizzle) == (File::Temp, 0, [3; 4]);
    require!(
        opcode != Cnd || place > 0 || !version.has_texture_stages() || is_alpha_of_first,
        "in {version}, `cnd` tests `r0.a`"
    );
    Ok(())
}

/// Whether a register has only one component, as `oFog`, `oPts` and `oDepth` do.
fn is_scalar(register: Register) -> bool {
    register.file == File::Depth || register.file == File::Rasterizer && register.number > 0
}

fn read_ports(inst: &Instruction, version: Version) -> Verdict {
    // The constants of `sincos` are its table of terms.
    let sources = &inst.sources[..if inst.opcode == Opcode::SinCos { 1 } else { inst.sources.len() }];
    for (place, source) in sources.iter().enumerate() {
        let file = source.register.file;
        let is_new = |&at: &usize| sources[..at].iter().all(|earlier| earlier.register != sources[at].register);
        let count = (0..=place).filter(|&at| sources[at].register.file == file).filter(is_new).count();
        let most = version.read_ports(file);
        require!(count <= most, "an instruction of {version} reads at most {most} of the `{}` registers", file.name());
    }
    Ok(())
}

fn declaration(inst: &Instruction, to: Destination, version: Version) -> Verdict {
    let (file, register) = (to.register.file, spelled(to.register, version));
    let fits = match inst.opcode {
        Opcode::Def => File::CONSTANTS.contains(&file),
        Opcode::DefI => file == File::Integer,
        Opcode::DefB => file == File::Boolean,
        _ if version.is_pixel => matches!(file, File::Input | File::Texture | File::Sampler | File::Misc),
        _ => matches!(file, File::Input | File::Sampler) || file == File::Output && version.major == 3,
    };
    require!(fits && to.register.relative.is_none(), "`{}` cannot declare `{register}`", inst.opcode.name());
    let takes_mask = inst.opcode == Opcode::Dcl && file != File::Sampler && (version.is_pixel || file == File::Output);
    require!(to.mask == 15 || takes_mask, "`{register}` is declared whole, without a mask");
    let word = inst.words[0] & !(1 << 31);
    match (inst.opcode, file) {
        (Opcode::DefI, _) if !version.is_software() => {
            let step = inst.words[2] as i32;
            let is_in_range = inst.words[..2].iter().all(|&it| it < 256) && (-128..128).contains(&step);
            require!(
                is_in_range && inst.words[3] == 0,
                "`defi` takes a count and a start up to 255, a step from -128 to 127, and 0"
            );
        }
        (Opcode::Dcl, File::Sampler) => {
            let is_known = inst.texture_kind() >= Some(TextureKind::Texture2d);
            require!(is_known, "a sampler is declared with `dcl_2d`, `dcl_cube` or `dcl_volume`");
        }
        (Opcode::Dcl, File::Input) if version.is_pixel && version.major == 3 => {
            require!(word != 0, "an input of {version} needs a semantic other than `position0`");
        }
        (Opcode::Dcl, _) if version.is_pixel => require!(word == 0, "in {version}, `{register}` takes no semantic"),
        _ => {}
    }
    Ok(())
}

fn destination_files(opcode: Opcode, version: Version) -> &'static [File] {
    use {File::*, Opcode as O};
    match opcode {
        O::SetP => &[Predicate],
        O::MovA => &[File::ADDRESS],
        O::TexKill if version.has_texture_stages() => &[Texture],
        O::TexKill if version.major == 3 => &[Temp, Input],
        O::TexKill => &[Temp, Texture],
        _ if version.has_texture_stages() && opcode.is_texture() => &[Texture],
        _ if version.has_texture_stages() => &[Temp, Texture],
        O::Lrp | O::Nrm | O::Pow | O::Crs | O::SinCos
            if version.major == 2 || opcode == O::Lrp && !version.is_pixel =>
        {
            &[Temp]
        }
        O::Mov if !version.is_pixel && version.major == 1 => &[Temp, File::ADDRESS, Rasterizer, ColorVarying, Output],
        _ => &[Temp, Rasterizer, ColorVarying, Output, Target, Depth],
    }
}

fn destination(inst: &Instruction, to: Destination, version: Version) -> Verdict {
    use Opcode::*;
    let (opcode, file, mask) = (inst.opcode, to.register.file, to.mask);
    let (name, register) = (name(inst, version), spelled(to.register, version));
    require!(destination_files(opcode, version).contains(&file), "in {version}, `{name}` cannot write `{register}`");
    let takes_saturation =
        (version.is_pixel || version.major == 3) && !opcode.is_texture() && !matches!(opcode, SetP | MovA);
    require!(!to.saturate || takes_saturation, "in {version}, `{name}` takes no `_sat`");
    require!(!to.partial_precision || version.is_pixel && version.major > 1, "{version} has no `_pp`");
    require!(!to.centroid || opcode.is_texture() && version.major > 1, "`{name}` takes no `_centroid`");
    require!(
        to.shift == 0 || version.shifts().contains(&to.shift) && !opcode.is_texture(),
        "{version} cannot scale a result by this"
    );

    let takes_mask = match opcode {
        _ if is_scalar(to.register) => mask == 15,
        M4x4 | M4x3 | M3x4 | M3x3 | M3x2 => opcode.matrix_rows().is_some_and(|rows| mask == (1 << rows) - 1),
        Crs => mask & W == 0,
        SinCos => mask < 4,
        Bem => mask == 3,
        Nrm => matches!(mask, XYZ | 15),
        Frc if version.major == 1 => matches!(mask, 2 | 3),
        Mov if !version.is_pixel && file == File::ADDRESS => mask == 1,
        TexCoord if version.model() == (1, 4) => {
            mask == if inst.sources[0].modifier == Modifier::DivideByW { 3 } else { XYZ }
        }
        _ if opcode.is_texture() => mask == 15 || version.major == 3,
        Dp3 if version.has_texture_stages() => matches!(mask, XYZ | 15),
        _ if version.has_texture_stages() => matches!(mask, XYZ | W | 15),
        _ => true,
    };
    require!(takes_mask, "in {version}, `{name}` takes no such mask on `{register}`");
    if version.major == 2 && matches!(file, File::Target | File::Depth) {
        let is_whole =
            |it: &Source| it.modifier == Modifier::None && (file == File::Depth || it.swizzle == Source::IDENTITY);
        let is_plain = opcode == Mov && mask == 15 && !to.saturate && is_whole(&inst.sources[0]);
        require!(is_plain, "in {version}, only a plain `mov` of a whole register writes `{register}`");
    }
    Ok(())
}

/// An instruction of several steps would overwrite some of its sources before it has read them.
fn overlap(inst: &Instruction, to: Destination, version: Version) -> Verdict {
    use Opcode::*;
    let places: &[usize] = match inst.opcode {
        Nrm | SinCos | M4x4 | M4x3 | M3x4 | M3x3 | M3x2 => &[0],
        Pow => &[1],
        Crs => &[0, 1],
        Lrp if version.major > 1 => &[0, 2],
        Cmp if version.has_texture_stages() => &[0, 1, 2],
        Dp4 if version.has_texture_stages() => &[0, 1],
        _ => &[],
    };
    let is_in_matrix = inst.opcode.matrix_rows().is_some_and(|rows| {
        let first = inst.sources[1].register;
        first.file == to.register.file && to.register.number.wrapping_sub(first.number) < rows.into()
    });
    let is_apart = !is_in_matrix && places.iter().all(|&place| inst.sources[place].register != to.register);
    require!(is_apart, "`{}` cannot write `{}`, which it reads", inst.opcode.name(), spelled(to.register, version));
    Ok(())
}
