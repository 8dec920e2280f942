//! Slots as instructions of the token stream.

use hilsa_formats::d3d9::{Destination, File, Instruction, Opcode, Program, Register, Source};

use super::allocate::Slot;
use super::{ALPHA, ALPHA_MASK, Base, COLOR_MASK, Step};
use crate::Result;
use crate::d3d9::encode::{Registers, next_free};
use crate::d3d9::{Profile, limits};

type Literal = [Option<u32>; 4];

fn joined(a: Literal, b: Literal) -> Option<Literal> {
    let agree = a.iter().zip(b).all(|(a, b)| a.is_none() || b.is_none() || *a == b);
    agree.then(|| std::array::from_fn(|lane| a[lane].or(b[lane])))
}

pub(super) fn encode(slots: &[Slot], homes: &[Register], registers: &Registers, profile: &Profile) -> Result<Program> {
    let (mut literals, mut code) = (Vec::<(u32, Literal)>::new(), Vec::new());
    for slot in slots {
        let mut literal_at = |place: usize| {
            let parts = slot
                .iter()
                .filter_map(|step| if let Base::Literal(it) = step.reads.get(place)?.base { Some(it) } else { None });
            let literal = parts.fold([None; 4], |all, part| joined(all, part).unwrap_or(all));
            let known = literals.iter().position(|known| joined(known.1, literal).is_some()).unwrap_or_else(|| {
                literals.push((next_free(&registers.taken[0], literals.last().map_or(0, |last| last.0 + 1)), literal));
                literals.len() - 1
            });
            literals[known].1 = joined(literals[known].1, literal).unwrap_or(literal);
            Register::new(File::Constant, literals[known].0 as u16)
        };
        let mut instruction = |step: &&Step| {
            let source = |(place, read): (usize, &super::Read)| {
                let register = match read.base {
                    Base::Value(value) => homes[value],
                    Base::Register(register) => register,
                    Base::Literal(_) => literal_at(place),
                };
                Source { register, swizzle: read.swizzle, modifier: read.modifier }
            };
            let mut sources: Vec<Source> = step.reads.iter().enumerate().map(source).collect();
            // `texkill` names what it tests as its destination.
            let register = step.results.first().map_or_else(|| sources.remove(0).register, |&value| homes[value]);
            let to =
                Destination { shift: step.shift, saturate: step.saturate, ..Destination::new(register, step.mask) };
            Instruction::new(step.opcode, Some(to), &sources)
        };
        match &slot.iter().map(&mut instruction).collect::<Vec<_>>()[..] {
            [] => code.push(Instruction::new(Opcode::Phase, None, &[])),
            [color, alpha] => {
                code.extend(merged(color, alpha).map_or_else(
                    || vec![color.clone(), Instruction { coissue: true, ..alpha.clone() }],
                    |one| vec![one],
                ))
            }
            one => code.extend_from_slice(one),
        }
    }
    limits::at_most(
        4507,
        literals.last().map_or(0, |last| last.0 + 1),
        profile.constants,
        "constant registers",
        profile,
    )?;
    let define = |&(number, words): &(u32, Literal)| {
        let to = Destination::new(Register::new(File::Constant, number as u16), 15);
        Instruction::with_words(Opcode::Def, to, &words.map(|word| word.unwrap_or(0)))
    };
    Ok(Program { version: profile.version, instructions: literals.iter().map(define).chain(code).collect() })
}

/// One instruction that does the work of both pipes.
fn merged(color: &Instruction, alpha: &Instruction) -> Option<Instruction> {
    let to = color.destination.filter(|to| to.mask == COLOR_MASK)?;
    let reads_alike = |(a, b): (&Source, &Source)| {
        (a.register, a.modifier, a.swizzle[ALPHA]) == (b.register, b.modifier, b.swizzle[ALPHA])
    };
    let is_same = color.opcode == alpha.opcode
        && alpha.destination == Some(Destination { mask: ALPHA_MASK, ..to })
        && color.sources.iter().zip(&alpha.sources).all(reads_alike);
    is_same.then(|| Instruction { destination: Some(Destination { mask: 15, ..to }), ..color.clone() })
}
