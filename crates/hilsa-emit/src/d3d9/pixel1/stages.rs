//! Choosing texture instructions.
//!
//! Before `ps_1_4` each stage has one coordinate, one sampler and one register, and a dependent read is one of a few
//! fixed formulas. `ps_1_4` reads into the register with the sampler's number, at coordinates from an earlier phase.

use hilsa_formats::d3d9::{File, Modifier, Opcode, Register};
use hilsa_ir::{CompactSort, Interface};

use super::graph::{Graph, Id, Node};
use super::select::{Selector, Want, color};
use super::{Base, COLOR_MASK, Phase, Read, Step, cannot};
use crate::Result;
use crate::d3d9::{Profile, constant_table};

const WHOLE: u8 = 15;
/// Reads w in place of z.
const XYW: [u8; 4] = [0, 1, 3, 3];

/// The instructions for one read, at consecutive stages.
struct Formula {
    opcodes: &'static [Opcode],
    /// The first stage, if the formula reads its coordinate.
    first: Option<u16>,
    /// The earlier sample that it reads.
    source: Option<(usize, Modifier)>,
}

impl Graph {
    /// The sample whose lanes these are, all under one modifier, and which lanes.
    fn texel(&self, ids: &[Id], profile: &Profile) -> Option<((usize, Modifier), Vec<u8>)> {
        let lane = |&id: &Id| {
            let (modifier, id) = self.modifier(id, profile).unwrap_or((Modifier::None, id));
            if let Node::Texel(sample, lane) = self.nodes[id] { Some(((sample, modifier), lane)) } else { None }
        };
        let (sources, lanes): (Vec<_>, Vec<_>) = ids.iter().map(lane).collect::<Option<_>>()?;
        sources.iter().all(|&source| source == sources[0]).then_some((sources[0], lanes))
    }

    /// The coordinate and the sample whose dot product this is.
    fn row(&self, id: Id, profile: &Profile) -> Option<(u16, (usize, Modifier))> {
        let Node::Dot(a, b) = self.nodes[id] else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(row, vector)| {
            let (source, lanes) = self.texel(&vector, profile)?;
            (lanes == [0, 1, 2] && matches!(source.1, Modifier::None | Modifier::Sign))
                .then_some((self.coordinate(&row)?.number, source))
        })
    }

    fn formula(&self, address: &[Id], profile: &Profile) -> Option<Formula> {
        use Opcode::*;
        let is_later = profile.version.minor >= 2;
        if let Some(register) = self.coordinate(address) {
            return Some(Formula { opcodes: &[Tex], first: Some(register.number), source: None });
        }
        if let Some((source @ (_, Modifier::None), lanes)) = self.texel(address, profile) {
            let opcodes: &[Opcode] = match lanes[..] {
                [3] | [3, 0] => &[TexReg2Ar],
                [1] | [1, 2] => &[TexReg2Gb],
                [0] | [0, 1] | [0, 1, 2] if is_later => &[TexReg2Rgb],
                _ => return None,
            };
            return Some(Formula { opcodes, first: None, source: Some(source) });
        }
        let (first, source) = self.row(address[0], profile)?;
        (first..).zip(address).all(|(stage, &id)| self.row(id, profile) == Some((stage, source))).then_some(())?;
        let opcodes: &[Opcode] = match address.len() {
            1 if is_later => &[TexDp3Tex],
            2 => &[TexM3x2Pad, TexM3x2Tex],
            3 => &[TexM3x3Pad, TexM3x3Pad, TexM3x3Tex],
            _ => return None,
        };
        Some(Formula { opcodes, first: Some(first), source: Some(source) })
    }

    /// The coordinate whose x and y are divided by its own w, and how `ps_1_4` reads that.
    fn projection(&self, address: &[Id]) -> Option<Read> {
        let quotient = |id: Id| {
            let Node::Multiply(a, b) = self.nodes[id] else { return None };
            [(a, b), (b, a)].into_iter().find_map(|(dividend, inverse)| match self.nodes[inverse] {
                Node::Reciprocal(divisor) => Some((dividend, self.nodes[divisor])),
                _ => None,
            })
        };
        let [(x, divisor), (y, other)] = [quotient(*address.first()?)?, quotient(*address.get(1)?)?];
        let register =
            self.coordinate(&[x, y]).filter(|&it| address.len() == 2 && [divisor, other] == [Node::Input(it, 3); 2])?;
        Some(Read { base: Base::Register(register), swizzle: XYW, modifier: Modifier::DivideByW })
    }

    fn independent_address(&self, address: &[Id]) -> Option<Read> {
        self.coordinate(address)
            .map(|register| Read::new(Base::Register(register)))
            .or_else(|| self.projection(address))
    }
}

