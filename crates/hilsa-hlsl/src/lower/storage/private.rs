//! An invocation's own storage.
//!
//! A variable is a row of columns, one for each leaf of its type with the arrays taken away. So `s[i].v[j]` is element
//! `i * length + j` of the column for `v`, and a column that is indexed at run time is one array of the IR.

use super::mesh::MeshColumn;
use super::path::{AccessPath, Offset, Root};
use crate::diagnostics::Result;
use crate::lower::Value;
use crate::lower::emitter::Emitter;
use crate::types::{Type, Types};
use hilsa_ir::{Array, ArrayId, Constant, Inst, InstId, Local, Op, Operand, ResourceId};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug)]
pub(in crate::lower) enum Column {
    Locals {
        first: Local,
        length: u32,
    },
    Array(ArrayId),
    /// A uniform object, or an array of them.
    Resource {
        id: ResourceId,
        is_array: bool,
    },
    /// Objects of the class instance at an interface slot, from register `first` on.
    Bound {
        template: ResourceId,
        first: Operand,
    },
    /// A uniform interface: the slot of its first element.
    Slots(u32),
    /// A mesh shader's output, by its place in [`PrivateMemory::mesh_columns`].
    Mesh(u32),
    /// Numbers that are in a constant buffer instead, or an object that shaders cannot use.
    Absent,
}

/// What the last write to a local stored, and where in the control flow it was.
#[derive(Clone, Copy, Default)]
struct LastWrite {
    lanes: [Operand; 4],
    /// The number of the arm (a branch, a case or a loop's body) that it was in, and how many arms were open.
    arm: u32,
    depth: u32,
    /// The lanes that any write so far has given a defined value.
    defined: u8,
    /// The site of the variable that it is a part of, if that started without a value; otherwise 0.
    site: u32,
    /// How many arms were open where it was declared.
    declared_depth: u32,
}

/// A local that has only ever held elements of one array of resources. A resource cannot pass through the end of a
/// branch, but its index can.
#[derive(Clone, Copy)]
struct DescriptorLocal {
    array: ResourceId,
    index: Local,
    is_non_uniform: bool,
}

/// The IR's locals and arrays, and what is known of their contents at the current point.
#[derive(Default)]
pub(in crate::lower) struct PrivateMemory {
    pub columns: Vec<Column>,
    pub(super) mesh_columns: Vec<MeshColumn>,
    written: Vec<LastWrite>,
    /// By the local that holds a resource; `None` once it has held any other.
    descriptors: FxHashMap<u32, Option<DescriptorLocal>>,
    /// The open arms, innermost last: a number for each, and how many arms were open inside the innermost loop.
    arms: Vec<(u32, u32)>,
    arm_count: u32,
    /// The values that `NonUniformResourceIndex` has been given.
    pub non_uniform: FxHashSet<InstId>,
    /// The inputs that have been copied to arrays, by array and element.
    pub inputs: FxHashMap<(u32, u32), Operand>,
}

/// How storage will be accessed.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::lower) enum AccessPattern {
    /// Only at constant indices.
    Direct,
    /// Perhaps at indices that are known only at run time.
    Indexed,
    /// As `Indexed`, and it holds constants.
    Table,
}

/// Calls `visit` with each column's leaf type and length.
pub(in crate::lower) fn for_each_column(
    types: &Types,
    ty: Type,
    length: u32,
    visit: &mut impl FnMut(Type, u32) -> Result,
) -> Result {
    match ty {
        _ if types.footprint(ty).columns == 0 => Ok(()),
        Type::Numeric(numeric) => visit(numeric.row().into(), length * u32::from(numeric.rows)),
        Type::Array(id) => for_each_column(types, types[id].element, length.saturating_mul(types[id].length), visit),
        Type::Struct(id) if !types.is_interface(ty) => {
            types[id].fields.iter().try_for_each(|field| for_each_column(types, field.ty, length, visit))
        }
        _ => visit(ty, length),
    }
}
impl PrivateMemory {
    pub fn enter_arm(&mut self, is_loop: bool) {
        self.arm_count += 1;
        let loop_depth = if is_loop { self.arms.len() as u32 + 1 } else { self.loop_depth() };
        self.arms.push((self.arm_count, loop_depth));
    }

