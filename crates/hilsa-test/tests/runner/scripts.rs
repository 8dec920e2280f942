//! The project's own `.shader_test` files, on every CPU engine.

use hilsa_test::{Backend, Engine, Outcome, Route, Runner, Script, Settings, Tally};

fn run_all(engine: Engine, route: Route, passes_above: usize) {
    let mut settings = Settings::default();
    (settings.route, settings.strict) = (route, true);
    let mut runner = Runner::new(Backend::Cpu(engine), settings).unwrap();
    let (mut tally, mut failures) = (Tally::default(), Vec::new());
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "shader_test") {
            continue;
        }
        let script = Script::parse(&std::fs::read_to_string(&path).unwrap()).unwrap();
        let checks = runner.run(&script, path.to_str().unwrap()).unwrap();
        tally.add(&checks);
        for check in checks {
            if let Outcome::Failed(message) = check.outcome {
                failures.push(format!("{}:{}: {message}", path.display(), check.line));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(tally.passed > passes_above, "{tally}");
}

#[test]
fn in_the_interpreter() {
    run_all(Engine::Interpreter, Route::Direct, 100);
}

#[test]
fn through_dxbc_on_the_default_engine() {
    run_all(Engine::default(), Route::Dxbc, 100);
}

#[test]
fn through_dxil() {
    run_all(Engine::default(), Route::Dxil, 100);
}

#[test]
fn through_direct3d_9_bytecode() {
    run_all(Engine::default(), Route::D3dbc, 8);
}

#[test]
#[cfg(feature = "jit")]
fn through_cranelift() {
    run_all(Engine::Cranelift, Route::Direct, 100);
}
