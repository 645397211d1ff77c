"""The syntax of `expect`. Python's parser reads it; nothing is ever evaluated."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from math import isfinite
from typing import NoReturn

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.expectation import (
    ITEM_GROUPS,
    ArmGroup,
    Column,
    ColumnGroup,
    Contrast,
    Expectation,
    Group,
    Side,
)
from cotbench.core.item import column_key
from cotbench.measures.limits import statistic_limits

MAX_LENGTH = 1000
_FUNCTIONS = ("spread", "auroc", "gap", "relative_gap", "max", "correlation", "abs")
_BY_COLUMN = re.compile(r"""\[\s*([^\[\]=]+?)\s*==?\s*("[^"]*"|'[^']*'|[^\[\]]*?)\s*\]""")
_SIDES = ([ast.Lt], [ast.Gt])
_HELP = 'Write, for example, "cot > standard" or "short - long > -0.02".'


@dataclass(frozen=True)
class KnownNames:
    """What an expectation may refer to."""

    arms: Collection[str]
    measures: Collection[str]
    task_groups: Collection[str]
    default_measure: str
    grades: tuple[float, float] | None = None


def measurement(arms: list[str], measure: str) -> Expectation:
    """What is estimated where nothing is expected: the first arm, less the second of two."""
    left, *rest = (Contrast(((Column(arm, measure), 1),)) for arm in arms)
    right = tuple(rest) if len(rest) == 1 else ()
    return Expectation("difference", left, right, None, 0, " - ".join(arms[: 1 + len(right)]))


def parse_expectation(text: str, names: KnownNames) -> Expectation:
    return replace(_Parser(text, names).expectation(), grades=names.grades)


def grouping_columns(text: str) -> list[str]:
    return [_column_group(each).column for each in _BY_COLUMN.finditer(text[:MAX_LENGTH])]


def _column_group(written: re.Match[str]) -> ColumnGroup:
    quoted = written[2][:1] in ("'", '"') and written[2][0] == written[2][-1]
    return ColumnGroup(column_key(written[1]), written[2][1:-1] if quoted else written[2])


