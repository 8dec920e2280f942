//! A shader as single numbers, each computed in a way that these profiles have.

use hilsa_formats::d3d9::{File, Register};
use hilsa_ir::{Function, Inst, Module, Op, Operand, Sampling, Scalar, Type};

use super::cannot;
use crate::d3d9::textures::Sampler;
use crate::d3d9::varyings::Varyings;
use crate::d3d9::{Profile, limits};
use crate::{Result, vec4};

/// Far more than any shader that fits, and few enough to recurse over.
const MOST_NODES: u32 = 256;

/// A place in [`Graph::nodes`].
pub(super) type Id = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Node {
    Literal(f32),
    /// A lane of a colour or of a texture coordinate.
    Input(Register, u8),
    /// A lane of a row, by the first values of its operand.
    Uniform([u32; 3], u8),
    /// A lane of an entry of [`Graph::samples`].
    Texel(usize, u8),
    Add(Id, Id),
    Multiply(Id, Id),
    Negate(Id),
    Saturate(Id),
    /// Only a projective read can use it.
    Reciprocal(Id),
    Dot([Id; 3], [Id; 3]),
    /// The second if the first is at least 0, or else the third.
    AtLeastZero(Id, Id, Id),
    /// The second if the first is above a half, or else the third.
    AboveHalf(Id, Id, Id),
}

#[derive(Clone)]
pub(super) struct Sample {
    /// Its place in [`Graph::samplers`].
    pub sampler: usize,
    pub address: Vec<Id>,
}

#[derive(Clone, Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub samples: Vec<Sample>,
    pub samplers: Vec<Sampler>,
    pub uniforms: Vec<vec4::Operand>,
    /// The pixel is discarded if any of these is below zero.
    pub clips: Vec<Vec<Id>>,
    pub color: [Option<Id>; 4],
}

impl Graph {
    pub fn of(module: &Module, profile: &Profile) -> Result<Self> {
        let (function, varyings) =
            (&module.functions[0], Varyings::new(&module.interface, &module.functions[0], profile)?);
        let mut builder =
            Builder { graph: Self::default(), module, function, profile, varyings, values: Vec::new(), choices: 0 };
        for inst in function.insts() {
            let lanes = builder.instruction(inst)?;
            builder.values.push(lanes);
            builder.check_size()?;
        }
        Ok(builder.graph)
    }

    pub fn add(&mut self, node: Node) -> Id {
        let is_negated = |id: Id| if let Node::Negate(inner) = self.nodes[id] { Some(inner) } else { None };
        match node {
            Node::Negate(id) => match self.nodes[id] {
                Node::Negate(inner) => return inner,
                Node::Literal(value) => return self.literal(0.0 - value),
                _ => {}
            },
            Node::Add(a, b) if self.number(b) == Some(0.0) => return a,
            Node::Add(a, b) if self.number(a) == Some(0.0) => return b,
            // A literal comes second, and a product's sign outside it.
            Node::Add(a, b) if self.number(a).is_some() && self.number(b).is_none() => {
                return self.add(Node::Add(b, a));
            }
            Node::Multiply(a, b) if self.number(a).is_some() && self.number(b).is_none() => {
                return self.add(Node::Multiply(b, a));
            }
            Node::Multiply(a, b) if is_negated(a).or(is_negated(b)).is_some() => {
                let factors = is_negated(a).map_or((a, is_negated(b).unwrap_or(b)), |a| (a, b));
                let product = self.add(Node::Multiply(factors.0, factors.1));
                return self.add(Node::Negate(product));
            }
            _ => {}
        }
        self.intern(node)
    }

