"""The web page and the plugins. They hold no data, so they need no key."""

import mimetypes
from functools import cache

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

IGV_STYLES = (  # the one style element and the one style attribute that igv.js writes as it starts
    "'sha256-ITHmamcImsZ/Je1xrdtDLZVvRSpj1Zokb6uHXORB824=' "
    "'unsafe-hashes' 'sha256-NTwDUA6nIvRRpI2lIBtHJqkV0TlTj4HVmI6vI81fIfM='"
)
POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {IGV_STYLES}; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

# Windows's registry often says text/plain, which browsers refuse to run as a module.
mimetypes.add_type("text/javascript", ".js")


@router.get("/")
async def page(request: Request) -> Response:
    return await page_file(request, "index.html")


@router.get("/web/{path:path}")
async def page_file(request: Request, path: str) -> Response:
    headers = {"Content-Security-Policy": POLICY, "Referrer-Policy": "same-origin"}
    return await _static("peakmatch.web", path, request, headers)


@router.get("/plugins/{path:path}")
async def plugin_file(request: Request, path: str) -> Response:
    """Any site may load the code, so that it can explain itself where the API then refuses that site."""
    return await _static("peakmatch_plugins", path, request, {"Access-Control-Allow-Origin": "*"})


async def _static(package: str, path: str, request: Request, headers: dict[str, str]) -> Response:
    response = await _files(package).get_response(path, request.scope)
    response.headers.update(headers | {"Cache-Control": "no-cache"})  # modules must be upgraded together
    return response


@cache
def _files(package: str) -> StaticFiles:
    return StaticFiles(packages=[(package, "static")])
