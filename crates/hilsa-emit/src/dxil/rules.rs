//! What Microsoft's validator would refuse, refused first, with a place in the source.

use super::entry::Entry;
use super::resources::Bindings;
use super::signatures::Side;
use super::usage::first_model;
use crate::Result;
use crate::positions::find;
use hilsa_formats::dxil::assembly::Assembly;
use hilsa_formats::dxil::pipeline_state::rows;
use hilsa_formats::dxil::{Operation as Dx, ShaderFlags, ShaderKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::source::Span;
use hilsa_ir::{
    CompactSort, Element, Interpolation, InterpolationPoint, Module, NodeStep, Op, Resource, ResourceClass,
    ResourceFlags, ResourceKind, Stage, SystemValue,
};

const REGISTERS: u32 = 32;

fn ensure(holds: bool, message: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(Diagnostic::error(Code::INVALID_DXIL, message())) }
}

fn at_most(what: &str, count: impl Into<u64>, most: u32) -> Result {
    let count = count.into();
    let error = || Diagnostic::error(Code::LIMIT, format!("DXIL allows {most} {what}, and there are {count}"));
    if count <= most.into() { Ok(()) } else { Err(error()) }
}

/// The minor number of the first shader model that has all that an entry uses, with what needs it and where that is.
pub(super) fn least_model(entry: &Entry) -> (u8, String, Span) {
    let operations = entry.usage.operations.iter().chain(entry.patch_constant.iter().flat_map(|it| &it.1.operations));
    let in_group = |op: Dx| {
        if op.takes_derivatives() && entry.kind != ShaderKind::Library && entry.interface().stage.has_thread_group() {
            6
        } else {
            0
        }
    };
    let newest = operations.map(|&(op, span)| (op.first_model().max(in_group(op)), op, span)).max_by_key(|it| it.0);
    let newest = newest.map_or((0, "", Span::NONE), |(minor, op, span)| (minor, op.name(), span));
    let overloads = [Some(&entry.usage), entry.patch_constant.as_ref().map(|it| &it.1)].into_iter().flatten();
    let overloads = overloads.filter_map(|it| it.late_overload);
    let (minor, what, span) = overloads.chain([newest]).max_by_key(|it| it.0).unwrap_or(newest);
    let feature = entry.flags().iter_names().max_by_key(|it| first_model(it.1));
    match feature.map(|(name, flag)| (first_model(flag), name)).filter(|it| it.0 > minor) {
        Some((minor, name)) => (minor, name.to_ascii_lowercase().replace('_', " "), Span::NONE),
        None => (minor, what.into(), span),
    }
}

pub(super) fn check_entry(entry: &Entry, asm: &Assembly) -> Result {
    let (minor, what, span) = least_model(entry);
    ensure(minor <= entry.shader.profile.minor, || format!("'{what}' needs shader model 6.{minor}"))
        .map_err(|it| it.at_span(span))?;
    for &(op, span) in entry.usage.operations.iter().chain(entry.patch_constant.iter().flat_map(|it| &it.1.operations))
    {
        let place = if entry.kind == ShaderKind::Library { "an exported function" } else { "this stage" };
        ensure(op.stages() & entry.kind.bit() != 0, || format!("'{}' cannot be used in {place}", op.name()))
            .map_err(|it| it.at_span(span))?;
        let [x, y, z] = entry.interface().properties.thread_group;
        let has_quads = if (y, z) == (1, 1) { x % 4 == 0 } else { x % 2 == 0 && y % 2 == 0 };
        let has_group = entry.kind != ShaderKind::Library && entry.interface().stage.has_thread_group();
        let is_fine = !op.takes_derivatives() || !has_group || has_quads;
        ensure(is_fine, || "derivatives need a group of threads that divides into quads".into())
            .map_err(|it| it.at_span(span))?;
    }
    if entry.kind == ShaderKind::Library {
        return Ok(());
    }
    ensure(!entry.usage.fences_records || entry.kind == ShaderKind::Node, || {
        "only a node has records for a barrier".into()
    })?;
    let has_group = entry.interface().stage.has_thread_group()
        && entry.interface().model6.node.as_ref().is_none_or(|it| it.launch != hilsa_ir::NodeLaunch::Thread);
    ensure(has_group || !entry.usage.flags.contains(ShaderFlags::NEEDS_GROUP), || {
        "group-shared memory and barriers of a group need a stage that has one".into()
    })?;
    let is_mesh = entry.kind == ShaderKind::Mesh;
    at_most("bytes of group-shared memory", entry.usage.shared_bytes(asm), if is_mesh { 28 << 10 } else { 32 << 10 })?;
    check_signatures(entry)?;
    check_counters(entry.shader.module)?;
    match entry.kind {
        ShaderKind::Pixel => check_pixel(entry),
        ShaderKind::Mesh => check_mesh(entry, asm),
        ShaderKind::Node => check_records(entry.shader.module),
        ShaderKind::Hull => ensure(entry.interface().properties.output_control_points > 0, || {
            "DXIL needs at least one output control point".into()
        }),
        ShaderKind::Amplification => {
            ensure(entry.usage.payload.is_none() || entry.usage.payload_bytes(asm) > 0, || {
                "a payload cannot be empty".into()
            })?;
            check_called_once(entry.shader.module, Op::DispatchMesh, "DispatchMesh", &[Op::Return])
        }
        _ => Ok(()),
    }
}

