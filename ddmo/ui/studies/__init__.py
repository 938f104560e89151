"""Races and nested scores: starting them as jobs, and drawing them from the store."""

from ddmo.ui.studies.results import show_studies
from ddmo.ui.studies.starting import offer_studies

__all__ = ["offer_studies", "show_studies"]
