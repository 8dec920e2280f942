//! Writing `fx_4_0` to `fx_5_0`: a header of counts, a heap, and the records that point into it.

use super::*;
use crate::bytes::to_bytes;
use crate::container::{self, Tag};
use rustc_hash::FxHashMap;

const NONE: u32 = u32::MAX;

struct Writer {
    version: Version,
    heap: Vec<u8>,
    /// Strings and types, which are stored once.
    shared: FxHashMap<Vec<u8>, u32>,
    records: Vec<u32>,
    inline_shaders: u32,
}

impl Writer {
    fn add(&mut self, bytes: &[u8]) -> u32 {
        self.heap.extend_from_slice(bytes);
        (self.heap.len() - bytes.len()) as u32
    }

    fn words(&mut self, words: &[u32]) -> u32 {
        self.add(&to_bytes(words))
    }

    fn blob(&mut self, bytes: &[u8]) -> u32 {
        if bytes.is_empty() { 0 } else { self.add(&[&to_bytes(&[bytes.len() as u32]), bytes].concat()) }
    }

    fn share(&mut self, bytes: Vec<u8>) -> u32 {
        let offset = self.shared.get(&bytes).copied().unwrap_or_else(|| self.add(&bytes));
        self.shared.insert(bytes, offset);
        offset
    }

    fn string(&mut self, text: &str) -> u32 {
        if text.is_empty() { 0 } else { self.share([text.as_bytes(), &[0]].concat()) }
    }

    fn ty(&mut self, ty: &Type) -> u32 {
        let mut words = vec![self.string(&ty.name), 0, ty.elements, ty.size, ty.stride, ty.packed_size];
        words[1] = match ty.kind {
            Kind::Numeric { base, shape, rows, columns, is_column_major } => {
                words.push(
                    shape as u32
                        | (base as u32) << 3
                        | u32::from(rows) << 8
                        | u32::from(columns) << 11
                        | u32::from(is_column_major) << 14,
                );
                1
            }
            Kind::Object(code) => {
                words.push(code);
                2
            }
            Kind::Struct { ref members, ref base, ref interfaces } => {
                words.push(members.len() as u32);
                for member in members {
                    words.extend([
                        self.string(&member.name),
                        self.string(&member.semantic),
                        member.offset,
                        self.ty(&member.ty),
                    ]);
                }
                if self.version == Version::V5_0 {
                    words.extend([base.as_ref().map_or(0, |base| self.ty(base)), interfaces.len() as u32]);
                    words.extend(interfaces.iter().map(|interface| self.ty(interface)));
                }
                3
            }
            Kind::Interface => 4,
        };
        self.share(to_bytes(&words))
    }

    fn record(&mut self, words: &[u32]) {
        self.records.extend_from_slice(words);
    }

    fn name_and_type(&mut self, variable: &Variable) {
        let words = [self.string(&variable.name), self.ty(&variable.ty)];
        self.record(&words);
    }

    fn numbers(&mut self, variable: &Variable) -> u32 {
        if let Some(InitialValue::Numbers(numbers)) = variable.initial.first() { self.words(numbers) } else { 0 }
    }

    fn annotations(&mut self, annotations: &[Variable]) {
        self.record(&[annotations.len() as u32]);
        for annotation in annotations {
            self.name_and_type(annotation);
            if let Kind::Object(code) = annotation.ty.kind {
                self.initial_objects(annotation, code);
            } else {
                let value = self.numbers(annotation);
                self.record(&[value]);
            }
        }
    }

    fn buffer(&mut self, buffer: &Buffer, is_local: bool) {
        let flags = u32::from(buffer.is_texture) | u32::from(buffer.is_single) << 1;
        let words = [
            self.string(&buffer.name),
            buffer.size,
            flags,
            buffer.variables.len() as u32,
            buffer.register.unwrap_or(NONE),
        ];
        self.record(&words);
        if is_local {
            self.annotations(&buffer.annotations);
        }
        for variable in &buffer.variables {
            self.name_and_type(variable);
            let default = if is_local { self.numbers(variable) } else { 0 };
            let words = [
                self.string(&variable.semantic),
                variable.offset,
                default,
                u32::from(variable.has_explicit_offset) << 2,
            ];
            self.record(&words);
            if is_local {
                self.annotations(&variable.annotations);
            }
        }
    }

