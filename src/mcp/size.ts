/** A log's last lines matter most; of everything else, the first. */
const KEEP_THE_END = new Set(["logs"]);
const SHORTEST_CUT = 64;
/** An object with more fields than this is a mapping, such as an environment, and can lose some. */
const MOST_FIELDS = 64;

export const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? "");

/**
 * A copy that fits, with its largest texts and lists cut, and the names of the fields that were cut. The value must be
 * masked already, since a cut can separate a secret from its name.
 */
export function cutToFit<T extends object>(value: T, limit: number): { value: T; cut: string[] } {
  const cut = new Set<string>();

  function fit(each: unknown, room: number, field: string): unknown {
    const size = bytesOf(each);
    if (size <= room) return each;
    if (typeof each === "string") {
      if (each.length <= SHORTEST_CUT) return each;
      cut.add(field);
      return cutText(each, room, KEEP_THE_END.has(field));
    }
    if (Array.isArray(each)) {
      const fitting = countFitting(each, room);
      if (each.length > 1) cut.add(field);
      return fitting > 0 ? each.slice(0, fitting) : each.slice(0, 1).map((item) => fit(item, room - 2, field));
    }
    if (typeof each !== "object" || each === null) return each;
    if (Object.keys(each).length > MOST_FIELDS) {
      const entries = Object.entries(each);
      cut.add(field);
      return Object.fromEntries(entries.slice(0, countFitting(entries, room)));
    }
    // The small fields take what they need, and the large ones share the rest.
    const fields = Object.entries(each).map(([key, item]) => ({ key, item, size: bytesOf(item) }));
    let left = room - (size - fields.reduce((sum, one) => sum + one.size, 0));
    for (const [index, one] of fields.toSorted((a, b) => a.size - b.size).entries()) {
      one.item = fit(one.item, Math.floor(left / (fields.length - index)), one.key);
      left -= bytesOf(one.item);
    }
    return Object.fromEntries(fields.map(({ key, item }) => [key, item]));
  }

  // Texts and lists get shorter, and nothing changes its type.
  return { value: fit(value, limit, "") as T, cut: [...cut] };
}

/** How many of the first items fit, of a list that does not. */
function countFitting(items: readonly unknown[], room: number): number {
  let left = room - 2;
  return items.findIndex((item) => {
    left -= bytesOf(item) + 1;
    return left < 0;
  });
}

function cutText(text: string, room: number, keepsEnd: boolean): string {
  let kept = text;
  for (let size = bytesOf(kept) + 3; size > room && kept.length > SHORTEST_CUT; size = bytesOf(kept) + 3) {
    const length = Math.max(SHORTEST_CUT, Math.floor((kept.length * room) / size) - 1);
    kept = keepsEnd ? kept.slice(-length) : kept.slice(0, length);
  }
  return keepsEnd ? `...${kept.slice(Math.max(0, kept.indexOf("\n")))}` : `${kept}...`;
}
