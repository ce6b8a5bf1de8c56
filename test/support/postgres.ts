import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { run } from "./command.js";
import { libraries } from "./libraries.js";
import { freePort } from "./services/local.js";

/** PostgreSQL refuses to run as root, which the lab needs. */
const AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];

export interface Postgres {
  port: number;
  sql(statement: string): Promise<string>;
  stop(): Promise<void>;
}

/** A server of its own on loopback, with the user `postgres` and no password. */
export async function startPostgres(): Promise<Postgres> {
  const installed = libraries("postgres");
  await installed.install();
  const program = (name: string) => join(installed.folder, "bin", name);
  const [folder, port] = [await mkdtemp(join(tmpdir(), "podbreak-postgres-")), await freePort()];
  await chmod(folder, 0o777);
  const data = join(folder, "data");
  await run([
    ...AS_NOBODY,
    program("initdb"),
    "--pgdata",
    data,
    "--username",
    "postgres",
    "--auth",
    "trust",
    "--no-sync",
  ]);
  const [setpriv = "", ...args] = [...AS_NOBODY, program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", `${port}`];
  const server = spawn(setpriv, [...args, "-k", folder, "-F"], { stdio: "ignore" });
  const exited = once(server, "exit");
  const sql = (statement: string) =>
    run([program("psql"), "-h", "127.0.0.1", "-p", `${port}`, "-U", "postgres", "-Atc", statement]);
  await vi.waitFor(() => sql("SELECT 1"), { timeout: 60_000 });
  return {
    port,
    sql,
    async stop() {
      server.kill("SIGINT");
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}
