//! The attributes of an entry point.

use super::{Context, Lowerer, evaluate};
use crate::ast::*;
use crate::source::Result;
use hilsa_ir::{Constant, Domain, Partitioning, Stage, TessellatorOutput};
use std::ops::RangeInclusive;

impl<'a> Lowerer<'a> {
    /// The last attribute of this name, which must have `count` arguments.
    fn attribute(&mut self, function: &'a Function, name: &str, count: usize) -> Result<Option<&'a [ExprId]>> {
        // FXC passes over the others unless they are in lower case.
        let has_any_case = matches!(name, "maxvertexcount" | "RootSignature");
        let is_it = |text: &str| text == name || has_any_case && text.eq_ignore_ascii_case(name);
        let Some(attribute) = function.attributes.iter().rfind(|attribute| is_it(&self.symbols[attribute.name])) else {
            self.at = function.at;
            return Ok(None);
        };
        self.at = attribute.at;
        if attribute.arguments.len() != count {
            return self.fail(3000, format!("[{name}] takes {count} arguments"));
        }
        Ok(Some(&attribute.arguments))
    }

    fn required(&mut self, function: &'a Function, name: &str, count: usize) -> Result<&'a [ExprId]> {
        self.attribute(function, name, count)?
            .map_or_else(|| self.fail(3514, format!("this entry point needs a [{name}] attribute")), Ok)
    }

    fn constant(&mut self, argument: ExprId) -> Result<Constant> {
        let Self { program, symbols, messages, nesting, settings, .. } = self;
        let is_scalar = program[argument].ty.numeric().is_some_and(|it| it.shape == crate::types::Shape::Scalar);
        if !is_scalar || matches!(program[argument].kind, ExprKind::Assign(..) | ExprKind::Update { .. }) {
            return self.fail(3554, "this attribute takes constant scalars");
        }
        Ok(evaluate(Context { program, symbols, messages, nesting, settings }, argument)?[0])
    }

    fn whole_number(&mut self, argument: ExprId, range: RangeInclusive<u32>) -> Result<u32> {
        let constant = self.constant(argument)?;
        match constant.bits[0] as u32 {
            number if constant.ty.scalar().is_int() && range.contains(&number) => Ok(number),
            _ => self
                .fail(3554, format!("this attribute takes a whole number from {} to {}", range.start(), range.end())),
        }
    }

    fn text(&mut self, argument: ExprId) -> Result<&'a str> {
        match self.program[argument].kind {
            ExprKind::String(text) => Ok(&self.symbols[text]),
            _ => self.fail(3554, "this attribute takes a string"),
        }
    }

    fn choice<T: Copy>(&mut self, function: &'a Function, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let argument = self.required(function, name, 1)?[0];
        let text = self.text(argument)?;
        if let Some(choice) = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(text)) {
            return Ok(choice.1);
        }
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        self.fail(3677, format!("[{name}] must be one of {}", names.join(", ")))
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
            let name = &self.symbols[attribute.name];
            if !own.iter().chain(&["RootSignature"]).any(|known| known.eq_ignore_ascii_case(name)) {
                self.messages.warn(attribute.at, 3554, format!("[{name}] has no effect on this kind of shader"));
            }
        }
    }

    /// Sets the stage's properties, and gives a hull shader's patch-constant function.
    pub(super) fn read_attributes(&mut self, function: &'a Function) -> Result<Option<FunctionId>> {
        self.warn_of_other_attributes(function);
        if let Some(arguments) = self.attribute(function, "RootSignature", 1)? {
            self.module.interface.root_signature = Some(self.text(arguments[0])?.to_owned());
        }
        if matches!(self.profile.stage, Stage::Hull | Stage::Domain) {
            let domains = [("tri", Domain::Triangle), ("quad", Domain::Quad), ("isoline", Domain::Isoline)];
            self.module.interface.properties.domain = self.choice(function, "domain", &domains)?;
        }
        match self.profile.stage {
            Stage::Pixel => {
                self.module.interface.properties.early_depth_stencil =
                    self.attribute(function, "earlydepthstencil", 0)?.is_some() && self.profile.model >= (5, 0);
            }
            Stage::Compute => self.thread_group(function)?,
            Stage::Geometry => {
                let vertices = self.required(function, "maxvertexcount", 1)?[0];
                self.module.interface.properties.max_output_vertices = self.whole_number(vertices, 1..=1024)?;
                if let Some(arguments) = self.attribute(function, "instance", 1)? {
                    self.require_model((5, 0), "[instance]")?;
                    self.module.interface.properties.instances = Some(self.whole_number(arguments[0], 1..=32)?);
                }
            }
            Stage::Hull => return self.hull_attributes(function).map(Some),
            _ => {}
        }
        Ok(None)
    }

    /// The arguments of `[clipplanes]`, up to a literal, which stands for none.
    pub(super) fn clip_planes(&mut self, function: &'a Function) -> Result<&'a [ExprId]> {
        let is_it = |attribute: &&Attribute| self.symbols[attribute.name].eq_ignore_ascii_case("clipplanes");
        let Some(attribute) = function
            .attributes
            .iter()
            .find(is_it)
            .filter(|_| self.profile.stage == Stage::Vertex && !self.profile.is_legacy())
        else {
            return Ok(&[]);
        };
        let count = attribute.arguments.iter().take_while(|&&plane| !self.program[plane].is_constant).count();
        let planes = &attribute.arguments[..count];
        if count > 6 || planes.iter().any(|&plane| self.program[plane].ty != crate::types::Type::FLOAT4) {
            return Err(self.messages.error(
                attribute.at,
                3084,
                "[clipplanes] takes up to six uniforms of type float4",
            ));
        }
        Ok(planes)
    }

    fn thread_group(&mut self, function: &'a Function) -> Result {
        let (most, deepest) = if self.profile.model < (5, 0) { (768, 1) } else { (1024, 64) };
        let arguments = self.required(function, "numthreads", 3)?;
        let size = [
            self.whole_number(arguments[0], 1..=most)?,
            self.whole_number(arguments[1], 1..=most)?,
            self.whole_number(arguments[2], 1..=deepest)?,
        ];
        if size.iter().product::<u32>() > most {
            return self.fail(4586, format!("a group has at most {most} threads"));
        }
        self.module.interface.properties.thread_group = size;
        Ok(())
    }

    fn hull_attributes(&mut self, function: &'a Function) -> Result<FunctionId> {
        use {Partitioning::*, TessellatorOutput::*};
        let partitionings = [
            ("integer", Integer),
            ("pow2", Pow2),
            ("fractional_odd", FractionalOdd),
            ("fractional_even", FractionalEven),
        ];
        let partitioning = self.choice(function, "partitioning", &partitionings)?;
        let outputs = [
            ("line", Line),
            ("point", Point),
            ("triangle_cw", TriangleClockwise),
            ("triangle_ccw", TriangleCounterClockwise),
        ];
        let is_isoline = self.module.interface.properties.domain == Domain::Isoline;
        let output = self.choice(function, "outputtopology", if is_isoline { &outputs[..2] } else { &outputs[1..] })?;
        let points = self.required(function, "outputcontrolpoints", 1)?[0];
        let points = self.whole_number(points, 0..=32)?;
        if let Some(arguments) = self.attribute(function, "maxtessfactor", 1)? {
            let most = self.constant(arguments[0])?;
            self.module.interface.properties.ignored_max_tess_factor =
                most.ty.scalar().is_int().then(|| most.as_signed(0));
            let most = most.ty.scalar().is_float().then(|| most.as_float(0) as f32);
            match most {
                None => self.messages.warn(
                    self.at,
                    3554,
                    "[maxtessfactor] takes a float; as in FXC, this one has no effect",
                ),
                Some(1.0..=64.0) => self.module.interface.properties.max_tess_factor = most,
                Some(_) => return self.fail(3554, "[maxtessfactor] must be from 1 to 64"),
            }
        }
        let properties = &mut self.module.interface.properties;
        (properties.partitioning, properties.tessellator_output, properties.output_control_points) =
            (partitioning, output, points);
        let name = self.required(function, "patchconstantfunc", 1)?[0];
        let name = self.text(name)?;
        match self.program.entry_named(self.symbols.find(name)) {
            Some(id) if std::ptr::eq(&self.program[id], function) => {
                self.fail(3500, format!("'{name}' cannot be its own patch-constant function"))
            }
            Some(id) => Ok(id),
            None => self.fail(3501, format!("there is no function '{name}'")),
        }
    }
}
