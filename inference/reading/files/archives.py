"""Zip files, such as the downloads of Wildlife Computers."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from haulout.errors import check_count

# For each tag, Wildlife Computers writes its fixes to PTT-Locations.csv. If Fastloc fixes have been solved, it writes
# them all again with those to DEPLOYMENT-PTT-1-Locations.csv. Its other files repeat some fixes, or hold none.
_LOCATIONS = re.compile(r"(?i)(?:(?:.+-)?(?P<solved_tag>\d{5,})-[1-9]|(?P<tag>.+))-Locations\.csv")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A temporary folder with the contents of a zip file."""
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        check_count("bytes of text", sum(member.file_size for member in archive.infolist()), "Split it.", least=0)
        archive.extractall(folder)
        yield Path(folder)


def members(folder: Path) -> list[Path]:
    """The files in an unpacked archive, less the hidden ones that operating systems add."""
    return [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith(".")]


def superseded(files: list[Path]) -> set[Path]:
    """The files of each Wildlife Computers tag other than its fullest file of locations."""
    fullest = {}
    for path in sorted(files, key=lambda path: path.stat().st_size):
        if named := _LOCATIONS.fullmatch(path.name):
            fullest[path.parent, named["solved_tag"] or named["tag"]] = path
    of_those_tags = {path for path in files if any((path.parent, tag) in fullest for tag in _possible_tags(path))}
    return of_those_tags - set(fullest.values())


def _possible_tags(path: Path) -> list[str]:
    """A tag's name is one word of a file's name, or all of it but the last."""
    return [*path.stem.split("-"), path.stem.rpartition("-")[0]]
