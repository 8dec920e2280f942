//! Entry points: what happens before and after their bodies.

use super::emitter::flow::FlowState;
use super::stage_interface::{StageInterface, read_port};
use super::storage::path::AccessPath;
use super::{Lowered, Lowerer, Value};
use crate::ast::*;
use crate::context::Context;
use crate::diagnostics::Result;
use crate::dialect::Dialect;
use crate::entry_attributes::EntryAttributes;
use crate::resources::InterfaceSlots;
use crate::signature::{Signatures, StageRole, StageVariable};
use crate::types::Base;
use crate::{Settings, ShaderProfile, entry_attributes};
use hilsa_formats::effect::Version;
use hilsa_ir::passes::{self, Effort};
use hilsa_ir::source::Position;
use hilsa_ir::{Builder, Element, Module, Op, Operand};

/// What to compile.
#[derive(Clone, Copy)]
pub(crate) struct Shader<'a> {
    pub profile: ShaderProfile,
    pub entry: FunctionId,
    /// In an effect, the values of the uniform parameters.
    pub arguments: Option<&'a [ExprId]>,
    pub statics: super::Statics,
}

impl Shader<'_> {
    pub fn new(profile: ShaderProfile, entry: FunctionId) -> Self {
        Self { profile, entry, arguments: None, statics: super::Statics::Private }
    }
}

pub(crate) fn shader(mut context: Context, shader: Shader) -> Result<Lowered> {
    let (program, profile) = (context.program, shader.profile);
    let (entry, dialect) = (&program[shader.entry], Dialect::of_shader(profile, context.settings));
    let vulkan = context.settings.vulkan.as_ref();
    let mut slots = InterfaceSlots::new(program, &entry.parameters);
    loop {
        let mut module = new_module(profile, context.settings);
        let attributes = entry_attributes::read(context.reborrow(), entry, profile, &mut module.interface)?;
        let stated = crate::vulkan::VulkanAttributes::of(program, context.symbols, program[entry.result].attributes);
        module.interface.properties.dxc_interface =
            context.settings.vulkan.as_ref().map(|it| crate::vulkan::interface(it, stated));
        let builder = Builder::with_capacity(program.expressions.len().clamp(64, 4096));
        let mut lowerer = Lowerer::new(context.reborrow(), profile, dialect, module, builder);
        (lowerer.uniforms.resources.slots, lowerer.statics) = (slots, shader.statics);
        lowerer.entry_points(shader, attributes, vulkan)?;
        let mut lowered = lowerer.finish();
        if lowered.resources.slots.are_final() {
            lowered.resources.slots.drop_uncalled();
            return Ok(lowered);
        }
        // Interface slots are numbered in the order of the calls that optimisation leaves, and those numbers are
        // constants in the code. So the shader is lowered again, now that the order is known.
        passes::optimize(&mut lowered.module, Effort::Full).map_err(|error| context.messages.add(entry.at, error))?;
        slots = lowered.resources.slots.in_order_of_calls(program, &lowered.module);
    }
}

/// A module that works out an effect's state. It has an output of type `to` for each number of `values`.
pub(crate) fn state_expression(context: Context, values: &[ExprId], to: Base, version: Version) -> Result<Lowered> {
    let dialect = Dialect::of_state_expression(version, context.settings);
    let module = new_module(ShaderProfile::like_effect(Version::V2_0), context.settings);
    let mut lowerer =
        Lowerer::new(context, ShaderProfile::like_effect(version), dialect, module, Builder::with_capacity(64));
    lowerer.output_numbers(values, to)?;
    Ok(lowerer.finish())
}

pub(super) fn new_module(profile: ShaderProfile, settings: &Settings) -> Module {
    let mut module = Module::new(profile.stage);
    module.interface.shader_model = profile.model;
    module.interface.properties.ieee_strict = settings.ieee_strict;
    module.interface.properties.flow = settings.flow;
    module.interface.properties.denormals = settings.denormals;
    module.interface.model6.has_16_bit_types = settings.enable_16bit_types;
    module
}

