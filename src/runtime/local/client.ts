import { spawn } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { parseEnvironment } from "../environment.js";
import type { ExecStream, Instance } from "../instance.js";
import { looksLikePython } from "../python-signs.js";
import type { RuntimeClient } from "../runtime.js";
import { Tail } from "../tail.js";
import { outputOf } from "./logs.js";

/** A process on this machine, with its descendants. */
export const localClient: RuntimeClient<{ pid: number }> = {
  async list() {
    requireLinux();
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    return pids
      .filter((pid) => looksLikePython({ image: basename(linkOf(pid, "exe")), command: [] }))
      .map((pid) => ({
        id: String(pid),
        name: fieldsOf(pid, "cmdline").join(" ").slice(0, 200),
        image: linkOf(pid, "exe"),
        status: "running",
        ports: "",
        target: `pid/${pid}`,
        looksLikePython: true,
      }));
  },

  async resolve({ pid }) {
    requireLinux();
    // After the name in brackets, `stat` has the state first and the start time twentieth.
    const status = fieldsOf(pid, "stat").join("").split(") ").at(-1)?.split(" ") ?? [];
    const [state, started] = [status[0], status[19]];
    if (started === undefined) {
      throw new PodbreakError("TARGET_NOT_FOUND", `No process has the id ${pid}.`, {
        hint: `${mention.operation("list_containers", "kind", "processes")} lists this machine's Python processes.`,
      });
    }
    const namespace = linkOf(pid, "ns/pid");
    if (namespace && namespace !== linkOf(process.pid, "ns/pid")) {
      throw new PodbreakError("INVALID_ARGUMENT", `Process ${pid} runs in a container.`, {
        hint: `Name the container or pod instead. ${mention.operation("list_containers")} lists them.`,
      });
    }
    return [processInstance(pid, started, state === "Z" ? "stopped" : state === "T" ? "paused" : "running")];
  },
};

function processInstance(pid: number, started: string, state: Instance["state"]): Instance {
  const env = parseEnvironment(fieldsOf(pid, "environ"));
  const executable = linkOf(pid, "exe");
  return {
    id: `${pid}@${started}`,
    name: `pid/${pid}`,
    state,
    status: state,
    notes: [],
    execsOutside: true,
    howToUnpause: "Send it SIGCONT.",
    config: {
      image: executable,
      command: [executable, ...fieldsOf(pid, "cmdline").slice(1)],
      workingDir: linkOf(pid, "cwd") || undefined,
      env,
      mounts: [],
      ports: [],
      probes: [],
      rootPid: pid,
    },
    logs: (options, signal) => outputOf(pid, options, signal),
    exec: async (command) => run(command),
  };
}

function run([program = "", ...args]: readonly string[]): ExecStream {
  // In a session of its own, so that Ctrl-C reaches podbreak alone, which then detaches in good order.
  const child = spawn(program, args, { detached: true });
  const diagnostics = new Tail();
  child.stderr.on("data", (chunk) => diagnostics.add(chunk));
  child.on("error", (error) => diagnostics.add(error.message));
  child.stdin.on("error", () => {}); // the end of stdout reports the exit
  const closed = new Promise((resolve) => child.once("close", resolve));
  return {
    stdin: child.stdin,
    stdout: child.stdout,
    diagnostics: () => diagnostics.text,
    async close() {
      child.stdout.destroy();
      child.stderr.destroy();
      child.kill("SIGKILL");
      await closed;
    },
  };
}

function requireLinux(): void {
  if (process.platform === "linux") return;
  throw new PodbreakError("INVALID_ARGUMENT", "Local processes can be debugged only on Linux.", {
    hint: "Run the service in a container, and name that.",
  });
}

function fieldsOf(pid: number, entry: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/${entry}`, "utf8").split("\0").filter(Boolean);
  } catch {
    return [];
  }
}

function linkOf(pid: number, entry: string): string {
  try {
    return readlinkSync(`/proc/${pid}/${entry}`);
  } catch {
    return "";
  }
}
