const PREFIX = /^\[\d{4}-\d\d-\d\d [\d:,.]+: [A-Z]+\/([\w:-]+)\] ?/;

/** Celery logs what a task prints piece by piece, each with a prefix that names the pool's process. */
export function celeryRecord(text: string): { process: string; message: string } | undefined {
  const match = PREFIX.exec(text);
  return match?.[1] ? { process: match[1], message: text.slice(match[0].length) } : undefined;
}
