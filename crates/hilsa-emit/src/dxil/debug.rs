//! Debug information: the source files, and the line of each instruction.

use super::DxilOptions;
use super::entry::Entry;
use hilsa_formats::dxil::assembly::{Assembly, Field, Location, Md, Val};
use hilsa_ir::source::Span;
use rustc_hash::FxHashMap;

// The codes of LLVM's records.
const FILE: u32 = 16;
const SUBROUTINE_TYPE: u32 = 19;
const COMPILE_UNIT: u32 = 20;
const SUBPROGRAM: u32 = 21;
const BLOCK_IN_FILE: u32 = 23;

const C_PLUS_PLUS: u32 = 4;

pub(super) struct DebugInformation {
    pub named_metadata: Vec<(&'static str, Vec<Md>)>,
    pub locations: FxHashMap<(Val, u32), Location>,
}

fn file_node(asm: &mut Assembly, name: &str) -> Md {
    let fields = [Field::Number(0), Field::Node(asm.text(name)), Field::Node(asm.text(""))];
    asm.record(FILE, fields)
}

fn subprogram(asm: &mut Assembly, function: Val, name: &str, (file, line): (&str, u32)) -> Md {
    use Field::{Node, Number};
    let (file, parameters) = (Node(file_node(asm, file)), asm.tuple([Md::NULL]));
    let ty = Node(asm.record(SUBROUTINE_TYPE, [Number(0), Number(0), Node(parameters)]));
    let (name, function, none, null) =
        (Node(asm.text(name)), Node(asm.value_node(function)), Number(0), Node(Md::NULL));
    let (line, is_defined) = (Number(line), Number(1));
    asm.record(
        SUBPROGRAM,
        [
            none, file, name, null, file, line, ty, none, is_defined, line, null, none, none, none, none, function,
            null, null, null,
        ],
    )
}

impl DebugInformation {
    /// `None` if the entries have no source.
    pub fn of(asm: &mut Assembly, entries: &[Entry], options: &DxilOptions) -> Option<Self> {
        use Field::{Node, Number};
        let files = &entries.first()?.shader.module.source.sources.files;
        let main = &files.first()?.name;
        let (mut locations, mut subprograms) = (FxHashMap::default(), Vec::new());
        for entry in entries {
            let source = &entry.shader.module.source;
            let start = source.sources.name_and_line(source.entry);
            for function in [Some(entry.function), entry.patch_constant.as_ref().map(|it| it.0)].into_iter().flatten() {
                let own = subprogram(asm, function, &entry.interface().model6.prototype.name, start);
                let body = asm.function(function).and_then(|it| it.body.as_ref());
                let mut tags: Vec<u32> = body.iter().flat_map(|it| it.iter()).map(|it| it.2).collect();
                tags.dedup();
                for (tag, position) in
                    tags.into_iter().filter_map(|tag| Some((tag, source.position(Span::from_bits(tag))?)))
                {
                    let ((file, line), column) =
                        (source.sources.name_and_line(position), source.sources.byte_column(position));
                    let block = [Number(0), Node(own), Node(file_node(asm, file)), Number(0)];
                    let scope = if file == start.0 { own } else { asm.record(BLOCK_IN_FILE, block) };
                    locations.insert((function, tag), Location { line, column, scope });
                }
                subprograms.push(own);
            }
        }
        let (file, producer, subprograms) = (file_node(asm, main), asm.text(crate::CREATOR), asm.tuple(subprograms));
        let (none, null, empty) = (Number(0), Node(Md::NULL), Node(asm.tuple([])));
        let unit = [
            Number(1),
            Number(C_PLUS_PLUS),
            Node(file),
            Node(producer),
            none,
            null,
            none,
            null,
            Number(1),
            empty,
            null,
            Node(subprograms),
            null,
            null,
            none,
        ];
        let mut texts = |texts: &mut dyn Iterator<Item = &str>| {
            let items: Vec<_> = texts.map(|it| asm.text(it)).collect();
            asm.tuple(items)
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let contents = files
            .iter()
            .filter(|it| seen.insert(&it.name))
            .map(|it| texts(&mut [&*it.name, &*it.text].into_iter()))
            .collect();
        let mut named_metadata = vec![
            ("dx.source.contents", contents),
            ("dx.source.defines", vec![texts(&mut options.defines.iter().map(String::as_str))]),
            ("dx.source.mainFileName", vec![texts(&mut [main.as_str()].into_iter())]),
            ("dx.source.args", vec![texts(&mut options.arguments.iter().map(String::as_str))]),
            ("llvm.dbg.cu", vec![asm.record(COMPILE_UNIT, unit)]),
        ];
        let versions = [("Dwarf Version", 4), ("Debug Info Version", 3)].map(|(name, version)| {
            let items = [asm.word(2), asm.text(name), asm.word(version)];
            asm.tuple(items)
        });
        named_metadata.push(("llvm.module.flags", versions.into()));
        Some(Self { named_metadata, locations })
    }
}
