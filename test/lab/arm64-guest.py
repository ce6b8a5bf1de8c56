"""Runs programs in the arm64 guest for the host, over one virtio serial port, with their bytes unchanged.

A frame is a kind (1 byte), a program's number and a length (4 bytes each, big-endian), then that many bytes.
From the host: `x` starts a JSON list of arguments, `i` is input, `c` closes the input.
To the host: `r` says that the guest is ready, `o` and `e` are output and errors, `d` is the exit status.
"""

import glob
import json
import queue
import struct
import subprocess
import threading
import time

HEADER = struct.Struct(">cII")

while not (ports := glob.glob("/dev/vport*")):
    time.sleep(0.05)
port = open(ports[0], "r+b", buffering=0)
sending = threading.Lock()


def send(kind, number, data=b""):
    frame = HEADER.pack(kind, number, len(data)) + data
    with sending:
        while frame:
            frame = frame[port.write(frame) :]


def receive(size):
    data = b""
    while len(data) < size:
        more = port.read(size - len(data))
        if not more:
            raise SystemExit
        data += more
    return data


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def feed(inbox, pipe):
    try:
        with pipe:
            for data in iter(inbox.get, None):
                pipe.write(data)
                pipe.flush()
    except BrokenPipeError:
        pass


def drain(pipe, kind, number):
    with pipe:
        while data := pipe.read1(1 << 15):
            send(kind, number, data)


def run(number, command, inbox):
    try:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        send(b"e", number, str(error).encode())
        send(b"d", number, b"127")
        return
    in_background(feed, inbox, child.stdin)
    errors = in_background(drain, child.stderr, b"e", number)
    drain(child.stdout, b"o", number)
    errors.join()
    send(b"d", number, str(child.wait()).encode())


inboxes = {}
send(b"r", 0)
while True:
    kind, number, size = HEADER.unpack(receive(HEADER.size))
    data = receive(size)
    if kind == b"x":
        inboxes[number] = queue.SimpleQueue()
        in_background(run, number, json.loads(data), inboxes[number])
    else:
        inboxes[number].put(data if kind == b"i" else None)
