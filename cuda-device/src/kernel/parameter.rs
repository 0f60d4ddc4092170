//! The types that a kernel can take: how each is recorded, and how it is received.

use bytemuck::Pod;
use cuda_device_abi::Kind;

use super::{Arguments, Param};
use crate::cells::Cells;
use crate::check::Breach;
use crate::intrinsics::fingerprint::Fingerprint;
use crate::shared::{Dynamic, DynamicSharedArray, DynamicSharedStages, Storage};
use crate::tma::{self, TmaSource, TmaTarget, TmaTile};
use crate::{DisjointGrid, DisjointSlice, GlobalSlice};

/// The strongest alignment of a `.param` that is known to be honoured.
const MAX_PARAM_ALIGN: usize = 128;

/// The type of a kernel's parameter.
///
/// # Safety
///
/// `receive` reads just the slots of `TYPE`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "a buffer's elements are `Pod`, and those of shared memory are `Copy`"
)]
pub unsafe trait Parameter {
    /// The same type, for a launch that lasts for `'a`.
    type Received<'a>;

    const TYPE: Type;

    /// # Safety
    ///
    /// The launch's next parameter is of `TYPE`, and the host has checked its argument.
    unsafe fn receive<'a>(arguments: &mut Arguments<'a>) -> Self::Received<'a>;
}

/// What the record of a parameter says of its type.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub(super) kind: Kind,
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) fingerprint: Fingerprint,
    /// A broken rule travels as data, so that the kernel raises it and rustc cites the parameter.
    pub(super) breach: Option<Breach>,
}

impl Type {
    const fn of<T>(kind: Kind) -> Self {
        Self {
            kind,
            size: size_of::<T>(),
            align: align_of::<T>(),
            fingerprint: Fingerprint::new("", &[], &[]),
            breach: None,
        }
    }

    pub(super) const fn value<T>(fingerprint: Fingerprint) -> Self {
        let breach = Breach::unless(
            align_of::<T>() <= MAX_PARAM_ALIGN,
            "a parameter's alignment must be at most {}, found {}; pass it in a buffer",
            &[MAX_PARAM_ALIGN, align_of::<T>()],
        );
        Self {
            fingerprint,
            breach,
            ..Self::of::<T>(Kind::Value)
        }
    }

    const fn buffer<T: Pod>(kind: Kind) -> Self {
        let message = "a buffer's element must have a size, found 0 bytes";
        Self {
            fingerprint: plain::<T>(),
            breach: Breach::unless(size_of::<T>() > 0, message, &[]),
            ..Self::of::<T>(kind)
        }
    }

    const fn shared<D: Dynamic>() -> Self {
        Self {
            size: D::ELEMENT.size,
            align: D::ELEMENT.align,
            breach: D::ELEMENT.breach,
            ..Self::of::<()>(Kind::Shared)
        }
    }

    const fn tensor<S: TmaTile>(role: &str, rank: usize) -> Self {
        let (tile, breach) = tma::tile::describe::<S>(rank);
        let numbers = [
            rank as u64,
            tile.rows as u64,
            tile.cols as u64,
            tile.swizzle_bits as u64,
        ];
        Self {
            fingerprint: Fingerprint::new(role, &numbers, const { &[plain::<S::Element>()] }),
            breach,
            ..Self::of::<S::Element>(Kind::Tensor)
        }
    }
}

/// Any bytes are a valid `T`, so a mismatch that this misses gives wrong numbers and no worse. It leaves
/// the modules out because a crate such as `glam` has one for each kind of processor.
pub(super) const fn plain<T: Pod>() -> Fingerprint {
    Fingerprint::of_plain::<T>()
}

macro_rules! parameters {
    ($([$($generics:tt)+] $type:ty => $received:ty, $record:expr, |$arguments:ident| $receive:expr;)+) => {$(
        // SAFETY: each row reads the slots that `abi::Kind` gives for the kind in its record.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)+> Parameter for $type {
            type Received<'a> = $received;

            const TYPE: Type = $record;

            #[inline(always)]
            unsafe fn receive<'a>($arguments: &mut Arguments<'a>) -> Self::Received<'a> {
                // SAFETY: the caller's promise, and the comment on the row.
                unsafe { $receive }
            }
        }
    )+};
}

parameters! {
    // The bytes are those of the host's value, whose type has the same fingerprint.
    [T: Param] T => T, Type::value::<T>(T::FINGERPRINT), |next| next.value();
    [T] *const T => *const T, Type::of::<T>(Kind::Pointer), |next| next.value();
    [T] *mut T => *mut T, Type::of::<T>(Kind::Pointer), |next| next.value();

    // The slots hold a buffer's aligned address and its length. The host lets nothing write or free it
    // during the launch.
    [T: Pod] &[T] => &'a [T], Type::buffer::<T>(Kind::Slice),
        |next| core::slice::from_raw_parts(next.value(), next.value());
    // The slots are the same, and the host has lent the buffer to this parameter alone.
    [T: Pod] GlobalSlice<'_, T> => GlobalSlice<'a, T>, Type::buffer::<T>(Kind::Global),
        |next| Cells::new(next.value(), next.value());
    // Besides, each thread receives it once, and the host launches the kernel on one axis only.
    [T: Pod] DisjointSlice<'_, T> => DisjointSlice<'a, T>, Type::buffer::<T>(Kind::Disjoint),
        |next| DisjointSlice::new(next.value(), next.value());
    // The second slot is the three sides, whose product the host has found to be the buffer's length.
    [T: Pod] DisjointGrid<'_, T> => DisjointGrid<'a, T>, Type::buffer::<T>(Kind::Grid),
        |next| DisjointGrid::new(next.value(), next.value());

    [T: Copy, const ALIGN: usize] DynamicSharedArray<T, ALIGN> => Self, Type::shared::<Self>(),
        |next| next.shared();
    [S: Storage] DynamicSharedStages<S> => Self, Type::shared::<Self>(), |next| next.shared();

    // The slot is the parameter itself, and holds the map of a descriptor of these types.
    [S: TmaTile, const RANK: usize] TmaSource<'_, S, RANK> => TmaSource<'a, S, RANK>,
        Type::tensor::<S>("source", RANK), |next| TmaSource::new(next.slot());
    // Besides, the host has lent the buffer to this parameter alone.
    [S: TmaTile, const RANK: usize] TmaTarget<'_, S, RANK> => TmaTarget<'a, S, RANK>,
        Type::tensor::<S>("target", RANK), |next| TmaTarget::new(next.slot());
}
