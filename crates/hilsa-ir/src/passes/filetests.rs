//! Runs the files under `tests/passes`, which has a folder for each pass and a file for each behaviour.
//!
//! A file is a module as text, then what the pass makes of it. A line `; options: WORD...` gives the words that the pass
//! is run with. The expected text leaves out declarations that have not changed.

use super::*;
use crate::{Hint, Parameter, Stage, SystemValue, text};

/// The words of a file's `options` line.
struct Options<'a>(Vec<&'a str>);

impl<'a> Options<'a> {
    fn of(input: &'a str) -> Self {
        let line = input.lines().find_map(|line| line.strip_prefix("; options:"));
        Self(line.unwrap_or_default().split_whitespace().collect())
    }

    fn has(&self, word: &str) -> bool {
        self.0.contains(&word)
    }

    fn level(&self) -> Level {
        if self.has("relaxed") { Level::Fxc } else { Level::Exact }
    }

    /// Sets what the text form does not say.
    fn describe(&self, module: &mut Module) {
        let interface = &mut module.interface;
        interface.stage = if self.has("vertex") { Stage::Vertex } else { Stage::Pixel };
        interface.shader_model = if self.has("direct3d9") { (2, 0) } else { (5, 0) };
        interface.properties.flow = if self.has("avoid_flow") { FlowPreference::Avoid } else { FlowPreference::BySize };
        for (register, output) in (0..).zip(&mut interface.outputs) {
            output.register = Some(register);
            output.system_value = match output.semantic.as_str() {
                "SV_Target" => SystemValue::Target,
                "SV_Position" => SystemValue::Position,
                _ => SystemValue::None,
            };
        }
    }

    fn fixed_function(&self) -> FixedFunction {
        let mut state = FixedFunction::default();
        let fog = |mode| {
            let (end, scale) = (Parameter::Constant(8.0), Parameter::Constant(0.25));
            Some(Fog { mode, color: Parameter::Constant([0.5; 4]), end, scale })
        };
        for &word in &self.0 {
            match word {
                "alpha_less" => state.alpha_test = Some((AlphaTest::Less, Parameter::Constant(0.5))),
                "alpha_greater" => state.alpha_test = Some((AlphaTest::Greater, Parameter::Constant(0.5))),
                "linear_fog" => state.fog = fog(FogMode::Linear),
                "square_fog" => state.fog = fog(FogMode::SquareExponential),
                "fog_from_w" => state.fog_source = FogSource::W,
                "point_sprite" => state.point_sprite = true,
                "clip_plane" => state.clip_planes.push(Parameter::Constant([0.0, 1.0, 0.0, 2.0])),
                "point_size" => {
                    state.point_size = Some(Parameter::Specialization { id: 0, default: 1.0 });
                    state.max_point_size = Some(Parameter::Constant(64.0));
                }
                _ => {}
            }
        }
        state
    }

    /// Each word `OUTPUT>REGISTER/MASK`, where an output of `_` is none.
    fn varyings(&self) -> Vec<Varying> {
        let varying = |word: &&str| {
            let (output, rest) = word.split_once('>')?;
            let (register, mask) = rest.split_once('/')?;
            Some(Varying { output: output.parse().ok(), register: register.parse().ok()?, mask: mask.parse().ok()? })
        };
        self.0.iter().filter_map(varying).collect()
    }
}

/// Numbers values from 1 without gaps, so that a change to one line leaves the others alone.
fn renumbered(printed: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    let mut pieces = printed.split_inclusive(['%', '@']);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
        if !names.contains(&name) {
            names.push(name);
        }
        text += &format!("{}{rest}", names.iter().position(|&known| known == name).unwrap() + 1);
    }
    text
}

type Pass = fn(&mut Module, &Options, &mut Vec<Finding>) -> Result;

fn outcome(input: &str, pass: Pass) -> String {
    let (options, mut findings) = (Options::of(input), Vec::new());
    let mut module = text::parse(input).unwrap();
    options.describe(&mut module);
    let before = text::print(&module);
    if let Err(error) = pass(&mut module, &options, &mut findings) {
        return format!("; refused: {}\n", error.message);
    }
    crate::validate(&module).unwrap();
    let after = text::print(&module);
    if after == before && findings.is_empty() {
        return "; unchanged\n".into();
    }
    let code_start = after.find("function\n").unwrap();
    let new_declarations = after[..code_start].split_inclusive('\n').filter(|line| !before.contains(line));
    let findings = findings.iter().map(|finding| format!("; site {}: {:?}\n", finding.site, finding.fact));
    new_declarations.map(str::to_owned).chain([renumbered(&after[code_start..])]).chain(findings).collect()
}

fn check_folder(folder: &str, run: impl Fn(&str) -> String) {
    hilsa_expect::check_folder(format!("tests/{folder}"), "ir", ";", |_, input| run(input));
}

