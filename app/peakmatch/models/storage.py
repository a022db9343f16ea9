"""Dataclasses of arrays as bytes: gzipped safetensors, with everything that is no array as JSON.

Field names are the stored format. Renaming one needs a new format version wherever it is stored.
"""

import json
import zlib
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import safetensors.numpy
from isal import isal_zlib

T = TypeVar("T")

_GZIP = 31
_PLAIN = "json"


def dump(value: object) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    plain = json.dumps(_flatten(value, arrays)).encode()
    data = safetensors.numpy.save({**arrays, _PLAIN: np.frombuffer(plain, dtype=np.uint8)})
    # Bit sets and quantised weights have runs but no phrases; looking for none is smaller and quicker.
    packer = zlib.compressobj(wbits=_GZIP, strategy=zlib.Z_RLE)
    return packer.compress(data) + packer.flush()


def load(kind: type[T], data: bytes) -> T:
    arrays = safetensors.numpy.load(isal_zlib.decompress(data, wbits=_GZIP))
    return _restore(kind, json.loads(arrays[_PLAIN].tobytes()), arrays)


def _flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value)
        return name
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _flatten(item, arrays) for key, item in value.items()}
    return [_flatten(item, arrays) for item in value] if isinstance(value, list) else value


def _restore(kind: Any, value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if value is None or kind is str:
        return value
    origin = get_origin(kind)
    if get_args(kind)[-1:] == (type(None),):
        return _restore(get_args(kind)[0], value, arrays)
    if origin is dict:
        return {key: _restore(get_args(kind)[1], item, arrays) for key, item in value.items()}
    if origin is list:
        return [_restore(get_args(kind)[0], item, arrays) for item in value]
    if isinstance(kind, type) and is_dataclass(kind):
        hints = _hints(kind)
        return kind(**{key: _restore(hints[key], item, arrays) for key, item in value.items()})
    # A copy is aligned and, where the system allows, on huge pages.
    return value if origin is None else arrays[value].copy()


_hints = cache(get_type_hints)
