"""targets.py NAME [ARGUMENT...]: a process to inject into. It says `ready`, then reports in lines on stdout."""

import ctypes
import json
import math
import mmap
import os
import resource
import select
import signal
import struct
import sys
import threading
import time

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, PR_SET_PTRACER = 1, 4, 22, 38, 0x59616D61
MADV_GUARD_INSTALL = 102
libc = ctypes.CDLL(None, use_errno=True)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]
libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


def say(value):
    os.write(1, json.dumps(value).encode() + b"\n")


def has_input():
    return bool(select.select([0], [], [], 0)[0])


def idle():
    """Echoes each request; `setgid` first makes a call that the C library relays to every thread."""
    say("ready")
    while request := os.read(0, 100).decode().strip():
        if request == "setgid":
            os.setgid(os.getgid())
        say(request)


def spinning():
    say("ready")
    while True:
        pass


def as_if_in_handler():
    """Runs the interpreter with a handled signal blocked, which is all that shows of a running signal handler."""
    signal.signal(signal.SIGUSR1, print)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    spinning()


def sleeping():
    signal.signal(signal.SIGUSR1, lambda *_: say("signalled"))
    say("ready")
    time.sleep(3600)


def busy(thread_count):
    """Allocates and computes on every thread, under a stream of signals. Each request is answered with the count of
    wrong results, once every thread has made progress. No thread is kept idle for the injector's convenience."""
    numbers = [math.sin(n) * 1e3 for n in range(1000)]
    rounds, wrong = [0] * int(thread_count), []

    def arithmetic():
        return sum(numbers), math.fsum(numbers), math.hypot(*numbers), sum((x + 1j) ** 7 / 3 for x in numbers[:100])

    def work(index):
        blocks = [bytearray(600 + 2999 * n) for n in range(20)]
        for pointer in [libc.malloc(2000 + 64 * n) for n in range(8)]:
            libc.free(pointer)
        if arithmetic() != expected or any(block[-1] for block in blocks):
            wrong.append(index)
        rounds[index] += 1

    def work_for_ever(index):
        while True:
            work(index)

    start = time.thread_time()
    expected = arithmetic()
    pace = max(time.thread_time() - start, 0.001)  # so that an emulated CPU is not swamped
    sys.setswitchinterval(pace)
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 3 * pace, 3 * pace)
    for index in range(1, len(rounds)):
        threading.Thread(target=work_for_ever, args=[index], daemon=True).start()
    say("ready")
    while True:
        work(0)
        if has_input():
            if not os.read(0, 100):
                os._exit(0)
            before = list(rounds)
            while any(now == then for now, then in zip(rounds, before)):
                work(0)
            say({"wrong": len(wrong), "blocked": len(signal.pthread_sigmask(signal.SIG_BLOCK, []))})


def holding_gil():
    say("ready")
    ctypes.PyDLL(None).read(0, ctypes.create_string_buffer(100), 100)
    if sys.argv[2:] != ["exit"]:
        os.read(0, 1)