    fn object(&mut self, variable: &Variable, code: u32, is_local: bool) {
        self.name_and_type(variable);
        let semantic = self.string(&variable.semantic);
        self.record(&[semantic, NONE]);
        if is_local {
            self.initial_objects(variable, code);
            self.annotations(&variable.annotations);
        }
    }

    fn initial_objects(&mut self, variable: &Variable, code: u32) {
        use object::*;
        let null = Shader::default();
        for element in 0..variable.ty.elements.max(1) as usize {
            let initial = variable.initial.get(element);
            let shader = if let Some(InitialValue::Shader(shader)) = initial { shader } else { &null };
            let words = match (code, initial) {
                (STRING, Some(InitialValue::String(text))) => vec![self.string(text)],
                (_, Some(InitialValue::States(assignments))) => {
                    self.record(&[assignments.len() as u32]);
                    self.assignments(assignments);
                    continue;
                }
                (STRING | BLEND_STATE | DEPTH_STENCIL_STATE | RASTERIZER_STATE | SAMPLER, _) => vec![0],
                (PIXEL_SHADER | VERTEX_SHADER | GEOMETRY_SHADER, _) => self.shader(shader)[..1].to_vec(),
                (GEOMETRY_SHADER_WITH_OUTPUT, _) => self.shader(shader)[..2].to_vec(),
                _ if FULL_SHADERS.contains(&code) => self.shader(shader).to_vec(),
                _ => return,
            };
            self.record(&words);
        }
    }

    fn instances<'a>(&mut self, instances: impl Iterator<Item = (&'a String, Option<u32>)>) -> u32 {
        let words: Vec<u32> =
            instances.flat_map(|(name, element)| [self.string(name), element.unwrap_or(NONE)]).collect();
        if words.is_empty() { 0 } else { self.words(&words) }
    }

    /// A shader's record in its longest form. Each shorter form is the start of this.
    fn shader(&mut self, shader: &Shader) -> [u32; 9] {
        let code = self.blob(&shader.code);
        let [a, b, c, d] = std::array::from_fn(|stream| shader.streams.get(stream).map_or(0, |text| self.string(text)));
        let bindings = self.instances(shader.bindings.iter().map(|(name, element)| (name, *element)));
        [
            code,
            a,
            b,
            c,
            d,
            shader.streams.len() as u32,
            shader.rasterized_stream,
            shader.bindings.len() as u32,
            bindings,
        ]
    }

    fn assignments(&mut self, assignments: &[Assignment]) {
        const FIRST_LATE_STAGE: u32 = 56;
        for &Assignment { state, index, ref value, .. } in assignments {
            let (kind, words) = match value {
                Value::Constant(numbers) => {
                    let pairs = numbers.iter().flat_map(|&(base, bits)| [base as u32, bits]);
                    (1, std::iter::once(numbers.len() as u32).chain(pairs).collect())
                }
                Value::Variable { name, element: None, .. } => (2, vec![self.string(name)]),
                Value::Variable { name, element: Some(element), .. } => (3, vec![self.string(name), *element]),
                Value::Indexed { name, index } => (4, vec![self.string(name), self.string(index)]),
                Value::Chosen { name, index, .. } => (5, vec![self.string(name), self.blob(index)]),
                Value::Expression(code) => (6, vec![self.blob(code)]),
                Value::Shader(shader) if shader.is_full() || state >= FIRST_LATE_STAGE => {
                    (8, self.shader(shader).to_vec())
                }
                Value::Shader(shader) => (7, self.shader(shader)[..2].to_vec()),
            };
            self.inline_shaders += u32::from(kind >= 7);
            let offset = if let [only] = words[..] { only } else { self.words(&words) };
            self.record(&[state, index, kind, offset]);
        }
    }

    fn named(&mut self, name: &str, count: usize, annotations: &[Variable]) {
        let name = self.string(name);
        self.record(&[name, count as u32]);
        self.annotations(annotations);
    }

    fn interface(&mut self, variable: &Variable) {
        self.name_and_type(variable);
        let instances = variable.initial.iter().filter_map(|initial| {
            if let InitialValue::Instance(name, element) = initial { Some((name, *element)) } else { None }
        });
        let default = self.instances(instances);
        self.record(&[default, 0]);
        self.annotations(&variable.annotations);
    }
}

