"""Keeping credentials out of a trial's folder, even where the model printed them."""

import json
import os
import re
from collections.abc import Iterable, Iterator

MARK = b"[redacted]"
# A shorter value also occurs as an ordinary word, so it is removed only after its name.
MIN_CHARS = 8

_WORDS = "KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE|PAT"
_SECRET_NAME = re.compile(rf"(?:^|[_-])(?:{_WORDS}|HEADERS)(?:$|[_-])", re.IGNORECASE)
_IN_URL = re.compile(r"://(?:[^/\s:@]*:)?([^/\s@]+)@|[?&][\w-]*(?:key|token)=([^&\s]+)", re.I)
# None of these takes a quote or a backslash, so redacted JSON stays valid.
_BY_SHAPE = re.compile(rb"sk-ant-[\w-]{8,}")
_BY_NAME = re.compile(rb"(_(?:API_KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD)=)[\w./+~:-]+=*")


class Redactor:
    def __init__(self) -> None:
        self._secrets: set[bytes] = set()

    def add(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            if len(secret) >= MIN_CHARS:
                for _ in range(3):  # as printed, in JSON, and in JSON inside JSON
                    self._secrets.add(secret.encode(errors="surrogateescape"))
                    secret = json.dumps(secret, ensure_ascii=False)[1:-1]

    def clean(self, data: bytes) -> bytes:
        for secret in sorted(self._secrets, key=len, reverse=True):
            data = data.replace(secret, MARK)
        return _BY_NAME.sub(rb"\1" + MARK, _BY_SHAPE.sub(MARK, data))

    def clean_text(self, text: str) -> str:
        return self.clean(text.encode(errors="replace")).decode(errors="replace")


def secrets_in(value: object, *, secret: bool = False) -> Iterator[str]:
    """The strings under a name that suggests a credential, and the credentials inside URLs."""
    if isinstance(value, dict):
        for name, item in value.items():
            words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))  # accessToken
            yield from secrets_in(item, secret=_SECRET_NAME.search(words) is not None)
    elif isinstance(value, list):
        for item in value:
            yield from secrets_in(item, secret=secret)
    elif isinstance(value, str):
        yield from (found[1] or found[2] for found in _IN_URL.finditer(value))
        is_a_path = value.startswith("/") and os.path.exists(value)  # such as SSH_AUTH_SOCK
        if secret and not is_a_path and not value.isdecimal():
            yield value.strip()
            # "Header: Bearer TOKEN", one a line
            yield from (line.split()[-1] for line in value.splitlines() if line.strip())
