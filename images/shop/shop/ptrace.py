"""Needed only when the shop runs outside a container, where podbreak cannot start a helper."""

import ctypes

PR_SET_PTRACER = 0x59616D61
PR_SET_PTRACER_ANY = ctypes.c_ulong(-1)


def allow_debuggers() -> None:
    """Lets any process of this user trace this one, which Yama otherwise allows only to its ancestors.

    A fork does not inherit this, so each worker must call it. Without Yama the call fails, and is not needed.
    """
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0)
