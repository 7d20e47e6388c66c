"""Working space for the seals that take their steps together.

A lane reads like a record, but each field is stored beside the same field of the other lanes, on the stack. So code
written for one seal, put in a loop over lanes, compiles to vector instructions.
"""

from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from haulout.simulator.engine.arrays import SEAL
from haulout.support.compiling import inlined

LANES = 32
SEAL_FIELDS = len(SEAL.descr)
_FIELDS = [
    *SEAL.descr,
    ("seal", "i8"),  # its row, or -1 in an empty lane
    # Copied from its state.
    *[(name, "i8") for name in ("restless", "attentive")],
    *[(name, "f8") for name in ("mean_km", "persistence", "turn", "outward", "bearing", "reach")],
    # The step in the making: random bits, the pull, the draw, and where it ends.
    *[(name, "i8") for name in ("chance", "spare")],
    *[(name, "f8") for name in ("sensed_east", "sensed_north", "pull_east", "pull_north", "km", "go_east", "go_north")],
    *[(f"new_{name}", "f8") for name in ("sin_lat", "cos_lat", "sin_gap", "cos_gap", "east", "north")],
    *[(name, "f8") for name in ("d_lon", "d_lat", "x", "y", "new_x", "new_y", "along", "counted_x", "counted_y")],
    *[(name, "i8") for name in ("counted_cell", "counted_day", "inside")],
]
_NAMES, _FORMATS = zip(*_FIELDS, strict=True)
_LAYOUT: Any = {"names": _NAMES, "formats": _FORMATS, "offsets": 8 * LANES * np.arange(len(_NAMES))}
_LANE = from_dtype(np.dtype(_LAYOUT, align=True))
_WORDS = LANES * len(_NAMES)
_POINTER = types.CPointer(types.int64)


@intrinsic
def new_lanes(typing: Any) -> Any:
    """Lanes, all zero, that last until the calling function returns."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = cgutils.alloca_once(builder, context.get_data_type(types.int64), _WORDS)
        words.align = 64
        cgutils.memset(builder, words, context.get_constant(types.intp, 8 * _WORDS), 0)
        return words

    return _POINTER(), build


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    """One of the lanes, as a record."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.gep(arguments[0], [arguments[1]], inbounds=True), context.get_value_type(_LANE))

    return _LANE(_POINTER, types.intp), build


@inlined
def load(lanes: Any, k: int, words: np.ndarray) -> None:
    """Copy a seal, seen as 64-bit words, into a lane."""
    for field in range(SEAL_FIELDS):
        lanes[field * LANES + k] = words[field]


@inlined
def store(lanes: Any, k: int, words: np.ndarray) -> None:
    for field in range(SEAL_FIELDS):
        words[field] = lanes[field * LANES + k]
