//! What DXC asks of a global's type before it gives it to Vulkan.

use super::VulkanAttributes;
use crate::ast::{Program, StorageClass, Variable};
use crate::diagnostics::Error;
use crate::symbol::Symbols;
use crate::types::{Base, ObjectKind};

/// Whether an image of this format, such as `rgba8ui`, gives numbers of type `base`.
fn holds(format: &str, base: Base) -> bool {
    let is_same_kind = match format {
        _ if format.ends_with("ui") => base.is_unsigned() || base == Base::Bool,
        _ if format.ends_with('i') => !base.is_float() && !base.is_unsigned(),
        _ => base.is_float(),
    };
    format == "unknown" || is_same_kind && format.starts_with("r64") == (base.bytes() == 8)
}

pub(super) fn fault_of_global(variable: &Variable, program: &Program, symbols: &Symbols) -> Option<Error> {
    let types = &program.types;
    let object = types.as_object(types.innermost(variable.ty).0)?;
    match object.kind {
        ObjectKind::SubpassInput { .. } if variable.storage == StorageClass::Static => {
            Some(Error::STATIC_SUBPASS_INPUT)
        }
        ObjectKind::String if variable.initializer.is_none() => Some(Error::STRING_WITHOUT_VALUE),
        ObjectKind::Typed(..) => {
            let format = VulkanAttributes::of(program, symbols, variable.attributes).string("image_format")?;
            let is_fit = holds(format, types.texel_base(object.element).base);
            (!is_fit).then(|| Error::image_format_of_other_type(format, types.name(object.element, symbols)))
        }
        _ => None,
    }
}
