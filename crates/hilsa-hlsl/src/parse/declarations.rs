//! Variables, buffers, namespaces and typedefs.

use super::specifiers::Specifier;
use super::{Entity, Parser};
use crate::ast::*;
use crate::source::{Position, Reported, Result};
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Base, ObjectKind, Type};
use crate::{ShaderProfile, limits};
use smallvec::SmallVec;

/// What may follow a name after colons.
#[derive(Default)]
pub(super) struct Bindings {
    pub semantic: Option<Symbol>,
    pub registers: Vec<Register>,
    pub pack_offset: Option<u32>,
}

/// `t3` as its letter and number.
fn split_register(text: &str) -> Option<(u8, u32)> {
    let letter = text.bytes().next().filter(u8::is_ascii_alphabetic)?;
    let digits = text[1..].bytes().take_while(u8::is_ascii_digit).count();
    let number = if digits == 0 { 0 } else { text[1..=digits].parse().ok()? };
    Some((letter.to_ascii_lowercase(), number))
}

impl Parser<'_> {
    pub(super) fn global_declaration(&mut self) -> Result {
        if self.messages.is_full() {
            return Err(Reported);
        }
        let attributes = self.attributes()?;
        let is_prefix = self.is_word("single") || self.peek().kind == Kind::Keyword(Keyword::Shared);
        if matches!(self.peek_at(is_prefix.into()).kind, Kind::Keyword(Keyword::Cbuffer | Keyword::Tbuffer)) {
            return self.nested(Self::buffer);
        }
        match self.peek().kind {
            Kind::Punct(Punct::Semicolon) => self.expect(Punct::Semicolon),
            Kind::Keyword(Keyword::Namespace) => self.nested(Self::namespace),

            Kind::Keyword(Keyword::Typedef) => {
                self.advance();
                self.typedef()
            }
            Kind::Keyword(Keyword::Fxgroup) => self.group(),
            _ if self.starts_technique() => {
                self.technique().map(|kept| kept.into_iter().for_each(|technique| self.add_technique(technique)))
            }
            _ => {
                let specifier = self.specifier()?;
                if self.path_at(0).is_some_and(|path| self.peek_at(path.tokens).is(Punct::OpenParen)) {
                    return self.function(specifier, attributes);
                }
                if let Some(attribute) = attributes.first() {
                    self.messages.error(attribute.at, 3000, "a variable has no attributes");
                }
                self.variables(specifier, false).map(drop)
            }
        }
    }

    fn declarations_in_braces(&mut self) -> Result {
        self.expect(Punct::OpenBrace)?;
        while !self.eat(Punct::CloseBrace) {
            self.global_declaration()?;
        }
        Ok(())
    }

    fn namespace(&mut self) -> Result {
        self.advance();
        let name = self.name()?;
        if self.scopes.namespaces.len() >= limits::TYPE_DEPTH as usize {
            return Err(self.messages.limit(name.at, format!("namespaces nest more than {} deep", limits::TYPE_DEPTH)));
        }
        let name = self.qualify(name.symbol);
        self.scopes.namespaces.push(name);
        self.declarations_in_braces()?;
        self.scopes.namespaces.pop();
        Ok(())
    }

    fn buffer(&mut self) -> Result {
        let (is_single, is_shared) = (self.is_word("single"), self.eat_keyword(Keyword::Shared));
        self.next += usize::from(is_single);
        let keyword = self.advance();
        let is_texture = keyword.kind == Kind::Keyword(Keyword::Tbuffer);
        let name = self.optional_name();
        let name = self.qualify(name);
        let bindings = self.bindings()?;
        let annotations = self.annotations()?;
        let letter = if is_texture { b't' } else { b'b' };
        let register = bindings.registers.iter().find(|register| register.letter == letter).copied();
        if let (None, Some(other), false) = (register, bindings.registers.first(), self.is_legacy()) {
            self.messages.error(other.at, 3530, format!("this buffer needs a '{}' register", char::from(letter)));
        }
        if bindings.semantic.is_some() || bindings.pack_offset.is_some() {
            self.messages.error(keyword.at, 3530, "a buffer takes only a register");
        }
        let buffer = self.program.add(Buffer {
            name,
            is_texture,
            register,
            members: Vec::new(),
            is_single,
            is_shared,
            annotations,
        });
        let outer = std::mem::replace(&mut self.buffer, buffer);
        self.declarations_in_braces()?;
        self.buffer = outer;
        if !self.is_legacy() {
            self.check_offsets(buffer);
        }
        Ok(())
    }

    fn check_offsets(&mut self, buffer: BufferId) {
        let (program, types) = (&self.program, &self.program.types);
        let is_placed = |variable: &Variable| {
            variable.pack_offset.is_some() || variable.registers.iter().any(|register| register.letter != b'c')
        };
        let is_packed = program[buffer].members.iter().any(|&id| is_placed(&program[id]));
        for variable in program[buffer].members.iter().map(|&id| &program[id]) {
            let is_vector = variable.ty.numeric().is_some_and(|numeric| !numeric.is_matrix());
            let fault = match variable.pack_offset {
                _ if is_packed && !is_placed(variable) => "needs a packoffset, as others in its buffer have a place",
                Some(offset)
                    if offset % 16 != 0
                        && (!is_vector || types.align(offset, variable.ty, crate::types::Packing::Rows) != offset) =>
                {
                    "cannot start at this component"
                }
                _ => continue,
            };
            self.messages.error(variable.at, 3530, format!("'{}' {fault}", &self.symbols[variable.name]));
        }
    }

    pub(super) fn typedef(&mut self) -> Result {
        let specifier = self.ordered_specifier(crate::types::Order::Unstated)?;
        let of_type = Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR | Modifiers::UNORM | Modifiers::SNORM;
        self.forbid(&specifier, !(of_type | Modifiers::CONST | Modifiers::PRECISE | Modifiers::VOLATILE), "a typedef");
        loop {
            let token = self.name()?;
            let mut ty = self.array_suffix(specifier.ty)?;
            if self.is_open_array(ty) {
                self.messages.error(token.at, 3072, "a typedef's array needs a length");
                ty = Type::Error;
            }
            let name = self.qualify(token.symbol);
            self.declare(name, Entity::Type(ty, name), token.at);
            if specifier.modifiers.contains(Modifiers::CONST) {
                self.scopes.const_typedefs.insert(name);
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    pub(super) fn bindings(&mut self) -> Result<Bindings> {
        let mut bindings = Bindings::default();
        let mut closest = 0;
        while self.eat(Punct::Colon) {
            if self.eat_keyword(Keyword::PackOffset) {
                self.pack_offset(&mut bindings)?;
            } else if self.eat_keyword(Keyword::Register) {
                let (register, fit) = self.register()?;
                if fit > closest {
                    closest = fit;
                    bindings.registers.retain(|old| old.letter != register.letter);
                }
                let is_repeated = bindings.registers.iter().any(|old| old.letter == register.letter);
                bindings.registers.extend(Some(register).filter(|_| fit > 0 && !is_repeated));
            } else {
                bindings.semantic = Some(self.name()?.symbol);
            }
        }
        Ok(bindings)
    }

    /// A register, and how closely the profile that it names fits the one in use: 0 if not at all.
    fn register(&mut self) -> Result<(Register, u8)> {
        self.expect(Punct::OpenParen)?;
        let mut token = self.name()?;
        let mut fit = 1;
        if self.peek().is(Punct::Comma)
            && !self.symbols[self.peek_at(1).symbol].to_ascii_lowercase().starts_with("space")
        {
            let text = &self.symbols[token.symbol];
            if ShaderProfile::named(text).is_none() && ShaderProfile::stage_named(text).is_none() {
                self.messages.error(token.at, 3089, format!("'{text}' is neither a profile nor a stage"));
            }
            fit = match self.profile {
                // From shader model 5.1 on, FXC takes the first register, whatever profile it names.
                Some(profile) if profile.model >= (5, 1) => 1,
                Some(profile) if ShaderProfile::named(text) == Some(profile) => 3,
                Some(profile) if ShaderProfile::stage_named(text) == Some(profile.stage) => 2,
                _ => 0,
            };
            self.advance();
            token = self.name()?;
        }
        let Some((letter, mut number)) = split_register(&self.symbols[token.symbol]) else {
            return Err(self.messages.error(token.at, 3591, "a register is a letter and a number, such as t3"));
        };
        if self.eat(Punct::OpenBracket) {
            let offset = self.expression()?;
            number = number.wrapping_add(self.constant_count(offset).unwrap_or(0));
            self.expect(Punct::CloseBracket)?;
        }
        let mut space = 0;
        if self.eat(Punct::Comma) {
            let token = self.name()?;
            match self.symbols[token.symbol]
                .to_ascii_lowercase()
                .strip_prefix("space")
                .and_then(|number| number.parse().ok())
            {
                Some(number) if number == 0 || self.has_model((5, 1)) => space = number,
                Some(_) => _ = self.messages.error(token.at, 3721, "register spaces need shader model 5.1"),
                None => _ = self.messages.error(token.at, 3591, "expected a space, such as space1"),
            }
        }
        self.expect(Punct::CloseParen)?;
        Ok((Register { letter, number, space, at: token.at }, fit))
    }

    fn pack_offset(&mut self, bindings: &mut Bindings) -> Result {
        self.expect(Punct::OpenParen)?;
        let token = self.name()?;
        let row = split_register(&self.symbols[token.symbol]).filter(|&(letter, row)| letter == b'c' && row < 4096);
        let mut lane = Some(0);
        if self.eat(Punct::Dot) {
            let name = self.name()?.symbol;
            lane = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&lane| lane == &self.symbols[name]);
        }
        self.expect(Punct::CloseParen)?;
        let offset = row.zip(lane).map(|((_, row), lane)| 16 * row + 4 * (lane as u32 % 4));
        if offset.is_none() && !self.is_legacy() {
            self.messages.error(token.at, 3530, "a packoffset is a row and perhaps a component, such as c3.y");
        }
        if self.symbols[token.symbol].starts_with('C') {
            self.messages.warn(token.at, 3530, "as in FXC, a packoffset with a capital C has no effect");
            bindings.registers.push(Register { letter: b'C', number: 0, space: 0, at: token.at });
        } else {
            bindings.pack_offset = Some(offset.unwrap_or(0));
        }
        Ok(())
    }

    /// `<float a = 1; string b = "b";>`, which only effects keep.
    pub(super) fn annotations(&mut self) -> Result<Vec<VariableId>> {
        let mut annotations = Vec::new();
        if self.eat(Punct::Less) {
            self.scopes.open();
            while !self.eat(Punct::Greater) {
                if self.eat(Punct::Semicolon) {
                    continue;
                }
                let specifier = self.specifier()?;
                annotations.extend(self.nested(|parser| parser.variables(specifier, false))?);
            }
            self.scopes.close();
        }
        Ok(annotations)
    }

    /// What follows a variable's name, up to any annotations or initialiser.
    pub(super) fn declarator(
        &mut self,
        specifier: &Specifier,
        name: Symbol,
        storage: Storage,
        at: Position,
    ) -> Result<Variable> {
        let mut ty = self.array_suffix(specifier.ty)?;
        if ty == Type::Void {
            self.messages.error(at, 3038, format!("'{}' cannot be void", &self.symbols[name]));
            ty = Type::Error;
        }
        let Bindings { semantic, registers, pack_offset } = self.bindings()?;
        let Specifier { type_name, modifiers, .. } = *specifier;
        Ok(Variable { type_name, modifiers, semantic, registers, pack_offset, ..Variable::new(name, ty, storage, at) })
    }

    fn storage(&mut self, specifier: &Specifier) -> Storage {
        let modifiers = specifier.modifiers;
        self.forbid(
            specifier,
            Modifiers::IN | Modifiers::OUT | Modifiers::INLINE | Modifiers::EXPORT | Modifiers::PRIMITIVE,
            "a variable",
        );
        if !self.scopes.is_global() {
            let forbidden = Modifiers::UNIFORM | Modifiers::EXTERN | Modifiers::SHARED | Modifiers::GROUP_SHARED;
            self.forbid(specifier, forbidden, "a local variable");
            return if modifiers.contains(Modifiers::STATIC) { Storage::Static } else { Storage::Local };
        }
        if modifiers.contains(Modifiers::GROUP_SHARED) {
            self.forbid(specifier, Modifiers::UNIFORM | Modifiers::EXTERN, "a groupshared variable");
            Storage::GroupShared
        } else if modifiers.contains(Modifiers::STATIC) {
            self.forbid(specifier, Modifiers::UNIFORM | Modifiers::EXTERN, "a static variable");
            Storage::Static
        } else {
            Storage::Uniform(self.buffer)
        }
    }

    /// The declarators after a type, up to the `;`. `are_counters` in the head of a `for`.
    pub(super) fn variables(&mut self, specifier: Specifier, are_counters: bool) -> Result<SmallVec<[VariableId; 2]>> {
        let mut variables = SmallVec::new();
        if matches!(specifier.ty, Type::Struct(id) if !self.program.types[id].name.is_empty())
            && self.eat(Punct::Semicolon)
        {
            self.forbid(&specifier, Modifiers::all(), "a struct without a variable");
            return Ok(variables);
        }
        let storage = self.storage(&specifier);
        loop {
            variables.push(self.variable(&specifier, storage, are_counters)?);
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon).map(|()| variables);
            }
        }
    }

    fn variable(&mut self, specifier: &Specifier, storage: Storage, is_counter: bool) -> Result<VariableId> {
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a name")) };
        self.next += path.tokens;
        let name = self.qualify(path.name);
        let mut variable = self.declarator(specifier, name, storage, path.at)?;
        let annotations = self.annotations()?;
        if self.peek().is(Punct::OpenBrace) {
            self.state_blocks(variable.ty)?;
        } else if self.eat(Punct::Assign) {
            variable.initializer = Some(self.initializer(&mut variable.ty)?);
        }
        // The definition of a struct's static member.
        if let (false, Entity::Variable(declared)) = (path.qualifier.is_empty(), self.scopes.entity(name))
            && self.program[declared].initializer.is_none()
            && self.program.types.same(self.program[declared].ty, variable.ty)
        {
            self.program[declared].initializer = variable.initializer;
            return Ok(declared);
        }
        self.check_variable(&mut variable);
        let id = self.program.add(variable);
        self.keep_effect_parts(id, annotations);
        self.bind(name, Entity::Variable(id), is_counter, path.at);
        if storage != Storage::Local {
            self.program.globals.push(id);
        }
        if let Storage::Uniform(buffer) = storage {
            self.program[buffer].members.push(id);
        }
        Ok(id)
    }

    fn check_variable(&mut self, variable: &mut Variable) {
        let types = &self.program.types;
        let (element, _) = types.innermost(variable.ty);
        let is_uniform = matches!(variable.storage, Storage::Uniform(_));
        let is_old_style = self.settings.backwards_compatible || self.is_legacy();
        let is_bindable = types.object_kind(element).is_some_and(|kind| kind != ObjectKind::String);
        let fault = if self.is_open_array(variable.ty) {
            if is_uniform && is_bindable && self.has_model((5, 1)) {
                (!self.settings.unbounded_tables).then_some((3596, "needs /enable_unbounded_descriptor_tables"))
            } else {
                variable.ty = Type::Error;
                Some((3074, "needs a length or an initialiser"))
            }
        } else if variable.storage == Storage::Local
            && variable.modifiers.contains(Modifiers::CONST)
            && variable.initializer.is_none()
        {
            Some((3012, "is const, and so needs an initialiser"))
        } else if variable.storage == Storage::Local && (variable.semantic.is_some() || !variable.registers.is_empty())
        {
            Some((3043, "is local, and so cannot have a semantic or a register"))
        } else if variable.pack_offset.is_some()
            && !self.is_legacy()
            && (self.buffer == BufferId::GLOBALS || !self.scopes.is_global())
        {
            Some((3530, "has a packoffset outside a buffer"))
        } else if matches!(types.object_kind(element), Some(ObjectKind::Stream(_))) && is_uniform {
            Some((3514, "is a stream, which only a parameter can be"))
        } else if variable.storage == Storage::GroupShared && types.extent(variable.ty).objects > 0 {
            Some((3010, "is groupshared, and so can hold only numbers"))
        } else if is_uniform
            && !is_old_style
            && self.buffer == BufferId::GLOBALS
            && variable.ty.numeric().is_some_and(|numeric| numeric.base == Base::Half)
        {
            Some((3650, "is a global half, which needs backwards compatibility (/Gec)"))
        } else if is_uniform
            && types.extent(variable.ty).objects == 0
            && variable.initializer.is_some_and(|value| !self.program[value].is_constant)
        {
            Some((3011, "is a uniform, and so its initial value must be a constant"))
        } else {
            None
        };
        if let Some((code, fault)) = fault {
            self.messages.error(variable.at, code, format!("'{}' {fault}", &self.symbols[variable.name]));
        }
    }

    /// What follows the `=`, converted to `ty`. An array of open length takes its length from it.
    pub(super) fn initializer(&mut self, ty: &mut Type) -> Result<ExprId> {
        let at = self.peek().at;
        let mut parts = Vec::new();
        if self.peek().is(Punct::OpenBrace) {
            self.initializer_list(&mut parts)?;
        } else {
            let value = self.initializer_part()?;
            if !self.is_open_array(*ty) {
                return Ok(self.coerce(value, *ty));
            }
            parts.push(value);
        }
        if let Some(array) = self.program.types.as_array(*ty).filter(|array| array.length == 0) {
            let length =
                self.component_count(&parts) / u64::from(self.program.types.extent(array.element).components.max(1));
            *ty = self.array_of(array.element, length.clamp(1, u32::MAX.into()) as u32, array.kind, at);
        }
        Ok(self.construct(*ty, &parts, at))
    }

    pub(super) fn initializer_list(&mut self, parts: &mut Vec<ExprId>) -> Result {
        self.expect(Punct::OpenBrace)?;
        while !self.peek().is(Punct::CloseBrace) {
            if self.peek().is(Punct::OpenBrace) {
                self.nested(|parser| parser.initializer_list(parts))?;
            } else {
                parts.push(self.initializer_part()?);
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::CloseBrace)
    }

    fn initializer_part(&mut self) -> Result<ExprId> {
        if self.peek().kind == Kind::Keyword(Keyword::SamplerState) {
            self.state_value(true)
        } else {
            self.assignment()
        }
    }
}
