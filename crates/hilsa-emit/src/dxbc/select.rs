//! Choosing instructions: the walk over a function, and its control flow.

use hilsa_formats::signature::MinPrecision;
use hilsa_formats::sm4::{self, Opcode, Version, control};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{self as ir, Flags, Function, Hint, InstId, Module, Op, ResourceId, Scalar};
use rustc_hash::FxHashMap;

use super::index_ranges::IndexRange;
use super::linkage::Calls;
use super::resources::Bindings;
use crate::Result;
use crate::vec4::{Action, File, Inst, Operand, Program, Selector, Test, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operation {
    pub opcode: Opcode,
    pub controls: u32,
    pub texel_offset: Option<[i8; 3]>,
    /// The view that it reads, whose type shader model 5.0 repeats.
    pub view: Option<ResourceId>,
}

impl From<Opcode> for Operation {
    fn from(opcode: Opcode) -> Self {
        Self { opcode, controls: 0, texel_offset: None, view: None }
    }
}

/// What a register has besides its indices. It is kept in the last of an operand's values.
#[derive(Clone, Copy)]
pub(super) struct Extras {
    pub index_count: u8,
    pub precision: MinPrecision,
    pub non_uniform: bool,
}

impl Extras {
    pub fn of(operand: &Operand) -> Self {
        let [index_count, precision, non_uniform, _] = operand.values[3].to_le_bytes();
        let precision = MinPrecision::from_code(precision.into()).unwrap_or(MinPrecision::Full);
        Self { index_count, precision, non_uniform: non_uniform != 0 }
    }

    pub fn store(self, operand: &mut Operand) {
        operand.values[3] = u32::from_le_bytes([self.index_count, self.precision as u8, self.non_uniform.into(), 0]);
    }
}

/// The first `lanes` lanes of a register that has no index yet.
pub(super) fn register(file: sm4::File, lanes: usize) -> Operand {
    use sm4::File::*;
    let file = match file {
        Output | Depth | DepthGreaterEqual | DepthLessEqual | OutputCoverage | StencilRef => File::Output(file as u8),
        IndexableTemp | Uav | Shared | CycleCounter => File::Memory(file as u8),
        _ => File::Input(file as u8),
    };
    Operand::new(file, [0; 4], lanes)
}

/// Adds a constant index to a register.
pub(super) fn indexed(mut operand: Operand, index: u32) -> Operand {
    let extras = Extras::of(&operand);
    operand.values[usize::from(extras.index_count)] = index;
    Extras { index_count: extras.index_count + 1, ..extras }.store(&mut operand);
    operand
}

/// What the functions of one shader share.
pub(super) struct Shader<'a> {
    pub module: &'a Module,
    pub version: Version,
    pub bindings: Bindings,
    /// The rows of the immediate constant buffer.
    pub constants: Vec<[u32; 4]>,
    /// The first row and lane there of each word-sized part of a constant array.
    pub constant_places: FxHashMap<(u32, usize), (u32, u8)>,
    /// How many rows each lane of that buffer has filled.
    pub constant_heights: [u32; 4],
    pub calls: Calls,
}

impl<'a> Shader<'a> {
    pub fn new(module: &'a Module, version: Version) -> Result<Self> {
        let (bindings, calls) = (Bindings::new(module, version)?, Calls::default());
        let (constants, constant_places, constant_heights) = Default::default();
        Ok(Self { module, version, bindings, constants, constant_places, constant_heights, calls })
    }
}

pub(super) struct Selection<'a, 'b> {
    pub shader: &'b mut Shader<'a>,
    pub s: Selector<'b, Operation>,
    pub function: &'b Function,
    pub is_patch_phase: bool,
    /// The flags of the instruction in hand.
    pub flags: Flags,
    /// The instructions, since the last branch, that have a result to spare, by opcode and operands.
    pub shared: FxHashMap<(Opcode, u32, [ir::Operand; 2]), usize>,
    /// The status that each access gave.
    pub statuses: FxHashMap<InstId, Operand>,
    /// For each indexable temporary: its array, and which four words of an element it holds.
    pub arrays: Vec<(u32, usize)>,
    pub index_ranges: &'b [IndexRange<'a>],
}

/// The program, and the number, length and lanes of each indexable temporary.
pub(super) fn select<'a>(
    shader: &mut Shader<'a>,
    function: &Function,
    is_patch_phase: bool,
    index_ranges: &[IndexRange<'a>],
) -> Result<(Program<Operation>, Vec<[u32; 3]>)> {
    let (s, flags, (shared, statuses, arrays)) = (Selector::new(function), Flags::empty(), Default::default());
    let mut selection =
        Selection { shader, s, function, is_patch_phase, flags, shared, statuses, arrays, index_ranges };
    for (id, inst) in function.iter() {
        (selection.flags, selection.s.span) = (inst.flags, function.span(id));
        selection.instruction(id, inst).map_err(crate::positions::blame(function.span(id)))?;
    }
    let arrays = selection.array_declarations();
    Ok((selection.s.program, arrays))
}

