"""The sections of the settings file, each a plain class that is named like its table.

A hook never evaluates the annotations, so they may use `Annotated`, `Literal` and `Field`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated, Literal

    from pydantic import Field


class Agents:
    """What subagents cost."""

    defer_tools: Annotated[
        bool, Field(description="Let a subagent load Agent and Skill through ToolSearch.")
    ] = True
    stagger: Annotated[
        bool,
        Field(description="Hold agents of one type for a moment, to read the first one's cache."),
    ] = True
    cheap_explore: Annotated[
        bool, Field(description="In lean, run Explore on the next cheaper model.")
    ] = True


class Budget:
    """A warning, once a day, when the day's tokens cross a limit. Nothing is ever stopped."""

    daily_tokens: Annotated[
        int, Field(ge=0, description="The limit for one local day. 0 sets none.")
    ] = 0
    counts: Annotated[
        Literal["effective", "all"],
        Field(
            description="effective: weigh the tokens as te usage does. all: add up input, cache "
            "read, cache write and output as they are."
        ),
    ] = "effective"


class Cache:
    """The prompt cache."""

    keep_warm: Annotated[
        bool,
        Field(
            description="Read a five-minute cache shortly before it expires. This spends tokens "
            "while you are away."
        ),
    ] = True
    lifetime: Annotated[
        Literal["host", "5m", "1h"],
        Field(description="From the next session: see te tune. One set in Claude Code wins."),
    ] = "host"


class ColdCache:
    """A prompt that arrives after the prompt cache has expired."""

    warn: Annotated[
        bool, Field(description="Tell you when a large context is about to be written again.")
    ] = True
    hold: Annotated[
        bool,
        Field(
            description="Stop that prompt once, and offer to go on from a short handoff "
            "after /clear."
        ),
    ] = False
    min_tokens: Annotated[
        int, Field(ge=0, description="The smallest context that counts as large.")
    ] = 100_000


class Compression:
    """Shortening tool output before the model reads it."""

    enabled: Annotated[bool, Field(description="Compress the output of shell commands.")] = True
    beside_other_hooks: Annotated[
        bool,
        Field(
            description="Use the raw output even where another hook runs on the same tool: on a "
            "host with no mod, and behind the host's cut. This can undo that hook's redaction."
        ),
    ] = False
    failing_commands: Annotated[
        bool,
        Field(
            description="Also compress a failing command's output, and have the host read a long "
            "one to its end. Switching it on takes effect in the next session."
        ),
    ] = True


class Context:
    """Governing the context that every request carries."""

    profile: Annotated[
        Literal["lossless", "balanced", "lean"],
        Field(description="How far to go: see te tune. TE_PROFILE overrides it."),
    ] = "balanced"
    defer_tools: Annotated[
        bool, Field(description="Load the large tools that you rarely call through ToolSearch.")
    ] = True
    short_listings: Annotated[
        bool,
        Field(
            description="In balanced and lean, shorten the listing of skills and MCP servers that "
            "you do not use."
        ),
    ] = True
    skill_pointer: Annotated[
        bool, Field(description="Send a skill that is still in view as a pointer to it.")
    ] = True
    compact: Annotated[
        bool,
        Field(
            description="In balanced and lean, fold the conversation at a prompt, and have a very "
            "long turn summarised."
        ),
    ] = True
    compact_after: Annotated[
        int,
        Field(
            ge=0,
            description="Tokens of growth after which to fold, in place of the profile's "
            "threshold. 0 leaves it to the profile.",
        ),
    ] = 0
    carry_over: Annotated[
        bool,
        Field(
            description="In balanced and lean, follow a model's summary with all that you said, "
            "and let the model recall the rest."
        ),
    ] = True
    guide_summary: Annotated[
        bool, Field(description="In balanced and lean, tell the model what a summary must keep.")
    ] = True
    brief: Annotated[bool, Field(description="In lean, ask the model to work in fewer steps.")] = (
        True
    )
    low_effort: Annotated[
        bool, Field(description="In lean, work at one step below the default effort.")
    ] = True
    thin_numbers: Annotated[
        bool, Field(description="In lean, keep every tenth line number of a Read.")
    ] = True


