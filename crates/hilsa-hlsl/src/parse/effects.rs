//! Techniques, state blocks and shader values. Outside an effect they are read and then ignored.

use super::Parser;
use crate::ShaderProfile;
use crate::ast::*;
use crate::diagnostics::{Error, Result, Warning};
use crate::effect::{self, Group, Pass, ShaderValue, State, Technique};
use crate::literal::Number;
use crate::source::Position;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::types::{Base, ObjectKind, Type};
use hilsa_formats::effect::{Version, object, states};
use hilsa_ir::Stage;

/// The calls that set several states, and those states in the order of the arguments.
const SETTERS: [(&str, &[&str]); 10] = [
    ("SetBlendState", &["BlendState", "AB_BlendFactor", "AB_SampleMask"]),
    ("SetDepthStencilState", &["DepthStencilState", "DS_StencilRef"]),
    ("SetRasterizerState", &["RasterizerState"]),
    ("SetVertexShader", &["VertexShader"]),
    ("SetPixelShader", &["PixelShader"]),
    ("SetGeometryShader", &["GeometryShader"]),
    ("SetHullShader", &["HullShader"]),
    ("SetDomainShader", &["DomainShader"]),
    ("SetComputeShader", &["ComputeShader"]),
    ("OMSetRenderTargets", &["RenderTargetView", "DepthStencilView"]),
];

/// What the names in a state's value may stand for.
#[derive(Clone, Copy, Default)]
pub(super) enum Words {
    #[default]
    Declared,
    /// The state is unknown or ignored, so any name will do.
    Any,
    Of(&'static states::State),
}

impl Parser<'_> {
    pub(super) fn starts_technique(&mut self) -> bool {
        matches!(self.peek().kind, Kind::Keyword(Keyword::Technique10 | Keyword::Technique11))
            || self.is_word("technique") && !self.starts_type(0)
    }

    pub(super) fn starts_fragment(&mut self) -> bool {
        (self.is_word("pixelfragment") || self.is_word("vertexfragment")) && !self.starts_type(0)
    }

    /// A part of a shader, for a linker that Direct3D no longer has. FXC leaves it out.
    pub(super) fn skip_fragment(&mut self) -> Result {
        while !self.eat(Punct::Semicolon) {
            match self.peek().kind {
                Kind::End => return Err(self.unexpected("';'")),
                Kind::Punct(Punct::OpenBrace) => self.skip_braces().map(drop)?,
                _ => _ = self.advance(),
            }
        }
        Ok(())
    }

    pub(super) fn group(&mut self) -> Result {
        self.advance();
        let Token { symbol: name, at, .. } = self.name()?;
        let is_variable = matches!(self.scopes.entity(name), super::Entity::Variable(_));
        if is_variable || self.program.effect.groups.iter().any(|group| group.name == name) {
            self.messages.error(at, Error::redefinition(&self.symbols[name]));
        }
        let mut group = Group { name, annotations: self.annotations()?, techniques: Vec::new() };
        self.expect(Punct::OpenBrace)?;
        loop {
            if !matches!(self.peek().kind, Kind::Keyword(Keyword::Technique10 | Keyword::Technique11)) {
                return Err(self.unexpected("'technique10' or 'technique11'"));
            }
            group.techniques.extend(self.technique()?);
            while self.eat(Punct::Semicolon) {}
            if self.eat(Punct::CloseBrace) {
                break;
            }
        }
        self.program.effect.groups.push(group);
        Ok(())
    }

    /// `None` for one that this profile ignores.
    pub(super) fn technique(&mut self) -> Result<Option<Technique>> {
        let keyword = self.advance();
        if self.effect == Some(Version::V2_0) && keyword.kind == Kind::Keyword(Keyword::Technique11) {
            self.messages.error(keyword.at, Error::TECHNIQUE11_IN_FX_2_0);
        }
        let version = self.effect.filter(|&version| match keyword.kind {
            Kind::Keyword(Keyword::Technique10) => version >= Version::V4_0,
            Kind::Keyword(Keyword::Technique11) => version == Version::V5_0,
            _ => version == Version::V2_0,
        });
        let mut technique = Technique {
            name: self.optional_name(),
            annotations: self.annotations()?,
            passes: Vec::new(),
            at: keyword.at,
        };
        self.expect(Punct::OpenBrace)?;
        while !self.eat(Punct::CloseBrace) {
            if !self.is_word("pass") {
                return Err(self.unexpected("'pass'"));
            }
            self.advance();
            let (name, annotations) = (self.optional_name(), self.annotations()?);
            technique.passes.push(Pass { name, annotations, states: self.state_block(version, None)? });
            while self.eat(Punct::Semicolon) {}
        }
        Ok(version.map(|_| technique))
    }

