//! The `PSV0` chunk: what Direct3D needs to check a pipeline without reading the bitcode.

use super::ShaderKind;

/// One resource, or an array of them.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// A `PSVResourceType`.
    pub kind: u32,
    pub space: u32,
    pub first: u32,
    pub last: u32,
    /// A `DXIL::ResourceKind`.
    pub shape: u32,
    pub has_64_bit_atomics: bool,
}

/// One element of a signature, which may take several rows.
#[derive(Clone, Debug, Default)]
pub struct Element {
    pub name: String,
    /// The semantic index of each row.
    pub indices: Vec<u32>,
    /// Its first row and lane, if it is packed.
    pub start: Option<(u32, u8)>,
    pub lanes: u8,
    /// A `DXIL::SemanticKind`.
    pub kind: u8,
    /// A `D3D_REGISTER_COMPONENT_TYPE`.
    pub component_type: u8,
    /// A `DXIL::InterpolationMode`.
    pub interpolation: u8,
    pub stream: u8,
}

/// The rows that the elements of one stream take.
pub fn rows(elements: &[Element], stream: u8) -> u32 {
    let ends =
        elements.iter().filter(|it| it.stream == stream).filter_map(|it| Some(it.start?.0 + it.indices.len() as u32));
    ends.max().unwrap_or(0)
}

pub struct PipelineState<'a> {
    pub kind: ShaderKind,
    /// The union at the start of `PSVRuntimeInfo0`.
    pub stage: [u32; 4],
    /// The least and the most lanes that a wave may have.
    pub wave_size: [u32; 2],
    pub uses_view_id: bool,
    /// A geometry shader's most vertices, or a mesh's topology.
    pub output: u32,
    pub thread_group: [u32; 3],
    pub entry_name: &'a str,
    pub bindings: Vec<Binding>,
    /// The inputs, the outputs, and the patch constants or a mesh's primitive outputs.
    pub signatures: [&'a [Element]; 3],
    /// Which outputs the view's id reaches, and then which each input reaches, as masks of whole rows.
    pub dependences: Vec<u32>,
}

impl PipelineState<'_> {
    pub fn write(&self) -> Vec<u8> {
        const INFO_BYTES: u32 = 52;
        const BINDING_BYTES: u32 = 24;
        const ELEMENT_BYTES: u32 = 16;
        let (mut strings, mut indices, mut elements) = (vec![0], Vec::<u32>::new(), Vec::new());
        let mut string = |text: &str| {
            strings.extend(text.bytes().chain([0]));
            (strings.len() - text.len() - 1) as u32
        };
        for element in self.signatures.into_iter().flatten() {
            let known = indices.windows(element.indices.len()).position(|it| it == element.indices);
            let first_index = known.unwrap_or_else(|| {
                indices.extend(&element.indices);
                indices.len() - element.indices.len()
            });
            let (row, lanes) = element.start.map_or((0, 0), |(row, lane)| (row as u8, lane << 4 | 1 << 6));
            elements.extend([
                if element.kind == 0 { string(&element.name) } else { 0 },
                first_index as u32,
                u32::from_le_bytes([element.indices.len() as u8, row, element.lanes | lanes, element.kind]),
                u32::from_le_bytes([element.component_type, element.interpolation, element.stream << 4, 0]),
            ]);
        }
        let entry_name = string(self.entry_name);
        strings.resize(strings.len().next_multiple_of(4), 0);

        let [inputs, outputs, patch_constants] = self.signatures;
        let output =
            if self.kind == ShaderKind::Geometry { self.output } else { rows(patch_constants, 0) | self.output << 8 };
        let counts = [inputs.len(), outputs.len(), patch_constants.len(), rows(inputs, 0) as usize];
        let mut words = vec![INFO_BYTES];
        words.extend(self.stage.into_iter().chain(self.wave_size));
        words.push(self.kind as u32 | u32::from(self.uses_view_id) << 8 | output << 16);
        words.push(u32::from_le_bytes(counts.map(|count| count as u8)));
        words.push(u32::from_le_bytes([0, 1, 2, 3].map(|stream| rows(outputs, stream) as u8)));
        words.extend(self.thread_group.into_iter().chain([entry_name, self.bindings.len() as u32]));
        words.extend((!self.bindings.is_empty()).then_some(BINDING_BYTES));
        let record = |it: &Binding| [it.kind, it.space, it.first, it.last, it.shape, it.has_64_bit_atomics.into()];
        words.extend(self.bindings.iter().flat_map(record));
        words.push(strings.len() as u32);
        words.extend(strings.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        words.push(indices.len() as u32);
        words.extend(indices);
        words.extend((!elements.is_empty()).then_some(ELEMENT_BYTES));
        words.into_iter().chain(elements).chain(self.dependences.iter().copied()).flat_map(u32::to_le_bytes).collect()
    }
}
