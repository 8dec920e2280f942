//! Images. Each stays in the general layout for its whole life.

use super::buffer::{Buffer, allocate};
use super::convert;
use super::device::{Device, Owned, failed};
use crate::backend::Result;
use crate::script::Region;
use ash::vk;
use hilsa_cpu::{Dimension, Format, Numeric, Shape, Texture};
use std::rc::Rc;

pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub(super) struct Image {
    handle: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
    device: Rc<Device>,
    pub shape: Shape,
    pub format: Format,
    stored_as: vk::Format,
}

impl Image {
    pub fn new(device: &Rc<Device>, texture: &Texture, usage: vk::ImageUsageFlags) -> Result<Image> {
        Image::stored_as(device, texture, convert::format(texture.format), usage)
    }

    /// `stored_as` must have texels of the texture's size.
    pub fn stored_as(
        device: &Rc<Device>,
        texture: &Texture,
        stored_as: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<Image> {
        let image = Image::uninitialised(device, texture.shape, texture.format, stored_as, usage)?;
        if texture.shape.samples > 1 { image.clear([0.0; 4]) } else { image.upload(&texture.bytes) }.map(|()| image)
    }

    fn uninitialised(
        device: &Rc<Device>,
        shape: Shape,
        format: Format,
        stored_as: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<Image> {
        let (kind, flags) = match shape.dimension {
            Dimension::D1 => (vk::ImageType::TYPE_1D, Default::default()),
            Dimension::D2 => (vk::ImageType::TYPE_2D, Default::default()),
            Dimension::D3 => (vk::ImageType::TYPE_3D, Default::default()),
            Dimension::Cube => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(kind)
            .format(stored_as)
            .extent(extent(shape.size))
            .mip_levels(shape.levels)
            .array_layers(shape.layers)
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        if !device.supports_image(&info) {
            return Err(format!("the device has no `{format}` texture of this size and sample count for this use"));
        }
        // SAFETY: the device supports this image, and the memory meets its requirements.
        unsafe {
            let handle = device.own(device.create_image(&info, None), ash::Device::destroy_image)?;
            let memory = allocate(device, device.get_image_memory_requirements(*handle), Default::default())?;
            device.bind_image_memory(*handle, *memory, 0).map_err(failed("binding memory"))?;
            let image = Image { handle, _memory: memory, device: device.clone(), shape, format, stored_as };
            let transition = [vk::ImageMemoryBarrier2::default()
                .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
                .new_layout(LAYOUT)
                .image(*image.handle)
                .subresource_range(image.everything())];
            let dependency = vk::DependencyInfo::default().image_memory_barriers(&transition);
            device.run(|commands| device.cmd_pipeline_barrier2(commands, &dependency))?;
            Ok(image)
        }
    }

    fn aspect(&self) -> vk::ImageAspectFlags {
        if self.format.numeric() == Numeric::Depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
    }

    fn everything(&self) -> vk::ImageSubresourceRange {
        let range = vk::ImageSubresourceRange::default().aspect_mask(self.aspect());
        range.level_count(self.shape.levels).layer_count(self.shape.layers)
    }

    fn part(&self, layer: u32, level: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers {
            aspect_mask: self.aspect(),
            mip_level: level,
            base_array_layer: layer,
            layer_count: 1,
        }
    }

    /// The layer and level of each part.
    fn parts(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.shape.layers).flat_map(|layer| (0..self.shape.levels).map(move |level| (layer, level)))
    }

    fn upload(&self, bytes: &[u8]) -> Result<()> {
        let staging = Buffer::new(&self.device, bytes)?;
        let copy = |(layer, level)| {
            vk::BufferImageCopy::default()
                .buffer_offset((self.shape.first_texel(layer, level) * self.format.size()) as u64)
                .image_subresource(self.part(layer, level))
                .image_extent(extent(self.shape.level_size(level)))
        };
        let copies: Vec<_> = self.parts().map(copy).collect();
        // SAFETY: a texture's bytes cover its whole shape.
        self.device.run(|commands| unsafe {
            self.device.cmd_copy_buffer_to_image(commands, *staging.handle, *self.handle, LAYOUT, &copies)
        })
    }

    pub fn clear(&self, value: [f32; 4]) -> Result<()> {
        let colour = vk::ClearColorValue { uint32: crate::backend::clear_value(self.format, value) };
        let depth = vk::ClearDepthStencilValue { depth: value[0].clamp(0.0, 1.0), stencil: 0 };
        let (device, ranges) = (&self.device, [self.everything()]);
        // SAFETY: the command matches the image's aspect.
        device.run(|commands| unsafe {
            match self.format.numeric() {
                Numeric::Depth => device.cmd_clear_depth_stencil_image(commands, *self.handle, LAYOUT, &depth, &ranges),
                _ => device.cmd_clear_color_image(commands, *self.handle, LAYOUT, &colour, &ranges),
            }
        })
    }

    pub fn copy_from(&self, source: &Image) -> Result<()> {
        if (source.shape, source.format) != (self.shape, self.format) {
            return Err("the two textures differ in size or format".into());
        }
        let copy = |(layer, level)| {
            let part = self.part(layer, level);
            vk::ImageCopy::default()
                .src_subresource(part)
                .dst_subresource(part)
                .extent(extent(self.shape.level_size(level)))
        };
        let copies: Vec<_> = self.parts().map(copy).collect();
        // SAFETY: the images have the same shape and format.
        self.device.run(|commands| unsafe {
            self.device.cmd_copy_image(commands, *source.handle, LAYOUT, *self.handle, LAYOUT, &copies)
        })
    }

    /// The texels of a region that lies inside the image, with their samples averaged.
    pub fn read(&self, region: &Region) -> Result<Vec<u8>> {
        if self.shape.samples > 1 {
            return self.resolved()?.read(region);
        }
        let (layer, z) = if self.shape.dimension == Dimension::D3 { (0, region.layer) } else { (region.layer, 0) };
        let (width, height) = (region.x.len(), region.y.len());
        let staging = Buffer::new(&self.device, &vec![0; width * height * self.format.size()])?;
        let copies = [vk::BufferImageCopy::default()
            .image_subresource(self.part(layer, 0))
            .image_offset(vk::Offset3D { x: region.x.start as i32, y: region.y.start as i32, z: z as i32 })
            .image_extent(extent([width as u32, height as u32, 1]))];
        // SAFETY: the region lies inside the image, and the buffer has room for it.
        self.device.run(|commands| unsafe {
            self.device.cmd_copy_image_to_buffer(commands, *self.handle, LAYOUT, *staging.handle, &copies)
        })?;
        Ok(staging.contents())
    }

    fn resolved(&self) -> Result<Image> {
        if self.format.numeric() == Numeric::Depth {
            return Err("Vulkan cannot read back a multisampled depth target".into());
        }
        let shape = self.shape.with_samples(1);
        let single = Image::uninitialised(
            &self.device,
            shape,
            self.format,
            self.stored_as,
            vk::ImageUsageFlags::COLOR_ATTACHMENT,
        )?;
        let layers = self.part(0, 0).layer_count(shape.layers);
        let whole =
            [vk::ImageResolve::default().src_subresource(layers).dst_subresource(layers).extent(extent(shape.size))];
        // SAFETY: the images differ only in their sample counts.
        self.device.run(|commands| unsafe {
            self.device.cmd_resolve_image(commands, *self.handle, LAYOUT, *single.handle, LAYOUT, &whole)
        })?;
        Ok(single)
    }

    /// A view of all of the image that a shader of this dimension can see.
    pub fn view(&self, kind: vk::ImageViewType) -> Result<Owned<vk::ImageView>> {
        use vk::ImageViewType as View;
        let layers = match (self.shape.dimension, kind) {
            (Dimension::D1, View::TYPE_1D) | (Dimension::D2 | Dimension::Cube, View::TYPE_2D) => 1,
            (Dimension::D1, View::TYPE_1D_ARRAY) | (Dimension::D2 | Dimension::Cube, View::TYPE_2D_ARRAY) => {
                self.shape.layers
            }
            (Dimension::D3, View::TYPE_3D) => 1,
            (Dimension::Cube, View::CUBE) => 6,
            (Dimension::Cube, View::CUBE_ARRAY) => self.shape.layers,
            _ => return Err("the shader declares a texture of another dimension".into()),
        };
        self.make_view(kind, self.everything().layer_count(layers))
    }

    pub fn attachment_view(&self) -> Result<Owned<vk::ImageView>> {
        self.make_view(vk::ImageViewType::TYPE_2D_ARRAY, self.everything().level_count(1))
    }

    fn make_view(&self, kind: vk::ImageViewType, range: vk::ImageSubresourceRange) -> Result<Owned<vk::ImageView>> {
        let info = vk::ImageViewCreateInfo::default().image(*self.handle).view_type(kind).subresource_range(range);
        // SAFETY: the view's kind suits the image, and the range lies inside it.
        let view = unsafe { self.device.create_image_view(&info.format(self.stored_as), None) };
        self.device.own(view, ash::Device::destroy_image_view)
    }
}

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}
