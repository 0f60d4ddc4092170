//! Bytes on either backend.

use std::sync::Arc;

use crate::gpu::Block;
use crate::simulated::HostBytes;

pub(crate) enum Memory {
    Gpu(Arc<Block>),
    /// `charged` is what the bytes take of the device's memory.
    Simulator {
        _bytes: Option<HostBytes>,
        charged: usize,
    },
}

impl Memory {
    pub(crate) const NONE: Self = Self::Simulator {
        _bytes: None,
        charged: 0,
    };
}
