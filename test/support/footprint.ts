import type { ContainerService } from "./service.js";

const PROGRAM = `
import glob, json, os
pids = sorted(int(name) for name in os.listdir("/proc") if name.isdigit() and int(name) != os.getpid())
def count(pid, entry): return len(os.listdir(f"/proc/{pid}/{entry}"))
rows = [row.split() for table in ("tcp", "tcp6") for row in open(f"/proc/net/{table}")]
print(json.dumps({
    "pids": pids,
    "threads": [count(pid, "task") for pid in pids],
    "descriptors": [count(pid, "fd") for pid in pids],
    "listening": sorted(row[1] for row in rows if row[3] == "0A"),
    "unix": [row for row in open("/proc/net/unix") if "podbreak" in row],
    "files": sorted(glob.glob("/tmp/*") + glob.glob("/dev/shm/*")),
}))`;

/** Whatever podbreak could leave in a container. Undefined if a process ended while it was being read. */
export function footprint(service: ContainerService) {
  return service.exec("python", "-I", "-S", "-B", "-c", PROGRAM).then(JSON.parse, () => undefined);
}