    pub fn leave_arm(&mut self) {
        self.arms.pop();
    }

    fn loop_depth(&self) -> u32 {
        self.arms.last().map_or(0, |arm| arm.1)
    }

    fn arm_at(&self, depth: u32) -> Option<u32> {
        depth.checked_sub(1).map_or(Some(0), |index| self.arms.get(index as usize).map(|arm| arm.0))
    }

    /// The lanes that are sure to be in a local now.
    fn known(&self, local: u32) -> [Operand; 4] {
        let written = &self.written[local as usize];
        let dominates = self.arm_at(written.depth) == Some(written.arm) && written.depth >= self.loop_depth();
        if dominates { written.lanes } else { [Operand::NONE; 4] }
    }

    /// Storage with no value yet. `is_indexed` if it may be indexed at run time.
    pub fn allocate(&mut self, code: &mut Emitter, ty: Type, is_indexed: bool) -> Result<AccessPath> {
        self.allocate_for(code, ty, if is_indexed { AccessPattern::Indexed } else { AccessPattern::Direct })
    }

    pub fn allocate_for(&mut self, code: &mut Emitter, ty: Type, purpose: AccessPattern) -> Result<AccessPath> {
        let column = self.columns.len() as u32;
        for_each_column(&code.program.types, ty, 1, &mut |leaf, length| {
            code.spend(length as usize)?;
            let element = code.leaf_type(leaf);
            let is_array = element != hilsa_ir::Type::HANDLE
                && (purpose == AccessPattern::Table || purpose == AccessPattern::Indexed && length > 1);
            let column = if is_array {
                let contents =
                    (purpose == AccessPattern::Table).then(|| vec![Constant::zero(element); length as usize]);
                Column::Array(code.module.add_array(Array { element, length, contents }))
            } else {
                let first = Local { index: code.module.locals.len() as u32, ty: element };
                code.module.locals.extend((0..length).map(|_| element));
                self.written.resize(
                    code.module.locals.len(),
                    LastWrite { declared_depth: self.arms.len() as u32, ..LastWrite::default() },
                );
                Column::Locals { first, length }
            };
            self.columns.push(column);
            Ok(())
        })?;
        Ok(AccessPath { column, ..AccessPath::new(Root::PrivateMemory, ty) })
    }

    /// As [`Self::allocate`], for storage that will not be written whole at once. In a loop it would otherwise seem to
    /// carry a value from turn to turn.
    pub fn allocate_undefined(&mut self, code: &mut Emitter, ty: Type, is_indexed: bool) -> Result<AccessPath> {
        let first = code.module.locals.len();
        let path = self.allocate(code, ty, is_indexed)?;
        for index in (first..code.module.locals.len()).filter(|_| !self.arms.is_empty()) {
            let local = Local { index: index as u32, ty: code.module.locals[index] };
            let zero = code.builder.zero(local.ty);
            code.builder.set(local, zero);
        }
        Ok(path)
    }

    /// As [`Self::allocate`], for a variable without an initial value, which `site` stands for.
    pub fn allocate_unset(&mut self, code: &mut Emitter, ty: Type, is_indexed: bool, site: u32) -> Result<AccessPath> {
        let first = code.module.locals.len();
        let path = self.allocate(code, ty, is_indexed)?;
        for index in first..code.module.locals.len() {
            let local = Local { index: index as u32, ty: code.module.locals[index] };
            let nothing = code.unset(local.ty, site);
            code.builder.set(local, nothing);
            self.written[index].site = site;
        }
        code.spend(code.module.locals.len() - first).map(|()| path)
    }

