"""Models under a name and an alias, in MLflow's registry."""

import re
from dataclasses import dataclass

from ddmo.errors import ConfigError, StoreError, unknown_name
from ddmo.tracking import names
from ddmo.tracking.queries import LoggedSearch
from ddmo.tracking.store import Store, all_pages

_NAME = r"\w[\w.\-]{0,199}"
_ALIAS = r"(?!latest$|v\d+$)[a-z0-9_\-]{1,200}"


@dataclass(frozen=True)
class Registered:
    """One version of a registered model."""

    name: str
    version: int
    aliases: tuple[str, ...]
    run_id: str

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.version}"


def list_registered(store: Store, search: LoggedSearch | None = None) -> list[Registered]:
    """Every version, or those of one search's models; by name, and the newest first."""
    if not store.exists:
        return []
    with store.guard():
        query = search and f"run_id = '{search.run_id}'"
        versions = all_pages(store.client.search_model_versions, filter_string=query)
        aliases = {name: store.client.get_registered_model(name).aliases for name in {each.name for each in versions}}
    found = []
    for each in versions:
        own = sorted(alias for alias, version in aliases[each.name].items() if int(version) == int(each.version))
        found.append(Registered(each.name, int(each.version), tuple(own), each.run_id or ""))
    return sorted(found, key=lambda each: (each.name, -each.version))


def register(search: LoggedSearch, name: str, alias: str | None = None, finalist: str | None = None) -> Registered:
    """A model that the name already has keeps its version. The alias moves here from any other version."""
    from mlflow.exceptions import MlflowException

    if not re.fullmatch(_NAME, name):
        raise ConfigError(f"A model cannot be named {name!r}; use up to 200 letters, digits and . _ - without spaces.")
    if alias is not None and not re.fullmatch(_ALIAS, alias, re.IGNORECASE | re.ASCII):
        raise ConfigError(f"An alias cannot be {alias!r}; use letters, digits and _ -, but not latest or such as v1.")
    store, model = search.store, search.logged_model(finalist)
    with store.guard():
        client, source = store.client, model.artifact_location
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        versions = all_pages(client.search_model_versions, filter_string=f"run_id = '{search.run_id}'")
        version = next((each for each in versions if (each.name, each.source) == (name, source)), None)
        # A `models:/` source would be looked up in the process's global store, which need not be this one.
        version = version or client.create_model_version(name, source, search.run_id, model_id=model.model_id)
        if alias is not None:
            client.set_registered_model_alias(name, alias, version.version)
    return next(each for each in list_registered(store, search) if each.uri == f"models:/{name}/{version.version}")


def registered_bytes(store: Store, uri: str) -> bytes:
    """The model file of `models:/name@alias`, `models:/name/3` or `models:/name/latest`."""
    known: dict[str, Registered] = {}
    for each in list_registered(store):
        known |= dict.fromkeys((each.uri, *(f"models:/{each.name}@{alias}" for alias in each.aliases)), each)
        known.setdefault(f"models:/{each.name}/latest", each)
    if not known:
        raise StoreError(f"The store {store.location} has no registered model; `ddmo register` adds one.")
    if uri not in known:
        raise StoreError(unknown_name("registered model", uri, known))
    with store.guard():
        root = store.client.get_model_version_download_uri(known[uri].name, str(known[uri].version))
    if names.MODEL_FILE not in store.artifact_names(root):
        raise StoreError(f"The model {uri} has no file that ddmo made; open it with MLflow, if you trust it.")
    return store.read_artifact(root, names.MODEL_FILE)
