//! Inputs and outputs.
//!
//! Direct3D 9 links stages by semantic, and the IR by register. So each semantic becomes an element of four lanes, at
//! a register that the semantic chooses.

use hilsa_formats::d3d9::{Destination, File, Instruction, Register, Usage};
use hilsa_ir::*;

use super::Lifter;
use super::operands::{OUTPUTS, TEMPS};
use crate::Result;
use crate::registers::{Lanes, Picks};

/// Vertex inputs and shader model 3's varyings; there are fewer of each other kind.
const REGISTERS: usize = 16;
// Where the outputs that are not `o` registers are kept.
const RASTERIZER: usize = 16;
const FOG: usize = 17;
const POINT_SIZE: usize = 18;
const COLORS: usize = 19;
const TARGETS: usize = 21;
const DEPTH: usize = 25;

/// Each semantic that has a register of its own: its usage, its first index and how many follow, in register order.
const LINKED: [(Usage, u8, u8); 10] = [
    (Usage::TexCoord, 0, 8),
    (Usage::Color, 0, 2),
    (Usage::Normal, 0, 1),
    (Usage::Fog, 0, 1),
    (Usage::Tangent, 0, 1),
    (Usage::Binormal, 0, 1),
    (Usage::Position, 1, 1),
    (Usage::Depth, 0, 1),
    (Usage::TexCoord, 8, 8),
    (Usage::Color, 2, 2),
];
const FIRST_UNLINKED: u32 = 26;
/// The registers among which the other semantics are spread. The last four are also those of `TEXCOORD12` to `15`.
const SHARED_REGISTERS: [u32; 9] = [26, 27, 28, 29, 30, 23, 22, 21, 20];

/// What Direct3D 8 binds to the inputs of a vertex shader that declares none.
const FIXED_INPUTS: [(Usage, u8, u8); 9] = [
    (Usage::Position, 0, 1),
    (Usage::BlendWeight, 0, 1),
    (Usage::BlendIndices, 0, 1),
    (Usage::Normal, 0, 1),
    (Usage::PointSize, 0, 1),
    (Usage::Color, 0, 2),
    (Usage::TexCoord, 0, 8),
    (Usage::Position, 1, 1),
    (Usage::Normal, 1, 1),
];

fn semantics(runs: &[(Usage, u8, u8)]) -> impl Iterator<Item = (Usage, u8)> {
    runs.iter().flat_map(|&(usage, first, count)| (first..first + count).map(move |index| (usage, index)))
}

#[derive(Default)]
pub(super) struct Varyings {
    /// The element behind each lane of each `v` register, and then of each `t` register.
    inputs: [[Option<u8>; 4]; 2 * REGISTERS],
    /// By output element: the register where it is kept, and its lanes there.
    outputs: smallvec::SmallVec<[(usize, u8); 6]>,
}

fn element(usage: Usage, index: u8) -> Element {
    Element::new(usage.name().to_ascii_uppercase(), index.into(), ComponentType::Float, 4)
}

/// The register at which both stages expect a semantic. There are more semantics than locations, so rare ones share.
fn register_of(usage: Usage, index: u8) -> u32 {
    let own = semantics(&LINKED).position(|semantic| semantic == (usage, index)).map(|place| place as u32);
    own.unwrap_or(SHARED_REGISTERS[(usage as usize + usize::from(index)) % SHARED_REGISTERS.len()])
}

/// An element that passes between the stages. If another semantic has its register, it takes a free one.
fn linked(usage: Usage, index: u8, others: &[Element]) -> Element {
    let new = element(usage, index);
    let same = others.iter().find(|it| (&it.semantic, it.semantic_index) == (&new.semantic, new.semantic_index));
    let mut candidates = std::iter::once(register_of(usage, index)).chain(FIRST_UNLINKED..);
    let free = || candidates.find(|&register| others.iter().all(|other| other.register != Some(register)));
    new.with_register(same.and_then(|same| same.register).or_else(free))
}

