"""What a command says about a cell. None of it changes the cell's numbers."""

from typing import Any

from reasoning_bench.contracts.division import Division
from reasoning_bench.store.base import Stored

FIRST_FRESH_SEED = 10_000  # of a search's final cells; beyond any seed that `--seeds` reaches

# Why a cell is in the open division.
BY_HAND = "values chosen by hand for the task"
SEARCHED = "the winner of a search"
TRIED = "a trial"
STORED_WEIGHTS = "stored weights"
MADE_ELSEWHERE = "made elsewhere"


class PublishedScore(Stored):
    """A score from the literature, as in `rb.Published`."""

    architecture: str
    accuracy: float
    source: str
    model: str = ""
    division: Division = "open"
    authors: str = ""


class StoredSuite(Stored):
    """The suite in whose mean a cell counts."""

    name: str
    weights: dict[str, int]  # by the label of each of its tasks


class Run(Stored):
    """One run that asked for a cell, with those of its labels that two runs may differ in."""

    started: str  # ISO 8601, in UTC
    task: str
    architecture: str
    reference: str
    headline: str
    preset: str
    overrides: dict[str, Any] | None
    suite: StoredSuite | None
    division: Division = "open"
    division_note: str = ""


class About(Stored):
    """What a page tells its reader of a cell's plugins, which need not be installed by then."""

    task: str = ""
    why_aligned: str = ""
    architecture: str = ""
    example: str = ""  # a small problem and its answer, as JSON


class Labels(Stored):
    """A cell's names and its place in a comparison. The seeds of a pairing share them."""

    task: str  # the spec as it was given
    architecture: str
    family: str
    preset: str
    overrides: dict[str, Any] | None = None  # the recipe keys that the user set; None if unknown
    searched: bool = False  # whether it is one of the final cells of a search
    tuned: bool = True
    suggested: dict[str, Any] = {}  # values that the task gave it, in place of its defaults
    ablated: str | None = None  # the part of its reference that it lacks
    division: Division = "open"
    division_note: str = ""  # why it is open, or with how many trials it was tuned

    reference: str = ""
    aligned: str | None = None
    is_aligned: bool = False
    published: list[PublishedScore] = []
    headline: str = "test"
    suite: StoredSuite | None = None
    about: About = About()

    # A hash of the example problems and the scoring of a user's task or file, which declare no
    # version when they change. Seeds that differ in it do not share a row.
    examples: str | None = None

    # Reading a folder fills in `runs`, from its manifests. Only a study stores these four.
    runs: list[Run] = []  # all that asked for the cell, oldest first
    remarks: list[str] = []  # what the report that became the study said below its tables
    is_focus: bool = False  # whether a report chose it as the row whose gaps are shown
    is_chosen_reference: bool = False  # whether a report chose to measure gaps from it

    def as_run(self, started: str) -> Run:
        """Describe the run that began at this time and gave these labels."""
        return Run(
            started=started,
            task=self.task,
            architecture=self.architecture,
            reference=self.reference,
            headline=self.headline,
            preset=self.preset,
            overrides=self.overrides,
            suite=self.suite,
            division=self.division,
            division_note=self.division_note,
        )
