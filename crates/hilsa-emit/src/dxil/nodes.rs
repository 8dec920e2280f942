//! The nodes of work graphs: their operations and their metadata.

use super::function::{Lanes, Translator, one, unknown_resource};
use super::types::component_code;
use crate::Result;
use hilsa_formats::dxil::Operation as Dx;
use hilsa_formats::dxil::assembly::{Assembly, Md, Ty, Val};
use hilsa_ir::{Inst, Node, NodeId, NodePort, NodeStep, Op, Operand, PortFlags};

const RECORD_SPACE: u32 = 6;

impl<'a> Translator<'a> {
    fn ports(&self) -> &'a [NodePort] {
        self.shader.module.interface.model6.node.as_ref().map_or(&[], |node| &node.ports)
    }

    fn annotate(&mut self, handle: Val, flags: PortFlags, port: &NodePort) -> Val {
        let is_output = flags.contains(PortFlags::OUTPUT) && !flags.intersects(PortFlags::DISPATCH);
        let (op, name) = if is_output {
            (Dx::AnnotateNodeHandle, "NodeInfo")
        } else {
            (Dx::AnnotateNodeRecordHandle, "NodeRecordInfo")
        };
        let info = self.code.symbols.builtin(name, &[Ty::I32; 2]);
        let info = self.code.asm().numbers(info, &[flags.bits(), port.record_size]);
        self.code.compute(op, Ty::VOID, self.code.ty(handle), &[handle, info])
    }

    /// The port that a handle is of, or is an element of.
    fn port_of(&self, mut handle: Operand) -> Result<&'a NodePort> {
        loop {
            let inst =
                Some(self.function.def(handle)).filter(|it| it.op == Op::NodePort).ok_or_else(unknown_resource)?;
            let Some(array) = self.function.args(inst)[0].get() else { return Ok(&self.ports()[inst.imm as usize]) };
            handle = array;
        }
    }

    fn port(&mut self, number: usize) -> Val {
        let (before, port) = (&self.ports()[..number], &self.ports()[number]);
        let (op, name, place) = match port.flags.contains(PortFlags::INPUT) {
            true => (Dx::CreateNodeInputRecordHandle, "NodeRecordHandle", 0),
            false => (Dx::CreateNodeOutputHandle, "NodeHandle", before.iter().filter(|it| is_output(it)).count()),
        };
        let (ty, place) = (self.code.symbols.handle_type(name), self.code.i32(place as u32));
        self.code.is_in_prologue = true;
        let handle = self.code.compute(op, Ty::VOID, ty, &[place]);
        let handle = self.annotate(handle, port.flags, port);
        self.code.is_in_prologue = false;
        handle
    }

    pub fn node_operation(&mut self, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let mut arguments: Lanes = args.iter().flat_map(|&it| self.lanes(it)).collect();
        if inst.op == Op::NodePort {
            let Some(&array) = arguments.first() else { return Ok(one(self.port(inst.imm as usize))) };
            let (port, element) = (
                self.port_of(args[0])?,
                self.code.compute(Dx::IndexNodeHandle, Ty::VOID, self.code.ty(array), &arguments),
            );
            return Ok(one(self.annotate(element, port.flags, port)));
        }
        if inst.op == Op::NodeRecord {
            let record = self.types.of_memory(self.code.asm(), self.shader.module, inst.imm);
            let pointer = self.code.asm().pointer(record, RECORD_SPACE);
            return Ok(one(self.code.compute(Dx::GetNodeRecordPtr, record, pointer, &arguments)));
        }
        let step = NodeStep::from_imm(inst.imm);
        let is_for_thread = matches!(step, NodeStep::ThreadRecords | NodeStep::ThreadIncrement);
        arguments.extend(args[1].get().map(|_| self.code.i1(is_for_thread)));
        let (op, ty) = match step {
            NodeStep::GroupRecords | NodeStep::ThreadRecords => {
                let (port, ty) = (self.port_of(args[0])?, self.code.symbols.handle_type("NodeRecordHandle"));
                let records = self.code.act(Dx::AllocateNodeOutputRecords, Ty::VOID, ty, &arguments);
                let flags =
                    (port.flags - PortFlags::ARRAY) | if is_for_thread { PortFlags::THREAD } else { PortFlags::GROUP };
                return Ok(one(self.annotate(records, flags, port)));
            }
            NodeStep::GroupIncrement | NodeStep::ThreadIncrement => (Dx::IncrementOutputCount, Ty::VOID),
            NodeStep::Complete => (Dx::OutputComplete, Ty::VOID),
            NodeStep::FinishSharing => {
                return Ok(one(self.code.act(Dx::FinishedCrossGroupSharing, Ty::VOID, Ty::I1, &arguments)));
            }
            NodeStep::InputCount => (Dx::GetInputRecordCount, Ty::I32),
            NodeStep::IsValid => (Dx::NodeOutputIsValid, Ty::I1),
            NodeStep::RemainingRecursionLevels => (Dx::GetRemainingRecursionLevels, Ty::I32),
        };
        Ok(one(self.code.read(op, Ty::VOID, ty, &arguments)))
    }
}

