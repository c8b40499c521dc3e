import pytest

from tests.support.local import Local
from tests.support.model import StandInModel
from tests.support.web import StandInWeb


@pytest.fixture
def model():
    with StandInModel() as server:
        yield server


@pytest.fixture
def web():
    with StandInWeb() as server:
        yield server


@pytest.fixture
def local(tmp_path, database_url, model, web):
    return Local(tmp_path, database_url, model, web)
