//! Seeded changes to single instructions of DXBC, of the kinds that a faulty compiler makes.

use crate::Result;
use hilsa_formats::container::{self, Container};
use hilsa_formats::sm4::{Components, File, Instruction, Opcode, Program};

/// Instructions that can stand in for one another.
const FAMILIES: &[&[Opcode]] = {
    use Opcode::*;
    &[
        &[Add, Mul, Div, Min, Max],
        &[Eq, Ne, Lt, Ge],
        &[Dp2, Dp3, Dp4],
        &[Exp, Log, Frc, Sqrt, Rsq, RoundNe, RoundNi, RoundPi, RoundZ],
        &[IAdd, And, Or, Xor, IShl, UShr, IMin, IMax],
        &[IEq, INe, ILt, IGe],
        &[ULt, UGe],
    ]
};

pub struct Mutator<'a> {
    container: Container<'a>,
    program: Program,
    random: fastrand::Rng,
}

impl<'a> Mutator<'a> {
    pub fn new(bytes: &'a [u8], seed: &str) -> Result<Self> {
        let container = Container::parse(bytes)?;
        let program = Program::read(container.code().ok_or("a container has no code")?)?;
        let seed = seed.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
        Ok(Self { container, program, random: fastrand::Rng::with_seed(seed) })
    }

    /// What was changed, and the container with the change. `None` if the chosen change does not apply.
    pub fn next_mutant(&mut self) -> Option<(String, Vec<u8>)> {
        let mut program = self.program.clone();
        let has_sources =
            |it: &Instruction| !it.opcode.is_declaration() && it.operands.len() > it.opcode.destination_count();
        let candidates: Vec<_> = program.instructions.iter_mut().filter(|it| has_sources(it)).enumerate().collect();
        let (number, instruction) = self.random.choice(candidates)?;
        let name = instruction.opcode.name();
        let change = (0..16).find_map(|_| mutate(instruction, &mut self.random))?;
        let code = self.container.code()?.tag;
        let chunks = self.container.chunks.iter();
        let chunks = chunks.map(|it| (it.tag, if it.tag == code { program.write() } else { it.data.to_vec() }));
        Some((format!("instruction {number}, `{name}`: {change}"), container::write(&chunks.collect::<Vec<_>>())))
    }
}

fn mutate(instruction: &mut Instruction, random: &mut fastrand::Rng) -> Option<String> {
    let opcode = instruction.opcode;
    let index = random.usize(opcode.destination_count()..instruction.operands.len());
    let operand = &mut instruction.operands[index];
    let is_data = matches!(operand.file, File::Temp | File::Input | File::ConstantBuffer | File::IndexableTemp);
    match (random.u8(..5), operand.components) {
        (0, _) => {
            let family = FAMILIES.iter().find(|family| family.contains(&opcode))?;
            instruction.opcode = *random.choice(*family).filter(|&&other| other != opcode)?;
            Some(format!("became `{}`", instruction.opcode.name()))
        }
        (1, _) if is_data && matches!(opcode, Opcode::Add | Opcode::Mul | Opcode::Mad | Opcode::Div | Opcode::IAdd) => {
            operand.negate ^= true;
            Some(format!("operand {index} negated"))
        }
        (2, Components::Select(lane)) if is_data => {
            operand.components = Components::Select(lane ^ random.u8(1..4));
            Some(format!("operand {index} reads another lane"))
        }
        (2, Components::Swizzle(lanes)) if !operand.is_immediate() => {
            operand.components = Components::Swizzle(lanes ^ random.u8(1..4) << (2 * random.u8(..4)));
            Some(format!("operand {index} has another swizzle"))
        }
        (3, _) if operand.file == File::Immediate32 && opcode != Opcode::Case => {
            let word = &mut operand.values[random.usize(..operand.literal().len().max(1))];
            let float = f32::from_bits(*word);
            *word = match *word {
                // A small integer in place of a float's zero would be a denormal, which devices flush.
                0 if !opcode.name().starts_with(['i', 'u']) => 1f32.to_bits(),
                _ if float.is_normal() => (float * 1.5).to_bits(),
                integer => integer.wrapping_add(4),
            };
            Some(format!("operand {index} is another number"))
        }
        (4, _) if matches!(operand.file, File::Temp | File::ConstantBuffer) => {
            let register = &mut operand.values[usize::from(operand.index_count).checked_sub(1)?];
            *register = register.checked_sub(1)?;
            Some(format!("operand {index} is the register before"))
        }
        _ => None,
    }
}
