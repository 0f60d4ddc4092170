//! Memory that keeps its values from one buffer to the next of the same owner.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::memory::Memory;

/// The most allocations that are kept.
const KEPT: usize = 16;

/// Who may have a piece of memory next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Heir {
    pub(crate) owner: TypeId,
    /// The address of a queue's lane. It only keeps queues from waiting for each other, so it may be stale.
    pub(crate) queue: usize,
}

/// What a recycled allocation leaves. It holds no handle, which would keep its device alive.
pub(crate) struct Bequest {
    pub(crate) address: usize,
    pub(crate) bytes: usize,
    pub(crate) memory: Memory,
    pub(crate) turns: u64,
}

/// What dropped buffers have left, the oldest first.
pub(crate) struct Estate(Mutex<VecDeque<(Heir, Bequest)>>);

impl Estate {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(Heir, Bequest)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives back what there is no more room for.
    pub(crate) fn leave(&self, heir: Heir, memory: Bequest) -> Option<Bequest> {
        let mut kept = self.lock();
        kept.push_back((heir, memory));
        let oldest = (kept.len() > KEPT).then(|| kept.pop_front());
        oldest.flatten().map(|(_, memory)| memory)
    }

    pub(crate) fn claim(&self, heir: Heir) -> Option<Bequest> {
        let mut kept = self.lock();
        let index = kept.iter().rposition(|(other, _)| *other == heir)?;
        kept.remove(index).map(|(_, memory)| memory)
    }

    pub(crate) fn take_all(&self) -> Vec<Bequest> {
        self.lock().drain(..).map(|(_, memory)| memory).collect()
    }
}
