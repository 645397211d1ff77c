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
from cotbench.models.api.failures import (
    CallError,
    FilteredError,
    RejectedError,
    TransientError,
    explain,
)
from cotbench.models.api.library import litellm
from cotbench.models.api.neutral import NeutralSettings
from cotbench.models.api.parameters import Hosted, for_own_server
from cotbench.models.api.replies import (
    for_replay,
    read_echo,
    read_response,
    why_broken_off,
    with_every_chunk,
)
from cotbench.models.api.secrets import public_url, query_settings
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
_OLLAMA = "fp_ollama"  # This is Ollama's system fingerprint.
_NO_KEY = "none"  # litellm wants a key even for a server that needs none.
# Placeholders: costs come from `price`. Without a price, or with one of zero, litellm searches its
# lists after every reply of a model that they lack, which takes longer than the rest of the call.
_NO_PRICE_SEARCH = {"input_cost_per_token": 1e-9, "output_cost_per_token": 1e-9}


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
        return always | ({"query": query} if (query := query_settings(url or "")) else {})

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
        listed = litellm().model_cost
        bare = listed.get(self.name, {})
        same_provider = self.provider in bare.get("litellm_provider", "")
        return listed.get(self.spec.model) or (bare if same_provider else {})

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

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        return self.prices.of(prompt_tokens, completion_tokens) if self.prices else None

    def count_tokens(self, request: Request) -> int:
        """Count with litellm's bundled tokenizer, which only approximates other models'."""
        return int(litellm().token_counter(messages=request.messages))

    def call(self, request: Request, top_logprobs: int, send_seed: bool) -> Completion:
        refused, neutral = self.refused(request.thinking), self.neutral.to_send()
        top_logprobs = 0 if "logprobs" in refused else top_logprobs
        while True:
            try:
                completion = self._call(
                    request, top_logprobs, self._options(request, send_seed, neutral)
                )
            except FilteredError:
                return Completion("", refused=True, prompt_tokens=self.count_tokens(request))
            except RejectedError as error:
                if not (suspects := self.neutral.suspects(neutral, str(error))):
                    raise
                neutral = {name: value for name, value in neutral.items() if name not in suspects}
            else:
                self.neutral.worked(neutral)
                return completion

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
        options |= {"api_base": self.url, "api_key": self._key(), **self.spec.parameters}
        # What OpenAI's own API lacks reaches a compatible server only through extra_body.
        body: dict[str, Any] = {
            k: v for k, v in neutral.items() if self.own_server and k != "top_p"
        }
        options |= {name: value for name, value in neutral.items() if name not in {*body, *unsent}}
        if request.prefill and self.own_server and not isinstance(request.prompt, str):
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if self.spec.weights:
            body |= {"return_token_ids": True, "skip_special_tokens": False}
        if body:
            options["extra_body"] = body | options.get("extra_body", {})
        if request.thinking is not None:  # The arm's setting overrides the registry's.
            options = {
                k: v for k, v in options.items() if k not in ("thinking", "reasoning_effort")
            }
            thinking = self.hosted.options if self.hosted else for_own_server
            options = _merged(options, thinking(request.thinking))
        return options | {"max_retries": 0}

    def _call(self, request: Request, top_logprobs: int, options: dict[str, Any]) -> Completion:
        # Only litellm's log has all that the server said: on the raw route it calls an abort
        # "stop", and of a Mistral reply in several chunks it keeps the last.
        logged: dict[str, Any] = {}
        loses_some = isinstance(request.prompt, str) or self.provider == "mistral"
        log = {"logger_fn": logged.update} if loses_some else {}
        try:
            response = self._send(request, top_logprobs, options | log)
        except Exception as error:
            failure = explain(error, self.spec)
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

    def _read(self, request: Request, response: Any, original: str | None) -> Completion:
        data, raw = response.model_dump(warnings=False), isinstance(request.prompt, str)
        if not data.get("choices"):
            raise TransientError(f"{self.spec.model} sent a reply without a completion")
        if original and raw:
            data = json.loads(original) | {"usage": data.get("usage")}
        elif original:
            data = with_every_chunk(data, json.loads(original))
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
        failure: CallError
        if reason := why_broken_off(data["choices"][0]):
            failure = TransientError(f"{self.spec.model} broke a reply off ({reason:.60})")
        elif raw and _OLLAMA in completion.served_by:
            advice = "Run with --fresh, and without `chat: false`."
            failure = CallError(f"Ollama puts a chat template around raw text. {advice}", 400)
        else:
            return for_replay(completion, data["choices"][0]) if self.spec.weights else completion
        failure.cost = self.price(completion.prompt_tokens, completion.completion_tokens) or 0.0
        raise failure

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
