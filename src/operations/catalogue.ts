import type { Operation } from "../toolkit/operation.js";
import { attach } from "./attach.js";
import { autodiscoverTarget } from "./autodiscover-target.js";
import { breakpointPlan } from "./breakpoint-plan.js";
import { cleanup } from "./cleanup.js";
import { complete } from "./complete.js";
import { connect } from "./connect.js";
import { context } from "./context.js";
import { continueThread } from "./continue.js";
import { dapRequest } from "./dap-request.js";
import { debugpyLogs } from "./debugpy-logs.js";
import { doctor } from "./doctor.js";
import { evaluate } from "./evaluate.js";
import { exec } from "./exec.js";
import { heap } from "./heap.js";
import { launch } from "./launch.js";
import { listBreakpoints } from "./list-breakpoints.js";
import { listContainers } from "./list-containers.js";
import { logs } from "./logs.js";
import { output } from "./output.js";
import { patch } from "./patch.js";
import { pause } from "./pause.js";
import { planFromLog } from "./plan-from-log.js";
import { portForward } from "./port-forward.js";
import { profile } from "./profile.js";
import { record } from "./record.js";
import { recording } from "./recording.js";
import { removeBreakpoint } from "./remove-breakpoint.js";
import { restart } from "./restart.js";
import { sessionStart } from "./session-start.js";
import { sessionStatus } from "./session-status.js";
import { sessionStop } from "./session-stop.js";
import { setBreakpoint } from "./set-breakpoint.js";
import { snapshot } from "./snapshot.js";
import { source } from "./source.js";
import { stacks } from "./stacks.js";
import { status } from "./status.js";
import { stepIn } from "./step-in.js";
import { stepOut } from "./step-out.js";
import { stepOver } from "./step-over.js";
import { streamLogs } from "./stream-logs.js";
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
  complete,
  waitForStop,
  snapshot,
  record,
  recording,
  patch,
  exec,
  stacks,
  profile,
  heap,
  launch,
  restart,
  output,
  source,
  cleanup,
  dapRequest,
};

export const TOOLS: readonly Operation[] = Object.values(OPERATIONS);

/**
 * The tools, and the operations that only the command line has because they stream, never end, or read this machine.
 */
export const ALL_OPERATIONS: readonly Operation[] = [...TOOLS, streamLogs, planFromLog, portForward, doctor];
