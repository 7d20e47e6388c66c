"""Each command's options. A class's docstring is the command's line in `haulout --help`."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from haulout.errors import HauloutError
from haulout.options.declaring import About, Option, Options
from haulout.options.groups import (
    COLONY,
    ColonyOptions,
    EnvironmentOptions,
    OutOption,
    PopulationOptions,
    PreparingOptions,
    ReadingOptions,
    SeedOption,
    StepOption,
    StreamOption,
    ThreadsOption,
    UntaggedOptions,
    YearOption,
    ZoneOptions,
)
from haulout.options.sources import File, ModelSource, Positions, SpecSource, TrackSource

if TYPE_CHECKING:
    from haulout.support.settings import Table

Method = Literal["partial-sum", "moving-average", "first-passage", "residence-time", "fractal"]
Statistic = Literal["speed", "turn", "combined"]
Seals = Annotated[int, About("Animals to simulate.", "N", least=1, limit="seals")]
MODELS = (
    "The model: default, individual, semi-markov, autoregressive, michelot, persist-and-aim, two-state, three-state, "
    "partial-sum, or a TOML file."
)
FEWEST_IMPUTATIONS = 10  # Fewer say too little of the variance between them for a normal interval.
LARGEST_SCALE = 1_000_000  # of a classifier, in steps or km

# The one option that sets the scale at which each classifier looks.
SCALE_OPTIONS: dict[Method, str] = {
    "partial-sum": "epsilon",
    "moving-average": "window",
    "fractal": "window",
    "first-passage": "radius_km",
    "residence-time": "radius_km",
}


@dataclass(frozen=True)
class TracksArgument(Options):
    tracks: Annotated[
        "TrackSource",
        About(
            "Tag files: delimited text, Excel, Parquet or points. Python also takes DataFrames and prepared tracks.",
            "TRACKS...",
            repeatable=True,
        ),
    ]


@dataclass(frozen=True)
class TripOptions(PreparingOptions, ColonyOptions, OutOption, TracksArgument):
    """What every command that cuts tracks into trips takes."""

    colony: Annotated["Positions | None", COLONY] = None  # Here it may also be given by position.


@dataclass(frozen=True)
class PrepareOptions(StreamOption, TripOptions):
    """Turn raw tag files into regular foraging trips."""


@dataclass(frozen=True, kw_only=True)
class FitOptions(ThreadsOption, SeedOption, EnvironmentOptions, PrepareOptions):
    """Fit a movement model to tracks, raw or prepared."""

    model: Annotated[
        "SpecSource | list[SpecSource]",
        About(f"{MODELS} Several are compared by AIC, and the first is kept.", "NAME_OR_FILE", repeatable=True),
    ] = "default"
    by: Annotated[str | None, About("A column of groups to compare, such as sex.", "COLUMN")] = None
    from_steps: Annotated[bool, About("The table holds steps and turns computed elsewhere, not positions.")] = False
    starts: Annotated[
        int | None,
        About(
            "Sets of random starting values. If not given, 20, or 60 if only one of those does best.",
            "N",
            least=1,
            limit="starts",
        ),
    ] = None
    bootstrap: Annotated[
        int | None,
        About(
            "Refits to resampled animals, which give the intervals. 200 if not given.",
            "N",
            least=0,
            limit="replicates",
        ),
    ] = None
    imputations: Annotated[
        int,
        About(
            "Allow for location error by refitting this many plausible versions of the tracks, such as 20.",
            "N",
            least=0,
            limit="replicates",
        ),
    ] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.imputations < FEWEST_IMPUTATIONS:
            raise HauloutError(f"imputations must be 0 or at least {FEWEST_IMPUTATIONS}, not {self.imputations}.")
        if isinstance(self.model, list | tuple) and not self.model:
            raise HauloutError("No model was given.")
        for_positions = [
            self.colony,
            self.colonies,
            self.land,
            self.layers or None,
            *(PreparingOptions.within(self).as_table() | {"species": None}).values(),
        ]
        one_table = not isinstance(self.tracks, list | tuple) or len(self.tracks) == 1
        if self.from_steps and not (one_table and all(value is None for value in for_positions)):
            raise HauloutError("A table of steps is one file, and takes no colony, land, layers or options for tracks.")


@dataclass(frozen=True, kw_only=True)
class ClassifyOptions(ThreadsOption, SeedOption, ReadingOptions, StepOption, OutOption, TracksArgument):
    """Label tracks as intensive or extensive search."""

    method: Annotated[
        Method, About("partial-sum, moving-average, first-passage, residence-time or fractal.", "NAME")
    ] = "partial-sum"
    statistic: Annotated[Statistic, About("What the partial sum adds up: speed, turn or combined.", "NAME")] = "speed"
    epsilon: Annotated[
        int | None,
        About(
            "Steps that confirm a turning point of the partial sum. Chosen from the data if not given.",
            "N",
            above=0,
            below=LARGEST_SCALE,
        ),
    ] = None
    level: Annotated[float, About("The p-value at which the partial sum finds transitions.", "P", above=0, most=1)] = (
        0.025
    )
    window: Annotated[
        int | None,
        About("Steps in the window of moving-average or fractal; 9 if not given.", "N", above=0, below=LARGEST_SCALE),
    ] = None
    radius_km: Annotated[
        float | None,
        About(
            "The radius for first-passage or residence-time. Chosen from the data if not given.",
            "KM",
            above=0,
            below=LARGEST_SCALE,
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        scale = SCALE_OPTIONS[self.method]
        for name in SCALE_OPTIONS.values():
            if name != scale and getattr(self, name) is not None:
                raise HauloutError(f"{self.method} takes {scale}, not {name}.")
        if self.statistic != "speed" and self.method != "partial-sum":
            raise HauloutError(f"Only the partial sum takes a statistic; {self.method} has its own index.")


@dataclass(frozen=True)
class SimulateOptions(PopulationOptions, OutOption):
    """Simulate a population from a fitted model."""

    model: Annotated[
        "ModelSource",
        About(
            "A model.json from fit, or a bundled model: kerguelen or seabird. Python also takes a Fit or a Model.",
            "MODEL",
        ),
    ]
    seals: Seals = 10_000
    _: KW_ONLY


@dataclass(frozen=True, kw_only=True)
class SealModelOptions(PopulationOptions):
    """Those of a Mesa model."""

    seals: Seals
    agent: Annotated["type", About("Seal, or a subclass of it.")]


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(
    ThreadsOption, SeedOption, UntaggedOptions, YearOption, ZoneOptions, EnvironmentOptions, TripOptions
):
    """Score a model's maps on animals or colonies that it never saw."""

    model: Annotated[
        "SpecSource | ModelSource", About(f"{MODELS} A model.json is scored as it stands.", "NAME_OR_FILE")
    ] = "default"
    seals: Annotated[
        int | None,
        About(
            "Animals to simulate each time that some are left out. 20,000 if not given, or more for short trips.",
            "N",
            least=1,
            limit="seals",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class PowerOptions(ThreadsOption, SeedOption, YearOption, ZoneOptions, EnvironmentOptions, TripOptions):
    """Show what more or fewer tags would give."""

    rank_by: Annotated[
        Literal["forage_share", "time_share"], About("Rank zones by forage_share or by time_share.", "FIGURE")
    ] = "forage_share"
    level: Annotated[float, About("The confidence level of the intervals.", "P", least=0.5, below=1)] = 0.95


@dataclass(frozen=True)
class RunOptions(ThreadsOption, OutOption):
    """Run a study: scenarios, uncertainty and a ranking of zones."""

    study: Annotated[
        "File | Table", About("The study file. Python also takes a dictionary with the same keys.", "STUDY.toml")
    ]
    _: KW_ONLY
    scheduler: Annotated[
        "str | None", About("A Dask scheduler on which to run the replicates, in place of local threads.", "ADDRESS")
    ] = None


@dataclass(frozen=True)
class DemoOptions(ThreadsOption):
    """Write an example study, with simulated tracks, and run it."""

    out: Annotated["File", About("The folder for the example and its results.", "DIR", flag="--out/-o")] = (
        "haulout-demo"
    )
    _: KW_ONLY
    example: Annotated[
        Literal["ranking", "ice", "closure", "wind-farm", "reserve", "colonies"],
        About(
            "ranking (three candidate areas), ice (an ice retreat), closure (closures that move effort), "
            "wind-farm (the cost of keeping out), reserve (the cheapest area for 30% of foraging) or colonies (ten "
            "colonies, three of them tagged).",
            "NAME",
        ),
    ] = "ranking"


FIRST_SEED = About("The seed to start with. The subclass's own, or 1.", "N", least=0, below=2**53)  # as a page can hold


@dataclass(frozen=True)
class AppOptions(PopulationOptions):
    """Watch a Mesa model run, in a browser on this computer."""

    model: Annotated[
        "ModelSource | None",
        About("A model.json from fit, or a bundled model. The subclass's own, or kerguelen, if not given.", "[MODEL]"),
    ] = None
    seals: Annotated[
        int | None, About("Animals to start with. The subclass's own, or 1,000.", "N", least=1, limit="seals")
    ] = None
    _: KW_ONLY
    subclass: Annotated[
        "str | type | None",
        About("Your own SealModel or Seal, in a file or as package.module:NAME. Python takes a class.", "FILE.py:NAME"),
    ] = None
    example: Annotated[
        Literal["energy", "depletion", "noise"] | None, About("A bundled subclass: energy, depletion or noise.", "NAME")
    ] = None
    port: Annotated[int, About("The port to listen on; 0 takes any that is free.", "N", least=0, most=65_535)] = 8765
    no_browser: Annotated[bool, About("Print the address without opening it.")] = False

    # These three have no default here, so that a subclass's own holds.
    seed: Annotated[int | None, FIRST_SEED] = None  # type: ignore[assignment]
    tracks: Annotated[int | None, About("Animals' tracks to keep.", "N", least=0)] = None  # type: ignore[assignment]
    shift_days: Annotated[float | None, About("Days to add to every departure.", "DAYS", least=-366, most=366)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.subclass is not None and self.example:
            raise HauloutError("An example is a subclass, so give one or the other.")

    @property
    def for_model(self) -> dict[str, object]:
        """Those that were given and are meant for the model's constructor."""
        meant = {"model", "seals", *(option.name for option in PopulationOptions.declared())}
        values = {option: getattr(self, option.name) for option in self.declared() if option.name in meant}
        return {option.name: value for option, value in values.items() if not _is_default(option, value)}


def _is_default(option: Option, value: object) -> bool:
    return value is None or (option.default is not None and value == option.default)
