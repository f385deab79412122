"""The suite `sequences`."""

import reasoning_bench as rb


@rb.hookimpl
def register_suites() -> list[rb.Suite]:
    tasks = ["parity", "brackets", "modular-sum"]
    return [rb.Suite("sequences", tasks, ["transformer", "lstm"], dict.fromkeys(tasks, 1))]
