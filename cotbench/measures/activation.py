"""Active FFN neurons (paper 1, section 4.3). Most of these give one number for each layer."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from cotbench.core.completion import Completion
from cotbench.measures.confidence import answer_is
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, NOT_NEGATIVE, measure

Layers = NDArray[np.float64] | None
_by_layer = measure(
    describes=True, unit="neurons a layer", needs="neuron counts", limits=NOT_NEGATIVE
)


def later_layers(layers: int) -> int:
    """Count the layers in the last third, rounded up."""
    return ceil(layers / 3)


def counts_neurons(name: str) -> bool:
    return name in MEASURES and MEASURES[name].needs == "neuron counts"


def _mean_over(completion: Completion, tokens: slice) -> Layers:
    counts = completion.active_neurons
    return counts[tokens].mean(axis=0) if counts is not None and len(counts[tokens]) else None


def _later(counts: Layers) -> Layers:
    return None if counts is None else counts[-later_layers(len(counts)) :]


@_by_layer
def layer_neurons(observation: Observation) -> Layers:
    """FFN neurons with an output above zero in each layer, averaged over the reply's tokens."""
    return _mean_over(observation.completion, observation.completion.measured)


@measure(describes=True, unit="neurons a token", needs="neuron counts", limits=NOT_NEGATIVE)
def total_neurons(observation: Observation) -> float | None:
    """FFN neurons with an output above zero in all layers together, averaged over the reply's tokens."""
    counts = layer_neurons(observation)
    return None if counts is None else float(counts.sum())


@_by_layer
def later_layer_neurons(observation: Observation) -> Layers:
    """FFN neurons with an output above zero in a layer of the last third, averaged over the reply."""
    return _later(layer_neurons(observation))


@_by_layer
def earlier_layer_neurons(observation: Observation) -> Layers:
    """FFN neurons with an output above zero in a layer before the last third, averaged over the reply."""
    counts = layer_neurons(observation)
    return None if counts is None else counts[: -later_layers(len(counts))]


@_by_layer
def later_layer_neurons_on_answer_is(observation: Observation) -> Layers:
    """Active neurons in the last third of the layers, on the words "answer is" alone."""
    phrase, completion = answer_is(observation), observation.answering
    return (
        _later(_mean_over(completion, completion.tokens_within(*phrase.span()))) if phrase else None
    )