/// Refuses a vertex shader with an output that is not where a pixel shader would look for it.
pub fn check_outputs_link(interface: &Interface) -> Result<()> {
    let is_displaced = |output: &&Element| {
        let usage = Usage::from_name(&output.semantic.to_ascii_lowercase());
        output.system_value == SystemValue::None
            && usage.is_some_and(|usage| output.register != Some(register_of(usage, output.semantic_index as u8)))
    };
    interface.outputs.iter().find(is_displaced).map_or(Ok(()), |output| {
        let message = format!(
            "{}{} has the same location as another of this shader's semantics; name the pixel shader with `--link-to`",
            output.semantic, output.semantic_index
        );
        Err(diagnostic::Diagnostic::error(diagnostic::Code::BAD_OPTION, message))
    })
}

impl Lifter<'_> {
    /// Moves a varying of shader model 3 to its declared register, if the options ask and no other has that.
    fn as_declared(&self, element: Element, number: usize, others: &[Element]) -> Element {
        if !self.options.declared_registers || self.version.major < 3 {
            return element;
        }
        let same =
            others.iter().find(|it| (&it.semantic, it.semantic_index) == (&element.semantic, element.semantic_index));
        let mut free = std::iter::once(number as u32)
            .chain(REGISTERS as u32..)
            .filter(|&register| others.iter().all(|it| it.register != Some(register)));
        element.with_register(same.map_or_else(|| free.next(), |same| same.register))
    }

    fn input_place(&self, Register { file, number, .. }: Register) -> Result<usize> {
        match file {
            File::Input if usize::from(number) < REGISTERS => Ok(number.into()),
            File::Texture if self.version.is_pixel && number < 8 => Ok(REGISTERS + usize::from(number)),
            _ => Err(self.error(format!("{}{number} cannot be read in {}", file.name(), self.version))),
        }
    }

    pub(super) fn declare_varying(&mut self, inst: &Instruction, to: Destination) -> Result<()> {
        let usage = inst.usage().ok_or_else(|| self.error("a declaration has an unknown usage"))?;
        let has_usage = !self.version.is_pixel || self.version.major >= 3;
        match to.register.file {
            File::Misc => Ok(()),
            File::Output if self.version.major >= 3 && !self.version.is_pixel => {
                self.output_place(to.register).map(|place| self.add_output(place, to.mask, usage))
            }
            _ => self.add_input(to, has_usage.then_some(usage)),
        }
    }

    fn add_input(&mut self, to: Destination, usage: Option<(Usage, u8)>) -> Result<()> {
        let (place, number, is_pixel) = (self.input_place(to.register)?, to.register.number, self.version.is_pixel);
        let (usage, index) = usage.unwrap_or_else(|| match to.register.file {
            File::Texture => (Usage::TexCoord, number as u8),
            _ if is_pixel => (Usage::Color, number as u8),
            _ => semantics(&FIXED_INPUTS).nth(place).unwrap_or((Usage::Position, 0)),
        });
        let inputs = &self.module.interface.inputs;
        let mut new = if is_pixel {
            self.as_declared(linked(usage, index, inputs), place, inputs)
        } else {
            element(usage, index).with_register(Some(number.into()))
        };
        new.interpolation_point = if to.centroid { InterpolationPoint::Centroid } else { InterpolationPoint::Center };
        let inputs = &mut self.module.interface.inputs;
        let found = inputs.iter().position(|old| old.register == new.register).unwrap_or_else(|| {
            inputs.push(new);
            inputs.len() - 1
        });
        if found >= 4 * REGISTERS {
            return Err(self.error("there are more inputs than lanes"));
        }
        // Before shader model 3, a lane that is not declared is still there.
        let mask = if is_pixel && self.version.major >= 3 { to.mask } else { 15 };
        lanes_of(mask).for_each(|lane| self.varyings.inputs[place][lane] = Some(found as u8));
        Ok(())
    }

    pub(super) fn input(&mut self, register: Register, picks: Picks) -> Result<Operand> {
        if register.file == File::Misc && self.version.is_pixel && register.number < 2 {
            let whole = if register.number == 0 { self.pixel_position() } else { self.face() };
            return Ok(picks.swizzle(whole));
        }
        let place = self.input_place(register)?;
        if register.relative.is_none() {
            if self.varyings.inputs[place] == [None; 4] {
                self.add_input(Destination::new(register, 15), None)?;
            }
            return Ok(self.read_input(place, picks));
        }
        let index = self.index(register, register.number.into())?;
        let mut chosen = self.b.zero(Scalar::F32.vector(picks.len()));
        for place in 0..REGISTERS {
            if self.varyings.inputs[place] != [None; 4] {
                let (value, is_named) =
                    (self.read_input(place, picks), self.b.binary_int(Op::IEq, index, place as u64));
                chosen = self.b.select(is_named, value, chosen);
            }
        }
        Ok(chosen)
    }

    fn read_input(&mut self, place: usize, picks: Picks) -> Operand {
        let elements = self.varyings.inputs[place];
        if let Some(element) = elements[0].filter(|_| elements == [elements[0]; 4]) {
            return picks.swizzle(self.load_input(place, element));
        }
        let lane = |&lane: &u8| match elements[usize::from(lane)] {
            Some(element) => self.load_input(place, element).lane(lane.into()),
            None => self.b.f32(0.0),
        };
        picks.iter().map(lane).collect::<Lanes>().gather(&mut self.b, Scalar::F32)
    }

    fn load_input(&mut self, place: usize, element: u8) -> Operand {
        let value = self.b.emit(Inst::new(Op::LoadInput, Type::F32X4).with_imm(element.into()), &[Operand::NONE]);
        let is_fixed_point = self.version.is_pixel && self.version.major == 1 && place < REGISTERS;
        if is_fixed_point { self.b.unary(Op::Saturate, value) } else { value }
    }

    fn system_input(&mut self, new: Element) -> Operand {
        let (inputs, ty) = (&mut self.module.interface.inputs, new.ty());
        let index = inputs.iter().position(|old| old.system_value == new.system_value).unwrap_or_else(|| {
            inputs.push(new);
            inputs.len() - 1
        });
        self.b.emit(Inst::new(Op::LoadInput, ty).with_imm(index as u32), &[Operand::NONE])
    }

    /// Direct3D 9 has the centres of pixels at whole coordinates.
    fn pixel_position(&mut self) -> Operand {
        let (system_value, interpolation) = (SystemValue::Position, Interpolation::NoPerspective);
        let position = self.system_input(
            Element::new("VPOS", 0, ComponentType::Float, 4)
                .with_system_value(system_value)
                .with_interpolation(interpolation),
        );
        let parts = [self.b.binary_float(Op::FSub, position.truncate(2), 0.5), self.b.f32(0.0).splat(2)];
        self.b.compose(&parts)
    }

    fn face(&mut self) -> Operand {
        let (system_value, interpolation) = (SystemValue::IsFrontFace, Interpolation::Flat);
        let face = self.system_input(
            Element::new("VFACE", 0, ComponentType::Uint, 1)
                .with_system_value(system_value)
                .with_interpolation(interpolation),
        );
        let (is_front, front, back) = (self.b.binary_int(Op::INe, face, 0), self.b.f32(1.0), self.b.f32(-1.0));
        self.b.select(is_front, front, back).splat(4)
    }

    fn output_place(&self, Register { file, number, .. }: Register) -> Result<usize> {
        let (first, count) = match (file, self.version.is_pixel) {
            (File::Output, false) => (OUTPUTS, REGISTERS),
            (File::Rasterizer, false) => (RASTERIZER, 3),
            (File::ColorVarying, false) => (COLORS, 2),
            (File::Target, true) => (TARGETS, 4),
            (File::Depth, true) => (DEPTH, 1),
            _ => (0, 0),
        };
        let wrong = || self.error(format!("{}{number} cannot be written in {}", file.name(), self.version));
        (usize::from(number) < count).then_some(first + usize::from(number)).ok_or_else(wrong)
    }

    fn add_output(&mut self, place: usize, mask: u8, (usage, index): (Usage, u8)) {
        let outputs = &self.module.interface.outputs;
        let system = |system_value, lanes| element(usage, index).with_system_value(system_value).with_lanes(lanes);
        let new = match (usage, index) {
            (Usage::Color, _) if self.version.is_pixel => {
                system(SystemValue::Target, 4).with_register(Some(index.into()))
            }
            _ if self.version.is_pixel => system(SystemValue::Depth, 1),
            (Usage::Position, 0) => system(SystemValue::Position, 4),
            (Usage::PointSize, 0) => system(SystemValue::PointSize, 1),
            _ => linked(usage, index, outputs),
        };
        let new = if self.version.is_pixel { new } else { self.as_declared(new, place - OUTPUTS, outputs) };
        let outputs = &mut self.module.interface.outputs;
        match outputs.iter().position(|old| (&old.semantic, old.semantic_index) == (&new.semantic, new.semantic_index))
        {
            Some(old) => self.varyings.outputs[old].1 |= mask,
            None => {
                outputs.push(new);
                self.varyings.outputs.push((place, mask));
            }
        }
    }

    /// Describes an output that is not declared, as only those of `vs_3_0` are.
    fn use_output(&mut self, place: usize) {
        let (mask, semantic) = match place {
            _ if self.varyings.outputs.iter().any(|output| output.0 == place) => return,
            DEPTH => (1, (Usage::Depth, 0)),
            TARGETS..DEPTH => (15, (Usage::Color, (place - TARGETS) as u8)),
            COLORS..TARGETS => (15, (Usage::Color, (place - COLORS) as u8)),
            RASTERIZER => (15, (Usage::Position, 0)),
            FOG => (1, (Usage::Fog, 0)),
            POINT_SIZE => (1, (Usage::PointSize, 0)),
            _ if self.version.major >= 3 => return,
            _ => (15, (Usage::TexCoord, place as u8)),
        };
        self.add_output(place, mask, semantic);
    }

    pub(super) fn write_depth(&mut self, depth: Operand) {
        self.use_output(DEPTH);
        self.write_if(DEPTH, 1, depth, None);
    }

    pub(super) fn write_output(&mut self, to: Destination, value: Operand, condition: Option<Operand>) -> Result<()> {
        let place = self.output_place(to.register)?;
        if to.register.relative.is_none() {
            self.use_output(place);
            self.write_if(place, to.mask, value, condition);
            return Ok(());
        }
        let index = self.index(to.register, to.register.number.into())?;
        for place in 0..REGISTERS {
            if self.varyings.outputs.iter().any(|output| output.0 == place) {
                let is_named = self.b.binary_int(Op::IEq, index, place as u64);
                let applies = condition.map_or(is_named, |condition| self.b.binary(Op::And, is_named, condition));
                self.write_if(place, to.mask, value, Some(applies));
            }
        }
        Ok(())
    }

    /// Lanes that were not written are zero.
    pub(super) fn store_outputs(&mut self) {
        if self.version.is_pixel && self.version.major == 1 {
            self.add_output(TEMPS, 15, (Usage::Color, 0));
        }
        for (index, (place, mask)) in std::mem::take(&mut self.varyings.outputs).into_iter().enumerate() {
            let whole = self.read_variable(place, Picks::of(15), Scalar::F32);
            let element = &self.module.interface.outputs[index];
            let mut value = match element.lanes {
                1 => whole.lane(lanes_of(mask).next().unwrap_or(0)),
                _ if mask == 15 => whole,
                _ => {
                    let zero = self.b.f32(0.0);
                    self.b
                        .compose(&[0, 1, 2, 3].map(|lane| if mask >> lane & 1 != 0 { whole.lane(lane) } else { zero }))
                }
            };
            if (COLORS..TARGETS).contains(&place) || self.version.is_pixel && self.version.major == 1 {
                value = self.b.unary(Op::Saturate, value);
            }
            self.b.store(Op::StoreOutput, index as u32, element.ty().lane_mask(), &[value]);
        }
    }
}
