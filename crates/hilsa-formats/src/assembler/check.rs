//! Checks a shader model 4 or 5 program against its profile and its own declarations.

use crate::sm4::{Components, File, Instruction, Opcode, Operand, ProgramType, Version, control};
use rustc_hash::FxHashMap;

const MOST_NESTING: usize = 64;
const MOST_TEMPORARIES: u32 = 4096;

/// Why an instruction is refused.
type Verdict = Result<(), String>;

/// Checks a program's instructions one by one, in order.
pub(super) struct Checker {
    version: Version,
    /// The `if`, `else`, `loop` and `switch` blocks that are open, outermost first.
    open: Vec<Opcode>,
    temporaries: u32,
    /// Each declared register, by file and number, with an output's mask or a constant buffer's number of rows.
    declared: FxHashMap<(File, u32), u32>,
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Checker {
    pub fn new(version: Version) -> Self {
        Self { version, open: Vec::new(), temporaries: 0, declared: FxHashMap::default() }
    }

    pub fn instruction(&mut self, inst: &Instruction) -> Verdict {
        let (opcode, version) = (inst.opcode, self.version);
        let is_in_profile =
            (version.major, version.minor) >= least_model(opcode, version.program) && suits(inst, version.program);
        require(is_in_profile, || format!("{version} has no `{}`", opcode.name()))?;
        self.flow(opcode)?;
        if opcode.is_declaration() {
            return self.declare(inst);
        }
        for (place, operand) in inst.operands.iter().enumerate() {
            self.operand(operand, place < opcode.destination_count())?;
            operand.relative.iter().flatten().try_for_each(|index| self.operand(&index.operand(), false))?;
        }
        Ok(())
    }

    /// Checks that no block is open where the program, a subroutine or a hull shader's phase ends.
    pub fn end(&self) -> Verdict {
        self.open.last().map_or(Ok(()), |opener| Err(format!("an earlier `{}` is not closed", opener.name())))
    }

    fn flow(&mut self, opcode: Opcode) -> Verdict {
        use Opcode::*;
        let innermost = self.open.last().copied();
        let is_placed = match opcode {
            Else => innermost == Some(If),
            EndIf => matches!(innermost, Some(If | Else)),
            EndLoop => innermost == Some(Loop),
            Case | Default | EndSwitch => innermost == Some(Switch),
            Break | BreakC => self.open.contains(&Loop) || self.open.contains(&Switch),
            Continue | ContinueC => self.open.contains(&Loop),
            Label | HsControlPointPhase | HsForkPhase | HsJoinPhase => return self.end(),
            _ => true,
        };
        require(is_placed, || format!("this `{}` matches nothing that is open", opcode.name()))?;
        if matches!(opcode, Else | EndIf | EndLoop | EndSwitch) {
            self.open.pop();
        }
        if matches!(opcode, If | Else | Loop | Switch) {
            self.open.push(opcode);
        }
        require(self.open.len() <= MOST_NESTING, || format!("flow control nests at most {MOST_NESTING} deep"))
    }

    fn declare(&mut self, inst: &Instruction) -> Verdict {
        let word = inst.words.first().copied().unwrap_or(0);
        match (inst.opcode, inst.operands.first()) {
            (Opcode::HsControlPointPhase | Opcode::HsForkPhase | Opcode::HsJoinPhase, _) => self.temporaries = 0,
            (Opcode::DclTemps, _) => self.temporaries = word,
            (Opcode::DclIndexableTemp, _) => _ = self.declared.insert((File::IndexableTemp, word), 0),
            (Opcode::DclInterface, _) => _ = self.declared.insert((File::Interface, word), 0),
            (Opcode::CustomData, _) if inst.is_custom(control::IMMEDIATE_CONSTANT_BUFFER) => {
                self.declared.insert((File::ImmediateConstantBuffer, 0), 0);
            }
            (Opcode::CustomData | Opcode::DclIndexRange, _) | (_, None) => {}
            (_, Some(operand)) => {
                let (number, file) = (operand.values[number_index(operand).unwrap_or(3)], operand.file);
                let most = register_count(file, self.version);
                require(number < most, || format!("{} has only {most} `{}` registers", self.version, file.name()))?;
                *self.declared.entry((file, number)).or_default() |= match file {
                    File::ConstantBuffer if self.version.has_ranges() => word,
                    File::ConstantBuffer => operand.values[1],
                    _ => operand.components.mask().into(),
                };
            }
        }
        require(self.temporaries <= MOST_TEMPORARIES, || format!("there are at most {MOST_TEMPORARIES} temporaries"))
    }

    fn operand(&self, operand: &Operand, is_written: bool) -> Verdict {
        use File::*;
        let (file, index) = (operand.file, number_index(operand));
        let number = index.map_or(0, |index| operand.values[index]);
        let name = || format!("`{}{}`", file.name(), index.map(|_| number.to_string()).unwrap_or_default());
        let is_read_only = matches!(file, Input | ConstantBuffer | ImmediateConstantBuffer | Resource | Sampler);
        require(!is_written || !is_read_only && !operand.is_immediate(), || format!("{} cannot be written", name()))?;
        require(is_written || file != Output, || format!("{} cannot be read", name()))?;
        let is_indexed = index.is_some_and(|index| operand.relative[index].is_some());
        match file {
            Temp => {
                require(number < self.temporaries, || format!("{} is past `dcl_temps {}`", name(), self.temporaries))
            }
            Immediate32 | Immediate64 | Null | Rasterizer | Label | This | FunctionBody | FunctionTable => Ok(()),
            _ if is_indexed => Ok(()),
            _ => {
                let &extent =
                    self.declared.get(&(file, number)).ok_or_else(|| format!("{} is not declared", name()))?;
                let last = usize::from(operand.index_count.max(1)) - 1;
                match (file, operand.components) {
                    (Output, Components::Mask(mask)) => require(u32::from(mask) & !extent == 0, || {
                        format!("not all of these components of {} are declared", name())
                    }),
                    // A buffer that is declared with 0 rows may have any number.
                    (ConstantBuffer, _) if extent != 0 && operand.relative[last].is_none() => {
                        require(operand.values[last] < extent, || format!("{} has only {extent} rows", name()))
                    }
                    _ => Ok(()),
                }
            }
        }
    }
}

/// Which of an operand's indices is its register's number. An input's may come after a vertex.
fn number_index(operand: &Operand) -> Option<usize> {
    let last = usize::from(operand.index_count).checked_sub(1)?;
    match operand.file {
        File::ImmediateConstantBuffer => None,
        File::Input | File::InputControlPoint | File::OutputControlPoint => Some(last),
        _ => Some(0),
    }
}

fn register_count(file: File, version: Version) -> u32 {
    match file {
        File::Output if version.program == ProgramType::Pixel => 8,
        File::Input | File::Output => 32,
        _ if version.has_ranges() => u32::MAX,
        // HLSL has 14 constant buffers. The next is for a class instance or the driver, but assembly can declare it.
        File::ConstantBuffer => 15,
        File::Sampler => 16,
        File::Resource => 128,
        File::Uav => 64,
        _ => u32::MAX,
    }
}

fn least_model(opcode: Opcode, program: ProgramType) -> (u8, u8) {
    use Opcode::*;
    match opcode {
        DclResourceRaw | DclResourceStructured | LdRaw | LdStructured | BufInfo | Abort | DebugBreak => (4, 0),
        DclThreadGroup | DclUavRaw | DclUavStructured | DclSharedStructured | StoreRaw | StoreStructured | Sync
            if program == ProgramType::Compute =>
        {
            (4, 0)
        }
        _ if opcode >= HsDecls => (5, 0),
        _ if opcode >= Lod => (4, 1),
        _ => (4, 0),
    }
}

/// Whether a stage has an instruction.
fn suits(inst: &Instruction, program: ProgramType) -> bool {
    use {Opcode::*, ProgramType::*};
    match inst.opcode {
        Sample | SampleB | SampleC | SampleClS | SampleBClS | SampleCClS | Lod | Discard | DerivRtx | DerivRty
        | DerivRtxCoarse | DerivRtyCoarse | DerivRtxFine | DerivRtyFine | EvalSnapped | EvalSampleIndex
        | EvalCentroid | DclInputPs | DclInputPsSgv | DclInputPsSiv => program == Pixel,
        Emit | Cut | EmitThenCut | EmitStream | CutStream | EmitThenCutStream | DclStream | DclOutputTopology
        | DclInputPrimitive | DclMaxOutputVertices | DclGsInstances => program == Geometry,
        HsDecls
        | HsControlPointPhase
        | HsForkPhase
        | HsJoinPhase
        | DclOutputControlPoints
        | DclTessPartitioning
        | DclTessOutput
        | DclMaxTessFactor
        | DclForkInstances
        | DclJoinInstances => program == Hull,
        DclInputControlPoints | DclTessDomain => matches!(program, Hull | Domain),
        DclThreadGroup | DclSharedRaw | DclSharedStructured => program == Compute,
        Sync if inst.has(control::SYNC_SHARED | control::SYNC_THREADS) => program == Compute,
        DclOutput | DclOutputSgv | DclOutputSiv => program != Compute,
        _ => true,
    }
}
