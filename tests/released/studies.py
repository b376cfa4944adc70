"""The stand-in studies of every release, made afresh by this one."""

import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.released import studies_1, studies_2, studies_3

STUDIES = studies_1.STUDIES | studies_2.STUDIES | studies_3.STUDIES
_scratch = cache(TemporaryDirectory)


@cache
def made(name):
    """A study's folder, and each command's JSON. It is made once in a process."""
    folder = Path(_scratch().name, name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with chdir(folder):
        return folder, dict(STUDIES[name]())
