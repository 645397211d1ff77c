"""One model at one endpoint, as litellm sees it. Nothing here waits or tries a call again."""

import json
import os
import re
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.model import Prices
from cotbench.core.request import Request
from cotbench.core.thinking import Thinking
from cotbench.models.api.entry import EntrySettings
from cotbench.models.api.failures import (
    CallError,
    FilteredError,
    RejectedError,
    TransientError,
    explain,
    sent_as_a_reply,
)
from cotbench.models.api.library import listing, litellm
from cotbench.models.api.neutral import NeutralSettings
from cotbench.models.api.parameters import Hosted, for_own_server
from cotbench.models.api.replies import (
    cache_writes,
    for_replay,
    read_echo,
    read_response,
    why_broken_off,
    with_every_chunk,
)
from cotbench.models.api.secrets import public_url, query_settings
from cotbench.models.api.spelling import respell_tokens
from cotbench.models.credentials import is_credential, without
from cotbench.models.registry import ModelSpec

# For other providers, litellm's text_completion quietly sends a chat message.
_RAW_ROUTE = "text-completion-openai"
_OPENAI = ("openai", _RAW_ROUTE)
_RAW_PROVIDERS = (*_OPENAI, "hosted_vllm", "lm_studio", "llamafile")
# Without an address, litellm sends these to OpenAI.
_NEED_AN_ADDRESS = ("hosted_vllm", "lm_studio", "litellm_proxy", "openai_like", "custom_openai")
# litellm's other route to Ollama flattens the turns, and reports every reply as complete.
_ROUTES = {"ollama": "ollama_chat"}
# Without these, OpenRouter drops what a provider lacks, and Ollama cuts a prompt that is too long.
_STRICT: dict[str, dict[str, Any]] = {
    "openrouter": {"provider": {"require_parameters": True}},
    "ollama_chat": {"truncate": False, "shift": False},
}
_TOO_MANY = re.compile(r"context|max_?(?:\w+_?)?tokens", re.I)
_OLLAMA = "fp_ollama"  # This is Ollama's system fingerprint.
_SMALLEST_CONTEXT = 2048
_NO_KEY = "none"  # litellm wants a key even for a server that needs none.
# Placeholders: costs come from `price`. Without a price, or with one of zero, litellm searches its
# lists after every reply of a model that they lack, which takes longer than the rest of the call.
_NO_PRICE_SEARCH = {"input_cost_per_token": 1e-9, "output_cost_per_token": 1e-9}


Billed = tuple[Completion, float]  # The number is its cost in dollars.


