"""Sorting for the searched cut: integer keys that hold a rank above a 32-bit position."""

from numpy.typing import NDArray

from .jit import step

POSITION = 2**32 - 1
DIGIT_BITS = 11
_FEW = 24


@step
def sort_keys(keys: NDArray, n: int, highest: int, buckets: NDArray) -> int:
    """Sort ``keys[0, :n]``, with ranks up to ``highest``. Return the row that holds the result."""
    if n <= _FEW:  # a key's place is the number of smaller keys
        for i in range(n):
            place = 0
            for j in range(n):
                place += keys[0, j] < keys[0, i]
            keys[1, place] = keys[0, i]
        return 1
    # Radix sort, with as few digits as cover the ranks and not many more buckets than keys.
    rank_bits = _bit_length(highest)
    n_digits = max(1, -(-rank_bits // min(DIGIT_BITS, _bit_length(n) + 1)))
    width = -(-rank_bits // n_digits)
    for digit in range(n_digits):
        source, target = keys[digit % 2], keys[1 - digit % 2]
        shift, mask = 32 + digit * width, (1 << width) - 1
        for b in range(1 << width):
            buckets[b] = 0
        for i in range(n):
            buckets[source[i] >> shift & mask] += 1
        start = 0
        for b in range(1 << width):
            buckets[b], start = start, start + buckets[b]
        for i in range(n):
            bucket = source[i] >> shift & mask
            target[buckets[bucket]] = source[i]
            buckets[bucket] += 1
    return n_digits % 2


@step
def settle(values: NDArray, keys: NDArray) -> None:
    """Sort the keys by their values. Shell's method is quick if most are in place already."""
    distance = len(keys)
    while distance > 1:
        distance = distance // 4 | 1
        for i in range(distance, len(keys)):
            while i >= distance and values[i - distance] > values[i]:
                values[i], values[i - distance] = values[i - distance], values[i]
                keys[i], keys[i - distance] = keys[i - distance], keys[i]
                i -= distance


@step
def _bit_length(number: int) -> int:
    bits = 0
    while number:
        number, bits = number >> 1, bits + 1
    return bits
