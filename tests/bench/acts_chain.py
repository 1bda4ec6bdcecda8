"""ACTS's Python package, and steps of our own in its sequencer. Without the package, a script ends with "skipped"."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import studies

try:
    import acts
    from acts import examples
    from acts.examples import hepmc3, reconstruction, simulation
except ModuleNotFoundError:
    print(f"{sys.modules['__main__'].__doc__}\nskipped: pyacts is not installed")
    sys.exit(0)

__all__ = ["QUIET", "UNITS", "WORK", "Step", "acts", "examples", "hepmc3", "reconstruction", "sequencer", "simulation"]

WORK = Path(studies.WORK.name)
UNITS = acts.UnitConstants
QUIET = acts.logging.WARNING


def sequencer(events: int) -> Any:
    return examples.Sequencer(events=events, numThreads=1, trackFpes=False, logLevel=QUIET, outputDir=str(WORK))


class Step(examples.IAlgorithm):
    """Python work among the sequencer's algorithms."""

    def __init__(self, work: Callable[[Any], object]) -> None:
        examples.IAlgorithm.__init__(self, "step", QUIET)
        self.work = work

    def execute(self, context: Any) -> Any:
        self.work(context)
        return examples.ProcessCode.SUCCESS

    def handle(self, kind: Any, content: Any, key: str) -> Any:
        handle = kind(self, content, key)
        handle.initialize(key)
        return handle