    pub fn read_column(&mut self, code: &mut Emitter, column: u32, index: Offset) -> Operand {
        match self.columns[column as usize] {
            Column::Locals { first, .. } if index.varying.is_none() => {
                self.read_local(code, Local { index: first.index + index.fixed, ..first })
            }
            Column::Locals { first, length } => {
                let all: Value = (0..length)
                    .map(|number| self.read_local(code, Local { index: first.index + number, ..first }))
                    .collect();
                let index = code.offset_value(index);
                code.choose(&all, index)
            }
            Column::Array(id) => {
                let array = &code.module.arrays[id.0 as usize];
                let (element, contents) = (array.element, array.contents.as_ref().filter(|_| index.varying.is_none()));
                if let Some(&constant) = contents.and_then(|contents| contents.get(index.fixed as usize)) {
                    return code.builder.constant(constant);
                }
                let index = code.offset_value(index);
                code.builder.array_load(id, element, index)
            }
            Column::Resource { id, is_array } => {
                let is_non_uniform = index.varying.is_some() && self.is_non_uniform(code, index.varying);
                let index = if is_array { code.offset_value(index) } else { Operand::NONE };
                code.builder.handle(&code.module.interface, id, index, is_non_uniform)
            }
            Column::Bound { template, first } => {
                let index = code.offset_value(index);
                let register = code.builder.binary(Op::IAdd, first, index);
                code.builder.emit(Inst::new(Op::SlotHandle, hilsa_ir::Type::HANDLE).with_imm(template.0), &[register])
            }
            Column::Slots(first) => code.offset_value(Offset { fixed: first + index.fixed, ..index }),
            Column::Mesh(number) => self.mesh_columns[number as usize].read(code),
            Column::Absent => code.builder.zero(hilsa_ir::Type::HANDLE),
        }
    }

    /// `value` has one lane for each in `mask`.
    pub fn write_column(&mut self, code: &mut Emitter, column: u32, index: Offset, mask: u8, value: Operand) {
        match self.columns[column as usize] {
            Column::Locals { first, .. } if index.varying.is_none() => {
                self.write_local(code, Local { index: first.index + index.fixed, ..first }, mask, value);
            }
            Column::Locals { first, length } => {
                let index = code.offset_value(index);
                for number in 0..length {
                    let local = Local { index: first.index + number, ..first };
                    let (is_it, old) =
                        (code.builder.binary_int(Op::IEq, index, number.into()), self.read_local(code, local));
                    let value = code.builder.select(is_it, value, old.masked(mask));
                    self.write_local(code, local, mask, value);
                }
            }
            Column::Array(id) => {
                match (&mut code.module.arrays[id.0 as usize].contents, code.builder.function().constant(value)) {
                    (Some(contents), Some(constant)) => contents[index.fixed as usize] = constant,
                    _ => {
                        if code.builder.function().def(value).op == Op::LoadInput && index.varying.is_none() {
                            self.inputs.insert((id.0, index.fixed), value);
                        }
                        let index = code.offset_value(index);
                        code.builder.array_store(id, index, mask, value);
                    }
                }
            }
            Column::Mesh(number) => self.mesh_columns[number as usize].write(code, index, mask, value),
            _ => {}
        }
    }

    /// Gives the value last stored, where that is certain. So lowering sees constants, and the passes have less to do.
    fn read_local(&mut self, code: &mut Emitter, local: Local) -> Operand {
        let known = &self.known(local.index)[..local.ty.lanes()];
        // In a loop that it outlives, a write that is yet to be lowered may come first.
        let knows_all_writes = self.loop_depth() <= self.written[local.index as usize].declared_depth;
        if known[0].is_none()
            && knows_all_writes
            && let Some(&Some(DescriptorLocal { array, index, is_non_uniform })) = self.descriptors.get(&local.index)
        {
            let index = code.builder.get(index);
            return code.builder.handle(&code.module.interface, array, index, is_non_uniform);
        }
        let value = if known.contains(&Operand::NONE) { code.builder.get(local) } else { code.join(known) };
        let LastWrite { defined, site, .. } = self.written[local.index as usize];
        if site == 0 || defined == local.ty.lane_mask() || self.loop_depth() > 0 {
            return value;
        }
        // A site of its own lets a message point to this use.
        let site = code.sites.again(site, code.at);
        let nothing = code.unset(local.ty, site);
        let pick = |lane: usize| if defined >> lane & 1 != 0 { value } else { nothing }.lane(lane);
        code.join(&(0..local.ty.lanes()).map(pick).collect::<Value>())
    }

