"""Writing results whole or not at all, and never over somebody else's files."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from haulout.errors import HauloutError, writing
from haulout.scenarios.output.summary import SUMMARY, Provenance, sha256, write_summary
from haulout.support.findings import Result

REPORT = "report.html"
SCRATCH_PREFIX = ".writing-"


class Folder:
    """One command's output folder. Making it checks early that the command's usual files can be written."""

    def __init__(self, path: str | Path, command: str, names: Iterable[str]) -> None:
        self.path = Path(path)
        self.command = command
        if any(parent.exists() and not parent.is_dir() for parent in (self.path, *self.path.parents)):
            raise HauloutError(f"{path}: a file is in the way. The output must be a folder.")
        self._check_replaceable([*names, REPORT])

    @contextmanager
    def staged(self, result: Result, provenance: Provenance) -> Iterator[Path]:
        """Yield a scratch folder, whose files are moved into place, with a summary, only if all are written."""
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            for left_by_killed_run in self.path.glob(f"{SCRATCH_PREFIX}????????"):
                shutil.rmtree(left_by_killed_run, ignore_errors=True)
            # The inner `writing` looks at the disk before the scratch folder is removed and frees it.
            with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=self.path) as name, writing(self.path):
                scratch = Path(name)
                yield scratch
                outputs = write_summary(scratch, self.path, self.command, result, provenance)
                self._check_replaceable(outputs)
                self._check_not_inputs(provenance.input_files)
                self._remove_earlier()
                # The summary goes first: it vouches for the rest, so a run killed here can still be replaced.
                for output in [SUMMARY, *outputs]:
                    (self.path / output).parent.mkdir(parents=True, exist_ok=True)
                    (scratch / output).replace(self.path / output)

    def _earlier(self) -> dict[str, str]:
        """The files that an earlier run of this command wrote, with their hashes."""
        path = self.path / SUMMARY
        if not path.exists():
            return {}
        try:
            summary = json.loads(path.read_text(encoding="utf-8"))
            command = summary["command"]
            outputs = dict(summary["outputs"])
        except (OSError, ValueError, KeyError, TypeError):
            raise HauloutError(f"{path} is not haulout's, so it will not be replaced. Choose another folder.") from None
        if command != self.command:
            raise HauloutError(
                f"{self.path} holds the results of '{command}', which '{self.command}' would replace. Choose another "
                "folder."
            )
        root = self.path.resolve()
        return {name: digest for name, digest in outputs.items() if (root / name).resolve().is_relative_to(root)}

    def _check_replaceable(self, names: Iterable[str]) -> None:
        earlier = self._earlier()
        for name in names:
            target = self.path / name
            if target.exists() and not (target.is_file() and earlier.get(name) == sha256(target)):
                cause = "has been changed since haulout wrote it" if name in earlier else "was not written by haulout"
                raise HauloutError(f"{target} {cause}, so it will not be replaced. Move it, or choose another folder.")

    def _check_not_inputs(self, inputs: list[Path]) -> None:
        read = {path.resolve() for path in inputs}
        for name in self._earlier():
            if (self.path / name).resolve() in read:
                raise HauloutError(
                    f"{self.path / name} is an input, so it will not be replaced. Choose another folder."
                )

    def _remove_earlier(self) -> None:
        """Remove the earlier run's files that are as it left them, and any folders that this empties."""
        for name, digest in self._earlier().items():
            file = self.path / name
            if file.is_file() and sha256(file) == digest:
                file.unlink()
                for parent in Path(name).parents[:-1]:
                    with suppress(OSError):
                        (self.path / parent).rmdir()
