"""Connecting to a Dask scheduler, and refusing a cluster that could not run a trial."""

import warnings
from contextlib import ExitStack
from pkgutil import resolve_name

from distributed import Client

from ddmo.errors import ConfigError
from ddmo.search.workers import remote
from ddmo.search.workers.child import describe

_CONNECT_SECONDS = 3.0
_FIRST_WORKER_SECONDS = 30.0


def connect(address: str) -> Client:
    # A job carries its fold's row numbers, which Dask would take for a table that is sent over and over.
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, name="ddmo")
    except OSError:
        raise ConfigError(
            f"The Dask scheduler {address} does not answer; check its address, and that it runs."
        ) from None
    except (ValueError, TypeError, ImportError) as error:
        fix = "give an address such as tcp://host:8786, and see to it that Dask's settings and version fit"
        raise ConfigError(f"The cluster {address} cannot be used ({describe(error)}); {fix}.") from None
    with ExitStack() as on_refusal:
        on_refusal.callback(client.close)
        _check(client, address)
        on_refusal.pop_all()
    return client


def _check(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, _FIRST_WORKER_SECONDS)
    except TimeoutError:
        raise ConfigError(f"The cluster {address} has no workers; start one with `dask worker {address}`.") from None
    # Dask would report a function that cannot be unpickled as a plain Exception, so this asks for it by name.
    for worker, found in client.run(resolve_name, f"{remote.__name__}:versions", on_error="return").items():
        if isinstance(found, ImportError):
            raise ConfigError(f"The worker {worker} cannot load ddmo ({found}); install ddmo on every worker.")
    own = remote.versions()
    for worker, found in client.run(remote.versions, on_error="return").items():
        for name in own if isinstance(found, dict) else ():  # An error is from a worker that has just left.
            if found.get(name) != own[name]:
                raise ConfigError(
                    f"The worker {worker} has {name} {found.get(name)} and this machine has {own[name]};"
                    " install the same version on both."
                )
    try:
        client.run_on_scheduler(remote.drop, "")  # The scheduler opens every task, and so imports that module.
    except ImportError as error:
        raise ConfigError(f"The scheduler {address} cannot load ddmo ({error}); install ddmo there too.") from None
