import pytest

from tokeneconomizer.output.example import trial

PATH = "/o.txt"


@pytest.fixture
def decide():
    def run(command, output, exit_code=0, **options):
        return trial(command, output, exit_code, path=PATH, **options)

    return run
