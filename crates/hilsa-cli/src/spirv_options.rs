//! The command-line spelling of [`SpirvOptions`].

use hilsa::interface::ResourceClass;
use hilsa::spirv::{self, Bindings, MapEntry, Parameter, Role, Shifts, SpirvOptions, VulkanVersion};

#[derive(clap::Args)]
#[command(next_help_heading = "SPIR-V output")]
pub struct SpirvArguments {
    /// The oldest Vulkan that must accept the module
    #[arg(long, value_name = "VERSION", default_value = "1.3")]
    vulkan: Vulkan,
    /// How discard and clip are written
    #[arg(long, value_name = "FORM", default_value = "auto")]
    discard: Discard,
    /// Bind each register at its number plus a shift, in the set of its space. CLASS is b, s, t, u or counter; those
    /// not given are 0, 16, 32, 160 and 224
    #[arg(long, value_name = "CLASS=N", value_delimiter = ',', value_parser = parse_shift, conflicts_with = "bind")]
    shift: Vec<(Class, u32)>,
    /// Bind one register, as in t3=0:5, t3,space1=0:6 or counter2=1:0. Every register in use must then be bound
    #[arg(long, value_name = "REGISTER=SET:BINDING", value_parser = parse_binding, conflicts_with = "first_set")]
    bind: Vec<MapEntry>,
    /// Add this to each descriptor set
    #[arg(long, value_name = "N", default_value = "0")]
    first_set: u32,
    /// The entry point's name in the module [default: main]
    #[arg(long, value_name = "NAME")]
    spirv_entry: Option<String>,
    /// Name resources, inputs and outputs, for debuggers
    #[arg(long)]
    debug_names: bool,
    /// Declare HLSL's buffers as plain rows and words, without their members and names
    #[arg(long)]
    flat_buffers: bool,
    /// The device has scalarBlockLayout: declare every buffer just as its source is
    #[arg(long, conflicts_with = "flat_buffers")]
    scalar_block_layout: bool,
    /// Make a shader that runs for each sample shade only this one, in the same forms as --sample-count. Draw once for
    /// each sample; the shader can then read the whole pixel's SV_Coverage
    #[arg(long, value_name = "SOURCE", conflicts_with = "own_coverage", value_parser = |text: &str| parse_parameter(text, parse_count))]
    sample_pass: Option<Parameter<u32>>,
    /// The rasteriser's sample count: N, spec:ID:DEFAULT or buffer:SET:BINDING:OFFSET [default: spec:0:1]
    #[arg(long, value_name = "SOURCE", value_parser = |text: &str| parse_parameter(text, parse_count))]
    sample_count: Option<Parameter<u32>>,
    /// Custom sample positions from the pixel's centre: X,Y,X,Y,..., spec:ID:X,Y,... or buffer:SET:BINDING:OFFSET
    #[arg(long, value_name = "SOURCE", allow_hyphen_values = true, value_parser = |text: &str| parse_parameter(text, parse_positions))]
    sample_positions: Option<Parameter<Vec<[f32; 2]>>>,
    /// Write a point size of 1, as Vulkan needs before points are drawn
    #[arg(long)]
    point_size: bool,
    /// Negate the y of each position written, in GLSL too
    #[arg(long)]
    invert_y: bool,
    /// Make render target 1 the second source of target 0
    #[arg(long)]
    dual_source_blending: bool,
    /// Ask for VK_KHR_shader_maximal_reconvergence in every shader with wave operations, not only in those that branch
    #[arg(long)]
    maximal_reconvergence: bool,
    /// The device lacks that extension: leave it to the driver which lanes a wave operation sees after a branch
    #[arg(long, conflicts_with = "maximal_reconvergence")]
    assume_reconvergence: bool,
    /// The device lacks VK_KHR_shader_float_controls: let the driver assume that there is no NaN or infinity
    #[arg(long)]
    assume_finite: bool,
    /// In a shader that runs for each sample, let SV_Coverage hold only that sample's bit, in GLSL too
    #[arg(long)]
    own_coverage: bool,
    /// Pass each element between stages with its own type, to link with stages from another compiler
    #[arg(long)]
    exact_varyings: bool,
    /// For a pixel shader after a mesh shader: the first input register that holds outputs of primitives
    #[arg(long, value_name = "REGISTER")]
    first_primitive_input: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Vulkan {
    #[value(name = "1.0")]
    V1_0,
    #[value(name = "1.1")]
    V1_1,
    #[value(name = "1.2")]
    V1_2,
    #[value(name = "1.3")]
    V1_3,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Discard {
    /// demote for Vulkan 1.3, emulate before
    Auto,
    /// OpDemoteToHelperInvocation
    Demote,
    /// End the pixel at once; later derivatives in its quad are undefined
    Terminate,
    /// Exact on any device: a flag, guarded stores and a late end
    Emulate,
}

type Class = (ResourceClass, Role);

impl SpirvArguments {
    pub fn options(&self) -> SpirvOptions {
        let mut options = SpirvOptions::default();
        options.vulkan = match self.vulkan {
            Vulkan::V1_0 => VulkanVersion::V1_0,
            Vulkan::V1_1 => VulkanVersion::V1_1,
            Vulkan::V1_2 => VulkanVersion::V1_2,
            Vulkan::V1_3 => VulkanVersion::V1_3,
        };
        options.discard = match self.discard {
            Discard::Auto => spirv::Discard::Auto,
            Discard::Demote => spirv::Discard::Demote,
            Discard::Terminate => spirv::Discard::Terminate,
            Discard::Emulate => spirv::Discard::Emulate,
        };
        options.bindings = self.bindings();
        options.first_set = self.first_set;
        options.entry_point.clone_from(&self.spirv_entry);
        options.debug_names = self.debug_names;
        (options.flat_buffers, options.scalar_block_layout) = (self.flat_buffers, self.scalar_block_layout);
        options.sample_pass.clone_from(&self.sample_pass);
        options.sample_count = self.sample_count.clone().unwrap_or(options.sample_count);
        options.sample_positions.clone_from(&self.sample_positions);
        options.write_point_size = self.point_size;
        options.invert_y = self.invert_y;
        options.dual_source_blending = self.dual_source_blending;
        options.maximal_reconvergence = self.maximal_reconvergence;
        (options.assume_reconvergence, options.assume_finite) = (self.assume_reconvergence, self.assume_finite);
        (options.own_coverage, options.exact_varyings) = (self.own_coverage, self.exact_varyings);
        options.first_primitive_input = self.first_primitive_input;
        options
    }

    fn bindings(&self) -> Bindings {
        if self.shift.is_empty() {
            return if self.bind.is_empty() { Bindings::ByRegister } else { Bindings::Map(self.bind.clone()) };
        }
        let mut shifts = Shifts::default();
        for &(class, shift) in &self.shift {
            *match class {
                (_, Role::Counter) => &mut shifts.counter,
                (ResourceClass::ConstantBuffer, _) => &mut shifts.constant_buffer,
                (ResourceClass::Sampler, _) => &mut shifts.sampler,
                (ResourceClass::Srv, _) => &mut shifts.srv,
                _ => &mut shifts.uav,
            } = shift;
        }
        Bindings::Shifted(shifts)
    }
}

pub type Parsed<T> = Result<T, String>;

pub fn parse_count(text: &str) -> Parsed<u32> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number"))
}

fn parse_class(text: &str) -> Parsed<Class> {
    match text {
        "b" => Ok((ResourceClass::ConstantBuffer, Role::Resource)),
        "s" => Ok((ResourceClass::Sampler, Role::Resource)),
        "t" => Ok((ResourceClass::Srv, Role::Resource)),
        "u" => Ok((ResourceClass::Uav, Role::Resource)),
        "counter" => Ok((ResourceClass::Uav, Role::Counter)),
        _ => Err(format!("`{text}` is not one of b, s, t, u and counter")),
    }
}

fn parse_shift(text: &str) -> Parsed<(Class, u32)> {
    let (class, shift) = text.split_once('=').ok_or("expected a form such as t=32")?;
    Ok((parse_class(class)?, parse_count(shift)?))
}

fn parse_binding(text: &str) -> Parsed<MapEntry> {
    const EXPECTED: &str = "expected a form such as t3=0:5 or t3,space1=0:5";
    let (register, place) = text.split_once('=').ok_or(EXPECTED)?;
    let (set, binding) = place.split_once(':').ok_or(EXPECTED)?;
    let (register, space) = register.split_once(",space").unwrap_or((register, "0"));
    let (class, number) = register.split_at(register.find(|c: char| c.is_ascii_digit()).ok_or(EXPECTED)?);
    let (class, role) = parse_class(class)?;
    let mut entry =
        MapEntry::new(class, parse_count(space)?, parse_count(number)?, parse_count(set)?, parse_count(binding)?);
    entry.role = role;
    Ok(entry)
}

pub fn parse_parameter<T>(text: &str, parse_value: fn(&str) -> Parsed<T>) -> Parsed<Parameter<T>> {
    Ok(match text.split(':').collect::<Vec<_>>()[..] {
        [value] => Parameter::Constant(parse_value(value)?),
        ["spec", id, default] => Parameter::Specialization { id: parse_count(id)?, default: parse_value(default)? },
        ["buffer", set, binding, offset] => {
            Parameter::Buffer { set: parse_count(set)?, binding: parse_count(binding)?, offset: parse_count(offset)? }
        }
        _ => return Err("expected a value, spec:ID:VALUE or buffer:SET:BINDING:OFFSET".into()),
    })
}

fn parse_positions(text: &str) -> Parsed<Vec<[f32; 2]>> {
    let number = |text: &str| text.trim().parse().map_err(|_| format!("`{text}` is not a number"));
    match text.split(',').map(number).collect::<Parsed<Vec<f32>>>()?.as_chunks() {
        (positions, []) => Ok(positions.to_vec()),
        _ => Err("each position needs an x and a y".into()),
    }
}
