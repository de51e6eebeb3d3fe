"""Print a pin for the lower bound of each dependency in pyproject.toml, extras included."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
groups = [project["dependencies"], *project["optional-dependencies"].values()]
pins = {needed.replace(">=", "==") for group in groups for needed in group if ">=" in needed}
print("\n".join(sorted(pins)))
