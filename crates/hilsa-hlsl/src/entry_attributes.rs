//! The attributes of an entry point, such as `[numthreads]`, as properties of the shader.

use crate::ShaderProfile;
use crate::ast::*;
use crate::context::Context;
use crate::diagnostics::{Error, Result, Warning};
use crate::profile::stage_name;
use hilsa_ir::source::Position;
use hilsa_ir::{Constant, Domain, Interface, Partitioning, Stage, TessellatorModes, TessellatorOutput, Topology};
use std::ops::RangeInclusive;

/// What the attributes say that is not a property of the [`Interface`].
pub(crate) struct EntryAttributes<'a> {
    pub patch_constant_function: Option<FunctionId>,
    /// The arguments of `[clipplanes]`.
    pub clip_planes: &'a [ExprId],
}

/// Sets the properties that the attributes of `function` give to `interface`.
pub(crate) fn read<'a>(
    context: Context,
    function: &'a Function,
    profile: ShaderProfile,
    interface: &mut Interface,
) -> Result<EntryAttributes<'a>> {
    let mut reader = AttributeReader { context, profile, interface, at: function.at };
    let patch_constant_function = reader.read_attributes(function)?;
    Ok(EntryAttributes { patch_constant_function, clip_planes: reader.clip_planes(function)? })
}

struct AttributeReader<'c, 'i> {
    context: Context<'c>,
    profile: ShaderProfile,
    interface: &'i mut Interface,
    /// The attribute being read, or the function if it is missing.
    at: Position,
}

