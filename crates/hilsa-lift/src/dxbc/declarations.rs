//! Declarations of stage settings and storage.

use hilsa_formats::sm4::{self, Instruction, Opcode, Primitive, TessDomain, TessOutput, TessPartitioning, control};
use hilsa_ir::CompactSort;
use hilsa_ir::diagnostic::Code;
use hilsa_ir::*;

use super::Lifter;
use super::resources::Declared;
use crate::Result;

/// Of all indexable temporaries together, and of the immediate constant buffer.
const MAX_ROWS: u32 = 4096;

#[derive(Default)]
pub(super) struct Storage {
    pub resources: Vec<Declared>,
    pub immediate_constants: Option<ArrayId>,
    indexable_temps: Vec<(u32, ArrayId)>,
    /// Each function table's number and its body for each call site.
    tables: Vec<(u32, Vec<u32>)>,
    /// Each interface's first slot and its tables.
    interfaces: Vec<(u32, Vec<u32>)>,
}

fn find<T>(entries: &[(u32, T)], id: u32) -> Option<&T> {
    entries.iter().find(|entry| entry.0 == id).map(|entry| &entry.1)
}

impl Storage {
    pub fn indexable_temp(&self, id: u32) -> Option<ArrayId> {
        find(&self.indexable_temps, id).copied()
    }

    pub fn enter_phase(&mut self) {
        self.indexable_temps.clear();
    }

    pub fn forget_handles(&mut self) {
        self.resources.iter_mut().for_each(|declared| declared.handle = Operand::NONE);
    }

    /// Each table that an interface may have, with the body that it runs at a call site.
    pub fn call_targets(&self, interface: u32, site: u32) -> Option<Vec<(u32, u32)>> {
        let mut tables = find(&self.interfaces, interface)?.clone();
        tables.compact_sort();
        tables.dedup();
        tables.into_iter().map(|table| Some((table, *find(&self.tables, table)?.get(site as usize)?))).collect()
    }
}

impl Lifter<'_> {
    pub(super) fn declare(&mut self, inst: &Instruction) -> Result<()> {
        use Opcode::*;
        let words = &inst.words[..];
        match inst.opcode {
            DclInput | DclInputSgv | DclInputSiv | DclInputPs | DclInputPsSgv | DclInputPsSiv | DclOutput
            | DclOutputSgv | DclOutputSiv => self.declare_varying(inst)?,
            DclIndexRange => self.declare_index_range(inst)?,
            DclStream => self.varyings.stream = self.stream_of(&inst.operands[0])?,
            DclResource
            | DclResourceRaw
            | DclResourceStructured
            | DclUavTyped
            | DclUavRaw
            | DclUavStructured
            | DclConstantBuffer
            | DclSampler
            | DclSharedRaw
            | DclSharedStructured => self.declare_resource(inst)?,
            DclIndexableTemp => {
                let (length, lanes) = (words[1], words[2] as usize);
                if !(1..=MAX_ROWS).contains(&length) || !(1..=4).contains(&lanes) {
                    return Err(self.error("an indexable temporary has 1 to 4096 registers of 1 to 4 components"));
                }
                let array = self.module.add_array(Array { element: Scalar::U32.vector(lanes), length, contents: None });
                self.storage.indexable_temps.push((words[0], array));
            }
            CustomData if inst.is_custom(control::IMMEDIATE_CONSTANT_BUFFER) => self.immediate_constants(words),
            CustomData if inst.is_custom(control::MESSAGE) => {
                self.warn(Code::UNSUPPORTED, "`printf` and `errorf` print nothing");
            }
            DclFunctionTable => self.storage.tables.push((words[0], words[2..][..words[1] as usize].to_vec())),
            DclInterface => {
                let slots = &mut self.module.interface.interface_slots;
                *slots = words[0].saturating_add(words[2] >> 16).max(*slots);
                if *slots > 253 {
                    return Err(self.error("there are 253 interface slots"));
                }
                self.storage.interfaces.push((words[0], words[3..][..words[2] as usize & 0xffff].to_vec()));
            }
            DclForkInstances | DclJoinInstances => self.flow.instance_count = words[0],
            opcode => set_property(&mut self.module.interface.properties, inst)
                .ok_or_else(|| self.error(format!("`{}` has a value that is out of range", opcode.name())))?,
        }
        Ok(())
    }

    fn immediate_constants(&mut self, words: &[u32]) {
        let row = |row: &[u32; 4]| Constant::from_fn(Type::U32X4, |lane| row[lane].into());
        let mut rows: Vec<Constant> = words.as_chunks().0.iter().map(row).collect();
        if rows.is_empty() {
            rows.push(Constant::zero(Type::U32X4));
        }
        let array = Array { element: Type::U32X4, length: rows.len() as u32, contents: Some(rows) };
        self.storage.immediate_constants = Some(self.module.add_array(array));
    }

    /// Refuses a shader that leaves out a declaration that its stage cannot do without.
    pub(super) fn check_properties(&self) -> Result<()> {
        let Interface { stage, properties, .. } = &self.module.interface;
        let missing = match stage {
            Stage::Compute if properties.thread_group == [0; 3] => Opcode::DclThreadGroup,
            Stage::Hull if properties.input_control_points == 0 => Opcode::DclInputControlPoints,
            _ => return Ok(()),
        };
        Err(self.error(format!("the shader lacks `{}`", missing.name())))
    }
}

