"""Muon (Jordan et al. 2024) for the hidden weights, and Adam for the rest. torch's own takes no convolutions."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from mmqscraft.devices import autocast


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values near 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    with autocast(matrix.device, 'auto'):
        for _ in range(5):
            gram = x @ x.T
            x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


class Muon(torch.optim.Optimizer):
    """Steps are scaled to the size of Adam's, so one learning rate serves both."""

    def __init__(
        self, params: Iterable[Any], lr: float, betas: tuple[float, float] = (0.9, 0.99), weight_decay: float = 0.05
    ) -> None:
        super().__init__(params, {'lr': lr, 'betas': betas, 'weight_decay': weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group['params']:
                if weight.grad is not None:
                    self._update(weight, weight.grad, group)

    def _update(self, weight: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        rate = group['lr']
        beta1, beta2 = group['betas']
        state = self.state[weight]
        if not state:
            state.update(step=0, mean=torch.zeros_like(weight))
        state['step'] += 1
        mean = state['mean'].lerp_(gradient, 1 - beta1)
        if weight.dim() > 1:
            step = orthogonalised(gradient.lerp(mean, beta1).flatten(1))
            weight.mul_(1 - rate * group['weight_decay'])
            weight.sub_(step.reshape(weight.shape), alpha=0.2 * rate * max(step.shape) ** 0.5)
        else:
            square = state.setdefault('square', torch.zeros_like(weight))
            square.lerp_(gradient.square(), 1 - beta2)
            size = (square / (1 - beta2 ** state['step'])).sqrt_().add_(1e-8)
            weight.addcdiv_(mean, size, value=-rate / (1 - beta1 ** state['step']))
