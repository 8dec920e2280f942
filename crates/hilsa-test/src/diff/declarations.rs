//! What two shaders must declare alike, and how their resources are paired.

use super::report::Difference;
use hilsa_ir::{Interface, Resource, ResourceClass, Stage};

/// The first difference in the fixed-function state that the shaders ask for.
pub(super) fn compare(interfaces: [&Interface; 2]) -> Option<Difference> {
    let [first, second] = interfaces.map(state);
    let ((subject, a), (_, b)) = first.into_iter().zip(second).find(|(a, b)| a != b)?;
    Some(Difference { subject: subject.into(), values: [a, b], inputs: Vec::new() })
}

fn state(interface: &Interface) -> Vec<(&'static str, String)> {
    let properties = &interface.properties;
    let mut state = vec![("the stage", format!("{:?}", interface.stage))];
    let mut add = |subject, value: &dyn std::fmt::Debug| state.push((subject, format!("{value:?}")));
    match interface.stage {
        Stage::Compute => add("the thread group", &properties.thread_group),
        Stage::Pixel => add("early depth and stencil", &properties.early_depth_stencil),
        Stage::Geometry => {
            add("the input primitive", &properties.input_primitive);
            add("the output topology", &properties.output_topology);
            add("the most vertices", &properties.max_output_vertices);
            add("the instances", &properties.instances.unwrap_or(1));
        }
        Stage::Hull => {
            add("the control points", &[properties.input_control_points, properties.output_control_points]);
            add("the tessellator", &(properties.domain, properties.partitioning, properties.tessellator_output));
            add("the largest factor", &properties.max_tess_factor.unwrap_or(64.0));
        }
        Stage::Domain => add("the patch", &(properties.domain, properties.input_control_points)),
        _ => {}
    }
    state
}

/// Moves each resource of `second` to the register of its namesake in `first`, and the others out of the way.
pub(super) fn pair_by_name(first: &Interface, second: &mut Interface) {
    // Before shader model 5.1 each element of an array is declared by itself, as `name[3]`.
    let stem_and_element = |resource: &Resource| {
        let split = resource.name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
        let parsed = split.and_then(|(stem, element)| Some((stem.to_owned(), element.parse::<u32>().ok()?)));
        parsed.unwrap_or((resource.name.clone(), 0))
    };
    let named = second.resources.iter_mut().filter(|it| !it.name.is_empty() && it.class != ResourceClass::GroupShared);
    for resource in named {
        let (stem, element) = stem_and_element(resource);
        match first.resources.iter().find(|other| other.class == resource.class && stem_and_element(other).0 == stem) {
            Some(other) => {
                resource.space = other.space;
                resource.register = other.register.wrapping_sub(stem_and_element(other).1).wrapping_add(element);
            }
            None => resource.space = !resource.space,
        }
    }
}
