import type { LivePatch } from "../patching/live-patch.js";

const KEPT_NOTES = 50;

/** The patches that outlast the calls that made them, by their target's key. */
export class Patches {
  /** If set, a patch that changes nothing stays attached, so that the next is quick. */
  staysAttached = false;
  /** If set, it gets the notes that come between two calls. Otherwise the next call does. */
  onNote: ((text: string) => void) | undefined;
  /** The id of the request that each target's patch sends again. */
  readonly requests = new Map<string, string>();
  private readonly open = new Map<string, { patch: LivePatch; started: Promise<void> }>();
  private notes: string[] = [];

  get all(): LivePatch[] {
    return [...this.open.values()].map(({ patch }) => patch).filter(({ isOpen }) => isOpen);
  }

  find(key: string): LivePatch | undefined {
    const patch = this.open.get(key)?.patch;
    return patch?.isOpen ? patch : undefined;
  }

  /** The target's patch, or else a new one that is attached and changes nothing yet. */
  async attach(
    key: string,
    create: (note: (text: string) => void) => LivePatch,
    signal: AbortSignal,
  ): Promise<LivePatch> {
    const patch = this.find(key) ?? create((text) => this.note(text));
    if (patch !== this.open.get(key)?.patch) this.open.set(key, { patch, started: patch.start(signal) });
    await this.open.get(key)?.started.catch(async (error) => {
      await patch.close();
      throw error;
    });
    return patch;
  }

  take(): string[] {
    return this.notes.splice(0);
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.open.values()].map(({ patch }) => patch.close()));
  }

  private note(text: string): void {
    if (this.onNote) this.onNote(text);
    else this.notes = [...this.notes, text].slice(-KEPT_NOTES);
  }
}
