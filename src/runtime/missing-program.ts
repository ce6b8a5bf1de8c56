const NO_SUCH_PROGRAM = /exec: .*(not found|no such file)|executable file .*not found/i;

/** Whether a container runtime's message says that the image lacks the program that was to be started. */
export function saysProgramIsMissing(message: string): boolean {
  return NO_SUCH_PROGRAM.test(message);
}
