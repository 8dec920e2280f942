//! Choosing arithmetic instructions.

use hilsa_formats::d3d9::{File, Modifier, Opcode, Register};

use super::forms::Form;
use super::graph::{Graph, Id, Node};
use super::{ALPHA, ALPHA_MASK, Base, COLOR_MASK, OUTPUT, Phase, Read, Step, Value, cannot};
use crate::Result;
use crate::d3d9::encode::Registers;
use crate::d3d9::{Profile, limits};

/// Several times what fits, so that the message can say by how much a shader is too long.
const MOST_STEPS: u32 = 96;

/// The number that each component must hold: some of the first three, or the alpha.
pub(super) type Want = [Option<Id>; 4];

pub(super) fn color(lanes: &[Id]) -> Want {
    std::array::from_fn(|lane| lanes.get(lane).copied().filter(|_| lane != ALPHA))
}

pub(super) fn alpha(id: Id) -> Want {
    [None, None, None, Some(id)]
}

fn lanes(want: Want) -> impl Iterator<Item = (usize, Id)> {
    want.into_iter().enumerate().filter_map(|(lane, id)| Some((lane, id?)))
}

fn only_number(want: Want) -> Option<Id> {
    let first = lanes(want).next()?.1;
    lanes(want).all(|(_, id)| id == first).then_some(first)
}

/// Lanes that one instruction can give, with the form of each.
type Group = Vec<(usize, Id, Form)>;

fn wanted(group: &[(usize, Id, Form)], pick: impl Fn(Id, &Form) -> Id) -> Want {
    let mut want = [None; 4];
    group.iter().for_each(|(lane, id, form)| want[*lane] = Some(pick(*id, form)));
    want
}

pub(super) struct Selector<'a> {
    pub graph: Graph,
    pub registers: &'a Registers,
    pub profile: &'a Profile,
    pub phases: Vec<Phase>,
    pub values: Vec<Value>,
    /// What can be read now, and where.
    pub known: Vec<(Want, Base)>,
    /// Before `ps_1_4`, what `cnd` last found in the alpha of `r0`.
    condition: Option<(Id, usize)>,
    /// How many nodes the graph had before selection added its own.
    original_nodes: usize,
    requests: u32,
}

impl<'a> Selector<'a> {
    pub fn new(graph: Graph, registers: &'a Registers, profile: &'a Profile) -> Self {
        let (phases, values, known, original_nodes) =
            (vec![Phase::default()], Vec::new(), Vec::new(), graph.nodes.len());
        Self { graph, registers, profile, phases, values, known, condition: None, original_nodes, requests: 0 }
    }

    /// `early` are colours to compute in a phase before the last.
    pub fn select(&mut self, early: &[Want]) -> Result {
        if self.profile.has_phases() { self.first_phase(early) } else { self.stages() }?;
        let [red, green, blue, opacity] = self.graph.color.map(|id| id.unwrap_or_else(|| self.graph.literal(0.0)));
        self.compute(color(&[red, green, blue]), Some(OUTPUT))?;
        self.compute(alpha(opacity), Some(OUTPUT)).map(drop)
    }

    /// The colours that were computed here and that a first phase could have computed.
    pub fn movable_colors(&self) -> Vec<Want> {
        let is_late = self.graph.derived_from(|node| self.is_late(node));
        let is_leaf = |id: Id| matches!(self.graph.nodes[id], Node::Input(..) | Node::Uniform(..) | Node::Texel(..));
        let is_movable = |&want: &Want| {
            lanes(want).all(|(lane, id)| lane != ALPHA && id < self.original_nodes && !is_late[id] && !is_leaf(id))
        };
        self.known.iter().map(|known| known.0).filter(|want| self.profile.has_phases() && is_movable(want)).collect()
    }

    pub fn new_value(&mut self, is_alpha: bool, register: Option<Register>) -> usize {
        self.values.push(Value { is_alpha, register });
        self.values.len() - 1
    }

    pub fn phase(&mut self) -> &mut Phase {
        let last = self.phases.len() - 1;
        &mut self.phases[last]
    }

    /// A plain source, without arithmetic.
    fn find(&mut self, want: Want) -> Result<Option<Read>> {
        let literals = want.map(|id| self.graph.number(id?).filter(|value| value.abs() <= 1.0).map(f32::to_bits));
        if literals.iter().flatten().count() == lanes(want).count() {
            return Ok(Some(Read::new(Base::Literal(literals))));
        }
        for (_, id) in lanes(want) {
            if !self.known.iter().any(|known| known.0.contains(&Some(id))) {
                self.load(id)?;
            }
        }
        let in_place = self.known.iter().find(|(held, _)| lanes(want).all(|(lane, id)| held[lane] == Some(id)));
        let can_spread = |lane: usize| lane == ALPHA || self.profile.has_phases() || lane == 2 && want[ALPHA].is_some();
        let spread = |&(held, base): &(Want, Base)| {
            let lane =
                (0..4).find(|&lane| held[lane] == only_number(want) && held[lane].is_some() && can_spread(lane))?;
            Some(Read { swizzle: [lane as u8; 4], ..Read::new(base) })
        };
        Ok(in_place.map(|known| Read::new(known.1)).or_else(|| self.known.iter().find_map(spread)))
    }