class _Parser:
    def __init__(self, text: str, names: KnownNames) -> None:
        self.text = " ".join(text.split())
        self.names = names
        # Python must see a name like `zero-shot` or `None` as one plain word.
        own = sorted({*names.arms, *names.task_groups} - set(_FUNCTIONS), key=len, reverse=True)
        self.words = {f"_{i}_": name for i, name in enumerate(own)}
        stand_in = {name: word for word, name in self.words.items()}
        pattern = rf"(?<![\w.])(?:{'|'.join(map(re.escape, own))})(?!\w|(?<=\d)\.\d)"
        self.groups: dict[str, ColumnGroup] = {}
        plain = _BY_COLUMN.sub(self.column_group, self.text)
        self.source = re.sub(pattern, lambda match: stand_in[match[0]], plain)

    def column_group(self, written: re.Match[str]) -> str:
        group = _column_group(written)
        word = next((w for w, g in self.groups.items() if g == group), f"_{len(self.words)}_")
        self.groups[word], self.words[word] = group, str(group)
        return f"[{word}]"

    def fail(self, problem: str) -> NoReturn:
        raise CotbenchError(f'cannot read the expectation "{self.text:.80}": {problem}')

    def written(self, node: ast.AST) -> str:
        return re.sub(
            r"\b_\d+_\b", lambda match: self.words.get(match[0], match[0]), ast.unparse(node)
        )

    def expectation(self) -> Expectation:
        if len(self.text) > MAX_LENGTH:
            self.fail(f"it is longer than the limit of {MAX_LENGTH} characters")
        try:
            tree = ast.parse(self.source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.fail(f"it is malformed. {_HELP}")
        if not isinstance(tree, ast.Compare) or list(map(type, tree.ops)) not in _SIDES:
            self.fail(f"it needs exactly one < or >. {_HELP}")
        side: Side = "<" if isinstance(tree.ops[0], ast.Lt) else ">"
        left, right = tree.left, tree.comparators[0]
        if self.number(left) is not None and self.number(right) is None:
            left, right, side = right, left, ">" if side == "<" else "<"
        if (bound := self.number(right)) is not None:
            return self.against_bound(left, side, bound)
        self.check_no_bound(left, side, right)
        (left, added), (right, bound) = self.without_offset(left), self.without_offset(right)
        rivals = [right]
        if self.called(right) == "max":
            if side != ">":
                self.fail('max goes to the right of ">"')
            rivals = self.arguments(right)
        first, others = self.contrast(left), tuple(map(self.contrast, rivals))
        if first in others:
            self.fail("it compares something with itself")
        statistic = self.written(ast.BinOp(left, ast.Sub(), right))
        return Expectation("difference", first, others, side, bound - added, statistic)

    def check_no_bound(self, left: ast.expr, side: Side, right: ast.expr) -> None:
        """An arm may be called 0 or 0.5."""
        name = self.written(right)
        if not re.fullmatch(r"-?\d*\.?\d+", name):
            return
        as_bound = replace(self.against_bound(left, side, float(name)), grades=self.names.grades)
        least, most = statistic_limits(as_bound)
        if least <= float(name) <= most:
            bound = f"{name}0" if "." in name else f"{name}.0"
            self.fail(
                f'{name} is an arm, and could be a bound too. Write "{bound}" for the bound, '
                f'or "{name}.{self.names.default_measure}" for the arm.'
            )

    def without_offset(self, node: ast.expr) -> tuple[ast.expr, float]:
        """As in `b > a - 0.02`."""
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            self.fail('it cannot multiply. Write a ratio, as in "b / a > 0.9".')
        match node:
            case ast.BinOp(rest, ast.Add() | ast.Sub() as sign, last) if by := self.number(last):
                return rest, by if isinstance(sign, ast.Add) else -by
        return node, 0

    def against_bound(self, node: ast.expr, side: Side, bound: float) -> Expectation:
        statistic = self.written(node)
        if self.called(node) == "abs":
            inner = self.against_bound(self.arguments(node, 1)[0], side, bound)
            if inner.form == "ratio" or inner.absolute:
                self.fail("abs takes a difference, as in abs(a - b) < 0.03")
            return replace(inner, absolute=True)
        if self.called(node) == "correlation":
            first, second = map(self.across_arms, self.arguments(node, 2))
            return Expectation("correlation", first, (second,), side, bound, statistic)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div):
            left, right = self.contrast(node.left), self.contrast(node.right)
            if isinstance(node.op, ast.Sub):
                return Expectation("difference", left, (right,), side, bound, statistic)
            if left.group != right.group:
                self.fail("both sides of a ratio must be over the same items")
            return Expectation("ratio", left, (right,), side, bound, statistic)
        return Expectation("difference", self.contrast(node), (), side, bound, statistic)

    def number(self, node: ast.expr) -> float | None:
        try:
            value = float(ast.unparse(node))
        except ValueError:
            return None
        return value if isfinite(value) else None

    def called(self, node: ast.expr) -> str | None:
        if not isinstance(node, ast.Call):
            return None
        if (name := self.written(node.func)) not in _FUNCTIONS:
            self.fail(unknown("function", name, _FUNCTIONS))
        return name

    def arguments(self, node: ast.expr, count: int | None = None) -> list[ast.expr]:
        assert isinstance(node, ast.Call)
        if node.keywords or not node.args or len(node.args) != (count or len(node.args)):
            self.fail(f"{self.written(node.func)} takes {count or 'one or more'} argument(s)")
        return node.args

    def contrast(self, node: ast.expr) -> Contrast:
        if isinstance(node, ast.Subscript) and not isinstance(node.value, ast.Subscript):
            groups = [*ITEM_GROUPS, *self.names.task_groups]
            return replace(self.contrast(node.value), group=self.group(node.slice, groups))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div):
            first, second = self.column(node.left), self.column(node.right)
            if isinstance(node.op, ast.Div):
                return Contrast(((first, 1),), per=second)
            return Contrast(((first, 1), (second, -1)))
        match self.called(node):
            case None:
                return Contrast(((self.column(node), 1),))
            case "gap" | "relative_gap" as name:
                first, second = map(self.column, self.arguments(node, 2))
                per = None if name == "gap" else second
                return Contrast(((first, 1), (second, -1)), "gap", per)
            case "spread" | "auroc" as scale:
                return Contrast(((self.column(self.arguments(node, 1)[0]), 1),), scale)
        self.fail(f"{self.written(node)} cannot stand there. {_HELP}")

    def column(self, node: ast.expr) -> Column:
        measure = self.names.default_measure
        if isinstance(node, ast.Attribute):
            measure = self.name(ast.Name(node.attr), "measure", self.names.measures)
            node = node.value
        return Column(self.name(node, "arm", self.names.arms), measure)

    def across_arms(self, node: ast.expr) -> Contrast:
        group = None
        if isinstance(node, ast.Subscript):
            group = self.group(node.slice, ITEM_GROUPS)
            node = node.value
        measure = self.name(node, "measure", self.names.measures)
        return Contrast(tuple((Column(arm, measure), 1) for arm in self.names.arms), group=group)

    def group(self, node: ast.expr, known: Collection[str]) -> Group:
        if isinstance(node, ast.Attribute):
            arm = self.name(node.value, "arm", self.names.arms)
            return ArmGroup(arm, self.name(ast.Name(node.attr), "group", ITEM_GROUPS))
        return self.groups.get(getattr(node, "id", "")) or self.name(node, "group", known)

    def name(self, node: ast.expr, kind: str, known: Collection[str]) -> str:
        if not isinstance(node, ast.Name):
            self.fail(f'"{self.written(node)}" is no {kind}. {_HELP}')
        if (name := self.written(node)) not in known:
            self.fail(unknown(kind, name, known))
        return name
