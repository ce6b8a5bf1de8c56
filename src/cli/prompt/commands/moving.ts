import { continueThread } from "../../../operations/continue.js";
import { pause } from "../../../operations/pause.js";
import { restart } from "../../../operations/restart.js";
import { sessionStop } from "../../../operations/session-stop.js";
import { stepIn } from "../../../operations/step-in.js";
import { stepOut } from "../../../operations/step-out.js";
import { stepOver } from "../../../operations/step-over.js";
import { arrivalText, misuse, type Prompt, type PromptCommand } from "../prompt.js";

async function takeStep(
  prompt: Prompt,
  operation: typeof stepOver | typeof stepIn,
  more: { until_line?: number } = {},
): Promise<void> {
  const input = { thread_id: prompt.stop?.thread_id, just_my_code: !prompt.showsLibraries, ...more };
  const result = await prompt.call(operation, input, arrivalText);
  if (result) prompt.moveTo(result.stop);
}

function step(names: string[], summary: string, operation: typeof stepOver | typeof stepIn): PromptCommand {
  return {
    names,
    summary,
    calls: [operation],
    needsStop: true,
    repeats: true,
    run: (prompt) => takeStep(prompt, operation),
  };
}

function refused(names: string[], usage: string, reason: string, hint: string): PromptCommand {
  return {
    names,
    usage,
    summary: `refused: ${reason}`,
    isPythonWhen: "alone or before an operator",
    async run() {
      throw misuse(`\`${names[0]}\` is refused: ${reason}.`, hint);
    },
  };
}

export const moving: PromptCommand[] = [
  {
    names: ["continue", "cont", "c"],
    summary: "let this thread run on",
    calls: [continueThread],
    needsStop: true,
    repeats: true,
    async run(prompt) {
      const result = await prompt.call(continueThread, { thread_id: prompt.stop?.thread_id }, arrivalText);
      if (result) prompt.moveTo(result.stop);
    },
  },
  step(["next", "n"], "run to the next line", stepOver),
  step(["step", "s"], "run into the next call of your own code", stepIn),
  step(["return", "r"], "run until this function returns", stepOut),
  {
    names: ["until", "unt"],
    usage: "[LINE]",
    summary: "run to a later line than this one, as out of a loop; or to LINE or beyond",
    isPythonWhen: "before an operator",
    needsStop: true,
    repeats: true,
    async run(prompt, argument) {
      const here = prompt.held.capture?.line ?? 0;
      const line = argument ? Number(argument) : here + 1;
      if (!(Number.isInteger(line) && line > here)) throw misuse(`\`until\` takes a line after ${here}.`);
      await takeStep(prompt, stepOver, { until_line: line });
    },
  },
  refused(
    ["jump", "j"],
    "LINE",
    "skipping or repeating lines can corrupt a live request",
    "Run those statements here instead.",
  ),
  refused(
    ["debug"],
    "CODE",
    "code that is typed here cannot be stepped",
    "Set a breakpoint in it, and send a request.",
  ),
  {
    names: ["pause"],
    usage: "[THREAD]",
    summary: "stop a running thread",
    calls: [pause],
    async run(prompt, thread) {
      const result = await prompt.call(pause, { thread_id: thread ? Number(thread) : undefined }, arrivalText);
      if (result?.stop) prompt.moveTo(result.stop);
    },
  },
  {
    names: ["restart"],
    usage: "[LOCATION]",
    summary: "run a launched program again, with one more breakpoint if given",
    calls: [restart],
    async run(prompt, location) {
      if (await prompt.call(restart, { breakpoints: location ? [location] : [], wait_s: 0 })) prompt.moveTo(undefined);
    },
  },
  {
    names: ["quit", "exit", "detach", "q"],
    summary: "detach; a service runs on, and a launched program ends",
    calls: [sessionStop],
    async run(prompt) {
      prompt.hasQuit = true;
    },
  },
];
