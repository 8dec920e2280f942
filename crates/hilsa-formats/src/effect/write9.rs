//! Writing `fx_2_0`: a heap of types and values, the parameters and techniques that point into it, and then the
//! objects' data.

use super::legacy::{SAMPLERS, SHADERS};
use super::states::{self, StateType};
use super::*;
use crate::bytes::to_bytes;

const OBJECT_CLASS: u32 = 4;
const MATRIX_CLASS: u32 = 2;
const NONE: u32 = u32::MAX;

#[derive(Default)]
struct Writer {
    heap: Vec<u8>,
    objects: u32,
    /// What the runtime makes a handle for: passes, samplers and shaders.
    handles: u32,
    object_data: Vec<Vec<u8>>,
    /// The values of states that are not constants.
    state_data: Vec<Vec<u8>>,
}

fn sized(data: &[u8]) -> Vec<u8> {
    let mut bytes = [&to_bytes(&[data.len() as u32]), data].concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

fn terminated(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

fn base_code(base: NumberType) -> u32 {
    match base {
        NumberType::Bool => 1,
        NumberType::Int | NumberType::Uint => 2,
        NumberType::Float => 3,
    }
}

impl Writer {
    fn add(&mut self, bytes: &[u8]) -> u32 {
        self.heap.extend_from_slice(bytes);
        (self.heap.len() - bytes.len()) as u32
    }

    fn string(&mut self, text: &str) -> u32 {
        self.add(&sized(&terminated(text)))
    }

    fn new_object(&mut self) -> u32 {
        self.objects += 1;
        self.objects
    }

    fn declaration(&mut self, variable: &Variable, words: &mut Vec<u32>) {
        let name = self.string(&variable.name);
        let semantic = if variable.semantic.is_empty() { 0 } else { self.string(&variable.semantic) };
        let head = |code, class| [code, class, name, semantic, variable.ty.elements];
        match variable.ty.kind {
            Kind::Numeric { base, shape, rows, columns, .. } => {
                words.extend(head(base_code(base), shape as u32 - 1));
                words.extend(
                    if shape == NumberClass::Matrix { [rows, columns] } else { [columns, rows] }.map(u32::from),
                );
            }
            Kind::Object(code) => words.extend(head(code, OBJECT_CLASS)),
            Kind::Struct { ref members, .. } => {
                words.extend(head(0, 5).into_iter().chain([members.len() as u32]));
                members.iter().for_each(|member| self.declaration(member, words));
            }
            Kind::Interface => words.extend(head(0, OBJECT_CLASS)),
        }
    }

    /// The offsets of a variable's type and value. `number` is its place among the parameters.
    fn variable(&mut self, variable: &Variable, number: u32) -> [u32; 2] {
        let mut words = Vec::new();
        self.declaration(variable, &mut words);
        let ty = self.add(&to_bytes(&words));
        words.clear();
        match (&variable.ty.kind, variable.initial.first()) {
            (&Kind::Object(code), _) => {
                for element in 0..variable.ty.elements.max(1) {
                    self.object(code, variable.initial.get(element as usize), [NONE, number, element], &mut words);
                }
            }
            (_, Some(InitialValue::Numbers(numbers))) => words.clone_from(numbers),
            _ => words.resize(variable.ty.packed_size as usize / 4, 0),
        }
        [ty, self.add(&to_bytes(&words))]
    }

    fn object(&mut self, code: u32, initial: Option<&InitialValue>, owner: [u32; 3], words: &mut Vec<u32>) {
        self.handles += u32::from(SAMPLERS.contains(&code) || SHADERS.contains(&code));
        let data = match initial {
            Some(InitialValue::States(states)) => {
                words.push(states.len() as u32);
                return self.assignments(states, owner, words);
            }
            _ if SAMPLERS.contains(&code) => return words.push(0),
            Some(InitialValue::String(text)) => terminated(text),
            Some(InitialValue::Shader(shader)) => shader.code.clone(),
            _ => Vec::new(),
        };
        let id = self.new_object();
        self.object_data.push([to_bytes(&[id]), sized(&data)].concat());
        words.push(id);
    }

    /// `owner` is the technique, the pass or parameter, and the element.
    fn assignments(&mut self, assignments: &[Assignment], owner: [u32; 3], words: &mut Vec<u32>) {
        const OWN_SAMPLER: u32 = 0x100;
        for (number, assignment) in (0..).zip(assignments) {
            let takes = states::table(Version::V2_0)[assignment.state as usize].takes;
            let (ty, value, data) = self.state_value(takes, assignment);
            if let Some((usage, data)) = data {
                self.state_data.push([to_bytes(&owner), to_bytes(&[number, usage]), sized(&data)].concat());
            }
            let index = if owner[0] == NONE { OWN_SAMPLER } else { assignment.index };
            words.extend([assignment.state, index, self.add(&to_bytes(&ty)), self.add(&to_bytes(&value))]);
        }
    }

    /// A state's type and value, and any data with what it is: 0 code, 1 a name, 2 a name and code that indexes it.
    #[allow(clippy::type_complexity)]
    fn state_value(
        &mut self,
        takes: StateType,
        assignment: &Assignment,
    ) -> (Vec<u32>, Vec<u32>, Option<(u32, Vec<u8>)>) {
        let class = MATRIX_CLASS + u32::from(matches!(takes, StateType::Constants(_)));
        let layout = assignment.layout.unwrap_or(StateLayout::vector(NumberType::Int, 1));
        let numeric = vec![base_code(layout.base), class, 0, 0, layout.elements, layout.rows, layout.columns];
        let (code, data) = match &assignment.value {
            Value::Constant(constants) => {
                return (numeric, constants.iter().map(|constant| constant.1).collect(), None);
            }
            Value::Expression(code) => return (numeric, vec![0; layout.count() as usize], Some((0, code.clone()))),
            Value::Indexed { name, index } => (0, (1, terminated(&format!("{name}[{index}]")))),
            Value::Variable { name, code, element: None } => (*code, (1, terminated(name))),
            Value::Variable { name, code, element: Some(element) } => {
                (*code, (1, terminated(&format!("{name}[{element}]"))))
            }
            Value::Chosen { name, code, index } => {
                let mut name = terminated(name);
                name.resize(name.len().next_multiple_of(4), 0);
                (*code, (2, [sized(&name), index.clone()].concat()))
            }
            Value::Shader(shader) => {
                (if let StateType::Object(code) = takes { code } else { 0 }, (0, shader.code.clone()))
            }
        };
        self.handles += u32::from(SHADERS.contains(&code));
        let id = if SAMPLERS.contains(&code) { 0 } else { self.new_object() };
        (vec![code, OBJECT_CLASS, 0, 0, 0], vec![id], Some(data))
    }

    fn annotations(&mut self, annotations: &[Variable], words: &mut Vec<u32>) {
        words.extend(annotations.iter().flat_map(|annotation| self.variable(annotation, 0)));
    }
}

pub(super) fn write(effect: &Effect) -> Vec<u8> {
    let mut out = Writer { heap: vec![0; 4], ..Writer::default() };
    let mut words = Vec::new();
    for (number, variable) in (0..).zip(&effect.variables) {
        words.extend(out.variable(variable, number));
        words.extend([variable.is_shared.into(), variable.annotations.len() as u32]);
        out.annotations(&variable.annotations, &mut words);
    }
    for (technique_number, technique) in (0..).zip(effect.techniques()) {
        words.extend([out.string(&technique.name), technique.annotations.len() as u32, technique.passes.len() as u32]);
        out.annotations(&technique.annotations, &mut words);
        for (pass_number, pass) in (0..).zip(&technique.passes) {
            words.extend([out.string(&pass.name), pass.annotations.len() as u32, pass.assignments.len() as u32]);
            out.annotations(&pass.annotations, &mut words);
            out.assignments(&pass.assignments, [technique_number, pass_number, NONE], &mut words);
            out.handles += 1;
        }
    }
    words.extend([out.object_data.len() as u32, out.state_data.len() as u32]);
    out.state_data.reverse();
    let header = to_bytes(&[effect.version.magic(), out.heap.len() as u32]);
    let counts =
        to_bytes(&[effect.variables.len() as u32, effect.techniques().count() as u32, out.handles, out.objects + 1]);
    [header, out.heap, counts, to_bytes(&words), out.object_data.concat(), out.state_data.concat()].concat()
}