fn lanes<'a>(elements: impl IntoIterator<Item = &'a Element>) -> u32 {
    elements.into_iter().map(|it| u32::from(it.lanes)).sum()
}

fn check_signatures(entry: &Entry) -> Result {
    let (interface, used) = (entry.interface(), entry.used_lanes());
    for side in Side::ALL {
        for (element, index) in side.of(interface).iter().zip(0..) {
            let about = |error: Diagnostic| error.about(&element.semantic_name());
            at_most("registers in a signature", element.register.map_or(0, |it| it + 1), REGISTERS).map_err(about)?;
            at_most("characters in a semantic", element.semantic.len() as u64, 64).map_err(about)?;
            let is_known = element.ty().scalar().bits() < 64
                && !matches!(element.system_value, SystemValue::PointSize | SystemValue::PointCoord);
            ensure(is_known, || format!("a signature of DXIL cannot hold '{}'", element.semantic)).map_err(about)?;
            let written = used[side as usize][entry.shader.signatures.place(side, index).id as usize];
            let is_whole = side != Side::Output || element.system_value != SystemValue::Position || written == 15;
            ensure(is_whole || interface.stage == Stage::Hull, || {
                "not all components of SV_Position are written".into()
            })
            .map_err(about)?;
        }
        for stream in 0..4 {
            let is_distance = |it: &&Element| {
                it.stream == stream && matches!(it.system_value, SystemValue::ClipDistance | SystemValue::CullDistance)
            };
            let distances = side.of(interface).iter().filter(is_distance);
            at_most("clip and cull distances", lanes(distances.clone()), 8)?;
            let registers = distances.filter_map(|it| it.register).fold(0u32, |mask, it| mask | 1 << it);
            at_most("registers of clip and cull distances", registers.count_ones(), 2)?;
        }
    }
    let properties = &interface.properties;
    match interface.stage {
        Stage::Geometry => at_most(
            "numbers in all the vertices that are emitted",
            lanes(&interface.outputs) * properties.max_output_vertices,
            1024,
        ),
        Stage::Hull => {
            at_most("numbers in all control points", lanes(&interface.outputs) * properties.output_control_points, 3968)
        }
        _ => Ok(()),
    }
}

fn check_counters(module: &Module) -> Result {
    let mut steps = vec![Op::Nop; module.interface.resources.len()];
    for function in &module.functions {
        for (id, inst) in function.iter().filter(|it| matches!(it.1.op, Op::CounterIncrement | Op::CounterDecrement)) {
            let number = function.def(function.args(inst)[0]).imm as usize;
            let (before, resource) =
                (std::mem::replace(&mut steps[number], inst.op), &module.interface.resources[number]);
            let is_fine = [Op::Nop, inst.op].contains(&before) || resource.space == Resource::HEAP_SPACE;
            ensure(is_fine, || "a shader may increment or decrement a counter, but not both".into())
                .map_err(|it| it.at_span(function.span(id)))?;
            let is_coherent = resource.flags.contains(ResourceFlags::GLOBALLY_COHERENT);
            ensure(!is_coherent, || "a globallycoherent buffer cannot have a counter".into())
                .map_err(|it| it.at_span(function.span(id)))?;
        }
    }
    Ok(())
}

