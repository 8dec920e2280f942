//! Techniques, state blocks and shader values. Outside an effect they are read and then ignored, and DXC does not
//! even read them.

use super::Parser;
use crate::ast::*;
use crate::check::Entity;
use crate::diagnostics::{Error, Result, Warning};
use crate::effect::{self, Group, Pass, ShaderValue, State, Technique};
use crate::literal::Number;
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
pub(super) enum StateKeywords {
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
        self.check.check_group_name(name, at);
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
        self.check.add_group(group);
        Ok(())
    }

    /// `None` for one that this profile ignores.
    pub(super) fn technique(&mut self) -> Result<Option<Technique>> {
        let keyword = self.advance();
        if self.check.effect == Some(Version::V2_0) && keyword.kind == Kind::Keyword(Keyword::Technique11) {
            self.check.messages.error(keyword.at, Error::TECHNIQUE11_IN_FX_2_0);
        }
        if self.check.dialect.is_dxc {
            while !self.peek().is(Punct::OpenBrace) && self.peek().kind != Kind::End {
                self.advance();
            }
            return self.skip_braces().map(|()| None);
        }
        let version = self.check.effect.filter(|&version| match keyword.kind {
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
        if self.check.dialect.is_dxc {
            return self.skip_braces();
        }
        let types = self.check.types();
        let (code, count, at) = (
            self.check
                .effect
                .and_then(|version| effect::object_code(version, types.object_kind(types.innermost(ty).0)?)),
            types.components(ty),
            self.peek().at,
        );
        let version = self.check.effect.filter(|_| code.is_some());
        let is_list = self.peek_at(1).is(Punct::OpenBrace);
        self.next += usize::from(is_list);
        loop {
            let block = self.state_block(version, code)?;
            self.blocks.push(block);
            if !is_list || !self.eat(Punct::Comma) {
                break;
            }
        }
        let is_shared = self.blocks.len() == 1 && self.check.dialect.declarations.shares_state_blocks;
        if is_list && self.blocks.len() != count as usize && !is_shared {
            self.check.messages.error(at, Error::state_block_count(count));
        }
        if is_list { self.expect(Punct::CloseBrace) } else { Ok(()) }
    }

    pub(super) fn holds_shaders(&self, ty: Type) -> bool {
        let types = self.check.types();
        matches!(types.object_kind(types.innermost(ty).0), Some(ObjectKind::Shader(_)))
    }

    /// Whether `sampler_state` comes next, as the value of a comparison sampler.
    pub(super) fn starts_comparison_states(&mut self, ty: Type) -> bool {
        self.peek().kind == Kind::Keyword(Keyword::SamplerState)
            && self.check.types().object_kind(ty) == Some(ObjectKind::ComparisonSampler)
    }

    /// `sampler_state { ... }` or `stateblock_state { ... }`
    pub(super) fn state_value(&mut self, kind: ObjectKind) -> Result<ExprId> {
        let at = self.advance().at;
        if self.check.is_in_function() {
            self.check.messages.error(at, Error::STATE_BLOCK_IN_FUNCTION);
        }
        let owner = self.check.effect.and_then(|version| effect::object_code(version, kind));
        let version = self.check.effect.filter(|&version| owner.is_some() || version == Version::V2_0);
        let block = self.nested(|parser| parser.state_block(version, owner))?;
        self.blocks.push(block);
        Ok(self.check.state_object(kind, at))
    }

    /// Without a version the block is ignored. `owner` is the code of its object, or `None` for a pass.
    fn state_block(&mut self, version: Option<Version>, owner: Option<u32>) -> Result<Vec<State>> {
        if self.check.dialect.is_dxc {
            return self.skip_braces().map(|()| Vec::new());
        }
        self.expect(Punct::OpenBrace)?;
        let mut block = Vec::new();
        while !self.eat(Punct::CloseBrace) {
            let name = self.name()?;
            self.keywords = StateKeywords::Any;
            let read = if self.eat(Punct::OpenParen) {
                self.setter(name, &mut block)
            } else {
                self.states(name, version, owner, &mut block)
            };
            self.keywords = StateKeywords::Declared;
            read.and_then(|()| self.expect(Punct::Semicolon))?;
        }
        Ok(if version.is_some() { block } else { Vec::new() })
    }

    fn setter(&mut self, name: Token, block: &mut Vec<State>) -> Result {
        self.keywords = if self.check.effect.is_some() { StateKeywords::Declared } else { StateKeywords::Any };
        let arguments = self.arguments()?;
        let text = &self.check.symbols[name.symbol];
        let fits = |names: &[&str]| {
            names.len() == arguments.len() || text.starts_with("OM") && (2..=9).contains(&arguments.len())
        };
        let Some((_, names)) = SETTERS.iter().find(|setter| setter.0 == text && fits(setter.1)) else {
            return Err(self.check.messages.error(name.at, Error::unknown_state_function(text, arguments.len())));
        };
        let extra = arguments.len() - names.len();
        // FXC sets the object last.
        let order = (0..arguments.len()).cycle().skip(1).take(arguments.len());
        for place in order {
            let (state, index) = (
                self.check.symbols.intern(names[place.saturating_sub(extra)]),
                (place > 0 && place <= extra).then_some(place as u32),
            );
            block.push(State { name: state, index, values: vec![arguments[place]], at: name.at });
        }
        Ok(())
    }

    /// One assignment, which may stand for several states, or for none.
    fn states(&mut self, name: Token, version: Option<Version>, owner: Option<u32>, block: &mut Vec<State>) -> Result {
        let (text, start) = (&self.check.symbols[name.symbol], self.next);
        if let Some(equivalents) = states::direct3d9_equivalents(text).filter(|_| version == Some(Version::V2_0)) {
            // The value is read for each, as a word may mean something else to each.
            for equivalent in equivalents {
                self.next = start;
                let name = Token { symbol: self.check.symbols.intern(equivalent), ..name };
                block.push(self.state(name, version, owner)?);
            }
        } else if version > Some(Version::V2_0)
            && owner == Some(object::SAMPLER)
            && states::is_direct3d9_sampler_state(text)
        {
            if self.check.dialect.declarations.upgrades_old_effects {
                self.check.messages.warn(name.at, Warning::direct3d9_sampler_state(text));
            } else {
                self.check.messages.error(name.at, Error::direct3d9_sampler_state(text));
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
                .and_then(|token| (self.check.dialect.numbers.literal)(&self.check.symbols[token.symbol]));
            index = Some(number.ok_or_else(|| self.unexpected("a number"))?.0.as_int() as u32);
            self.advance();
            self.expect(Punct::CloseBracket)?;
        }
        self.expect(Punct::Assign)?;
        if let Some(version) = version {
            self.keywords = states::find(version, owner, &self.check.symbols[name.symbol])
                .map_or(StateKeywords::Any, |found| StateKeywords::Of(found.1));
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
        let is_hidden = matches!(self.keywords, StateKeywords::Of(_))
            && Self::is_name(token)
            && self.check.is_numeric_variable(token);
        let text = token.text(self.check.symbols);
        let value = match self.keywords {
            StateKeywords::Declared => return None,
            _ if self.peek_at(1).is(Punct::OpenParen)
                || matches!(token.kind, Kind::Keyword(Keyword::True | Keyword::False)) =>
            {
                return None;
            }
            _ if text.eq_ignore_ascii_case("null") => None,
            StateKeywords::Of(_) if is_hidden => return None,
            StateKeywords::Of(state) => Some(state.value_named(text)?),
            StateKeywords::Any if text.eq_ignore_ascii_case("texture") || text.ends_with("WEIGHTS") => Some(0),
            StateKeywords::Any if !Self::is_name(token) || self.peek_at(1).is(Punct::OpenBrace) => return None,
            StateKeywords::Any => {
                matches!(self.check.look_up_name(token.symbol, false), Entity::Unknown).then_some(Some(0))?
            }
        };
        self.advance();
        Some(match value {
            Some(value) => self.check.number(Number::Int(value.into()), Base::Int, token.at),
            None => self.check.null(token.at),
        })
    }

    /// `compile ps_2_0 f(...)`, `CompileShader(...)` and the others that make a shader; `None` for anything else.
    pub(super) fn shader_value(&mut self) -> Result<Option<ExprId>> {
        let token = self.peek();
        let (is_call, is_block) = (self.peek_at(1).is(Punct::OpenParen), self.peek_at(1).is(Punct::OpenBrace));
        Ok(Some(match token.text(self.check.symbols) {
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
                self.check.derived_shader(arguments, is_binding, token)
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
        let keywords = self.keywords;
        let is_ignored = matches!(keywords, StateKeywords::Any);
        self.keywords = if is_ignored { keywords } else { StateKeywords::Declared };
        let given = self.arguments()?;
        self.keywords = keywords;
        Ok(self.check.compiled_shader(name, path, &given, is_ignored))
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
            text += token.text(self.check.symbols);
        }
        let stage = if text.trim_start().starts_with(['p', 'P']) { Stage::Pixel } else { Stage::Vertex };
        Ok(self.check.shader_expression(ShaderValue::Assembly(text), stage, at))
    }
}
