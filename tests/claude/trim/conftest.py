import pytest


@pytest.fixture
def config(sealed):
    return sealed / "home" / ".claude"
