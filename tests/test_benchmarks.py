"""The two benchmarks that time nothing."""

import re
import subprocess
import sys

import pytest
import torch
from helpers import ROOT, environment

pytestmark = pytest.mark.slow


def run(script, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / script, *arguments]
    return subprocess.run(command, env=environment(), capture_output=True, text=True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_without_a_gpu_its_check_says_so_in_its_table():
    process = run("gpu_check.py")
    assert process.returncode == 1
    last_line = process.stdout.splitlines()[-1]
    assert last_line.startswith("| versions | FAILED") and "is not available" in last_line


def test_the_docs_have_the_launches_that_are_counted():
    counts = re.findall(r"\| [\d,]+ \| [\d,]+ \|$", run("launches.py").stdout, re.MULTILINE)
    page = (ROOT / "docs" / "performance.md").read_text()
    assert len(counts) == 10
    assert [count for count in counts if count not in page] == []
