"""Values with arrays in them, as plain MessagePack."""

from typing import Any

import msgspec
import numpy as np


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_packed)


def unpack[T](content: bytes, form: type[T]) -> T:
    """Raises ValueError or TypeError unless it holds that form."""
    return msgspec.msgpack.decode(content, type=form, dec_hook=_unpacked)


def _packed(array: Any) -> Any:
    return array.item() if isinstance(array, np.generic) else (array.dtype.str, array.shape, array.tobytes())


def _unpacked(kind: type, parts: Any) -> np.ndarray:
    dtype, shape, content = parts
    return np.frombuffer(content, dtype).reshape(shape)
