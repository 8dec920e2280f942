//! The parameters of an entry point as signature elements.

mod dxc_packing;
mod locations;
mod model6;
mod packing;
mod semantics;

use crate::ShaderProfile;
use crate::ast::*;
use crate::diagnostics::{Error, Messages, Result, Warning};
use crate::dialect::Dialect;
use crate::symbol::Symbols;
use crate::types::{ArrayKind, Base, Numeric, Object, ObjectKind, Type};
use hilsa_ir::source::Position;
use hilsa_ir::{Builtin, Domain, Element, InputPrimitive, Interface, ResourceFlags, Stage, SystemValue, Topology};
use smallvec::SmallVec;

/// What one vector of a parameter is read from or written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VectorLocation {
    Input(u32),
    Output(u32),
    Patch(u32),
    Builtin(Builtin),
    /// Vulkan's `HelperInvocation`.
    IsHelper,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct StageVector {
    pub source: VectorLocation,
    pub is_precise: bool,
    /// `VFACE`, which is 1 or -1.
    pub is_signed_face: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StageRole {
    Input,
    /// An array with an element for each vertex.
    Vertices,
    Output,
    Stream(u8),
    /// The distances that `[clipplanes]` asks for.
    ClipDistances,
    /// A mesh shader's array of vertices, of primitives, or without parts of indices.
    MeshOutput,
    /// Memory that another shader has filled, with the flags that say what for.
    Payload(ResourceFlags),
}

/// A parameter of an entry point, or its result, in one direction.
#[derive(Clone)]
pub(crate) struct StageVariable {
    pub variable: VariableId,
    pub role: StageRole,
    /// Each scalar, vector and matrix in it, or in one of its vertices, with the vectors that it is stored as.
    pub parts: Vec<(Numeric, SmallVec<[StageVector; 1]>)>,
}

/// One of the three signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SignatureKind {
    Input,
    Output,
    Patch,
}

/// What the parts of a parameter inherit from it.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    side: SignatureKind,
    role: StageRole,
    /// A semantic's name, which outranks those of fields.
    semantic: Option<&'a str>,
    /// That semantic as the source spells it, and the index that this gives it.
    spelling: (&'a str, u32),
    attributes: List<Attribute>,
    modifiers: Modifiers,
    at: Position,
}

/// Elements that take the same lanes of consecutive registers: an array or a matrix, or one by itself.
struct ElementGroup {
    side: SignatureKind,
    first: usize,
    rows: usize,
    is_array: bool,
    /// In an array of structs, the first row of the same field in the first struct. Otherwise it is `first`.
    field: usize,
    at: Position,
    /// Empty unless the shader is for Vulkan.
    declaration: locations::Declaration,
}

pub(crate) struct Signatures<'a> {
    pub program: &'a Program,
    pub symbols: &'a Symbols,
    pub messages: &'a mut Messages,
    pub profile: ShaderProfile,
    pub dialect: &'a Dialect,
    pub vulkan: Option<&'a crate::VulkanOptions>,
    pub interface: &'a mut Interface,
    pub declarations: &'a mut Vec<(String, Position)>,
}

/// Far more than any profile has registers for.
const MOST_ELEMENTS: usize = 1024;

impl<'a> Inherited<'a> {
    /// Takes on a semantic as the source spells it, such as `TEXCOORD3_centroid`, and gives its index.
    fn named(self, text: &'a str) -> (Self, u32) {
        let (stem, modifiers) = match text.rsplit_once('_') {
            Some((stem, suffix)) if suffix.eq_ignore_ascii_case("centroid") => {
                (stem, self.modifiers | Modifiers::CENTROID)
            }
            Some((stem, suffix)) if suffix.eq_ignore_ascii_case("pp") => (stem, self.modifiers),
            _ => (text, self.modifiers),
        };
        let name = stem.trim_end_matches(|character: char| character.is_ascii_digit());
        let index = if name.len() == stem.len() { 0 } else { stem[name.len()..].parse().unwrap_or(u32::MAX) };
        (Self { semantic: Some(name), spelling: (text, index), modifiers, ..self }, index)
    }
}

