"""What can be told of a model's neurons before its weights are loaded."""

from statistics import mean
from typing import NamedTuple

from cotbench.core.errors import UnmeasurableError
from cotbench.core.hashing import digest
from cotbench.core.import_lock import LOADING
from cotbench.models.checkpoint import Checkpoint
from cotbench.models.local import support
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store


class Census(NamedTuple):
    why_none: str | None = None
    width: int | None = None  # the neurons that a token passes in a layer, on average
    unusual: bool = False  # it has experts, or activations outside its FFNs


def take_census(spec: ModelSpec, checkpoint: Checkpoint, fingerprint: str, store: Store) -> Census:
    """Remembered, so that a run from the store need not import transformers."""
    config = checkpoint.config
    if support.has_experts(config):
        if "quantization_config" in config | spec.load:
            return Census("its experts are quantised")
    elif not support.why_not_covered(config) and "auto_map" not in config:
        return Census(width=support.layer_width(config))
    key = digest("neuron census", fingerprint)
    if (known := store.get_memo(key)) is None:
        with LOADING:
            store.put_memo(key, known := _of_an_empty_model(spec, checkpoint))
    return Census(*known)


def _of_an_empty_model(spec: ModelSpec, checkpoint: Checkpoint) -> Census:
    from cotbench.models.local.hooks import activations, find_sites
    from cotbench.models.local.weights import empty_model

    model = empty_model(spec, checkpoint)
    try:
        sites = find_sites(model)
    except UnmeasurableError as error:
        return Census(str(error))
    chosen = support.experts_of_a_token(model.config.get_text_config())
    passed = [sum(each.width * (chosen if each.experts else 1) for each in own) for own in sites]
    routes = any(each.experts for own in sites for each in own)
    unusual = routes or len(activations(model.get_decoder())) != len(sites)
    return Census(None, round(mean(passed)), unusual)