/// Refuses a use of records where they are sure to have been completed.
fn check_records(module: &Module) -> Result {
    let function = module.function(module.entry);
    // The completed records, and how many of them there were at the start of each open region.
    let (mut completed, mut open) = (Vec::new(), Vec::new());
    for (id, inst) in function.iter() {
        let args = function.args(inst);
        ensure(!args.iter().any(|it| completed.contains(it)), || "these records are used after OutputComplete".into())
            .map_err(|it| it.at_span(function.span(id)))?;
        match inst.op {
            Op::NodeStep if NodeStep::from_imm(inst.imm) == NodeStep::Complete => completed.push(args[0]),
            opener if opener.opens_region() => open.push(completed.len()),
            Op::Else | Op::Case => completed.truncate(open.last().copied().unwrap_or(0)),
            Op::End => completed.truncate(open.pop().unwrap_or(0)),
            _ => {}
        }
    }
    Ok(())
}

fn check_pixel(entry: &Entry) -> Result {
    let interface = entry.interface();
    for is_on_screen in [false, true] {
        let is_alike = |it: &&Element| {
            it.system_value == SystemValue::Barycentrics
                && (it.interpolation == Interpolation::NoPerspective) == is_on_screen
        };
        at_most("SV_Barycentrics with each perspective", interface.inputs.iter().filter(is_alike).count() as u64, 1)?;
    }
    let has_both = entry.usage.has(Dx::Coverage) && entry.flags().contains(ShaderFlags::INNER_COVERAGE);
    ensure(!has_both, || "a shader cannot read both SV_Coverage and SV_InnerCoverage".into())?;
    let depths = [SystemValue::Depth, SystemValue::DepthLessEqual, SystemValue::DepthGreaterEqual];
    at_most(
        "output of depth",
        interface.outputs.iter().filter(|it| depths.contains(&it.system_value)).count() as u64,
        1,
    )?;
    let is_at_centre =
        |it: &Element| it.system_value == SystemValue::Position && it.interpolation_point == InterpolationPoint::Center;
    let is_fine = !entry.writes(&depths[1..])
        || entry.shader.signatures.runs_per_sample()
        || !interface.inputs.iter().any(is_at_centre);
    ensure(is_fine, || "with a conservative depth, SV_Position must be centroid or sample".into())
        .map_err(|it| it.about("SV_Position0"))
}

fn check_mesh(entry: &Entry, asm: &Assembly) -> Result {
    let ([_, outputs, primitives], properties) = (entry.shader.signatures.elements(), &entry.interface().properties);
    ensure(properties.output_topology != hilsa_ir::Topology::Points, || "DXIL has no meshes of points".into())?;
    at_most("registers of vertices and primitives", rows(outputs, 0) + rows(primitives, 0), REGISTERS)?;
    // Devices keep them 32 at a time.
    let bytes = |elements: &[Element], count: u32| 4 * lanes(elements) * count.next_multiple_of(32);
    let output = bytes(&entry.interface().outputs, properties.max_output_vertices)
        + bytes(&entry.interface().patch_constants, properties.max_output_primitives);
    at_most("bytes of a mesh's outputs", output, 32 << 10)?;
    at_most("bytes of a mesh's payload and outputs", output + entry.mesh_payload_bytes(asm), 47 << 10)?;
    check_called_once(
        entry.shader.module,
        Op::SetMeshSize,
        "SetMeshOutputCounts",
        &[Op::StoreVertex, Op::StorePrimitive, Op::StoreIndices],
    )
}

