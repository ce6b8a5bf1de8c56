import { randomBytes } from "node:crypto";
import type { Reply, Sending } from "./http.js";

/** A running web service, the same on every runtime. Each starter returns once every worker has answered. */
export interface Service extends AsyncDisposable {
  /** What to call it in podbreak, such as `compose/PROJECT/api`. */
  target: string;
  /** The flags that podbreak needs to find it. */
  flags: string[];
  /** The local checkout. */
  source: string;
  /** Goes to each replica in turn, on a new connection, with no time limit. It adds no process to the service. */
  get(path: string, sending?: Sending): Promise<Reply>;
  /** Stdout and stderr of every replica. */
  logs(): Promise<string>;
  /** Finds the replicas again and waits for every worker, as is needed after a restart. Gives their `workerOf`. */
  ready(): Promise<string[]>;
  stop(): Promise<void>;
}

export const uniqueName = () => `podbreak-test-${randomBytes(4).toString("hex")}`;

/** Finishes a starter. A service that does not come up is removed, and the error carries its logs. */
export async function started<Parts extends Omit<Service, typeof Symbol.asyncDispose>>(
  parts: Parts,
  launch: () => Promise<unknown>,
): Promise<Parts & AsyncDisposable> {
  try {
    await launch();
    await parts.ready();
  } catch (cause) {
    const logs = await parts.logs().catch(String);
    await parts.stop().catch(() => {});
    throw new Error(`${parts.target} did not come up: ${cause}\n${logs}`, { cause });
  }
  return { ...parts, [Symbol.asyncDispose]: parts.stop };
}
