"""A real Ollama on a free loopback port. Run as a module, it fetches the program and the model."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support import conda
from tests.support.tools import CACHE, ROOT, require

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "smollm2-test:latest"
VERSION = (ROOT / "tests" / "ollama-version").read_text().strip()
PREFIX = CACHE / f"ollama-{VERSION}"
PROGRAM = PREFIX / "bin" / "ollama"
MODELS = CACHE / "ollama-models"
READY = MODELS / "ready"


@contextmanager
def _serving(home, **variables):
    """Yields the environment in which `ollama` commands reach the new server."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(MODELS),
        "OLLAMA_NOPRUNE": "1",  # several servers share the folder
        "OLLAMA_NO_CLOUD": "1",
        **variables,
    }
    log = Path(home) / "ollama.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [require(PROGRAM), "serve"],
            env=env,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        give_up = time.monotonic() + 60
        while subprocess.run([PROGRAM, "list"], env=env, capture_output=True).returncode:
            assert server.poll() is None and time.monotonic() < give_up, log.read_text()
            time.sleep(0.1)
        yield env
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)  # with the runners that it started
        server.wait()


@contextmanager
def real_ollama(home, **variables):
    """Yields the value for OLLAMA_HOST."""
    assert READY.exists(), f"{MODEL} is missing: run scripts/test, which installs it"
    with _serving(home, **variables) as env:
        yield env["OLLAMA_HOST"]


def _install_model():
    """Converts it once, so that each test only has to start the server."""
    from huggingface_hub import snapshot_download

    weights = snapshot_download(
        SOURCE,
        local_dir=CACHE / SOURCE.partition("/")[2],
        allow_patterns=["*.json", "*.safetensors", "merges.txt"],
        ignore_patterns=["*/*"],
    )
    with tempfile.TemporaryDirectory() as home, _serving(home) as env:
        recipe = Path(home) / "Modelfile"
        # On a small machine, more threads are slower.
        recipe.write_text(f"FROM {weights}\nPARAMETER num_thread 1\n")
        command = [PROGRAM, "create", MODEL, "-f", recipe]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    READY.touch()


if __name__ == "__main__" and not (PROGRAM.exists() and READY.exists()):
    conda.install([f"ollama ={VERSION} cpu*"], PREFIX)
    _install_model()
