//! The text being written, the language's features, and the spelling of types and numbers.

use super::uniforms::Uniforms;
use super::usage::Usage;
use super::{GlslOptions, GlslVersion, Translation, UniformKind};
use crate::{Requirements, Result};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Constant, Function, Module, ResourceKind, Scalar, Type};
use rustc_hash::FxHashSet;

const MAX_INDENT: usize = 24;
const NEVER: u16 = u16::MAX;

/// Something that only some versions have.
#[derive(Clone, Copy)]
pub(super) struct Feature {
    what: &'static str,
    /// For each dialect, the first version that has it, and an extension for those before.
    desktop: (u16, &'static str),
    es: (u16, &'static str),
}

macro_rules! features {
    ($($name:ident $what:literal $desktop:expr, $arb:literal, $es:expr, $oes:literal;)*) => {
        impl Feature {
            $(pub const $name: Feature = Feature { what: $what, desktop: ($desktop, $arb), es: ($es, $oes) };)*
        }
    };
}

features! {
    BINDINGS "bindings" 420, "", 310, "";
    LOCATIONS "locations" 410, "GL_ARB_separate_shader_objects", 310, "";
    BIT_OPERATIONS "bit operations" 400, "GL_ARB_gpu_shader5", 310, "";
    GATHER "gathers" 400, "GL_ARB_gpu_shader5", 310, "";
    MODEL_5 "fused arithmetic, varying offsets or indexed resources" 400, "GL_ARB_gpu_shader5", 320, "";
    BUFFER_ARRAYS "choosing a storage buffer or a writable texture at run time" 400, "", NEVER, "";
    PRECISE "precise arithmetic" 400, "GL_ARB_gpu_shader5", 320, "GL_EXT_gpu_shader5";
    DOUBLES "doubles" 400, "", NEVER, "";
    HALVES "packed halves" 420, "GL_ARB_shading_language_packing", 300, "";
    FINE_DERIVATIVES "fine derivatives" 450, "", NEVER, "";
    GEOMETRY "geometry shaders" 330, "", 320, "";
    STREAMS "several streams" 400, "GL_ARB_gpu_shader5", NEVER, "";
    TESSELLATION "tessellation" 400, "", 320, "";
    COMPUTE "compute shaders" 430, "", 310, "";
    STORAGE "storage buffers" 430, "", 310, "";
    IMAGES "writable textures" 420, "", 310, "";
    IMAGE_SIZE "the size of a writable texture" 430, "", 310, "";
    IMAGE_ATOMICS "atomics on textures" 420, "", 320, "GL_OES_shader_image_atomic";
    FORMATTED_LOADS "loads from writable textures of any format" NEVER, "GL_EXT_shader_image_load_formatted", NEVER, "";
    ONE_DIMENSION "one-dimensional textures" 330, "", NEVER, "";
    TEXEL_BUFFERS "typed buffers" 330, "", 320, "";
    CUBE_ARRAYS "arrays of cubes" 400, "GL_ARB_texture_cube_map_array", 320, "";
    MULTISAMPLING "multisampled textures" 330, "", 310, "";
    MULTISAMPLED_ARRAYS "arrays of multisampled textures" 330, "", 320, "";
    LEVEL_COUNT "counting mip levels" 430, "", NEVER, "";
    SAMPLE_COUNT "counting samples" 450, "", NEVER, "";
    LEVEL_OF_DETAIL "asking for the level of detail" 400, "", NEVER, "";
    SHADOW_LEVELS "comparisons at a chosen level" NEVER, "GL_EXT_texture_shadow_lod", NEVER, "GL_EXT_texture_shadow_lod";
    LEAST_LEVEL "clamping the level of detail" NEVER, "GL_ARB_sparse_texture_clamp", NEVER, "";
    SAMPLES "shading by sample" 400, "GL_ARB_sample_shading", 320, "";
    INTERPOLATION "choosing where inputs are interpolated" 400, "GL_ARB_gpu_shader5", 320, "";
    NO_PERSPECTIVE "interpolation without perspective" 330, "", NEVER, "GL_NV_shader_noperspective_interpolation";
    CLIP_DISTANCES "clip distances" 330, "", NEVER, "GL_EXT_clip_cull_distance";
    CULL_DISTANCES "cull distances" 450, "", NEVER, "GL_EXT_clip_cull_distance";
    VIEWPORTS "several viewports" 410, "GL_ARB_viewport_array", NEVER, "GL_OES_viewport_array";
    EARLY_LAYER "choosing a layer or viewport before the geometry stage" NEVER, "GL_ARB_shader_viewport_layer_array", NEVER, "";
    PIXEL_LAYER "reading the layer or viewport" 430, "", 320, "";
    STENCIL "writing the stencil reference" NEVER, "GL_ARB_shader_stencil_export", NEVER, "";
    INTERLOCK "rasteriser-ordered views" NEVER, "GL_ARB_fragment_shader_interlock", NEVER, "";
    HELPERS "telling helper lanes" 450, "", 310, "";
    DRAW_BASES "a draw's base values" 460, "", NEVER, "";
}

pub(super) struct Writer<'a> {
    pub module: &'a Module,
    pub options: &'a GlslOptions,
    pub function: &'a Function,
    /// How each instruction's value is written: a name, or an expression that stands where it is used.
    pub values: Vec<String>,
    pub usage: Usage,
    pub uniforms: Uniforms,
    /// Directives that follow the required extensions.
    pub directives: String,
    pub code: String,
    pub depth: usize,
    /// The first fault. Writing goes on after it, and the result is dropped.
    /// Of the instruction in hand.
    pub span: hilsa_ir::source::Span,
    error: Option<Diagnostic>,
    extensions: Vec<&'static str>,
    declarations: String,
    helpers: String,
    declared: FxHashSet<String>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, options: &'a GlslOptions) -> Self {
        let usage = Usage::of(module);
        Self {
            module,
            options,
            function: module.function(module.entry),
            values: Vec::new(),
            uniforms: Uniforms::new(&module.interface, &usage, options.version),
            usage,
            directives: String::new(),
            code: String::new(),
            depth: 0,
            span: Default::default(),
            error: None,
            extensions: Vec::new(),
            declarations: String::new(),
            helpers: String::new(),
            declared: FxHashSet::default(),
        }
    }