impl Lowerer<'_> {
    fn output_numbers(&mut self, values: &[ExprId], to: Base) -> Result {
        self.initialize_globals()?;
        for &value in values {
            let mut types = Vec::new();
            self.program.types.leaves(self.program[value].ty, &mut types);
            for (leaf, ty) in self.value(value)?.into_iter().zip(types) {
                let Some(numeric) = ty.numeric() else { continue };
                let leaf = self.code.convert_numbers(leaf, numeric.base, to);
                for lane in 0..leaf.lanes() {
                    let number = self.code.module.interface.outputs.len() as u32;
                    self.code.module.interface.outputs.push(Element::new("NUMBER", number, to.component_type(), 1));
                    self.code.builder.store(Op::StoreOutput, number, 1, &[leaf.lane(lane)]);
                }
            }
        }
        self.code.builder.ret();
        self.finish_function(self.code.at).map(drop)
    }

    pub(super) fn finish_function(&mut self, at: Position) -> Result<hilsa_ir::FunctionId> {
        let built =
            std::mem::take(&mut self.code.builder).finish().map_err(|error| self.code.messages.add(at, error))?;
        Ok(self.code.module.add_function(built))
    }

    fn entry_points(
        &mut self,
        shader: Shader,
        attributes: EntryAttributes,
        vulkan: Option<&crate::VulkanOptions>,
    ) -> Result {
        let EntryAttributes { patch_constant_function: patch_function, clip_planes } = attributes;
        let signatures = Signatures {
            program: self.program,
            symbols: self.code.symbols,
            messages: self.code.messages,
            profile: shader.profile,
            dialect: &self.code.dialect,
            vulkan,
            interface: &mut self.code.module.interface,
            declarations: &mut self.code.module.source.declarations,
        };
        let (main_ports, patch_ports) = signatures.declare(shader.entry, patch_function, clip_planes.len())?;
        if self.code.dialect.bindings.is_for_dxil {
            self.describe_entry(shader.entry, &main_ports, patch_function);
        }
        for instance in self.uniforms.resources.slots.instances(self.program) {
            self.uniforms.uniform(&mut self.code, &mut self.storage, instance.0)?;
        }
        for &id in self.program.globals.iter().filter(|_| vulkan.is_some_and(|it| it.keeps_unused_resources)) {
            if matches!(self.program[id].storage, StorageClass::Uniform(_)) {
                self.variable(id)?;
            }
        }
        self.calls.hull_phases = patch_function.filter(|_| self.code.dialect.is_dxc).map(|patch| [shader.entry, patch]);
        self.code.module.entry = self.entry_point(shader.entry, main_ports, shader.arguments, clip_planes)?;
        if let Some(function) = patch_function {
            self.bindings.clear();
            self.code.bool_bits.clear();
            self.storage.tables.clear();
            self.code.module.patch_constant = Some(self.entry_point(function, patch_ports, None, &[])?);
        }
        Ok(())
    }

    /// Notes the symbols of the entry points, and the types of the payloads that they are given.
    fn describe_entry(&mut self, id: FunctionId, ports: &[StageVariable], patch_function: Option<FunctionId>) {
        let (program, symbols, model6) = (self.program, self.code.symbols, &mut self.code.module.interface.model6);
        let symbol = |id: FunctionId| crate::mangle::function_symbol(program, symbols, &program[id]);
        let payloads = ports.iter().filter(|it| matches!(it.role, StageRole::Payload(_)));
        let parameters =
            payloads.map(|it| crate::resources::parameter(program, symbols, &program[it.variable])).collect();
        model6.prototype = hilsa_ir::Prototype {
            name: symbols[program[id].name].into(),
            symbol: symbol(id),
            parameters,
            result: None,
        };
        model6.patch_constant_symbol = patch_function.map(symbol).unwrap_or_default();
    }

    fn entry_point(
        &mut self,
        id: FunctionId,
        ports: Vec<StageVariable>,
        arguments: Option<&[ExprId]>,
        clip_planes: &[ExprId],
    ) -> Result<hilsa_ir::FunctionId> {
        let (program, function) = (self.program, &self.program[id]);
        self.stage = StageInterface { ports, result: Some(function.result), clip_planes: Value::new() };
        self.code.flow = FlowState::default();
        self.initialize_globals()?;
        for &plane in clip_planes {
            let plane = self.operand(plane)?;
            self.stage.clip_planes.push(plane);
        }
        let mut arguments = arguments.map(<[ExprId]>::iter);
        for &parameter in &function.parameters {
            self.code.stand_at(program[parameter].at);
            let port = self.stage.ports.iter().position(|port| port.variable == parameter);
            let path = match (
                port,
                arguments
                    .as_mut()
                    .and_then(|rest| program[parameter].modifiers.contains(Modifiers::UNIFORM).then(|| rest.next())?),
            ) {
                (Some(port), _) => self.parameter(parameter, port as u32)?,
                (None, Some(&argument)) => self.variable_initialized_by(parameter, argument)?,
                (None, None) if let Some(port) = self.node_port(function, parameter) => port?,
                (None, None) => {
                    self.uniforms.resources.parameters(function, &self.stage.ports);
                    let uniform = self.uniforms.uniform(&mut self.code, &mut self.storage, parameter)?;
                    self.variable_copied_from(parameter, uniform)?
                }
            };
            self.bindings.insert(parameter, path);
        }
        let body = self.body_of(id)?;
        self.calls.functions.push(id);
        self.statements(&program[body], true)?;
        self.calls.functions.pop();
        self.code.stand_at(function.at);
        self.end_shader(None)?;
        self.finish_function(function.at)
    }

    pub(super) fn variable_copied_from(&mut self, id: VariableId, source: AccessPath) -> Result<AccessPath> {
        if self.program[id].is_assigned {
            self.storage
                .load(&mut self.code, source)
                .and_then(|value| self.storage.variable_holding(&mut self.code, id, &value))
        } else {
            Ok(source)
        }
    }

    fn parameter(&mut self, id: VariableId, port: u32) -> Result<AccessPath> {
        let ty = self.program[id].ty;
        match self.stage.ports[port as usize].role {
            StageRole::Input => {
                let value = read_port(&mut self.code, &self.stage.ports[port as usize], Operand::NONE)?;
                self.storage.variable_holding(&mut self.code, id, &value)
            }
            StageRole::Vertices => {
                let vertices = self.storage.vertices(&self.stage.ports[port as usize], ty);
                self.variable_copied_from(id, vertices)
            }
            StageRole::Output | StageRole::ClipDistances => self.storage.unset_variable(&mut self.code, id),
            StageRole::MeshOutput => {
                Ok(self.storage.private.mesh_output(&self.program.types, &self.stage.ports[port as usize], ty))
            }
            StageRole::Payload(role) => {
                let (path, _) = self.payload(role, ty)?;
                if self.program[id].is_output() {
                    Ok(path)
                } else {
                    self.variable_copied_from(id, AccessPath { is_fixed: true, ..path })
                }
            }
            StageRole::Stream(stream) => {
                let stream = self.code.builder.u32(stream.into());
                Ok(self.storage.path_to_value(&[stream], ty))
            }
        }
    }

    pub(super) fn end_shader(&mut self, result: Option<&[Operand]>) -> Result {
        if !self.code.builder.is_reachable() {
            return Ok(());
        }
        for port in 0..self.stage.ports.len() {
            let StageVariable { variable, role, .. } = self.stage.ports[port];
            match (role, result) {
                (StageRole::Output, Some(result)) if Some(variable) == self.stage.result => {
                    self.stage.write_port(&mut self.code, &self.storage.private, port, result)
                }
                (StageRole::Output, None) if Some(variable) == self.stage.result => {}
                (StageRole::Output, _) => {
                    let value = self.variable(variable).and_then(|path| self.storage.load(&mut self.code, path))?;
                    self.stage.write_port(&mut self.code, &self.storage.private, port, &value);
                }
                _ => {}
            }
        }
        self.code.builder.ret();
        self.code.has_returned = true;
        Ok(())
    }
}
