"""A layer's FFN on the fast path: dense, a mixture of experts, or the sum of the two."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import ACT2CLS

from cotbench.models.local.cpu import elementwise_for
from cotbench.models.local.families import DenseNames, ExpertNames, Family
from cotbench.models.local.linear import Grouped, fused, packed_groups, projection, sizes_of
from cotbench.models.local.neurons import NeuronPass, Routing

_SILU = nn.SiLU, ACT2CLS["silu"]


class Ffn:
    """A layer's FFN. Its neurons are numbered expert by expert, and then the dense ones."""

    def __init__(self, layer: nn.Module, family: Family, like: Tensor) -> None:
        """`like` has the device and dtype of the layer's input."""
        self._parts: list[_Mixture | _Dense] = []
        self.neurons = 0
        if family.experts and _has(layer, family.experts.experts):
            self._add(_Mixture(layer, family.experts))
        if _has(layer, f"{family.dense.parent}.{family.dense.narrow}"):
            self._add(_Dense(layer, family.dense, self.neurons, like))

    def _add(self, part: "_Mixture | _Dense") -> None:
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


class NeuronGate:
    """Turns an FFN's first product into the input of its second, counting and scaling neurons."""

    def __init__(self, activation: nn.Module, width: int, like: Tensor, gated: bool = True) -> None:
        self._activation, self._gated = activation, gated
        kernels = elementwise_for(like) if gated and isinstance(activation, _SILU) else None
        self._at_once = kernels.gate_by_silu if kernels and not width % kernels.LANES else None

    def __call__(
        self, wide: Tensor, layer: int, at_neurons: NeuronPass, first: int, routing: Routing | None
    ) -> Tensor:
        if self._at_once and at_neurons.only_counts:
            product, active = self._at_once(wide)
            at_neurons.count(layer, active, routing)
            return product
        gate, values = wide.chunk(2, dim=1) if self._gated else (wide, None)
        if routing:
            neurons = at_neurons.routed(layer, routing, self._activation(gate))
        else:
            neurons = at_neurons.dense(layer, first, self._activation(gate))
        return neurons if values is None else neurons.mul_(values)


class _Dense:
    def __init__(self, layer: nn.Module, names: DenseNames, first: int, like: Tensor) -> None:
        parent = layer.get_submodule(names.parent)
        narrow = getattr(parent, names.narrow)
        self.neurons, self._first = sizes_of(narrow)[0], first
        self._widen = fused([getattr(parent, name) for name in names.widen])
        self._gate = NeuronGate(getattr(parent, names.activation), self.neurons, like, names.gated)
        self._narrow = fused([narrow])

    def __call__(self, hidden: Tensor, layer: int, at_neurons: NeuronPass) -> Tensor:
        return self._narrow(self._gate(self._widen(hidden), layer, at_neurons, self._first, None))


class Experts:
    """The experts of one layer. Each expert takes all its tokens at once."""

    def __init__(self, module: Any, grouped: Callable[[Tensor], Grouped]) -> None:
        self._count, _, width = module.down_proj.shape
        self.neurons = self._count * width
        self._widen, self._narrow = grouped(module.gate_up_proj), grouped(module.down_proj)
        self._gate = NeuronGate(module.act_fn, width, module.down_proj)

    def __call__(
        self, hidden: Tensor, chosen: Tensor, shares: Tensor, layer: int, at_neurons: NeuronPass
    ) -> Tensor:
        """`chosen` has each token's experts, and `shares` their weights."""
        by_expert, order = chosen.flatten().sort()
        numbers = torch.arange(self._count, device=order.device)
        ends = torch.searchsorted(by_expert, numbers, right=True)
        routing = Routing(order // chosen.shape[1], by_expert, self._count, len(hidden))
        wide = self._widen(hidden.index_select(0, routing.tokens), ends)
        outputs = self._narrow(self._gate(wide, layer, at_neurons, 0, routing), ends)
        # Unlike index_add_, this adds in the same order each time on a GPU.
        return nn.functional.embedding_bag(
            order.argsort().view_as(chosen),
            outputs,
            per_sample_weights=shares.to(outputs.dtype),
            mode="sum",
        )


class _Mixture:
    def __init__(self, layer: nn.Module, names: ExpertNames) -> None:
        router: Any = layer.get_submodule(names.router)
        self._score = projection(router.weight)
        self._chosen, self._normalised = router.top_k, getattr(router, "norm_topk_prob", True)
        self._experts = Experts(experts := layer.get_submodule(names.experts), packed_groups)
        experts._parameters.clear()  # Otherwise a CPU would hold the weights twice.
        self.neurons = self._experts.neurons

    def __call__(self, hidden: Tensor, layer: int, at_neurons: NeuronPass) -> Tensor:
        scores = self._score(hidden).float()
        top, chosen = (scores if self._normalised else scores.softmax(1)).topk(self._chosen)
        shares = top.softmax(1) if self._normalised else top
        return self._experts(hidden, chosen, shares, layer, at_neurons)
