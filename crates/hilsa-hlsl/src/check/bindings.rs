//! The rules of registers and offsets.

use super::Checker;
use crate::ShaderProfile;
use crate::ast::*;
use crate::diagnostics::{Error, Result, Warning};
use crate::symbol::Symbol;
use crate::token::Token;
use crate::types::{ObjectKind, Packing};
use hilsa_ir::Dimension;
use hilsa_ir::source::Position;

/// What follows a name after colons.
#[derive(Default)]
pub(crate) struct Bindings {
    pub semantic: Option<Symbol>,
    pub registers: Vec<Register>,
    pub pack_offset: Option<u32>,
    /// It has `read(...)` or `write(...)`, as a field of a ray's payload may.
    pub payload_access: Option<u16>,
}

/// How closely the profile that a `register` names fits the one in use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ProfileMatch {
    None,
    Any,
    Stage,
    Profile,
}

/// The `register`s after one name. For each letter, the one that fits the profile best is chosen.
#[derive(Default)]
pub(crate) struct RegisterChoice {
    numbers: rustc_hash::FxHashMap<(Symbol, u8), u32>,
    chosen: Vec<(Register, ProfileMatch)>,
}

impl RegisterChoice {
    pub fn into_registers(self) -> impl Iterator<Item = Register> {
        self.chosen.into_iter().map(|entry| entry.0)
    }
}

/// `t3` as its letter and number, and whether nothing follows them.
fn split_register(text: &str) -> Option<(u8, u32, bool)> {
    let letter = text.bytes().next().filter(u8::is_ascii_alphabetic)?;
    let digits = text[1..].bytes().take_while(u8::is_ascii_digit).count();
    let number = if digits == 0 { 0 } else { text[1..=digits].parse().ok()? };
    Some((letter.to_ascii_lowercase(), number, text.len() == 1 + digits))
}

