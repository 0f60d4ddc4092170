//! What an intrinsic asks of the kernel that uses it.

use crate::Arch;

/// The declaration of one instruction. The link step reads it from the GPU build's constants, and the
/// simulator is handed it when the instruction runs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Intrinsic {
    /// The instruction's name, for errors.
    pub name: &'static str,
    /// The oldest architecture that has it.
    pub arch: Arch,
    /// The oldest version of the PTX ISA that has it: 78 for 7.8.
    pub ptx: u32,
    /// What must run around the body of a kernel that holds it.
    pub needs: Needs,
}

/// A set of things that a kernel must do before, within or after its body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Needs(pub u32);

impl Needs {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// Before: each mbarrier is initialised. A declaration of one asks for this, and no instruction.
    pub const BARRIERS: Self = Self(1);
    /// Before: TMA sees the initialised mbarriers.
    pub const BULK_LOADS: Self = Self(1 << 1);
    /// After: each thread waits for its `cp.async` copies.
    pub const COPIES: Self = Self(1 << 2);
    /// After: each thread waits until its bulk stores have read their sources.
    pub const BULK_STORES: Self = Self(1 << 3);
    /// After: the thread that started the last phase of a barrier that counts its own loads waits for it.
    pub const COUNTED_LOADS: Self = Self(1 << 4);
    /// Before: every block of the cluster has started. After: no block ends until all have returned.
    pub const PEERS: Self = Self(1 << 5);
    /// Within: threads read shared memory, so a proxy fence goes before TMA overwrites it.
    pub const SHARED_READS: Self = Self(1 << 6);
    /// Within: threads may store to a peer, so a proxy fence covers the whole cluster's shared memory.
    pub const PEER_CELLS: Self = Self(1 << 7);
    /// Before: the launch is cooperative, so every block of the grid is resident.
    pub const WHOLE_GRID: Self = Self(1 << 8);
    /// Before: each thread waits for the grids ahead in the stream. The link step adds it for `early_start`.
    pub const EARLIER_GRIDS: Self = Self(1 << 9);

    /// All that is in either set.
    #[inline(always)]
    #[must_use]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any of `other` is in this set.
    #[inline(always)]
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
