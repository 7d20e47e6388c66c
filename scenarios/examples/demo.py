"""The example studies, with the simulated tracks and made-up areas and layers that they need."""

import json
import tempfile
from pathlib import Path

import numpy as np
import xarray

from haulout.errors import HauloutError, unknown
from haulout.inference.model.fitted import Model
from haulout.landscapes.rasters.layers import Layer
from haulout.scenarios.output.files import write_csv, writing
from haulout.simulator.engine.building import make_world
from haulout.simulator.results.simulation import Simulation

EXAMPLES = Path(__file__).parent
AREAS = {"Made-up west": (10, -68, 40, -58), "Made-up south": (55, -69, 85, -60), "Made-up east": (90, -67, 120, -58)}
TAGGED = 15
LON, LAT = np.arange(-179, 180, 2.0), np.arange(-89.5, 90)


def write_example(name: str, folder: Path) -> Path:
    """Write an example's files, and return its study file. Files that are there already must be the same."""
    if not (study := EXAMPLES / f"{name}.toml").is_file():
        raise unknown("example", name, sorted(path.stem for path in EXAMPLES.glob("*.toml")))
    with writing(folder), tempfile.TemporaryDirectory() as scratch:
        model = Model.load("kerguelen")
        if name == "ice":
            _ice().to_netcdf(Path(scratch, "made_up_ice.nc"))
            model = _following_ice(model)
        if name == "closure":
            _effort().to_netcdf(Path(scratch, "made_up_effort.nc"))
        world = make_world(model)
        tracks = Simulation.of(world, TAGGED, 1, tracks=TAGGED).tracks
        tracks = tracks.assign(animal_id="simulated-" + tracks["animal_id"].astype(str))[
            ["animal_id", "time", "lon", "lat"]
        ]
        write_csv(tracks.round({"lon": 4, "lat": 4}), Path(scratch, "simulated_tracks.csv"))
        Path(scratch, "made_up_areas.geojson").write_text(json.dumps(_areas(), indent=1), encoding="utf-8")
        files = {path.name: path.read_bytes() for path in Path(scratch).iterdir()} | {"study.toml": study.read_bytes()}
        for file, content in files.items():
            if (folder / file).exists() and (folder / file).read_bytes() != content:
                raise HauloutError(
                    f"{folder / file} is not the example's own, so it will not be replaced. Choose another folder."
                )
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            (folder / file).write_bytes(content)
    return folder / "study.toml"


def _areas() -> dict[str, object]:
    import shapely

    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": shapely.geometry.mapping(shapely.box(*bounds))}
        for name, bounds in AREAS.items()
    ]
    return {"type": "FeatureCollection", "features": features}


def _ice() -> xarray.DataArray:
    """Concentration, with an edge that lies farthest south in February."""
    month = np.arange(1, 13)
    edge = -60 - 3 * np.cos(2 * np.pi * (month[:, None, None] - 2) / 12) + 0 * LON
    values = np.clip(0.15 + (edge - LAT[:, None]) / 6, 0, 1).astype("f4")
    return xarray.DataArray(values, {"month": month, "lat": LAT, "lon": LON}, name="ice", attrs={"comment": "Made up."})


def _effort() -> xarray.DataArray:
    """Fishing effort in two patches."""
    values = sum(
        np.exp(-(((LON - lon) / 15) ** 2) - ((LAT[:, None] - lat) / 3) ** 2) for lon, lat in ((105, -63), (30, -62))
    )
    return xarray.DataArray(np.round(values, 4), {"lat": LAT, "lon": LON}, name="effort", attrs={"comment": "Made up."})


def _following_ice(model: Model) -> Model:
    """The model with a made-up pull towards the ice edge while searching, in place of its pull to the trip's reach."""
    search = model.spec.states["search"].changed(heading=["persistence", "bearing", "toward(edge)"])
    return model.changed(
        spec=model.spec.changed(states=model.spec.states | {"search": search}),
        coefficients=model.coefficients | {"heading.search.toward(edge)": 1.0},
        layers={"edge": Layer(data=_ice(), contour=0.15)},
    )
