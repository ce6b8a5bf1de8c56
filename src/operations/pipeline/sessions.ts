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
  /** The port that was asked for. It names the session too. */
  askedPort: number;
}

/** The open debug sessions. */
export class Sessions {
  private open: Named[] = [];

  get all(): readonly Named[] {
    return this.open;
  }

  requireRoom(): void {
    if (this.open.length < MAX_SESSIONS) return;
    throw new PodbreakError("LIMIT_EXCEEDED", `At most ${MAX_SESSIONS} sessions can be open.`, {
      hint: "End one with debugpy_session_stop.",
    });
  }

  add(session: Session, key: string, askedPort: number): Named {
    let port = askedPort;
    while (this.open.some((named) => named.port === port)) port++;
    const named = { session, key, host: "127.0.0.1", port, askedPort };
    this.open.push(named);
    return named;
  }

  /** With one session open, the address can be left out. */
  find({ host = "localhost", port }: Address): Named | undefined {
    if (!LOOPBACK.includes(host)) return undefined;
    if (port === undefined) return this.open.length === 1 ? this.open[0] : undefined;
    return this.open.find((named) => named.port === port) ?? this.open.find((named) => named.askedPort === port);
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
    throw new PodbreakError("NO_SESSION", `No session is ${where}.`, {
      hint: list ? `The ports of the open ones: ${list}.` : "Start one with debugpy_attach.",
    });
  }

  async close(named: Named): Promise<void> {
    this.open = this.open.filter((other) => other !== named);
    await named.session.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.open.map((named) => this.close(named)));
  }
}