pub(super) fn is_output(port: &NodePort) -> bool {
    port.flags.contains(PortFlags::OUTPUT)
}

fn id_node(asm: &mut Assembly, (name, index): &NodeId) -> Md {
    let items = [asm.text(name), asm.word(*index)];
    asm.tuple(items)
}

fn word_if(asm: &mut Assembly, word: Option<u32>) -> Md {
    word.map_or(Md::NULL, |word| asm.word(word))
}

fn truth_if(asm: &mut Assembly, is_true: bool) -> Md {
    if is_true { asm.number_node(Ty::I1, 1) } else { Md::NULL }
}

fn port_node(asm: &mut Assembly, port: &NodePort) -> Md {
    let grid =
        port.dispatch_grid.map_or(Md::NULL, |(offset, base, count)| asm.words(&[offset, component_code(base), count]));
    let record = [(0, asm.word(port.record_size)), (1, grid), (2, asm.word(port.record_alignment))];
    let items = [
        (1, asm.word(port.flags.bits())),
        (2, if port.flags.contains(PortFlags::EMPTY) { Md::NULL } else { asm.tagged(&record) }),
        (3, word_if(asm, Some(port.max_records).filter(|&it| it > 0 || is_output(port)))),
        (5, word_if(asm, Some(port.array_size).filter(|&it| it > 0))),
        (4, word_if(asm, port.shares_records_with)),
        (6, truth_if(asm, port.allows_sparse_nodes)),
        (0, if is_output(port) { id_node(asm, &port.target) } else { Md::NULL }),
    ];
    asm.tagged(&items)
}

/// What a node adds to the properties of its entry point, with their tags.
pub(super) fn properties(asm: &mut Assembly, node: &Node) -> Vec<(u32, Md)> {
    let [inputs, outputs] = [false, true].map(|outputs| {
        let ports = node.ports.iter().filter(|it| is_output(it) == outputs).map(|it| port_node(asm, it)).collect();
        asm.list(ports)
    });
    vec![
        (13, asm.word(node.launch as u32 + 1)),
        (14, truth_if(asm, node.is_program_entry)),
        (15, id_node(asm, &node.id)),
        (16, asm.word(node.root_arguments_index.unwrap_or(u32::MAX))),
        (17, node.shares_input_of.as_ref().map_or(Md::NULL, |id| id_node(asm, id))),
        (18, node.dispatch_grid.map_or(Md::NULL, |grid| asm.words(&grid))),
        (22, node.max_dispatch_grid.map_or(Md::NULL, |grid| asm.words(&grid))),
        (19, word_if(asm, node.max_recursion_depth)),
        (20, inputs),
        (21, outputs),
    ]
}
