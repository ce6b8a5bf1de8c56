import { heap } from "../../operations/heap.js";
import { view } from "../command.js";
import { colours } from "../terminal.js";
import { table } from "../text/layout.js";

const { cyan, dim, green, red } = colours;

export const command = view(heap, ({ healthy, summary, growth, workers }) => {
  const grown = growth.map(({ held_by, type, items, added, bytes, limit, workers }) => [
    cyan(held_by),
    limit === undefined ? type : `${type}, at most ${limit}`,
    String(items),
    `+${added}`,
    bytes === undefined ? "" : `~${size(bytes)}`,
    String(workers),
  ]);
  const resident = workers.map(({ instance, pid, rss_bytes, rss_added_bytes: added }) => [
    `${instance}, pid ${pid}`,
    size(rss_bytes),
    `${added < 0 ? "-" : "+"}${size(Math.abs(added))}`,
  ]);
  return [
    (healthy ? green : red)(summary),
    ...(grown.length > 0 ? [table([["HELD BY", "TYPE", "ITEMS", "ADDED", "SIZE", "WORKERS"].map(dim), ...grown])] : []),
    table([["WORKER", "RSS", "ADDED"].map(dim), ...resident]),
  ].join("\n\n");
});

function size(bytes: number): string {
  return bytes >= 2 ** 20 ? `${(bytes / 2 ** 20).toFixed(1)} MiB` : `${Math.ceil(bytes / 1024)} KiB`;
}
