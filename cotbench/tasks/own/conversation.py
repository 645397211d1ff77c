"""A cell that holds a conversation."""

from typing import Any, NamedTuple

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Turns
from cotbench.tasks.own.cells import unflattened

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
# OpenAI's evals write the turns of an example as system turns with these names.
_NAMED = {"example_user": "user", "example_assistant": "assistant"}


class Conversation(NamedTuple):
    earlier: Turns
    asked: str  # This is the last turn of the user.
    reply: str  # This is a last turn of the assistant, which no model is shown.


def is_conversation(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and isinstance(cell[0], dict) and "role" in cell[0]


def read_conversation(cell: Any, column: str) -> Conversation:
    """Read a list of turns, or that list as JSON. Any other text is one turn of the user."""
    if not is_conversation(listed := unflattened(cell) if isinstance(cell, str) else cell):
        if not (isinstance(cell, str) and cell.strip()):
            raise CotbenchError(f'"{column}" must hold a list of turns with `role` and `content`')
        return Conversation((), cell.strip(), "")
    turns = [_turn(turn, number) for number, turn in enumerate(listed, 1)]
    reply = turns.pop()[1] if turns[-1][0] == "assistant" else None
    # An eval's whole prompt may be one system turn.
    if not (turns and turns[-1][1] and (turns[-1][0] == "user" or reply is None)):
        raise CotbenchError(f'"{column}" has no turn of the user to reply to')
    return Conversation(tuple(turns[:-1]), turns[-1][1], reply or "")


def _turn(turn: Any, number: int) -> tuple[str, str]:
    fields = turn if isinstance(turn, dict) else {}
    role = _NAMED.get(str(fields.get("name"))) or _ROLES.get(
        str(fields.get("role")).strip().lower()
    )
    if not role or fields.get("tool_calls") or fields.get("function_call"):
        raise CotbenchError(
            f"turn {number} is no text of the system, the user or the assistant. Tools are not supported"
        )
    content = fields.get("content")
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise CotbenchError(f"turn {number} has content that is no text")
    return role, "\n".join(map(str, texts)).strip()
