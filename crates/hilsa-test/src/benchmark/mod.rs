//! Gives the same SPIR-V to the CPU engine, lavapipe and SwiftShader, checks that they agree, and times them.

mod workloads;

use crate::backend::{Draw, Engine, Geometry, Program, Result, Timing};
use crate::cpu::Cpu;
use crate::script::{Contents, Region, Slot};
use crate::shader::Shader;
use crate::vulkan::Vulkan;
use hilsa_cpu::{Address, Filter, Resource, Sampler, Viewport};
use std::time::Duration;
use workloads::{Work, Workload};

/// Each time is the best of this many.
const RUNS: u32 = 9;
/// Pictures agree if this share of their bytes are at most four apart.
const LEAST_AGREEMENT: f64 = 0.98;

struct Measurement {
    compile: Duration,
    run: Duration,
    result: Vec<u8>,
}

/// A word chooses workloads by name; `avx2` or `cranelift` chooses that back end of the JIT.
pub fn run(words: &[String]) -> Result<()> {
    let has = |word: &str| words.iter().any(|it| it == word);
    let engines = [("avx2", hilsa_cpu::Engine::Avx2), ("cranelift", hilsa_cpu::Engine::Cranelift)];
    let mut ours = Cpu::new(engines.iter().find(|it| has(it.0)).map_or(hilsa_cpu::Engine::Jit, |it| it.1));
    ours.load = through_spirv;
    let open = |name| Vulkan::open(name).map_err(|error| format!("{name}: {error}"));
    let mut peers = [open("llvmpipe")?, open("SwiftShader")?];
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(|error| error.to_string())?;
    for engine in peers.iter_mut().map(|peer| peer as &mut dyn Engine).chain([&mut ours as _]) {
        measure(engine, &workloads::warm_up())?;
    }
    let mut workloads = workloads::all();
    if workloads.iter().any(|workload| has(workload.name)) {
        workloads.retain(|workload| has(workload.name));
    }
    println!("{} threads; times in milliseconds, as Hilsa, lavapipe, SwiftShader\n", rayon::current_num_threads());
    println!(
        "| workload | compile | run | lavapipe / Hilsa | SwiftShader / Hilsa | one thread / all |\n|{}",
        " --- |".repeat(6)
    );
    for workload in &workloads {
        let own = measure(&mut ours, workload)?;
        let alone = one_thread.install(|| measure(&mut ours, workload))?;
        let [lavapipe, swiftshader] = [measure(&mut peers[0], workload)?, measure(&mut peers[1], workload)?];
        if alone.result != own.result {
            return Err(format!("{}: the result depends on the number of threads", workload.name));
        }
        [&lavapipe, &swiftshader].iter().try_for_each(|peer| check_agreement(workload, &own.result, &peer.result))?;
        let list = |time: fn(&Measurement) -> Duration| {
            [&own, &lavapipe, &swiftshader].map(|it| format!("{:.1}", time(it).as_secs_f64() * 1e3)).join(", ")
        };
        let ratios = [&lavapipe, &swiftshader, &alone].map(|it| format!("{:.2}", it.run.div_duration_f64(own.run)));
        println!("| {} | {} | {} | {} |", workload.name, list(|it| it.compile), list(|it| it.run), ratios.join(" | "));
    }
    Ok(())
}

/// Lifts the SPIR-V that the Vulkan back end would get, and puts its descriptors back at their registers.
fn through_spirv(shader: &Shader, timing: &mut Timing) -> Result<hilsa_ir::Module> {
    let output = shader.compile(|options| options.spirv.debug_names = true).map_err(|refusal| refusal.message)?;
    let loaded = timing.prepare(|| hilsa::internal::load(&output.code, &Default::default(), &mut hilsa::NoIncludes));
    let (mut module, _) = loaded.map_err(|error| error.to_string())?;
    for resource in module.interface.resources.iter_mut().filter(|it| it.shared_size == 0) {
        let binding = output.reflection.bindings().iter().find(|binding| binding.binding == resource.register);
        resource.register = binding.ok_or("a descriptor is not in the reflection")?.register;
    }
    Ok(module)
}

fn measure(engine: &mut dyn Engine, workload: &Workload) -> Result<Measurement> {
    let shaders = workload.shaders();
    let samplers = [(0, Sampler::new(Filter::Linear, Address::Wrap))].into();
    let program =
        Program { shaders: shaders.iter().collect(), uniforms: &workload.uniforms, samplers: &samplers, runs: RUNS };
    engine.reset();
    for (slot, resource) in &workload.resources {
        engine.create(*slot, &Contents::Data(resource.clone()))?;
    }
    // Drivers compile in the first run. With next to no work, that run holds nothing else.
    let least = launch(engine, workload, &program, false)?;
    let best = |timing: &Timing| timing.runs.iter().copied().min().unwrap_or_default();
    let (compile, run) =
        (least.preparation + least.runs[0] - best(&least), best(&launch(engine, workload, &program, true)?));
    let result = match &workload.resources[0] {
        (slot, Resource::Buffer(_)) => engine.read_buffer(*slot)?,
        (slot, Resource::Texture(it)) => {
            engine.read_texture(*slot, &Region { x: 0..it.shape.size[0], y: 0..it.shape.size[1], layer: 0 })?
        }
    };
    Ok(Measurement { compile, run, result })
}

fn launch(engine: &mut dyn Engine, workload: &Workload, program: &Program, is_whole: bool) -> Result<Timing> {
    match &workload.work {
        Work::Dispatch(groups) => engine.dispatch(program, if is_whole { *groups } else { [1; 3] }),
        Work::Draw { range, indices, layout, state, frame } => {
            let (mut state, mut range) = ((**state).clone(), *range);
            let [width, height] = if is_whole { [frame.width, frame.height] } else { [8; 2] }.map(|it| it as f32);
            state.viewports = vec![Viewport { x: 0.0, y: 0.0, width, height }];
            range.vertices = if is_whole { range.vertices } else { range.vertices.min(300) };
            let clears = [(Slot::Target(0), [0.1, 0.2, 0.4, 1.0]), (Slot::Depth, [1.0; 4])];
            let clears = &clears[..1 + usize::from(workload.resources.iter().any(|it| it.0 == Slot::Depth))];
            let (geometry, indices) = (Geometry::Vertices { range, layout }, indices.as_deref());
            engine.draw(program, &Draw { geometry, state, frame: *frame, indices, clears })
        }
    }
}

fn check_agreement(workload: &Workload, own: &[u8], peer: &[u8]) -> Result<()> {
    let close = own.iter().zip(peer).filter(|(own, peer)| own.abs_diff(**peer) <= 4).count();
    let agrees = match workload.work {
        // These work on whole numbers, so nothing rounds.
        Work::Dispatch(_) => own == peer,
        Work::Draw { .. } => close as f64 >= LEAST_AGREEMENT * own.len() as f64,
    };
    if agrees {
        Ok(())
    } else {
        Err(format!("{}: only {close} of {} bytes agree with a peer's", workload.name, own.len()))
    }
}
