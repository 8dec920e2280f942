//! What two shaders must declare alike.

use super::report::Difference;
use hilsa_ir::{Interface, Partitioning, Stage};

/// The first difference in the fixed-function state that the shaders ask for.
pub(super) fn compare(interfaces: [&Interface; 2]) -> Option<Difference> {
    // SPIR-V that reads no control point does not say how many there are.
    let counts_inputs = interfaces.iter().all(|it| it.properties.input_control_points != 0);
    let [first, second] = interfaces.map(|interface| state(interface, counts_inputs));
    let ((subject, a), (_, b)) = first.into_iter().zip(second).find(|(a, b)| a != b)?;
    Some(Difference { subject: subject.into(), values: [a, b], inputs: Vec::new() })
}

fn state(interface: &Interface, counts_inputs: bool) -> Vec<(&'static str, String)> {
    let properties = &interface.properties;
    let inputs = if counts_inputs { properties.input_control_points } else { 0 };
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
            add("the control points", &[inputs, properties.output_control_points]);
            // Rounding to a power of two is the shader's own work.
            let partitioning =
                Some(properties.partitioning).filter(|&it| it != Partitioning::Pow2).unwrap_or(Partitioning::Integer);
            add("the tessellator", &(properties.domain, partitioning, properties.tessellator_output));
        }
        Stage::Domain => add("the patch", &(properties.domain, inputs)),
        _ => {}
    }
    state
}
