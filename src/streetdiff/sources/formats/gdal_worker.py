"""The program in which GDAL reads users' files. `gdal.py` starts it, and sends it calls.

It imports nothing of streetdiff, so that it starts in a fraction of a second.
"""

import os
import pickle
import sys


def serve() -> None:
    """Answer each call of a pyogrio function with its value or its error, until input ends."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever GDAL prints is no reply
    for library in ("geopandas", "pandas", "pyarrow", "pyproj", "shapely"):
        sys.modules[library] = None  # type: ignore[assignment]  # pyogrio works without them
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, path, options = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(function(path, **options), replies)
        except Exception as error:
            pickle.dump(error, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
