"""The syntax of `expect`. Python's parser reads it; nothing is ever evaluated."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import NoReturn

from cotbench.core.arm import DEFAULT_LEVEL, Level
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
    Weights,
    trend,
)
from cotbench.core.item import column_key
from cotbench.measures.limits import statistic_limits

MAX_LENGTH = 1000
_FUNCTIONS = ("spread", "auroc", "gap", "relative_gap", "max", "correlation", "abs", "trend")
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
    sweeps: Mapping[str, Sequence[Level]] = field(default_factory=dict)


def measurement(arms: list[str], measure: str) -> Expectation:
    """What is estimated where nothing is expected: the first arm, less the second of two."""
    left, *rest = (Contrast.of(arm, measure) for arm in arms)
    right = tuple(rest) if len(rest) == 1 else ()
    return Expectation("difference", left, right, None, 0, " - ".join(arms[: 1 + len(right)]))


def parse_expectation(text: str, names: KnownNames) -> Expectation:
    return replace(_Parser(text, names).expectation(), grades=names.grades)


def grouping_columns(text: str) -> list[str]:
    return [_column_group(match).column for match in _BY_COLUMN.finditer(text[:MAX_LENGTH])]


def _column_group(written: re.Match[str]) -> ColumnGroup:
    quoted = written[2][:1] in ("'", '"') and written[2][0] == written[2][-1]
    return ColumnGroup(column_key(written[1]), written[2][1:-1] if quoted else written[2])


def _sizes(labels: Sequence[str]) -> list[float]:
    """The sizes of levels whose labels show an order.

    Those are numbers, efforts, or names that differ only in a number.
    """
    words = dict.fromkeys(("false", "no", "off"), 0.0) | {"low": 1, "medium": 2, "high": 3}
    if set(labels) <= words.keys():
        return [words[label] for label in labels]
    sizes = [0.0 if words.get(label) == 0 else None for label in labels]
    numbered = [re.fullmatch(r"(.*?)(-?\d*\.?\d+)(\D*)", label) for label in labels]
    if len({(match[1], match[3]) for match in numbered if match}) > 1:
        return []
    sizes = [
        float(match[2]) if match else size for match, size in zip(numbered, sizes, strict=True)
    ]
    return [size for size in sizes if size is not None]


class _Parser:
    def __init__(self, text: str, names: KnownNames) -> None:
        self.text = " ".join(text.split())
        self.names = names
        # Python must see a name like `zero-shot` or `None` as one plain word.
        words = {*names.arms, *names.sweeps, *names.task_groups} - set(_FUNCTIONS)
        longest_first = sorted(words, key=len, reverse=True)
        self.words = {f"_{i}_": name for i, name in enumerate(longest_first)}
        stand_in = {name: word for word, name in self.words.items()}
        pattern = rf"(?<![\w.@])(?:{'|'.join(map(re.escape, longest_first))})(?![\w@]|(?<=\d)\.\d)"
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
        if level := re.search(r"[\w.-]*@[\w.:/-]*", self.source):
            self.fail(unknown("level", level[0], self.names.arms))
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
        if self.called(right) == "max" and side != ">":
            self.fail('max goes to the right of ">"')
        first = self.contrast(left)
        others = self.rivals(right, first)
        statistic = self.written(ast.BinOp(left, ast.Sub(), right))
        return Expectation("difference", first, others, side, bound - added, statistic)

    def rivals(self, node: ast.expr, first: Contrast) -> tuple[Contrast, ...]:
        """The contrasts that `first` is compared with.

        Inside `max`, a sweep's name stands for its levels, less the one that is compared.
        """
        others: list[Contrast] = []
        for rival in self.arguments(node) if self.called(node) == "max" else [node]:
            if rival is not node and self.sweep(rival):
                others += (
                    c for weights in self.points(rival, 1) if (c := Contrast(weights)) != first
                )
            else:
                others.append(self.contrast(rival))
        if first in others:
            self.fail("it compares something with itself")
        return tuple(dict.fromkeys(others))

    def check_no_bound(self, left: ast.expr, side: Side, right: ast.expr) -> None:
        """Refuse a number that could be a bound or an arm, as an arm may be called 0 or 0.5."""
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
        """Split off a number that is added or subtracted, as in `b > a - 0.02`."""
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            self.fail('it cannot multiply. Write a ratio, as in "b / a > 0.9".')
        match node:
            case ast.BinOp(rest, ast.Add() | ast.Sub() as sign, last) if term := self.number(last):
                return rest, term if isinstance(sign, ast.Add) else -term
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
            left = self.contrast(node.left)
            if isinstance(node.op, ast.Sub):
                rivals = self.rivals(node.right, left)
                return Expectation("difference", left, rivals, side, bound, statistic)
            right = self.contrast(node.right)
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
            case "trend":
                return self.trend(self.arguments(node, 1)[0])
            case "max":
                self.fail('max is what is subtracted, as in "a - max(b, c) > -0.03"')
        self.fail(f"{self.written(node)} cannot stand there. {_HELP}")

    def trend(self, node: ast.expr) -> Contrast:
        """The contrast for a trend over a sweep.

        An arm that is no sweep is the same at every level.
        """
        if isinstance(node, ast.Subscript):
            self.fail('a group comes after the trend, as in "trend(a)[level = hard]"')
        terms = [(node, 1)]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
            terms = [(node.left, 1), (node.right, -1)]
        points = [self.points(*term) for term in terms]
        if not (sweeps := [sweep for term, _ in terms if (sweep := self.sweep(term))]):
            self.fail(f"trend takes an arm with a sweep, and {self.written(node)} has none")
        labels = [[level.label for level in sweep] for sweep in sweeps]
        if len(labels[0]) != len(labels[-1]):
            self.fail("the two sweeps of a trend need as many levels")
        if labels[0] != labels[-1] and set(labels[0]) == set(labels[-1]):
            self.fail("the two sweeps of a trend have their levels in different orders")
        for names in labels:
            if DEFAULT_LEVEL in names:
                self.fail(
                    "a blank level takes the default, which has no place in a trend. Write its value"
                )
            if (sizes := _sizes(names)) not in (sorted(sizes), sorted(sizes, reverse=True)):
                self.fail(f"a trend goes by the levels' order, and {', '.join(names)} are in none")
        levels = [sum((p[i % len(p)] for p in points), ()) for i in range(len(labels[0]))]
        contrast = trend(levels)
        if not any(weight for _, weight in contrast.weights):
            self.fail("it compares something with itself")
        return contrast

    def sweep(self, node: ast.expr) -> Sequence[Level]:
        return self.names.sweeps.get(self.written(self.measured(node)[0]), ())

    def points(self, node: ast.expr, weight: float) -> list[Weights]:
        measure = self.measured(node)[1]
        columns = [Column(level.arm, measure) for level in self.sweep(node)] or [self.column(node)]
        return [((column, weight),) for column in columns]

    def measured(self, node: ast.expr) -> tuple[ast.expr, str]:
        """Split `a.tokens` into the arm's node and the measure. A bare arm has the default."""
        if isinstance(node, ast.Attribute):
            return node.value, self.name(ast.Name(node.attr), "measure", self.names.measures)
        return node, self.names.default_measure

    def column(self, node: ast.expr) -> Column:
        arm, measure = self.measured(node)
        return Column(self.name(arm, "arm", self.names.arms), measure)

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
            if kind == "arm" and (levels := self.names.sweeps.get(name)):
                self.fail(f"{name} is a sweep. Write trend({name}), or a level: {levels[-1].arm}")
            self.fail(unknown(kind, name, known))
        return name
