import { STATUS_CODES } from "node:http";

/** Beyond the standard's: nginx's code for a client that left, and those of proxies. */
const UNOFFICIAL = /^(?:499|52\d|59[89])$/;
const WITH_REASON = /(?<![\w.:,/-])([1-5]\d\d)[ :-]+\(?([A-Z][A-Za-z]+)/g;
const NAMED =
  /\(HTTP\/[\d.]+ ([1-5]\d\d)\)|\b(?:(?:http[_ .]?|response[_ .]?)?status(?:[_ ]?code)?|response(?:[_ ]?code)?|code|HTTP)["']?[=: ]+["']?([1-5]\d\d)\b(?!\.\d)/i;
const RIGHT_AFTER =
  /^["']?(?: (?:HTTP\/)?[\d.]{1,3}"?)?[ :,|-]+(?:(?:[-=]>|→|returned|responded|completed|failed|with) )*[[(]?([1-5]\d\d)(?![\w.]| ?(?:ms|bytes))/;
const RIGHT_BEFORE = /(?:^|[ [|])([1-5]\d\d)[\] |"]+$/;
/** A number that is a field of its own, and no part of a time, an address or a `name=value`. */
const ANY_FIELD = /(?<=^|[\s|;"]|(?<!\d),|(?<!\w)[[(]|\s")[1-5]\d\d(?=$|[\s|;,"\])])/g;
/** What shows a number to be a size, a duration, a process id or a part of a sentence. */
const OTHER_MEANING = {
  before: /\b(?:pid|port|line|took|in|after|size|bytes|length|len|user|id|worker|of|for|to|[a-z]+ing)\W{1,3}$/i,
  after: /^\]? +(?:\[?(?:DEBUG|INFO|WARNING|ERROR)\b|(?!in\b|from\b|for\b|on\b)[a-zµ]+(?:\s|$)|[KM]?B\b)/,
};

const isStatus = (code: string | undefined) => code !== undefined && (code in STATUS_CODES || UNOFFICIAL.test(code));

/** The status in an access line, from the text before and after its request. The fields can be in any order. */
export function statusIn(before: string, after: string): number | undefined {
  const adjacent = RIGHT_AFTER.exec(after)?.[1];
  // The usual case needs no second look, unless a status stands before the request too.
  if (isStatus(adjacent) && !/\d [A-Z][Ka-z]|status/.test(before)) return Number(adjacent);
  const rest = `${before} ${after}`;
  const [, inParentheses, named] = NAMED.exec(rest) ?? [];
  const withReason = [...rest.matchAll(WITH_REASON)].find(([, code = "", word = ""]) =>
    STATUS_CODES[code]?.toLowerCase().startsWith(word.toLowerCase()),
  );
  const found =
    [inParentheses, withReason?.[1], named, adjacent, RIGHT_BEFORE.exec(before)?.[1]].find(isStatus) ??
    fieldsIn(after)[0] ??
    fieldsIn(before).at(-1);
  return found === undefined ? undefined : Number(found);
}

function fieldsIn(text: string): string[] {
  return [...text.matchAll(ANY_FIELD)].flatMap(({ 0: code, index }) =>
    isStatus(code) &&
    !OTHER_MEANING.before.test(text.slice(Math.max(0, index - 20), index)) &&
    !OTHER_MEANING.after.test(text.slice(index + code.length))
      ? [code]
      : [],
  );
}
