"""How each kind of model wants its prompt, and which of its tokens source must not spell."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ctxmode.context.formats.chat import compact_json
from ctxmode.protocol.request import Format

# These are the tokenizers' added tokens. `<|...|>` also covers most other models'.
_QWEN_TOKENS = r"\|\w+\||/?(?:tool_call|tool_response|think)"
_STARCODER2_TOKENS = (
    r"\|endoftext\||fim_(?:prefix|middle|suffix|pad)|repo_name|file_sep|empty_output"
    r"|issue_(?:start|comment|closed)|jupyter_(?:start|text|code|output|script)"
    r"|code_to_intermediate|intermediate_to_code|pr(?:_\w+)?|NAME|EMAIL|KEY|PASSWORD"
)


class Passage(NamedTuple):
    """An item, which passes for a file."""

    filename: str
    text: str


class Prompt(NamedTuple):
    """The parts of a prompt, all escaped already."""

    repository: str
    passages: Sequence[Passage]
    filename: str
    prefix: str
    suffix: str


class Template(NamedTuple):
    """How one kind of model wants its prompt."""

    render: Callable[[Prompt], str]
    passage: Callable[[Passage], str]
    token_starts: re.Pattern[str]
    density: float = 1

    def escape(self, text: str) -> str:
        """Marks special tokens visibly, since a model might copy an invisible mark."""
        return self.token_starts.sub(r"<\\", text)


def _infill(prompt: Prompt) -> str:
    extra = list(map(_infill_extra, prompt.passages))
    return compact_json(
        {"input_extra": extra, "input_prefix": prompt.prefix, "input_suffix": prompt.suffix}
    )


def _infill_extra(passage: Passage) -> dict[str, str]:
    return {"filename": passage.filename, "text": f"{passage.text}\n"}


def _qwen(prompt: Prompt) -> str:
    files = "".join(map(_qwen_file, prompt.passages))
    return (
        f"<|repo_name|>{prompt.repository}\n{files}<|file_sep|>{prompt.filename}\n"
        f"<|fim_prefix|>{prompt.prefix}<|fim_suffix|>{prompt.suffix}<|fim_middle|>"
    )


def _qwen_file(passage: Passage) -> str:
    return f"<|file_sep|>{passage.filename}\n{passage.text}\n"


def _starcoder2(prompt: Prompt) -> str:
    files = "".join(map(_starcoder2_file, prompt.passages))
    return (
        f"<repo_name>{prompt.repository}{files}<file_sep><fim_prefix>{prompt.filename}\n"
        f"{prompt.prefix}<fim_suffix>{prompt.suffix}<fim_middle>"
    )


def _starcoder2_file(passage: Passage) -> str:
    return f"<file_sep>{passage.filename}\n{passage.text}\n"


def _starts_of(*tokens: str) -> re.Pattern[str]:
    return re.compile(f"<(?=(?:{'|'.join(tokens)})>)")


TEMPLATES: dict[Format, Template] = {
    "infill": Template(
        _infill,
        lambda passage: compact_json(_infill_extra(passage)),
        _starts_of(_QWEN_TOKENS, _STARCODER2_TOKENS),
        density=0.85,
    ),
    "fim-qwen": Template(_qwen, _qwen_file, _starts_of(_QWEN_TOKENS)),
    "fim-starcoder2": Template(_starcoder2, _starcoder2_file, _starts_of(_STARCODER2_TOKENS)),
}