    pub fn source(&mut self, want: Want) -> Result<Read> {
        self.requests += 1;
        limits::at_most(5608, self.requests / 4, MOST_STEPS, "instructions", self.profile)?;
        if let Some(read) = self.find(want)? {
            return Ok(read);
        }
        let modifiers = want.map(|id| self.graph.modifier(id?, self.profile));
        if let Some(&(modifier, _)) = modifiers.iter().flatten().next()
            && lanes(want).all(|(lane, _)| modifiers[lane].is_some_and(|it| it.0 == modifier))
        {
            return Ok(Read { modifier, ..self.source(modifiers.map(|it| Some(it?.1)))? });
        }
        // One number goes through the alpha pipe, which works beside the other. That has no `dp3`.
        if let Some(id) = only_number(want).filter(|_| want[ALPHA].is_some() || lanes(want).count() > 1) {
            let is_dot = self.form(ALPHA, id)?.head.opcode == Opcode::Dp3;
            let value = self.compute(if is_dot { color(&[id; 3]) } else { alpha(id) }, None)?;
            let lane = if is_dot { want[ALPHA].map(|_| 2) } else { want[ALPHA].is_none().then_some(ALPHA as u8) };
            return Ok(Read { swizzle: lane.map_or([0, 1, 2, 3], |lane| [lane; 4]), ..Read::new(Base::Value(value)) });
        }
        Ok(Read::new(Base::Value(self.compute(want, None)?)))
    }

    /// How to get a number into a lane.
    fn form(&mut self, lane: usize, id: Id) -> Result<Form> {
        let mut want = [None; 4];
        want[lane] = Some(id);
        if self.find(want)?.is_some() {
            return Ok(Form::new(Opcode::Mov, &[id]));
        }
        // Before `ps_1_4`, only a dot product takes a component out of its place.
        if let Some(held) = self.known.iter().map(|known| known.0).find(|held| held.contains(&Some(id))) {
            let place = held.iter().position(|&it| it == Some(id));
            let unit = [0, 1, 2].map(|lane| self.graph.literal(f32::from(u8::from(Some(lane) == place))));
            // `Id::MAX` stands for a lane that does not matter.
            return Ok(Form::new(Opcode::Dp3, &[[0, 1, 2].map(|lane| held[lane].unwrap_or(Id::MAX)), unit].concat()));
        }
        let known = &self.known;
        let is_ready = |id| known.iter().any(|known| known.0.contains(&Some(id)));
        self.graph
            .form(id, self.profile, &is_ready)
            .ok_or_else(|| cannot(self.profile, "divide, or scale by a constant beyond those of its result modifiers"))
    }

