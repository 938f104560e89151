"""Design on models of expensive simulations: curves, sensitivities, optima and the next points to run."""
