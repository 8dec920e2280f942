//! Arrays that only hold a run of input registers. Code can index those where they are.

use hilsa_formats::sm4::File;
use hilsa_ir::{Element, Function, Inst, InstId, Interface, Module, Op, Operand, Stage, SystemValue};

/// Registers that are indexed at run time.
#[derive(Clone, Copy)]
pub(super) struct IndexRange<'a> {
    pub array: u32,
    pub file: File,
    pub first: &'a Element,
    pub length: u32,
    pub vertex: Operand,
}

impl IndexRange<'_> {
    pub fn registers(&self) -> std::ops::Range<u32> {
        let first = self.first.register.unwrap_or(0);
        first..first + self.length
    }
}

/// The file and the signature that a load reads.
pub(super) fn source(interface: &Interface, op: Op, is_patch_phase: bool) -> Option<(File, &[Element])> {
    Some(match op {
        Op::LoadInput if is_patch_phase || interface.stage == Stage::Domain => {
            (File::InputControlPoint, &interface.inputs)
        }
        Op::LoadInput => (File::Input, &interface.inputs),
        Op::LoadOutput => (File::OutputControlPoint, &interface.outputs),
        Op::LoadPatch => (File::PatchConstant, &interface.patch_constants),
        _ => return None,
    })
}

pub(super) fn find<'a>(module: &'a Module, function: &Function, is_patch_phase: bool) -> Vec<IndexRange<'a>> {
    let mut accesses = vec![Vec::new(); module.arrays.len()];
    for (id, inst) in function.iter().filter(|(_, inst)| matches!(inst.op, Op::ArrayLoad | Op::ArrayStore)) {
        accesses[inst.imm as usize].push(id);
    }
    let mut ranges: Vec<IndexRange> = Vec::new();
    for (array, accesses) in (0..).zip(&accesses) {
        let Some(range) = of_array(module, function, array, accesses, is_patch_phase) else { continue };
        let clashes = |other: &IndexRange| {
            let (a, b) = (range.registers(), other.registers());
            other.file == range.file && a != b && a.start < b.end && b.start < a.end
        };
        if !ranges.iter().any(clashes) {
            ranges.push(range);
        }
    }
    ranges
}

fn of_array<'a>(
    module: &'a Module,
    function: &Function,
    array: u32,
    accesses: &[InstId],
    is_patch_phase: bool,
) -> Option<IndexRange<'a>> {
    let (length, ty) = (module.arrays[array as usize].length, module.arrays[array as usize].element);
    let (stores, loads) = accesses.split_at_checked(length as usize)?;
    let loaded = |store: &Inst| {
        let value = function.args(store).get(1).filter(|_| store.mask == ty.lane_mask())?;
        Some(function.def(*value)).filter(|load| value.is_in_order() && load.ty == ty)
    };
    let first_load = loaded(&function[*stores.first()?])?;
    let (file, elements) = source(&module.interface, first_load.op, is_patch_phase)?;
    let first = &elements[first_load.imm as usize];
    let vertex = function.args(first_load).first().copied().unwrap_or_default();
    let range = IndexRange { array, file, first, length, vertex };
    let fills = |(index, &store): (u32, &InstId)| {
        let load = loaded(&function[store])
            .filter(|load| load.op == first_load.op && function.args(load) == function.args(first_load));
        function.constant_u32(function.args(&function[store])[0]) == Some(index)
            && load.is_some_and(|load| elements[load.imm as usize].register == first.register.map(|it| it + index))
    };
    // Direct3D wants all registers of a range declared alike, so nothing else in them may be declared.
    let shape = |it: &Element| (it.register_mask(), it.interpolation, it.interpolation_point, it.min_precision);
    let is_declared = |index: u32| {
        let reads = |inst: &Inst| {
            inst.imm == index
                && (inst.op == first_load.op || matches!(inst.op, Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped))
        };
        module.interface.stage == Stage::Geometry || function.insts().iter().any(reads)
    };
    let is_inside = |it: &Element| it.register.is_some_and(|it| range.registers().contains(&it));
    let mut inside = (0..).zip(elements).filter(|&(index, it)| is_inside(it) && is_declared(index)).map(|it| it.1);
    (first.register.is_some()
        && (0..).zip(stores).all(fills)
        && loads.iter().all(|&load| function[load].op == Op::ArrayLoad)
        && inside.all(|it| it.system_value == SystemValue::None && shape(it) == shape(first))
        && stays_in_arm(function, stores[0], *accesses.last()?))
    .then_some(range)
}

/// Whether the arm that holds `first` is still open at `last`, so that the vertex is still the one that was copied.
fn stays_in_arm(function: &Function, first: InstId, last: InstId) -> bool {
    let ends_arm = |inst: &Inst| matches!(inst.op, Op::Else | Op::Case | Op::End) && inst.link() < first;
    !function.insts()[first.index()..last.index()].iter().any(ends_arm)
}
