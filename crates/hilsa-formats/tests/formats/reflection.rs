//! The chunks that describe a shader: signatures, resource definitions, interfaces and statistics.

use crate::{NAMES, binaries, binary, for_seeds, one_of, some};
use hilsa_formats::container::{Chunk, Container, Tag};
use hilsa_formats::d3d9::ctab::{self, ConstantTable};
use hilsa_formats::d3d9::{self, level9::Level9};
use hilsa_formats::features::Features;
use hilsa_formats::interfaces::{ClassInstance, ClassType, Interfaces, SlotRange};
use hilsa_formats::rdef::{BaseType, BindingKind, Definitions, TypeClass, Variable, ViewDimension};
use hilsa_formats::root_signature::RootSignature;
use hilsa_formats::signature::{self, ComponentType, Element, MinPrecision, SignatureKind, SystemValue};
use hilsa_formats::sm4::Program;
use hilsa_formats::statistics::{Statistic, Statistics};

/// What is written for a chunk once it has been read.
pub fn rewritten(chunk: Chunk) -> hilsa_formats::Result<Vec<u8>> {
    Ok(match chunk.tag {
        Tag::SHDR | Tag::SHEX => Program::read(chunk)?.write(),
        Tag::RDEF => Definitions::read(chunk)?.write(),
        Tag::STAT => Statistics::read(chunk)?.write(),
        Tag::SFI0 => Features::read(chunk)?.write(),
        Tag::IFCE => Interfaces::read(chunk)?.write(),
        Tag::RTS0 => RootSignature::read(chunk)?.write(),
        Tag::AON9 => Level9::read(chunk)?.write(),
        signature => signature::write(signature, &signature::read(chunk)?),
    })
}

#[test]
fn each_of_microsofts_chunks_is_written_as_it_was() {
    for (path, bytes) in binaries(&["dxbc"]) {
        for chunk in Container::parse(&bytes).unwrap().chunks {
            assert!(rewritten(chunk).unwrap() == chunk.data, "{} of {}", chunk.tag, path.display());
        }
    }
}

#[test]
fn definitions_say_what_the_source_declares() {
    let bytes = binary("pixel.dxbc");
    let definitions = Definitions::read(Container::parse(&bytes).unwrap().chunk(Tag::RDEF).unwrap()).unwrap();
    let samples = definitions.bindings.iter().find(|binding| binding.name == "samples").unwrap();
    assert_eq!((samples.kind, samples.dimension), (BindingKind::Texture, ViewDimension::Texture2dMs));
    assert_eq!((samples.register, samples.samples, samples.components()), (1, 4, 2));

    let variables = &definitions.buffers[0].variables;
    let layout: Vec<_> =
        variables.iter().map(|it| (&*it.name, it.offset, it.size, it.flags == Variable::USED)).collect();
    assert_eq!(
        layout,
        [("offset", 0, 8, true), ("lights", 16, 32, true), ("spin", 48, 28, false), ("fine", 80, 8, true)]
    );
    assert_eq!(variables[0].default.as_deref().unwrap(), [1f32, -2.5].map(f32::to_le_bytes).concat());
    let [lights, spin] = [1, 2].map(|index| &definitions.types[variables[index].ty]);
    assert_eq!((spin.class, spin.rows, spin.columns), (TypeClass::RowMajorMatrix, 2, 3));
    let kind = &lights.members[1];
    assert_eq!((lights.elements, kind.offset, definitions.types[kind.ty].base), (2, 12, BaseType::INT));
}

#[test]
fn changed_definitions_come_back() {
    let bytes = binary("compute.dxbc");
    let original = Definitions::read(Container::parse(&bytes).unwrap().chunk(Tag::RDEF).unwrap()).unwrap();
    for_seeds(100, |random| {
        let mut changed = original.clone();
        for binding in &mut changed.bindings {
            binding.name = one_of(random, &NAMES).into();
            [binding.register, binding.count, binding.space, binding.id] = std::array::from_fn(|_| random.u32(..));
        }
        for variable in changed.buffers.iter_mut().flat_map(|buffer| &mut buffer.variables) {
            let default = some(random, 3, |random| random.u32(..).to_le_bytes()).concat();
            (variable.name, variable.offset) = (one_of(random, &NAMES).into(), random.u32(..));
            (variable.size, variable.default) = (default.len() as u32, (!default.is_empty()).then(|| default.into()));
        }
        assert_eq!(Definitions::read(Chunk::new(Tag::RDEF, &changed.write())).unwrap(), changed);
    });
}

