import type { Endpoint } from "../../editor/endpoint.js";
import { PodbreakError } from "../../errors.js";
import type { Session } from "../../session/session.js";

export const MAX_SESSIONS = 8;
const LOOPBACK = ["localhost", "127.0.0.1", "0.0.0.0", "::1"];

export interface Address {
  host?: string;
  port?: number;
}

/** A session with the address that names it. */
export interface Named {
  session: Session;
  /** What was attached to, in a form that two calls for the same thing share. */
  key: string;
  host: string;
  port: number;
  /** These name it too, unless they are another session's own address. */
  aliases: Required<Address>[];
  /** Where editors connect, if that is allowed. */
  endpoint?: Endpoint;
  /** Set by `log_to`. */
  log?: { readonly lines: readonly string[] };
}

function isSame(a: Required<Address>, b: Required<Address>): boolean {
  const [one, other] = [a.host.toLowerCase(), b.host.toLowerCase()];
  return a.port === b.port && (one === other || (LOOPBACK.includes(one) && LOOPBACK.includes(other)));
}

/** The open debug sessions. */
export class Sessions {
  private open: Named[] = [];
  private idleSeconds = Infinity;
  private readonly idleTimers = new Map<Named, NodeJS.Timeout>();
  /** For each call under way, the notes that it carries. They tell which sessions it is using. */
  private readonly users = new Set<readonly object[]>();
  private expired: string | undefined;

  get all(): readonly Named[] {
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
      for (const named of this.open) if (carried.includes(named.session.notes)) this.renew(named);
    }
  }

  requireRoom(): void {
    if (this.open.length < MAX_SESSIONS) return;
    throw new PodbreakError("LIMIT_EXCEEDED", `At most ${MAX_SESSIONS} sessions can be open.`, {
      hint: "End one with debugpy_session_stop.",
    });
  }

  /** The first port from that one on which names no session. */
  unusedPort(from: number): number {
    return this.open.some(({ port }) => port === from) ? this.unusedPort((from % 65535) + 1) : from;
  }

  /** Calls that came at once may all have found room, so one that is too many is closed again. */
  add(named: Named): Named {
    if (this.open.length >= MAX_SESSIONS) this.close(named).catch(() => {});
    this.requireRoom();
    this.open.push(named);
    this.expired = undefined;
    this.renew(named);
    return named;
  }

  /** With one session open, the address can be left out. */
  find({ host, port }: Address): Named | undefined {
    const fits = (address: Required<Address>) =>
      isSame(address, { host: host ?? address.host, port: port ?? address.port });
    const fitting = this.open.filter((named) => [named, ...named.aliases].some(fits));
    if (port === undefined) return fitting.length === 1 ? fitting[0] : undefined;
    return fitting.find(fits) ?? fitting[0];
  }

  require(address: Address): Named {
    const named = this.find(address);
    if (named) return named;
    const list = this.open.map(({ port, session }) => `${port} (${session.options.target})`).join(", ");
    if (address.port === undefined && this.open.length > 1) {
      throw new PodbreakError("INVALID_ARGUMENT", "Several sessions are open.", {
        hint: `Pass the port of one: ${list}.`,
      });
    }
    const where = address.port === undefined ? "open" : `at ${address.host ?? "localhost"}:${address.port}`;
    throw new PodbreakError("NO_SESSION", `No session is ${where}.${this.expired ? ` ${this.expired}` : ""}`, {
      hint: list ? `The ports of the open ones: ${list}.` : "Start one with debugpy_attach.",
    });
  }

  async close(named: Named): Promise<void> {
    this.open = this.open.filter((other) => other !== named);
    clearTimeout(this.idleTimers.get(named));
    this.idleTimers.delete(named);
    named.endpoint?.close();
    await named.session.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.open.map((named) => this.close(named)));
  }

  private renew(named: Named): void {
    clearTimeout(this.idleTimers.get(named));
    if (this.idleSeconds === Infinity) return;
    const expire = () => {
      const isBusy =
        named.endpoint?.hasEditors || [...this.users].some((carried) => carried.includes(named.session.notes));
      if (isBusy) return this.renew(named);
      this.expired = `The one on ${named.session.options.target} ended after ${this.idleSeconds} s without a call.`;
      this.close(named).catch(() => {}); // its agents switch off by themselves once their streams close
    };
    this.idleTimers.set(named, setTimeout(expire, Math.min(this.idleSeconds * 1000, 2 ** 31 - 1)).unref());
  }
}
