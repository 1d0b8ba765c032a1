"""The page's files. All that it does, it does through the routes that any client can call."""

from importlib import resources
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response

from mathvote.gateway.gateway import Gateway
from mathvote.server.http.policy import Policy

_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_KINDS |= {".svg": "image/svg+xml", ".txt": "text/plain"}
_FILES = {
    "/" if file.name == "index.html" else f"/page/{file.name}": file
    for file in (resources.files("mathvote.server.page") / "static").iterdir()
    if PurePosixPath(file.name).suffix in _KINDS
}

POLICIES = dict.fromkeys(_FILES, Policy(is_public=True))


def page_routes(gateway: Gateway) -> APIRouter:
    """Serves each file from memory."""
    router = APIRouter(include_in_schema=False)
    contents = {
        path: (file.read_bytes(), _KINDS[PurePosixPath(file.name).suffix])
        for path, file in _FILES.items()
    }

    async def file(request: Request) -> Response:
        content, kind = contents[request.scope["path"]]
        return Response(content, media_type=kind)

    for path in _FILES:
        router.add_api_route(path, file, methods=["GET", "HEAD"])
    return router
