//! Inputs and outputs: which register each semantic takes.

use hilsa_formats::d3d9::{File, Opcode, Register, Usage};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{self as ir, Element, Function, InstId, Interface, Op, SystemValue};

use super::select::{Selection, input, number};
use super::truth::Truth;
use super::{Profile, limits};
use crate::Result;
use crate::vec4::{self, Operand, Traits, lanes_of, split};

#[derive(Clone, Copy)]
pub(super) struct VaryingRegister {
    pub register: Register,
    pub usage: (Usage, u8),
    /// The component of each of the element's lanes.
    pub components: [u8; 4],
}

/// By element. `None` for those that the code does not use.
pub(super) struct Varyings {
    pub inputs: Vec<Option<VaryingRegister>>,
    pub outputs: Vec<Option<VaryingRegister>>,
}

fn usage(element: &Element) -> Option<(Usage, u8)> {
    let index = u8::try_from(element.semantic_index).ok().filter(|&index| index < 16)?;
    Some(match element.semantic.to_ascii_lowercase().as_str() {
        "sv_position" => (Usage::Position, index),
        "sv_target" | "diffuse" => (Usage::Color, index),
        "specular" => (Usage::Color, 1),
        "sv_depth" => (Usage::Depth, index),
        name => (Usage::from_name(name)?, index),
    })
}

fn place(file: File, number: u32, usage: (Usage, u8)) -> VaryingRegister {
    VaryingRegister { register: Register::new(file, number as u16), usage, components: [0, 1, 2, 3] }
}

/// `next` is the first register that is still free, where the shader declares its own.
fn place_input(element: &Element, next: u32, profile: &Profile) -> Option<VaryingRegister> {
    let misc = |number| profile.is_model_3().then(|| place(File::Misc, number, (Usage::Position, 0)));
    match element.system_value {
        SystemValue::Position if profile.is_pixel() => return misc(0),
        SystemValue::IsFrontFace => return misc(1),
        SystemValue::None | SystemValue::Position => {}
        _ => return None,
    }
    match usage(element)? {
        (Usage::Position, 0) if profile.is_pixel() => None,
        usage if !profile.is_pixel() || profile.is_model_3() => Some(place(File::Input, next, usage)),
        (Usage::TexCoord, index @ ..8) => Some(place(File::Texture, index.into(), (Usage::Position, 0))),
        (Usage::Color, index @ ..2) => Some(place(File::Input, index.into(), (Usage::Position, 0))),
        _ => None,
    }
}

fn place_output(element: &Element, next: u32, profile: &Profile) -> Option<VaryingRegister> {
    let usage = usage(element)?;
    let (file, number) = match (usage, profile.is_pixel()) {
        ((Usage::Color, index @ ..4), true) => (File::Target, index),
        ((Usage::Depth, 0), true) => (File::Depth, 0),
        (_, true) => return None,
        _ if profile.is_model_3() => return Some(place(File::Output, next, usage)),
        ((Usage::Position, 0), _) => (File::Rasterizer, 0),
        ((Usage::Fog, 0), _) => (File::Rasterizer, 1),
        ((Usage::PointSize, 0), _) => (File::Rasterizer, 2),
        ((Usage::Color, index @ ..2), _) => (File::ColorVarying, index),
        ((Usage::TexCoord, index @ ..8), _) => (File::Output, index),
        _ => return None,
    };
    Some(place(file, number.into(), usage))
}

/// Level 9 passes everything as texture coordinates, numbered like the registers of its signature without the
/// position's.
fn place_level9(element: &Element, signature: &[Element], file: File) -> Option<VaryingRegister> {
    let register = element.register.filter(|_| element.system_value == SystemValue::None)?;
    let is_before = |other: &&Element| {
        other.system_value == SystemValue::Position && other.register.is_some_and(|it| it < register)
    };
    let (number, first) = (register - signature.iter().filter(is_before).count() as u32, element.first_lane);
    // `ps_2_0` can read an upper pair only in reverse.
    let is_reversed = file != File::Input && (first, element.lanes) == (2, 2);
    let components = if is_reversed { [3, 2, 2, 2] } else { [0, 1, 2, 3].map(|lane| (first + lane).min(3)) };
    (number < if file == File::Input { 16 } else { 8 })
        .then_some(VaryingRegister { components, ..place(file, number, (Usage::TexCoord, number as u8)) })
}

