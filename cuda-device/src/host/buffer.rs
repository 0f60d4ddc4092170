//! Buffers and their borrows.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, RangeBounds};

use bytemuck::Pod;

use self::sealed::{Borrowed, Exclusive};
use super::*;

pub struct Buffer<T: Pod>(PhantomData<fn() -> T>);
pub struct PinnedBuffer<T: Pod>(PhantomData<fn() -> T>);
#[derive(Clone, Copy)]
pub struct BufferSlice<'a, T: Pod>(PhantomData<&'a Buffer<T>>);
pub struct BufferSliceMut<'a, T: Pod>(PhantomData<&'a Buffer<T>>);

macro_rules! reading {
    ($([$($own:lifetime)?] $type:ty, $part:lifetime;)*) => {$(
        impl<$($own,)? T: Pod> $type {
            pub fn len(&self) -> usize { absent() }
            pub fn is_empty(&self) -> bool { absent() }
            pub fn device(&self) -> &Device { absent() }
            pub fn slice(&self, range: impl RangeBounds<usize>) -> BufferSlice<$part, T> { absent() }
            pub fn download(&self) -> Result<Vec<T>, Error> { absent() }
            pub fn copy_to_host(&self, values: &mut [T]) -> Result<(), Error> { absent() }
            pub fn is_aligned_to(&self, bytes: usize) -> bool { absent() }
            pub fn as_ptr(&self) -> *const T { absent() }
        }
        absent_traits!([$($own,)? T: Pod] $type: [Debug];);
    )*};
}

reading!([] Buffer<T>, '_; [] PinnedBuffer<T>, '_; ['a] BufferSlice<'a, T>, 'a; [] BufferSliceMut<'_, T>, '_;);

macro_rules! writing {
    ($($type:ty),*) => {$(
        impl<T: Pod> $type {
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> BufferSliceMut<'_, T> { absent() }
            pub fn split_at_mut(&mut self, mid: usize) -> (BufferSliceMut<'_, T>, BufferSliceMut<'_, T>) { absent() }
            pub fn copy_from_host(&mut self, values: &[T]) -> Result<(), Error> { absent() }
            pub fn copy_from(&mut self, queue: &impl Queue, source: impl Input<T>) -> Result<(), Error> { absent() }
            pub fn copy_from_peer(&mut self, source: impl Input<T>) -> Result<(), Error> { absent() }
            pub fn zero(&mut self, queue: &impl Queue) -> Result<(), Error> { absent() }
            pub fn as_mut_ptr(&mut self) -> *mut T { absent() }
        }
    )*};
}

writing!(Buffer<T>, PinnedBuffer<T>, BufferSliceMut<'_, T>);

impl<T: Pod> Buffer<T> {
    pub fn scratch(queue: &impl Queue, len: usize) -> Result<Self, Error> { absent() }
    pub fn recycled<Owner: 'static>(queue: &impl Queue, len: usize) -> Result<(Self, u64), Error> { absent() }
}

impl<T: Pod> PinnedBuffer<T> {
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<PinnedRef<'_, T>, Error> { absent() }
    pub fn write(&mut self, range: impl RangeBounds<usize>) -> Result<PinnedMut<'_, T>, Error> { absent() }
}

#[derive(Debug)]
pub struct PinnedRef<'a, T>(&'a [T]);
#[derive(Debug)]
pub struct PinnedMut<'a, T>(&'a mut [T]);

impl<T> Deref for PinnedRef<'_, T> {
    type Target = [T];
    fn deref(&self) -> &[T] { self.0 }
}

impl<T> Deref for PinnedMut<'_, T> {
    type Target = [T];
    fn deref(&self) -> &[T] { self.0 }
}

impl<T> DerefMut for PinnedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] { self.0 }
}

pub trait Input<T: Pod>: Borrowed<Element = T> {
    fn as_slice(&self) -> BufferSlice<'_, T> { absent() }
}

pub trait Output<T: Pod>: Input<T> + Exclusive {
    fn as_mut_slice(&mut self) -> BufferSliceMut<'_, T> { absent() }
}

impl<T: Pod, B: Borrowed<Element = T>> Input<T> for B {}
impl<T: Pod, B: Exclusive<Element = T>> Output<T> for B {}

mod sealed {
    pub trait Borrowed { type Element; }
    pub trait Exclusive: Borrowed {}
}

impl<T: Pod> Borrowed for &Buffer<T> { type Element = T; }
impl<T: Pod> Borrowed for &mut Buffer<T> { type Element = T; }
impl<T: Pod> Borrowed for &PinnedBuffer<T> { type Element = T; }
impl<T: Pod> Borrowed for &mut PinnedBuffer<T> { type Element = T; }
impl<T: Pod> Borrowed for BufferSlice<'_, T> { type Element = T; }
impl<T: Pod> Borrowed for BufferSliceMut<'_, T> { type Element = T; }
impl<B: Borrowed> Borrowed for &B { type Element = B::Element; }
impl<B: Borrowed> Borrowed for &mut B { type Element = B::Element; }
impl<T: Pod> Exclusive for &mut Buffer<T> {}
impl<T: Pod> Exclusive for &mut PinnedBuffer<T> {}
impl<T: Pod> Exclusive for BufferSliceMut<'_, T> {}
impl<B: Exclusive> Exclusive for &mut B {}
