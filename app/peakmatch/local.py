"""The client's calls, answered in this process by the very functions that a server runs."""

import importlib
import io
import re
import threading
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, wraps
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import unquote

from peakmatch.api.routes import route_modules
from peakmatch.routing import Download, Route
from peakmatch.service.queries import local_queries, local_service, queries_for
from peakmatch.settings import Settings
from peakmatch_client.calls import Calls
from peakmatch_client.jobs import PATIENCE
from peakmatch_client.options import parameters
from peakmatch_client.records import Job

if TYPE_CHECKING:
    from peakmatch.service.core import Service


class LocalClient(Calls):
    """Works as the keyless local user on the store in `PEAKMATCH_HOME`. Threads may share one.

    Questions about a file create nothing on disk; the first call that needs the store makes it.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.load()
        self._service: Service | None = None
        self._is_prepared = False
        self._opening = threading.Lock()

    def close(self) -> None:
        if self._service is not None:
            self._service.database.engine.dispose()

    def wait(self, id: str, *, timeout: float = PATIENCE) -> Job:
        """The job runs here, to its end, unless a server or a worker has taken it."""
        from peakmatch.service import access, jobs

        jobs.wait_for(self._store(), access.LOCAL, id)
        return super().wait(id, timeout=timeout)

    def _call(self, kind: type[Any], method: str, path: str, **request: Any) -> Any:
        answer = self._run(method, path, request)
        if method in ("DELETE", "PATCH"):
            self._finish_jobs()
        if isinstance(answer, Download):
            answer.write(file := io.BytesIO())
            return file.getvalue()
        return answer.encode() if isinstance(answer, str) else answer

    def _download(self, path: str, options: Mapping[str, Any], file: BinaryIO) -> None:
        self._run("GET", path, {"options": options}).write(file)

    def _run(self, method: str, path: str, request: Mapping[str, Any]) -> Any:
        route, given = _find_route(method, path)
        wanted = route.parameters
        if "options" in wanted:
            given["options"] = wanted["options"].of(**_as_in_a_url(route, request.get("options") or {}))
        if "body" in wanted:
            given["body"] = wanted["body"].of(**request["json"])
        if "file" in wanted:
            given["file"] = request.get("content") or (b"" if wanted["file"] is bytes else None)
            given |= dict.fromkeys(route.more_files) | request.get("files", {})
        if "service" in wanted:
            from peakmatch.service.access import LOCAL

            adding = "file" in wanted and route.scope == "write"
            given |= {"service": self._store(adding=adding), "caller": LOCAL}
        if "queries" in wanted:
            given["queries"] = (
                queries_for(given["service"], LOCAL) if "service" in wanted else local_queries(self.settings)
            )
        return route.function(**{name: given[name] for name in wanted})

    def _store(self, *, adding: bool = False) -> Service:
        """Adding moves the store to the configured bundle first, as starting a server does."""
        from peakmatch.service import bundles, purging

        with self._opening:
            if self._service is None:
                self._service = local_service(self.settings)
            if not self._is_prepared and (adding or self._service.state().active_bundle is None):
                bundles.offer_configured_bundle(self._service)
                if self.settings.broker_url is None:  # there may be nobody else to do it
                    bundles.finish_switch(self._service)
                    purging.finish(self._service)
                self._is_prepared = True
            return self._service

    def _finish_jobs(self) -> None:
        """Deleting or moving a set leaves jobs, and there may be nobody else to run them."""
        from peakmatch.service import jobs

        while self.settings.broker_url is None and jobs.run_next(self._store()):
            pass


_shared_client = lru_cache(maxsize=1)(LocalClient)


@cache
def module_call(name: str) -> Callable[..., Any]:
    """`peakmatch.search` and its like follow the settings as they are at each call."""

    @wraps(getattr(_shared_client(Settings.load()), name))
    def call(*arguments: Any, **options: Any) -> Any:
        return getattr(_shared_client(Settings.load()), name)(*arguments, **options)

    return call


def _find_route(method: str, path: str) -> tuple[Route, dict[str, Any]]:
    """Modules are imported likeliest first, so that a call waits for no other feature's libraries."""
    modules = route_modules()
    for subject in sorted(modules, key=lambda subject: (subject[:3] not in path, subject != "queries")):
        for route in importlib.import_module(modules[subject]).router.routes:
            pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", route.path.replace(".", r"\."))
            if route.method == method and (match := re.fullmatch(pattern, path)):
                return route, {name: unquote(value) for name, value in match.groupdict().items()}
    raise LookupError(f"No route answers {method} {path}.")


def _as_in_a_url(route: Route, options: Mapping[str, Any]) -> dict[str, Any]:
    """An option that takes several values may be given one."""
    given = parameters(options).items()
    return {
        name: [value] if isinstance(value, str) and route.options.get(name) else value
        for name, value in given
    }
