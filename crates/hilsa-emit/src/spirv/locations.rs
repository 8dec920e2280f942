//! Declaring the variables of signature elements.
//!
//! An element that is no built-in has its register as its location. Between stages each register is one vector of four
//! lanes, because Direct3D lets a stage read fewer lanes than were written, and Vulkan wants equal types.

use super::Capture;
use super::body::Body;
use super::varyings::{Located, Slot, Table};
use crate::linking::{self, registers};
use ::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, StorageClass};
use hilsa_ir::{Element, Interpolation, InterpolationPoint, Scalar, Stage, SystemValue, Type};
use smallvec::SmallVec;

/// Declares the variables of signature elements.
pub(super) struct Locations<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub located: &'e mut SmallVec<[Located; 12]>,
}

impl Locations<'_, '_> {
    fn class(&self, table: Table) -> StorageClass {
        match (table, self.body.module.interface.stage) {
            (Table::Inputs, _) | (Table::PatchConstants, Stage::Domain) => StorageClass::Input,
            _ => StorageClass::Output,
        }
    }

    /// Whether the elements of one register share one variable.
    fn is_whole_register(&self, table: Table) -> bool {
        let meets_fixed_function = matches!(
            (table, self.body.module.interface.stage),
            (Table::Inputs, Stage::Vertex) | (Table::Outputs, Stage::Pixel)
        );
        !meets_fixed_function
            && self.body.dxc().is_none()
            && !self.body.options.exact_varyings
            && !self.body.module.interface.properties.links_by_location
    }

    /// The length of the outer array, where there is a value for each vertex.
    pub fn vertices(&self, table: Table, index: usize) -> Option<u32> {
        let properties = &self.body.module.interface.properties;
        match (table, self.body.module.interface.stage) {
            (Table::Inputs, Stage::Hull | Stage::Domain) => Some(properties.input_control_points),
            (Table::Inputs, Stage::Geometry) => Some(properties.input_primitive.vertices()),
            (Table::Inputs, Stage::Pixel) => {
                let inputs = &self.body.module.interface.inputs;
                let is_same_variable = |&other: &u32| {
                    other as usize == index
                        || self.is_whole_register(table)
                            && inputs[other as usize].register == inputs[index].register
                            && self.builtin_of(table, &inputs[index]).is_none()
                };
                self.body.usage.per_vertex_inputs.iter().any(is_same_variable).then_some(3)
            }
            (Table::Outputs, Stage::Hull) => Some(properties.output_control_points),
            (Table::Outputs, Stage::Mesh) => Some(properties.max_output_vertices),
            (Table::PatchConstants, Stage::Mesh) => Some(properties.max_output_primitives),
            _ => None,
        }
    }

