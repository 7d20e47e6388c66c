"""A reserve, and how well it would hold animals other than those that it was drawn from."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import shapely
from scipy import special

from haulout.scenarios.planning.reruns import Fold
from haulout.scenarios.planning.reserves import findings
from haulout.scenarios.planning.reserves.drawing import Drawing
from haulout.scenarios.planning.reserves.solving import Solution
from haulout.scenarios.study.plan import Plan
from haulout.scenarios.study.results.findings import Estimate
from haulout.scenarios.study.study_file import BASELINE
from haulout.support.findings import Finding
from haulout.support.threads import in_threads

if TYPE_CHECKING:
    import geopandas

REDRAWN = 50  # The reserve is drawn again in this many of the replicates.
LEAST_TAIL = 1e-6  # With one animal at each colony, a study leaves nothing off its intervals.
MOST_COLUMNS = 100  # With more targets, their shares would swamp the table of units.
LEAST_SHORTFALL = 0.05  # of the target. A smaller one is within the doubt about it.
CURVE_SHARES = np.arange(1, 9) / 10
FREE, LOCKED_IN, LOCKED_OUT = 0, 2, 3  # Marxan's codes


class _Replicate(NamedTuple):
    """The units of its own reserve. By target: the share of its map that ours `held`, and the `flattery` of its own."""

    chosen: np.ndarray
    held: np.ndarray
    flattery: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class Reserve:
    """The reserve of a study. `fixes` are those of its tagged colonies."""

    drawing: Drawing
    solution: Solution
    fixes: dict[str, pd.DataFrame]
    folds: list[Fold]
    threads: int | None

    @cached_property
    def shape(self) -> shapely.Geometry:
        """In degrees. It is whole map cells, with any land that they have, and all that is locked in."""
        return self.drawing.units.outline(self.solution.chosen) | self.drawing.locks.inside

    @property
    def area(self) -> "geopandas.GeoDataFrame":
        """One row, with the reserve's figures and its polygons."""
        import geopandas

        units = self.drawing.units
        chosen = self.solution.chosen
        figures = {
            "share": self.targets["share"].min(),
            **self._size(chosen),
            "boundary_km": units.boundary_km(chosen),
            "compactness": self.drawing.compactness,
            "boundary_penalty": self.drawing.penalty,
            "gap": self.solution.gap,
        }
        return geopandas.GeoDataFrame([figures], geometry=[self.shape], crs=4326)

    @cached_property
    def planning_units(self) -> pd.DataFrame:
        """A row for each unit, as Marxan and prioritizr read them. Each target has a column of its shares."""
        units = self.drawing.units
        lon, lat = units.centres
        redrawn = [replicate.chosen for replicate in self._replicates]
        columns = {
            "id": np.arange(len(lon)) + 1,
            "cost": units.costs,
            "status": np.select([units.locked_in, units.locked_out], [LOCKED_IN, LOCKED_OUT], FREE),
            "xloc": lon,
            "yloc": lat,
            "area_km2": units.area_km2,
            "selected": self.solution.chosen.astype(int),
            **({"frequency": np.mean(redrawn, axis=0)} if redrawn else {}),
        }
        amounts = self.drawing.amounts
        rows = amounts.toarray() if amounts.shape[0] <= MOST_COLUMNS else []
        shares = {f"foraging_{number}": row for number, row in enumerate(rows, 1)}
        return pd.DataFrame(columns | shares)

    @cached_property
    def targets(self) -> pd.DataFrame:
        """For each colony or group, the `share` of the map that is held, and what to expect of its real animals.

        A reserve flatters its animals by about as much as each replicate's reserve holds more of that replicate's map
        than of the map of them all. `estimate` is the share less that, and its interval is the replicates' spread.
        """
        drawing = self.drawing
        table = pd.DataFrame({"target": drawing.foraging.targets, "share": drawing.amounts @ self.solution.chosen})
        table.insert(0, "id", table.index + 1)
        table[["estimate", "low", "high", "chance_met"]] = np.nan
        if self._replicates:
            _, held, flattery = map(np.array, zip(*self._replicates, strict=True))
            estimate = table["share"] - np.maximum(flattery.mean(axis=0), 0) * self._has_tags
            possible = np.clip(estimate.to_numpy() + self._widening * (held - held.mean(axis=0)), 0, 1)
            tail = (1 - self._plan.study.level) / 2
            table["estimate"] = estimate
            table["low"], table["high"] = np.quantile(possible, [tail, 1 - tail], axis=0)
            table["chance_met"] = (possible >= drawing.goal.share).mean(axis=0)
        by_target = {target: self._left_out_share(rows).value for target, rows in self.left_out.groupby("target")}
        return table.assign(left_out_share=table["target"].map(by_target))

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """For each tagged animal, the `share` of its foraging fixes in the reserve that is drawn without it.

        Its `weight` is the share of its fixes that are foraging. The table is empty without tracks.
        """
        baseline = self._plan.scenarios[BASELINE]
        folds = [fold for fold in self.folds if any(baseline.models[name] == fold.model for name in self.fixes)]
        reserves = in_threads(self._drawn_without, folds, self.threads, "Reserves without each animal")
        rows = []
        for name, fixes in self.fixes.items():
            tagged = set(fixes["animal_id"])
            without = {
                animal: chosen
                for fold, chosen in zip(folds, reserves, strict=True)
                for animal in fold.animals
                # A colony that would be left with no animals keeps them all, so that is no test of them.
                if fold.model == baseline.models[name] and tagged - set(fold.animals)
            }
            for animal, own in fixes[fixes["foraging"] & fixes["animal_id"].isin(without)].groupby("animal_id"):
                units = self.drawing.units.of_positions(own["lon"].to_numpy(), own["lat"].to_numpy())
                weight = len(own) / (fixes["animal_id"] == animal).sum()
                share = np.append(without[animal], False)[units].mean()
                rows.append((self.drawing.foraging.target_of[name], animal, share, weight))
        return pd.DataFrame(rows, columns=["target", "animal_id", "share", "weight"])

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The area and cost of the reserves for other shares."""
        drawing = self.drawing
        goal = drawing.goal.share
        shares = CURVE_SHARES[(drawing.most_share >= CURVE_SHARES) & ~np.isclose(CURVE_SHARES, goal)]
        reserves = dict(zip(shares, in_threads(drawing.at_share, shares, self.threads, "Other shares"), strict=True))
        reserves[goal] = self.solution.chosen
        return pd.DataFrame([{"share": share, **self._size(reserves[share])} for share in sorted(reserves)])

    @property
    def findings(self) -> list[Finding]:
        goal = self.drawing.goal
        targets = self.targets
        size = self._size(self.solution.chosen)
        each = goal.each if len(targets) > 1 else None
        found: list[Finding] = [
            findings.ReserveDrawn(
                size["area_km2"], int(size["patches"]), targets["share"].min(), each, self.solution.gap
            )
        ]
        if self.solution.gap > goal.gap + findings.GAP_ROUNDING:
            found.append(findings.GapLeft(self.solution.gap, goal.seconds))
        if self._replicates:
            worst = targets.loc[targets["chance_met"].idxmin()]
            expected = Estimate(worst["estimate"], worst["low"], worst["high"], self._plan.study.level)
            found.append(
                findings.ChanceMet(goal.share, worst["chance_met"], expected, worst["target"] if each else None)
            )
            found += self._advice
        if len(self.left_out):
            found.append(findings.LeftOutHeld(self._left_out_share(self.left_out), len(self.left_out)))
        return found

    @property
    def _advice(self) -> list[Finding]:
        """The share that makes up any shortfall. A larger reserve flatters its animals by about the same factor."""
        goal = self.drawing.goal.share
        short = self.targets[self.targets["estimate"] < (1 - LEAST_SHORTFALL) * goal]
        if short.empty or short["estimate"].min() <= 0:
            return []
        share = float(f"{goal * (short['share'] / short['estimate']).max():.2g}")
        return [findings.ShareToAsk(goal, share)] if share <= self.drawing.most_share else []

    @cached_property
    def _replicates(self) -> list[_Replicate]:
        runs = self._plan.runs[self._plan.steady :][:REDRAWN]
        return in_threads(self._replicate, runs, self.threads, "Other reserves")

    def _replicate(self, run: int) -> _Replicate:
        """Half of its trips draw its reserve, and the rest test it. So the simulation's noise flatters nothing."""
        drawing = self.drawing
        first, second = map(drawing.amounts_of, drawing.foraging.halves(self._plan.fits_in(run), run))
        chosen = drawing.redrawn(first)
        return _Replicate(chosen, (first + second) @ self.solution.chosen / 2, (second - drawing.amounts) @ chosen)

    def _drawn_without(self, fold: Fold) -> np.ndarray:
        first, second = self.drawing.foraging.halves(fold.fits, 0)
        return self.drawing.redrawn(self.drawing.amounts_of(first + second))

    def _left_out_share(self, rows: pd.DataFrame) -> Estimate:
        """Student's interval of the weighted mean over animals."""
        level = self._plan.study.level
        count = len(rows)
        mean = np.average(rows["share"], weights=rows["weight"])
        if count < 2:
            return Estimate(mean, np.nan, np.nan, level)
        error = (rows["weight"] * (rows["share"] - mean)).std() / rows["weight"].mean() / np.sqrt(count)
        margin = special.stdtrit(count - 1, (1 + level) / 2) * error
        unseen = 1 - ((1 - level) / 2) ** (1 / count)  # So large a share of animals could differ from all of these.
        return Estimate(mean, np.clip(mean - margin, 0, 1 - unseen), np.clip(mean + margin, unseen, 1), level)

    def _size(self, chosen: np.ndarray) -> dict[str, float]:
        units = self.drawing.units
        return {
            "area_km2": units.area_km2[chosen].sum() + self.drawing.off_map_km2,
            "cost": units.costs[chosen].sum(),
            "patches": units.patches(chosen),
        }

    @property
    def _widening(self) -> float:
        """Resamples of few animals vary too little. This widens them as much as a study's other intervals are."""
        return special.ndtri(max(self._plan.tail, LEAST_TAIL)) / special.ndtri((1 - self._plan.study.level) / 2)

    @property
    def _has_tags(self) -> np.ndarray:
        """By target. The map of one without any is an average, which has no chance hot spots to flatter it."""
        foraging = self.drawing.foraging
        simulators = self._plan.scenarios[BASELINE].simulators
        tagged = [foraging.target_of[name] for name in simulators if not simulators[name].untagged]
        return np.isin(foraging.targets, tagged)

    @property
    def _plan(self) -> Plan:
        return self.drawing.foraging.plan
