//! Entry points: reading their inputs and writing their outputs.

use super::places::{Offset, Place, Root};
use super::sites::Subject;
use super::statements::Frame;
use super::{Context, Lowered, Lowerer, Value};
use crate::ShaderProfile;
use crate::ast::*;
use crate::resources::Slots;
use crate::signature::{Port, Role, Signatures, Slot, Source};
use crate::source::Result;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::passes::{self, Effort};
use hilsa_ir::{Builder, Builtin, Inst, Op, Operand, Stage, SystemValue};

/// What to compile.
#[derive(Clone, Copy)]
pub(crate) struct Shader<'a> {
    pub profile: ShaderProfile,
    pub entry: FunctionId,
    /// In an effect, the values of the uniform parameters.
    pub arguments: Option<&'a [ExprId]>,
}

/// How the parameters of the entry point being lowered meet the pipeline.
#[derive(Default)]
pub(super) struct Ports {
    ports: Vec<Port>,
    result: Option<VariableId>,
    clip_planes: Value,
}

pub(crate) fn shader(mut context: Context, shader: Shader) -> Result<Lowered> {
    let program = context.program;
    let mut slots = Slots::new(program, &program[shader.entry].parameters);
    loop {
        let mut lowerer = Lowerer::new(
            context.reborrow(),
            shader.profile,
            Builder::with_capacity(program.expressions.len().clamp(64, 4096)),
        );
        lowerer.resources.slots = slots;
        lowerer.entry_points(shader)?;
        let Lowerer { module, mut resources, needs, .. } = lowerer;
        if resources.slots.are_final() {
            resources.slots.drop_uncalled();
            return Ok((module, resources, needs));
        }
        // Slots go by the order of the calls that optimisation leaves, and are constants in the code: so start again.
        let (mut optimized, at) = (module, program[shader.entry].at);
        passes::optimize(&mut optimized, Effort::Full).map_err(|error| context.messages.add(at, error))?;
        slots = resources.slots.in_order_of_calls(program, &optimized);
    }
}

