"""The web application: the routes of every protocol, behind one guard."""

from importlib import metadata
from typing import NoReturn

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route
from starlette.types import ASGIApp

from mathvote.domain.errors import BadInput, MathvoteError, Unavailable
from mathvote.gateway.gateway import Gateway
from mathvote.server.http.guard import Guard, Rules
from mathvote.server.http.policy import Policy
from mathvote.server.http.routes import json_routes
from mathvote.server.jobs import routes as job_api
from mathvote.server.jobs.service import Jobs
from mathvote.server.openai import routes as openai
from mathvote.server.page import routes as page
from mathvote.server.sandbox import routes as sandbox
from mathvote.server.settings import ServeSettings
from mathvote.system.addresses import is_loopback

_MCP = "/mcp"


def make_app(gateway: Gateway, settings: ServeSettings, mcp: ASGIApp, jobs: Jobs) -> ASGIApp:
    async def refuse(request: Request, error: Exception) -> NoReturn:
        """Hands the framework's own refusals to the guard, which words them all."""
        async with gateway.screening(request.state.record, "request"):
            raise _in_our_words(error)

    app = FastAPI(
        title="mathvote",
        summary="Answers to math word problems that you can check.",
        version=metadata.version("mathvote"),
        docs_url=None,  # Those pages load scripts from elsewhere.
        redoc_url=None,
        redirect_slashes=False,
        routes=[Route(_MCP, mcp)],
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # For the document. The guard checks.
        exception_handlers={RequestValidationError: refuse, HTTPException: refuse},
        generate_unique_id_function=lambda route: route.name,
    )
    for routes in (json_routes, openai.openai_routes, sandbox.sandbox_routes, page.page_routes):
        app.include_router(routes(gateway))
    app.include_router(job_api.job_routes(gateway, jobs))
    policies = {
        "/openapi.json": Policy(is_public=True),
        _MCP: Policy(takes_programs=True),
        **dict.fromkeys(("/v1/solve", "/v1/check", "/v1/grade"), Policy(solves=True)),
        **openai.POLICIES,
        **sandbox.POLICIES,
        **page.POLICIES,
        **job_api.POLICIES,
    }
    rules = Rules(
        origins=settings.allow_origins,
        has_keys=settings.tenants is not None,
        is_loopback=is_loopback(settings.web_listen or ""),
        mcp_path=_MCP,
        policies=policies,
    )
    guarded = Guard(_without_error_page(app), gateway, rules)
    if not settings.allow_origins:
        return guarded
    return CORSMiddleware(
        guarded,
        allow_origins=settings.allow_origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["retry-after", "x-request-id"],
    )


def _without_error_page(app: FastAPI) -> ASGIApp:
    """The application without its outermost layer, which answers any MathvoteError with a 500."""
    app.middleware_stack = app.build_middleware_stack().app  # type: ignore[attr-defined]
    return app


def _in_our_words(error: Exception) -> MathvoteError:
    """One of FastAPI's refusals as our own. It never repeats a value that the caller sent."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        where = ".".join(str(part)[:40] for part in first["loc"][1:])
        if first["type"] == "json_invalid" or not where:
            return BadInput("the body must be a JSON object. See /openapi.json")
        return BadInput(f"{where} is wrong: {first['msg']}. See /openapi.json")
    reason = {404: "NO_ROUTE", 405: "WRONG_METHOD"}.get(getattr(error, "status_code", 0))
    if reason is None:
        return BadInput("the body must be a JSON object, in UTF-8")
    return Unavailable("there is no such route. See /openapi.json", reason=reason, permanent=True)
