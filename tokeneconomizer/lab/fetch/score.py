"""Whether one call met its task's requirement, from the kept bytes alone."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from tokeneconomizer.lab import fingerprints
from tokeneconomizer.lab.fetch.reading import FetchedPage, Link, Overlap, folded, objects, overlap
from tokeneconomizer.lab.fetch.tasks import SITE
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Score, StoredCall

REQUEST_ERROR, UNMET = "request error", "unmet requirement"
RESPONSE, STDERR, ATTACHMENT = "response", "stderr", "attachment:"
DYNAMIC_ENTRIES = 3

_NO_NAME = re.compile(
    r"(?:(?:read|learn|see|view|show) )?(?:more|details?|all)|view|open|(?:click )?here|link|"
    r"next|previous|buy(?: now)?|add to (?:cart|basket)|\d+ comments?|https?://\S*|/\S*"
)

Rules = Mapping[str, Any]


def score(run: StoredRun, call: StoredCall, case: CorpusCase) -> Score:
    kept = run.outputs(call)
    stderr = kept.pop(STDERR, b"").decode(errors="replace").strip()
    rules, reading = case.expected, FetchedPage(kept.get(RESPONSE, b""), call.details["url"])
    metrics = {"bytes": float(sum(map(len, kept.values())))}
    if reference := rules.get("reference"):
        shared = Overlap(0, 0, 0) if call.failure else overlap(reading.decoded, reference)
        metrics |= shared._asdict()

    if call.failure:
        failure, details = REQUEST_ERROR, [call.details["ending"], *([stderr] if stderr else [])]
    elif rules["kind"] == "file":
        failure, details = UNMET, list(_file(rules, kept))
    elif rules["kind"] == "resource":
        failure, details = UNMET, list(_resource(rules, reading, call.details["site"]))
    else:
        check = _body if rules["kind"] == "body" else _structure
        failure, details = UNMET, list(check(rules, reading))
    why = {"class": failure, "detail": details} if details else {}
    return Score(passed=not details, metrics=metrics, details=why)


def _body(rules: Rules, reading: FetchedPage) -> Iterator[str]:
    seen, whole = len(" ".join(reading.text.split())), len(reading.raw)
    if rules["min_chars"] and seen < rules["min_chars"]:
        yield f"{seen:,} characters of text, under the {rules['min_chars']:,} required"
    if rules["max_chars"] and whole > rules["max_chars"]:
        yield f"{whole:,} characters returned, over the {rules['max_chars']:,} allowed"
    yield from (f"lacks the fact {fact!r}" for fact in rules["facts"] if not reading.says(fact))
    for phrase in rules["forbidden"]:
        is_markup = "<" in phrase and folded(phrase) in folded(reading.decoded)
        if is_markup or reading.says(phrase):
            yield f"holds the forbidden {phrase!r}"


def _structure(rules: Rules, reading: FetchedPage) -> Iterator[str]:
    filled = {
        folded(key)
        for record in objects(reading.json)
        for key, value in record.items()
        if value not in (None, "", [], {})
    }
    for field in rules["fields"]:
        # JSON that only wraps a page has the page's fields in its text.
        is_key = any(folded(field) in map(folded, record) for record in objects(reading.json))
        if not (folded(field) in filled if is_key else reading.says(field)):
            yield f"lacks the field {field!r}"
    for record in rules["records"]:
        unique = {folded(m[0]) for m in re.finditer(record["pattern"], reading.text)}
        if len(unique) < record["unique"]:
            yield f"{len(unique)} unique {record['type']!r} records, of {record['unique']} required"
    yield from (f"lacks the entry {name!r}" for name in rules["entries"] if not reading.says(name))
    if rules["dynamic"] and (found := _detail_entries(reading, rules["detail"])) < DYNAMIC_ENTRIES:
        yield f"{found} distinct named in-domain detail entries, of {DYNAMIC_ENTRIES} required"


def _detail_entries(reading: FetchedPage, detail: str) -> int:
    """Two links are one entry if they share a name, or the address as far as `detail` reads it."""
    names: set[str] = set()
    entries: set[str] = set()
    for link in reading.links():
        entry = _entry(link, reading, detail)
        if entry and entry not in entries and link.name not in names:
            names.add(link.name)
            entries.add(entry)
    return len(entries)


def _entry(link: Link, reading: FetchedPage, detail: str) -> str | None:
    if not any(c.isalpha() for c in link.name) or _NO_NAME.fullmatch(link.name.strip(" .…»→>")):
        return None
    parts, domain = urlsplit(link.address), urlsplit(reading.absolute("")).hostname or ""
    if not f".{parts.hostname}".endswith(f".{domain.removeprefix('www.')}"):
        return None
    target = f"{parts.path}?{parts.query}" if parts.query else parts.path
    found = re.search(detail, parts.path) or re.search(detail, target)
    if not found or link.address == reading.absolute(""):
        return None
    if found.end() <= len(parts.path):
        return parts.path.rstrip("/")
    return target[: found.end()] + target[found.end() :].partition("&")[0]


def _resource(rules: Rules, reading: FetchedPage, site: str) -> Iterator[str]:
    found = reading.addresses()
    for address in rules["addresses"]:
        if reading.absolute(address.replace(SITE, site)) not in found:
            yield f"lacks the address {address}"


def _file(rules: Rules, kept: Mapping[str, bytes]) -> Iterator[str]:
    digest, size = rules["source"]["sha256"], rules["source"]["bytes"]
    response = kept.get(RESPONSE, b"")
    encoded = re.findall(rb"[A-Za-z0-9+/]{3,}={0,2}", response)
    inline = [base64.b64decode(run + b"==") for run in encoded if len(run) == (size + 2) // 3 * 4]
    if digest not in map(fingerprints.of_bytes, [*kept.values(), *inline]):
        got = ", ".join(
            f"{name} has {len(data):,} bytes, SHA-256 {fingerprints.of_bytes(data)[:12]}"
            for name, data in kept.items()
        )
        yield f"nothing returned is the source file ({size:,} bytes, SHA-256 {digest[:12]}): {got}"
