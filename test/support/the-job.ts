import { expect, vi } from "vitest";
import type { Answer, Mcp } from "./mcp.js";
import type { Service } from "./service.js";

const workerOf = ({ instance, pid }: Answer) => `${instance}/${pid}`;

/**
 * Sends 20 requests, most of them several at a time, and expects each to stop at the place, with stops in every
 * worker. Returns the stops and the statuses. The breakpoint must be set already.
 */
export async function catchTwenty(mcp: Mcp, service: Service, path: string, place: { file: string; line: number }) {
  const { workers } = await mcp.call("session_status");
  const stops: Answer[] = [];
  const statuses: number[] = [];

  async function round(size: number) {
    const replies = Array.from({ length: size }, () => service.get(path));
    for (const _ of replies) {
      const stop = await vi.waitUntil(
        async () => (await mcp.call("session_status")).stops.find(({ reason }: Answer) => reason === "breakpoint"),
        { timeout: 30_000, interval: 10 },
      );
      expect(stop).toMatchObject({ file: place.file, line: place.line });
      stops.push(stop);
      await mcp.call("continue", { thread_id: stop.thread_id });
    }
    statuses.push(...(await Promise.all(replies)).map(({ status }) => status));
  }

  for (const size of [1, 3, 4, 4, 4]) await round(size);

  // The kernel picks the worker, and may always pick the same. Holding that one's main thread leaves it no choice.
  const missed = workers.filter((worker: Answer) => !stops.map(workerOf).includes(workerOf(worker)));
  const isRival = (thread: Answer) =>
    missed.some(({ instance }: Answer) => instance === thread.instance) &&
    !missed.map(workerOf).includes(workerOf(thread));
  const rivals = (await mcp.call("threads")).threads.filter(
    (thread: Answer) => thread.name === "MainThread" && isRival(thread),
  );
  for (const { id } of rivals) expect((await mcp.call("pause", { thread_id: id })).stopped).toBe(true);
  await round(4);
  for (const { id } of rivals) await mcp.call("continue", { thread_id: id });

  expect(stops).toHaveLength(20);
  expect(new Set(stops.map(workerOf))).toEqual(new Set(workers.map(workerOf)));
  return { stops, statuses };
}
