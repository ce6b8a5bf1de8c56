const PREFIX = /^\[\d{4}-\d\d-\d\d [\d:,.]+: [A-Z]+\/([\w:-]+)\] ?/;
const TIME_CHARS = "2025-01-02 03:04:05,678".length;

/** Celery logs what a task prints piece by piece, each with a prefix that names the pool's process. */
export function celeryRecord(text: string): { time: string; process: string; message: string } | undefined {
  const match = PREFIX.exec(text);
  return match?.[1]
    ? { time: text.slice(1, 1 + TIME_CHARS), process: match[1], message: text.slice(match[0].length) }
    : undefined;
}
