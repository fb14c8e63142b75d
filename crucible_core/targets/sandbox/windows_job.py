"""On Windows, a job object does the warden's work: a memory limit, and an end with its owner."""

import ctypes
import struct
import sys
from collections.abc import Callable

_EXTENDED_LIMITS = 9
_LIMIT_JOB_MEMORY, _KILL_ON_CLOSE = 0x200, 0x2000
_SET_QUOTA_AND_TERMINATE = 0x101


def enrol(process_id: int, memory_bytes: int) -> Callable[[], object]:
    """Returns what kills the job."""
    if sys.platform != "win32":
        raise OSError("Only Windows has job objects.")
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    process = ctypes.c_void_p(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, process_id))
    basic = (0, 0, _LIMIT_JOB_MEMORY | _KILL_ON_CLOSE, 0, 0, 0, 0, 0, 0)
    limits = struct.pack("qqINNINII6Q4N", *basic, *[0] * 6, 0, memory_bytes, 0, 0)
    try:
        if not (
            kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
            and kernel.AssignProcessToJobObject(job, process)
        ):
            error = ctypes.WinError(ctypes.get_last_error())
            kernel.CloseHandle(job)
            raise error
    finally:
        kernel.CloseHandle(process)
    return lambda: kernel.CloseHandle(job)
