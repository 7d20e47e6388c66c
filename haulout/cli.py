"""The command line. Each command is built from its options, and passes them to the Python function of its name."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

import haulout
from haulout.errors import HauloutError
from haulout.options import commands
from haulout.options.declaring import Option, Options

# Each command's options, and the folder that it writes to unless told otherwise.
COMMANDS: dict[str, tuple[type[Options], str | None]] = {
    "demo": (commands.DemoOptions, None),
    "prepare": (commands.PrepareOptions, "prepared"),
    "fit": (commands.FitOptions, "fit"),
    "classify": (commands.ClassifyOptions, "modes"),
    "simulate": (commands.SimulateOptions, "simulation"),
    "validate": (commands.ValidateOptions, "validation"),
    "power": (commands.PowerOptions, "power"),
    "run": (commands.RunOptions, "results"),
    "app": (commands.AppOptions, None),
}
MOVE_ANIMALS = ("demo", "fit", "simulate", "validate", "power", "run")  # A fit does so to check itself.
EXIT_BAD_INPUT = 2


def _pairs(items: Iterable[str], separator: str = "=") -> list[tuple[str, str]]:
    pairs = []
    for item in items:
        name, found, value = item.partition(separator)
        if not found:
            raise HauloutError(f"'{item}' must be written as NAME{separator}VALUE.")
        pairs.append((name.strip(), value.strip()))
    return pairs


def _lists_by_name(items: Iterable[str]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for name, value in _pairs(items):
        lists.setdefault(name, []).append(value)
    return lists


def _values_by_name(items: Iterable[str]) -> dict[str, str | list[str]]:
    """A name that is given several times gets a list, as for the files of one layer."""
    return {name: values if len(values) > 1 else values[0] for name, values in _lists_by_name(items).items()}


def _shares_by_name(items: Iterable[str]) -> dict[str, dict[str, str]]:
    return {name: dict(_pairs(shares.split(","), ":")) for name, shares in _pairs(items)}


# The options that are dictionaries in Python, and how each is put together from repeated NAME=VALUE.
DICTIONARIES: dict[str, Callable[[Iterable[str]], object]] = {
    "columns": _values_by_name,
    "layers": _values_by_name,
    "where": _lists_by_name,
    "streams": _values_by_name,
    "mix": _shares_by_name,
}


def _is_argument(option: Option) -> bool:
    """Whether it is given without a flag. The app's model is, though it may be left out."""
    return option.required or (option.positional and option.name == "model")


def _parameter(option: Option) -> click.Parameter:
    """Values stay text, and defaults are left to the option itself, so both ways in are checked alike."""
    about = option.about
    if _is_argument(option):
        count = -1 if about.repeatable else 1
        return click.Argument([option.name], nargs=count, required=option.required, metavar=about.metavar)
    flags = (about.flag or f"--{option.name.replace('_', '-')}").split("/")
    if option.type in (bool, bool | None):
        return click.Option([option.name, *flags], is_flag=True, help=about.help)
    repeatable = about.repeatable or option.name in DICTIONARIES
    words = [about.help]
    if repeatable:
        words.append("Repeatable.")
    if option.default is not None:
        words.append(f"[default: {option.default}]")
    return click.Option([option.name, *flags], multiple=repeatable, metavar=about.metavar, help=" ".join(words))


def _imported(command: str) -> Callable[..., object]:
    """Libraries make many objects that live for ever, so the collector would only waste time on them."""
    gc.disable()
    function = getattr(haulout, command)
    gc.freeze()
    gc.enable()
    return function


def _command(name: str, group: type[Options], folder: str | None) -> click.Command:
    declared = {option.name: option for option in group.declared()}
    if folder:
        declared["out"] = declared["out"]._replace(default=folder)

    def call(**typed: Any) -> None:
        from haulout.support.ahead import compile_ahead  # Here, so that asking for help need not wait for them.
        from haulout.support.threads import progress

        given = {"out": declared["out"].default} if "out" in declared else {}
        for option, value in typed.items():
            if value not in (None, False, ()):
                given[option] = DICTIONARIES[option](value) if option in DICTIONARIES else value
        if name in MOVE_ANIMALS and given.get("threads") != "1":
            compile_ahead(None, fits=name != "simulate")
        with progress("" if name == "app" else f"haulout {name}"):
            result = _imported(name)(**given)
        if "out" in given:
            print(result)
            print(f"Report: {Path(str(given['out']), 'report.html')}")

    arguments = [f"{option.about.metavar}  {option.about.help}" for option in filter(_is_argument, declared.values())]
    return click.Command(
        name,
        callback=call,
        params=[_parameter(option) for option in declared.values()],
        help="\n\n".join([str(group.__doc__), *arguments]),
        short_help=group.__doc__,
    )


@click.group(
    commands=[_command(name, group, folder) for name, (group, folder) in COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="haulout", message="%(version)s", help="Show the version.")
def app() -> None:
    """From tag data to simulated populations of central-place marine foragers. Start with: haulout demo"""


def main() -> None:
    gc.set_threshold(100_000)  # The libraries' many long-lived objects make collecting a tenth of a short run.
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Its idle threads would spin, on cores that ours need.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack some letters of an animal's or a zone's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except HauloutError as error:
        print(f"haulout: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    except MemoryError:
        print("haulout: there is not enough memory. Use fewer animals or threads, or larger cells.", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
