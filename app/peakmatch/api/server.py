"""Running the application under uvicorn."""

import ctypes
import platform
import signal
import sys

import uvicorn

from peakmatch.api.app import create_app
from peakmatch.api.gate import is_loopback
from peakmatch.api.mounting import MAX_JSON_BYTES
from peakmatch.errors import ForbiddenError
from peakmatch.service.access import has_keys
from peakmatch.service.background import GRACE_SECONDS
from peakmatch.service.core import Service
from peakmatch.service.logs import configure_logs

M_ARENA_MAX = -8


def serve(host: str, port: int) -> None:
    # Left alone, glibc lets each thread keep what it has freed, so memory grows with the threads.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    configure_logs()
    with Service() as service:
        if not is_loopback(host) and not has_keys(service):
            raise ForbiddenError(
                "no_keys",
                f"With no API keys, anyone who can reach {host} could read and delete everything. "
                "Run `peakmatch keys create NAME` first, or leave out --host.",
            )
        app = create_app(service)
        # uvicorn raises the signal again once it has shut down, which would skip closing the store.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.run(
            app,
            host=host,
            port=port,
            log_config=None,
            access_log=False,
            h11_max_incomplete_event_size=MAX_JSON_BYTES,  # labels travel in the URL, and may be long
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
