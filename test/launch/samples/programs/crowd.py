import os
import sys

reading, writing = os.pipe()
for _ in range(int(sys.argv[1])):
    started, starting = os.pipe()
    if os.fork() == 0:
        os.close(writing)
        os.write(starting, b".")
        os.read(reading, 1)
        os._exit(0)
    os.read(started, 1)
print("all started")  # mark: all
