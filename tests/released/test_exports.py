"""Published exports still verify, and a new one has all that they had."""

import csv
import json
import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from tests.released.kit import RELEASED, lost_paths, recorded, run_json
from tests.released.studies import made


@pytest.fixture(params=sorted(RELEASED.glob("*-exports/*.zip")), ids=lambda path: path.stem)
def export(request, tmp_path):
    folder = tmp_path / request.param.stem
    shutil.unpack_archive(request.param, folder)
    return folder


def own_verifier(folder):
    """With nothing but Python: no installed package can be imported."""
    command = [sys.executable, "-I", "-S", str(folder / "verify.py")]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def columns(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return set(next(csv.reader(file)))


def pixels(folder):
    return sorted(Image.open(path).tobytes() for path in folder.glob("pictures/*"))


def test_it_verifies(export):
    verdict = run_json("verify", export)
    assert verdict["passed"]
    assert lost_paths(recorded("json-asked")["verify DIR"], verdict) == []
    ran = own_verifier(export)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_an_altered_mark_is_still_caught(export):
    file = export / "records" / "marks.jsonl"
    records = file.read_bytes()
    mark, other, *_ = *dict.fromkeys(re.findall(rb'"mark": ?"[^"]+"', records)), b'"mark":"x"'
    file.write_bytes(records.replace(mark, other, 1))
    assert not run_json("verify", export, codes=(1,))["passed"]


def test_a_new_export_has_the_same_files_and_columns(export):
    new = made(export.name)[0] / "published"
    files = [path.relative_to(export) for path in export.rglob("*") if path.is_file()]
    # A picture is named by its bytes, which depend on the machine's compressor.
    assert pixels(new) == pixels(export)
    lost = (file for file in files if file.parts[0] != "pictures" and not (new / file).is_file())
    assert list(map(str, lost)) == []
    for file in files:
        if file.suffix == ".csv" and file.parts[0] != "tables":  # whose headings are wording
            assert columns(export / file) - columns(new / file) == set(), file
    then, now = (json.loads((each / "results.json").read_bytes()) for each in (export, new))
    assert lost_paths(then, now) == []
    ran = own_verifier(new)
    assert ran.returncode == 0, ran.stdout + ran.stderr
