"""Writing results whole or not at all, and never over somebody else's files."""

import hashlib
import json
import math
import platform
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.support.settings import split_source

SUMMARY = "summary.json"
CSV_ROWS = 200_000  # at a time
LIBRARIES = ("haulout", "numpy", "scipy", "numba", "pandas", "xarray", "mesa")


class Folder:
    """One command's output folder. Making it checks early that the command's usual files can be written."""

    def __init__(self, path: str | Path, command: str, names: Iterable[str]) -> None:
        self.path, self.command = Path(path), command
        if any(parent.exists() and not parent.is_dir() for parent in (self.path, *self.path.parents)):
            raise HauloutError(f"{path}: a file is in the way. The output must be a folder.")
        self._check([*names, "report.html"])

    def _own(self) -> dict[str, str]:
        """The files that an earlier run of this command wrote, with their hashes."""
        if not (self.path / SUMMARY).exists():
            return {}
        try:
            summary = json.loads((self.path / SUMMARY).read_text(encoding="utf-8"))
            command, outputs = summary["command"], dict(summary["outputs"])
        except (OSError, ValueError, KeyError, TypeError):
            raise HauloutError(
                f"{self.path / SUMMARY} is not haulout's, so it will not be replaced. Choose another folder."
            ) from None
        if command != self.command:
            raise HauloutError(
                f"{self.path} holds the results of '{command}', which '{self.command}' would replace. Choose another "
                "folder."
            )
        return {
            name: digest
            for name, digest in outputs.items()
            if (self.path / name).resolve().is_relative_to(self.path.resolve())
        }

    def _check(self, names: Iterable[str]) -> None:
        own = self._own()
        for name in names:
            if (target := self.path / name).exists() and (not target.is_file() or own.get(name) != sha256(target)):
                cause = "has been changed since haulout wrote it" if name in own else "was not written by haulout"
                raise HauloutError(f"{target} {cause}, so it will not be replaced. Move it, or choose another folder.")

    @contextmanager
    def staged(self, summary: dict[str, Any], inputs: Iterable[Any], settings: dict[str, Any]) -> Iterator[Path]:
        """Yield a scratch folder, whose files are moved into place, with a summary, only if all are written."""
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".writing-", dir=self.path) as scratch, writing(self.path):
                yield Path(scratch)
                outputs = {
                    path.relative_to(scratch).as_posix(): sha256(path)
                    for path in sorted(Path(scratch).rglob("*"))
                    if path.is_file()
                }
                record = {
                    "format": 1,
                    "command": self.command,
                    **summary,
                    "seed": settings.get("seed"),
                    "settings": settings,
                    "inputs": _hashed(inputs),
                }
                record |= {
                    "versions": {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}},
                    "outputs": outputs,
                }
                Path(scratch, SUMMARY).write_text(json.dumps(_plain(record), indent=1) + "\n", encoding="utf-8")
                self._check(outputs)
                read = {Path(name).resolve() for name in record["inputs"]}
                if clash := [name for name in self._own() if (self.path / name).resolve() in read]:
                    raise HauloutError(
                        f"{self.path / clash[0]} is an input, so it will not be replaced. Choose another folder."
                    )
                for name, digest in self._own().items():
                    if (old := self.path / name).is_file() and sha256(old) == digest:
                        old.unlink()
                        for parent in Path(name).parents[:-1]:
                            with suppress(OSError):
                                (self.path / parent).rmdir()
                # The summary goes first: it vouches for the rest, so a run killed here can still be replaced.
                for name in [SUMMARY, *outputs]:
                    (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                    Path(scratch, name).replace(self.path / name)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turn a failure to write into a message. The NetCDF and GIS libraries each report a full disk in their own way."""
    try:
        yield
    except HauloutError:
        raise
    except Exception as error:
        existing = next(parent for parent in (folder, *folder.absolute().parents) if parent.exists())
        full = shutil.disk_usage(existing).free < 2**20
        if not (full or isinstance(error, OSError)):
            raise
        cause = (
            "the disk is full"
            if full or getattr(error, "errno", 0) == 28
            else getattr(error, "strerror", None) or error
        )
        raise HauloutError(
            f"Cannot write to {folder}: {cause}. Finished work is whole; put that right and run again."
        ) from error


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which no text can be taken for a spreadsheet formula."""
    import pyarrow
    import pyarrow.csv

    def guarded(text: Any) -> Any:
        return f"'{text}" if isinstance(text, str) and text.lstrip().startswith(("=", "+", "-", "@")) else text

    def column(values: pd.Series) -> Any:
        if values.dtype.kind == "M":
            return pyarrow.array(values.dt.round("s").dt.as_unit("s"))
        if values.dtype.kind in "fiub":
            return pyarrow.array(values, from_pandas=True)
        codes, names = values.factorize()
        return pyarrow.array([str(guarded(name)) for name in names], pyarrow.string()).take(
            pyarrow.array(codes, mask=codes < 0)
        )

    names = [guarded(str(name)) for name in table.columns]
    with path.open("wb") as file:
        file.write(pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode())
        for first in range(0, len(table), CSV_ROWS):
            columns = [column(values) for _, values in table.iloc[first : first + CSV_ROWS].items()]
            pyarrow.csv.write_csv(pyarrow.table(columns, names), file, pyarrow.csv.WriteOptions(include_header=False))


def _hashed(inputs: Iterable[Any]) -> dict[str, str]:
    paths = [Path(split_source(str(source))[0]) for source in inputs if isinstance(source, str | Path)]
    paths += [path.with_suffix(suffix) for path in paths if path.suffix == ".shp" for suffix in (".dbf", ".prj")]
    return {str(path): sha256(path) for path in paths if path.is_file()}


def _plain(value: Any) -> Any:
    """A value as strict JSON can hold it. Objects given in memory are recorded by their type."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return str(value) if isinstance(value, Path) or hasattr(value, "isoformat") else f"<{type(value).__name__}>"
