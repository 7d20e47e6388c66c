"""A study's maps, built up one replicate at a time."""

from typing import TYPE_CHECKING

import numpy as np

from haulout.scenarios.study.batch import Store
from haulout.scenarios.study.plan import Plan
from haulout.simulator.results.maps import Variable, densities, enclosing_share, map_dataset

if TYPE_CHECKING:
    import xarray

MONTH_DAYS = np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def replicate_density(plan: Plan, store: Store, number: int, scenario: int) -> np.ndarray:
    """One replicate's share of time per km², by flat cell."""
    cells, time = store.get(number, scenario, "cells", "time").values()
    time = time[:, 12:].sum(axis=1) if time.ndim == 2 else time
    density = np.zeros(plan.grid.nx * plan.grid.ny, "f4")
    density[cells] = time / time.sum(dtype=float) / plan.grid.cell_area[cells // plan.grid.nx, 0]
    return density


def scenario_maps(plan: Plan, store: Store, scenario: int) -> "xarray.Dataset":
    """The steady runs' mean map, its spread over resampled animals, and its change from the baseline."""
    grid, area = plan.grid, plan.grid.cell_area.ravel()
    world = next(iter(list(plan.cases.values())[scenario].worlds.values()))
    days = _mean_days(plan, store, scenario)
    variables: dict[str, Variable] = densities(grid, days)
    variables["sea_fraction"] = ((), world.ocean.sea_fraction, "share of the cell that is sea", "1")
    if plan.sized:
        variables["animals"] = (
            (),
            days[12:].sum(axis=0) / area / MONTH_DAYS.sum(),
            "animals per km2, mean over the year",
            "km-2",
        )
        variables["animals_by_month"] = (
            ("month",),
            days[:12] / area / MONTH_DAYS[:, None].astype("f4"),
            "animals per km2, mean over the month",
            "km-2",
        )
    if scenario:
        change = variables["density"][1] - densities(grid, _mean_days(plan, store, 0))["density"][1]
        variables["density_change"] = ((), change, "density less the baseline's", "km-2")
    if count := plan.resampled:
        total, squares, core, rises = np.zeros((4, len(area)))
        for number in range(plan.steady, plan.steady + count):
            density = replicate_density(plan, store, number, scenario)
            used = np.flatnonzero(density > 0)
            total[used] += density[used]
            squares[used] += np.square(density[used], dtype=float)
            core[used] += enclosing_share(density[used], area[used]) < 0.5
            if scenario:
                rises[used] += density[used] > replicate_density(plan, store, number, 0)[used]
        spread = np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))
        variables["density_sd"] = ((), spread, "standard deviation of density over resampled animals", "km-2")
        variables["core_chance"] = ((), core / count, "share of replicates with the cell in the 50% area", "1")
        if scenario:
            variables["increase_chance"] = (
                (),
                rises / count,
                "share of replicates with density above the baseline's",
                "1",
            )
    return map_dataset(grid, variables, state=world.model.states, month=np.arange(1, 13, dtype="i4"))


def _mean_days(plan: Plan, store: Store, scenario: int) -> np.ndarray:
    """Animal-days by (month and then state, cell)."""
    days = np.zeros((plan.grid.nx * plan.grid.ny, store.get(0, scenario, "time")["time"].shape[1]), "f4")
    for number in range(plan.steady):
        cells, time = store.get(number, scenario, "cells", "time").values()
        days[cells] += time / plan.steady
    return days.T