    /// One block, or a list of them for an array, after the name of a variable.
    pub(super) fn state_blocks(&mut self, ty: Type) -> Result {
        let types = &self.program.types;
        let (code, count, at) = (
            self.effect.and_then(|version| effect::object_code(version, types.object_kind(types.innermost(ty).0)?)),
            types.footprint(ty).components,
            self.peek().at,
        );
        let version = self.effect.filter(|_| code.is_some());
        let is_list = self.peek_at(1).is(Punct::OpenBrace);
        self.next += usize::from(is_list);
        loop {
            let block = self.state_block(version, code)?;
            self.blocks.push(block);
            if !is_list || !self.eat(Punct::Comma) {
                break;
            }
        }
        let is_shared = self.blocks.len() == 1 && self.dialect.declarations.shares_state_blocks;
        if is_list && self.blocks.len() != count as usize && !is_shared {
            self.messages.error(at, Error::state_block_count(count));
        }
        if is_list { self.expect(Punct::CloseBrace) } else { Ok(()) }
    }

    /// Whether `sampler_state` comes next, as the value of a comparison sampler.
    pub(super) fn starts_comparison_states(&mut self, ty: Type) -> bool {
        self.peek().kind == Kind::Keyword(Keyword::SamplerState)
            && self.program.types.object_kind(ty) == Some(ObjectKind::ComparisonSampler)
    }

    /// `sampler_state { ... }` or `stateblock_state { ... }`
    pub(super) fn state_value(&mut self, kind: ObjectKind) -> Result<ExprId> {
        let at = self.advance().at;
        if self.body.is_some() {
            self.messages.error(at, Error::STATE_BLOCK_IN_FUNCTION);
        }
        let owner = self.effect.and_then(|version| effect::object_code(version, kind));
        let version = self.effect.filter(|&version| owner.is_some() || version == Version::V2_0);
        let block = self.nested(|parser| parser.state_block(version, owner))?;
        self.blocks.push(block);
        let ty = self.program.types.plain_object(kind);
        Ok(self.add(ExprKind::Null, ty, at, true))
    }

    /// Without a version the block is ignored. `owner` is the code of its object, or `None` for a pass.
    fn state_block(&mut self, version: Option<Version>, owner: Option<u32>) -> Result<Vec<State>> {
        self.expect(Punct::OpenBrace)?;
        let mut block = Vec::new();
        while !self.eat(Punct::CloseBrace) {
            let name = self.name()?;
            self.words = Words::Any;
            let read = if self.eat(Punct::OpenParen) {
                self.setter(name, &mut block)
            } else {
                self.states(name, version, owner, &mut block)
            };
            self.words = Words::Declared;
            read.and_then(|()| self.expect(Punct::Semicolon))?;
        }
        Ok(if version.is_some() { block } else { Vec::new() })
    }

    fn setter(&mut self, name: Token, block: &mut Vec<State>) -> Result {
        self.words = if self.effect.is_some() { Words::Declared } else { Words::Any };
        let arguments = self.arguments()?;
        let text = &self.symbols[name.symbol];
        let fits = |names: &[&str]| {
            names.len() == arguments.len() || text.starts_with("OM") && (2..=9).contains(&arguments.len())
        };
        let Some((_, names)) = SETTERS.iter().find(|setter| setter.0 == text && fits(setter.1)) else {
            return Err(self.messages.error(name.at, Error::unknown_state_function(text, arguments.len())));
        };
        let extra = arguments.len() - names.len();
        // FXC sets the object last.
        let order = (0..arguments.len()).cycle().skip(1).take(arguments.len());
        for place in order {
            let (state, index) = (
                self.symbols.intern(names[place.saturating_sub(extra)]),
                (place > 0 && place <= extra).then_some(place as u32),
            );
            block.push(State { name: state, index, values: vec![arguments[place]], at: name.at });
        }
        Ok(())
    }

    /// One assignment, which may stand for several states, or for none.
    fn states(&mut self, name: Token, version: Option<Version>, owner: Option<u32>, block: &mut Vec<State>) -> Result {
        let (text, start) = (&self.symbols[name.symbol], self.next);
        if let Some(equivalents) = states::direct3d9_equivalents(text).filter(|_| version == Some(Version::V2_0)) {
            // The value is read for each, as a word may mean something else to each.
            for equivalent in equivalents {
                self.next = start;
                let name = Token { symbol: self.symbols.intern(equivalent), ..name };
                block.push(self.state(name, version, owner)?);
            }
        } else if version > Some(Version::V2_0)
            && owner == Some(object::SAMPLER)
            && states::is_direct3d9_sampler_state(text)
        {
            if self.dialect.declarations.upgrades_old_effects {
                self.messages.warn(name.at, Warning::direct3d9_sampler_state(text));
            } else {
                self.messages.error(name.at, Error::direct3d9_sampler_state(text));
            }
            self.state(name, None, owner)?;
        } else {
            block.push(self.state(name, version, owner)?);
        }
        Ok(())
    }

