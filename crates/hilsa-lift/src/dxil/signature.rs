//! Signatures, and the operations that read and write their elements.

use super::{Lifter, text};
use crate::Result;
use hilsa_formats::dxil::Node;
use hilsa_ir::{
    Builtin, ComponentType, Element, Hint, Inst, Interpolation, InterpolationPoint, Op, Operand, Scalar, Stage,
    SystemValue,
};

const REGISTERS: u32 = 32;
/// Four streams, each with every lane of every register, and then some that have no register.
const MAX_ELEMENTS: usize = 544;

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Inputs,
    Outputs,
    PatchConstants,
}

/// By table, for each of DXIL's elements, the IR's for its rows.
#[derive(Default)]
pub(super) struct Signatures([Vec<std::ops::Range<u32>>; 3]);

fn system_value(kind: u32) -> SystemValue {
    use SystemValue::*;
    match kind {
        1 => VertexId,
        2 => InstanceId,
        3 => Position,
        4 => RenderTargetArrayIndex,
        5 => ViewportArrayIndex,
        6 => ClipDistance,
        7 => CullDistance,
        10 => PrimitiveId,
        12 => SampleIndex,
        13 => IsFrontFace,
        14 => Coverage,
        16 => Target,
        17 => Depth,
        18 => DepthLessEqual,
        19 => DepthGreaterEqual,
        20 => StencilRef,
        25 => TessFactor,
        26 => InsideTessFactor,
        28 => Barycentrics,
        29 => ShadingRate,
        30 => CullPrimitive,
        _ => None,
    }
}

fn most_lanes(system_value: SystemValue) -> u32 {
    use SystemValue::*;
    match system_value {
        None | Position | ClipDistance | CullDistance | Target => 4,
        Barycentrics => 3,
        _ => 1,
    }
}