    /// The built-in that an element is, if any.
    fn builtin_of(&self, table: Table, element: &Element) -> Option<BuiltIn> {
        let stage = self.body.module.interface.stage;
        let (is_input, is_pixel) = (table == Table::Inputs, stage == Stage::Pixel);
        let is_control_point = matches!((table, stage), (Table::Outputs, Stage::Hull) | (Table::Inputs, Stage::Domain));
        let is_rasterized =
            is_pixel || !is_input && (stage == Stage::Geometry || self.body.options.layer_without_geometry);
        Some(match element.system_value {
            _ if element.vulkan.is_some() && element.register.is_some() => return None,
            _ if is_control_point && element.vulkan.is_none()
                || element.stream != 0
                || is_input && stage == Stage::Vertex =>
            {
                return None;
            }
            SystemValue::RenderTargetArrayIndex if stage == Stage::Mesh => BuiltIn::Layer,
            SystemValue::ViewportArrayIndex if stage == Stage::Mesh => BuiltIn::ViewportIndex,
            SystemValue::PrimitiveId if stage == Stage::Mesh => BuiltIn::PrimitiveId,
            SystemValue::ShadingRate if stage == Stage::Mesh => BuiltIn::PrimitiveShadingRateKHR,
            SystemValue::CullPrimitive if stage == Stage::Mesh => BuiltIn::CullPrimitiveEXT,
            SystemValue::TessFactor => BuiltIn::TessLevelOuter,
            SystemValue::InsideTessFactor => BuiltIn::TessLevelInner,
            _ if table == Table::PatchConstants => return None,
            SystemValue::Position if is_pixel => BuiltIn::FragCoord,
            SystemValue::Position => BuiltIn::Position,
            SystemValue::PointSize => BuiltIn::PointSize,
            SystemValue::PointCoord => BuiltIn::PointCoord,
            SystemValue::ClipDistance => BuiltIn::ClipDistance,
            SystemValue::CullDistance => BuiltIn::CullDistance,
            SystemValue::RenderTargetArrayIndex if is_rasterized => BuiltIn::Layer,
            SystemValue::ViewportArrayIndex if is_rasterized => BuiltIn::ViewportIndex,
            SystemValue::PrimitiveId if is_pixel || !is_input && stage == Stage::Geometry => BuiltIn::PrimitiveId,
            SystemValue::SampleIndex if is_pixel => BuiltIn::SampleId,
            SystemValue::Depth | SystemValue::DepthGreaterEqual | SystemValue::DepthLessEqual => BuiltIn::FragDepth,
            SystemValue::Coverage => BuiltIn::SampleMask,
            SystemValue::StencilRef => BuiltIn::FragStencilRefEXT,
            SystemValue::Barycentrics if element.interpolation == Interpolation::NoPerspective => {
                BuiltIn::BaryCoordNoPerspKHR
            }
            SystemValue::Barycentrics => BuiltIn::BaryCoordKHR,
            SystemValue::ShadingRate if is_pixel => BuiltIn::ShadingRateKHR,
            SystemValue::ShadingRate if !is_input && stage != Stage::Domain => BuiltIn::PrimitiveShadingRateKHR,
            _ => return None,
        })
    }

    fn is_located(&self, table: Table, element: &Element) -> bool {
        match self.builtin_of(table, element) {
            // A later stage before the rasteriser cannot read these built-ins.
            Some(BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::PrimitiveShadingRateKHR)
                if element.vulkan.is_none() =>
            {
                matches!(self.body.module.interface.stage, Stage::Vertex | Stage::Domain)
            }
            builtin => builtin.is_none(),
        }
    }

    /// As DXC names it, so that the semantic can be read back. A variable that is not just one element lists those that
    /// it holds, each with its lanes and type: `out.var.UV0:xy:float,ID0:z:uint`.
    fn name_variable(&mut self, table: Table, element: &Element, slot: &Slot) {
        let semantic = |element: &Element| format!("{}{}", element.semantic, element.semantic_index);
        let part = |element: &Element| {
            let lanes: String = "xyzw".chars().skip(element.first_lane.into()).take(element.lanes.into()).collect();
            let kind = if element.component_type.scalar().is_float() { "float" } else { "uint" };
            format!("{}:{lanes}:{kind}", semantic(element))
        };
        let contents = if self.is_whole_register(table) && element.lanes != 4 {
            let sharers = linking::sharers(self.body.elements(table), element).filter(|it| self.is_located(table, it));
            sharers.map(part).collect::<Vec<_>>().join(",")
        } else {
            semantic(element)
        };
        let side = if slot.class == StorageClass::Input { "in" } else { "out" };
        self.body.w.name(slot.variable, &format!("{side}.var.{contents}"));
    }

    /// Declares the variables that hold an element. The first is the one to read.
    pub fn declare_element(&mut self, table: Table, index: usize) -> SmallVec<[Slot; 1]> {
        let element = &self.body.elements(table)[index];
        let builtin = self.builtin_of(table, element);
        let mut slots = SmallVec::<[Slot; 1]>::new();
        if let Some(builtin) = builtin {
            slots.push(self.builtin_slot(table, index, builtin));
        }
        if self.is_located(table, element) {
            slots.push(match &element.vulkan {
                Some(varying) => self.dxc_slot(table, index, varying),
                None => self.located_slot(table, index),
            });
        }
        if table == Table::Outputs {
            self.capture(index, &mut slots);
        }
        slots
    }

