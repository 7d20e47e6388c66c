"""How to make the model afresh: its class, the options that the user gave, and its sliders."""

import inspect
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from haulout.errors import LIMITS, HauloutError, check_names, within
from haulout.simulator.agents.seal_model import SealModel

SEED_NAMES = ("seed", "rng")
FINEST = 10**6  # A slider's stops can be this many to a unit.
FIRST_SEED = 1
LAST_SEED = 100  # on the slider, unless it starts higher
MORE_SEALS = 5  # The slider goes up to this many times its start,
LEAST_TOP_SEALS = 1000  # or to this.


class Slider(NamedTuple):
    start: float
    low: float
    high: float
    step: float

    @classmethod
    def through(cls, start: float, low: float, high: float, step: float) -> "Slider":
        """With a wider range or a finer step if it needs them. The page moves any other start to the nearest stop."""
        low = min(low, start)
        common = math.gcd(*(round(FINEST * length) for length in (step, start - low, low % 1))) / FINEST
        if 0 < common < step:
            step = int(common) if common.is_integer() else common
        return cls(start, low, max(high, start), step)

    def is_moved(self, value: float) -> bool:
        return abs(value - self.start) > self.step / 2


@dataclass(frozen=True, eq=False)
class Recipe:
    """`keywords` go to every model that is made. `sliders` are by the keyword that each sets."""

    title: str
    model_class: type[SealModel]
    keywords: dict[str, Any]
    sliders: dict[str, Slider]

    @classmethod
    def of(cls, subclass: type, given: dict[str, Any]) -> "Recipe":
        """`subclass` is a SealModel or a Seal. The model is made once, to see what it starts with."""
        model_class = subclass if issubclass(subclass, SealModel) else SealModel
        keywords: dict[str, Any] = dict(given) if model_class is subclass else {**given, "agent": subclass}
        _check_keywords(model_class, keywords)
        model = model_class(**keywords)

        sliders = {}
        if _takes(model_class, "seals"):
            sliders["seals"] = _seals_slider(len(model.seals))
        if seed_name := next((name for name in SEED_NAMES if _takes(model_class, name)), None):
            seed = keywords.get(seed_name, model.stated_seed)
            if seed is None:  # A fresh seed at each Reset would make the slider untrue.
                seed = keywords[seed_name] = FIRST_SEED
            sliders[seed_name] = Slider(seed, 0, max(seed, LAST_SEED), 1)
        starts = _defaults(model_class) | keywords | {name: slider.start for name, slider in sliders.items()}
        with within(subclass.__name__):
            sliders |= _own_sliders(model_class, starts)
            if layer := getattr(model, "shown_layer", None):
                check_names("shown_layer", [layer], model.layers)
        return cls("haulout" if subclass is SealModel else subclass.__name__, model_class, keywords, sliders)

    def make(self, settings: dict[str, float]) -> SealModel:
        """Only the sliders that were moved are passed on, so a subclass keeps every default of its own."""
        moved: dict[str, Any] = {name: value for name, value in settings.items() if self.sliders[name].is_moved(value)}
        return self.model_class(**self.keywords | moved)


def _takes(model_class: type, keyword: str) -> bool:
    try:
        inspect.signature(model_class).bind_partial(**{keyword: None})
    except TypeError:
        return False
    return True


def _check_keywords(model_class: type, keywords: dict[str, Any]) -> None:
    for keyword in keywords:
        if not _takes(model_class, keyword):
            raise HauloutError(
                f"{model_class.__name__} takes no '{keyword}'. Leave that out, or give its constructor **options."
            )


def _defaults(model_class: type) -> dict[str, Any]:
    """Those of its constructor, and of its parents' where it states none."""
    return {
        name: parameter.default
        for ancestor in reversed(model_class.__mro__)
        if issubclass(ancestor, SealModel)
        for name, parameter in inspect.signature(ancestor).parameters.items()
        if parameter.default is not parameter.empty
    }


def _seals_slider(seals: int) -> Slider:
    step = math.gcd(seals, 10)
    return Slider(seals, step, min(max(MORE_SEALS * seals, LEAST_TOP_SEALS), LIMITS["seals"]), step)


def _own_sliders(model_class: type, starts: dict[str, Any]) -> dict[str, Slider]:
    ranges = getattr(model_class, "sliders", {})
    if not isinstance(ranges, dict):
        raise HauloutError('sliders must be a dictionary, like {"appetite": (0, 1, 0.05)}.')
    sliders = {}
    for name, span in ranges.items():
        if not (_takes(model_class, name) and isinstance(starts.get(name), Real)):
            raise HauloutError(f"The slider '{name}' needs a keyword in the constructor, with a number as its default.")
        match span:
            case (Real(), Real(), Real()) if span[0] < span[1] and span[2] > 0:
                sliders[name] = Slider.through(starts[name], *span)
            case _:
                raise HauloutError(f"The slider '{name}' must be (low, high, step), like (0, 1, 0.05), not {span}.")
    return sliders
