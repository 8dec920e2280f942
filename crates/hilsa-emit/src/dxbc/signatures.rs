//! Which lanes of the inputs and outputs are used, and the signature chunks that say so.

use hilsa_formats::signature::{self as format, SignatureKind};
use hilsa_formats::sm4::{File, Opcode};
use hilsa_ir::{CompactSort, ComponentType, Domain, Element, Interface, Module, Op, Stage, SystemValue};
use std::collections::BTreeMap;

use super::{Phase, varyings};

/// The components that a phase reads, by file and register.
pub(super) type Reads = BTreeMap<(File, u32), u8>;

pub(super) struct Usage {
    /// Of the main program or control-point phase, and of the patch-constant phase.
    pub reads: [Reads; 2],
    /// By element, the components of its register that are written.
    pub outputs: Vec<u8>,
    pub patch_constants: Vec<u8>,
    /// A bit for each stream that is given a vertex, and for each that is given a vertex or cut.
    emitted_streams: u8,
    pub named_streams: u8,
    passes_through: bool,
}

/// In a swizzle, the components that do not matter repeat one that does.
fn reads(phase: &Phase) -> Reads {
    use File::*;
    let mut reads = Reads::new();
    for operand in phase.code.iter().filter(|inst| inst.opcode != Opcode::Label).flat_map(|inst| &inst.operands) {
        let is_numbered = matches!(operand.file, Input | InputControlPoint | OutputControlPoint | PatchConstant);
        if is_numbered
            || operand.index_count == 0 && !operand.is_immediate() && !matches!(operand.file, Null | Rasterizer)
        {
            let last = usize::from(operand.index_count.max(1)) - 1;
            let first = operand.values[last];
            let reached =
                phase.index_ranges.iter().filter(|it| it.file == operand.file && operand.relative[last].is_some());
            let registers = reached.map(|it| it.registers()).find(|it| it.contains(&first));
            for register in registers.unwrap_or(first..first + 1) {
                *reads.entry((operand.file, register)).or_default() |= operand.components.mask();
            }
        }
    }
    reads
}

impl Usage {
    pub fn new(module: &Module, main: Option<&Phase>, patch: Option<&Phase>) -> Self {
        let written = |op, elements: &[Element]| {
            let mut masks = vec![0; elements.len()];
            for store in module.functions.iter().flat_map(|function| function.insts()).filter(|inst| inst.op == op) {
                masks[store.imm as usize] |= store.mask << elements[store.imm as usize].first_lane;
            }
            masks
        };
        let streams = |op| {
            let insts = module.function(module.entry).insts().iter();
            insts.filter(|inst| inst.op == op).fold(0, |mask, inst| mask | 1 << (inst.imm & 3))
        };
        let is_geometry = module.interface.stage == Stage::Geometry;
        let (emitted_streams, cut_streams) =
            if is_geometry { (streams(Op::EmitVertex), streams(Op::CutStrip)) } else { (1, 0) };
        Self {
            emitted_streams,
            named_streams: emitted_streams | cut_streams,
            reads: [main, patch].map(|phase| phase.map(reads).unwrap_or_default()),
            outputs: written(Op::StoreOutput, &module.interface.outputs),
            patch_constants: written(Op::StorePatch, &module.interface.patch_constants),
            passes_through: main.is_none(),
        }
    }

    /// The components of an element that any phase reads through one of `files`.
    fn read(&self, element: &Element, files: &[File]) -> u8 {
        let special = varyings::special_file(element).map(|file| [file]);
        let files = special.as_ref().map_or(files, |file| file);
        let keys = files.iter().map(|&file| (file, element.register.unwrap_or(0)));
        let masks = keys.flat_map(|key| self.reads.iter().filter_map(move |reads| reads.get(&key)));
        masks.fold(0, |all, mask| all | mask) & element.register_mask()
    }

    pub fn signature<'a>(&self, interface: &'a Interface, kind: SignatureKind) -> Vec<format::Element<'a>> {
        let elements = match kind {
            SignatureKind::Input => &interface.inputs,
            SignatureKind::Output => &interface.outputs,
            SignatureKind::PatchConstant => &interface.patch_constants,
        };
        let describe = |(index, element): (usize, &'a Element)| {
            let unwritten = |mask: u8| if element.register.is_some() || mask != 0 { !mask & 15 } else { 15 };
            let usage_mask = match kind {
                SignatureKind::Input if self.passes_through && element.register.is_some() => element.register_mask(),
                SignatureKind::Input => self.read(element, &[File::Input, File::InputControlPoint]),
                SignatureKind::Output if self.passes_through => unwritten(element.register_mask()),
                SignatureKind::Output => unwritten(self.outputs[index]),
                _ if interface.stage == Stage::Domain => self.read(element, &[File::PatchConstant]),
                _ => unwritten(self.patch_constants[index]),
            };
            let is_pixel_output = interface.stage == Stage::Pixel && kind == SignatureKind::Output;
            format::Element {
                name: &element.semantic,
                index: element.semantic_index,
                system_value: if is_pixel_output {
                    format::SystemValue::None
                } else {
                    system_value(element, interface)
                },
                component_type: match element.component_type {
                    ComponentType::Int => format::ComponentType::I32,
                    ComponentType::Uint => format::ComponentType::U32,
                    _ => format::ComponentType::F32,
                },
                register: element.register.unwrap_or(format::Element::NO_REGISTER),
                mask: element.register_mask(),
                usage_mask,
                padding: 0,
                stream: element.stream.into(),
                precision: varyings::precision(element),
            }
        };
        let is_listed = |it: &Element| kind != SignatureKind::Output || self.emitted_streams >> it.stream & 1 != 0;
        let mut stored: Vec<_> = elements.iter().enumerate().filter(|it| is_listed(it.1)).map(describe).collect();
        stored.compact_sort_by_key(|element| (element.stream, element.register, element.mask.trailing_zeros()));
        stored
    }
}

fn system_value(element: &Element, interface: &Interface) -> format::SystemValue {
    use format::SystemValue::*;
    match (element.system_value, interface.properties.domain) {
        (SystemValue::Position, _) => Position,
        (SystemValue::ClipDistance, _) => ClipDistance,
        (SystemValue::CullDistance, _) => CullDistance,
        (SystemValue::RenderTargetArrayIndex, _) => RenderTargetArrayIndex,
        (SystemValue::ViewportArrayIndex, _) => ViewportArrayIndex,
        (SystemValue::VertexId, _) => VertexId,
        (SystemValue::InstanceId, _) => InstanceId,
        (SystemValue::PrimitiveId, _) => PrimitiveId,
        (SystemValue::IsFrontFace, _) => IsFrontFace,
        (SystemValue::SampleIndex, _) => SampleIndex,
        (SystemValue::TessFactor, Domain::Quad) => QuadEdgeTessFactor,
        (SystemValue::TessFactor, Domain::Triangle) => TriEdgeTessFactor,
        (SystemValue::TessFactor, Domain::Isoline) if element.semantic_index == 0 => LineDensityTessFactor,
        (SystemValue::TessFactor, Domain::Isoline) => LineDetailTessFactor,
        (SystemValue::InsideTessFactor, Domain::Quad) => QuadInsideTessFactor,
        (SystemValue::InsideTessFactor, _) => TriInsideTessFactor,
        _ => None,
    }
}
