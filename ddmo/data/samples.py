"""Made-up tables to try ddmo on. Each comes out the same every time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Sample:
    label: str
    description: str
    make: Callable[[], pd.DataFrame]
    target: str
    #: Other responses, which must not be inputs.
    exclude: tuple[str, ...] = ()


def _customers(rows: int = 2000) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    contract = rng.choice(["monthly", "one year", "two years"], rows, p=[0.55, 0.25, 0.2])
    months = rng.integers(1, 73, rows)
    charge = rng.uniform(20, 120, rows).round(2)
    calls = rng.poisson(1.3, rows)
    usage = rng.lognormal(3, 0.8, rows).round(1)
    autopay = rng.random(rows) < 0.45
    risk = -4.2 + 3 * np.exp(-months / 12) + 0.25 * calls**2 - 0.8 * autopay + 0.9 * (np.log(usage) - 3) ** 2
    risk += (contract == "monthly") * (0.6 + 2.2 * (charge > 80))
    return pd.DataFrame(
        {
            "customer id": [f"C{number:05}" for number in rng.permutation(rows)],
            "contract": contract,
            "months as customer": months,
            "monthly charge": charge,
            "support calls": calls,
            "data used [GB]": np.where(rng.random(rows) < 0.06, np.nan, usage),
            "autopay": autopay,
            "region": rng.choice(["north", "east", "south", "west"], rows),
            "outcome": np.where(rng.logistic(size=rows) < risk, "left", "stayed"),
        }
    )


def _houses(rows: int = 1500) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    premiums = pd.Series({"harbour": 1.3, "old town": 1.2, "garden city": 1.0, "station": 0.9, "outskirts": 0.8})
    district = rng.choice(premiums.index, rows)
    area = rng.lognormal(4.6, 0.3, rows).round()
    built = rng.integers(1900, 2025, rows)
    distance = rng.gamma(2, 3, rows).round(1)
    garden = rng.random(rows) < 0.4
    charm = 1 + 0.3 * ((built - 1965) / 60) ** 2  # The oldest and the newest sell best.
    price = 4.2 * area**0.9 * premiums[district].to_numpy() * charm * (0.7 + 0.6 * np.exp(-distance / 5)) + 25 * garden
    return pd.DataFrame(
        {
            "district": district,
            "area [m²]": area,
            "rooms": np.maximum(1, area / 28 + rng.normal(0, 0.7, rows)).round().astype(int),
            "year built": np.where(rng.random(rows) < 0.04, np.nan, built),
            "to centre [km]": distance,
            "garden": garden,
            "price [thousands]": (price * rng.lognormal(0, 0.06, rows)).round(1),
        }
    )


def _beams(rows: int = 80) -> pd.DataFrame:
    """A hollow steel cantilever under a load at its tip and its own weight, at the points of a Latin hypercube."""
    rng = np.random.default_rng(0)
    bounds = {
        "width [mm]": (30, 80),
        "height [mm]": (60, 160),
        "wall [mm]": (2, 8),
        "length [mm]": (800, 2000),
        "load [N]": (500, 2500),
    }
    inputs = {
        name: (low + (high - low) * (rng.permutation(rows) + rng.random(rows)) / rows).round(2)
        for name, (low, high) in bounds.items()
    }
    width, height, wall, length, load = inputs.values()
    inertia = (width * height**3 - (width - 2 * wall) * (height - 2 * wall) ** 3) / 12
    mass = 7.85e-6 * length * 2 * wall * (width + height - 2 * wall)
    weight = 9.81 * mass
    responses = {
        "mass [kg]": mass,
        "deflection [mm]": (load / 3 + weight / 8) * length**3 / (210_000 * inertia),
        "stress [MPa]": (load + weight / 2) * length * height / (2 * inertia),
    }
    return pd.DataFrame(inputs | responses).round(4)


SAMPLES = {
    "customers": Sample("Customers", "Classification: which of 2,000 customers will leave.", _customers, "outcome"),
    "houses": Sample("Houses", "Regression: the prices of 1,500 houses.", _houses, "price [thousands]"),
    "beams": Sample(
        "Beams",
        "Surrogates: 80 simulations with three responses.",
        _beams,
        "stress [MPa]",
        ("mass [kg]", "deflection [mm]"),
    ),
}
