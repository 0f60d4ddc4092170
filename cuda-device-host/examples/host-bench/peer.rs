//! The same work through the driver API alone, as a C program would do it.

use std::ffi::{CString, c_void};
use std::ptr;

use cuda_device_abi::Module;
use libloading::Library;

use crate::{empty, records};

/// Calls the driver with arguments that each fill a register or a stack slot, and asserts success.
macro_rules! call {
    ($peer:expr, $name:ident($($argument:expr),*)) => {{
        static FUNCTION: std::sync::OnceLock<unsafe extern "C" fn($(call!(@word $argument)),*) -> u32> =
            std::sync::OnceLock::new();
        let function = FUNCTION.get_or_init(|| *$peer.driver.get(stringify!($name)).unwrap());
        assert_eq!(function($($argument as usize),*), 0, stringify!($name));
    }};
    (@word $argument:expr) => { usize };
}

/// A `CUstream`, or an address.
pub(crate) type Word = usize;

/// Nothing that it makes is freed. The primary context must be current on the calling thread.
pub(crate) struct Peer {
    driver: Library,
    add: Word,
    empty: Word,
}

impl Peer {
    pub(crate) fn new() -> Self {
        // SAFETY: the driver is loaded already.
        let driver = unsafe { Library::new("libcuda.so.1") }.unwrap();
        let mut peer = Self {
            driver,
            add: 0,
            empty: 0,
        };
        (peer.add, peer.empty) = (
            peer.load(&records::MODULES[0]),
            peer.load(&empty::MODULES[0]),
        );
        peer
    }

    fn load(&self, module: &Module) -> Word {
        let [ptx, entry] = [module.ptx, module.entry].map(|it| CString::new(it).unwrap());
        let (mut module, mut function) = (0_usize, 0_usize);
        // SAFETY: the texts end in zeros, and the other pointers are to handles.
        unsafe {
            call!(self, cuModuleLoadData(&raw mut module, ptx.as_ptr()));
            call!(
                self,
                cuModuleGetFunction(&raw mut function, module, entry.as_ptr())
            );
        }
        function
    }

    pub(crate) fn stream(&self) -> Word {
        let mut stream = 0_usize;
        // SAFETY: the pointer is to a handle.
        unsafe { call!(self, cuStreamCreate(&raw mut stream, 1)) };
        stream
    }

    pub(crate) fn device_memory(&self, bytes: usize) -> Word {
        let mut address = 0_usize;
        // SAFETY: the pointer is to an address.
        unsafe { call!(self, cuMemAlloc_v2(&raw mut address, bytes)) };
        address
    }

    pub(crate) fn pinned_memory(&self, bytes: usize) -> Word {
        let mut address = 0_usize;
        // SAFETY: the pointer is to an address.
        unsafe { call!(self, cuMemHostAlloc(&raw mut address, bytes, 0)) };
        address
    }

    pub(crate) fn synchronize(&self) {
        // SAFETY: the call takes nothing.
        unsafe { call!(self, cuCtxSynchronize()) };
    }

    /// # Safety
    ///
    /// Each address has `bytes` behind it until the stream is done.
    pub(crate) unsafe fn copy(&self, stream: Word, to: Word, from: Word, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { call!(self, cuMemcpyAsync(to, from, bytes, stream)) };
    }

    /// # Safety
    ///
    /// Each address has a `u32` of device memory behind it.
    pub(crate) unsafe fn add(&self, stream: Word, input: Word, out: Word) {
        let words = [input, 1, out, 1, 0, 0];
        // SAFETY: these are the kernel's six slots, and the caller vouches for the addresses.
        unsafe { self.launch(self.add, stream, &words.each_ref().map(ptr::from_ref)) };
    }

    pub(crate) fn empty(&self, stream: Word) {
        // SAFETY: the kernel has no parameter and no effect.
        unsafe { self.launch(self.empty, stream, &[]) };
    }

    /// # Safety
    ///
    /// One thread of `function` is sound to run on these slots.
    unsafe fn launch(&self, function: Word, stream: Word, slots: &[*const Word]) {
        let (slots, more) = (slots.as_ptr(), ptr::null::<c_void>());
        // SAFETY: the caller's promise.
        unsafe {
            call!(
                self,
                cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, slots, more)
            )
        };
    }

    /// A graph of what `work` submits to `stream`.
    pub(crate) fn capture(&self, stream: Word, work: impl FnOnce()) -> Word {
        let (mut graph, mut instance) = (0_usize, 0_usize);
        // SAFETY: the pointers are to handles.
        unsafe {
            call!(self, cuStreamBeginCapture_v2(stream, 0));
            work();
            call!(self, cuStreamEndCapture(stream, &raw mut graph));
            call!(
                self,
                cuGraphInstantiateWithFlags(&raw mut instance, graph, 0)
            );
        }
        instance
    }

    /// # Safety
    ///
    /// `graph` comes from [`capture`](Self::capture), and its work is still sound.
    pub(crate) unsafe fn replay(&self, stream: Word, graph: Word) {
        // SAFETY: the caller's promise.
        unsafe { call!(self, cuGraphLaunch(graph, stream)) };
    }
}