fn set_property(properties: &mut Properties, inst: &Instruction) -> Option<()> {
    let word = inst.words.first().copied().unwrap_or(0);
    let within = |value: u32, limit: u32| (value <= limit).then_some(value);
    match inst.opcode {
        Opcode::DclGlobalFlags => {
            properties.ieee_strict = !inst.has(control::REFACTORING_ALLOWED);
            properties.early_depth_stencil = inst.has(control::EARLY_DEPTH_STENCIL);
        }
        Opcode::DclThreadGroup => {
            properties.thread_group = *inst.words.first_chunk()?;
            let threads = properties.thread_group.iter().try_fold(1u32, |product, &side| product.checked_mul(side))?;
            within(threads.checked_sub(1)?, 1023)?;
        }
        Opcode::DclMaxOutputVertices => properties.max_output_vertices = within(word, 1024)?,
        Opcode::DclGsInstances => properties.instances = Some(within(word, 32)?.max(1)),
        Opcode::DclInputControlPoints => properties.input_control_points = within(inst.field(6), 32)?,
        Opcode::DclOutputControlPoints => properties.output_control_points = within(inst.field(6), 32)?,
        Opcode::DclMaxTessFactor => properties.max_tess_factor = Some(f32::from_bits(word)),
        Opcode::DclInputPrimitive => properties.input_primitive = input_primitive(inst.field(6))?,
        Opcode::DclOutputTopology => {
            properties.output_topology = match sm4::Topology::from_code(inst.field(7))? {
                sm4::Topology::Undefined | sm4::Topology::PointList => Topology::Points,
                sm4::Topology::LineStrip => Topology::Lines,
                sm4::Topology::TriangleStrip => Topology::Triangles,
            };
        }
        Opcode::DclTessDomain => {
            properties.domain = match TessDomain::from_code(inst.field(2))? {
                TessDomain::Isoline => Domain::Isoline,
                TessDomain::Triangle => Domain::Triangle,
                TessDomain::Quad => Domain::Quad,
            };
        }
        Opcode::DclTessPartitioning => {
            properties.partitioning = match TessPartitioning::from_code(inst.field(3))? {
                TessPartitioning::Integer => Partitioning::Integer,
                TessPartitioning::Pow2 => Partitioning::Pow2,
                TessPartitioning::FractionalOdd => Partitioning::FractionalOdd,
                TessPartitioning::FractionalEven => Partitioning::FractionalEven,
            };
        }
        Opcode::DclTessOutput => {
            properties.tessellator_output = match TessOutput::from_code(inst.field(3))? {
                TessOutput::Point => TessellatorOutput::Point,
                TessOutput::Line => TessellatorOutput::Line,
                TessOutput::TriangleCw => TessellatorOutput::TriangleClockwise,
                TessOutput::TriangleCcw => TessellatorOutput::TriangleCounterClockwise,
            };
        }
        _ => {}
    }
    Some(())
}

fn input_primitive(code: u32) -> Option<InputPrimitive> {
    Some(match Primitive::from_code(code) {
        Some(Primitive::Undefined) => return None,
        Some(Primitive::Point) => InputPrimitive::Point,
        Some(Primitive::Line) => InputPrimitive::Line,
        Some(Primitive::Triangle) => InputPrimitive::Triangle,
        Some(Primitive::LineAdjacency) => InputPrimitive::LineAdjacency,
        Some(Primitive::TriangleAdjacency) => InputPrimitive::TriangleAdjacency,
        None => InputPrimitive::Patch(code.checked_sub(Primitive::PATCH_BASE).filter(|&points| points <= 32)? as u8),
    })
}
