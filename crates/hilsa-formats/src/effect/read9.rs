//! Reading `fx_2_0`.

use super::heap::{Heap, repeat, text};
use super::legacy::{SAMPLERS, SHADERS, STRING};
use super::states::{self, StateType};
use super::*;
use crate::bytes::Reader;
use rustc_hash::FxHashMap;

const NONE: u32 = u32::MAX;
/// The name of each `D3DXPARAMETER_TYPE`, in the order of their numbers.
#[rustfmt::skip]
const TYPE_NAMES: [&str; 17] = [
    "void", "bool", "int", "float", "string", "texture", "texture1D", "texture2D", "texture3D", "textureCUBE",
    "sampler", "sampler1D", "sampler2D", "sampler3D", "samplerCUBE", "PixelShader", "VertexShader",
];

/// Which state some data belongs to: the technique, the pass or parameter, the element, and the state's place in its
/// block.
type StateAddress = [u32; 4];

struct Parser<'a> {
    heap: Heap<'a>,
    records: Reader<'a>,
    objects: FxHashMap<u32, &'a [u8]>,
    /// What each state's data is, and that data.
    states: FxHashMap<StateAddress, (u32, &'a [u8])>,
}

fn sized<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8]> {
    let size = reader.u32()? as usize;
    Ok(&reader.bytes(size.next_multiple_of(4))?[..size])
}

/// `reader` stands after the version.
pub(super) fn read(mut reader: Reader) -> Result<Effect> {
    let size = reader.u32()?;
    let (heap, objects, states) = (Heap::take(&mut reader, size)?, FxHashMap::default(), FxHashMap::default());
    let mut parser = Parser { heap, records: reader, objects, states };
    // The data of objects and states comes last, where only a first reading finds it.
    parser.effect()?;
    let [objects, states] = parser.records.words()?;
    for _ in 0..objects {
        parser.objects.insert(parser.records.u32()?, sized(&mut parser.records)?);
    }
    for _ in 0..states {
        let [technique, owner, element, state, usage] = parser.records.words()?;
        let element = if element == NONE { 0 } else { element };
        parser.states.insert([technique, owner, element, state], (usage, sized(&mut parser.records)?));
    }
    parser.records = reader;
    parser.effect()
}

