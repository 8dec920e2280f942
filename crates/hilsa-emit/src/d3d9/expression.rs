//! The programs that an effect's runtime evaluates, for states and as preshaders: straight-line code on short vectors.

use hilsa_formats::d3d9::ctab;
use hilsa_formats::effect::{Expression, ExpressionOp as X, Lane, Step, Table, Version};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::Effort;
use hilsa_ir::{CompactSort, Function, Inst, Module, Op, Operand, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::profile::EXPRESSION;
use super::{arrays, constant_table, flow, limits, lower};
use crate::Result;

/// In `fx_2_0` an expression's parts are comments, whose length in words has fifteen bits.
const MOST_BYTES: u32 = 4 * 0x7ffe;

/// Where each lane of a value is.
type Vector = SmallVec<[Lane; 4]>;

struct Translator<'a> {
    module: &'a Module,
    function: &'a Function,
    expression: Expression<'a>,
    /// The first input register of each resource that is read.
    first_registers: FxHashMap<u32, u32>,
    values: Vec<Vector>,
    temporaries: u32,
    /// Then a boolean is 1.0 or 0.0. Otherwise it is a mask.
    has_only_floats: bool,
}

/// A state's expression. The module has a constant buffer for each uniform, and a scalar output for each number,
/// whose semantic index is its place.
pub fn emit_expression(module: &mut Module, version: Version) -> Result<Vec<u8>> {
    flow::legalize(module, &EXPRESSION, Effort::Full)?;
    arrays::remove_indexing(module, &EXPRESSION)?;
    let place = |output: &hilsa_ir::Element| vec![Lane::new(Table::Output, output.semantic_index)];
    let destinations: Vec<_> = module.interface.outputs.iter().map(place).collect();
    within_limit(translate(module, &destinations, version == Version::V2_0)?.write(version))
}

/// The data of a preshader's comment. Each scalar output of the module goes to its `destinations`.
pub(super) fn preshader_expression(module: &mut Module, destinations: &[Vec<Lane>]) -> Result<Vec<u8>> {
    within_limit(translate(module, destinations, true)?.write_preshader())
}

fn within_limit(bytes: Vec<u8>) -> Result<Vec<u8>> {
    limits::at_most(5608, bytes.len() as u32, MOST_BYTES, "bytes of code", &EXPRESSION).map(|()| bytes)
}

fn translate<'a>(module: &'a mut Module, destinations: &[Vec<Lane>], has_only_floats: bool) -> Result<Expression<'a>> {
    if has_only_floats {
        lower::lower(module, &EXPRESSION)?;
    }
    let (module, function) = (&*module, &module.functions[0]);
    let (expression, first_registers, values) = Default::default();
    let mut translator =
        Translator { module, function, expression, first_registers, values, temporaries: 0, has_only_floats };
    let mut stores: Vec<(Lane, Lane)> = Vec::new();
    for inst in function.insts() {
        let mut value = Vector::new();
        match inst.op {
            Op::Nop | Op::Const | Op::Return => {}
            Op::Handle => translator.declare_input(inst.imm)?,
            Op::StoreOutput => {
                let number = translator.read(function.args(inst)[0])[0];
                stores.extend(destinations[inst.imm as usize].iter().map(|&to| (to, number)));
            }
            _ => {
                value = translator.value(inst).ok_or_else(|| {
                    let (name, ty) = (inst.op.name(), inst.ty);
                    Diagnostic::unsupported(format!("an effect's expression cannot use `{name}` on {ty}"))
                })?
            }
        }
        translator.values.push(value);
    }
    stores.compact_sort_by_key(|(to, _)| (to.table, to.place));
    for run in stores.chunk_by(|a, b| follows(a.0, b.0) && follows(a.1, b.1)) {
        translator.push(X::MOVE, run.len(), false, vec![run[0].1], run[0].0);
    }
    let mut expression = translator.expression;
    remove_unread(&mut expression.steps);
    write_outputs_directly(&mut expression.steps);
    expression.inputs.compact_sort_by_key(|input| input.name.clone());
    Ok(expression)
}

/// Whether `next` is the lane after `lane` in one register.
fn follows(lane: Lane, next: Lane) -> bool {
    next == Lane { place: lane.place.wrapping_add(1), ..lane } && !next.place.is_multiple_of(4)
}

fn is_in_a_row(vector: &[Lane]) -> bool {
    vector.is_sorted_by(|&a, &b| follows(a, b))
}

