"""Shortens the host's listings of skills and of MCP servers' instructions.

The whole text goes into a file beside the transcript, which the listing names. So it can still be
had in a subagent, after a resume, and with the plugin gone.
"""

import os
import time
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property

from tokeneconomizer import mechanisms
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import tables, text, texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import configured, folders, listings, models, originals
from tokeneconomizer.claude.tool_result import MCP_PREFIX
from tokeneconomizer.claude.transcript import prefix, recent
from tokeneconomizer.claude.transcript.prefix import SKILL, Piece
from tokeneconomizer.claude.trim.instructions import Instructions
from tokeneconomizer.governor import shortening, state
from tokeneconomizer.governor.whole_listings import FILE_PREFIX

_PATIENCE_SECONDS = 0.5
_SKILLS_NOTE = (
    f"\n\nA description that ends in {shortening.MORE} is cut short. If you are unsure whether a "
    "skill fits, or what arguments it takes, read the whole ones in "
)
_SERVER_NOTE = " The rest comes when you load one of its tools, and is in "


def plan(call: HookCall) -> None:
    with state.changing(call.event.session) as known:
        if not call.event.count("context"):  # else another listing would break the cache
            known.shortens_listings = mechanisms.in_force("listings")
        elif known.deferral_reason == "forked" and known.spared_in_listings:
            spared = sum(known.spared_in_listings.values())  # it goes on from its parent's
            call.record_action("listings", "shortened", tokens=spared)
        call.send({"shortens": known.shortens_listings})


def shorten_skills(call: HookCall) -> None:
    listing = call.event.text("text")
    if not _may_shorten(call):
        return
    commands = tables(call.fetch("commands").fields.get("commands"))
    sources = {text(each.get("name")): text(each.get("source")) for each in commands}
    entries, evidence = listings.skills(listing), _Evidence(call)

    def decide(piece: Piece) -> bool:
        return evidence.shortens(piece, sources.get(piece.name, ""))

    chosen = _decided(call, (Piece(SKILL, name) for name in entries), decide)
    short = {entries[p.name]: shortening.short_skill(p.name, entries[p.name]) for p in chosen}
    whole = "\n".join(entry for entry in short if short[entry] != entry)
    path = _path(call, whole)
    _send(call, listings.with_entries(listing, short) + _SKILLS_NOTE + path, {path: whole})


def shorten_servers(call: HookCall) -> None:
    if not _may_shorten(call):
        return
    listing, evidence = call.event.text("text"), _Evidence(call)
    offered = [
        t for t in texts(call.fetch("tools").fields.get("tools")) if t.startswith(MCP_PREFIX)
    ]
    servers = set(map(prefix.of_tool, offered))
    # A tool that is loaded from the start could be called before its instructions came back.
    loaded = set(map(prefix.of_tool, set(offered) - set(texts(call.event.fields["deferred"]))))
    known = servers | evidence.history.offered.keys()
    blocks = listings.servers(listing, lambda name: prefix.of_server(name) in known)
    names = {prefix.of_server(name): name for name in blocks}
    chosen = _decided(call, names, lambda p: p in servers - loaded and evidence.shortens(p))
    short, saved = {}, {}
    for piece in chosen:
        heading, _, instructions = (block := blocks[names[piece]]).partition("\n")
        path = _path(call, block)
        cut = f"{heading}\n{shortening.first_clause(instructions.strip())}{_SERVER_NOTE}{path}"
        if len(cut) < len(block):
            short[block], saved[piece.name] = cut, (path, block)
    _send(call, listings.with_entries(listing, short), dict(saved.values()))
    with state.changing(call.event.session) as now:
        now.instructions = now.instructions | {name: path for name, (path, _) in saved.items()}


class _Evidence:
    """Of what the user wants. It is gathered only for an entry that is not yet decided."""

    def __init__(self, call: HookCall) -> None:
        self._session, self._written = call.event.session, Instructions([call.event.project], ())

    @cached_property
    def history(self) -> recent.Recent:
        return recent.read(self._session, time.monotonic() + _PATIENCE_SECONDS)

    @cached_property
    def _used(self) -> set[Piece]:
        return self.history.used | {Piece(SKILL, name) for name in configured.skills_used()}

    def shortens(self, piece: Piece, source: str = "") -> bool:
        """`source` is the host's word for where a skill comes from."""
        # The host has one word for the user's files and the project's.
        is_projects = source == "user" and piece not in self._written.users_skills
        is_projects |= piece in self._written.projects_own
        # A plugin's skill also runs under its name alone.
        spellings = {piece, piece._replace(name=piece.name.rpartition(":")[2])}
        is_wanted = is_projects or any(s in self._used or self._written.names(s) for s in spellings)
        return shortening.is_shortened(
            is_bundled=source == "builtin" and piece not in self._written.users_skills,
            is_wanted=is_wanted,
            offered_in=self.history.offered[piece],
        )


def _may_shorten(call: HookCall) -> bool:
    """The host can ask again about a listing that is already short."""
    if FILE_PREFIX in call.event.text("text"):
        return False
    event = call.fetch("read_permission")
    is_readable = event.text("read_permission") not in ("ask", "deny")
    return is_readable and originals.can_be_kept(event.transcript)


def _decided(
    call: HookCall, pieces: Iterable[Piece], decide: Callable[[Piece], bool]
) -> list[Piece]:
    """Those to shorten. Each is decided once, since a resume asks again about a whole listing."""
    keyed = {state.listing_key(*piece): piece for piece in pieces}
    with state.changing(call.event.session) as known:
        new = {key: decide(piece) for key, piece in keyed.items() if key not in known.shortened}
        known.shortened = known.shortened | new
    return [piece for key, piece in keyed.items() if known.shortened[key]]


def _path(call: HookCall, whole: str) -> str:
    """Named for its text, so that agents share it."""
    name = f"{FILE_PREFIX}{zlib.crc32(whole.encode(errors='replace')):08x}.txt"
    return os.path.join(folders.tool_results_dir(call.event.transcript), name)


def _send(call: HookCall, short: str, wholes: dict[str, str]) -> None:
    if (spared := size(call.event.text("text")) - size(short)) <= 0:
        return
    for path, whole in wholes.items():
        if not os.path.exists(path):
            originals.save(path, whole.encode(errors="replace"))
    rate = models.named(call.fetch("model").text("model")).bytes_per_token
    call.record_action("listings", "shortened", tokens=(tokens := round(spared / rate)))
    if not call.event.agent:
        with state.changing(call.event.session) as known:
            known.spared_in_listings = known.spared_in_listings | {call.event.name: tokens}
    call.send({"text": short})