    pub fn fail(&mut self, error: Diagnostic) -> String {
        self.error.get_or_insert(error.at_span(self.span));
        String::new()
    }

    pub fn refuse(&mut self, what: impl std::fmt::Display) -> String {
        self.fail(Diagnostic::unsupported(format!("GLSL {} cannot express {what}", self.options.version)))
    }

    pub fn is_es(&self) -> bool {
        matches!(self.options.version, GlslVersion::Es(_))
    }

    pub fn has(&self, feature: Feature) -> bool {
        match self.options.version {
            GlslVersion::Desktop(version) => version >= feature.desktop.0,
            GlslVersion::Es(version) => version >= feature.es.0,
        }
    }

    pub fn need(&mut self, feature: Feature) {
        match if self.is_es() { feature.es.1 } else { feature.desktop.1 } {
            _ if self.has(feature) => {}
            "" => drop(self.refuse(feature.what)),
            // ES 3.10 is the first that these extensions apply to.
            "GL_EXT_gpu_shader5" | "GL_OES_shader_image_atomic" if self.options.version == GlslVersion::Es(300) => {
                self.refuse(feature.what);
            }
            extension if self.extensions.contains(&extension) => {}
            extension => self.extensions.push(extension),
        }
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.code.extend(std::iter::repeat_n("    ", self.depth.min(MAX_INDENT)).chain([text.as_ref(), "\n"]));
    }

    /// Adds a global declaration, the first time that `name` is given.
    pub fn declare(&mut self, name: &str, text: impl FnOnce(&mut Self) -> String) {
        if !self.declared.contains(name) {
            self.declared.insert(name.into());
            let text = text(self);
            self.declarations.extend([&text, "\n"]);
        }
    }

    pub fn add_helper(&mut self, signature: String, body: &str) {
        if !self.declared.contains(&signature) {
            self.helpers.extend(["\n", &signature, " {\n    ", &body.replace('\n', "\n    "), "\n}\n"]);
            self.declared.insert(signature);
        }
    }

