"""Sign-in, bundles and the model registry."""
