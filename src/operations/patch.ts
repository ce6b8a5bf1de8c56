import { relative, resolve } from "node:path";
import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { LivePatch } from "../patching/live-patch.js";
import { workersOf } from "../patching/outcome.js";
import { Resent, resend } from "../patching/resend.js";
import { PatchOutcome } from "../patching/shapes.js";
import { Response } from "../probes/shapes.js";
import { capturedRequest, ONLY_OPTION, WAIT_S, WAITING_OPTIONS, waitingFields } from "../toolkit/fields/requests.js";
import { injectionFields, sessionsOn, targetFields, targetOf, workersOptionsOf } from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";
import { string, tagged } from "../toolkit/tags.js";
import { type Debuggee, environmentsOf } from "../workers/debuggee.js";
import { TargetWorkers } from "../workers/target-workers.js";
import { snapshot } from "./snapshot.js";

const RESEND_WARNING =
  "The request will be sent again after each change. That repeats its side effects, such as a payment.";

const { pid, ...everyWorkerFields } = injectionFields;
const { only, status, request_port, timeout_s } = waitingFields;
const Input = z.strictObject({
  ...targetFields,
  ...everyWorkerFields,
  files: z.array(string("local_path")).max(200).default([]).describe("By default, all that differ"),
  revert: z.boolean().optional(),
  resend: tagged("request", z.union([z.string(), z.boolean()]))
    .optional()
    .describe("A captured request's id, or true for the next failing one. Repeats its side effects"),
  only,
  status,
  request_port,
  timeout_s,
});
type Input = z.infer<typeof Input>;

export const patch = operation({
  name: "patch",
  description:
    "Puts the checkout's changed functions into every worker, or into none, until `revert` or the end of this client. " +
    "No file is written. Call it again after each edit, and read `refused`.",
  effect: "execute",
  input: Input,
  output: PatchOutcome.extend({ resent: Resent.optional(), response: Response.optional() }),
  command: {
    usage: "patch [target] [file...]",
    summary: "Try the checkout's changes in the running service, until Ctrl-C",
    examples: ["patch compose/api", "patch deploy/api shop/pricing.py", "patch compose/api --watch --resend"],
    options: {
      revert: ["--revert", "end a patch that another podbreak holds"],
      only: [ONLY_OPTION[0], "with --resend, wait for a request like 'POST /orders/*'; repeatable"],
      status: [WAITING_OPTIONS.status[0], "with --resend, wait for one that ends so (default: 5xx)"],
      request_port: WAITING_OPTIONS.request_port,
    },
  },

  async run(input, call) {
    call.carry(call.patches);
    requireConsistent(input);
    const moveBreakpoints = () =>
      Promise.all(sessionsOn(input, call).map(({ session }) => session.breakpoints.followPatch(call.signal)));
    if (input.revert) {
      const workers = await revert(input, call);
      await moveBreakpoints();
      return { patched: [], names: [], refused: [], workers };
    }
    const options = workersOptionsOf(input, call);
    const { root } = options.checkout;
    if (typeof input.resend === "string") capturedRequest(input.resend, input, call);
    const live = await call.patches.attach(
      targetOf(input, call).key,
      (note) => new LivePatch(options, note),
      call.signal,
    );
    try {
      const files = input.files.map((file) => pythonFile(file, root, live));
      const captured = input.resend ? capturedRequest(await requestToResend(input, call), input, call) : undefined;
      for (const environment of environmentsOf(live.debuggees)) call.conceal(environment);
      const announce = ({ patched, names }: PatchOutcome) => {
        const changes = [...patched.map(({ file, function: name }) => ({ file, name })), ...names];
        for (const { file, name } of changes) call.emit(`Patching ${name} in ${relative(root, file)}`);
      };
      const outcome = await live.apply({ files, announce, signal: call.signal });
      if (outcome.refused.length > 0) return outcome;
      await moveBreakpoints();
      if (!live.isLive) call.note("Nothing in the checkout differs from the code that runs.");
      if (!captured || !live.isLive) return outcome;
      const mask = call.masking({ requests: [captured.request] });
      const sending = {
        port: input.request_port,
        seconds: call.patience(WAIT_S),
        mask,
        note: call.note,
        signal: call.signal,
      };
      return { ...outcome, ...(await resend(captured, live.debuggees[0], sending)) };
    } finally {
      if (!live.isLive && !call.patches.staysAttached) await live.close();
    }
  },
});

function requireConsistent({ revert, files, resend, only, status }: Input): void {
  const problem =
    (revert && (files.length > 0 || resend) && `${mention.argument("revert")} takes no files and no request.`) ||
    (resend !== true && (only || status) && `A request is chosen only for ${mention.argument("resend")} to wait for.`);
  if (problem) throw new PodbreakError("INVALID_ARGUMENT", problem, { hint: "Leave those out." });
}

function pythonFile(given: string, root: string, live: LivePatch): string {
  const file = live.debuggees[0]?.sources.checkout.canonical(resolve(root, given));
  if (file?.endsWith(".py")) return file;
  throw new PodbreakError("INVALID_ARGUMENT", `${given} is not a Python file of the checkout.`, {
    hint: "Only Python is patched, and no template or other file.",
  });
}

/** The id of the request that was named, or else of the first one that fails. */
async function requestToResend(input: Input, call: Call): Promise<string> {
  const { key } = targetOf(input, call);
  const known = typeof input.resend === "string" ? input.resend : call.patches.requests.get(key);
  if (known) return known;
  call.emit(RESEND_WARNING);
  const { files, revert, resend, ...shared } = input;
  const [capture] = (await snapshot.run(snapshot.input.parse({ ...shared, status: shared.status ?? "5xx" }), call))
    .snapshots;
  if (!capture?.request) throw new Error("A snapshot by status has no request.");
  const { id, method, path, status } = capture.request;
  const cause = capture.exception ? `: ${capture.exception.type} in ${capture.function}` : "";
  call.emit(`Caught ${method} ${path} → ${status}${cause}`);
  call.patches.requests.set(key, id);
  return id;
}

/** Ends this podbreak's patch, or else any other's. Gives the workers that had one. */
async function revert(input: Input, call: Call): Promise<PatchOutcome["workers"]> {
  const { key } = targetOf(input, call);
  call.patches.requests.delete(key);
  const own = call.patches.find(key);
  const ended: Debuggee[] = own?.debuggees ?? [];
  if (own) {
    await own.close();
  } else {
    const workers = new TargetWorkers({ ...workersOptionsOf(input, call), needs: "end_any_patch" });
    const onAttach = async (debuggee: Debuggee, signal: AbortSignal) => {
      if (await debuggee.backend.call("end_any_patch", {}, signal)) ended.push(debuggee);
    };
    await workers.attachOnce({ onAttach, note: call.note }, call.signal);
    await workers.close();
  }
  if (ended.length === 0) call.note("No patch was live.");
  return workersOf(ended);
}
