"""The scores of maps on held-out animals, and the verdict on them."""

from dataclasses import dataclass

import pandas as pd
from scipy import special

from haulout.inference.model.fitted import FEWEST_ANIMALS
from haulout.inference.preparation.preparing import Prepared
from haulout.support.findings import Caution, Finding, Result, Summary, counted

KERNEL_MAP = "kernel map"
DISTANCE_MAP = "distance map"


@dataclass(frozen=True)
class TooFewToTell(Caution):
    animals: int

    def __str__(self) -> str:
        return (
            f"With {counted(self.animals, 'animal')}, there are too few to tell whether this model beats a kernel map."
        )


@dataclass(frozen=True)
class GainOverKernel(Finding):
    """In mean log density, with its 95% interval."""

    gain: float
    low: float
    high: float

    @property
    def caution(self) -> bool:
        return self.high < 0

    def __str__(self) -> str:
        if self.low > 0:
            outcome = "beats a kernel map of the tracks"
        elif self.high < 0:
            outcome = "is worse than a kernel map of the tracks"
        else:
            side = "better" if self.gain > 0 else "worse"
            outcome = f"scores {side} than a kernel map, but these data cannot separate them"
        return (
            f"On animals left out, this model {outcome}: {self.gain:+.2f} in mean log density "
            f"(95% interval {self.low:+.2f} to {self.high:+.2f})."
        )


@dataclass(frozen=True)
class FixesInside(Finding):
    inside_50: float
    inside_95: float

    def __str__(self) -> str:
        return (
            f"Of the held-out fixes, {self.inside_50:.0%} lie inside its 50% area and {self.inside_95:.0%} inside its "
            "95% area."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """Scores of maps on held-out animals.

    Attributes
    ----------
    scores
        For each map, the first being the model's: its mean log density, its gain over the kernel map and the same
        month by month, each with a standard error over animals; and the share of fixes inside its 50% and 95% areas.
    animals
        Each animal's own scores.
    arrivals
        Each held-out trip's first arrival in each zone, beside the prediction.
    """

    scores: pd.DataFrame
    animals: pd.DataFrame
    arrivals: pd.DataFrame
    prepared: Prepared
    folds: int

    @property
    def verdict(self) -> str:
        """Whether the model beats a kernel map, in a sentence."""
        return str(self._against_kernel)

    @property
    def _against_kernel(self) -> Finding:
        animals = self.animals["animal_id"].nunique()
        if animals < FEWEST_ANIMALS:
            return TooFewToTell(animals)
        gain, error = self.scores.loc[0, ["gain", "gain_se"]]
        margin = special.stdtrit(animals - 1, 0.975) * error
        return GainOverKernel(gain, gain - margin, gain + margin)

    @property
    def headline(self) -> list[Finding]:
        if self.scores.empty:
            return [self._against_kernel]
        return [self._against_kernel, FixesInside(*self.scores.loc[0, ["inside_50", "inside_95"]])]

    @property
    def summary(self) -> Summary:
        figures = {"folds": self.folds, "verdict": self.verdict, "scores": self.scores.to_dict("records")}
        return self.prepared.summary | figures

    @property
    def main_table(self) -> pd.DataFrame:
        return self.scores
