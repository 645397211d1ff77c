"""One model at one endpoint, as litellm sees it. Nothing here retries."""

import os
from dataclasses import replace
from functools import cached_property
from typing import Any

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.api.failures import CallError, TransientError, explain
from cotbench.models.api.library import litellm
from cotbench.models.api.replies import read_response
from cotbench.models.registry import ModelSpec

# For other providers, litellm's text_completion quietly sends a chat message.
_RAW_ROUTE = "text-completion-openai"
_RAW_PROVIDERS = ("openai", _RAW_ROUTE, "hosted_vllm", "lm_studio", "llamafile")
_NO_KEY = "none"  # litellm wants one even for a server that does not
# Placeholders: costs come from `price`. Without a price, or with one of zero, litellm searches its
# lists after every reply of a model that they lack, which takes longer than the rest of the call.
_NO_PRICE_SEARCH = {"input_cost_per_token": 1e-9, "output_cost_per_token": 1e-9}


class Endpoint:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self._provider, _, self._name = spec.model.partition("/")

    @property
    def url(self) -> str | None:
        """Also where it comes from litellm's variables, since it is part of the identity."""
        prefix = self._provider.removeprefix("text-completion-").removesuffix("_chat").upper()
        named = (os.environ.get(f"{prefix}_{end}") for end in ("BASE_URL", "API_BASE"))
        return self.spec.api_base or next(filter(None, named), None)

    def check_provider(self) -> None:
        if self._provider not in litellm().provider_list:
            raise CotbenchError(
                f'{self.spec.model}: litellm has no provider "{self._provider}". For a Hugging '
                f"Face model or a folder, write hf:{self.spec.model}."
            )

    @cached_property
    def may_be_raw(self) -> bool:
        hosted_chat = not self.url and self._listing.get("mode") not in (None, "completion")
        return self._provider in _RAW_PROVIDERS and not hosted_chat

    def may_take(self, parameter: str) -> bool:
        """litellm says yes of any model that it does not know, so only a no is certain."""
        if self._provider in _RAW_PROVIDERS and self.url:
            return True
        known = litellm().get_supported_openai_params(self._name, self._provider)
        return known is None or parameter in known

    @cached_property
    def _listing(self) -> dict[str, Any]:
        listed = litellm().model_cost
        bare = listed.get(self._name, {})
        same_provider = self._provider in bare.get("litellm_provider", "")
        return listed.get(self.spec.model) or (bare if same_provider else {})

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        if own := self.spec.usd_per_million_tokens:
            return (prompt_tokens * own[0] + completion_tokens * own[1]) / 1e6
        rates = [self._listing.get(f"{side}_cost_per_token") for side in ("input", "output")]
        if rates[0] is None or rates[1] is None:
            return None
        return float(prompt_tokens * rates[0] + completion_tokens * rates[1])

    def count_tokens(self, request: Request) -> int:
        """By litellm's bundled tokenizer, which only approximates other models'."""
        return int(litellm().token_counter(messages=request.messages))

    def call(self, request: Request, top_logprobs: int, send_seed: bool) -> Completion:
        settings: dict[str, Any] = {"temperature": request.temperature}
        if request.temperature and send_seed:
            settings["seed"] = request.seed
        # A chat model's stop text is cut off here instead, or it could end the thinking.
        if request.stop and isinstance(request.prompt, str):
            settings["stop"] = list(request.stop)
        options = {name: value for name, value in settings.items() if name not in self.spec.omit}
        options |= {"max_tokens": request.max_tokens, "timeout": self.spec.timeout}
        options |= {} if self._listing else _NO_PRICE_SEARCH
        options |= {"api_base": self.url, "api_key": self._key(), **self.spec.parameters}
        try:
            response = self._send(request, top_logprobs, options | {"max_retries": 0})
        except Exception as error:
            failure = explain(error, self.spec)
        else:
            return self._read(request, response)
        raise failure  # outside the handler, so that it has no link to the original

    def _send(self, request: Request, top_logprobs: int, options: dict[str, Any]) -> Any:
        if isinstance(request.prompt, str):
            model = f"{_RAW_ROUTE}/{self._name}"
            return litellm().text_completion(
                request.prompt, model, logprobs=top_logprobs or None, **options
            )
        wanted = {"logprobs": True, "top_logprobs": top_logprobs} if top_logprobs else {}
        return litellm().completion(self.spec.model, request.messages, **wanted | options)

    def _read(self, request: Request, response: Any) -> Completion:
        data = response.model_dump(warnings=False)
        if not data.get("choices"):
            raise TransientError(f"{self.spec.model} sent a reply without a completion")
        if data["choices"][0].get("finish_reason") == "content_filter":
            raise CallError(f"{self.spec.model}'s content filter withheld a reply.")
        done = read_response(data)
        if done.prompt_tokens:
            return done
        written = litellm().token_counter(text=f"{done.thinking} {done.text}")
        return replace(done, prompt_tokens=self.count_tokens(request), completion_tokens=written)

    def _key(self) -> str | None:
        if variable := self.spec.api_key_env:
            if not (key := os.environ.get(variable, "").strip()):
                raise CotbenchError(f"{self.spec.model} needs a key in the variable {variable}.")
            return key
        if self._provider in _RAW_PROVIDERS and self.url:
            prefix = self._provider.removeprefix("text-completion-").upper()
            return os.environ.get(f"{prefix}_API_KEY") or _NO_KEY
        return None
