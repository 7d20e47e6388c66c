"""The study file: a baseline, and scenarios that state only how they differ from it."""

import datetime
import itertools
import math
import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from haulout.errors import HauloutError, check_count
from haulout.inference.preparation.colony import parse_colony
from haulout.landscapes.ocean.land import is_raster
from haulout.landscapes.rasters.layers import Layer
from haulout.options.groups import PreparingOptions
from haulout.simulator.engine.departures import Departures
from haulout.support.settings import Settings, listed, merged, read_toml

BASELINE = "baseline"


class Colony(Settings):
    """A colony and its number of animals. A size of 0 takes it out of a scenario."""

    lon: float
    lat: float
    size: float | None = Field(default=None, ge=0)

    @property
    def position(self) -> tuple[float, float]:
        return parse_colony((self.lon, self.lat))


class Closure(Settings):
    """Zones in which the pressure is removed each year from `start` to `end` (MM-DD), both days included."""

    zones: list[str] = Field(min_length=1)
    start: str = "01-01"
    end: str = "12-31"

    @field_validator("zones", mode="before")
    @classmethod
    def _listed(cls, zones: Any) -> Any:
        return listed(zones)

    @field_validator("start", "end", mode="before")
    @classmethod
    def _month_day(cls, text: Any) -> str:
        try:
            return f"{datetime.datetime.strptime(f'2000-{text}', '%Y-%m-%d'):%m-%d}"
        except ValueError:
            raise HauloutError(
                f"'{text}' is not a month and day, such as \"05-31\". A closure repeats each year."
            ) from None

    def covers(self, days: np.ndarray) -> np.ndarray:
        dates = np.array([str(day)[5:] for day in days])
        after, before = dates >= self.start, dates <= self.end
        return after & before if self.start <= self.end else after | before


class Scenario(Settings):
    """Everything that a scenario can change. The study's own values of these are the baseline."""

    model: Any = "default"
    colonies: dict[str, Colony] = {}
    layers: dict[str, Layer] = {}
    departures: Departures = Departures()
    coefficients: dict[str, float] = {}
    barred: Any = None
    pressure: Any = None
    closure: Closure | None = None


class Study(Scenario):
    """A study. See docs/studies.md for the keys."""

    format: Literal[1] = 1
    title: str = "Study"
    note: str = ""
    tracks: Any = None
    reading: PreparingOptions = PreparingOptions()
    zones: Any = None
    zone_name: str | None = None
    land: Any = None
    cell_km: PositiveFloat | None = None
    extent_km: PositiveFloat | None = None
    seals: int = 1000
    replicates: int = 200
    seed: int = Field(default=1, ge=0, lt=2**63)
    level: float = Field(default=0.95, ge=0.5, lt=1)
    season_share: float = Field(default=0.8, gt=0, le=1)
    rank_by: Literal["forage_share", "time_share", "forage_share_per_km2", "time_share_per_km2", "visit_share"] = (
        "forage_share"
    )
    scenarios: dict[str, Scenario] = {}

    @classmethod
    def load(cls, source: Any) -> "Study":
        """A study from a TOML file, or from a dictionary with the same keys. Sweeps are expanded and paths resolved."""
        if isinstance(source, Study):
            return source
        label, folder = ("The study", Path()) if isinstance(source, dict) else (str(source), Path(source).parent)
        values = dict(source) if isinstance(source, dict) else read_toml(source)
        if isinstance(values.get("format"), int) and values["format"] > 1:
            raise HauloutError(f"{label}: it has format {values['format']}, from a newer haulout. Upgrade to read it.")
        changes = values.pop("scenarios", {})
        if not isinstance(changes, dict) or not all(isinstance(change, dict) for change in changes.values()):
            raise HauloutError(f"{label}: write each scenario as a table, such as [scenarios.retreat].")
        values = _resolved(values, folder)
        study = cls.parse(values, label)
        check_count("seals", study.seals)
        check_count("replicates", study.replicates, least=2)
        sweeps = [_sweep(change, label).values() for change in changes.values()]
        check_count("scenarios", 1 + sum(math.prod(map(len, lists)) for lists in sweeps), "Sweep fewer values.")
        base = {key: value for key, value in values.items() if key in Scenario.model_fields and key != "layers"}
        scenarios = {BASELINE: Scenario.parse(base, label)}
        for name, change in changes.items():
            for title, variant in _variants(name, change, label):
                if title in scenarios:
                    raise HauloutError(f"{label}: two scenarios are named '{title}'.")
                where = f"{label}, scenario '{title}'"
                scenarios[title] = Scenario.parse(_laid_over(base, _resolved(variant, folder)), where)
        for title, scenario in scenarios.items():
            if scenario.closure and scenario.pressure is None:
                raise HauloutError(
                    f"{label}, scenario '{title}': a closure removes a pressure, but the study has none."
                )
        return study.changed(scenarios=scenarios)


