//! Linking DXIL libraries.

use crate::{Code, Diagnostic, Error, Options, Output};
use hilsa_formats::container::{self, Container, Tag};
use hilsa_formats::dxil::link::{self as linker, Goal};
use hilsa_hlsl::ShaderProfile;
use hilsa_ir::{Interface, Stage};

/// Links DXIL libraries, each with a name for messages, as `dxl` and `IDxcLinker` do. The output is DXIL.
///
/// With a profile such as `ps_6_0` it is the shader that [`HlslOptions::entry`](crate::HlslOptions) names, optimised as
/// a whole. With `lib_6_3` or a later one it is a library of all that the inputs export, or of
/// [`HlslOptions::exports`](crate::HlslOptions), and its reflection is empty.
///
/// ```
/// let library = |source: &str| {
///     hilsa::compile(source.as_bytes(), &hilsa::dxc::options(["-T", "lib_6_3"])?, &mut hilsa::NoIncludes)
/// };
/// let shader = library(r#"float4 shade(); [shader("pixel")] float4 main() : SV_Target { return shade(); }"#)?;
/// let material = library("float4 tint; export float4 shade() { return tint; }")?;
/// let options = hilsa::dxc::options(["-T", "ps_6_0", "-E", "main"])?;
/// let linked = hilsa::link(&[("shader", &shader.code), ("material", &material.code)], &options)?;
/// assert_eq!(linked.reflection.resources()[0].variables[0].name, "tint");
/// # Ok::<(), hilsa::Error>(())
/// ```
pub fn link(libraries: &[(&str, &[u8])], options: &Options) -> Result<Output, Error> {
    let wrong = |message: &str| Diagnostic::error(Code::BAD_OPTION, message);
    let profile = options.hlsl.profile.as_deref().and_then(ShaderProfile::named).filter(|it| it.is_dxc());
    let profile =
        profile.ok_or_else(|| wrong("linking needs a profile of shader model 6, such as ps_6_0 or lib_6_3"))?;
    let (entry, minor) = (options.hlsl.entry.as_deref().unwrap_or("main"), profile.model.1);
    let goal = match profile.is_library() {
        true => Goal::Library { exports: &options.hlsl.exports, only_shaders: options.hlsl.exports_only_shaders },
        false => Goal::Shader(entry),
    };
    let linked =
        linker::link(libraries, goal, minor, hilsa_emit::CREATOR).map_err(|it| Diagnostic::error(Code::LINK, it.0))?;
    if profile.is_library() {
        return crate::dxil::output(Ok(linked.container), Interface::new(Stage::Compute), Vec::new());
    }
    let mut module =
        hilsa_lift::dxil::lift_linked(&Container::parse(&linked.container).map_err(hilsa_lift::malformed)?)?;
    if module.interface.stage != profile.stage {
        return Err(wrong("the profile is of another stage than the shader").into());
    }
    if let Some(chunk) = linked.root_signature {
        module.interface.root_signature =
            Some(crate::root_signature::to_text(&container::write(&[(Tag::RTS0, chunk)]))?);
    }
    hilsa_ir::passes::optimize(&mut module, hilsa_ir::passes::Effort::Full)?;
    let code = hilsa_emit::dxil::emit(&mut module, entry, Some(minor), &options.dxil);
    crate::dxil::output(code, module.interface, Vec::new())
}
