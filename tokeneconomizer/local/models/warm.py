"""Loads a model in a process of its own: Ollama gives up a load when its client hangs up."""

import sys
import time

from tokeneconomizer import settings
from tokeneconomizer.local.models import address, servers
from tokeneconomizer.settings.sections import Routing

LOAD_SECONDS = 600

if __name__ == "__main__":
    _server = servers.Ollama(address.current(settings.get(Routing)))
    _server.load(servers.Model(sys.argv[1]), time.monotonic() + LOAD_SECONDS)
