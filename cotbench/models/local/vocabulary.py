"""Text to tokens and back, for one checkpoint."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate, chain
from typing import Any, NamedTuple

from transformers import AutoTokenizer

from cotbench.core.completion import Served
from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.core.thinking import MARKERS, Markers, is_budget, left_open
from cotbench.models.checkpoint import Checkpoint
from cotbench.models.control import JOINER, any_of, broken_up
from cotbench.models.local import support
from cotbench.models.local.cache import common_length
from cotbench.models.local.chat import ChatTemplate
from cotbench.models.local.pieces import Pieces


class Encoded(NamedTuple):
    tokens: list[int]
    thinking: Markers | None  # This is set where the prompt has opened the thinking.
    forced: Sequence[int] = ()


class Vocabulary:
    def __init__(self, checkpoint: Checkpoint, trust_remote_code: bool) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(
            checkpoint.tokenizer_folder, trust_remote_code=trust_remote_code
        )
        self.chat = ChatTemplate(checkpoint.name, self.tokenizer, checkpoint.chat_template)
        # Rows repeat each other's words, and transformers takes long over a few tokens.
        self._decode = lru_cache(1 << 15)(
            lambda tokens: self.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False)
        )
        self.token_text = cache(lambda token: self._decode((token,)))
        declared = [
            checkpoint.read_json("generation_config.json").get("eos_token_id"),
            checkpoint.config.get("eos_token_id"),
            self.tokenizer.eos_token_id,
        ]
        self.end_tokens = {
            token for entry in declared for token in (entry if isinstance(entry, list) else [entry])
        }
        added = self.tokenizer.added_tokens_decoder.items()
        special = {
            token: added_token.content for token, added_token in added if added_token.special
        }
        control = support.control_tokens(special.values(), checkpoint.chat_template)
        self._silent = {token: text for token, text in special.items() if text in control}
        self._special = {text: token for token, text in special.items()}
        self._any_control, self._any_special = any_of(control), any_of(special.values())
        # Only what the tokenizer puts before a text is kept. What it puts after one would end it.
        around = self.tokenizer.encode("")
        self._lead = around[:-1] if checkpoint.appends_tokens else around
        self.ends_at = cache(self._ends_at)
        self.pieces = Pieces(partial(self.tokenizer.encode, add_special_tokens=False), self.decode)

    def _ends_at(self, stop: tuple[str, ...]) -> set[int | None]:
        """The tokens that end a reply. A control token has no text in which to find a stop text."""
        named = (token for token, text in self._silent.items() if any(text in one for one in stop))
        return {*self.end_tokens, *named}

    def _as_plain_text(self, request: Request) -> Request:
        control = self._any_control
        return request.with_texts(partial(control.sub, broken_up)) if control else request

    def _pieces(self, text: str) -> Iterator[tuple[str, dict[str, bool]]]:
        """Cut a text up, so that a control token that was broken up stands for its characters.

        Each piece comes with the tokenizer's options for it.
        """
        options = {"add_special_tokens": False, "verbose": False}
        if JOINER not in text or not self._any_special:
            yield text, options
            return
        for piece in filter(None, re.split(f"({self._any_special.pattern})", text)):
            is_text = piece not in self._special
            yield piece.replace(JOINER, ""), options | {"split_special_tokens": is_text}

    def _tokens(self, text: str) -> list[int]:
        pieces = (self.tokenizer.encode(piece, **options) for piece, options in self._pieces(text))
        return list(chain.from_iterable(pieces))

    def tokens_between(
        self, request: Request, marked: Request, mark: str
    ) -> tuple[int, int] | None:
        """The bounds of the prompt's tokens that overlap the text between two marks.

        It gives None unless the two requests' prompts differ in those marks alone.
        """
        plain = self._as_plain_text(request)
        parts = self.prompt_text(self._as_plain_text(marked)).split(mark)
        text = self.prompt_text(plain)
        if len(parts) != 3 or "".join(parts).replace(JOINER, "") != text.replace(JOINER, ""):
            return None
        pieces = list(self._pieces(text + (plain.forced or "")))
        dropped = "" if JOINER in pieces[0][0] else JOINER
        start, end = accumulate(len(part.replace(dropped, "")) for part in parts[:2])
        first = last = len(self._lead) * isinstance(request.prompt, str)
        for piece, options in pieces:
            spans = self.tokenizer(piece, return_offsets_mapping=True, **options)["offset_mapping"]
            first += sum(to <= start for _, to in spans)
            last += sum(at < end for at, _ in spans)
            start, end = start - len(piece), end - len(piece)
        return first, last

    def prompt_text(self, request: Request) -> str:
        if isinstance(request.whole_prompt, str):
            return request.whole_prompt
        text = self.chat.render(request.messages, request.thinking)
        if request.given_thinking is not None and (markers := self.chat.markers or MARKERS[0]):
            opened = text if left_open(text) else text + markers.opening
            rest = "" if request.thinks_on else markers.closing + (request.prefill or "")
            return opened + request.given_thinking + rest
        if request.forced is not None:  # The reply that is scored did no thinking.
            unclosed = left_open(text)
            return text + (unclosed.closing if unclosed else "") + (request.prefill or "")
        edited = request.prefill or is_budget(request.thinking)
        if not (edited and self.chat.will_think(request.thinking) and self.chat.markers):
            return text + (request.prefill or "")
        # What follows the thinking is ours to write, so the model cannot be left to skip it.
        return text if left_open(text) else text + self.chat.markers.opening

    def encode(self, request: Request) -> Encoded:
        plain, raw = self._as_plain_text(request), isinstance(request.prompt, str)
        # A chat template writes its own first token.
        text, lead = self.prompt_text(plain), self._lead if raw else []
        tokens = lead + self._tokens(text)
        if plain.forced is not None:
            return self._split(tokens, lead + self._tokens(text + plain.forced), plain.forced)
        if request.thinks_on:
            return Encoded(tokens, self.chat.markers or MARKERS[0])
        is_left_to_the_user = raw or (
            request.prefill and not self.chat.will_think(request.thinking)
        )
        return Encoded(tokens, None if is_left_to_the_user else left_open(text))

    def _split(self, prompt: list[int], whole: list[int], forced: str) -> Encoded:
        """Split the joined tokens into prompt and forced. A token that spans the join is scored."""
        shared = common_length(prompt, whole)
        if not shared:
            raise CotbenchError(
                f'no token comes before "{forced:.40}" starts, so it has no probability. Give a longer prompt.'
            )
        return Encoded(whole[:shared], None, whole[shared:])

    def for_a_server(self, request: Request) -> str:
        """The prompt as raw text, without a first token that the server will add again."""
        text = self.prompt_text(self._as_plain_text(request))
        return text.removeprefix("".join(self._silent.get(token, "") for token in self._lead))

    def tokens_of(self, served: Served) -> list[int]:
        """The token ids of a served reply.

        They are the server's own as far as they spell its text, since some lists stop short or have
        gaps. The rest is encoded here.
        """
        ids, text = list(served.token_ids), served.written
        if not all(0 <= token < len(self.tokenizer) for token in ids):
            ids = []
        spellings = (self.decode(ids), self.tokenizer.decode(ids, skip_special_tokens=True))
        # Some tokenizers decode a first token without its space.
        if ids and any(spelling.lstrip().startswith(text.lstrip()) for spelling in spellings):
            return ids
        while not text.startswith(self.decode(ids)):
            ids.pop()
        rest = self.encode_piece(text[len(self.decode(ids)) :], "\n")
        return ids + rest or [self.tokenizer.eos_token_id]

    def encode_piece(self, text: str, after: str) -> list[int]:
        """Encode text that follows `after`, without the leading space that some tokenizers add."""
        lead, whole = (
            self.tokenizer.encode(part, add_special_tokens=False) for part in (after, after + text)
        )
        if whole[: len(lead)] == lead:
            return whole[len(lead) :]
        return self.tokenizer.encode(text, add_special_tokens=False)

    def decode(self, tokens: list[int]) -> str:
        """Decode tokens. Control tokens have no text."""
        return self._decode(tuple(token for token in tokens if token not in self._silent))
