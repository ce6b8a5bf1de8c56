/** A whole open-source service from PyPI, in a container with no network but its own loopback. */
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { run } from "../support/command.js";
import { docker, dockerLack } from "../support/docker.js";
import { inLab } from "../support/lab.js";
import { mounted } from "../support/libraries.js";
import { type Answer, Mcp } from "../support/mcp.js";
import { podbreak, type Running, start } from "../support/podbreak.js";
import type { Lack } from "../support/requirements.js";
import { type ContainerService, type Reply, startContainer } from "../support/service.js";
import { CONTAINER_PORT } from "../support/services/container.js";
import { besideProcess, type Replica } from "../support/services/http.js";

export const applicationLack: Lack = dockerLack ?? (inLab ? undefined : "only the lab's containers can be entered");

export interface Recipe {
  /** Its set in `test/lab/libraries.sh`. */
  set: string;
  /** Fills the checkout, and gives the folder that is copied into the image. */
  checkOut(root: string): Promise<string>;
  command: string[];
  env: Record<string, string>;
  runFlags?: string[];
  /** A path that answers with 200 once it is up. */
  health: string;
  database: string;
}

const LIMITS = ["--network=none", "--memory=1g", "--cpus=1", "--pids-limit=256"];
const HOLD_LOCK = `
import os, sqlite3, sys, time
connection = sqlite3.connect(sys.argv[1], timeout=60)
connection.execute("BEGIN EXCLUSIVE")
open("/tmp/locked", "w").close()
while os.path.exists("/tmp/locked"):
    time.sleep(0.05)`;
/** The kernel counts each attempt to reach an address that has no route, a name server's too. */
const COUNT_UNROUTED = `
names, counts = (line.split() for line in open("/proc/net/snmp") if line.startswith("Ip:"))
print(counts[names.index("OutNoRoutes")])`;

export class Application {
  root = "";
  container!: ContainerService;
  mcp!: Mcp;
  send!: Replica;

  /** Starts it before the suite's tests, and removes it after them. */
  constructor(private readonly recipe: Recipe) {
    beforeAll(() => this.start());
    afterAll(async () => {
      await this.mcp?.close();
      await this.container?.stop();
      rmSync(this.root, { recursive: true, force: true });
    });
  }

  get target(): string {
    return this.container.target;
  }

  private async start(): Promise<void> {
    const { set, checkOut, command, env, runFlags = [], health } = this.recipe;
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "podbreak-application-")));
    const app = { folder: "", command, workers: 0 };
    const options = await mounted(set, "3.12", {
      app,
      env: { HOME: "/tmp", ...env },
      runFlags: [...LIMITS, ...runFlags],
    });
    this.container = await startContainer({ ...options, app: { ...app, folder: await checkOut(this.root) } });
    const pid = Number(await docker("inspect", "--format={{.State.Pid}}", this.container.name));
    this.send = besideProcess(pid, CONTAINER_PORT);
    const isUp = () =>
      this.send(health).then(
        ({ status }) => status === 200,
        () => false,
      );
    await vi.waitUntil(isUp, { timeout: 300_000, interval: 500 }).catch(async (cause) => {
      throw new Error(`${set} did not come up:\n${await this.container.logs()}`, { cause });
    });
    this.mcp = await Mcp.start(["--source", this.root]);
  }

  /** Runs a command in the checkout, and gives its stdout. */
  async cli(args: string[], input?: string): Promise<string> {
    const { status, stdout, stderr } = await podbreak(args, { ...this.where(), input });
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  }

  begin(args: string[]): Promise<Running> {
    return start(args, this.where());
  }

  /** Runs a command that waits, and acts once it is armed. */
  async during(args: string[], action: () => Promise<unknown>): Promise<string> {
    await using running = await this.begin([...args, "--timeout", "120"]);
    await running.until(/Armed/, "stderr");
    await action();
    expect(await running.exited, running.stderr).toBe(0);
    return running.stdout;
  }

  ask(tool: string, input: object = {}): Promise<Answer> {
    return this.mcp.call(tool, { container: this.target, ...input });
  }

  /** The one line of a checkout's file that holds the text, and how the command line names it. */
  place(name: string, text: string, after = "") {
    const file = join(this.root, name);
    const lines = readFileSync(file, "utf8").split("\n");
    const first = lines.findIndex((each) => each.includes(after));
    const line = lines.findIndex((each, index) => index >= first && each.includes(text)) + 1;
    expect(Math.min(first + 1, line), `${text} in ${name}`).toBeGreaterThan(0);
    return { file, line, text: `${name}:${line}` };
  }

  /** Changes the checkout until the test ends. */
  edit(name: string, old: string, fresh: string): void {
    const file = join(this.root, name);
    const original = readFileSync(file, "utf8");
    expect(original).toContain(old);
    writeFileSync(file, original.replace(old, fresh));
    onTestFinished(() => writeFileSync(file, original));
  }

  /** Another process holds SQLite's lock until this is disposed. */
  async lockDatabase(): Promise<AsyncDisposable> {
    const holding = this.container.exec("python", "-I", "-c", HOLD_LOCK, this.recipe.database);
    await this.container.exec("timeout", "90", "sh", "-c", "until [ -e /tmp/locked ]; do sleep 0.05; done");
    return {
      [Symbol.asyncDispose]: async () => void (await Promise.all([holding, this.container.exec("rm", "/tmp/locked")])),
    };
  }

  /** Does the work while one request follows another, and expects that none of them fails. */
  async under<T>(request: () => Promise<Reply>, work: () => Promise<T>): Promise<T> {
    let isOn = true;
    const client = (async () => {
      while (isOn) expect((await request()).status).toBeLessThan(300);
    })();
    const [result] = await Promise.all([work().finally(() => (isOn = false)), client]);
    return result;
  }

  async attemptsToLeave(): Promise<number> {
    return Number(await this.container.exec("python", "-I", "-c", COUNT_UNROUTED));
  }

  private where() {
    return { cwd: this.root, env: { XDG_CACHE_HOME: join(this.root, ".cache") } };
  }
}

/** Copies an installed package's source, as its developer's checkout has it. */
export async function copySource(installed: string, name: string, into: string): Promise<void> {
  const copy =
    'mkdir -p "$2" && tar -C "$0" -c --exclude=__pycache__ --exclude=static --exclude=locale "$1" | tar -C "$2" -x';
  await run(["sh", "-c", copy, join(installed, "site-packages"), name, into]);
}
