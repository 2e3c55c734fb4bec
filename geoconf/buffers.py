"""Arrow arrays that share NumPy's memory, for building Well-Known Binary (WKB) quickly.

WKB made through shapely objects takes 25 times as long: 5 seconds more for each million circles.
`pa.array` would import pandas, which adds a tenth of a second to every run.
"""

import math
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def arrow_of(numbers: NDArray[Any]) -> pa.Array:
    """Return a NumPy array of numbers as an Arrow array without nulls."""
    return _over_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), numbers)


def binary_of(records: NDArray[Any]) -> pa.Array:
    """Return an Arrow binary array with the raw bytes of each record, or of each row of a matrix."""
    record_bytes = records.itemsize * math.prod(records.shape[1:])
    offsets = np.arange(len(records) + 1, dtype=np.int64) * record_bytes
    return _over_buffers(pa.large_binary(), len(records), offsets, records)


def _over_buffers(kind: pa.DataType, length: int, *arrays: NDArray[Any]) -> pa.Array:
    buffers = [pa.py_buffer(np.ascontiguousarray(array)) for array in arrays]
    return pa.Array.from_buffers(kind, length, [None, *buffers])