impl Lifter<'_> {
    fn elements(&mut self, table: Table) -> &mut Vec<Element> {
        let interface = &mut self.module.interface;
        match table {
            Table::Inputs => &mut interface.inputs,
            Table::Outputs => &mut interface.outputs,
            Table::PatchConstants => &mut interface.patch_constants,
        }
    }

    pub fn declare_signatures(&mut self, signatures: Node) -> Result<()> {
        for (list, table) in signatures.items().zip([Table::Inputs, Table::Outputs, Table::PatchConstants]) {
            for node in list.items() {
                let (element, rows) = self.read_element(node)?;
                self.spend(element.semantic.len() * rows as usize)?;
                let first = self.elements(table).len() as u32;
                self.ensure((first as usize) < MAX_ELEMENTS, "a signature has too many elements")?;
                self.signatures.0[table as usize].push(first..first + rows);
                self.elements(table).extend(std::iter::repeat_n(element, rows as usize).zip(0..).map(
                    |(element, row)| {
                        let register = element.register.map(|first| first + row);
                        element
                            .with_semantic_index(node.item(4).item(row as usize).u32().unwrap_or(0))
                            .with_register(register)
                    },
                ));
            }
        }
        Ok(())
    }

    fn read_element(&self, node: Node) -> Result<(Element, u32)> {
        let field = |index| node.item(index).u32().unwrap_or(0);
        let (wide, narrow) = match field(2) {
            1 | 5 => (ComponentType::Uint, None),
            2 => (ComponentType::Int, Some(ComponentType::Int16)),
            3 => (ComponentType::Uint, Some(ComponentType::Uint16)),
            4 => (ComponentType::Int, None),
            8 | 11 | 12 => (ComponentType::Float, Some(ComponentType::Float16)),
            9 | 13 | 14 => (ComponentType::Float, None),
            code => return self.malformed(format!("a signature cannot hold numbers of type {code}")),
        };
        let (system_value, rows, lanes) = (system_value(field(3)), field(6), field(7));
        let register = Some(field(8)).filter(|&row| row != u32::MAX);
        let (first_lane, stream) = (register.map_or(0, |_| field(9)), node.item(10).tagged(0).u32().unwrap_or(0));
        let fits = (1..=REGISTERS).contains(&rows) && register.unwrap_or(0) <= REGISTERS - rows && stream < 4;
        self.ensure(
            fits && (1..=most_lanes(system_value)).contains(&lanes) && first_lane <= 4 - lanes,
            "a signature element is out of range",
        )?;
        let component_type = narrow.filter(|_| self.has_native_16_bit).unwrap_or(wide);
        let element = Element::new(text(node.item(1).text()), 0, component_type, lanes as u8)
            .with_system_value(system_value)
            .with_min_precision(narrow.is_some() && !self.has_native_16_bit)
            .with_register(register)
            .with_first_lane(first_lane as u8)
            .with_interpolation(match field(5) {
                1 => Interpolation::Flat,
                4 | 5 | 7 => Interpolation::NoPerspective,
                _ => Interpolation::Perspective,
            })
            .with_interpolation_point(match field(5) {
                3 | 5 => InterpolationPoint::Centroid,
                6 | 7 => InterpolationPoint::Sample,
                _ => InterpolationPoint::Center,
            })
            .with_stream(stream as u8);
        Ok((element, rows))
    }

    /// The first three arguments: the elements that the row may be, the row if it is not known, and the lane.
    fn rows(&mut self, table: Table) -> Result<(std::ops::Range<u32>, Option<Operand>, usize)> {
        let Some(rows) = self.signatures.0[table as usize].get(self.known(0)? as usize).cloned() else {
            return self.malformed("an operation names a signature element that is not declared");
        };
        let (row, lane) = (self.u32(1)?, self.known(2)? as usize);
        let lanes = self.elements(table)[rows.start as usize].lanes;
        self.ensure(lane < lanes.into(), "an operation names a lane that its signature element lacks")?;
        Ok(match self.b.function().constant_u32(row) {
            Some(row) => {
                let start = rows.start.saturating_add(row).min(rows.end);
                (start..rows.end.min(start + 1), None, lane)
            }
            None => (rows, Some(row), lane),
        })
    }

    pub fn load_element(&mut self, op: Op, extra: &[Operand]) -> Result<Operand> {
        let stage = self.module.interface.stage;
        let (table, is_allowed) = match op {
            Op::LoadOutput => (Table::Outputs, stage == Stage::Hull),
            Op::LoadPatch => (Table::PatchConstants, stage == Stage::Domain),
            Op::LoadInput => (Table::Inputs, true),
            _ => (Table::Inputs, stage == Stage::Pixel),
        };
        if !is_allowed {
            return self.unsupported(format_args!("`{}` in the {stage:?} stage", op.name()));
        }
        let ((rows, row, lane), scalar) = (self.rows(table)?, self.result_type()?.scalar());
        let mut chosen = None;
        for (index, number) in rows.zip(0..) {
            let element = &self.elements(table)[index as usize];
            let (ty, is_signed) = (element.ty(), element.component_type.is_signed_int());
            let value = self.b.emit(Inst::new(op, ty).with_imm(index), extra).lane(lane);
            let value = self.adapted(value, scalar, is_signed)?;
            chosen = Some(row.zip(chosen).map_or(value, |(row, others)| {
                let is_this = self.b.binary_int(Op::IEq, row, number);
                self.b.select(is_this, value, others)
            }));
        }
        Ok(chosen.unwrap_or_else(|| self.b.zero(scalar.vector(1))))
    }

    pub fn load_input(&mut self) -> Result<Operand> {
        let has_vertices = matches!(self.module.interface.stage, Stage::Hull | Stage::Domain | Stage::Geometry);
        let vertex = if has_vertices { self.u32(3)? } else { Operand::NONE };
        self.load_element(Op::LoadInput, &[vertex])
    }

    pub fn store_element(&mut self, op: Op) -> Result<()> {
        let stage = self.module.interface.stage;
        let (table, is_allowed) = match op {
            Op::StoreOutput => (Table::Outputs, stage != Stage::Mesh),
            Op::StorePatch => (Table::PatchConstants, stage == Stage::Hull),
            Op::StoreVertex => (Table::Outputs, stage == Stage::Mesh),
            _ => (Table::PatchConstants, stage == Stage::Mesh),
        };
        self.ensure(is_allowed, "an output is written in a way that this stage lacks")?;
        let (rows, row, lane) = self.rows(table)?;
        let Some(component) = self.elements(table).get(rows.start as usize).map(|element| element.component_type)
        else {
            return Ok(());
        };
        let mut value = self.scalar_as(3, component.scalar(), component.is_signed_int())?;
        // FXC writes this limit into the code, and DXC leaves it to the driver.
        let is_factor = matches!(
            self.elements(table)[rows.start as usize].system_value,
            SystemValue::TessFactor | SystemValue::InsideTessFactor
        );
        if let Some(most) =
            self.module.interface.properties.max_tess_factor.filter(|_| is_factor && component == ComponentType::Float)
        {
            value = self.b.binary_float(Op::FMin, value, most.into());
        }
        let arguments = [value, if stage == Stage::Mesh { self.u32(4)? } else { Operand::NONE }];
        let arguments = &arguments[..1 + usize::from(stage == Stage::Mesh)];
        let Some(row) = row else {
            rows.for_each(|index| self.b.store(op, index, 1 << lane, arguments));
            return Ok(());
        };
        self.b.begin_switch(row, Hint::None);
        for (index, number) in rows.zip(0..) {
            self.b.begin_case(&[number], false);
            self.b.store(op, index, 1 << lane, arguments);
        }
        self.b.end();
        Ok(())
    }

    pub fn pass_control_points(&mut self) -> Result<()> {
        self.ensure(self.module.interface.stage == Stage::Hull, "the entry point has no function")?;
        let (interface, point) = (&self.module.interface, self.b.builtin(Builtin::OutputControlPointId));
        for (output, index) in interface.outputs.iter().zip(0..) {
            let place = |element: &Element| (element.register, element.first_lane, element.ty());
            if let Some(input) = interface.inputs.iter().position(|input| place(input) == place(output)) {
                let value = self.b.emit(Inst::new(Op::LoadInput, output.ty()).with_imm(input as u32), &[point]);
                self.b.store(Op::StoreOutput, index, output.ty().lane_mask(), &[value]);
            }
        }
        Ok(())
    }

    pub fn evaluate_snapped(&mut self) -> Result<Operand> {
        let offset = self.vector(3, 2, Scalar::U32)?;
        self.load_element(Op::EvalSnapped, &[offset])
    }
}
