/** Python for a container. It defines `used()`, the bytes that its cgroup holds without the file cache, in v1 or v2. */
export const DEFINE_USED = `
import os
os.chdir("/sys/fs/cgroup/memory" if os.path.isdir("/sys/fs/cgroup/memory") else "/sys/fs/cgroup")
def used():
    stat = dict(map(str.split, open("memory.stat")))
    total = open("memory.current" if os.path.exists("memory.current") else "memory.usage_in_bytes").read()
    return int(total) - int(stat["active_file"]) - int(stat["inactive_file"])`;

/** A program that grows until its container uses that much, prints `ready`, and stays. */
export const growingTo = (mib: number) => `${DEFINE_USED}
import signal
ballast = []
while used() < ${mib} << 20: ballast.append(b"x" * 200_000)
print("ready", flush=True)
signal.pause()`;
