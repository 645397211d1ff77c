"""A layer's FFN on the fast path: dense, a mixture of experts, or the sum of the two."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import pi
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import ACT2CLS

from cotbench.models.local.cpu import elementwise_for
from cotbench.models.local.cpu.memory import discard
from cotbench.models.local.families import DenseNames, ExpertNames, Family
from cotbench.models.local.linear import Arithmetic, Grouped, Projection, sizes_of
from cotbench.models.local.neurons import NeuronPass, Routing

# Each of these is x * sigmoid(a * x + b * x ** 3), with its own a and b.
_GELU = (8 / pi) ** 0.5, 0.044715 * (8 / pi) ** 0.5
SIGMOID_FORMS = {
    nn.SiLU: (1.0, 0.0),
    ACT2CLS["silu"]: (1.0, 0.0),
    ACT2CLS["gelu_new"]: _GELU,
    ACT2CLS["gelu_pytorch_tanh"]: _GELU,
}


class Ffn:
    """A layer's FFN. Its neurons are numbered expert by expert, and then the dense ones."""

    def __init__(self, layer: nn.Module, family: Family, arithmetic: Arithmetic) -> None:
        self._parts: list[_Mixture | _Dense] = []
        self.neurons = 0
        if family.experts and _has(layer, family.experts.experts):
            self._add(_Mixture(layer, family.experts, arithmetic))
        if _has(layer, f"{family.dense.parent}.{family.dense.narrow}"):
            self._add(_Dense(layer, family.dense, self.neurons, arithmetic))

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

    def __init__(self, activation: nn.Module, device: torch.device, gated: bool = True) -> None:
        self._gated, self._at_once = gated, None
        self._activation: Projection = activation
        kernels, form = elementwise_for(device), SIGMOID_FORMS.get(type(activation))
        if kernels and form:
            self._at_once = partial(kernels.activate, form=form, gated=gated)
            self._activation = lambda gate: kernels.activate(gate.contiguous(), form, False)[0]
        elif kernels:  # torch treats the end of each thread's share in another way.
            self._activation = lambda gate: torch.stack(list(map(activation, gate)))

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
    def __init__(
        self, layer: nn.Module, names: DenseNames, first: int, arithmetic: Arithmetic
    ) -> None:
        parent = layer.get_submodule(names.parent)
        narrow = getattr(parent, names.narrow)
        self.neurons, self._first = sizes_of(narrow)[0], first
        self._widen = arithmetic.fused([getattr(parent, name) for name in names.widen])
        self._gate = NeuronGate(getattr(parent, names.activation), arithmetic.device, names.gated)
        self._narrow = arithmetic.fused([narrow])

    def __call__(self, hidden: Tensor, layer: int, at_neurons: NeuronPass) -> Tensor:
        return self._narrow(self._gate(self._widen(hidden), layer, at_neurons, self._first, None))


class Experts:
    """The experts of one layer. Each expert takes all its tokens at once."""

    def __init__(
        self, module: Any, grouped: Callable[[Tensor], Grouped], device: torch.device
    ) -> None:
        self._count, _, width = module.down_proj.shape
        self.neurons = self._count * width
        self._widen, self._narrow = grouped(module.gate_up_proj), grouped(module.down_proj)
        self._gate = NeuronGate(module.act_fn, device)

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
            per_sample_weights=shares.float(),
            mode="sum",
        )


class _Mixture:
    def __init__(self, layer: nn.Module, names: ExpertNames, arithmetic: Arithmetic) -> None:
        router: Any = layer.get_submodule(names.router)
        # Rounding would send a near tie to another expert.
        self._score = arithmetic._replace(dtype=torch.float32).projection(router.weight)
        self._chosen, self._normalised = router.top_k, getattr(router, "norm_topk_prob", True)
        experts = layer.get_submodule(names.experts)
        self._experts = Experts(experts, arithmetic.grouped, arithmetic.device)
        discard(*experts.parameters())
        experts._parameters.clear()
        self.neurons = self._experts.neurons

    def __call__(self, hidden: Tensor, layer: int, at_neurons: NeuronPass) -> Tensor:
        scores = self._score(hidden)
        top, chosen = (scores if self._normalised else scores.softmax(1)).topk(self._chosen)
        shares = top.softmax(1) if self._normalised else top
        return self._experts(hidden, chosen, shares, layer, at_neurons)
