//! What a module's code does with its resources, which decides how they are declared.

use hilsa_ir::{Barrier, Function, Inst, Module, Op, Operand, Scalar};

/// A texture's sampler: whether it compares, and its space and register.
pub(super) type PairedSampler = Option<(bool, (u32, u32))>;

#[derive(Clone, Copy, Default)]
pub(super) struct ResourceUsage {
    pub is_used: bool,
    pub is_read: bool,
    pub is_written: bool,
    pub has_atomics: bool,
    pub is_volatile: bool,
    pub has_counter: bool,
    /// The first of a texture's samplers, by register. One that compares comes after all that do not.
    pub first_partner: PairedSampler,
}

#[derive(Default)]
pub(super) struct Usage {
    pub resources: Vec<ResourceUsage>,
    /// A barrier orders writable resources.
    pub orders_uavs: bool,
    pub has_loops: bool,
    /// The bits of some float are looked at or stored, so a constant may really be an integer.
    pub needs_float_bits: bool,
}

/// `None` if the sampler is chosen at run time.
pub(super) fn paired_sampler(module: &Module, function: &Function, sampler: Operand, compares: bool) -> PairedSampler {
    let def = Some(function.def(sampler)).filter(|def| def.op == Op::Handle)?;
    let resource = &module.interface.resources[def.imm as usize];
    let element = function.args(def)[0].get().map_or(Some(0), |index| function.constant_u32(index))?;
    Some((compares, (resource.space, resource.register.wrapping_add(element))))
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let resources = vec![ResourceUsage::default(); module.interface.resources.len()];
        let mut usage = Self { resources, ..Self::default() };
        for function in &module.functions {
            function.insts().iter().for_each(|inst| usage.note(module, function, inst));
        }
        usage
    }

    fn note(&mut self, module: &Module, function: &Function, inst: &Inst) {
        let args = function.args(inst);
        let is_float = |arg: Operand| function.type_of(arg).scalar() == Scalar::F32;
        match inst.op {
            Op::Handle => self.resources[inst.imm as usize].is_used = true,
            Op::Loop => self.has_loops = true,
            Op::Barrier => self.orders_uavs |= inst.imm & (Barrier::UAV_DEVICE | Barrier::UAV_GROUP).bits() != 0,
            Op::Bitcast => self.needs_float_bits |= is_float(args[0]),
            Op::BufferStore => self.needs_float_bits |= is_float(args[3]),
            _ => {}
        }
        let Some(handle) = args.first().map(|&arg| function.def(arg)).filter(|def| def.op == Op::Handle) else {
            return;
        };
        let usage = &mut self.resources[handle.imm as usize];
        usage.is_volatile |= inst.flags.contains(hilsa_ir::Flags::VOLATILE);
        match inst.op {
            Op::TexelLoad | Op::BufferLoad => usage.is_read = true,
            Op::TexelStore | Op::BufferStore => usage.is_written = true,
            Op::Atomic => usage.has_atomics = true,
            Op::CounterIncrement | Op::CounterDecrement => usage.has_counter = true,
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather | Op::LevelOfDetail => {
                let compares = args.get(4).is_some_and(|comparand| comparand.is_some());
                let paired_samplers = [usage.first_partner, paired_sampler(module, function, args[1], compares)];
                usage.first_partner = paired_samplers.into_iter().flatten().min();
            }
            _ => {}
        }
    }
}
