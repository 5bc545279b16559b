"""A history that keeps itself up to date, for the fronts that run for long."""
