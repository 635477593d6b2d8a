"""Compiled layers and their gradients.

Every array is float32, C-ordered, (batch, height + 2, width + 2, channels), with a border of zeros one
pixel wide. In that layout one row of a 3x3 window is one run of memory, so a convolution and both of its
gradients are strided matrix products, and `_product` serves them all. BLAS cannot take such overlapping
rows: it needs nine passes over the output where this needs one.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from unclump.compiled import inner, kernel
from unclump.parallel import cores, parallel_map

# One tile of sums must stay in the processor's vector registers.
_CPU = binding.get_host_cpu_features()
_LANES, _ROWS = (16, 8) if _CPU.get("avx512f") else (8, 4) if _CPU.get("avx") else (4, 4)
_COLUMNS = 2 * _LANES
_WORTH_SHARING = 30_000_000  # multiplications, for each core

# Winograd's matrices, with rows enough to fill a tile.
_MIX_X = np.array(
    [[4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0], [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0],
     [0, 4, 0, -5, 0, 1], [0] * 6, [0] * 6], np.float32
)  # fmt: skip
_MIX_W = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24], [0] * 3, [0] * 3], "f") / 24
_MIX_Y = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32)
_MIX_GRAD = np.pad(_MIX_Y.T, ((0, 2), (0, 0))).copy()
_UNMIX = np.kron(np.eye(2, dtype=np.float32), _MIX_Y)  # for a pair of groups

# glibc keeps freed blocks for reuse up to the size of the largest that it has freed. Without this one, it
# hands each layer's memory back to the system, and faulting it in again takes a sixth of a count.
np.empty(31 << 20, np.uint8)


@intrinsic
def _product(_context: Any, a: Any, b: Any, start: Any, out: Any, counts: Any, floor: Any) -> Any:
    """One _ROWS x _COLUMNS tile of max(floor, start + a @ b), summed over two nested loops.

    Operands are tuples of an array and positions in it, in elements:
    a (array, first, outer step, inner step, row step), b (array, first, outer step, inner step),
    start and out (array, first, row step). `counts` holds the lengths of the outer and the inner loop.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), _LANES)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_LANES}f32"
        )

        def address(operand: int, *indices: Any) -> Any:
            array, offset, *steps = cgutils.unpack_tuple(builder, values[operand])
            for index, step in zip(indices, steps, strict=True):
                offset = builder.add(offset, builder.mul(step.type(index) if isinstance(index, int) else index, step))
            return builder.gep(context.make_array(signature.args[operand][0])(context, builder, array).data, [offset])

        def half(pointer: Any, which: int) -> Any:
            return builder.gep(builder.bitcast(pointer, vector.as_pointer()), [cgutils.intp_t(which)])

        def spread(scalar: Any) -> Any:
            first = builder.insert_element(vector(ir.Undefined), scalar, cgutils.int32_t(0))
            return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, _LANES)([0] * _LANES))

        sums = {
            (row, h): cgutils.alloca_once_value(builder, builder.load(half(address(2, row), h), align=4))
            for row in range(_ROWS)
            for h in (0, 1)
        }
        outer_count, inner_count = cgutils.unpack_tuple(builder, values[4])
        with cgutils.for_range(builder, outer_count) as outer, cgutils.for_range(builder, inner_count) as inner:
            right = [builder.load(half(address(1, outer.index, inner.index), h), align=4) for h in (0, 1)]
            for row in range(_ROWS):
                left = spread(builder.load(address(0, outer.index, inner.index, row)))
                for h in (0, 1):
                    total = builder.call(multiply_add, [left, right[h], builder.load(sums[row, h])])
                    builder.store(total, sums[row, h])
        least = spread(values[5])
        for (row, h), slot in sums.items():
            total = builder.load(slot)
            total = builder.select(builder.fcmp_ordered("<", total, least), least, total)
            builder.store(total, half(address(3, row), h), align=4)

    return types.void(a, b, start, out, counts, types.float32), generate


