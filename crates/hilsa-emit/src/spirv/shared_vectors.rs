//! Group-shared arrays of numbers and vectors, declared with their own type and not as words.

use super::body::Body;
use super::descriptors::{Declared, Descriptors, View};
use super::writer::{Id, Words};
use ::spirv::{Op as Spv, StorageClass};
use hilsa_ir::{Inst, Op, Operand, ResourceKind, Scalar, Type};

pub(super) struct SharedVectors<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub declared: &'e mut Declared<'a>,
}

/// The type of an element, if the array behind a handle can be declared so. Only DXC's interface asks for that.
pub(super) fn element_type(body: &Body, handle: Operand) -> Option<Type> {
    let def = body.dxc().map(|_| body.function.def(handle)).filter(|def| def.op == Op::Handle)?;
    let (resource, usage) =
        (&body.module.interface.resources[def.imm as usize], body.usage.resources[def.imm as usize]);
    let ResourceKind::Structured { stride: stride @ (4 | 8 | 12 | 16) } = resource.kind else { return None };
    let is_plain = resource.shared_size > 0 && super::bindings::unbound_class(resource) == StorageClass::Workgroup;
    let scalar = if usage.has_floats { Scalar::F32 } else { Scalar::U32 };
    (is_plain && usage.access_sizes == 4 && !usage.needs_words).then(|| scalar.vector(stride as usize / 4))
}

impl SharedVectors<'_, '_> {
    /// A load or a store, in an array of `element`.
    pub fn access(&mut self, inst: &Inst, args: &[Operand], element: Type) -> Id {
        let descriptors = &mut Descriptors { body: self.body, declared: self.declared };
        let Some(variable) = descriptors.descriptor(args[0], View::Vectors(element)).map(|it| it.variable.id) else {
            return 0;
        };
        let (body, class) = (&mut *self.body, StorageClass::Workgroup);
        let own = if inst.op == Op::BufferStore { body.function.type_of(args[3]) } else { inst.ty };
        let (index, first) = (body.value(args[1]), body.function.constant_u32(args[2]).unwrap_or(0) / 4);
        // Either the whole element at once, or one lane after another.
        let (is_whole, stored) = (own.lanes() == element.lanes(), element.with_lanes(own.lanes()));
        let (count, part) = if is_whole { (1, element) } else { (own.lanes(), element.with_lanes(1)) };
        let access_part = |step: usize| {
            let path: Words = [index].into_iter().chain((!is_whole).then(|| body.w.u32(first + step as u32))).collect();
            if inst.op == Op::BufferLoad {
                return body.w.load(class, part, variable, &path);
            }
            let value = body.value(if is_whole { args[3] } else { args[3].lane(step) });
            let value = body.w.cast(value, own.with_lanes(part.lanes()), part);
            body.w.store(class, part, variable, &path, value);
            0
        };
        let parts: Words = (0..count).map(access_part).collect();
        if inst.op == Op::BufferStore {
            return 0;
        }
        let value = body.w.compose(stored, &parts);
        if stored == own { value } else { body.w.op(Spv::Bitcast, own, &[value]) }
    }
}
