"""The papers' methods: points, flow and furrows; the discriminant, hidden Markov models and their fusion."""
