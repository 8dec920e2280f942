//! Direct3D 9's fixed-function state as shader code, for targets that have none. It works for any shader model.
#![warn(missing_docs)]

use super::{Result, Rewriter, promote_locals, remove_dead_code, rewrite_functions};
use crate::diagnostic::{Code, Diagnostic};
use crate::*;

/// How a pixel's alpha must compare with the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaTest {
    /// No pixel passes.
    Never,
    /// Alpha is below the reference.
    Less,
    /// Alpha is the reference.
    Equal,
    /// Alpha is at most the reference.
    LessEqual,
    /// Alpha is above the reference.
    Greater,
    /// Alpha is not the reference.
    NotEqual,
    /// Alpha is at least the reference.
    GreaterEqual,
}

impl AlphaTest {
    /// In the order of `D3DCMPFUNC`.
    pub const ALL: [Self; 7] =
        [Self::Never, Self::Less, Self::Equal, Self::LessEqual, Self::Greater, Self::NotEqual, Self::GreaterEqual];
}

/// How much of a pixel's own colour is left at fog coordinate `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FogMode {
    /// `2^-(scale * c)`
    Exponential,
    /// `2^-((scale * c)^2)`
    SquareExponential,
    /// `(end - c) * scale`
    Linear,
}

/// Fog that a pixel shader mixes into its colour.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fog {
    /// How it thickens with distance.
    pub mode: FogMode,
    /// The colour that distant things take.
    pub color: Parameter<[f32; 4]>,
    /// The distance at which linear fog hides all.
    pub end: Parameter<f32>,
    /// The factor in the formula of [`FogMode`].
    pub scale: Parameter<f32>,
}

impl Fog {
    /// Fog of this colour. `end` and `scale` serve as the mode says.
    pub const fn new(mode: FogMode, color: Parameter<[f32; 4]>, end: Parameter<f32>, scale: Parameter<f32>) -> Self {
        Self { mode, color, end, scale }
    }
}

/// What the stage before the rasteriser passes on as `FOG0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FogSource {
    /// Its own `FOG0`, if it has one.
    #[default]
    Fog,
    /// That, or else the w of `COLOR1`.
    FogOrSpecular,
    /// The position's z.
    Z,
    /// The position's w.
    W,
}

/// State that becomes code. Each stage takes what applies to it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FixedFunction {
    /// The test on render target 0, and its reference.
    pub alpha_test: Option<(AlphaTest, Parameter<f32>)>,
    /// Fog for a pixel shader to apply.
    pub fog: Option<Fog>,
    /// What a vertex shader passes on for that fog.
    pub fog_source: FogSource,
    /// A pixel shader's `COLOR` inputs are not interpolated. From shader model 4 on, the shader decides.
    pub flat_shading: bool,
    /// A pixel shader's `TEXCOORD` inputs are the place within a point.
    pub point_sprite: bool,
    /// For a shader that writes no point size.
    pub point_size: Option<Parameter<f32>>,
    /// The least that a point's size may be.
    pub min_point_size: Option<Parameter<f32>>,
    /// The most that a point's size may be.
    pub max_point_size: Option<Parameter<f32>>,
    /// Up to eight planes in clip space, which become the clip distances from 0 on.
    pub clip_planes: Vec<Parameter<[f32; 4]>>,
}

/// Where shaders lifted from Direct3D 9 have `FOG0`.
pub(super) const FOG_REGISTER: u32 = 11;

