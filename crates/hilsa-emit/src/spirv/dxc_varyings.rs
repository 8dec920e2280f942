//! Declaring inputs and outputs as DXC does: one variable of the source's own type for each declaration.

use super::locations::Locations;
use super::varyings::{Located, Slot, Table};
use super::writer::Id;
use ::spirv::{Capability, Decoration, Op as Spv, StorageClass};
use hilsa_ir::{Element, Stage, VulkanVarying};

impl Locations<'_, '_> {
    /// The slot of an element that has a location.
    pub fn dxc_slot(&mut self, table: Table, index: usize, varying: &VulkanVarying) -> Slot {
        let (elements, first) = (self.body.elements(table), index - varying.position as usize);
        let (element, rows) = (&elements[index], varying.rows.unwrap_or(1));
        let mut slot = self.new_slot(table, index, element.lanes.into());
        (slot.ty, slot.is_signed) = (element.ty(), element.component_type.is_signed_int());
        slot.within = [varying.length.map(|_| varying.position / rows), varying.rows.map(|_| varying.position % rows)];
        let count = (rows * varying.length.unwrap_or(1)) as usize;
        let is_read_at_vertex = |&input: &u32| (first..first + count).contains(&(input as usize));
        let vertices = match (table, self.body.module.interface.stage) {
            (Table::Inputs, Stage::Pixel) => {
                self.body.usage.per_vertex_inputs.iter().any(is_read_at_vertex).then_some(3)
            }
            _ => self.vertices(table, index),
        };
        slot.is_per_vertex = vertices.is_some();
        let known = self.located.iter().find(|known| (known.table, known.first_element) == (table, first));
        slot.variable = known.map(|known| known.variable).unwrap_or_else(|| {
            let ty = self.type_of_variable(&slot, varying, vertices);
            let variable = self.body.w.variable(slot.class, ty, None);
            self.decorate_variable(table, &elements[first], &Slot { variable, ..slot }, varying);
            let location = elements[first + count - 1].register.unwrap_or(0);
            self.located.push(Located { table, location, variable, first_element: first });
            variable
        });
        slot
    }

    fn type_of_variable(&mut self, slot: &Slot, varying: &VulkanVarying, vertices: Option<u32>) -> Id {
        let w = &mut self.body.w;
        if slot.ty.scalar().bits() == 16 {
            w.require_promoted(Capability::StorageInputOutput16, "SPV_KHR_16bit_storage", 3);
        }
        let vector = w.signed_type(slot.ty, slot.is_signed);
        let element = match varying.rows {
            Some(rows) if slot.ty.scalar().is_float() => w.plain_type(Spv::TypeMatrix, &[vector, rows]),
            Some(rows) => w.array(vector, Some(rows), 0),
            None => vector,
        };
        [varying.length, vertices].into_iter().flatten().fold(element, |inner, length| w.array(inner, Some(length), 0))
    }

    /// `element` is the variable's first.
    fn decorate_variable(&mut self, table: Table, element: &Element, slot: &Slot, varying: &VulkanVarying) {
        let (w, location) = (&mut self.body.w, element.register.unwrap_or(0));
        let side = if slot.class == StorageClass::Input { "in" } else { "out" };
        w.name(slot.variable, &format!("{side}.var.{}", varying.semantic));
        w.decorate(slot.variable, Decoration::Location, &[location]);
        if element.first_lane != 0 {
            w.decorate(slot.variable, Decoration::Component, &[element.first_lane.into()]);
        }
        varying.blend_index.into_iter().for_each(|index| w.decorate(slot.variable, Decoration::Index, &[index]));
        self.decorate_semantic(slot.variable, element);
        self.decorate_rate(table, element, slot, location);
    }

    /// Adds the semantic, if the options ask for reflection.
    pub fn decorate_semantic(&mut self, variable: Id, element: &Element) {
        if let Some(varying) = element.vulkan.as_ref().filter(|_| self.body.options.reflection_decorations) {
            self.body.w.require_hlsl_functionality();
            self.body.w.decorate_string(variable, Decoration::UserSemantic, &varying.semantic);
        }
    }
}
