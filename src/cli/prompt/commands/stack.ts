import { sessionStatus } from "../../../operations/session-status.js";
import { source } from "../../../operations/source.js";
import { threads } from "../../../operations/threads.js";
import { printable } from "../../printable.js";
import { framesText, placeText, stopText } from "../../text/capture.js";
import { highlightExcerpt } from "../../text/highlight.js";
import { table } from "../../text/layout.js";
import type { Prompt, PromptCommand } from "../prompt.js";

const NOT_STOPPED = "No thread is stopped.";

async function list(prompt: Prompt, line: number | undefined, around: number): Promise<void> {
  const { frame } = prompt;
  if (!frame) return prompt.say(NOT_STOPPED);
  const input = { file: frame.file, line: line ?? frame.line, context_lines: around, checkout: true };
  await prompt.call(source, input, (shown) => {
    const marked = shown.source.replace(
      /^[> ]( +(\d+) \|)/gm,
      (_, rest, number) => (Number(number) === frame.line ? ">" : " ") + rest,
    );
    return highlightExcerpt(marked) || "[EOF]";
  });
  prompt.nextListed = input.line + 2 * around + 1;
}

async function climb(prompt: Prompt, by: number): Promise<void> {
  const frames = prompt.stop?.frames ?? [];
  const from = frames.findIndex(({ id }) => id === prompt.frame?.id);
  const frame = frames[Math.max(0, Math.min(frames.length - 1, from + by))];
  if (!frame) return prompt.say(NOT_STOPPED);
  if (frame === frames[from]) return prompt.say(by > 0 ? "This is the oldest frame." : "This is the newest frame.");
  prompt.select(frame);
  prompt.say(`${placeText(printable(frame))} in ${printable(frame.name)}`);
  await list(prompt, undefined, 2);
  prompt.nextListed = undefined;
}

export const stack: PromptCommand[] = [
  {
    names: ["where", "bt", "w"],
    summary: "show the stack",
    needsStop: true,
    run: async (prompt) =>
      prompt.say(prompt.stop ? framesText(printable(prompt.stop.frames), prompt.frame?.id) : NOT_STOPPED),
  },
  {
    names: ["up", "u"],
    usage: "[COUNT]",
    summary: "go to the caller",
    needsStop: true,
    repeats: true,
    run: (prompt, by) => climb(prompt, Number(by) || 1),
  },
  {
    names: ["down", "d"],
    usage: "[COUNT]",
    summary: "go back down",
    needsStop: true,
    repeats: true,
    run: (prompt, by) => climb(prompt, -Number(by) || -1),
  },
  {
    names: ["list", "l"],
    usage: "[LINE | .]",
    summary: "show source; again for more",
    calls: [source],
    needsStop: true,
    repeats: true,
    run: (prompt, at) => list(prompt, at ? Number.parseInt(at, 10) || undefined : prompt.nextListed, 5),
  },
  {
    names: ["longlist", "ll"],
    summary: "show more source around this line",
    needsStop: true,
    run: (prompt) => list(prompt, undefined, 20),
  },
  {
    names: ["threads"],
    summary: "list the threads of all workers",
    calls: [threads, sessionStatus],
    run: (prompt) =>
      prompt.call(threads, {}, (all) =>
        table(
          all.threads.map(({ id, name, instance, pid, frames: [top] }) => [
            `${id === prompt.stop?.thread_id ? ">" : " "} ${id}`,
            `${instance}, pid ${pid}`,
            name,
            top ? `stopped at ${placeText(top)}` : "running",
          ]),
        ),
      ),
  },
  {
    names: ["thread"],
    usage: "NUMBER",
    summary: "go to another stopped thread",
    async run(prompt, id) {
      const pick = <Stop extends { thread_id: number }>({ stops }: { stops: Stop[] }) =>
        stops.find(({ thread_id }) => thread_id === Number(id));
      const status = await prompt.call(sessionStatus, {}, (all) => {
        const stop = pick(all);
        return stop ? stopText(stop) : `Thread ${id} is not stopped.`;
      });
      if (status && pick(status)) prompt.moveTo(pick(status));
    },
  },
];
