//! Signatures from DXBC and SPIR-V, moved to where DXIL's rules allow them.
//!
//! Stages are translated apart, so each move depends only on what both sides of a link declare. A signature that
//! already follows the rules, as those packed for DXC do, stays as it is.

use crate::Result;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{CompactSort, ComponentType, Domain, Element, Interface, Stage, SystemValue};
use std::collections::{BTreeMap, BTreeSet};

const REGISTERS: u32 = 32;

/// The rank, first lane and number of each element in a register.
type Row = Vec<(u8, u8, usize)>;

pub(super) fn repack(interface: &mut Interface) -> Result {
    let stage = interface.stage;
    if matches!(stage, Stage::Hull | Stage::Domain) {
        let is_from_spirv = interface.properties.stated_modes.is_some();
        complete_factors(&mut interface.patch_constants, interface.properties.domain, is_from_spirv)?;
    }
    if stage == Stage::Mesh && end_of(&interface.outputs) + end_of(&interface.patch_constants) > REGISTERS {
        // A mesh links to its pixel shader by semantics, so its registers are free to move.
        [&mut interface.outputs, &mut interface.patch_constants].into_iter().for_each(|it| close_gaps(it));
    }
    for elements in [&mut interface.inputs, &mut interface.outputs, &mut interface.patch_constants] {
        order_lanes(elements, stage);
        rename_copies(elements)?;
    }
    Ok(())
}

fn end_of(elements: &[Element]) -> u32 {
    elements.iter().filter_map(|it| Some(it.register? + 1)).max().unwrap_or(0)
}

fn close_gaps(elements: &mut [Element]) {
    let used: BTreeSet<u32> = elements.iter().filter_map(|it| it.register).collect();
    for register in elements.iter_mut().filter_map(|it| it.register.as_mut()) {
        *register = used.range(..*register).count() as u32;
    }
}

pub(super) fn is_factor(element: &Element) -> bool {
    matches!(element.system_value, SystemValue::TessFactor | SystemValue::InsideTessFactor)
}

/// DXIL declares all of a domain's factors, each kind in one lane of registers that follow one another. SPIR-V has only
/// those that its code uses. Unless `needs_both`, a kind may be left out as a whole, as DXC allows.
fn complete_factors(elements: &mut Vec<Element>, domain: Domain, needs_both: bool) -> Result {
    let (edges, inside) = match domain {
        Domain::Isoline => (2, 0),
        Domain::Triangle => (3, 1),
        Domain::Quad => (4, 2),
    };
    let kinds = [
        (SystemValue::TessFactor, "SV_TessFactor", edges),
        (SystemValue::InsideTessFactor, "SV_InsideTessFactor", inside),
    ];
    let (mut starts, mut declared) = (BTreeSet::new(), 0);
    for (kind, name, count) in kinds {
        if !needs_both && elements.iter().all(|it| it.system_value != kind) {
            continue;
        }
        declared += usize::from(count > 0);
        for index in 0..count {
            if !elements.iter().any(|it| (it.system_value, it.semantic_index) == (kind, index)) {
                elements.push(Element::new(name, index, ComponentType::Float, 1).with_system_value(kind));
            }
        }
        let own = elements.iter().filter(|it| it.system_value == kind);
        if own.clone().count() != count as usize {
            return Err(Diagnostic::unsupported(format!("in DXIL this domain has {count} of {name}")));
        }
        starts.extend(
            own.map(|it| (name, it.register.and_then(|row| row.checked_sub(it.semantic_index)), it.first_lane)),
        );
    }
    if starts.iter().all(|it| it.1.is_some()) && starts.len() == declared {
        return Ok(());
    }
    let is_free = |row| elements.iter().all(|it| is_factor(it) || it.register != Some(row));
    let first = (0..=REGISTERS - edges - inside).rev().find(|&first| (first..first + edges + inside).all(is_free));
    let first = first.ok_or_else(|| Diagnostic::unsupported("the patch constants leave no room for DXIL's factors"))?;
    for element in elements.iter_mut().filter(|it| is_factor(it)) {
        let before = if element.system_value == SystemValue::TessFactor { 0 } else { edges };
        (element.register, element.first_lane) = (Some(first + before + element.semantic_index), 0);
    }
    Ok(())
}

/// Within a register DXIL has the program's own values, then system values, and then those that the pipeline generates.
/// FXC packs in any order.
fn order_lanes(elements: &mut [Element], stage: Stage) {
    let rank = |element: &Element| match element.system_value {
        SystemValue::None => 0,
        SystemValue::PrimitiveId | SystemValue::IsFrontFace if stage != Stage::Mesh => 2,
        _ => 1,
    };
    // By stream and register.
    let mut rows: BTreeMap<(u8, u32), Row> = BTreeMap::new();
    for (number, element) in elements.iter().enumerate().filter(|it| it.1.system_value != SystemValue::SampleIndex) {
        let Some(register) = element.register else { continue };
        rows.entry((element.stream, register)).or_default().push((rank(element), element.first_lane, number));
    }
    rows.values_mut().for_each(|row| row.compact_sort());
    let is_in_order = |row: &Row| row.is_sorted_by_key(|it| it.1);
    if rows.values().all(is_in_order) {
        return;
    }
    // The rows of an array may now lie in different lanes, so each is declared by itself.
    elements.iter_mut().for_each(|element| element.row = 0);
    for row in rows.values() {
        if is_in_order(row) && !row.iter().any(|it| is_factor(&elements[it.2])) {
            continue;
        }
        let mut next = 0;
        for &(.., number) in row {
            let element = &mut elements[number];
            element.first_lane = if is_factor(element) { 3 } else { next };
            next += element.lanes;
        }
    }
}

/// SPIR-V may pass a system value twice: as a built-in, and at a location. DXIL wants each semantic once.
fn rename_copies(elements: &mut [Element]) -> Result {
    for number in 0..elements.len() {
        let own = &elements[number];
        let is_namesake = |&(place, other): &(usize, &Element)| {
            (other.semantic_index, other.stream) == (own.semantic_index, own.stream)
                && place != number
                && other.semantic.eq_ignore_ascii_case(&own.semantic)
        };
        let Some((_, other)) = elements.iter().enumerate().find(is_namesake) else { continue };
        match [own, other].map(|it| it.system_value == SystemValue::None) {
            [true, false] => elements[number].semantic.insert_str(0, "COPY_"),
            [false, true] => {}
            _ => {
                let name = own.semantic_name();
                return Err(
                    Diagnostic::unsupported(format!("a signature of DXIL cannot have '{name}' twice")).about(&name)
                );
            }
        }
    }
    Ok(())
}
