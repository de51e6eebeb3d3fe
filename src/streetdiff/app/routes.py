"""What the page may ask of the server."""

import asyncio
import io
import json
import zipfile
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from streetdiff import limits
from streetdiff.app.calls import limits_in, loading_of
from streetdiff.app.choices import chosen_file, layer_in, reading_in, text_in
from streetdiff.app.plans import Plans, checked_features
from streetdiff.app.problems import Json, ProblemError, for_page, problem_of
from streetdiff.app.processes import Worker
from streetdiff.app.runs import Runs
from streetdiff.app.workspace import Workspace
from streetdiff.errors import InputError, StreetdiffError, check_choice, checked
from streetdiff.results.folder import CREDITS, saved_run

_PAGE = Path(__file__).with_name("page")
_REPORTS_ASSETS = Path(__file__).parents[1] / "report" / "assets"
_LARGEST_FORM_BYTES = 20_000_000
# A result may come from someone else, so its page gets none of the app's rights.
_SANDBOX = {
    "Content-Security-Policy": "frame-ancestors 'self'; sandbox allow-scripts allow-downloads "
    "allow-modals allow-popups allow-popups-to-escape-sandbox"
}
_ROLES = ("streets", "plan", "polygons", "table")


class Routes:
    """Quick look-ups and slow cities have a worker each, so that typing waits for no city."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._runs, self._plans = Runs(workspace), Plans(workspace)
        self._lookups, self._cities = Worker(), Worker()

    @asynccontextmanager
    async def _with_workers(self, _: Starlette) -> AsyncIterator[None]:
        await self._lookups.start()
        yield
        await asyncio.gather(self._runs.close(), self._lookups.stop(), self._cities.stop())

    def under(self, prefix: str) -> Starlette:
        """The application, with every path under this one."""
        routes = [
            Route("/api/home", self._home),
            Route("/api/world", self._world),
            Route("/api/cities", self._find_cities, methods=["POST"]),
            Route("/api/systems", self._find_systems, methods=["POST"]),
            Route("/api/files/{name:path}", self._upload, methods=["PUT"]),
            Route("/api/drops/{name}", self._sources_in_drop),
            Route("/api/contents", self._contents, methods=["POST"]),
            Route("/api/preview", self._preview, methods=["POST"]),
            Route("/api/drawing", self._drawing, methods=["POST"]),
            Route("/api/scorecard", self._scorecard, methods=["POST"]),
            Route("/api/plans", self._save_plan, methods=["POST"]),
            Route("/api/plans", self._list_plans),
            Route("/api/plans/{name}", self._remove_plan, methods=["DELETE"]),
            Route("/api/results", self._start_study, methods=["POST"]),
            Route("/api/results", self._list_results),
            Route("/api/results/{name}", self._status),
            Route("/api/results/{name}", self._forget, methods=["DELETE"]),
            Route("/results/{name}/report.html", self._report),
            Route("/results/{name}/brief.html", self._brief),
            Route("/results/{name}/tables.zip", self._tables),
            Mount("/report", StaticFiles(directory=_REPORTS_ASSETS)),
            Mount("/", StaticFiles(directory=_PAGE, html=True)),
        ]
        kinds = (ProblemError, StreetdiffError, OSError, ClientDisconnect)
        return Starlette(
            routes=[Mount(prefix, routes=routes)],
            exception_handlers=dict.fromkeys(kinds, self._refusal),
            lifespan=self._with_workers,
        )

    async def _refusal(self, _: Request, error: Exception) -> Response:
        if isinstance(error, StreetdiffError | OSError):
            error = ProblemError(problem_of(error))
        if not isinstance(error, ProblemError):  # the page has gone
            return Response(status_code=400)
        problem = self._workspace.without_folders(error.problem)
        return JSONResponse({"problem": problem}, error.status)

    async def _home(self, _: Request) -> Response:
        return JSONResponse(
            {"folder": str(self._workspace.root), "most_bytes": limits.UPLOAD_BYTES}
        )

    async def _world(self, _: Request) -> Response:
        world = await self._lookups.ask("world", {})
        for worker in (self._cities, self._runs.worker):  # only now, or they would slow it down
            await worker.start()
        return JSONResponse(world)

    async def _find_cities(self, request: Request) -> Response:
        text = text_in(await _form_of(request), "text")
        return JSONResponse(await self._lookups.ask("find_cities", {"text": text}))

    async def _find_systems(self, request: Request) -> Response:
        form = await _form_of(request)
        wanted: Json = {"text": text_in(form, "text")}
        for name in ("near", "point"):
            pair = form.get(name) and checked(name, form[name], list)
            wanted[name] = [checked(name, one, float) for one in pair] if pair else None
        return JSONResponse(await self._lookups.ask("find_systems", wanted))

    async def _upload(self, request: Request) -> Response:
        stated_bytes = int(request.headers.get("content-length", 0))
        await self._workspace.receive(request.path_params["name"], stated_bytes, request.stream())
        return JSONResponse({})

    async def _sources_in_drop(self, request: Request) -> Response:
        folder = self._workspace.dropped(request.path_params["name"])
        return JSONResponse(await self._lookups.ask("sources_in", {"folder": str(folder)}))

    async def _contents(self, request: Request) -> Response:
        choice = await _form_of(request)
        check_choice("role", choice.get("role"), _ROLES)
        path = self._workspace.dropped(choice.get("file"))
        wanted = {"file": str(path), "layer": layer_in(choice), "role": choice["role"]}
        return await self._answer(request, self._cities.ask("contents", wanted))

    async def _preview(self, request: Request) -> Response:
        city, is_downloaded = loading_of(self._workspace, await _form_of(request))
        if not is_downloaded:
            return await self._answer(request, self._cities.ask("preview", {"city": city}))
        downloader = Worker()  # a server may take minutes, and other cities should not wait
        try:
            return await self._answer(request, downloader.ask("preview", {"city": city}))
        finally:
            await downloader.stop()

    async def _drawing(self, request: Request) -> Response:
        form = await _form_of(request)
        file = chosen_file(self._workspace, form.get("drawing"))
        reading = reading_in(form["drawing"])
        wanted: Json = {"city": loading_of(self._workspace, form)[0], "file": file}
        wanted |= {name: reading.get(name) for name in ("crs", "where")}
        return await self._answer(request, self._cities.ask("drawing", wanted))

    async def _scorecard(self, request: Request) -> Response:
        form = await _form_of(request)
        wanted = {
            "city": loading_of(self._workspace, form)[0],
            "city_label": text_in(form["city"], "label"),
            "label": text_in(form, "label") or "The plan",
            "features": checked_features(form.get("features")),
            "limits": limits_in(form),
        }
        return JSONResponse(await self._cities.ask("scorecard", wanted))

    async def _answer(self, request: Request, work: Coroutine[Any, Any, Any]) -> Response:
        """The work is cancelled if the page stops waiting for it."""
        task, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([task, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            task.cancel()
            await asyncio.wait([task])
        if task.cancelled():
            raise ClientDisconnect
        answer = task.result()
        return JSONResponse(answer | {"notes": self._workspace.without_folders(answer["notes"])})

    async def _list_plans(self, _: Request) -> Response:
        return JSONResponse(list(self._plans.listed()))

    async def _save_plan(self, request: Request) -> Response:
        return JSONResponse(self._plans.save(await _form_of(request)))

    async def _remove_plan(self, request: Request) -> Response:
        self._plans.remove(request.path_params["name"])
        return JSONResponse({})

    async def _start_study(self, request: Request) -> Response:
        return JSONResponse({"name": self._runs.start(await _form_of(request))})

    async def _list_results(self, _: Request) -> Response:
        return JSONResponse(self._runs.listed())

    async def _status(self, request: Request) -> Response:
        return JSONResponse(self._runs.status(request.path_params["name"]))

    async def _forget(self, request: Request) -> Response:
        await self._runs.forget(request.path_params["name"])
        return JSONResponse({})

    def _file_of_result(self, name: str, file: str) -> Path:
        return self._workspace.path("results", f"{name}/{file}", most_steps=3)

    async def _report(self, request: Request) -> Response:
        folder = self._runs.folder(request.path_params["name"])
        if not (page := self._file_of_result(folder.name, "report.html")).is_file():
            await self._lookups.ask("draw_report", {"folder": str(folder)})
        return FileResponse(page, headers=_SANDBOX)

    async def _brief(self, request: Request) -> Response:
        folder = self._runs.folder(request.path_params["name"])
        if not (brief := self._file_of_result(folder.name, "brief.html")).is_file():
            await self._lookups.ask("draw_brief", {"folder": str(folder)})
        return FileResponse(brief, headers=_SANDBOX)

    async def _tables(self, request: Request) -> Response:
        folder = self._runs.folder(request.path_params["name"])
        names = [name for name in saved_run(folder)["files"] if name.endswith((".csv", ".gpkg"))]
        files = {name: self._file_of_result(folder.name, name) for name in (*names, CREDITS)}
        return Response(await run_in_threadpool(_zipped, files), media_type="application/zip")


async def _form_of(request: Request) -> Json:
    content = bytearray()
    async for block in request.stream():
        content += block
        if len(content) > _LARGEST_FORM_BYTES:
            limit = f"The form is larger than the limit of {_LARGEST_FORM_BYTES / 1e6:.0f} MB."
            raise ProblemError(for_page(limit), 413)
    try:
        form = json.loads(content)
        json.dumps(form, allow_nan=False, ensure_ascii=False).encode()  # or it could not be kept
    except (ValueError, RecursionError):
        raise InputError("The form cannot be read. Reload the page.") from None
    return checked("The form", form, dict)


def _zipped(files: dict[str, Path]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in files.items():
            if path.is_file():
                archive.write(path, name)
    return content.getvalue()
