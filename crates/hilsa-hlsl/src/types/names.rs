//! The names of the built-in types, both ways.

use super::{Access, ArrayKind, Base, Numeric, NumericClass, ObjectKind, Synonym, Type, Types};
use crate::symbol::Symbols;
use hilsa_ir::{Dimension, Stage, Topology};

/// What a built-in name stands for, before any arguments in angle brackets.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BuiltinType {
    Numeric(Numeric),
    Vector,
    Matrix,
    Object(ObjectKind),
    Patch(ArrayKind),
    Struct(super::BuiltinStruct),
    BufferPointer,
    /// `vk::SpirvType` and its like, which are known only to be refused.
    InlineSpirv,
}

const BASES: [(&str, Base); 12] = [
    ("float", Base::Float),
    ("uint", Base::Uint),
    ("int", Base::Int),
    ("bool", Base::Bool),
    ("half", Base::Half),
    ("double", Base::Double),
    ("min16float", Base::Min16Float),
    ("min10float", Base::Min10Float),
    ("min16int", Base::Min16Int),
    ("min12int", Base::Min12Int),
    ("min16uint", Base::Min16Uint),
    ("dword", Base::Uint),
];

/// The names that only DXC has.
const SIZED_BASES: [(&str, Base); 9] = [
    ("float16_t", Base::Float16),
    ("int16_t", Base::Int16),
    ("uint16_t", Base::Uint16),
    ("float32_t", Base::Float),
    ("int32_t", Base::Int),
    ("uint32_t", Base::Uint),
    ("float64_t", Base::Double),
    ("int64_t", Base::Int64),
    ("uint64_t", Base::Uint64),
];

const DIMENSIONS: [(&str, Dimension); 10] = [
    ("Buffer", Dimension::Buffer),
    ("Texture1D", Dimension::Texture1D),
    ("Texture1DArray", Dimension::Texture1DArray),
    ("Texture2D", Dimension::Texture2D),
    ("Texture2DArray", Dimension::Texture2DArray),
    ("Texture2DMS", Dimension::Texture2DMs),
    ("Texture2DMSArray", Dimension::Texture2DMsArray),
    ("Texture3D", Dimension::Texture3D),
    ("TextureCube", Dimension::Cube),
    ("TextureCubeArray", Dimension::CubeArray),
];

const ACCESSES: [(&str, Access); 5] = [
    ("RW", Access::Write),
    ("RasterizerOrdered", Access::RasterizerOrdered),
    ("Append", Access::Append),
    ("Consume", Access::Consume),
    ("", Access::Read),
];

const OBJECTS: [(&str, ObjectKind); 30] = [
    ("SamplerState", ObjectKind::Sampler(None)),
    ("SamplerComparisonState", ObjectKind::ComparisonSampler),
    ("sampler", ObjectKind::Sampler(None)),
    ("sampler1D", ObjectKind::Sampler(Some(Dimension::Texture1D))),
    ("sampler2D", ObjectKind::Sampler(Some(Dimension::Texture2D))),
    ("sampler3D", ObjectKind::Sampler(Some(Dimension::Texture3D))),
    ("samplerCUBE", ObjectKind::Sampler(Some(Dimension::Cube))),
    ("texture", ObjectKind::UntypedTexture),
    ("texture1D", ObjectKind::Typed(Dimension::Texture1D, Access::Read)),
    ("texture2D", ObjectKind::Typed(Dimension::Texture2D, Access::Read)),
    ("texture3D", ObjectKind::Typed(Dimension::Texture3D, Access::Read)),
    ("textureCUBE", ObjectKind::Typed(Dimension::Cube, Access::Read)),
    ("ConstantBuffer", ObjectKind::ConstantBuffer),
    ("TextureBuffer", ObjectKind::TextureBuffer),
    ("PointStream", ObjectKind::Stream(Topology::Points)),
    ("LineStream", ObjectKind::Stream(Topology::Lines)),
    ("TriangleStream", ObjectKind::Stream(Topology::Triangles)),
    ("string", ObjectKind::String),
    ("VertexShader", ObjectKind::Shader(Stage::Vertex)),
    ("PixelShader", ObjectKind::Shader(Stage::Pixel)),
    ("GeometryShader", ObjectKind::Shader(Stage::Geometry)),
    ("HullShader", ObjectKind::Shader(Stage::Hull)),
    ("DomainShader", ObjectKind::Shader(Stage::Domain)),
    ("ComputeShader", ObjectKind::Shader(Stage::Compute)),
    ("stateblock", ObjectKind::StateBlock),
    ("BlendState", ObjectKind::BlendState),
    ("DepthStencilState", ObjectKind::DepthStencilState),
    ("RasterizerState", ObjectKind::RasterizerState),
    ("RenderTargetView", ObjectKind::RenderTargetView),
    ("DepthStencilView", ObjectKind::DepthStencilView),
];

