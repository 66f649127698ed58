import importlib
import re
import subprocess
import sys

from tests.contract import names
from tests.contract.test_names import RELEASED
from tests.support.history import Session, passing_tests
from tests.support.tools import ROOT
from tokeneconomizer import api

PAGE = (ROOT / "docs" / "api.md").read_text()


def test_the_page_describes_just_the_declared_names():
    assert sorted(re.findall(r"^\| `(\w+)", PAGE, re.M)) == api.__all__


def test_no_module_offers_a_function_or_class_that_was_not_released():
    released = {}
    for name, offered in RELEASED.items():
        released.setdefault(importlib.import_module(name).__name__, set()).update(offered)
    new = [
        f"{name}.{node.name}"
        for name, tree in names.modules()
        for node in names.defined(tree)
        if node.name not in released.get(name, ())
        and node.name in vars(importlib.import_module(name)).get("__all__", [node.name])
    ]
    assert not new, "leave these out of their module's __all__"


def test_the_pages_example_runs(sealed, capsys):
    session = Session(sealed / "home" / ".claude").prompt().run("pytest -v", passing_tests(100))
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {"transcript": str(session.save())})
    reason, avoided = capsys.readouterr().out.split()
    assert reason == "compressed" and int(avoided) > 4_000


def test_the_product_never_imports_the_layer_of_old_names():
    code = (
        "import importlib, pkgutil, sys, tokeneconomizer as te\n"
        "def load(package):\n"
        "    for found in pkgutil.iter_modules(package.__path__, package.__name__ + '.'):\n"
        "        if not found.name.endswith(('._compat', '.__main__')):\n"
        "            module = importlib.import_module(found.name)\n"
        "            found.ispkg and load(module)\n"
        "load(te); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "tokeneconomizer.hook.main" in loaded and "tokeneconomizer._compat" not in loaded
