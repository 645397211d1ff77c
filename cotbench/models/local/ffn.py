"""A layer's FFN on the fast path: dense, a mixture of experts, or the sum of the two."""

from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from cotbench.models.local.families import DenseNames, ExpertNames, Family
from cotbench.models.local.linear import Grouped, Projection, fused, packed_groups, sizes_of
from cotbench.models.local.neurons import NeuronPass, Routing


class Ffn:
    """The experts' neurons come first, one expert after another, and then the dense ones."""

    def __init__(self, layer: nn.Module, family: Family) -> None:
        self._parts: list[_Experts | _Dense] = []
        self.neurons = 0
        if family.experts and _has(layer, family.experts.experts):
            self._add(_Experts(layer, family.experts))
        if _has(layer, f"{family.dense.parent}.{family.dense.narrow}"):
            self._add(_Dense(layer, family.dense, first=self.neurons))

    def _add(self, part: "_Experts | _Dense") -> None:
        self._parts.append(part)
        self.neurons += part.neurons

    def __call__(self, hidden: Tensor, layer: int, at_neurons: NeuronPass) -> Tensor:
        total = self._parts[0](hidden, layer, at_neurons)
        for part in self._parts[1:]:
            total += part(hidden, layer, at_neurons)
        return total


def _has(layer: nn.Module, name: str) -> bool:
    with suppress(AttributeError):
        return layer.get_submodule(name) is not None
    return False


class _Dense:
    def __init__(self, layer: nn.Module, names: DenseNames, first: int) -> None:
        parent = layer.get_submodule(names.parent)
        narrow = getattr(parent, names.narrow)
        self.neurons, self._first, self._gated = sizes_of(narrow)[0], first, names.gated
        self._widen = fused([getattr(parent, name) for name in names.widen])
        self._activation = getattr(parent, names.activation)
        self._narrow = fused([narrow])

    def __call__(self, hidden: Tensor, layer: int, at_neurons: NeuronPass) -> Tensor:
        wide = self._widen(hidden)
        gate, values = wide.chunk(2, dim=1) if self._gated else (wide, None)
        neurons = at_neurons.dense(layer, self._first, self._activation(gate))
        return self._narrow(neurons if values is None else neurons.mul_(values))


class _Experts:
    def __init__(self, layer: nn.Module, names: ExpertNames) -> None:
        router: Any = layer.get_submodule(names.router)
        experts: Any = layer.get_submodule(names.experts)
        self._score = partial(nn.functional.linear, weight=router.weight)
        self._chosen, self._normalised = router.top_k, getattr(router, "norm_topk_prob", True)
        self._count, _, width = experts.down_proj.shape
        self.neurons = self._count * width
        self._activation = experts.act_fn
        self._widen, self._narrow = (
            packed_groups(experts._parameters.pop(name)) for name in ("gate_up_proj", "down_proj")
        )

    def __call__(self, hidden: Tensor, layer: int, at_neurons: NeuronPass) -> Tensor:
        scores = self._score(hidden).float()
        top, experts = (scores if self._normalised else scores.softmax(1)).topk(self._chosen)
        shares = top.softmax(1) if self._normalised else top
        steps = self._widen, self._activation, self._narrow
        return through_experts(hidden, experts, shares, self._count, steps, layer, at_neurons)


def through_experts(
    hidden: Tensor,
    experts: Tensor,
    shares: Tensor,
    count: int,
    steps: tuple[Grouped, Projection, Grouped],
    layer: int,
    at_neurons: NeuronPass,
) -> Tensor:
    """`experts` and `shares` have a row for each token. Each expert takes all its tokens at once."""
    widen, activation, narrow = steps
    by_expert, order = experts.flatten().sort()
    ends = torch.searchsorted(by_expert, torch.arange(count, device=order.device), right=True)
    routing = Routing(order // experts.shape[1], by_expert, count, len(hidden))
    gate, values = widen(hidden.index_select(0, routing.tokens), ends).chunk(2, dim=1)
    outputs = narrow(at_neurons.routed(layer, routing, activation(gate)).mul_(values), ends)
    # Unlike index_add_, this adds in the same order each time on a GPU.
    return nn.functional.embedding_bag(
        order.argsort().view_as(experts),
        outputs,
        per_sample_weights=shares.to(outputs.dtype),
        mode="sum",
    )
