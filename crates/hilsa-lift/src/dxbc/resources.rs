//! Declaring resources, and finding the one that an operand names.

use hilsa_formats::sm4::{self, File, Instruction, Opcode, ReturnType, SamplerMode, control};
use hilsa_ir::*;

use super::Lifter;
use crate::Result;

const MAX_CONSTANT_ROWS: u32 = 4096;
const MAX_STRIDE: u32 = 2048;
const MAX_SHARED_BYTES: u32 = 32 * 1024;
/// Far above any real shader; it bounds the search for a declaration.
const MAX_DECLARATIONS: usize = 4096;

pub(super) struct Declared {
    file: File,
    /// The register, or in shader model 5.1 the number of the range.
    id: u32,
    resource: ResourceId,
    /// The last handle made, if this is no array.
    pub handle: Operand,
}

/// The value in `slot` if the next instruction can still use it, or else a new one.
pub(super) fn reuse(b: &mut Builder, slot: &mut Operand, make: impl FnOnce(&mut Builder) -> Operand) -> Operand {
    if !b.is_reachable() {
        return make(b);
    }
    if slot.is_none() || !b.is_visible(*slot) {
        *slot = make(b);
    }
    *slot
}

fn class(file: File) -> Option<ResourceClass> {
    Some(match file {
        File::ConstantBuffer => ResourceClass::ConstantBuffer,
        File::Resource => ResourceClass::Srv,
        File::Sampler => ResourceClass::Sampler,
        File::Uav => ResourceClass::Uav,
        File::Shared => ResourceClass::GroupShared,
        _ => return None,
    })
}

fn view_kind(dimension: sm4::Dimension, stride: u32, return_type: ReturnType, samples: u8) -> Option<ResourceKind> {
    use sm4::Dimension::*;
    let dimension = match dimension {
        Unknown => return None,
        Raw => return Some(ResourceKind::Raw),
        Structured => return (stride.is_multiple_of(4) && stride > 0).then_some(ResourceKind::Structured { stride }),
        Buffer => Dimension::Buffer,
        Texture1d => Dimension::Texture1D,
        Texture1dArray => Dimension::Texture1DArray,
        Texture2d => Dimension::Texture2D,
        Texture2dArray => Dimension::Texture2DArray,
        Texture2dMs => Dimension::Texture2DMs,
        Texture2dMsArray => Dimension::Texture2DMsArray,
        Texture3d => Dimension::Texture3D,
        TextureCube => Dimension::Cube,
        TextureCubeArray => Dimension::CubeArray,
    };
    let component_type = match return_type {
        ReturnType::Float => ComponentType::Float,
        ReturnType::Unorm => ComponentType::Unorm,
        ReturnType::Snorm => ComponentType::Snorm,
        ReturnType::Sint => ComponentType::Int,
        _ => ComponentType::Uint,
    };
    Some(ResourceKind::Typed { dimension, component_type, lanes: 4, samples })
}

/// The file that a declaration must name, and what it declares there.
fn declared_kind(inst: &Instruction, has_ranges: bool) -> Option<(File, ResourceKind)> {
    use Opcode::*;
    let word = inst.words.first().copied().unwrap_or(0);
    let file = match inst.opcode {
        DclConstantBuffer => {
            let rows = if has_ranges { word } else { inst.operands[0].values[1] };
            let rows = if rows == 0 { MAX_CONSTANT_ROWS } else { rows.min(MAX_CONSTANT_ROWS) };
            return Some((File::ConstantBuffer, ResourceKind::ConstantBuffer { size: 16 * rows }));
        }
        DclSampler => {
            let comparison = inst.field(4) == SamplerMode::Comparison as u32;
            return Some((File::Sampler, ResourceKind::Sampler { comparison }));
        }
        DclResource | DclResourceRaw | DclResourceStructured => File::Resource,
        DclSharedRaw | DclSharedStructured => File::Shared,
        _ => File::Uav,
    };
    let kind = match inst.opcode {
        DclResource | DclUavTyped => {
            let samples = if file == File::Resource { inst.controls >> control::SAMPLE_COUNT_SHIFT & 0x7f } else { 0 };
            view_kind(sm4::Dimension::from_code(inst.field(5))?, 0, ReturnType::from_code(word & 15)?, samples as u8)?
        }
        DclResourceRaw | DclUavRaw | DclSharedRaw => ResourceKind::Raw,
        _ if word > MAX_STRIDE && file != File::Shared => return None,
        _ => view_kind(sm4::Dimension::Structured, word, ReturnType::Mixed, 0)?,
    };
    Some((file, kind))
}

