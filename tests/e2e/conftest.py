import pytest

from tests.support import redactors
from tests.support.governed import Model
from tests.support.redactors import write
from tests.support.scripted_claude import tool


@pytest.fixture
def model(monkeypatch):
    return Model(monkeypatch)


@pytest.fixture
def outputs(sealed, monkeypatch):
    """Returns a function from an output to the step that prints it, as pytest."""
    monkeypatch.setenv("PATH", redactors.fake_pytest(sealed / "bin"))

    def step(output, status=0, *, before="", name="Bash"):
        file = f"run{len(list((sealed / 'bin').iterdir()))}"
        write(sealed / "bin" / file, output)
        return tool(name, command=f"{before}pytest -v {file} {status}")

    return step
