//! A kernel as its source declares it.

use crate::Arch;

/// The link section of the GPU build's [`Kernel`] records.
pub const KERNEL_SECTION: &str = ".cuda_device.kernel";

/// Runs one thread of a kernel, on either backend.
///
/// The argument is what `cuLaunchKernel` takes: one pointer to each slot, aligned for the slot's type.
/// [`Kind`] gives the slots of each parameter.
pub type Entry = unsafe fn(slots: *const *const u8);

/// One instantiation of a kernel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Kernel {
    /// The function's name and generic arguments, such as `scan<f32, 8>`.
    pub name: &'static str,
    /// The name of the generated file that holds this kernel's [`Module`](crate::Module)s.
    pub stem: &'static str,
    /// The source site and instantiation, unique within a crate.
    pub key: &'static str,
    /// What `#[kernel(..)]` says.
    pub settings: Settings,
    /// The parameters, in order.
    pub parameters: &'static [Parameter],
    /// The code.
    pub entry: Entry,
}

/// The arguments of `#[kernel(..)]`, with defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Settings {
    /// Threads of a block on each axis; all zero if the launch chooses.
    pub block: [u32; 3],
    /// Blocks of a cluster on each axis; all one without clusters.
    pub cluster: [u32; 3],
    /// Blocks that must fit on one multiprocessor; zero for no demand.
    pub min_blocks: u32,
    /// The least alignment of the pool; one for no demand.
    pub dynamic_align: u32,
    /// The oldest GPU that runs the kernel.
    pub arch: Arch,
    /// Whether a product and a sum may be rounded as one.
    pub fma: bool,
    /// Whether the grid may start before the one ahead of it has ended, and waits for that itself.
    pub early_start: bool,
}

/// How a parameter travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    /// `T: Param`. One slot with the value, or none if `T` has no bytes.
    Value,
    /// A raw pointer to `T`. One slot with the address.
    Pointer,
    /// `&[T]`. Two `u64` slots: the address, never null and always aligned, and the length.
    Slice,
    /// `DisjointSlice<T>`. The slots of [`Slice`](Self::Slice).
    Disjoint,
    /// `GlobalSlice<T>`. The slots of [`Slice`](Self::Slice).
    Global,
    /// `DynamicSharedArray<T, ALIGN>`. One `u64` slot with the length; [`place_in_pool`] gives the
    /// offset.
    Shared,
    /// `TmaSource` or `TmaTarget`, of elements `T`. One slot with the tensor map.
    Tensor,
    /// `DisjointGrid<T>`. A slot with the address, and one with the three sides as `[u64; 3]`.
    Grid,
}

impl Kind {
    /// Every kind, in the order of their discriminants.
    pub const ALL: &'static [Self] = &[
        Self::Value,
        Self::Pointer,
        Self::Slice,
        Self::Disjoint,
        Self::Global,
        Self::Shared,
        Self::Tensor,
        Self::Grid,
    ];
}

/// One parameter of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Parameter {
    /// The name in the source.
    pub name: &'static str,
    /// How it travels.
    pub kind: Kind,
    /// The size of `T`.
    pub size: usize,
    /// The alignment of `T`; for [`Kind::Shared`], that of the array's storage.
    pub align: usize,
    /// A hash of where the fields of a [`Kind::Value`] lie, or of a [`Kind::Tensor`]'s box; otherwise zero.
    pub fingerprint: u64,
    /// A bit for each of the first 64 bytes of a [`Kind::Value`] that is initialised in every value of `T`.
    pub filled: u64,
}

/// Places `len` elements of `size` bytes at the first multiple of `align` from `used` on.
///
/// Returns the offsets of the start and the end, or `None` on overflow. Host and kernel both lay the
/// [`Kind::Shared`] parameters out with this, in order, from offset zero.
#[inline]
pub fn place_in_pool(used: usize, len: usize, size: usize, align: usize) -> Option<(usize, usize)> {
    let start = used.checked_next_multiple_of(align)?;
    Some((start, start.checked_add(len.checked_mul(size)?)?))
}
