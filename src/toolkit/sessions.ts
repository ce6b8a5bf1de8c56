import type { Session } from "../debugger/session.js";
import type { EditorEndpoint } from "../editor/endpoint.js";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { TcpAddress } from "../runtime/address.js";
import { MAX_TIMER_MS } from "../waiting.js";

export const MAX_SESSIONS = 8;
const LOOPBACK = ["localhost", "127.0.0.1", "0.0.0.0", "::1"];

/** As much of a session's address as a caller gave. */
export type Address = Partial<TcpAddress>;

/** A session with the address that names it. */
export interface SessionEntry {
  session: Session;
  /** What was attached to, in a form that two calls for the same thing share. */
  key: string;
  host: string;
  port: number;
  /** These name it too, unless they are another session's own address. */
  aliases: TcpAddress[];
  /** Where editors connect, if that is allowed. */
  endpoint?: EditorEndpoint;
  /** Set if the session is on a debugpy's own address. */
  debugpyAt?: TcpAddress;
}

function isSame(a: TcpAddress, b: TcpAddress): boolean {
  const [one, other] = [a.host.toLowerCase(), b.host.toLowerCase()];
  return a.port === b.port && (one === other || (LOOPBACK.includes(one) && LOOPBACK.includes(other)));
}

/** The open debug sessions. */
export class Sessions {
  private open: SessionEntry[] = [];
  private idleSeconds = Infinity;
  private readonly idleTimers = new Map<SessionEntry, NodeJS.Timeout>();
  /** For each call under way, the notes that it carries. They tell which sessions it is using. */
  private readonly users = new Set<readonly object[]>();
  private expired: string | undefined;

  get all(): readonly SessionEntry[] {
    return this.open;
  }

  /** From now on a session ends once no call has used it for that long, unless an editor is connected. */
  expireAfter(seconds: number): void {
    this.idleSeconds = seconds;
  }

  /** Runs a call's work, which may add to `carried` as it goes. */
  async using<T>(carried: readonly object[], work: () => Promise<T>): Promise<T> {
    this.users.add(carried);
    try {
      return await work();
    } finally {
      this.users.delete(carried);
      for (const entry of this.open) if (carried.includes(entry.session.notes)) this.renew(entry);
    }
  }

  requireRoom(): void {
    if (this.open.length < MAX_SESSIONS) return;
    throw new PodbreakError("LIMIT_EXCEEDED", `At most ${MAX_SESSIONS} sessions can be open.`, {
      hint: `End one with ${mention.operation("session_stop")}.`,
    });
  }

  /** The first port from that one on which names no session. */
  unusedPort(from: number): number {
    return this.open.some(({ port }) => port === from) ? this.unusedPort((from % 65535) + 1) : from;
  }

  /** Concurrent calls may all have passed `requireRoom`, so a session beyond the limit is closed here, and refused. */
  add(entry: SessionEntry): SessionEntry {
    if (this.open.length >= MAX_SESSIONS) this.close(entry).catch(() => {});
    this.requireRoom();
    this.open.push(entry);
    this.expired = undefined;
    this.renew(entry);
    return entry;
  }

  /** With one session open, the address can be left out. */
  find({ host, port }: Address): SessionEntry | undefined {
    const fits = (address: TcpAddress) => isSame(address, { host: host ?? address.host, port: port ?? address.port });
    const fitting = this.open.filter((entry) => [entry, ...entry.aliases].some(fits));
    if (port === undefined) return fitting.length === 1 ? fitting[0] : undefined;
    return fitting.find(fits) ?? fitting[0];
  }

  require(address: Address): SessionEntry {
    const entry = this.find(address);
    if (entry) return entry;
    const list = this.open.map(({ port, session }) => `${port} (${session.options.target})`).join(", ");
    if (address.port === undefined && this.open.length > 1) {
      throw new PodbreakError("INVALID_ARGUMENT", "Several sessions are open.", {
        hint: `Pass the port of one: ${list}.`,
      });
    }
    const where = address.port === undefined ? "open" : `at ${address.host ?? "localhost"}:${address.port}`;
    throw new PodbreakError("NO_SESSION", `No session is ${where}.${this.expired ? ` ${this.expired}` : ""}`, {
      hint: list ? `The ports of the open ones: ${list}.` : `Start one with ${mention.operation("attach")}.`,
    });
  }

  async close(entry: SessionEntry): Promise<void> {
    this.open = this.open.filter((other) => other !== entry);
    clearTimeout(this.idleTimers.get(entry));
    this.idleTimers.delete(entry);
    entry.endpoint?.close();
    await entry.session.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.open.map((entry) => this.close(entry)));
  }

  private renew(entry: SessionEntry): void {
    clearTimeout(this.idleTimers.get(entry));
    if (this.idleSeconds === Infinity) return;
    const expire = () => {
      const isBusy =
        entry.endpoint?.hasEditors || [...this.users].some((carried) => carried.includes(entry.session.notes));
      if (isBusy) return this.renew(entry);
      this.expired = `The one on ${entry.session.options.target} ended after ${this.idleSeconds} s without a call.`;
      this.close(entry).catch(() => {}); // its agents switch off by themselves once their streams close
    };
    this.idleTimers.set(entry, setTimeout(expire, Math.min(this.idleSeconds * 1000, MAX_TIMER_MS)).unref());
  }
}
