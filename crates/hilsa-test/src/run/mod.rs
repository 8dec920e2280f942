//! Walks through a script and judges each check.

mod code;
mod directives;
mod targets;

use crate::backend::Engine;
use crate::report::{Check, Outcome};
use crate::script::{Body, Context, Model, Requirements, Script, Section, Stage, Tag};
use crate::{Error, Settings};
use code::Loaded;
use directives::DrawState;
use std::collections::BTreeMap;
use targets::Slots;

/// The sections after one `[require]`, and how they are run.
struct Stretch<'a> {
    requirements: &'a Requirements,
    /// The shader models that both the route and the requirements allow, lowest first. Draws use the lowest.
    models: Vec<Model>,
    /// Why the device cannot run them.
    lack: Option<String>,
}

struct Run<'a> {
    settings: &'a Settings,
    engine: &'a mut dyn Engine,
    name: &'a str,
    tags: Vec<Tag>,
    stretch: Stretch<'a>,
    shaders: BTreeMap<Stage, Loaded<'a>>,
    slots: Slots,
    state: DrawState<'a>,
    checks: Vec<Check>,
}

pub(crate) fn run(
    script: &Script,
    name: &str,
    settings: &Settings,
    engine: &mut dyn Engine,
) -> Result<Vec<Check>, Error> {
    let no_requirements = Requirements::default();
    engine.reset();
    let mut run = Run {
        stretch: Stretch::new(&no_requirements, settings, engine),
        tags: engine.tags(),
        settings,
        engine,
        name,
        shaders: BTreeMap::new(),
        slots: Slots::default(),
        state: DrawState::default(),
        checks: Vec::new(),
    };
    for section in &script.sections {
        run.section(section)?;
    }
    Ok(run.checks)
}

impl<'a> Stretch<'a> {
    fn new(requirements: &'a Requirements, settings: &Settings, engine: &dyn Engine) -> Self {
        let admitted = |route: crate::Route| route.models().iter().copied().filter(|&model| requirements.admits(model));
        let mut models: Vec<_> = admitted(settings.route).collect();
        // Source that only shader model 6 can take is read in DXC's language, under the first model that will do.
        if models.is_empty() && settings.route == crate::Route::Direct {
            models.extend(admitted(crate::Route::Dxil).next());
        }
        let features = requirements.features.iter().filter(|&&feature| !engine.has(feature));
        let formats = requirements.loaded_formats.iter().filter(|&&format| !engine.loads_from_unordered_views(format));
        let mut lacks = (features.map(|feature| format!("the back end lacks `{}`", feature.name())))
            .chain(formats.map(|format| format!("the back end cannot load `{format}` from a UAV")));
        Self { requirements, models, lack: lacks.next() }
    }
}

impl<'a> Run<'a> {
    fn section(&mut self, section: &'a Section) -> Result<(), Error> {
        match &section.body {
            Body::Require(requirements) => self.stretch = Stretch::new(requirements, self.settings, self.engine),
            Body::Shader(stage, code) => self.shader_section(section.line, *stage, code)?,
            Body::Preprocess(code) => self.preprocessor_section(section.line, code),
            Body::Effect(code) => self.effect_section(section.line, code)?,
            Body::Resource(slot, contents) => {
                if self.running_model().is_ok() {
                    self.slots.create(self.engine, *slot, contents);
                }
            }
            Body::Sampler(index, sampler) => drop(self.state.samplers.insert(*index, *sampler)),
            Body::InputLayout(elements) => self.state.layout = elements,
            Body::Test(directives) => directives.iter().try_for_each(|directive| self.directive(directive))?,
        }
        Ok(())
    }

    /// The shader model that draws run under here, or why none does.
    fn running_model(&self) -> Result<Model, String> {
        let model = *self.stretch.models.first().ok_or_else(|| self.no_model_reason())?;
        self.stretch.lack.clone().map_or(Ok(model), Err)
    }

    fn no_model_reason(&self) -> String {
        format!("the {} route has no shader model that `[require]` allows", self.settings.route)
    }

    fn context(&self, model: Model) -> Context<'_> {
        Context { model, tags: &self.tags }
    }

    fn record(&mut self, line: u32, model: Option<Model>, outcome: Outcome) {
        self.checks.push(Check { line, model: model.map(|model| model.to_string()), outcome, picture: None });
    }

    /// The outcome of a check that may be marked `todo`.
    fn judge(&self, result: Result<(), String>, is_todo: bool) -> Outcome {
        match result {
            Ok(()) => Outcome::Passed,
            Err(_) if is_todo && !self.settings.strict => Outcome::Skipped("it fails, and is marked `todo`".into()),
            Err(message) => Outcome::Failed(message),
        }
    }
}
