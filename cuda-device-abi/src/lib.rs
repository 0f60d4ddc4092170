//! The records that the parts of `cuda-device` exchange.
//!
//! `#[kernel]` describes a kernel as a [`Kernel`] in both the host build and the GPU build. The link
//! step reads the GPU's copy out of the bitcode and answers with a [`Module`], which the host compares
//! with its own copy before it launches.
//!
//! This crate is an implementation detail: only what `cuda-device` re-exports is stable.
#![no_std]

extern crate alloc;

mod arch;
mod form;
mod format;
mod instance;
mod interval;
mod intrinsic;
mod kernel;
mod mailbox;
mod module;
mod residency;
mod shortcut;
mod storage;
mod tensor;

pub use arch::{Arch, oldest_ptx};
pub use form::{Form, TileForm};
pub use format::{Float8, Format};
pub use instance::{INSTANCES_STEM, USE_MARKER, Use, instance_key, instance_name};
pub use interval::{Interval, Operation, Relation};
pub use intrinsic::{Intrinsic, Needs};
pub use kernel::{Entry, KERNEL_SECTION, Kernel, Kind, Parameter, Settings, place_in_pool};
pub use mailbox::{MAILBOX_SYMBOL, Mailbox};
pub use module::{Array, Module, PanicSite, SETTABLE_SECTION, Settable, Shortcut};
pub use residency::{registers_per_thread, resident_blocks};
pub use shortcut::{Input, Step};
pub use storage::{
    Declaration, LOAD_BARRIER_BYTES, MAX_ALIGN, MAX_STATIC_BYTES, PROXY_SECTION, STORAGE_SECTION,
    Tagged,
};
pub use tensor::{MAX_RANK, TENSOR_MAP_ALIGN, TENSOR_MAP_BYTES, Tensor, TensorBox};