    /// The type of an element's variable, or of one vertex of it. Few devices have 16-bit inputs and outputs.
    pub fn new_slot(&self, table: Table, index: usize, lanes: usize) -> Slot {
        let element = &self.body.elements(table)[index];
        let scalar = if element.component_type.scalar().is_float() { Scalar::F32 } else { Scalar::U32 };
        Slot {
            variable: 0,
            class: self.class(table),
            ty: scalar.vector(lanes),
            is_signed: false,
            sources: [0, 1, 2, 3],
            first_in_array: None,
            is_per_vertex: self.vertices(table, index).is_some(),
            register_lanes: 0,
            within: [None; 2],
        }
    }

    fn for_each_vertex(&mut self, table: Table, index: usize, ty: u32) -> u32 {
        self.vertices(table, index).map_or(ty, |count| self.body.w.array(ty, Some(count), 0))
    }

    fn builtin_slot(&mut self, table: Table, index: usize, builtin: BuiltIn) -> Slot {
        let elements = self.body.elements(table);
        let element = &elements[index];
        let mut slot = self.new_slot(table, index, element.lanes.into());
        let kin = elements.iter().filter(|other| other.system_value == element.system_value && other.stream == 0);
        let lanes = |element: &Element| u32::from(element.lanes);
        let (first, length) = match builtin {
            BuiltIn::ClipDistance | BuiltIn::CullDistance => {
                // With DXC's interface, the rows of one array all come before the next semantic.
                let row = |it: &Element| it.vulkan.as_ref().map_or(0, |varying| varying.position);
                let order = |it: &Element| (it.register, it.first_lane, it.semantic_index - row(it), row(it));
                let is_before = |other: &&Element| order(other) < order(element);
                (kin.clone().filter(is_before).map(lanes).sum(), Some(kin.map(lanes).sum()))
            }
            BuiltIn::TessLevelOuter => (element.semantic_index.min(3), Some(4)),
            BuiltIn::TessLevelInner => (element.semantic_index.min(1), Some(2)),
            BuiltIn::SampleMask => (0, Some(1)),
            _ => (0, None),
        };
        slot.ty = match builtin {
            BuiltIn::Position | BuiltIn::FragCoord => Type::F32X4,
            BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => Scalar::F32.vector(3),
            BuiltIn::ClipDistance | BuiltIn::CullDistance => slot.ty.with_scalar(Scalar::F32),
            BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner | BuiltIn::FragDepth | BuiltIn::PointSize => Type::F32,
            BuiltIn::PointCoord => Scalar::F32.vector(2),
            BuiltIn::CullPrimitiveEXT => Type::BOOL,
            _ => Type::U32,
        };
        let mut ty = self.body.w.ty(if length.is_some() { slot.ty.with_lanes(1) } else { slot.ty });
        if length.is_some() {
            (ty, slot.first_in_array) = (self.body.w.array(ty, length, 0), Some(first));
        }
        let ty = self.for_each_vertex(table, index, ty);
        let is_new;
        (slot.variable, is_new) = self.body.builtins().builtin_variable(builtin, slot.class, ty);
        let decoration = match builtin {
            // Direct3D promises the same position from the same arithmetic in any shader.
            BuiltIn::Position if table == Table::Outputs && element.vulkan.is_none() => Some(Decoration::Invariant),
            BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner => Some(Decoration::Patch),
            _ if table == Table::PatchConstants => Some(Decoration::PerPrimitiveEXT),
            _ if table == Table::Inputs && slot.ty == Type::U32 => Some(Decoration::Flat),
            _ => None,
        };
        if is_new {
            self.decorate_semantic(slot.variable, element);
        }
        if let Some(decoration) = decoration.filter(|_| is_new) {
            self.body.w.decorate(slot.variable, decoration, &[]);
        }
        match element.system_value {
            SystemValue::DepthGreaterEqual => self.body.w.mode(ExecutionMode::DepthGreater, &[]),
            SystemValue::DepthLessEqual => self.body.w.mode(ExecutionMode::DepthLess, &[]),
            _ => {}
        }
        slot
    }