@inner()
def _aligned(size: int) -> np.ndarray:
    """An unfilled array that starts on a cache line, so that no vector straddles two."""
    store = np.empty(size + 16, np.float32)
    skip = (64 - np.int64(store.ctypes.data) % 64) % 64 // 4
    return store[skip : skip + size]


@kernel()
def bordered(batch: int, height: int, width: int, channels: int) -> np.ndarray:
    """An unfilled array with its border zeroed."""
    out = _aligned(batch * (height + 2) * (width + 2) * channels).reshape(batch, height + 2, width + 2, channels)
    for n in range(batch):
        for y in range(height + 2):
            for x in range(0, width + 2, width + 1 if 0 < y <= height else 1):
                for c in range(channels):
                    out[n, y, x, c] = 0
    return out


def convolve(x: np.ndarray, weights: np.ndarray, bias: np.ndarray, floor: float) -> np.ndarray:
    """max(floor, bias + x * weights), for weights (k, k, in, out) with k 1 or 3.

    The width must be at least 8, and `out` a multiple of 32.
    Idle cores take bands of one large image, which changes no sum.
    """
    batch, rows, columns, _ = x.shape
    out = bordered(batch, rows - 2, columns - 2, weights.shape[3])
    if batch > 1 or (count := min(cores(), rows * columns * weights.size // _WORTH_SHARING, rows // 8)) < 2:
        _convolve(x, weights, bias, floor, out)
    else:
        bands = [np.s_[:, (rows - 2) * n // count : (rows - 2) * (n + 1) // count + 2] for n in range(count)]
        parallel_map(lambda band: _convolve(x[band], weights, bias, floor, out[band]), bands)
    return out


@kernel()
def _convolve(x: np.ndarray, weights: np.ndarray, bias: np.ndarray, floor: float, out: np.ndarray) -> None:
    batch, rows, columns, _ = x.shape
    k, _, inputs, outputs = weights.shape
    if k == 3 and inputs % 32 == 0:
        _winograd(x, weights, bias, floor, out)
        return
    for image in range(batch):
        for y in range(image * rows + 1, (image + 1) * rows - 1):
            for channel in range(0, outputs, _COLUMNS):
                for step in range(1, columns - 1, _ROWS):
                    at = y * columns + min(step, columns - 1 - _ROWS)
                    _product(
                        (x, (at - k // 2 * (columns + 1)) * inputs, columns * inputs, 1, inputs),
                        (weights, channel, k * inputs * outputs, outputs),
                        (bias, channel, 0),
                        (out, at * outputs + channel, outputs),
                        (k, k * inputs),
                        floor,
                    )


@inner()
def _mix(matrix: np.ndarray, x: np.ndarray, first: int, height: int, groups: int, out: np.ndarray, step: int) -> None:
    """Six mixtures, `step` apart, of each group of pixels in so many rows from the `first` pixel on."""
    columns, channels, size = x.shape[2], x.shape[3], matrix.shape[1]
    zero = (np.zeros(_COLUMNS, np.float32), 0, 0)
    for m in range(height * groups + _ROWS):  # the last few only fill up a tile
        y, g = min(m // groups, height - 1), m % groups
        at = (first + y * columns + min(g // 2 * 8, columns - 10) + g % 2 * 4) * channels
        for c in range(0, channels, _COLUMNS):
            for j in range(0, 6, _ROWS):
                into = (out, j * step + m * channels + c, step)
                _product((matrix, size * j, 0, 1, size), (x, at + c, 0, channels), zero, into, (1, size), -np.inf)


@inner()
def _winograd(x: np.ndarray, weights: np.ndarray, bias: np.ndarray, floor: float, out: np.ndarray) -> None:
    """A 3x3 convolution in half the multiplications, by Winograd's F(4, 3) along the rows (Lavin and Gray 2016).

    Six mixtures of six pixels, times six mixtures of a row of three weights, give four pixels of output.
    Groups of four are taken in pairs, and a band of rows at a time so that the mixtures stay in the cache.
    """
    batch, rows, columns, inputs = x.shape
    outputs, groups = out.shape[3], (columns + 5) // 8 * 2
    band, tap = min(rows - 2, max(4, 16384 // (groups * inputs))), inputs * outputs
    x_step, y_step = ((band + 2) * groups + 10) * inputs + 16, (band * groups + 10) * outputs + 16
    mixed_w, mixed_x, mixed_y = _aligned(24 * tap), _aligned(8 * x_step), _aligned(6 * y_step)
    zero = (np.zeros(_COLUMNS, np.float32), 0, 0)
    for j in range(0, 6, _ROWS):
        for ky in range(3):
            for c in range(0, tap, _COLUMNS):
                into = (mixed_w, (3 * j + ky) * tap + c, 3 * tap)
                _product((_MIX_W, 3 * j, 0, 1, 3), (weights, 3 * ky * tap + c, 0, tap), zero, into, (1, 3), -np.inf)

    for image in range(batch):
        for top in range(image * rows + 1, (image + 1) * rows - 1, band):
            height = min(band, (image + 1) * rows - 1 - top)
            _mix(_MIX_X, x, (top - 1) * columns, height + 2, groups, mixed_x, x_step)
            for j in range(6):
                for c in range(0, outputs, _COLUMNS):
                    for m in range(0, height * groups, _ROWS):
                        left = (mixed_x, j * x_step + m * inputs, groups * inputs, 1, inputs)
                        into = (mixed_y, j * y_step + m * outputs + c, outputs)
                        _product(left, (mixed_w, 3 * j * tap + c, tap, outputs), zero, into, (3, inputs), -np.inf)
            for m in range(0, height * groups, 2):
                at = (top + m // groups) * columns + 1 + min(m % groups * 4, columns - 10)
                for c in range(0, outputs, _COLUMNS):
                    for i in range(0, 8, _ROWS):
                        right = (mixed_y, m * outputs + c, outputs, y_step)
                        into = (out, (at + i) * outputs + c, outputs)
                        _product((_UNMIX, 12 * i, 6, 1, 12), right, (bias, c, 0), into, (2, 6), floor)


def weight_gradient(x: np.ndarray, grad: np.ndarray, out: np.ndarray) -> None:
    """Add the gradient of `convolve`'s weights to `out`. The inputs must be a multiple of 8."""
    if len(out) == 3 and x.shape[3] % 32 == 0 and x.shape[2] % 8 == 2:
        out += (_MIX_W[:6].T @ _mixed_gradient(x, grad).reshape(3, 6, -1)).reshape(out.shape)
    else:
        _plain_gradient(x, grad, out)


@kernel()
def _mixed_gradient(x: np.ndarray, grad: np.ndarray) -> np.ndarray:
    """Gradient of the Winograd-transformed weights. The batch is one tall image, whose borders have no gradient."""
    batch, rows, columns, inputs = x.shape
    outputs, groups = grad.shape[3], (columns - 2) // 4
    band = max(2, 4096 // (groups * outputs))
    x_step, y_step = ((band + 2) * groups + 10) * inputs + 16, (band * groups + 10) * outputs + 16
    mixed_x, mixed_y, sums = _aligned(8 * x_step), _aligned(8 * y_step), _aligned(18 * inputs * outputs)
    sums[:] = 0
    for top in range(1, batch * rows - 1, band):
        height = min(band, batch * rows - 1 - top)
        _mix(_MIX_X, x, (top - 1) * columns, height + 2, groups, mixed_x, x_step)
        _mix(_MIX_GRAD, grad, top * columns + 1, height, groups, mixed_y, y_step)
        for j in range(6):
            for c in range(0, outputs, _COLUMNS):
                for ky in range(3):
                    for first in range(0, inputs, _ROWS):
                        tile = (sums, ((6 * ky + j) * inputs + first) * outputs + c, outputs)
                        left = (mixed_x, j * x_step + ky * groups * inputs + first, 0, inputs, 1)
                        _product(left, (mixed_y, j * y_step + c, 0, outputs), tile, tile, (1, height * groups), -np.inf)
    return sums


@kernel()
def _plain_gradient(x: np.ndarray, grad: np.ndarray, out: np.ndarray) -> None:
    batch, rows, columns, _ = x.shape
    k, _, inputs, outputs = out.shape
    band = max(1, 3072 // (columns * outputs))  # rows of `grad` that stay in the fastest cache
    for image in range(batch):
        for y in range(1, rows - 1, band):
            at = (image * rows + y) * columns + 1
            for channel in range(0, outputs, _COLUMNS):
                for tap in range(k):
                    for first in range(0, k * inputs, _ROWS):
                        tile = (out, (tap * k * inputs + first) * outputs + channel, outputs)
                        _product(
                            (x, (at + (tap - k // 2) * columns - k // 2) * inputs + first, columns * inputs, inputs, 1),
                            (grad, at * outputs + channel, columns * outputs, outputs),
                            tile,
                            tile,
                            (min(band, rows - 1 - y), columns - 2),
                            -np.inf,
                        )


@kernel()
def relu_backward(grad: np.ndarray, out: np.ndarray, floor: float, bias_gradient: np.ndarray) -> None:
    """Zero the gradient wherever `convolve` met its floor, and add what is left to the bias's gradient."""
    channels = out.shape[3]
    grads, values, least = grad.reshape(-1, channels), out.reshape(-1, channels), np.float32(floor)
    for pixel in range(len(values)):
        for c in range(channels):
            kept = grads[pixel, c] * np.float32(values[pixel, c] > least)
            grads[pixel, c] = kept
            bias_gradient[c] += kept


@kernel()
def sum_pool(x: np.ndarray, factor: float) -> np.ndarray:
    """`factor` times the sum of each 2x2 block."""
    batch, rows, columns, channels = x.shape
    out, scale = bordered(batch, rows // 2 - 1, columns // 2 - 1, channels), np.float32(factor)
    for n in range(batch):
        for y in range(1, rows // 2):
            for i in range(1, columns // 2):
                for k in range(channels):
                    upper = x[n, 2 * y - 1, 2 * i - 1, k] + x[n, 2 * y - 1, 2 * i, k]
                    out[n, y, i, k] = scale * (upper + x[n, 2 * y, 2 * i - 1, k] + x[n, 2 * y, 2 * i, k])
    return out


@kernel()
def upsample_add(small: np.ndarray, factor: float, onto: np.ndarray) -> np.ndarray:
    """`onto` plus `factor` times `small` at twice its size: the transpose of `sum_pool`."""
    batch, rows, columns, channels = onto.shape
    out, scale = bordered(batch, rows - 2, columns - 2, channels), np.float32(factor)
    for n in range(batch):
        for y in range(1, rows - 1):
            for i in range(1, columns - 1):
                for k in range(channels):
                    out[n, y, i, k] = scale * small[n, (y + 1) >> 1, (i + 1) >> 1, k] + onto[n, y, i, k]
    return out


@kernel()
def space_to_depth(planes: np.ndarray, channels: int) -> np.ndarray:
    """Plain (batch, height, width, c) images at half size, each 2x2 block as 4c of `channels` channels."""
    batch, height, width, given = planes.shape
    out = bordered(batch, height // 2, width // 2, channels)
    for n in range(batch):
        for y in range(height):
            for x in range(width):
                for c in range(channels // 4):
                    value = planes[n, y, x, c] if c < given else np.float32(0)
                    out[n, (y >> 1) + 1, (x >> 1) + 1, 4 * c + 2 * (y & 1) + (x & 1)] = value
    return out


@kernel()
def scatter(onto: np.ndarray, cells: np.ndarray, shares: np.ndarray, rows: np.ndarray) -> None:
    """Add each of `rows`, in its shares, to the rows of `onto` that are its cells."""
    for point in range(len(rows)):
        for k in range(cells.shape[1]):
            for c in range(rows.shape[1]):
                onto[cells[point, k], c] += shares[point, k] * rows[point, c]
