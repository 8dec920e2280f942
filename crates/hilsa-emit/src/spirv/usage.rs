//! What a module's code does with its resources and inputs, which decides how they are declared.

use hilsa_ir::{Barrier, Flags, Function, Inst, Module, Op, ResourceKind};
use smallvec::SmallVec;

#[derive(Clone, Copy, Default)]
pub(super) struct ResourceUsage {
    pub is_used: bool,
    pub is_read: bool,
    pub is_written: bool,
    pub has_atomics: bool,
    pub has_wide_atomics: bool,
    pub has_counter: bool,
    pub has_status: bool,
    /// A constant buffer is read at a row that may lie past its declared size.
    pub is_overrun: bool,
    /// The lane sizes of its buffer accesses, in bytes, joined by `|`.
    pub access_sizes: u32,
}

pub(super) struct Usage {
    pub resources: SmallVec<[ResourceUsage; 24]>,
    /// The pixel shader inputs that are read at a vertex.
    pub per_vertex_inputs: Vec<u32>,
    pub orders_uavs: bool,
    pub uses_streams: bool,
    /// A ray query is chosen at run time.
    pub chooses_queries: bool,
    ops: [bool; Op::ALL.len()],
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let mut usage = Self {
            resources: SmallVec::from_elem(ResourceUsage::default(), module.interface.resources.len()),
            per_vertex_inputs: Vec::new(),
            orders_uavs: false,
            uses_streams: false,
            chooses_queries: false,
            ops: [false; Op::ALL.len()],
        };
        for function in &module.functions {
            function.insts().iter().for_each(|inst| usage.note(module, function, inst));
        }
        usage
    }

    pub fn has(&self, op: Op) -> bool {
        self.ops[op as usize]
    }

    fn note(&mut self, module: &Module, function: &Function, inst: &Inst) {
        self.ops[inst.op as usize] = true;
        match inst.op {
            Op::Handle => self.resources[inst.imm as usize].is_used = true,
            Op::Barrier => {
                self.orders_uavs |=
                    Barrier::from_bits_retain(inst.imm).intersects(Barrier::UAV_DEVICE | Barrier::UAV_GROUP);
            }
            Op::EmitVertex | Op::CutStrip => self.uses_streams |= inst.imm != 0,
            Op::QueryBegin | Op::QueryStep | Op::RayValue => {
                let query = function.args(inst)[if inst.op == Op::QueryBegin { 7 } else { 0 }];
                self.chooses_queries |= query.is_some() && function.constant_u32(query).is_none();
            }
            Op::LoadInput if module.interface.stage == hilsa_ir::Stage::Pixel && function.args(inst)[0].is_some() => {
                self.per_vertex_inputs.push(inst.imm);
            }
            Op::ConstantLoad
            | Op::BufferLoad
            | Op::BufferStore
            | Op::TexelLoad
            | Op::TexelStore
            | Op::Atomic
            | Op::CounterIncrement
            | Op::CounterDecrement => self.note_access(module, function, inst),
            _ => {}
        }
    }

    fn note_access(&mut self, module: &Module, function: &Function, inst: &Inst) {
        let args = function.args(inst);
        let handle = function.def(args[0]);
        if handle.op != Op::Handle {
            return;
        }
        let usage = &mut self.resources[handle.imm as usize];
        usage.is_read |= matches!(inst.op, Op::BufferLoad | Op::TexelLoad);
        usage.is_written |= matches!(inst.op, Op::BufferStore | Op::TexelStore);
        usage.has_atomics |= inst.op == Op::Atomic;
        usage.has_wide_atomics |= inst.op == Op::Atomic && inst.ty.bits() == 64;
        usage.has_counter |= matches!(inst.op, Op::CounterIncrement | Op::CounterDecrement);
        usage.has_status |= inst.flags.contains(Flags::STATUS);
        match (inst.op, module.interface.resources[handle.imm as usize].kind) {
            (Op::ConstantLoad, ResourceKind::ConstantBuffer { size }) => {
                usage.is_overrun |= function.constant_u32(args[1]).is_none_or(|row| row >= size / 16);
            }
            (Op::BufferLoad | Op::Atomic, _) => usage.access_sizes |= inst.ty.scalar().bits() / 8,
            (Op::BufferStore, _) => usage.access_sizes |= function.type_of(args[3]).scalar().bits() / 8,
            _ => {}
        }
    }
}