    fn location(&self, table: Table, element: &Element) -> u32 {
        let interface = &self.body.module.interface;
        let (register, has_own_locations) = (element.register.unwrap_or(0), interface.properties.links_by_location);
        match table {
            _ if element.system_value == SystemValue::Target => element.semantic_index,
            Table::Inputs if interface.stage == Stage::Domain && !has_own_locations => {
                linking::tessellation_location(interface, false, register)
            }
            Table::Outputs if interface.stage == Stage::Hull && !has_own_locations => {
                linking::tessellation_location(interface, false, register)
            }
            Table::Inputs => register,
            Table::Outputs => {
                let stream = |stream| registers(interface.outputs.iter().filter(|other| other.stream == stream));
                register + (0..element.stream).map(stream).sum::<u32>()
            }
            Table::PatchConstants if interface.stage == Stage::Mesh => registers(&interface.outputs) + register,
            Table::PatchConstants if has_own_locations => register,
            Table::PatchConstants => linking::tessellation_location(interface, true, register),
        }
    }

    fn located_slot(&mut self, table: Table, index: usize) -> Slot {
        let (element, stage) = (&self.body.elements(table)[index], self.body.module.interface.stage);
        let mut slot = self.new_slot(table, index, element.lanes.into());
        let (mut location, is_target) = (self.location(table, element), element.system_value == SystemValue::Target);
        let mut first_lane = element.first_lane;
        slot.is_signed =
            element.component_type.is_signed_int() && (is_target || table == Table::Inputs && stage == Stage::Vertex);
        let swizzle = self.body.options.output_swizzles.get(location as usize).filter(|&&lanes| lanes != [0, 1, 2, 3]);
        if let Some(swizzle) = swizzle.filter(|_| is_target) {
            (slot.ty, slot.sources) = (slot.ty.with_lanes(4), swizzle.map(|lane| lane.wrapping_sub(first_lane)));
            first_lane = 0;
        }
        if self.is_whole_register(table) {
            let signature = self.body.elements(table);
            slot.ty = linking::register_scalar(signature, element).vector(4);
            slot.sources = slot.sources.map(|lane| lane.wrapping_sub(first_lane));
            slot.register_lanes = linking::sharers(signature, element).fold(0, |all, it| all | it.register_mask());
            first_lane = 0;
            let mut declared = self.located.iter();
            if let Some(known) = declared.find(|known| (known.table, known.location) == (table, location)) {
                return Slot { variable: known.variable, ..slot };
            }
        }
        let ty = self.body.w.signed_type(slot.ty, slot.is_signed);
        let ty = self.for_each_vertex(table, index, ty);
        let variable = self.body.w.variable(slot.class, ty, None);
        self.located.push(Located { table, location, variable, first_element: index });
        if is_target && self.body.options.dual_source_blending && location == 1 {
            location = 0;
            self.body.w.decorate(variable, Decoration::Index, &[1]);
        }
        self.body.w.decorate(variable, Decoration::Location, &[location]);
        if first_lane != 0 {
            self.body.w.decorate(variable, Decoration::Component, &[first_lane.into()]);
        }
        slot.variable = variable;
        self.decorate_rate(table, element, &slot, location);
        if self.body.options.debug_names {
            self.name_variable(table, element, &slot);
        }
        slot
    }

