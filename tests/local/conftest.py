import pytest

from tests.support.model_server import model_server


@pytest.fixture
def server(sealed):
    with model_server() as stand_in:
        yield stand_in
