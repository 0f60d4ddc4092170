//! Puts work on a lane, in order with the other uses of its buffers.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError};
use std::{ptr, slice};

use super::constants::Copies;
use super::context::Current;
use super::driver::{Failure, Handle};
use super::function::key_of;
use super::{Access, Block, Dispatch, Executable, Function, Gpu, Lane};
use crate::Error;

/// What a lane can be given. No count of bytes is zero.
pub(crate) enum Work<'a> {
    Launch(Dispatch<'a>),
    /// Either side may be pinned.
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
    Zero {
        to: usize,
        bytes: usize,
    },
    Replay(&'a Executable),
    /// Another library has put it there itself.
    Foreign,
}

impl Work<'_> {
    /// Its kernels that read constant memory which the host sets.
    #[inline]
    pub(super) fn readers(&self) -> &[&'static Function] {
        match self {
            Self::Launch(it) if it.function.copies.is_some() => slice::from_ref(&it.function),
            Self::Replay(executable) => &executable.readers,
            _ => &[],
        }
    }
}

/// What work does to one buffer.
pub(crate) struct Use<'a> {
    pub(crate) block: &'a Arc<Block>,
    pub(crate) access: Access,
}

impl Gpu {
    /// # Safety
    ///
    /// The work is sound to run, and reaches no buffer but by `uses`, which are of this GPU. Until this
    /// returns, no other thread submits a use in conflict with them.
    #[inline]
    pub(crate) unsafe fn submit(
        &self,
        lane: &Arc<Lane>,
        work: &Work<'_>,
        uses: &[Use<'_>],
    ) -> Result<(), Error> {
        let readers = work.readers();
        let _constants = (!readers.is_empty()).then(|| {
            self.constants
                .read()
                .unwrap_or_else(PoisonError::into_inner)
        });
        self.call(|current| {
            let is_replay = matches!(work, Work::Replay(_));
            let has_uses = !uses.is_empty() || !readers.is_empty();
            let capture = if has_uses || is_replay {
                lane.capture(current)?
            } else {
                None
            };
            if is_replay && capture.is_some() {
                return Err(Failure::CAPTURED);
            }
            let mut pinned = false;
            for Use { block, access } in uses {
                block
                    .order
                    .admit(current, lane, access, capture.is_some())?;
                pinned |= block.is_pinned();
                if let Some(graph) = capture.filter(|_| block.is_ours()) {
                    current.entrust(block, graph)?;
                }
            }
            // SAFETY: the caller vouches for the work. Nothing in conflict runs beside it, since its
            // buffers have admitted the lane, and their memory outlives it, since they note it below.
            unsafe { self.enqueue(current, lane, work) }?;
            for Use { block, access } in uses {
                block.order.note(lane, access);
            }
            for Copies { order, .. } in readers.iter().filter_map(|it| it.copies.as_ref()) {
                match capture {
                    Some(_) => order.lose_track(),
                    None => order.note(
                        lane,
                        &Access {
                            writes: false,
                            ..order.whole()
                        },
                    ),
                }
            }
            if has_uses && capture.is_none() {
                lane.note_use();
                // The host is likely to want pinned memory back while the lane goes on. Without the
                // checkpoint it only waits longer.
                if pinned {
                    let _ = lane.checkpoint(current);
                }
            }
            Ok(())
        })
    }

    /// # Safety
    ///
    /// The work is sound to run at the end of `lane`.
    #[inline]
    unsafe fn enqueue(
        &self,
        current: &Current,
        lane: &Lane,
        work: &Work<'_>,
    ) -> Result<(), Failure> {
        let (driver, stream) = (current.driver(), lane.handle);
        // SAFETY: the caller's promise, and the stream is alive.
        let kernel = unsafe {
            match *work {
                Work::Launch(ref dispatch) => {
                    dispatch.launch(current, self, stream)?;
                    Some(dispatch.function)
                }
                Work::Replay(executable) => executable.launch(current, stream)?,
                Work::Copy { to, from, bytes } => {
                    return driver.cuMemcpyAsync(to as u64, from as u64, bytes, stream);
                }
                Work::Zero { to, bytes } => {
                    return driver.cuMemsetD8Async(to as u64, 0, bytes, stream);
                }
                Work::Foreign => None,
            }
        };
        if let Some(kernel) = kernel {
            self.last_launched.store(key_of(kernel.module), Relaxed);
        }
        Ok(())
    }
}

impl Current {
    /// Keeps `block` alive as long as another library's `graph` and its instances, which may run at any time.
    #[cold]
    fn entrust(&self, block: &Arc<Block>, graph: Handle) -> Result<(), Failure> {
        const NO_DESTRUCTOR_SYNC: u32 = 1;
        const MOVE: u32 = 1;
        unsafe extern "C" fn release(block: *mut c_void) {
            // SAFETY: this is the pointer that `into_raw` gave below, and the driver calls once.
            drop(unsafe { Arc::from_raw(block.cast::<Block>()) });
        }
        if graph.0.is_null() {
            // The capture has failed already, and the driver refuses the work.
            return Ok(());
        }
        block.order.lose_track();
        let (driver, mut object) = (self.driver(), Handle(ptr::null_mut()));
        let held = Arc::into_raw(Arc::clone(block)).cast_mut().cast();
        // SAFETY: the graph is alive while it is captured. The object owns `held` once it exists, and the
        // graph owns the object's one reference once it has taken it.
        unsafe {
            driver
                .cuUserObjectCreate(&mut object, held, release, 1, NO_DESTRUCTOR_SYNC)
                .inspect_err(|_| release(held))?;
            driver
                .cuGraphRetainUserObject(graph, object, 1, MOVE)
                .inspect_err(|_| {
                    let _ = driver.cuUserObjectRelease(object, 1);
                })
        }
    }
}
