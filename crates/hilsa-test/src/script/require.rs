//! The `[require]` section.

use super::condition::{Bound, Model};
use super::cursor::{Cursor, Result};
use hilsa_cpu::Format;

/// What the sections up to the next `[require]` need.
#[derive(Clone, Debug, Default)]
pub(crate) struct Requirements {
    models: Vec<Bound>,
    pub features: Vec<Feature>,
    /// Formats that shaders load from unordered access views.
    pub loaded_formats: Vec<Format>,
    pub flags: CompileFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CompileFlags {
    pub row_major: bool,
    pub column_major: bool,
    pub backwards_compatible: bool,
    pub unbounded_arrays: bool,
    pub native_16_bit: bool,
}

/// Something that only some devices can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    Barycentrics,
    ClipPlanes,
    CullDistance,
    DepthBounds,
    Float64,
    Fog,
    GeometryShader,
    Int64,
    LayerFromVertexShader,
    MeshShader,
    Native16Bit,
    PointSize,
    RasteriserOrderedViews,
    RayQuery,
    TessellationShader,
    WaveOps,
}

const FEATURES: [(&str, Feature); 16] = [
    ("barycentrics", Feature::Barycentrics),
    ("clip-planes", Feature::ClipPlanes),
    ("cull-distance", Feature::CullDistance),
    ("depth-bounds", Feature::DepthBounds),
    ("float64", Feature::Float64),
    ("fog", Feature::Fog),
    ("geometry-shader", Feature::GeometryShader),
    ("int64", Feature::Int64),
    ("rt-vp-array-index", Feature::LayerFromVertexShader),
    ("mesh-shader", Feature::MeshShader),
    ("native-16-bit", Feature::Native16Bit),
    ("point-size", Feature::PointSize),
    ("rov", Feature::RasteriserOrderedViews),
    ("ray-query", Feature::RayQuery),
    ("tessellation-shader", Feature::TessellationShader),
    ("wave-ops", Feature::WaveOps),
];

impl Feature {
    pub fn name(self) -> &'static str {
        FEATURES[self as usize].0
    }
}

impl Requirements {
    pub fn admits(&self, model: Model) -> bool {
        self.models.iter().all(|bound| bound.admits_model(model))
    }

    pub(super) fn add_line(&mut self, mut cursor: Cursor) -> Result<()> {
        if cursor.phrase("shader model") {
            let bound = Bound::parse(&mut cursor)?;
            self.models.push(bound.ok_or_else(|| cursor.expected("`<` or `>=`"))?);
        } else if cursor.phrase("format") {
            self.loaded_formats.push(cursor.format()?);
            cursor.one_of(&[("uav-load", ())])?;
        } else if cursor.phrase("options") {
            cursor.expect(":")?;
            while !cursor.is_at_end() {
                self.flags.add(&mut cursor)?;
            }
        } else {
            let feature = cursor.one_of(&FEATURES)?;
            self.flags.native_16_bit |= feature == Feature::Native16Bit;
            self.features.push(feature);
        }
        cursor.end()
    }
}

impl CompileFlags {
    fn add(&mut self, cursor: &mut Cursor) -> Result<()> {
        type Field = fn(&mut CompileFlags) -> &mut bool;
        let field = cursor.one_of::<Field>(&[
            ("row-major", |flags| &mut flags.row_major),
            ("column-major", |flags| &mut flags.column_major),
            ("backcompat", |flags| &mut flags.backwards_compatible),
            ("unbounded-descriptor-arrays", |flags| &mut flags.unbounded_arrays),
        ])?;
        *field(self) = true;
        self.row_major &= !self.column_major;
        Ok(())
    }
}
