"""The Design page: models of several responses, their optimum, and the next points to simulate."""