fn places_read(step: &Step) -> impl Iterator<Item = (Table, u32)> {
    let lanes =
        (0..step.sources.len()).flat_map(move |at| (0..step.width.into()).map(move |lane| step.source(at, lane)));
    lanes.flat_map(|lane| lane.index.into_iter().chain([(lane.table, lane.place)]))
}

/// An indexed load gives all four lanes of its row, and some outputs go nowhere.
fn remove_unread(steps: &mut Vec<Step>) {
    let mut read = FxHashSet::default();
    steps.reverse();
    steps.retain(|step| {
        let is_needed = step.result.table != Table::Temporary || step.results().any(|place| read.contains(&place));
        read.extend(places_read(step).filter(|_| is_needed));
        is_needed
    });
    steps.reverse();
}

/// A step whose result is only copied to an output writes there itself. Each temporary is written once.
fn write_outputs_directly(steps: &mut Vec<Step>) {
    let mut reads: FxHashMap<(Table, u32), u32> = FxHashMap::default();
    steps.iter().flat_map(places_read).for_each(|place| *reads.entry(place).or_default() += 1);
    let mut kept: Vec<Step> = Vec::new();
    for step in steps.drain(..) {
        let is_only_reader = places_read(&step).all(|place| place.0 == Table::Temporary && reads[&place] == 1);
        let is_last_copy = step.op == X::MOVE && step.result.table != Table::Temporary && is_only_reader;
        // A `dot` may write the lanes after its own, which must not be other outputs.
        let is_movable = |earlier: &Step| is_last_copy && earlier.op != X::DOT;
        match kept.iter_mut().find(|earlier| is_movable(earlier) && earlier.results().eq(places_read(&step))) {
            Some(earlier) => earlier.result = step.result,
            None => kept.push(step),
        }
    }
    *steps = kept;
}

/// The operations that are one step.
fn direct(op: Op) -> Option<X> {
    use Op::*;
    #[rustfmt::skip]
    const STEPS: [(Op, X); 39] = [
        (FAdd, X::ADD), (FMul, X::MULTIPLY), (FDiv, X::DIVIDE), (FNeg, X::NEGATE), (FMin, X::MIN), (FMax, X::MAX),
        (Rcp, X::RECIPROCAL), (Sqrt, X::SQRT), (Rsqrt, X::RSQRT), (Exp2, X::EXP2), (Log2, X::LOG2), (Sin, X::SINE),
        (Cos, X::COSINE), (Floor, X::FLOOR), (Ceil, X::CEIL), (RoundEven, X::ROUND), (Fract, X::FRACTION),
        (IEq, X::INT_EQUAL), (INe, X::INT_NOT_EQUAL), (SLt, X::INT_LESS), (SGe, X::INT_GREATER_EQUAL),
        (ULt, X::UINT_LESS), (UGe, X::UINT_GREATER_EQUAL), (IAdd, X::INT_ADD), (IMul, X::INT_MULTIPLY),
        (INeg, X::INT_NEGATE), (UDiv, X::UINT_DIVIDE), (URem, X::UINT_REMAINDER), (SMin, X::INT_MIN),
        (SMax, X::INT_MAX), (UMin, X::UINT_MIN), (UMax, X::UINT_MAX), (Shl, X::SHIFT_LEFT),
        (UShr, X::UINT_SHIFT_RIGHT), (SShr, X::INT_SHIFT_RIGHT), (FToS, X::FLOAT_TO_INT), (FToU, X::FLOAT_TO_UINT),
        (SToF, X::INT_TO_FLOAT), (UToF, X::UINT_TO_FLOAT),
    ];
    STEPS.iter().find(|step| step.0 == op).map(|step| step.1)
}

