import numpy as np
import pandas as pd
import pytest

from blindmark.actions.context import Context
from blindmark.actions.imports import import_marks, import_responses
from blindmark.errors import BadInput
from blindmark.imports.options import Options
from tests.imports.test_import_responses import stored


def test_a_frame_comes_in_as_its_file_would(folder):
    (folder / "study.toml").write_text("")
    frame = pd.DataFrame(
        {
            "question": ["Why?", "How?"],
            "response": ["None", None],
            "seconds": [1.5, np.nan],
            "at": pd.to_datetime(["2026-08-14 09:30", "2026-08-15 00:00"]),
            "tags": [np.array(["x", "y"]), pd.NA],
            "ann": ["myth", pd.NA],
        },
        index=pd.Index([7.0, 8.0], name="n"),
    )
    options = Options({"id": "n"}, {"repetition": 2}, marks=["a=ann"])
    imported = import_responses(Context(), frame, options)
    assert str(imported) == "Added 2 responses (1 empty), 2 items, 1 mark by a."
    assert stored("SELECT id, repetition, text, seconds, substr(at, 1, 16) FROM attempts") == [
        ("7", 2, "None", 1.5, "2026-08-14T09:30"),
        ("8", 2, None, None, "2026-08-15T00:00"),
    ]
    assert import_marks(Context(), pd.DataFrame({"id": [7], "b": ["other"]})).marks == {"b": 1}
    with pytest.raises(BadInput, match='DataFrame, row 1: "x" is not a mark'):
        import_marks(Context(), pd.DataFrame({"id": [7, 7], "b": ["other", "x"]}))
