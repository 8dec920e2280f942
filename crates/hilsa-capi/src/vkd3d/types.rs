//! The structures of `vkd3d_shader.h` that describe a compilation. Enumerations are plain numbers, since C may pass any.

use crate::ffi;
pub use crate::ffi::Text;
use std::ffi::{c_char, c_int, c_void};

/// A pointer and the count that follows it.
#[repr(C)]
pub struct List<T> {
    pub start: *const T,
    pub count: u32,
}

impl<T> List<T> {
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: a `List` exists only inside a structure that the caller has promised is valid.
        unsafe { ffi::slice(self.start, self.count as usize) }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Code {
    pub code: *const u8,
    pub size: usize,
}

impl Code {
    pub const EMPTY: Code = Code { code: std::ptr::null(), size: 0 };

    /// A copy for the caller to free.
    pub fn give(bytes: &[u8]) -> Self {
        Self { code: ffi::give(bytes), size: bytes.len() }
    }

    pub fn as_slice(&self) -> &[u8] {
        // SAFETY: a `Code` comes from `give`, or from a caller who has promised that it is valid.
        unsafe { ffi::slice(self.code, self.size) }
    }
}

/// How every chained structure starts.
#[repr(C)]
pub struct Link {
    pub kind: u32,
    pub next: *mut Link,
}

/// A structure that starts with a [`Link`] of this kind.
pub trait Chained {
    const KIND: u32;
}

macro_rules! chained {
    ($($kind:literal => $name:ident { $($field:ident: $ty:ty,)* })*) => {$(
        #[repr(C)]
        pub struct $name {
            pub link: $crate::vkd3d::types::Link,
            $(pub $field: $ty,)*
        }

        impl $crate::vkd3d::types::Chained for $name {
            const KIND: u32 = $kind;
        }
    )*};
}

pub(super) use chained;

chained! {
    0 => CompileInfo {
        source: Code,
        source_type: u32,
        target_type: u32,
        options: *const CompileOption,
        option_count: u32,
        log_level: u32,
        source_name: Text,
    }
    1 => InterfaceInfo {
        bindings: List<ResourceBinding>,
        push_constant_buffers: List<PushConstantBuffer>,
        combined_samplers: List<CombinedResourceSampler>,
        uav_counters: List<UavCounterBinding>,
    }
    3 => DomainShaderInfo {
        output_primitive: u32,
        partitioning: u32,
    }
    4 => SpirvTargetInfo {
        entry_point: Text,
        environment: u32,
        extensions: List<u32>,
        parameters: *const Parameter<u32>,
        parameter_count: u32,
        dual_source_blending: u8,
        output_swizzles: List<u32>,
    }
    5 => TransformFeedbackInfo {
        elements: List<TransformFeedbackElement>,
        buffer_strides: List<u32>,
    }
    6 => HlslSourceInfo {
        entry_point: Text,
        secondary_code: Code,
        profile: Text,
    }
    7 => PreprocessInfo {
        macros: List<Macro>,
        open_include: Option<OpenInclude>,
        close_include: Option<CloseInclude>,
        include_context: *mut c_void,
    }
    8 => DescriptorOffsetInfo {
        table_offset: u32,
        table_count: u32,
        binding_offsets: *const DescriptorOffset,
        uav_counter_offsets: *const DescriptorOffset,
    }
    10 => VaryingMapInfo {
        varyings: List<[u32; 3]>,
    }
    12 => ParameterInfo {
        parameters: List<Parameter<WideValue>>,
    }
}

impl CompileInfo {
    /// The first structure of a kind in the chain.
    pub fn find_raw<T: Chained>(&self) -> Option<*mut T> {
        // SAFETY: the caller has promised that each link is null or starts a valid structure.
        let links = std::iter::successors(Some(self.link.next), |&link| Some(unsafe { link.as_ref() }?.next));
        // SAFETY: as above.
        links
            .into_iter()
            .find(|&link| unsafe { link.as_ref() }.is_some_and(|it| it.kind == T::KIND))
            .map(|link| link.cast())
    }

