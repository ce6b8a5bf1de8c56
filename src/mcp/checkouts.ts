import { resolve } from "node:path";
import * as z from "zod";
import type { Operation } from "../toolkit/operation.js";
import type { Result } from "../toolkit/result.js";
import type { Toolkit } from "../toolkit/toolkit.js";

const text = z.string().min(1).optional().catch(undefined);
/** The arguments that decide a call's checkout. A bad one is ignored here, since the call has refused it. */
const CheckoutArguments = z.object({
  source: text,
  container: text,
  probe_id: text,
  host: text,
  port: z.int().optional().catch(undefined),
});

/** Knows which checkout each call worked in, and so what the relative paths of the next such call will mean. */
export class Checkouts {
  /** The checkout of each probe that has not been collected, by the probe's id. */
  private readonly ofProbes = new Map<string, string>();

  constructor(private readonly toolkit: Toolkit) {}

  of(operation: Operation, input: object, result: Result): string {
    const { source = ".", container, probe_id, host, port } = CheckoutArguments.parse(input);
    const isOfSession = "port" in operation.input.shape && container === undefined;
    const checkout =
      (isOfSession ? this.toolkit.sessions.find({ host, port })?.session.options.checkout.root : undefined) ??
      this.ofProbes.get(probe_id ?? "") ??
      resolve(this.toolkit.settings.source, source);
    if (result.ok) {
      this.ofProbes.delete(probe_id ?? "");
      if (typeof result.probe_id === "string") this.ofProbes.set(result.probe_id, checkout);
    }
    return checkout;
  }
}