impl Checker<'_> {
    /// `profile` is the profile or stage that the register names, if any.
    pub fn offer_register(
        &mut self,
        RegisterChoice { numbers, chosen }: &mut RegisterChoice,
        profile: Symbol,
        register: Register,
    ) {
        if *numbers.entry((profile, register.letter)).or_insert(register.number) != register.number {
            self.messages.error(register.at, Error::CONTRADICTORY_REGISTERS);
        }
        let fit = self.fit(profile);
        match chosen.iter_mut().find(|old| old.0.letter == register.letter) {
            _ if fit == ProfileMatch::None => {}
            Some(old) if self.replaces(*old, (register, fit)) => *old = (register, fit),
            Some(_) => {}
            None => chosen.push((register, fit)),
        }
    }

    fn fit(&self, name: Symbol) -> ProfileMatch {
        let text = &self.symbols[name];
        match self.dialect.bindings.register_profile {
            _ if name.is_empty() => ProfileMatch::Any,
            // From shader model 5.1 on, a register is taken whatever profile it names.
            _ if self.dialect.bindings.has_ranges => ProfileMatch::Any,
            Some(profile) if ShaderProfile::named(text) == Some(profile) => ProfileMatch::Profile,
            Some(profile) if ShaderProfile::stage_named(text) == Some(profile.stage) => ProfileMatch::Stage,
            _ => ProfileMatch::None,
        }
    }

    /// Chooses between two registers of one letter that both apply.
    fn replaces(&mut self, (old, old_fit): (Register, ProfileMatch), (new, new_fit): (Register, ProfileMatch)) -> bool {
        if !self.dialect.bindings.has_constant_buffers {
            return new_fit > old_fit;
        }
        // DXC's SPIR-V takes the first, and its DXIL the last.
        if self.dialect.is_dxc {
            return !self.dialect.bindings.is_for_vulkan;
        }
        if new.letter != b'c' && old.number != new.number && !self.dialect.bindings.allows_range_syntax {
            self.messages.error(new.at, Error::AMBIGUOUS_REGISTERS);
        }
        new.letter == b'c'
    }

    /// A profile that the source names. FXC knows none of DXC's.
    pub(super) fn profile_named(&self, name: &str) -> Option<ShaderProfile> {
        ShaderProfile::named(name).filter(|profile| self.dialect.is_dxc || !profile.is_dxc())
    }

    pub fn check_register_profile(&mut self, profile: Symbol, at: Position) {
        let text = &self.symbols[profile];
        let stage = if self.dialect.is_dxc { text.split('_').next().unwrap_or(text) } else { text };
        if self.profile_named(text).is_none() && ShaderProfile::stage_named(stage).is_none() {
            self.messages.error(at, Error::unknown_register_profile(text));
        }
    }

    /// `t3` in space 0, or `t3[1]` with an offset, which DXC passes over.
    pub fn register_named(&mut self, token: Token, offset: Option<u32>) -> Result<Register> {
        let Some((letter, number, is_clean)) = split_register(&self.symbols[token.symbol]) else {
            return Err(self.messages.error(token.at, Error::MALFORMED_REGISTER));
        };
        let is_strict =
            letter != b'c' && (!self.dialect.bindings.has_constant_buffers || self.dialect.bindings.has_ranges);
        if !is_clean && is_strict && (letter != b'b' || !self.dialect.bindings.has_constant_buffers) {
            self.messages.error(token.at, Error::MALFORMED_REGISTER);
        }
        let offset = offset.filter(|_| !self.dialect.is_dxc);
        // FXC minds a malformed `b` register only if a buffer takes it.
        let number = if letter == b'b' && !is_clean { u32::MAX } else { number.wrapping_add(offset.unwrap_or(0)) };
        Ok(Register { letter, number, space: 0, at: token.at })
    }

    pub fn register_space(&mut self, token: Token) -> u32 {
        let text = self.symbols[token.symbol].to_ascii_lowercase();
        match text.strip_prefix("space").and_then(|number| number.parse().ok()) {
            Some(number) if number == 0 || self.dialect.bindings.allows_range_syntax => return number,
            Some(_) => self.messages.error(token.at, Error::SPACE_NEEDS_MODEL_5_1),
            None => self.messages.error(token.at, Error::MALFORMED_SPACE),
        };
        0
    }

    /// `packoffset(token.component)`
    pub fn set_pack_offset(&mut self, bindings: &mut Bindings, token: Token, component: Option<Symbol>) {
        let row = split_register(&self.symbols[token.symbol])
            .filter(|&(letter, row, is_clean)| letter == b'c' && row < 4096 && is_clean);
        let lane = component.map_or(Some(0), |name| {
            ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&lane| lane == &self.symbols[name])
        });
        let offset = row.zip(lane).map(|((_, row, _), lane)| 16 * row + 4 * (lane as u32 % 4));
        if offset.is_none() && self.dialect.bindings.has_constant_buffers {
            self.messages.error(token.at, Error::MALFORMED_PACK_OFFSET);
        }
        if self.symbols[token.symbol].starts_with('C') {
            self.messages.warn(token.at, Warning::CAPITAL_PACK_OFFSET);
            bindings.registers.push(Register { letter: b'C', number: 0, space: 0, at: token.at });
        } else {
            bindings.pack_offset = Some(offset.unwrap_or(0));
        }
    }

    /// In DXC's DXIL a texture and a sampler each take a register with the other's letter as their own.
    pub(super) fn adopt_paired_register(&self, variable: &mut Variable) {
        let types = &self.program.types;
        let (own, paired) = match types.object_kind(types.innermost(variable.ty).0) {
            _ if !self.dialect.is_dxc || self.dialect.bindings.is_for_vulkan => return,
            Some(ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler) => (b's', b't'),
            Some(kind @ ObjectKind::Typed(dimension, _)) if dimension != Dimension::Buffer && !kind.is_writable() => {
                (b't', b's')
            }
            _ => return,
        };
        if variable.register(own).is_none() {
            variable.registers.iter_mut().filter(|it| it.letter == paired).for_each(|it| it.letter = own);
        }
    }

    /// Reports a register that an object cannot have.
    pub(super) fn check_registers(&mut self, variable: &Variable) {
        let types = &self.program.types;
        let Some(kind) = types.object_kind(types.innermost(variable.ty).0) else { return };
        // Direct3D 9 knows a texture by its sampler, so until shader model 5.1 each may have the other's letter.
        let paired = if self.dialect.bindings.has_ranges && !self.dialect.is_dxc { 1 } else { 2 };
        let letters: &[u8] = match kind {
            _ if kind.is_writable() => b"u",
            ObjectKind::Typed(Dimension::Buffer, _) | ObjectKind::Structured(_) | ObjectKind::Raw(_) => b"t",
            ObjectKind::Typed(..) | ObjectKind::UntypedTexture => &b"ts"[..paired],
            ObjectKind::Sampler(_) | ObjectKind::ComparisonSampler => &b"st"[..paired],
            _ => return,
        };
        if let Some(register) = variable
            .registers
            .iter()
            .find(|it| ![b'C', Register::SPACE_ONLY].contains(&it.letter) && !letters.contains(&it.letter))
        {
            let error = Error::wrong_register_letter(&self.symbols[variable.name], char::from(letters[0]));
            self.messages.error(register.at, error);
        }
    }

    pub(super) fn check_offsets(&mut self, buffer: BufferId) {
        let (program, types) = (&self.program, &self.program.types);
        let is_placed = |variable: &Variable| {
            variable.pack_offset.is_some() || variable.registers.iter().any(|it| b"tsuC".contains(&it.letter))
        };
        let is_packed = program[buffer].members.iter().any(|&id| is_placed(&program[id]));
        for variable in program[buffer].members.iter().map(|&id| &program[id]) {
            let is_vector = variable.ty.numeric().is_some_and(|numeric| !numeric.is_matrix());
            let fits = |offset| is_vector && types.align(offset, variable.ty, Packing::Rows) == offset;
            let name = &self.symbols[variable.name];
            let error = match variable.pack_offset {
                _ if is_packed && !is_placed(variable) && !self.dialect.is_dxc => Error::missing_pack_offset(name),
                Some(offset) if offset % 16 != 0 && !fits(offset) => Error::misaligned_pack_offset(name),
                _ => continue,
            };
            self.messages.error(variable.at, error);
        }
    }
}
