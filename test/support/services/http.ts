import { spawn } from "node:child_process";
import { type IncomingHttpHeaders, request } from "node:http";
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { INSIDE_LAB } from "../lab.js";

export interface Reply {
  status: number;
  body: string;
  headers: IncomingHttpHeaders;
}

/** `HOST/PID` of the worker that answered. The shop names it only on `/health`. */
export const workerOf = ({ headers }: Reply) => `${headers["x-hostname"]}/${headers["x-worker-pid"]}`;

export interface Sending {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

/** Sends a request to one replica. */
export type Replica = (path: string, sending?: Sending) => Promise<Reply>;

export const onLoopback = (port: number) => over(() => connect(port, "127.0.0.1"));

export const onSocket = (path: string) => over(() => connect(path));

export const insideLab = (host: string, port: number) => inNetwork(INSIDE_LAB, host, port);

/** On the loopback of a process that has a network of its own. */
export const besideProcess = (pid: number, port: number) =>
  inNetwork(["nsenter", `--net=/proc/${pid}/ns/net`], "127.0.0.1", port);

function inNetwork(prefix: string[], host: string, port: number): Replica {
  return over(() => {
    const [program = "", ...args] = [...prefix, "socat", "-", `TCP:${host}:${port}`];
    const { stdin, stdout } = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
    return Duplex.from({ readable: stdout, writable: stdin });
  });
}

function over(createConnection: () => Duplex): Replica {
  return (path, { body, ...sending } = {}) =>
    new Promise((resolve, reject) => {
      request({ path, createConnection, ...sending }, (response) => {
        text(response).then(
          (body) => resolve({ status: response.statusCode ?? 0, body, headers: response.headers }),
          reject,
        );
      })
        .on("error", reject)
        .end(body);
    });
}

const START_LIMIT_MS = 120_000;

/** The `get` and `ready` of a service. `find` gives today's replicas, and throws if the service is dead. */
export function traffic(workersEach: number, find: () => Promise<Replica[]>) {
  let replicas: Replica[] = [];
  let turn = 0;
  return {
    get(path: string, sending?: Sending): Promise<Reply> {
      const replica = replicas[turn++ % replicas.length];
      return replica
        ? replica(path, sending)
        : Promise.reject(new Error("The service has no replica that serves HTTP."));
    },
    async ready(): Promise<string[]> {
      if (workersEach === 0) return [];
      const deadline = Date.now() + START_LIMIT_MS;
      const seen = new Set<string>();
      for (;;) {
        replicas = await find();
        // The kernel picks the worker, and an idle service's pick is mostly the same one: ask several times at once.
        const burst = replicas.flatMap((replica) =>
          Array.from({ length: workersEach * 2 - 1 }, () => replica("/health")),
        );
        for (const result of await Promise.allSettled(burst)) {
          if (result.status === "fulfilled" && result.value.status === 200) seen.add(workerOf(result.value));
        }
        if (replicas.length > 0 && seen.size >= workersEach * replicas.length) return [...seen].sort();
        if (Date.now() > deadline) throw new Error(`Only these workers answered: [${[...seen]}]`);
        await delay(150);
      }
    },
  };
}
