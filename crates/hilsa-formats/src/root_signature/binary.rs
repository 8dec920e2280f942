use super::*;
use crate::Result;
use crate::bytes::{Reader, Writer};
use crate::container::Chunk;

/// The kinds of root descriptor, from parameter type 2 on.
const DESCRIPTORS: [RangeKind; 3] = [RangeKind::Cbv, RangeKind::Srv, RangeKind::Uav];
/// Tables may share their ranges, so the chunk's size does not bound their sum.
const MAX_RANGES: usize = 1 << 20;

impl RootSignature {
    pub fn read(chunk: Chunk) -> Result<Self> {
        let mut header = chunk.reader();
        let [version, parameter_count, parameters, sampler_count, samplers, flags] = header.words()?;
        let version = Version::from_code(version)
            .ok_or_else(|| chunk.reader().error(format!("unknown root signature version {version}")))?;
        let mut ranges = 0;
        let parameters = header.table(parameters, parameter_count, 12, |record| {
            let [kind, visibility, payload] = record.words()?;
            let binding = read_binding(&mut record.at(payload)?, kind, version)?;
            if let Binding::Table(table) = &binding {
                ranges += table.len();
            }
            if ranges > MAX_RANGES {
                return Err(record.error("the root signature has too many ranges"));
            }
            Ok(Parameter { binding, visibility: read_visibility(record, visibility)? })
        })?;
        let samplers = header.table(samplers, sampler_count, 52, read_sampler)?;
        Ok(Self { version, flags, parameters, samplers })
    }

    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.reserve(6);
        let table = out.reserve(3 * self.parameters.len());
        for (parameter, at) in self.parameters.iter().zip((table..).step_by(12)) {
            let payload = out.position();
            let kind = write_binding(&mut out, &parameter.binding, self.version);
            out.patch(at, &[kind, parameter.visibility as u32, payload]);
        }
        let samplers = out.position();
        for sampler in &self.samplers {
            out.words(&[sampler.filter]);
            out.words(&sampler.address);
            out.words(&[sampler.lod_bias.to_bits(), sampler.max_anisotropy, sampler.comparison, sampler.border_color]);
            out.words(&[sampler.min_lod, sampler.max_lod].map(f32::to_bits));
            out.words(&[sampler.register, sampler.space, sampler.visibility as u32]);
        }
        let (parameter_count, sampler_count) = (self.parameters.len() as u32, self.samplers.len() as u32);
        out.patch(0, &[self.version as u32, parameter_count, table, sampler_count, samplers, self.flags]);
        out.finish()
    }
}

fn read_visibility(record: &Reader, code: u32) -> Result<Visibility> {
    Visibility::from_code(code).ok_or_else(|| record.error(format!("unknown shader visibility {code}")))
}

fn read_binding(payload: &mut Reader, kind: u32, version: Version) -> Result<Binding> {
    let has_flags = version == Version::V1_1;
    let read_flags = |record: &mut Reader| if has_flags { record.u32() } else { Ok(0) };
    let [first, second] = payload.words()?;
    Ok(match kind {
        0 => Binding::Table(payload.table(second, first, if has_flags { 24 } else { 20 }, |record| {
            let [kind, count, register, space] = record.words()?;
            let kind = RangeKind::from_code(kind).ok_or_else(|| record.error(format!("unknown range type {kind}")))?;
            Ok(Range { kind, count, register, space, flags: read_flags(record)?, offset: record.u32()? })
        })?),
        1 => Binding::Constants { register: first, space: second, count: payload.u32()? },
        2..=4 => {
            let kind = DESCRIPTORS[kind as usize - 2];
            Binding::Descriptor { kind, register: first, space: second, flags: read_flags(payload)? }
        }
        _ => return Err(payload.error(format!("unknown root parameter type {kind}"))),
    })
}

fn read_sampler(record: &mut Reader) -> Result<StaticSampler> {
    let (filter, address) = (record.u32()?, record.words()?);
    let [lod_bias, max_anisotropy, comparison, border_color, min_lod, max_lod, register, space, code] =
        record.words()?;
    let [lod_bias, min_lod, max_lod] = [lod_bias, min_lod, max_lod].map(f32::from_bits);
    let visibility = read_visibility(record, code)?;
    Ok(StaticSampler {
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

/// Gives the parameter's type.
fn write_binding(out: &mut Writer, binding: &Binding, version: Version) -> u32 {
    let flag_words = usize::from(version == Version::V1_1);
    match *binding {
        Binding::Table(ref ranges) => {
            out.words(&[ranges.len() as u32, out.position() + 8]);
            for range in ranges {
                out.words(
                    &[range.kind as u32, range.count, range.register, range.space, range.flags][..4 + flag_words],
                );
                out.words(&[range.offset]);
            }
            0
        }
        Binding::Constants { register, space, count } => {
            out.words(&[register, space, count]);
            1
        }
        Binding::Descriptor { kind, register, space, flags } => {
            out.words(&[register, space, flags][..2 + flag_words]);
            2 + DESCRIPTORS.iter().position(|&other| other == kind).unwrap_or(0) as u32
        }
    }
}
