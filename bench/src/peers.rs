//! The shared library built from `peers/`.

use std::convert::identity;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use bytemuck::Pod;
use cuda_device::host::{Buffer, Device, Launch, Queue};
use libloading::{Library, Symbol};

use crate::Result;
use crate::problem::Data;

/// Mirrors `Call` in `peers/call.cuh`.
#[repr(C)]
pub(crate) struct Call {
    stream: *mut c_void,
    input: *mut c_void,
    other: *mut c_void,
    out: *mut c_void,
    expected: *mut c_void,
    wrong: *mut u64,
    n: u64,
    out_bytes: u64,
    pub(crate) seed: u64,
    m_and_k: [u64; 2],
}

impl Call {
    pub(crate) fn new<I: Pod, O: Pod>(data: &mut Data<I, O>, wrong: &mut Buffer<u64>) -> Self {
        Self {
            stream: wrong.device().raw_stream(),
            input: data.input.as_mut_ptr().cast(),
            other: data.other.as_mut_ptr().cast(),
            out: data.out.as_mut_ptr().cast(),
            expected: data.expected.as_mut_ptr().cast(),
            wrong: wrong.as_mut_ptr(),
            n: data.n as u64,
            out_bytes: (data.out.len() * size_of::<O>()) as u64,
            seed: 0,
            m_and_k: data.m_and_k.map(|it| it as u64),
        }
    }

    /// A call with no buffer but its output.
    pub(crate) fn on<O: Pod>(out: &mut Buffer<O>, n: usize) -> Self {
        Self {
            stream: out.device().raw_stream(),
            input: null_mut(),
            other: null_mut(),
            out: out.as_mut_ptr().cast(),
            expected: null_mut(),
            wrong: null_mut(),
            n: n as u64,
            out_bytes: (out.len() * size_of::<O>()) as u64,
            seed: 0,
            m_and_k: [0; 2],
        }
    }
}

/// Mirrors `Job` in `peers/algorithms.cuh`.
#[cfg(feature = "algorithms")]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Job {
    pub(crate) stream: u64,
    pub(crate) storage: u64,
    pub(crate) bytes: usize,
    pub(crate) input: u64,
    pub(crate) other: u64,
    pub(crate) out: u64,
    pub(crate) side: u64,
    pub(crate) indices: u64,
    pub(crate) count: u64,
    pub(crate) n: usize,
    pub(crate) parts: usize,
}

/// The blocks of a launch, and the threads of each.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Shape {
    blocks: [usize; 3],
    threads: [usize; 3],
}

impl Shape {
    pub(crate) fn new(blocks: [usize; 3], threads: [usize; 3]) -> Self {
        Self { blocks, threads }
    }

    /// A thread for each of `len` elements, in blocks of `threads`.
    pub(crate) fn over(len: usize, threads: usize) -> Self {
        Self::new([len.div_ceil(threads), 1, 1], [threads, 1, 1])
    }

    pub(crate) fn blocks(self) -> Launch {
        Launch::new(<(_, _, _)>::from(self.blocks))
    }
}

/// An argument of a `KERNEL`. A narrower parameter takes the low bytes, so a `usize` serves an `int`.
pub(crate) trait Slot {
    fn slot(&self) -> u64;
}

macro_rules! slots {
    ($($type:ty: $bits:expr),*) => {
        $(impl Slot for $type {
            fn slot(&self) -> u64 {
                $bits(*self) as u64
            }
        })*
    };
}

slots!(u32: identity, u64: identity, usize: identity, f32: f32::to_bits, f64: f64::to_bits);

impl<T: Pod> Slot for Buffer<T> {
    fn slot(&self) -> u64 {
        self.as_ptr() as u64
    }
}

impl<S: Slot> Slot for &S {
    fn slot(&self) -> u64 {
        S::slot(self)
    }
}

pub(crate) struct Peers(Library);

/// A function that `PEER` defines.
pub(crate) struct Peer<'a> {
    name: &'static str,
    function: Symbol<'a, unsafe extern "C" fn(&Call) -> *const c_char>,
}

impl Peers {
    pub(crate) fn load(path: &str) -> Result<Self> {
        // SAFETY: the library's initialisers only register its kernels with the CUDA runtime.
        let library = unsafe { Library::new(path) };
        Ok(Self(library.map_err(|error| {
            format!("cannot load {path}: {error:?}")
        })?))
    }

    pub(crate) fn get(&self, name: &'static str) -> Result<Peer<'_>> {
        // SAFETY: `PEER` gives every function of the library this signature.
        let function =
            unsafe { self.0.get(name) }.map_err(|_| format!("no PEER is named {name}"))?;
        Ok(Peer { name, function })
    }

    /// The `ALGORITHM` named `name`. If a job has no storage, it only sets how much it needs.
    #[cfg(feature = "algorithms")]
    pub(crate) fn algorithm(&self, name: String) -> Result<impl Fn(&mut Job) -> Result<()>> {
        // SAFETY: `ALGORITHM` gives its functions this signature.
        let function = unsafe {
            self.0
                .get::<unsafe extern "C" fn(&mut Job) -> *const c_char>(name.as_str())
        }
        .map_err(|_| format!("no ALGORITHM is named {name}"))?;
        // SAFETY: on the host it touches only `job`, whose addresses it hands to the GPU. It returns what a
        // `PEER` does.
        Ok(move |job: &mut Job| unsafe { outcome(&name, function(job)) })
    }

    /// Submits the `KERNEL` named `name`, with a slot for each of its parameters.
    pub(crate) fn launch(
        &self,
        device: &Device,
        name: &str,
        shape: Shape,
        slots: &[u64],
    ) -> Result<()> {
        type Launcher =
            unsafe extern "C" fn(*const c_void, &Shape, *const &u64, *mut c_void) -> *const c_char;
        // SAFETY: any symbol has an address, which only the CUDA runtime interprets.
        let kernel = unsafe { self.0.get::<*const c_void>(name) }
            .map_err(|_| format!("no KERNEL is named {name}"))?;
        // SAFETY: `peers/inputs.cu` defines it with this signature.
        let launcher = unsafe { self.0.get::<Launcher>("launch_kernel") }?;
        let arguments: Vec<_> = slots.iter().chain([&0; 16]).collect();
        // SAFETY: the runtime reads a slot for each parameter. No `KERNEL` has more than 16, or one of
        // more than eight bytes. The launcher returns what a `PEER` does.
        unsafe {
            outcome(
                name,
                launcher(*kernel, &shape, arguments.as_ptr(), device.raw_stream()),
            )
        }
    }
}

impl Peer<'_> {
    pub(crate) fn submit(&self, call: &Call) -> Result<()> {
        // SAFETY: on the host a peer only reads `call`, whose pointers it hands to the GPU. It returns
        // null or a static string.
        unsafe { outcome(self.name, (self.function)(call)) }
    }
}

/// # Safety
///
/// `message` is null, or a string that ends in a zero.
unsafe fn outcome(name: &str, message: *const c_char) -> Result<()> {
    if message.is_null() {
        return Ok(());
    }
    // SAFETY: the caller promises it.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    Err(format!("{name} failed: {message}").into())
}