fn no_formula(profile: &Profile) -> hilsa_ir::diagnostic::Diagnostic {
    cannot(profile, "compute these texture coordinates")
}

/// Gives each sampler the stage that its read needs.
pub(super) fn pin_samplers(graph: &mut Graph, interface: &Interface, profile: &Profile) -> Result {
    let formulas: Option<Vec<_>> = graph.samples.iter().map(|sample| graph.formula(&sample.address, profile)).collect();
    let formulas = formulas.ok_or_else(|| no_formula(profile))?;
    let declared = |node: &Node| {
        if let Node::Input(Register { file: File::Texture, number, .. }, _) = *node { Some(number) } else { None }
    };
    let mut taken: Vec<u16> = graph.nodes.iter().filter_map(declared).collect();
    for (sample, formula) in graph.samples.iter().zip(formulas) {
        let after = formula.source.and_then(|(source, _)| graph.samplers[graph.samples[source].sampler].register);
        let sampler = &mut graph.samplers[sample.sampler];
        let named = constant_table::named_register(interface, sampler);
        let free = || named.or((after.map_or(0, |it| it + 1)..).find(|stage| !taken.contains(stage)));
        let stage = formula.first.map(|first| first + formula.opcodes.len() as u16 - 1).or_else(free).unwrap_or(0);
        if sampler.register.replace(stage).is_some() || named.is_some_and(|named| named != stage) {
            return Err(cannot(profile, "use a sampler but once, and with the texture coordinate of its own number"));
        }
        if after.is_some_and(|after| after >= formula.first.unwrap_or(stage)) {
            return Err(cannot(profile, "read a texture at coordinates from a later stage"));
        }
        taken.push(stage);
    }
    Ok(())
}

