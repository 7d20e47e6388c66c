"""The surface, which says in one byte what each fine cell is, and tracing a step across it."""

import math

import numpy as np

from haulout.support.compiling import inlined, outlined

LAND = 1  # the bit of a cell that seals cannot enter
HOME = 2  # the bit of a cell in which trips end
ROOM = 4  # The higher bits count, in this unit, the cells to the nearest that is LAND or HOME.
MAX_ROOM = 63  # the most that those six bits hold

LEAST_CHANGE = 1e-30  # This stands in for no movement along an axis, to avoid dividing by zero.
OFF_THE_LINE = 1e-12  # in cells: a step that starts on a line, and does not move across it, must not cross it at once


def make_surface(blocked: np.ndarray, home: np.ndarray) -> np.ndarray:
    """The byte for each cell, from the masks of where seals cannot go and where their trips end."""
    return blocked.view(np.uint8) * LAND + home.view(np.uint8) * HOME + _room(blocked | home) * ROOM


def _room(obstacles: np.ndarray) -> np.ndarray:
    """Cells to the nearest obstacle or edge of the grid, diagonals counting as one."""
    from scipy import ndimage

    free = np.pad(~obstacles, 1)  # The padding makes the grid's edge an obstacle.
    cells = ndimage.distance_transform_cdt(free)[1:-1, 1:-1]
    return np.minimum(cells, MAX_ROOM).astype(np.uint8)


@outlined
def first_touch(surface: np.ndarray, x: float, y: float, dx: float, dy: float, bits: int) -> tuple[int, float]:
    """Walk every fine cell that a step touches, from (x, y) by (dx, dy) in cells, until one has any of `bits`.

    Returns
    -------
    met
        LAND, HOME, or 0 if the step meets neither.
    along
        The share of the step that takes it to the middle of its path through that cell, or 1.
    """
    ny, nx = surface.shape
    column = math.floor(x)
    row = math.floor(y)
    room = np.int64(surface[row, column] // ROOM)
    if max(abs(dx), abs(dy)) < room - 1:
        return 0, 1.0

    # All of these are shares of the step.
    next_column_at, per_column = _first_crossing(x - column, dx)
    next_row_at, per_row = _first_crossing(y - row, dy)
    entered_at = 0.0
    while entered_at <= 1 and 0 <= row < ny:
        wrapped_column = column if 0 <= column < nx else column % nx  # The test saves a division.
        found = surface[row, wrapped_column] & bits
        if found:
            met = LAND if found & LAND else HOME
            left_at = min(next_column_at, next_row_at, 1.0)
            return met, (entered_at + left_at) / 2
        if next_column_at < next_row_at:
            entered_at = next_column_at
            next_column_at += per_column
            column += 1 if dx > 0 else -1
        else:
            entered_at = next_row_at
            next_row_at += per_row
            row += 1 if dy > 0 else -1
    return 0, 1.0


@inlined
def _first_crossing(within_cell: float, change: float) -> tuple[float, float]:
    """Along one axis, the share of a step to the first line between cells, and from each line to the next."""
    per_cell = 1 / max(abs(change), LEAST_CHANGE)
    cells_to_line = 1 - within_cell if change > 0 else within_cell + OFF_THE_LINE
    return cells_to_line * per_cell, per_cell
