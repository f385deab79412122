"""All that training does by the time: counting seconds, showing progress and saving checkpoints."""

import time
from collections.abc import Callable

from reasoning_bench.training.learner import Learner
from reasoning_bench.training.updates import Report, Update

CHECKPOINT_SECONDS = 15.0
PROGRESS_SECONDS = 0.5


class Clock:
    """It starts when it is made."""

    def __init__(self, report: Report, save: Callable[[], bytes]) -> None:
        self.report = report
        self.save = save
        self.last_count = time.monotonic()
        self.last_progress = self.last_count
        self.last_checkpoint = self.last_count

    def count(self, learner: Learner) -> None:
        """Add the time since the last count to a learner's, and now and then report its steps."""
        now = time.monotonic()
        learner.history.seconds += now - self.last_count
        self.last_count = now
        if now - self.last_progress > PROGRESS_SECONDS:
            learner.report(Update(step=learner.history.steps))
            self.last_progress = now

    def save_if_due(self) -> None:
        """Report a checkpoint, if the last one is old enough."""
        if self.last_count - self.last_checkpoint > CHECKPOINT_SECONDS:
            self.report(Update(checkpoint=self.save()))
            self.last_checkpoint = self.last_count
