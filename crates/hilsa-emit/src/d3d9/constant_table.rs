//! Choosing the registers of uniforms and samplers as Microsoft's compiler does, and the table that lists them.

use hilsa_formats::CompileFlags;
use hilsa_formats::d3d9::File;
use hilsa_formats::d3d9::ctab::{self, Constant, ConstantTable, RegisterSet};
use hilsa_formats::rdef::{self, TypeClass};
use hilsa_ir::diagnostic::{Code as ErrorCode, Diagnostic};
use hilsa_ir::{BaseType, CompactSort, Dimension, Interface, LegacyUniform, ResourceId, Variable, VariableType};
use std::borrow::Cow;
use std::collections::BTreeMap;

use super::encode::{Registers, uniform_key};
use super::textures::Sampler;
use super::uniforms::Word;
use super::{Profile, limits};
use crate::dxbc::{base_type, type_class};
use crate::{Result, vec4};

/// `D3DXPT_TEXTURE1D` and `D3DXPT_SAMPLER1D`; those for 2D, 3D and cubes follow each.
const TEXTURE_1D: u16 = 6;
const SAMPLER_1D: u16 = 11;
/// Among claims of one size, the pairs of a texture and a sampler come before what is declared.
const FIRST_DECLARED: usize = 1 << 30;

/// An entry of the table that has no register yet.
struct Claim<'a> {
    constant: Constant<'a>,
    /// Those with the least go first.
    order: (std::cmp::Reverse<u32>, usize),
    /// What names each of its registers in the code.
    users: Vec<(User, u32)>,
}

impl Claim<'_> {
    fn add_sampler(&mut self, place: usize, element: u32) {
        self.constant.count = self.constant.count.max(element.min(255) as u16 + 1);
        self.order.0.0 = self.constant.count.into();
        self.users.push((User::Sampler(place), element));
    }
}

#[derive(Clone, Copy)]
enum User {
    Uniform(File, [u32; 3]),
    Sampler(usize),
}

pub(super) fn stored_type(ty: &VariableType) -> ctab::Type<'_> {
    let base = match ty.base {
        BaseType::Uint | BaseType::Min16Int | BaseType::Min12Int | BaseType::Min16Uint => BaseType::Int,
        BaseType::Double | BaseType::Min16Float | BaseType::Min10Float => BaseType::Float,
        base => base,
    };
    ctab::Type {
        class: type_class(ty.class),
        base: base_type(base),
        rows: ty.rows as u16,
        columns: ty.columns as u16,
        elements: ty.elements.max(1) as u16,
        members: ty.members.iter().map(|member| (member.name.as_str().into(), stored_type(&member.ty))).collect(),
    }
}

/// The base type and the number of lanes of each register that a type takes.
fn rows_of(ty: &ctab::Type, rows: &mut Vec<(rdef::BaseType, usize)>) {
    for _ in 0..ty.elements {
        ty.members.iter().for_each(|member| rows_of(&member.1, rows));
        let lanes = if ty.class == TypeClass::ColumnMajorMatrix { ty.rows } else { ty.columns };
        let count = if ty.class == TypeClass::Struct { 0 } else { ty.element_registers(RegisterSet::Float) };
        rows.extend(std::iter::repeat_n((ty.base, lanes.into()), count as usize));
    }
}

