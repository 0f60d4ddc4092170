"""The shapes of scratch memory, which are the same in every library."""

import math
from collections.abc import Sequence


def partials(x: Sequence[int]) -> tuple[int, int]:
    """A row for each team of RMSNorm's backward pass: as many as an H100 runs at once.

    The count does not depend on the device, so neither does the order of the additions.
    """
    rows, width = math.prod(x[:-1]), x[-1]
    return max(1, min(rows, 132 * 2**14 >> max(width - 1, 1023).bit_length())), width