impl Lowerer<'_> {
    fn entry_points(&mut self, shader: Shader) -> Result {
        let patch_function = self.read_attributes(&self.program[shader.entry])?;
        let clip_planes = self.clip_planes(&self.program[shader.entry])?.len();
        let signatures = Signatures {
            program: self.program,
            symbols: self.symbols,
            messages: self.messages,
            profile: self.profile,
            is_compatible: self.settings.backwards_compatible,
            interface: &mut self.module.interface,
        };
        let (main_ports, patch_ports) = signatures.declare(shader.entry, patch_function, clip_planes)?;
        for instance in self.resources.slots.instances(self.program) {
            self.uniform(instance.0)?;
        }
        self.module.entry = self.entry_point(shader.entry, main_ports, shader.arguments)?;
        if let Some(function) = patch_function {
            self.bindings.clear();
            self.bool_bits.clear();
            self.private.forget_values();
            self.module.patch_constant = Some(self.entry_point(function, patch_ports, None)?);
        }
        Ok(())
    }

    fn entry_point(
        &mut self,
        id: FunctionId,
        ports: Vec<Port>,
        arguments: Option<&[ExprId]>,
    ) -> Result<hilsa_ir::FunctionId> {
        let (program, function) = (self.program, &self.program[id]);
        self.ports = Ports { ports, result: Some(function.result), clip_planes: Value::new() };
        self.frame = Frame::default();
        self.initialize_globals()?;
        for &plane in self.clip_planes(function)? {
            let plane = self.operand(plane)?;
            self.ports.clip_planes.push(plane);
        }
        let mut arguments = arguments.map(<[ExprId]>::iter);
        for &parameter in &function.parameters {
            self.at = program[parameter].at;
            let port = self.ports.ports.iter().position(|port| port.variable == parameter);
            let place = match (
                port,
                arguments
                    .as_mut()
                    .and_then(|rest| program[parameter].modifiers.contains(Modifiers::UNIFORM).then(|| rest.next())?),
            ) {
                (Some(port), _) => self.parameter(parameter, port as u32)?,
                (None, Some(&argument)) => self.initialized(parameter, argument)?,
                (None, None) => {
                    self.resources.parameters(function, &self.ports.ports);
                    let uniform = self.uniform(parameter)?;
                    self.starting_as(parameter, uniform)?
                }
            };
            self.bindings.insert(parameter, place);
        }
        let body = self.body_of(id)?;
        self.callers.push(id);
        self.statements(&program[body], true)?;
        self.callers.pop();
        self.at = function.at;
        self.end_shader(None)?;
        let built =
            std::mem::take(&mut self.builder).finish().map_err(|error| self.messages.add(function.at, error))?;
        Ok(self.module.add_function(built))
    }

    fn starting_as(&mut self, id: VariableId, source: Place) -> Result<Place> {
        if self.program[id].is_assigned {
            self.load(source).and_then(|value| self.holding(id, &value))
        } else {
            Ok(source)
        }
    }

    fn parameter(&mut self, id: VariableId, port: u32) -> Result<Place> {
        let ty = self.program[id].ty;
        match self.ports.ports[port as usize].role {
            Role::Input => self.read_port(port, Operand::NONE).and_then(|value| self.holding(id, &value)),
            Role::Vertices => self.starting_as(id, Place::new(Root::Vertices { port }, ty)),
            Role::Output | Role::ClipDistances => self.storage_for(id),
            Role::Stream(stream) => {
                let stream = self.builder.u32(stream.into());
                Ok(self.place_of_value(&[stream], ty))
            }
        }
    }

    pub(super) fn vertex(&mut self, port: u32, index: Offset, ty: Type) -> Result<Place> {
        let index = self.offset_value(index);
        let value = self.read_port(port, index)?;
        Ok(self.place_of_value(&value, ty))
    }

    fn read_port(&mut self, port: u32, vertex: Operand) -> Result<Value> {
        let mut value = Value::new();
        for index in 0..self.ports.ports[port as usize].parts.len() {
            let (numeric, slots) = self.ports.ports[port as usize].parts[index].clone();
            self.spend(slots.len())?;
            let lanes = numeric.stored().1 as usize;
            let vectors: Value =
                slots.iter().map(|&slot| self.read_slot(slot, vertex, Numeric::lanes(numeric.base, lanes))).collect();
            value.extend(if numeric.is_packed_by_columns() { self.transpose(&vectors) } else { vectors });
        }
        Ok(value)
    }

    fn read_slot(&mut self, slot: Slot, vertex: Operand, numeric: Numeric) -> Operand {
        let interface = &self.module.interface;
        let (op, elements, index, args) = match slot.source {
            Source::Input(index) => (Op::LoadInput, &interface.inputs, index, &[vertex][..]),
            Source::Output(index) => (Op::LoadOutput, &interface.outputs, index, &[vertex][..]),
            Source::Patch(index) => (Op::LoadPatch, &interface.patch_constants, index, &[][..]),
            Source::Builtin(builtin) => {
                let value = self.builder.builtin(builtin);
                let value = value.swizzle((0..numeric.count()).map(|lane| lane.min(value.lanes() - 1)));
                return self.convert_numbers(
                    value,
                    if builtin == Builtin::DomainLocation { Base::Float } else { Base::Uint },
                    numeric.base,
                );
            }
        };
        let element = &elements[index as usize];
        let is_float = element.ty().scalar().is_float();
        let is_from_shader = self.profile.stage != Stage::Vertex && element.system_value == SystemValue::None;
        let has_bits = numeric.base == Base::Bool && !is_float && is_from_shader;
        let value = self.builder.emit(Inst::new(op, element.ty()).with_imm(index), args);
        let value = value.swizzle((0..numeric.count()).map(|lane| lane.min(value.lanes() - 1)));
        if slot.is_signed_face {
            let is_front = self.builder.binary_int(Op::INe, value, 0);
            let [front, back] = [1.0, -1.0].map(|sign| self.builder.f32(sign));
            let sign = self.builder.select(is_front, front, back);
            return self.convert_numbers(sign, Base::Float, numeric.base);
        }
        if has_bits {
            return self.bool_with_bits(value);
        }
        // Direct3D 9 keeps integers as floats, and takes an integer input to be whole already.
        if self.profile.is_legacy() && is_float && numeric.base.scalar().is_int() {
            return self.builder.bitcast(value, numeric.base.scalar());
        }
        self.convert_numbers(value, if is_float { Base::Float } else { Base::Uint }, numeric.base)
    }

    fn write_port(&mut self, port: usize, mut value: &[Operand]) {
        for index in 0..self.ports.ports[port].parts.len() {
            let (numeric, slots) = self.ports.ports[port].parts[index].clone();
            let Some(rows) = value.split_off(..usize::from(numeric.rows)) else { return };
            let vectors = if numeric.is_packed_by_columns() { self.transpose(rows) } else { rows.into() };
            for (slot, vector) in slots.into_iter().zip(vectors) {
                self.write_slot(slot, vector, numeric.base, self.ports.ports[port].variable);
            }
        }
    }

    /// Lanes that the source never gives a value are left unwritten, which the signature shows.
    fn write_slot(&mut self, slot: Slot, value: Operand, base: Base, variable: VariableId) {
        let (op, element, index) = match slot.source {
            Source::Output(index) => (Op::StoreOutput, &self.module.interface.outputs[index as usize], index),
            Source::Patch(index) => (Op::StorePatch, &self.module.interface.patch_constants[index as usize], index),
            _ => return,
        };
        let ty = element.ty();
        let is_position = element.system_value == SystemValue::Position;
        let is_factor = matches!(element.system_value, SystemValue::TessFactor | SystemValue::InsideTessFactor);
        let most = self.module.interface.properties.max_tess_factor.filter(|_| is_factor);
        let mask = (0..value.lanes().min(ty.lanes()))
            .fold(0, |mask, lane| mask | u8::from(self.is_defined(value.lane(lane))) << lane);
        let unset = ty.with_lanes(value.lanes().min(ty.lanes())).lane_mask() & !mask;
        if unset != 0 {
            let is_result = Some(variable) == self.ports.result;
            let subject = if is_result { Subject::Result(variable) } else { Subject::Variable(variable) };
            let at = if self.profile.stage == Stage::Geometry { self.at } else { self.program[variable].at };
            let site = self.needs.sites.add(at, subject);
            let nothing = self.unset(ty.with_lanes(unset.count_ones() as usize), site);
            self.builder.store(op, index, unset, &[nothing]);
        }
        if mask != 0 {
            let value = if slot.is_precise { self.precise(value.masked(mask)) } else { value.masked(mask) };
            let value = if ty.scalar().is_float() {
                self.convert_numbers(value, base, Base::Float)
            } else {
                self.word_from_bool(value)
            };
            let value = most.map_or(value, |most| self.builder.binary_float(Op::FMin, value, most.into()));
            self.builder.store(op, index, mask, &[value]);
            if is_position && mask == 0b1111 {
                self.write_clip_distances(value);
            }
        }
    }

    fn write_clip_distances(&mut self, position: Operand) {
        let Some(port) = self.ports.ports.iter().position(|port| port.role == Role::ClipDistances) else { return };
        self.work_in(Base::Float);
        let distances: Value =
            self.ports.clip_planes.iter().map(|&plane| self.builder.binary(Op::Dot, position, plane)).collect();
        let vectors: Value = distances.chunks(4).map(|lanes| self.builder.compose(lanes)).collect();
        self.write_port(port, &vectors);
    }

    pub(super) fn end_shader(&mut self, result: Option<&[Operand]>) -> Result {
        if !self.builder.is_reachable() {
            return Ok(());
        }
        for port in 0..self.ports.ports.len() {
            let Port { variable, role, .. } = self.ports.ports[port];
            match (role, result) {
                (Role::Output, Some(result)) if Some(variable) == self.ports.result => self.write_port(port, result),
                (Role::Output, None) if Some(variable) == self.ports.result => {}
                (Role::Output, _) => {
                    let value = self.variable(variable).and_then(|place| self.load(place))?;
                    self.write_port(port, &value);
                }
                _ => {}
            }
        }
        self.builder.ret();
        self.has_returned = true;
        Ok(())
    }

    pub(super) fn stream(&mut self, stream: Operand) -> Result<u32> {
        self.require_stage(Stage::Geometry, "a stream")?;
        self.builder
            .function()
            .constant_u32(stream)
            .map_or_else(|| self.fail(3514, "which stream this is must be known when compiling"), Ok)
    }

    pub(super) fn emit_vertex(&mut self, stream: Operand, value: &[Operand]) -> Result {
        let stream = self.stream(stream)?;
        if let Some(port) = self.ports.ports.iter().position(|port| port.role == Role::Stream(stream as u8)) {
            self.write_port(port, value);
        }
        self.builder.store(Op::EmitVertex, stream, 0, &[]);
        Ok(())
    }
}
