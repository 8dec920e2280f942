use hilsa_formats::container::{Chunk, Container, Tag};
use hilsa_formats::rdat::{NodeId, PortAttribute, Resource, RuntimeData, StageInfo, SubobjectValue};

use crate::{binary, for_seeds};

fn part() -> Vec<u8> {
    Container::parse(&binary("library.dxlib")).unwrap().chunk(Tag::RDAT).unwrap().data.to_vec()
}

#[test]
fn what_dxc_wrote_is_written_again() {
    let part = part();
    let mut data = RuntimeData::parse(Chunk::new(Tag::RDAT, &part)).unwrap();
    assert_eq!(data.write(), part);

    data.short_functions = true;
    let older = RuntimeData::parse(Chunk::new(Tag::RDAT, &data.write())).unwrap();
    assert!(older.short_functions && older.functions.iter().all(|function| function.stage.is_none()));
    assert_eq!(older.functions.len(), data.functions.len());
}

#[test]
fn it_says_what_the_source_does() {
    let data = RuntimeData::parse(Chunk::new(Tag::RDAT, &part())).unwrap();
    let function = |name: &str| data.functions.iter().find(|function| function.unmangled_name == name).unwrap();
    let results = data.resources.iter().find(|resource| resource.name == "results").unwrap();
    assert_eq!((results.lower_bound, results.flags), (1, Resource::GLOBALLY_COHERENT));
    assert!(data.imports[function("tinted").dependencies[0] as usize].contains("elsewhere"));
    assert_eq!(data.resources[function("tinted").resources[0] as usize].name, "Scene");
    assert_eq!((function("missed").payload_size, function("compute").wave_sizes), (16, [16, 32]));
    assert!(matches!(function("hull").stage, Some(StageInfo::Hull { input_points: 4, output_points: 3, .. })));
    assert!(matches!(function("mesh").stage, Some(StageInfo::Mesh { payload_size: 24, vertices: 3, .. })));
    let Some(StageInfo::Node(node)) = &function("node").stage else { panic!("a node has no record") };
    assert!(node.outputs[0].attributes.contains(&PortAttribute::OutputId(NodeId { name: "next".into(), index: 1 })));
    let exports = vec!["missed".into(), "hit".into()];
    assert_eq!(data.subobjects[3].value, SubobjectValue::Association { subobject: "local".into(), exports });
}

#[test]
fn damage_is_refused_or_survives_writing() {
    let part = part();
    for_seeds(500, |random| {
        let mut damaged = part.clone();
        damaged[random.usize(..part.len())] = random.u8(..);
        if let Ok(data) = RuntimeData::parse(Chunk::new(Tag::RDAT, &damaged)) {
            assert!(RuntimeData::parse(Chunk::new(Tag::RDAT, &data.write())).is_ok());
        }
    });
}