class Endpoint:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        named, _, self.name = spec.model.partition("/")
        self.provider = _ROUTES.get(named, named)
        self._at_an_address = self.provider in _RAW_PROVIDERS and bool(self._address)
        # Behind a gateway it is still OpenAI's, and litellm holds it to OpenAI's rules by its name.
        is_openais = self.provider == "openai" and re.match(r"gpt-[5-9]", self.name)
        self.own_server = self._at_an_address and not is_openais
        self.neutral = NeutralSettings(self.provider, self.own_server, spec.parameters)
        self.entry = EntrySettings(spec)
        self.has_respelled = False  # Whether some reply's tokens had to be spelled as text.
        self.hosted = None if self.own_server else Hosted(self.provider, self.name, spec.parameters)

    @property
    def url(self) -> str | None:
        """The server's address, from the spec or litellm's variables.

        It is part of the identity.
        """
        prefix = self.provider.removeprefix("text-completion-").removesuffix("_chat").upper()
        named = (os.environ.get(f"{prefix}_{end}") for end in ("BASE_URL", "API_BASE"))
        return self.spec.api_base or next(filter(None, named), None)

    @property
    def _address(self) -> str | None:
        return self.spec.parameters.get("api_base") or self.url

    @property
    def identity(self) -> dict[str, Any]:
        url, spec = self.url, self.spec
        always = {
            "source": f"{self.provider}/{self.name}",
            "endpoint": public_url(url) if url else None,
            "parameters": without(spec.parameters, is_credential),
            "not_sent": sorted(spec.omit),
        }
        further = {
            "query": query_settings(url or ""),
            "body": _STRICT.get(self.provider),
            "yields": self.entry.yields,
        }
        return always | {name: value for name, value in further.items() if value}

    def check_address(self) -> None:
        if self.provider in _NEED_AN_ADDRESS and not self._address:
            raise CotbenchError(
                f"{self.spec.model} needs its server's address, or the prompts would go to "
                "OpenAI. Give --api-base, or api_base in --models-file."
            )

    def check_provider(self) -> None:
        if self.provider not in litellm().provider_list:
            raise CotbenchError(
                f'{self.spec.model}: litellm has no provider "{self.provider}". For a Hugging '
                f"Face model or a folder, write hf:{self.spec.model}."
            )

    @cached_property
    def may_be_raw(self) -> bool:
        mode = self.listing.get("mode")
        return self.own_server or (self.provider in _OPENAI and mode in (None, "completion"))

    def may_take(self, parameter: str) -> bool:
        return not self.hosted or self.hosted.may_take(parameter)

    def refused(self, thinking: Thinking | None) -> frozenset[str]:
        """The settings that the provider refuses, among those that a request can do without."""
        return self.hosted.refused(thinking) if self.hosted else frozenset()

    @cached_property
    def listing(self) -> dict[str, Any]:
        return listing(self.spec.model.partition("/")[0], self.name)

    @property
    def retired_on(self) -> str | None:
        day = None if self._address else self.listing.get("deprecation_date")
        return day if day and day <= date.today().isoformat() else None

    @cached_property
    def prices(self) -> Prices | None:
        if self.spec.prices:
            return self.spec.prices
        rates = [self.listing.get(f"{side}_cost_per_token") for side in ("input", "output")]
        return (
            None if rates[0] is None or rates[1] is None else Prices(1e6 * rates[0], 1e6 * rates[1])
        )

    def price(self, read: int, written: int, cache_writes: int = 0, thought: int = 0) -> float:
        """The cost of some tokens, of which the last two counts may have prices of their own."""
        if not self.prices:
            return 0
        listing = {} if self.spec.prices else self.listing
        surcharges = (
            tokens * max((listing.get(name) or 0) - usual / 1e6, 0)
            for tokens, name, usual in (
                (cache_writes, "cache_creation_input_token_cost", self.prices.prompt),
                (thought, "output_cost_per_reasoning_token", self.prices.completion),
            )
        )
        return self.prices.of(read, written) + sum(surcharges)

    def within_its_limit(self, request: Request) -> Request:
        most = request.open_ended and not self.own_server and self.listing.get("max_output_tokens")
        return replace(request, max_tokens=min(request.max_tokens, int(most))) if most else request

    def count_tokens(self, request: Request) -> int:
        """Count with litellm's bundled tokenizer, which only approximates other models'."""
        return int(litellm().token_counter(messages=request.messages))

    def call(self, request: Request, top_logprobs: int, send_seed: bool) -> Billed:
        refused, neutral = self.refused(request.thinking), self.neutral.to_send()
        top_logprobs, unlimited = 0 if "logprobs" in refused else top_logprobs, False
        while True:
            options = self._options(request, send_seed, neutral)
            try:
                billed = self._call(
                    request, top_logprobs, options | ({"max_tokens": None} if unlimited else {})
                )
            except FilteredError:
                tokens = self.count_tokens(request)
                return Completion("", refused=True, prompt_tokens=tokens), self.price(tokens, 0)
            except CallError as error:
                too_many = error.status in (400, 422) and _TOO_MANY.search(str(error))
                if too_many and request.open_ended and not unlimited:
                    unlimited = True  # The server has less room than that, and knows how much.
                    continue
                rejected = isinstance(error, RejectedError)
                if not (rejected and (suspects := self.neutral.suspects(neutral, str(error)))):
                    raise
                neutral = {name: value for name, value in neutral.items() if name not in suspects}
            else:
                self.neutral.worked(neutral)
                return billed

    def _options(
        self, request: Request, send_seed: bool, neutral: dict[str, int]
    ) -> dict[str, Any]:
        settings: dict[str, Any] = {"temperature": request.temperature}
        if request.temperature and send_seed:
            settings["seed"] = request.seed
        # A chat model's stop text is cut off here instead, or it could end the thinking.
        if request.stop and isinstance(request.prompt, str):
            settings["stop"] = list(request.stop)
        unsent = {*self.spec.omit, *self.refused(request.thinking)}
        options = {name: value for name, value in settings.items() if name not in unsent}
        options |= {"max_tokens": request.most_tokens, "timeout": self.spec.timeout}
        options |= {} if self.listing else _NO_PRICE_SEARCH
        options |= {"api_base": self.url, "api_key": self._key(), **self.entry.parameters(request)}
        # What OpenAI's own API lacks reaches a compatible server only through extra_body.
        body: dict[str, Any] = {
            k: v for k, v in neutral.items() if self.own_server and k != "top_p"
        }
        options |= {name: value for name, value in neutral.items() if name not in {*body, *unsent}}
        if request.prefill and self.own_server and not isinstance(request.prompt, str):
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if self.spec.weights:
            body |= {"return_token_ids": True, "skip_special_tokens": False}
        if body := body | _STRICT.get(self.provider, {}):
            options["extra_body"] = _merged(body, options.get("extra_body", {}))
        if request.thinking is not None:  # The arm's setting overrides the registry's.
            options = {
                k: v for k, v in options.items() if k not in ("thinking", "reasoning_effort")
            }
            thinking = self.hosted.options if self.hosted else for_own_server
            options = _merged(options, thinking(request.thinking))
        return options | {"max_retries": 0}

    def _call(self, request: Request, top_logprobs: int, options: dict[str, Any]) -> Billed:
        # Only litellm's log has all that the server said: on the raw route it calls an abort
        # "stop", and of a Mistral reply in several chunks it keeps the last.
        logged: dict[str, Any] = {}
        loses_some = isinstance(request.prompt, str) or self.provider == "mistral"
        log = {"logger_fn": logged.update} if loses_some else {}
        try:
            response = self._send(request, top_logprobs, options | log)
        except Exception as error:
            failure = explain(sent_as_a_reply(logged.get("original_response")) or error, self.spec)
        else:
            return self._read(request, response, logged.get("original_response"))
        raise failure  # It is raised outside the handler, so that it has no link to the original.

    def _send(self, request: Request, top_logprobs: int, options: dict[str, Any]) -> Any:
        if isinstance(request.prompt, str):
            model = f"{_RAW_ROUTE}/{self.name}"
            options = options | ({} if request.forced is None else {"echo": True})
            return litellm().text_completion(
                f"{request.whole_prompt}{request.forced or ''}",
                model,
                logprobs=top_logprobs or None,
                **options,
            )
        messages: list[dict[str, Any]] = list(request.messages)
        if request.prefill:
            marked = {"prefix": True} if self.provider in ("mistral", "deepseek") else {}
            messages.append({"role": "assistant", "content": request.prefill, **marked})
        wanted = {"logprobs": True, "top_logprobs": top_logprobs} if top_logprobs else {}
        return litellm().completion(f"{self.provider}/{self.name}", messages, **wanted | options)

    def _read(self, request: Request, response: Any, original: str | None) -> Billed:
        data, raw = response.model_dump(warnings=False), isinstance(request.prompt, str)
        if error := sent_as_a_reply(original):
            raise explain(error, self.spec)
        if not data.get("choices"):
            raise TransientError(f"{self.spec.model} sent a reply without a completion")
        if original and raw:
            data = json.loads(original) | {"usage": data.get("usage")}
        elif original:
            data = with_every_chunk(data, json.loads(original))
        self.has_respelled |= respell_tokens(data["choices"][0])
        message = data["choices"][0].get("message") or {}
        if request.prefill and not message.get("content") and message.get("reasoning_content"):
            # A server's parser may take a continued reply for thinking, as it has no end marker.
            message |= {"content": message["reasoning_content"], "reasoning_content": None}
            data["usage"] = (data.get("usage") or {}) | {"completion_tokens_details": None}
        completion = read_response(data) if request.forced is None else read_echo(data, request)
        if not completion.prompt_tokens:
            written = litellm().token_counter(
                text=f"{completion.thinking} {completion.text}".strip()
            )
            completion = replace(
                completion, prompt_tokens=self.count_tokens(request), completion_tokens=written
            )
        cost = self.price(
            completion.prompt_tokens,
            completion.completion_tokens,
            cache_writes(data),
            completion.thinking_tokens,
        )
        failure: CallError
        if reason := why_broken_off(data["choices"][0]):
            failure = TransientError(f"{self.spec.model} broke a reply off ({reason:.60})")
        elif raw and _OLLAMA in completion.served_by:
            advice = "Run with --fresh, and without `chat: false`."
            failure = CallError(f"Ollama puts a chat template around raw text. {advice}", 400)
        elif _OLLAMA in completion.served_by and self._was_cut(request, completion):
            advice = f"Name it ollama/{self.name}, with a larger num_ctx under `parameters`."
            failure = CallError(f"Ollama cut a prompt to fit its context. {advice}", 400)
        else:
            served = for_replay(completion, data["choices"][0]) if self.spec.weights else completion
            return served, cost
        failure.cost = cost
        raise failure

    def _was_cut(self, request: Request, completion: Completion) -> bool:
        """Whether the server read far fewer tokens than any tokenizer would make of a long prompt."""
        tokens = self.count_tokens(request)
        return tokens > _SMALLEST_CONTEXT and completion.prompt_tokens < 0.8 * tokens

    def _key(self) -> str | None:
        if variable := self.spec.api_key_env:
            if not (key := os.environ.get(variable, "").strip()):
                raise CotbenchError(f"{self.spec.model} needs a key in the variable {variable}.")
            return key
        if self._at_an_address:
            prefix = self.provider.removeprefix("text-completion-").upper()
            return os.environ.get(f"{prefix}_API_KEY") or _NO_KEY
        return None


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    return base | {
        name: _merged(base.get(name) or {}, value) if isinstance(value, dict) else value
        for name, value in over.items()
    }
