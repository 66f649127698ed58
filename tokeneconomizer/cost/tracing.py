"""Turning a transcript's steps into a trace."""

import re

from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import text
from tokeneconomizer.claude import models, tools
from tokeneconomizer.claude.transcript import counts, prefix, rows, steps
from tokeneconomizer.claude.transcript.conversation import Offer
from tokeneconomizer.cost import requests, results
from tokeneconomizer.cost import trace as parts
from tokeneconomizer.cost.repeated_skills import RepeatedSkills
from tokeneconomizer.cost.sizing import UNEXPLAINED, ContextGrowth
from tokeneconomizer.cost.trace import Account, Cut, Item, Trace, Turn, tokens_of
from tokeneconomizer.output.decision import Options

TYPED, ADDED = (parts.PROMPTS, "source", "typed"), (parts.PROMPTS, "source", "skills and notices")

# First guesses, from real sessions.
_CALL_TOKENS, _RESULT_TOKENS, _IMAGE_TOKENS = 55, 25, 1_500
_SIGNATURE_CHARS_PER_TOKEN = 4  # a signature holds all the thinking, even where that is hidden
_MOST_TOKENS_PER_BYTE = 0.5
_MANY_CALLS = 9
_STARTS_AGENT = (tools.AGENT, "Task")
_INTERRUPTION = "[Request interrupted by user"
_OF_A_COMMAND = re.compile(r"<summary>(Background command|Monitor)")
_NOTIFICATION = "<task-notification>"
# Attachments that reach the model, for hosts that do not log them as they were sent.
_ASKED_FOR = ("file", "directory", "queued_command", "invoked_skills")
_REMINDERS = ("nested_memory", "edited_text_file", "hook_additional_context", "diagnostics")