    fn groups(&mut self, want: Want) -> Result<Vec<Group>> {
        let mut groups: Vec<Group> = Vec::new();
        // The `dp3` that spreads a component also fills the lane that the component came from.
        let spread = match only_number(want) {
            Some(id) if self.find(want)?.is_none() => {
                let forms = lanes(want).map(|(lane, _)| self.form(lane, id)).collect::<Result<Vec<_>>>()?;
                forms.into_iter().find(|form| form.head.opcode == Opcode::Dp3)
            }
            _ => None,
        };
        'lanes: for (lane, id) in lanes(want) {
            let form = spread.clone().map_or_else(|| self.form(lane, id), Ok)?;
            for group in groups.iter_mut().filter(|group| group[0].2.head == form.head) {
                let mut both = wanted(group, |id, _| id);
                both[lane] = Some(id);
                let modifier = |id| self.graph.modifier(id, self.profile).map(|it| it.0);
                let joins = match form.head.opcode {
                    _ if form.is_copy() && modifier(id).is_some() && modifier(id) == modifier(group[0].1) => true,
                    _ if form.is_copy() => self.find(both)?.is_some(),
                    Opcode::Dp3 => group[0].1 == id,
                    Opcode::Cnd => self.profile.has_phases() || group[0].2.sources[0] == form.sources[0],
                    _ => true,
                };
                if joins {
                    group.push((lane, id, form));
                    continue 'lanes;
                }
            }
            groups.push(vec![(lane, id, form)]);
        }
        Ok(groups)
    }

    /// A new value that holds `want`.
    pub fn compute(&mut self, want: Want, register: Option<Register>) -> Result<usize> {
        let (mut steps, is_alpha) = (Vec::new(), want[ALPHA].is_some());
        let groups = self.groups(want)?;
        if let Some(step) = if groups.len() > 1 { self.linear(want)? } else { None } {
            steps.push(step);
        } else if groups.len() > 1 && !self.profile.has_phases() {
            let first = wanted(&groups[0], |id, _| id);
            let rest = std::array::from_fn(|lane| want[lane].filter(|_| first[lane].is_none()));
            let weights = color(&first.map(|id| self.graph.literal(f32::from(u8::from(id.is_some())))));
            let reads = [weights, first, rest].into_iter().map(|want| self.source(want)).collect::<Result<_>>()?;
            steps.push(Step::new(Opcode::Lrp, Vec::new(), COLOR_MASK, reads));
        } else {
            for group in &groups {
                steps.push(self.step(group)?);
            }
            // No component is left unwritten, which the runtime would refuse to see read.
            let others = steps[1..].iter().fold(0, |mask, step| mask | step.mask);
            steps[0].mask = if is_alpha { ALPHA_MASK } else { COLOR_MASK & !others };
        }
        let value = self.new_value(is_alpha, register);
        for step in steps {
            self.push(Step { results: vec![value], ..step });
        }
        self.known.extend(register.is_none().then_some((want, Base::Value(value))));
        Ok(value)
    }

    /// One `mad`, for lanes that differ only in their literals.
    fn linear(&mut self, want: Want) -> Result<Option<Step>> {
        let parts = want.map(|id| Some(self.graph.linear(id?)));
        let varying = parts.map(|part| part?.0);
        if varying == want || self.groups(varying)?.len() != 1 {
            return Ok(None);
        }
        let wants = [varying, parts.map(|part| Some(part?.1)), parts.map(|part| Some(part?.2))];
        let reads = wants.into_iter().map(|want| self.source(want)).collect::<Result<_>>()?;
        Ok(Some(Step::new(Opcode::Mad, Vec::new(), COLOR_MASK, reads)))
    }

    fn step(&mut self, group: &Group) -> Result<Step> {
        let (lane, id, Form { head, sources }) = &group[0];
        let mask = group.iter().fold(0, |mask, (lane, ..)| mask | 1 << lane);
        let mut reads = Vec::new();
        match head.opcode {
            Opcode::Dp3 if *lane == ALPHA => {
                return Ok(Step::new(Opcode::Mov, Vec::new(), mask, vec![self.source(alpha(*id))?]));
            }
            Opcode::Dp3 => {
                for vector in sources.chunks(3) {
                    reads.push(self.source(color(vector).map(|id| id.filter(|&id| id != Id::MAX)))?);
                }
            }
            opcode => {
                let tests_r0 = opcode == Opcode::Cnd && !self.profile.has_phases();
                for place in usize::from(tests_r0)..sources.len() {
                    reads.push(self.source(wanted(group, |_, form| form.sources[place]))?);
                }
                if opcode == Opcode::Lrp && !matches!(reads[0].modifier, Modifier::None | Modifier::Complement) {
                    reads[0] = Read::new(Base::Value(self.compute(wanted(group, |_, form| form.sources[0]), None)?));
                }
                if tests_r0 {
                    let known = self.condition.filter(|it| it.0 == sources[0]).map(|it| it.1);
                    let value = known.map_or_else(|| self.compute(alpha(sources[0]), Some(OUTPUT)), Ok)?;
                    self.condition = Some((sources[0], value));
                    reads.insert(0, Read { swizzle: [ALPHA as u8; 4], ..Read::new(Base::Value(value)) });
                }
            }
        }
        Ok(Step { shift: head.shift, saturate: head.saturate, ..Step::new(head.opcode, Vec::new(), mask, reads) })
    }

    /// An instruction reads at most two constant registers.
    fn push(&mut self, mut step: Step) {
        let is_distinct = |place: usize| step.reads[..place].iter().all(|read| read.base != step.reads[place].base);
        if (0..step.reads.len()).filter(|&place| step.reads[place].is_constant() && is_distinct(place)).count() > 2 {
            let is_alpha = step.mask == ALPHA_MASK;
            let (value, mask) = (self.new_value(is_alpha, None), if is_alpha { ALPHA_MASK } else { COLOR_MASK });
            let constant = std::mem::replace(&mut step.reads[2], Read::new(Base::Value(value)));
            self.phase().arithmetic.push(Step::new(Opcode::Mov, vec![value], mask, vec![constant]));
        }
        self.phase().arithmetic.push(step);
    }

    /// Notes where the register that a number starts in can be read, if it starts in one.
    fn load(&mut self, id: Id) -> Result {
        let (register, node): (_, Box<dyn Fn(u8) -> Node>) = match self.graph.nodes[id] {
            Node::Input(register, _) if register.file == File::Input => {
                (register, Box::new(move |lane| Node::Input(register, lane)))
            }
            Node::Uniform(key, _) => {
                let register = Register::new(File::Constant, self.registers.uniforms[&(File::Constant, key)] as u16);
                (register, Box::new(move |lane| Node::Uniform(key, lane)))
            }
            Node::Input(register, lane) => return self.load_coordinate(register, lane),
            Node::Texel(sample, _) => return self.load_texel(sample),
            _ => return Ok(()),
        };
        self.note(&node, [Base::Register(register); 2]);
        Ok(())
    }

    /// Notes where the colour and the alpha of four numbers are.
    pub fn note(&mut self, node: &dyn Fn(u8) -> Node, [rgb, a]: [Base; 2]) {
        let lanes = [0, 1, 2, 3].map(|lane| self.graph.intern(node(lane)));
        self.known.extend([(color(&lanes), rgb), (alpha(lanes[ALPHA]), a)]);
    }
}