    pub fn intern(&mut self, node: Node) -> Id {
        self.nodes.iter().position(|&known| known == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub fn literal(&mut self, value: f32) -> Id {
        self.intern(Node::Literal(value))
    }

    pub fn number(&self, id: Id) -> Option<f32> {
        if let Node::Literal(value) = self.nodes[id] { Some(value) } else { None }
    }

    fn difference(&mut self, a: Id, b: Id) -> Id {
        let negated = self.add(Node::Negate(b));
        self.add(Node::Add(a, negated))
    }

    /// The texture coordinate whose first lanes these are, in order.
    pub fn coordinate(&self, lanes: &[Id]) -> Option<Register> {
        let Node::Input(register, _) = self.nodes[lanes[0]] else { return None };
        let is_in_order = (0..).zip(lanes).all(|(lane, &id)| self.nodes[id] == Node::Input(register, lane));
        (register.file == File::Texture && is_in_order && lanes.len() <= 3).then_some(register)
    }

    /// For each node, whether `is_source` holds for it or for one that it is computed from.
    pub fn derived_from(&self, is_source: impl Fn(Node) -> bool) -> Vec<bool> {
        let mut derived: Vec<bool> = Vec::new();
        for &node in &self.nodes {
            let sources = match node {
                Node::Add(a, b) | Node::Multiply(a, b) => vec![a, b],
                Node::Negate(a) | Node::Saturate(a) | Node::Reciprocal(a) => vec![a],
                Node::Dot(a, b) => [a, b].concat(),
                Node::AtLeastZero(a, b, c) | Node::AboveHalf(a, b, c) => vec![a, b, c],
                _ => Vec::new(),
            };
            derived.push(is_source(node) || sources.into_iter().any(|source| derived[source]));
        }
        derived
    }
}

struct Builder<'a> {
    graph: Graph,
    module: &'a Module,
    function: &'a Function,
    profile: &'a Profile,
    varyings: Varyings,
    /// The lanes of each instruction. Booleans have none: a choice looks at how its condition is made.
    values: Vec<Vec<Id>>,
    choices: u32,
}

impl Builder<'_> {
    fn check_size(&self) -> Result {
        let size = self.choices.max(self.graph.nodes.len() as u32);
        limits::at_most(5608, size, MOST_NODES, "operations on single numbers", self.profile)
    }

    fn lacks(&self, op: Op) -> hilsa_ir::diagnostic::Diagnostic {
        cannot(self.profile, &format!("compute `{}`", op.name()))
    }

    fn lane(&mut self, operand: Operand, lane: usize) -> Id {
        match self.function.constant(operand) {
            Some(constant) => self.graph.literal(constant.as_float(lane) as f32),
            None => self.values[operand.inst().index()][operand.source_lane(lane)],
        }
    }

    fn lanes(&mut self, operand: Operand) -> Vec<Id> {
        (0..operand.lanes()).map(|lane| self.lane(operand, lane)).collect()
    }

    fn four(&mut self, node: impl Fn(u8) -> Node) -> Vec<Id> {
        (0..4).map(|lane| self.graph.intern(node(lane))).collect()
    }

