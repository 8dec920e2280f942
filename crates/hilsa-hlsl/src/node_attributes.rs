//! What the attributes and the parameters of a work graph's node say.

use crate::ast::{Attribute, ExprId, ExprKind, Function, Modifiers, Variable};
use crate::context::Context;
use crate::diagnostics::{Error, Result};
use crate::types::{Base, NodeObject, ObjectKind, Packing, Type};
use hilsa_ir::source::Position;
use hilsa_ir::{Node, NodeId, NodeLaunch, NodePort, PortFlags};

/// The groups along one axis of a grid, and in all of it.
const MOST_GROUPS: (u32, u64) = (65535, (1 << 24) - 1);

struct Reader<'a> {
    context: Context<'a>,
}

/// A node's parameters that are inputs or outputs, in the order of [`Node::ports`].
pub(crate) fn port_parameters<'a>(
    program: &'a crate::ast::Program,
    function: &'a Function,
) -> impl Iterator<Item = (&'a Variable, NodeObject)> {
    function.parameters.iter().map(|&id| &program[id]).filter_map(|it| match program.types.object_kind(it.ty) {
        Some(ObjectKind::Node(object)) => Some((it, object)),
        _ => None,
    })
}

pub(crate) fn read(context: Context, function: &Function) -> Result<Node> {
    Reader { context }.node(function)
}

impl<'a> Reader<'a> {
    fn fail<T>(&mut self, at: Position, fault: &str) -> Result<T> {
        Err(self.context.messages.error(at, Error::bad_node(fault)))
    }

