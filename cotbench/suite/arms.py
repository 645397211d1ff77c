"""A suite's arms, with their texts read and checked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from cotbench.core.errors import CotbenchError, UnmeasurableError, unknown
from cotbench.core.item import Item, column_key
from cotbench.core.reply import Exemplar
from cotbench.files.yamlfile import Location, Text, YamlFile
from cotbench.methods import METHODS
from cotbench.methods.interventions import INTERVENTIONS, Applied
from cotbench.prompting.library import ExemplarLibrary
from cotbench.prompting.templates import (
    WrongTemplateError,
    filled,
    is_column,
    placeholder_in,
    render,
    shows,
    variables,
    without_raw_blocks,
)
from cotbench.stats.verdict import ENOUGH_DRAWS
from cotbench.suite.case import Arm
from cotbench.suite.options import Expansion
from cotbench.suite.prose import (
    Written,
    check_escapes,
    read_prose,
    without_placeholders,
)
from cotbench.suite.schema import ArmSpec, SuiteSpec, TaskSpec, Wordings
from cotbench.suite.sweeps import Levels, check_levels_differ
from cotbench.tasks.own.rows import MissingColumnError
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.task import Task

_GOLD = ("answer", "gold", "rationale", "target")


def _asks_again(arms: Sequence[Arm]) -> bool | None:
    """Whether the arms ask again for a missing answer, or None to leave it to each method.

    All arms do or none does, and nothing is added to a user's own prompt.
    """
    if any(arm.has_own_prompt for arm in arms):
        return False
    return any(arm.method.asks_again for arm in arms) or None


def _checked(template: Written) -> Written:
    try:
        if not variables(template.text):
            raise WrongTemplateError("it shows nothing of an item. Add {{ question }}", 1)
        if dropped := re.search(r"\{#[^\s-].{0,20}", without_raw_blocks(template.text)):
            advice = "Put it between {% raw %} and {% endraw %}, or a space after {#"
            raise WrongTemplateError(f'"{dropped[0]}" would be dropped as a comment. {advice}', 1)
    except WrongTemplateError as error:
        raise template.error(error, error.line) from None
    return template


class Arms:
    def __init__(
        self, file: YamlFile, suite: SuiteSpec, levels: Levels, options: Expansion
    ) -> None:
        self._file, self._reach = file, options.reach(file.path)
        self._templates: list[tuple[str, Written]] = []  # Each template comes with its arm's name.
        self._systems: list[Written] = []  # These are the system prompts that name columns.
        check_escapes(file, ("stop",), suite.stop)
        arms = [self._arm(name, suite, options) for name in suite.arms]
        again = _asks_again(arms)
        self.arms = tuple(
            replace(arm, asks_again=again, level=levels.get(arm.name)) for arm in arms
        )
        check_levels_differ(file, self.arms)
        for arm in self.arms:
            self._check_drawing(arm, suite, options)

    def _arm(self, name: str, suite: SuiteSpec, options: Expansion) -> Arm:
        file, spec, here = self._file, suite.arms[name], ("arms", name)
        file.check_names((*here, "method"), "method", [spec.method], METHODS)
        method, written = METHODS[spec.method], file.data["arms"][name]
        given = {
            key: value for key, value in written.items() if key in method.settings.model_fields
        }
        known = [*ArmSpec.model_fields, *method.settings.model_fields]
        for key in spec.model_extra or {}:
            if key in INTERVENTIONS and key not in known:
                raise file.error((*here, key), f"write it as `intervention: {{{key}: ...}}`")
            file.check_names((*here, key), "key", [key], known)
            file.check_whole((*here, key))
        applied = self._intervention((*here, "intervention"), spec.intervention)
        for key, model in {"model": spec.model, "intervention": applied and applied.model}.items():
            if model and options.arm_models is not None and model not in options.arm_models:
                raise file.error(
                    (*here, key),
                    f"{unknown('model', model, options.arm_models)} An arm takes a built-in "
                    "local model's alias, a name in --models-file, or one given as --model.",
                )
        texts = self._texts(name, spec)
        place = file.place((*here, "trigger"))

        def as_trigger(text: str) -> str:
            return without_placeholders("trigger", Written(text, place.path, place.line, False))

        trigger = method.settings.model_fields.get("trigger")
        if trigger and trigger.annotation is str and isinstance(given.get("trigger"), list):
            pool = file.validate(list[str], given["trigger"], (*here, "trigger")) or [""]
            for index in range(len(pool)):
                file.check_whole((*here, "trigger", index))
            texts["trigger"] = tuple(map(as_trigger, pool))
            given["trigger"] = texts["trigger"][0]
        elif isinstance(given.get("trigger"), str):
            given["trigger"] = as_trigger(given["trigger"])
        if re.search(r"[/\\]", str(given.get("prompt_from"))):
            raise file.error((*here, "prompt_from"), "prompt_from takes a task's name, and no path")
        check_escapes(file, (*here, "stop"), spec.stop)
        stop = suite.stop if spec.stop is None else spec.stop
        return Arm(
            name,
            spec,
            method,
            file.validate(method.settings, given, here),
            spec.max_tokens or options.max_tokens,
            suite.max_tokens,
            None if stop is None else tuple(stop),
            texts,
            applied,
        )

    def _intervention(self, here: Location, written: object) -> Applied | None:
        file = self._file
        if written is None:
            return None
        named = {written: None} if isinstance(written, str) else written
        if not isinstance(named, dict) or len(named) != 1:
            problem = "an arm has one intervention, as in `filler` or `{cut_rationale: 0.5}`"
            cut_short = isinstance(named, dict) and None in named.values()
            raise file.error(here, problem + ". Put text that has a comma in quotes." * cut_short)
        ((name, setting),) = named.items()
        file.check_names(here, "intervention", [name], INTERVENTIONS)
        kind = INTERVENTIONS[name]
        if setting is None and kind.needs_setting:
            raise file.error(here, f"{name} needs a setting, as in {{{name}: ...}}")
        if kind.target.takes_prose:
            setting = list(self._turns((*here, name), setting))
        if kind.target.reads_file and isinstance(setting, dict) and "file" in setting:
            given = file.validate(Text, setting["file"], location := (*here, name, "file"))
            with file.at(*location):
                self._reach.check(path := file.place(location).path.parent / given, given)
                setting = setting | {"file": kind.target.reads_file(path)}
        if setting is not None and kind.setting is None:
            raise file.error(here, f"{name} takes no setting")
        return Applied(
            name, () if setting is None else (file.validate(kind.setting, setting, (*here, name)),)
        )

    def _turns(self, here: Location, written: object) -> Iterator[str]:
        for index, given in enumerate(self._file.validate(Wordings, written, here)):
            turn = read_prose(
                self._file,
                (*here, index) if isinstance(written, list) else here,
                given,
                self._reach,
            )
            yield without_placeholders(str(here[-1]), turn)

    def _check_drawing(self, arm: Arm, suite: SuiteSpec, options: Expansion) -> None:
        file, here, per_draw = self._file, ("arms", arm.name), arm.method.per_draw
        pooled = next((key for key, pool in arm.texts.items() if len(pool) > 1), None)
        if pooled and not suite.draws:
            problem = "a list is a pool of wordings. Add `draws: each` to the suite."
            raise file.error((*here, pooled), problem)
        if per_draw == "a selection" and suite.draws == "each":
            problem = f"{arm.spec.method} would select again for each item. Write `draws: {ENOUGH_DRAWS}`."
            raise file.error(("draws",), problem)
        takes_shots = per_draw == "a run" or arm.shown or hasattr(arm.settings, "shots")
        if arm.spec.shots and not takes_shots:
            raise file.error((*here, "shots"), f"{arm.spec.method} takes no exemplars from a pool")
        arm_model = (options.arm_models or {}).get(arm.spec.model or "")
        if suite.stop_early and arm_model and arm_model.is_local:
            problem = f"{arm.name} has its own local model, which each look would load again"
            raise file.error(("stop_early",), f"this suite cannot stop early: {problem}")

    def _texts(self, name: str, spec: ArmSpec) -> dict[str, tuple[str, ...]]:
        pools = {"system": spec.system, "template": spec.template}
        pools["prefill"] = None if spec.prefill is None else [spec.prefill]
        texts: dict[str, tuple[str, ...]] = {}
        for key, pool in pools.items():
            listed = isinstance(self._file.data["arms"][name].get(key), list)
            for index, given in enumerate(pool or []):
                location = ("arms", name, key, index) if listed else ("arms", name, key)
                written = read_prose(self._file, location, given, self._reach)
                if key == "template":
                    self._templates.append((name, _checked(written)))
                elif key == "system" and placeholder_in(written.text):
                    self._systems.append(_checked(written))
                text = without_placeholders(key, written) if key == "prefill" else written.text
                texts[key] = (*texts.get(key, ()), text)
        return texts

    def _named_columns(self) -> Iterator[tuple[str, Written, int]]:
        for template in [*(template for _, template in self._templates), *self._systems]:
            for name, line in variables(template.text).items():
                if is_column(name):
                    yield name, template, line

    def columns(self, task: TaskSpec) -> list[str]:
        """The further columns that the templates show of a task."""
        for name, template, line in self._named_columns():
            try:
                if isinstance(task, OwnTaskSpec):
                    task.column_for(name)
                elif column_key(name) in _GOLD:
                    raise CotbenchError(f'"{name}" is the gold, which no prompt may show')
                else:
                    raise CotbenchError(
                        f"{task.name}: {unknown('column', name, ['question', 'choices'])}"
                    )
            except CotbenchError as error:
                raise template.error(error, line) from None
        return sorted({column_key(name) for name, _, _ in self._named_columns()})

    def blame(self, error: MissingColumnError) -> CotbenchError | None:
        """Place a missing column's error at the template that names it, if one does."""
        hint = " No prompt may show the gold." if error.column in _GOLD else ""
        uses = (named for named in self._named_columns() if column_key(named[0]) == error.column)
        return next(
            (template.error(error.problem + hint, line) for _, template, line in uses), None
        )

    def check_on(self, task: Task, sample: Sequence[Item], library: ExemplarLibrary) -> None:
        """Check that the exemplars exist, and that the templates work on them and some items."""
        shown: dict[str, Sequence[Exemplar]] = {}
        for arm, (prompt, borrowed) in ((arm, arm.shown) for arm in self.arms if arm.shown):
            shots = arm.spec.shots
            if not borrowed and library.uses_rationales(prompt, task):
                continue
            with self._file.at("arms", arm.name, "prompt_from" if borrowed else "prompt"):
                names = [borrowed] if borrowed else task.names
                try:
                    shown[arm.name] = exemplars = library.find(prompt, *names)
                except UnmeasurableError:  # Its case will say so, and the other suites still run.
                    continue
            if shots and shots > len(exemplars) and not library.stands_for_a_pool(prompt, *names):
                problem = (
                    f"shots is {shots}, and {prompt} has {len(exemplars)} exemplars for {task.name}"
                )
                raise self._file.error(("arms", arm.name, "shots"), problem)
        for system, item in product(self._systems, sample):
            try:
                filled(system.text, item.question)
            except CotbenchError as error:
                raise system.error(error) from None
        for name, template in self._templates:
            questions = [item.question for item in sample] + [
                exemplar.asked for exemplar in shown.get(name, ())
            ]
            try:
                for question in questions:
                    render(template.text, question)
            except CotbenchError as error:
                raise template.error(error) from None
            for part, variable in _hidden_parts(template.text, task, sample):
                if (meant := f"{{# without the {part} #}}") not in template.text:
                    raise template.error(
                        f"it does not show the {part}. Add {{{{ {variable} }}}}, or {meant} if that is meant."
                    )


def _hidden_parts(template: str, task: Task, sample: Sequence[Item]) -> Iterator[tuple[str, str]]:
    """Yield each part of an item that a template omits, with the variable that shows it.

    Without items to try it on, a template is taken to show what it names.
    """
    parts = [
        ("question", ["question"], True),
        ("options", ["choices", "options"], task.has_choices),
        ("passage", ["context"], task.has_passage),
    ]
    for part, names, exists in parts:
        unnamed = exists and variables(template).keys().isdisjoint(names)
        if any(not shows(template, item.question, part) for item in sample) if sample else unnamed:
            yield part, names[0]
