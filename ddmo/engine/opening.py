"""The record with which a search opens."""

import getpass
import platform
import time
from importlib.metadata import version

import ddmo
from ddmo.data import Finding, Table
from ddmo.engine.meta_features import meta_features
from ddmo.predictor.files import library_versions
from ddmo.search.plan import Clock, Plan
from ddmo.search.record import SearchRecord
from ddmo.tracking.location import Location

_REMARKS_KEPT = 20


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


def opening_record(
    search_id: str,
    plan: Plan,
    table: Table,
    test: Table | None,
    findings: list[Finding],
    clock: Clock,
    location: Location,
) -> SearchRecord:
    config, dataset = plan.config, plan.dataset
    options = config.model_dump(mode="json", exclude={"store"})
    tools = {name: version(name) for name in ("mlflow", "optuna")}
    readings = [
        Finding("reading", "info", (), f"On reading {each.name!r}: {' '.join(each.remarks[:_REMARKS_KEPT])}")
        for each in (table, test)
        if each is not None and each.remarks
    ]
    return SearchRecord(
        id=search_id,
        name=config.name or f"{config.strategy}-{search_id[:6]}",
        experiment=config.experiment or f"{table.name} - {config.target}"[:400],
        author=location.user or _login(),
        started_at=time.time() - clock(),
        config=options | {"cluster": config.cluster and location.redact(config.cluster)},
        versions={"ddmo": ddmo.__version__, "python": platform.python_version(), **tools, **library_versions()},
        workers=plan.workers,
        table_name=table.name,
        table_digest=table.digest,
        test_table_digest=test.digest if test else None,
        split_digest=dataset.split_digest,
        test_digest=dataset.test_digest,
        train_rows=len(dataset.y),
        test_rows=0 if dataset.y_test is None else len(dataset.y_test),
        folds=len(plan.folds),
        fold_rows=plan.space.problem.rows,
        table_schema=dataset.schema.to_dict(),
        target=dataset.target.to_dict(),
        meta_features=meta_features(dataset),
        metric=plan.metric.name,
        space=plan.space.knobs,
        findings=[*dataset.findings, *findings, *readings],
    )
