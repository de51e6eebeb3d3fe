import pytest
from atlas_towns import towns

import streetdiff as sd


@pytest.fixture(scope="session")
def small_atlas(tmp_path_factory, surroundings):
    path = tmp_path_factory.mktemp("atlas") / "small.atlas"
    sd.build_atlas(towns(), path)
    return path


@pytest.fixture(scope="session")
def figures_atlas(tmp_path_factory, surroundings):
    path = tmp_path_factory.mktemp("atlas") / "figures.atlas"
    sd.build_atlas(towns(), path, figures_only=True)
    return path
