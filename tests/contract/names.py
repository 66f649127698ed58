"""The public functions and classes of the package on the path.

In a checkout of a release, this prints what `released/names.json` holds.
"""

import ast
import importlib
import inspect
import json
from pathlib import Path

import tokeneconomizer

PACKAGE = Path(tokeneconomizer.__file__).parent
_MARKS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def modules():
    """The name and syntax tree of each module with no private part in its name."""
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        if "._" not in name:
            yield name, ast.parse(path.read_text())


def defined(node):
    kinds = ast.FunctionDef | ast.ClassDef
    return [each for each in node.body if isinstance(each, kinds) and each.name[0] != "_"]


def parameters(value):
    """Such as ["path", "limit=", "*", "strict="]. None for what takes no arguments of its own."""
    if not callable(value):
        return None
    if getattr(value, "model_config", {}).get("defer_build"):
        return ["**data"]  # pydantic lists the fields only once some test has used the model
    try:
        found = list(inspect.signature(value).parameters.values())
    except ValueError:  # an exception with the built-in constructor
        return None
    written = []
    for each in found:
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in written):
            written.append("*")
        written.append(
            _MARKS.get(each.kind, "") + each.name + "=" * (each.default is not each.empty)
        )
    return written


def surface():
    """By module, the parameters of each name, and of each `Class.method`."""
    found = {}
    for name, tree in modules():
        module, names = importlib.import_module(name), found.setdefault(name, {})
        for node in defined(tree):
            if node.name not in vars(module).get("__all__", [node.name]):
                continue
            value = getattr(module, node.name)
            names[node.name] = parameters(value)
            for method in defined(node) if isinstance(node, ast.ClassDef) else ():
                names[f"{node.name}.{method.name}"] = parameters(getattr(value, method.name))
    return found


if __name__ == "__main__":
    blocks = []
    for module, names in surface().items():
        lines = ",".join(f"\n  {json.dumps(k)}: {json.dumps(v)}" for k, v in names.items())
        blocks.append(f'"{module}": {{{lines}}}')
    print("{\n" + ",\n".join(blocks) + "\n}")
