import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { unlessAborted, withDeadline } from "../waiting.js";
import { malformed } from "./frames.js";
import { type MethodTable, RemoteError, type ResultOf } from "./methods.js";

export const Reply = z.object({ result: z.unknown().optional(), error: RemoteError.optional() });
type Reply = z.infer<typeof Reply>;

/** No call waits longer than this, whatever its signal. */
const ANSWER_S = 60;

/** The calls to one peer that await their replies. */
export class Calls<Methods extends Record<keyof Methods, MethodTable[string]>> {
  private readonly pending = new Map<number, (reply: Reply) => void>();
  private lastId = 0;
  private failure: PodbreakError | undefined;

  constructor(
    private readonly methods: Methods,
    private readonly peer: string,
    /** What the relay last wrote to stderr. */
    private readonly diagnostics: () => string,
  ) {}

  /** Sends one call, and checks its result against the method's schema. */
  async make<Name extends keyof Methods>(
    method: Name,
    send: (id: number) => void,
    signal?: AbortSignal,
  ): Promise<ResultOf<Methods[Name]>> {
    try {
      const result = await this.exchange(send, signal);
      const parsed = z.safeParse<Methods[Name]["result"]>(this.methods[method].result, result);
      if (!parsed.success) throw malformed("an answer of the wrong shape", parsed.error);
      return parsed.data;
    } catch (error) {
      const diagnostics = this.diagnostics().trim();
      if (diagnostics && error instanceof PodbreakError) error.details.relay_diagnostics = diagnostics;
      throw error;
    }
  }

  private async exchange(send: (id: number) => void, signal?: AbortSignal): Promise<unknown> {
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
      return reply.result;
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
