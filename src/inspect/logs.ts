import type { Instance, LogLine, LogOptions } from "../runtime/instance.js";
import { gapIn, LogPosition } from "../runtime/log-position.js";
import { awaitedLater } from "../waiting.js";

export interface ReplicaLine extends LogLine {
  instance: string;
}

interface Cursor {
  instance: string;
  lines: AsyncIterator<LogLine>;
  head: Promise<IteratorResult<LogLine>>;
}

/**
 * The logs of all replicas in order of time; when following, new lines come as they are written. A replica whose log
 * cannot be read is reported, unless that is true of all of them, which is an error.
 */
export async function* mergedLogs(
  instances: readonly Instance[],
  options: LogOptions,
  report: (instance: Instance, error: unknown) => void,
  signal: AbortSignal,
): AsyncGenerator<ReplicaLine> {
  const failed = new Set<Instance>();
  async function* guarded(instance: Instance, wanted: LogOptions): AsyncGenerator<LogLine> {
    try {
      if (!failed.has(instance)) yield* instance.logs(wanted, signal);
    } catch (error) {
      if (failed.add(instance).size === instances.length || signal.aborted) throw error;
      report(instance, error);
    }
  }
  const open = (wanted: (instance: Instance) => LogOptions) =>
    instances.map((instance) => advance({ instance: instance.name, lines: guarded(instance, wanted(instance)) }));

  if (instances.length === 1) return yield* asTheyCome(open(() => options));
  const positions = new Map(instances.map(({ name }) => [name, new LogPosition()]));
  for await (const line of inOrder(open(() => ({ ...options, follow: false })))) {
    if (options.follow) positions.get(line.instance)?.advance(line);
    yield line;
  }
  if (!options.follow) return;
  const resume = ({ name }: Instance) => {
    const since = positions.get(name)?.since;
    // All of a log that had nothing to show is new, unless no lines were asked for.
    return since || options.tail !== 0 ? { ...options, since: since ?? options.since, tail: undefined } : options;
  };
  const isNew = new Map(
    [...positions].map(([name, at]) => [name, at.newLines(() => options.onTrouble?.(gapIn(name)))]),
  );
  for await (const line of asTheyCome(open(resume))) if (isNew.get(line.instance)?.(line)) yield line;
}

function advance({ instance, lines }: Omit<Cursor, "head">): Cursor {
  return { instance, lines, head: awaitedLater(lines.next()) };
}

async function* inOrder(cursors: Cursor[]): AsyncGenerator<ReplicaLine> {
  for (;;) {
    let earliest: { index: number; cursor: Cursor; line: LogLine } | undefined;
    for (const [index, cursor] of cursors.entries()) {
      const { done, value: line } = await cursor.head;
      if (!done && (!earliest || (line.time ?? "") < (earliest.line.time ?? ""))) earliest = { index, cursor, line };
    }
    if (!earliest) return;
    yield { ...earliest.line, instance: earliest.cursor.instance };
    cursors[earliest.index] = advance(earliest.cursor);
  }
}

async function* asTheyCome(cursors: Cursor[]): AsyncGenerator<ReplicaLine> {
  // Not Promise.race, which would leak a reaction on a quiet replica's promise for every line of a busy one.
  const ready: Cursor[] = [];
  let wake = () => {};
  const watch = (cursor: Cursor) => {
    const settled = () => {
      ready.push(cursor);
      wake();
    };
    cursor.head.then(settled, settled);
  };
  cursors.forEach(watch);
  for (let open = cursors.length; open > 0; ) {
    const cursor = ready.shift();
    if (!cursor) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      continue;
    }
    const { done, value } = await cursor.head;
    if (done) open--;
    else {
      yield { ...value, instance: cursor.instance };
      watch(advance(cursor));
    }
  }
}
