import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type AppOptions, commandOf } from "./apps.js";
import { onLoopback, traffic } from "./http.js";
import { type Service, started, uniqueName } from "./shape.js";

export interface LocalService extends Service {
  pid: number;
  port: number;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Runs the app in its own folder, with the interpreter at `python`. */
export async function startLocal(options: AppOptions & { python: string }): Promise<LocalService> {
  const port = await freePort();
  const [program = "", ...args] = commandOf(options, "127.0.0.1", port);
  // A file, since that is the only output of a local process that podbreak can read.
  const log = join(tmpdir(), `${uniqueName()}.log`);
  const output = openSync(log, "a");
  const child = spawn(program === "python" ? options.python : program, args, {
    cwd: options.app.folder,
    env: {
      ...process.env,
      PYTHONUNBUFFERED: "1",
      PYTHONDONTWRITEBYTECODE: "1",
      SHOP_ALLOW_PTRACE: "1",
      ...options.env,
    },
    stdio: ["ignore", output, output],
    detached: true,
  });
  closeSync(output);
  await once(child, "spawn");
  const exited = once(child, "exit");
  const pid = child.pid as number;
  return started(
    {
      pid,
      port,
      target: `pid/${pid}`,
      flags: [],
      source: options.app.folder,
      ...traffic(options.app.workers, async () => {
        if (child.exitCode !== null || child.signalCode !== null) throw new Error("The process has exited.");
        return [onLoopback(port)];
      }),
      logs: () => readFile(log, "utf8"),
      async stop() {
        try {
          process.kill(-pid, "SIGKILL");
        } catch {
          // The whole process group is gone already.
        }
        await exited;
        await rm(log, { force: true });
      },
    },
    async () => {},
  );
}
