//! The programs that an effect's runtime evaluates for its states: straight-line code, one number at a time.

use hilsa_formats::d3d9::ctab;
use hilsa_formats::effect::{Expression, ExpressionOp as X, Lane, Step, Table, Version};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::Effort;
use hilsa_ir::{Function, Inst, Module, Op, Operand, Scalar};
use rustc_hash::FxHashSet;

use super::profile::EXPRESSION;
use super::{arrays, constant_table, flow, lower};
use crate::Result;

/// Both of an expression's tables are comments in `fx_2_0`, whose length has fifteen bits.
const MOST_STEPS: usize = 2048;
const NOWHERE: Lane = Lane::new(Table::Temporary, 0);

struct Translator<'a> {
    module: &'a Module,
    function: &'a Function,
    expression: Expression<'a>,
    values: Vec<[Lane; 4]>,
    /// Then a boolean is 1.0 or 0.0. Otherwise it is a mask.
    has_only_floats: bool,
}

/// The module has a constant buffer for each uniform, and a scalar output for each number.
pub fn emit_expression(module: &mut Module, version: Version) -> Result<Vec<u8>> {
    let has_only_floats = version == Version::V2_0;
    flow::legalize(module, &EXPRESSION, Effort::Full)?;
    arrays::remove_indexing(module, &EXPRESSION)?;
    if has_only_floats {
        lower::lower(module, &EXPRESSION)?;
    }
    let (module, function) = (&*module, &module.functions[0]);
    let expression = Expression { inputs: inputs(module)?, ..Expression::default() };
    let mut translator = Translator { module, function, expression, values: Vec::new(), has_only_floats };
    for inst in function.insts() {
        let mut lanes = [NOWHERE; 4];
        let count =
            if matches!(inst.op, Op::Nop | Op::Const | Op::Handle | Op::Return) { 0 } else { inst.ty.lanes().max(1) };
        for (lane, value) in lanes.iter_mut().enumerate().take(count) {
            *value = translator.lane(inst, lane).ok_or_else(|| {
                Diagnostic::unsupported(format!("a state's expression cannot use `{}` on {}", inst.op.name(), inst.ty))
            })?;
        }
        translator.values.push(lanes);
    }
    remove_unread(&mut translator.expression.steps);
    let size = translator.expression.steps.len().max(translator.expression.literals.len() / 4);
    super::limits::at_most(5608, size as u32, MOST_STEPS as u32, "steps or constants", &EXPRESSION)?;
    Ok(translator.expression.write(version))
}

/// A load gives all four lanes of its row.
fn remove_unread(steps: &mut Vec<Step>) {
    let mut read = FxHashSet::default();
    steps.reverse();
    steps.retain(|step| {
        let is_needed = step.result.table == Table::Output || read.contains(&(step.result.table, step.result.place));
        let sources = step.sources.iter().filter(|_| is_needed);
        read.extend(sources.flat_map(|lane| lane.index.into_iter().chain([(lane.table, lane.place)])));
        is_needed
    });
    steps.reverse();
}