fn default_value(bytes: &[u8], ty: &ctab::Type, set: RegisterSet) -> Vec<u8> {
    let mut rows = Vec::new();
    rows_of(ty, &mut rows);
    let mut words = Vec::new();
    for (row, (base, lanes)) in rows.into_iter().enumerate() {
        let word = |lane: usize| {
            bytes.get(16 * row + 4 * lane..).and_then(|rest| rest.first_chunk()).map_or(0, |it| u32::from_le_bytes(*it))
        };
        match (set, base) {
            (RegisterSet::Boolean, _) => words.extend((0..lanes).map(word)),
            (RegisterSet::Integer, _) => words.extend((0..lanes).flat_map(|lane| [word(lane), 0, 1, 0])),
            (_, rdef::BaseType::BOOL) => {
                words.extend((0..4).map(|lane| f32::from(u8::from(word(lane) != 0)).to_bits()))
            }
            (_, rdef::BaseType::INT) => words.extend((0..4).map(|lane| (word(lane) as i32 as f32).to_bits())),
            _ => words.extend((0..4).map(word)),
        }
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn declared<'a>(interface: &'a Interface, name: &str) -> Option<(usize, &'a LegacyUniform)> {
    interface.legacy_uniforms.iter().enumerate().find(|(_, uniform)| uniform.name == name)
}

fn claim<'a>(
    interface: &Interface,
    name: Cow<'a, str>,
    set: RegisterSet,
    ty: ctab::Type<'a>,
    owner: &str,
) -> Claim<'a> {
    let (place, register) =
        declared(interface, owner).map_or((usize::MAX, None), |(place, it)| (place, it.registers[set as usize]));
    let (is_explicit, register) = (register.is_some(), register.unwrap_or(0).min(u16::MAX.into()) as u16);
    let constant = Constant { name, set, register, count: 0, is_explicit, ty, default: None };
    Claim { constant, order: (Default::default(), place.saturating_add(FIRST_DECLARED)), users: Vec::new() }
}

fn uniform_claims<'a, 'b>(
    interface: &'a Interface,
    operands: impl IntoIterator<Item = &'b vec4::Operand>,
) -> Result<Vec<Claim<'a>>> {
    let mut claims: BTreeMap<(u32, RegisterSet), Claim> = BTreeMap::new();
    for operand in operands {
        let Some((file, key @ [row, buffer, lane])) = uniform_key(operand) else { continue };
        let [variable]: &[Variable; 1] = (interface.resources[buffer as usize].variables[..].try_into())
            .map_err(|_| Diagnostic::unsupported("Direct3D 9 bytecode can be made only from HLSL"))?;
        let word = Word { buffer: ResourceId(buffer), row, lane: lane as u8 };
        let (set, offset) = match file {
            File::Boolean => (RegisterSet::Boolean, word.number(interface)),
            File::Integer => (RegisterSet::Integer, word.number(interface)),
            _ => (RegisterSet::Float, row),
        };
        let is_bound = |set| word.is_bound_in(interface, set);
        if set == RegisterSet::Float
            && !claims.contains_key(&(buffer, set))
            && !is_bound(set)
            && (is_bound(RegisterSet::Boolean) || is_bound(RegisterSet::Integer))
        {
            let message = format!("`{}` is used as a number here, so it needs a `c` register as well", variable.name);
            return Err(Diagnostic::error(ErrorCode(4509), message).about(&variable.name));
        }
        let claim = claims.entry((buffer, set)).or_insert_with(|| {
            let mut claim =
                claim(interface, variable.name.as_str().into(), set, stored_type(&variable.ty), &variable.name);
            claim.constant.default =
                variable.default.as_ref().map(|bytes| default_value(bytes, &claim.constant.ty, set).into());
            claim
        });
        let is_indexed = matches!(operand.file, vec4::File::Memory(_));
        let count = offset.saturating_add(1).max(if is_indexed { operand.values[3] } else { 0 });
        claim.constant.count = claim.constant.count.max(count.min(u16::MAX.into()) as u16);
        claim.order.0.0 = claim.constant.count.into();
        claim.users.push((User::Uniform(file, key), offset));
    }
    Ok(claims.into_values().collect())
}

/// A name such as `maps[2]` without its index, and the index.
fn split_element(name: &str) -> (&str, u32) {
    let parts = name.strip_suffix(']').and_then(|name| name.split_once('['));
    parts.and_then(|(stem, index)| Some((stem, index.parse().ok()?))).unwrap_or((name, 0))
}

