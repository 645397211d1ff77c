"""Users' templates: the part of Jinja that lays text out, and none that runs code."""

import re
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, wraps
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta, nodes
from jinja2 import Template as Compiled
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.item import Question, column_key, option_letters

MAX_PROMPT = 4_000_000  # characters
# This limits a filter's arguments, as a filter can multiply a text's length by them.
_LARGEST_ARGUMENT = 100
# Filling a template may handle this many characters, of which a loop's round takes the second.
_MOST_WORK, _WORK_OF_A_ROUND = 10 * MAX_PROMPT, 1000
_work = threading.local()
_RAW = re.compile(r"\{% raw %\}(.*?)\{% endraw %\}", re.S)
_OWN_NAMES = ("question", "choices", "options")
_FILTERS = (
    *("capitalize", "default", "escape", "first", "float", "indent", "int", "join", "last"),
    *("length", "list", "lower", "replace", "round", "string", "title", "tojson", "trim"),
    *("truncate", "upper"),
)
_ALLOWED = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.List, nodes.Tuple),
    *(nodes.If, nodes.For, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.Test),
    *(nodes.And, nodes.Or, nodes.Not, nodes.Add, nodes.Sub, nodes.Neg, nodes.Concat),
    *(nodes.Getattr, nodes.Getitem, nodes.Slice, nodes.Filter, nodes.Keyword),
)


class WrongTemplateError(CotbenchError):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(f"the template is wrong: {problem}")
        self.line = line  # It is counted within the template.


class _Options(tuple[str, ...]):
    def __str__(self) -> str:
        lettered = zip(option_letters(self), self, strict=False)
        return " ".join(f"({letter}) {text}" for letter, text in lettered)


class _Lines(tuple[str, ...]):
    def __str__(self) -> str:
        return "\n".join(self)


def _bounded(text: Any) -> Any:
    if isinstance(text, str) and len(text) > MAX_PROMPT:
        raise CotbenchError(f"a template gives more than the limit of {MAX_PROMPT:,} characters")
    return text


def _spend(work: int) -> None:
    _work.done = getattr(_work, "done", 0) + work
    if _work.done > _MOST_WORK:
        raise CotbenchError("a template's loops and filters take more work than the limit")


def _rounds(entries: Iterable[Any], size: int) -> Iterator[Any]:
    for entry in entries:
        _spend(max(size, _WORK_OF_A_ROUND))
        yield entry


def _environment() -> ImmutableSandboxedEnvironment:
    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, keep_trailing_newline=True, optimized=False
    )

    def limited(function: Any) -> Any:
        def counted(*given: Any, **named: Any) -> Any:
            result = _bounded(function(*given, **named))
            _spend(sum(len(part) for part in (*given, result) if isinstance(part, str | list)))
            return result

        return wraps(function)(counted)

    environment.globals.clear()
    environment.filters = {name: limited(environment.filters[name]) for name in _FILTERS}
    environment.filters["rounds"] = _rounds
    return environment


_ENVIRONMENT = _environment()


def _problems(node: nodes.Node) -> Iterator[str]:
    if isinstance(node, nodes.Call):
        yield "it calls a function. Use a filter, as in {{ question | upper }}"
    elif not isinstance(node, _ALLOWED):
        yield f"{type(node).__name__.lower()} is not allowed. It can use columns, if, for and filters"
    elif isinstance(node, nodes.Name) and node.name == "self":
        yield '"self" is not allowed'
    elif isinstance(node, nodes.Getattr) and getattr(node.node, "name", "") != "loop":
        yield f'".{node.attr}" is not allowed. Name a column, as in {{{{ context }}}}'
    elif isinstance(node, nodes.Getitem) and isinstance(getattr(node.arg, "value", 0), str):
        yield "a text cannot be an index. Name a column, as in {{ context }}"
    elif isinstance(node, nodes.For) and (node.find(nodes.For) or node.recursive):
        yield "loops cannot be nested"
    elif isinstance(node, nodes.Filter):
        if node.name not in _FILTERS:
            yield unknown("filter", node.name, _FILTERS)
        for argument in [*node.args, *(keyword.value for keyword in node.kwargs)]:
            value = argument.value if isinstance(argument, nodes.Const) else None
            size = len(value) if isinstance(value, str) else value
            small = size is not None and size <= _LARGEST_ARGUMENT
            if not small and node.name not in ("default", "truncate"):
                yield f"{node.name} takes constants of up to {_LARGEST_ARGUMENT} (characters)"


