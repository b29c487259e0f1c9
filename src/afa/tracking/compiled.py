"""How the tracker's inner loops are compiled."""

import numba

# Cached on disk and free of the GIL. Sums may be reordered, but NaN keeps its meaning.
# A kernel calls no kernel of another file: numba would not notice when that file changed.
kernel = numba.njit(
    cache=True,
    nogil=True,
    no_cfunc_wrapper=True,
    error_model="numpy",
    fastmath={"reassoc", "contract", "arcp", "nsz"},
)
