//! Input, output and patch-constant signatures.

use crate::Result;
use crate::bytes::{Writer, pair};
use crate::container::{Chunk, Container, Tag};
use crate::sm4::{Program, ProgramType, Version, control};

coded_enum! {
    /// `D3D_NAME`.
    SystemValue {
        None = 0 "NONE",
        Position = 1 "POS",
        ClipDistance = 2 "CLIPDST",
        CullDistance = 3 "CULLDST",
        RenderTargetArrayIndex = 4 "RTINDEX",
        ViewportArrayIndex = 5 "VPINDEX",
        VertexId = 6 "VERTID",
        PrimitiveId = 7 "PRIMID",
        InstanceId = 8 "INSTID",
        IsFrontFace = 9 "FFACE",
        SampleIndex = 10 "SAMPLE",
        QuadEdgeTessFactor = 11 "QUADEDGE",
        QuadInsideTessFactor = 12 "QUADINT",
        TriEdgeTessFactor = 13 "TRIEDGE",
        TriInsideTessFactor = 14 "TRIINT",
        LineDetailTessFactor = 15 "LINEDET",
        LineDensityTessFactor = 16 "LINEDEN",
        Barycentrics = 23 "BARYCEN",
        ShadingRate = 24 "SHDINGRATE",
        CullPrimitive = 25 "CULLPRIM",
        Target = 64 "TARGET",
        Depth = 65 "DEPTH",
        Coverage = 66 "COVERAGE",
        DepthGreaterEqual = 67 "DEPTHGE",
        DepthLessEqual = 68 "DEPTHLE",
        StencilRef = 69 "STENCILREF",
        InnerCoverage = 70 "INNERCOV",
    }
}

coded_enum! {
    /// `D3D_REGISTER_COMPONENT_TYPE`.
    ComponentType {
        Unknown = 0 "unknown",
        U32 = 1 "uint",
        I32 = 2 "int",
        F32 = 3 "float",
        U16 = 4 "uint16",
        I16 = 5 "int16",
        F16 = 6 "fp16",
        U64 = 7 "uint64",
        I64 = 8 "int64",
        F64 = 9 "double",
    }
}

coded_enum! {
    /// `D3D_MIN_PRECISION`, in signatures and on operands.
    MinPrecision {
        Full = 0 "def32",
        Float16 = 1 "min16f",
        Float10 = 2 "min2_8f",
        Int16 = 4 "min16i",
        Uint16 = 5 "min16u",
        Any16 = 0xf0 "any16",
        Any10 = 0xf1 "any10",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureKind {
    Input,
    Output,
    /// Also a mesh shader's per-primitive outputs.
    PatchConstant,
}

impl SignatureKind {
    /// The tags of the plain form, the form with streams and the form with precisions.
    pub fn tags(self) -> [Tag; 3] {
        match self {
            Self::Input => [Tag::ISGN, Tag::ISGN, Tag::ISG1],
            Self::Output => [Tag::OSGN, Tag::OSG5, Tag::OSG1],
            Self::PatchConstant => [Tag::PCSG, Tag::PCSG, Tag::PSG1],
        }
    }

    /// The form that Microsoft's compiler writes for this program.
    pub fn tag_for(self, program: &Program) -> Tag {
        let [plain, streams, precisions] = self.tags();
        match program.version {
            _ if program.global_flags() & control::MIN_PRECISION != 0 => precisions,
            Version { program: ProgramType::Geometry, major: 5, .. } => streams,
            _ => plain,
        }
    }

    /// A stage's signatures, in the order of their chunks.
    pub fn order(program: ProgramType) -> &'static [Self] {
        match program {
            ProgramType::Hull => &[Self::Input, Self::Output, Self::PatchConstant],
            ProgramType::Domain => &[Self::Input, Self::PatchConstant, Self::Output],
            _ => &[Self::Input, Self::Output],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element<'a> {
    pub name: &'a str,
    pub index: u32,
    /// As stored. FXC stores `None` for a pixel shader's outputs: see [`Element::pixel_output`].
    pub system_value: SystemValue,
    pub component_type: ComponentType,
    /// [`Element::NO_REGISTER`] for values such as depth, which have a register of their own kind.
    pub register: u32,
    pub mask: u8,
    /// For an input, the components that are read; for an output, those that are never written.
    pub usage_mask: u8,
    /// The two bytes after the masks, which some writers leave uninitialised.
    pub padding: u16,
    pub stream: u32,
    pub precision: MinPrecision,
}

impl Element<'_> {
    pub const NO_REGISTER: u32 = u32::MAX;

    /// What the element's name means as an output of a pixel shader.
    pub fn pixel_output(&self) -> SystemValue {
        const NAMES: [(&str, SystemValue); 8] = [
            ("SV_Target", SystemValue::Target),
            ("SV_Depth", SystemValue::Depth),
            ("SV_Coverage", SystemValue::Coverage),
            ("SV_DepthGreaterEqual", SystemValue::DepthGreaterEqual),
            ("SV_DepthLessEqual", SystemValue::DepthLessEqual),
            ("SV_StencilRef", SystemValue::StencilRef),
            ("COLOR", SystemValue::Target),
            ("DEPTH", SystemValue::Depth),
        ];
        NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(self.name)).map_or(self.system_value, |entry| entry.1)
    }
}

/// Whether a signature chunk's elements carry a stream, and a precision.
fn optional_fields(tag: Tag) -> (bool, bool) {
    let precision = matches!(tag, Tag::ISG1 | Tag::OSG1 | Tag::PSG1);
    (precision || tag == Tag::OSG5, precision)
}

/// The container's signature of this kind; empty if there is none.
pub fn find<'a>(container: &Container<'a>, kind: SignatureKind) -> Result<Vec<Element<'a>>> {
    container.first_of(&kind.tags()).map_or(Ok(Vec::new()), read)
}

