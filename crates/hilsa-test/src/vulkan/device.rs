//! Opens a Vulkan device with every feature it has, and owns the objects made on it.

use crate::backend::Result;
use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use std::ffi::CStr;
use std::ops::Deref;
use std::rc::Rc;

/// Extensions that add SPIR-V capabilities but have no feature structure.
const PLAIN_EXTENSIONS: [&CStr; 4] = [
    ext::shader_stencil_export::NAME,
    ext::post_depth_coverage::NAME,
    ext::conservative_rasterization::NAME,
    khr::deferred_host_operations::NAME,
];

/// Declares [`Features`], with one field for each extension's feature structure.
macro_rules! extension_features {
    ($($field:ident: $structure:ident = $name:expr,)*) => {
        #[derive(Default)]
        pub(super) struct Features {
            pub core: vk::PhysicalDeviceFeatures,
            pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
            pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
            pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
            $(pub $field: vk::$structure<'static>,)*
        }

        impl Features {
            const EXTENSIONS: &[&CStr] = &[$($name,)*];

            /// Links the structures of the core and of `extensions`.
            fn chain(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                extension_features!(@link chain, self.v11);
                extension_features!(@link chain, self.v12);
                extension_features!(@link chain, self.v13);
                $(if extensions.contains(&$name) {
                    extension_features!(@link chain, self.$field);
                })*
                chain
            }
        }
    };
    (@link $chain:ident, $structure:expr) => {
        $structure.p_next = std::ptr::null_mut();
        $chain = $chain.push_next(&mut $structure);
    };
}

extension_features! {
    robustness: PhysicalDeviceRobustness2FeaturesEXT = ext::robustness2::NAME,
    interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT = ext::fragment_shader_interlock::NAME,
    mesh: PhysicalDeviceMeshShaderFeaturesEXT = ext::mesh_shader::NAME,
    acceleration: PhysicalDeviceAccelerationStructureFeaturesKHR = khr::acceleration_structure::NAME,
    ray_query: PhysicalDeviceRayQueryFeaturesKHR = khr::ray_query::NAME,
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT = ext::shader_atomic_float::NAME,
    image_atomics: PhysicalDeviceShaderImageAtomicInt64FeaturesEXT = ext::shader_image_atomic_int64::NAME,
    barycentrics: PhysicalDeviceFragmentShaderBarycentricFeaturesKHR = khr::fragment_shader_barycentric::NAME,
    shading_rate: PhysicalDeviceFragmentShadingRateFeaturesKHR = khr::fragment_shading_rate::NAME,
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR = khr::shader_maximal_reconvergence::NAME,
    quad_control: PhysicalDeviceShaderQuadControlFeaturesKHR = khr::shader_quad_control::NAME,
    float_controls: PhysicalDeviceShaderFloatControls2FeaturesKHR = khr::shader_float_controls2::NAME,
    derivatives: PhysicalDeviceComputeShaderDerivativesFeaturesNV = c"VK_KHR_compute_shader_derivatives",
}

struct Instance {
    raw: ash::Instance,
    /// Keeps the loader's library mapped.
    _entry: ash::Entry,
}

impl Instance {
    fn new() -> Result<Instance> {
        // SAFETY: the system's Vulkan loader is trusted, and outlives every use through `_entry`.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| format!("no Vulkan loader: {error}"))?;
        let application = vk::ApplicationInfo::default().application_name(c"hilsa").api_version(vk::API_VERSION_1_3);
        // SAFETY: the structures outlive the call.
        let raw =
            unsafe { entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None) };
        Ok(Instance { raw: raw.map_err(|error| format!("no Vulkan driver: {error}"))?, _entry: entry })
    }

    /// The first Vulkan 1.3 device, and a family of its queues that both draws and computes.
    fn choose_device(&self, name: &str) -> Result<(vk::PhysicalDevice, u32)> {
        // SAFETY: these only query the live instance and the devices that it lists.
        unsafe {
            let devices = self.raw.enumerate_physical_devices().map_err(failed("listing devices"))?;
            let usable = devices.into_iter().find_map(|device| {
                let families = self.raw.get_physical_device_queue_family_properties(device);
                let flags = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
                let family = families.iter().position(|family| family.queue_flags.contains(flags))?;
                let properties = self.raw.get_physical_device_properties(device);
                let is_named = properties.device_name_as_c_str().is_ok_and(|it| it.to_string_lossy().contains(name));
                (is_named && properties.api_version >= vk::API_VERSION_1_3).then_some((device, family as u32))
            });
            usable.ok_or_else(|| "no device supports Vulkan 1.3".into())
        }
    }

    fn supported_extensions(&self, device: vk::PhysicalDevice) -> Result<Vec<&'static CStr>> {
        // SAFETY: `device` belongs to this instance.
        let listed = unsafe { self.raw.enumerate_device_extension_properties(device) };
        let listed = listed.map_err(failed("listing extensions"))?;
        let is_listed = |name: &&CStr| listed.iter().any(|entry| entry.extension_name_as_c_str() == Ok(*name));
        Ok(PLAIN_EXTENSIONS.iter().chain(Features::EXTENSIONS).copied().filter(is_listed).collect())
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the only device made from it is destroyed first.
        unsafe { self.raw.destroy_instance(None) }
    }
}

