//! A pixel shader over a whole target, and mip levels for the pictures that it reads.

use crate::{Bindings, Draw, DrawRange, Place, Program, Shape, Stop, Targets, Texture, Topology};
use hilsa_ir::{Builder, ComponentType, Element, Inst, Module, Op, Operand, Scalar, Stage, SystemValue, Type};

impl Program {
    /// Runs a pixel shader on every pixel of a target. Each float input that is no system value is (u, v, 0, 1), with u
    /// and v going from 0 at the top left to 1.
    pub fn render(&self, bindings: &mut Bindings, target: &mut Texture) -> Result<(), Stop> {
        if self.interface().stage != Stage::Pixel {
            return Err(Stop::invalid("only a pixel shader can be rendered by itself"));
        }
        let vertex = covering_triangle(&self.interface().inputs).map_err(|error| Stop::invalid(error.message))?;
        let vertex = Program::from_module(vertex, self.engine())?;
        Draw::new(&[&vertex, self], DrawRange::new(Topology::TriangleList, 3))
            .run(bindings, Targets::colour(target))
            .map(drop)
    }
}

/// The vertex shader that feeds these inputs.
fn covering_triangle(inputs: &[Element]) -> Result<Module, hilsa::Diagnostic> {
    let (mut module, mut b) = (Module::new(Stage::Vertex), Builder::new());
    let system = |system_value, ty, lanes| Element::new("", 0, ty, lanes).with_system_value(system_value);
    module.interface.inputs.push(system(SystemValue::VertexId, ComponentType::Uint, 1));
    module.interface.outputs.push(system(SystemValue::Position, ComponentType::Float, 4));
    let id = b.emit(Inst::new(Op::LoadInput, Type::U32), &[Operand::NONE]);
    let twice = b.binary_int(Op::Shl, id, 1);
    let [u, v] =
        [twice, id].map(|bits| b.binary_int(Op::And, bits, 2)).map(|bit| b.convert(Op::UToF, bit, Scalar::F32));
    let [zero, one, two, minus_one, minus_two] = [0.0, 1.0, 2.0, -1.0, -2.0].map(|number| b.f32(number));
    let position = [b.op(Op::Mad, &[u, two, minus_one]), b.op(Op::Mad, &[v, minus_two, one]), zero, one];
    let (position, coordinates) = (b.compose(&position), b.compose(&[u, v, zero, one]));
    b.store(Op::StoreOutput, 0, 0b1111, &[position]);
    for input in inputs.iter().filter(|it| it.system_value == SystemValue::None && it.ty().scalar().is_float()) {
        let value = b.convert(Op::FConvert, coordinates.truncate(input.lanes.into()), input.ty().scalar());
        b.store(Op::StoreOutput, module.interface.outputs.len() as u32, input.ty().lane_mask(), &[value]);
        module.interface.outputs.push(input.clone());
    }
    module.add_function(b.finish()?);
    Ok(module)
}

impl Texture {
    /// A flat texture's first level and layer, with a whole chain of levels that each average the texels that they cover.
    pub fn with_levels(&self) -> Texture {
        self.fill_levels(Texture::new(self.chain_shape(), self.format))
    }

    /// As [`Texture::with_levels`], but a lack of memory is an error.
    pub fn try_with_levels(&self) -> Result<Texture, Stop> {
        Texture::try_new(self.chain_shape(), self.format).map(|chain| self.fill_levels(chain))
    }

    fn chain_shape(&self) -> Shape {
        let flat = Shape::flat(self.shape.size[0], self.shape.size[1]);
        Shape { levels: flat.full_levels(), ..flat }
    }

    fn fill_levels(&self, mut chain: Texture) -> Texture {
        let (flat, mut next) = (chain.shape, 0);
        for level in 0..chain.shape.levels {
            let ([width, height, _], above) = (flat.level_size(level), flat.level_size(level.saturating_sub(1)));
            for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
                let load = |x, y| chain.load(Place { texel: [x, y, 0], level: level - 1, ..Place::default() });
                let value = match level {
                    0 => self.resolve(Place { texel: [x, y, 0], ..Place::default() }),
                    _ if self.format.is_integer() => load((2 * x).min(above[0] - 1), (2 * y).min(above[1] - 1)),
                    _ => {
                        let mut sum = [0f32; 4];
                        for (row, down) in footprint(y, above[1]) {
                            for (column, across) in footprint(x, above[0]) {
                                let texel = load(column, row).map(f32::from_bits);
                                sum.iter_mut().zip(texel).for_each(|(sum, channel)| *sum += channel * (across * down));
                            }
                        }
                        sum.map(f32::to_bits)
                    }
                };
                self.format.encode(value, &mut chain.bytes[next..]);
                next += self.format.size();
            }
        }
        chain
    }
}

/// Along one axis, the texels that one of the next level covers among `extent`, each with its share.
fn footprint(texel: u32, extent: u32) -> impl Iterator<Item = (u32, f32)> {
    let half = extent / 2;
    let shares = if extent.is_multiple_of(2) { [half, half, 0] } else { [half - texel, half, texel + 1] };
    let shares = if extent == 1 { [1, 0, 0] } else { shares };
    (2 * texel..).zip(shares).filter(|&(_, share)| share > 0).map(move |(at, share)| (at, share as f32 / extent as f32))
}