impl<'c> AttributeReader<'c, '_> {
    fn fail<T>(&mut self, error: Error) -> Result<T> {
        Err(self.context.messages.error(self.at, error))
    }

    /// The last attribute of this name, which must have `count` arguments.
    fn attribute<'a>(&mut self, function: &'a Function, name: &str, count: usize) -> Result<Option<&'a [ExprId]>> {
        // FXC passes over the others unless they are in lower case.
        let has_any_case = self.profile.is_dxc() || matches!(name, "maxvertexcount" | "RootSignature");
        let is_it = |text: &str| text == name || has_any_case && text.eq_ignore_ascii_case(name);
        let Some(attribute) =
            function.attributes.iter().rfind(|attribute| is_it(&self.context.symbols[attribute.name]))
        else {
            self.at = function.at;
            return Ok(None);
        };
        self.at = attribute.at;
        if attribute.arguments.len() != count {
            return self.fail(Error::attribute_argument_count(name, count));
        }
        Ok(Some(&attribute.arguments))
    }

    fn required<'a>(&mut self, function: &'a Function, name: &str, count: usize) -> Result<&'a [ExprId]> {
        self.attribute(function, name, count)?.map_or_else(|| self.fail(Error::missing_attribute(name)), Ok)
    }

    fn constant(&mut self, argument: ExprId) -> Result<Constant> {
        let program = self.context.program;
        let is_scalar = program[argument].ty.numeric().is_some_and(|it| it.class == crate::types::NumericClass::Scalar);
        if !is_scalar || matches!(program[argument].kind, ExprKind::Assign(..) | ExprKind::Update { .. }) {
            return self.fail(Error::ATTRIBUTE_TAKES_SCALARS);
        }
        Ok(self.context.evaluate(argument)?[0])
    }

    fn whole_number(&mut self, argument: ExprId, range: RangeInclusive<u32>) -> Result<u32> {
        let constant = self.constant(argument)?;
        match constant.bits[0] as u32 {
            number if constant.ty.scalar().is_int() && range.contains(&number) => Ok(number),
            _ => self.fail(Error::attribute_out_of_range(range.start(), range.end())),
        }
    }

    fn text(&mut self, argument: ExprId) -> Result<&'c str> {
        match self.context.program[argument].kind {
            ExprKind::String(text) => Ok(&self.context.symbols[text]),
            _ => self.fail(Error::ATTRIBUTE_TAKES_STRING),
        }
    }

    fn choice<T: Copy>(&mut self, function: &Function, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let argument = self.required(function, name, 1)?[0];
        let text = self.text(argument)?;
        if let Some(choice) = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(text)) {
            return Ok(choice.1);
        }
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        self.fail(Error::unknown_attribute_value(name, names.join(", ")))
    }

    /// Whether to read the attribute that gives this part of the tessellator's state. In Vulkan a hull shader may leave
    /// any part to the domain shader.
    fn states(&mut self, function: &Function, name: &str, part: TessellatorModes) -> Result<bool> {
        let may_omit = self.context.settings.vulkan.is_some() && self.profile.stage == Stage::Hull;
        let is_omitted = may_omit && self.attribute(function, name, 1)?.is_none();
        if is_omitted {
            self.interface.properties.stated_modes = Some(self.interface.tessellator_modes() - part);
        }
        Ok(!is_omitted)
    }

    /// Direct3D's limit, or a higher one for Vulkan, where each device has its own.
    fn limit(&self, direct3d: u32, vulkan: u32) -> u32 {
        if self.context.settings.vulkan.is_some() { vulkan } else { direct3d }
    }

    fn warn_of_other_attributes(&mut self, function: &Function) {
        let own: &[&str] = match self.profile.stage {
            Stage::Vertex => &["clipplanes"],
            Stage::Pixel => &["earlydepthstencil"],
            Stage::Geometry => &["maxvertexcount", "instance"],
            Stage::Compute => &["numthreads"],
            Stage::Domain => &["domain"],
            _ => &[
                "domain",
                "partitioning",
                "outputtopology",
                "outputcontrolpoints",
                "patchconstantfunc",
                "maxtessfactor",
            ],
        };
        for attribute in &function.attributes {
            let name = &self.context.symbols[attribute.name];
            if !own.iter().chain(&["RootSignature"]).any(|known| known.eq_ignore_ascii_case(name)) {
                self.context.messages.warn(attribute.at, Warning::attribute_of_other_stage(name));
            }
        }
    }

    /// Sets the stage's properties, and gives a hull shader's patch-constant function.
    fn read_attributes(&mut self, function: &Function) -> Result<Option<FunctionId>> {
        if self.profile.is_dxc() {
            self.check_stated_stage(function)?;
            self.wave_attributes(function)?;
        } else {
            self.warn_of_other_attributes(function);
        }
        if let Some(arguments) = self.attribute(function, "RootSignature", 1)? {
            self.interface.root_signature = Some(self.text(arguments[0])?.to_owned());
        }
        if matches!(self.profile.stage, Stage::Hull | Stage::Domain) {
            let domains = [("tri", Domain::Triangle), ("quad", Domain::Quad), ("isoline", Domain::Isoline)];
            if self.states(function, "domain", TessellatorModes::DOMAIN)? {
                self.interface.properties.domain = self.choice(function, "domain", &domains)?;
            }
        }
        match self.profile.stage {
            Stage::Pixel => {
                self.interface.properties.early_depth_stencil =
                    self.attribute(function, "earlydepthstencil", 0)?.is_some() && self.profile.model >= (5, 0);
            }
            Stage::Compute | Stage::Amplification => self.thread_group(function)?,
            Stage::Node => {
                let node = crate::node_attributes::read(self.context.reborrow(), function)?;
                let is_one_thread = node.launch == hilsa_ir::NodeLaunch::Thread;
                self.interface.properties.thread_group = [1; 3];
                if !is_one_thread || self.attribute(function, "numthreads", 3)?.is_some() {
                    self.thread_group(function)?;
                }
                if is_one_thread && self.interface.properties.thread_group != [1; 3] {
                    return self.fail(Error::too_many_threads(1));
                }
                self.interface.model6.node = Some(Box::new(node));
            }
            Stage::Mesh => {
                self.thread_group(function)?;
                let topologies =
                    [("line", Topology::Lines), ("triangle", Topology::Triangles), ("point", Topology::Points)];
                let count = if self.context.settings.vulkan.is_some() { 3 } else { 2 };
                self.interface.properties.output_topology =
                    self.choice(function, "outputtopology", &topologies[..count])?;
            }
            Stage::Geometry => {
                let vertices = self.required(function, "maxvertexcount", 1)?[0];
                self.interface.properties.max_output_vertices = self.whole_number(vertices, 1..=1024)?;
                if let Some(arguments) = self.attribute(function, "instance", 1)? {
                    if self.profile.model < (5, 0) {
                        return self.fail(Error::needs_model("[instance]", 5, 0));
                    }
                    self.interface.properties.instances =
                        Some(self.whole_number(arguments[0], 1..=self.limit(32, 1024))?);
                }
            }
            Stage::Hull => return self.hull_attributes(function).map(Some),
            _ => {}
        }
        Ok(None)
    }

    /// The arguments of `[clipplanes]`, up to a literal, which stands for none.
    fn clip_planes<'a>(&mut self, function: &'a Function) -> Result<&'a [ExprId]> {
        let is_it = |attribute: &&Attribute| self.context.symbols[attribute.name].eq_ignore_ascii_case("clipplanes");
        let Some(attribute) = function
            .attributes
            .iter()
            .find(is_it)
            .filter(|_| self.profile.stage == Stage::Vertex && !self.profile.is_legacy())
        else {
            return Ok(&[]);
        };
        let count = attribute.arguments.iter().take_while(|&&plane| !self.context.program[plane].is_constant).count();
        let planes = &attribute.arguments[..count];
        if count > 6 || planes.iter().any(|&plane| self.context.program[plane].ty != crate::types::Type::FLOAT4) {
            return Err(self.context.messages.error(attribute.at, Error::BAD_CLIP_PLANES));
        }
        Ok(planes)
    }

    fn wave_attributes(&mut self, function: &Function) -> Result {
        self.interface.properties.waves_include_helpers =
            self.attribute(function, "WaveOpsIncludeHelperLanes", 0)?.is_some();
        let is_it = |attribute: &&Attribute| self.context.symbols[attribute.name].eq_ignore_ascii_case("WaveSize");
        let attributes: Vec<_> = function.attributes.iter().filter(is_it).collect();
        let mut earlier = None;
        for attribute in attributes {
            let sizes = self.wave_size(attribute)?;
            if earlier.get_or_insert_with(|| sizes.clone()) != &sizes {
                return self.fail(Error::CONTRADICTORY_WAVE_SIZES);
            }
        }
        Ok(())
    }

    /// Outside a library, `[shader]` may only repeat the profile's stage.
    fn check_stated_stage(&mut self, function: &Function) -> Result {
        let Some(arguments) = self.attribute(function, "shader", 1)?.filter(|_| !self.profile.is_library()) else {
            return Ok(());
        };
        let (stated, stage) = (self.text(arguments[0])?, stage_name(self.profile.stage));
        if stated == stage { Ok(()) } else { self.fail(Error::shader_attribute_of_other_stage(stated, stage)) }
    }

    /// Obeys one `[WaveSize]`, and gives its arguments.
    fn wave_size(&mut self, attribute: &Attribute) -> Result<Vec<u32>> {
        self.at = attribute.at;
        let minor = if attribute.arguments.len() > 1 { 8 } else { 6 };
        if self.profile.model < (6, minor) {
            return self.fail(Error::needs_model("this [WaveSize]", 6, minor));
        }
        let sizes: Vec<u32> =
            attribute.arguments.iter().map(|&it| self.whole_number(it, 4..=128)).collect::<Result<_>>()?;
        let size = match sizes[..] {
            [only] => Some(only),
            [least, most] => (least <= most).then_some(least),
            [least, most, preferred] => (least..=most).contains(&preferred).then_some(preferred),
            _ => None,
        };
        if size.is_none()
            || !sizes.iter().all(|size| size.is_power_of_two())
            || !matches!(self.profile.stage, Stage::Compute | Stage::Node)
        {
            return self.fail(Error::BAD_WAVE_SIZE);
        }
        self.interface.properties.wave_size = size;
        let stated = if sizes.get(1) == Some(&sizes[0]) { 1 } else { sizes.len() };
        self.interface.model6.wave_sizes[..stated].copy_from_slice(&sizes[..stated]);
        Ok(sizes)
    }

    fn thread_group(&mut self, function: &Function) -> Result {
        let (most, deepest) = match self.profile.stage {
            Stage::Mesh | Stage::Amplification => (self.limit(128, 1024), self.limit(128, 1024)),
            _ if self.profile.model < (5, 0) => (768, 1),
            _ => (1024, self.limit(64, 1024)),
        };
        let arguments = self.required(function, "numthreads", 3)?;
        let size = [
            self.whole_number(arguments[0], 1..=most)?,
            self.whole_number(arguments[1], 1..=most)?,
            self.whole_number(arguments[2], 1..=deepest)?,
        ];
        if size.iter().product::<u32>() > most {
            return self.fail(Error::too_many_threads(most));
        }
        self.interface.properties.thread_group = size;
        Ok(())
    }

    fn hull_attributes(&mut self, function: &Function) -> Result<FunctionId> {
        use {Partitioning::*, TessellatorOutput::*};
        let partitionings = [
            ("integer", Integer),
            ("pow2", Pow2),
            ("fractional_odd", FractionalOdd),
            ("fractional_even", FractionalEven),
        ];
        let partitioning = match self.states(function, "partitioning", TessellatorModes::PARTITIONING)? {
            true => self.choice(function, "partitioning", &partitionings)?,
            false => Integer,
        };
        let outputs = [
            ("line", Line),
            ("point", Point),
            ("triangle_cw", TriangleClockwise),
            ("triangle_ccw", TriangleCounterClockwise),
        ];
        let allowed = match self.interface.properties.domain {
            _ if self.context.settings.vulkan.is_some() => &outputs[..],
            Domain::Isoline => &outputs[..2],
            _ => &outputs[1..],
        };
        let output = match self.states(function, "outputtopology", TessellatorModes::OUTPUT)? {
            true => self.choice(function, "outputtopology", allowed)?,
            false => TriangleClockwise,
        };
        let points = self.required(function, "outputcontrolpoints", 1)?[0];
        let points = self.whole_number(points, 0..=32)?;
        if let Some(arguments) = self.attribute(function, "maxtessfactor", 1)? {
            let mut most = self.constant(arguments[0])?;
            if self.profile.is_dxc() && most.ty.scalar().is_int() {
                most = Constant::float(hilsa_ir::Type::F32, most.as_signed(0) as f64);
            }
            self.interface.properties.ignored_max_tess_factor = most.ty.scalar().is_int().then(|| most.as_signed(0));
            let most = most.ty.scalar().is_float().then(|| most.as_float(0) as f32);
            match most {
                None => self.context.messages.warn(self.at, Warning::INTEGER_MAX_TESS_FACTOR),
                Some(1.0..=64.0) => self.interface.properties.max_tess_factor = most,
                Some(_) => return self.fail(Error::MAX_TESS_FACTOR_OUT_OF_RANGE),
            }
        }
        let properties = &mut self.interface.properties;
        (properties.partitioning, properties.tessellator_output, properties.output_control_points) =
            (partitioning, output, points);
        let name = self.required(function, "patchconstantfunc", 1)?[0];
        let name = self.text(name)?;
        match self.context.program.entry_named(self.context.symbols.find(name)) {
            Some(id) if std::ptr::eq(&self.context.program[id], function) => {
                self.fail(Error::own_patch_constant_function(name))
            }
            Some(id) => Ok(id),
            None => self.fail(Error::no_patch_constant_function(name)),
        }
    }
}
