import { expect, vi } from "vitest";
import type { App } from "./apps.js";
import type { Service } from "./shape.js";

const COMMAND = "python -m celery -A tasks worker --concurrency 2 --without-mingle --without-gossip -l info";

/** A pool of two processes for the folder's `tasks.py`. It serves no HTTP, so a starter does not wait for it. */
export const celeryWorker = (folder: string): App => ({ folder, command: COMMAND.split(" "), workers: 0 });

export const untilCeleryIsReady = (service: Service) =>
  vi.waitFor(async () => expect(await service.logs()).toContain(" ready."), { timeout: 120_000, interval: 250 });
