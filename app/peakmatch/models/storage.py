"""Dataclasses of arrays as bytes: safetensors, with everything that is no array as JSON.

Field names are the stored format. A field that the data lacks takes its default, and one that the class
lacks is skipped. Renaming a field, or changing its meaning, needs a new format version where it is stored.

The library copies every array whole, on the way in and out. Here they are streamed out and viewed in place.
"""

import json
import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from mmap import mmap
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from isal import isal_zlib

CHUNK = 1 << 22
GZIP = 31
_PLAIN = "json"


def dump(value: object) -> bytes:
    return b"".join(gzipped(serialized(value)))


def load[T](kind: type[T], data: bytes) -> T:
    return view(kind, bytearray(isal_zlib.decompress(data, wbits=GZIP)))


def format_of(data: bytes) -> int | None:
    """The `format` field of a dumped value."""
    return load(_Versioned, data).format


@dataclass(frozen=True)
class _Versioned:
    format: int | None = None


def serialized(value: object) -> Iterator[bytes]:
    """The safetensors file, a few megabytes at a time."""
    arrays: dict[str, np.ndarray] = {}
    arrays[_PLAIN] = np.frombuffer(json.dumps(_flatten(value, arrays)).encode(), dtype=np.uint8)
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)  # which keeps each one aligned
    header, end = {}, 0
    for name, array in ordered:
        dtype = "BOOL" if array.dtype.kind == "b" else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [end, end + array.nbytes]}
        end += array.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    yield len(text).to_bytes(8, "little") + text
    for _, array in ordered:
        data = array.reshape(-1).view(np.uint8)
        yield from (data[start : start + CHUNK].tobytes() for start in range(0, len(data), CHUNK))


def gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    # Bit sets and quantised weights have runs but no phrases; looking for none is smaller and quicker.
    packer = zlib.compressobj(wbits=GZIP, strategy=zlib.Z_RLE)
    yield from map(packer.compress, chunks)
    yield packer.flush()


def view[T](kind: type[T], data: bytearray | mmap) -> T:
    """The value in a safetensors file. Its arrays are views of `data`; ValueError if that is cut short."""
    body = 8 + int.from_bytes(data[:8], "little")
    arrays = {name: _array(data, body, **entry) for name, entry in json.loads(data[8:body]).items()}
    return _restore(kind, json.loads(arrays[_PLAIN].tobytes()), arrays)


def _array(data: Any, body: int, dtype: str, shape: list[int], data_offsets: list[int]) -> np.ndarray:
    code = "?" if dtype == "BOOL" else f"<{dtype[0].lower()}{int(dtype[1:]) // 8}"
    return np.frombuffer(data, code, math.prod(shape), body + data_offsets[0]).reshape(shape)


def _flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            raise TypeError(f"Only arrays of numbers can be stored, not {value.dtype}.")
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value)
        return name
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _flatten(item, arrays) for key, item in value.items()}
    return [_flatten(item, arrays) for item in value] if isinstance(value, list | tuple) else value


def _restore(kind: Any, value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if value is None or _is_json(kind):
        return value
    origin, arguments = get_origin(kind), get_args(kind)
    if arguments[-1:] == (type(None),):
        return _restore(arguments[0], value, arrays)
    if origin is dict:
        return {key: _restore(arguments[1], item, arrays) for key, item in value.items()}
    if origin in (list, tuple):
        return origin(_restore(arguments[0], item, arrays) for item in value)
    if is_dataclass(kind) and isinstance(kind, type):
        hints = _hints(kind)
        return kind(**{key: _restore(hints[key], value[key], arrays) for key in value.keys() & hints})
    return arrays[value]


@cache
def _is_json(kind: Any) -> bool:
    """Whether JSON gives a value of this type as it is, so that a long list needs no second look."""
    origin = get_origin(kind)
    if origin in (list, dict, UnionType):
        return all(map(_is_json, get_args(kind)))
    return origin is Literal or (origin is None and not is_dataclass(kind))


_hints = cache(get_type_hints)
