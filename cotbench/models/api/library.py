"""Importing litellm so that it contacts the model's endpoint and nothing else."""

import logging
import os
import time
import warnings
from functools import cache
from typing import Any

from cotbench.core.import_lock import LOADING

# Their warnings are about how litellm uses them, which a user cannot change.
NOISY_MODULES = r"(openai|pydantic\._internal)\..*"


def litellm() -> Any:
    return _imported()[0]


def listing(provider: str, name: str) -> dict[str, Any]:
    """What litellm's bundled list says of a model."""
    listed = litellm().model_cost
    bare = listed.get(name, {})
    same_provider = provider in bare.get("litellm_provider", "")
    return listed.get(f"{provider}/{name}") or (bare if same_provider else {})


def seconds_to_import() -> float:
    return _imported()[1]


@cache
def _imported() -> tuple[Any, float]:
    started = time.monotonic()
    # Without these, litellm would fetch a price list and tokenizers, and read keys from a stray
    # .env file.
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    warnings.filterwarnings("ignore", module=NOISY_MODULES)
    with LOADING:
        import httpx
        import litellm as library
        from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    # Without a shared client, each raw completion would load the certificates again and open a new
    # connection.
    library.client_session = library.client_session or httpx.Client(
        verify=get_ssl_configuration(),
        follow_redirects=True,
        limits=httpx.Limits(max_connections=None),  # A model's concurrency is the only limit.
    )
    library.suppress_debug_info = True
    library.drop_params = False
    for name in ("LiteLLM", "openai", "httpx", "httpcore"):  # Their logs can show a key.
        logging.getLogger(name).setLevel(logging.ERROR)
    return library, time.monotonic() - started