impl<'a> Signatures<'a> {
    /// The ports of the entry point, and of a hull shader's patch-constant function.
    pub fn declare(
        mut self,
        entry: FunctionId,
        patch_function: Option<FunctionId>,
        clip_planes: usize,
    ) -> Result<(Vec<StageVariable>, Vec<StageVariable>)> {
        if self.profile.stage.is_ray_tracing() {
            return Ok((self.ray_ports(&self.program[entry])?, Vec::new()));
        }
        let mut groups = Vec::new();
        let mut main = self.function(entry, false, &mut groups)?;
        if clip_planes > 0 {
            main.push(self.clip_distances(&self.program[entry], clip_planes, &mut groups)?);
        }
        let mut patch = patch_function.map_or(Ok(Vec::new()), |function| self.function(function, true, &mut groups))?;
        self.check_stage(self.program[entry].at, &main)?;
        // A back end that refuses a semantic looks here for its line.
        for group in &groups {
            let elements = self.elements(group.side)[group.first..][..group.rows].iter();
            let names: Vec<_> = elements.map(|it| (it.semantic_name(), group.at)).collect();
            self.declarations.extend(names);
        }
        if let Some(options) = self.vulkan {
            return self.assign_locations(options, &groups).map(|()| (main, patch));
        }
        for side in [SignatureKind::Input, SignatureKind::Output, SignatureKind::Patch] {
            let renumbered = self.pack(side, &groups)?;
            let slots = main.iter_mut().chain(&mut patch).flat_map(|port| &mut port.parts).flat_map(|part| &mut part.1);
            for slot in slots {
                if let (VectorLocation::Input(index), SignatureKind::Input)
                | (VectorLocation::Output(index), SignatureKind::Output)
                | (VectorLocation::Patch(index), SignatureKind::Patch) = (&mut slot.source, side)
                {
                    *index = renumbered[*index as usize];
                }
            }
        }
        Ok((main, patch))
    }

    fn clip_distances(
        &mut self,
        entry: &Function,
        count: usize,
        groups: &mut Vec<ElementGroup>,
    ) -> Result<StageVariable> {
        if self.interface.outputs.iter().any(|element| element.system_value == SystemValue::ClipDistance) {
            return Err(self.messages.error(entry.at, Error::CLIP_PLANES_WITH_CLIP_DISTANCE));
        }
        let inherited = Inherited {
            side: SignatureKind::Output,
            role: StageRole::Output,
            semantic: Some("SV_ClipDistance"),
            spelling: ("SV_ClipDistance", 0),
            attributes: List::default(),
            modifiers: Modifiers::empty(),
            at: entry.at,
        };
        let (mut port, mut index) =
            (StageVariable { variable: entry.result, role: StageRole::ClipDistances, parts: Vec::new() }, 0);
        let step = if self.dialect.bindings.is_for_dxil { 1 } else { 4 };
        for first in (0..count).step_by(step) {
            let ty = Numeric::lanes(Base::Float, (count - first).min(step));
            self.flatten(ty.into(), inherited, &mut index, &mut port, groups)?;
        }
        Ok(port)
    }

    fn elements(&mut self, side: SignatureKind) -> &mut Vec<Element> {
        match side {
            SignatureKind::Input => &mut self.interface.inputs,
            SignatureKind::Output => &mut self.interface.outputs,
            SignatureKind::Patch => &mut self.interface.patch_constants,
        }
    }