    fn state(&mut self, name: Token, version: Option<Version>, owner: Option<u32>) -> Result<State> {
        let mut index = None;
        if self.eat(Punct::OpenBracket) {
            let number = Some(self.peek())
                .filter(|token| token.kind == Kind::Number)
                .and_then(|token| (self.dialect.numbers.literal)(&self.symbols[token.symbol]));
            index = Some(number.ok_or_else(|| self.unexpected("a number"))?.0.as_int() as u32);
            self.advance();
            self.expect(Punct::CloseBracket)?;
        }
        self.expect(Punct::Assign)?;
        if let Some(version) = version {
            self.words =
                states::find(version, owner, &self.symbols[name.symbol]).map_or(Words::Any, |found| Words::Of(found.1));
        }
        let (mut values, blocks) = (Vec::new(), self.blocks.len());
        if self.peek().is(Punct::OpenBrace) {
            self.initializer_list(&mut values)?;
        } else if self.eat(Punct::Less) {
            values.push(self.template_argument()?);
            self.expect(Punct::Greater)?;
        } else {
            values.push(self.initializer_part()?);
        }
        self.blocks.truncate(blocks);
        Ok(State { name: name.symbol, index, values, at: name.at })
    }

    /// The next token as the name of a state's value, such as `LINEAR`.
    pub(super) fn state_word(&mut self) -> Option<ExprId> {
        let token = self.peek();
        let is_hidden = matches!(self.words, Words::Of(_)) && self.is_numeric_variable(token);
        let text = token.text(self.symbols);
        let value = match self.words {
            Words::Declared => return None,
            _ if self.peek_at(1).is(Punct::OpenParen)
                || matches!(token.kind, Kind::Keyword(Keyword::True | Keyword::False)) =>
            {
                return None;
            }
            _ if text.eq_ignore_ascii_case("null") => None,
            Words::Of(_) if is_hidden => return None,
            Words::Of(state) => Some(state.value_named(text)?),
            Words::Any if text.eq_ignore_ascii_case("texture") || text.ends_with("WEIGHTS") => Some(0),
            Words::Any if !Self::is_name(token) || self.peek_at(1).is(Punct::OpenBrace) => return None,
            Words::Any => {
                matches!(self.look_up_name(token.symbol, false), super::Entity::Unknown).then_some(Some(0))?
            }
        };
        self.advance();
        Some(match value {
            Some(value) => self.number(Number::Int(value.into()), Base::Int, token.at),
            None => self.add(ExprKind::Null, Type::Null, token.at, true),
        })
    }

    /// As in FXC, such a variable hides a state's word of the same spelling.
    fn is_numeric_variable(&mut self, name: Token) -> bool {
        let super::Entity::Variable(id) = self.scopes.entity(name.symbol) else { return false };
        Self::is_name(name) && self.program[id].ty.numeric().is_some()
    }

    fn shader_expression(&mut self, shader: ShaderValue, stage: Stage, at: Position) -> ExprId {
        let ty = self.program.types.plain_object(ObjectKind::Shader(stage));
        self.program.effect.shaders.push(shader);
        self.add(ExprKind::Shader(self.program.effect.shaders.len() as u32 - 1), ty, at, true)
    }

    /// `compile ps_2_0 f(...)`, `CompileShader(...)` and the others that make a shader; `None` for anything else.
    pub(super) fn shader_value(&mut self) -> Result<Option<ExprId>> {
        let token = self.peek();
        let (is_call, is_block) = (self.peek_at(1).is(Punct::OpenParen), self.peek_at(1).is(Punct::OpenBrace));
        Ok(Some(match token.text(self.symbols) {
            "compile" => {
                self.advance();
                self.compiled(None)?
            }
            "CompileShader" if is_call => {
                self.next += 2;
                let shader = self.compiled(Some(Punct::Comma))?;
                self.expect(Punct::CloseParen).map(|()| shader)?
            }
            name @ ("ConstructGSWithSO" | "BindInterfaces") if is_call => {
                let is_binding = name.starts_with('B');
                self.next += 2;
                let arguments = self.arguments()?.into_vec();
                let Some(&first) = arguments.first().filter(|_| is_binding || matches!(arguments.len(), 2 | 6)) else {
                    return Ok(Some(self.fault(token.at, Error::SHADER_FUNCTION_ARGUMENT_COUNT)));
                };
                match self.program.types.object_kind(self.program[first].ty) {
                    Some(ObjectKind::Shader(stage)) if is_binding => {
                        self.shader_expression(ShaderValue::Bound(arguments), stage, token.at)
                    }
                    _ => self.shader_expression(ShaderValue::Streamed(arguments), Stage::Geometry, token.at),
                }
            }
            name if is_block && name.eq_ignore_ascii_case("asm") => self.assembly()?,
            // Direct3D 8's vertex declaration, which FXC passes over.
            "decl" if is_block => {
                self.advance();
                self.skip_braces()?;
                return self.nested(Self::shader_value);
            }
            "stateblock_state" if is_block => self.state_value(ObjectKind::StateBlock)?,
            _ => return Ok(None),
        }))
    }

