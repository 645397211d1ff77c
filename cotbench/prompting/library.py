"""Finding a prompt's exemplars: the fixed ones, or the pool to draw from."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.item import Item
from cotbench.core.reply import Exemplar
from cotbench.files.text import shipped
from cotbench.prompting.draws import Pool
from cotbench.prompting.exemplars import Prompts, read_exemplars
from cotbench.prompting.styles import STYLES, restyled
from cotbench.tasks.catalogue import builtin_task
from cotbench.tasks.pools import builtin_pool
from cotbench.tasks.sampling import items_for_a_run
from cotbench.tasks.task import Task

_WORKED_PROMPTS = ("cot", "standard", *STYLES)


class ExemplarLibrary:
    """Looks through folders in order. The first file that has the prompt wins."""

    def __init__(
        self,
        folders: Sequence[Path],
        files: dict[Path, Prompts] | None = None,
        data_dir: Path | None = None,
    ) -> None:
        self._folders = folders
        self._files = {} if files is None else files
        self.data_dir = data_dir
        self._pools: dict[object, Pool] = {}
        self._lock = threading.Lock()

    def find(self, prompt: str, *tasks: str) -> tuple[Exemplar, ...]:
        """Find a prompt's exemplars, from the first of `tasks` that has a file in a folder."""
        written = self._prompts_in_files(*tasks)
        if prompt in written:
            return written[prompt]
        if prompt in STYLES and "cot" in written:
            return restyled(prompt, written["cot"])
        if written:
            raise CotbenchError(f"{tasks[0]}: {unknown('prompt', prompt, [*written, *STYLES])}")
        raise CotbenchError(
            f'"{tasks[0]}" has no exemplars. Write prompts/{tasks[0]}.yaml, name a rationale under '
            "`columns:`, or borrow a built-in task's with `prompt_from: TASK`."
        )

    def files_of(self, *tasks: str) -> list[Path]:
        """The tasks' exemplar files, in order of precedence."""
        names = [task + suffix for task in tasks for suffix in (".yaml", ".yml")]
        return [path for f in self._folders for name in names if (path := f / name).is_file()]

    def _prompts_in_files(self, *tasks: str) -> Prompts:
        prompts: Prompts = {}
        for path in self.files_of(*tasks):
            if path not in self._files:
                self._files[path] = read_exemplars(path)
            prompts = self._files[path] | prompts
        return prompts

    def uses_rationales(self, prompt: str, task: Task) -> bool:
        """Whether the task's own training rows stand in for an exemplar file."""
        if not (task.has_rationales and prompt in _WORKED_PROMPTS):
            return False
        users_folders = [folder for folder in self._folders if folder != shipped("prompts")]
        return not any(
            (folder / f"{task.name}{suffix}").is_file()
            for folder in users_folders
            for suffix in (".yaml", ".yml")
        )

    def stands_for_a_pool(self, prompt: str, *tasks: str) -> bool:
        """Whether a prompt's draws come from a built-in pool, and not from its own exemplars.

        That is so for a shipped prompt, also in a project's unchanged copy.
        """
        exemplars = self.find(prompt, *tasks)
        with suppress(CotbenchError):
            return exemplars == ExemplarLibrary([shipped("prompts")], self._files).find(
                prompt, *tasks
            )
        return False

    def pool(self, prompt: str, task: Task, train: Sequence[Item], borrowed: str | None) -> Pool:
        with self._lock:
            if (key := (prompt, task.name, borrowed)) not in self._pools:
                self._pools[key] = self._build_pool(prompt, task, train, borrowed)
            return self._pools[key]

    def _build_pool(
        self, prompt: str, task: Task, train: Sequence[Item], borrowed: str | None
    ) -> Pool:
        names = [borrowed] if borrowed else task.names
        if prompt in STYLES and prompt not in self._prompts_in_files(*names):
            return Pool(restyled(prompt, self._build_pool("cot", task, train, borrowed).exemplars))
        if not borrowed and self.uses_rationales(prompt, task):
            return Pool([as_exemplar(item, prompt == "cot") for item in train if item.rationale])
        if not self.stands_for_a_pool(prompt, *names):
            return Pool(self.find(prompt, *names))
        generated = not borrowed and task.prompts
        source = task if generated else builtin_task(names[-1], self.data_dir)
        if task.is_halved and not generated and source.name == task.name and source.load_train:
            source = items_for_a_run(source, True, None)
        return _builtin_pool(source, prompt == "cot")


@lru_cache(64)
def _builtin_pool(task: Task, with_rationale: bool) -> Pool:
    return Pool([as_exemplar(item, with_rationale) for item in builtin_pool(task)])


def as_exemplar(item: Item, with_rationale: bool) -> Exemplar:
    ending = "" if item.rationale[-1] in ".!?$]" else "."
    lead = f"{item.rationale}{ending} So the" if with_rationale else "The"
    return Exemplar(item.question.text, f"{lead} answer is {item.spoken_gold}.", item.question)