/// The module must have been optimised.
pub fn apply_fixed_function(module: &mut Module, state: &FixedFunction) -> Result {
    let stage = module.interface.stage;
    if *state == FixedFunction::default()
        || !matches!(stage, Stage::Vertex | Stage::Domain | Stage::Geometry | Stage::Pixel)
    {
        return Ok(());
    }
    if state.flat_shading && stage == Stage::Pixel && module.interface.shader_model.0 < 4 {
        let colors = module.interface.inputs.iter_mut().filter(|input| input.semantic.eq_ignore_ascii_case("COLOR"));
        colors.for_each(|color| color.interpolation = Interpolation::Flat);
    }
    let has_distances = module.interface.outputs.iter().any(|output| output.system_value == SystemValue::ClipDistance);
    if stage != Stage::Pixel && state.clip_planes.len() > if has_distances { 0 } else { 8 } {
        return Err(Diagnostic::error(
            Code::BAD_OPTION,
            "there can be eight clip planes, and none beside clip distances",
        ));
    }
    rewrite_functions(module, "adding fixed-function state", |module, function| {
        let types: Vec<Type> = module.interface.outputs.iter().map(Element::ty).collect();
        let outputs: Vec<Local> = types.into_iter().map(|ty| module.add_local(ty)).collect();
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            let args = rewriter.args(id);
            let mut code =
                Epilogue { b: &mut rewriter.builder, interface: &mut module.interface, outputs: &outputs, state };
            match inst.op {
                Op::LoadInput if state.point_sprite && stage == Stage::Pixel => {
                    if let Some(value) = code.point_coordinates(inst.imm) {
                        rewriter.define(id, value);
                        continue;
                    }
                }
                Op::StoreOutput => code.b.set_lanes(outputs[inst.imm as usize], inst.mask, args[0]),
                Op::Return if stage == Stage::Pixel => code.pixel(),
                Op::Return if stage != Stage::Geometry => code.vertex(),
                Op::EmitVertex if inst.imm == 0 => code.vertex(),
                _ => {}
            }
            rewriter.copy(id);
        }
        rewriter.finish()
    })?;
    promote_locals(module)?;
    remove_dead_code(module)
}

/// What runs once a vertex or pixel is complete.
struct Epilogue<'a> {
    b: &'a mut Builder,
    interface: &'a mut Interface,
    /// What the shader has written to each of its own outputs.
    outputs: &'a [Local],
    state: &'a FixedFunction,
}

fn is_named(element: &Element, semantic: &str, index: u32) -> bool {
    element.semantic.eq_ignore_ascii_case(semantic) && element.semantic_index == index
}

/// The number of the element that is like `new`, which is added if there is none.
fn find_or_add(elements: &mut Vec<Element>, new: Element) -> u32 {
    let is_like = |old: &Element| match new.system_value {
        SystemValue::None => is_named(old, &new.semantic, new.semantic_index),
        value => old.system_value == value && old.semantic_index == new.semantic_index,
    };
    elements.iter().position(is_like).unwrap_or_else(|| {
        elements.push(new);
        elements.len() - 1
    }) as u32
}

fn system_element(semantic: &str, index: u32, system_value: SystemValue, lanes: u8) -> Element {
    Element { system_value, ..Element::new(semantic, index, ComponentType::Float, lanes) }
}

fn free_register(elements: &[Element], first: u32) -> Option<u32> {
    (first..).find(|&register| elements.iter().all(|element| element.register != Some(register)))
}

fn fog(elements: &mut Vec<Element>) -> u32 {
    let register = free_register(elements, FOG_REGISTER);
    find_or_add(elements, Element { register, ..Element::new("FOG", 0, ComponentType::Float, 4) })
}

