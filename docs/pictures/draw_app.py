"""Take the screenshot of the app, with the elephant seals and three made-up zones. It needs Chromium."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import geopandas
import shapely
from draw_reports import PICTURES, shrink
from playwright.sync_api import expect, sync_playwright

ZONES = {"Plateau": (66, -56, 80, -47), "Prydz Bay": (66, -70, 84, -62), "Eastern basin": (84, -64, 104, -55)}
LATE_STEP = re.compile(r"Step (28|29|[3-9]\d)\d")  # by which most seals have reached their grounds
WAIT_MS = 300_000

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        zones = Path(scratch, "zones.geojson")
        shapes = [shapely.box(*bounds) for bounds in ZONES.values()]
        geopandas.GeoDataFrame({"name": list(ZONES)}, geometry=shapes, crs=4326).to_file(zones)
        command = [sys.executable, "-m", "haulout", "app", "--zones", zones, "--port", "0", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 870})
                page.goto(app.stdout.readline().split()[-1])
                page.get_by_role("button", name="▶").click(timeout=WAIT_MS)
                expect(page.locator(".steps")).to_have_text(LATE_STEP, timeout=WAIT_MS)
                page.screenshot(path=PICTURES / "app.png")
            finally:
                app.kill()
    shrink(PICTURES / "app.png")