pub fn read(chunk: Chunk<'_>) -> Result<Vec<Element<'_>>> {
    let (has_stream, has_precision) = optional_fields(chunk.tag);
    let mut header = chunk.reader();
    let [count, offset] = header.words()?;
    header.table(offset, count, 24 + 4 * (u32::from(has_stream) + u32::from(has_precision)), |reader| {
        let start = *reader;
        let unknown = |what: &str, code: u32| start.error(format!("a signature element has the unknown {what} {code}"));
        let stream = if has_stream { reader.u32()? } else { 0 };
        let name = reader.string()?;
        let [index, system_value, component_type, register, masks] = reader.words()?;
        let precision = if has_precision { reader.u32()? } else { 0 };
        Ok(Element {
            name,
            index,
            system_value: SystemValue::from_code(system_value).ok_or_else(|| unknown("system value", system_value))?,
            component_type: ComponentType::from_code(component_type).ok_or_else(|| unknown("type", component_type))?,
            register,
            mask: masks as u8,
            usage_mask: (masks >> 8) as u8,
            padding: (masks >> 16) as u16,
            stream,
            precision: MinPrecision::from_code(precision).ok_or_else(|| unknown("precision", precision))?,
        })
    })
}

/// The data of a signature chunk in the form that `tag` names.
pub fn write(tag: Tag, elements: &[Element]) -> Vec<u8> {
    write_in_order(tag, elements, |_, _| 0).finish()
}

/// A signature of DXIL. The names stand in the order of the elements, and the records in that of their registers.
pub fn write_for_dxil(elements: &[Element]) -> Vec<u8> {
    let place =
        |it: &Element, name: u32| u128::from(it.stream) << 64 | u128::from(it.register) << 32 | u128::from(name);
    let out = write_in_order(Tag::ISG1, elements, place);
    let (end, mut bytes) = (out.position() as usize, out.finish());
    bytes[end..].fill(0);
    bytes
}

/// `key` is given an element and the offset of its name.
fn write_in_order(tag: Tag, elements: &[Element], key: impl Fn(&Element, u32) -> u128) -> Writer {
    let (has_stream, has_precision) = optional_fields(tag);
    let fields = usize::from(!has_stream)..7 + usize::from(has_precision);
    let mut out = Writer::default();
    out.words(&[elements.len() as u32, 8]);
    let table = out.reserve(fields.len() * elements.len());
    let mut named: Vec<_> = elements.iter().map(|it| (it, out.string(it.name))).collect();
    named.sort_by_key(|&(element, name)| key(element, name));
    for (index, (element, name)) in named.into_iter().enumerate() {
        let record = [
            element.stream,
            name,
            element.index,
            element.system_value as u32,
            element.component_type as u32,
            element.register,
            pair(u16::from_le_bytes([element.mask, element.usage_mask]), element.padding),
            element.precision as u32,
        ];
        out.patch(table + (index * fields.len() * 4) as u32, &record[fields.clone()]);
    }
    out
}
