//! Root signatures. Versions 1.0 and 1.1 differ only in the flags of ranges and root descriptors.

use super::null::{present, required};
use super::outcome::{Failure, LOG_INFO, report};
use super::types::Code;
use crate::ffi;
use hilsa_formats::container::{self, Container, Tag};
use hilsa_formats::root_signature::{self as format, Binding, Range, RangeKind, RootSignature, Version, Visibility};
use std::ffi::{c_char, c_int};

const TABLE: u32 = 0;
const CONSTANTS: u32 = 1;
/// The kinds of the parameter types after those.
const DESCRIPTORS: [RangeKind; 3] = [RangeKind::Cbv, RangeKind::Srv, RangeKind::Uav];

#[repr(C)]
#[derive(Clone, Copy)]
struct Table {
    count: u32,
    /// Five words for each range, or six with its flags before the last.
    ranges: *const u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
union Contents {
    table: Table,
    /// A register, a space, and a count of constants.
    words: [u32; 3],
    /// Version 1.0's root descriptor, which is all that a caller need have set.
    place: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Parameter {
    kind: u32,
    contents: Contents,
    visibility: u32,
}

type Sampler = [u32; 13];

#[repr(C)]
struct Description {
    parameter_count: u32,
    parameters: *const Parameter,
    sampler_count: u32,
    samplers: *const Sampler,
    flags: u32,
}

#[repr(C)]
struct Versioned {
    version: u32,
    description: Description,
}

fn known<T>(code: u32, what: &str, decode: fn(u32) -> Option<T>) -> Result<T, Failure> {
    decode(code).ok_or_else(|| Failure::invalid_argument(format!("there is no {what} {code}")))
}

fn range_words(version: Version) -> usize {
    if version == Version::V1_0 { 5 } else { 6 }
}

impl Parameter {
    fn read(&self, version: Version) -> Result<format::Parameter, Failure> {
        let read_range = |words: &[u32]| {
            let (flags, offset) = (if version == Version::V1_0 { 0 } else { words[4] }, words[words.len() - 1]);
            let kind = known(words[0], "range type", RangeKind::from_code)?;
            Ok(Range { kind, count: words[1], register: words[2], space: words[3], flags, offset })
        };
        // SAFETY: the kind and the version say which part of the union the caller has set.
        let binding = unsafe {
            match self.kind {
                TABLE => {
                    let words = ffi::slice(
                        self.contents.table.ranges,
                        self.contents.table.count as usize * range_words(version),
                    );
                    Binding::Table(
                        words.chunks_exact(range_words(version)).map(read_range).collect::<Result<_, Failure>>()?,
                    )
                }
                CONSTANTS => Binding::Constants {
                    register: self.contents.words[0],
                    space: self.contents.words[1],
                    count: self.contents.words[2],
                },
                code => {
                    let kind = known(code, "parameter type", |code| DESCRIPTORS.get(code as usize - 2).copied())?;
                    let ([register, space], flags) =
                        (self.contents.place, if version == Version::V1_0 { 0 } else { self.contents.words[2] });
                    Binding::Descriptor { kind, register, space, flags }
                }
            }
        };
        Ok(format::Parameter { binding, visibility: known(self.visibility, "visibility", Visibility::from_code)? })
    }

