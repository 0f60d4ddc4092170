//! What a sort orders by: the bytes of a number, which it takes from the lowest up.

use cuda_device::Portable;
use cuda_device::block::Key;

/// The bits of a digit.
pub(super) const BITS: u32 = 8;
/// The values that a digit can have.
pub(super) const RADIX: usize = 1 << BITS;

/// An order of elements `T`, as that of an unsigned number for each.
pub(super) trait Digits<T>: Portable {
    /// The digits of the number.
    const COUNT: usize;
    /// Whether elements with one number have the same bits, so that their order cannot be seen.
    const IS_WHOLE: bool = false;

    /// Up to 32 bits of the number, from the digit `first` on.
    fn bits(self, element: T, first: u32) -> u32;

    #[inline(always)]
    fn digit(self, element: T, which: u32) -> usize {
        self.bits(element, which) as usize % RADIX
    }

    /// The whole number.
    #[inline(always)]
    fn number(self, element: T) -> u128
    where
        T: Copy,
    {
        let word = |word: u32| u128::from(self.bits(element, 4 * word)) << (32 * word);
        let words = (0..Self::COUNT.div_ceil(4) as u32).map(word);
        words.fold(0, |number, word| number | word) & u128::MAX >> (128 - Self::COUNT as u32 * BITS)
    }
}

/// The order of keys themselves.
#[derive(Clone, Copy)]
pub(super) struct Natural;

impl<K: Key> Digits<K> for Natural {
    const COUNT: usize = size_of::<K>();
    const IS_WHOLE: bool = true;

    #[inline(always)]
    fn bits(self, key: K, first: u32) -> u32 {
        key.ordered_bits(first * BITS)
    }
}

/// The order of the keys that a closure gives.
#[derive(Clone, Copy)]
pub(super) struct ByKey<F>(pub(super) F);

impl<T, K: Key, F: Fn(T) -> K + Portable> Digits<T> for ByKey<F> {
    const COUNT: usize = size_of::<K>();

    #[inline(always)]
    fn bits(self, element: T, first: u32) -> u32 {
        Natural.bits(self.0(element), first)
    }
}

/// The opposite of an order.
#[derive(Clone, Copy)]
pub(super) struct Reversed<D>(pub(super) D);

impl<T, D: Digits<T>> Digits<T> for Reversed<D> {
    const COUNT: usize = D::COUNT;
    const IS_WHOLE: bool = D::IS_WHOLE;

    #[inline(always)]
    fn bits(self, element: T, first: u32) -> u32 {
        !self.0.bits(element, first)
    }
}
