"""JSON for the hooks, straight from the C accelerator.

`import json` pulls in `re` and `enum`, which cost about as much as starting Python.
"""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    Json: TypeAlias = dict[str, Any]
else:
    Json = dict  # so that importing the name needs no `typing`


class _Options:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


try:
    _scan: Callable[[str, int], tuple[Any, int]] = make_scanner(_Options())  # type: ignore[arg-type]
except AttributeError:  # a later Python asks for an option that is not known here
    import json

    _scan = json.JSONDecoder().raw_decode


def loads(text: str) -> Any:
    """Parse one JSON value, or raise ValueError."""
    text = text.strip()
    try:
        value, end = _scan(text, 0)
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None
    except (StopIteration, SystemError):  # the scanner's errors while `json` is not imported
        raise ValueError("not valid JSON") from None
    if end != len(text):
        raise ValueError("text follows the JSON value")
    return value


def parsed(text: str) -> Any:
    """Like `loads`, but None for what is not JSON."""
    try:
        return loads(text)
    except ValueError:
        return None


def dumps(value: object) -> str:
    """Compact, ASCII-only JSON."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(str(k))}:{dumps(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value) if value - value == 0 else "null"  # JSON has no NaN or infinity
    if value is None:
        return "null"
    raise TypeError(f"{type(value).__name__} is not a JSON value")
