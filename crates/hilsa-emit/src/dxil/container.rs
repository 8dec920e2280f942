//! The named metadata of a finished program, and the chunks of its container.

use super::debug::DebugInformation;
use super::dependence::Dependences;
use super::entry::flags_node;
use super::program::Program;
use super::usage::resource_flags;
use super::{DxilOptions, runtime_data};
use crate::Result;
use hilsa_formats::container::{self, Tag};
use hilsa_formats::dxil::assembly::{Contents, Md, Ty};
use hilsa_formats::dxil::{ShaderFlags, ShaderKind, VALIDATOR, hash_chunk};
use hilsa_ir::{CompactSort, Subobject};

type NamedMetadata = Vec<(&'static str, Vec<Md>)>;

impl Program<'_> {
    fn kind(&self) -> ShaderKind {
        if self.profile.is_library { ShaderKind::Library } else { self.entries[0].kind }
    }

    /// What the options add to the flags of the container, and of each function.
    fn option_flags(&self, options: &DxilOptions) -> ShaderFlags {
        let mut flags = ShaderFlags::empty();
        flags.set(ShaderFlags::SKIP_OPTIMIZATION, options.skip_optimization);
        flags.set(ShaderFlags::ALL_RESOURCES_BOUND, options.all_resources_bound);
        flags.set(ShaderFlags::NATIVE_16_BIT, self.symbols.asm.has_native_16_bit());
        flags
    }

    fn flags(&self, options: &DxilOptions) -> ShaderFlags {
        let stage = self.entries.first().filter(|_| !self.profile.is_library).map(|it| it.interface().stage);
        let declared = self.option_flags(options) | resource_flags(&self.bindings, stage);
        let mut flags = self.entries.iter().fold(declared, |all, it| all | it.flags());
        if self.profile.minor < 7 || options.resources_may_alias {
            flags -= ShaderFlags::RESOURCES_DO_NOT_ALIAS;
        }
        flags - ShaderFlags::DERIVATIVES - ShaderFlags::NEEDS_GROUP
    }

    /// With `reflects`, it has the names of resources and the layouts of their types.
    fn named_metadata(
        &mut self,
        flags: ShaderFlags,
        dependences: &Dependences,
        options: &DxilOptions,
        reflects: bool,
    ) -> NamedMetadata {
        let (kind, minor, asm) = (self.kind(), u32::from(self.profile.minor), &mut self.symbols.asm);
        let resources = self.bindings.metadata(asm, reflects || self.profile.is_library);
        let (creator, model) = (asm.text(crate::CREATOR), [asm.text(kind.name()), asm.word(6), asm.word(minor)]);
        let mut tagged = |tag: u32, items: &[Md]| {
            let tag = asm.word(tag);
            (!items.is_empty()).then(|| asm.tuple([&[tag], items].concat()))
        };
        let structs = tagged(0, &self.types.annotations).filter(|_| reflects);
        let functions = tagged(1, &self.annotations).filter(|_| reflects || self.profile.is_library);
        let payloads = tagged(0, &self.types.payload_annotations)
            .filter(|_| minor >= 6 && options.payload_qualifiers.unwrap_or(minor >= 7));
        let view_state = dependences.metadata.iter().any(|&word| word != 0).then(|| {
            let words = asm.data(Ty::I32, dependences.metadata.iter().map(|&word| word.into()).collect());
            let words = asm.value_node(words);
            asm.tuple([words])
        });
        let mut entries = Vec::new();
        if self.profile.is_library {
            let own = flags_node(asm, flags);
            let items = [Md::NULL, asm.text(""), Md::NULL, resources, asm.tagged(&[(0, own)])];
            entries.push(asm.tuple(items));
        }
        let (own_flags, own_resources) = if self.profile.is_library { Default::default() } else { (flags, resources) };
        let mut shaders: Vec<_> = self.entries.iter().filter(|it| it.kind != ShaderKind::Library).collect();
        shaders.compact_sort_by_key(|it| &it.name);
        entries.extend(shaders.iter().map(|it| it.metadata(asm, own_flags, own_resources)));
        let mut named = vec![
            ("llvm.ident", vec![asm.tuple([creator])]),
            ("dx.version", vec![asm.words(&[1, minor])]),
            ("dx.valver", vec![asm.words(&VALIDATOR)]),
            ("dx.shaderModel", vec![asm.tuple(model)]),
            ("dx.resources", Some(resources).filter(|&it| it != Md::NULL).into_iter().collect()),
            ("dx.typeAnnotations", structs.into_iter().chain(functions).collect()),
            ("dx.dxrPayloadAnnotations", payloads.into_iter().collect()),
            ("dx.viewIdState", view_state.into_iter().collect()),
            ("dx.entryPoints", entries),
        ];
        named.retain(|it| !it.1.is_empty());
        named
    }

    /// A signed container.
    pub fn write(mut self, subobjects: &[Subobject], options: &DxilOptions) -> Result<Vec<u8>> {
        let (flags, mut dependences) = (self.flags(options), Dependences::default());
        let mut chunks = vec![(Tag::SFI0, flags.features().write())];
        if let Some(entry) = self.entries.first().filter(|_| !self.profile.is_library) {
            dependences =
                Dependences::of(entry.shader.module, &entry.shader.signatures, flags.contains(ShaderFlags::VIEW_ID));
            chunks.extend(entry.shader.signatures.chunks(entry.interface(), &entry.used_lanes()));
            chunks.push((Tag::PSV0, entry.pipeline_state(&self.symbols.asm, &self.bindings, &dependences)));
            chunks.extend(entry.root_signature.clone().map(|bytes| (Tag::RTS0, bytes)));
        } else {
            let subobjects = subobjects.iter().map(|it| runtime_data::subobject(it, options.root_signature_version()));
            let (subobjects, shared) = (subobjects.collect::<Result<_>>()?, self.option_flags(options));
            chunks.push((
                Tag::RDAT,
                runtime_data::write(&self.symbols.asm, &self.bindings, &self.entries, subobjects, shared),
            ));
        }
        let (kind, minor) = (self.kind() as u32, self.profile.minor);
        let named = self.named_metadata(flags, &dependences, options, options.keeps_reflection_in_code);
        let code =
            self.symbols.asm.write(kind, minor, Contents { named_metadata: &named, has_bodies: true, locations: None });
        let hash = hash_chunk(&code);

        let mut named = self.named_metadata(flags, &dependences, options, true);
        if let Some(entry) = self.entries.first().filter(|_| !self.profile.is_library) {
            let functions: Vec<_> =
                [entry.function].into_iter().chain(entry.patch_constant.as_ref().map(|it| it.0)).collect();
            named.push(("dx.counters", vec![super::counters::node(&mut self.symbols.asm, &functions)]));
        }
        let contents = Contents { named_metadata: &named, has_bodies: false, locations: None };
        chunks.push((Tag::STAT, self.symbols.asm.write(kind, minor, contents)));
        if let Some(debug) = options
            .debug_information
            .then(|| DebugInformation::of(&mut self.symbols.asm, &self.entries, options))
            .flatten()
        {
            named.retain(|it| it.0 != "dx.counters");
            named.extend(debug.named_metadata);
            let contents = Contents { named_metadata: &named, has_bodies: true, locations: Some(&debug.locations) };
            chunks.insert(chunks.len() - 1, (Tag::ILDB, self.symbols.asm.write(kind, minor, contents)));
            let name = options
                .debug_name
                .clone()
                .unwrap_or_else(|| hash[4..].iter().map(|byte| format!("{byte:02x}")).chain([".pdb".into()]).collect());
            chunks.push((Tag::ILDN, container::debug_name_part(&name)));
        }
        chunks.extend([(Tag::HASH, hash), (Tag::DXIL, code)]);
        Ok(container::write(&chunks))
    }
}
