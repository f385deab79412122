"""One optimiser step, written so that it can be captured as a CUDA graph.

Everything that it reads or changes is a tensor that stays at one address, and it never reads a
value back to the host.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.training import muon
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.outputs import outputs_of

ALIGNMENT = 16  # floats; fast matrix products want each weight to start on such a boundary


class Step:
    """Call it to train on the problems `rows` of `bucket` at the rate `lr`, which the caller sets.

    The model's parameters become views of one flat tensor. Clipping and AdamW then cost a handful
    of operations, however many layers there are.
    """

    def __init__(
        self,
        model: nn.Module,
        data: DeviceSplit,
        recipe: Recipe,
        optimiser: torch.optim.Optimizer | None = None,
    ) -> None:
        self.model, self.data, self.recipe, self.optimiser = model, data, recipe, optimiser
        self._scales = [x["lr"] / recipe.lr for x in optimiser.param_groups] if optimiser else []
        self.parameters = [one for one in model.parameters() if one.requires_grad]
        if not self.parameters:
            raise ValueError("the model has no parameters to train")
        if any(parameter.dtype != torch.float32 for parameter in self.parameters):
            raise ValueError("the model's parameters must all be float32")
        device = data.device
        # Muon takes the matrices, which then come last, and AdamW all that comes before them.
        matrices = sum(map(muon.is_matrix, self.parameters)) * (recipe.optimiser == "muon")
        if matrices:
            self.parameters.sort(key=muon.is_matrix)
        sizes = [one.numel() + -one.numel() % ALIGNMENT for one in self.parameters]
        self.weights, self.gradient, self.mean, self.variance = (
            torch.zeros(sum(sizes), device=device) for _ in range(4)
        )
        self.places, self.gradients, means = (
            [
                piece[: parameter.numel()].view(parameter.shape)
                for parameter, piece in zip(self.parameters, flat.split(sizes), strict=True)
            ]
            for flat in (self.weights, self.gradient, self.mean)
        )
        for parameter, place in zip(self.parameters, self.places, strict=True):
            parameter.data = place.copy_(parameter.data)
        first = len(sizes) - matrices
        self._for_muon = list(zip(self.places, self.gradients, means, strict=True))[first:]
        self._for_adamw = [
            flat[: sum(sizes[:first])]
            for flat in (self.weights, self.gradient, self.mean, self.variance)
        ]
        self._decay = recipe.weight_decay * (recipe.optimiser != "adam")
        self.rows = torch.zeros(recipe.batch_size, dtype=torch.long, device=device)
        self.lr, self.count, self.loss_sum = (torch.zeros((), device=device) for _ in range(3))
        self.bucket = replace(data.whole, batch_size=recipe.batch_size)
        self.parts = 1  # pieces into which a batch is cut when it does not fit in memory
        self.has_extra_loss = self.moves_parameters = False  # as seen so far

    def __call__(self) -> None:
        self.gradient.zero_()
        part_losses = []
        for rows in self.rows[: self.bucket.batch_size].tensor_split(self.parts):
            batch = self.data.batch(rows, self.bucket)
            outputs, extra = outputs_of(self.model, batch, self.data.kinds)
            # Divided by the full batch size, so that a problem weighs no more in a short batch.
            loss = self.data.losses(outputs, batch, rows, self.bucket).sum() / len(self.rows)
            part_losses.append(loss.detach())
            if extra is not None:
                loss, self.has_extra_loss = loss + extra * (len(rows) / len(self.rows)), True
            found = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
            torch._foreach_add_(self.gradients, found)
        if self.recipe.clip:
            excess = torch.linalg.vector_norm(self.gradient).div_(self.recipe.clip).clamp_(min=1)
            self.gradient.div_(excess)
        for parameter, place in zip(self.parameters, self.places, strict=True):
            if parameter.data_ptr() != place.data_ptr():  # the model has moved it, as cuDNN does
                parameter.data, self.moves_parameters = place.copy_(parameter.data), True
        self._update()
        for loss in part_losses:  # last, so that a step which runs out of memory leaves no trace
            self.loss_sum.add_(loss)

    def _update(self) -> None:
        if self.optimiser is not None:
            for group, scale in zip(self.optimiser.param_groups, self._scales, strict=True):
                group["lr"] = scale * float(self.lr)
            for parameter, gradient in zip(self.parameters, self.gradients, strict=True):
                parameter.grad = gradient
            self.optimiser.step()
            self.model.zero_grad()
            return
        if self.recipe.optimiser == "adam":  # whose decay is a part of the gradient
            self.gradient.add_(self.weights, alpha=self.recipe.weight_decay)
        for weight, gradient, mean in self._for_muon:
            change = muon.direction(gradient, mean).add_(weight, alpha=self.recipe.weight_decay)
            weight.addcmul_(change, self.lr, value=-1)
        if self.weights.device.type in ("cpu", "cuda") and self._for_adamw[0].numel():
            # The kernel behind `torch.optim.AdamW(fused=True)`, without its bookkeeping.
            weights, gradient, mean, variance = ([flat] for flat in self._for_adamw)
            self.count += 1
            torch._fused_adamw_(
                weights,
                gradient,
                mean,
                variance,
                [],
                [self.count],
                lr=self.lr,
                beta1=0.9,
                beta2=self.recipe.beta2,
                weight_decay=self._decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
        else:
            self.update_unfused()

    def update_unfused(self) -> None:
        """AdamW with its rate and step count on the device, which torch's unfused form lacks."""
        (weights, gradient, mean, variance), beta2 = self._for_adamw, self.recipe.beta2
        self.count += 1
        weights *= 1 - self.lr * self._decay
        mean.lerp_(gradient, 0.1)
        variance.lerp_(gradient.square(), 1 - beta2)
        spread = (variance / (1 - beta2**self.count)).sqrt() + 1e-8
        weights -= self.lr * mean / (1 - 0.9**self.count) / spread

    def state(self) -> dict[str, Tensor]:
        """Every tensor that a step changes, not copied, except those of a plugin's optimiser."""
        own = ("weights", "mean", "variance", "count", "loss_sum")
        buffers = {f"buffer.{name}": buffer for name, buffer in self.model.named_buffers()}
        return {name: getattr(self, name) for name in own} | buffers

    def snapshot(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.state().items()}

    def restore(self, snapshot: dict[str, Tensor]) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(snapshot[name])