/// The register that the source gives a sampler.
pub(super) fn named_register(interface: &Interface, pair: &Sampler) -> Option<u16> {
    let (stem, element) = split_element(&interface.resource(pair.texture).name);
    let first = declared(interface, stem)?.1.registers[RegisterSet::Sampler as usize]?;
    Some(first.saturating_add(element).min(255) as u16)
}

fn sampler_claims<'a>(interface: &'a Interface, samplers: &[Sampler]) -> Result<Vec<Claim<'a>>> {
    let mut claims: Vec<Claim> = Vec::new();
    for (place, pair) in samplers.iter().enumerate() {
        let [texture, sampler] = [pair.texture, pair.sampler].map(|id| interface.resource(id));
        let shape = [Dimension::Texture1D, Dimension::Texture2D, Dimension::Texture3D]
            .iter()
            .position(|&it| Some(it) == texture.dimension())
            .unwrap_or(3) as u16;
        let object = |base, columns, elements| ctab::Type {
            class: TypeClass::Object,
            base: rdef::BaseType(base),
            rows: 1,
            columns,
            elements,
            members: Vec::new(),
        };
        if texture.name != sampler.name {
            let (stem, element) = split_element(&texture.name);
            // Elements of an array of samplers share a name, unless that would give them one register.
            let is_twin = |other: &Sampler| {
                other.sampler != pair.sampler
                    && other.texture == pair.texture
                    && split_element(&interface.resource(other.sampler).name).0 == split_element(&sampler.name).0
            };
            let name = format!(
                "{}+{stem}",
                if samplers.iter().any(is_twin) { &sampler.name } else { split_element(&sampler.name).0 }
            );
            let index = claims.iter().position(|claim| claim.constant.name == name).unwrap_or_else(|| {
                let lanes = if let hilsa_ir::ResourceKind::Typed { lanes, .. } = texture.kind { lanes } else { 4 };
                let elements = declared(interface, stem).map_or(1, |(_, uniform)| uniform.ty.elements.max(1) as u16);
                let ty = object(TEXTURE_1D + shape, lanes.into(), elements);
                let mut new = claim(interface, name.into(), RegisterSet::Sampler, ty, stem);
                new.constant.is_explicit &= samplers[..place].iter().all(|earlier| earlier.texture != pair.texture);
                new.order.1 = (pair.sampler.0 as usize) << 12 | pair.texture.0 as usize;
                claims.push(new);
                claims.len() - 1
            });
            claims[index].add_sampler(place, element);
            continue;
        }
        if samplers[..place].iter().any(|earlier| earlier.sampler == pair.sampler && earlier.kind != pair.kind) {
            return Err(Diagnostic::error(
                ErrorCode(4539),
                format!("`{}` is used for textures of two shapes", sampler.name),
            )
            .about(&sampler.name));
        }
        let (stem, element) = split_element(&sampler.name);
        let index = claims.iter().position(|claim| claim.constant.name == stem).unwrap_or_else(|| {
            let ty = declared(interface, stem).map(|(_, uniform)| &uniform.ty);
            let is_line = ty.is_some_and(|ty| ty.base == BaseType::Other(SAMPLER_1D));
            let ty = object(
                if is_line { SAMPLER_1D } else { SAMPLER_1D + shape },
                1,
                ty.map_or(1, |ty| ty.elements.max(1) as u16),
            );
            claims.push(claim(interface, stem.into(), RegisterSet::Sampler, ty, stem));
            claims.len() - 1
        });
        claims[index].add_sampler(place, element);
    }
    for Claim { constant, users, .. } in &mut claims {
        let first = |&(user, element): &(User, u32)| match user {
            User::Sampler(place) => samplers[place].register.map(|register| u32::from(register).checked_sub(element)),
            User::Uniform(..) => None,
        };
        let mut firsts = users.iter().filter_map(first);
        match firsts.next() {
            Some(Some(first)) if firsts.all(|other| other == Some(first)) => {
                (constant.register, constant.is_explicit) = (first as u16, true)
            }
            Some(_) => {
                return Err(Diagnostic::error(
                    ErrorCode(4532),
                    format!("the elements of `{}` need stages in a row", constant.name),
                )
                .about(&constant.name));
            }
            None => {}
        }
    }
    Ok(claims)
}

