import { isAscii } from "node:buffer";
import { createHash } from "node:crypto";
import { holdsCode, splitLines } from "../../syntax/lines.js";

/** The digest that `RemoteFiles.hash` gives for the same bytes. */
export function digestOf(bytes: Uint8Array): string {
  const normal = asBuffer(bytes)
    .toString("latin1")
    .replace(/^\xef\xbb\xbf/, "")
    .replaceAll("\r\n", "\n");
  return createHash("sha256").update(normal, "latin1").digest("hex");
}

/** Decodes as Python would: UTF-8 unless the first two lines declare otherwise. Invalid bytes become U+FFFD. */
export function decodeSource(bytes: Uint8Array): string {
  const buffer = asBuffer(bytes);
  const start = buffer.toString("latin1", 0, 200);
  const declared = start.includes("coding")
    ? /^(?:.*\r?\n)?[ \t]*#.*?coding[:=][ \t]*([-\w.]+)/.exec(start)?.[1]
    : undefined;
  if (declared !== undefined) {
    try {
      return new TextDecoder(declared.replace(/^latin[-_]/i, "latin").replaceAll("_", "-")).decode(buffer);
    } catch {
      // Python knows encodings that Node does not. UTF-8 keeps at least the ASCII and the line numbers.
    }
  }
  // Most source is ASCII, which is quicker to copy than to decode.
  return isAscii(buffer) ? buffer.toString("latin1") : buffer.toString("utf8").replace(/^\ufeff/, "");
}

/** Whether two texts are versions of one file: they share at least half of the shorter one's code. */
export function areVersionsOfOneFile(a: string, b: string): boolean {
  const [left, right] = [codeOf(a), codeOf(b)];
  const shared = [...left].filter((line) => right.has(line)).length;
  return shared > 0 && shared * 2 >= Math.min(left.size, right.size);
}

function codeOf(text: string): Set<string> {
  return new Set(splitLines(text).flatMap((line) => (holdsCode(line) ? [line.trim()] : [])));
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