class Facts:
    """Which commands work in a repository."""

    enabled: Annotated[
        bool, Field(description="Learn them, and tell the model at the start of a session.")
    ] = True


class Limits:
    """A subscription's 5-hour and weekly limits."""

    warn: Annotated[
        bool, Field(description="Tell you, once for each window, when your pace will not last.")
    ] = True


class Loops:
    """The model repeating a failure, or undoing its own edits."""

    enabled: Annotated[bool, Field(description="Tell the model once that it is in a loop.")] = True
    judge: Annotated[
        bool,
        Field(
            description="Let the local model judge unclear cases. It is sent the command and the "
            "end of its output."
        ),
    ] = False
    stop: Annotated[
        bool, Field(description="End the turn if the loop goes on after the model was told.")
    ] = False


class Prices:
    """Currency in reports. No price is built in."""

    file: Annotated[
        str,
        Field(
            description="Your prices: a TOML file, or LiteLLM's JSON file. A relative path "
            "starts at the settings file's folder. Default: prices.toml there, if it exists."
        ),
    ] = ""


class Routing:
    """Answering self-contained prompts with a local model."""

    mode: Annotated[
        Literal["off", "shadow", "soft", "hard"],
        Field(
            description="off: route nothing. shadow: decide and log only. soft: also answer a "
            "prompt that starts with local:. hard: answer every eligible prompt. "
            "TE_ENFORCE overrides it."
        ),
    ] = "soft"
    models: Annotated[
        list[str],
        Field(
            description='The models to try, in order. "auto" stands for up to three of the '
            "server's own chat models.",
            min_length=1,
        ),
    ] = ["auto"]  # noqa: RUF012
    server: Annotated[
        str,
        Field(
            description="The address of Ollama or of an OpenAI-compatible server, such as "
            '"http://127.0.0.1:8080/v1". If empty, OLLAMA_HOST, or else Ollama on this machine.'
        ),
    ] = ""
    api_key_variable: Annotated[
        str,
        Field(description="The name of the environment variable that holds the key of `server`."),
    ] = ""
    timeout_seconds: Annotated[
        float,
        Field(
            description="How long a prompt may wait for all the models together. The hook's own "
            "timeout caps it.",
            gt=0,
        ),
    ] = 25.0
    max_answer_tokens: Annotated[
        int,
        Field(description="A longer answer is cut off, and the prompt goes to Claude.", ge=16),
    ] = 600
    allow_cloud_models: Annotated[
        bool,
        Field(description="Use a model named in `models` even if Ollama runs it in a cloud."),
    ] = False
    allow_attachments: Annotated[
        bool,
        Field(description="Route prompts with attachments. The local model gets the text alone."),
    ] = False
    allow_headless: Annotated[
        bool,
        Field(description="Route in `claude -p`, where a script may take the answer for Claude's."),
    ] = False
    allow_other_front_ends: Annotated[
        bool,
        Field(description="Route in editors and the desktop app, which may hide the answer."),
    ] = False


class Web:
    """Web pages in tool output."""

    enabled: Annotated[
        bool,
        Field(
            description="Turn a public page's HTML from curl, wget or an MCP tool into Markdown "
            "of its main content. Needs compression.enabled too."
        ),
    ] = True


class Weights:
    """What each kind of token counts for in effective tokens, relative to one of input."""

    input: Annotated[float, Field(ge=0, le=1e6, description="Uncached input.")] = 1.0
    cache_read: Annotated[
        float,
        Field(
            ge=0,
            le=1e6,
            description="Input read from cache. Unless you set it, each model has its own: from "
            "0.025 to 0.1, and 0.1 for an unknown model. Your value holds for all models.",
            json_schema_extra={"if_unset": "by model"},
        ),
    ] = 0.1
    cache_write_5m: Annotated[
        float, Field(ge=0, le=1e6, description="Input written to the 5-minute cache.")
    ] = 1.25
    cache_write_1h: Annotated[
        float, Field(ge=0, le=1e6, description="Input written to the 1-hour cache.")
    ] = 2.0
    output: Annotated[float, Field(ge=0, le=1e6, description="Output, thinking included.")] = 5.0
    overhead: Annotated[
        float, Field(ge=0, le=1e6, description="Tokens of the plugin's own calls to a local model.")
    ] = 1.0