pub(super) fn take(taken: &mut Vec<bool>, first: usize, count: usize) {
    taken.resize(taken.len().max(first + count), false);
    taken[first..first + count].fill(true);
}

pub(super) fn assign<'a, 'b>(
    interface: &'a Interface,
    operands: impl IntoIterator<Item = &'b vec4::Operand>,
    samplers: &[Sampler],
    profile: &Profile,
    flags: CompileFlags,
) -> Result<(ConstantTable<'a>, Registers)> {
    let mut claims = uniform_claims(interface, operands)?;
    claims.extend(sampler_claims(interface, samplers)?);
    claims.compact_sort_by_key(|claim| (!claim.constant.is_explicit, claim.order));
    // A register that the source names is kept from other uniforms even if it is not used, but not from literals.
    let [mut reserved, mut used]: [[Vec<bool>; 4]; 2] = Default::default();
    for uniform in &interface.legacy_uniforms {
        for set in [RegisterSet::Boolean, RegisterSet::Integer, RegisterSet::Float, RegisterSet::Sampler] {
            let count = stored_type(&uniform.ty).registers(set).min(1 << 16) as usize;
            uniform.registers[set as usize]
                .into_iter()
                .for_each(|first| take(&mut reserved[set as usize], first.min(1 << 16) as usize, count));
        }
    }
    for &(register, _) in &interface.promised_constants {
        [&mut reserved, &mut used]
            .into_iter()
            .for_each(|taken| take(&mut taken[RegisterSet::Float as usize], register.into(), 1));
    }
    let mut registers = Registers { samplers: vec![0; samplers.len()], ..Registers::default() };
    for Claim { constant, users, .. } in &mut claims {
        let (set, count) = (constant.set as usize, usize::from(constant.count));
        let is_free = |taken: &[bool], first: usize| !taken.iter().skip(first).take(count).any(|&it| it);
        let first = if constant.is_explicit {
            constant.register.into()
        } else {
            (0..).find(|&it| is_free(&reserved[set], it)).unwrap_or(0)
        };
        if !is_free(&used[set], first) {
            return Err(Diagnostic::error(
                ErrorCode(4500),
                format!("the register of `{}` is taken by another uniform, or by `#pragma def`", constant.name),
            )
            .about(&constant.name));
        }
        let (most, what) = [
            (16, "boolean registers"),
            (16, "integer registers"),
            (profile.constants, "constant registers"),
            (profile.samplers, "samplers"),
        ][set];
        limits::at_most(
            if constant.set == RegisterSet::Sampler { 4510 } else { 4507 },
            (first + count) as u32,
            most,
            what,
            profile,
        )
        .map_err(|error| error.about(&constant.name))?;
        [&mut reserved[set], &mut used[set]].into_iter().for_each(|taken| take(taken, first, count));
        constant.register = first as u16;
        for &(user, offset) in users.iter() {
            match user {
                User::Uniform(file, key) => _ = registers.uniforms.insert((file, key), first as u32 + offset),
                User::Sampler(place) => registers.samplers[place] = first as u32 + offset,
            }
        }
    }
    registers.taken = [RegisterSet::Float, RegisterSet::Integer].map(|set| std::mem::take(&mut used[set as usize]));
    let mut constants: Vec<Constant> = claims.into_iter().map(|claim| claim.constant).collect();
    constants.compact_sort_by_key(|constant| (constant.name.clone(), std::cmp::Reverse(constant.set)));
    let (version, flags) = (profile.version, (flags | CompileFlags::NO_PRESHADER).bits());
    Ok((
        ConstantTable { version, creator: crate::CREATOR.into(), profile: profile.name.into(), flags, constants },
        registers,
    ))
}
