"""The files that each kind of result is saved as."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from haulout.inference.classifiers.classifying import Classified
from haulout.inference.fitting.fit import Fit
from haulout.inference.preparation.preparing import Prepared
from haulout.scenarios.output.files import write_csv
from haulout.scenarios.reports import reports
from haulout.scenarios.reports.study_report import study_report
from haulout.scenarios.study.results import Answers
from haulout.scenarios.validation.held_out import Validation
from haulout.simulator.results.maps import utilisation_areas
from haulout.simulator.results.simulation import Simulation, with_dates


def write(result: Any, folder: Path, threads: int | None) -> None:
    """Write a result's files and its report."""

    def tables(owner: Any, *names: str) -> None:
        for name in names:
            if (table := getattr(owner, name, None)) is not None:
                write_csv(table.reset_index() if table.index.name else table, folder / f"{name}.csv")

    if fit := result if isinstance(result, Fit) else getattr(result, "fit", None):
        (folder / "model.json").write_text(fit.model.to_json(), encoding="utf-8")
        tables(fit, "states", "estimates", "comparison")
        tables(fit.prepared, "audit")
    match result:
        case Prepared():
            tables(result, "tracks", "trips", "audit")
            report = reports.prepare_report(result)
        case Fit():
            report = reports.fit_report(result, threads)
        case Classified():
            tables(result, "modes", "bouts", "audit")
            report = reports.classify_report(result)
        case Simulation():
            tables(result, "trips", "visits", "zones", "timing")
            _write_maps(folder, result.utilisation, result.tracks, result.areas)
            report = reports.simulate_report(result)
        case Validation():
            tables(result, "scores", "animals", *["arrivals"] * bool(len(result.arrivals)))
            report = reports.validate_report(result)
        case Answers():
            tables(result, "comparison", "ranking", "weekly", "flows", "overlap")
            _write_study(folder, result)
            report = study_report(result, threads)
    (folder / "report.html").write_text(report, encoding="utf-8")


def _write_maps(folder: Path, maps: Any, tracks: pd.DataFrame, areas: Any) -> None:
    from haulout.scenarios.output.formats import trajectories, write_netcdf

    write_netcdf(maps, folder / "utilisation.nc")
    write_netcdf(trajectories(tracks), folder / "tracks.nc")
    areas.to_file(folder / "areas.gpkg", layer="areas")


def _write_study(folder: Path, answers: Answers) -> None:
    """The replicates, and a folder for each scenario."""
    import geopandas

    from haulout.scenarios.output.formats import write_geotiff, write_replicates

    write_replicates(answers, folder / "replicates.nc")
    zones, seals = answers.plan.zones, answers.plan.study.seals
    for number, name in enumerate(answers.scenarios):
        own = folder / "scenarios" / f"{number:02}-{re.sub('[^A-Za-z0-9]+', '-', name).strip('-')[:60]}"
        own.mkdir(parents=True)
        maps, simulations = answers.maps(name), answers.simulations(name)
        model = next(iter(simulations.values())).model
        _write_maps(
            own, maps, _joined(simulations, "tracks", "animal_id", seals), utilisation_areas(maps, model.spec.forage)
        )
        write_geotiff(maps, model.site.colony, own / "utilisation.tif")
        for kind in ("trips", "visits"):
            write_csv(_joined(simulations, kind, "seal_id", seals), own / f"{kind}.csv")
        figures = answers.comparison[
            (answers.comparison["scenario"] == name) & answers.comparison["zone"].isin(zones.names)
        ]
        wide = figures.pivot(index="zone", columns="figure", values="estimate")
        wide = wide.reindex(index=list(zones.names), columns=figures["figure"].unique())
        write_csv(table := with_dates(wide).rename_axis(index="zone", columns=None).reset_index(), own / "zones.csv")
        if len(zones):
            geopandas.GeoDataFrame(table, geometry=list(zones.shapes), crs=4326).to_file(
                own / "areas.gpkg", layer="zones"
            )


def _joined(simulations: dict[str, Simulation], kind: str, seal_column: str, seals: int) -> pd.DataFrame:
    """One table for all colonies, with seals numbered on from one to the next."""
    parts = [getattr(simulation, kind).assign(colony=colony) for colony, simulation in simulations.items()]
    return pd.concat(part.assign(**{seal_column: part[seal_column] + i * seals}) for i, part in enumerate(parts))
