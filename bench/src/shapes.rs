//! The products beside cuBLASLt and the transpose beside a copy, over real shapes and awkward ones.

use cuda_device::mma::e4m3;
use half::bf16;
use kernels::bf16_gemm::bf16_gemm;
use kernels::fp8_gemm::{Scaled, fp8_gemm};
use kernels::sgemm::{Sizes, sgemm};
use kernels::transpose::transpose;

use crate::Result;
use crate::problem::{self, Problem};
use crate::row::Bench;

/// The `n` and `k` of a layer's four products, in a model of width 4,096.
const LAYERS: [[usize; 2]; 4] = [[6144, 4096], [4096, 4096], [28_672, 4096], [4096, 14_336]];
/// The tokens of one step, from decoding to training.
const TOKENS: [usize; 6] = [1, 16, 128, 512, 2048, 8192];
/// Squares, ragged sides, and small results with a long sum. FP8 needs `n` and `k` in multiples of 16.
const OTHERS: [[usize; 3]; 8] = [
    [512, 512, 512],
    [2048, 2048, 2048],
    [8192, 8192, 8192],
    [1000, 1008, 1008],
    [4097, 4112, 4112],
    [777, 50_304, 768],
    [128, 128, 65_536],
    [512, 512, 32_768],
];

/// For `f32`: squares, odd sides, thin results, short sums and long ones.
const FLOATS: [[usize; 3]; 24] = [
    [256, 256, 256],
    [768, 768, 768],
    [1000, 1000, 1000],
    [1536, 1536, 1536],
    [3000, 3000, 3000],
    [4096, 4096, 4096],
    [513, 513, 513],
    [1025, 1025, 1025],
    [2049, 2049, 2049],
    [4097, 4097, 4097],
    [1234, 2345, 3457],
    [5000, 300, 700],
    [16_384, 1, 4096],
    [65_536, 8, 1024],
    [16_384, 32, 2048],
    [8192, 100, 4096],
    [1, 8192, 8192],
    [16, 4096, 4096],
    [128, 4096, 4096],
    [4096, 4096, 16],
    [8192, 8192, 128],
    [32, 32, 262_144],
    [128, 128, 65_536],
    [500, 500, 20_000],
];
/// The rows and columns of matrices to transpose. None fits in the cache.
const TRANSPOSES: [[usize; 2]; 12] = [
    [8191, 8193],
    [16_385, 16_385],
    [10_001, 5003],
    [10_004, 5004],
    [1_000_003, 65],
    [127, 500_009],
    [2_000_001, 33],
    [8_388_608, 8],
    [20_000_003, 3],
    [33_554_432, 2],
    [8, 8_388_608],
    [2, 33_554_433],
];

fn shapes() -> impl Iterator<Item = Sizes> {
    let layers = LAYERS
        .into_iter()
        .flat_map(|[n, k]| TOKENS.map(|m| [m, n, k]));
    layers.chain(OTHERS).map(|[m, n, k]| Sizes { m, n, k })
}

pub(crate) fn measure_bf16(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    for sizes in shapes() {
        let problem =
            Problem::<bf16, bf16>::shaped("bf16", sizes, "prepare_bf16_shape", "check_bf16_shape");
        for row in bench.rows([problem]) {
            row.held()
                .peer("cuBLASLt", "cublas_lt_bf16")
                .ours("bf16_gemm", |data| {
                    bf16_gemm(device, &data.input, &data.other, &mut data.out, sizes)
                })
                .measure()?;
        }
    }
    Ok(())
}

pub(crate) fn measure_fp8(bench: &Bench) -> Result<()> {
    fp8_beside(bench, "cublas_lt_fp8", shapes())
}

/// With scales by block, cuBLASLt takes rows only in fours.
pub(crate) fn measure_scaled_fp8(bench: &Bench) -> Result<()> {
    let shapes = shapes().filter(|sizes| sizes.m.is_multiple_of(4));
    fp8_beside(bench, "cublas_lt_fp8_scaled", shapes)
}

fn fp8_beside(
    bench: &Bench,
    peer: &'static str,
    shapes: impl Iterator<Item = Sizes>,
) -> Result<()> {
    let device = &bench.device;
    for sizes in shapes {
        let problem =
            Problem::<e4m3, bf16>::shaped("fp8", sizes, "prepare_fp8_shape", "check_fp8_shape");
        for row in bench.rows([problem]) {
            // Every scale is 1, so that the peer gets the same result. The kernel reads and applies them anyway.
            let ones = |rows: usize| device.upload(&vec![1.0; rows * sizes.k.div_ceil(128)]);
            let scales = [ones(sizes.m)?, ones(sizes.n.div_ceil(128))?];
            row.held()
                .peer("cuBLASLt", peer)
                .ours("fp8_gemm", |data| {
                    let sides = [(&data.input, &scales[0]), (&data.other, &scales[1])];
                    let [a, b] = sides.map(|(values, scales)| Scaled {
                        values: values.slice(..),
                        scales: scales.slice(..),
                    });
                    fp8_gemm(device, a, b, &mut data.out, sizes)
                })
                .measure()?;
        }
    }
    Ok(())
}

pub(crate) fn measure_f32(bench: &Bench) -> Result<()> {
    let device = &bench.device;
    for sizes in FLOATS.map(|[m, n, k]| Sizes { m, n, k }) {
        let problem =
            Problem::<f32, f32>::shaped("f32", sizes, "prepare_f32_shape", "check_f32_shape");
        for row in bench.rows([problem]) {
            row.held()
                .peer("cuBLASLt", "cublas_lt_f32")
                .ours("sgemm", |data| {
                    sgemm(device, &data.input, &data.other, &mut data.out, sizes)
                })
                .measure()?;
        }
    }
    Ok(())
}

pub(crate) fn measure_transposes(bench: &Bench) -> Result<()> {
    for [rows, cols] in TRANSPOSES {
        for row in bench.rows([problem::shaped_transpose(rows, cols)]) {
            row.peer_checked_by("cudaMemcpy", "copy", "check_copy")
                .ours("transpose", |data| {
                    transpose(&bench.device, &data.input, &mut data.out, rows, cols)
                })
                .measure()?;
        }
    }
    Ok(())
}
