"""Times the operators beside PyTorch's own, on a GPU. Usage: python timings.py [TABLE...]

A ratio is the peer's time over ours, so above 1 we are faster.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import rust_ops.torch as ops
import torch
import torch._functorch.config
import torch.nn.functional as F
import triton
import triton.language as tl
from rust_ops import _native
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from triton.testing import do_bench

EPS = 1e-6
# Enough that a kernel takes longer than the host needs to start the next one.
ELEMENTS = 2**28


def random(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16, requires_grad=True)


def host_microseconds(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The calls take turns. A batch is too short to fill the driver's queue, so none waits."""
    batches: dict[str, list[float]] = {name: [] for name in calls}
    for _, (name, call) in product(range(51), calls.items()):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(200):
            call()
        batches[name].append((time.perf_counter() - start) / 200 * 1e6)
    return {name: statistics.median(times) for name, times in batches.items()}


def compare(name: str, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    mine, theirs = (1e3 * do_bench(it, return_mode="median") for it in (ours, peer))
    print(f"| {name} | {mine:.1f} | {theirs:.1f} | {theirs / mine:.2f} |", flush=True)


def triton_norm(
    x: tl.tensor, weight: tl.tensor, y: tl.tensor, eps: tl.tensor, WIDTH: tl.constexpr
) -> None:
    columns = tl.arange(0, WIDTH)
    at = tl.program_id(0) * WIDTH + columns
    row = tl.load(x + at).to(tl.float32)
    tl.store(y + at, row * tl.rsqrt(tl.sum(row * row) / WIDTH + eps) * tl.load(weight + columns))


def calls() -> None:
    """The host's time for one call, on one short row."""
    x, weight, y = (random(*shape).detach() for shape in [(1, 256), (256,), (1, 256)])
    kernel = triton.jit(triton_norm)
    times = host_microseconds(
        {
            "a Triton kernel": lambda: kernel[(1,)](x, weight, y, EPS, 256),
            "`torch.add` with `out`": lambda: torch.add(x, weight, out=y),
            "our function": lambda: _native.rms_norm(x, weight, y, EPS),
            "our operator, with its new tensor": lambda: ops.rms_norm(x, weight),
        }
    )
    print("| Call | Host, µs | Ratio to Triton |\n|---|--:|--:|")
    for name, microseconds in times.items():
        print(f"| {name} | {microseconds:.1f} | {times['a Triton kernel'] / microseconds:.2f} |")


def rms_norm() -> None:
    """Both passes in bfloat16, beside `torch.compile` for each width."""
    # The backward pass runs many times on what one forward pass has saved.
    torch._functorch.config.donated_buffer = False
    stock = torch.compile(lambda x, w: F.rms_norm(x, w.shape, w, EPS), dynamic=False)
    print("| RMSNorm | Ours, µs | `torch.compile`, µs | Ratio |\n|---|--:|--:|--:|")
    for width in (1024, 2048, 4096, 8192, 16384):
        inputs = random(ELEMENTS // width, width), random(width)
        forwards = [partial(it, *inputs) for it in (ops.rms_norm, stock)]
        results = [it() for it in forwards]
        torch.testing.assert_close(results[0], results[1])
        pull = torch.randn_like(results[0])
        backwards = [partial(torch.autograd.grad, y, inputs, pull, True) for y in results]
        compare(f"forward, {width}", *forwards)
        compare(f"backward, {width}", *backwards)


def attention() -> None:
    """The forward pass on 32,768 tokens in all and 16 heads of 128, beside two of PyTorch's."""
    peers = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "FlashAttention": SDPBackend.FLASH_ATTENTION}
    print("| Attention | Ours, µs | The peer's, µs | Ratio |\n|---|--:|--:|--:|")
    for peer, causal, tokens in product(peers, (True, False), (1024, 4096, 16384)):
        q, k, v = (random(32768 // tokens, 16, tokens, 128).detach() for _ in range(3))
        stock = partial(F.scaled_dot_product_attention, q, k, v, is_causal=causal)
        with sdpa_kernel(peers[peer]):
            name = f"{tokens} tokens, {'causal' if causal else 'full'}, {peer}"
            compare(name, partial(ops.attention, q, k, v, causal), stock)


TABLES = {table.__name__: table for table in (calls, rms_norm, attention)}

if __name__ == "__main__":
    names = sys.argv[1:] or list(TABLES)
    if not set(names) <= set(TABLES):
        sys.exit(f"error: the tables are {list(TABLES)}, found {names}")
    if not torch.cuda.is_available():
        sys.exit("error: the timings need a GPU")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for name in names:
        print()
        TABLES[name]()
