"""Faults of an architecture, looked for on tiny random problems of every kind."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from reasoning_bench.checks.findings import Finding, example
from reasoning_bench.contracts.answers import UNNAMED, Answer, Classes, Mask, Number, Pointer
from reasoning_bench.contracts.architecture import Architecture, Shape, answer_fields
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.errors import Unsupported, describe
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.memory import Watcher
from reasoning_bench.training.meta_device_check import MixedDevices, OneDevice, step_on_meta_device
from reasoning_bench.training.network import build
from reasoning_bench.training.outputs import is_heuristic, outputs_of
from reasoning_bench.training.random_problems import random_split

FEATURES, EDGE_FEATURES = 3, 2
SIZES = (1, 2, 3, 4, 6)  # objects in the problems of a ragged batch
KINDS = (Classes(5), Number(), Classes(5, per_node=True), Number(per_node=True))
ON_SETS: Mapping[str, Answer] = {
    "whole": Mask(),
    "object": Pointer(),
    "per-node": Pointer("node"),
    "per-pair": Classes(3, per="pair"),
    "third": Pointer("pair"),
}
ON_GRAPHS = {"neighbour": Pointer("node", True), "edge": Mask("edge"), "via": Pointer("edge")}


@dataclass(frozen=True)
class Case:
    """A kind of task, with a batch of its problems."""

    kind: Answer | Mapping[str, Answer]
    graph: bool
    edge_features: int = 0
    sizes: tuple[int, ...] = SIZES
    context: int = 0

    def __str__(self) -> str:
        columns = f" with {self.edge_features} edge features" if self.graph else ""
        columns += " and a context" * bool(self.context)
        return f"{'graphs' if self.graph else 'sets'}{columns}, {self.kind}"

    @property
    def shape(self) -> Shape:
        kinds = self.kind if isinstance(self.kind, Mapping) else {UNNAMED: self.kind}
        return Shape(
            features=FEATURES,
            objects=max(self.sizes),
            **answer_fields(kinds),
            context=self.context,
            graph=self.graph,
            edge_features=self.edge_features,
            ragged=len(set(self.sizes)) > 1,
            neighbours=2.0,
            columns=tuple(f"column {index}" for index in range(FEATURES)),
        )

    def data(self, device: str = "cpu") -> DeviceSplit:
        return random_split(self.shape, self.sizes, device)


class CaseCheck:
    """One architecture on one case. Each `fault_*` method returns a finding or None."""

    def __init__(self, architecture: Architecture, case: Case) -> None:
        self.architecture, self.case = architecture, case
        self.data = case.data()
        self.model = build(architecture, case.shape)
        self.outputs(self.batch())  # gives lazy layers their sizes
        with torch.no_grad():  # a layer that starts at zero would hide what lies before it
            for parameter in self.model.parameters():
                parameter.add_(torch.randn_like(parameter), alpha=0.05)
        self.reached: dict[str, bool] = {}

    def batch(self, *rows: int) -> Batch:
        return self.data.batch(
            torch.tensor(rows or range(len(self.data)), device="cpu"), self.data.whole
        )

    @torch.no_grad()
    def outputs(self, batch: Batch, row: int = 0, back: int = 0) -> Tensor:
        """All that the model says about one problem, with its objects moved `back` places."""
        size, slots, edges = int(batch.mask[row].sum()), 0, 0
        if batch.edge_mask is not None:
            slots, edges = batch.edge_mask.shape[1], int(batch.edge_mask[row].sum())
        real = {"node": torch.arange(size).roll(-back), "edge": torch.arange(edges)}
        real["link"] = torch.cat([real["edge"], slots + real["node"]])
        outputs, parts = outputs_of(self.model.eval(), batch, self.data.kinds)[0], []
        for name, kind in self.data.kinds.items():
            scores = outputs[name][row]
            for dimension, axis in enumerate(kind.score_axes):
                scores = scores.index_select(dimension, real[axis])
            parts.append(scores.flatten())
        return torch.cat(parts)

    def fault_gradients(self) -> Finding | None:
        batch, data = self.batch(), self.data
        if is_heuristic(self.model, batch, data.kinds):
            return None
        named = {name: one for name, one in self.model.named_parameters() if one.requires_grad}
        outputs, extra = outputs_of(self.model.train(), batch, data.kinds)
        loss = data.losses(outputs, batch, torch.arange(len(data)), data.whole).mean()
        loss = loss if extra is None else loss + extra
        if not (named and loss.requires_grad):
            cause = "the output is detached or made by argmax, or layers are kept in a plain list"
            return self._fault("gradients", "no gradient reaches any parameter", cause)
        found = torch.autograd.grad(loss, list(named.values()), allow_unused=True)
        gradients = {name: one for name, one in zip(named, found, strict=True) if one is not None}
        self.reached = {name: name in gradients for name in named}
        broken = [name for name, one in gradients.items() if not one.isfinite().all()]
        if broken or not loss.isfinite():
            message = f"the gradient of {broken[0]}" if broken else "the output"
            cause = "sqrt, log or division at zero, or a min or max over nothing but padding"
            return self._fault("gradients", f"{message} is not finite", cause)
        if not any(one.any() for one in gradients.values()):
            cause = "round, sign or a comparison stands between the parameters and the output"
            return self._fault("gradients", "every gradient is zero", cause)
        return None

    def fault_randomness(self) -> Finding | None:
        return self._compare(
            "randomness",
            "the same input gives different outputs in evaluation mode",
            "F.dropout without training=self.training, or other noise; use nn.Dropout",
            lambda row: (self.outputs(self.batch(), row), self.outputs(self.batch(), row)),
        )

    def fault_neighbours(self) -> Finding | None:
        return self._compare(
            "batch",
            "a problem's output depends on the other problems in its batch",
            "a reduction or attention runs over axis 0, or a norm keeps no running statistics",
            lambda row: (
                self.outputs(self.batch(row, row)),
                self.outputs(self.batch(row, row - 1 if row else 1)),
            ),
        )

    def fault_padding(self) -> Finding | None:
        return self._compare(
            "padding",
            "a problem's output depends on its padding",
            "a pooling ignores batch.mask, or messages ignore batch.edge_mask; see rb.nn.pool",
            lambda row: (self.outputs(self._unpadded(row)), self.outputs(self.batch(row))),
        )

    def fault_order(self) -> Finding | None:
        def both(row: int) -> tuple[Tensor, Tensor]:
            return self.outputs(self.batch(row)), self.outputs(_rotated(self.batch(row)), back=1)

        if not self.architecture.order_invariant:
            return None
        cause = "it reads objects by position; if that is meant, set order_invariant = False"
        return self._compare(
            "order", "a problem's output depends on the order of its objects", cause, both
        )

    def fault_devices(self) -> Finding | None:
        if is_heuristic(self.model, self.batch(), self.data.kinds):
            return None
        cause = (
            "a tensor made without device=batch.nodes.device, one kept without register_buffer, "
            "or layers in a plain list instead of nn.ModuleList"
        )
        try:
            step_on_meta_device(self.model, self.case.data("meta"))
        except MixedDevices as error:
            return self._fault("devices", f"on a GPU this would fail: {describe(error)}", cause)
        except Exception as error:
            if stray := self._stray_beyond_a_read():
                return self._fault("devices", f"on a GPU this would fail: {stray}", cause)
            where = describe(error).rpartition(" (")[2].removesuffix(")")
            message = "the step cannot be captured, so a GPU will run it eagerly"
            place = f" ({where})" if ", line " in where else ""
            return Finding(
                "note", "capture", message, f"it waits for values from the device{place}"
            )
        return None

    def _unpadded(self, row: int) -> Batch:
        data = self.data
        own = Bucket(data.whole.members, int(data.sizes[row]), int(data.edge_counts[row]), 1)
        return data.batch(torch.tensor([row]), own)

    def _stray_beyond_a_read(self) -> str | None:
        """Swap the roles: the model on the CPU, and on `meta` what is made without a device."""
        model, batch = build(self.architecture, self.case.shape), self.batch()
        model(batch)
        try:
            with torch.device("meta"), OneDevice():
                model(batch)
        except MixedDevices as error:
            return describe(error)
        except Exception:  # a tensor for the host's own use, which is no fault
            pass
        return None

    def _compare(
        self, check: str, message: str, cause: str, both: Callable[[int], tuple[Tensor, Tensor]]
    ) -> Finding | None:
        for row, size in enumerate(self.case.sizes):
            first, second = both(row)
            if not torch.allclose(
                first, second, rtol=1e-4, atol=1e-5 * (1 + float(first.abs().max()))
            ):
                shown = example(objects=size, one_output=first.numpy(), the_other=second.numpy())
                return Finding("fault", check, message, cause, f"case: {self.case}\n{shown}")
        return None

    def _fault(self, check: str, message: str, cause: str) -> Finding:
        return Finding(
            "fault", check, message, cause, f"case: {self.case}\nobjects: {list(self.case.sizes)}"
        )


def findings(architecture: Architecture) -> list[Finding]:
    """The first finding of each kind."""
    cases = [Case(kind, graph, EDGE_FEATURES * graph) for graph in (False, True) for kind in KINDS]
    cases += [
        Case(Number(), graph=True),
        Case(Number(), graph=False, context=2),
        Case(ON_SETS, False),
    ]
    cases.append(Case({**ON_SETS, **ON_GRAPHS}, True, EDGE_FEATURES))
    found: dict[str, Finding] = {}
    reached: dict[str, bool] = {}
    accepted = 0
    with torch.random.fork_rng(devices=[]), _one_thread():
        for case in cases:
            for variant in (case, replace(case, sizes=(max(SIZES),) * 3)):  # it may decline padding
                try:
                    for finding in _try(architecture, variant, reached):
                        found.setdefault(finding.check, finding)
                except Unsupported:
                    continue
                accepted += 1
                break
    if unreached := [name for name, ever in reached.items() if not ever]:
        cause = "a layer is made but never called, or its result is detached or dropped"
        message = f"no gradient reaches {', '.join(unreached[:4])}"
        found.setdefault("gradients", Finding("fault", "gradients", message, cause))
    if not accepted:
        cause = f"the checks use {FEATURES} features and up to {max(SIZES)} objects"
        return [
            Finding("warning", "declined", "it declines every case, so nothing was checked", cause)
        ]
    return list(found.values())


@contextmanager
def _one_thread() -> Iterator[None]:
    """As in a worker. On tensors this small, more threads only wait for one another."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _try(architecture: Architecture, case: Case, reached: dict[str, bool]) -> Iterator[Finding]:
    try:
        checker = CaseCheck(architecture, case)
        if case.context and "context" not in Watcher(checker.model, checker.batch()).read:
            raise Unsupported
        broken = checker.fault_gradients()
        for name, now in checker.reached.items():
            reached[name] = reached.get(name, False) or now
        # With noise or NaN in the outputs, the comparisons after it would only repeat that fault.
        if first := broken or checker.fault_randomness():
            yield first
        else:
            yield from filter(
                None, (checker.fault_neighbours(), checker.fault_padding(), checker.fault_order())
            )
        if not broken and (device := checker.fault_devices()):
            yield device
    except Unsupported:
        raise
    except Exception as error:
        message = describe(error)
        if "the model must return" in message:
            check, cause = (
                "shape",
                "it ignores what shape says of the answer; rb.nn.Decoder fits any",
            )
        else:
            check, cause = "crash", "see the line that the message names"
        advice = "; to decline such tasks, raise rb.Unsupported(reason) in build()"
        yield Finding("fault", check, message, cause + advice, f"case: {case}")


def _rotated(batch: Batch) -> Batch:
    """One problem, with each object moved on by one place."""
    size, nodes = int(batch.mask.sum()), batch.nodes.clone()
    nodes[:, :size] = batch.nodes[:, :size].roll(1, 1)
    if batch.edges is None or batch.edge_mask is None:
        return replace(batch, nodes=nodes)
    return replace(batch, nodes=nodes, edges=(batch.edges + 1) % size * batch.edge_mask[..., None])
