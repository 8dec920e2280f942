//! The directives that set Direct3D 9's fixed-function state, which is compiled into the shaders.

use super::cursor::{Cursor, Result};
use hilsa::d3d9::{AlphaTest, FixedFunction, Fog, FogMode, FogSource};
use hilsa::spirv::Parameter::Constant;
use std::f32::consts::LOG2_E;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    AlphaTest(Option<(AlphaTest, f32)>),
    FlatShading(bool),
    PointSprite(bool),
    /// The size, the least and the greatest.
    PointSize([f32; 3]),
    ClipPlane(usize, [f32; 4]),
    FogColour([f32; 4]),
    /// With the end and the scale.
    Fog(Option<(FogMode, FogSource, [f32; 2])>),
}

#[derive(Default)]
pub(crate) struct State {
    fixed: FixedFunction,
    fog_colour: [f32; 4],
}

impl Change {
    pub(super) fn parse(cursor: &mut Cursor) -> Result<Change> {
        Ok(if cursor.phrase("alpha test") {
            let test = AlphaTest::ALL.get(cursor.comparison()? as usize).copied();
            let reference = if cursor.is_at_end() { 0.0 } else { cursor.float()? };
            Change::AlphaTest(test.map(|test| (test, reference)))
        } else if cursor.phrase("shade mode") {
            Change::FlatShading(cursor.one_of(&[("flat", true), ("linear", false)])?)
        } else if cursor.phrase("point-sprite") {
            Change::PointSprite(cursor.one_of(&[("on", true), ("off", false)])?)
        } else if cursor.phrase("point-size") {
            Change::PointSize(cursor.floats()?)
        } else if cursor.phrase("clip-plane") {
            let index = cursor.parse("a plane from 0 to 7", |word| word.parse().ok().filter(|&index| index < 8))?;
            // A plane of zeros clips nothing.
            Change::ClipPlane(index, if cursor.phrase("disable") { [0.0; 4] } else { cursor.floats()? })
        } else if cursor.phrase("fog-colour") {
            Change::FogColour(cursor.floats()?)
        } else if cursor.phrase("fog") {
            Change::Fog(if cursor.phrase("disable") { None } else { Some(parse_fog(cursor)?) })
        } else {
            return Err(cursor.expected("a directive such as `uniform`, `draw` or `probe`"));
        })
    }
}

fn parse_fog(cursor: &mut Cursor) -> Result<(FogMode, FogSource, [f32; 2])> {
    if cursor.phrase("none") {
        // The vertex shader gives the factor itself.
        return Ok((FogMode::Linear, FogSource::FogOrSpecular, [0.0, -1.0]));
    }
    let modes = [("linear", FogMode::Linear), ("exp", FogMode::Exponential), ("exp2", FogMode::SquareExponential)];
    let (mode, source) =
        (cursor.one_of(&modes)?, cursor.one_of(&[("ortho", FogSource::Z), ("non-ortho", FogSource::W)])?);
    let numbers = match mode {
        FogMode::Linear => cursor.floats().map(|[start, end]| [end, 1.0 / (end - start)])?,
        FogMode::Exponential => [0.0, cursor.float()? * LOG2_E],
        FogMode::SquareExponential => [0.0, cursor.float()? * LOG2_E.sqrt()],
    };
    Ok((mode, source, numbers))
}

impl State {
    pub fn apply(&mut self, change: Change) {
        let fixed = &mut self.fixed;
        match change {
            Change::AlphaTest(test) => fixed.alpha_test = test.map(|(test, reference)| (test, Constant(reference))),
            Change::FlatShading(is_on) => fixed.flat_shading = is_on,
            Change::PointSprite(is_on) => fixed.point_sprite = is_on,
            Change::PointSize(sizes) => {
                [fixed.point_size, fixed.min_point_size, fixed.max_point_size] = sizes.map(|size| Some(Constant(size)))
            }
            Change::ClipPlane(index, plane) => {
                fixed.clip_planes.resize(fixed.clip_planes.len().max(index + 1), Constant([0.0; 4]));
                fixed.clip_planes[index] = Constant(plane);
            }
            Change::FogColour(colour) => self.fog_colour = colour,
            Change::Fog(fog) => {
                fixed.fog_source = fog.map_or(FogSource::default(), |fog| fog.1);
                let color = Constant([0.0; 4]);
                fixed.fog = fog.map(|(mode, _, [end, scale])| Fog::new(mode, color, Constant(end), Constant(scale)));
            }
        }
    }

    pub fn fixed_function(&self) -> FixedFunction {
        let mut fixed = self.fixed.clone();
        fixed.fog.iter_mut().for_each(|fog| fog.color = Constant(self.fog_colour));
        fixed
    }
}
