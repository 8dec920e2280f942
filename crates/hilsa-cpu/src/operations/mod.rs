//! What the operations on inputs, resources and other lanes mean, one lane at a time.
//!
//! The interpreter runs everything through here, and the JIT whatever it has no vector code for.

pub(crate) mod arithmetic;
mod buffers;
mod inputs;
mod print;
mod textures;
mod waves;

use crate::{ClassInstance, Format, Hit, Inputs, Ray, Register, Sampler, Shape, Texture, Value};
use hilsa_ir::{Constant, Effect, Inst, Interface, Op, Operand, ResourceClass};

#[cfg(feature = "jit")]
pub(crate) use buffers::combine;

/// Gives the values that instructions have made.
pub trait Operands {
    /// Zero for an operand that is left out.
    fn get(&self, operand: Operand, lane: usize) -> Constant;
}

/// One instruction, and the lanes that run it.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The instruction to run.
    pub inst: &'a Inst,
    /// Its operands.
    pub args: &'a [Operand],
    /// Where their values are.
    pub values: &'a dyn Operands,
    /// In rising order.
    pub active: &'a [usize],
}

impl Step<'_> {
    /// One operand's value in one invocation.
    pub fn arg(&self, index: usize, lane: usize) -> Constant {
        self.values.get(self.args[index], lane)
    }

    /// The 32-bit lanes of an operand; zero for one that is left out.
    pub fn words(&self, index: usize, lane: usize) -> [u32; 4] {
        self.arg(index, lane).bits.map(|bits| bits as u32)
    }

    /// The first lane of that, as 32 bits.
    pub fn word(&self, index: usize, lane: usize) -> u32 {
        self.words(index, lane)[0]
    }

    /// Whether the value follows from the operands alone.
    #[inline]
    pub fn is_arithmetic(&self) -> bool {
        let op = self.inst.op;
        op.is_lanewise() && op.effect() == Effect::Pure
            || matches!(op, Op::Compose | Op::Bitcast | Op::Any | Op::All | Op::Dot)
    }

    /// The operands, if the instruction is plain arithmetic.
    #[cfg(feature = "jit")]
    pub(crate) fn arithmetic_operands(&self, lane: usize) -> Option<[Constant; 4]> {
        let arg = |index| if index < self.args.len() { self.arg(index, lane) } else { Constant::zero(self.inst.ty) };
        self.is_arithmetic().then(|| std::array::from_fn(arg))
    }
}

/// How large a bound resource is.
#[derive(Clone, Copy)]
pub enum Extent {
    /// In bytes.
    Buffer(usize),
    /// A texture of this shape.
    Texture(Shape),
}

/// What is bound, and group-shared memory. A method gives `None` for an empty register or out of bounds.
pub trait Storage {
    /// The format and size of what is bound, if anything is.
    fn describe(&self, register: Register) -> Option<(Format, Extent)>;

    /// Reads from a resource, `start` bytes in.
    fn read(&self, register: Register, start: usize, bytes: &mut [u8]) -> Option<()>;

    /// Writes to a resource, `start` bytes in.
    fn write(&mut self, register: Register, start: usize, bytes: &[u8]) -> Option<()>;

    /// Changes a number of four or eight bytes in one step, and gives what it was. The default serves one thread.
    fn update(&mut self, register: Register, start: usize, size: usize, change: &dyn Fn(u64) -> u64) -> Option<u64> {
        let mut old = [0; 8];
        self.read(register, start, &mut old[..size])?;
        self.write(register, start, &change(u64::from_le_bytes(old)).to_le_bytes()[..size])?;
        Some(u64::from_le_bytes(old))
    }

    /// Takes what a `printf` says. By default nothing listens.
    fn print(&mut self, _message: &str) {}

    /// Gives the old value.
    fn add_to_counter(&mut self, register: Register, amount: u32) -> Option<u32>;

    /// A texture that no shader writes, if it lies in memory as a whole. Any other is sampled through `read`.
    fn texture(&self, register: Register) -> Option<&Texture>;

    /// The sampler at a register.
    fn sampler(&self, register: Register) -> Sampler;

    /// The object behind an interface slot.
    fn class_instance(&self, slot: u32) -> ClassInstance;

    /// All that a ray meets in an acceleration structure. `caller` is the lane, and how many rays it has traced before.
    fn hits(&self, _structure: Register, _ray: &Ray, _caller: [usize; 2]) -> Vec<Hit> {
        Vec::new()
    }

    /// Stands for the shaders that `TraceRay` or `CallShader` runs. By default they leave the payload as it is.
    fn call_shader(&mut self, _payload: Register) {}
}

/// A handle's value: its resource's number and 1, above a signed count of registers from that resource's first.
#[derive(Clone, Copy)]
pub(crate) struct Handle<'a> {
    pub declared: &'a hilsa_ir::Resource,
    pub register: Register,
}

impl<'a> Handle<'a> {
    pub const INDEX_BITS: u32 = 21;
    pub const LAST_INDEX: u32 = (1 << (Self::INDEX_BITS - 1)) - 1;
    pub const MOST_RESOURCES: usize = (1 << (32 - Self::INDEX_BITS)) - 1;

    pub fn encode(resource: u32, index: u32) -> u32 {
        (resource + 1) << Self::INDEX_BITS | index & ((1 << Self::INDEX_BITS) - 1)
    }

    pub fn decode(interface: &'a Interface, bits: u32) -> Option<Handle<'a>> {
        let number = (bits >> Self::INDEX_BITS).checked_sub(1)?;
        let declared = interface.resources.get(number as usize)?;
        let index = (bits << (32 - Self::INDEX_BITS)) as i32 >> (32 - Self::INDEX_BITS);
        let register = match declared.class {
            ResourceClass::GroupShared => Register::new(declared.class, number),
            class => Register { class, space: declared.space, index: declared.register.saturating_add_signed(index) },
        };
        Some(Handle { declared, register })
    }
}

/// The result of an operation.
#[derive(Clone, Copy)]
pub enum Answer {
    /// Every implementation gives this value.
    Exact(Value),
    /// Direct3D leaves the value open; this is the one that we give.
    Open(Value),
}

impl Answer {
    const NOTHING: Answer = Answer::Exact([0; 4]);
    const ANYTHING: Answer = Answer::Open([0; 4]);

    fn open_if(is_open: bool, value: Value) -> Answer {
        if is_open { Answer::Open(value) } else { Answer::Exact(value) }
    }
}

/// What the lanes of a batch can reach.
pub(crate) struct BatchContext<'a> {
    pub interface: &'a Interface,
    pub inputs: &'a dyn Inputs,
    pub storage: &'a mut dyn Storage,
    pub is_dropped: &'a dyn Fn(usize) -> bool,
}

impl<'a> BatchContext<'a> {
    /// `None` for an operation that is not one of these.
    pub fn evaluate(&mut self, step: Step, lane: usize) -> Option<Answer> {
        None.or_else(|| self.input_operation(step, lane))
            .or_else(|| self.buffer_operation(step, lane))
            .or_else(|| self.texture_operation(step, lane))
            .or_else(|| self.lane_operation(step, lane))
    }

    fn handle(&self, step: Step, operand: usize, lane: usize) -> Option<Handle<'a>> {
        Handle::decode(self.interface, step.word(operand, lane))
    }
}

pub(crate) fn from_words<const N: usize>(words: [u32; N]) -> Value {
    std::array::from_fn(|lane| words.get(lane).copied().unwrap_or(0).into())
}

pub(crate) fn from_floats<const N: usize>(floats: [f32; N]) -> Value {
    from_words(floats.map(f32::to_bits))
}
