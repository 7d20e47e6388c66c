"""The rules of the layout that import-linter cannot hold."""

import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("landscapes", "inference", "simulator", "scenarios")
FOLDERS = [ROOT / name for name in (*PACKAGES, "haulout/options", "haulout/support")]
MODULES = [*ROOT.glob("haulout/*.py"), *(path for folder in FOLDERS for path in folder.rglob("*.py"))]


def test_every_folder_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    names = {".".join(path.parent.relative_to(ROOT).parts) for path in MODULES}
    assert set(listed) == {name if name.startswith("haulout") else f"haulout.{name}" for name in names}


def test_no_folder_is_too_full_to_take_in():
    assert [folder for folder, count in Counter(path.parent for path in MODULES).items() if count > 14] == []
