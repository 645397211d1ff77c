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
    width: int | None = None  # A token passes this many neurons in a layer, on average.
    unusual: bool = False  # It has experts, or activations outside its FFNs.


def take_census(spec: ModelSpec, checkpoint: Checkpoint, fingerprint: str, store: Store) -> Census:
    """Describe a model's neurons.

    A result that needs transformers is stored, so that a run from the store need not import it.
    """
    config = checkpoint.config
    if support.has_experts(config):
        if "quantization_config" in config | spec.load:
            return Census("its experts are quantised")
    elif not support.why_not_covered(config) and "auto_map" not in config:
        return Census(width=support.layer_width(config))
    key = digest("neuron census", fingerprint)
    if (known := store.get_memo(key)) is None:
        with LOADING:
            store.put_memo(key, known := _census_of_empty_model(spec, checkpoint))
    return Census(*known)


def _census_of_empty_model(spec: ModelSpec, checkpoint: Checkpoint) -> Census:
    from cotbench.models.local.hooks import activations, find_sites
    from cotbench.models.local.weights import empty_model

    model = empty_model(spec, checkpoint)
    try:
        sites = find_sites(model)
    except UnmeasurableError as error:
        return Census(str(error))
    chosen = support.experts_of_a_token(model.config.get_text_config())
    passed = [
        sum(site.width * (chosen if site.experts else 1) for site in layer) for layer in sites
    ]
    routes = any(site.experts for layer in sites for site in layer)
    unusual = routes or len(activations(model.get_decoder())) != len(sites)
    return Census(None, round(mean(passed)), unusual)
