"""Lowers what a solved task costs in tokens, and shows whether it did."""

import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import PathFinder  # importlib.machinery, without its imports

__all__ = ["__version__"]  # and the module `api`
__version__ = "0.1.0"


class _ReleasedPaths:
    """Turns to `_compat` for a module or a name that is not found, and imports it only then."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None = None, target: object = None) -> object:
        if not name.startswith(f"{__name__}.") or "._" in name:
            return None
        spec = PathFinder.find_spec(name, path)
        # A moved package's old name leads to its new folder, and an update can leave an empty one.
        if spec is None or spec.origin is None or _is_aliased(name):
            from tokeneconomizer import _compat

            return _compat.find_spec(name)
        if spec.submodule_search_locations is None:
            spec.loader.create_module = _with_released_names  # type: ignore[union-attr,method-assign]
        return spec


def _is_aliased(name: str) -> bool:
    parent = name.rpartition(".")[0]
    return parent in sys.modules and sys.modules[parent].__name__ != parent


def _with_released_names(spec: ModuleSpec) -> object:
    def released(attribute: str) -> object:
        if attribute.startswith("_"):
            raise AttributeError(f"module {spec.name!r} has no attribute {attribute!r}")
        from tokeneconomizer import _compat

        return _compat.find_name(spec.name, attribute)

    module = type(sys)(spec.name)
    vars(module)["__getattr__"] = released
    return module


sys.meta_path.insert(0, _ReleasedPaths)  # type: ignore[arg-type]
