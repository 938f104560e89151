"""The surrogates beside SMT, egobox and scikit-learn."""

import os

# Read when the libraries load, so set before any of them is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
