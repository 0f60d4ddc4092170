//! Borrows another library's memory for the length of a closure.
//!
//! A guard would not do: forgetting it would end the borrow while kernels still run.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use typed_arena::Arena;

use super::{ForeignInput, ForeignOutput};
use crate::allocation::Allocation;
use crate::buffer::Span;
use crate::device::Backend;
use crate::error::refuse;
use crate::gpu::{Lane, Work};
use crate::queue::Target;
use crate::{BufferSlice, BufferSliceMut, Device, Error, Queue};

/// Turns another library's memory into parts of a buffer, without a copy. See [`Device::with_foreign`].
pub struct ForeignScope<'env> {
    device: &'env Device,
    loans: Arena<(Arc<Allocation>, Loan<'env>)>,
}

/// Foreign memory, and how it goes back.
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Loan<'env> {
    pub(super) address: usize,
    pub(super) len: usize,
    /// The stream that holds or follows all of the lender's pending work on it; `None` on the simulator.
    pub(super) home: Option<Arc<Lane>>,
    /// What to call once `home` follows the borrower's work. With `None`, the host waits for that work.
    pub(super) on_return: Option<Box<dyn FnOnce() + 'env>>,
}

impl Device {
    /// Lets `work` use other libraries' memory as it would this device's buffers, on any of its queues.
    ///
    /// Those uses run after the other library's earlier work on that memory, and before its later work.
    /// For cust's memory the host waits for them before this returns; for any other it does not.
    ///
    /// # Errors
    ///
    /// If `work` fails, or a kernel has faulted on the GPU.
    ///
    /// # Examples
    ///
    /// With cudarc or cust, call [`input`](ForeignScope::input) and [`output`](ForeignScope::output),
    /// which are safe. The simulator's memory is the host's:
    ///
    /// ```
    /// # use cuda_device_host::{Device, Error};
    /// let device = Device::simulator();
    /// let ours = device.upload(&[1, 2, 3])?;
    /// let mut theirs = [0; 3];
    /// device.with_foreign(|foreign| {
    ///     // SAFETY: these are three elements, and nothing else uses them meanwhile.
    ///     let mut target = unsafe { foreign.raw_output(theirs.as_mut_ptr(), 3, &device) }?;
    ///     target.copy_from(&device, &ours)
    /// })?;
    /// assert_eq!(theirs, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn with_foreign<'env, R>(
        &'env self,
        work: impl FnOnce(&ForeignScope<'env>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let mut scope = ForeignScope {
            device: self,
            loans: Arena::new(),
        };
        let result = work(&scope)?;
        scope.return_loans().map(|()| result)
    }
}

