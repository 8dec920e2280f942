//! Shader, effect and preprocessor sections.

use super::Run;
use crate::Error;
use crate::report::Outcome;
use crate::script::{Code, CompileFlags, Model, Stage, Text};
use crate::shader::{Recipe, Refusal, Shader, preprocess};
use std::rc::Rc;

const DEFAULT_VERTEX_SHADER: &str = "float4 main(float4 position : POSITION) : SV_Position { return position; }\n";

/// The latest shader of a stage.
pub(super) struct Loaded<'a> {
    line: u32,
    /// `None` for the default vertex shader.
    code: Option<&'a Code>,
    /// What it became, for each way that it was compiled.
    built: Vec<(Model, CompileFlags, Result<Rc<Shader>, Refusal>)>,
}

/// Why a draw has no shader for a stage.
pub(super) enum Unusable {
    /// The file says to expect this.
    Excused(String),
    Broken(String),
}

/// Holds a compiler's answer against the section's header. `check` judges what was rightly accepted.
fn verdict<T>(
    what: &str,
    answer: Result<T, Refusal>,
    must_fail: bool,
    check: impl FnOnce(T) -> Result<(), String>,
) -> Result<(), String> {
    match (answer, must_fail) {
        (Ok(_), true) => Err(format!("the {what} should be rejected, but it compiled")),
        (Ok(made), false) => check(made),
        (Err(refusal), true) if refusal.blames_shader => Ok(()),
        (Err(refusal), _) => Err(refusal.message),
    }
}

impl<'a> Run<'a> {
    pub(super) fn shader_section(&mut self, line: u32, stage: Stage, code: &'a Code) -> Result<(), Error> {
        self.shaders.insert(stage, Loaded { line, code: Some(code), built: Vec::new() });
        let models = self.models_to_compile(code);
        if models.is_empty() {
            self.record(line, None, Outcome::Skipped(self.no_model_reason()));
        }
        for model in models {
            let context = self.context(model);
            let (must_fail, is_todo) = (code.rejected.holds(context), code.todo.holds(context));
            let built = self.build(stage, model)?;
            let result =
                verdict("shader", built, must_fail, |it| self.engine.check(&it).map_err(|refusal| refusal.message));
            let outcome = self.judge(result, is_todo);
            self.record(line, Some(model), outcome);
        }
        Ok(())
    }

    /// An effect is only compiled. Shader model 6 has none.
    pub(super) fn effect_section(&mut self, line: u32, code: &Code) -> Result<(), Error> {
        let mut models = self.models_to_compile(code);
        models.retain(|&model| model < Model(6, 0));
        let (false, Text::Hlsl(source)) = (models.is_empty(), &code.text) else {
            self.record(line, None, Outcome::Skipped(self.no_model_reason()));
            return Ok(());
        };
        for model in models {
            let (context, recipe) = (self.context(model), self.recipe(Stage::Vertex, model, line));
            let compiled = recipe.compile_effect(source, self.settings)?;
            let result = verdict("effect", compiled, code.rejected.holds(context), |_| Ok(()));
            let outcome = self.judge(result, code.todo.holds(context));
            self.record(line, Some(model), outcome);
        }
        Ok(())
    }

    fn recipe(&self, stage: Stage, model: Model, header_line: u32) -> Recipe {
        let flags = self.stretch.requirements.flags;
        Recipe { stage, route: self.settings.route, model, flags, file: self.name.to_owned(), header_line }
    }

    /// The lowest model allowed, and each one at which the header's verdict changes.
    fn models_to_compile(&self, code: &Code) -> Vec<Model> {
        let mut models = self.stretch.models.clone();
        models.dedup_by_key(|model| code.rejected.holds(self.context(*model)));
        models
    }

    /// The stage's shader in the form that the route hands to the engine.
    fn build(&mut self, stage: Stage, model: Model) -> Result<Result<Rc<Shader>, Refusal>, Error> {
        let recipe = self.recipe(stage, model, self.shaders.get(&stage).map_or(0, |loaded| loaded.line));
        let flags = recipe.flags;
        let loaded = self.shaders.entry(stage).or_insert(Loaded { line: 0, code: None, built: Vec::new() });
        if let Some((.., shader)) = loaded.built.iter().find(|built| (built.0, built.1) == (model, flags)) {
            return Ok(shader.clone());
        }
        let shader = match loaded.code.map(|code| &code.text) {
            Some(Text::Bytecode(bytes)) => Ok(Shader::new(recipe, bytes.clone())),
            Some(Text::Hlsl(source)) => Shader::build(recipe, source, self.settings)?,
            None => Shader::build(recipe, DEFAULT_VERTEX_SHADER, self.settings)?,
        };
        let shader = shader.map(Rc::new);
        loaded.built.push((model, flags, shader.clone()));
        Ok(shader)
    }

    pub(super) fn shader_for_draw(
        &mut self,
        stage: Stage,
        model: Model,
    ) -> Result<Result<Rc<Shader>, Unusable>, Error> {
        let code = match self.shaders.get(&stage) {
            Some(loaded) => loaded.code,
            None if stage == Stage::Vertex => None,
            None => return Ok(Err(Unusable::Broken(format!("there is no {} shader", stage.name())))),
        };
        if code.is_some_and(|code| code.rejected.holds(self.context(model))) {
            return Ok(Err(Unusable::Excused(format!("its shader is marked to fail in shader model {model}"))));
        }
        let is_excused = !self.settings.strict && code.is_some_and(|code| code.todo.holds(self.context(model)));
        Ok(self.build(stage, model)?.map_err(|refusal| match is_excused {
            true => Unusable::Excused("its shader fails, and is marked `todo`".into()),
            false => Unusable::Broken(refusal.message),
        }))
    }

    /// The preprocessed text must say `pass` and must not say `fail`.
    pub(super) fn preprocessor_section(&mut self, line: u32, code: &Code) {
        let (Some(&model), Text::Hlsl(source)) = (self.stretch.models.first(), &code.text) else {
            return self.record(line, None, Outcome::Skipped(self.no_model_reason()));
        };
        let context = self.context(model);
        let result = verdict("text", preprocess(source, self.name, line), code.rejected.holds(context), |text| {
            let passes = text.contains("pass") && !text.contains("fail");
            if passes { Ok(()) } else { Err(format!("expected `pass` and no `fail`, got {:?}", text.trim())) }
        });
        let outcome = self.judge(result, code.todo.holds(context));
        self.record(line, None, outcome);
    }
}
