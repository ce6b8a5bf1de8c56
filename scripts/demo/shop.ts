import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../src/package-files.js";
import { virtualEnvironment } from "../virtual-environment.js";

/** The sample shop, running. */
export interface Shop {
  target: string;
  /** Its port, where it runs. */
  port: number;
  stop(): void;
}

const succeeds = ([program = "", ...args]: string[]) =>
  spawnSync(program, args, { stdio: "ignore", timeout: 20_000 }).status === 0;

/** Under Compose, if an engine answers and can build the image. */
export function startWithCompose(): Shop | undefined {
  const command =
    succeeds(["docker", "info"]) &&
    [["docker", "compose"], ["docker-compose"]].find((each) => succeeds([...each, "version"]));
  if (!command) return undefined;
  // podbreak reads this too, so `compose/api` means this project whatever else is running.
  process.env.COMPOSE_PROJECT_NAME = `podbreak-demo-${process.pid}`;
  const [program = "", ...prefix] = [...command, "--file", join(PACKAGE_ROOT, "compose/compose.yaml")];
  const compose = (...args: string[]) =>
    spawnSync(program, [...prefix, ...args], { env: { ...process.env, SHOP_PORT: "" }, encoding: "utf8" });
  const stop = () => void compose("down", "--timeout", "1", "--rmi", "local");

  console.log("Building and starting the shop under Compose...");
  const { status, stderr } = compose("up", "--detach", "--build");
  if (status === 0) return { target: "compose/api", port: 8000, stop };
  console.log(`Compose failed: ${stderr.trim().split("\n").at(-1)}`);
  stop();
  return undefined;
}

/** As a process of this machine, in a virtual environment of its own. */
export async function startLocally(): Promise<Shop> {
  if (process.platform !== "linux")
    throw new Error("The demo needs a Docker engine, or else Linux. Start Docker, and run it again.");
  console.log("Starting the shop as a local process...");
  const [folder, cache] = [join(PACKAGE_ROOT, "images/shop"), join(PACKAGE_ROOT, ".cache/demo")];
  mkdirSync(cache, { recursive: true });
  const python = virtualEnvironment({
    python: "python3",
    requirements: join(folder, "requirements.txt"),
    folder: join(cache, "venv"),
  });
  const port = await freePort();
  const log = openSync(join(cache, "shop.log"), "w");
  const flags = [
    "--workers=2",
    "--worker-class=uvicorn.workers.UvicornWorker",
    `--bind=127.0.0.1:${port}`,
    "--access-logfile=-",
  ];
  const env = { ...process.env, SHOP_ALLOW_PTRACE: "1", PYTHONUNBUFFERED: "1", PYTHONDONTWRITEBYTECODE: "1" };
  const server = spawn(python, ["-m", "gunicorn", "shop.main:app", ...flags], {
    cwd: folder,
    env,
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  return { target: `pid/${server.pid}`, port, stop: () => void server.kill() };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo; // it is a TCP server
  await once(server.close(), "close");
  return port;
}
