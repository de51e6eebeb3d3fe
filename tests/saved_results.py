"""What a stored result of any format must open with."""

import json

import pandas as pd


def checked_run(result, saved, version, own_table, notes_key):
    """Gives the folder's run.json, once the result is seen to have its tables and its record."""
    run = json.loads((saved / "run.json").read_bytes())
    assert run["format_version"] == version and own_table in run["tables"]
    for name in run["tables"]:
        table = pd.read_parquet(saved / "tables" / f"{name}.parquet")
        pd.testing.assert_frame_equal(result.tables[name], table, obj=name)
    for key in ("streetdiff_version", "command", "created", "models", "settings", notes_key):
        assert result.run[key] == run[key]
    return run
