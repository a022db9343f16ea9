import pytest

from tests.cells.matrices import three_kinds
from tests.cli.conftest import cli

__all__ = ["cli"]


@pytest.fixture
def cells():
    return three_kinds()
