import { PodbreakError } from "../../../errors.js";
import { unlessAborted } from "../../../waiting.js";
import { Tail } from "../../tail.js";
import type { Credential, Issuer } from "./credential.js";

const grants = new Map<string, Grant>();

/**
 * One run of an issuer, shared by all calls of this process. It goes on when a caller gives up, so that a login in
 * the browser serves the next call.
 */
export class Grant {
  /** Unset until the issuer has answered. */
  credential: Credential | undefined;
  readonly issued: Promise<Credential>;
  private readonly said = new Tail();

  /** The run that is under way, or whose credential still holds. */
  static of({ key }: Issuer): Grant | undefined {
    const grant = grants.get(key);
    return (grant?.credential?.expiresAt ?? Infinity) > Date.now() ? grant : undefined;
  }

  constructor(private readonly issuer: Issuer) {
    grants.set(issuer.key, this);
    this.issued = issuer.issue((text) => this.said.add(text));
    this.issued.then(
      (credential) => (this.credential = credential),
      () => this.forget(),
    );
  }

  forget(): void {
    if (grants.get(this.issuer.key) === this) grants.delete(this.issuer.key);
  }

  /** If the caller's time runs out, the error has what the issuer said, which an MCP client would not see otherwise. */
  async wait(signal: AbortSignal): Promise<Credential> {
    try {
      return await unlessAborted(this.issued, signal);
    } catch (error) {
      if (!signal.aborted || this.credential) throw error;
      const said = this.said.text.trim();
      throw new PodbreakError("TIMEOUT", `${this.issuer.name} has not finished${said ? `. It says: ${said}` : "."}`, {
        hint: "It may be waiting for a login. Complete that, and try again.",
      });
    }
  }
}
