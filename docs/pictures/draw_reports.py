"""Take the screenshots of the guide to the report. It needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import haulout

PICTURES = Path(__file__).resolve().parent
COLOURS = 256  # A palette keeps each file small.
# For each picture: the example, the reader's choices, and the part of the page.
SHOTS = {
    "report": ("closure", "scenario=closure (zones=Made-up east)", "#answer"),
    "report-compare": ("ice", "scenario=retreat&compare=true", "#answer .atlas"),
}


def shrink(path):
    Image.open(path).convert("RGB").quantize(COLOURS, dither=Image.Dither.NONE).save(path, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (example, choices, part) in SHOTS.items():
            folder = Path(scratch, example)
            haulout.demo(folder, example=example)
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.goto(f"{(folder / 'report.html').as_uri()}#{choices}")
            page.wait_for_selector("main[aria-busy=false]")
            path = PICTURES / f"{name}.png"
            page.locator(part).screenshot(path=path)
            shrink(path)
