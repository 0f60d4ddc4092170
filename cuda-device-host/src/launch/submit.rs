//! Hands a launch that has passed the checks to its backend.

use std::mem::MaybeUninit;
use std::panic::AssertUnwindSafe;
use std::ptr;

use cuda_device_sim::__private::{Constants, Grid, PoolArray, Region};
use smallvec::SmallVec;

use super::{Plan, record, shortcut};
use crate::buffer::submit;
use crate::gpu::{Dispatch, Gpu, Work};
use crate::tape::Job;
use crate::{Error, Queue};

/// # Safety
///
/// As [`launch`](super::launch), and the plan is for the queue's device, which is `gpu`.
#[inline]
pub(super) unsafe fn to_gpu(queue: &dyn Queue, gpu: &Gpu, plan: &Plan<'_>) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    let module = unsafe { shortcut::choose(plan) }.ok_or_else(record::missing)?;
    let function = gpu.function(plan.kernel.name, module, plan.block.iter().product())?;
    plan.check_shared_bytes(function.static_bytes, &gpu.properties)?;
    let mut slots = SmallVec::<[*const u8; 32]>::new();
    plan.slots().for_each(|slot| slots.push(slot.cast()));
    let dispatch = Dispatch {
        function,
        blocks: plan.blocks,
        block: plan.block,
        pool_bytes: plan.pool_bytes,
        slots: &slots,
    };
    let spans = plan.buffers().map(|(_, span, writes)| (span, writes));
    // SAFETY: the caller vouches for the kernel. The plan has matched the slots with the PTX's parameters,
    // and the buffers with the device, and its arguments borrow them.
    unsafe { submit(queue, Job::Gpu(Work::Launch(dispatch)), spans) }
        .map_err(|error| function.blame_local_memory(error, &gpu.properties))
}

/// Room for a part of a slot, at the largest alignment that a parameter may have.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Room([MaybeUninit<u8>; 128]);

/// What a [`Grid`] borrows, owned, so that a graph can keep it.
struct Arguments {
    regions: Vec<Region>,
    pool_arrays: Vec<PoolArray>,
    slots: Vec<Box<[Room]>>,
}

// SAFETY: a region is the address of a buffer, and a slot is a value that is valid on a GPU. Neither
// belongs to a thread.
unsafe impl Send for Arguments {}
// SAFETY: as for `Send`, and they are only read.
unsafe impl Sync for Arguments {}

/// # Safety
///
/// As [`launch`](super::launch), and the plan is for the queue's device, which is a simulator.
pub(super) unsafe fn to_simulator(queue: &dyn Queue, plan: &Plan<'_>) -> Result<(), Error> {
    // SAFETY: the caller's promise. Only `taken_shortcut` tells the result.
    unsafe { shortcut::choose(plan) };
    let regions: Vec<_> = plan
        .buffers()
        .map(|(parameter, span, writable)| Region {
            name: parameter.name,
            address: ptr::with_exposed_provenance_mut(span.address()),
            bytes: span.bytes(),
            element_size: parameter.size,
            writable,
        })
        .collect();
    let mut pool_arrays = Vec::new();
    plan.lay_out_pool(|parameter, offset, bytes| {
        pool_arrays.push(PoolArray {
            name: parameter.name,
            offset,
            bytes,
            element_size: parameter.size,
            align: parameter.align,
        });
    })?;
    let keep = |slot: *const [u8]| {
        let mut rooms =
            vec![Room([MaybeUninit::uninit(); _]); slot.len().div_ceil(size_of::<Room>())];
        // SAFETY: an argument borrows the slot, and the rooms have at least its size.
        unsafe {
            slot.cast::<u8>()
                .copy_to_nonoverlapping(rooms.as_mut_ptr().cast(), slot.len())
        };
        rooms.into_boxed_slice()
    };
    let arguments = AssertUnwindSafe(Arguments {
        regions,
        pool_arrays,
        slots: plan.slots().map(keep).collect(),
    });
    let Plan {
        kernel,
        module,
        blocks,
        block,
        raw_pool_bytes,
        ..
    } = *plan;
    let resident_blocks = plan.resident_blocks(queue.device())? as u64;
    let job = Job::Simulator(Box::new(move |simulated| {
        let Arguments {
            regions,
            pool_arrays,
            slots,
        } = &*arguments;
        let slots: Vec<_> = slots.iter().map(|rooms| rooms.as_ptr().cast()).collect();
        let constants = Constants::clone(&simulated.constants());
        let grid = Grid {
            constants: &constants,
            kernel,
            module,
            blocks,
            block,
            regions,
            pool_arrays,
            pool_bytes: raw_pool_bytes,
            resident_blocks,
            slots: &slots,
        };
        // SAFETY: the caller vouches for the entry and its slots. A job runs only while its spans, which
        // are the regions, are alive, and the writable ones are no one else's.
        unsafe { simulated.launch(&grid) }
    }));
    let spans = plan.buffers().map(|(_, span, writes)| (span, writes));
    // SAFETY: the caller vouches for the kernel. The plan has matched the buffers with the device, and its
    // arguments borrow them.
    unsafe { submit(queue, job, spans) }
}
