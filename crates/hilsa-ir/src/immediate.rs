//! The small enumerations that instructions carry in `imm` and `mask`.

use crate::{Constant, Scalar, Stage, Type};

macro_rules! immediate {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            /// The inverse of `as u32`.
            pub const fn from_imm(imm: u32) -> Self {
                Self::ALL[imm as usize]
            }
        }
    };
}

immediate! {
    /// What the source asked of a region. A hint never changes the result.
    Hint {
        None,
        Flatten,
        Branch,
        Unroll,
        /// `[loop]`: do not unroll.
        Rolled,
        /// A loop that stays, and that the target ends after a bounded number of turns. So it may run needlessly.
        Bounded,
        /// A `Switch` on [`Op::InterfaceTable`](crate::Op), each arm one method body: `fcall` in DXBC.
        InterfaceCall,
        /// Unroll the loop if it is sure to end soon. Of the back ends, only SPIR-V with DXC's interface sees it.
        UnrollIfBounded,
    }
}

immediate! {
    Atomic {
        Add,
        And,
        Or,
        Xor,
        SMin,
        SMax,
        UMin,
        UMax,
        Exchange,
        CompareExchange,
    }
}

immediate! {
    /// How a wave combines its lanes. On floats, `SMin` and `SMax` are the minimum and maximum.
    Reduction {
        Sum,
        Product,
        SMin,
        SMax,
        UMin,
        UMax,
        And,
        Or,
        Xor,
    }
}

impl Reduction {
    /// The value that changes nothing.
    pub fn identity(self, ty: Type) -> Constant {
        let (is_float, ones) = (ty.scalar().is_float(), ty.scalar().ones());
        match self {
            Self::Product if is_float => Constant::float(ty, 1.0),
            Self::SMin | Self::UMin if is_float => Constant::float(ty, f64::INFINITY),
            Self::SMax | Self::UMax if is_float => Constant::float(ty, f64::NEG_INFINITY),
            Self::Product => Constant::splat(ty, 1),
            Self::SMin => Constant::splat(ty, ones >> 1),
            Self::SMax => Constant::splat(ty, !(ones >> 1)),
            Self::UMin | Self::And => Constant::splat(ty, ones),
            Self::Sum | Self::UMax | Self::Or | Self::Xor => Constant::zero(ty),
        }
    }
}

immediate! {
    /// A system value that is read without a signature element.
    Builtin {
        DispatchThreadId,
        GroupId,
        GroupThreadId,
        GroupIndex,
        /// In a pixel shader, use a signature element instead.
        PrimitiveId,
        GsInstanceId,
        OutputControlPointId,
        DomainLocation,
        InputCoverage,
        InnerCoverage,
        /// DXIL's; DXBC has a signature element. Makes the shader run for each sample.
        SampleIndex,
        ViewId,
        WaveLaneIndex,
        WaveLaneCount,
        /// The draw's base vertex, which SPIR-V can read and Direct3D cannot. So it is with `BaseInstance`.
        BaseVertex,
        BaseInstance,
/// Which of the draws of one command this is. Only Vulkan has it, and `DeviceIndex`.
DrawIndex,
DeviceIndex,
    }
}

impl Builtin {
    pub const fn ty(self) -> Type {
        match self {
            Self::DispatchThreadId | Self::GroupId | Self::GroupThreadId => Scalar::U32.vector(3),
            Self::DomainLocation => Scalar::F32.vector(3),
            _ => Type::U32,
        }
    }
}

immediate! {
    /// What a shader can ask about a ray and its hit.
    RayValue {
        LaunchId,
        LaunchSize,
        WorldOrigin,
        WorldDirection,
        ObjectOrigin,
        ObjectDirection,
        ObjectToWorld,
        WorldToObject,
        LeastT,
        T,
        Flags,
        HitKind,
        /// The application's own number for the instance.
        InstanceId,
        InstanceIndex,
        GeometryIndex,
        PrimitiveIndex,
        /// Of queries only, as are the rest.
        HitGroupContribution,
        /// Direct3D's `COMMITTED_STATUS` or `CANDIDATE_TYPE`.
        HitType,
        IsOpaqueBox,
        IsFrontFace,
        Barycentrics,
    }
}

