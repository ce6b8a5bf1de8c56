import { stacks } from "../../operations/stacks.js";
import type { Group } from "../../probes/stacks.js";
import { view } from "../command.js";
import { colours } from "../terminal.js";
import { placeText } from "../text/capture.js";
import { indent, plural, table } from "../text/layout.js";

const SHOWN_FRAMES = 12;

export const command = view(stacks, ({ workers }, shell) => {
  const limit = shell.flags.output === "wide" ? Infinity : SHOWN_FRAMES;
  return workers
    .map(({ instance, pid, threads, tasks, error }) => {
      const groups = [
        ...threads.map((each) => groupText(each, "thread", limit)),
        ...tasks.map((each) => groupText(each, "task", limit)),
      ];
      return `${colours.bold(`${instance}, pid ${pid}`)}\n${indent(error ?? groups.join("\n\n"))}`;
    })
    .join("\n\n");
});

function groupText({ names, count, frames }: Group, noun: string, limit: number): string {
  const heading = `${plural(count, noun)}: ${[...new Set(names)].join(", ")}${count > names.length ? ", ..." : ""}`;
  const rows = frames.slice(0, limit).map((frame) => [frame.name, placeText(frame)]);
  const more =
    frames.length > limit ? colours.dim(`\n+${plural(frames.length - limit, "frame")} (-o wide shows all)`) : "";
  return `${heading}\n${indent(table(rows) + more)}`;
}
