import { cut } from "../cut.js";
import { isLibrary } from "../inspect/source/libraries.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { splitLines } from "../syntax/lines.js";
import { applicationRoots } from "../workers/debuggee.js";

const SOURCE_CHARS = 120;

/** The files of servers and job runners. An application's frame that calls into these only started the server. */
const SERVERS = [
  /\/(gunicorn|uvicorn|hypercorn|granian|waitress|daphne|cheroot|dramatiq|rq)\//,
  /\/celery\/(bin|apps|worker)\/|\/werkzeug\/(serving|_reloader)\.py$|\/django\/(core\/servers\/|utils\/autoreload\.py$)/,
];
const SERVERS_AND_LOOPS = [
  ...SERVERS,
  /\/(socketserver|asyncio\/(runners|base_events)|uvloop\/__init__|aiohttp\/web|gevent\/baseserver|eventlet\/wsgi)\.py$/,
];

interface RemoteFrame {
  file: string;
  native?: boolean;
}

/**
 * For each frame, innermost first, whether it is the application at work. The lines that only started the server, such
 * as `uvicorn.run(app)`, are not: they are below every stack, an idle one too.
 */
export function ownFrames(frames: readonly RemoteFrame[], sources: SourceMap): boolean[] {
  const roots = applicationRoots({ sources });
  const isOwn = ({ file, native }: RemoteFrame) => !native && !file.startsWith("<") && !isLibrary(file, roots);
  const server = frames.findLastIndex(
    (frame) => !isOwn(frame) && SERVERS_AND_LOOPS.some((each) => each.test(frame.file)),
  );
  return frames.map((frame, index) => isOwn(frame) && (server < 0 || index < server));
}

/** The index of the server's outermost frame, or -1. The frames past it only started the server. */
export function serverIndex(frames: readonly { file: string; library: boolean }[]): number {
  return frames.findLastIndex(({ file, library }) => library && SERVERS.some((each) => each.test(file)));
}

/** The Python files that these stacks run, each once. */
export function pythonFilesOf(stacks: readonly { frames: readonly RemoteFrame[] }[]): string[] {
  return [...new Set(stacks.flatMap(({ frames }) => frames.flatMap(({ file, native }) => (native ? [] : file))))];
}

/** Whether the frame is the agent's. One that another podbreak started may be in the process. */
export function isAgentFrame({ file }: RemoteFrame): boolean {
  return file.startsWith("<podbreak>");
}

/** A thread with no frame counts as the agent's, since the injected thread has none until it gets the GIL. */
export function isAgentThread(frames: readonly RemoteFrame[]): boolean {
  const outermost = frames.findLast(({ native }) => !native) ?? frames.at(-1);
  return outermost === undefined || isAgentFrame(outermost);
}

/** The text of a line, as `toLocal` names it. Undefined if the file cannot be read. */
export async function sourceLine(sources: SourceMap, file: string, line: number): Promise<string | undefined> {
  const text = await sources.text(file).catch(() => undefined);
  const found = splitLines(text ?? "")[line - 1]?.trim();
  return found ? cut(found, SOURCE_CHARS) : undefined;
}
