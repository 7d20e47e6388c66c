"""Paths as stored files hold them: relative to the file, so that a folder can be moved or passed on."""

import os
from pathlib import Path, PureWindowsPath

from haulout.errors import HauloutError


def resolved_path(path: str | Path, folder: Path) -> str:
    """The absolute form of a path that was written in a file in `folder`, with either kind of slash."""
    text = str(path).replace("\\", "/")
    if os.name != "nt" and PureWindowsPath(text).drive.endswith(":") and PureWindowsPath(text).root:
        raise HauloutError(f"'{path}' is a path on a Windows computer. Write it relative to the file that names it.")
    return str((folder / Path(text).expanduser()).absolute())


def portable_path(path: str | Path, folder: Path) -> str:
    """A path as a file in `folder` should hold it. It never passes through the name of the user's home folder."""
    target = Path(os.path.normpath(Path(path).absolute()))
    folder = folder.resolve()
    home = Path.home()
    if target.is_relative_to(home) and not folder.is_relative_to(home.resolve()):
        return ("~" / target.relative_to(home)).as_posix()
    if target.drive != folder.drive:  # No relative path leads from one drive to another.
        return target.as_posix()
    # Links give a file two paths. The one with fewer steps up stays within the project.
    routes = [Path(os.path.relpath(file, folder)) for file in (target, target.parent.resolve() / target.name)]
    return min(routes, key=lambda route: route.parts.count("..")).as_posix()
