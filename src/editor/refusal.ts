import { ERROR_CODES, type PodbreakError } from "../errors.js";

/** Hints that name an MCP tool are of no use in an editor. */
export function explanation({ message, hint }: PodbreakError): string {
  return hint.includes("debugpy_") ? message : `${message} ${hint}`.trim();
}

export function refusal(error: PodbreakError) {
  const message = error.code === "EVALUATION_FAILED" ? error.message : explanation(error);
  const id = Object.keys(ERROR_CODES).indexOf(error.code) + 1;
  return { success: false, message, body: { error: { id, format: message, variables: { code: error.code } } } };
}
