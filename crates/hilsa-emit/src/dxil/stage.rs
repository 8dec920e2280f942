//! Inputs, outputs, and the other operations that belong to a stage.

use super::function::{Lanes, Translator, one};
use super::signatures::Side;
use super::types::scalar_type;
use crate::Result;
use hilsa_formats::dxil::assembly::{Ty, Val};
use hilsa_formats::dxil::{Binary, Operation as Dx, Predicate};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Barrier, Builtin, Inst, Op, Operand, ResourceFlags, Stage, SystemValue, lanes_of};

impl Translator<'_> {
    pub fn stage_operation(&mut self, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let (op, arguments): (_, Lanes) = match inst.op {
            Op::Builtin => return self.builtin(Builtin::from_imm(inst.imm)),
            Op::IsHelper => return Ok(one(self.is_helper())),
            Op::LoadInput | Op::LoadOutput | Op::LoadPatch | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                return self.load_element(inst, args);
            }
            Op::StoreOutput | Op::StorePatch | Op::StoreVertex | Op::StorePrimitive => {
                self.store_element(inst, args);
                return Ok(Lanes::new());
            }
            Op::CycleCounter => {
                let pair = self.code.symbols.builtin("twoi32", &[Ty::I32; 2]);
                let cycles = self.code.act(Dx::CycleCounterLegacy, Ty::VOID, pair, &[]);
                return Ok(self.members(cycles, 2));
            }
            Op::DispatchMesh => return self.dispatch_mesh(args).map(|()| Lanes::new()),
            Op::DemoteIf => {
                let condition = self.scalar(args[0]);
                if let Some(flag) = self.is_demoted {
                    let (before, now) = (self.code.load(flag), self.code.adapt(condition, Ty::I32, false));
                    let either = self.code.binary(Binary::Or, before, now);
                    self.code.store(flag, either);
                }
                (Dx::Discard, one(condition))
            }
            Op::EmitVertex => (Dx::EmitStream, one(self.code.i8(inst.imm))),
            Op::CutStrip => (Dx::CutStream, one(self.code.i8(inst.imm))),
            Op::Barrier => {
                (Dx::Barrier, one(self.code.i32(self.valid_barrier(Barrier::from_bits_truncate(inst.imm)).bits())))
            }
            Op::ScopedBarrier => {
                let memory = args[0].get().map(|it| self.scalar(it)).unwrap_or_else(|| self.code.i32(inst.imm));
                let op = match args[0].get() {
                    None => Dx::BarrierByMemoryType,
                    Some(_) if self.handles.contains_key(&memory) => Dx::BarrierByMemoryHandle,
                    Some(_) => Dx::BarrierByNodeRecordHandle,
                };
                (op, [memory, self.code.i32(inst.mask.into())].into_iter().collect())
            }
            Op::SetMeshSize => (Dx::SetMeshOutputCounts, args.iter().map(|&it| self.scalar(it)).collect()),
            _ => {
                if usize::from(inst.mask) + 1 != 1 << self.shader.module.interface.properties.output_topology.corners()
                {
                    return Err(Diagnostic::unsupported(
                        "in DXIL the indices of a primitive must be written all at once",
                    ));
                }
                let [a, b, c] = self.padded(args[1], Ty::I32);
                (Dx::EmitIndices, [self.scalar(args[0]), a, b, c].into())
            }
        };
        self.code.act(op, Ty::VOID, Ty::VOID, &arguments);
        Ok(Lanes::new())
    }

    /// The nearest barrier that is no weaker, of those that DXIL allows.
    fn valid_barrier(&self, mut barrier: Barrier) -> Barrier {
        if !self.shader.module.interface.stage.has_thread_group() {
            return Barrier::UAV_DEVICE;
        }
        if barrier.contains(Barrier::UAV_DEVICE) {
            barrier -= Barrier::UAV_GROUP;
        }
        if (barrier - Barrier::THREADS).is_empty() { barrier | Barrier::GROUP_SHARED } else { barrier }
    }

    fn builtin(&mut self, builtin: Builtin) -> Result<Lanes> {
        let op = match builtin {
            Builtin::DispatchThreadId => Dx::ThreadId,
            Builtin::GroupId => Dx::GroupId,
            Builtin::GroupThreadId => Dx::ThreadIdInGroup,
            Builtin::GroupIndex => Dx::FlattenedThreadIdInGroup,
            Builtin::PrimitiveId => Dx::PrimitiveID,
            Builtin::GsInstanceId => Dx::GSInstanceID,
            Builtin::OutputControlPointId => Dx::OutputControlPointID,
            Builtin::DomainLocation => Dx::DomainLocation,
            Builtin::InputCoverage => Dx::Coverage,
            Builtin::InnerCoverage => Dx::InnerCoverage,
            Builtin::SampleIndex => Dx::SampleIndex,
            Builtin::ViewId => Dx::ViewID,
            Builtin::BaseVertex => Dx::StartVertexLocation,
            Builtin::BaseInstance => Dx::StartInstanceLocation,
            Builtin::WaveLaneIndex => return Ok(one(self.code.read(Dx::WaveGetLaneIndex, Ty::VOID, Ty::I32, &[]))),
            Builtin::WaveLaneCount => return Ok(one(self.code.compute(Dx::WaveGetLaneCount, Ty::VOID, Ty::I32, &[]))),
            _ => return Err(Diagnostic::unsupported(format!("DXIL has no built-in {builtin:?}"))),
        };
        let (code, ty, count) = (&mut self.code, scalar_type(builtin.ty().scalar()), builtin.ty().lanes());
        let has_third = self.shader.module.interface.properties.domain == hilsa_ir::Domain::Triangle;
        let lane = |lane: u32| match builtin {
            _ if count == 1 => code.compute(op, ty, ty, &[]),
            Builtin::DomainLocation if lane == 2 && !has_third => code.number(ty, 0),
            _ => {
                let lane = if builtin == Builtin::DomainLocation { code.i8(lane) } else { code.i32(lane) };
                code.compute(op, ty, ty, &[lane])
            }
        };
        Ok((0..count as u32).map(lane).collect())
    }

    /// Before shader model 6.6 a shader must keep track itself of whether it has discarded its pixel.
    pub fn watch_demotion(&mut self) {
        if self.shader.profile.minor < 6 && self.function.contains(Op::IsHelper) && self.function.contains(Op::DemoteIf)
        {
            let (flag, zero) = (self.code.allocate(Ty::I32), self.code.i32(0));
            self.code.store(flag, zero);
            self.is_demoted = Some(flag);
        }
    }

    fn is_helper(&mut self) -> Val {
        let code = &mut self.code;
        if self.shader.profile.minor >= 6 || self.shader.module.interface.stage != Stage::Pixel {
            return code.read(Dx::IsHelperLane, Ty::I1, Ty::I1, &[]);
        }
        let (coverage, zero) = (code.compute(Dx::Coverage, Ty::I32, Ty::I32, &[]), code.i32(0));
        let is_uncovered = code.compare(Predicate::Eq, coverage, zero);
        self.is_demoted.map_or(is_uncovered, |flag| {
            let word = code.load(flag);
            let is_demoted = code.adapt(word, Ty::I1, false);
            code.binary(Binary::Or, is_uncovered, is_demoted)
        })
    }

    fn load_element(&mut self, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let stage = self.shader.module.interface.stage;
        let mut rest: Lanes = args.iter().flat_map(|&it| self.lanes(it)).collect();
        let (side, op) = match inst.op {
            Op::LoadOutput => (Side::Output, Dx::LoadOutputControlPoint),
            Op::LoadPatch => (Side::Patch, Dx::LoadPatchConstant),
            Op::EvalCentroid => (Side::Input, Dx::EvalCentroid),
            Op::EvalSample => (Side::Input, Dx::EvalSampleIndex),
            Op::EvalSnapped => (Side::Input, Dx::EvalSnapped),
            _ if stage == Stage::Pixel && !rest.is_empty() => (Side::Input, Dx::AttributeAtVertex),
            _ => (Side::Input, Dx::LoadInput),
        };
        let (element, place) =
            (&side.of(&self.shader.module.interface)[inst.imm as usize], self.shader.signatures.place(side, inst.imm));
        let is_flat = self.shader.signatures.is_flat(side, inst.imm);
        let op = match (op, element.system_value) {
            (_, SystemValue::SampleIndex) => return self.builtin(Builtin::SampleIndex),
            (_, SystemValue::PrimitiveId) if stage == Stage::Geometry => return self.builtin(Builtin::PrimitiveId),
            (Dx::AttributeAtVertex, _) => {
                let vertex = self.code.bits(rest[0]).filter(|_| is_flat).ok_or_else(|| {
                    Diagnostic::unsupported(
                        "in DXIL only a nointerpolation input can be read at a vertex, by a constant",
                    )
                })?;
                rest[0] = self.code.i8(vertex as u32);
                op
            }
            (Dx::LoadOutputControlPoint | Dx::LoadPatchConstant, _) => op,
            (Dx::LoadInput, _) => {
                rest.resize(1, self.code.undefined(Ty::I32));
                op
            }
            // It is the same everywhere in the pixel.
            _ if is_flat => {
                rest = one(self.code.undefined(Ty::I32));
                Dx::LoadInput
            }
            (_, SystemValue::Position) => {
                return Err(Diagnostic::unsupported("in DXIL SV_Position cannot be evaluated"));
            }
            _ => op,
        };
        let (code, ty) = (&mut self.code, scalar_type(inst.ty.scalar()));
        let lane = |lane: u32| {
            let arguments = [&[code.i32(place.id), code.i32(place.row), code.i8(lane)], &rest[..]].concat();
            let value = code.compute(op, place.ty, place.ty, &arguments);
            code.adapt(value, ty, element.component_type.is_signed_int())
        };
        Ok((0..inst.ty.lanes() as u32).map(lane).collect())
    }

    fn store_element(&mut self, inst: &Inst, args: &[Operand]) {
        let (side, op) = match inst.op {
            Op::StoreOutput => (Side::Output, Dx::StoreOutput),
            Op::StorePatch => (Side::Patch, Dx::StorePatchConstant),
            Op::StoreVertex => (Side::Output, Dx::StoreVertexOutput),
            _ => (Side::Patch, Dx::StorePrimitiveOutput),
        };
        let (place, which) = (self.shader.signatures.place(side, inst.imm), args.get(1).map(|&it| self.scalar(it)));
        for (lane, value) in lanes_of(inst.mask).zip(self.lanes(args[0])) {
            let code = &mut self.code;
            let arguments =
                [code.i32(place.id), code.i32(place.row), code.i8(lane as u32), code.adapt(value, place.ty, false)];
            code.act(op, place.ty, Ty::VOID, &[&arguments, which.as_slice()].concat());
        }
    }

    fn dispatch_mesh(&mut self, args: &[Operand]) -> Result {
        let payload = self.payload(args.get(1).copied(), ResourceFlags::MESH_PAYLOAD)?;
        let [x, y, z] = self.padded(args[0], Ty::I32);
        self.code.act(Dx::DispatchMesh, self.code.pointee(payload), Ty::VOID, &[x, y, z, payload]);
        Ok(())
    }
}