    pub fn ty(&mut self, ty: Type) -> &'static str {
        let names = match ty.scalar() {
            Scalar::Bool => ["bool", "bvec2", "bvec3", "bvec4"],
            Scalar::U32 => ["uint", "uvec2", "uvec3", "uvec4"],
            Scalar::F32 => ["float", "vec2", "vec3", "vec4"],
            Scalar::F64 => {
                self.need(Feature::DOUBLES);
                ["double", "dvec2", "dvec3", "dvec4"]
            }
            other => {
                self.refuse(if other == Scalar::Handle {
                    "a resource that is chosen at run time"
                } else {
                    "16-bit numbers or 64-bit integers"
                });
                [""; 4]
            }
        };
        names[ty.lanes().max(1) - 1]
    }

    pub fn literal(&mut self, value: &Constant) -> String {
        let (ty, bits) = (self.ty(value.ty), value.bits[0]);
        if value.ty.lanes() > 1 {
            let lanes = &value.lanes()[..if value.as_splat().is_some() { 1 } else { value.ty.lanes() }];
            let lanes: Vec<_> =
                lanes.iter().map(|&bits| self.literal(&Constant::splat(value.ty.with_lanes(1), bits))).collect();
            return format!("{ty}({})", lanes.join(", "));
        }
        // Denormals are written as bits too, since they are often integers and a compiler may flush them.
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match value.ty.scalar() {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::F32 if single.is_normal() || single == 0.0 => format!("{single:?}"),
            Scalar::F32 => format!("uintBitsToFloat({bits:#x}u)"),
            Scalar::F64 if double.is_normal() || double == 0.0 => format!("{double:?}lf"),
            Scalar::F64 => format!("packDouble2x32(uvec2({:#x}u, {:#x}u))", bits as u32, bits >> 32),
            _ if bits < 0x10000 => format!("{bits}u"),
            _ => format!("{bits:#x}u"),
        }
    }

    pub fn finish(self) -> Result<Translation> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut text = format!("#version {}\n", self.options.version);
        self.extensions.iter().for_each(|extension| text.extend(["#extension ", extension, " : require\n"]));
        text.push_str(&self.directives);
        if self.is_es() {
            text.push_str("precision highp float;\nprecision highp int;\n");
        }
        text.extend(["\n", &self.declarations, &self.helpers, &self.code]);
        Ok(Translation { text, requirements: self.requirements(), uniforms: self.uniforms.list })
    }

    fn requirements(&self) -> Requirements {
        let extensions = self.extensions.iter().map(|&name| name.into()).collect();
        let mut needs = Requirements { extensions, ..Requirements::default() };
        for uniform in &self.uniforms.list {
            let resource = &self.module.interface.resources[uniform.resource];
            let limit = match uniform.kind {
                UniformKind::UniformBlock => "GL_MAX_UNIFORM_BUFFER_BINDINGS",
                UniformKind::Sampler => "GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS",
                UniformKind::Image => "GL_MAX_IMAGE_UNITS",
                _ => "GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS",
            };
            needs.limit(limit, uniform.binding.saturating_add(resource.count));
            if let ResourceKind::ConstantBuffer { size } = resource.kind {
                needs.limit("GL_MAX_UNIFORM_BLOCK_SIZE", size);
            }
            // Direct3D gives zero for a read out of bounds, and drops a write there.
            let usage = self.usage.resources[uniform.resource];
            needs.feature("GL_CONTEXT_ROBUST_ACCESS", usage.is_read || usage.is_written || usage.has_atomics);
        }
        needs
    }
}

pub(super) fn signed_type(lanes: usize) -> &'static str {
    ["int", "ivec2", "ivec3", "ivec4"][lanes - 1]
}

/// An expression that an operator or a swizzle can be put beside.
pub(super) fn grouped(text: String) -> String {
    let mut depth = 0;
    let is_loose = |byte: u8| {
        depth += i32::from(b"([".contains(&byte)) - i32::from(b")]".contains(&byte));
        depth == 0 && b" -!~".contains(&byte)
    };
    if text.bytes().any(is_loose) { format!("({text})") } else { text }
}

/// Lanes of a value that has `whole` of them.
pub(super) fn swizzled(text: String, whole: usize, lanes: impl Iterator<Item = usize> + Clone) -> String {
    if lanes.clone().eq(0..whole) {
        return text;
    }
    grouped(text) + "." + &lanes.map(|lane| ["x", "y", "z", "w"][lane]).collect::<String>()
}

/// A name from a shader as a harmless part of an identifier.
pub(super) fn identifier(name: &str) -> String {
    let words: Vec<_> =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(8).collect();
    let name: String = words.join("_").chars().skip_while(|letter| !letter.is_ascii_alphabetic()).take(64).collect();
    let name = name.trim_end_matches('_');
    if name.split('_').next().is_some_and(|first| first.eq_ignore_ascii_case("gl")) {
        format!("x{name}")
    } else {
        name.into()
    }
}

#[test]
fn a_name_becomes_one_plain_identifier() {
    assert_eq!(identifier("a;\n} void main() { /* \\"), "a_void_main");
    assert_eq!(identifier("__9gl_Position"), "xgl_Position");
}