impl Varyings {
    pub fn new(interface: &Interface, function: &Function, profile: &Profile) -> Result<Self> {
        let place_all = |elements: &[Element], op: Op| {
            let mut next = 0;
            let place_one = |(index, element): (u32, &Element)| {
                if !function.insts().iter().any(|inst| inst.op == op && inst.imm == index) {
                    return Ok(None);
                }
                let is_plain = element.system_value == SystemValue::None;
                let place = match (op, profile.is_level9(), profile.is_pixel()) {
                    (Op::LoadInput, true, true) => place_level9(element, elements, File::Texture),
                    (Op::LoadInput, true, false) => place_level9(element, elements, File::Input),
                    (Op::LoadInput, ..) => place_input(element, next, profile),
                    (_, true, _) if is_plain => place_level9(element, elements, File::Output),
                    _ => place_output(element, next, profile),
                };
                let Element { semantic, semantic_index, .. } = element;
                let side = if op == Op::LoadInput { "input" } else { "output" };
                let place = place.ok_or_else(|| {
                    Diagnostic::error(
                        Code(4502),
                        format!("{} has no {side} `{semantic}{semantic_index}`", profile.name),
                    )
                    .about(&element.semantic_name())
                })?;
                next += u32::from(matches!(place.register.file, File::Input | File::Output));
                let most = [[12, 12], [16, 10]][usize::from(op == Op::LoadInput)][usize::from(profile.is_pixel())];
                limits::at_most(
                    4506,
                    if profile.is_level9() { 0 } else { next },
                    most,
                    &format!("{side} registers"),
                    profile,
                )
                .map_err(|error| error.about(&element.semantic_name()))?;
                Ok(Some(place))
            };
            (0..).zip(elements).map(place_one).collect::<Result<_>>()
        };
        Ok(Self {
            inputs: place_all(&interface.inputs, Op::LoadInput)?,
            outputs: place_all(&interface.outputs, Op::StoreOutput)?,
        })
    }
}

impl Selection<'_> {
    /// The face register, if `value` is the input that says whether that is at least zero.
    pub(super) fn face(&self, value: ir::Operand) -> Option<Operand> {
        let load = Some(self.function.def(value)).filter(|load| load.op == Op::LoadInput)?;
        let is_face = self.interface.inputs[load.imm as usize].system_value == SystemValue::IsFrontFace;
        is_face.then(|| input(File::Misc, 1, 1).pick(std::iter::repeat_n(0, value.lanes())))
    }

    pub(super) fn varying(&mut self, id: InstId, inst: &ir::Inst) {
        let places = if inst.op == Op::LoadInput { &self.varyings.inputs } else { &self.varyings.outputs };
        let Some(VaryingRegister { register: Register { file, number: index, .. }, components, .. }) =
            places[inst.imm as usize]
        else {
            return;
        };
        if inst.op == Op::LoadInput {
            let value = match (self.face(ir::Operand::whole(id, 1)), file) {
                (Some(face), _) => self.choose(Truth { value: face, inverted: true }, number(1.0, 1), number(0.0, 1)),
                // Only x and y of the position exist.
                (None, File::Misc) => self.s.gather(&[split(input(file, 0, 2)), split(number(0.0, 2))].concat()),
                _ => input(file, index.into(), 4).with_lanes(components),
            };
            return self.s.define(id, value);
        }
        let output = Operand::new(vec4::File::Output(file as u8), [index.into(), 0, 0, 0], 4).with_lanes(components);
        let mut words = self.s.words(self.function.args(inst)[0]);
        if file == File::Rasterizer && index != 0 {
            self.s.copy(&[output.lane(0)], &words[..1]);
        } else if file == File::Depth {
            self.push(Opcode::Mov, Traits::EFFECT, Some(output), &words[..1]);
        } else if file == File::Target && !self.profile.is_model_3() {
            // One plain move must write all of a colour.
            words.resize(4, words[words.len() - 1]);
            let mut color = self.padded(&words).unwrap_or_else(|| self.s.gather(&words));
            if color.file != vec4::File::Literal && color.lanes() != [0, 1, 2, 3] || color.temp().is_some() {
                let whole = self.s.pinned_temp(4);
                self.s.copy(&split(whole), &split(color));
                color = whole;
            }
            self.push(Opcode::Mov, Traits::EFFECT, Some(output), &[color.following()]);
        } else {
            if let Some(padded) = self.padded(&words) {
                words = split(padded);
            }
            self.s.copy(&split(output.pick(lanes_of(inst.mask))), &words);
        }
    }
}
