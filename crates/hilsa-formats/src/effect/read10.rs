//! Reading `fx_4_0` to `fx_5_0`.

use super::heap::{Heap, repeat};
use super::states::{self, StateType};
use super::*;
use crate::bytes::Reader;

const NONE: u32 = u32::MAX;

struct Parser<'a> {
    version: Version,
    heap: Heap<'a>,
    records: Reader<'a>,
}

fn base_of(code: u32) -> Option<NumberType> {
    [NumberType::Float, NumberType::Int, NumberType::Uint, NumberType::Bool]
        .into_iter()
        .find(|&base| base as u32 == code)
}

/// `reader` stands after the version.
pub(super) fn read(mut reader: Reader, version: Version) -> Result<Effect> {
    let [buffers, _, objects, shared_buffers, _, shared_objects, techniques, heap_size] = reader.words()?;
    reader.words::<10>()?;
    let [groups, _, interfaces, ..] = if version == Version::V5_0 { reader.words()? } else { [0; 5] };
    let mut parser = Parser { version, heap: Heap::take(&mut reader, heap_size)?, records: reader };
    let is_child = shared_buffers != 0 || shared_objects != 0;
    let mut effect = Effect { version, is_child, buffers: Vec::new(), variables: Vec::new(), groups: Vec::new() };
    for (buffers, objects, is_shared) in [(buffers, objects, false), (shared_buffers, shared_objects, true)] {
        effect.buffers.extend(repeat(buffers, || parser.buffer(is_shared))?);
        effect.variables.extend(repeat(objects, || parser.object(is_shared))?);
    }
    effect.variables.extend(repeat(interfaces, || parser.interface())?);
    effect.groups = repeat(groups, || parser.group())?;
    if version != Version::V5_0 && techniques != 0 {
        let techniques = repeat(techniques, || parser.technique())?;
        effect.groups.push(Group { name: String::new(), annotations: Vec::new(), techniques });
    }
    Ok(effect)
}