impl Selector<'_> {
    /// A texture instruction that writes all of a register.
    fn texture(&mut self, opcode: Opcode, register: Register, reads: Vec<Read>) -> Result<[Base; 2]> {
        let results = [false, true].map(|is_alpha| self.new_value(is_alpha, Some(register)));
        let values = &self.values;
        let stage = |step: &Step| step.results.first().and_then(|&value| values[value].register).map(|it| it.number);
        let last = self.phases.len() - 1;
        let textures = &mut self.phases[last].textures;
        if textures.iter().any(|step| stage(step) == Some(register.number)) {
            return Err(cannot(self.profile, &format!("use texture stage {} for two things at once", register.number)));
        }
        textures.push(Step::new(opcode, results.to_vec(), WHOLE, reads));
        if !self.profile.has_phases() {
            textures.compact_sort_by_key(stage);
        }
        Ok(results.map(Base::Value))
    }

    fn sampler_of(&self, sample: usize) -> u16 {
        self.registers.samplers[self.graph.samples[sample].sampler] as u16
    }

    /// Before `ps_1_4`: every read, and every `texkill`.
    pub fn stages(&mut self) -> Result {
        for sample in 0..self.graph.samples.len() {
            let formula = self.graph.formula(&self.graph.samples[sample].address, self.profile);
            let Formula { opcodes, source, .. } = formula.ok_or_else(|| no_formula(self.profile))?;
            let read = |(source, modifier)| Read {
                modifier,
                ..Read::new(Base::Register(Register::new(File::Texture, self.sampler_of(source))))
            };
            let reads: Vec<_> = source.map(read).into_iter().collect();
            for (&opcode, stage) in opcodes.iter().zip(self.sampler_of(sample) + 1 - opcodes.len() as u16..) {
                let halves = self.texture(opcode, Register::new(File::Texture, stage), reads.clone())?;
                if stage == self.sampler_of(sample) {
                    self.note(&|lane| Node::Texel(sample, lane), halves);
                }
            }
        }
        for tested in self.graph.clips.clone() {
            let register = self.graph.coordinate(&tested).filter(|_| tested.len() == 3);
            let register = register
                .ok_or_else(|| cannot(self.profile, "clip by anything but x, y and z of a texture coordinate"))?;
            self.texture(Opcode::TexKill, register, Vec::new())?;
        }
        Ok(())
    }

    /// Whether only the last phase of `ps_1_4` can read it.
    pub fn is_late(&self, node: Node) -> bool {
        match node {
            Node::Input(register, _) => register.file == File::Input,
            Node::Texel(sample, _) => self.graph.independent_address(&self.graph.samples[sample].address).is_none(),
            _ => false,
        }
    }

    /// In `ps_1_4`: computes what the last phase's texture instructions read, and starts that phase.
    pub fn first_phase(&mut self, early: &[Want]) -> Result {
        let is_late = self.graph.derived_from(|node| self.is_late(node));
        let addresses = self.graph.samples.iter().enumerate().map(|(sample, it)| (Some(sample), it.address.clone()));
        let clips = self.graph.clips.iter().map(|tested| (None, tested.iter().copied().cycle().take(3).collect()));
        let mut reads = Vec::new();
        for (sample, lanes) in addresses.chain(clips).collect::<Vec<(_, Vec<Id>)>>() {
            let read = match self.graph.independent_address(&lanes) {
                Some(_) if sample.is_some() => continue,
                Some(read) => read,
                None if lanes.iter().any(|&id| is_late[id]) => {
                    return Err(cannot(
                        self.profile,
                        "sample or clip by a vertex colour or the result of a dependent read",
                    ));
                }
                None => {
                    let read = self.source(color(&lanes))?;
                    let is_plain = matches!(read.base, Base::Value(_)) && read == Read::new(read.base);
                    if is_plain { read } else { Read::new(Base::Value(self.compute(color(&lanes), None)?)) }
                }
            };
            reads.push((sample, read));
        }
        early.iter().try_for_each(|&want| self.source(want).map(drop))?;
        if !self.values.is_empty() {
            // No alpha outlives a phase, and what was read is read again.
            let reread: Vec<_> = self.phase().textures.iter().flat_map(|step| step.results.clone()).collect();
            let is_kept =
                |base| !matches!(base, Base::Value(value) if self.values[value].is_alpha || reread.contains(&value));
            self.known.retain(|known| is_kept(known.1));
            self.phases.push(Phase::default());
        }
        // A `texkill` writes nothing, so it goes first and frees its register.
        reads.compact_sort_by_key(|read| read.0);
        for (sample, read) in reads {
            match sample {
                Some(sample) => self.sample(sample, read)?,
                None => self.phase().textures.push(Step::new(Opcode::TexKill, Vec::new(), WHOLE, vec![read])),
            }
        }
        Ok(())
    }

    fn sample(&mut self, sample: usize, address: Read) -> Result {
        let halves = self.texture(Opcode::Tex, Register::new(File::Temp, self.sampler_of(sample)), vec![address])?;
        self.note(&|lane| Node::Texel(sample, lane), halves);
        Ok(())
    }

    pub fn load_texel(&mut self, sample: usize) -> Result {
        let address = self.graph.independent_address(&self.graph.samples[sample].address);
        self.sample(sample, address.ok_or_else(|| no_formula(self.profile))?)
    }

    pub fn load_coordinate(&mut self, register: Register, lane: u8) -> Result {
        let swizzle = if lane == 3 { XYW } else { [0, 1, 2, 2] };
        let lanes = swizzle.map(|lane| self.graph.intern(Node::Input(register, lane)));
        let base = if self.profile.has_phases() {
            let (value, read) = (self.new_value(false, None), Read { swizzle, ..Read::new(Base::Register(register)) });
            self.phase().textures.push(Step::new(Opcode::TexCoord, vec![value], COLOR_MASK, vec![read]));
            Base::Value(value)
        } else if lane == 3 {
            return Err(cannot(self.profile, "read the w of a texture coordinate"));
        } else {
            self.texture(Opcode::TexCoord, register, Vec::new())?[0]
        };
        self.known.push((color(&lanes), base));
        Ok(())
    }
}
