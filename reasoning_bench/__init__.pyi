# The whole public API. `__init__.py` reads this file, and loads each name on first use.
from . import nn as nn
from .api import curve as curve
from .api import dataset as dataset
from .api import matrix as matrix
from .api import pyg_data as pyg_data
from .api import run as run
from .api import score as score
from .api import search as search
from .api import task as task
from .checks.run_checks import check as check
from .contracts.answers import Classes as Classes
from .contracts.answers import Mask as Mask
from .contracts.answers import Number as Number
from .contracts.answers import Pointer as Pointer
from .contracts.architecture import Architecture as Architecture
from .contracts.architecture import Shape as Shape
from .contracts.batch import Batch as Batch
from .contracts.hints import Column as Column
from .contracts.hints import Hints as Hints
from .contracts.parameters import Range as Range
from .contracts.problems import Problem as Problem
from .contracts.problems import Problems as Problems
from .contracts.suite import Suite as Suite
from .contracts.task import Published as Published
from .contracts.task import Task as Task
from .data.data_file import DataFile as DataFile
from .data.formats import read_data as read_data
from .data.formats import read_npz as read_npz
from .errors import InputError as InputError
from .errors import Unsupported as Unsupported
from .inspection import inspect as inspect
from .plugins.hooks import hookimpl as hookimpl
from .predictor import load_model as load_model
from .reporting.results import Results as Results
from .reporting.stored import report as report

__version__: str
