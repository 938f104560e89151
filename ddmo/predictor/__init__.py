"""What users take away: a schema, fitted members, their blend, a threshold and intervals, in one safe file."""

from ddmo.predictor.blend import Blend
from ddmo.predictor.files import model_bytes, read_model, save_model
from ddmo.predictor.member import FoldModel, Member
from ddmo.predictor.predictor import Predictor
from ddmo.predictor.saved_estimator import SavedEstimator

__all__ = ["Blend", "FoldModel", "Member", "Predictor", "SavedEstimator", "model_bytes", "read_model", "save_model"]
