"""The size of some reports, and how soon each can be used in a browser. It needs Chromium."""

import shutil
import tempfile
from pathlib import Path

import geopandas
import numpy as np
import shapely
from peers import COLONY, SEALS, ZONES, best
from playwright.sync_api import sync_playwright
from real_sets import TWELVE_SETS

import haulout

SEAL_STUDY = {"tracks": SEALS, "colonies": {"Kerguelen": {"lon": COLONY[0], "lat": COLONY[1]}}, "replicates": 20}


def many_zones():
    west, south = (corners.ravel() for corners in np.meshgrid(np.arange(10, 130, 6), np.arange(-68, -48, 2)))
    names = [f"Box {number}" for number in range(len(west))]
    return geopandas.GeoDataFrame({"name": names}, geometry=shapely.box(west, south, west + 6, south + 2), crs=4326)


def later(count):
    return {"later": {"sweep": {"departures": {"shift_days": list(range(3, 3 * count + 1, 3))}}}}


REPORTS = {
    "The fit of the 15 seals": lambda out: haulout.fit(SEALS, COLONY, out=out),
    "The fit of the St Helena boobies": lambda out: haulout.fit(
        **TWELVE_SETS["Masked boobies, St Helena"].keywords, out=out
    ),
    "10,000 seals in 19 zones": lambda out: haulout.simulate("kerguelen", 10_000, zones=ZONES, out=out),
    "A study of 19 zones and 3 scenarios": lambda out: haulout.run(
        SEAL_STUDY | {"zones": ZONES, "scenarios": later(2)}, out=out
    ),
    "A study of 200 zones and 20 scenarios": lambda out: haulout.run(
        SEAL_STUDY | {"zones": many_zones(), "scenarios": later(19), "robustness": False}, out=out
    ),
}


def open_until(browser, report, selector):
    page = browser.new_page()
    page.goto(report.as_uri())
    page.wait_for_selector(selector)
    page.close()


if __name__ == "__main__":
    print("| Report | MB | Until the map can be used, s | Until all is drawn, s |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for number, (name, make) in enumerate(REPORTS.items()):
            report = Path(scratch, str(number), "report.html")
            make(report.parent)
            usable, drawn = (
                best(lambda report=report, ready=ready: open_until(browser, report, ready), 3)
                for ready in (".scale-bar:not(:empty)", "main[aria-busy=false]")
            )
            print(f"| {name} | {report.stat().st_size / 1e6:.1f} | {usable:.1f} | {drawn:.1f} |", flush=True)