@lru_cache(256)
def _parsed(source: str) -> tuple[nodes.Template, Compiled]:
    try:
        tree = _ENVIRONMENT.parse(source)
        for node in tree.find_all(nodes.Node):
            for problem in _problems(node):
                raise WrongTemplateError(problem, node.lineno or 1)
        for loop in tree.find_all(nodes.For):
            size = nodes.Const(len(source))
            loop.iter = nodes.Filter(
                loop.iter, "rounds", [size], [], None, None, lineno=loop.lineno
            )
        _work.done = 0  # Jinja applies filters to constants as it compiles.
        tree.set_environment(_ENVIRONMENT)
        return tree, _ENVIRONMENT.from_string(tree)
    except TemplateSyntaxError as error:
        raise WrongTemplateError(str(error.message), error.lineno) from None
    except (RecursionError, SyntaxError):
        raise WrongTemplateError("it is nested too deeply", 1) from None


@lru_cache(256)
def variables(source: str) -> dict[str, int]:
    """The variables of a template, each with the line that first names it."""
    tree = _parsed(source)[0]
    names = meta.find_undeclared_variables(tree)
    uses = [node for node in tree.find_all(nodes.Name) if node.name in names]
    return {node.name: node.lineno for node in reversed(uses)}


def is_column(variable: str) -> bool:
    return variable not in _OWN_NAMES


def opening_words(source: str) -> str:
    """The text that every prompt from a template starts with, to the end of that line."""
    return re.split(r"\{[{%#]|\n", source.lstrip())[0].rstrip()


def render(source: str, question: Question) -> str:
    text = _render(source, question)
    if not question.remark:
        return text
    place = _after_the_options(source, question, text)
    return f"{text[:place]}\n{question.remark}{text[place:]}"


def without_raw_blocks(text: str) -> str:
    return _RAW.sub("", text)


def placeholder_in(text: str) -> str | None:
    """The first sign that a text is a template. Braces that are meant as text stand in a raw block."""
    found = re.search(r"\{\{\s*\w+[^{}]{0,80}\}\}|\{%\s*(?:if|for)\b", without_raw_blocks(text))
    return found[0] if found else None


def as_typed(text: str) -> str:
    return _RAW.sub(r"\1", text)


def filled(text: str, question: Question) -> str:
    """Fill in a text that may or may not be a template."""
    return _render(text, question) if placeholder_in(text) else as_typed(text)


def shows(source: str, question: Question, part: str) -> bool:
    """Whether a template shows the question, the options or the passage.

    It may show the part as it stands, or through a filter.
    """
    marked = _with_end_marks(question)[part]
    texts = {
        "question": [question.stem],
        "options": question.choices,
        "passage": [question.passage],
    }
    text = _render(source, question)
    return all(piece in text for piece in texts[part]) or _render(source, marked) != text


def _with_end_marks(question: Question) -> dict[str, Question]:
    """For each part, the question with a mark at that part's end, to show where it is put."""
    columns = tuple(
        (name, f"{cell}\0" if cell == question.passage else cell) for name, cell in question.columns
    )
    return {
        "options": replace(question, choices=tuple(f"{choice}\0" for choice in question.choices)),
        "question": replace(question, stem=f"{question.stem}\0"),
        "passage": replace(question, columns=columns),
    }


def _after_the_options(source: str, question: Question, text: str) -> int:
    """Find where the options end in a rendered text, or else where the question does.

    However the template lays them out, the text that follows them stays the same when they are
    marked.
    """
    if question.choices and (listed := str(_Options(question.choices))) in text:
        return text.rindex(listed) + len(listed)
    for marked in _with_end_marks(question).values():
        if (other := _render(source, marked)) != text:
            from_the_end = enumerate(zip(reversed(text), reversed(other), strict=False))
            end = len(text) - next((i for i, (a, b) in from_the_end if a != b), 0)
            closing = re.match(r"[^\n]*(?=\n)|[^\w\s]*", text[end:])
            return end + (closing.end() if closing else 0)
    return len(text)


def _render(source: str, question: Question) -> str:
    cells = {
        column_key(name): cell if isinstance(cell, str) else _Lines(cell)
        for name, cell in question.columns
    }
    options = _Options(question.choices)
    values: dict[str, Any] = {"question": question.stem, "choices": options, "options": options}
    for name in filter(is_column, variables(source)):
        if column_key(name) not in cells:
            raise CotbenchError(f'the template names "{name}", which "{question.stem:.40}" lacks')
        values[name] = cells[column_key(name)]
    text, _work.done = "", 0
    try:
        for piece in _parsed(source)[1].generate(values):
            text += piece
            _bounded(text)
    except CotbenchError:
        raise
    except Exception as error:  # A template can raise anything that an expression can.
        raise CotbenchError(f'the template fails on "{question.stem:.40}": {error}') from None
    return text
