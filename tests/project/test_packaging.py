import doctest
import importlib
import pkgutil
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOP = ("db", "marker", "runner", "sheets", "stats")
# A clone on Windows has small files in place of the links to those five.
MODULES = {
    module.name
    for package in ("blindmark", *(f"blindmark.{name}" for name in TOP))
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    if not module.name.endswith("__main__")
}


def loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    ran = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, check=True)
    return set(ran.stderr.decode().split())


def test_help_loads_no_heavy_library():
    loaded = loaded_by("from blindmark.cli.main import main; main(['--help'])")
    assert "blindmark.cli.results" in loaded
    assert not loaded & {"pandas", "scipy", "sklearn", "numpy", "textual", "httpx"}


@pytest.mark.parametrize("module", ["blindmark.marker.app", "blindmark.runner.judge"])
def test_a_readers_code_does_not_load_the_store(module):
    assert "blindmark.db" not in loaded_by(f"import {module}")


def test_the_examples_in_docstrings_hold():
    # testmod sets up a debugger even for a docstring with no example, which is slow under Wine.
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner()
    found = [each for name in MODULES for each in finder.find(importlib.import_module(name))]
    outcomes = [runner.run(each) for each in found if each.examples]
    assert sum(each.attempted for each in outcomes) > 0
    assert sum(each.failed for each in outcomes) == 0


def test_the_wheel_holds_every_file_and_its_demo_runs_elsewhere(tmp_path):
    source, skip = tmp_path / "source", shutil.ignore_patterns("__pycache__")
    for name in ("blindmark", *TOP):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=skip)
    expected = {
        path.relative_to(source).as_posix().removeprefix("blindmark/")
        for path in source.rglob("*")
        if path.is_file() and path.name not in TOP
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(tmp_path / "installed")
    assert held == {f"blindmark/{name}" for name in expected}
    demo = [sys.executable, "-m", "blindmark", "demo"]
    subprocess.run(demo, cwd=tmp_path / "installed", check=True, capture_output=True)
    assert (tmp_path / "installed/blindmark-demo/sheets/you.sheet").exists()
