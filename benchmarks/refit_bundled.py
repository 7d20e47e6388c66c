"""Rebuild a bundled model: python benchmarks/refit_bundled.py seabird, or kerguelen [TRACKS].

By default the Kerguelen tracks are downloaded.
"""

import json
import sys
from pathlib import Path

import numpy as np

import haulout
from haulout.scenarios.examples.coast import Coast

PRESETS = Path(__file__).parents[1] / "inference/model/presets"


def kerguelen(tracks=None):
    credit = (
        "The fit is haulout's own; the tracks, of 15 southern elephant seals from Kerguelen, are those of Michelot et "
        "al. 2017."
    )
    return haulout.fit(tracks or haulout.download_kerguelen(), (70, -49)), credit


def seabird():
    rng = np.random.default_rng(1)
    coast = Coast.drawn(rng)
    colony = tuple(coast.colonies.set_index("name").loc["Elm", ["lon", "lat"]])
    fit = haulout.fit(coast.tracks("Elm", birds=16, trips=4, rng=rng), colony, land="none", bootstrap=0)
    return fit, "The model was fitted to simulated tracks from a made-up colony, and describes no real bird."


if __name__ == "__main__":
    name, *tracks = sys.argv[1:]
    fit, credit = {"kerguelen": kerguelen, "seabird": seabird}[name](*tracks)
    text = fit.model.changed(credit=credit).to_json()
    values = json.loads(text, parse_float=lambda number: float(f"{float(number):.8g}"))
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
    (PRESETS / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
    print(fit)
