import pytest

from tokeneconomizer.compress import gate

PATH = "/o.txt"


@pytest.fixture
def decide():
    def run(command, output, exit_code=0, **options):
        return gate.decide(command, output, exit_code, original_path=PATH, **options)

    return run
