import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { HttpRequest } from "../probes/requests/sending.js";
import type { RecordingFile } from "../recording/format.js";

export const MAX_KEPT_REQUESTS = 100;
export const MAX_KEPT_RECORDINGS = 10;

/** Things that later calls refer to by an id. They are only in memory, and the oldest is dropped first. */
class RecentItems<Item> {
  private readonly items = new Map<string, Item>();

  constructor(
    private readonly noun: string,
    private readonly limit: number,
    private readonly hint: string,
  ) {}

  add(item: Item, id = newId()): string {
    this.items.set(id, item);
    for (const oldest of [...this.items.keys()].slice(0, -this.limit)) this.items.delete(oldest);
    return id;
  }

  require(id: string): Item {
    const item = this.items.get(id);
    if (item) return item;
    throw new PodbreakError("INVALID_ARGUMENT", `No ${this.noun} has the id ${id}.`, {
      hint: `This podbreak process keeps its last ${this.limit}. ${this.hint}`,
    });
  }
}

export const newId = () => crypto.randomUUID().slice(0, 13);

/** A captured request, unmasked. `target` is the key of the target that it was sent to. */
export interface KeptRequest {
  request: HttpRequest;
  isWhole: boolean;
  status: number | null;
  target: string;
}

/** What a podbreak process keeps from one call for later ones. */
export class Kept {
  readonly requests = new RecentItems<KeptRequest>("captured request", MAX_KEPT_REQUESTS, "Capture it again.");
  readonly recordings = new RecentItems<RecordingFile>(
    "recording",
    MAX_KEPT_RECORDINGS,
    `One that was saved opens by ${mention.argument("file")}.`,
  );
}
