import os

import pytest


def missing(reason):
    """Skip, unless PEAKMATCH_TEST_BROWSER=required says that this machine must have everything."""
    if os.environ.get("PEAKMATCH_TEST_BROWSER") == "required":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def playwright():
    try:
        from playwright import sync_api
    except ImportError as error:
        missing(f"needs playwright: {error}")
    return sync_api