    fn instruction(&mut self, inst: &Inst) -> Result<Vec<Id>> {
        let args = self.function.args(inst);
        Ok(match inst.op {
            Op::Nop | Op::Const | Op::Handle | Op::Return => Vec::new(),
            _ if inst.ty != Type::VOID && inst.ty.scalar() == Scalar::Bool => Vec::new(),
            Op::LoadInput => {
                let register = self.varyings.inputs[inst.imm as usize].ok_or_else(|| self.lacks(inst.op))?.register;
                limits::at_most(
                    4502,
                    u32::from(register.number) + 1,
                    self.profile.samplers,
                    "texture coordinates",
                    self.profile,
                )?;
                self.four(|lane| Node::Input(register, lane))
            }
            Op::StoreOutput => {
                let register = self.varyings.outputs[inst.imm as usize].map(|place| place.register);
                if register != Some(Register::new(File::Target, 0)) {
                    return Err(cannot(self.profile, "write anything but `COLOR0`"));
                }
                for (lane, id) in vec4::lanes_of(inst.mask).zip(self.lanes(args[0])) {
                    self.graph.color[usize::from(lane)] = Some(id);
                }
                Vec::new()
            }
            Op::ConstantLoad => {
                let row = self.function.constant(args[1]).ok_or_else(|| self.lacks(inst.op))?.as_float(0) as u32;
                let buffer = self.function.def(args[0]).imm;
                self.graph.uniforms.push(vec4::Operand::new(
                    vec4::File::Input(File::Constant as u8),
                    [row, buffer, 0, 0],
                    4,
                ));
                self.four(|lane| Node::Uniform([row, buffer, 0], lane))
            }
            Op::Sample
                if Sampling::from_args(args).level.is_none() && Sampling::from_args(args).comparand.is_none() =>
            {
                let args = Sampling::from_args(args);
                let sampler = Sampler::of(self.function, &self.module.interface, &args, self.profile)?;
                let sample = Sample {
                    sampler: sampler.place_in(&mut self.graph.samplers),
                    address: self.lanes(args.coordinates),
                };
                self.graph.samples.push(sample);
                let number = self.graph.samples.len() - 1;
                self.four(|lane| Node::Texel(number, lane))
            }
            Op::DemoteIf => {
                let mut tested = Vec::new();
                self.clipped(args[0], &mut tested)?;
                self.graph.clips.extend(tested.chunks(3).map(<[Id]>::to_vec));
                Vec::new()
            }
            Op::Compose => args.iter().flat_map(|&part| self.lanes(part)).collect(),
            Op::Dot => vec![self.dot(args[0], args[1])],
            Op::Select => {
                let choice = |lane| {
                    let [a, b] = [self.lane(args[1], lane), self.lane(args[2], lane)];
                    self.choose(args[0].lane(lane), a, b)
                };
                (0..inst.ty.lanes()).map(choice).collect::<Result<_>>()?
            }
            op if op.is_lanewise() => {
                let compute = |lane| {
                    let sources: Vec<Id> = args.iter().map(|&arg| self.lane(arg, lane)).collect();
                    self.arithmetic(op, &sources).ok_or_else(|| self.lacks(op))
                };
                (0..inst.ty.lanes()).map(compute).collect::<Result<_>>()?
            }
            op => return Err(self.lacks(op)),
        })
    }

    fn arithmetic(&mut self, op: Op, sources: &[Id]) -> Option<Id> {
        let (a, b) = (sources[0], sources[sources.len().min(2) - 1]);
        Some(match op {
            Op::FAdd => self.graph.add(Node::Add(a, b)),
            Op::FSub => self.graph.difference(a, b),
            Op::FMul => self.graph.add(Node::Multiply(a, b)),
            Op::FNeg => self.graph.add(Node::Negate(a)),
            Op::Saturate => self.graph.add(Node::Saturate(a)),
            Op::Rcp => self.graph.add(Node::Reciprocal(a)),
            Op::Mad => {
                let product = self.graph.add(Node::Multiply(a, b));
                self.graph.add(Node::Add(product, sources[2]))
            }
            Op::FAbs => {
                let negated = self.graph.add(Node::Negate(a));
                self.at_least_zero(a, a, negated)
            }
            Op::FMin | Op::FMax => {
                let (excess, [first, second]) =
                    (self.graph.difference(a, b), if op == Op::FMax { [a, b] } else { [b, a] });
                self.at_least_zero(excess, first, second)
            }
            _ => return None,
        })
    }

    fn dot(&mut self, a: Operand, b: Operand) -> Id {
        let (a, b) = (self.lanes(a), self.lanes(b));
        let first = a.first_chunk().zip(b.first_chunk()).map(|(a, b)| self.graph.add(Node::Dot(*a, *b)));
        let rest = a.iter().zip(&b).skip(if first.is_some() { 3 } else { 0 });
        let start = first.unwrap_or_else(|| self.graph.literal(0.0));
        rest.fold(start, |sum, (&a, &b)| {
            let product = self.graph.add(Node::Multiply(a, b));
            if self.graph.number(b) == Some(0.0) { sum } else { self.graph.add(Node::Add(product, sum)) }
        })
    }