#[test]
fn signatures_say_what_the_source_declares() {
    let bytes = binary("pixel.dxbc");
    let signature = |kind| signature::find(&Container::parse(&bytes).unwrap(), kind).unwrap();
    let (inputs, outputs) = (signature(SignatureKind::Input), signature(SignatureKind::Output));
    let uv = inputs[1];
    assert_eq!((uv.name, uv.index, uv.register, uv.mask, uv.precision), ("UV", 1, 1, 3, MinPrecision::Float16));
    let places: Vec<_> = outputs.iter().map(|output| (output.pixel_output(), output.register)).collect();
    assert_eq!(places, [(SystemValue::Target, 1), (SystemValue::DepthGreaterEqual, Element::NO_REGISTER)]);
    assert_eq!(signature(SignatureKind::PatchConstant), []);
}

#[test]
fn any_signature_comes_back_with_the_fields_that_its_form_has() {
    for_seeds(200, |random| {
        let tag = one_of(random, &[Tag::ISGN, Tag::OSG5, Tag::PSG1]);
        let elements = some(random, 6, |random| Element {
            name: one_of(random, &NAMES),
            index: random.u32(..),
            system_value: SystemValue::from_code(one_of(random, SystemValue::NAMES).0).unwrap(),
            component_type: ComponentType::from_code(one_of(random, ComponentType::NAMES).0).unwrap(),
            register: random.u32(..),
            mask: random.u8(..16),
            usage_mask: random.u8(..16),
            padding: random.u16(..),
            stream: if tag == Tag::ISGN { 0 } else { random.u32(..4) },
            precision: if tag == Tag::PSG1 && random.bool() { MinPrecision::Int16 } else { MinPrecision::Full },
        });
        assert_eq!(signature::read(Chunk::new(tag, &signature::write(tag, &elements))).unwrap(), elements);
    });
}

#[test]
fn any_interfaces_come_back() {
    for_seeds(100, |random| {
        let classes = some(random, 3, |random| {
            let [stride, textures, samplers] = std::array::from_fn(|_| random.u16(..));
            ClassType { name: one_of(random, &NAMES).into(), stride, textures, samplers }
        });
        let instances = some(random, 3, |random| {
            let [class, elements, buffer, offset, texture, sampler] = std::array::from_fn(|_| random.u16(..));
            ClassInstance { name: one_of(random, &NAMES).into(), class, elements, buffer, offset, texture, sampler }
        });
        let slots = some(random, 3, |random| {
            let (classes, tables) = some(random, 3, |random| (random.u16(..), random.u32(..))).into_iter().unzip();
            SlotRange { length: random.u32(..9), classes, tables }
        });
        let interfaces = Interfaces { classes, instances, slots };
        assert_eq!(Interfaces::read(Chunk::new(Tag::IFCE, &interfaces.write())).unwrap(), interfaces);
    });
}

#[test]
fn instructions_are_counted_as_microsoft_counts_them() {
    use Statistic::*;
    for (path, bytes) in binaries(&["dxbc"]) {
        let container = Container::parse(&bytes).unwrap();
        let theirs = Statistics::read(container.chunk(Tag::STAT).unwrap()).unwrap();
        let ours = Statistics::of(&Program::read(container.code().unwrap()).unwrap());
        let compared = [Instructions, Temps, Float, Int, Samples, Loads, Emits, Cuts, Barriers, Atomics, ControlPoints];
        assert_eq!(compared.map(|it| ours[it]), compared.map(|it| theirs[it]), "{}", path.display());
    }
}

#[test]
fn constant_tables_say_where_each_uniform_is_and_come_back() {
    let bytes = binary("vertex.d3dbc");
    let chunk = d3d9::find_comment(&bytes, ctab::NAME).unwrap();
    let table = ConstantTable::read(chunk).unwrap();
    let bones = table.constants.iter().find(|constant| constant.name == "bones").unwrap();
    assert_eq!((bones.register, bones.count, bones.ty.rows, bones.ty.columns, bones.ty.elements), (0, 6, 4, 3, 2));
    assert_eq!(ConstantTable::read(Chunk::new(chunk.tag, &table.write())).unwrap(), table);
}
