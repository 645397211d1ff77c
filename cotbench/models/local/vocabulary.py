"""Text to tokens and back, for one checkpoint."""

import re
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import TemplateError
from transformers import AutoTokenizer

from cotbench.core.completion import THINK_START
from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.checkpoint import Checkpoint

# Some templates print today's date, which would make yesterday's completions unrepeatable.
_TEMPLATE_DAY = datetime(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class Vocabulary:
    def __init__(self, checkpoint: Checkpoint, trust_remote_code: bool) -> None:
        self.name = checkpoint.name
        self.tokenizer: Any = AutoTokenizer.from_pretrained(
            checkpoint.folder, trust_remote_code=trust_remote_code
        )
        self.token_text = cache(lambda token: self.tokenizer.decode([token]))
        declared = [
            checkpoint.read_json("generation_config.json").get("eos_token_id"),
            checkpoint.config.get("eos_token_id"),
            self.tokenizer.eos_token_id,
        ]
        self.end_tokens = {
            token for each in declared for token in (each if isinstance(each, list) else [each])
        }

    def encode(self, request: Request) -> tuple[list[int], bool]:
        """The prompt's tokens, and whether a chat template has opened the thinking."""
        text = request.prompt if isinstance(request.prompt, str) else self._render(request)
        begin = self.tokenizer.bos_token
        raw = isinstance(request.prompt, str)
        # A template writes its own special tokens, and so may a user.
        add_special = raw and not (begin and text.startswith(begin))
        tokens = self.tokenizer.encode(text, add_special_tokens=add_special, verbose=False)
        return tokens, not raw and text.rstrip().endswith(THINK_START)

    def decode(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    def _render(self, request: Request) -> str:
        if not self.tokenizer.chat_template:
            raise CotbenchError(f"{self.name} has no chat template. Set `chat: false`.")
        try:
            return self.tokenizer.apply_chat_template(
                request.messages,
                tokenize=False,
                add_generation_prompt=True,
                date_string="26 Jul 2024",
                chat_template=_TODAY.sub(
                    lambda call: repr(_TEMPLATE_DAY.strftime(call[2])),
                    self.tokenizer.get_chat_template(),
                ),
            )
        except TemplateError as error:
            raise CotbenchError(f"{self.name}'s chat template failed: {error}") from None
