"""From a coding to the figures of a paper."""