impl Selection<'_, '_> {
    fn instruction(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        use Op::*;
        let (function, args) = (self.function, self.function.args(inst));
        if inst.ty.scalar() == Scalar::Handle && !matches!(inst.op, Handle | SlotHandle | Const) {
            return Err(super::resources::varying_resource());
        }
        if self.s.moves(id) {
            return Ok(());
        }
        if matches!(inst.op.effect(), ir::Effect::Marker | ir::Effect::Terminator) {
            self.shared.clear();
            return self.flow(id, inst);
        }
        let is_double = |ty: ir::Type| ty.scalar() == Scalar::F64;
        match inst.op {
            DemoteIf => {
                let (test, condition) = self.condition(args[0]);
                let controls = if test.inverted { 0 } else { control::NONZERO };
                self.effect(Operation { controls, ..Opcode::Discard.into() }, &[condition]);
                Ok(())
            }
            Builtin | LoadInput | StoreOutput | LoadOutput | LoadPatch | StorePatch | EvalCentroid | EvalSample
            | EvalSnapped | EmitVertex | CutStrip | CycleCounter => self.varying(id, inst),
            ArrayLoad | ArrayStore | ConstantLoad | BufferLoad | BufferStore | Atomic | CounterIncrement
            | CounterDecrement | Barrier | InterfaceThis | InterfaceTable => self.memory(id, inst),
            TexelLoad | TexelStore | Sample | SampleLevel | SampleGrad | Gather | LevelOfDetail | Status
            | FullyMapped | Size | LevelCount | SampleCount | SamplePosition => self.texture(id, inst),
            _ if is_double(inst.ty) || args.iter().any(|&arg| is_double(function.def(arg).ty)) => self.double(id, inst),
            _ => self.arithmetic(id, inst),
        }
    }

    fn flow(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let args = self.function.args(inst);
        match inst.op {
            Op::If => {
                let (test, condition) = self.condition(args[0]);
                self.s.open(id, test, &[condition]);
            }
            Op::Switch if inst.hint() == Hint::InterfaceCall => {
                let interface = self.interface_call(id)?;
                self.s.open(id, Test::default(), &[interface]);
            }
            Op::Switch => self.s.open(id, Test::default(), &[self.s.plain(args[0])]),
            Op::Block | Op::Loop => self.s.open(id, Test::default(), &[]),
            _ if self.s.flow(id) => {}
            _ => return Err(self.lacks(inst)),
        }
        Ok(())
    }

    /// A boolean as an operand that is tested against zero, which makes a comparison with zero needless.
    pub fn condition(&self, mut value: ir::Operand) -> (Test, Operand) {
        let mut test = Test::default();
        while let Some([inner]) = self.function.match_op(value, Op::Not) {
            (value, test) = (inner, test.inverse());
        }
        for (op, test) in [(Op::INe, test), (Op::IEq, test.inverse())] {
            if let Some([inner, zero]) = self.function.match_op(value, op)
                && self.function.constant_splat(zero) == Some(0)
            {
                return (test, self.s.plain(inner));
            }
        }
        (test, self.s.plain(value))
    }

    pub fn push(&mut self, operation: Operation, traits: Traits, operands: &[Operand]) -> &mut Inst<Operation> {
        let results = operation.opcode.destination_count() as u8;
        let inst = self.s.push(Inst::new(Action::Target(operation), traits, results, operands));
        inst.precise = self.flags.contains(Flags::PRECISE);
        inst
    }

    pub fn effect(&mut self, operation: impl Into<Operation>, operands: &[Operand]) {
        self.push(operation.into(), Traits::EFFECT | Traits::TEMP_ONLY, operands);
    }

    /// Adds an index to a register: `base` plus a value, which may be left out.
    pub fn index(&mut self, mut operand: Operand, base: u32, value: ir::Operand) -> Operand {
        let Some(value) = value.get().map(|value| self.function.lane_source(value)) else {
            return indexed(operand, base);
        };
        if let Some(offset) = self.function.constant_u32(value) {
            return indexed(operand, base.wrapping_add(offset));
        }
        let split = self.function.match_op(value, Op::IAdd).and_then(|[rest, offset]| {
            Some((rest, self.function.constant_u32(offset).filter(|&offset| offset < 1 << 16)?))
        });
        let (value, offset) = split.unwrap_or((value, 0));
        operand.relative[usize::from(Extras::of(&operand).index_count)] = Some(self.s.slot(self.s.plain(value)));
        indexed(operand, base.wrapping_add(offset))
    }

    #[cold]
    pub fn lacks(&self, inst: &ir::Inst) -> Diagnostic {
        Diagnostic::unsupported(format!(
            "{} has no instruction for `{}` on {}",
            self.shader.version,
            inst.op.name(),
            inst.ty
        ))
    }
}
