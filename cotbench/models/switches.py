"""The variables that turn thinking on or off in a chat template, on a server or locally."""

from cotbench.core.thinking import Thinking


def template_switches(thinking: Thinking) -> dict[str, object]:
    """Every known switch, as families name theirs differently and a template ignores the rest."""
    switches: dict[str, object] = dict.fromkeys(["enable_thinking", "thinking"], bool(thinking))
    if isinstance(thinking, str):
        switches["reasoning_effort"] = thinking
    return switches
