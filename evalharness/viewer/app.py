"""The routes. One function makes a page; the same address gives its charts and its tables."""

import os
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeVar
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

from evalharness.core import InputError, describe
from evalharness.viewer.library import Library
from evalharness.viewer.page import NotFound, Page
from evalharness.viewer.pages import PAGES
from evalharness.viewer.rendering import render
from evalharness.viewer.warming import warm_up, warmed

T = TypeVar("T")
STATIC = Path(__file__).with_name("static")
_OWN_FILES = "style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self' data:"
_HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; {_OWN_FILES}; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def create_app(logs: Path, wait: bool = True) -> Starlette:
    """Without `wait` the list of runs is served at once, and the caller goes on to `warm_up`."""
    if wait:
        warm_up()
    library = Library(logs, pause=warmed.wait)
    routes = [Route(f"/static/{file.name}", _static(file)) for file in STATIC.iterdir()]
    routes += [Route(path, _endpoint(library, fill)) for path, fill in PAGES.items()]
    routes.append(Route("/{anything:path}", _endpoint(library, f"{__name__}:_nowhere")))
    # Another site can point a name of its own at 127.0.0.1, but cannot forge the Host header.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(routes=routes, middleware=[hosts])


def _static(file: Path) -> Callable[[Request], Response]:
    return lambda request: FileResponse(file, headers=_HEADERS)


def _endpoint(library: Library, fill: str) -> Callable[[Request], Response]:
    def respond(request: Request) -> Response:
        page = Page(library, request)
        try:
            if page.path != "/" or page.query:
                warm_up()
            response = _response(page, resolve_name(fill)(page))
        except InputError as error:
            response = _refusal(page, str(error), 404 if isinstance(error, NotFound) else 400)
        except Exception as error:
            if os.environ.get("EVALHARNESS_DEBUG"):
                raise
            advice = "`evalharness verify` says whether the run is damaged."
            response = _refusal(page, f"{describe(error)}. {advice}", 500)
        response.headers.update(_HEADERS)
        return response

    return respond


def _response(page: Page, template: str) -> Response:
    if name := page.query.get("csv"):
        from evalharness.reports.exports import csv_bytes

        content = csv_bytes(_named(page.frames, name)())
        saved = {"Content-Disposition": f'attachment; filename="{quote(name)}.csv"'}
        return Response(content, media_type="text/csv", headers=saved)
    if name := page.query.get("chart"):
        from evalharness.viewer import drawing

        drawn = drawing.to_svg(
            _named(page.charts, name), "dark" in page.query, "narrow" in page.query
        )
        return Response(drawn, media_type="image/svg+xml")
    return HTMLResponse(render(template, page))


def _named(things: dict[str, T], name: str) -> T:
    if name not in things:
        raise NotFound(f"This page has nothing called {name!r}.")
    return things[name]


def _refusal(page: Page, message: str, status: int) -> Response:
    page.show(title="Not found" if status == 404 else "This cannot be shown", message=message)
    return HTMLResponse(render("refusal.html", page), status)


def _nowhere(page: Page) -> str:
    raise NotFound("There is no page at this address.")
