"""Settings of the whole process, for the window and the command line alike."""

import os


def prepare_process() -> None:
    """Before NumPy is imported."""
    # Small matrices gain nothing from threads, and the window needs a core.
    for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
    # Once it has freed a block this large, glibc reuses smaller ones and no longer asks the system for fresh pages.
    bytes(30 << 20)
