//! Devices, buffers and launches, on a GPU or on the simulator.
//!
//! A [`Device`] owns [`Buffer`]s and runs kernels. Work goes to a [`Queue`]: the device itself, or one
//! of its [`Stream`]s. Uses of a buffer that conflict run in the order in which they were submitted,
//! whatever the queues and host threads.
//!
//! The CUDA driver is loaded at run time, so a program builds and starts without it.
//!
//! # Examples
//!
//! ```
//! # use cuda_device_host::{Device, Error};
//! let device = Device::simulator();
//! let source = device.upload(&[1, 2, 3])?;
//! let mut target = device.zeros::<i32>(4)?;
//! target.slice_mut(1..).copy_from(&device, &source)?;
//! assert_eq!(target.download()?, [0, 1, 2, 3]);
//! # Ok::<(), Error>(())
//! ```

mod allocation;
mod buffer;
mod completion;
mod constant;
mod device;
mod error;
mod event;
mod foreign;
mod gpu;
mod graph;
mod launch;
mod memory;
mod occupancy;
mod properties;
#[cfg(feature = "python")]
pub mod python;
mod queue;
mod recycling;
mod resources;
mod simulated;
mod tape;
mod tensor;
mod tuner;

pub use buffer::{
    Buffer, BufferSlice, BufferSliceMut, Input, Output, PinnedBuffer, PinnedMut, PinnedRef,
};
pub use completion::Completion;
pub use cuda_device_abi::Arch;
pub use cuda_device_sim::{Bug, BugKind, LineProfile, Location, Profile, SeedFailure, Simulator};
pub use device::Device;
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use foreign::{ForeignInput, ForeignOutput, ForeignScope, ForeignStream};
pub use graph::{Graph, Recorder};
pub use launch::{Launch, Shape};
pub use queue::{Queue, Stream};
pub use resources::{ArrayLayout, ParameterLayout, Resources};
pub use tuner::Tuner;

/// What generated code and the tests call. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::constant::{ConstantKey, set_constant};
    pub use crate::device::open_through;
    pub use crate::gpu::{
        Api, AttributeValue, CopyNode, Handle, KernelNode, LaunchConfig, ZeroNode,
    };
    pub use crate::launch::{Argument, Instances, find_instance, launch, ptx, taken_shortcut};
    #[cfg(feature = "python")]
    pub use crate::python::devices::stand_in_for_gpu;
    pub use crate::resources::resources;
    pub use crate::tensor::tensor_map;
}
