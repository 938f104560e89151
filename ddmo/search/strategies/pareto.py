"""NSGA-II's order (Deb et al. 2002), for pipelines that trade their loss against their size."""

import numpy as np

from ddmo.search.trial import Trial


def fronts(trials: list[Trial]) -> list[list[Trial]]:
    """First the trials that no other beats on both loss and size, then the same of the rest, and so on."""
    found: list[list[Trial]] = []
    for trial in sorted(trials, key=lambda trial: (trial.loss, trial.notes["size"], trial.number)):
        # Each front runs from low loss to small size, so only its last member can beat a newcomer.
        front = next((front for front in found if trial.notes["size"] < front[-1].notes["size"]), None)
        if front is None:
            found.append([trial])
        else:
            front.append(trial)
    return found


def fittest_first(trials: list[Trial]) -> list[Trial]:
    """By front and, within one, the least crowded first."""
    order = []
    for front in fronts(trials):
        places = np.array([(trial.loss, trial.notes["size"]) for trial in front])
        room = np.full(len(front), np.inf)
        room[1:-1] = (np.abs(places[2:] - places[:-2]) / np.maximum(np.ptp(places, axis=0), 1e-300)).sum(axis=1)
        order += [front[at] for at in np.argsort(-room, kind="stable")]
    return order
