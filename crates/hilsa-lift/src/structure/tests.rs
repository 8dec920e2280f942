//! Random reducible graphs behave the same as their regions.

use super::{Graph, Source, Structure};
use crate::Result;
use fastrand::Rng;
use hilsa_ir::passes::{self, ContinueReach, Effort};
use hilsa_ir::{Builder, Builtin, Constant, Function, Hint, InstId, Local, Module, Op, Operand, Stage, Type};
use smallvec::SmallVec;

/// Both runs stop after this many nodes.
const STEPS: usize = 300;

/// Every edge goes forward, or back to the start of one of the nested ranges, which nothing enters in the middle.
fn random_graph(rng: &mut Rng, count: u32) -> Graph {
    let mut open: Vec<(u32, u32)> = Vec::new();
    let mut loops_around = Vec::new();
    for node in 0..count {
        open.retain(|&(_, end)| end > node);
        let limit = open.last().map_or(count, |range| range.1);
        if node > 0 && open.len() < 6 && rng.u32(..5) == 0 {
            open.push((node, limit.min(node + rng.u32(1..25))));
        }
        loops_around.push(open.iter().map(|range| range.0).collect::<Vec<_>>());
    }
    let mut graph = Graph::default();
    for node in 0..count {
        let around = &loops_around[node as usize];
        let target = |rng: &mut Rng| {
            if !around.is_empty() && rng.u32(..4) == 0 {
                return around[rng.usize(..around.len())];
            }
            let reach = if rng.bool() { 2 } else { 12 };
            let wanted = (node + 1 + rng.u32(..reach)).min(count - 1);
            loops_around[wanted as usize].iter().copied().find(|header| !around.contains(header)).unwrap_or(wanted)
        };
        let successors =
            if node + 1 == count || rng.u32(..60) == 0 && count < 100 { 0 } else { [1, 2, 2, 2, 4][rng.usize(..5)] };
        let mut targets: Vec<u32> = (0..successors).map(|_| target(rng)).collect();
        // Without this, most of a large graph could not be reached.
        if successors > 0 && (count >= 100 || rng.bool()) {
            targets[rng.usize(..successors)] = node + 1;
        }
        graph.add(targets, successors > 2, rng.u32(..4) == 0);
    }
    graph
}

fn mix(state: u32, salt: u32) -> u32 {
    (state ^ salt).wrapping_mul(0x2c9277b5).wrapping_add(0x9e3779b9)
}

/// Each node has one phi, stirs it with the value that its dominator made, and shows the result.
fn run_graph(graph: &Graph, dominator: &[u32], seed: u32) -> Vec<u32> {
    let (mut node, mut phi, mut trace) = (0, seed, Vec::new());
    let mut made = vec![0; graph.nodes.len()];
    while trace.len() < STEPS {
        let state = mix(phi, if node == 0 { 0 } else { made[dominator[node as usize] as usize] });
        made[node as usize] = state;
        trace.push(state);
        let next = match *graph.successors(node) {
            [] => break,
            [only] => only,
            [yes, no] => {
                if state >> 29 & 1 != 0 {
                    yes
                } else {
                    no
                }
            }
            ref cases => *cases.get(1 + (state >> 30) as usize).unwrap_or(&cases[0]),
        };
        (phi, node) = (mix(state, next), next);
    }
    trace
}

struct Program<'a> {
    structure: &'a Structure<'a>,
    builder: Builder,
    module: Module,
    made: Vec<Operand>,
    spilled: Vec<Option<Local>>,
}

impl Program<'_> {
    fn mix(&mut self, state: Operand, salt: Operand) -> Operand {
        let state = self.builder.binary(Op::Xor, state, salt);
        let state = self.builder.binary_int(Op::IMul, state, 0x2c9277b5);
        self.builder.binary_int(Op::IAdd, state, 0x9e3779b9)
    }
}

impl Source for Program<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn code(&mut self, node: u32, phis: &[Operand]) -> Result<()> {
        let dominator = self.structure.analysis.tree.parent[node as usize];
        let (phi, salt) = match self.spilled[dominator as usize] {
            _ if node == 0 => (self.builder.builtin(Builtin::GroupIndex), self.builder.u32(0)),
            Some(local) if self.structure.loop_between(dominator, node).is_some() => (phis[0], self.builder.get(local)),
            _ => (phis[0], self.made[dominator as usize]),
        };
        let state = self.mix(phi, salt);
        self.made[node as usize] = state;
        self.spilled[node as usize].into_iter().for_each(|local| self.builder.set(local, state));
        self.builder.store(Op::StoreOutput, 0, 1, &[state]);
        if self.structure.graph.successors(node).is_empty() {
            self.builder.ret();
        }
        Ok(())
    }

    fn edge(&mut self, from: u32, to: u32, values: &mut SmallVec<[Operand; 8]>) -> Result<()> {
        let salt = self.builder.u32(to);
        values.push(self.mix(self.made[from as usize], salt));
        Ok(())
    }

    fn selector(&mut self, node: u32) -> Result<(Operand, Hint)> {
        let state = self.made[node as usize];
        if self.structure.graph.nodes[node as usize].is_switch {
            return Ok((self.builder.binary_int(Op::UShr, state, 30), Hint::None));
        }
        let bit = self.builder.binary_int(Op::And, state, 1 << 29);
        Ok((self.builder.binary_int(Op::INe, bit, 0), Hint::None))
    }

    fn label(&self, _: u32, index: usize) -> u32 {
        index as u32
    }

    fn before_loop(&mut self, _: u32) -> Hint {
        Hint::None
    }
}

