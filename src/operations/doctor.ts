import { existsSync, readFileSync } from "node:fs";
import * as z from "zod";
import { findDebugpy } from "../agent/debugpy/find.js";
import { DEBUGPY_VERSION } from "../agent/debugpy/pin.js";
import { toPodbreakError } from "../errors.js";
import { Checkout } from "../inspect/source/checkout.js";
import type { Runtime } from "../runtime/runtime.js";
import { RUNTIMES } from "../runtime/runtimes.js";
import { plural } from "../spelling.js";
import { checkoutOf, scopeOf } from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";

const Check = z.object({
  name: z.string(),
  status: z.enum(["ok", "warning", "failed", "skipped"]),
  detail: z.string(),
});
type Finding = Omit<z.infer<typeof Check>, "name">;

const YAMA = "/proc/sys/kernel/yama/ptrace_scope";

type Checker = (call: Call) => Promise<Finding>;

function checkOf({ name, doctor, connect }: Runtime): [string, Checker][] {
  if (!doctor) return [];
  const check: Checker = async (call) => {
    const scope = scopeOf({}, call);
    const reason = doctor.skip?.(scope);
    if (reason) return { status: "skipped", detail: reason };
    const { length } = await (await connect(scope)).list(call.signal);
    return { status: "ok", detail: doctor.found(length) };
  };
  return [[name, check]];
}

const CHECKS: Record<string, Checker> = {
  async debugpy({ settings, signal }) {
    return { status: "ok", detail: `${DEBUGPY_VERSION}, from ${(await findDebugpy(settings.debugpy, signal)).origin}` };
  },

  async checkout(call) {
    const { root } = checkoutOf({}, call);
    const { length } = [...new Checkout([root]).files];
    if (length > 0) return { status: "ok", detail: `${root} has ${plural(length, "Python file")}` };
    return { status: "warning", detail: `${root} has no Python file. Run podbreak in the checkout, or pass --source.` };
  },

  ...Object.fromEntries(RUNTIMES.flatMap(checkOf)),

  async ptrace() {
    if (process.platform !== "linux")
      return { status: "skipped", detail: "containers run on another kernel; `podbreak describe` checks it" };
    const scope = existsSync(YAMA) ? Number(readFileSync(YAMA, "utf8")) : 0;
    if (scope === 0) return { status: "ok", detail: "this kernel lets a user trace their own processes" };
    if (scope >= 3) return { status: "failed", detail: "Yama forbids ptrace on this machine until it reboots" };
    return {
      status: "warning",
      detail: `Yama's ptrace_scope is ${scope}, so containers here are reached through a helper container`,
    };
  },
};

export const doctor = operation({
  name: "doctor",
  description: "Checks what podbreak can reach from this machine.",
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ checks: z.array(Check) }),
  command: {
    usage: "doctor",
    summary: "Check what podbreak can reach from this machine",
    examples: ["doctor"],
  },

  async run(_, call) {
    const checks = Object.entries(CHECKS).map(async ([name, check]) => {
      try {
        return { name, ...(await check(call)) };
      } catch (thrown) {
        const { message, hint } = toPodbreakError(thrown);
        return { name, status: "failed" as const, detail: `${message} ${hint}` };
      }
    });
    return { checks: await Promise.all(checks) };
  },
});