def out_of_memory():
    """Too little address space is left for a thread's stack, so pthread_create fails and sets errno."""
    buffer, read = ctypes.create_string_buffer(100), libc.read
    with open("/proc/self/statm") as file:
        limit = int(file.read().split()[0]) * mmap.PAGESIZE + (4 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    say("ready")
    while True:
        ctypes.set_errno(77)
        if read(0, buffer, 100) <= 0:
            return
        say(ctypes.get_errno())


def waiting(kind, milliseconds):
    """Repeats a timed wait through the C library, which unlike Python hides neither EINTR nor an early end."""
    milliseconds = int(milliseconds)
    poller, events = select.epoll(), ctypes.create_string_buffer(64)
    semaphore = ctypes.create_string_buffer(64)
    libc.sem_init(semaphore, 0, 0)

    def pair(total, unit):
        return (ctypes.c_long * 2)(*divmod(total, unit))

    wait = {
        "poll": lambda: libc.poll(None, 0, milliseconds),
        "epoll_wait": lambda: libc.epoll_wait(poller.fileno(), events, 1, milliseconds),
        "select": lambda: libc.select(0, None, None, None, pair(milliseconds * 10**3, 10**6)),
        "nanosleep": lambda: libc.nanosleep(pair(milliseconds * 10**6, 10**9), None),
        "sem_timedwait": lambda: libc.sem_timedwait(semaphore, pair(time.time_ns() + milliseconds * 10**6, 10**9)),
    }[kind]
    outcomes = set()
    say("ready")
    while not has_input():
        start = time.monotonic()
        failed = wait() != 0 and ctypes.get_errno() != 110  # ETIMEDOUT
        early = time.monotonic() - start < milliseconds / 1000
        outcomes.add(os.strerror(ctypes.get_errno()) if failed else "early" if early else "timed out")
    say(sorted(outcomes))


def locked():
    """Waits for ever in the way that a thread waits for malloc's lock."""
    mutex = ctypes.create_string_buffer(64)
    libc.pthread_mutex_lock(mutex)
    say("ready")
    libc.pthread_mutex_lock(mutex)


def short_of_stack():
    """The only idle thread has a few pages left above its guard."""
    size, left = 1 << 18, 1 << 14
    stack = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    base = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(stack)))
    attributes = ctypes.create_string_buffer(64)
    libc.pthread_attr_init(attributes)
    libc.pthread_attr_setstack(attributes, base, size)
    assert libc.mprotect(base, size - left, 0) == 0
    assert libc.pthread_create(ctypes.byref(ctypes.c_ulong()), attributes, libc.pause, None) == 0
    locked()


def thread_idle():
    """The only idle thread is one whose stack the C library made."""
    assert libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None) == 0
    locked()


def thread_in_plain_mapping(left):
    """As glibc 2.42 makes stacks: the guard is a marked page of the stack's own mapping, `left` bytes below its top.

    With 0 there is no guard, as for a stack from the heap.
    """
    size, left = 1 << 20, int(left)
    stack = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    base = ctypes.addressof(ctypes.c_char.from_buffer(stack))
    assert libc.mprotect(ctypes.c_void_p(base), mmap.PAGESIZE, mmap.PROT_READ) == 0  # parts it from the mapping below
    if left:
        assert libc.madvise(ctypes.c_void_p(base + size - left - mmap.PAGESIZE), mmap.PAGESIZE, MADV_GUARD_INSTALL) == 0
    attributes = ctypes.create_string_buffer(64)
    libc.pthread_attr_init(attributes)
    libc.pthread_attr_setstack(attributes, ctypes.c_void_p(base), size)
    assert libc.pthread_create(ctypes.byref(ctypes.c_ulong()), attributes, libc.pause, None) == 0
    locked()


def finalizing():
    class Lingering:
        def __del__(self, write=os.write, read=os.read):
            write(1, b'"ready"\n')
            read(0, 1)

    sys.lingering = Lingering()


def filter_syscall(numbers, action):
    """Installs a seccomp filter that answers one system call, given by CPU, with `action`."""
    load_number, jump_if_equal, answer, allow = 0x20, 0x15, 0x06, 0x7FFF0000
    number = numbers[os.uname().machine]
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, number), (answer, 0, 0, action), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = (ctypes.c_ulong * 2)(len(steps), ctypes.addressof(code))
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    assert libc.prctl(PR_SET_SECCOMP, 2, ctypes.addressof(program), 0, 0) == 0


def sandboxed():
    kill_process = 0x80000000
    filter_syscall({"x86_64": 56, "aarch64": 220}, kill_process)  # clone
    filter_syscall({"x86_64": 435, "aarch64": 435}, kill_process)  # clone3
    idle()


def not_dumpable():
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    idle()


if __name__ == "__main__":
    if os.getpid() != 1:
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # an interrupted test must leave nothing spinning
    if "NO_PTRACER" not in os.environ:
        libc.prctl(PR_SET_PTRACER, -1, 0, 0, 0)  # for hosts with Yama
    target = globals()[sys.argv[1]]
    target(*sys.argv[2:][: target.__code__.co_argcount])