    fn function(
        &mut self,
        id: FunctionId,
        is_patch_function: bool,
        groups: &mut Vec<ElementGroup>,
    ) -> Result<Vec<StageVariable>> {
        let (program, function) = (self.program, &self.program[id]);
        let mut ports = Vec::new();
        let result = Some(function.result).filter(|&result| program[result].ty != Type::Void);
        let is_used_stream =
            |&id: &VariableId| program[id].is_referenced && program.types.as_stream(program[id].ty).is_some();
        let uses_stream = function.parameters.iter().any(is_used_stream);
        for id in result.into_iter().chain(function.parameters.iter().copied()) {
            let variable = &program[id];
            if variable.modifiers.intersects(Modifiers::MESH) {
                ports.push(self.mesh_port(id, &ports, groups)?);
                continue;
            }
            let stream = program.types.as_stream(variable.ty);
            let holds_objects = program.types.footprint(variable.ty).objects > 0;
            if !self.dialect.declarations.allows_objects_in_structs && program.types.is_struct_with_objects(variable.ty)
            {
                return Err(self.messages.error(variable.at, Error::OBJECTS_IN_PARAMETER_STRUCT));
            }
            if variable.modifiers.contains(Modifiers::UNIFORM) && !self.is_vulkan_input(variable)
                || holds_objects && stream.is_none() && !variable.is_output()
            {
                if is_patch_function {
                    return Err(self.messages.error(variable.at, Error::UNIFORM_IN_PATCH_CONSTANT_FUNCTION));
                }
                continue;
            }
            if let Some(stream) = stream {
                // A stream that is never named is not declared, but a shader that names none still has a topology.
                let is_declared = |number| variable.is_referenced || !uses_stream && number == 0;
                ports.push(self.stream(id, stream, &ports, is_declared, groups)?);
                continue;
            }
            if variable.is_input() {
                let (ty, side, role) = self.input(variable, is_patch_function)?;
                let patch = |id: VariableId| {
                    program
                        .types
                        .as_array(program[id].ty)
                        .map(|array| array.kind)
                        .filter(|&kind| kind != ArrayKind::Plain)
                };
                let is_repeated = patch(id).is_some() && ports.iter().any(|port| patch(port.variable) == patch(id));
                if is_repeated && self.profile.stage != Stage::Geometry {
                    return Err(self.messages.error(variable.at, Error::REPEATED_PATCH));
                }
                let before = self.elements(side).len();
                ports.push(self.port(id, ty, side, role, groups)?);
                if is_patch_function && role == StageRole::Vertices && before > 0 && self.elements(side).len() > before
                {
                    return Err(self.messages.error(variable.at, Error::MISMATCHED_CONTROL_POINTS));
                }
            }
            if variable.is_output() {
                if self.profile.stage == Stage::Geometry || self.profile.stage.has_thread_group() {
                    return Err(self.messages.error(variable.at, Error::OUTPUT_IN_STAGE_WITHOUT_OUTPUTS));
                }
                if self.profile.stage == Stage::Hull && !is_patch_function && Some(id) != result && !self.dialect.is_dxc
                {
                    return Err(self.messages.error(variable.at, Error::HULL_OUTPUT_PARAMETER));
                }
                ports.push(self.port(
                    id,
                    variable.ty,
                    if is_patch_function { SignatureKind::Patch } else { SignatureKind::Output },
                    StageRole::Output,
                    groups,
                )?);
            }
        }
        self.check_repeated_builtins(&ports)?;
        self.check_repeated_inputs(&ports).map(|()| ports)
    }

    /// DXIL has one place for each value that the system makes.
    fn check_repeated_builtins(&mut self, ports: &[StageVariable]) -> Result {
        let mut seen = Vec::new();
        for port in ports.iter().filter(|_| self.dialect.is_dxc && self.vulkan.is_none()) {
            let sources = port.parts.iter().flat_map(|part| &part.1).map(|slot| slot.source);
            for source in sources.filter(|source| matches!(source, VectorLocation::Builtin(_))) {
                if seen.contains(&source) {
                    return Err(self.messages.error(self.program[port.variable].at, Error::REPEATED_SYSTEM_VALUE));
                }
                seen.push(source);
            }
        }
        Ok(())
    }

    /// From shader model 4 on, a row-major matrix is laid out unlike anything else of its size.
    fn check_repeated_inputs(&mut self, ports: &[StageVariable]) -> Result {
        let mut layouts = rustc_hash::FxHashMap::default();
        for port in ports.iter().filter(|_| !self.dialect.signatures.follows_direct3d9) {
            for (numeric, slots) in &port.parts {
                let has_rows = numeric.is_matrix() && !numeric.is_packed_by_columns();
                let differs = |slot: &StageVector| match slot.source {
                    VectorLocation::Input(index) => *layouts.entry(index).or_insert(has_rows) != has_rows,
                    _ => false,
                };
                if slots.iter().any(differs) {
                    let at = self.program[port.variable].at;
                    return Err(self.messages.error(at, Error::MISMATCHED_REPEATED_INPUT));
                }
            }
        }
        Ok(())
    }

