"""What the server is, and how it fares."""

from typing import Any

from peakmatch_client.connection import Connection
from peakmatch_client.frames import Record


class Operations(Connection):
    def models(self) -> dict[str, Any]:
        """The active bundle: its models, assemblies and labels."""
        return self._call(Record, "GET", "/v1/models").model_dump()

    def health(self) -> dict[str, str]:
        """Raises unless the server's process is alive."""
        return self._call(Record, "GET", "/healthz").model_dump()

    def ready(self) -> dict[str, str]:
        """Raises unless its database, file storage and bundle all answer."""
        return self._call(Record, "GET", "/readyz").model_dump()

    def metrics(self) -> str:
        """Prometheus text. It needs the admin scope."""
        return self._send("GET", "/metrics").text
