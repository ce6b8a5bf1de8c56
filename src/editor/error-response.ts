import { ERROR_CODES, type PodbreakError } from "../errors.js";
import { forEditor } from "./vocabulary.js";

export function explanation({ message, hint }: PodbreakError): string {
  return `${forEditor(message)} ${forEditor(hint)}`.trim();
}

export function errorResponse(error: PodbreakError) {
  const message = error.code === "EVALUATION_FAILED" ? error.message : explanation(error);
  const id = Object.keys(ERROR_CODES).indexOf(error.code) + 1;
  return { success: false, message, body: { error: { id, format: message, variables: { code: error.code } } } };
}
