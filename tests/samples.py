"""Problems as a task draws them."""

import numpy as np

from reasoning_bench.data.task_calls import sample, stream


def drawn(task, count):
    return sample(task, stream(0, "test"), count)


def assert_solved_alike(task, count):
    data = drawn(task, count)
    for index, problem in enumerate(data.problems):
        solved = task.solve(problem)
        for name, answer in data.answer(index).items():
            expected = solved[name] if isinstance(solved, dict) else solved
            assert np.shape(answer) == np.shape(expected) and np.ma.allequal(answer, expected)
    return data.problems
