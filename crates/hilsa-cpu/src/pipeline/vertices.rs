//! What one stage hands to the next.

use crate::{Stop, Value, allocation};
use hilsa_ir::{Element, SystemValue};

/// Vertices as words, and the points, lines, triangles or patches that join them.
pub(crate) struct Primitives<'a> {
    pub vertices: Vertices<'a>,
    /// The vertices in one primitive.
    pub size: usize,
    /// A primitive's first vertex gives its flat values.
    pub indices: Vec<u32>,
    /// Each primitive's `SV_PrimitiveID`, where that is not its number.
    pub ids: Option<Vec<u32>>,
}

impl Primitives<'_> {
    pub fn count(&self) -> usize {
        self.indices.len() / self.size
    }

    pub fn corners(&self, primitive: usize) -> &[u32] {
        &self.indices[primitive * self.size..][..self.size]
    }

    pub fn id(&self, primitive: usize) -> u32 {
        self.ids.as_ref().map_or(primitive as u32, |ids| ids[primitive])
    }
}

/// Where the lanes of an element lie in a vertex. One that nothing writes lies in word 0, which is always zero.
pub(crate) type Source = [usize; 4];

pub(crate) struct Vertices<'a> {
    /// The elements of the rasterised stream, each with its number in the signature and its first word.
    elements: Vec<(usize, &'a Element, usize)>,
    pub stride: usize,
    pub words: Vec<u32>,
}

impl<'a> Vertices<'a> {
    pub fn new(signature: &'a [Element]) -> Self {
        let mut vertices = Vertices { elements: Vec::new(), stride: 1, words: Vec::new() };
        for (index, element) in signature.iter().enumerate().filter(|(_, element)| element.stream == 0) {
            vertices.elements.push((index, element, vertices.stride));
            vertices.stride += usize::from(element.lanes);
        }
        vertices
    }

    pub fn count(&self) -> usize {
        self.words.len() / self.stride
    }

    #[inline]
    pub fn get(&self, vertex: u32) -> &[u32] {
        &self.words[vertex as usize * self.stride..][..self.stride]
    }

    /// For each word after the first, its element's number and its lane there.
    pub fn lanes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.elements.iter().flat_map(|&(index, element, _)| (0..element.lanes.into()).map(move |lane| (index, lane)))
    }

    /// Takes a value for each element of the signature.
    pub fn push(&mut self, values: &[Value]) -> Result<(), Stop> {
        allocation::reserve(&mut self.words, self.stride)?;
        self.words.push(0);
        for &(index, element, _) in &self.elements {
            self.words.extend(values[index][..element.lanes.into()].iter().map(|&bits| bits as u32));
        }
        Ok(())
    }

    pub fn read(&self, vertex: u32, source: Source) -> Value {
        source.map(|word| self.get(vertex)[word].into())
    }

    /// The words of every element that has this meaning.
    pub fn words_of(&self, meaning: SystemValue) -> impl Iterator<Item = usize> {
        let elements = self.elements.iter().filter(move |(_, element, _)| element.system_value == meaning);
        elements.flat_map(|&(_, element, first)| first..first + usize::from(element.lanes))
    }

    pub fn has(&self, meaning: SystemValue) -> bool {
        self.words_of(meaning).next().is_some()
    }

    /// What feeds an input of the next stage: the same system value, or else the same lanes of the same register.
    pub fn link(&self, input: &Element) -> Source {
        let is_same = |output: &Element| {
            input.system_value != SystemValue::None
                && (output.system_value, output.semantic_index) == (input.system_value, input.semantic_index)
        };
        let word = |lane: usize| {
            let by_meaning = self.elements.iter().find(|(_, output, _)| is_same(output));
            if let Some(&(_, output, first)) = by_meaning {
                return (lane < output.lanes.into()).then_some(first + lane);
            }
            let place = usize::from(input.first_lane) + lane;
            let holds =
                |output: &Element| output.register == input.register && output.register_mask() >> place & 1 != 0;
            let &(_, output, first) = self.elements.iter().find(|(_, output, _)| holds(output))?;
            input.register.map(|_| first + place - usize::from(output.first_lane))
        };
        std::array::from_fn(|lane| if lane < input.lanes.into() { word(lane).unwrap_or(0) } else { 0 })
    }

    pub fn link_all(&self, inputs: &[Element]) -> Vec<Source> {
        inputs.iter().map(|input| self.link(input)).collect()
    }
}
