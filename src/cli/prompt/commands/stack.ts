import { sessionStatus } from "../../../operations/session-status.js";
import { threads } from "../../../operations/threads.js";
import type { Frame } from "../../../probes/shapes.js";
import { printable } from "../../printable.js";
import { framesText, placeText, stopText } from "../../text/capture.js";
import { table } from "../../text/layout.js";
import { misuse, type Prompt, type PromptCommand } from "../prompt.js";
import { list } from "./listing.js";

/** The application's frames, or with `all` the libraries' too. Fails if no thread is stopped. */
async function framesOf(prompt: Prompt, all: boolean): Promise<Frame[]> {
  const { held } = prompt;
  return printable(all ? await held.frames() : (held.capture?.frames ?? []));
}

async function moveFrame(prompt: Prompt, by: number): Promise<void> {
  const frames = await framesOf(prompt, prompt.showsLibraries);
  const from = frames.findIndex(({ id }) => id === prompt.frame?.id);
  const frame = frames[Math.max(0, Math.min(frames.length - 1, from + by))];
  if (!frame || frame === frames[from]) {
    // At an exception, the libraries' frames go on below the application's newest.
    const hasMore = by > 0 ? frame?.folded : (await framesOf(prompt, true))[0]?.id !== frame?.id;
    const more = hasMore ? " `libraries on` adds the libraries' frames." : "";
    return prompt.say(`This is the ${by > 0 ? "oldest" : "newest"} frame.${more}`);
  }
  prompt.select(frame);
  prompt.say(`${placeText(frame)} in ${frame.name}`);
  await list(prompt, undefined, 2);
  prompt.nextListed = undefined;
}

export const stack: PromptCommand[] = [
  {
    names: ["where", "bt", "w"],
    usage: "[all]",
    summary: "show the stack; with `all`, the libraries' frames too",
    isPythonWhen: "before an operator",
    needsStop: true,
    run: async (prompt, argument) =>
      prompt.say(framesText(await framesOf(prompt, prompt.showsLibraries || argument === "all"), prompt.frame?.id)),
  },
  {
    names: ["libraries", "libs"],
    usage: "[on | off]",
    summary: "whether `where`, `up`, `down` and steps include libraries",
    isPythonWhen: "before an operator",
    async run(prompt, argument) {
      if (!["", "on", "off"].includes(argument)) throw misuse("`libraries` takes `on` or `off`.");
      if (argument) prompt.showsLibraries = argument === "on";
      if (argument === "off") prompt.select(prompt.stop?.frames[0]);
      prompt.say(`Libraries are ${prompt.showsLibraries ? "included" : "left out"}.`);
    },
  },
  {
    names: ["up", "u"],
    usage: "[COUNT]",
    summary: "go to the caller",
    needsStop: true,
    repeats: true,
    run: (prompt, by) => moveFrame(prompt, Number(by) || 1),
  },
  {
    names: ["down", "d"],
    usage: "[COUNT]",
    summary: "go back down",
    needsStop: true,
    repeats: true,
    run: (prompt, by) => moveFrame(prompt, -Number(by) || -1),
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
        return stop ? stopText(stop) : "";
      });
      if (status && !pick(status)) throw misuse(`Thread ${id} is not stopped.`, "`threads` lists them.");
      if (status) prompt.moveTo(pick(status));
    },
  },
];
