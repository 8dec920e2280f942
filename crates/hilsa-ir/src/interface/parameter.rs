//! Values that the pipeline supplies, and that the caller says where to find.
#![warn(missing_docs)]

/// Where a value that the shader needs comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameter<T> {
    /// Known now.
    Constant(T),
    /// Specialisation constants numbered from `id`, one for each 32-bit word of the value.
    Specialization {
        /// Its `SpecId`.
        id: u32,
        /// Its value unless the pipeline gives another.
        default: T,
    },
    /// A place in a uniform buffer, `offset` bytes in.
    Buffer {
        /// The descriptor set of the uniform buffer.
        set: u32,
        /// The binding within the set.
        binding: u32,
        /// In bytes, from the buffer's start.
        offset: u32,
    },
}

impl<T> Parameter<T> {
    /// The same source of a value, for another type.
    pub fn map<U>(&self, convert: impl FnOnce(&T) -> U) -> Parameter<U> {
        match *self {
            Self::Constant(ref value) => Parameter::Constant(convert(value)),
            Self::Specialization { id, ref default } => Parameter::Specialization { id, default: convert(default) },
            Self::Buffer { set, binding, offset } => Parameter::Buffer { set, binding, offset },
        }
    }
}

/// One float or four.
pub trait Floats {
    /// How many floats it has.
    const LANES: usize;

    /// Its floats, filled up to four.
    fn padded(&self) -> [f32; 4];
}

impl Floats for f32 {
    const LANES: usize = 1;

    fn padded(&self) -> [f32; 4] {
        [*self, 0.0, 0.0, 0.0]
    }
}

impl Floats for [f32; 4] {
    const LANES: usize = 4;

    fn padded(&self) -> [f32; 4] {
        *self
    }
}
