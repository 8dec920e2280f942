//! What a module's code does with its resources and inputs, which decides how they are declared.

use hilsa_ir::{
    Atomic, Barrier, Flags, Function, Inst, MemoryTypeId, Module, Op, Resource, ResourceFlags, ResourceKind, Scalar,
    Synchronization,
};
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
    pub is_volatile: bool,
    /// The type of its contents, if it is reached by paths.
    pub root_type: Option<MemoryTypeId>,
    /// It is reached by offsets, by paths through different types, or by an atomic that its members' types rule out.
    pub needs_offsets: bool,
    pub has_doubles: bool,
    /// Some path has an index that is not constant.
    pub is_indexed: bool,
    /// A constant buffer is read at a row that may lie past its declared size.
    pub is_overrun: bool,
    /// The lane sizes of its buffer accesses, in bytes, joined by `|`.
    pub access_sizes: u32,
    /// Some access by offset is of floats.
    pub has_floats: bool,
    /// Some access by offset is atomic or volatile, or is not known to stay within one element.
    pub needs_words: bool,
}

pub(super) struct Usage {
    pub resources: SmallVec<[ResourceUsage; 24]>,
    /// The pixel shader inputs that are read at a vertex.
    pub per_vertex_inputs: Vec<u32>,
    pub orders_uavs: bool,
    pub uses_streams: bool,
    /// The rasteriser's, not a texture's.
    pub reads_sample_count: bool,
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
            reads_sample_count: false,
            chooses_queries: false,
            ops: [false; Op::ALL.len()],
        };
        for (resource, usage) in module.interface.resources.iter().zip(&mut usage.resources) {
            if let Some(declared) = &resource.vulkan {
                usage.root_type = declared.contents;
                usage.has_wide_atomics = resource.format.is_some_and(|format| format.name().starts_with("r64"));
                usage.is_used = resource.shared_size == 0
                    && module.interface.properties.dxc_interface.is_some_and(|it| it.keeps_unused_resources);
                usage.has_counter = usage.is_used && declared.counter.is_some();
            }
        }
        for function in &module.functions {
            function.insts().iter().for_each(|inst| usage.note(module, function, inst));
        }
        usage
    }

    pub fn has(&self, op: Op) -> bool {
        self.ops[op as usize]
    }

    pub fn is_coherent(&self, resource: &Resource) -> bool {
        let ordered = ResourceFlags::GLOBALLY_COHERENT | ResourceFlags::RASTERIZER_ORDERED;
        resource.is_writable() && (resource.flags.intersects(ordered) || self.orders_uavs)
    }

    fn note(&mut self, module: &Module, function: &Function, inst: &Inst) {
        self.ops[inst.op as usize] = true;
        match inst.op {
            Op::Handle => self.resources[inst.imm as usize].is_used = true,
            Op::Barrier => {
                self.orders_uavs |=
                    Barrier::from_bits_retain(inst.imm).intersects(Barrier::UAV_DEVICE | Barrier::UAV_GROUP);
            }
            Op::SampleCount | Op::SamplePosition => self.reads_sample_count |= function.args(inst)[0].is_none(),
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
        self.orders_uavs |= inst.op == Op::Atomic && inst.mask & Synchronization::RESOURCES.bits() != 0;
        let handle = function.def(function.resource_handle(args[0]));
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
        usage.is_volatile |= inst.flags.contains(Flags::VOLATILE);
        let member = function.def(args[0]);
        if member.op == Op::Member {
            let (root, path) = (MemoryTypeId(member.imm), &function.args(member)[1..]);
            let vector = module.types.walk(root, path.iter().map(|&index| function.constant_u32(index)), |_| {});
            let scalar = vector.map_or(Scalar::U32, |vector| vector.component.scalar());
            usage.is_indexed |= path.iter().any(|&index| function.constant(index).is_none());
            usage.has_doubles |= scalar == Scalar::F64;
            usage.needs_offsets |= usage.root_type.replace(root).is_some_and(|other| other != root)
                || inst.op == Op::Atomic && scalar.is_float() && inst.imm != Atomic::Exchange as u32;
            return;
        }
        usage.needs_offsets |= !matches!(inst.op, Op::CounterIncrement | Op::CounterDecrement);
        let resource = &module.interface.resources[handle.imm as usize];
        if let ResourceKind::Structured { stride } = resource.kind
            && resource.shared_size > 0
        {
            let ty = if inst.op == Op::BufferStore { function.type_of(args[3]) } else { inst.ty };
            let fits = |offset: u32| offset.is_multiple_of(4) && offset.saturating_add(ty.bits() / 8) <= stride;
            usage.has_floats |= ty.scalar().is_float();
            usage.needs_words |= usage.has_atomics
                || usage.is_volatile
                || args[1].is_none()
                || !function.constant_u32(args[2]).is_some_and(fits);
        }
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
