//! All the code of one container: its functions, and the resources that they share.

use super::DxilOptions;
use super::calls::{declare, function_type};
use super::code::{Code, Symbols};
use super::entry::{Entry, function_annotation};
use super::function::{Profile, Shader, Translator};
use super::resources::Bindings;
use super::signatures::Signatures;
use super::types::{Types, VectorForm};
use super::usage::{Usage, stage_flags};
use crate::Result;
use hilsa_formats::dxil::ShaderKind;
use hilsa_formats::dxil::assembly::{Attribute, Linkage, Md, Ty, Val};
use hilsa_ir::diagnostic::{self, Diagnostic};
use hilsa_ir::{Denormals, FunctionId, Module, Prototype, ResourceFlags, Stage};

/// One module to be written.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub module: &'a Module,
    pub name: &'a str,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Shader,
    Function,
    Initializer,
}

pub(super) struct Program<'a> {
    pub profile: Profile,
    pub symbols: Symbols,
    pub types: Types,
    pub bindings: Bindings,
    pub entries: Vec<Entry<'a>>,
    /// Functions and their annotations, by turns.
    pub annotations: Vec<Md>,
}

impl<'a> Program<'a> {
    pub fn new(parts: &[Part<'a>], profile: Profile, options: &DxilOptions) -> Result<Self> {
        let has_16_bit = options.has_16_bit_types || parts.iter().any(|it| it.module.interface.model6.has_16_bit_types);
        let (symbols, (types, bindings, entries, annotations)) = (Symbols::new(has_16_bit), Default::default());
        let mut program = Self { profile, symbols, types, bindings, entries, annotations };
        let places: Vec<_> = parts.iter().map(|it| program.bindings.add(it.module, profile.is_library)).collect();
        if let Some(space) = options.binding_space.or((!profile.is_library).then_some(0)) {
            program.bindings.bind_the_rest(space, parts.first().map_or(&[], |it| &it.module.interface.model6.reserved));
        }
        program.bindings.declare(&mut program.symbols, &mut program.types, profile);
        for ((&part, bindings), number) in parts.iter().zip(places).zip(0..) {
            let shader = Shader {
                module: part.module,
                profile,
                signatures: Signatures::new(&part.module.interface),
                bindings,
                number,
            };
            let entry = program.entry(part, shader, options).map_err(|error| part.module.source.locate(error))?;
            program.entries.push(entry);
        }
        let initializers = program.entries.iter().zip(parts).filter(|it| it.1.role == Role::Initializer);
        program.symbols.asm.list_initializers(&initializers.map(|it| it.0.function).collect::<Vec<_>>());
        Ok(program)
    }

    fn entry(&mut self, part: Part, shader: Shader<'a>, options: &DxilOptions) -> Result<Entry<'a>> {
        let (module, interface) = (shader.module, &shader.module.interface);
        let kind =
            if part.role == Role::Shader { super::entry::shader_kind(interface.stage) } else { ShaderKind::Library };
        let is_called = kind == ShaderKind::Library || interface.stage.is_ray_tracing();
        let (mut prototype, mut parameter_sizes) = (interface.model6.prototype.clone(), [0; 2]);
        let (result, mut parameters) = function_type(&mut self.symbols, &mut self.types, &prototype);
        let asm = &mut self.symbols.asm;
        if kind == ShaderKind::Mesh {
            let payload = prototype.parameters.first().map(|it| self.types.of(asm, &it.ty, VectorForm::Arrays));
            parameter_sizes[0] = payload.map_or(0, |ty| asm.size_and_alignment(ty).0 as u32);
        } else if is_called && kind != ShaderKind::Library {
            parameters = self.ray_parameters(module, parameters);
            let asm = &self.symbols.asm;
            parameter_sizes
                .iter_mut()
                .zip(&parameters)
                .for_each(|(size, &ty)| *size = asm.size_and_alignment(asm.pointee(ty).0).0 as u32);
        }
        if !is_called {
            (parameters, prototype.parameters) = Default::default();
        }
        let name = if is_called && !prototype.symbol.is_empty() { prototype.symbol.clone() } else { part.name.into() };
        let linkage = if part.role == Role::Initializer { Linkage::Internal } else { Linkage::External };
        let (function, mut usage) = self.function(
            &shader,
            module.entry,
            &Prototype { symbol: name.clone(), ..prototype },
            (result, parameters),
            linkage,
        )?;
        if kind != ShaderKind::Library {
            usage.flags = stage_flags(interface, usage.flags);
        }
        let patch_constant = module.patch_constant.map(|id| {
            let symbol = Some(interface.model6.patch_constant_symbol.clone())
                .filter(|it| !it.is_empty() && !self.symbols.named.contains_key(it));
            let prototype =
                Prototype { symbol: symbol.unwrap_or_else(|| format!("{name}.patch")), ..Prototype::default() };
            self.function(&shader, id, &prototype, (Ty::VOID, Vec::new()), Linkage::External)
        });
        let text =
            options.root_signature.as_ref().filter(|_| !self.profile.is_library).or(interface.root_signature.as_ref());
        let root_signature = text.map(|text| self.root_signature(text, &shader, options)).transpose()?;
        Ok(Entry {
            shader,
            kind,
            name,
            function,
            usage,
            patch_constant: patch_constant.transpose()?,
            parameter_sizes,
            root_signature,
        })
    }

    /// The parameters that a ray-tracing stage must have. `declared` are the source's, if it says.
    fn ray_parameters(&mut self, module: &Module, declared: Vec<Ty>) -> Vec<Ty> {
        let roles: &[_] = match module.interface.stage {
            Stage::AnyHit | Stage::ClosestHit => &[ResourceFlags::INCOMING, ResourceFlags::HIT_ATTRIBUTES],
            Stage::Miss | Stage::Callable => &[ResourceFlags::INCOMING],
            _ => &[],
        };
        let (asm, types) = (&mut self.symbols.asm, &mut self.types);
        let parameter = |(index, &role): (usize, &ResourceFlags)| {
            let ty =
                match (module.interface.resources.iter().position(|it| it.flags.contains(role)), declared.get(index)) {
                    (Some(number), _) => types.of_memory(asm, module, number as u32),
                    (None, Some(&pointer)) => return pointer,
                    (None, None) => types.named_struct(asm, "struct.Unused", vec![Ty::I32; index + 1]),
                };
            asm.pointer(ty, 0)
        };
        roles.iter().enumerate().map(parameter).collect()
    }

    fn function(
        &mut self,
        shader: &Shader,
        id: FunctionId,
        prototype: &Prototype,
        (result, parameters): (Ty, Vec<Ty>),
        linkage: Linkage,
    ) -> Result<(Val, Usage)> {
        let (interface, function) = (&shader.module.interface, shader.module.function(id));
        let mut attributes = super::calls::attributes(prototype);
        attributes.extend(match interface.properties.denormals {
            Denormals::Any => None,
            Denormals::Preserve => Some(Attribute::Text("fp32-denorm-mode", "preserve")),
            Denormals::Flush => Some(Attribute::Text("fp32-denorm-mode", "ftz")),
        });
        attributes.extend(
            interface.properties.waves_include_helpers.then_some(Attribute::Text("waveops-include-helper-lanes", "")),
        );
        let value = self.symbols.asm.add_function(prototype.symbol.clone(), result, parameters.clone(), attributes);
        let is_reserved = ["dx.", "llvm."].iter().any(|prefix| prototype.symbol.starts_with(prefix));
        if self.symbols.named.insert(prototype.symbol.clone(), value).is_some() || is_reserved {
            return Err(Diagnostic::error(
                diagnostic::Code::BAD_OPTION,
                format!("the name '{}' is taken", prototype.symbol.escape_debug()),
            ));
        }
        let has_prototype = parameters.len() == prototype.parameters.len();
        let code = Code::new(&mut self.symbols, parameters, function.insts().len());
        let translated = Translator::new(shader, function, &self.bindings, &mut self.types, code).translate()?;
        let mut usage = Usage::new(shader);
        usage.add(&self.symbols.asm, &self.bindings, &translated);
        self.symbols.asm.define(value, linkage, translated.0);
        let imports = interface.model6.imports.iter().map(|it| (declare(&mut self.symbols, &mut self.types, it), it));
        let called: Vec<_> = imports.filter(|it| usage.imports.contains(&it.0)).collect();
        for (function, prototype) in has_prototype.then_some((value, prototype)).into_iter().chain(called) {
            let asm = &mut self.symbols.asm;
            let node = asm.value_node(function);
            if !self.annotations.contains(&node) {
                self.annotations.extend([node, function_annotation(asm, prototype)]);
            }
        }
        Ok((value, usage))
    }

    /// The `RTS0` chunk, once the signature is seen to bind all that the shader uses.
    fn root_signature(&self, text: &str, shader: &Shader, options: &DxilOptions) -> Result<Vec<u8>> {
        let parsed = crate::root_signature::parse(text, options.root_signature_version())?;
        let bound = shader
            .bindings
            .iter()
            .flatten()
            .map(|&place| &self.bindings.list[place])
            .filter(|_| !self.profile.is_library);
        crate::root_signature::check(
            &parsed,
            shader.module.interface.stage,
            bound.map(|it| (&it.resource, it.has_counter)),
        )?;
        Ok(parsed.write())
    }
}
