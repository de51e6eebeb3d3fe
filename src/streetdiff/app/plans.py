"""Drawn plans, each a GeoJSON file that `fit` and any GIS can read."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from streetdiff.app.problems import Json
from streetdiff.app.workspace import Workspace, free_name, write_json
from streetdiff.errors import InputError, check_choice, checked

_SUFFIX = ".geojson"
_OWN = "streetdiff"  # the member of the collection that holds the label, and the city's form
_DEPTHS = {"LineString": 1, "MultiLineString": 2, "Polygon": 2, "MultiPolygon": 3}


class Plans:
    """To the page, a plan is its `name`, `label`, `form`, `features` and `revision`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def path(self, name: object) -> Path:
        """The file of the plan of this name."""
        return self._workspace.path("plans", checked("A plan's name", name, str) + _SUFFIX)

    def listed(self) -> Iterator[Json]:
        """Every plan that can be read, the oldest name first."""
        paths = (self._workspace.root / "plans").glob(f"[!.]*{_SUFFIX}")
        for path in sorted(paths, key=lambda path: (len(path.name), path.name)):
            with suppress(InputError):
                yield self.read(path.stem)

    def read(self, name: object) -> Json:
        """A plan as it is on disk, where a GIS may have changed it."""
        path = self.path(name)
        try:
            content = path.read_bytes()
            collection = json.loads(content)
            features, own = checked_features(collection["features"]), collection.get(_OWN, {})
            label, form = str(own.get("label", name)), own.get("form")
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"The plan {path.name} is gone, or is no GeoJSON in degrees."
            ) from None
        return {
            "name": name,
            "label": label,
            "form": form,
            "features": features,
            "revision": _revision_of(content),
        }

    def save(self, plan: Mapping[str, Any]) -> Json:
        """Keep an edit. One that did not start from the file as it is now becomes a new plan.

        So two tabs never overwrite each other's work. Gives its `name`, `label` and `revision`.
        """
        features = checked_features(plan.get("features"))
        name, label = plan.get("name"), checked("A plan's label", plan.get("label"), str)
        is_there = name is not None and self.path(name).exists()
        is_conflict = is_there and self.read(name)["revision"] != plan.get("revision")
        if is_conflict or not is_there:
            name = free_name("plan", lambda name: self.path(name).exists())
        own = {"label": f"{label} (copy)" if is_conflict else label, "form": plan.get("form")}
        write_json(self.path(name), {"type": "FeatureCollection", "features": features, _OWN: own})
        revision = _revision_of(self.path(name).read_bytes())
        return {"name": name, "label": own["label"], "revision": revision}

    def remove(self, name: object) -> None:
        """Move it to the folder `removed`, from which the user can take it back."""
        path = self.path(name)
        if path.exists():
            (removed := path.with_name("removed")).mkdir(exist_ok=True)
            stem = free_name(path.stem, lambda stem: (removed / f"{stem}{_SUFFIX}").exists())
            path.rename(removed / f"{stem}{_SUFFIX}")


def _revision_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def checked_features(features: Any) -> list[Json]:
    """Lines and polygons in degrees, each with its properties and nothing else."""
    kept = []
    for feature in checked("A plan", features, list):
        geometry = checked("A shape", checked("A feature", feature, dict).get("geometry"), dict)
        kind, coordinates = str(geometry.get("type")), geometry.get("coordinates")
        check_choice("shape", kind, _DEPTHS)
        _check_points(coordinates, _DEPTHS[kind], 4 if "Polygon" in kind else 2)
        properties = checked("A shape's properties", feature.get("properties") or {}, dict)
        shape = {"type": kind, "coordinates": coordinates}
        kept.append({"type": "Feature", "properties": properties, "geometry": shape})
    return kept


def _check_points(nested: Any, depth: int, least: int) -> None:
    if depth > 1:
        for part in checked("A shape", nested, list):
            _check_points(part, depth - 1, least)
    elif len(checked("A line", nested, list)) < least or not all(map(_is_in_degrees, nested)):
        raise InputError(f"A shape of the plan needs {least} points or more, in degrees.")


def _is_in_degrees(point: Any) -> bool:
    is_numbers = isinstance(point, list) and all(isinstance(one, int | float) for one in point)
    if not (is_numbers and len(point) in (2, 3) and all(map(math.isfinite, point))):
        return False
    return bool(abs(point[0]) <= 360 and abs(point[1]) <= 90)
