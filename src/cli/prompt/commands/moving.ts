import { continueThread } from "../../../operations/continue.js";
import { pause } from "../../../operations/pause.js";
import { restart } from "../../../operations/restart.js";
import { sessionStop } from "../../../operations/session-stop.js";
import { stepIn } from "../../../operations/step-in.js";
import { stepOut } from "../../../operations/step-out.js";
import { stepOver } from "../../../operations/step-over.js";
import { arrivalText, type PromptCommand } from "../prompt.js";

function step(names: string[], summary: string, operation: typeof stepOver): PromptCommand {
  return {
    names,
    summary,
    calls: [operation],
    needsStop: true,
    repeats: true,
    async run(prompt) {
      const result = await prompt.call(operation, { thread_id: prompt.stop?.thread_id }, arrivalText);
      if (result) prompt.moveTo(result.stop);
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
