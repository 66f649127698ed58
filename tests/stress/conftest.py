import json
import os
import random

import pytest

# Read before the environment is sealed.
SEED = os.environ.get("STRESS_SEED", "1")
SCALE = int(os.environ.get("STRESS_SCALE", "1"))


@pytest.fixture
def rng(request):
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture
def scale():
    return SCALE


@pytest.fixture
def usage(te):
    return lambda *args: json.loads(te("usage", "--json", *args).stdout)