    fn give(parameter: &format::Parameter, version: Version) -> Self {
        let (kind, contents) = match parameter.binding {
            Binding::Table(ref ranges) => {
                let words = |range: &Range| {
                    let flags = (version != Version::V1_0).then_some(range.flags);
                    [range.kind as u32, range.count, range.register, range.space]
                        .into_iter()
                        .chain(flags)
                        .chain([range.offset])
                };
                let words: Vec<_> = ranges.iter().flat_map(words).collect();
                (
                    TABLE,
                    Contents { table: Table { count: ranges.len() as u32, ranges: ffi::give_unless_empty(&words) } },
                )
            }
            Binding::Constants { register, space, count } => (CONSTANTS, Contents { words: [register, space, count] }),
            Binding::Descriptor { kind, register, space, flags } => (
                2 + DESCRIPTORS.iter().position(|&other| other == kind).unwrap_or(0) as u32,
                Contents { words: [register, space, flags] },
            ),
        };
        Self { kind, contents, visibility: parameter.visibility as u32 }
    }
}

fn read_sampler(words: &Sampler) -> Result<format::StaticSampler, Failure> {
    let [filter, u, v, w, bias, max_anisotropy, comparison, border_color, least, most, register, space, visibility] =
        *words;
    let [lod_bias, min_lod, max_lod] = [bias, least, most].map(f32::from_bits);
    let (address, visibility) = ([u, v, w], known(visibility, "visibility", Visibility::from_code)?);
    Ok(format::StaticSampler {
        filter,
        address,
        lod_bias,
        max_anisotropy,
        comparison,
        border_color,
        min_lod,
        max_lod,
        register,
        space,
        visibility,
    })
}

fn sampler_words(it: &format::StaticSampler) -> Sampler {
    let ([u, v, w], [bias, least, most]) = (it.address, [it.lod_bias, it.min_lod, it.max_lod].map(f32::to_bits));
    [
        it.filter,
        u,
        v,
        w,
        bias,
        it.max_anisotropy,
        it.comparison,
        it.border_color,
        least,
        most,
        it.register,
        it.space,
        it.visibility as u32,
    ]
}

impl Versioned {
    fn read(&self) -> Result<RootSignature, Failure> {
        let (version, it) = (known(self.version, "root signature version", Version::from_code)?, &self.description);
        // SAFETY: the caller has promised that the structure is valid.
        let (parameters, samplers) = unsafe {
            (ffi::slice(it.parameters, it.parameter_count as usize), ffi::slice(it.samplers, it.sampler_count as usize))
        };
        let parameters = parameters.iter().map(|parameter| parameter.read(version)).collect::<Result<_, _>>()?;
        Ok(RootSignature {
            version,
            flags: it.flags,
            parameters,
            samplers: samplers.iter().map(read_sampler).collect::<Result<_, _>>()?,
        })
    }

    fn give(signature: &RootSignature) -> Self {
        let parameters: Vec<_> = signature.parameters.iter().map(|it| Parameter::give(it, signature.version)).collect();
        let samplers: Vec<_> = signature.samplers.iter().map(sampler_words).collect();
        let description = Description {
            parameter_count: parameters.len() as u32,
            parameters: ffi::give_unless_empty(&parameters),
            sampler_count: samplers.len() as u32,
            samplers: ffi::give_unless_empty(&samplers),
            flags: signature.flags,
        };
        Self { version: signature.version as u32, description }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_root_signature(
    code: Option<&Code>,
    out: *mut Versioned,
    messages: Option<&mut *mut c_char>,
) -> c_int {
    report(messages, LOG_INFO, || {
        // SAFETY: the header asks for room for a root signature, of which all zeros is an empty one.
        unsafe { present(out)?.write_bytes(0, 1) };
        let code = required(code)?;
        super::container::check_hash(code.as_slice())?;
        let chunk = Container::parse(code.as_slice())?.chunk(Tag::RTS0);
        let signature = RootSignature::read(
            chunk.ok_or_else(|| Failure::invalid_argument("the container holds no root signature"))?,
        )?;
        // SAFETY: as above.
        unsafe { out.write(Versioned::give(&signature)) };
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_serialize_root_signature(
    signature: Option<&Versioned>,
    out: *mut Code,
    messages: Option<&mut *mut c_char>,
) -> c_int {
    report(messages, LOG_INFO, || {
        let (signature, out) = (required(signature)?.read()?, present(out)?);
        signature.check().map_err(Failure::invalid_argument)?;
        // SAFETY: the header asks for room for a `Code`, which need not be initialised.
        unsafe { out.write(Code::give(&container::write(&[(Tag::RTS0, signature.write())]))) };
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_convert_root_signature(
    out: *mut Versioned,
    version: u32,
    source: Option<&Versioned>,
) -> c_int {
    report(None, 0, || {
        let (source, out) = (required(source)?, present(out)?);
        let mut signature = source.read()?;
        if version == source.version {
            return Err(Failure::invalid_argument("the root signature has that version already"));
        }
        signature.convert(known(version, "root signature version", Version::from_code)?);
        // SAFETY: the header asks for room for a root signature, which need not be initialised.
        unsafe { out.write(Versioned::give(&signature)) };
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_root_signature(signature: *mut Versioned) {
    if signature.is_null() {
        return;
    }
    // SAFETY: the header asks for a root signature that this library gave, or one of zeros.
    unsafe {
        let it = &(*signature).description;
        let parameters = ffi::slice(it.parameters, it.parameter_count as usize);
        parameters.iter().filter(|it| it.kind == TABLE).for_each(|it| ffi::free(it.contents.table.ranges));
        ffi::free(it.parameters);
        ffi::free(it.samplers);
        signature.write_bytes(0, 1);
    }
}
