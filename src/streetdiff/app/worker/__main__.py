"""A worker: reads a task from each line, and writes its progress and its answer as lines.

It ends when the server does, since it can then neither read nor write.
"""

import gc
import json
import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from streetdiff.app.problems import Json, for_page, problem_of
from streetdiff.errors import StreetdiffError
from streetdiff.notes import log

_OBJECTS_PER_COLLECTION = 50_000


def main() -> None:
    """Serve tasks until the input ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's
    log.addHandler(logging.NullHandler())  # the page shows the notes
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    # Whatever a library prints must not come between the lines.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(message: Json) -> None:
        try:
            print(json.dumps(message, allow_nan=False), file=replies, flush=True)
        except BrokenPipeError:
            os._exit(0)

    tasks = _tasks(send)
    gc.freeze()
    for line in sys.stdin:
        with suppress(json.JSONDecodeError):  # the server ended in the middle of it
            name, arguments = json.loads(line)
            send(_outcome(partial(tasks[name], **arguments)))


def _tasks(send: Callable[[Json], None]) -> dict[str, Callable[..., Any]]:
    from streetdiff.app.worker import cities, coordinate_systems, dropped, plans, studies, world

    return {
        "world": world.world,
        "find_cities": world.find_cities,
        "find_systems": coordinate_systems.find_systems,
        "sources_in": dropped.sources_in,
        "contents": dropped.contents,
        "preview": cities.preview,
        "drawing": plans.drawing,
        "scorecard": plans.scorecard_of,
        "study": partial(studies.study, send),
        "draw_report": studies.draw_report,
        "draw_brief": studies.draw_brief,
    }


def _outcome(task: Callable[[], Any]) -> Json:
    try:
        return {"answer": task()}
    except (StreetdiffError, OSError, MemoryError) as error:
        return {"problem": problem_of(error)}
    except Exception as error:
        traceback.print_exc()
        return {"problem": for_page(f"Something went wrong ({error!r}). Please report this.")}


if __name__ == "__main__":
    main()