def _laid_over(base: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, but a model is replaced whole. Layers change only once the model is fitted."""
    values = merged(base, change) | ({"model": change["model"]} if "model" in change else {})
    if isinstance(new := change.get("pressure"), Layer):
        if isinstance(base.get("pressure"), Layer):
            values["pressure"] = base["pressure"].changed_by(new)
        elif not new.files and new.data is None:
            raise HauloutError("Only a pressure that is a raster can be scaled or shifted.")
    return values


def _flat(table: dict[str, Any]) -> dict[tuple[str, ...], Any]:
    """Nested tables by their paths of keys."""
    out: dict[tuple[str, ...], Any] = {}
    for key, value in table.items():
        out |= (
            {(key, *path): leaf for path, leaf in _flat(value).items()} if isinstance(value, dict) else {(key,): value}
        )
    return out


def _sweep(change: dict[str, Any], label: str) -> dict[tuple[str, ...], list[Any]]:
    given = change.get("sweep", {})
    sweep = _flat(given if isinstance(given, dict) else {"sweep": None})
    for path, values in sweep.items():
        if not isinstance(values, list) or not values:
            raise HauloutError(
                f"{label}: a sweep is a table of lists, such as sweep.departures.shift_days = [7, 14]. See "
                f"{'.'.join(path)}."
            )
    return {(*path[0].split("."), *path[1:]): values for path, values in sweep.items()}


def _variants(name: str, change: dict[str, Any], label: str) -> list[tuple[str, dict[str, Any]]]:
    """A scenario for each combination of the swept values."""
    sweep, variants = _sweep(change, label), []
    for values in itertools.product(*sweep.values()):
        variant = {key: value for key, value in change.items() if key != "sweep"}
        for path, value in zip(sweep, values, strict=True):
            for key in reversed(path):
                value = {key: value}
            variant = merged(variant, value)
        settings = ", ".join(
            f"{path[-1]}={'+'.join(map(str, listed(value)))}" for path, value in zip(sweep, values, strict=True)
        )
        variants.append((f"{name} ({settings})" if sweep else name, variant))
    return variants


def _resolved(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths made absolute, rasters made layers, and coefficients given their full names."""

    def path(value: Any) -> Any:
        if isinstance(value, list):
            return [path(item) for item in value]
        named = isinstance(value, str) and (re.search(r"\.[A-Za-z]\w*(:.+)?$", value) or (folder / value).is_dir())
        return str((folder / Path(value).expanduser()).absolute()) if named or isinstance(value, Path) else value

    out = dict(values)
    out |= {key: path(out[key]) for key in out.keys() & {"tracks", "zones", "land", "model", "pressure", "barred"}}
    if isinstance(out.get("layers"), dict):
        out["layers"] = {name: Layer.of(value, folder) for name, value in out["layers"].items()}
    if isinstance(pressure := values.get("pressure"), dict | list) or is_raster(pressure):
        out["pressure"] = Layer.of(pressure, folder).changed(smooth=False)
    if isinstance(out.get("coefficients"), dict):
        out["coefficients"] = {".".join(keys): value for keys, value in _flat(out["coefficients"]).items()}
    return out
