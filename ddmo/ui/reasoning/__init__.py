"""Why a search tried what it did."""

from ddmo.ui.reasoning.sections import show_reasoning

__all__ = ["show_reasoning"]
