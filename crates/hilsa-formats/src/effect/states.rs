//! The states that passes and state objects set. A state's number is its place in its table.

use super::{NumberType, Version, object};
use StateType::*;

pub type Names = &'static [(&'static str, u32)];

/// What a state is set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateType {
    Boolean,
    /// An integer, which may have one of these names.
    Word(Names),
    /// An integer, or floats to be packed into one.
    Color,
    Floats(u32),
    /// Values for a shader's constant registers, of which there may be any number.
    Constants(NumberType),
    /// The code is as in [`Kind::Object`](super::Kind).
    Object(u32),
}

impl StateType {
    /// Whether the state is one integer. Four numbers given for it are packed as a colour.
    pub fn is_word(self) -> bool {
        matches!(self, Boolean | Word(_) | Color)
    }

    /// The type of its numbers.
    pub fn base(self) -> NumberType {
        match self {
            Floats(_) => NumberType::Float,
            Constants(base) => base,
            _ => NumberType::Int,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct State {
    pub name: &'static str,
    pub takes: StateType,
    /// How many indices it has.
    pub count: u32,
}

impl State {
    /// The number that a name stands for here, in any letter case.
    pub fn value_named(&self, name: &str) -> Option<u32> {
        let own = if let Word(names) = self.takes { names } else { &[] };
        look_up(own, name).or_else(|| look_up(BOOLEAN, name)).or_else(|| self.part_of_filter(name))
    }

    /// Direct3D 9's three filter states each take their own field of a Direct3D 10 filter.
    fn part_of_filter(&self, name: &str) -> Option<u32> {
        const COMPARES: u32 = 0x80;
        let field = ["MipFilter", "MagFilter", "MinFilter"].iter().position(|&state| state == self.name)?;
        let is_linear = look_up(FILTER, name).filter(|&filter| filter < COMPARES)? >> (2 * field) & 1 != 0;
        look_up(FILTER9, if is_linear { "LINEAR" } else { "POINT" })
    }
}

fn look_up(names: Names, name: &str) -> Option<u32> {
    names.iter().find(|entry| entry.0.eq_ignore_ascii_case(name)).map(|entry| entry.1)
}

/// The states of `fx_2_0` that one of Direct3D 10's sampler states stands for there.
pub fn direct3d9_equivalents(name: &str) -> Option<&'static [&'static str]> {
    match &*name.to_ascii_lowercase() {
        "filter" => Some(&["MagFilter", "MinFilter", "MipFilter"]),
        "miplodbias" => Some(&["MipMapLodBias"]),
        _ => None,
    }
}

/// Whether only Direct3D 9's samplers have a state of this name.
pub fn is_direct3d9_sampler_state(name: &str) -> bool {
    let has = |version| find(version, Some(object::SAMPLER), name).is_some();
    has(Version::V2_0) && !has(Version::V4_0)
}

pub fn table(version: Version) -> &'static [State] {
    match version {
        Version::V2_0 => &DIRECT3D_9,
        Version::V5_0 => &DIRECT3D_11,
        _ => &DIRECT3D_11[..56],
    }
}

/// The state of this name, in any letter case, that a pass or an object with the code `owner` has.
pub fn find(version: Version, owner: Option<u32>, name: &str) -> Option<(u32, &'static State)> {
    let belongs = |number: u32| match (version, owner) {
        (Version::V2_0, None) => true,
        (Version::V2_0, Some(_)) => (164..178).contains(&number),
        (_, None) => !(12..56).contains(&number),
        (_, Some(object::RASTERIZER_STATE)) => (12..22).contains(&number),
        (_, Some(object::DEPTH_STENCIL_STATE)) => (22..36).contains(&number),
        (_, Some(object::BLEND_STATE)) => (36..45).contains(&number),
        (_, Some(code)) => code == object::SAMPLER && (45..56).contains(&number),
    };
    (0..).zip(table(version)).find(|(number, state)| belongs(*number) && state.name.eq_ignore_ascii_case(name))
}

const ANY: u32 = u32::MAX;

const fn one(name: &'static str, takes: StateType) -> State {
    many(name, takes, 1)
}

const fn many(name: &'static str, takes: StateType, count: u32) -> State {
    State { name, takes, count }
}

#[rustfmt::skip]
const DIRECT3D_9: [State; 179] = [
    one("ZEnable", Word(DEPTH9)), one("FillMode", Word(FILL9)), one("ShadeMode", Word(SHADE)),
    one("ZWriteEnable", Boolean), one("AlphaTestEnable", Boolean), one("LastPixel", Boolean),
    one("SrcBlend", Word(BLEND9)), one("DestBlend", Word(BLEND9)), one("CullMode", Word(CULL9)),
    one("ZFunc", Word(COMPARISON9)), one("AlphaRef", Word(&[])), one("AlphaFunc", Word(COMPARISON9)),
    one("DitherEnable", Boolean), one("AlphaBlendEnable", Boolean), one("FogEnable", Boolean),
    one("SpecularEnable", Boolean), one("FogColor", Color), one("FogTableMode", Word(FOG)),
    one("FogStart", Floats(1)), one("FogEnd", Floats(1)), one("FogDensity", Floats(1)),
    one("RangeFogEnable", Boolean), one("StencilEnable", Boolean), one("StencilFail", Word(STENCIL9)),
    one("StencilZFail", Word(STENCIL9)), one("StencilPass", Word(STENCIL9)), one("StencilFunc", Word(COMPARISON9)),
    one("StencilRef", Word(&[])), one("StencilMask", Word(&[])), one("StencilWriteMask", Word(&[])),
    one("TextureFactor", Color), one("Wrap0", Word(WRAP)), one("Wrap1", Word(WRAP)), one("Wrap2", Word(WRAP)),
    one("Wrap3", Word(WRAP)), one("Wrap4", Word(WRAP)), one("Wrap5", Word(WRAP)), one("Wrap6", Word(WRAP)),
    one("Wrap7", Word(WRAP)), one("Wrap8", Word(WRAP)), one("Wrap9", Word(WRAP)), one("Wrap10", Word(WRAP)),
    one("Wrap11", Word(WRAP)), one("Wrap12", Word(WRAP)), one("Wrap13", Word(WRAP)), one("Wrap14", Word(WRAP)),
    one("Wrap15", Word(WRAP)), one("Clipping", Boolean), one("Lighting", Boolean), one("Ambient", Color),
    one("FogVertexMode", Word(FOG)), one("ColorVertex", Boolean), one("LocalViewer", Boolean),
    one("NormalizeNormals", Boolean), one("DiffuseMaterialSource", Word(MATERIAL)),
    one("SpecularMaterialSource", Word(MATERIAL)), one("AmbientMaterialSource", Word(MATERIAL)),
    one("EmissiveMaterialSource", Word(MATERIAL)), one("VertexBlend", Word(VERTEX_BLEND)),
    one("ClipPlaneEnable", Word(PLANES)), one("PointSize", Floats(1)), one("PointSize_Min", Floats(1)),
    one("PointSize_Max", Floats(1)), one("PointSpriteEnable", Boolean), one("PointScaleEnable", Boolean),
    one("PointScale_A", Floats(1)), one("PointScale_B", Floats(1)), one("PointScale_C", Floats(1)),
    one("MultiSampleAntialias", Boolean), one("MultiSampleMask", Word(&[])), one("PatchEdgeStyle", Word(EDGE)),
    one("DebugMonitorToken", Word(MONITOR)), one("IndexedVertexBlendEnable", Boolean),
    one("ColorWriteEnable", Word(CHANNELS)), one("TweenFactor", Floats(1)), one("BlendOp", Word(BLEND_OP9)),
    one("PositionDegree", Word(DEGREE)), one("NormalDegree", Word(DEGREE)), one("ScissorTestEnable", Boolean),
    one("SlopeScaleDepthBias", Floats(1)), one("AntialiasedLineEnable", Boolean),
    one("MinTessellationLevel", Floats(1)), one("MaxTessellationLevel", Floats(1)), one("AdaptiveTess_X", Floats(1)),
    one("AdaptiveTess_Y", Floats(1)), one("AdaptiveTess_Z", Floats(1)), one("AdaptiveTess_W", Floats(1)),
    one("EnableAdaptiveTessellation", Boolean), one("TwoSidedStencilMode", Boolean),
    one("CCW_StencilFail", Word(STENCIL9)), one("CCW_StencilZFail", Word(STENCIL9)),
    one("CCW_StencilPass", Word(STENCIL9)), one("CCW_StencilFunc", Word(COMPARISON9)),
    one("ColorWriteEnable1", Word(CHANNELS)), one("ColorWriteEnable2", Word(CHANNELS)),
    one("ColorWriteEnable3", Word(CHANNELS)), one("BlendFactor", Color), one("SRGBWriteEnable", Boolean),
    one("DepthBias", Floats(1)), one("SeparateAlphaBlendEnable", Boolean), one("SrcBlendAlpha", Word(BLEND9)),
    one("DestBlendAlpha", Word(BLEND9)), one("BlendOpAlpha", Word(BLEND_OP9)), many("ColorOp", Word(TEXTURE_OP), 8),
    many("ColorArg0", Word(TEXTURE_ARGUMENT), 8), many("ColorArg1", Word(TEXTURE_ARGUMENT), 8),
    many("ColorArg2", Word(TEXTURE_ARGUMENT), 8), many("AlphaOp", Word(TEXTURE_OP), 8),
    many("AlphaArg0", Word(TEXTURE_ARGUMENT), 8), many("AlphaArg1", Word(TEXTURE_ARGUMENT), 8),
    many("AlphaArg2", Word(TEXTURE_ARGUMENT), 8), many("ResultArg", Word(TEXTURE_ARGUMENT), 8),
    many("BumpEnvMat00", Floats(1), 8), many("BumpEnvMat01", Floats(1), 8), many("BumpEnvMat10", Floats(1), 8),
    many("BumpEnvMat11", Floats(1), 8), many("TexCoordIndex", Word(COORDINATES), 8),
    many("BumpEnvLScale", Floats(1), 8), many("BumpEnvLOffset", Floats(1), 8),
    many("TextureTransformFlags", Word(TRANSFORM), 8), many("Constant", Color, 8), one("PatchSegments", Floats(1)),
    one("FVF", Word(VERTEX_FORMAT)), one("ProjectionTransform", Floats(16)), one("ViewTransform", Floats(16)),
    many("WorldTransform", Floats(16), 256), many("TextureTransform", Floats(16), 8),
    one("MaterialDiffuse", Floats(4)), one("MaterialAmbient", Floats(4)), one("MaterialSpecular", Floats(4)),
    one("MaterialEmissive", Floats(4)), one("MaterialPower", Floats(1)), many("LightType", Word(LIGHT), ANY),
    many("LightDiffuse", Floats(4), ANY), many("LightSpecular", Floats(4), ANY), many("LightAmbient", Floats(4), ANY),
    many("LightPosition", Floats(3), ANY), many("LightDirection", Floats(3), ANY), many("LightRange", Floats(1), ANY),
    many("LightFalloff", Floats(1), ANY), many("LightAttenuation0", Floats(1), ANY),
    many("LightAttenuation1", Floats(1), ANY), many("LightAttenuation2", Floats(1), ANY),
    many("LightTheta", Floats(1), ANY), many("LightPhi", Floats(1), ANY), many("LightEnable", Boolean, ANY),
    one("VertexShader", Object(16)), one("PixelShader", Object(15)),
    many("VertexShaderConstantF", Constants(NumberType::Float), ANY),
    many("VertexShaderConstantB", Constants(NumberType::Bool), ANY),
    many("VertexShaderConstantI", Constants(NumberType::Int), ANY),
    many("VertexShaderConstant", Constants(NumberType::Float), ANY),
    many("VertexShaderConstant1", Constants(NumberType::Float), ANY),
    many("VertexShaderConstant2", Constants(NumberType::Float), ANY),
    many("VertexShaderConstant3", Constants(NumberType::Float), ANY),
    many("VertexShaderConstant4", Constants(NumberType::Float), ANY),
    many("PixelShaderConstantF", Constants(NumberType::Float), ANY),
    many("PixelShaderConstantB", Constants(NumberType::Bool), ANY), many("PixelShaderConstantI", Constants(NumberType::Int), ANY),
    many("PixelShaderConstant", Constants(NumberType::Float), ANY),
    many("PixelShaderConstant1", Constants(NumberType::Float), ANY),
    many("PixelShaderConstant2", Constants(NumberType::Float), ANY),
    many("PixelShaderConstant3", Constants(NumberType::Float), ANY),
    many("PixelShaderConstant4", Constants(NumberType::Float), ANY), many("Texture", Object(5), 261),
    many("AddressU", Word(ADDRESS9), 261), many("AddressV", Word(ADDRESS9), 261),
    many("AddressW", Word(ADDRESS9), 261), many("BorderColor", Color, 261), many("MagFilter", Word(FILTER9), 261),
    many("MinFilter", Word(FILTER9), 261), many("MipFilter", Word(FILTER9), 261),
    many("MipMapLodBias", Floats(1), 261), many("MaxMipLevel", Word(&[]), 261), many("MaxAnisotropy", Word(&[]), 261),
    many("SRGBTexture", Boolean, 261), many("ElementIndex", Word(&[]), 261), many("DMapOffset", Word(&[]), 261),
    many("Sampler", Object(10), 261),
];

#[rustfmt::skip]
const DIRECT3D_11: [State; 59] = [
    one("RasterizerState", Object(4)), one("DepthStencilState", Object(3)), one("BlendState", Object(2)),
    many("RenderTargetView", Object(19), 8), many("DepthStencilView", Object(20), 8), one("GenerateMips", Object(9)),
    one("VertexShader", Object(6)), one("PixelShader", Object(5)), one("GeometryShader", Object(7)),
    one("DS_StencilRef", Word(&[])), one("AB_BlendFactor", Floats(4)), one("AB_SampleMask", Word(&[])),
    one("FillMode", Word(FILL)), one("CullMode", Word(CULL)), one("FrontCounterClockwise", Boolean),
    one("DepthBias", Word(&[])), one("DepthBiasClamp", Floats(1)), one("SlopeScaledDepthBias", Floats(1)),
    one("DepthClipEnable", Boolean), one("ScissorEnable", Boolean), one("MultisampleEnable", Boolean),
    one("AntialiasedLineEnable", Boolean), one("DepthEnable", Boolean), one("DepthWriteMask", Word(DEPTH_WRITE)),
    one("DepthFunc", Word(COMPARISON)), one("StencilEnable", Boolean), one("StencilReadMask", Word(&[])),
    one("StencilWriteMask", Word(&[])), one("FrontFaceStencilFail", Word(STENCIL)),
    one("FrontFaceStencilDepthFail", Word(STENCIL)), one("FrontFaceStencilPass", Word(STENCIL)),
    one("FrontFaceStencilFunc", Word(COMPARISON)), one("BackFaceStencilFail", Word(STENCIL)),
    one("BackFaceStencilDepthFail", Word(STENCIL)), one("BackFaceStencilPass", Word(STENCIL)),
    one("BackFaceStencilFunc", Word(COMPARISON)), one("AlphaToCoverageEnable", Boolean),
    many("BlendEnable", Boolean, 8), many("SrcBlend", Word(BLEND), 8), many("DestBlend", Word(BLEND), 8),
    many("BlendOp", Word(BLEND_OP), 8), many("SrcBlendAlpha", Word(BLEND), 8), many("DestBlendAlpha", Word(BLEND), 8),
    many("BlendOpAlpha", Word(BLEND_OP), 8), many("RenderTargetWriteMask", Word(&[]), 8), one("Filter", Word(FILTER)),
    one("AddressU", Word(ADDRESS)), one("AddressV", Word(ADDRESS)), one("AddressW", Word(ADDRESS)),
    one("MipLODBias", Floats(1)), one("MaxAnisotropy", Word(&[])), one("ComparisonFunc", Word(COMPARISON)),
    one("BorderColor", Floats(4)), one("MinLOD", Floats(1)), one("MaxLOD", Floats(1)), one("Texture", Object(9)),
    one("HullShader", Object(29)), one("DomainShader", Object(30)), one("ComputeShader", Object(28)),
];

pub(super) const BOOLEAN: Names = &[("FALSE", 0), ("TRUE", 1)];
const FILL9: Names = &[("POINT", 1), ("WIREFRAME", 2), ("SOLID", 3)];
const SHADE: Names = &[("FLAT", 1), ("GOURAUD", 2), ("PHONG", 3)];
const DEPTH9: Names = &[("FALSE", 0), ("TRUE", 1), ("USEW", 2)];
#[rustfmt::skip]
const BLEND9: Names = &[
    ("ZERO", 1), ("ONE", 2), ("SRCCOLOR", 3), ("INVSRCCOLOR", 4), ("SRCALPHA", 5), ("INVSRCALPHA", 6),
    ("DESTALPHA", 7), ("INVDESTALPHA", 8), ("DESTCOLOR", 9), ("INVDESTCOLOR", 10), ("SRCALPHASAT", 11),
    ("BOTHSRCALPHA", 12), ("BOTHINVSRCALPHA", 13), ("BLENDFACTOR", 14), ("INVBLENDFACTOR", 15),
];
const CULL9: Names = &[("NONE", 1), ("CW", 2), ("CCW", 3)];
#[rustfmt::skip]
const COMPARISON9: Names = &[
    ("NEVER", 1), ("LESS", 2), ("EQUAL", 3), ("LESSEQUAL", 4), ("GREATER", 5), ("NOTEQUAL", 6), ("GREATEREQUAL", 7),
    ("ALWAYS", 8),
];
const FOG: Names = &[("NONE", 0), ("EXP", 1), ("EXP2", 2), ("LINEAR", 3)];
#[rustfmt::skip]
const STENCIL9: Names = &[
    ("KEEP", 1), ("ZERO", 2), ("REPLACE", 3), ("INCRSAT", 4), ("DECRSAT", 5), ("INVERT", 6), ("INCR", 7), ("DECR", 8),
];
#[rustfmt::skip]
const WRAP: Names = &[
    ("COORD_0", 1), ("COORD_1", 2), ("COORD_2", 4), ("COORD_3", 8), ("U", 1), ("V", 2), ("W", 4),
];
const MATERIAL: Names = &[("MATERIAL", 0), ("COLOR1", 1), ("COLOR2", 2)];
#[rustfmt::skip]
const VERTEX_BLEND: Names = &[
    ("DISABLE", 0), ("1WEIGHTS", 1), ("2WEIGHTS", 2), ("3WEIGHTS", 3), ("TWEENING", 255), ("0WEIGHTS", 256),
];
#[rustfmt::skip]
const PLANES: Names = &[
    ("CLIPPLANE0", 1), ("CLIPPLANE1", 2), ("CLIPPLANE2", 4), ("CLIPPLANE3", 8), ("CLIPPLANE4", 16),
    ("CLIPPLANE5", 32),
];
const EDGE: Names = &[("DISCRETE", 0), ("CONTINUOUS", 1)];
const MONITOR: Names = &[("ENABLE", 0), ("DISABLE", 1)];
const CHANNELS: Names = &[("RED", 1), ("GREEN", 2), ("BLUE", 4), ("ALPHA", 8)];
#[rustfmt::skip]
const BLEND_OP9: Names = &[
    ("ADD", 1), ("SUBTRACT", 2), ("REVSUBTRACT", 3), ("MIN", 4), ("MAX", 5),
];
#[rustfmt::skip]
const DEGREE: Names = &[
    ("LINEAR", 1), ("QUADRATIC", 2), ("CUBIC", 3), ("QUINTIC", 5),
];
#[rustfmt::skip]
const TEXTURE_OP: Names = &[
    ("DISABLE", 1), ("SELECTARG1", 2), ("SELECTARG2", 3), ("MODULATE", 4), ("MODULATE2X", 5), ("MODULATE4X", 6),
    ("ADD", 7), ("ADDSIGNED", 8), ("ADDSIGNED2X", 9), ("SUBTRACT", 10), ("ADDSMOOTH", 11), ("BLENDDIFFUSEALPHA", 12),
    ("BLENDTEXTUREALPHA", 13), ("BLENDFACTORALPHA", 14), ("BLENDTEXTUREALPHAPM", 15), ("BLENDCURRENTALPHA", 16),
    ("PREMODULATE", 17), ("MODULATEALPHA_ADDCOLOR", 18), ("MODULATECOLOR_ADDALPHA", 19),
    ("MODULATEINVALPHA_ADDCOLOR", 20), ("MODULATEINVCOLOR_ADDALPHA", 21), ("BUMPENVMAP", 22),
    ("BUMPENVMAPLUMINANCE", 23), ("DOTPRODUCT3", 24), ("MULTIPLYADD", 25), ("LERP", 26),
];
#[rustfmt::skip]
const TEXTURE_ARGUMENT: Names = &[
    ("DIFFUSE", 0), ("CURRENT", 1), ("TEXTURE", 2), ("TFACTOR", 3), ("SPECULAR", 4), ("TEMP", 5), ("CONSTANT", 6),
    ("SELECTMASK", 15), ("COMPLEMENT", 16), ("ALPHAREPLICATE", 32),
];
#[rustfmt::skip]
const COORDINATES: Names = &[
    ("PASSTHRU", 0), ("CAMERASPACENORMAL", 0x10000), ("CAMERASPACEPOSITION", 0x20000),
    ("CAMERASPACEREFLECTIONVECTOR", 0x30000), ("SPHEREMAP", 0x40000),
];
#[rustfmt::skip]
const TRANSFORM: Names = &[
    ("DISABLE", 0), ("COUNT1", 1), ("COUNT2", 2), ("COUNT3", 3), ("COUNT4", 4), ("PROJECTED", 256),
];
#[rustfmt::skip]
const VERTEX_FORMAT: Names = &[
    ("XYZ", 2), ("XYZRHW", 4), ("XYZB1", 6), ("XYZB2", 8), ("XYZB3", 10), ("XYZB4", 12), ("XYZB5", 14),
    ("XYZW", 0x4002), ("NORMAL", 0x10), ("PSIZE", 0x20), ("DIFFUSE", 0x40), ("SPECULAR", 0x80),
    ("TEX0", 0), ("TEX1", 0x100), ("TEX2", 0x200), ("TEX3", 0x300), ("TEX4", 0x400), ("TEX5", 0x500),
    ("TEX6", 0x600), ("TEX7", 0x700), ("TEX8", 0x800), ("LASTBETA_UBYTE4", 0x1000), ("LASTBETA_D3DCOLOR", 0x8000),
    ("TEXCOORDSIZE1_0", 3 << 16), ("TEXCOORDSIZE2_0", 0), ("TEXCOORDSIZE3_0", 1 << 16), ("TEXCOORDSIZE4_0", 2 << 16),
    ("TEXCOORDSIZE1_1", 3 << 18), ("TEXCOORDSIZE2_1", 0), ("TEXCOORDSIZE3_1", 1 << 18), ("TEXCOORDSIZE4_1", 2 << 18),
    ("TEXCOORDSIZE1_2", 3 << 20), ("TEXCOORDSIZE2_2", 0), ("TEXCOORDSIZE3_2", 1 << 20), ("TEXCOORDSIZE4_2", 2 << 20),
    ("TEXCOORDSIZE1_3", 3 << 22), ("TEXCOORDSIZE2_3", 0), ("TEXCOORDSIZE3_3", 1 << 22), ("TEXCOORDSIZE4_3", 2 << 22),
    ("TEXCOORDSIZE1_4", 3 << 24), ("TEXCOORDSIZE2_4", 0), ("TEXCOORDSIZE3_4", 1 << 24), ("TEXCOORDSIZE4_4", 2 << 24),
    ("TEXCOORDSIZE1_5", 3 << 26), ("TEXCOORDSIZE2_5", 0), ("TEXCOORDSIZE3_5", 1 << 26), ("TEXCOORDSIZE4_5", 2 << 26),
    ("TEXCOORDSIZE1_6", 3 << 28), ("TEXCOORDSIZE2_6", 0), ("TEXCOORDSIZE3_6", 1 << 28), ("TEXCOORDSIZE4_6", 2 << 28),
    ("TEXCOORDSIZE1_7", 3 << 30), ("TEXCOORDSIZE2_7", 0), ("TEXCOORDSIZE3_7", 1 << 30), ("TEXCOORDSIZE4_7", 2 << 30),
];
const LIGHT: Names = &[("POINT", 1), ("SPOT", 2), ("DIRECTIONAL", 3)];
#[rustfmt::skip]
const ADDRESS9: Names = &[
    ("WRAP", 1), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRRORONCE", 5),
];
#[rustfmt::skip]
const FILTER9: Names = &[
    ("NONE", 0), ("POINT", 1), ("LINEAR", 2), ("ANISOTROPIC", 3), ("PYRAMIDALQUAD", 6), ("GAUSSIANQUAD", 7),
];
const FILL: Names = &[("WIREFRAME", 2), ("SOLID", 3)];
const CULL: Names = &[("NONE", 1), ("FRONT", 2), ("BACK", 3)];
const DEPTH_WRITE: Names = &[("ZERO", 0), ("ALL", 1)];
#[rustfmt::skip]
const COMPARISON: Names = &[
    ("NEVER", 1), ("LESS", 2), ("EQUAL", 3), ("LESS_EQUAL", 4), ("GREATER", 5), ("NOT_EQUAL", 6),
    ("GREATER_EQUAL", 7), ("ALWAYS", 8),
];
#[rustfmt::skip]
const STENCIL: Names = &[
    ("KEEP", 1), ("ZERO", 2), ("REPLACE", 3), ("INCR_SAT", 4), ("DECR_SAT", 5), ("INVERT", 6), ("INCR", 7),
    ("DECR", 8),
];
#[rustfmt::skip]
const BLEND: Names = &[
    ("ZERO", 1), ("ONE", 2), ("SRC_COLOR", 3), ("INV_SRC_COLOR", 4), ("SRC_ALPHA", 5), ("INV_SRC_ALPHA", 6),
    ("DEST_ALPHA", 7), ("INV_DEST_ALPHA", 8), ("DEST_COLOR", 9), ("INV_DEST_COLOR", 10), ("SRC_ALPHA_SAT", 11),
    ("BLEND_FACTOR", 14), ("INV_BLEND_FACTOR", 15), ("SRC1_COLOR", 16), ("INV_SRC1_COLOR", 17), ("SRC1_ALPHA", 18),
    ("INV_SRC1_ALPHA", 19),
];
#[rustfmt::skip]
const BLEND_OP: Names = &[
    ("ADD", 1), ("SUBTRACT", 2), ("REV_SUBTRACT", 3), ("MIN", 4), ("MAX", 5),
];
#[rustfmt::skip]
const ADDRESS: Names = &[
    ("WRAP", 1), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRROR_ONCE", 5),
];
#[rustfmt::skip]
const FILTER: Names = &[
    ("MIN_MAG_MIP_POINT", 0), ("MIN_MAG_POINT_MIP_LINEAR", 1), ("MIN_POINT_MAG_LINEAR_MIP_POINT", 4),
    ("MIN_POINT_MAG_MIP_LINEAR", 5), ("MIN_LINEAR_MAG_MIP_POINT", 16), ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 17),
    ("MIN_MAG_LINEAR_MIP_POINT", 20), ("MIN_MAG_MIP_LINEAR", 21), ("ANISOTROPIC", 85),
    ("COMPARISON_MIN_MAG_MIP_POINT", 128), ("COMPARISON_MIN_MAG_POINT_MIP_LINEAR", 129),
    ("COMPARISON_MIN_POINT_MAG_LINEAR_MIP_POINT", 132), ("COMPARISON_MIN_POINT_MAG_MIP_LINEAR", 133),
    ("COMPARISON_MIN_LINEAR_MAG_MIP_POINT", 144), ("COMPARISON_MIN_LINEAR_MAG_POINT_MIP_LINEAR", 145),
    ("COMPARISON_MIN_MAG_LINEAR_MIP_POINT", 148), ("COMPARISON_MIN_MAG_MIP_LINEAR", 149),
    ("COMPARISON_ANISOTROPIC", 213), ("TEXT_1BIT", 0x80000000),
];
