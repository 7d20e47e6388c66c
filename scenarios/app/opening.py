"""Opening the app. Whatever could be wrong is found before the server starts."""

import asyncio
import errno
import os
import socket
from contextlib import suppress
from importlib.util import find_spec

from haulout.errors import HauloutError
from haulout.options.commands import AppOptions
from haulout.scenarios.app.recipe import Recipe
from haulout.scenarios.app.run import Run
from haulout.scenarios.app.subclasses import chosen_class, users_code

LOOPBACK = "127.0.0.1"
EXTRA_MODULES = ("solara", "solara_assets", "altair", "uvicorn")


def open_app(options: AppOptions) -> None:
    if not has_extra():
        raise HauloutError('The app needs the "app" extra. In your clone of haulout, run: pip install ".[app]"')
    if _in_event_loop():
        raise HauloutError("The app cannot run inside a notebook. Start it from a terminal or a script.")
    with suppress(KeyboardInterrupt), _listen(options.port) as listener:
        recipe = tried_recipe(options)
        from haulout.scenarios.app.server import serve

        serve(recipe, listener, open_browser=not options.no_browser)


def tried_recipe(options: AppOptions) -> Recipe:
    """A recipe whose model has been made and stepped once, which also gets the compiling done."""
    subclass = chosen_class(options)
    with users_code(subclass.__name__):
        recipe = Recipe.of(subclass, options.for_model)
        Run(recipe).step()
    return recipe


def has_extra() -> bool:
    return all(find_spec(module) for module in EXTRA_MODULES)


def _in_event_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({os.strerror(error.errno or 0)})"
        raise HauloutError(f"Port {port} {cause}. Choose another with --port; 0 takes any that is free.") from None
