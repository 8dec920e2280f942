//! Which registers have been declared or written when they are used.

use super::{Verdict, is_declaration, require};
use crate::d3d9::listing::register as spelled;
use crate::d3d9::{Destination, File, Instruction, Opcode, Register, Source, TextureKind, Usage, Version};
use rustc_hash::FxHashMap;

const PS_2_0: Version = Version { is_pixel: true, major: 2, minor: 0 };
const MOST_DEPENDENT_READS: u8 = 3;

#[derive(Default)]
pub(super) struct RegisterChecker {
    /// For each register, a mask of its declared components. `written` has the same form.
    declared: FxHashMap<Register, u8>,
    written: FxHashMap<Register, u8>,
    semantics: Vec<(File, Usage, u8)>,
    flat_samplers: Vec<Register>,
    /// For each component of a temporary, the longest chain of dependent texture reads behind it.
    dependence: FxHashMap<(Register, u8), u8>,
}

fn lanes(mask: u8) -> impl Iterator<Item = u8> {
    (0..4).filter(move |lane| mask >> lane & 1 != 0)
}

fn components(masks: &FxHashMap<Register, u8>, register: Register) -> u8 {
    masks.get(&register).copied().unwrap_or(0)
}

impl RegisterChecker {
    pub fn instruction(&mut self, inst: &Instruction, version: Version) -> Verdict {
        if let Some(to) = inst.destination.filter(|_| is_declaration(inst.opcode)) {
            return self.declare(inst, to, version);
        }
        if inst.opcode == Opcode::Phase {
            // `phase` loses the alpha of every temporary.
            self.written.values_mut().for_each(|mask| *mask &= 7);
        }
        let reads = self.reads(inst, inst.destination.map_or(1, |to| to.mask), version);
        reads.iter().try_for_each(|&(register, mask)| self.read(register, mask, version))?;
        let Some(to) = inst.destination.filter(|_| inst.opcode != Opcode::TexKill) else { return Ok(()) };
        if version == PS_2_0 {
            self.follow_dependence(inst, to)?;
        }
        self.write(to, version)
    }

    fn declare(&mut self, inst: &Instruction, to: Destination, version: Version) -> Verdict {
        let (file, taken) = (to.register.file, self.declared.entry(to.register).or_default());
        let clashes = *taken & if version.major == 3 { to.mask } else { 15 } != 0;
        let may_repeat = inst.opcode != Opcode::Dcl && !version.is_pixel;
        require!(!clashes || may_repeat, "`{}` is already declared", spelled(to.register, version));
        *taken |= to.mask;
        if file == File::Sampler && inst.texture_kind() == Some(TextureKind::Texture2d) {
            self.flat_samplers.push(to.register);
        }
        let has_semantic = matches!(file, File::Input | File::Output) && (!version.is_pixel || version.major == 3);
        if let Some((usage, index)) = inst.usage().filter(|_| has_semantic) {
            require!(!self.semantics.contains(&(file, usage, index)), "`{}{index}` is already declared", usage.name());
            self.semantics.push((file, usage, index));
        }
        Ok(())
    }

    /// Each register that an instruction reads, and the components that it certainly needs for those `written`.
    fn reads(&self, inst: &Instruction, written: u8, version: Version) -> Vec<(Register, u8)> {
        use Opcode::*;
        let needed = |place: usize| match inst.opcode {
            Dp3 | M3x4 | M3x3 | M3x2 | Nrm => 7,
            Dp4 | M4x4 | M4x3 => 15,
            Dp2Add if place < 2 => 3,
            Tex | TexLdl | TexLdd if place == 0 && version.major > 1 => {
                if self.flat_samplers.contains(&inst.sources[1].register) { 3 } else { 7 }
            }
            opcode if opcode.is_texture() => 3,
            Sgn if place > 0 => 0,
            Crs | Lit | Dst => 0,
            _ => written,
        };
        let read = |(place, source): (usize, &Source)| {
            (source.register, lanes(needed(place)).fold(0, |mask, lane| mask | 1 << source.swizzle[usize::from(lane)]))
        };
        let mut reads: Vec<_> = inst.sources.iter().enumerate().map(read).collect();
        if let Some(tested) = inst.destination.filter(|_| inst.opcode == TexKill && !version.has_texture_stages()) {
            reads.push((tested.register, if version.major == 1 { 7 } else { tested.mask }));
        }
        if version.major == 1 && inst.sources.iter().any(|source| source.register.relative.is_some()) {
            reads.push((Register::new(File::ADDRESS, 0), 1));
        }
        reads
    }

    fn read(&self, register: Register, mask: u8, version: Version) -> Verdict {
        let name = spelled(register, version);
        // Later profiles have flow control, and do not check.
        let checks_temporaries = version.major == 1 || version == PS_2_0;
        match register.file {
            File::Temp if !checks_temporaries => {}
            File::Texture if version.model() == (1, 4) => {}
            File::Input if version.is_pixel_1() || register.relative.is_some() => {}
            file if file == File::Temp || file == File::Texture && version.major == 1 => {
                require!(mask & !components(&self.written, register) == 0, "`{name}` is read before it is written");
            }
            File::Input | File::Texture | File::Sampler | File::Misc => {
                let declared = components(&self.declared, register);
                require!(declared != 0, "`{name}` is not declared");
                require!(mask & !declared == 0, "not all of these components of `{name}` are declared");
            }
            _ => {}
        }
        Ok(())
    }

    fn write(&mut self, to: Destination, version: Version) -> Verdict {
        let (name, file) = (spelled(to.register, version), to.register.file);
        if file == File::Output && version.major == 3 && to.register.relative.is_none() {
            require!(
                to.mask & !components(&self.declared, to.register) == 0,
                "these components of `{name}` are not declared"
            );
        }
        let written = self.written.entry(to.register).or_default();
        let is_once_only = version.major == 2 && matches!(file, File::Target | File::Depth);
        require!(!is_once_only || *written == 0, "in {version}, `{name}` is written only once");
        *written |= to.mask;
        Ok(())
    }

    fn follow_dependence(&mut self, inst: &Instruction, to: Destination) -> Verdict {
        let chain = |lane: u8| {
            let reads = self.reads(inst, 1 << lane, PS_2_0).into_iter();
            let sources = reads.flat_map(|(register, mask)| lanes(mask).map(move |lane| (register, lane)));
            let longest = sources.filter_map(|source| self.dependence.get(&source)).max();
            ((to.register, lane), longest.map_or(0, |length| length + u8::from(inst.opcode == Opcode::Tex)))
        };
        let chains: Vec<_> = lanes(to.mask).map(chain).collect();
        let fits = chains.iter().all(|chain| chain.1 <= MOST_DEPENDENT_READS);
        require!(fits, "{PS_2_0} has at most {MOST_DEPENDENT_READS} dependent reads in a row");
        self.dependence.extend(chains);
        Ok(())
    }

    pub fn end(&self, version: Version) -> Verdict {
        let result = match (version.is_pixel, version.major) {
            (true, 1) => File::Temp,
            (true, 2) => File::Target,
            (false, 1) => File::Rasterizer,
            _ => return Ok(()),
        };
        let is_written = |number| components(&self.written, Register::new(File::Target, number)) != 0;
        require!(
            (1..4).all(|number| is_written(number - 1) || !is_written(number)) || version.minor != 0,
            "{version} leaves no gap between the `oC` registers that it writes"
        );
        let result = Register::new(result, 0);
        require!(
            components(&self.written, result) == 15,
            "a shader of {version} writes all of `{}`",
            spelled(result, version)
        );
        Ok(())
    }
}