fn numeric(name: &str, bases: &[(&str, Base)]) -> Option<Numeric> {
    let (base, rest) = bases.iter().find_map(|&(stem, base)| Some((base, name.strip_prefix(stem)?)))?;
    match *rest.as_bytes() {
        [] => Some(Numeric::scalar(base)),
        [columns @ b'1'..=b'4'] => Some(Numeric::vector(base, columns - b'0')),
        [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => Some(Numeric::matrix(base, rows - b'0', columns - b'0')),
        _ => None,
    }
}

fn view(name: &str) -> Option<ObjectKind> {
    let (access, rest) = ACCESSES.iter().find_map(|&(prefix, access)| Some((access, name.strip_prefix(prefix)?)))?;
    match (rest, access) {
        ("StructuredBuffer", _) => Some(ObjectKind::Structured(access)),
        (_, Access::Append | Access::Consume) => None,
        ("ByteAddressBuffer", _) => Some(ObjectKind::Raw(access)),
        _ => {
            let dimension = DIMENSIONS.iter().find(|entry| entry.0 == rest)?.1;
            let can_be_written = !dimension.is_cube() && !dimension.is_multisampled();
            (access == Access::Read || can_be_written).then_some(ObjectKind::Typed(dimension, access))
        }
    }
}

impl BuiltinType {
    pub fn named(name: &str) -> Option<BuiltinType> {
        let object = || OBJECTS.iter().find(|entry| entry.0 == name).map(|entry| entry.1).or_else(|| view(name));
        match name {
            "vector" => Some(Self::Vector),
            "matrix" => Some(Self::Matrix),
            "InputPatch" => Some(Self::Patch(ArrayKind::InputPatch)),
            "OutputPatch" => Some(Self::Patch(ArrayKind::OutputPatch)),
            _ => numeric(name, &BASES).map(Self::Numeric).or_else(|| object().map(Self::Object)),
        }
    }

    /// The built-in types of DXC's language.
    pub fn named_in_dxc(name: &str, has_16bit_types: bool) -> Option<BuiltinType> {
        if let Some(sized) = numeric(name, &SIZED_BASES) {
            return (has_16bit_types || sized.base.bytes() > 2).then_some(Self::Numeric(sized));
        }
        match Self::named(name).or_else(|| Self::of_model_6(name))? {
            Self::Numeric(numeric) if has_16bit_types => {
                let (base, synonym) = match numeric.base {
                    Base::Half => (Base::Float16, Synonym::None),
                    Base::Min16Float => (Base::Float16, Synonym::Min16),
                    Base::Min10Float => (Base::Float16, Synonym::BelowMin16),
                    Base::Min16Int => (Base::Int16, Synonym::Min16),
                    Base::Min12Int => (Base::Int16, Synonym::BelowMin16),
                    Base::Min16Uint => (Base::Uint16, Synonym::Min16),
                    other => (other, numeric.synonym),
                };
                Some(Self::Numeric(Numeric { base, synonym, ..numeric }))
            }
            other => Some(other),
        }
    }

    /// The types that Direct3D 8 had, which are known in any letter case unless the source takes the name.
    pub fn named_in_any_case(name: &str) -> Option<BuiltinType> {
        let names = ["float", "dword", "vector", "matrix", "string", "texture", "PixelShader", "VertexShader"];
        names.into_iter().find(|known| known.eq_ignore_ascii_case(name)).and_then(Self::named)
    }
}

impl Numeric {
    pub fn name(self) -> String {
        let stem =
            BASES.iter().chain(&SIZED_BASES).find(|entry| entry.1 == self.base.concrete()).map_or("", |entry| entry.0);
        match self.class {
            NumericClass::Scalar => stem.to_owned(),
            NumericClass::Vector => format!("{stem}{}", self.columns),
            NumericClass::Matrix => format!("{stem}{}x{}", self.rows, self.columns),
        }
    }
}

impl ObjectKind {
    pub fn name(self) -> String {
        let prefix = ACCESSES.iter().find(|entry| Some(entry.1) == self.access()).map_or("", |entry| entry.0);
        let stem = match self {
            Self::Typed(dimension, _) => DIMENSIONS.iter().find(|entry| entry.1 == dimension).map(|entry| entry.0),
            Self::Structured(_) => Some("StructuredBuffer"),
            Self::Raw(_) => Some("ByteAddressBuffer"),
            _ => OBJECTS.iter().find(|entry| entry.1 == self).map(|entry| entry.0).or(self.model_6_name()),
        };
        [prefix, stem.unwrap_or_default()].concat()
    }
}

impl Types {
    pub fn name(&self, ty: Type, symbols: &Symbols) -> String {
        match ty {
            Type::Error | Type::Void => "void".to_owned(),
            Type::Null => "NULL".to_owned(),
            Type::Numeric(numeric) => self.as_enum(ty).map_or_else(|| numeric.name(), |it| symbols[it.name].to_owned()),
            Type::Array(_) => {
                let arrays = std::iter::successors(self.as_array(ty), |array| self.as_array(array.element));
                arrays.fold(self.name(self.innermost(ty).0, symbols), |name, array| format!("{name}[{}]", array.length))
            }
            Type::Struct(id) if self[id].name.is_empty() => "<unnamed>".to_owned(),
            Type::Struct(id) => symbols[self[id].name].to_owned(),
            Type::Object(id) if self[id].element == Type::Void => self[id].kind.name(),
            Type::Object(id) => format!("{}<{}>", self[id].kind.name(), self.name(self[id].element, symbols)),
        }
    }
}
