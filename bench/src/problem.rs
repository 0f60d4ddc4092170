//! The problems: their buffers, and the functions in `peers/` that fill and check them.
//!
//! Matrices are row-major. No contender may change the inputs.

use std::marker::PhantomData;

use bytemuck::Pod;
use cuda_device::host::{Buffer, Device, Error};
use half::bf16;
use kernels::sgemm::Sizes;

/// What one run gets done, for its rate.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// Bytes read plus bytes written, at the least.
    Bytes(usize),
    Operations(usize),
    Keys(usize),
    Launch,
}

/// A problem with inputs of type `I` and outputs of type `O`.
pub(crate) struct Problem<I, O> {
    pub(crate) name: String,
    pub(crate) size: String,
    pub(crate) work: Work,
    /// The functions that fill the inputs and that check the output, unless there are neither.
    pub(crate) prepare_and_check: Option<(&'static str, &'static str)>,
    n: usize,
    m_and_k: [usize; 2],
    /// The lengths of `input`, `other` and `out`.
    lengths: [usize; 3],
    expected_bytes: usize,
    elements: PhantomData<(I, O)>,
}

/// The buffers that all contenders of a row share.
pub(crate) struct Data<I: Pod, O: Pod> {
    /// Elements, or the side of a matrix.
    pub(crate) n: usize,
    /// The other sizes of a product that is not square.
    pub(crate) m_and_k: [usize; 2],
    pub(crate) input: Buffer<I>,
    /// The right operand of a product; otherwise empty.
    pub(crate) other: Buffer<I>,
    pub(crate) out: Buffer<O>,
    pub(crate) expected: Buffer<u8>,
}

impl<I: Pod, O: Pod> Problem<I, O> {
    pub(crate) fn allocate(&self, device: &Device) -> Result<Data<I, O>, Error> {
        let [input, other, out] = self.lengths;
        Ok(Data {
            n: self.n,
            m_and_k: self.m_and_k,
            input: device.zeros(input)?,
            other: device.zeros(other)?,
            out: device.zeros(out)?,
            expected: device.zeros(self.expected_bytes)?,
        })
    }

    /// `len` elements, a power of two, that give `out_len`.
    fn linear(
        name: &'static str,
        len: usize,
        out_len: usize,
        prepare: &'static str,
        check: &'static str,
    ) -> Self {
        Self {
            name: name.to_owned(),
            size: format!("2^{}", len.ilog2()),
            work: Work::Bytes(len * size_of::<I>() + out_len * size_of::<O>()),
            prepare_and_check: Some((prepare, check)),
            n: len,
            m_and_k: [0; 2],
            lengths: [len, 0, out_len],
            expected_bytes: 1024,
            elements: PhantomData,
        }
    }

    /// A product of any shape.
    pub(crate) fn shaped(
        name: &'static str,
        Sizes { m, n, k }: Sizes,
        prepare: &'static str,
        check: &'static str,
    ) -> Self {
        Self {
            name: format!("{name} {m}x{n}x{k}"),
            size: String::new(),
            work: Work::Operations(2 * m * n * k),
            m_and_k: [m, k],
            lengths: [m * k, n * k, m * n],
            expected_bytes: 0,
            ..Self::product(name, n, prepare, check)
        }
    }

    fn product(
        name: &'static str,
        side: usize,
        prepare: &'static str,
        check: &'static str,
    ) -> Self {
        Self {
            name: name.to_owned(),
            size: format!("{side}^3"),
            work: Work::Operations(2 * side.pow(3)),
            prepare_and_check: Some((prepare, check)),
            n: side,
            m_and_k: [side; 2],
            lengths: [side * side; 3],
            expected_bytes: side * side * size_of::<f32>(),
            elements: PhantomData,
        }
    }
}

pub(crate) fn transpose(side: usize) -> Problem<f32, f32> {
    let len = side * side;
    Problem {
        size: format!("{side}^2"),
        n: side,
        ..Problem::linear("transpose", len, len, "prepare_matrix", "check_transpose")
    }
}

pub(crate) fn shaped_transpose(rows: usize, cols: usize) -> Problem<f32, f32> {
    let (len, prepare) = (rows * cols, "prepare_transpose_shape");
    Problem {
        name: format!("transpose {rows}x{cols}"),
        size: String::new(),
        n: cols,
        m_and_k: [rows, 0],
        ..Problem::linear("transpose", len, len, prepare, "check_transpose_shape")
    }
}

pub(crate) fn stencil(side: usize) -> Problem<f32, f32> {
    Problem {
        name: "stencil".to_owned(),
        prepare_and_check: Some(("prepare_matrix", "check_stencil")),
        ..transpose(side)
    }
}

pub(crate) fn sum(len: usize) -> Problem<f32, f32> {
    Problem::linear("sum", len, 1, "prepare_sum", "check_sum")
}

/// Inclusive, with wrapping addition.
pub(crate) fn scan(len: usize) -> Problem<u32, u32> {
    Problem::linear("scan", len, len, "prepare_words", "check_scan")
}

pub(crate) fn random_histogram(len: usize) -> Problem<u8, u32> {
    Problem::linear(
        "histogram-random",
        len,
        256,
        "prepare_random_bytes",
        "check_histogram",
    )
}

pub(crate) fn equal_histogram(len: usize) -> Problem<u8, u32> {
    Problem::linear(
        "histogram-equal",
        len,
        256,
        "prepare_equal_bytes",
        "check_histogram",
    )
}

pub(crate) fn sort(len: usize) -> Problem<u32, u32> {
    Problem {
        work: Work::Keys(len),
        ..Problem::linear("sort", len, len, "prepare_words", "check_sort")
    }
}

/// `input` times `other`.
pub(crate) fn sgemm(side: usize) -> Problem<f32, f32> {
    Problem::product("sgemm", side, "prepare_sgemm", "check_sgemm")
}

/// `input` times the transpose of `other`, summed in `f32`.
pub(crate) fn bf16_gemm(side: usize) -> Problem<bf16, bf16> {
    Problem::product("bf16-gemm", side, "prepare_bf16_gemm", "check_bf16_gemm")
}

/// One block of 32 threads that do nothing.
pub(crate) fn empty_launch() -> Problem<u8, u8> {
    Problem {
        name: "launch".to_owned(),
        size: "empty".to_owned(),
        work: Work::Launch,
        prepare_and_check: None,
        n: 0,
        m_and_k: [0; 2],
        lengths: [0; 3],
        expected_bytes: 0,
        elements: PhantomData,
    }
}
