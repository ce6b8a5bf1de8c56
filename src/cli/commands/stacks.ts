import { basename, resolve } from "node:path";
import { stacks } from "../../operations/stacks.js";
import { rankOf } from "../../probes/stacks/present.js";
import type { Group, StackFrame, State, WorkerStacks } from "../../probes/stacks/shapes.js";
import { plural } from "../../spelling.js";
import { defineCommand } from "../command.js";
import { colours } from "../terminal.js";
import { placeText, variablesText } from "../text/capture.js";
import { highlight } from "../text/highlight.js";
import { indent, table } from "../text/layout.js";

const { bold, dim, green, red } = colours;
const TITLES: Record<State, string> = {
  crashed: "Crashed",
  holds_gil: "Holds the GIL",
  deadlocked: "Deadlocked",
  blocking: "Holds up others",
  busy: "Busy",
  blocked: "Blocked",
  waiting: "Waiting",
  working: "At work",
  idle: "Idle",
};

const LIBRARY_FOLDER = /^.*\/(?:(?:site|dist)-packages|lib\/python[\d.]+)\//;

type Named = Group & { noun: string };

export const command = defineCommand({
  operation: stacks,

  async run(shell, { input, words: [target] }) {
    const all = input.all || shell.flags.output === "wide";
    const isForCore = input.core !== undefined && target === undefined && !shell.flags.selector;
    const [core, root] = [input.core, input.root].map((path) => path && resolve(path));
    const result = await shell.call(stacks, {
      ...input,
      all,
      core,
      root,
      container: isForCore ? undefined : shell.target(target),
    });
    await shell.show(result, ({ healthy, summary, workers }) =>
      [(healthy ? green : red)(summary), ...workers.map((each) => workerText(each, all))].join("\n\n"),
    );
  },
});

function workerText({ instance, pid, threads, tasks, error }: WorkerStacks, all: boolean): string {
  const groups = [
    ...threads.map((each) => ({ ...each, noun: "thread" })),
    ...tasks.map((each) => ({ ...each, noun: "task" })),
  ].sort((a, b) => rankOf(a) - rankOf(b) || Number(!a.requests) - Number(!b.requests));
  const idle = all ? [] : groups.filter(({ state }) => state === "idle");
  const parts = [
    ...groups.filter((each) => !idle.includes(each)).map(groupText),
    ...(idle.length > 0 ? [idleText(idle)] : []),
  ];
  return `${bold(`${instance}, pid ${pid}`)}\n${indent(error ?? parts.join("\n\n"))}`;
}

function groupText({ names, count, state, requests, waits_for, frames, noun }: Named): string {
  const who = `${[...new Set(names)].join(", ")}${count > names.length ? ", ..." : ""}`;
  const facts = [
    ...(requests ? [`serving ${requests.join(", ")}`] : []),
    ...(waits_for ? [`waiting for ${waits_for}`] : []),
  ];
  const heading = `${bold(`${TITLES[state]}:`)} ${count > 1 ? `${plural(count, noun)} (${who})` : `${noun} ${who}`}`;
  return `${heading}\n${indent([...facts, framesText(frames)].join("\n"))}`;
}

function framesText(frames: StackFrame[]): string {
  const rows = frames.map((frame) => [
    frame.native ? dim(frame.name) : frame.name,
    frame.native
      ? dim(`${basename(frame.file)}${frame.line ? `:${frame.line}` : ""}`)
      : placeText({ ...frame, file: frame.file.replace(LIBRARY_FOLDER, "") }),
    frame.folded ? dim(`+${plural(frame.folded, "frame")}`) : "",
  ]);
  return table(rows)
    .split("\n")
    .flatMap((row, index) => {
      const { source, locals = [] } = frames[index] ?? {};
      return [
        row,
        ...(source ? [`  > ${highlight(source)}`] : []),
        ...(locals.length > 0 ? [indent(variablesText(locals), "    ")] : []),
      ];
    })
    .join("\n");
}

function idleText(groups: Named[]): string {
  const totals = ["thread", "task"].flatMap((wanted) => {
    const total = groups.reduce((sum, { noun, count }) => sum + (noun === wanted ? count : 0), 0);
    return total > 0 ? plural(total, wanted) : [];
  });
  const places = groups.flatMap(({ count, frames }) =>
    frames.map((frame) => `${count} in ${frame.name} at ${placeText(frame)}`),
  );
  return `${bold("Idle:")} ${totals.join(" and ")}${places.length > 0 ? ` (${places.join(", ")})` : ""}`;
}
