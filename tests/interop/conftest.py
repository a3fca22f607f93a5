import pytest

from support.directory import Slapd


@pytest.fixture
def slapd(tmp_path):
    with Slapd(tmp_path / "slapd") as server:
        yield server
