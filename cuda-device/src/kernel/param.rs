//! Values that can be passed to a kernel.

use core::marker::PhantomData;
use core::mem::offset_of;
use core::num::{NonZero, Saturating, Wrapping};
use core::ops::Deref;

use half::{bf16, f16};

use crate::intrinsics::fingerprint::Fingerprint;

/// A value that can be passed to a kernel. It arrives whole and at its alignment, which is at most 128.
///
/// Scalars, `f16`, `bf16` and the `NonZero` integers have it, as do an array, a tuple of up to twelve, an
/// `Option`, a `Result`, a `Wrapping` and a `Saturating` of types that have it.
/// [Derive](macro@crate::Param) it for a struct or an enum.
///
/// A [`Pod`](bytemuck::Pod) type such as `glam::Vec3` needs no `Param` to be a parameter, or a field of a
/// type that derives it.
///
/// # Safety
///
/// A copy of the value's bytes is a valid value on the GPU. So the type holds no reference, and has
/// the same layout in both builds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel by value",
    label = "not a `Param`",
    note = "a parameter holds no reference and owns no heap memory: upload such data to a `Buffer` and take it as `&[T]`",
    note = "for a plain struct add `#[derive(Clone, Copy, Param)]`; wrap a `DeviceCopy` type in `ByValue`"
)]
pub unsafe trait Param: Copy + 'static {
    /// What a launch compares, to notice that a `cfg` has changed the type.
    #[doc(hidden)]
    const FINGERPRINT: Fingerprint = Fingerprint::opaque::<Self, false>();
}

macro_rules! scalars {
    ($($scalar:ty)*) => {$(
        // SAFETY: a scalar refers to nothing and has no padding, and both builds are 64-bit and little-endian.
        #[diagnostic::do_not_recommend]
        unsafe impl Param for $scalar {
            const FINGERPRINT: Fingerprint = Fingerprint::of_plain::<Self>();
        }
    )*};
}

// The library's own runs of scalars, which have `repr(C)`.
scalars!(crate::Dim3 crate::math::f16x2 crate::math::bf16x2);
scalars!(() bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 bf16 f32 f64);
scalars!(NonZero<u8> NonZero<u16> NonZero<u32> NonZero<u64> NonZero<u128> NonZero<usize>);
scalars!(NonZero<i8> NonZero<i16> NonZero<i32> NonZero<i64> NonZero<i128> NonZero<isize>);

// SAFETY: an array is its elements, in order.
#[diagnostic::do_not_recommend]
unsafe impl<T: Param, const N: usize> Param for [T; N] {
    const FINGERPRINT: Fingerprint = Fingerprint::of_array::<T, N>(&[T::FINGERPRINT]);
}

macro_rules! containers {
    ($($name:ident<$($part:ident),+>)*) => {$(
        // SAFETY: it holds only its parts, and the one compiler of both builds lays it out by theirs.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($part: Param),+> Param for $name<$($part),+> {
            const FINGERPRINT: Fingerprint =
                Fingerprint::new(stringify!($name), &[size_of::<Self>() as u64], &[$($part::FINGERPRINT),+]);
        }
    )*};
}

containers!(Option<T> Result<T, E> Wrapping<T> Saturating<T>);

macro_rules! tuples {
    ([$($part:ident $index:tt)*] $next:ident $last:tt $($more:tt)*) => {
        // SAFETY: it holds only its parts, and the fingerprint has their offsets.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($part: Param,)* $next: Param> Param for ($($part,)* $next,) {
            const FINGERPRINT: Fingerprint = Fingerprint::of_fields(
                "tuple",
                &[$(offset_of!(Self, $index) as u64,)* offset_of!(Self, $last) as u64],
                &[$($part::FINGERPRINT,)* $next::FINGERPRINT],
            );
        }
        tuples!([$($part $index)* $next $last] $($more)*);
    };
    ($all:tt) => {};
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

// SAFETY: it has no bytes.
#[diagnostic::do_not_recommend]
unsafe impl<T: ?Sized + 'static> Param for PhantomData<T> {
    const FINGERPRINT: Fingerprint = Fingerprint::new("PhantomData", &[], &[]);
}

/// Makes a [`Param`] of any [`cust_core::DeviceCopy`] value.
///
/// A launch compares the two builds' types by their full name, size and alignment, and by their count of
/// invalid bit patterns. It cannot see the fields, so that a `cfg` changes none of them is part of what
/// `DeviceCopy` promises. For a type of your own, derive `Param`, which is checked field by field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct ByValue<T>(
    /// The value.
    pub T,
);

// SAFETY: `DeviceCopy` promises that the bytes are a valid value on the GPU.
#[diagnostic::do_not_recommend]
unsafe impl<T: cust_core::DeviceCopy + 'static> Param for ByValue<T> {
    const FINGERPRINT: Fingerprint = Fingerprint::new(
        "ByValue",
        &[spare_patterns::<T>()],
        const { &[Fingerprint::opaque::<T, true>()] },
    );
}

impl<T> Deref for ByValue<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// How many bit patterns, up to 256, the compiler knows to be invalid in the field of `T` that has the most.
///
/// An enum around a `T` is no larger than it for as long as those patterns suffice for its other variants.
pub(super) const fn spare_patterns<T>() -> u64 {
    #[rustfmt::skip]
    #[expect(dead_code, reason = "only its size counts")]
    enum Sixteen<T> { Value(T), A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P }

    /// Sums `$count` over `$ty` and each further nesting of it in `$around`, one for each dot.
    macro_rules! nestings {
        ($count:ident, $around:ident, $ty:ty;) => { 0 };
        ($count:ident, $around:ident, $ty:ty; . $($dots:tt)*) => {
            $count::<T, $ty>() + nestings!($count, $around, $around<$ty>; $($dots)*)
        };
    }
    const fn one_more<T, Around>() -> u64 {
        (size_of::<Option<Around>>() == size_of::<T>()) as u64
    }
    const fn sixteen_more<T, Around>() -> u64 {
        nestings!(one_more, Option, Around; . . . . . . . . . . . . . . . .)
    }
    nestings!(sixteen_more, Sixteen, T; . . . . . . . . . . . . . . . .)
}

static_assertions::const_assert!(spare_patterns::<u8>() == 0 && spare_patterns::<bool>() == 254);