class Tracer:
    """Takes one conversation's steps in order."""

    def __init__(self, session: str, agent: str, options: Options) -> None:
        self.trace = Trace(agent=agent)
        self._session, self._options = session, options
        self._growth, self._classifier = ContextGrowth(), results.ResultClassifier()
        self._items = self.trace.opening
        self._bytes_per_token = models.named("").bytes_per_token
        self._offer: Offer | None = None
        self._is_new_offer = False
        self._opening = 0.0  # the first request's prefix, in tokens
        self._prefix_tokens = self._tokens_per_byte = 0.0
        # What came since the last request of known size: prompts, a compaction's trigger and text.
        self._prompts: list[steps.Prompt] = []
        self._compaction = self._summary = ""
        self._auto: steps.Compaction | None = None
        self._said = 0.0
        self._called: list[str] = []
        self._answered = 0.0  # when the latest call or background agent ended
        self._was_interrupted = False
        self._skills = RepeatedSkills()
        self._cuts: list[tuple[Turn, Cut, Item, float]] = []
        self._uncounted: list[Item] = []
        self._folder = ""

    def take(self, step: steps.Step) -> None:
        if isinstance(step, steps.Request):
            self._take_request(step)
        elif isinstance(step, steps.Call):
            self._take_call(step)
        elif isinstance(step, steps.Prompt):
            self._classifier.prompted()
            self._add(TYPED, size(step.sent), step.images)
            self._said += size(step.text) / self._bytes_per_token
            self._prompts.append(step)
        elif isinstance(step, steps.Attachment):
            self._take_attachment(step)
        elif isinstance(step, steps.Compaction):
            self._growth.compacted()
            self._classifier.compacted()
            trigger = parts.MANUAL if step.manual else parts.AUTO
            self.trace.compactions.append((step.time, trigger))
            self._compaction, self._summary = self._compaction or trigger, ""
            self._auto = None if step.manual else step
        elif isinstance(step, Offer):
            self._offer, self._is_new_offer = step, True

    def finish(self) -> Trace:
        self._growth.compacted()  # no request carried what came last
        self.trace.uncounted_output = tokens_of(self._uncounted)
        for turn, cut, item, share in self._cuts:
            turn.cuts += (cut._replace(tokens=item.tokens * share),)
        for turn in self.trace.turns:
            accounts = [item.account for item in turn.items if item.result]
            if accounts and all(account[0] == parts.LOOPS for account in accounts):
                turn.loop = accounts[-1]
        return self.trace

    def _add(
        self, account: Account, byte_count: int, images: int = 0, *, open_ended: bool = False
    ) -> Item:
        item = Item(account, byte_count / self._bytes_per_token + images * _IMAGE_TOKENS)
        self._items.append(item)
        self._growth.add(item, open_ended=open_ended or images > 0)
        return item

    def _take_attachment(self, step: steps.Attachment) -> None:
        logged = step.kind in (*_ASKED_FOR, *_REMINDERS) and not step.text
        byte_count = prefix.json_size(step.fields) if logged else size(step.text)
        if step.kind == steps.SUMMARY:
            self._summary = step.text
            self._add(parts.SUMMARIES, byte_count)
            if not rows.marks_in(step.text):
                self.trace.summary_tokens.append(round(byte_count / self._bytes_per_token))
        elif byte_count or step.images:
            asked_for = step.kind == steps.INJECTED or step.kind in _ASKED_FOR
            account = parts.SUMMARIES if self._compaction else ADDED if asked_for else UNEXPLAINED
            item = self._add(account, byte_count, step.images)
            if skill := self._skills.take(step):
                number, share = skill
                self._note_cut(Cut(parts.POINTER, 0.0, repeats=number), item, share)
        if step.text.startswith(_NOTIFICATION) and not _OF_A_COMMAND.search(step.text):
            self._answered = step.time
        self._was_interrupted |= step.text.startswith(_INTERRUPTION)

    def _note_cut(self, cut: Cut, item: Item, share: float) -> None:
        """Its tokens are that share of the item's, which only a later request tells."""
        if self.trace.turns:
            self._cuts.append((self.trace.turns[-1], cut, item, share))

    def _take_call(self, step: steps.Call) -> None:
        result, judged = step.result, results.judge(step.result, self._options)
        judged.reread, self._answered = self._classifier.is_reread(result), step.time
        # ToolSearch answers with references, which the API turns into schemas.
        item = self._add(
            UNEXPLAINED, judged.bytes, result.images, open_ended=result.tool == tools.SEARCH
        )
        item.tokens, item.result = item.tokens + _RESULT_TOKENS, judged
        self._classifier.classify(result, item, judged.kind, judged.name, self._folder)
        if result.tool in _STARTS_AGENT and not result.failed and self.trace.turns:
            self.trace.turns[-1].agents += 1
        if result.tool == "Read" and (spare := results.spare_numbers(result.text)):
            self._note_cut(Cut(parts.THIN, 0.0), item, min(spare / size(result.text), 1.0))

    def _take_request(self, step: steps.Request) -> None:
        used = tuple(step.counts[name] or 0 for name in counts.NAMES)
        session = step.session or self._session
        turn = Turn(step.id, session, step.time, step.started, step.model, used, step.context)
        turn.effort, self._folder = step.effort, step.folder
        turn.miss_reason = step.miss_reason
        turn.seconds = step.ended - step.started
        self._bytes_per_token = models.named(step.model).bytes_per_token
        if step.context:
            self._settle(turn)
        self.trace.turns.append(turn)
        self._items, self._answered = turn.items, 0.0
        self._take_response(step, turn)

    def _take_response(self, step: steps.Request, turn: Turn) -> None:
        calls = [block for block in step.blocks if block.get("type") == "tool_use"]
        rate, self._called = self._bytes_per_token, [text(call.get("name")) for call in calls]
        for call, tool in zip(calls, self._called, strict=True):
            tokens = _CALL_TOKENS + prefix.json_size(call.get("input")) / rate
            turn.items.append(Item((parts.INPUTS, parts.TOOL, tool), tokens))
            if tool == tools.SKILL:
                self._skills.called(call)
        if reply := step.reply:
            turn.items.append(Item((parts.REPLIES, "", ""), size(reply) / rate))
        thoughts = [block for block in step.blocks if text(block.get("type")).endswith("thinking")]
        thinking = Item((parts.THINKING, "", ""), 0.0)
        for block in thoughts:
            sealed = len(text(block.get("signature") or block.get("data")))
            shown = size(text(block.get("thinking"))) / rate
            thinking.tokens += max(sealed / _SIGNATURE_CHARS_PER_TOKEN, shown)
        turn.items += [thinking] * bool(thoughts)
        output = step.counts["output"]
        # With no stop reason the count may be a placeholder, which is far below the text's size.
        counted = step.stop or (output or 0) > tokens_of(turn.items) / 2
        self._growth.add_response([*turn.items], output if counted and turn.items else None)
        if not counted:
            self._uncounted += turn.items
        turn.thinking = round(min(thinking.tokens, output or 0))

    def _settle(self, turn: Turn) -> None:
        """Size the items before this request, now that the size of its context is known."""
        prompts = [prompt for prompt in self._prompts if not prompt.mid_turn]
        turn.at_prompt, turn.said = bool(prompts), self._said
        # After an interrupted or refused call, the user may have left too.
        turn.after_work = turn.started - self._answered < counts.SHORT_TTL
        turn.after_esc, self._was_interrupted = self._was_interrupted, False
        turn.holdable = any(
            p.in_terminal and not (p.is_command or p.has_attachments) for p in prompts
        )
        turn.compaction = self._compaction if self.trace.prefixes else ""
        if self._compaction:
            self._settle_compaction(turn)
        if not self.trace.prefixes:
            self._measure_prefix(turn.context)
        if self._is_new_offer or not self.trace.prefixes or turn.context < self._prefix_tokens:
            self._lay_out_prefix(turn.context)
        turn.prefix = len(self.trace.prefixes) - 1
        body = max(turn.context - self._prefix_tokens, 0.0)
        is_new_turn = not self._called or bool(prompts)
        if unexplained := self._growth.settle(turn, body, new_turn=is_new_turn):
            self._items.append(Item(UNEXPLAINED, unexplained))
        turn.suspect = self._suspect(turn)
        self._prompts, self._compaction, self._is_new_offer = [], "", False

    def _settle_compaction(self, turn: Turn) -> None:
        # What the host puts back beside the summary is mostly not logged.
        self._add(parts.SUMMARIES, 0, open_ended=True)
        turn.folded, turn.has_words = (
            rows.is_fold(self._summary),
            bool(rows.marks_in(self._summary)),
        )
        if self._auto and not turn.folded:
            last = next((each for each in reversed(self.trace.turns) if each.context), turn)
            found = self._auto.time, self._auto.size or last.context, last.model, turn.has_words
            self.trace.auto_summaries.append(parts.AutoSummary(*found))
        for item in self._items if turn.folded else ():  # some come before the row that tells
            if item.account == parts.SUMMARIES:
                item.account = parts.DIGESTS

    def _suspect(self, turn: Turn) -> str:
        if tools.SEARCH in self._called:
            return requests.SEARCH
        if len(self._called) >= _MANY_CALLS:
            return requests.PARALLEL
        if self._is_new_offer:
            return requests.PREFIX_CHANGED
        return requests.EDITED if turn.thinking_kept < 1 else ""

    def _measure_prefix(self, context: int) -> None:
        """The first request is little but prefix, which gives the prefix's size in real tokens."""
        guess = self._growth.guess()
        self._opening, self._tokens_per_byte = max(context - guess, 0), 1 / self._bytes_per_token
        if self._offer and self._offer.whole:
            sent_bytes = self._offer.sizes.total() + guess * models.named("").bytes_per_token
            self._tokens_per_byte = min(context / sent_bytes, _MOST_TOKENS_PER_BYTE)

    def _lay_out_prefix(self, context: int) -> None:
        sizes = self._offer.sizes.items() if self._offer else ()
        pieces = {piece: byte_count * self._tokens_per_byte for piece, byte_count in sizes}
        rest = self._opening - sum(pieces.values())
        if rest > 0 and not (self._offer and self._offer.whole):
            pieces[parts.NOT_ITEMISED] = rest
        scale = min(context / (sum(pieces.values()) or 1), 1.0)
        laid_out = [Item((parts.PREFIX, *piece), n * scale) for piece, n in pieces.items()]
        self.trace.prefixes.append(laid_out)
        self._prefix_tokens = min(tokens_of(laid_out), context)
