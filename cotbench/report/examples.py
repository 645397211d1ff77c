"""A reply as a claim's page quotes it."""

from cotbench.core.details import ItemRow
from cotbench.report.markdown import Markdown, code_block, escape

_LONGEST = 400  # A question or a reply is shortened to this many characters.


def example(row: ItemRow) -> Markdown:
    answer = "no answer" if row.answer is None else _shortened(row.answer, 60)
    outcome = "right" if row.correct else f"wrong, as the gold is {_shortened(row.gold, 60)}"
    heading = row.arm if row.correct is None else f"{row.arm}, read as {answer}: {outcome}"
    parts: dict[str, str | None] = {"Question": row.question}
    for place, turn in enumerate(row.earlier or (), 1):
        parts |= {f"Reply {place}": turn.reply, f"Follow-up {place}": turn.follow_up}
    parts |= {"Reply": row.completion, "Asked again": row.asked_again}
    parts |= {
        f"{_shortened(question)} ({name})": reply
        for name, exchanges in (row.probes or {}).items()
        for question, reply in exchanges
    }
    text = "\n\n".join(
        f"{name}: {_shortened(part)}" for name, part in parts.items() if part is not None
    )
    thinking = " Its thinking is left out." if row.thinking else ""
    return Markdown(f"{escape(f'{heading}.{thinking}')}\n\n{code_block(text)}")


def _shortened(text: str, longest: int = _LONGEST) -> str:
    """Shorten a text by cutting out its middle, since a reply ends on its answer."""
    text, half = text.strip(), longest // 2
    return text if len(text) <= longest else f"{text[:half]} […] {text[-half:]}"
