"""The models of a study, which are fitted to its tracks or read from files."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from haulout.errors import HauloutError, unknown
from haulout.inference.fitting.fit import Fit, fit_problem
from haulout.inference.fitting.problem import Problem
from haulout.inference.fitting.refitting import Resampler
from haulout.inference.model.fitted import BUNDLED, Model
from haulout.inference.model.spec import Spec, preset_names
from haulout.inference.preparation.preparing import Prepared
from haulout.options.commands import STARTS
from haulout.options.sources import ModelSource, SpecSource
from haulout.scenarios.study.study_file import Study


@dataclass(frozen=True, eq=False)
class StudyModel:
    """A fitted model and, if the study fitted it, what refits it."""

    model: Model
    resampler: Resampler | None = None

    def resampled(self, seed: int, number: int) -> Model:
        """Its refit to resampled animals: made from the tracks, or else the one that its file holds.

        Either way the covariates keep the ranges of all the animals, so the two ways agree.
        """
        return self.model.resampled(self.resampler(seed, number) if self.resampler else self.model.bootstrap[number])


def identity(source: object) -> Hashable:
    """What tells one model or pressure from another, so that scenarios which name the same one can share it."""
    return repr(source) if isinstance(source, str | dict) else id(source)


def study_model(
    source: "SpecSource | ModelSource", study: Study, prepared: Prepared | None, threads: int | None
) -> tuple[StudyModel, Fit | None]:
    """One of a study's models, and its fit if it had to be fitted.

    All the study's layers act in the baseline's model. Another takes only those that it names.
    """
    is_baseline = identity(source) == identity(study.model)
    if _needs_fitting(source):
        if prepared is None:
            raise HauloutError('The study needs tracks to fit, or a fitted model such as model = "fit/model.json".')
        spec = Spec.of(source)
        layers = {name: layer for name, layer in study.layers.items() if is_baseline or spec.uses(name)}
        problem = Problem.of(prepared, spec, layers, study.land)
        fit = fit_problem(problem, prepared, starts=STARTS, seed=study.seed, threads=threads)
        return StudyModel(fit.model, fit.resampler), fit
    if isinstance(source, str) and source != BUNDLED and not Path(source).is_absolute():
        raise unknown("model", source, [*preset_names(), BUNDLED])
    if prepared is not None and is_baseline:
        raise HauloutError("The study names both tracks and a fitted model. Name one, or a model to fit to the tracks.")
    model = Model.load(cast(ModelSource, source))
    layers = {name: layer for name, layer in study.layers.items() if is_baseline or name in model.layers}
    return StudyModel(model.with_environment(layers, study.land)), None


def _needs_fitting(source: object) -> bool:
    if isinstance(source, str):
        return source.lower() in preset_names() or source.lower().endswith(".toml")
    return isinstance(source, dict | Spec)