impl<'env> ForeignScope<'env> {
    /// Borrows `memory` for reading.
    ///
    /// # Errors
    ///
    /// If the device is the simulator, or the memory is not of this GPU's primary context or is misaligned.
    pub fn input<T: Pod>(
        &self,
        memory: &'env impl ForeignInput<T>,
    ) -> Result<BufferSlice<'_, T>, Error> {
        // SAFETY: the promise of `Lend`, and the borrow outlasts the scope.
        unsafe { self.take::<T>(memory.lend(self.device)?) }.map(BufferSlice::new)
    }

    /// Borrows `memory` for reading and writing.
    ///
    /// # Errors
    ///
    /// As [`input`](Self::input).
    pub fn output<T: Pod>(
        &self,
        memory: &'env mut impl ForeignOutput<T>,
    ) -> Result<BufferSliceMut<'_, T>, Error> {
        // SAFETY: the promise of `LendMut`, and the borrow outlasts the scope.
        unsafe {
            Ok(BufferSliceMut::new(
                self.take::<T>(memory.lend_mut(self.device)?)?,
            ))
        }
    }

    /// Borrows for reading `len` elements that their owner uses in the order of the queue `home`.
    ///
    /// The reads follow what `home` holds now, and what it is given after the scope follows them.
    ///
    /// # Errors
    ///
    /// If `home` is of another device, or `first` is misaligned, or null while `len` is not zero.
    ///
    /// # Safety
    ///
    /// `first` points to `len` initialised elements that the device can reach. Whatever else writes or
    /// frees them is ordered before the present end of `home`, or after its end when the scope closes.
    pub unsafe fn raw_input<T: Pod>(
        &self,
        first: *const T,
        len: usize,
        home: &'env impl Queue,
    ) -> Result<BufferSlice<'_, T>, Error> {
        // SAFETY: the caller's promise.
        unsafe { self.take::<T>(self.raw(first.expose_provenance(), len, home)?) }
            .map(BufferSlice::new)
    }

    /// As [`raw_input`](Self::raw_input), for reading and writing.
    ///
    /// # Errors
    ///
    /// As [`raw_input`](Self::raw_input).
    ///
    /// # Safety
    ///
    /// As [`raw_input`](Self::raw_input), and the same goes for whatever else reads the elements.
    pub unsafe fn raw_output<T: Pod>(
        &self,
        first: *mut T,
        len: usize,
        home: &'env impl Queue,
    ) -> Result<BufferSliceMut<'_, T>, Error> {
        let loan = self.raw(first.expose_provenance(), len, home)?;
        // SAFETY: the caller's promise.
        unsafe { Ok(BufferSliceMut::new(self.take::<T>(loan)?)) }
    }

    fn raw(&self, address: usize, len: usize, home: &dyn Queue) -> Result<Loan<'env>, Error> {
        if home.device() != self.device {
            let (theirs, ours) = (home.device().name(), self.device.name());
            refuse!(
                "the memory's queue belongs to another device ({theirs}) than the scope ({ours})"
            );
        }
        Loan::in_order_of(home, address, len)
    }

    /// # Safety
    ///
    /// As [`Loan::begin`].
    unsafe fn take<T>(&self, loan: Loan<'env>) -> Result<Span<'_>, Error> {
        // SAFETY: the caller's promise, and the scope ends the loan after every use.
        let allocation = unsafe { loan.begin::<T>(self.device) }?;
        Ok(Span::whole(&self.loans.alloc((allocation, loan)).0))
    }

    fn return_loans(&mut self) -> Result<(), Error> {
        let ends = self.loans.iter_mut();
        ends.map(|(allocation, loan)| loan.end(allocation))
            .fold(Ok(()), Result::and)
    }
}

impl Loan<'_> {
    /// Of `len` elements that their owner uses in the order of `home`.
    pub(crate) fn in_order_of(home: &dyn Queue, address: usize, len: usize) -> Result<Self, Error> {
        let home = match home.route() {
            Target::Gpu(_, lane) => Some(lane.clone()),
            Target::Simulator => None,
            Target::Tape(_) => {
                refuse!("another library's memory cannot be recorded; name the queue that uses it")
            }
        };
        Ok(Self {
            address,
            len,
            home,
            on_return: Some(Box::new(|| ())),
        })
    }

    /// The memory, whose uses follow the lender's work.
    ///
    /// # Safety
    ///
    /// The loan is of initialised elements of `T` on the device, which nothing else writes or frees until
    /// [`end`](Self::end). No use of the result is submitted after that.
    pub(crate) unsafe fn begin<T>(&self, device: &Device) -> Result<Arc<Allocation>, Error> {
        // SAFETY: the caller's promise, and `end` puts the lender after every use.
        let allocation = unsafe { Allocation::foreign::<T>(device, self.address, self.len) }?;
        if let (Backend::Gpu(gpu), Some(home)) = (device.backend(), &self.home) {
            let written = allocation.used(Span::whole(&allocation).access(true));
            // SAFETY: there is no work, and no other thread has the new allocation.
            unsafe { gpu.submit(home, &Work::Foreign, written.as_slice()) }?;
        }
        Ok(allocation)
    }

    /// Puts the lender's later work after the uses of `allocation`. A second call does nothing.
    pub(crate) fn end(&mut self, allocation: &Arc<Allocation>) -> Result<(), Error> {
        let (Backend::Gpu(gpu), Some(block), Some(home)) = (
            allocation.device.backend(),
            allocation.block(),
            self.home.take(),
        ) else {
            return Ok(());
        };
        let (span, on_return) = (Span::whole(allocation), self.on_return.take());
        let returned = || {
            gpu.call(|current| match on_return {
                Some(_) => block.hand_over(current, &home),
                None => block.wait(current, &span.access(true)),
            })
        };
        // The borrow ends whatever happens, so the work must not outlast a failure.
        let result = returned().or_else(|error| returned().and(Err(error)));
        if let Some(on_return) = on_return {
            on_return();
        }
        result
    }
}

impl Drop for ForeignScope<'_> {
    fn drop(&mut self) {
        // Loans are left only if `work` failed or panicked, which is what the caller hears of.
        let _ = self.return_loans();
    }
}

impl fmt::Debug for ForeignScope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ForeignScope").field(self.device).finish()
    }
}