impl Epilogue<'_> {
    /// The number and value of the shader's own float output that `accepts`.
    fn output(&mut self, accepts: impl Fn(&Element) -> bool) -> Option<(u32, Operand)> {
        let mut own = self.interface.outputs[..self.outputs.len()].iter();
        let index = own.position(|it| accepts(it) && it.stream == 0 && it.component_type == ComponentType::Float)?;
        Some((index as u32, self.b.get(self.outputs[index])))
    }

    fn store(&mut self, index: u32, value: Operand) {
        self.b.store(Op::StoreOutput, index, (1 << value.lanes()) - 1, &[value]);
    }

    fn load(&mut self, index: u32) -> Operand {
        let ty = self.interface.inputs[index as usize].ty();
        self.b.emit(Inst::new(Op::LoadInput, ty).with_imm(index), &[Operand::NONE])
    }

    fn point_coordinates(&mut self, input: u32) -> Option<Operand> {
        let element = &self.interface.inputs[input as usize];
        let is_coordinate =
            element.semantic.eq_ignore_ascii_case("TEXCOORD") && element.component_type == ComponentType::Float;
        let lanes = is_coordinate.then_some(element.lanes)?;
        let index =
            find_or_add(&mut self.interface.inputs, system_element("POINTCOORD", 0, SystemValue::PointCoord, 2));
        let parts = [self.load(index), self.b.f32(0.0).splat(2)];
        Some(self.b.compose(&parts).truncate(lanes.into()))
    }

    fn pixel(&mut self) {
        let Some((target, color)) = self.output(|it| it.system_value == SystemValue::Target && it.semantic_index == 0)
        else {
            return;
        };
        if let Some((test, reference)) = &self.state.alpha_test {
            let alpha = if color.lanes() == 4 { color.lane(3) } else { self.b.f32(1.0) };
            let reference = self.b.float_parameter(self.interface, reference);
            let passes = match test {
                AlphaTest::Never => self.b.bool(false),
                AlphaTest::Less => self.b.binary(Op::FLt, alpha, reference),
                AlphaTest::Equal => self.b.binary(Op::FEq, alpha, reference),
                AlphaTest::LessEqual => self.b.binary(Op::FGe, reference, alpha),
                AlphaTest::Greater => self.b.binary(Op::FLt, reference, alpha),
                AlphaTest::NotEqual => self.b.binary(Op::FNe, alpha, reference),
                AlphaTest::GreaterEqual => self.b.binary(Op::FGe, alpha, reference),
            };
            let fails = self.b.unary(Op::Not, passes);
            self.b.demote_if(fails);
        }
        if let Some(fog) = &self.state.fog {
            let (clear, lanes) = (self.clearness(fog), color.lanes().min(3));
            let fog_color = self.b.float_parameter(self.interface, &fog.color).truncate(lanes);
            let difference = self.b.binary(Op::FSub, color.truncate(lanes), fog_color);
            let fogged = self.b.op(Op::Mad, &[difference, clear, fog_color]);
            self.store(target, fogged);
        }
    }

    fn clearness(&mut self, state: &Fog) -> Operand {
        let input = fog(&mut self.interface.inputs);
        let (coordinate, scale) = (self.load(input).lane(0), self.b.float_parameter(self.interface, &state.scale));
        let coordinate = self.b.bitcast(coordinate, Scalar::F32);
        let factor = if state.mode == FogMode::Linear {
            let end = self.b.float_parameter(self.interface, &state.end);
            let distance = self.b.binary(Op::FSub, end, coordinate);
            self.b.binary(Op::FMul, distance, scale)
        } else {
            let depth = self.b.binary(Op::FMul, coordinate, scale);
            let depth = if state.mode == FogMode::Exponential { depth } else { self.b.binary(Op::FMul, depth, depth) };
            let exponent = self.b.unary(Op::FNeg, depth);
            self.b.unary(Op::Exp2, exponent)
        };
        self.b.unary(Op::Saturate, factor)
    }

    fn vertex(&mut self) {
        let position = self.output(|it| it.system_value == SystemValue::Position && it.lanes == 4).map(|it| it.1);
        let source = self.state.fog_source;
        let coordinate = match source {
            FogSource::FogOrSpecular if self.output(|it| is_named(it, "FOG", 0)).is_none() => {
                self.output(|it| is_named(it, "COLOR", 1) && it.lanes == 4).map(|color| color.1.lane(3))
            }
            FogSource::Z => position.map(|position| position.lane(2)),
            FogSource::W => position.map(|position| position.lane(3)),
            _ => None,
        };
        if let Some(coordinate) = coordinate {
            let output = fog(&mut self.interface.outputs);
            let scalar = self.interface.outputs[output as usize].ty().scalar();
            let coordinate = self.b.bitcast(coordinate, scalar);
            self.store(output, coordinate);
        }
        for (index, planes) in (0..).zip(self.state.clip_planes.chunks(4)) {
            let Some(position) = position else { break };
            let planes: Vec<Operand> =
                planes.iter().map(|plane| self.b.float_parameter(self.interface, plane)).collect();
            let distances: Vec<Operand> =
                planes.into_iter().map(|plane| self.b.binary(Op::Dot, position, plane)).collect();
            let element = system_element("SV_ClipDistance", index, SystemValue::ClipDistance, distances.len() as u8);
            let register = free_register(&self.interface.outputs, FOG_REGISTER + 1);
            let (output, value) =
                (find_or_add(&mut self.interface.outputs, Element { register, ..element }), self.b.compose(&distances));
            self.store(output, value);
        }
        self.point_size();
    }

    fn point_size(&mut self) {
        let own = self.output(|it| it.system_value == SystemValue::PointSize).map(|it| it.1);
        let Some(mut size) =
            own.or_else(|| Some(self.b.float_parameter(self.interface, self.state.point_size.as_ref()?)))
        else {
            return;
        };
        for (op, bound) in [(Op::FMax, &self.state.min_point_size), (Op::FMin, &self.state.max_point_size)] {
            if let Some(bound) = bound {
                let bound = self.b.float_parameter(self.interface, bound);
                size = self.b.binary(op, size, bound);
            }
        }
        let output = find_or_add(&mut self.interface.outputs, system_element("PSIZE", 0, SystemValue::PointSize, 1));
        self.store(output, size);
    }
}
