//! The rules by which two stages, translated apart, agree on their resources and on the values between them.
//!
//! Direct3D links by register and lane, and a stage may declare only the first part of what the one before it writes.
//! So a location and its type must follow from what both stages see.

use hilsa_ir::{Element, Interface, ResourceClass, Scalar, Stage};

/// Every device has 120 components for a patch.
const PATCH_LOCATIONS: u32 = 30;

/// A register's number among those of the whole pipeline. In Direct3D 9 each stage has constants and samplers of its
/// own, so the pixel shader's buffers follow the vertex shader's four, and the vertex samplers follow the other 16.
pub(crate) fn pipeline_register(interface: &Interface, class: ResourceClass, register: u32) -> u32 {
    match (interface.stage, class) {
        _ if interface.shader_model.0 >= 4 => register,
        (Stage::Pixel, ResourceClass::ConstantBuffer) => register + 4,
        (Stage::Vertex, ResourceClass::Srv | ResourceClass::Sampler) => register + 16,
        _ => register,
    }
}

/// One more than the last register.
pub(crate) fn registers<'a>(elements: impl IntoIterator<Item = &'a Element>) -> u32 {
    elements.into_iter().filter_map(|element| element.register).max().map_or(0, |last| last + 1)
}

/// The type of a register's lanes: that of its first element, the only one that the next stage cannot leave out.
pub(crate) fn register_scalar(signature: &[Element], element: &Element) -> Scalar {
    let first = sharers(signature, element).min_by_key(|sharer| sharer.first_lane).unwrap_or(element);
    if first.component_type.scalar().is_float() { Scalar::F32 } else { Scalar::U32 }
}

/// The elements in an element's register, itself among them.
pub(crate) fn sharers<'a>(signature: &'a [Element], element: &Element) -> impl Iterator<Item = &'a Element> + use<'a> {
    let place = (element.register, element.stream);
    signature.iter().filter(move |other| (other.register, other.stream) == place)
}

/// The location of a register between a hull and a domain shader.
///
/// Control points and patch constants share the locations, and neither stage knows how many of each the other has. So
/// each kind takes them in an order of its own. The first eight of both lie within the 16 that every device has.
pub(crate) fn tessellation_location(interface: &Interface, is_patch: bool, register: u32) -> u32 {
    let points = registers(if interface.stage == Stage::Hull { &interface.outputs } else { &interface.inputs });
    let fits = points + registers(&interface.patch_constants) <= PATCH_LOCATIONS;
    match (is_patch, register) {
        (false, _) if !fits => register,
        (true, _) if !fits => points + register,
        (false, ..8) => register,
        (true, ..8) | (false, ..22) => register + 8,
        (false, _) | (true, ..22) => PATCH_LOCATIONS + 7 - register,
        (true, _) => PATCH_LOCATIONS - 1 - register,
    }
}

#[test]
fn control_points_and_patch_constants_never_meet() {
    let signature = |count| {
        let element = |register| Element::new("A", 0, hilsa_ir::ComponentType::Float, 4).with_register(register);
        (0..count).map(Some).map(element).collect()
    };
    for points in 0..=PATCH_LOCATIONS {
        let constants = PATCH_LOCATIONS - points;
        let hull = Interface {
            outputs: signature(points),
            patch_constants: signature(constants),
            ..Interface::new(Stage::Hull)
        };
        let registers = (0..points).map(|it| (false, it)).chain((0..constants).map(|it| (true, it)));
        let mut locations: Vec<_> =
            registers.map(|(is_patch, it)| tessellation_location(&hull, is_patch, it)).collect();
        locations.sort_unstable();
        assert!(locations.into_iter().eq(0..PATCH_LOCATIONS), "{points} control point registers");
    }
}
