//! The reflection of shader models 4 and 5, from `RDEF`, `STAT` and the signatures.

use super::Convention;
use super::resources::{Named, Resources};
use super::shader::{Counts, EARLY_DEPTH_STENCIL, Shader};
use super::variables::{Buffer, Object, Type, TypeData, Variable, c_text};
use crate::com::INVALID_ARGUMENT;
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::features::Features;
use hilsa_formats::rdef::{self, Definitions, TypeId};
use hilsa_formats::signature::{self, SignatureKind};
use hilsa_formats::sm4::{Program, ProgramType};
use hilsa_formats::statistics::{Statistic, Statistics};
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// Only `D3DReflect` takes such shaders.
const CONVENTION: Convention = Convention::Windows;

pub fn shader(container: &Container) -> Option<Shader> {
    let program = Program::read(container.code()?).ok()?;
    let definitions = container.chunk(Tag::RDEF).map(Definitions::read).transpose().ok()?;
    let features = container.chunk(Tag::SFI0).map(Features::read).transpose().ok()?.unwrap_or_default();
    let statistics = container.chunk(Tag::STAT).map_or(Ok(Statistics::of(&program)), Statistics::read).ok()?;
    let (module, _) = hilsa::internal::load(container.original, &Default::default(), &mut hilsa::NoIncludes).ok()?;
    let properties = module.interface.properties;
    let (version, is_pixel) = (program.version, program.version.program == ProgramType::Pixel);
    let signatures = [SignatureKind::Input, SignatureKind::Output, SignatureKind::PatchConstant];
    let [inputs, outputs, patch] = signatures.map(|kind| read_signature(container, kind, is_pixel));
    Some(Shader {
        version: (version.program as u32) << 16 | u32::from(version.major) << 4 | u32::from(version.minor),
        creator: definitions.as_ref().map(|it| c_text(&it.creator)),
        flags: definitions.as_ref().map_or(0, |it| it.flags),
        counts: Counts::new(|statistic| statistics[statistic]),
        input_primitive: statistics[Statistic::InputPrimitive],
        interface_slots: module.interface.interface_slots,
        feature_level: feature_level(container, &program),
        requirements: features.bits() & !EARLY_DEPTH_STENCIL
            | if properties.early_depth_stencil { EARLY_DEPTH_STENCIL } else { 0 },
        thread_group: properties.thread_group,
        signatures: [inputs?, outputs?, patch?],
        resources: Resources {
            bindings: definitions.iter().flat_map(|it| &it.bindings).map(binding).collect(),
            buffers: definitions.as_ref().map(buffers).unwrap_or_default(),
            unknown_name: INVALID_ARGUMENT,
        },
    })
}

fn binding(binding: &rdef::Binding) -> Named<9> {
    let rdef::Binding { kind, register, count, flags, return_type, dimension, samples, space, id, .. } = *binding;
    (c_text(&binding.name), [kind as u32, register, count, flags, return_type, dimension as u32, samples, space, id])
}

fn read_signature(container: &Container, kind: SignatureKind, is_pixel: bool) -> Option<Vec<Named<7>>> {
    let describe = |it: signature::Element| {
        let system_value = if is_pixel && kind == SignatureKind::Output { it.pixel_output() } else { it.system_value };
        let masks = u32::from_ne_bytes([it.mask, it.usage_mask, 0, 0]);
        (
            c_text(it.name),
            [
                it.index,
                it.register,
                system_value as u32,
                it.component_type as u32,
                masks,
                it.stream,
                it.precision as u32,
            ],
        )
    };
    Some(signature::find(container, kind).ok()?.into_iter().map(describe).collect())
}

/// `D3D_FEATURE_LEVEL`.
fn feature_level(container: &Container, program: &Program) -> u32 {
    // The embedded program's version token is the second word: 2.1 is level 9.3's.
    match (container.chunk(Tag::AON9).map(|chunk| chunk.data.get(4)), program.version.major, program.version.minor) {
        (Some(Some(1)), ..) => 0x9300,
        (Some(_), ..) => 0x9100,
        (None, ..=4, minor) => 0xa000 + (u32::from(minor) << 8),
        _ => 0xb000,
    }
}

#[derive(Default)]
struct Types {
    all: Vec<Arc<TypeData>>,
    placed: HashMap<(TypeId, u32), Arc<Object<Type>>>,
}

impl Types {
    fn at(&mut self, id: TypeId, offset: u32) -> Arc<Object<Type>> {
        let make = || Arc::new(Object::new(Some(Type { data: self.all[id].clone(), offset }), CONVENTION));
        self.placed.entry((id, offset)).or_insert_with(make).clone()
    }

    fn add(&mut self, ty: &rdef::Type) {
        let data = TypeData {
            name: ty.name.as_deref().map(c_text),
            numbers: [
                ty.class as u32,
                ty.base.0.into(),
                ty.rows.into(),
                ty.columns.into(),
                ty.elements.into(),
                ty.members.len() as u32,
            ],
            members: ty
                .members
                .iter()
                .map(|member| (c_text(&member.name), self.at(member.ty, member.offset)))
                .collect(),
            pointee: ty.pointee.map(|id| self.at(id, 0)),
            base: ty.base_class.map(|id| self.at(id, 0)),
            interfaces: ty.interfaces.iter().map(|&id| self.at(id, 0)).collect(),
        };
        self.all.push(Arc::new(data));
    }
}

fn buffers(definitions: &Definitions) -> Vec<Arc<Object<Buffer>>> {
    let mut types = Types::default();
    definitions.types.iter().for_each(|ty| types.add(ty));
    let mut make = |buffer: &rdef::Buffer, this: &Weak<Object<Buffer>>| {
        let variable = |it: &rdef::Variable| {
            let variable = Variable {
                name: c_text(&it.name),
                numbers: [it.offset, it.size, it.flags],
                default: it.default.as_deref().map(Into::into),
                slots: [it.textures, it.samplers],
                ty: types.at(it.ty, 0),
                buffer: this.clone(),
            };
            Object::new(Some(variable), CONVENTION)
        };
        let numbers = [buffer.kind as u32, buffer.variables.len() as u32, buffer.size, buffer.flags];
        let buffer =
            Buffer { name: c_text(&buffer.name), numbers, variables: buffer.variables.iter().map(variable).collect() };
        Object::new(Some(buffer), CONVENTION)
    };
    definitions.buffers.iter().map(|buffer| Arc::new_cyclic(|this| make(buffer, this))).collect()
}
