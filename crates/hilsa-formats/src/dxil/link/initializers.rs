//! Giving static variables their first values.
//!
//! A shader starts by setting those of its own library. For the functions of another, it must call that one's initialisers.

use super::Linker;
use super::symbols::{Place, variable_behind};
use crate::dxil::assembly::{Body, Instruction, Ty, Val};
use crate::dxil::{CONSTRUCTORS, Opcode, ValueId, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

impl Linker<'_> {
    pub(super) fn initializers_of(&self, input: usize) -> Vec<Place> {
        let code = &self.inputs[input].code;
        let parts =
            |id: ValueId| if let ValueKind::Aggregate(parts) = code.value(id).kind { &code[parts] } else { &[] };
        let list =
            code.globals.iter().find(|it| code[it.name] == *CONSTRUCTORS.as_bytes()).and_then(|it| it.initializer);
        let function = |&part: &ValueId| match code.value(part).kind {
            ValueKind::Function(index) => Some(Place { input, index: index as usize }),
            _ => None,
        };
        list.into_iter().flat_map(parts).flat_map(|&record| parts(record)).filter_map(function).collect()
    }

    /// The static variables that a function names.
    pub(super) fn variables_of(&self, function: Place) -> impl Iterator<Item = Place> {
        let (code, source) = self.source(function);
        let blocks = &code.blocks[source.blocks.start as usize..source.blocks.end as usize];
        let operands = blocks.iter().cloned().flatten().flat_map(|at| &code[code.instructions[at as usize].operands]);
        let is_static = |&index: &usize| !code.globals[index].is_constant && code.globals[index].initializer.is_some();
        operands
            .filter_map(|&it| variable_behind(code, it))
            .filter(is_static)
            .map(move |index| Place { index, ..function })
    }

    /// Only those that a shader needs are called, since they may use resources that its root signature lacks.
    pub(super) fn call_initializers(&mut self, initializers: &[Val], bodies: &mut [Body]) {
        let numbers: FxHashMap<Val, usize> = self.functions.iter().map(|it| it.value).zip(0..).collect();
        let variables: Vec<FxHashSet<Place>> =
            self.functions.iter().map(|it| self.variables_of(it.source).collect()).collect();
        for entry in
            (0..bodies.len()).filter(|&it| self.functions[it].is_entry && !initializers.is_empty()).collect::<Vec<_>>()
        {
            let own = self.functions[entry].source.input;
            let mut foreign: Vec<usize> = initializers.iter().filter_map(|it| numbers.get(it).copied()).collect();
            foreign.retain(|&it| self.functions[it].source.input != own);
            let (mut pending, mut seen, mut used) = (vec![entry], FxHashSet::default(), FxHashSet::default());
            while let Some(next) = pending.pop() {
                used.extend(&variables[next]);
                pending.extend(
                    self.functions[next].callees.iter().filter_map(|it| numbers.get(it)).filter(|&&it| seen.insert(it)),
                );
                if pending.is_empty() {
                    pending.extend(foreign.iter().filter(|&&it| !variables[it].is_disjoint(&used) && seen.insert(it)));
                }
            }
            for initializer in foreign
                .into_iter()
                .filter(|it| seen.contains(it))
                .map(|it| self.functions[it].value)
                .collect::<Vec<_>>()
            {
                bodies[entry].push_to_prologue(Instruction::new(Opcode::Call, Ty::VOID), &[initializer]);
                self.functions[entry].callees.push(initializer);
            }
        }
    }
}
