//! An invocation's own storage.
//!
//! A variable is a row of columns, one for each leaf of its type with the arrays taken away. So `s[i].v[j]` is element
//! `i * length + j` of the column for `v`, and a column that is indexed at run time is one array of the IR.

use super::places::{Offset, Place, Root};
use super::{Lowerer, Value};
use crate::source::Result;
use crate::types::{ObjectKind, Type};
use hilsa_ir::{Array, ArrayId, Constant, Inst, Local, Op, Operand, ResourceId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub(super) enum Column {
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
    /// Numbers that are in a constant buffer instead, or an object that shaders cannot use.
    Absent,
}

/// What the last write to a local left there.
#[derive(Clone, Copy, Default)]
struct Written {
    lanes: [Operand; 4],
    /// The arm that it was in, and how many were open.
    arm: u32,
    depth: u32,
    /// The lanes that any write so far has given a defined value.
    defined: u8,
    /// The site of the variable that it is a part of, if that started without a value; otherwise 0.
    site: u32,
}

#[derive(Default)]
pub(super) struct Private {
    pub columns: Vec<Column>,
    written: Vec<Written>,
    /// The open arms, innermost last: a number for each, and how many arms were open inside the innermost loop.
    arms: Vec<(u32, u32)>,
    arm_count: u32,
    /// Constant values that have been made indexable, by their first leaf.
    tables: FxHashMap<(u32, Type), Place>,
    /// The inputs that have been copied to arrays, by array and element.
    pub inputs: FxHashMap<(u32, u32), Operand>,
}

impl Private {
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

    /// Forgets what belongs to one function of the module.
    pub fn forget_values(&mut self) {
        self.tables.clear();
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Direct,
    Indexed,
    Table,
}

impl Lowerer<'_> {
    pub(super) fn leaf_type(&self, leaf: Type) -> hilsa_ir::Type {
        match (leaf, self.program.types.object_kind(leaf)) {
            (Type::Numeric(numeric), _) => numeric.row_type(),
            (Type::Struct(_), _) | (_, Some(ObjectKind::Stream(_))) => hilsa_ir::Type::U32,
            _ => hilsa_ir::Type::HANDLE,
        }
    }

    /// Calls `visit` with each column's leaf type and length.
    pub(super) fn for_each_column(
        &mut self,
        ty: Type,
        length: u32,
        visit: &mut impl FnMut(&mut Self, Type, u32) -> Result,
    ) -> Result {
        let types = &self.program.types;
        match ty {
            _ if types.extent(ty).columns == 0 => Ok(()),
            Type::Numeric(numeric) => visit(self, numeric.row().into(), length * u32::from(numeric.rows)),
            Type::Array(id) => self.for_each_column(types[id].element, length.saturating_mul(types[id].length), visit),
            Type::Struct(id) if !types.is_interface(ty) => {
                types[id].fields.iter().try_for_each(|field| self.for_each_column(field.ty, length, visit))
            }
            _ => visit(self, ty, length),
        }
    }

    /// Storage with no value yet. `is_indexed` if it may be indexed at run time.
    pub(super) fn allocate(&mut self, ty: Type, is_indexed: bool) -> Result<Place> {
        self.allocate_for(ty, if is_indexed { Use::Indexed } else { Use::Direct })
    }

    fn allocate_for(&mut self, ty: Type, purpose: Use) -> Result<Place> {
        let column = self.private.columns.len() as u32;
        self.for_each_column(ty, 1, &mut |this, leaf, length| {
            this.spend(length as usize)?;
            let element = this.leaf_type(leaf);
            let is_array =
                element != hilsa_ir::Type::HANDLE && (purpose == Use::Table || purpose == Use::Indexed && length > 1);
            let column = if is_array {
                let contents = (purpose == Use::Table).then(|| vec![Constant::zero(element); length as usize]);
                Column::Array(this.module.add_array(Array { element, length, contents }))
            } else {
                let first = Local { index: this.module.locals.len() as u32, ty: element };
                this.module.locals.extend((0..length).map(|_| element));
                this.private.written.resize(this.module.locals.len(), Written::default());
                Column::Locals { first, length }
            };
            this.private.columns.push(column);
            Ok(())
        })?;
        Ok(Place { column, ..Place::new(Root::Private, ty) })
    }

    /// As [`Self::allocate`], for storage that will not be written whole at once. In a loop it would otherwise seem to
    /// carry a value from turn to turn.
    pub(super) fn allocate_undefined(&mut self, ty: Type, is_indexed: bool) -> Result<Place> {
        let first = self.module.locals.len();
        let place = self.allocate(ty, is_indexed)?;
        for index in (first..self.module.locals.len()).filter(|_| !self.private.arms.is_empty()) {
            let local = Local { index: index as u32, ty: self.module.locals[index] };
            let zero = self.builder.zero(local.ty);
            self.builder.set(local, zero);
        }
        Ok(place)
    }

    /// As [`Self::allocate`], for a variable without an initial value, which `site` stands for.
    pub(super) fn allocate_unset(&mut self, ty: Type, is_indexed: bool, site: u32) -> Result<Place> {
        let first = self.module.locals.len();
        let place = self.allocate(ty, is_indexed)?;
        for index in first..self.module.locals.len() {
            let local = Local { index: index as u32, ty: self.module.locals[index] };
            let nothing = self.unset(local.ty, site);
            self.builder.set(local, nothing);
            self.private.written[index].site = site;
        }
        self.spend(self.module.locals.len() - first).map(|()| place)
    }

    /// A copy of a value that can be indexed at run time.
    pub(super) fn indexable(&mut self, place: Place) -> Result<Place> {
        let key = (place.offset.fixed, place.ty);
        if let Some(&table) = self.private.tables.get(&key) {
            return Ok(table);
        }
        let value = self.load(place)?;
        let is_table =
            self.program.types.extent(place.ty).objects == 0 && value.iter().all(|&leaf| self.is_constant(leaf));
        let copy =
            Place { is_fixed: true, ..self.allocate_for(place.ty, if is_table { Use::Table } else { Use::Indexed })? };
        self.store(copy, &value)?;
        if is_table {
            self.private.tables.insert(key, copy);
        }
        Ok(copy)
    }

    pub(super) fn read_column(&mut self, column: u32, index: Offset) -> Operand {
        match self.private.columns[column as usize] {
            Column::Locals { first, .. } if index.varying.is_none() => {
                self.read_local(Local { index: first.index + index.fixed, ..first })
            }
            Column::Locals { first, length } => {
                let all: Value =
                    (0..length).map(|number| self.read_local(Local { index: first.index + number, ..first })).collect();
                let index = self.offset_value(index);
                self.choose(&all, index)
            }
            Column::Array(id) => {
                let array = &self.module.arrays[id.0 as usize];
                let (element, contents) = (array.element, array.contents.as_ref().filter(|_| index.varying.is_none()));
                if let Some(&constant) = contents.and_then(|contents| contents.get(index.fixed as usize)) {
                    return self.builder.constant(constant);
                }
                let index = self.offset_value(index);
                self.builder.array_load(id, element, index)
            }
            Column::Resource { id, is_array } => {
                let is_non_uniform = index.varying.is_some() && self.is_non_uniform(index.varying);
                let index = if is_array { self.offset_value(index) } else { Operand::NONE };
                self.builder.handle(&self.module.interface, id, index, is_non_uniform)
            }
            Column::Bound { template, first } => {
                let index = self.offset_value(index);
                let register = self.builder.binary(Op::IAdd, first, index);
                self.builder.emit(Inst::new(Op::SlotHandle, hilsa_ir::Type::HANDLE).with_imm(template.0), &[register])
            }
            Column::Slots(first) => self.offset_value(Offset { fixed: first + index.fixed, ..index }),
            Column::Absent => self.builder.zero(hilsa_ir::Type::HANDLE),
        }
    }

    /// `value` has one lane for each in `mask`.
    pub(super) fn write_column(&mut self, column: u32, index: Offset, mask: u8, value: Operand) {
        match self.private.columns[column as usize] {
            Column::Locals { first, .. } if index.varying.is_none() => {
                self.write_local(Local { index: first.index + index.fixed, ..first }, mask, value);
            }
            Column::Locals { first, length } => {
                let index = self.offset_value(index);
                for number in 0..length {
                    let local = Local { index: first.index + number, ..first };
                    let (is_it, old) = (self.builder.binary_int(Op::IEq, index, number.into()), self.read_local(local));
                    let value = self.builder.select(is_it, value, old.masked(mask));
                    self.write_local(local, mask, value);
                }
            }
            Column::Array(id) => {
                match (&mut self.module.arrays[id.0 as usize].contents, self.builder.function().constant(value)) {
                    (Some(contents), Some(constant)) => contents[index.fixed as usize] = constant,
                    _ => {
                        if self.builder.function().def(value).op == Op::LoadInput && index.varying.is_none() {
                            self.private.inputs.insert((id.0, index.fixed), value);
                        }
                        let index = self.offset_value(index);
                        self.builder.array_store(id, index, mask, value);
                    }
                }
            }
            _ => {}
        }
    }

    /// Passing on what was last written lets constants be seen here, and leaves the passes less to do.
    fn read_local(&mut self, local: Local) -> Operand {
        let known = &self.private.known(local.index)[..local.ty.lanes()];
        let value = if known.contains(&Operand::NONE) { self.builder.get(local) } else { self.join(known) };
        let Written { defined, site, .. } = self.private.written[local.index as usize];
        if site == 0 || defined == local.ty.lane_mask() || self.private.loop_depth() > 0 {
            return value;
        }
        // A site of its own lets a message point to this use.
        let site = self.needs.sites.again(site, self.at);
        let nothing = self.unset(local.ty, site);
        let pick = |lane: usize| if defined >> lane & 1 != 0 { value } else { nothing }.lane(lane);
        self.join(&(0..local.ty.lanes()).map(pick).collect::<Value>())
    }

    fn write_local(&mut self, local: Local, mask: u8, value: Operand) {
        if !self.builder.is_reachable() {
            return;
        }
        self.builder.set_lanes(local, mask, value);
        let depth = self.private.arms.len() as u32;
        let arm = self.private.arm_at(depth).unwrap_or(0);
        let mut written = Written {
            lanes: self.private.known(local.index),
            arm,
            depth,
            ..self.private.written[local.index as usize]
        };
        if written.site != 0 && written.defined == 0 && depth > 0 {
            self.needs.sites.relocate(written.site, self.at);
        }
        for (source, lane) in (0..4).filter(|lane| mask >> lane & 1 != 0).enumerate() {
            written.lanes[lane] = value.lane(source);
            written.defined |= u8::from(self.is_defined(value.lane(source))) << lane;
        }
        self.private.written[local.index as usize] = written;
    }

    /// False for a lane of a variable that nothing can have written yet.
    pub(super) fn is_defined(&self, lane: Operand) -> bool {
        let function = self.builder.function();
        let lane = function.lane_source(lane);
        let def = function.def(lane);
        if function.unset_site(lane).is_some() {
            return false;
        }
        def.op != Op::LocalGet
            || self.private.loop_depth() > 0
            || self.private.written[def.imm as usize].defined >> lane.source_lane(0) & 1 != 0
    }

    /// Where a lane comes from, taking a variable to hold what was last written to it in the source's order.
    pub(super) fn origin(&self, mut lane: Operand) -> Operand {
        const MOST_COPIES: usize = 64;
        let function = self.builder.function();
        for _ in 0..MOST_COPIES {
            lane = function.lane_source(lane);
            let def = function.def(lane);
            let copied = match def.op {
                Op::LocalGet => self.private.written[def.imm as usize].lanes[lane.source_lane(0)].get(),
                Op::Precise => Some(lane.over(function.args(def)[0])),
                _ => None,
            };
            let Some(copied) = copied else { break };
            lane = copied;
        }
        lane
    }
}
