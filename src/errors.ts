/** Every failure that podbreak reports, with what it means. */
export const ERROR_CODES = {
  INVALID_ARGUMENT: "An argument or option is missing, misspelt or out of range.",
  RUNTIME_UNREACHABLE: "The Docker engine or the cluster did not answer, or the stream to it broke.",
  FORBIDDEN: "The engine, the cluster or the operating system refused the request.",
  TARGET_NOT_FOUND: "No container, service, pod or process has that name.",
  AMBIGUOUS_TARGET: "The name fits more than one thing.",
  TARGET_NOT_RUNNING: "The target exists, but is stopped, paused, pending or crashing.",
  NO_PYTHON: "The target has no Python interpreter, or runs no Python process.",
  UNSUPPORTED_PYTHON: "The target's Python version, implementation or CPU is not supported.",
  UNSUPPORTED_APPLICATION: "The process has no WSGI or ASGI application that podbreak can find.",
  PTRACE_DENIED: "The kernel refused every way into the process.",
  INJECTION_FAILED: "The process could be traced, but the agent did not start in it.",
  DEBUGPY_UNAVAILABLE: "The pinned debugpy could not be found, staged or loaded.",
  READER_UNAVAILABLE: "py-spy or pystack could not be found, or could not read the process.",
  ALREADY_ATTACHED: "Another debugger holds the process.",
  NO_SESSION: "No debug session has that address.",
  NOT_STOPPED: "The call needs a stopped thread, and that thread is running or gone.",
  SOURCE_NOT_MAPPED: "The file has no counterpart in the target.",
  SOURCE_DRIFT: "The line exists in the checkout, but not in the code that runs.",
  EVALUATION_FAILED: "The expression raised, or is not valid Python.",
  BAD_RECORDING: "The file is cut short, is no recording, or is from a newer podbreak.",
  BAD_CORE:
    "The file is cut short, is no core file of Python, or does not match the interpreter and libraries at hand.",
  POLICY_DENIED: "The policy forbids the call.",
  RATE_LIMITED: "The policy allows the call, but not this often.",
  LIMIT_EXCEEDED: "A stated limit was reached.",
  TIMEOUT: "The deadline passed.",
  INTERNAL: "A fault in podbreak itself.",
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

const RETRYABLE: ReadonlySet<ErrorCode> = new Set(["RUNTIME_UNREACHABLE", "RATE_LIMITED", "TIMEOUT"]);

export interface ErrorOptions {
  /** What to do next. */
  hint: string;
  details?: Record<string, unknown>;
  /** Whether the same call may succeed later. The default follows from the code. */
  retryable?: boolean;
  cause?: unknown;
}

export class PodbreakError extends Error {
  override readonly name = "PodbreakError";
  readonly hint: string;
  readonly details: Record<string, unknown>;
  readonly retryable: boolean;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: ErrorOptions,
  ) {
    super(message, { cause: options.cause });
    this.hint = options.hint;
    this.details = options.details ?? {};
    this.retryable = options.retryable ?? RETRYABLE.has(code);
  }
}

export function isErrorCode(code: string): code is ErrorCode {
  return Object.hasOwn(ERROR_CODES, code);
}

export function hasCode<Code extends ErrorCode>(
  error: unknown,
  ...codes: Code[]
): error is PodbreakError & { code: Code } {
  return error instanceof PodbreakError && codes.some((code) => code === error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives anything thrown a code. */
export function toPodbreakError(error: unknown): PodbreakError {
  if (error instanceof PodbreakError) return error;
  if (error instanceof Error && (error.name === "TimeoutError" || error.name === "AbortError")) {
    if (error.cause instanceof PodbreakError) return error.cause;
    return new PodbreakError("TIMEOUT", "The call was cut short.", { hint: "Allow it more time.", cause: error });
  }
  return new PodbreakError("INTERNAL", messageOf(error), {
    hint: "This is a bug in podbreak. Run again with -v, and report the output.",
    cause: error,
  });
}
