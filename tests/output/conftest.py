import pytest

from tokeneconomizer.output.options import compress

PATH = "/o.txt"


@pytest.fixture
def decide():
    def run(command, output, exit_code=0, **options):
        return compress(command, output, exit_code, path=PATH, **options)

    return run
