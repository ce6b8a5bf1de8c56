/** Something that a server or a task queue says about its own work. */
export interface Notice {
  kind: "timeout" | "killed" | "boot" | "task-failed" | "task-done" | "asgi";
  task?: string | undefined;
}

const NOTICES: readonly [Notice["kind"], RegExp][] = [
  ["asgi", /Exception in ASGI application/],
  ["task-failed", /Task (?:handler raised error|([\w.]+)\[[\w-]+\] raised unexpected)/],
  ["task-done", /Task ([\w.]+)\[[\w-]+\] (?:succeeded|retry)/],
  ["timeout", /time limit \([\d.]+s\) exceeded for ([\w.]+)\[|WORKER TIMEOUT|HARAKIRI (?:ON WORKER|\[core)/],
  ["killed", /was sent SIG(?:KILL|SEGV|ABRT)|Child process \[\d+\] died|Worker exited prematurely/],
  [
    "boot",
    /Worker failed to boot|App failed to load|Application startup failed|Error loading ASGI app|unable to load app \d|Failed to find attribute '/,
  ],
];
const ANY = new RegExp(NOTICES.map(([, pattern]) => pattern.source).join("|"));

export function parseNotice(text: string): Notice | undefined {
  if (!ANY.test(text)) return undefined;
  for (const [kind, pattern] of NOTICES) {
    const match = pattern.exec(text);
    if (match) return { kind, task: match[1] };
  }
  return undefined;
}