    /// Says whether a variable is for a stream, a patch or a primitive, or how it is interpolated.
    pub fn decorate_rate(&mut self, table: Table, element: &Element, slot: &Slot, location: u32) {
        let (variable, stage) = (slot.variable, self.body.module.interface.stage);
        self.decorate_stream(variable, element);
        match (table, stage) {
            (Table::PatchConstants, Stage::Mesh) => self.body.w.decorate(variable, Decoration::PerPrimitiveEXT, &[]),
            (Table::PatchConstants, _) => self.body.w.decorate(variable, Decoration::Patch, &[]),
            (Table::Inputs, Stage::Pixel)
                if self.body.options.first_primitive_input.is_some_and(|first| location >= first) =>
            {
                self.body.w.require_extension(Capability::MeshShadingEXT, "SPV_EXT_mesh_shader");
                self.body.w.decorate(variable, Decoration::PerPrimitiveEXT, &[]);
                self.body.w.decorate(variable, Decoration::Flat, &[]);
            }
            (Table::Inputs, Stage::Pixel) => self.decorate_interpolation(variable, element, slot),
            _ => {}
        }
    }

    fn decorate_stream(&mut self, variable: u32, element: &Element) {
        if element.stream != 0 {
            self.body.w.require(Capability::GeometryStreams);
            self.body.w.decorate(variable, Decoration::Stream, &[element.stream.into()]);
        }
    }

    fn decorate_interpolation(&mut self, variable: u32, element: &Element, slot: &Slot) {
        if slot.is_per_vertex {
            self.body.builtins().require_barycentrics();
            return self.body.w.decorate(variable, Decoration::PerVertexKHR, &[]);
        }
        if element.interpolation == Interpolation::Flat
            || slot.ty.scalar().bits() == 64
            || !slot.ty.scalar().is_float()
            || !element.ty().scalar().is_float()
        {
            return self.body.w.decorate(variable, Decoration::Flat, &[]);
        }
        if element.interpolation == Interpolation::NoPerspective {
            self.body.w.decorate(variable, Decoration::NoPerspective, &[]);
        }
        match element.interpolation_point {
            InterpolationPoint::Centroid => self.body.w.decorate(variable, Decoration::Centroid, &[]),
            InterpolationPoint::Sample => {
                self.body.w.require(Capability::SampleRateShading);
                self.body.w.decorate(variable, Decoration::Sample, &[]);
            }
            _ => {}
        }
    }

    /// Marks what transform feedback takes of an output. A part of it, or a second copy, gets a variable of its own.
    fn capture(&mut self, index: usize, slots: &mut SmallVec<[Slot; 1]>) {
        let element = &self.body.module.interface.outputs[index];
        let mut is_free = slots[0].first_in_array.is_none();
        for (number, capture) in self.body.options.captures.iter().enumerate().filter(|(_, it)| it.names(element)) {
            let mut variable = slots[0].variable;
            if capture.lanes.is_empty() || capture.lanes.end > element.lanes {
                self.body.refuse(format!("transform feedback names lanes that {} lacks", element.semantic));
            } else if is_free && capture.lanes.len() == slots[0].ty.lanes() {
                is_free = false;
            } else {
                let slot = self.new_slot(Table::Outputs, index, capture.lanes.len());
                let outputs = self.body.module.interface.outputs.iter();
                let first_free = outputs.map(|output| self.location(Table::Outputs, output) + 1).max().unwrap_or(0);
                let ty = self.body.w.ty(slot.ty);
                variable = self.body.w.variable(StorageClass::Output, ty, None);
                self.body.w.decorate(variable, Decoration::Location, &[first_free + number as u32]);
                self.decorate_stream(variable, element);
                slots.push(Slot { variable, sources: slot.sources.map(|lane| lane + capture.lanes.start), ..slot });
            }
            self.body.w.require(Capability::TransformFeedback);
            self.body.w.mode(ExecutionMode::Xfb, &[]);
            self.body.w.decorate(variable, Decoration::XfbBuffer, &[capture.buffer]);
            self.body.w.decorate(variable, Decoration::XfbStride, &[capture.stride]);
            self.body.w.decorate(variable, Decoration::Offset, &[capture.offset]);
        }
    }
}

impl Capture {
    fn names(&self, element: &Element) -> bool {
        (self.stream, self.semantic_index) == (element.stream, element.semantic_index)
            && self.semantic.eq_ignore_ascii_case(&element.semantic)
    }
}