    /// `is_declared` is given the stream's number.
    fn stream(
        &mut self,
        id: VariableId,
        stream: Object,
        earlier: &[StageVariable],
        is_declared: impl Fn(usize) -> bool,
        groups: &mut Vec<ElementGroup>,
    ) -> Result<StageVariable> {
        let variable = &self.program[id];
        let streams = || earlier.iter().filter(|port| matches!(port.role, StageRole::Stream(_)));
        let (number, has_others) = (streams().count(), streams().any(|port| !port.parts.is_empty()));
        let role = StageRole::Stream(number.min(u8::MAX.into()) as u8);
        let topology = if let ObjectKind::Stream(topology) = stream.kind { topology } else { Topology::Points };
        let shared = &mut self.interface.properties.output_topology;
        let fault = if self.profile.stage != Stage::Geometry {
            Error::STREAM_OUTSIDE_GEOMETRY_SHADER
        } else if !variable.modifiers.contains(Modifiers::IN | Modifiers::OUT) {
            Error::STREAM_NOT_INOUT
        } else if !is_declared(number) {
            return Ok(StageVariable { variable: id, role, parts: Vec::new() });
        } else if number >= if self.profile.model < (5, 0) { 1 } else { 4 } {
            Error::TOO_MANY_STREAMS
        } else if has_others && (*shared, topology) != (Topology::Points, Topology::Points) {
            Error::SEVERAL_STREAMS_NOT_POINTS
        } else {
            *shared = topology;
            return self.port(id, stream.element, SignatureKind::Output, role, groups);
        };
        Err(self.messages.error(variable.at, fault))
    }

    /// The type of an input, or of one of its vertices, and where it is read.
    fn input(&mut self, variable: &Variable, is_patch_function: bool) -> Result<(Type, SignatureKind, StageRole)> {
        use InputPrimitive::*;
        let (stage, properties) = (self.profile.stage, &mut self.interface.properties);
        let primitives = [
            (Modifiers::POINT, Point),
            (Modifiers::LINE, Line),
            (Modifiers::TRIANGLE, Triangle),
            (Modifiers::LINE_ADJACENCY, LineAdjacency),
            (Modifiers::TRIANGLE_ADJACENCY, TriangleAdjacency),
        ];
        let array = self.program.types.as_array(variable.ty);
        let patch = array.filter(|array| array.kind != ArrayKind::Plain);
        let declared = variable.modifiers & Modifiers::PRIMITIVE;
        let named = primitives.iter().find(|entry| entry.0 == declared).map(|entry| entry.1);
        let as_patch = patch.filter(|_| self.profile.model >= (5, 0)).map(|patch| Patch(patch.length as u8));
        let is_as_long = |patch: &InputPrimitive| named.is_none_or(|named| named.vertices() == patch.vertices());
        let primitive = if patch.is_some() { as_patch.filter(is_as_long) } else { named };
        if patch.is_some_and(|patch| patch.length > 32) {
            return Err(self.messages.error(variable.at, Error::PATCH_TOO_LONG));
        }
        let Some(array) = array.filter(|_| patch.is_some() || stage == Stage::Geometry && !declared.is_empty()) else {
            if !declared.is_empty() {
                return Err(self.messages.error(variable.at, Error::MISPLACED_PRIMITIVE));
            }
            return Ok((
                variable.ty,
                if stage == Stage::Domain { SignatureKind::Patch } else { SignatureKind::Input },
                StageRole::Input,
            ));
        };
        let (side, count) = match (stage, array.kind) {
            (Stage::Geometry, ArrayKind::Plain | ArrayKind::InputPatch) => {
                let agrees = |primitive: &InputPrimitive| {
                    properties.input_control_points == 0 || *primitive == properties.input_primitive
                };
                let Some(primitive) = primitive.filter(agrees).filter(|primitive| primitive.vertices() == array.length)
                else {
                    return Err(self.messages.error(variable.at, Error::MISMATCHED_PRIMITIVE));
                };
                properties.input_primitive = primitive;
                (SignatureKind::Input, &mut properties.input_control_points)
            }
            (Stage::Hull, ArrayKind::InputPatch) | (Stage::Domain, ArrayKind::OutputPatch) => {
                (SignatureKind::Input, &mut properties.input_control_points)
            }
            (Stage::Hull, _) if is_patch_function => (SignatureKind::Output, &mut properties.output_control_points),
            _ => {
                return Err(self.messages.error(variable.at, Error::WRONG_KIND_OF_PATCH));
            }
        };
        if ![0, array.length].contains(&std::mem::replace(count, array.length)) {
            return Err(self.messages.error(variable.at, Error::MISMATCHED_PATCH_LENGTH));
        }
        Ok((array.element, side, StageRole::Vertices))
    }