impl Translator<'_> {
    fn declare_input(&mut self, resource: u32) -> Result {
        if self.first_registers.contains_key(&resource) {
            return Ok(());
        }
        let buffer = &self.module.interface.resources[resource as usize];
        let [variable] = &buffer.variables[..] else {
            return Err(Diagnostic::unsupported(format!("an effect's expression cannot read `{}`", buffer.name)));
        };
        let (set, ty) = (ctab::RegisterSet::Float, constant_table::stored_type(&variable.ty));
        let (register, count) =
            (self.expression.inputs.last().map_or(0, |it| it.register + it.count), ty.registers(set));
        let end = count.saturating_add(register.into());
        limits::at_most(4507, end, EXPRESSION.constants, "constant registers", &EXPRESSION)?;
        let (name, count) = (variable.name.as_str().into(), count as u16);
        self.expression.inputs.push(ctab::Constant {
            name,
            set,
            register,
            count,
            is_explicit: false,
            ty,
            default: None,
        });
        self.first_registers.insert(resource, register.into());
        Ok(())
    }

    fn push(&mut self, op: X, width: usize, repeats_first: bool, sources: Vec<Lane>, result: Lane) {
        self.expression.steps.push(Step { op, width: width as u8, repeats_first, sources, result });
    }

    /// New places in a row, within one register.
    fn temporary(&mut self, width: usize) -> Vector {
        let has_room = self.temporaries % 4 + width as u32 <= 4;
        let first = if has_room { self.temporaries } else { self.temporaries.next_multiple_of(4) };
        self.temporaries = first + width as u32;
        (first..self.temporaries).map(|place| Lane::new(Table::Temporary, place)).collect()
    }

    /// One step if the sources' lanes are in a row, and otherwise one for each lane. A scalar among vectors is repeated.
    fn step(&mut self, op: X, sources: &[Vector]) -> Vector {
        let width = sources.iter().map(Vector::len).max().unwrap_or(1);
        let is_whole = |source: &Vector| source.len() == width && is_in_a_row(source);
        let is_one = |source: &Vector| source.iter().all(|lane| *lane == source[0]);
        if width > 1 && sources.iter().all(is_one) {
            let scalars: Vec<Vector> = sources.iter().map(|source| source[..1].into()).collect();
            return Vector::from_elem(self.step(op, &scalars)[0], width);
        }
        let result = self.temporary(width);
        let commutes = matches!(op, X::ADD | X::MULTIPLY | X::MIN | X::MAX);
        let repeats = commutes || matches!(op, X::LESS | X::GREATER_EQUAL);
        match sources {
            _ if sources.iter().all(is_whole) => {
                self.push(op, width, false, sources.iter().map(|source| source[0]).collect(), result[0])
            }
            [a, b] if repeats && is_one(a) && is_whole(b) => self.push(op, width, true, vec![a[0], b[0]], result[0]),
            [a, b] if commutes && is_whole(a) && is_one(b) => self.push(op, width, true, vec![b[0], a[0]], result[0]),
            _ => {
                for (lane, &to) in result.iter().enumerate() {
                    self.push(
                        op,
                        1,
                        false,
                        sources.iter().map(|source| source[lane.min(source.len() - 1)]).collect(),
                        to,
                    );
                }
            }
        }
        result
    }

    fn literals(&mut self, words: &[u32]) -> Vector {
        let literals = &mut self.expression.literals;
        let holds = |&first: &usize| first % 4 + words.len() <= 4 && literals[first..].starts_with(words);
        let first = (0..literals.len()).find(holds).unwrap_or_else(|| {
            if literals.len() % 4 + words.len() > 4 {
                literals.resize(literals.len().next_multiple_of(4), 0);
            }
            literals.extend(words);
            literals.len() - words.len()
        });
        (first..first + words.len()).map(|place| Lane::new(Table::Literal, place as u32)).collect()
    }

    fn literal(&mut self, bits: u32) -> Vector {
        self.literals(&[bits])
    }

    fn read(&mut self, operand: Operand) -> Vector {
        let Some(constant) = self.function.constant(operand) else {
            return operand.source_lanes().map(|lane| self.values[operand.inst().index()][lane]).collect();
        };
        let truth = if self.has_only_floats { 1f32.to_bits() } else { u32::MAX };
        let scale = if constant.ty.scalar() == Scalar::Bool { truth } else { 1 };
        self.literals(&constant.lanes().iter().map(|&bits| bits as u32 * scale).collect::<Vec<_>>())
    }

    /// The first lanes of the register that is `row` after register `first`.
    fn indexed(&mut self, table: Table, first: u32, row: Operand, width: usize) -> Vector {
        let lanes = |register: u32, index| {
            (0..width as u32).map(|lane| Lane { table, place: register.saturating_mul(4) | lane, index }).collect()
        };
        let number = self.function.uncast(row).filter(|_| self.has_only_floats).unwrap_or(row);
        if let Some(constant) = self.function.constant(number) {
            let is_float = constant.ty.scalar().is_float();
            let row = if is_float { constant.as_float(0) as u32 } else { constant.bits[0] as u32 };
            return lanes(first.saturating_add(row), None);
        }
        let index = self.read(row)[0];
        self.step(X::MOVE, &[lanes(first, Some((index.table, index.place)))])
    }

    fn value(&mut self, inst: &Inst) -> Option<Vector> {
        if !matches!(inst.ty.scalar(), Scalar::F32 | Scalar::U32 | Scalar::Bool) {
            return None;
        }
        let args = self.function.args(inst);
        if inst.op == Op::ConstantLoad {
            return Some(self.indexed(Table::Input, self.first_registers[&self.function.def(args[0]).imm], args[1], 4));
        }
        if inst.op == Op::ArrayLoad {
            let literals = &mut self.expression.literals;
            let first = literals.len().div_ceil(4);
            literals.resize(4 * first, 0);
            let rows = self.module.arrays[inst.imm as usize].contents.as_ref()?;
            literals.extend(rows.iter().flat_map(|row| row.bits.map(|bits| bits as u32)));
            return Some(self.indexed(Table::Literal, first as u32, args[0], inst.ty.lanes()));
        }
        let sources: Vec<Vector> = args.iter().map(|&arg| self.read(arg)).collect();
        match inst.op {
            Op::Compose => Some(sources.into_iter().flatten().collect()),
            // MojoShader, which FNA uses, writes the sum to as many lanes as it reads. So it is given that many.
            Op::Dot if sources.iter().all(|source| is_in_a_row(source)) => {
                let result = self.temporary(sources[0].len());
                self.push(X::DOT, result.len(), false, vec![sources[0][0], sources[1][0]], result[0]);
                Some(result[..1].into())
            }
            Op::Dot => {
                let products = self.step(X::MULTIPLY, &sources);
                self.reduce(Op::FAdd, &products)
            }
            Op::Any => self.reduce(Op::Or, &sources[0]),
            Op::All => self.reduce(Op::And, &sources[0]),
            _ if self.function.is_lanewise(inst) => self.operation(inst.op, &sources),
            _ => None,
        }
    }

    fn reduce(&mut self, op: Op, lanes: &[Lane]) -> Option<Vector> {
        lanes[1..].chunks(1).try_fold(lanes[..1].into(), |total, lane| self.operation(op, &[total, lane.into()]))
    }

    fn operation(&mut self, op: Op, sources: &[Vector]) -> Option<Vector> {
        use Op::*;
        let (a, b) = (&sources[0], &sources[1.min(sources.len() - 1)]);
        // Evaluates the operands first, so that operations can nest.
        macro_rules! then {
            ($op:expr, $($source:expr),*) => {{
                let sources = [$(Vector::from_slice(&$source[..])),*];
                self.operation($op, &sources)?
            }};
        }
        Some(match op {
            Bitcast => a.clone(),
            FSub => then!(FAdd, a, then!(FNeg, b)),
            ISub => then!(IAdd, a, then!(INeg, b)),
            FAbs => then!(FMax, a, then!(FNeg, a)),
            Mad | Fma => then!(FAdd, then!(FMul, a, b), sources[2]),
            Saturate => then!(FMin, then!(FMax, a, self.literal(0)), self.literal(1f32.to_bits())),
            Trunc => then!(Select, then!(FLt, a, self.literal(0)), then!(Ceil, a), then!(Floor, a)),
            FRem => then!(FSub, a, then!(FMul, b, then!(Trunc, then!(FDiv, a, b)))),
            SDiv | SRem => {
                let [x, y] = [then!(SMax, a, then!(INeg, a)), then!(SMax, b, then!(INeg, b))];
                let (size, sign) =
                    if op == SDiv { (then!(UDiv, x, y), then!(Xor, a, b)) } else { (then!(URem, x, y), a.clone()) };
                then!(Select, then!(SLt, sign, self.literal(0)), then!(INeg, size), size)
            }
            FLt | FGe => {
                let holds = self.step(if op == FLt { X::LESS } else { X::GREATER_EQUAL }, sources);
                if self.has_only_floats { holds } else { self.step(X::FLOAT_TO_BOOL, &[holds]) }
            }
            FEq => then!(And, then!(FGe, a, b), then!(FGe, b, a)),
            FNe => then!(Not, then!(FEq, a, b)),
            IsNan => then!(FNe, a, a),
            And if self.has_only_floats => then!(FMin, a, b),
            Or if self.has_only_floats => then!(FMax, a, b),
            Not if self.has_only_floats => then!(FSub, self.literal(1f32.to_bits()), a),
            Xor | INe if self.has_only_floats => then!(FNe, a, b),
            IEq if self.has_only_floats => then!(FEq, a, b),
            Select if self.has_only_floats => {
                let test = then!(FNeg, a);
                self.step(X::COMPARE, &[test, sources[2].clone(), b.clone()])
            }
            Select => self.step(X::SELECT, sources),
            And => self.step(X::AND, sources),
            Or => self.step(X::OR, sources),
            Xor => self.step(X::XOR, sources),
            Not => self.step(X::NOT, sources),
            _ => self.step(direct(op)?, sources),
        })
    }
}