impl Lifter<'_> {
    pub(super) fn declare_resource(&mut self, inst: &Instruction) -> Result<()> {
        let (operand, name) = (&inst.operands[0], inst.opcode.name());
        let declared = declared_kind(inst, self.version.has_ranges()).filter(|&(file, _)| file == operand.file);
        let Some(((file, kind), class)) = declared.zip(class(operand.file)) else {
            return Err(self.error(format!("`{name}` has a bad register, type or stride")));
        };
        let [id, first, last, _] = operand.values;
        if self.find_declared(file, id).is_some() || self.storage.resources.len() >= MAX_DECLARATIONS {
            return Err(self.error(format!("{}{id} is declared twice, or is one resource too many", file.name())));
        }
        let mut resource = Resource::new("", class, kind).with_register(id);
        if file == File::Shared {
            self.require_stage(inst, &[Stage::Compute])?;
            let count = if inst.opcode == Opcode::DclSharedRaw { 1 } else { inst.words[1] };
            let size =
                inst.words[0].checked_mul(count).filter(|size| (4..=MAX_SHARED_BYTES).contains(size) && size % 4 == 0);
            resource.shared_size = size.ok_or_else(|| self.error("group-shared memory is 1 to 8192 whole words"))?;
        } else if self.version.has_ranges() {
            let more = last.checked_sub(first).ok_or_else(|| self.error("a range ends before it starts"))?;
            resource.count = if last == u32::MAX { Resource::UNBOUNDED } else { more + 1 };
            (resource.register, resource.space) = (first, inst.words[inst.words.len() - 1]);
        }
        if file == File::Uav {
            resource.flags.set(ResourceFlags::GLOBALLY_COHERENT, inst.has(control::GLOBALLY_COHERENT));
            resource.flags.set(ResourceFlags::RASTERIZER_ORDERED, inst.has(control::RASTERIZER_ORDERED));
        }
        let resource = self.module.interface.add_resource(resource);
        self.storage.resources.push(Declared { file, id, resource, handle: Operand::NONE });
        Ok(())
    }

    fn find_declared(&self, file: File, id: u32) -> Option<usize> {
        self.storage.resources.iter().position(|declared| declared.id == id && declared.file == file)
    }

    /// The resource that an operand names, and its kind. `user` is the instruction, unless this is a constant buffer.
    pub(super) fn handle(
        &mut self,
        operand: &sm4::Operand,
        user: Option<&Instruction>,
    ) -> Result<(Operand, ResourceKind)> {
        if operand.relative[0].is_some() {
            return self.slot_handle(operand, user);
        }
        let Some(index) = self.find_declared(operand.file, operand.values[0]) else {
            return Err(self.error(format!("{}{} is not a declared resource", operand.file.name(), operand.values[0])));
        };
        let id = self.storage.resources[index].resource;
        let &Resource { kind, register, count, .. } = self.module.interface.resource(id);
        let handle = if count == 1 {
            let slot = &mut self.storage.resources[index].handle;
            reuse(&mut self.b, slot, |b| b.handle(&self.module.interface, id, Operand::NONE, false))
        } else {
            let element = self.index(operand, 1, register)?;
            self.b.handle(&self.module.interface, id, element, operand.non_uniform)
        };
        Ok((handle, kind))
    }

    /// A class instance's member, at a register that is known only at run time.
    fn slot_handle(&mut self, operand: &sm4::Operand, user: Option<&Instruction>) -> Result<(Operand, ResourceKind)> {
        let kind = user.map_or(Some(ResourceKind::ConstantBuffer { size: 16 * MAX_CONSTANT_ROWS }), |user| {
            if operand.file == File::Sampler {
                return Some(ResourceKind::Sampler { comparison: super::textures::compares(user.opcode) });
            }
            let (dimension, stride) = user.resource?;
            view_kind(dimension, stride.into(), user.return_types?[0], 0)
        });
        let class = class(operand.file).filter(|class| *class < ResourceClass::Uav && !self.version.has_ranges());
        let (class, kind) = class.zip(kind).ok_or_else(|| self.error("this resource cannot be chosen at run time"))?;
        let template = self.slot_template(class, kind);
        let register = self.index(operand, 0, 0)?;
        Ok((self.b.emit(Inst::new(Op::SlotHandle, Type::HANDLE).with_imm(template.0), &[register]), kind))
    }

    /// A resource of this class and kind. An instance may bring one that the shader does not declare; that is taken to
    /// be at the first free register.
    fn slot_template(&mut self, class: ResourceClass, kind: ResourceKind) -> ResourceId {
        let resources = &self.module.interface.resources;
        let is_like =
            |other: &Resource| other.class == class && (other.kind == kind || class == ResourceClass::ConstantBuffer);
        if let Some(index) = resources.iter().position(is_like) {
            return ResourceId(index as u32);
        }
        let is_free =
            |register: &u32| !resources.iter().any(|other| other.class == class && other.register == *register);
        let register = (0..).find(is_free).unwrap_or(0);
        self.module.interface.add_resource(Resource::new("", class, kind).with_register(register))
    }
}
