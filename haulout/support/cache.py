"""The cache of compiled code and gridded oceans. One that is damaged or cannot be written only costs time."""

import hashlib
import os
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import platformdirs

# From the lowest layer to the highest. import-linter keeps each from importing a later one.
PACKAGES = ("support", "options", "landscapes", "inference", "simulator", "scenarios")


def cache_folder() -> Path:
    """The folder of the cache. It can be deleted at any time."""
    return Path(os.environ.get("HAULOUT_CACHE") or platformdirs.user_cache_dir("haulout"))


@cache
def source_stamp(package: str) -> str:
    """A hash of all the source that a package can reach: its own, that of the layers below, and the top modules."""
    paths = sorted(Path(__file__).parents[1].glob("*.py"))
    for name in PACKAGES[: PACKAGES.index(package) + 1]:
        (folder,) = import_module(f"haulout.{name}").__path__
        paths += sorted(Path(folder).rglob("*.py"))
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.name.encode())
        digest.update(path.read_bytes())
    return digest.hexdigest()


def read_cached(kind: str, key: object) -> bytes | None:
    """What was stored under a key, or None if it is not there or fails its checksum."""
    try:
        return zlib.decompress(_path(kind, key).read_bytes())
    except (OSError, zlib.error):
        return None


def write_cached(kind: str, key: object, content: bytes, *, compress: bool = True) -> None:
    """Store bytes under a key, whole or not at all, so that processes can share the cache."""
    path = _path(kind, key)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(zlib.compress(content, level=int(compress)))  # Level 0 only adds the checksum.
            draft.replace(path)


def _path(kind: str, key: object) -> Path:
    return cache_folder() / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
