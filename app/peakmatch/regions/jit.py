"""Compiling with numba, wherever the package is installed."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and keep the machine code for later runs."""
    try:
        return njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return njit(nogil=True, error_model="numpy")(function)


def _prefetch(context: Any, address: Any) -> tuple[Any, Callable[..., Any]]:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        read, keep, data = word(0), word(3), word(1)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), read, keep, data])

    return types.void(types.int64), emit


prefetch: Any = intrinsic(_prefetch)
"""Inside a kernel, start loading the memory at an address. Any address is safe."""


def _popcount(context: Any, word: Any) -> tuple[Any, Callable[..., Any]]:
    return types.int64(word), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


popcount: Any = intrinsic(_popcount)
"""Inside a kernel, how many bits of a 64-bit word are set."""


def _add_bits(context: Any, address: Any, word: Any) -> tuple[Any, Callable[..., Any]]:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        bits, counters = ir.VectorType(ir.IntType(1), 64), ir.VectorType(ir.IntType(8), 64)
        pointer = builder.inttoptr(arguments[0], counters.as_pointer())
        added = builder.zext(builder.bitcast(arguments[1], bits), counters)
        builder.store(builder.add(builder.load(pointer, align=1), added), pointer, align=1)

    return types.void(types.int64, types.uint64), emit


add_bits: Any = intrinsic(_add_bits)
"""Inside a kernel, add each bit of a 64-bit word to its own of the 64 bytes at an address."""