pub(super) struct Device {
    raw: ash::Device,
    pub features: Features,
    pub properties: vk::PhysicalDeviceProperties,
    pub driver: vk::DriverId,
    pub subgroup_operations: vk::SubgroupFeatureFlags,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub mesh: ext::mesh_shader::Device,
    pub acceleration: khr::acceleration_structure::Device,
    physical: vk::PhysicalDevice,
    family: u32,
    instance: Instance,
}

impl Device {
    pub fn open(name: &str) -> Result<Rc<Device>> {
        let instance = Instance::new()?;
        let (physical, family) = instance.choose_device(name)?;
        let extensions = instance.supported_extensions(physical)?;
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let mut features = Features::default();
        let mut chain = features.chain(&extensions);
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver).push_next(&mut subgroups);
        // SAFETY: `physical` belongs to `instance`; only extensions and features that it reports are enabled.
        let (raw, core, memory) = unsafe {
            instance.raw.get_physical_device_properties2(physical, &mut properties);
            instance.raw.get_physical_device_features2(physical, &mut chain);
            let core = chain.features;
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
            let raw = instance.raw.create_device(physical, &info.push_next(&mut chain), None);
            (
                raw.map_err(failed("opening the device"))?,
                core,
                instance.raw.get_physical_device_memory_properties(physical),
            )
        };
        features.core = core;
        Ok(Rc::new(Device {
            mesh: ext::mesh_shader::Device::new(&instance.raw, &raw),
            acceleration: khr::acceleration_structure::Device::new(&instance.raw, &raw),
            properties: properties.properties,
            driver: driver.driver_id,
            subgroup_operations: subgroups.supported_operations,
            raw,
            features,
            memory,
            physical,
            family,
            instance,
        }))
    }

    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: a query on a live device.
        unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) }
    }

    pub fn supports_image(&self, info: &vk::ImageCreateInfo) -> bool {
        let (instance, device) = (&self.instance.raw, self.physical);
        let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, extent, .. } = *info;
        // SAFETY: a query on a live device.
        let limits = unsafe {
            instance.get_physical_device_image_format_properties(device, format, image_type, tiling, usage, flags)
        };
        limits.is_ok_and(|limits| {
            let most = limits.max_extent;
            let fits = extent.width <= most.width && extent.height <= most.height && extent.depth <= most.depth;
            fits && info.array_layers <= limits.max_array_layers && limits.sample_counts.contains(info.samples)
        })
    }

    /// Takes charge of a new object, which `destroy` frees.
    pub fn own<H: Copy>(self: &Rc<Self>, made: VkResult<H>, destroy: Destroy<H>) -> Result<Owned<H>> {
        let kind = std::any::type_name::<H>().rsplit(':').next().unwrap_or_default();
        let handle = made.map_err(|error| format!("Vulkan could not make a {kind}: {error}"))?;
        Ok(Owned { handle, destroy, device: self.clone() })
    }

    /// Records commands, runs them and waits. Their writes are visible to all later commands and to the host.
    pub fn run(self: &Rc<Self>, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let everything = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        // SAFETY: the pool and its one buffer live until the queue is idle, and only this thread uses the queue.
        unsafe {
            let pool =
                self.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(self.family), None);
            let pool = self.own(pool, ash::Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
            let commands = self.allocate_command_buffers(&info).map_err(failed("recording"))?;
            self.begin_command_buffer(commands[0], &Default::default()).map_err(failed("recording"))?;
            record(commands[0]);
            self.cmd_pipeline_barrier2(commands[0], &vk::DependencyInfo::default().memory_barriers(&everything));
            self.end_command_buffer(commands[0]).map_err(failed("recording"))?;
            let queue = self.get_device_queue(self.family, 0);
            let work = [vk::SubmitInfo::default().command_buffers(&commands)];
            self.queue_submit(queue, &work, vk::Fence::null()).map_err(failed("submitting"))?;
            self.queue_wait_idle(queue).map_err(failed("running"))
        }
    }
}

impl Deref for Device {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every object holds the device alive, so none is left, and `run` leaves the queue idle.
        unsafe { self.raw.destroy_device(None) }
    }
}

pub(super) fn failed(doing: &str) -> impl Fn(vk::Result) -> String {
    move |error| format!("Vulkan failed while {doing}: {error}")
}

type Destroy<H> = unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>);

/// A Vulkan object that is destroyed when dropped.
pub(super) struct Owned<H: Copy> {
    handle: H,
    destroy: Destroy<H>,
    device: Rc<Device>,
}

impl<H: Copy> Deref for Owned<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.handle
    }
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: the handle is this value's alone, and no command is pending once `Device::run` returns.
        unsafe { (self.destroy)(&self.device, self.handle, None) }
    }
}
