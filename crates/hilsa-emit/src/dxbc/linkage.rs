//! Interface calls and the tables behind them.

use hilsa_formats::interfaces::{self as format, Interfaces};
use hilsa_formats::sm4::{File, Instruction, Opcode, control};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{InstId, Linkage, Op, SlotRange};
use std::collections::BTreeMap;

use super::select::{Selection, indexed, register};
use crate::Result;
use crate::vec4::Operand;

/// The interface calls of a shader, gathered as they are encoded.
#[derive(Default)]
pub(super) struct Calls {
    /// Each table's body for each call site.
    pub tables: BTreeMap<u32, Vec<u32>>,
    /// By first slot: how many call sites an interface has, and whether one chooses its slot at run time.
    pub interfaces: BTreeMap<u32, (u32, bool)>,
    pub bodies: u32,
}

/// Each range with its first slot.
fn ranges(linkage: &Linkage) -> impl Iterator<Item = (u32, &SlotRange)> {
    linkage
        .slots
        .iter()
        .scan(0u32, |next, range| Some((std::mem::replace(next, next.saturating_add(range.length)), range)))
}

impl Selection<'_, '_> {
    /// The interface operand of the call that the switch at `id` stands for.
    pub(super) fn interface_call(&mut self, id: InstId) -> Result<Operand> {
        let function = self.function;
        let table = function.def(function.args(&function[id])[0]);
        let arms = function.insts()[id.index()..function[id].link().index()].iter();
        let mut labels = arms.filter(|arm| arm.op == Op::Case && arm.link() == id).flat_map(|arm| function.args(arm));
        let label = labels.next().and_then(|&label| function.constant_u32(label));
        let holds = |range: &SlotRange| range.tables.iter().any(|table| Some(table.1) == label);
        let found = ranges(&self.shader.module.interface.linkage).find(|(_, range)| holds(range));
        let (first, _) = found.filter(|_| table.op == Op::InterfaceTable).ok_or_else(|| {
            Diagnostic::unsupported("an interface is called, but the shader does not say which classes implement it")
        })?;
        let slot = function.args(table)[0];
        let mut operand = self.index(indexed(register(File::Interface, 0), first), first.wrapping_neg(), slot);
        if operand.relative[1].is_some() && (operand.values[1] as i32) < 0 {
            let slot = self.s.temp(1).with_lanes([0]);
            let index = operand.relative[1].map_or(slot, Operand::from);
            self.push(Opcode::IAdd.into(), Default::default(), &[slot, index, Operand::literal(&[operand.values[1]])]);
            (operand.values[1], operand.relative[1]) = (0, Some(self.s.slot(slot)));
        }
        Ok(operand)
    }
}

impl Calls {
    pub fn declarations(&self, linkage: &Linkage, out: &mut Vec<Instruction>) {
        let declare = |opcode, controls, words: &[u32]| Instruction::with(opcode, controls, &[], words);
        out.extend((0..self.bodies).map(|body| declare(Opcode::DclFunctionBody, 0, &[body])));
        for &(_, table) in linkage.slots.iter().flat_map(|range| &range.tables) {
            let bodies = self.tables.get(&table).map_or(&[][..], Vec::as_slice);
            out.push(declare(Opcode::DclFunctionTable, 0, &[&[table, bodies.len() as u32], bodies].concat()));
        }
        for (first, range) in ranges(linkage) {
            let (sites, is_indexed) = self.interfaces.get(&first).copied().unwrap_or_default();
            let mut words = vec![first, sites, range.length << 16 | range.tables.len() as u32];
            words.extend(range.tables.iter().map(|table| table.1));
            out.push(declare(Opcode::DclInterface, if is_indexed { control::DYNAMICALLY_INDEXED } else { 0 }, &words));
        }
    }
}

pub(super) fn interfaces(linkage: &Linkage) -> Interfaces<'_> {
    let register = |first: Option<u32>| first.map_or(u16::MAX, |first| first as u16);
    let classes = linkage.classes.iter().map(|class| format::ClassType {
        name: class.name.as_str().into(),
        stride: class.rows as u16,
        textures: class.textures as u16,
        samplers: class.samplers as u16,
    });
    let instances = linkage.instances.iter().map(|instance| format::ClassInstance {
        name: instance.name.as_str().into(),
        class: instance.class as u16,
        elements: instance.elements as u16,
        buffer: register(instance.place.map(|place| place.0)),
        offset: register(instance.place.map(|place| place.1)),
        texture: register(instance.first_texture),
        sampler: register(instance.first_sampler),
    });
    let slots = linkage.slots.iter().map(|range| {
        let (classes, tables) = range.tables.iter().map(|&(class, table)| (class as u16, table)).unzip();
        format::SlotRange { length: range.length, classes, tables }
    });
    Interfaces { classes: classes.collect(), instances: instances.collect(), slots: slots.collect() }
}