fn regions_of(structure: &Structure) -> Module {
    let count = structure.places.len();
    let mut module = Module::new(Stage::Vertex);
    module.interface.outputs.push(hilsa_ir::Element::new("TRACE", 0, hilsa_ir::ComponentType::Uint, 1));
    let mut spilled = vec![None; count];
    for &node in &structure.analysis.order {
        let dominator = structure.analysis.tree.parent[node as usize];
        if structure.loop_between(dominator, node).is_some() {
            spilled[dominator as usize] = Some(module.add_local(Type::U32));
        }
    }
    let mut program = Program { structure, builder: Builder::new(), module, made: vec![Operand::NONE; count], spilled };
    structure.build(&mut program).unwrap();
    program.module.add_function(program.builder.finish().unwrap());
    hilsa_ir::validate(&program.module).unwrap();
    program.module
}

fn run_regions(function: &Function, seed: u32) -> Vec<u32> {
    let mut values = vec![Constant::zero(Type::U32); function.insts().len()];
    let (mut at, mut trace) = (0, Vec::new());
    while trace.len() < STEPS {
        let (id, inst) = (InstId(at), &function.insts()[at as usize]);
        let read = |&arg: &Operand| function.constant(arg).unwrap_or(values[arg.inst().index()]);
        let args: Vec<Constant> = function.args(inst).iter().map(read).collect();
        let arms = || {
            function
                .iter()
                .skip(at as usize)
                .filter(|(_, arm)| matches!(arm.op, Op::Else | Op::Case) && arm.link() == id)
        };
        let mut receive = |first: u32| {
            values[first as usize + 1..][..args.len()].copy_from_slice(&args);
            first
        };
        at = 1 + match inst.op {
            Op::Return => break,
            Op::If if args[0].bits[0] == 0 => arms().next().unwrap().0.0,
            Op::Switch => {
                let matches = |(_, arm): &(InstId, &hilsa_ir::Inst)| {
                    function.args(arm).iter().any(|&label| function.constant(label) == Some(args[0]))
                };
                arms().find(matches).or_else(|| arms().find(|(_, arm)| arm.mask != 0)).unwrap().0.0
            }
            Op::Loop => receive(at),
            Op::Continue => receive(inst.imm),
            Op::Exit => receive(function[inst.link()].imm),
            Op::Nop | Op::Const | Op::Block | Op::If | Op::Param | Op::Result => at,
            Op::StoreOutput => {
                trace.push(args[0].bits[0] as u32);
                at
            }
            op => {
                let seed = (op == Op::Builtin).then(|| Constant::splat(Type::U32, seed.into()));
                values[at as usize] = seed.or_else(|| hilsa_ir::eval::evaluate(op, inst.ty, &args)).unwrap();
                at
            }
        };
    }
    trace
}

fn check(graph: &Graph, rng: &mut Rng) {
    let structure = Structure::new(graph).unwrap();
    let mut module = regions_of(&structure);
    passes::optimize(&mut module, Effort::Translate).unwrap();
    let mut lowered = module.clone();
    passes::lower_long_exits(&mut lowered, ContinueReach::SwitchesAndBlocks).unwrap();
    for seed in [rng.u32(..), rng.u32(..), rng.u32(..)] {
        let expected = run_graph(graph, &structure.analysis.tree.parent, seed);
        assert_eq!(run_regions(&module.functions[0], seed), expected);
        assert_eq!(run_regions(&lowered.functions[0], seed), expected);
    }
}

#[test]
fn random_graphs_keep_their_meaning() {
    let mut rng = Rng::with_seed(1);
    for round in 0..400 {
        check(&random_graph(&mut rng, 2 + round % 50), &mut rng);
    }
}

#[test]
fn large_graphs_need_little_stack_and_proportionate_code() {
    let size_for = |count| {
        regions_of(&Structure::new(&random_graph(&mut Rng::with_seed(2), count)).unwrap()).functions[0].insts().len()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || (size_for(5_000), size_for(50_000)));
    let (small, large) = thread.unwrap().join().unwrap();
    assert!(small > 5_000 && large < 12 * small, "{small} and {large} instructions");
}

fn graph_of(nodes: &[&[u32]]) -> Graph {
    let mut graph = Graph::default();
    nodes.iter().for_each(|successors| graph.add(successors.iter().copied(), false, false));
    graph
}

#[test]
fn code_before_a_break_stays_in_its_loop() {
    // 1: the header; 2: before the break; 3: the latch; 4: after the loop's normal end; 5: where both meet.
    let graph = graph_of(&[&[1], &[2, 3], &[5], &[1, 4], &[5], &[]]);
    let structure = Structure::new(&graph).unwrap();
    assert_eq!([2, 4, 5].map(|node| structure.loop_between(1, node)), [None, Some(1), Some(1)]);
}

#[test]
fn a_second_entry_to_a_loop_is_refused() {
    let error = Structure::new(&graph_of(&[&[1, 2], &[2], &[1, 3], &[]])).err().unwrap();
    assert!(error.message.contains("irreducible"), "{error}");
}
