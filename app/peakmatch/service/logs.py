"""Structured logs for servers and workers: JSON lines, or readable ones on a terminal."""

import logging
import sys
from typing import Any

import structlog


def configure_logs() -> None:
    rendering: list[Any] = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    if sys.stderr.isatty():  # tracebacks stay plain, because rich ones print local variables such as keys
        plain = structlog.dev.plain_traceback
        rendering = [structlog.dev.ConsoleRenderer(exception_formatter=plain, repr_native_str=True)]
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[
                structlog.contextvars.merge_contextvars,
                structlog.stdlib.add_log_level,
                structlog.stdlib.ExtraAdder(),
                structlog.processors.TimeStamper(fmt="iso"),
                lambda _logger, _name, event: {key: event[key] for key in event if key != "color_message"},
            ],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *rendering],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("peakmatch", "peakmatch_workers", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
