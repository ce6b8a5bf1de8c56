import { attach } from "./attach.js";
import { autodiscoverTarget } from "./autodiscover-target.js";
import { breakpointPlan } from "./breakpoint-plan.js";
import { listBreakpoints, removeBreakpoint, setBreakpoint } from "./breakpoints.js";
import { cleanup } from "./cleanup.js";
import { connect } from "./connect.js";
import { context } from "./context.js";
import { continueThread } from "./continue.js";
import { dapRequest } from "./dap-request.js";
import { debugpyLogs } from "./debugpy-logs.js";
import { evaluate } from "./evaluate.js";
import { launch } from "./launch.js";
import { listContainers } from "./list-containers.js";
import { logs } from "./logs.js";
import { output } from "./output.js";
import type { Operation } from "./pipeline/operation.js";
import { restart } from "./restart.js";
import { sessionStart, sessionStatus, sessionStop } from "./session-lifetime.js";
import { snapshot } from "./snapshot.js";
import { source } from "./source.js";
import { stacks } from "./stacks.js";
import { status } from "./status.js";
import { pause, stepIn, stepOut, stepOver } from "./stepping.js";
import { threads } from "./threads.js";
import { variables } from "./variables.js";
import { waitForStop } from "./wait-for-stop.js";

/** The operations that are MCP tools, by their names in the library. */
export const OPERATIONS = {
  listContainers,
  autodiscoverTarget,
  status,
  context,
  logs,
  debugpyLogs,
  breakpointPlan,
  attach,
  connect,
  sessionStart,
  sessionStatus,
  sessionStop,
  setBreakpoint,
  removeBreakpoint,
  listBreakpoints,
  continue: continueThread,
  pause,
  stepOver,
  stepIn,
  stepOut,
  threads,
  variables,
  evaluate,
  waitForStop,
  snapshot,
  stacks,
  launch,
  restart,
  output,
  source,
  cleanup,
  dapRequest,
};

export const TOOLS: readonly Operation[] = Object.values(OPERATIONS);
