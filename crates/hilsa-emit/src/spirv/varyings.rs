//! Reading inputs and writing outputs.

use super::body::Body;
use super::locations::Locations;
use super::writer::{Id, Words};
use ::spirv::{BuiltIn, Capability, GlslStd450Op as Glsl, Op as Spv, StorageClass};
use hilsa_ir::{
    Builtin, Element, Inst, Interpolation, InterpolationPoint, Op, Operand, Scalar, Stage, SystemValue, Type, lanes_of,
};
use smallvec::SmallVec;
use std::ops::Range;

/// One of a shader's signatures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Table {
    Inputs,
    Outputs,
    PatchConstants,
}

/// A variable, or a stretch of an array, that holds lanes of an element.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub variable: Id,
    pub class: StorageClass,
    pub ty: Type,
    pub is_signed: bool,
    /// For each of its lanes, the element's.
    pub sources: [u8; 4],
    /// Where the lanes start, if the variable is an array of scalars.
    pub first_in_array: Option<u32>,
    pub is_per_vertex: bool,
    /// If the variable is a whole register, the lanes that any element has there; otherwise 0.
    pub register_lanes: u8,
    /// The element of an array and the row of a matrix, if the variable is one.
    pub within: [Option<u32>; 2],
}

/// A variable that has a location.
pub(super) struct Located {
    pub table: Table,
    pub location: u32,
    pub variable: Id,
    pub first_element: usize,
}

/// Lanes that have been stored to an element since the last branch. They are written together.
struct Pending {
    table: Table,
    index: usize,
    /// The vertex or primitive of a mesh.
    owner: Operand,
    lanes: [Operand; 4],
}

#[derive(Default)]
pub(super) struct VaryingState {
    pub located: SmallVec<[Located; 12]>,
    slots: Vec<Slot>,
    /// For the elements of each table in turn, their stretch of `slots`, which is empty until they are declared.
    places: SmallVec<[(u32, u32); 16]>,
    pending: Vec<Pending>,
}

/// Reads inputs and writes outputs.
pub(super) struct Varyings<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub state: &'e mut VaryingState,
}

