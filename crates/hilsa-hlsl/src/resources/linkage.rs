//! Interface slots, and the classes that can fill them.

use super::describe::describe;
use super::registers_in;
use crate::ast::{Program, StorageClass, VariableId};
use crate::symbol::Symbols;
use crate::types::{Packing, StructId, Type};
use hilsa_ir::{ClassType, CompactSort, Hint, Inst, Interface, Module, Op, ResourceClass, SlotRange, Variable};
use rustc_hash::FxHashMap;

/// The slots of one uniform interface.
struct InterfaceRange {
    variable: VariableId,
    first: u32,
    length: u32,
    /// Each class that fits, and its function table.
    tables: Vec<(StructId, u32)>,
    is_touched: bool,
}

#[derive(Default)]
pub(crate) struct InterfaceSlots {
    ranges: Vec<InterfaceRange>,
    /// The entry point's, among which there may be interfaces.
    parameters: Vec<VariableId>,
    /// Once the ranges have their final order: how many of them, from the first, the code calls through.
    called: Option<usize>,
}

/// Each uniform interface, with its type and length.
fn interfaces<'a>(
    program: &'a Program,
    parameters: &'a [VariableId],
) -> impl Iterator<Item = (VariableId, StructId, u32)> {
    program.globals.iter().chain(parameters).filter_map(|&id| {
        match (program[id].storage, program.types.innermost(program[id].ty)) {
            (StorageClass::Uniform(_) | StorageClass::Parameter, (ty @ Type::Struct(interface), count))
                if program.types.is_interface(ty) =>
            {
                Some((id, interface, count.unwrap_or(1)))
            }
            _ => None,
        }
    })
}

impl InterfaceSlots {
    /// Slots for a first try, in the order of the declarations.
    pub fn new(program: &Program, parameters: &[VariableId]) -> Self {
        Self::of(program, parameters, interfaces(program, parameters).filter(|entry| program[entry.0].is_referenced))
    }

    fn of(
        program: &Program,
        parameters: &[VariableId],
        order: impl Iterator<Item = (VariableId, StructId, u32)>,
    ) -> Self {
        let (mut ranges, mut first, mut table) = (Vec::new(), 0, 0);
        for (variable, interface, length) in order {
            let mut classes: Vec<StructId> = program
                .types
                .structs()
                .filter(|entry| entry.1.interfaces.contains(&interface))
                .map(|entry| entry.0)
                .collect();
            classes.reverse();
            let tables: Vec<_> = classes.into_iter().zip(table..).collect();
            table += tables.len() as u32;
            ranges.push(InterfaceRange { variable, first, length, tables, is_touched: false });
            first += length;
        }
        Self { ranges, parameters: parameters.to_vec(), called: None }
    }

    /// Notes that the code uses an interface, and gives its first slot.
    pub fn touch(&mut self, variable: VariableId) -> Option<u32> {
        let range = self.ranges.iter_mut().find(|range| range.variable == variable)?;
        range.is_touched = true;
        Some(range.first)
    }

    pub fn tables(&self, slot: u32) -> Option<Vec<(StructId, u32)>> {
        self.ranges.iter().rfind(|range| range.first <= slot).map(|range| range.tables.clone())
    }

    pub fn are_final(&self) -> bool {
        self.called.is_some() || self.ranges.is_empty()
    }

    /// The slots as FXC orders them: by the first call through each in `module`, which was made with these.
    pub fn in_order_of_calls(&self, program: &Program, module: &Module) -> InterfaceSlots {
        let mut first_calls: FxHashMap<u32, usize> = FxHashMap::default();
        for function in &module.functions {
            let is_call = |inst: &&Inst| inst.op == Op::Case && function[inst.link()].hint() == Hint::InterfaceCall;
            for &table in function.insts().iter().filter(is_call).flat_map(|arm| function.args(arm)) {
                let count = first_calls.len();
                first_calls.entry(function.constant_u32(table).unwrap_or(0)).or_insert(count);
            }
        }
        let first_call =
            |range: &InterfaceRange| range.tables.iter().filter_map(|it| first_calls.get(&it.1).copied()).min();
        let touched = self.ranges.iter().filter(|range| range.is_touched);
        let ranks: FxHashMap<_, _> = touched.map(|range| (range.variable, first_call(range))).collect();
        let mut order: Vec<_> = interfaces(program, &self.parameters).filter(|it| ranks.contains_key(&it.0)).collect();
        order.compact_sort_by_key(|entry| ranks[&entry.0].unwrap_or(usize::MAX));
        InterfaceSlots {
            called: Some(ranks.values().flatten().count()),
            ..Self::of(program, &self.parameters, order.into_iter())
        }
    }

    /// An interface that only dead code calls takes no slot.
    pub fn drop_uncalled(&mut self) {
        self.ranges.truncate(self.called.unwrap_or(0));
    }

    pub(super) fn classes(&self) -> Vec<StructId> {
        let mut classes = Vec::new();
        for &(class, _) in self.ranges.iter().flat_map(|range| &range.tables) {
            if !classes.contains(&class) {
                classes.push(class);
            }
        }
        classes
    }

    /// The uniforms that can be bound to a slot, each with the number of its class.
    pub fn instances(&self, program: &Program) -> Vec<(VariableId, u32)> {
        let classes = self.classes();
        let class_of = |id: VariableId| {
            classes.iter().position(|&class| program.types.innermost(program[id].ty).0 == Type::Struct(class))
        };
        let uniforms = program.buffers.iter().filter(|_| !classes.is_empty()).flat_map(|buffer| &buffer.members);
        uniforms.filter_map(|&id| Some((id, class_of(id)? as u32))).collect()
    }

    /// Fills in all of the linkage but its instances.
    pub(super) fn describe(&self, program: &Program, symbols: &Symbols, interface: &mut Interface) {
        let Some(last) = self.ranges.last() else { return };
        let (types, classes, linkage) = (&program.types, self.classes(), &mut interface.linkage);
        interface.interface_slots = last.first + last.length;
        let variable = |(id, _, length): (VariableId, StructId, u32)| {
            let first = self.ranges.iter().find(|range| range.variable == id).map(|range| range.first);
            let (name, ty) = (
                symbols[program[id].name].to_owned(),
                describe(program, symbols, program[id].ty, program[id].type_name, Packing::Rows),
            );
            Variable::new(name, first.unwrap_or(u32::MAX), first.map_or(0, |_| length), ty).with_used(first.is_some())
        };
        linkage.variables = interfaces(program, &self.parameters).map(variable).collect();
        let class = |&id: &StructId| ClassType {
            name: types.name(Type::Struct(id), symbols),
            rows: types.size(Type::Struct(id), Packing::Rows).div_ceil(16),
            textures: registers_in(types, Type::Struct(id), ResourceClass::Srv),
            samplers: registers_in(types, Type::Struct(id), ResourceClass::Sampler),
        };
        linkage.classes = classes.iter().map(class).collect();
        let number = |&(class, table): &(StructId, u32)| {
            (classes.iter().position(|&known| known == class).unwrap_or(0) as u32, table)
        };
        linkage.slots = self
            .ranges
            .iter()
            .map(|range| SlotRange { length: range.length, tables: range.tables.iter().map(number).collect() })
            .collect();
    }
}
