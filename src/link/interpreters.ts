import { posix } from "node:path";
import type { Instance } from "../runtime/instance.js";

const INTERPRETER = /(^|\/)(python|pypy)[\d.]*t?$/;
/** As a command or as a process title. uWSGI is not here: it embeds Python, but does not take its arguments. */
const PYTHON_SERVER = /(^|\/|\[)(gunicorn|uvicorn|hypercorn|granian|daphne|celeryd?|flask|fastapi|django-admin):?$/;
const USUAL_FOLDERS = ["/usr/local/bin", "/usr/bin", "/opt/venv/bin", "/app/.venv/bin", "/opt/conda/bin"];

export function isInterpreter(path: string): boolean {
  return INTERPRETER.test(path);
}

/** Where the instance's Python may be, likeliest first. The guesses of one batch can be tried at once. */
export async function* interpreterGuesses(
  instance: Instance,
  pythonBin: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<string[]> {
  const { command, env, ownsPid1 } = instance.config;
  const seen = new Set<string>();
  const untried = (paths: string[]) => paths.filter((path) => !seen.has(path) && seen.add(path));

  for (const path of untried([
    ...(pythonBin ? [pythonBin] : []),
    ...command.filter(isInterpreter).slice(0, 1),
    "python3",
  ])) {
    yield [path];
  }
  const running = (await instance.commandLines?.(signal).catch(() => [])) ?? [];
  const words = [...running.flatMap((line) => line.split(" ", 1)), ...command];
  const besideScripts = command.filter((word) => /^\/.*\/bin\/[^/]+$/.test(word)).map((word) => posix.dirname(word));
  const folders = [...(env.VIRTUAL_ENV ? [`${env.VIRTUAL_ENV}/bin`] : []), ...besideScripts, ...USUAL_FOLDERS];
  yield untried([...words.filter(isInterpreter), "python"]);
  yield untried(folders.map((folder) => `${folder}/python3`));
  // Any other program might ignore our arguments and start a second copy of the service.
  const [first = ""] = words;
  if (ownsPid1 && (isInterpreter(first) || PYTHON_SERVER.test(first))) yield ["/proc/1/exe"];
}
