"""Gridded arrays that are kept between runs."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

from haulout.support.cache import read_cached, source_stamp, write_cached
from haulout.support.threads import progress


def cached_arrays(
    key: tuple[object, ...], compute: Callable[[], dict[str, np.ndarray]], *, compress: bool = True
) -> dict[str, np.ndarray]:
    """Arrays from the cache folder, computed if they are not there. A cache that cannot be used only costs time."""
    key = (source_stamp("landscapes"), *key)
    stored = read_cached("oceans", key)
    if stored is not None:
        return dict(np.load(io.BytesIO(stored)))
    with progress("Gridding the coast (once for each place)"):
        arrays: dict[str, Any] = compute()  # To a type checker, one of the names could be an option of `savez`.
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    write_cached("oceans", key, archive.getvalue(), compress=compress)
    return arrays
