import * as z from "zod";
import { isErrorCode, PodbreakError } from "../errors.js";
import { unlessAborted, withDeadline } from "../waiting.js";
import { malformed } from "./frames.js";

/** An error as the relay and the agent send it. */
export const RemoteError = z
  .object({
    code: z.string(),
    message: z.string(),
    hint: z.string(),
    blocker: z.string().optional(),
    diagnostics: z.array(z.string()).default([]),
  })
  .transform(({ code, message, hint, blocker, diagnostics }) => {
    return new PodbreakError(isErrorCode(code) ? code : "INTERNAL", message, {
      hint,
      details: { ...(blocker && { blocker }), ...(diagnostics.length > 0 && { agent_diagnostics: diagnostics }) },
    });
  });

export const Reply = z.object({ result: z.unknown().optional(), error: RemoteError.optional() });
type Reply = z.infer<typeof Reply>;

/** No call waits longer than this, whatever its signal. */
const ANSWER_S = 60;

/** The calls to one peer that await their replies. */
export class Calls {
  private readonly pending = new Map<number, (reply: Reply) => void>();
  private lastId = 0;
  private failure: PodbreakError | undefined;

  constructor(
    private readonly peer: string,
    /** What the relay last wrote to stderr. */
    private readonly diagnostics: () => string,
  ) {}

  async make<T>(send: (id: number) => void, result: z.ZodType<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await this.exchange(send, result, signal);
    } catch (error) {
      const diagnostics = this.diagnostics().trim();
      if (diagnostics && error instanceof PodbreakError) error.details.relay_diagnostics = diagnostics;
      throw error;
    }
  }

  private async exchange<T>(send: (id: number) => void, result: z.ZodType<T>, signal?: AbortSignal): Promise<T> {
    if (this.failure) throw this.failure;
    signal?.throwIfAborted();
    const id = ++this.lastId;
    const answered = new Promise<Reply>((resolve) => this.pending.set(id, resolve));
    const late = () =>
      new PodbreakError("TIMEOUT", `${this.peer} did not answer.`, { hint: "It may be hung or overloaded." });
    try {
      send(id);
      const reply = await withDeadline(ANSWER_S, late, signal, (limited) => unlessAborted(answered, limited));
      if (reply.error) throw reply.error;
      const parsed = result.safeParse(reply.result);
      if (!parsed.success) throw malformed("an answer of the wrong shape", parsed.error);
      return parsed.data;
    } finally {
      this.pending.delete(id);
    }
  }

  settle(id: number, reply: Reply): void {
    this.pending.get(id)?.(reply);
  }

  /** Fails every call, now and from now on. */
  fail(error: PodbreakError): void {
    this.failure ??= error;
    for (const settle of this.pending.values()) settle({ error: this.failure });
  }
}

export function parseJson<T>(text: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw malformed("a message that cannot be read", cause);
  }
}