impl Parser<'_> {
    fn string(&mut self) -> Result<String> {
        self.heap.string(self.records.u32()?)
    }

    fn ty(&self, offset: u32, depth: usize) -> Result<Type> {
        self.heap.check_depth(depth)?;
        let mut reader = self.heap.at(offset)?;
        let [name, class, elements, size, stride, packed_size] = reader.words()?;
        let kind = match class {
            1 => {
                let bits = reader.u32()?;
                let shape = [NumberClass::Scalar, NumberClass::Vector, NumberClass::Matrix]
                    .into_iter()
                    .find(|&it| it as u32 == bits & 7);
                let (shape, base) =
                    shape.zip(base_of(bits >> 3 & 31)).ok_or_else(|| reader.error("unknown type of number"))?;
                let (rows, columns) = ((bits >> 8 & 7) as u8, (bits >> 11 & 7) as u8);
                Kind::Numeric { base, shape, rows, columns, is_column_major: bits >> 14 & 1 != 0 }
            }
            2 => Kind::Object(reader.u32()?),
            3 => self.structure(&mut reader, depth + 1)?,
            4 => Kind::Interface,
            _ => return Err(reader.error(format!("unknown class of type {class}"))),
        };
        Ok(Type { name: self.heap.string(name)?, kind, elements, size, stride, packed_size })
    }

    fn structure(&self, reader: &mut Reader, depth: usize) -> Result<Kind> {
        let members = repeat(reader.u32()?, || {
            let [name, semantic, offset, ty] = reader.words()?;
            let member = Variable::new(self.heap.string(name)?, self.heap.string(semantic)?, self.ty(ty, depth)?);
            Ok(Variable { offset, ..member })
        })?;
        let [base, interfaces] = if self.version == Version::V5_0 { reader.words()? } else { [0; 2] };
        let base = (base != 0).then(|| self.ty(base, depth).map(Box::new)).transpose()?;
        Ok(Kind::Struct { members, base, interfaces: repeat(interfaces, || self.ty(reader.u32()?, depth))? })
    }

    fn name_and_type(&mut self) -> Result<Variable> {
        let [name, ty] = self.records.words()?;
        Ok(Variable::new(self.heap.string(name)?, String::new(), self.ty(ty, 0)?))
    }

    fn numbers(&self, offset: u32, ty: &Type) -> Result<Vec<InitialValue>> {
        Ok(if offset == 0 {
            Vec::new()
        } else {
            vec![InitialValue::Numbers(self.heap.words(offset, ty.packed_size / 4)?)]
        })
    }

    fn annotations(&mut self) -> Result<Vec<Variable>> {
        repeat(self.records.u32()?, || {
            let annotation = self.name_and_type()?;
            let initial = match annotation.ty.kind {
                Kind::Object(object::STRING) => self.initial_objects(&annotation.ty)?,
                _ => self.records.u32().and_then(|offset| self.numbers(offset, &annotation.ty))?,
            };
            Ok(Variable { initial, ..annotation })
        })
    }

    fn local_annotations(&mut self, is_shared: bool) -> Result<Vec<Variable>> {
        if is_shared { Ok(Vec::new()) } else { self.annotations() }
    }

    fn buffer(&mut self, is_shared: bool) -> Result<Buffer> {
        let (name, [size, flags, count, register]) = (self.string()?, self.records.words()?);
        let annotations = self.local_annotations(is_shared)?;
        let variables = repeat(count, || {
            let (variable, semantic) = (self.name_and_type()?, self.string()?);
            let [offset, default, flags] = self.records.words()?;
            let (initial, annotations) = (self.numbers(default, &variable.ty)?, self.local_annotations(is_shared)?);
            let has_explicit_offset = flags & 4 != 0;
            Ok(Variable { semantic, offset, has_explicit_offset, is_shared, annotations, initial, ..variable })
        })?;
        let (is_texture, is_single, register) =
            (flags & 1 != 0, flags & 2 != 0, (register != NONE).then_some(register));
        Ok(Buffer { name, size, is_texture, is_single, is_shared, register, annotations, variables })
    }

    fn object(&mut self, is_shared: bool) -> Result<Variable> {
        let (variable, semantic, _) = (self.name_and_type()?, self.string()?, self.records.u32()?);
        let initial = if is_shared { Vec::new() } else { self.initial_objects(&variable.ty)? };
        Ok(Variable { semantic, is_shared, initial, annotations: self.local_annotations(is_shared)?, ..variable })
    }

    fn initial_objects(&mut self, ty: &Type) -> Result<Vec<InitialValue>> {
        use object::*;
        let (Kind::Object(code), count) = (&ty.kind, ty.elements.max(1)) else { return Ok(Vec::new()) };
        let words = match *code {
            STRING => return repeat(count, || self.string().map(InitialValue::String)),
            BLEND_STATE | DEPTH_STENCIL_STATE | RASTERIZER_STATE | SAMPLER => {
                return repeat(count, || {
                    self.records.u32().and_then(|it| self.assignments(it)).map(InitialValue::States)
                });
            }
            PIXEL_SHADER | VERTEX_SHADER | GEOMETRY_SHADER => 1,
            GEOMETRY_SHADER_WITH_OUTPUT => 2,
            code if FULL_SHADERS.contains(&code) => 9,
            _ => return Ok(Vec::new()),
        };
        repeat(count, || repeat(words, || self.records.u32()).and_then(|it| self.shader(it)).map(InitialValue::Shader))
    }

    fn instances(&self, offset: u32, count: u32) -> Result<Vec<(String, Option<u32>)>> {
        let mut reader = self.heap.at(offset)?;
        repeat(count, || {
            let [name, element] = reader.words()?;
            Ok((self.heap.string(name)?, (element != NONE).then_some(element)))
        })
    }

    /// Reads a shader from its record. Each shorter form of that is the start of the longest, which has nine words.
    fn shader(&self, mut words: Vec<u32>) -> Result<Shader> {
        let is_short = words.len() < 9;
        words.resize(9, 0);
        let streams = if is_short { usize::from(words[1] != 0) } else { words[5].min(4) as usize };
        Ok(Shader {
            code: self.heap.blob(words[0])?.to_vec(),
            streams: words[1..=streams].iter().map(|&offset| self.heap.string(offset)).collect::<Result<_>>()?,
            rasterized_stream: words[6],
            bindings: self.instances(words[8], words[7])?,
        })
    }

    fn interface(&mut self) -> Result<Variable> {
        let (variable, [default, _]) = (self.name_and_type()?, self.records.words()?);
        let instances = self.instances(default, if default == 0 { 0 } else { variable.ty.elements.max(1) })?;
        let initial = instances.into_iter().map(|(name, element)| InitialValue::Instance(name, element)).collect();
        Ok(Variable { initial, annotations: self.annotations()?, ..variable })
    }

    fn assignments(&mut self, count: u32) -> Result<Vec<Assignment>> {
        repeat(count, || {
            let [state, index, kind, offset] = self.records.words()?;
            let known = states::table(self.version).get(state as usize);
            let known = known.ok_or_else(|| self.records.error(format!("unknown state {state}")))?;
            let code = if let StateType::Object(code) = known.takes { code } else { 0 };
            Ok(Assignment { state, index, value: self.value(kind, offset, code)?, layout: None })
        })
    }

    fn value(&self, kind: u32, offset: u32, code: u32) -> Result<Value> {
        let (heap, mut reader) = (&self.heap, self.heap.at(offset)?);
        let mut named = || reader.words().and_then(|[name, other]| Ok((heap.string(name)?, other)));
        Ok(match kind {
            1 => Value::Constant(repeat(reader.u32()?, || {
                let [base, bits] = heap.spend(8).and_then(|()| reader.words())?;
                Ok((base_of(base).ok_or_else(|| reader.error("unknown type of number"))?, bits))
            })?),
            2 => Value::Variable { name: heap.string(offset)?, code, element: None },
            3 => named().map(|(name, element)| Value::Variable { name, code, element: Some(element) })?,
            4 => named().and_then(|(name, index)| Ok(Value::Indexed { name, index: heap.string(index)? }))?,
            5 => {
                named().and_then(|(name, index)| Ok(Value::Chosen { name, code, index: heap.blob(index)?.to_vec() }))?
            }
            6 => Value::Expression(heap.blob(offset)?.to_vec()),
            7 | 8 => Value::Shader(self.shader(heap.words(offset, if kind == 7 { 2 } else { 9 })?)?),
            _ => return Err(self.records.error(format!("unknown kind of assignment {kind}"))),
        })
    }

    /// A name, how many parts follow, and annotations.
    fn heading(&mut self) -> Result<(String, u32, Vec<Variable>)> {
        Ok((self.string()?, self.records.u32()?, self.annotations()?))
    }

    fn group(&mut self) -> Result<Group> {
        let (name, count, annotations) = self.heading()?;
        Ok(Group { name, annotations, techniques: repeat(count, || self.technique())? })
    }

    fn technique(&mut self) -> Result<Technique> {
        let (name, count, annotations) = self.heading()?;
        let passes = repeat(count, || {
            let (name, count, annotations) = self.heading()?;
            Ok(Pass { name, annotations, assignments: self.assignments(count)? })
        })?;
        Ok(Technique { name, annotations, passes })
    }
}
