"""Reading a scenario's findings off the study's tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.landscapes.sphere import KM_PER_DEGREE
from haulout.scenarios.study.plan import OCEAN, Plan
from haulout.scenarios.study.results import findings
from haulout.scenarios.study.results.apportioning import ALL_YEAR
from haulout.scenarios.study.results.findings import UNITS, Estimate
from haulout.scenarios.study.results.tables import EXPOSURE_CHANGE, UNTAGGED
from haulout.scenarios.study.study_file import BASELINE
from haulout.simulator.results.findings import NoSizes, OneTripEach
from haulout.support.findings import Finding, Note
from haulout.support.times import from_days

NAMED_COLONIES = 3  # in one sentence
LEAST_SHIFT_KM = 1  # A smaller shift of foraging would be shown as 0.
LEAST_SHIFT_DAYS = 0.1  # So would a smaller change in arrival.
LEAST_VISITED = 0.01  # of the animals. A zone with fewer has no steady date of arrival.
LEAST_RETURNED = 0.999  # A smaller share of trips is worth a warning,
MOST_MISSING = 0.01  # as is a larger share of readings with no value,
MOST_HELD = 0.05  # or outside the fitted range.
LEAST_MISFIT = 0.05  # The model misses the tracks' share only by more than this, and than its interval's whole width.


@dataclass(frozen=True, eq=False)
class Conclusions:
    """One scenario's rows: `figures` from the comparison, by zone and figure, and `ranking` in its order.

    The `apportioning` is that of all the scenarios. The `effects` of any closure or avoidance lead its changes.
    """

    plan: Plan
    scenario: str
    figures: pd.DataFrame
    ranking: pd.DataFrame
    apportioning: pd.DataFrame
    effects: list[Finding]

    def changes(self) -> list[Finding]:
        """How the scenario differs from the baseline, and any reasons to doubt its simulation."""
        found = self.effects + self._population() + self._exposure()
        if self.scenario != BASELINE:
            changes, arrivals = self._largest_change() + self._foraging_shift(), self._arrival_shift()
            found += arrivals + changes if self._shifts_departures else changes + arrivals
            found = found or [Note("No zone's share differs from the baseline.")]
        return found + self._cautions()

    def standing(self) -> list[Finding]:
        """The leading zone and its season, and what they rest on."""
        found = self._leader() + self._misfit() + self._colonies()
        planned = self.plan.scenarios[self.scenario]
        simulators = planned.simulators.values()
        seasons = {tuple(from_days(one.departures.season).date) if one.departures.repeat else () for one in simulators}
        if len(self.ranking) and self.plan.study.rank_by == "visit_share" and planned.omits_trips:
            found.append(OneTripEach())
        if len(seasons) > 1:
            return [*found, findings.SeasonsDiffer()]
        return found + [findings.TripsRepeat(*season) for season in seasons if season]

    def _population(self) -> list[Finding]:
        own, usual = (sum(self.plan.scenarios[name].sizes.values()) for name in (self.scenario, BASELINE))
        return [findings.PopulationChange(own, usual)] if self.plan.sized and not np.isclose(own, usual) else []

    def _exposure(self) -> list[Finding]:
        """The change against the baseline, unless the scenario's closure has made all of it and has said so."""
        change = self._estimate(self._overall(EXPOSURE_CHANGE))
        exposure = self._overall("exposure")["difference"]
        by_closure = self._overall("exposure_added")["estimate"] - self._overall("exposure_removed")["estimate"]
        is_told = self.plan.scenarios[self.scenario].effort and np.isclose(exposure, by_closure, rtol=1e-6, atol=0)
        return [findings.ExposureChange(change)] if abs(change.value) > 0 and not is_told else []

    def _largest_change(self) -> list[Finding]:
        if self.ranking.empty:
            return []
        measure = self.plan.study.ranked_figure
        zones = self.figures.xs(measure, level="figure")
        if not zones["difference"].abs().max() > 0:
            return []
        clear = zones[(zones["difference_low"] > 0) | (zones["difference_high"] < 0)]
        zone = (zones if clear.empty else clear)["difference"].abs().idxmax()
        return [findings.LargestChange(zone, measure, self._difference(zones.loc[zone]), clear=not clear.empty)]

    @property
    def _shifts_departures(self) -> bool:
        own, usual = (self.plan.scenarios[name].stated.departures for name in (self.scenario, BASELINE))
        return (own.shift_days, own.departure) != (usual.shift_days, usual.departure)

    def _arrival_shift(self) -> list[Finding]:
        """In the leading zone of those that enough animals reach, if it is clear or departures were shifted."""
        if self.ranking.empty:
            return []
        rows, visits = (
            self.figures.xs(name, level="figure").loc[self.ranking["zone"]]
            for name in ("arrival_date_median", "visit_share")
        )
        rows = rows[visits["estimate"] >= LEAST_VISITED].dropna(subset="difference")
        if rows.empty:
            return []
        shift = self._difference(rows.iloc[0])
        is_clear = abs(shift.value) >= LEAST_SHIFT_DAYS and shift.low * shift.high > 0
        if not (is_clear or self._shifts_departures):
            return []
        return [findings.ArrivalShift(rows.index[0], shift, len(rows), *rows["difference"].agg(["min", "max"]))]

    def _foraging_shift(self) -> list[Finding]:
        shift = self._difference(self._overall("forage_latitude"), KM_PER_DEGREE)
        return [findings.ForagingShift(shift)] if abs(shift.value) >= LEAST_SHIFT_KM else []

    def _cautions(self) -> list[Finding]:
        found: list[Finding] = []
        returned = self._overall("returned_share")["estimate"]
        if returned < LEAST_RETURNED:
            found.append(findings.FewReturn(returned))
        missing = self._overall("covariate_missing_share")["estimate"]
        if missing > MOST_MISSING:
            found.append(findings.LayerOftenMissing(missing))
        held = self._overall("covariate_held_share")["estimate"]
        if held > MOST_HELD:
            found.append(findings.CovariateOftenHeld(held))
        return found

    def _leader(self) -> list[Finding]:
        study = self.plan.study
        if self.ranking.empty:
            return [Note("The study has no zones to rank.")]
        best = self.ranking.iloc[0]
        others = self.ranking.iloc[1:]
        if not best["estimate"] > 0:
            return [Note(f"No zone has any share {UNITS[study.ranked_figure].words}.")]
        figures = self.figures.loc[best["zone"]]
        observed = figures["observed"][study.ranked_figure]
        found: list[Finding] = [
            findings.LeadingZone(best["zone"], study.ranked_figure, self._estimate(best), observed, len(self.ranking))
        ]
        if self.plan.resampled and len(others):
            rivals = others["zone"][~others["behind_first"].astype(bool)]
            found.append(findings.ChanceFirst(best["chance_first"], list(rivals)))
        start, end = figures["estimate_date"][["season_start_date", "season_end_date"]]
        return [*found, findings.SeasonOfUse(study.season_share, start.date(), end.date())]

    def _colonies(self) -> list[Finding]:
        """Whose animals the figures are of."""
        planned = self.plan.scenarios[self.scenario]
        has_leader = len(self.ranking) and self.ranking["estimate"].iloc[0] > 0
        zone = self.ranking["zone"].iloc[0] if has_leader else None
        found: list[Finding] = []
        if zone and len(planned.simulators) > 1:
            rows = self.apportioning
            rows = rows[(rows["scenario"] == self.scenario) & (rows["zone"] == zone) & (rows["month"] == ALL_YEAR)]
            rows = rows[rows["estimate"] > 0].nlargest(NAMED_COLONIES, "estimate")
            found.append(findings.Apportioned(zone, {row["colony"]: self._estimate(row) for _, row in rows.iterrows()}))
        if untagged := sum(bool(simulator.untagged) for simulator in planned.simulators.values()):
            row = self.ranking.iloc[0] if zone else self._overall("covariate_held_share")  # Its amount is all the time.
            found.append(findings.FromUntagged(untagged, zone, row[UNTAGGED]))
        sizes = pd.Series(planned.sizes).groupby(pd.Series(planned.groups), sort=False).sum()
        if len(sizes) > 1:
            found.append(findings.GroupWeights((sizes / sizes.sum()).to_dict()))
        if len(planned.simulators) > 1 and not self.plan.sized:
            found.append(NoSizes(by_tagged_animals=True))
        return found

    def _misfit(self) -> list[Finding]:
        if self.ranking.empty:
            return []
        shares = self.figures.xs(
            "forage_share" if "forage" in self.plan.study.ranked_figure else "time_share", level="figure"
        )
        gap = (shares["observed"] - shares["estimate"]).abs()
        missed = gap[(gap > LEAST_MISFIT) & (gap > shares["high"] - shares["low"])].sort_values(ascending=False)
        return [findings.UnlikeTracks(list(missed.index))] if len(missed) else []

    def _overall(self, figure: str) -> pd.Series:
        """The whole ocean's row, which is empty if the study lacks the figure."""
        return self.figures.reindex([(OCEAN, figure)]).iloc[0]

    def _estimate(self, row: pd.Series) -> Estimate:
        return Estimate(row["estimate"], row["low"], row["high"], self.plan.study.level)

    def _difference(self, row: pd.Series, factor: float = 1) -> Estimate:
        value, low, high = factor * row[["difference", "difference_low", "difference_high"]]
        return Estimate(value, low, high, self.plan.study.level)
