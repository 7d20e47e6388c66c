"""A scenario's `sweep`: lists of values, each combination of which becomes a scenario of its own."""

import itertools
import math

from haulout.errors import HauloutError
from haulout.support.settings import Table, listed, merged

Keys = tuple[str, ...]  # a path through nested tables


def count_variants(change: Table) -> int:
    return math.prod(len(values) for values in _swept(change).values())


def variants(name: str, change: Table) -> list[tuple[str, Table]]:
    """The title and the changes of each scenario that one table stands for."""
    swept = _swept(change)
    fixed = {key: value for key, value in change.items() if key != "sweep"}
    if not swept:
        return [(name, fixed)]
    found = []
    for combination in itertools.product(*swept.values()):
        variant = fixed
        settings = []
        for keys, value in zip(swept, combination, strict=True):
            variant = merged(variant, _nested(keys, value))
            settings.append(f"{keys[-1]}={'+'.join(map(str, listed(value)))}")
        found.append((f"{name} ({', '.join(settings)})", variant))
    return found


def leaves(table: Table) -> dict[Keys, object]:
    """The values in nested tables, by their keys."""
    found: dict[Keys, object] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            found |= {(key, *keys): leaf for keys, leaf in leaves(value).items()}
        else:
            found[key,] = value
    return found


def _swept(change: Table) -> dict[Keys, list[object]]:
    sweep = change.get("sweep", {})
    swept = {}
    for keys, values in leaves(sweep if isinstance(sweep, dict) else {"sweep": None}).items():
        if not isinstance(values, list) or not values:
            raise HauloutError(
                f"a sweep is a table of lists, such as sweep.departures.shift_days = [7, 14]. See {'.'.join(keys)}."
            )
        swept[*keys[0].split("."), *keys[1:]] = values  # A dictionary may spell the path as one dotted key.
    return swept


def _nested(keys: Keys, value: object) -> Table:
    first, *rest = keys
    return {first: _nested(tuple(rest), value) if rest else value}
