//! Values that the pipeline supplies, and that the caller says where to find.

/// Where a value that the shader needs comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameter<T> {
    Constant(T),
    /// Specialisation constants numbered from `id`, one for each 32-bit word of the value.
    Specialization {
        id: u32,
        default: T,
    },
    /// A place in a uniform buffer, `offset` bytes in.
    Buffer {
        set: u32,
        binding: u32,
        offset: u32,
    },
}

impl<T> Parameter<T> {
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
    const LANES: usize;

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