impl<'a> Varyings<'_, 'a> {
    fn locations(&mut self) -> Locations<'_, 'a> {
        Locations { body: self.body, located: &mut self.state.located }
    }

    /// Where an element's slots are. It is declared on first use.
    pub fn slots(&mut self, table: Table, index: usize) -> Range<usize> {
        let interface = &self.body.module.interface;
        let (inputs, outputs) = (interface.inputs.len(), interface.outputs.len());
        if self.state.places.is_empty() {
            self.state.places = SmallVec::from_elem((0, 0), inputs + outputs + interface.patch_constants.len());
            self.state.slots.reserve(self.state.places.len());
        }
        let place = [0, inputs, inputs + outputs][table as usize] + index;
        if self.state.places[place].1 == 0 {
            let (start, slots) = (self.state.slots.len(), self.locations().declare_element(table, index));
            slots.iter().for_each(|&slot| self.state.slots.push(slot));
            self.state.places[place] = (start as u32, self.state.slots.len() as u32);
        }
        let (start, end) = self.state.places[place];
        start as usize..end as usize
    }

    fn input_slot(&mut self, table: Table, index: u32) -> Slot {
        let first = self.slots(table, index as usize).start;
        self.state.slots[first]
    }

    /// Between the lanes of an element and those of its variable.
    fn convert_lanes(&mut self, value: Id, from: Type, to: Type, element: &Element) -> Id {
        let op = match to.scalar() {
            Scalar::Bool => {
                let zero = self.body.w.splat(from, 0);
                return self.body.w.op(Spv::INotEqual, to, &[value, zero]);
            }
            _ if from.bits() == to.bits() => return self.body.w.cast(value, from, to),
            // A narrow element in a register of the other kind is widened as its own kind.
            _ if from.scalar().is_float() != to.scalar().is_float() => {
                let wide = to.with_scalar(if element.ty().scalar().is_float() { Scalar::F32 } else { Scalar::U32 });
                let value = self.convert_lanes(value, from, wide, element);
                return self.convert_lanes(value, wide, to, element);
            }
            scalar if scalar.is_float() => Spv::FConvert,
            _ if element.component_type.is_signed_int() => Spv::SConvert,
            _ => Spv::UConvert,
        };
        self.body.w.op(op, to, &[value])
    }

    /// Reads an element with `read`, which is given a pointer and the type that it points to.
    fn read_slot(
        &mut self,
        slot: &Slot,
        element: &Element,
        vertex: Option<Id>,
        read: impl Fn(&mut Self, Id, Type) -> Id,
    ) -> Id {
        let vertex = slot.is_per_vertex.then(|| vertex.unwrap_or_else(|| self.body.w.u32(0)));
        let ty = slot.ty.with_lanes(element.lanes.into());
        let value = if let Some(first) = slot.first_in_array {
            let mut path = Words::from_iter(vertex);
            let read_lane = |lane| {
                let scalar = self.body.w.ty(ty.with_lanes(1));
                path.push(self.body.w.u32(first + lane));
                let pointer = self.body.w.chain(slot.class, scalar, slot.variable, &path);
                path.pop();
                read(self, pointer, ty.with_lanes(1))
            };
            let lanes: Words = (0..ty.lanes() as u32).map(read_lane).collect();
            self.body.w.compose(ty, &lanes)
        } else {
            let declared = self.body.w.signed_type(slot.ty, slot.is_signed);
            let path = self.path_within(slot, vertex);
            let pointer = self.body.w.chain(slot.class, declared, slot.variable, &path);
            let whole = if slot.is_signed {
                let signed = self.body.w.typed(Spv::Load, declared, &[pointer]);
                self.body.w.op(Spv::Bitcast, slot.ty, &[signed])
            } else {
                read(self, pointer, slot.ty)
            };
            let first = if slot.register_lanes != 0 { element.first_lane } else { 0 };
            self.lanes_from(whole, slot.ty, first.into(), ty.lanes())
        };
        self.convert_lanes(value, ty, element.ty(), element)
    }

    /// The indices that lead to a slot's vector.
    fn path_within(&mut self, slot: &Slot, vertex: Option<Id>) -> Words {
        vertex.into_iter().chain(slot.within.iter().flatten().map(|&index| self.body.w.u32(index))).collect()
    }

    fn lanes_from(&mut self, value: Id, ty: Type, first: u32, lanes: usize) -> Id {
        match lanes {
            _ if lanes == ty.lanes() => value,
            1 => self.body.w.lane(value, ty, first as usize),
            _ => {
                let operands = [value, value, first, first + 1, first + 2];
                self.body.w.op(Spv::VectorShuffle, ty.with_lanes(lanes), &operands[..2 + lanes])
            }
        }
    }

    pub fn load_varying(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let table = match inst.op {
            Op::LoadInput => Table::Inputs,
            Op::LoadOutput => Table::Outputs,
            _ => Table::PatchConstants,
        };
        let (element, stage) = (&self.body.elements(table)[inst.imm as usize], self.body.module.interface.stage);
        let is_opengl = self.body.options.opengl.is_some();
        let dxc = self.body.dxc();
        let computed = match (element.system_value, stage) {
            (SystemValue::VertexId, Stage::Vertex) if dxc.is_some_and(|dxc| !dxc.subtracts_base_vertex) => {
                self.body.builtins().load_builtin(BuiltIn::VertexIndex, Type::U32)
            }
            (SystemValue::InstanceId, Stage::Vertex) if dxc.is_some_and(|dxc| !dxc.subtracts_base_instance) => {
                self.body.builtins().load_builtin(BuiltIn::InstanceIndex, Type::U32)
            }
            (SystemValue::PointSize, Stage::Pixel) if dxc.is_some() => {
                return self.body.refuse("a pixel shader cannot read the point's size");
            }
            (SystemValue::VertexId, Stage::Vertex) if is_opengl => {
                self.without_base(BuiltIn::VertexId, BuiltIn::BaseVertex)
            }
            (SystemValue::InstanceId, Stage::Vertex) if is_opengl => {
                self.body.builtins().load_builtin(BuiltIn::InstanceId, Type::U32)
            }
            (SystemValue::VertexId, Stage::Vertex) => self.without_base(BuiltIn::VertexIndex, BuiltIn::BaseVertex),
            (SystemValue::InstanceId, Stage::Vertex) => {
                self.without_base(BuiltIn::InstanceIndex, BuiltIn::BaseInstance)
            }
            (SystemValue::IsFrontFace, Stage::Pixel) => self.body.builtins().load_flag(BuiltIn::FrontFacing, u32::MAX),
            (SystemValue::Position, Stage::Pixel) => return self.pixel_position(element),
            (SystemValue::Barycentrics, _) if element.interpolation_point == InterpolationPoint::Centroid => {
                return self.interpolate_at(inst.imm, Glsl::InterpolateAtCentroid, None);
            }
            (SystemValue::Barycentrics, _) if element.interpolation_point == InterpolationPoint::Sample => {
                let sample = self.body.builtins().builtin(Builtin::SampleIndex);
                return self.interpolate_at(inst.imm, Glsl::InterpolateAtSample, Some(sample));
            }
            _ => {
                let vertex = args.first().and_then(|vertex| vertex.get()).map(|vertex| self.body.value(vertex));
                let slot = self.input_slot(table, inst.imm);
                return self
                    .read_slot(&slot, element, vertex, |this, pointer, ty| this.body.w.op(Spv::Load, ty, &[pointer]));
            }
        };
        let lanes = self.body.w.compose(Scalar::U32.vector(inst.ty.lanes()), &[computed; 4][..inst.ty.lanes()]);
        self.convert_lanes(lanes, Scalar::U32.vector(inst.ty.lanes()), inst.ty, element)
    }

    fn without_base(&mut self, index: BuiltIn, base: BuiltIn) -> Id {
        let operands = [index, base].map(|builtin| self.body.builtins().load_builtin(builtin, Type::U32));
        self.body.w.op(Spv::ISub, Type::U32, &operands)
    }

    fn pixel_position(&mut self, element: &Element) -> Id {
        let mut position = self.body.builtins().load_builtin(BuiltIn::FragCoord, Type::F32X4);
        // Vulkan moves the position to the sample whenever the shader runs for each one.
        if element.interpolation_point != InterpolationPoint::Sample
            && self.body.dxc().is_none()
            && self.body.runs_per_sample()
        {
            let (corner, half) =
                (self.body.w.glsl(Glsl::Floor, Type::F32X4, &[position]), self.body.w.float(Type::F32X4, 0.5));
            let center = self.body.w.op(Spv::FAdd, Type::F32X4, &[corner, half]);
            position = self.body.w.op(Spv::VectorShuffle, Type::F32X4, &[center, position, 0, 1, 6, 7]);
        }
        if element.lanes == 4 && self.body.dxc().is_none_or(|dxc| dxc.direct3d_position_w) {
            let operands = [self.body.w.float(Type::F32, 1.0), self.body.w.lane(position, Type::F32X4, 3)];
            let w = self.body.w.op(Spv::FDiv, Type::F32, &operands);
            position = self.body.w.op(Spv::CompositeInsert, Type::F32X4, &[w, position, 3]);
        }
        let lanes = self.lanes_from(position, Type::F32X4, 0, element.lanes.into());
        self.convert_lanes(lanes, element.ty().with_scalar(Scalar::F32), element.ty(), element)
    }

    pub fn interpolate(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let element = &self.body.module.interface.inputs[inst.imm as usize];
        let varies = element.interpolation != Interpolation::Flat && inst.ty.scalar().is_float();
        if !varies || element.system_value == SystemValue::Position {
            return self.load_varying(&Inst::new(Op::LoadInput, inst.ty).with_imm(inst.imm), &[]);
        }
        let (function, argument) = match inst.op {
            Op::EvalCentroid => (Glsl::InterpolateAtCentroid, None),
            Op::EvalSample => (Glsl::InterpolateAtSample, Some(self.body.value(args[0]))),
            _ => {
                let (whole, ty) = (Scalar::U32.vector(2), Scalar::F32.vector(2));
                let operands = [self.body.value(args[0]), self.body.w.u32(0), self.body.w.u32(4)];
                let sixteenths = self.body.w.op(Spv::BitFieldSExtract, whole, &operands);
                let factors =
                    [self.body.w.op(Spv::ConvertSToF, ty, &[sixteenths]), self.body.w.float(Type::F32, 1.0 / 16.0)];
                (Glsl::InterpolateAtOffset, Some(self.body.w.op(Spv::VectorTimesScalar, ty, &factors)))
            }
        };
        self.interpolate_at(inst.imm, function, argument)
    }

    fn interpolate_at(&mut self, input: u32, function: Glsl, argument: Option<Id>) -> Id {
        self.body.w.require(Capability::InterpolationFunction);
        let (slot, element) =
            (self.input_slot(Table::Inputs, input), &self.body.module.interface.inputs[input as usize]);
        self.read_slot(&slot, element, None, |this, pointer, ty| {
            this.body.w.glsl(function, ty, &[pointer, argument.unwrap_or(0)][..1 + usize::from(argument.is_some())])
        })
    }

    pub fn store_varying(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let table =
            if matches!(inst.op, Op::StoreOutput | Op::StoreVertex) { Table::Outputs } else { Table::PatchConstants };
        let (value, owner) = (args[0], args.get(1).copied().unwrap_or_default());
        if self.state.pending.last().is_some_and(|earlier| earlier.owner != owner) {
            self.flush_outputs();
        }
        let (index, pending) = (inst.imm as usize, &mut self.state.pending);
        let position = pending.iter().position(|it| (it.table, it.index) == (table, index)).unwrap_or_else(|| {
            pending.push(Pending { table, index, owner, lanes: [Operand::NONE; 4] });
            pending.len() - 1
        });
        for (source, lane) in lanes_of(inst.mask).enumerate() {
            pending[position].lanes[lane] = value.lane(source);
        }
        0
    }

    #[inline]
    pub fn flush_outputs(&mut self) {
        if !self.state.pending.is_empty() {
            self.write_pending();
        }
    }

    #[inline(never)]
    fn write_pending(&mut self) {
        let (pending, mut written) = (std::mem::take(&mut self.state.pending), Words::new());
        for &Pending { table, index, owner, lanes } in &pending {
            let element = &self.body.elements(table)[index];
            let is_position = element.system_value == SystemValue::Position
                && element.stream == 0
                && self.body.module.interface.stage != Stage::Hull;
            for slot in self.slots(table, index) {
                let slot = self.state.slots[slot];
                let lanes = slot.sources.map(|lane| lanes.get(usize::from(lane)).copied().unwrap_or_default());
                let inverted_lane =
                    slot.sources.iter().position(|&lane| lane == 1 && is_position && self.body.options.invert_y);
                if written.contains(&slot.variable) {
                    continue;
                }
                match self.whole_register(&pending, table, element, &slot).filter(|_| inverted_lane.is_none()) {
                    Some(lanes) => {
                        written.push(slot.variable);
                        self.write_slot(&slot, element, owner, &lanes, None);
                    }
                    None => self.write_slot(&slot, element, owner, &lanes[..slot.ty.lanes()], inverted_lane),
                }
            }
            let has_size =
                || self.body.module.interface.outputs.iter().any(|it| it.system_value == SystemValue::PointSize);
            if is_position && self.body.options.write_point_size && owner.is_none() && !has_size() {
                let (ty, one) = (self.body.w.ty(Type::F32), self.body.w.float(Type::F32, 1.0));
                let (variable, _) = self.body.builtins().builtin_variable(BuiltIn::PointSize, StorageClass::Output, ty);
                self.body.w.statement(Spv::Store, &[variable, one]);
            }
        }
    }

    /// The four lanes of an element's register, if all that matter wait to be written and have one type. One store is
    /// shorter than one for each lane.
    fn whole_register(
        &self,
        pending: &[Pending],
        table: Table,
        element: &Element,
        slot: &Slot,
    ) -> Option<[Operand; 4]> {
        if slot.register_lanes == 0 {
            return None;
        }
        let mut lanes = [Operand::NONE; 4];
        for other in pending.iter().filter(|other| other.table == table) {
            let sharer = &self.body.elements(table)[other.index];
            if (sharer.register, sharer.stream) == (element.register, element.stream) {
                (sharer.component_type == element.component_type).then_some(())?;
                let places = lanes.iter_mut().skip(sharer.first_lane.into()).take(sharer.lanes.into());
                places.zip(other.lanes).for_each(|(place, lane)| *place = lane);
            }
        }
        let filler = *lanes.iter().find(|lane| lane.is_some())?;
        let is_complete = lanes_of(slot.register_lanes & 15).all(|lane| lanes[lane].is_some());
        is_complete.then(|| lanes.map(|lane| lane.get().unwrap_or(filler)))
    }

    fn write_slot(
        &mut self,
        slot: &Slot,
        element: &Element,
        owner: Operand,
        lanes: &[Operand],
        inverted_lane: Option<usize>,
    ) {
        let owner = || {
            if owner.is_some() {
                self.body.value(owner)
            } else {
                self.body.builtins().builtin(Builtin::OutputControlPointId)
            }
        };
        let owner = slot.is_per_vertex.then(owner);
        let start = self.path_within(slot, owner);
        if slot.first_in_array.is_none() && inverted_lane.is_none() && lanes.iter().all(|lane| lane.is_some()) {
            let value = self.body.compose(element.ty().with_lanes(lanes.len()), lanes);
            return self.write_lanes(slot, element, &start, value, lanes.len());
        }
        for (lane, &operand) in lanes.iter().enumerate().filter(|(_, operand)| operand.is_some()) {
            let (mut value, mut path) = (self.body.value(self.body.function.lane_source(operand)), start.clone());
            if inverted_lane == Some(lane) {
                value = self.body.w.op(Spv::FNegate, element.ty().with_lanes(1), &[value]);
            }
            if slot.first_in_array.is_some() || lanes.len() > 1 {
                path.push(self.body.w.u32(slot.first_in_array.unwrap_or(0) + lane as u32));
            }
            self.write_lanes(slot, element, &path, value, 1);
        }
    }

    fn write_lanes(&mut self, slot: &Slot, element: &Element, path: &[Id], value: Id, lanes: usize) {
        let mut value = self.convert_lanes(value, element.ty().with_lanes(lanes), slot.ty.with_lanes(lanes), element);
        let ty = self.body.w.signed_type(slot.ty.with_lanes(lanes), slot.is_signed);
        if slot.is_signed {
            value = self.body.w.typed(Spv::Bitcast, ty, &[value]);
        }
        let pointer = self.body.w.chain(slot.class, ty, slot.variable, path);
        self.body.w.statement(Spv::Store, &[pointer, value]);
    }
}
