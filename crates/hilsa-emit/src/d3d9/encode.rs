//! The machine form as instructions of the token stream. What allocation has made illegal is mended here, with spare
//! temporaries.

use hilsa_formats::d3d9::{self, Destination, File, Instruction, Modifier, Opcode, Program, Register, Source};
use hilsa_ir::{Interface, InterpolationPoint};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

use super::literals::{Literals, Wanted, swizzle_for};
use super::select::{Code, FIRST_TABLE, NO_BUFFER, Operation};
use super::{Profile, limits};
use crate::Result;
use crate::vec4::{self, Action, Inst, Jump, Operand, Test, Traits, lanes_of};

/// Where the uniforms and samplers are.
#[derive(Default)]
pub(super) struct Registers {
    /// By file and the first three values of an operand: row, buffer and, for booleans and integers, lane.
    pub uniforms: FxHashMap<(File, [u32; 3]), u32>,
    pub samplers: Vec<u32>,
    /// The float and the integer registers that definitions must leave alone.
    pub taken: [Vec<bool>; 2],
}

/// The file and key of an operand that names a uniform.
pub(super) fn uniform_key(operand: &Operand) -> Option<(File, [u32; 3])> {
    let (vec4::File::Input(code) | vec4::File::Memory(code)) = operand.file else { return None };
    let [row, buffer, lane, _] = operand.values;
    match File::from_code(code.into())? {
        File::Constant if (FIRST_TABLE..NO_BUFFER).contains(&buffer) => None,
        File::Constant => Some((File::Constant, [row, buffer, 0])),
        File::Integer if buffer == NO_BUFFER => None,
        file => matches!(file, File::Integer | File::Boolean).then_some((file, [row, buffer, lane])),
    }
}

/// A source, with only the places of its swizzle that matter.
#[derive(Clone, Copy)]
enum Read {
    Register(Register, Wanted<u8>, Modifier),
    Literal(Wanted<u32>),
}

impl Read {
    fn within(self, mask: u8) -> Self {
        fn keep<T: Copy>(wanted: Wanted<T>, mask: u8) -> Wanted<T> {
            std::array::from_fn(|place| wanted[place].filter(|_| mask >> place & 1 != 0))
        }
        match self {
            Self::Register(register, wanted, modifier) => Self::Register(register, keep(wanted, mask), modifier),
            Self::Literal(wanted) => Self::Literal(keep(wanted, mask)),
        }
    }

    fn negated(self) -> Self {
        use Modifier::*;
        match self {
            Self::Literal(words) => Self::Literal(words.map(|word| Some(word? ^ 1 << 31))),
            Self::Register(register, wanted, modifier) => {
                let pairs = [(None, Negate), (Negate, None), (Absolute, NegateAbsolute), (NegateAbsolute, Absolute)];
                Self::Register(
                    register,
                    wanted,
                    pairs.into_iter().find(|it| it.0 == modifier).map_or(modifier, |it| it.1),
                )
            }
        }
    }

    fn places(self) -> u8 {
        let present = match self {
            Self::Register(_, wanted, _) => wanted.map(|it| it.is_some()),
            Self::Literal(wanted) => wanted.map(|it| it.is_some()),
        };
        (0..4).filter(|&place| present[place]).fold(0, |mask, place| mask | 1 << place)
    }

    /// The components that it reads of `register`.
    fn components_of(self, register: Register) -> u8 {
        match self {
            Self::Register(own, wanted, _) if own == register => {
                wanted.iter().flatten().fold(0, |mask, lane| mask | 1 << lane)
            }
            _ => 0,
        }
    }
}

struct Encoder<'a> {
    profile: &'a Profile,
    registers: &'a Registers,
    code: Vec<Instruction>,
    literals: Literals,
    /// The float registers that literals must leave alone, and the first register of each table.
    taken: Vec<bool>,
    tables: Vec<u32>,
    /// The constant register of each register of literals. Those that `#pragma def` promises come first.
    defined: Vec<u32>,
    /// The integer register of each known count.
    counts: BTreeMap<u32, u32>,
    /// The components of each input that are read.
    reads: FxHashMap<Register, u8>,
    /// The first spare temporary, how many the instruction in hand has taken, and the most that any has.
    spares: [u32; 3],
}