    fn port(
        &mut self,
        id: VariableId,
        ty: Type,
        side: SignatureKind,
        role: StageRole,
        groups: &mut Vec<ElementGroup>,
    ) -> Result<StageVariable> {
        let variable = &self.program[id];
        let inherited = Inherited {
            side,
            role,
            semantic: None,
            modifiers: variable.modifiers,
            spelling: ("", 0),
            attributes: variable.attributes,
            at: variable.at,
        };
        // The fields of a vertex keep their own semantics, but for DXC not those of a geometry shader's input.
        let is_vertex = matches!(ty, Type::Struct(_))
            && match role {
                StageRole::Vertices => !(self.dialect.is_dxc && self.profile.stage == Stage::Geometry),
                StageRole::Stream(_) | StageRole::MeshOutput => true,
                _ => false,
            };
        let (inherited, mut index) = variable
            .semantic
            .filter(|_| !is_vertex)
            .map_or((inherited, 0), |semantic| inherited.named(&self.symbols[semantic]));
        let mut port = StageVariable { variable: id, role, parts: Vec::new() };
        self.flatten(ty, inherited, &mut index, &mut port, groups)?;
        Ok(port)
    }

    /// `index` is the next semantic index under an inherited semantic.
    fn flatten(
        &mut self,
        ty: Type,
        inherited: Inherited<'a>,
        index: &mut u32,
        port: &mut StageVariable,
        groups: &mut Vec<ElementGroup>,
    ) -> Result {
        let types = &self.program.types;
        let (element, count) = types.innermost(ty);
        if types.footprint(ty).leaves as usize + port.parts.len() > MOST_ELEMENTS {
            return Err(self.messages.error(inherited.at, Error::TOO_MANY_SIGNATURE_ELEMENTS));
        }
        match element {
            _ if types.footprint(ty).leaves == 0 => {}
            Type::Numeric(numeric) => {
                let first = self.elements(inherited.side).len();
                let numeric = if self.vulkan.is_some() { locations::as_passed(numeric) } else { numeric };
                let declaration = self.vulkan.map(|_| locations::Declaration {
                    semantic: match inherited.spelling {
                        (spelling, first) if first == *index => spelling.to_owned(),
                        _ => format!("{}{index}", inherited.semantic.unwrap_or_default()),
                    },
                    attributes: inherited.attributes,
                    length: count,
                    matrix_rows: Some(numeric.stored().0).filter(|&rows| rows > 1),
                });
                let (builtin, first_index) = (self.vulkan_builtin(inherited)?, *index);
                for _ in 0..count.unwrap_or(1) {
                    let lanes = Numeric::lanes(numeric.base, numeric.stored().1 as usize);
                    let slots = (0..numeric.stored().0).map(|_| {
                        builtin.map_or_else(
                            || {
                                self.slot(
                                    lanes,
                                    inherited,
                                    first_index,
                                    std::mem::replace(index, index.saturating_add(1)),
                                )
                            },
                            Ok,
                        )
                    });
                    port.parts.push((numeric, slots.collect::<Result<_>>()?));
                }
                if self.vulkan.is_some() {
                    // A variable has one semantic, however many rows it has.
                    *index = first_index.saturating_add(1);
                }
                let rows = self.elements(inherited.side).len() - first;
                let is_array = count.is_some() || rows > 1;
                groups.extend((rows > 0).then_some(ElementGroup {
                    side: inherited.side,
                    first,
                    rows,
                    is_array,
                    field: first,
                    at: inherited.at,
                    declaration: declaration.unwrap_or_default(),
                }));
            }
            Type::Struct(id) if !types.is_interface(element) => {
                let start = groups.len();
                for _ in 0..count.unwrap_or(1) {
                    for field in &types[id].fields {
                        let mut modifiers = inherited.modifiers | field.modifiers;
                        if self.dialect.is_dxc && field.modifiers.intersects(Modifiers::INTERPOLATION) {
                            // In DXC a field's own interpolation takes the place of what it inherits.
                            modifiers = (inherited.modifiers - Modifiers::INTERPOLATION) | field.modifiers;
                        } else if (inherited.modifiers ^ field.modifiers).contains(Modifiers::NO_INTERPOLATION) {
                            let flat = if field.modifiers.contains(Modifiers::NO_INTERPOLATION) {
                                field.modifiers
                            } else {
                                inherited.modifiers
                            };
                            modifiers = (modifiers - Modifiers::INTERPOLATION) | flat;
                        }
                        let attributes = if self.program[field.attributes].is_empty() {
                            inherited.attributes
                        } else {
                            field.attributes
                        };
                        let inner = Inherited { modifiers, attributes, at: field.at, ..inherited };
                        if field.semantic.is_some() && inherited.semantic.is_some() {
                            self.messages.warn(inherited.at, Warning::SEMANTIC_OVERRIDES_FIELDS);
                        }
                        match field.semantic.filter(|_| inherited.semantic.is_none()) {
                            Some(semantic) => {
                                let (inner, mut first) = inner.named(&self.symbols[semantic]);
                                self.flatten(field.ty, inner, &mut first, port, groups)?;
                            }
                            None => self.flatten(field.ty, inner, index, port, groups)?,
                        }
                    }
                }
                let each = (groups.len() - start) / count.unwrap_or(1).max(1) as usize;
                (start + each..groups.len()).for_each(|index| groups[index].field = groups[index - each].field);
            }
            _ => return Err(self.messages.error(inherited.at, Error::OBJECT_IN_SIGNATURE)),
        }
        Ok(())
    }