/// The total number of elements of the variables whose kind `counts` accepts.
fn elements<'a>(variables: impl IntoIterator<Item = &'a Variable>, counts: impl Fn(&Kind) -> bool) -> u32 {
    variables.into_iter().filter(|variable| counts(&variable.ty.kind)).map(|variable| variable.ty.elements.max(1)).sum()
}

pub(super) fn write(effect: &Effect) -> Vec<u8> {
    let mut out = Writer {
        version: effect.version,
        heap: vec![0; 4],
        shared: FxHashMap::default(),
        records: Vec::new(),
        inline_shaders: 0,
    };
    let mut header = vec![effect.version.magic()];
    for is_local in [true, false] {
        let is_here = |is_shared: bool| is_local != (is_shared && effect.is_child);
        let mut counts = [0; 3];
        for buffer in effect.buffers.iter().filter(|buffer| is_here(buffer.is_shared)) {
            out.buffer(buffer, is_local);
            counts = [counts[0] + 1, counts[1] + buffer.variables.len() as u32, 0];
        }
        for variable in effect.variables.iter().filter(|variable| is_here(variable.is_shared)) {
            if let Kind::Object(code) = variable.ty.kind {
                out.object(variable, code, is_local);
                counts[2] += 1;
            }
        }
        header.extend(counts);
    }
    let interfaces = || effect.variables.iter().filter(|variable| variable.ty.kind == Kind::Interface);
    interfaces().for_each(|variable| out.interface(variable));
    for group in &effect.groups {
        if effect.version == Version::V5_0 {
            out.named(&group.name, group.techniques.len(), &group.annotations);
        }
        for technique in &group.techniques {
            out.named(&technique.name, technique.passes.len(), &technique.annotations);
            for pass in &technique.passes {
                out.named(&pass.name, pass.assignments.len(), &pass.annotations);
                out.assignments(&pass.assignments);
            }
        }
    }
    let local = || effect.variables.iter().filter(|variable| !(variable.is_shared && effect.is_child));
    let objects =
        |counts: &dyn Fn(u32) -> bool| elements(local(), |kind| matches!(kind, &Kind::Object(code) if counts(code)));
    let read_only_views = objects(&|code| matches!(code, 9..=18 | 22 | 23 | 37 | 39));
    header.extend([
        effect.techniques().count() as u32,
        out.heap.len() as u32,
        objects(&|code| code == object::STRING),
        read_only_views,
    ]);
    let counted = [
        object::DEPTH_STENCIL_STATE,
        object::BLEND_STATE,
        object::RASTERIZER_STATE,
        object::SAMPLER,
        object::RENDER_TARGET_VIEW,
        object::DEPTH_STENCIL_VIEW,
    ];
    header.extend(counted.map(|wanted| objects(&|code| code == wanted)));
    let shaders = objects(&|code| matches!(code, 5..=8) || object::FULL_SHADERS.contains(&code));
    header.extend([shaders + out.inline_shaders, out.inline_shaders]);
    if effect.version == Version::V5_0 {
        let in_buffers = effect.buffers.iter().flat_map(|buffer| &buffer.variables);
        let instances =
            elements(in_buffers, |kind| matches!(kind, Kind::Struct { interfaces, .. } if !interfaces.is_empty()));
        let writable_views = objects(&|code| matches!(code, 31..=36 | 38 | 40..));
        header.extend([
            effect.groups.len() as u32,
            writable_views,
            interfaces().count() as u32,
            elements(interfaces(), |_| true),
            instances,
        ]);
    }
    let bytes = [to_bytes(&header), out.heap, to_bytes(&out.records)].concat();
    if effect.version == Version::V5_0 { bytes } else { container::write(&[(Tag::FX10, bytes)]) }
}
