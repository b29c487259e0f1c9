"""The Python interface: what the commands write, as data frames."""
