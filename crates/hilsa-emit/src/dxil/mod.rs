//! Shader model 6.0 to 6.8: LLVM 3.7 bitcode in a signed container.
//!
//! | step | files |
//! | --- | --- |
//! | number the resources and the signatures' elements | `resources`, `repacking`, `signatures`, `types` |
//! | translate each function, lane by lane | `function`, `control`, and a file for each kind of operation |
//! | find what the finished code uses, and refuse what the validator would | `usage`, `rules` |
//! | describe it all, and write the chunks | `entry`, `dependence`, `counters`, `runtime_data`, `debug`, `container` |
#![warn(missing_docs)]

mod arithmetic;
mod buffers;
mod calls;
mod code;
mod container;
mod control;
mod counters;
mod debug;
mod dependence;
mod entry;
mod function;
mod memory;
mod nodes;
mod program;
mod rays;
mod repacking;
mod resources;
mod rules;
mod runtime_data;
mod signatures;
mod stage;
mod textures;
mod types;
mod usage;
mod waves;

use crate::Result;
use function::Profile;
use hilsa_formats::root_signature::Version;
use hilsa_ir::{Library, Module, ResourceClass, Scalar, Stage, Subobject};
use program::{Part, Program, Role};

/// The minor number of the last shader model that Hilsa writes.
const LATEST: u8 = 8;

/// What a container of DXIL holds besides its code, and what it tells the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DxilOptions {
    /// `-Zi`: adds the source and the line of each instruction, in an `ILDB` chunk.
    pub debug_information: bool,
    /// The file in which tools should look for that. `None` names it after the hash of the code.
    pub debug_name: Option<String>,
    /// The command line, which debug information records.
    pub arguments: Vec<String>,
    /// The macros, as `NAME=value`, which it also records.
    pub defines: Vec<String>,
    /// Tells the driver that the code has not been optimised.
    pub skip_optimization: bool,
    /// `-all-resources-bound`: promises the driver that no descriptor is left empty.
    pub all_resources_bound: bool,
    /// `-res-may-alias`: takes back the promise, which shader model 6.7 makes, that writable views do not overlap.
    pub resources_may_alias: bool,
    /// `-Qkeep_reflect_in_dxil`: leaves the names and layouts of resources in the code too, and not only in `STAT`.
    pub keeps_reflection_in_code: bool,
    /// A root signature that takes the place of the shader's own.
    pub root_signature: Option<String>,
    /// Writes root signatures as version 1.0, not 1.1.
    pub root_signature_1_0: bool,
    /// `-auto-binding-space`: the space of resources that have no register. Without it a library leaves them to its
    /// linker.
    pub binding_space: Option<u32>,
    /// Whether to say which stages read and write each field of a ray's payload. `None` does from shader model 6.7 on.
    pub payload_qualifiers: Option<bool>,
    /// Says that the 16-bit types are exact, even if a library has no function that shows it.
    pub has_16_bit_types: bool,
}

impl DxilOptions {
    fn root_signature_version(&self) -> Version {
        if self.root_signature_1_0 { Version::V1_0 } else { Version::V1_1 }
    }
}

/// A signed container with one shader, which must have been optimised. `minor` is that of its shader model; `None` takes
/// the first that has all that the shader uses. A ray-tracing shader makes a library. Afterwards only the
/// module's interface is of use.
pub fn emit(module: &mut Module, name: &str, minor: Option<u8>, options: &DxilOptions) -> Result<Vec<u8>> {
    prepare(module)?;
    let is_library = module.interface.stage.is_ray_tracing() || module.interface.stage == Stage::Node;
    let (code, registers) = write(&[Part { module, name, role: Role::Shader }], &[], (minor, is_library), options)?;
    // Reflection reports what was written.
    let mut registers = registers.into_iter();
    module.interface.resources.retain_mut(|resource| match registers.next().flatten() {
        Some(own) => {
            (resource.space, resource.register) = own;
            true
        }
        None => resource.class == ResourceClass::GroupShared,
    });
    Ok(code)
}