/// Checks that there is at most one `op`, and that every way to one of `followers` passes it.
fn check_called_once(module: &Module, op: Op, name: &str, followers: &[Op]) -> Result {
    let function = module.function(module.entry);
    // Whether every way here has passed it, at the start of each open region, and on all the ways out of each.
    let (mut has_passed, mut open, mut count) = (false, Vec::<(u32, bool, bool)>::new(), 0);
    for (id, inst) in function.iter() {
        match inst.op {
            own if own == op => (has_passed, count) = (true, count + 1),
            opener if opener.opens_region() => open.push((id.0, has_passed, true)),
            Op::Else | Op::Case => has_passed = open.last().is_some_and(|it| it.1),
            Op::Exit => open.iter_mut().rev().find(|it| it.0 == inst.imm).into_iter().for_each(|it| it.2 &= has_passed),
            Op::End => has_passed = open.pop().is_some_and(|it| it.2),
            _ => {}
        }
        ensure(count <= 1 && (has_passed || !followers.contains(&inst.op)), || {
            format!("{name} must be called in one place, which every way here passes")
        })
        .map_err(|it| it.at_span(function.span(id)))?;
    }
    Ok(())
}

/// `stage` is `None` for a library.
pub(super) fn check_resources(bindings: &Bindings, stage: Option<Stage>, has_native_16_bit: bool) -> Result {
    let mut ranges = Vec::new();
    for binding in &bindings.list {
        let (resource, name) = (&binding.resource, binding.resource.label());
        let outcome = match resource.kind {
            ResourceKind::ConstantBuffer { .. } => at_most("bytes in a constant buffer", binding.size(), 1 << 16),
            ResourceKind::Structured { stride } if !binding.is_in_heap() => {
                at_most("bytes in an element of a structured buffer", stride, 2048)
                    .and(ensure(stride % 4 == 0 || has_native_16_bit, || {
                        format!("the elements of '{name}' must be whole words")
                    }))
            }
            ResourceKind::Typed { dimension, .. } => {
                ensure(resource.class != ResourceClass::Uav || !dimension.is_cube(), || {
                    format!("DXIL has no writable cubes, such as '{name}'")
                })
            }
            _ => Ok(()),
        };
        let is_misplaced =
            resource.flags.contains(ResourceFlags::RASTERIZER_ORDERED) && stage.is_some_and(|it| it != Stage::Pixel);
        outcome
            .and(ensure(!is_misplaced, || format!("only a pixel shader may use '{name}'")))
            .map_err(|it| it.about(&name))?;
        ranges.extend((stage.is_some() && !binding.is_in_heap()).then_some((
            (resource.class, resource.space),
            resource.register,
            binding.last(),
            name,
        )));
    }
    ranges.compact_sort();
    ranges.windows(2).try_for_each(|pair| {
        let are_apart = pair[0].0 != pair[1].0 || pair[0].2 < pair[1].1;
        ensure(are_apart, || format!("'{}' and '{}' have the same register", pair[0].3, pair[1].3))
            .map_err(|it| it.about(&pair[1].3))
    })
}

/// Refuses what no DXIL can say, before any is made.
pub(super) fn check_module(module: &Module) -> Result {
    if module.interface.shader_model.0 < 4 {
        return Err(Diagnostic::unsupported("DXIL cannot hold a shader of Direct3D 9"));
    }
    let is_nested_argument = |it: &Resource| {
        (it.flags & (ResourceFlags::ARGUMENT | ResourceFlags::INCOMING)) == ResourceFlags::ARGUMENT
            && it.variables.iter().any(|it| it.ty.lengths().len() > 1)
    };
    ensure(!module.interface.resources.iter().any(is_nested_argument), || {
        "DXIL cannot pass an array of arrays to another library".into()
    })?;
    let is_dynamic = |inst: &hilsa_ir::Inst| matches!(inst.op, Op::InterfaceTable | Op::InterfaceThis | Op::SlotHandle);
    let has_interfaces = module.functions.iter().flat_map(|it| it.insts()).any(is_dynamic);
    if has_interfaces {
        Err(Diagnostic::unsupported("DXIL has no interfaces").at_span(find(module, is_dynamic)))
    } else {
        Ok(())
    }
}