/// Runs a pass and then removes what it has left dead, which would only hide its effect.
fn then_sweep(module: &mut Module, pass: impl FnOnce(&mut Module) -> Result) -> Result {
    pass(module).and_then(|()| remove_dead_code(module))
}

macro_rules! passes {
    ($($folder:ident: $pass:expr;)*) => {
        mod folder {
            $(#[test]
            fn $folder() {
                super::run_folder(stringify!($folder));
            })*
        }

        const PASSES: &[(&str, Pass)] = &[$((stringify!($folder), $pass),)*];
    };
}

fn run_folder(name: &str) {
    let pass = PASSES.iter().find(|entry| entry.0 == name).unwrap().1;
    check_folder(&format!("passes/{name}"), |input| outcome(input, pass));
}

passes! {
    arrays: |module, _, _| arrays::scalarize(module).map(drop);
    blocks: |module, _, _| remove_blocks(module, 2);
    buffers: |module, _, _| buffers::merge_accesses(module);
    continues: |module, _, _| then_sweep(module, merge_continues);
    dead_code: |module, _, _| remove_dead_code(module);
    demotion: |module, _, _| emulate_demotion(module);
    derivatives: |module, _, _| flatten::hoist_derivatives(module);
    divergence: |module, _, findings| {
        sites::find_varying_loops(module, findings);
        Ok(())
    };
    dots: |module, _, _| then_sweep(module, dots::find_dot_products);
    fixed_function: |module, options, _| apply_fixed_function(module, &options.fixed_function());
    flatten: |module, options, _| flatten::flatten_branches(module, options.has("optional"), Level::Exact);
    fold: |module, options, _| then_sweep(module, |module| simplify(module, options.level()));
    handles: |module, _, _| then_sweep(module, handles::choose_indices);
    inline: |module, _, _| inline_calls(module);
    lanes: |module, options, _| then_sweep(module, |module| lanes::split_lanes(module, options.level()));
    layout: |module, options, _| then_sweep(module, |module| lay_out_memory(module, |_| options.has("keep")));
    link: |module, options, _| link_outputs(module, &options.varyings());
    long_exits: |module, options, _| {
        let crosses_blocks = options.has("continue_crosses_blocks");
        lower_long_exits(module, if crosses_blocks { ContinueReach::SwitchesAndBlocks } else { ContinueReach::Switches })
    };
    optimize: |module, options, findings| {
        let effort = match () {
            _ if options.has("translate") => Effort::Translate,
            _ if options.has("required") => Effort::Required,
            _ => Effort::Full,
        };
        optimize_source(module, effort, findings)
    };
    ordering: |module, _, _| lower_orderings(module);
    precise: |module, _, _| precise::propagate(module);
    regroup: |module, options, _| regroup::regroup_lanes(module, options.level());
    returns: |module, _, _| merge_returns(module);
    sample_pass: |module, _, _| {
        module.interface.inputs.iter_mut().for_each(|input| input.interpolation_point = crate::InterpolationPoint::Sample);
        shade_one_sample(module, &Parameter::Constant(2))
    };
    share: |module, options, _| then_sweep(module, |module| share::share_lanes(module, options.level()));
    shared_memory: |module, _, _| shared_memory::remove_unread_stores(module);
    sites: |module, _, findings| sites::settle(module, Level::Exact, findings);
    loop_constants: |module, options, _| then_sweep(module, |module| loop_constants::fold_loop_constants(module, options.level()));
    tables: |module, _, _| tables::find_tables(module);
    ssa: |module, options, _| {
        if options.has("keep_unset") { promote_locals_keeping_unset(module) } else { promote_locals(module) }
    };
    switches: |module, _, _| expand_switches(module, |switch| switch.hint() != Hint::Branch);
    unroll: |module, options, _| unroll::unroll_loops(module, options.has("optional")).map(drop);
    unset: |module, _, findings| then_sweep(module, |module| sites::resolve_unset(module, Level::Exact, findings));
}

#[test]
fn every_folder_has_a_pass() {
    for entry in std::fs::read_dir("tests/passes").unwrap() {
        let name = entry.unwrap().file_name();
        assert!(PASSES.iter().any(|pass| name == pass.0), "nothing runs tests/passes/{}", name.display());
    }
}

#[test]
fn the_validator_names_each_fault() {
    check_folder("invalid", |input| format!("; {}\n", text::parse(input).map(drop).unwrap_err().message));
}

#[test]
fn printed_modules_parse_to_the_same_text() {
    for path in hilsa_expect::files("tests/passes", "ir") {
        let text = hilsa_expect::read(&path);
        let input = text.split("; ---- expected").next().unwrap();
        if !input.contains("\nresource ") {
            let printed = text::print(&text::parse(input).unwrap());
            let again = text::print(&text::parse(&printed).unwrap());
            assert_eq!(renumbered(&again), renumbered(&printed), "{}", path.display());
        }
    }
}