pub(super) fn encode(interface: &Interface, code: &Code, registers: &Registers, profile: &Profile) -> Result<Program> {
    let (counts, reads) = Default::default();
    let promised = interface.promised_constants.iter();
    let (defined, held) =
        promised.map(|&(register, values)| (u32::from(register), values.map(|it| Some(it.to_bits())))).unzip();
    let literals = Literals { registers: held };
    let mut taken = registers.taken[0].clone();
    let tables = code.tables.iter().map(|rows| take_run(&mut taken, rows.len())).collect();
    let mut encoder = Encoder {
        profile,
        registers,
        code: Vec::new(),
        literals,
        taken,
        tables,
        defined,
        counts,
        reads,
        spares: [code.temps, 0, 0],
    };
    for inst in &code.program.insts {
        let first = encoder.code.len();
        encoder.instruction(inst);
        encoder.code[first..].iter_mut().for_each(|encoded| encoded.tag = inst.span.to_bits());
    }
    let names = |inst: &Instruction, file, most: u32| {
        let registers = inst.sources.iter().map(|it| it.register).chain(inst.destination.map(|it| it.register));
        registers.into_iter().any(|it| it.file == file && u32::from(it.number) >= most)
    };
    // The instruction at fault is the first that needs a register that the profile lacks.
    let blame = |file, most| {
        let code = &encoder.code;
        move |error| limits::blame_first(error, code, |inst| names(inst, file, most))
    };
    let constants = encoder.taken.len() as u32;
    limits::at_most(4507, constants, profile.constants, "constant registers", profile)
        .map_err(blame(File::Constant, profile.constants))?;
    limits::at_most(4507, encoder.counts.values().max().map_or(0, |last| last + 1), 16, "integer registers", profile)
        .map_err(blame(File::Integer, 16))?;
    limits::at_most(limits::TEMPORARIES, code.temps + encoder.spares[2], profile.temps, "temporary registers", profile)
        .map_err(blame(File::Temp, profile.temps))?;
    let mut instructions = encoder.declarations(interface, code);
    instructions.append(&mut encoder.code);
    let program = Program { version: profile.version, instructions };
    limits::check(&program, profile).map(|()| program)
}

/// About how many more instructions one becomes where there are few swizzles.
pub(super) fn extra_instructions(inst: &Inst<Operation>) -> u32 {
    let Some(leader) = inst.leader() else { return 0 };
    let is_legal = |source: &Operand, mask: u8| {
        let (swizzle, mask) =
            (source.swizzle(Some(leader)), if source.follows { mask } else { (1 << source.count()) - 1 });
        let wanted = std::array::from_fn(|place| Some(swizzle[place]).filter(|_| mask >> place & 1 != 0));
        source.file == vec4::File::Literal || swizzle_for(wanted, false).is_some()
    };
    let (mut rest, mut parts) = (leader.mask(), 0);
    while rest != 0 {
        let suits = |&part: &u8| part & !rest == 0 && inst.sources().iter().all(|it| !it.follows || is_legal(it, part));
        rest &= !if suits(&rest) {
            rest
        } else {
            (1..16).filter(suits).max_by_key(|part| part.count_ones()).unwrap_or(rest)
        };
        parts += 1;
    }
    let staged = inst.sources().iter().filter(|source| !source.follows && !is_legal(source, 15));
    parts.max(1) - 1 + 2 * staged.count() as u32
}

fn constant(number: u32) -> Register {
    Register::new(File::CONSTANTS[number as usize / 2048 % 4], (number % 2048) as u16)
}

/// The first register from `first` on that is not taken.
pub(super) fn next_free(taken: &[bool], first: u32) -> u32 {
    (first..).find(|&number| taken.get(number as usize) != Some(&true)).unwrap_or(first)
}

/// Takes the first `count` free registers in a row, and gives the first.
fn take_run(taken: &mut Vec<bool>, count: usize) -> u32 {
    let first = (0..).find(|&first| !taken.iter().skip(first).take(count).any(|&it| it)).unwrap_or(0);
    super::constant_table::take(taken, first, count);
    first as u32
}

