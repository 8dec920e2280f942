//! What an invocation does to itself and its group: discarding, barriers, emitting vertices and printing.

use super::Discard;
use super::body::Body;
use super::writer::{Id, MAX_STRING_BYTES};
use ::spirv::{BuiltIn, Capability, MemorySemantics, Op as Spv, Scope};
use hilsa_ir::{Barrier, Inst, Op, Operand, Stage, Type};

/// Writes the operations that belong to one stage.
pub(super) struct Invocation<'e, 'a> {
    pub body: &'e mut Body<'a>,
}

impl Invocation<'_, '_> {
    pub fn stage_operation(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        let discard = super::lower::discard_form(self.body.options);
        match inst.op {
            Op::DemoteIf => {
                let demote = |this: &mut Body| {
                    if discard == Discard::Terminate {
                        return this.call_terminator(this.terminate_op());
                    }
                    this.require_demotion();
                    this.w.statement(Spv::DemoteToHelperInvocation, &[]);
                };
                match self.body.function.constant_u32(args[0]) {
                    Some(0) => {}
                    Some(_) => demote(self.body),
                    None => {
                        let condition = self.body.value(args[0]);
                        self.body.guarded(condition, demote);
                    }
                }
            }
            Op::IsHelper if self.body.module.interface.stage != Stage::Pixel => {
                return self.body.w.splat(Type::BOOL, 0);
            }
            Op::IsHelper if discard == Discard::Demote || self.body.w.version >= 6 => {
                self.body.require_demotion();
                return self.body.w.op(Spv::IsHelperInvocationEXT, Type::BOOL, &[]);
            }
            Op::IsHelper => return self.body.builtins().load_builtin(BuiltIn::HelperInvocation, Type::BOOL),
            Op::CycleCounter => {
                self.body.w.require_extension(Capability::ShaderClockKHR, "SPV_KHR_shader_clock");
                let scope = self.body.w.u32(if inst.imm == 0 { Scope::Subgroup } else { Scope::Device } as u32);
                return self.body.w.op(Spv::ReadClockKHR, inst.ty, &[scope]);
            }
            Op::Print => self.print(inst, args),
            Op::Barrier => self.barrier(Barrier::from_bits_retain(inst.imm)),
            _ => self.advance_stream(inst.op == Op::EmitVertex, inst.imm),
        }
        0
    }

    fn print(&mut self, inst: &Inst, args: &[Operand]) {
        let format = &self.body.module.interface.formats[inst.imm as usize];
        if self.body.options.opengl.is_some() || format.len() > MAX_STRING_BYTES {
            self.body.refuse("OpenGL has no printf, and no format in SPIR-V is this long");
            return;
        }
        let mut operands = self.body.values(args);
        operands.insert(0, self.body.w.string(format));
        self.body.w.debug_printf(&operands);
    }

    fn advance_stream(&mut self, emits: bool, stream: u32) {
        if !self.body.usage.uses_streams {
            return self.body.w.statement(if emits { Spv::EmitVertex } else { Spv::EndPrimitive }, &[]);
        }
        self.body.w.require(Capability::GeometryStreams);
        let stream = self.body.w.u32(stream);
        self.body.w.statement(if emits { Spv::EmitStreamVertex } else { Spv::EndStreamPrimitive }, &[stream]);
    }

    fn barrier(&mut self, barrier: Barrier) {
        let has_group = self.body.module.interface.properties.thread_group[0] != 0;
        let mut semantics = MemorySemantics::empty();
        if barrier.intersects(Barrier::UAV_DEVICE | Barrier::UAV_GROUP) {
            semantics |= MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        }
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, has_group && barrier.contains(Barrier::GROUP_SHARED));
        let orders_memory = !semantics.is_empty();
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, orders_memory);
        let scope = if barrier.contains(Barrier::UAV_DEVICE) || !has_group { Scope::Device } else { Scope::Workgroup };
        let (scope, semantics) = (self.body.w.u32(scope as u32), self.body.w.u32(semantics.bits()));
        if has_group && barrier.contains(Barrier::THREADS) {
            let group = self.body.w.u32(Scope::Workgroup as u32);
            self.body.w.statement(Spv::ControlBarrier, &[group, scope, semantics]);
        } else if orders_memory {
            self.body.w.statement(Spv::MemoryBarrier, &[scope, semantics]);
        }
    }
}
