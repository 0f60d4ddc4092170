// Products and transposes of any shape: their inputs, their checks, and cuBLASLt. All matrices are row-major.
// `out` is `input`, m by k, times the transpose of `other`, n by k. In f32, `other` is k by n and not transposed.
#include <cublasLt.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <map>
#include <tuple>

#include "kernel.cuh"
#include "problem.cuh"

// Keeps the stream waiting while the host submits a batch, so that the batch's time is the GPU's alone.
KERNEL hold(uint64_t runs) {
    // In a run's cycles a slow host makes three launches.
    for (uint64_t start = clock64(); clock64() - start < 50000 * runs;) {}
}

template <class T>
struct RandomOf {
    __host__ __device__ T operator()(uint64_t bits) const { return T(RandomFloat{}(bits)); }
};

template <class T>
static const char *prepare(const Call &call) {
    if (auto error = fill<RandomOf<T>>(call, call.input, call.m * call.k, call.seed)) return error;
    return fill<RandomOf<T>>(call, call.other, call.n * call.k, ~call.seed);
}

// Every element must be finite, and about 65,536 random ones are worked out again in f64. There is room for one
// step of bf16, and for tensor cores, which truncate as they add.
template <class T>
struct FarFromDot {
    __device__ bool operator()(const Call &call, uint64_t i) const {
        double found = float(at<__nv_bfloat16>(call.out, i)), exact = 0, k = call.k;
        if (bits_at(call.seed, i) % (call.m * call.n / 65536 + 1)) return !isfinite(found);
        for (uint64_t x = 0; x < call.k; x++)
            exact += float(at<T>(call.input, i / call.n * call.k + x)) * float(at<T>(call.other, i % call.n * call.k + x));
        return !(fabs(found - exact) <= 0x1p-7 * fabs(exact) + 4e-6 * k + (sizeof(T) == 1 ? 2e-3 * sqrt(k) : 0));
    }
};

// The same for f32, whose sums round to nearest.
struct FarFromFloatDot {
    __device__ bool operator()(const Call &call, uint64_t i) const {
        double found = at<float>(call.out, i), exact = 0;
        if (bits_at(call.seed, i) % (call.m * call.n / 65536 + 1)) return !isfinite(found);
        for (uint64_t x = 0; x < call.k; x++)
            exact += double(at<float>(call.input, i / call.n * call.k + x)) * at<float>(call.other, x * call.n + i % call.n);
        return !(fabs(found - exact) <= 2e-7 * (call.k + 8));
    }
};

// `input` is m by n.
struct Misplaced {
    __device__ bool operator()(const Call &call, uint64_t i) const {
        return at<uint32_t>(call.out, i) != at<uint32_t>(call.input, i % call.m * call.n + i / call.m);
    }
};

PEER(prepare_transpose_shape) { return fill<RandomFloat>(call, call.input, call.m * call.n, call.seed); }
PEER(check_transpose_shape) { return count_wrong<Misplaced>(call, call.m * call.n); }
PEER(prepare_f32_shape) { return prepare<float>(call); }
PEER(check_f32_shape) { return count_wrong<FarFromFloatDot>(call, call.m * call.n); }
PEER(prepare_bf16_shape) { return prepare<__nv_bfloat16>(call); }
PEER(prepare_fp8_shape) { return prepare<__nv_fp8_e4m3>(call); }
PEER(check_bf16_shape) { return count_wrong<FarFromDot<__nv_bfloat16>>(call, call.m * call.n); }
PEER(check_fp8_shape) { return count_wrong<FarFromDot<__nv_fp8_e4m3>>(call, call.m * call.n); }

#define TRY(work) \
    if (cublasStatus_t status = (work)) return cublasLtGetStatusString(status)

static const size_t WORKSPACE_BYTES = 256 << 20;
static cublasLtHandle_t handle;
static void *workspace;

struct One {
    __host__ __device__ float operator()(uint64_t) const { return 1; }
};

// cuBLASLt is column-major, so it computes the transpose of the row-major product.
struct Plan {
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t other, input, out;
    cublasLtMatmulAlgo_t algorithm;

    cublasStatus_t run(const Call &call, const cublasLtMatmulAlgo_t &with) const {
        const float one = 1, zero = 0;
        return cublasLtMatmul(handle, product, &one, call.other, other, call.input, input, &zero, call.out, out,
                              call.out, out, &with, workspace, WORKSPACE_BYTES, call.stream);
    }