    fn check_stage(&mut self, at: Position, ports: &[StageVariable]) -> Result {
        let Interface { properties, outputs, patch_constants, .. } = &mut *self.interface;
        let count =
            |elements: &[Element], value| elements.iter().filter(|element| element.system_value == value).count();
        let factors = match properties.domain {
            Domain::Isoline => (2, 0),
            Domain::Triangle => (3, 1),
            Domain::Quad => (4, 2),
        };
        let declared =
            (count(patch_constants, SystemValue::TessFactor), count(patch_constants, SystemValue::InsideTessFactor));
        let fault = match self.profile.stage {
            Stage::Geometry if std::mem::take(&mut properties.input_control_points) == 0 => {
                // DXC lets such a shader pass. It reads no vertex, so points serve.
                if self.dialect.is_dxc {
                    properties.input_primitive = InputPrimitive::Point;
                    return Ok(());
                }
                Error::MISSING_INPUT_PRIMITIVE
            }
            Stage::Hull
                if !self.dialect.is_dxc
                    && outputs.is_empty()
                    && !ports.iter().any(|port| port.role == StageRole::Vertices) =>
            {
                Error::MISSING_INPUT_PATCH
            }
            Stage::Hull | Stage::Domain
                if declared != factors && (self.profile.stage == Stage::Hull || declared != (0, 0)) =>
            {
                Error::MISMATCHED_TESS_FACTORS
            }
            Stage::Vertex
                if self.dialect.signatures.follows_direct3d9 && count(outputs, SystemValue::Position) == 0 =>
            {
                Error::MISSING_POSITION
            }
            _ => return Ok(()),
        };
        Err(self.messages.error(at, fault))
    }
}
