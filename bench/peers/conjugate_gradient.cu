// One turn of src/solver.rs, as a CUDA graph.
#include <cub/block/block_reduce.cuh>

#include "call.cuh"

namespace {

constexpr unsigned THREADS = 256;
enum Sums { CURVATURE, BEFORE, AFTER };

struct State {
    float *x, *r, *p, *q, *sums;
    unsigned side, len;
};

__device__ float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }

// Only the first thread gets the sum. A kernel has one of each type at most.
template <class T>
__device__ T block_sum(T term) {
    using Reduce = cub::BlockReduce<T, THREADS>;
    __shared__ typename Reduce::TempStorage storage;
    return Reduce(storage).Reduce(term, [](T a, T b) { return a + b; });
}

__device__ void leave(const State &state, Sums sums, float sum) {
    if (threadIdx.x == 0) state.sums[sums * gridDim.x + blockIdx.x] = sum;
}

__device__ float quotient(const State &state, Sums above, Sums below) {
    float a = 0, b = 0;
    for (unsigned block = threadIdx.x % 32; block < gridDim.x; block += 32) {
        a += state.sums[above * gridDim.x + block];
        b += state.sums[below * gridDim.x + block];
    }
    for (int bit = 16; bit; bit /= 2) a += __shfl_xor_sync(~0u, a, bit), b += __shfl_xor_sync(~0u, b, bit);
    return b > 0 ? a / b : 0;
}

__global__ void __launch_bounds__(THREADS) apply(State state) {
    unsigned at = blockIdx.x * THREADS + threadIdx.x, side = state.side;
    float p = 0, q = 0, r = 0;
    if (at < state.len) {
        unsigned col = at % side;
        float across = (col > 0 ? state.p[at - 1] : 0) + (col + 1 < side ? state.p[at + 1] : 0);
        float along = (at >= side ? state.p[at - side] : 0) + (at + side < state.len ? state.p[at + side] : 0);
        p = state.p[at];
        r = state.r[at];
        state.q[at] = q = 4 * p - (across + along);
    }
    float2 sums = block_sum(float2{p * q, r * r});
    leave(state, CURVATURE, sums.x);
    leave(state, BEFORE, sums.y);
}

__global__ void __launch_bounds__(THREADS) step(State state) {
    unsigned at = blockIdx.x * THREADS + threadIdx.x;
    float alpha = quotient(state, BEFORE, CURVATURE), r = 0;
    if (at < state.len) {
        float x = state.x[at] + alpha * state.p[at];
        r = state.r[at] - alpha * state.q[at];
        state.x[at] = x;
        state.r[at] = r;
    }
    leave(state, AFTER, block_sum(r * r));
}

__global__ void __launch_bounds__(THREADS) redirect(State state) {
    unsigned at = blockIdx.x * THREADS + threadIdx.x;
    float beta = quotient(state, AFTER, BEFORE);
    if (at < state.len) state.p[at] = state.r[at] + beta * state.p[at];
}

}  // namespace

// The graph is captured at the first call, so every call must have the same output and side.
PEER(nvcc_conjugate_gradient) {
    static cudaGraphExec_t turn;
    if (!turn) {
        unsigned side = call.n, len = side * side, blocks = (len + THREADS - 1) / THREADS;
        float *x = static_cast<float *>(call.out);
        State state{x, x + len, x + 2 * len, x + 3 * len, x + 4 * len, side, len};
        cudaGraph_t graph;
        if (auto error = message(cudaStreamBeginCapture(call.stream, cudaStreamCaptureModeRelaxed))) return error;
        apply<<<blocks, THREADS, 0, call.stream>>>(state);
        step<<<blocks, THREADS, 0, call.stream>>>(state);
        redirect<<<blocks, THREADS, 0, call.stream>>>(state);
        if (auto error = message(cudaStreamEndCapture(call.stream, &graph))) return error;
        if (auto error = message(cudaGraphInstantiateWithFlags(&turn, graph, 0))) return error;
    }
    return message(cudaGraphLaunch(turn, call.stream));
}
