//! What is in each slot, and probes of it.

use crate::backend::{Engine, Frame, Result};
use crate::script::{Contents, Probe, Region, Slot};
use hilsa_cpu::{Dimension, Format, Resource, Shape, Texture};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Slots {
    /// An error for a resource that the engine could not make.
    layouts: BTreeMap<Slot, Result<Layout>>,
}

#[derive(Clone, Copy)]
enum Layout {
    Buffer,
    Texture(Shape, Format),
}

impl Slots {
    pub fn create(&mut self, engine: &mut dyn Engine, slot: Slot, contents: &Contents) {
        let layout = match contents {
            Contents::Data(Resource::Texture(texture)) => Layout::Texture(texture.shape, texture.format),
            _ => Layout::Buffer,
        };
        let made = engine.create(slot, contents).map_err(|message| format!("`{slot}`: {message}"));
        self.layouts.insert(slot, made.map(|()| layout));
    }

    pub fn dimension(&self, slot: Slot) -> Option<Dimension> {
        if let Ok(Layout::Texture(shape, _)) = self.layouts.get(&slot)? { Some(shape.dimension) } else { None }
    }

    /// Fails if any resource could not be made.
    pub fn check(&self) -> Result<()> {
        self.layouts.values().try_for_each(|layout| layout.clone().map(drop))
    }

    /// Makes the 640 by 480 target that a test gets when it declares no `[rtv 0]`.
    pub fn ensure_target(&mut self, engine: &mut dyn Engine) {
        if !self.layouts.contains_key(&Slot::Target(0)) {
            let samples = self.target_shapes().next().map_or(1, |shape| shape.samples);
            let texture = Texture::new(Shape::flat(640, 480).with_samples(samples), Format::RGBA32_FLOAT);
            self.create(engine, Slot::Target(0), &Contents::Data(Resource::Texture(texture)));
        }
    }

    fn target_shapes(&self) -> impl Iterator<Item = Shape> {
        self.layouts.range(..=Slot::Depth).filter_map(|(_, layout)| match layout {
            Ok(Layout::Texture(shape, _)) => Some(*shape),
            _ => None,
        })
    }

    pub fn frame(&self) -> Result<Frame> {
        let least = |count: fn(Shape) -> u32| self.target_shapes().map(count).min().unwrap_or(1);
        let samples = least(|shape| shape.samples);
        if self.target_shapes().any(|shape| shape.samples != samples) {
            return Err("the targets differ in their sample counts".into());
        }
        let (width, height) = (least(|shape| shape.size[0]), least(|shape| shape.size[1]));
        Ok(Frame { width, height, layers: least(|shape| shape.layers), samples })
    }

    /// The whole layer that a probe looks at.
    pub fn picture(&self, engine: &mut dyn Engine, probe: &Probe) -> Option<Texture> {
        let &Ok(Layout::Texture(shape, format)) = self.layouts.get(&probe.slot)? else { return None };
        let [width, height, depth] = shape.size;
        let layer = probe.region.as_ref().map_or(0, |region| region.layer).min(depth.max(shape.layers) - 1);
        let bytes = engine.read_texture(probe.slot, &Region { x: 0..width, y: 0..height, layer }).ok()?;
        Some(Texture::from_bytes(Shape::flat(width, height), format, bytes))
    }

    pub fn probe(&self, engine: &mut dyn Engine, probe: &Probe) -> Result<()> {
        let layout = self.layouts.get(&probe.slot).ok_or_else(|| format!("there is no `{}`", probe.slot))?;
        match layout.clone()? {
            Layout::Buffer => probe_buffer(&engine.read_buffer(probe.slot)?, probe),
            Layout::Texture(shape, format) => probe_texture(engine, shape, format, probe),
        }
    }
}

/// A buffer is read as an array of whatever the probe expects.
fn probe_buffer(bytes: &[u8], probe: &Probe) -> Result<()> {
    let count = (bytes.len() / probe.size()) as u32;
    let region = probe.region.clone().unwrap_or(Region { x: 0..count.max(1), y: 0..1, layer: 0 });
    if region.x.end > count || region.y != (0..1) || region.layer != 0 {
        return Err(format!("the probe is outside `{}`, which holds {count} values of this size", probe.slot));
    }
    region.x.into_iter().try_for_each(|index| match &bytes[index as usize * probe.size()..] {
        element if probe.accepts(element) => Ok(()),
        element => Err(format!("`{}` at ({index}): {}", probe.slot, probe.describe_mismatch(element))),
    })
}

fn probe_texture(engine: &mut dyn Engine, shape: Shape, format: Format, probe: &Probe) -> Result<()> {
    let [width, height, depth] = shape.size;
    let layers = if shape.dimension == Dimension::D3 { depth } else { shape.layers };
    let region = probe.region.clone().unwrap_or(Region { x: 0..width, y: 0..height, layer: 0 });
    if region.x.end > width || region.y.end > height || region.layer >= layers {
        return Err(format!("the probe is outside `{}`, which is {width} by {height} by {layers}", probe.slot));
    }
    if probe.size() > format.channels() * 4 {
        return Err(format!("the probe has more values than a texel of `{format}`"));
    }
    let texels = engine.read_texture(probe.slot, &region)?;
    let places = region.y.clone().flat_map(|y| region.x.clone().map(move |x| (x, y)));
    texels.chunks(format.size()).zip(places).try_for_each(|(texel, (x, y))| {
        let value = format.decode(texel).map(u32::to_le_bytes);
        if probe.accepts(value.as_flattened()) {
            return Ok(());
        }
        Err(format!("`{}` at ({x}, {y}): {}", probe.slot, probe.describe_mismatch(value.as_flattened())))
    })
}