    fn find<'b>(&self, attributes: &'b [Attribute], name: &str) -> Option<&'b Attribute> {
        attributes.iter().rfind(|it| self.context.symbols[it.name].eq_ignore_ascii_case(name))
    }

    fn number(&mut self, argument: ExprId) -> Result<u32> {
        let expression = self.context.program[argument];
        match expression.ty.numeric() {
            Some(numeric) if numeric.count() == 1 && !numeric.base.is_float() => {
                Ok(self.context.evaluate(argument)?[0].bits[0] as u32)
            }
            _ => Err(self.context.messages.error(expression.at, Error::ATTRIBUTE_TAKES_SCALARS)),
        }
    }

    fn numbers<const N: usize>(&mut self, attributes: &[Attribute], name: &str) -> Result<Option<[u32; N]>> {
        let Some(attribute) = self.find(attributes, name) else { return Ok(None) };
        let numbers: Vec<u32> = attribute.arguments.iter().map(|&it| self.number(it)).collect::<Result<_>>()?;
        numbers
            .try_into()
            .map(Some)
            .map_err(|_| self.context.messages.error(attribute.at, Error::attribute_argument_count(name, N)))
    }

    /// A text, and a number after it or else 0.
    fn name_and_index(&mut self, attributes: &[Attribute], name: &str) -> Result<Option<NodeId>> {
        let Some(attribute) = self.find(attributes, name) else { return Ok(None) };
        match (attribute.arguments.first().map(|&it| self.context.program[it].kind), attribute.arguments.get(1..)) {
            (Some(ExprKind::String(text)), Some(rest @ ([] | [_]))) => {
                Ok(Some((self.context.symbols[text].into(), rest.first().map_or(Ok(0), |&it| self.number(it))?)))
            }
            _ => Err(self.context.messages.error(attribute.at, Error::ATTRIBUTE_TAKES_STRING)),
        }
    }

    fn node(&mut self, function: &Function) -> Result<Node> {
        let (attributes, at) = (&function.attributes[..], function.at);
        let launch = match self.name_and_index(attributes, "NodeLaunch")?.map(|it| it.0).as_deref() {
            None | Some("broadcasting") => NodeLaunch::Broadcasting,
            Some("coalescing") => NodeLaunch::Coalescing,
            Some("thread") => NodeLaunch::Thread,
            Some(_) => return self.fail(at, "its launch must be broadcasting, coalescing or thread"),
        };
        let mut node = Node {
            launch,
            id: self
                .name_and_index(attributes, "NodeID")?
                .unwrap_or_else(|| (self.context.symbols[function.name].into(), 0)),
            is_program_entry: self.find(attributes, "NodeIsProgramEntry").is_some(),
            root_arguments_index: self.numbers(attributes, "NodeLocalRootArgumentsTableIndex")?.map(|[it]| it),
            shares_input_of: self.name_and_index(attributes, "NodeShareInputOf")?,
            dispatch_grid: self.numbers(attributes, "NodeDispatchGrid")?,
            max_dispatch_grid: self.numbers(attributes, "NodeMaxDispatchGrid")?,
            max_recursion_depth: self.numbers(attributes, "NodeMaxRecursionDepth")?.map(|[it]| it).filter(|&it| it > 0),
            ports: Vec::new(),
        };
        for (parameter, object) in port_parameters(self.context.program, function) {
            node.ports.push(self.port(function, launch, parameter, object)?);
        }
        let mut inputs = node.ports.iter().filter(|it| it.flags.contains(PortFlags::INPUT));
        let (input, grids) = (inputs.next(), [node.dispatch_grid, node.max_dispatch_grid]);
        let is_in_range = |grid: &[u32; 3]| {
            grid.iter().all(|it| (1..=MOST_GROUPS.0).contains(it))
                && grid.iter().map(|&it| u64::from(it)).product::<u64>() <= MOST_GROUPS.1
        };
        let fault = match grids.iter().flatten().count() {
            _ if inputs.next().is_some() => "it has more than one input",
            _ if self.context.program[function.result].ty != Type::Void => "it must return void",
            1.. if launch != NodeLaunch::Broadcasting => "only a broadcasting node has a grid",
            0 | 2 if launch == NodeLaunch::Broadcasting => {
                "it needs either [NodeDispatchGrid] or [NodeMaxDispatchGrid]"
            }
            _ if !grids.iter().flatten().all(is_in_range) => "its grid is out of range",
            _ if node.max_dispatch_grid.is_some() && input.is_none_or(|it| it.dispatch_grid.is_none()) => {
                "with [NodeMaxDispatchGrid] its input needs an SV_DispatchGrid"
            }
            _ => return self.check_system_values(function, launch).map(|()| node),
        };
        self.fail(at, fault)
    }

    fn check_system_values(&mut self, function: &Function, launch: NodeLaunch) -> Result {
        let allowed: &[&str] = match launch {
            NodeLaunch::Broadcasting => return Ok(()),
            NodeLaunch::Coalescing => &["SV_GroupIndex", "SV_GroupThreadID"],
            NodeLaunch::Thread => &[],
        };
        let Context { program, symbols, .. } = self.context;
        let is_misplaced = |it: &&Variable| {
            it.semantic.is_some_and(|own| !allowed.iter().any(|it| symbols[own].eq_ignore_ascii_case(it)))
        };
        let misplaced = function.parameters.iter().map(|&id| &program[id]).find(is_misplaced);
        misplaced.map_or(Ok(()), |it| self.fail(it.at, "its launch has no such system value"))
    }

    fn port(
        &mut self,
        function: &Function,
        launch: NodeLaunch,
        parameter: &Variable,
        object: NodeObject,
    ) -> Result<NodePort> {
        use {NodeLaunch::*, NodeObject::*, PortFlags as F};
        let Context { program, symbols, .. } = self.context;
        let input = |kind, is_writable| F::INPUT | kind | if is_writable { F::WRITABLE } else { F::empty() };
        let mut flags = match (object, launch) {
            (DispatchInput { is_writable }, Broadcasting) => input(F::DISPATCH, is_writable),
            (GroupInput { is_writable }, Coalescing) => input(F::GROUP, is_writable),
            (ThreadInput { is_writable }, Thread) => input(F::THREAD, is_writable),
            (EmptyInput, Coalescing) => F::INPUT | F::EMPTY,
            (Output, _) => F::OUTPUT | F::WRITABLE,
            (OutputArray, _) => F::OUTPUT | F::WRITABLE | F::ARRAY,
            (EmptyOutput, _) => F::OUTPUT | F::EMPTY,
            (EmptyOutputArray, _) => F::OUTPUT | F::EMPTY | F::ARRAY,
            _ => return self.fail(parameter.at, "its launch does not take this kind of parameter"),
        };
        let (attributes, record) =
            (&program[parameter.attributes], program.types.as_object(parameter.ty).map_or(Type::Void, |it| it.element));
        flags.set(F::GLOBALLY_COHERENT, parameter.modifiers.contains(Modifiers::GLOBALLY_COHERENT));
        flags.set(F::TRACKS_SHARING, matches!(record, Type::Struct(id) if program.types[id].tracks_sharing));
        let is_unbounded = self.find(attributes, "UnboundedSparseNodes").is_some();
        let mut outputs = port_parameters(program, function)
            .filter(|it| matches!(it.1, Output | OutputArray | EmptyOutput | EmptyOutputArray));
        let shared = self.name_and_index(attributes, "MaxRecordsSharedWith")?;
        let port = NodePort {
            flags,
            target: self.name_and_index(attributes, "NodeID")?.unwrap_or_else(|| (symbols[parameter.name].into(), 0)),
            record_size: if object.has_record() { program.types.stride(record, Packing::Tight) } else { 0 },
            record_alignment: if object.has_record() { program.types.footprint(record).alignment() } else { 0 },
            dispatch_grid: self.dispatch_grid(record, 0)?,
            max_records: self.numbers(attributes, "MaxRecords")?.map_or(0, |[it]| it),
            shares_records_with: shared
                .as_ref()
                .and_then(|name| outputs.position(|it| symbols[it.0.name] == *name.0))
                .map(|it| it as u32),
            array_size: if is_unbounded {
                u32::MAX
            } else {
                self.numbers(attributes, "NodeArraySize")?.map_or(0, |[it]| it)
            },
            allows_sparse_nodes: is_unbounded || self.find(attributes, "AllowSparseNodes").is_some(),
        };
        let fault = if shared.is_some_and(|it| {
            port.shares_records_with.is_none() || port.max_records > 0 || symbols[parameter.name] == *it.0
        }) {
            "[MaxRecordsSharedWith] must name another output, and takes the place of [MaxRecords]"
        } else if port.array_size > 0 && !flags.contains(F::ARRAY) {
            "only an array of outputs has a size"
        } else if flags.contains(F::INPUT | F::TRACKS_SHARING) && object != (DispatchInput { is_writable: true }) {
            "only an RWDispatchNodeInputRecord may have [NodeTrackRWInputSharing]"
        } else if object.has_record() && port.record_size == 0 {
            "a record cannot be empty"
        } else {
            return Ok(port);
        };
        self.fail(parameter.at, fault)
    }

    /// The field of a record that has the semantic `SV_DispatchGrid`.
    fn dispatch_grid(&mut self, record: Type, start: u32) -> Result<Option<(u32, hilsa_ir::BaseType, u32)>> {
        let Context { program, symbols, .. } = self.context;
        let Type::Struct(id) = record else { return Ok(None) };
        for (index, field) in program.types[id].fields.iter().enumerate() {
            let offset = start + program.types.offset_of(id, index, Packing::Tight);
            if !field.semantic.is_some_and(|it| symbols[it].eq_ignore_ascii_case("SV_DispatchGrid")) {
                if let found @ Some(_) = self.dispatch_grid(field.ty, offset)? {
                    return Ok(found);
                }
                continue;
            }
            let (base, count) =
                (program.types.innermost(field.ty).0.numeric().map(|it| it.base), program.types.components(field.ty));
            return match base {
                Some(base @ (Base::Uint | Base::Uint16)) if count <= 3 => {
                    Ok(Some((offset, crate::resources::base_type(base), count)))
                }
                _ => self.fail(field.at, "SV_DispatchGrid must be one to three unsigned integers"),
            };
        }
        Ok(None)
    }
}
