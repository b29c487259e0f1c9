"""The experiment: settings, samples, analyses and their results."""
