"""Telling URLs from paths, and showing them."""

import re


def is_url(text: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+://", text, re.IGNORECASE))


def without_secrets(url: str) -> str:
    """Without the password and the query, which may hold a signature."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url, flags=re.DOTALL)