fn inputs(module: &Module) -> Result<Vec<ctab::Constant<'_>>> {
    let (mut inputs, mut next) = (Vec::new(), 0);
    for resource in &module.interface.resources {
        let [variable] = &resource.variables[..] else {
            return Err(Diagnostic::unsupported(format!("a state's expression cannot read `{}`", resource.name)));
        };
        let (set, ty) = (ctab::RegisterSet::Float, constant_table::stored_type(&variable.ty));
        let (register, count) = (next as u16, ty.registers(set));
        next = count.saturating_add(next);
        super::limits::at_most(4507, next, EXPRESSION.constants, "constant registers", &EXPRESSION)?;
        let name = variable.name.as_str().into();
        inputs.push(ctab::Constant { name, set, register, count: count as u16, is_explicit: false, ty, default: None });
    }
    Ok(inputs)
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
    fn push(&mut self, op: X, sources: &[Lane], result: Lane) -> Lane {
        self.expression.steps.push(Step { op, width: 1, repeats_first: false, sources: sources.to_vec(), result });
        result
    }

    fn step(&mut self, op: X, sources: &[Lane]) -> Lane {
        self.push(op, sources, Lane::new(Table::Temporary, self.expression.steps.len() as u32))
    }

    fn literal(&mut self, bits: u32) -> Lane {
        let literals = &mut self.expression.literals;
        let place = literals.iter().position(|&known| known == bits).unwrap_or(literals.len());
        literals.extend((place == literals.len()).then_some(bits));
        Lane::new(Table::Literal, place as u32)
    }

    fn read(&mut self, operand: Operand, lane: usize) -> Lane {
        let Some(constant) = self.function.constant(operand) else {
            return self.values[operand.inst().index()][operand.source_lane(lane)];
        };
        let truth = if self.has_only_floats { 1f32.to_bits() } else { u32::MAX };
        self.literal(constant.bits[lane] as u32 * if constant.ty.scalar() == Scalar::Bool { truth } else { 1 })
    }

    /// A copy of a lane of the register that is `row` after the one at `first`.
    fn indexed(&mut self, first: Lane, row: Operand) -> Lane {
        let (row, whole) = (self.function.uncast(row).filter(|_| self.has_only_floats).unwrap_or(row), row);
        if let Some(constant) = self.function.constant(row) {
            let row =
                if constant.ty.scalar().is_float() { constant.as_float(0) as u32 } else { constant.bits[0] as u32 };
            return Lane { place: first.place.saturating_add(row.saturating_mul(4)), ..first };
        }
        let index = self.read(whole, 0);
        self.step(X::MOVE, &[Lane { index: Some((index.table, index.place)), ..first }])
    }

    fn lane(&mut self, inst: &Inst, lane: usize) -> Option<Lane> {
        let args = self.function.args(inst);
        if !matches!(inst.ty.scalar(), Scalar::F32 | Scalar::U32 | Scalar::Bool) && inst.op != Op::StoreOutput {
            return None;
        }
        Some(match inst.op {
            Op::StoreOutput => {
                let value = self.read(args[0], 0);
                match self.expression.steps.last_mut() {
                    Some(last) if last.result == value && self.module.interface.outputs.len() == 1 => {
                        last.result = Lane::new(Table::Output, 0);
                        last.result
                    }
                    _ => self.push(X::MOVE, &[value], Lane::new(Table::Output, inst.imm)),
                }
            }
            Op::Compose => {
                let part = args.iter().flat_map(|part| (0..part.lanes()).map(|lane| part.lane(lane))).nth(lane)?;
                self.read(part, 0)
            }
            Op::ConstantLoad => {
                let first = self.expression.inputs[self.function.def(args[0]).imm as usize].register;
                self.indexed(Lane::new(Table::Input, 4 * u32::from(first) + lane as u32), args[1])
            }
            Op::ArrayLoad => {
                let literals = &mut self.expression.literals;
                let first = literals.len().next_multiple_of(4);
                literals.resize(first, 0);
                let rows = self.module.arrays[inst.imm as usize].contents.as_ref()?;
                literals.extend(rows.iter().flat_map(|row| [row.bits[lane] as u32, 0, 0, 0]));
                self.indexed(Lane::new(Table::Literal, first as u32), args[0])
            }
            Op::Dot | Op::Any | Op::All => {
                let mut total = None;
                for lane in 0..args[0].lanes() {
                    let sources: Vec<_> = args.iter().map(|&arg| self.read(arg, lane)).collect();
                    let term = if inst.op == Op::Dot { self.step(X::MULTIPLY, &sources) } else { sources[0] };
                    let op = [(Op::Any, Op::Or), (Op::All, Op::And)]
                        .iter()
                        .find(|it| it.0 == inst.op)
                        .map_or(Op::FAdd, |it| it.1);
                    total = total.map_or(Some(term), |total| self.operation(op, &[total, term]));
                }
                total?
            }
            _ if self.function.is_lanewise(inst) => {
                let sources: Vec<_> = args.iter().map(|&arg| self.read(arg, lane)).collect();
                self.operation(inst.op, &sources)?
            }
            _ => return None,
        })
    }

    fn operation(&mut self, op: Op, sources: &[Lane]) -> Option<Lane> {
        use Op::*;
        let (a, b) = (sources[0], *sources.get(1).unwrap_or(&NOWHERE));
        // Evaluates the operands first, so that operations can nest.
        macro_rules! then {
            ($op:expr, $($source:expr),*) => {{
                let sources = [$($source),*];
                self.operation($op, &sources)?
            }};
        }
        Some(match op {
            Bitcast => a,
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
                    if op == SDiv { (then!(UDiv, x, y), then!(Xor, a, b)) } else { (then!(URem, x, y), a) };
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
                self.step(X::COMPARE, &[test, sources[2], b])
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
