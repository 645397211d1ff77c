"""Finding the neurons of any transformers model, and giving its own forward pass a `NeuronPass`."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers.activations import ACT2CLS
from transformers.integrations import moe

from cotbench.core.errors import UnmeasurableError
from cotbench.core.request import Request
from cotbench.models.local import support
from cotbench.models.local.ffn import Experts
from cotbench.models.local.linear import groups, is_linear, sizes_of
from cotbench.models.local.neurons import Activity, NeuronPass

_ACTIVATIONS = tuple(entry[0] if isinstance(entry, tuple) else entry for entry in ACT2CLS.values())
_AN_FFN = re.compile("mlp|ffn|feedforward|expert", re.I)
_A_MIXER = re.compile("mixer|mamba|attention", re.I)
_OUR_EXPERTS = "cotbench"
_OTHER_EXPERTS = "its experts have a layout that cotbench does not know"

moe.ExpertsInterface.register(_OUR_EXPERTS, lambda module, *a, **k: module.watched(*a, **k))


class Site(NamedTuple):
    module: Any  # an activation, or all the experts
    width: int
    experts: int = 0

    @property
    def neurons(self) -> int:
        return self.width * (self.experts or 1)


def activations(module: nn.Module) -> list[tuple[str, nn.Module]]:
    return [(n, each) for n, each in module.named_modules() if isinstance(each, _ACTIVATIONS)]


def find_sites(model: Any) -> list[list[Site]]:
    """By layer, the experts first. An `UnmeasurableError` says why there are none."""
    config = model.config.get_text_config()
    stacks = (each for each in model.get_decoder().modules() if isinstance(each, nn.ModuleList))
    layers: Any = next((each for each in stacks if len(each) == config.num_hidden_layers), ())
    sites = [_sites_of(layer, config.hidden_size) for layer in layers]
    routes = any(each.experts for layer in sites for each in layer)
    if support.has_experts(config.to_dict()) and not routes:
        raise UnmeasurableError(_OTHER_EXPERTS)
    if not (sites and all(sites)):
        raise UnmeasurableError("not all its layers have an FFN whose activation can be watched")
    return sites


def _sites_of(layer: nn.Module, hidden: int) -> list[Site]:
    found = [(layer.get_submodule(n.rpartition(".")[0]), each) for n, each in activations(layer)]
    # Gemma 3n's inputs by layer and Mamba's convolution have activations too.
    own = [pair for pair in found if _AN_FFN.search(type(pair[0]).__name__)]
    if not own and len(found) == 1 and not _A_MIXER.search(type(found[0][0]).__name__):
        own = found
    return sorted((_site(*pair, hidden) for pair in own), key=lambda each: not each.experts)


def _site(parent: Any, activation: nn.Module, hidden: int) -> Site:
    if linears := list(filter(is_linear, parent.children())):
        inputs, outputs = sizes_of(linears[-1])
        return Site(activation, inputs if outputs == hidden else outputs)
    usual = {"has_gate": True, "is_concatenated": True, "has_bias": False, "is_transposed": False}
    if (
        any(getattr(parent, name, None) != value for name, value in usual.items())
        or getattr(parent, "has_post_expert_norm", False)
        or type(parent)._apply_gate is not moe._default_apply_gate
    ):
        raise UnmeasurableError(_OTHER_EXPERTS)
    experts, _, width = parent.down_proj.shape
    return Site(parent, width, experts)


class NeuronHooks:
    def __init__(self, model: Any, enabled: bool, only_count: bool = False) -> None:
        """With `only_count`, the model goes on with the output of transformers' own experts."""
        sites = find_sites(model) if enabled else []
        self.neurons = tuple(sum(each.neurons for each in layer) for layer in sites)
        self._only_count = only_count
        self._pass: NeuronPass | None = None
        for layer, own in enumerate(sites):
            first = 0
            for site in own:
                if site.experts:
                    site.module.watched = partial(self._experts, layer, site)
                    site.module.config._experts_implementation_internal = _OUR_EXPERTS
                else:
                    site.module.register_forward_hook(partial(self._dense, layer, first, site))
                first += site.neurons

    def watch(self, positions: Tensor, length: int, requests: Sequence[Request] = ()) -> None:
        """Before a pass over rows of that length: where to count, among its flattened tokens."""
        self._pass = NeuronPass(self.neurons, positions, requests, [length] * len(requests))
        self._tokens, self._counted = length * (len(requests) or 1), len(positions)

    def collect(self) -> Activity | None:
        """After the pass. None if the model has no such neurons."""
        done, self._pass = self._pass, None
        return done.activity() if done else None

    def _pass_over(self, tokens: int) -> NeuronPass:
        if self._pass is None:
            return NeuronPass((), None)
        if tokens != self._tokens:
            if tokens != self._counted:
                raise UnmeasurableError("its FFNs do not take one row for each token")
            self._pass.keep_the_counted()  # Gemma 4's last layers take no others
            self._tokens = tokens
        return self._pass

    def _dense(
        self, layer: int, first: int, site: Site, module: nn.Module, inputs: object, output: Tensor
    ) -> Tensor:
        rows = output.reshape(-1, site.width)
        return self._pass_over(len(rows)).dense(layer, first, rows).view_as(output)

    def _experts(
        self, layer: int, site: Site, hidden: Tensor, top_k_index: Tensor, top_k_weights: Tensor
    ) -> Tensor:
        """In place of transformers' own, whose rows do not say which token they are."""
        module, given = site.module, (hidden, top_k_index, top_k_weights)
        # Made anew each time, as offloaded or adapted weights exist only during the call.
        ours = Experts(module, groups)(*given, layer, self._pass_over(len(hidden)))
        return type(module).forward.__wrapped__(module, *given) if self._only_count else ours
