import gc
import os
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from osm_server import OsmServer
from threadpoolctl import threadpool_limits

from streetdiff.cli.main import run as run_command
from streetdiff.progress import log

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_finish():
    """Spare the garbage collector the libraries' objects, and most of its passes."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def surroundings(tmp_path_factory):
    """No test touches the user's cache or a public server, or takes more than one core."""
    import scipy.linalg  # noqa: F401  # so that its BLAS is loaded, and is limited too

    with OsmServer() as own, threadpool_limits(1):
        os.environ["STREETDIFF_CACHE"] = str(tmp_path_factory.mktemp("cache"))
        os.environ["STREETDIFF_OVERPASS_URL"] = os.environ["STREETDIFF_NOMINATIM_URL"] = own.url
        os.environ["no_proxy"] = "127.0.0.1"
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"
        os.environ["OMP_NUM_THREADS"] = "1"
        yield own
        own.shutdown()


@pytest.fixture
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(surroundings, cold_cache, monkeypatch):
    surroundings.reset()
    surroundings.waits = []
    monkeypatch.setattr("time.sleep", surroundings.waits.append)
    return surroundings


@pytest.fixture
def coarse_figures(monkeypatch):
    """Figures are drawn in full, but with few pixels, which take most of a report's time."""
    from matplotlib.figure import Figure

    savefig = Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda *args, **options: savefig(*args, **options | {"dpi": 30})
    )


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["streetdiff", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            run_command()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    yield run
    log.handlers = []
    log.setLevel(0)