impl RayValue {
    pub const fn ty(self) -> Type {
        match self {
            Self::LaunchId | Self::LaunchSize => Scalar::U32.vector(3),
            Self::WorldOrigin | Self::WorldDirection | Self::ObjectOrigin | Self::ObjectDirection => {
                Scalar::F32.vector(3)
            }
            Self::ObjectToWorld | Self::WorldToObject => Scalar::F32.vector(3),
            Self::LeastT | Self::T => Type::F32,
            Self::IsOpaqueBox | Self::IsFrontFace => Type::BOOL,
            Self::Barycentrics => Scalar::F32.vector(2),
            _ => Type::U32,
        }
    }
}

immediate! {
    QueryStep {
        /// Gives whether there is a candidate.
        Proceed,
        Abort,
        CommitTriangle,
        /// Takes the hit's `t`.
        CommitBox,
    }
}

immediate! {
    /// What a node of a work graph does with its input and its outputs.
    NodeStep {
        /// Gives new records, as does `ThreadRecords`.
        GroupRecords,
        ThreadRecords,
        /// Counts empty records, as does `ThreadIncrement`.
        GroupIncrement,
        ThreadIncrement,
        Complete,
        InputCount,
        FinishSharing,
        IsValid,
        RemainingRecursionLevels,
    }
}

bitflags::bitflags! {
    /// What a barrier waits for and orders. The bits are those of DXIL's `barrier`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Barrier: u32 {
        /// Waits for the group's threads.
        const THREADS = 1;
        /// Orders writable resources across the device.
        const UAV_DEVICE = 2;
        /// Orders writable resources within the group.
        const UAV_GROUP = 4;
        const GROUP_SHARED = 8;
    }
}

impl Barrier {
    /// The `MEMORY_TYPE_FLAG` for writable resources.
    pub const UAV_MEMORY: u32 = 1;

    /// What shader model 6.8's `Barrier` means, given its `MEMORY_TYPE_FLAG`s and `BARRIER_SEMANTIC_FLAG`s.
    pub fn scoped(memory: u32, semantics: u32, stage: Stage) -> Self {
        const GROUP_SHARED_MEMORY: u32 = 2;
        const GROUP_SYNC: u32 = 1;
        const DEVICE_SCOPE: u32 = 4;
        let (has_group, mut barrier) = (stage.has_thread_group(), Self::empty());
        barrier.set(Self::THREADS, semantics & GROUP_SYNC != 0 && has_group);
        barrier.set(Self::GROUP_SHARED, memory & GROUP_SHARED_MEMORY != 0 && has_group);
        if memory & Self::UAV_MEMORY != 0 {
            barrier |= if semantics & DEVICE_SCOPE != 0 || !has_group { Self::UAV_DEVICE } else { Self::UAV_GROUP };
        }
        barrier
    }
}

bitflags::bitflags! {
    /// How an atomic orders other accesses, and for whom. Without any it is relaxed, and seen by the whole device.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Synchronization: u8 {
        /// Later accesses stay after it.
        const ACQUIRE = 1;
        /// Earlier accesses stay before it.
        const RELEASE = 2;
        /// The order applies to writable resources.
        const RESOURCES = 4;
        /// The order applies to group-shared memory.
        const GROUP_SHARED = 8;
        /// Its scope is the thread group.
        const WITHIN_GROUP = 16;
    }
}

impl Synchronization {
    /// The barrier that orders the same memory in the same scope.
    pub fn barrier(self) -> Barrier {
        let resources = if self.contains(Self::WITHIN_GROUP) { Barrier::UAV_GROUP } else { Barrier::UAV_DEVICE };
        let mut barrier = if self.contains(Self::RESOURCES) { resources } else { Barrier::empty() };
        barrier.set(Barrier::GROUP_SHARED, self.contains(Self::GROUP_SHARED));
        barrier
    }
}