impl Encoder<'_> {
    fn declarations(&self, interface: &Interface, code: &Code) -> Vec<Instruction> {
        let whole = |register| Destination::new(register, 15);
        let floats = self.literals.registers.iter().zip(&self.defined).skip(interface.promised_constants.len());
        let mut out: Vec<Instruction> = floats
            .map(|(words, &number)| {
                Instruction::with_words(Opcode::Def, whole(constant(number)), &words.map(|it| it.unwrap_or(0)))
            })
            .collect();
        for (rows, &first) in code.tables.iter().zip(&self.tables) {
            out.extend(
                (first..)
                    .zip(rows)
                    .map(|(number, row)| Instruction::with_words(Opcode::Def, whole(constant(number)), row)),
            );
        }
        let counts =
            self.counts.iter().map(|(&count, &number)| (count, whole(Register::new(File::Integer, number as u16))));
        out.extend(counts.map(|(count, register)| Instruction::with_words(Opcode::DefI, register, &[count, 0, 0, 0])));

        let mut inputs = BTreeMap::new();
        for (place, element) in
            code.varyings.inputs.iter().zip(&interface.inputs).filter_map(|(place, element)| Some(((*place)?, element)))
        {
            let Some(&read) = self.reads.get(&place.register) else { continue };
            let is_face = place.register == Register::new(File::Misc, 1);
            let mask = match place.register.file {
                // Its components are declared from x on, without gaps.
                File::Texture => u8::MAX >> read.leading_zeros(),
                File::Input if !self.profile.is_model_3() => 15,
                _ if self.profile.is_pixel() && !is_face => read,
                _ => 15,
            };
            let centroid = element.interpolation_point == InterpolationPoint::Centroid && self.profile.is_pixel();
            let partial_precision = element.min_precision && self.profile.is_pixel() && !self.profile.is_level9();
            let to = Destination { centroid, partial_precision, ..Destination::new(place.register, mask) };
            let usage = if self.profile.is_pixel() && !self.profile.is_model_3() {
                (d3d9::Usage::Position, 0)
            } else {
                place.usage
            };
            inputs
                .insert((place.register.file, place.register.number), Instruction::declare_usage(to, usage.0, usage.1));
        }
        out.extend(inputs.into_values());
        let mut samplers = BTreeMap::<u32, _>::new();
        samplers.extend(self.registers.samplers.iter().copied().zip(code.samplers.iter().map(|it| it.kind)));
        out.extend(samplers.into_iter().map(|(number, kind)| Instruction::declare_sampler(number as u16, kind)));
        for place in code
            .varyings
            .outputs
            .iter()
            .flatten()
            .filter(|it| it.register.file == File::Output && self.profile.is_model_3())
        {
            let writes =
                self.code.iter().filter_map(|inst| inst.destination).filter(|to| to.register == place.register);
            let is_whole = matches!(place.usage, (d3d9::Usage::Position | d3d9::Usage::PointSize, 0));
            let mask = if is_whole { 15 } else { writes.fold(0, |mask, to| mask | to.mask) };
            out.push(Instruction::declare_usage(Destination::new(place.register, mask), place.usage.0, place.usage.1));
        }
        out
    }

    fn register(&mut self, operand: &Operand) -> Register {
        let (vec4::File::Input(code) | vec4::File::Memory(code) | vec4::File::Output(code)) = operand.file else {
            return Register::new(File::Temp, operand.values[0] as u16);
        };
        let (file, number) = (File::from_code(code.into()).unwrap_or(File::Temp), operand.values[0]);
        let number = match (uniform_key(operand), file) {
            (key, File::Constant) => {
                let relative =
                    matches!(operand.file, vec4::File::Memory(_)).then_some((File::ADDRESS, operand.values[2] as u8));
                let in_table = || self.tables[(operand.values[1] - FIRST_TABLE) as usize].saturating_add(number);
                return Register {
                    relative,
                    ..constant(key.map_or_else(in_table, |key| self.registers.uniforms[&key]))
                };
            }
            (Some(key), _) => self.registers.uniforms[&key],
            (None, File::Sampler) => self.registers.samplers[number as usize],
            (None, File::Integer) => {
                let next = next_free(&self.registers.taken[1], self.counts.values().max().map_or(0, |last| last + 1));
                *self.counts.entry(number).or_insert(next)
            }
            _ => number,
        };
        Register::new(file, number as u16)
    }

    fn read(&mut self, operand: &Operand, leader: Option<&Operand>) -> Read {
        let swizzle = operand.swizzle(leader);
        let places = match leader {
            Some(leader) if operand.follows => leader.mask(),
            _ if operand.count() == 1 => 15,
            _ => (1 << operand.count()) - 1,
        };
        let read = if operand.file == vec4::File::Literal {
            let signed =
                |word: u32| (if operand.absolute { word & !(1 << 31) } else { word }) ^ u32::from(operand.negate) << 31;
            Read::Literal(swizzle.map(|lane| Some(signed(operand.values[usize::from(lane)]))))
        } else {
            let modifiers = [[Modifier::None, Modifier::Negate], [Modifier::Absolute, Modifier::NegateAbsolute]];
            let (register, modifier) =
                (self.register(operand), modifiers[usize::from(operand.absolute)][usize::from(operand.negate)]);
            let is_whole = matches!(register.file, File::Integer | File::Boolean);
            Read::Register(register, if is_whole { Source::IDENTITY } else { swizzle }.map(Some), modifier)
        };
        read.within(places)
    }

    fn plain(&mut self, opcode: Opcode) {
        self.code.push(Instruction::new(opcode, None, &[]));
    }

    fn instruction(&mut self, inst: &Inst<Operation>) {
        self.spares[1] = 0;
        // Fog and point size are written whole, from one number.
        let is_scalar = |it: &&Operand| it.file == vec4::File::Output(File::Rasterizer as u8) && it.values[0] != 0;
        let leader = inst.leader().filter(|leader| !is_scalar(leader));
        let reads: Vec<Read> = inst.sources().iter().map(|source| self.read(source, leader)).collect();
        let Operation { opcode, controls } = match inst.action {
            Action::Move => Operation { opcode: Opcode::Mov, controls: 0 },
            Action::Target(operation) => operation,
            Action::If(test) => return self.branch(Opcode::IfC, test, reads),
            Action::Else => return self.plain(Opcode::Else),
            Action::EndIf => return self.plain(Opcode::EndIf),
            Action::Loop => Operation { opcode: Opcode::Rep, controls: 0 },
            Action::EndLoop => return self.plain(Opcode::EndRep),
            Action::Jump(Jump::Break, _) if reads.is_empty() => return self.plain(Opcode::Break),
            Action::Jump(Jump::Break, test) => return self.branch(Opcode::BreakC, test, reads),
            // What is left of these stands at the end of its loop or of the shader.
            _ => return,
        };
        let Some(result) = inst.leader() else { return self.emit(opcode, controls, None, reads) };
        let to = Destination {
            saturate: inst.saturate,
            ..Destination::new(self.register(result), leader.map_or(15, Operand::mask))
        };
        // Only `lrp`'s second source and `pow`'s first may be in the result's register.
        let may_share = |place: usize| matches!((opcode, place), (Opcode::Lrp, 1) | (Opcode::Pow, 0));
        let clashes = |(place, read): (usize, &Read)| !may_share(place) && read.components_of(to.register) != 0;
        if inst.traits.contains(Traits::APART) && reads.iter().enumerate().any(clashes) {
            let spare = self.spare();
            if let (Opcode::Lrp, &[weight, end, start]) = (opcode, &reads[..]) {
                let span = Read::Register(spare, Source::IDENTITY.map(Some), Modifier::None).within(to.mask);
                self.emit(Opcode::Add, 0, Some(Destination::new(spare, to.mask)), vec![end, start.negated()]);
                return self.emit(Opcode::Mad, 0, Some(to), vec![weight, span, start]);
            }
            self.emit(opcode, controls, Some(Destination { register: spare, ..to }), reads);
            let back = Read::Register(spare, Source::IDENTITY.map(Some), Modifier::None).within(to.mask);
            return self.emit(Opcode::Mov, 0, Some(Destination::new(to.register, to.mask)), vec![back]);
        }
        if to.register.file == File::Target && !self.profile.is_model_3() {
            let is_plain =
                matches!(reads[0], Read::Register(_, wanted, Modifier::None) if wanted == Source::IDENTITY.map(Some));
            let color = match reads[0] {
                Read::Literal(words) => self.whole_literal(words),
                read if is_plain => read,
                read => self.staged(read),
            };
            return self.emit(opcode, controls, Some(to), vec![color]);
        }
        match self.parts(to, &reads).filter(|_| inst.sources().iter().all(|source| source.follows)) {
            Some(parts) => self.emit_parts(opcode, to, &reads, &parts),
            None => self.emit(opcode, controls, Some(to), reads),
        }
    }

    fn branch(&mut self, opcode: Opcode, test: Test, reads: Vec<Read>) {
        if test.comparison != 0 {
            return self.emit(opcode, if test.inverted { 7 - test.comparison } else { test.comparison }, None, reads);
        }
        self.emit(Opcode::If, 0, None, reads);
        let rest = [
            (test.inverted, Opcode::Else),
            (opcode == Opcode::BreakC, Opcode::Break),
            (opcode == Opcode::BreakC, Opcode::EndIf),
        ];
        rest.into_iter().filter(|step| step.0).for_each(|step| self.plain(step.1));
    }

    fn is_legal(&self, read: Read) -> bool {
        !matches!(read, Read::Register(_, wanted, _) if swizzle_for(wanted, self.profile.has_any_swizzle).is_none())
    }

    /// Masks that together are the destination's, each of which the profile has swizzles for, in an order in which
    /// none overwrites what a later one reads.
    fn parts(&self, to: Destination, reads: &[Read]) -> Option<Vec<u8>> {
        let (mut parts, mut rest) = (Vec::new(), to.mask);
        while rest != 0 {
            let suits = |&part: &u8| {
                let is_safe = |read: &Read| read.within(rest & !part).components_of(to.register) & part == 0;
                part & !rest == 0 && reads.iter().all(|read| self.is_legal(read.within(part)) && is_safe(read))
            };
            let part = if suits(&rest) { rest } else { (1..16).filter(suits).max_by_key(|part| part.count_ones())? };
            parts.push(part);
            rest &= !part;
        }
        Some(parts)
    }

    fn emit_parts(&mut self, opcode: Opcode, to: Destination, reads: &[Read], parts: &[u8]) {
        for &mask in parts {
            self.emit(
                opcode,
                0,
                Some(Destination { mask, ..to }),
                reads.iter().map(|read| read.within(mask)).collect(),
            );
        }
    }

    fn spare(&mut self) -> Register {
        let [first, taken, most] = self.spares;
        self.spares = [first, taken + 1, most.max(taken + 1)];
        Register::new(File::Temp, (first + taken) as u16)
    }

    /// The same values from a spare temporary, in place.
    fn staged(&mut self, read: Read) -> Read {
        let to = Destination::new(self.spare(), read.places());
        let parts = self.parts(to, &[read]).unwrap_or_else(|| lanes_of(to.mask).map(|lane| 1 << lane).collect());
        self.emit_parts(Opcode::Mov, to, &[read], &parts);
        Read::Register(to.register, Source::IDENTITY.map(Some), Modifier::None).within(to.mask)
    }

    fn defined(&mut self, number: usize) -> Register {
        while self.defined.len() <= number {
            self.defined.push(take_run(&mut self.taken, 1));
        }
        constant(self.defined[number])
    }

    /// A register that holds a literal in place.
    fn whole_literal(&mut self, words: Wanted<u32>) -> Read {
        let number = self.literals.whole(words.map(|word| word.unwrap_or(0)));
        Read::Register(self.defined(number), Source::IDENTITY.map(Some), Modifier::None)
    }

    fn emit(&mut self, opcode: Opcode, controls: u8, mut to: Option<Destination>, mut reads: Vec<Read>) {
        let has_any = self.profile.has_any_swizzle;
        for (index, read) in reads.iter_mut().enumerate() {
            *read = match *read {
                Read::Literal(words) if opcode == Opcode::SinCos && index > 0 => self.whole_literal(words),
                read if self.is_legal(read) => read,
                read => self.staged(read),
            };
        }
        let (number, readings) = loop {
            let literals: Vec<_> = reads
                .iter()
                .filter_map(|read| if let Read::Literal(words) = *read { Some(words) } else { None })
                .collect();
            let Some(last) = reads.iter().rposition(|read| matches!(read, Read::Literal(_))) else {
                break Default::default();
            };
            match self.literals.place(&literals, has_any) {
                Some(placed) => break placed,
                None => reads[last] = self.staged(reads[last]),
            }
        };
        let (mut readings, mut sources) = (readings.into_iter(), Vec::new());
        for read in reads {
            sources.push(match read {
                Read::Register(register, wanted, modifier) => {
                    *self.reads.entry(register).or_default() |= read.components_of(register);
                    let is_address =
                        opcode.is_texture() && !self.profile.is_model_3() || register == Register::new(File::Misc, 1);
                    Source {
                        register,
                        swizzle: swizzle_for(wanted, has_any).filter(|_| !is_address).unwrap_or(Source::IDENTITY),
                        modifier,
                    }
                }
                Read::Literal(_) => {
                    let (swizzle, negate) = readings.next().unwrap_or_default();
                    Source {
                        register: self.defined(number),
                        swizzle,
                        modifier: if negate { Modifier::Negate } else { Modifier::None },
                    }
                }
            });
        }
        if opcode == Opcode::TexKill {
            to = sources.pop().map(|tested| Destination::new(tested.register, 15));
        }
        self.code.push(Instruction { controls, ..Instruction::new(opcode, to, &sources) });
    }
}