    fn compiled(&mut self, separator: Option<Punct>) -> Result<ExprId> {
        let name = self.name()?;
        separator.map_or(Ok(()), |separator| self.expect(separator))?;
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a function")) };
        self.next += path.tokens;
        self.expect(Punct::OpenParen)?;
        let words = self.words;
        let is_ignored = matches!(words, Words::Any);
        self.words = if is_ignored { words } else { Words::Declared };
        let given = self.arguments()?;
        self.words = words;
        let last = self.look_up_function(path);
        let program = &self.program;
        let uniforms = |id: FunctionId| {
            program[id]
                .parameters
                .iter()
                .map(|&id| &program[id])
                .filter(|parameter| parameter.modifiers.contains(Modifiers::UNIFORM))
        };
        let fits = |&id: &FunctionId| {
            uniforms(id).count() >= given.len()
                && uniforms(id).skip(given.len()).all(|parameter| parameter.initializer.is_some())
        };
        let Some(function) = std::iter::successors(last, |&id| program[id].overloads).find(fits) else {
            return Ok(self.fault(path.at, Error::no_compile_overload(&self.symbols[path.name], given.len())));
        };
        let passed: Vec<_> = uniforms(function)
            .enumerate()
            .filter_map(|(index, parameter)| Some((given.get(index).copied().or(parameter.initializer)?, parameter.ty)))
            .collect();
        let passed = passed.into_iter().filter(|_| !is_ignored);
        let arguments = passed.map(|(argument, ty)| self.coerce(argument, ty)).collect();
        let upgraded =
            ShaderProfile::upgraded(&self.symbols[name.symbol], self.dialect.declarations.upgrades_old_effects);
        let name = Token { symbol: upgraded.map_or(name.symbol, |it| self.symbols.intern(it)), ..name };
        Ok(match ShaderProfile::named(&self.symbols[name.symbol]) {
            Some(profile) => self.shader_expression(
                ShaderValue::Compiled { name: name.symbol, profile, function, arguments },
                profile.stage,
                name.at,
            ),
            None if self.effect.is_none() && (is_ignored || self.symbols[name.symbol] == *"tx_1_0") => {
                self.add(ExprKind::Null, Type::Null, name.at, true)
            }
            None => self.fault(name.at, Error::unknown_profile(&self.symbols[name.symbol])),
        })
    }

    fn assembly(&mut self) -> Result<ExprId> {
        let at = self.advance().at;
        self.advance();
        let (mut text, mut is_comment) = (String::new(), false);
        loop {
            let token = self.peek();
            if token.kind == Kind::End {
                return Err(self.unexpected("'}'"));
            }
            self.advance();
            // A semicolon hides the rest of its line, braces included.
            is_comment = token.is(Punct::Semicolon) || is_comment && !token.has(Token::STARTS_LINE);
            if is_comment {
                continue;
            } else if token.is(Punct::CloseBrace) {
                break;
            }
            let gaps = [(Token::STARTS_LINE, '\n'), (Token::AFTER_SPACE, ' ')];
            text.extend(gaps.iter().find(|gap| token.has(gap.0)).map(|gap| gap.1));
            text += token.text(self.symbols);
        }
        let stage = if text.trim_start().starts_with(['p', 'P']) { Stage::Pixel } else { Stage::Vertex };
        Ok(self.shader_expression(ShaderValue::Assembly(text), stage, at))
    }

    /// Keeps what only an effect needs of a variable.
    pub(super) fn keep_effect_parts(&mut self, id: VariableId, annotations: Vec<VariableId>) {
        let blocks = std::mem::take(&mut self.blocks);
        if self.effect.is_some() && (annotations.len() + blocks.len() > 0) {
            self.program.effect.variables.insert(id, (annotations, blocks));
        }
    }

    pub(super) fn add_technique(&mut self, technique: Technique) {
        let groups = &mut self.program.effect.groups;
        match groups.iter_mut().find(|group| group.name.is_empty()) {
            Some(unnamed) => unnamed.techniques.push(technique),
            None => groups.push(Group { name: Symbol::EMPTY, annotations: Vec::new(), techniques: vec![technique] }),
        }
    }
}
