//! The parameters that stand for Direct3D 9's fixed-function state, and the varying map.

use super::includes::Callbacks;
use super::outcome::Failure;
use super::request;
use super::spirv::{parameter, parameters};
use super::types::{CompileInfo, VaryingMapInfo, source};
use hilsa::Options;
use hilsa::d3d9::{AlphaTest, FixedFunction, Fog, FogMode, FogSource, Varying};
use hilsa::spirv::Parameter;

const ALPHA_TEST_FUNC: u32 = 2;
const ALPHA_TEST_REF: u32 = 3;
const FLAT_INTERPOLATION: u32 = 4;
const CLIP_PLANE_MASK: u32 = 5;
const CLIP_PLANE_0: u32 = 6;
const POINT_SIZE: u32 = 14;
const POINT_SIZE_MIN: u32 = 15;
const POINT_SIZE_MAX: u32 = 16;
const POINT_SPRITE: u32 = 17;
const FOG_FRAGMENT_MODE: u32 = 18;
const FOG_COLOUR: u32 = 19;
const FOG_END: u32 = 20;
const FOG_SCALE: u32 = 21;
const FOG_SOURCE: u32 = 22;

const COMPARISON_ALWAYS: u32 = 8;

/// A parameter that chooses what code there is, and so must be a constant.
fn choice(info: &CompileInfo, name: u32) -> Result<Option<u32>, Failure> {
    match parameter(info, name, [0; 4], |words| words[0])? {
        None => Ok(None),
        Some(Parameter::Constant(value)) => Ok(Some(value)),
        Some(_) => Err(Failure::invalid_argument(format!("parameter {name} must be an immediate constant"))),
    }
}

fn one_of<T: Copy>(name: u32, value: u32, first: u32, values: &[T]) -> Result<T, Failure> {
    let found = values.get(value.wrapping_sub(first) as usize).copied();
    found.ok_or_else(|| Failure::invalid_argument(format!("parameter {name} has the unknown value {value}")))
}

fn scalar(info: &CompileInfo, name: u32, default: f32) -> Result<Option<Parameter<f32>>, Failure> {
    parameter(info, name, [default.to_bits(); 4], |words| f32::from_bits(words[0]))
}

fn scalar_or(info: &CompileInfo, name: u32, default: f32) -> Result<Parameter<f32>, Failure> {
    Ok(scalar(info, name, default)?.unwrap_or(Parameter::Constant(default)))
}

fn vector(info: &CompileInfo, name: u32) -> Result<Parameter<[f32; 4]>, Failure> {
    Ok(parameter(info, name, [0; 4], |words| words.map(f32::from_bits))?.unwrap_or(Parameter::Constant([0.0; 4])))
}

fn read_state(info: &CompileInfo, state: &mut FixedFunction) -> Result<(), Failure> {
    if let Some(test) = choice(info, ALPHA_TEST_FUNC)?.filter(|&test| test != COMPARISON_ALWAYS) {
        state.alpha_test =
            Some((one_of(ALPHA_TEST_FUNC, test, 1, &AlphaTest::ALL)?, scalar_or(info, ALPHA_TEST_REF, 0.0)?));
    }
    if let Some(mode) = choice(info, FOG_FRAGMENT_MODE)?.filter(|&mode| mode != 0) {
        state.fog = Some(Fog::new(
            one_of(FOG_FRAGMENT_MODE, mode, 1, &[FogMode::Exponential, FogMode::SquareExponential, FogMode::Linear])?,
            vector(info, FOG_COLOUR)?,
            scalar_or(info, FOG_END, 1.0)?,
            scalar_or(info, FOG_SCALE, 1.0)?,
        ));
    }
    let sources = [FogSource::Fog, FogSource::FogOrSpecular, FogSource::Z, FogSource::W];
    state.fog_source = one_of(FOG_SOURCE, choice(info, FOG_SOURCE)?.unwrap_or(0), 0, &sources)?;
    state.flat_shading = choice(info, FLAT_INTERPOLATION)?.is_some_and(|value| value != 0);
    state.point_sprite = choice(info, POINT_SPRITE)?.is_some_and(|value| value != 0);
    state.point_size = scalar(info, POINT_SIZE, 1.0)?;
    state.min_point_size = scalar(info, POINT_SIZE_MIN, 0.0)?;
    state.max_point_size = scalar(info, POINT_SIZE_MAX, f32::MAX)?;
    let mask = choice(info, CLIP_PLANE_MASK)?.unwrap_or(0);
    let planes = (0..8).filter(|plane| mask >> plane & 1 != 0).map(|plane| vector(info, CLIP_PLANE_0 + plane));
    state.clip_planes = planes.collect::<Result<_, _>>()?;
    Ok(())
}

pub fn apply(info: &CompileInfo, options: &mut Options) -> Result<(), Failure> {
    let state = &mut options.fixed_function;
    if parameters(info).next().is_some() {
        read_state(info, state)?;
    }
    let Some(map) = info.find::<VaryingMapInfo>() else { return Ok(()) };
    // The map says "none" by the index after the shader's own outputs, which is where the fixed function adds more.
    let has_size = state.point_size.is_some() || state.min_point_size.is_some() || state.max_point_size.is_some();
    let adds_outputs = has_size || state.fog_source != FogSource::Fog || !state.clip_planes.is_empty();
    let own = if adds_outputs { own_outputs(info)? } else { usize::MAX };
    let varying = |&[output, register, mask]: &[u32; 3]| {
        // Direct3D 9's varyings keep their lanes.
        let mask = if info.source_type == source::D3DBC { 15 } else { mask as u8 };
        Varying::new(Some(output as usize).filter(|&output| output < own), register, mask)
    };
    options.varyings = Some(map.varyings.as_slice().iter().map(varying).collect());
    Ok(())
}

fn own_outputs(info: &CompileInfo) -> Result<usize, Failure> {
    let (input, options) = (request::checked_source(info)?, request::source_options(info));
    let (module, _) = hilsa::internal::load(input, &options, &mut Callbacks::new(info.find()))?;
    Ok(module.interface.outputs.len())
}
