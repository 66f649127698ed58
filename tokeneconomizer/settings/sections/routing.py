from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated, Literal

    from pydantic import Field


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