impl Parser<'_> {
    fn effect(&mut self) -> Result<Effect> {
        let [parameters, techniques, ..]: [u32; 4] = self.records.words()?;
        let variables = (0..parameters).map(|number| self.parameter(number)).collect::<Result<_>>()?;
        let techniques = (0..techniques).map(|number| self.technique(number)).collect::<Result<_>>()?;
        let groups = vec![Group { name: String::new(), annotations: Vec::new(), techniques }];
        Ok(Effect { version: Version::V2_0, is_child: false, buffers: Vec::new(), variables, groups })
    }

    fn declaration(&self, reader: &mut Reader, depth: usize) -> Result<Variable> {
        self.heap.check_depth(depth)?;
        let [code, class, name, semantic, elements] = reader.words()?;
        let mut type_name = TYPE_NAMES.get(code as usize).unwrap_or(&"<unknown>").to_string();
        let (kind, size) = match class {
            0..=3 => {
                let [first, second] = reader.words()?.map(|count: u32| count.min(u8::MAX.into()) as u8);
                let (shape, rows, columns) = match class {
                    0 => (NumberClass::Scalar, 1, 1),
                    1 => (NumberClass::Vector, second, first),
                    _ => (NumberClass::Matrix, first, second),
                };
                match shape {
                    NumberClass::Scalar => {}
                    NumberClass::Vector => put!(type_name, "{columns}"),
                    NumberClass::Matrix => put!(type_name, "{rows}x{columns}"),
                }
                let base = [NumberType::Bool, NumberType::Int]
                    .get(code.wrapping_sub(1) as usize)
                    .copied()
                    .unwrap_or(NumberType::Float);
                let kind = Kind::Numeric { base, shape, rows, columns, is_column_major: class == 3 };
                (kind, 4 * u32::from(rows) * u32::from(columns))
            }
            4 => (Kind::Object(code), 4),
            5 => {
                let members = repeat(reader.u32()?, || self.declaration(reader, depth + 1))?;
                let size = members.iter().fold(0u32, |sum, member| sum.saturating_add(member.ty.packed_size));
                type_name = "struct".into();
                (Kind::Struct { members, base: None, interfaces: Vec::new() }, size)
            }
            _ => return Err(reader.error(format!("unknown class of type {class}"))),
        };
        let total = size.saturating_mul(elements.max(1));
        let ty = Type { name: type_name, kind, elements, size: total, stride: size, packed_size: total };
        Ok(Variable::new(text(self.heap.blob(name)?), text(self.heap.blob(semantic)?), ty))
    }

    /// `number` is its place among the parameters.
    fn variable(&self, [ty, value]: [u32; 2], number: u32) -> Result<Variable> {
        let variable = self.declaration(&mut self.heap.at(ty)?, 0)?;
        let Kind::Object(code) = variable.ty.kind else {
            let initial = vec![InitialValue::Numbers(self.heap.words(value, variable.ty.packed_size / 4)?)];
            return Ok(Variable { initial, ..variable });
        };
        let (mut reader, mut initial) = (self.heap.at(value)?, Vec::new());
        for element in 0..variable.ty.elements.max(1) {
            let word = reader.u32()?;
            let data = self.objects.get(&word).copied().unwrap_or_default();
            self.heap.spend(size_of::<InitialValue>() + data.len())?;
            if SAMPLERS.contains(&code) {
                initial.push(InitialValue::States(self.assignments(&mut reader, word, [NONE, number, element])?));
            } else if SHADERS.contains(&code) {
                initial.push(InitialValue::Shader(Shader { code: data.to_vec(), ..Shader::default() }));
            } else if code == STRING {
                initial.push(InitialValue::String(text(data)));
            }
        }
        Ok(Variable { initial, ..variable })
    }

    fn annotations(&mut self, count: u32) -> Result<Vec<Variable>> {
        repeat(count, || self.records.words().and_then(|offsets| self.variable(offsets, NONE)))
    }

    fn parameter(&mut self, number: u32) -> Result<Variable> {
        let [ty, value, flags, annotations] = self.records.words()?;
        let variable = self.variable([ty, value], number)?;
        Ok(Variable { is_shared: flags & 1 != 0, annotations: self.annotations(annotations)?, ..variable })
    }

    /// A name, how many parts follow, and annotations.
    fn heading(&mut self) -> Result<(String, u32, Vec<Variable>)> {
        let [name, annotations, count] = self.records.words()?;
        Ok((text(self.heap.blob(name)?), count, self.annotations(annotations)?))
    }

    fn technique(&mut self, number: u32) -> Result<Technique> {
        let (name, count, annotations) = self.heading()?;
        let pass = |pass| {
            let (name, count, annotations) = self.heading()?;
            let mut records = self.records;
            let assignments = self.assignments(&mut records, count, [number, pass, 0])?;
            self.records = records;
            Ok(Pass { name, annotations, assignments })
        };
        Ok(Technique { name, annotations, passes: (0..count).map(pass).collect::<Result<_>>()? })
    }

    fn assignments(&self, reader: &mut Reader, count: u32, [a, b, c]: [u32; 3]) -> Result<Vec<Assignment>> {
        let assignment = |number| {
            let [state, index, ty, value] = reader.words()?;
            let known = states::table(Version::V2_0).get(state as usize);
            let known = known.ok_or_else(|| reader.error(format!("unknown state {state}")))?;
            let ty = self.declaration(&mut self.heap.at(ty)?, 0)?.ty;
            let value = self.value(known.takes, &ty, value, [a, b, c, number])?;
            let layout = match ty.kind {
                Kind::Numeric { base, rows, columns, .. } => {
                    Some(StateLayout { base, rows: rows.into(), columns: columns.into(), elements: ty.elements })
                }
                _ => None,
            };
            Ok(Assignment { state, index: if a == NONE { 0 } else { index }, value, layout })
        };
        (0..count).map(assignment).collect()
    }

    fn value(&self, takes: StateType, ty: &Type, offset: u32, owner: StateAddress) -> Result<Value> {
        let code = if let Kind::Object(code) = ty.kind { code } else { 0 };
        let Some(&(usage, data)) = self.states.get(&owner) else {
            let Kind::Numeric { base, .. } = ty.kind else { return Ok(Value::Constant(vec![(NumberType::Int, 0)])) };
            let words = self.heap.words(offset, ty.packed_size / 4)?;
            return Ok(Value::Constant(words.into_iter().map(|word| (base, word)).collect()));
        };
        Ok(match (usage, takes) {
            (0, StateType::Object(_)) => Value::Shader(Shader { code: data.to_vec(), ..Shader::default() }),
            (0, _) => Value::Expression(data.to_vec()),
            (1, _) => Value::Variable { name: text(data), code, element: None },
            _ => {
                let mut reader = Reader::new(data, self.records.offset());
                let name = text(sized(&mut reader)?);
                Value::Chosen { name, code, index: reader.bytes(reader.remaining())?.to_vec() }
            }
        })
    }
}
