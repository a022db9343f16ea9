"""The ASGI application."""

import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from peakmatch.api import operations, pages, problems
from peakmatch.api.bodies import Turns
from peakmatch.api.gate import Gate, parse_rate
from peakmatch.api.mounting import mounted
from peakmatch.api.observing import Observer
from peakmatch.api.routes import route_modules
from peakmatch.errors import PeakmatchError
from peakmatch.service.background import repeating, server_steps
from peakmatch.service.bundles import offer_configured_bundle
from peakmatch.service.core import Service
from peakmatch_client.records import Problem


def create_app(service: Service) -> FastAPI:
    rate = parse_rate(service.settings.rate_limit)
    offer_configured_bundle(service)
    service.bundle()
    app = FastAPIOffline(
        title="peakmatch",
        summary="Say what a peak file is, and which known experiments it resembles.",
        version=version("peakmatch"),
        lifespan=_lifespan,
        redoc_url=None,
        static_url="/docs-assets",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.turns = service, Turns()
    for module in route_modules().values():
        app.include_router(mounted(importlib.import_module(module).router))
    app.include_router(operations.router)
    app.include_router(pages.router)
    for kind in (PeakmatchError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, problems.handle)
    app.add_middleware(Gate, service=service, rate=rate)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=service.settings.cors_origins,
        allow_methods=["*"],
        allow_headers=["Authorization", "Content-Type", "Range", "X-Request-ID"],
        expose_headers=["Content-Disposition", "Content-Range", "Location", "Retry-After", "X-Request-ID"],
        allow_private_network=True,  # a listed public site may reach a server on localhost
    )
    app.add_middleware(Observer)
    _complete_description(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with repeating(*server_steps(app.state.service)):
        yield


def _complete_description(app: FastAPI) -> None:
    """Add what FastAPI cannot see, because middleware does it."""
    generate = app.openapi

    def described() -> dict[str, Any]:
        description = generate()
        description["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        description["components"]["securitySchemes"] = {"apiKey": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"apiKey": []}, {}]
        return description

    app.openapi = described  # type: ignore[method-assign]
