"""Start-up, paid before a search's clock starts, so that each of several searches gets the same time."""

import os
import time
from contextlib import closing
from importlib import import_module

from ddmo.config import SearchConfig
from ddmo.search.workers import Job, open_executor, run_jobs

_PATIENCE_SECONDS = 60.0
_PAUSE_SECONDS = 0.02


def load_libraries(config: SearchConfig) -> None:
    """Leave this process and its spare workers with all that the first trials need."""
    if config.cluster is not None:
        return
    deadline, ready = time.monotonic() + _PATIENCE_SECONDS, set[int | None]()
    with closing(open_executor(config)) as executor:
        for module in ("ddmo.engine.search", "mlflow", "optuna"):
            import_module(module)
        _load_model_libraries(None, None)
        executor.share(())
        # A warm worker takes every job while its sibling is still starting, so each must answer for itself.
        # A job that failed answers None, and the search is left to say why.
        while len(ready) < executor.slots and None not in ready:
            jobs = [Job(_load_model_libraries, None, _PATIENCE_SECONDS) for _ in range(executor.slots)]
            run_jobs(executor, jobs, deadline - time.monotonic(), lambda: False)
            ready |= {job.value for job in jobs}


def _load_model_libraries(_shared: object, _argument: object) -> int:
    for module in ("sklearn.linear_model", "lightgbm", "skops.io"):
        import_module(module)
    time.sleep(_PAUSE_SECONDS)
    return os.getpid()
