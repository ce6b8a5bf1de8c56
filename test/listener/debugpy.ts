import { DEBUGPY_VERSION } from "../../src/agent/debugpy/pin.js";
import { pipInstalled } from "../support/pip.js";
import type { App } from "../support/service.js";

/** A folder for PYTHONPATH with the whole of debugpy, as a user would have installed it. */
export function stockDebugpy(): Promise<string> {
  const flags = ["--no-deps", "--only-binary=:all:", "--python-version=3.12"];
  return pipInstalled(`stock-debugpy-${DEBUGPY_VERSION}`, [...flags, `debugpy==${DEBUGPY_VERSION}`]);
}

/** The app as `python -m debugpy --listen` starts it. */
export function listening(app: App, port: number, ...flags: string[]): App {
  const debugpy = ["-Xfrozen_modules=off", "-m", "debugpy", "--listen", `127.0.0.1:${port}`, ...flags];
  return { ...app, command: ["python", ...debugpy, ...app.command.slice(1)] };
}