    fn at_least_zero(&mut self, test: Id, a: Id, b: Id) -> Id {
        if self.profile.version.minor > 1 {
            return self.graph.add(Node::AtLeastZero(test, a, b));
        }
        let half = self.graph.literal(0.5);
        let shortfall = self.graph.difference(half, test);
        self.graph.add(Node::AboveHalf(shortfall, b, a))
    }

    /// The operation that makes one lane of a condition, and the lanes that it reads.
    fn parts(&self, condition: Operand) -> (Op, Vec<Operand>) {
        let condition = self.function.lane_source(condition);
        let (def, args) = (self.function.def(condition), self.function.args(self.function.def(condition)));
        match def.op {
            Op::Any | Op::All => (def.op, (0..args[0].lanes()).map(|lane| args[0].lane(lane)).collect()),
            op if op.is_lanewise() => (op, args.iter().map(|&arg| condition.over(arg)).collect()),
            op => (op, Vec::new()),
        }
    }

    fn choose(&mut self, condition: Operand, a: Id, b: Id) -> Result<Id> {
        self.choices += 1;
        self.check_size()?;
        if let Some(holds) = self.function.constant_u32(self.function.lane_source(condition)) {
            return Ok(if holds != 0 { a } else { b });
        }
        let (op, parts) = self.parts(condition);
        match op {
            Op::Not => self.choose(parts[0], b, a),
            Op::And | Op::All => parts.iter().try_fold(a, |chosen, &part| self.choose(part, chosen, b)),
            Op::Or | Op::Any => parts.iter().try_fold(b, |chosen, &part| self.choose(part, a, chosen)),
            Op::Select => {
                let [first, second] = [self.choose(parts[1], a, b)?, self.choose(parts[2], a, b)?];
                self.choose(parts[0], first, second)
            }
            Op::Xor | Op::INe | Op::IEq => {
                let [a, b] = if op == Op::IEq { [b, a] } else { [a, b] };
                let [first, second] = [self.choose(parts[1], b, a)?, self.choose(parts[1], a, b)?];
                self.choose(parts[0], first, second)
            }
            Op::FLt | Op::FGe | Op::FEq | Op::FNe => {
                let (x, y) = (self.lane(parts[0], 0), self.lane(parts[1], 0));
                let [a, b] = if matches!(op, Op::FLt | Op::FNe) { [b, a] } else { [a, b] };
                let is_equality = matches!(op, Op::FEq | Op::FNe);
                if !is_equality && self.graph.number(x) == Some(0.5) && matches!(self.profile.version.minor, 1 | 4) {
                    return Ok(self.graph.add(Node::AboveHalf(y, b, a)));
                }
                let mut test = self.graph.difference(x, y);
                if is_equality {
                    let square = self.graph.add(Node::Multiply(test, test));
                    test = self.graph.add(Node::Negate(square));
                }
                Ok(self.at_least_zero(test, a, b))
            }
            _ => Err(self.lacks(op)),
        }
    }

    /// Adds numbers of which one is below zero just where the condition holds.
    fn clipped(&mut self, condition: Operand, tested: &mut Vec<Id>) -> Result {
        self.choices += 1;
        self.check_size()?;
        match self.parts(condition) {
            (Op::Any | Op::Or, parts) => return parts.into_iter().try_for_each(|part| self.clipped(part, tested)),
            (Op::FLt, parts) => {
                let (x, y) = (self.lane(parts[0], 0), self.lane(parts[1], 0));
                tested.push(self.graph.difference(x, y));
            }
            _ => {
                let [below, zero] = [-1.0, 0.0].map(|value| self.graph.literal(value));
                tested.push(self.choose(condition, below, zero)?);
            }
        }
        Ok(())
    }
}