    pub fn find<T: Chained>(&self) -> Option<&T> {
        // SAFETY: a link's kind says which structure it starts.
        self.find_raw().map(|found: *mut T| unsafe { &*found })
    }

    /// The last value given for an option.
    pub fn option(&self, name: u32) -> Option<u32> {
        // SAFETY: the caller has promised that the structure is valid.
        let options = unsafe { ffi::slice(self.options, self.option_count as usize) };
        options.iter().rfind(|option| option.name == name).map(|option| option.value)
    }
}

pub mod source {
    pub const DXBC: u32 = 1;
    pub const HLSL: u32 = 2;
    pub const D3DBC: u32 = 3;
    pub const DXIL: u32 = 4;
    pub const EFFECT: u32 = 5;
}

pub mod target {
    pub const SPIRV: u32 = 1;
    pub const SPIRV_TEXT: u32 = 2;
    pub const LISTING: u32 = 3;
    pub const D3DBC: u32 = 4;
    pub const DXBC: u32 = 5;
    pub const GLSL: u32 = 6;
    pub const EFFECT: u32 = 7;
}

pub mod option {
    pub const STRIP_DEBUG: u32 = 1;
    pub const BUFFER_UAV: u32 = 2;
    pub const FORMATTING: u32 = 3;
    pub const API_VERSION: u32 = 4;
    pub const TYPED_UAV: u32 = 5;
    pub const WRITE_TESS_GEOM_POINT_SIZE: u32 = 6;
    pub const PACK_MATRIX_ORDER: u32 = 7;
    pub const BACKWARD_COMPATIBILITY: u32 = 8;
    pub const FRAGMENT_COORDINATE_ORIGIN: u32 = 9;
    pub const FEATURE: u32 = 10;
    pub const CHILD_EFFECT: u32 = 11;
    pub const WARN_IMPLICIT_TRUNCATION: u32 = 12;
}

#[repr(C)]
pub struct CompileOption {
    pub name: u32,
    pub value: u32,
}

#[repr(C)]
pub struct Macro {
    pub name: Text,
    pub value: Text,
}

pub type OpenInclude = unsafe extern "C" fn(*const c_char, bool, *const u8, *mut c_void, *mut Code) -> c_int;
pub type CloseInclude = unsafe extern "C" fn(*const Code, *mut c_void);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorBinding {
    pub set: u32,
    pub binding: u32,
    pub count: u32,
}

#[repr(C)]
pub struct ResourceBinding {
    pub descriptor_type: u32,
    pub space: u32,
    pub register: u32,
    pub visibility: u32,
    pub flags: u32,
    pub binding: DescriptorBinding,
}

#[repr(C)]
pub struct CombinedResourceSampler {
    pub resource_space: u32,
    pub resource_index: u32,
    pub sampler_space: u32,
    pub sampler_index: u32,
    pub visibility: u32,
    pub flags: u32,
    pub binding: DescriptorBinding,
}

#[repr(C)]
pub struct UavCounterBinding {
    pub space: u32,
    pub register: u32,
    pub visibility: u32,
    pub binding: DescriptorBinding,
    pub offset: u32,
}

#[repr(C)]
pub struct PushConstantBuffer {
    pub space: u32,
    pub register: u32,
    pub visibility: u32,
    pub offset: u32,
    pub size: u32,
}

#[repr(C)]
pub struct DescriptorOffset {
    pub static_offset: u32,
    pub dynamic_offset_index: u32,
}

#[repr(C)]
pub struct TransformFeedbackElement {
    pub stream: u32,
    pub semantic: Text,
    pub semantic_index: u32,
    pub first_component: u8,
    pub component_count: u8,
    pub output_slot: u8,
}

/// `value` is a constant, a specialisation constant's id, or a buffer's set, binding and offset.
#[repr(C)]
pub struct Parameter<V> {
    pub name: u32,
    pub kind: u32,
    pub data_type: u32,
    pub value: V,
}

#[repr(C)]
pub struct WideValue {
    pub words: [u32; 4],
    aligned_as_pointer: [*const c_void; 0],
}
