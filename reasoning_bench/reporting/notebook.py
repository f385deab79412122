"""How tasks, problems and models show themselves in a notebook."""

from collections.abc import Sequence
from functools import partial

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Problem, Problems
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.example import MOST_OBJECTS, best_to_draw
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.task_calls import example_problems, hints_of
from reasoning_bench.reporting.document import Column, Line, Note, Picture, Section, Table
from reasoning_bench.reporting.inspecting.drawings import Panel, draw_problems
from reasoning_bench.reporting.renderers.html import render_fragment
from reasoning_bench.specs.docstrings import summary_of
from reasoning_bench.specs.parameters import values_of

MOST_SHOWN = 3  # of several problems
TOO_LARGE = f"A problem of more than {MOST_OBJECTS} objects is not drawn."


def task_html(task: Task) -> str:
    """Show a task's description and parameters, and one of its problems with the answer."""
    examples = example_problems(task, 1)
    index = best_to_draw(examples.problems)
    panel = Panel(examples.problems[index], examples.answer(index))
    about = Section(
        title=task.name,
        paragraphs=[summary_of(type(task))],
        tables=[_facts_table(values_of(task))],
    )
    return render_fragment([about, _drawn([panel], hints_of(task), examples.kinds)])


def split_html(split: Labelled, hints: Hints) -> str:
    """Show what a split holds, and its first problems with their answers."""
    panels = []
    for index in range(min(len(split), MOST_SHOWN)):
        panels.append(Panel(split.problems[index], split.answer(index), title=f"problem {index}"))
    return render_fragment([_counted(split.problems), _drawn(panels, hints, split.kinds)])


def problems_html(problems: Problems) -> str:
    """Show what some problems hold, and the first of them."""
    panels = []
    for index in range(min(len(problems), MOST_SHOWN)):
        panels.append(Panel(problems[index], {}, title=f"problem {index}"))
    return render_fragment([_counted(problems), _drawn(panels, Hints(), {})])


def problem_html(problem: Problem) -> str:
    """Show the shapes of a problem's arrays, and its picture."""
    arrays = {name: array for name, array in vars(problem).items() if array is not None}
    shapes = _facts_table({name: list(array.shape) for name, array in arrays.items()})
    return render_fragment([Section(tables=[shapes]), _drawn([Panel(problem, {})], Hints(), {})])


def model_html(title: str, facts: dict[str, object], explanation: Sequence[str]) -> str:
    """Show what a trained network is, and what it has learnt if it can say."""
    sections = [Section(title=title, tables=[_facts_table(facts)])]
    if explanation:
        sections.append(Section(title="What it has learnt", paragraphs=explanation))
    return render_fragment(sections)


def _facts_table(facts: dict[str, object]) -> Table:
    columns = [Column(name, is_text=True) for name in facts]
    lines = [Line.of(*map(str, facts.values()))] if facts else []
    return Table(columns, [lines])


def _counted(problems: Problems) -> Section:
    facts: dict[str, object] = {"problems": f"{len(problems):,}"}
    if len(problems):
        facts["fewest objects"] = problems.sizes.min()
        facts["most objects"] = problems.sizes.max()
    facts["columns"] = problems.nodes.shape[-1]
    facts["form"] = "sets" if problems.edges is None else "graphs"
    return Section(tables=[_facts_table(facts)])


def _drawn(panels: Sequence[Panel], hints: Hints, kinds: Kinds) -> Section:
    """Draw each problem that is small enough, and say so if any is not."""
    small = [panel for panel in panels if len(panel.problem.nodes) <= MOST_OBJECTS]
    pictures = [Picture("problem", partial(draw_problems, [each], hints, kinds)) for each in small]
    notes = [Note(TOO_LARGE)] if len(small) < len(panels) else []
    return Section(pictures=pictures, notes=notes)
