"""What a failed call means: try again, give up on the request, or give up on the model."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from cotbench.core.errors import CotbenchError
from cotbench.models.api.secrets import redact
from cotbench.models.registry import ModelSpec

_LONGEST_MESSAGE = 400
_CONTEXT = re.compile(r"context (?:length|size|window)|too many tokens|prompt is too long", re.I)
_THROTTLED = re.compile(r"throttl|please wait before|tokens per (?:minute|day)", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit|credit balance is too low", re.I)
_FILTERED = re.compile(
    r"requires moderation|was flagged|content[_ ](?:filter|policy|management)|safety system", re.I
)
_PARAMETER = re.compile(r"\b(temperature|stop|seed)\b")
_NO_KEY = re.compile(
    r"api[_ ]key.* (?:must be set|missing|not set)|missing.*(?:key|credentials)", re.I
)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


class CallError(CotbenchError):
    """One call that failed. It holds no key, and nothing of the exception behind it."""

    def __init__(self, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        self.cost = 0.0  # A reply may be billed though it could not be used.


class TransientError(CallError):
    """The same call may work later."""


class ModelError(CallError):
    """No other request to this model would fare better."""


class RejectedError(CallError):
    """The server does not take something in the request."""


class FilteredError(CallError):
    """A content filter turned the prompt away."""


def sent_as_a_reply(body: object) -> Exception | None:
    """Return the error that a server sent with status 200, if it did."""
    with suppress(ValueError, TypeError, AttributeError):
        if (error := (reply := json.loads(str(body))).get("error")) and not reply.get("choices"):
            fields = error if isinstance(error, dict) else {"message": error}
            code = str(fields.get("code"))
            return _SentError(fields.get("message"), int(code) if code.isdecimal() else 500)
    return None


class _SentError(Exception):
    def __init__(self, message: object, status_code: int) -> None:
        super().__init__(message)
        self.status_code = status_code


def explain(error: Exception, spec: ModelSpec) -> CallError:
    status = int(getattr(error, "status_code", 0) or 0)
    message = " ".join(redact(str(error), spec).split("\nTraceback")[0].split())
    message = re.sub(r"^(?:litellm\.\w+: |\w+(?:Error|Exception)(?::| -) )+", "", message)
    cause, everything = f"({message[:_LONGEST_MESSAGE]})", _with_causes(error)
    if _NO_CREDIT.search(everything):
        return ModelError(f"{spec.model}'s account has no credit left {cause}.", 402)
    if status == 429 or _THROTTLED.search(message):
        return TransientError(f"{spec.model} gave no reply {cause}", 429, _retry_after(error))
    if status in (400, 403, 451) and _FILTERED.search(everything):
        return FilteredError(f"{spec.model}'s content filter refused a prompt {cause}.", status)
    if status in (401, 402, 403) or _NO_KEY.search(message):
        variable = spec.api_key_env or "the provider's key variable"
        return ModelError(f"{spec.model} refused the key {cause}. Check {variable}.", 401)
    if status in (404, 405, 501) and "requested parameters" not in message:
        advice = "Check the model's name, and that --api-base ends where /chat/completions starts."
        return ModelError(f"{spec.model} was not found {cause}. {advice}", 404)
    if _CONTEXT.search(message):
        advice = "Lower max_tokens, or use fewer or shorter exemplars."
        return CallError(f"a request exceeds {spec.model}'s context {cause}. {advice}", status)
    if status in (408, 409) or status >= 500:
        return TransientError(f"{spec.model} gave no reply {cause}", status, _retry_after(error))
    if parameter := _PARAMETER.search(message):
        advice = f"To run without it, set `omit: [{parameter[1]}]` in --models-file."
        return RejectedError(f"{spec.model} refuses {parameter[1]} {cause}. {advice}", status)
    return RejectedError(f"{spec.model} refused a request {cause}.", status)


def _with_causes(error: BaseException | None, depth: int = 8) -> str:
    """An error's text with that of its causes, where litellm leaves the server's error code."""
    if error is None or not depth:
        return ""
    return f"{error} {getattr(error, 'body', '')} {_with_causes(error.__context__, depth - 1)}"


def _retry_after(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None) or {}
    headers = {name.lower(): text for name, text in headers.items()}
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    if (value := headers.get("retry-after")) is None:
        return float(match[1]) if (match := _RETRY_DELAY.search(_with_causes(error))) else 0.0
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0.0
