"""The steps: each module has `run(job, study)`, which reads paths, calls the library and writes the output.

Steps share one process, so they are thread-safe, print nothing and never exit.
"""