/// As [`emit`], for all of a library.
pub fn emit_library(library: &mut Library, minor: Option<u8>, options: &DxilOptions) -> Result<Vec<u8>> {
    let shaders = library.shaders.iter_mut().map(|it| &mut it.1);
    shaders.chain(&mut library.functions).chain(&mut library.initializers).try_for_each(prepare)?;
    let shaders = library.shaders.iter().map(|(name, module)| Part { module, name, role: Role::Shader });
    let functions = library.functions.iter().map(|module| (module, Role::Function));
    let others = functions.chain(library.initializers.iter().map(|module| (module, Role::Initializer)));
    let others = others.map(|(module, role)| Part { module, name: &module.interface.model6.prototype.name, role });
    write(&others.chain(shaders).collect::<Vec<_>>(), &library.subobjects, (minor, true), options).map(|it| it.0)
}

fn prepare(module: &mut Module) -> Result {
    let checked = rules::check_module(module).and_then(|()| repacking::repack(&mut module.interface));
    checked.map_err(|error| module.source.locate(error))?;
    let (interface, insts) = (&module.interface, module.functions.iter().flat_map(|it| it.insts()));
    let elements = interface.inputs.iter().chain(&interface.outputs).chain(&interface.patch_constants);
    let mut types = insts.map(|it| it.ty).chain(elements.map(|it| it.ty()));
    module.interface.model6.has_16_bit_types |= types.any(|ty| matches!(ty.scalar(), Scalar::U16 | Scalar::F16));
    Ok(())
}

/// The first model that has a module's stage, and what else shows without translating it.
fn first_model(module: &Module) -> u8 {
    let interface = &module.interface;
    let needs = [
        (interface.stage == Stage::Node, 8),
        (interface.properties.waves_include_helpers, 7),
        (interface.properties.wave_size.is_some(), 6),
        (matches!(interface.stage, Stage::Mesh | Stage::Amplification), 5),
        (interface.stage.is_ray_tracing(), 3),
        (interface.model6.has_16_bit_types || interface.properties.denormals != hilsa_ir::Denormals::Any, 2),
    ];
    needs.into_iter().find(|it| it.0).map_or(0, |it| it.1)
}

/// For each resource of a module, its space and its register, if the container declares it.
type Registers = Vec<Option<(u32, u32)>>;

/// Also gives the registers of the last part.
fn write(
    parts: &[Part],
    subobjects: &[Subobject],
    (asked, is_library): (Option<u8>, bool),
    options: &DxilOptions,
) -> Result<(Vec<u8>, Registers)> {
    let shaders = parts.iter().filter(|it| it.role == Role::Shader);
    let least = shaders.map(|it| first_model(it.module)).max().unwrap_or(0).max(if is_library && asked.is_none() {
        3
    } else {
        0
    });
    let mut profile = Profile { minor: asked.unwrap_or(least), is_library };
    if !(least..=LATEST).contains(&profile.minor) {
        return Err(hilsa_ir::diagnostic::Diagnostic::unsupported(format!(
            "this needs a shader model from 6.{least} to 6.{LATEST}"
        )));
    }
    let mut program = Program::new(parts, profile, options)?;
    let needed = program.entries.iter().map(|it| rules::least_model(it).0).max().unwrap_or(0);
    if asked.is_none() && needed > profile.minor {
        profile.minor = needed;
        program = Program::new(parts, profile, options)?;
    }
    for entry in &program.entries {
        rules::check_entry(entry, &program.symbols.asm).map_err(|error| entry.shader.module.source.locate(error))?;
    }
    let locate = |error: hilsa_ir::diagnostic::Diagnostic| {
        let source = parts.iter().map(|it| &it.module.source).find(|it| !it.blamed_by(&error).is_none());
        source.map_or(error.clone(), |it| it.locate(error.clone()))
    };
    let stage = parts.first().filter(|_| !is_library).map(|it| it.module.interface.stage);
    rules::check_resources(&program.bindings, stage, program.symbols.asm.has_native_16_bit()).map_err(locate)?;
    let places = program.entries.last().into_iter().flat_map(|entry| &entry.shader.bindings);
    let bound = places.map(|place| place.map(|it| &program.bindings.list[it].resource));
    let registers = bound.map(|resource| resource.map(|it| (it.space, it.register))).collect();
    Ok((program.write(subobjects, options).map_err(locate)?, registers))
}