    // The milliseconds of twenty runs after a first, or infinity if the algorithm is refused.
    float time(const Call &call, const cublasLtMatmulAlgo_t &with) const {
        if (run(call, with)) return INFINITY;
        cudaEvent_t start, end;
        float elapsed = INFINITY;
        cudaEventCreate(&start), cudaEventCreate(&end);
        hold<<<1, 1, 0, call.stream>>>(20);
        cudaEventRecord(start, call.stream);
        for (int turn = 0; turn < 20; turn++) run(call, with);
        cudaEventRecord(end, call.stream);
        cudaEventSynchronize(end), cudaEventElapsedTime(&elapsed, start, end);
        cudaEventDestroy(start), cudaEventDestroy(end);
        return elapsed;
    }

    // Gives each block of both operands a scale of 1, in the blocks of our kernel.
    const char *scale_by_block(const Call &call) {
        uint64_t count = (call.m + call.n) * (call.k / 128 + 4);
        void *ones;
        if (auto error = message(cudaMalloc(&ones, count * sizeof(float)))) return error;
        int32_t square = CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F, line = CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F;
        TRY(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_A_SCALE_MODE, &square, sizeof square));
        TRY(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, &line, sizeof line));
        TRY(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, &ones, sizeof ones));
        TRY(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, &ones, sizeof ones));
        return fill<One>(call, ones, count, 0);
    }

    // Keeps the fastest of the heuristic's first eight choices.
    const char *choose(const Call &call, cudaDataType type, bool scaled) {
        bool is_f32 = type == CUDA_R_32F;
        cublasOperation_t transposed = is_f32 ? CUBLAS_OP_N : CUBLAS_OP_T;
        uint64_t line = is_f32 ? call.n : call.k;
        TRY(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        TRY(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed));
        if (auto error = scaled ? scale_by_block(call) : nullptr) return error;
        TRY(cublasLtMatrixLayoutCreate(&other, type, line, is_f32 ? call.k : call.n, line));
        TRY(cublasLtMatrixLayoutCreate(&input, type, call.k, call.m, call.k));
        TRY(cublasLtMatrixLayoutCreate(&out, is_f32 ? type : CUDA_R_16BF, call.n, call.m, call.n));
        cublasLtMatmulPreference_t wish;
        TRY(cublasLtMatmulPreferenceCreate(&wish));
        TRY(cublasLtMatmulPreferenceSetAttribute(wish, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &WORKSPACE_BYTES,
                                                 sizeof WORKSPACE_BYTES));
        cublasLtMatmulHeuristicResult_t choices[8];
        int count = 0;
        TRY(cublasLtMatmulAlgoGetHeuristic(handle, product, other, input, out, out, wish, 8, choices, &count));
        TRY(cublasLtMatmulPreferenceDestroy(wish));
        float best = INFINITY;
        for (int i = 0; i < count; i++)
            if (float elapsed = time(call, choices[i].algo); elapsed < best) best = elapsed, algorithm = choices[i].algo;
        return std::isfinite(best) ? nullptr : "cuBLASLt has no algorithm for this shape";
    }
};

// The first call for a shape chooses its algorithm. The benchmark counts no first call.
static const char *multiply(const Call &call, cudaDataType type, bool scaled = false) {
    static std::map<std::tuple<uint64_t, uint64_t, uint64_t, cudaDataType, bool>, Plan> plans;
    if (!handle) {
        if (auto error = message(cudaMalloc(&workspace, WORKSPACE_BYTES))) return error;
        TRY(cublasLtCreate(&handle));
    }
    auto [place, is_new] = plans.try_emplace({call.m, call.n, call.k, type, scaled});
    Plan &plan = place->second;
    if (auto error = is_new ? plan.choose(call, type, scaled) : nullptr) return error;
    TRY(plan.run(call, plan.algorithm));
    return nullptr;
}

// `CUBLAS_COMPUTE_32F` uses no TF32.
PEER(cublas_lt_f32) { return multiply(call, CUDA_R_32F); }

PEER(cublas_lt_bf16) { return multiply(call, CUDA_R_16BF); }

// It applies no scales by block, so it has less to do than our kernel.
PEER(cublas_lt_fp8) { return multiply(call, CUDA_R_8F_E4M3); }

// It does what our kernel does.
PEER(cublas_lt_fp8_scaled) { return multiply(call, CUDA_R_8F_E4M3, true); }
