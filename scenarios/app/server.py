"""Solara's server, kept from the network."""

import os
import socket
import threading
import warnings
import webbrowser

import solara.server.settings
import solara.settings
import uvicorn
from starlette.types import ASGIApp

from haulout.scenarios.app.guard import NO_FRAMING, guarded
from haulout.scenarios.app.recipe import Recipe

PAGE = "haulout.scenarios.app.page"
CLOSING_SECONDS = 2  # for open tabs to let go after Ctrl-C


def serve(recipe: Recipe, listener: socket.socket, *, open_browser: bool) -> None:
    """Answer on a socket that is already listening, until interrupted."""
    config = uvicorn.Config(
        guarded(_solara_app(recipe)),
        headers=[NO_FRAMING],
        log_level="error",
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    address = "http://{}:{}".format(*listener.getsockname())
    print(f"The app is at {address}\nPress Ctrl-C to stop it.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()  # Some browsers do not return.
    uvicorn.Server(config).run([listener])


def _solara_app(recipe: Recipe) -> ASGIApp:
    """Solara reads these settings as its server is imported."""
    os.environ["SOLARA_APP"] = PAGE
    solara.server.settings.main.mode = "production"
    solara.server.settings.telemetry.mixpanel_enable = False  # It would report each start to its makers.
    solara.settings.assets.proxy = True  # The page's scripts come from the installed copies,
    solara.settings.assets.cdn = ""  # and one that is missing is not downloaded.
    solara.server.settings.theme.show_banner = False  # It would cover a plot.
    warnings.filterwarnings("ignore", ".*solara_viz.py.*despite early return")  # Solara's advice to Mesa 3.3
    warnings.filterwarnings("ignore", "Cookies with samesite=none")  # They matter only to a page in a frame.
    from solara.server.starlette import app

    from haulout.scenarios.app import page

    page.served = recipe
    return app
