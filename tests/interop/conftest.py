import pytest

from support.directory import Slapd
from support.identity_provider import IdentityProvider


@pytest.fixture
def slapd(tmp_path):
    with Slapd(tmp_path / "slapd") as server:
        yield server


@pytest.fixture(scope="session")
def running_provider():
    with IdentityProvider() as server:
        yield server


@pytest.fixture
def provider(running_provider):
    return running_provider.reset()
