import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { toPodbreakError } from "../errors.js";
import { findDebugpy } from "../inject/debugpy/find.js";
import { DEBUGPY_VERSION } from "../inject/debugpy/pin.js";
import { Checkout } from "../inspect/source/checkout.js";
import { listTargets } from "../runtime/runtimes.js";
import { checkoutOf, scopeOf } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";

const Check = z.object({
  name: z.string(),
  status: z.enum(["ok", "warning", "failed", "skipped"]),
  detail: z.string(),
});
type Finding = Omit<z.infer<typeof Check>, "name">;

const YAMA = "/proc/sys/kernel/yama/ptrace_scope";

const CHECKS: Record<string, (call: Call) => Promise<Finding>> = {
  async debugpy({ settings, signal }) {
    return { status: "ok", detail: `${DEBUGPY_VERSION}, from ${(await findDebugpy(settings.debugpy, signal)).origin}` };
  },

  async checkout(call) {
    const { root } = checkoutOf({}, call);
    const { length } = [...new Checkout([root]).files];
    if (length > 0) return { status: "ok", detail: `${root} has ${length} Python files` };
    return { status: "warning", detail: `${root} has no Python file. Run podbreak in the checkout, or pass --source.` };
  },

  async docker(call) {
    const { length } = await listTargets({ folder: call.settings.source }, call.signal);
    return { status: "ok", detail: `the engine answers, and has ${length} containers` };
  },

  async kubernetes(call) {
    const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
    const isSetUp =
      call.settings.kubeconfig || KUBECONFIG || KUBERNETES_SERVICE_HOST || existsSync(join(homedir(), ".kube/config"));
    if (!isSetUp) return { status: "skipped", detail: "there is no kubeconfig" };
    const { length } = await listTargets(scopeOf({}, call), call.signal, "pods");
    return { status: "ok", detail: `the cluster answers, and the namespace has ${length} pods` };
  },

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
  description: "Checks what podbreak can reach from this machine. Changes nothing.",
  effect: "read",
  input: z.strictObject({}),
  output: z.object({ checks: z.array(Check) }),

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
