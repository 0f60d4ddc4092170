//! Device memory, and borrowed parts of it.

mod copies;
mod methods;
mod operand;
mod pinned;
mod span;

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

#[cfg(feature = "python")]
pub(crate) use self::operand::sealed::{Borrowed, Exclusive};
pub use self::operand::{Input, Output};
pub use self::pinned::{PinnedBuffer, PinnedMut, PinnedRef};
pub(crate) use self::span::{Span, submit};
use crate::allocation::Allocation;
use crate::gpu::Place;
use crate::queue::Target;
use crate::recycling::Heir;
use crate::{Device, Error, Queue};

/// Elements in a device's memory, made by [`Device::upload`] or [`Device::zeros`].
///
/// The first element is aligned to 256 bytes, or as `T` is if that is more. Dropping a buffer does not
/// wait: its memory stays until the work that uses it is done.
///
/// # Examples
///
/// ```
/// # use cuda_device_host::{Device, Error};
/// let device = Device::simulator();
/// let mut buffer = device.upload(&[1, 2, 3, 4])?;
/// let (front, mut back) = buffer.split_at_mut(2);
/// back.copy_from(&device, &front)?;
/// assert_eq!(buffer.download()?, [1, 2, 1, 2]);
/// # Ok::<(), Error>(())
/// ```
///
/// What is being written cannot be passed again:
///
/// ```compile_fail,E0502
/// # let device = cuda_device_host::Device::simulator();
/// let mut buffer = device.upload(&[1, 2, 3, 4]).unwrap();
/// buffer.slice_mut(..2).copy_from(&device, buffer.slice(1..3));
/// ```
pub struct Buffer<T: Pod> {
    /// A whole number of initialised `T`s, which are not zero-sized.
    allocation: Arc<Allocation>,
    element: PhantomData<T>,
}

/// A part of a [`Buffer`] that can be read.
#[derive(Clone, Copy)]
pub struct BufferSlice<'a, T: Pod> {
    span: Span<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// A part of a [`Buffer`] that can be read and written.
pub struct BufferSliceMut<'a, T: Pod> {
    /// Borrowed exclusively.
    span: Span<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

impl Device {
    /// Copies `values` into a new buffer.
    ///
    /// # Errors
    ///
    /// As [`zeros`](Self::zeros).
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = Buffer::unwritten(self, values.len())?;
        buffer.copy_from_host(values)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// If memory runs out, the size in bytes overflows, `T` has no bytes, or a kernel has faulted on the
    /// GPU.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let buffer = Buffer::unwritten(self, len)?;
        if let Some(block) = buffer.allocation.block().filter(|_| len != 0) {
            // SAFETY: the buffer is new, and this is its address.
            unsafe { block.fill(buffer.allocation.address) }?;
        }
        Ok(buffer)
    }
}

impl<T: Pod> Buffer<T> {
    /// Makes a buffer of `len` elements with unspecified values, for the temporary use of work on `queue`.
    ///
    /// Once it is dropped, its memory serves the queue's next scratch buffer of a like size at once, while
    /// its work still runs. A GPU keeps the memory of the last 16, until an allocation needs it,
    /// [`Device::free_bytes`] is called, or the last handle is dropped. The simulator fills it with junk.
    ///
    /// # Errors
    ///
    /// As [`Device::zeros`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use cuda_device_host::{Buffer, Device, Error};
    /// let device = Device::simulator();
    /// let mut data = device.upload(&[1, 2, 3])?;
    /// let mut front = Buffer::scratch(&device, 2)?;
    /// front.copy_from(&device, data.slice(..2))?;
    /// data.slice_mut(1..).copy_from(&device, &front)?;
    /// assert_eq!(data.download()?, [1, 1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn scratch(queue: &impl Queue, len: usize) -> Result<Self, Error> {
        let lane = match queue.route() {
            // A graph runs at any time, so it has memory of its own.
            Target::Gpu(_, lane) if len != 0 && !queue.is_recording() => Some(lane),
            _ => None,
        };
        let allocation = Allocation::after::<T>(queue.device(), Place::Device, len, lane)?;
        Ok(Self::around(allocation, true))
    }

    /// Makes a buffer of at least `len` elements that holds what the last one for this `Owner` and `queue`
    /// left, and gives its *turn*: the count of earlier buffers in this memory.
    ///
    /// Work that stamps its values with the turn can tell them from older ones, and so saves clearing the
    /// memory each time. `Owner` is any type, best a private one. In turn 0 the memory is new, and its values
    /// are unspecified. That is so in a graph, when the last buffer was too short, and when the device has let
    /// the memory go, as it does that of [`scratch`](Self::scratch).
    ///
    /// # Errors
    ///
    /// As [`Device::zeros`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use cuda_device_host::{Buffer, Device, Error};
    /// struct Flags;
    ///
    /// let device = Device::simulator();
    /// let (mut flags, turn) = Buffer::<u32>::recycled::<Flags>(&device, 2)?;
    /// assert_eq!(turn, 0);
    /// flags.slice_mut(..2).copy_from_host(&[7, 8])?;
    /// drop(flags);
    /// let (flags, turn) = Buffer::<u32>::recycled::<Flags>(&device, 1)?;
    /// assert_eq!((turn, flags.download()?), (1, vec![7, 8]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn recycled<Owner: 'static>(queue: &impl Queue, len: usize) -> Result<(Self, u64), Error> {
        if queue.is_recording() {
            return Ok((Self::scratch(queue, len)?, 0));
        }
        let heir = Heir {
            owner: TypeId::of::<(Owner, T)>(),
            queue: match queue.route() {
                Target::Gpu(_, lane) => Arc::as_ptr(lane).addr(),
                _ => 0,
            },
        };
        let (allocation, turn) = Allocation::recycled::<T>(queue.device(), len, heir)?;
        Ok((Self::around(allocation, turn == 0), turn))
    }

    /// The simulator shows that the values of new memory are unspecified.
    fn around(allocation: Arc<Allocation>, is_new: bool) -> Self {
        if is_new && allocation.device.is_simulator() {
            let span = Span::whole(&allocation);
            // SAFETY: the bytes are the host's, nothing else has them yet, and any bytes are a `T`.
            unsafe { span.pointer().write_bytes(0xa5, span.bytes()) };
        }
        Self {
            allocation,
            element: PhantomData,
        }
    }

    fn unwritten(device: &Device, len: usize) -> Result<Self, Error> {
        Ok(Self {
            allocation: Allocation::new::<T>(device, Place::Device, len)?,
            element: PhantomData,
        })
    }

    fn span(&self) -> Span<'_> {
        Span::whole(&self.allocation)
    }
}

impl<'a, T: Pod> BufferSlice<'a, T> {
    pub(crate) fn new(span: Span<'a>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    fn span(&self) -> Span<'a> {
        self.span
    }
}

impl<'a, T: Pod> BufferSliceMut<'a, T> {
    /// # Safety
    ///
    /// Nothing else reaches these bytes while the result is in use.
    pub(crate) unsafe fn new(span: Span<'a>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    fn span(&self) -> Span<'a> {
        self.span
    }
}
