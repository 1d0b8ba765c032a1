"""The page's files, and the two routes that only it calls."""

from functools import partial
from importlib import resources
from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Request, Response

from mathvote.gateway.gateway import Gateway
from mathvote.server.http.events import EventStream
from mathvote.server.http.refusals import Json
from mathvote.server.page.typesetting import MAX_TEXT, Typesetter
from mathvote.server.page.upload import Upload
from mathvote.server.page.worksheet import Worksheets

FILES = {
    "/": ("index.html", "text/html"),
    "/page/page.css": ("page.css", "text/css"),
    "/page/page.js": ("page.js", "text/javascript"),
    "/page/icon.svg": ("icon.svg", "image/svg+xml"),
}
WORKSHEET = "/page/worksheet"


class Text(pydantic.BaseModel):
    text: Annotated[str, pydantic.Field(max_length=MAX_TEXT)]


def page_routes(gateway: Gateway) -> APIRouter:
    router, worksheets = APIRouter(include_in_schema=False), Worksheets(gateway)
    typesetter = Typesetter()
    folder = resources.files("mathvote.server.page") / "static"
    contents = {path: ((folder / name).read_bytes(), kind) for path, (name, kind) in FILES.items()}

    async def file(request: Request) -> Response:
        content, kind = contents[request.scope["path"]]
        return Response(content, media_type=kind)

    for path in FILES:
        router.add_api_route(path, file, methods=["GET", "HEAD"])

    @router.post("/page/typeset")
    async def typeset_text(body: Text) -> Any:
        return Json(typesetter.typeset(body.text))

    @router.post(WORKSHEET)
    async def worksheet(
        request: Request, name: str, expected: str = "", working: str = "", sheets: str = ""
    ) -> Response:
        names = [each.strip() for each in sheets.split(",") if each.strip()]
        upload = Upload(name, await request.body(), expected or None, working or None, names)
        return EventStream(partial(worksheets.check, upload, request.state.record))

    return router