    fn write_local(&mut self, code: &mut Emitter, local: Local, mask: u8, value: Operand) {
        if !code.builder.is_reachable() {
            return;
        }
        code.builder.set_lanes(local, mask, value);
        if local.ty == hilsa_ir::Type::HANDLE && self.is_defined(code, value) {
            self.track_descriptor(code, local, value);
        }
        let depth = self.arms.len() as u32;
        let arm = self.arm_at(depth).unwrap_or(0);
        let mut written =
            LastWrite { lanes: self.known(local.index), arm, depth, ..self.written[local.index as usize] };
        if written.site != 0 && written.defined == 0 && depth > 0 {
            code.sites.relocate(written.site, code.at);
        }
        for (source, lane) in (0..4).filter(|lane| mask >> lane & 1 != 0).enumerate() {
            written.lanes[lane] = value.lane(source);
            written.defined |= u8::from(self.is_defined(code, value.lane(source))) << lane;
        }
        self.written[local.index as usize] = written;
    }

    fn track_descriptor(&mut self, code: &mut Emitter, local: Local, value: Operand) {
        let tracked = match (code.as_descriptor(value), self.descriptors.get(&local.index).copied()) {
            (Some((array, index, is_non_uniform)), None) => {
                let own = Local { index: code.module.locals.len() as u32, ty: hilsa_ir::Type::U32 };
                code.module.locals.push(own.ty);
                self.written.resize(code.module.locals.len(), LastWrite::default());
                Some((DescriptorLocal { array, index: own, is_non_uniform }, index))
            }
            (Some((array, index, is_non_uniform)), Some(Some(old))) if old.array == array => {
                Some((DescriptorLocal { is_non_uniform: old.is_non_uniform || is_non_uniform, ..old }, index))
            }
            _ => None,
        };
        if let Some((descriptor, index)) = tracked {
            code.builder.set(descriptor.index, index);
        }
        self.descriptors.insert(local.index, tracked.map(|it| it.0));
    }

    /// False for a lane of a variable that nothing can have written yet.
    pub fn is_defined(&self, code: &Emitter, lane: Operand) -> bool {
        let function = code.builder.function();
        let lane = function.lane_source(lane);
        let def = function.def(lane);
        if function.unset_site(lane).is_some() {
            return false;
        }
        def.op != Op::LocalGet
            || self.loop_depth() > 0
            || self.written[def.imm as usize].defined >> lane.source_lane(0) & 1 != 0
    }

    /// Where a lane comes from, taking a variable to hold what was last written to it in the source's order.
    pub fn origin(&self, code: &Emitter, mut lane: Operand) -> Operand {
        const MOST_COPIES: usize = 64;
        let function = code.builder.function();
        for _ in 0..MOST_COPIES {
            lane = function.lane_source(lane);
            let def = function.def(lane);
            let copied = match def.op {
                Op::LocalGet => self.written[def.imm as usize].lanes[lane.source_lane(0)].get(),
                Op::Precise => Some(lane.over(function.args(def)[0])),
                _ => None,
            };
            let Some(copied) = copied else { break };
            lane = copied;
        }
        lane
    }

    /// Whether an index is worked out from a value that `NonUniformResourceIndex` has seen.
    pub fn is_non_uniform(&self, code: &Emitter, index: Operand) -> bool {
        const MOST_VISITS: usize = 256;
        let function = code.builder.function();
        let mut pending = Value::from_elem(index, usize::from(!self.non_uniform.is_empty()));
        for _ in 0..MOST_VISITS {
            let Some(value) = pending.pop() else { return false };
            let def = function.def(value);
            // What a variable holds is not known here, and the mark does no harm.
            if self.non_uniform.contains(&value.inst()) || matches!(def.op, Op::LocalGet | Op::ArrayLoad) {
                return true;
            }
            pending.extend(function.args(def).iter().copied().filter(|arg| arg.is_some()));
        }
        true
    }
}
