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
    module: Any  # This is an activation, or all the experts.
    width: int
    experts: int = 0

    @property
    def neurons(self) -> int:
        return self.width * (self.experts or 1)


def activations(module: nn.Module) -> list[tuple[str, nn.Module]]:
    return [
        (name, child) for name, child in module.named_modules() if isinstance(child, _ACTIVATIONS)
    ]


def find_sites(model: Any) -> list[list[Site]]:
    """The sites of each layer's neurons, experts first.

    If they cannot be found, an `UnmeasurableError` says why.
    """
    config = model.config.get_text_config()
    stacks = (
        module for module in model.get_decoder().modules() if isinstance(module, nn.ModuleList)
    )
    layers: Any = next((stack for stack in stacks if len(stack) == config.num_hidden_layers), ())
    sites = [_sites_of(layer, config.hidden_size) for layer in layers]
    routes = any(site.experts for layer in sites for site in layer)
    if support.has_experts(config.to_dict()) and not routes:
        raise UnmeasurableError(_OTHER_EXPERTS)
    if not (sites and all(sites)):
        raise UnmeasurableError("not all its layers have an FFN whose activation can be watched")
    return sites


def _sites_of(layer: nn.Module, hidden: int) -> list[Site]:
    pairs = [
        (layer.get_submodule(name.rpartition(".")[0]), activation)
        for name, activation in activations(layer)
    ]
    # Gemma 3n's inputs by layer and Mamba's convolution have activations too.
    in_ffn = [pair for pair in pairs if _AN_FFN.search(type(pair[0]).__name__)]
    if not in_ffn and len(pairs) == 1 and not _A_MIXER.search(type(pairs[0][0]).__name__):
        in_ffn = pairs
    return sorted((_site(*pair, hidden) for pair in in_ffn), key=lambda site: not site.experts)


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
        self.neurons = tuple(sum(site.neurons for site in layer) for layer in sites)
        self._only_count = only_count
        self._pass: NeuronPass | None = None
        for layer, layer_sites in enumerate(sites):
            first = 0
            for site in layer_sites:
                if site.experts:
                    site.module.watched = partial(self._experts, layer, site)
                    site.module.config._experts_implementation_internal = _OUR_EXPERTS
                else:
                    site.module.register_forward_hook(partial(self._dense, layer, first, site))
                first += site.neurons

    def watch(self, positions: Tensor, length: int, requests: Sequence[Request] = ()) -> None:
        """Prepare for a pass over rows of `length` tokens, to count at these flat `positions`."""
        self._pass = NeuronPass(self.neurons, positions, requests, [length] * len(requests))
        self._tokens, self._counted = length * (len(requests) or 1), len(positions)

    def collect(self) -> Activity | None:
        """The activity of the pass that just ended, or None if the model has no such neurons."""
        finished_pass, self._pass = self._pass, None
        return finished_pass.activity() if finished_pass else None

    def _pass_over(self, tokens: int) -> NeuronPass:
        if self._pass is None:
            return NeuronPass((), None)
        if tokens != self._tokens:
            if tokens != self._counted:
                raise UnmeasurableError("its FFNs do not take one row for each token")
            self._pass.keep_the_counted()  # Gemma 4's last layers take no other tokens.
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
        """Run the experts in place of transformers, whose rows do not say which token they are."""
        module, arguments = site.module, (hidden, top_k_index, top_k_weights)
        # They are made anew each time, as offloaded or adapted weights exist only during the call.
        experts = Experts(module, groups, hidden.device)
        output = experts(*arguments, layer, self._pass_over(len(hidden))).to(hidden.dtype)
        return type(module).forward.__wrapped__(module, *arguments) if self._only_count else output
