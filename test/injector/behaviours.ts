import { expect, it } from "vitest";
import { type Platform, refused } from "./platform.js";

const HEALTHY = { wrong: 0, blocked: 0 };
const STEPS = "POKETEXT SEIZE INTERRUPT GETREGSET GETSIGMASK WRITE SETREGSET SETSIGMASK DETACH".split(" ");

/** What must hold on every CPU and C library. */
export function leavesTheProcessAsItWas(on: Platform): void {
  it("enters an idle process and a spinning one", async () => {
    expect(await on("entering.greets")).toEqual(["hello", "hello", "ping"]);
  });

  it("enters through another thread if the main one waits for a lock", async () => {
    expect(await on("entering.through_a_thread", "thread_idle")).toBe("hello");
  });

  it("gives each source fresh globals", async () => {
    expect(await on("entering.fresh_globals")).toEqual(["__builtins__", "os"]);
  });

  it("takes 8 KiB of source and no more", async () => {
    expect(await on("entering.source_sizes")).toEqual([1, expect.stringContaining("at most 8192 bytes")]);
  });

  it("keeps a source's exceptions, SystemExit too, from the service and its log", async () => {
    expect(await on("entering.failing_sources")).toBe("ping");
  });

  it("leaks no mapping", async () => {
    expect(await on("entering.mapped_growth")).toBe(0);
  });

  it("runs the source of each of six concurrent injectors once a held GIL is released", async () => {
    expect(await on("entering.concurrent_while_gil_is_held")).toEqual({
      outcomes: Array(6).fill("ok"),
      greetings: [0, 1, 2, 3, 4, 5],
    });
  });

  it("leaves another release's code in place for the thread that still runs it", async () => {
    expect(await on("entering.two_releases")).toEqual([1, 2]);
  });

  it("lets a process exit cleanly while a source waits for the GIL", async () => {
    expect(await on("entering.exit_while_waiting_for_gil")).toEqual({ output: "", status: 0 });
  });

  it("keeps errno and leaks nothing when the thread cannot be started", async () => {
    expect(await on("entering.thread_cannot_start")).toEqual({ errno: 77, leaked: false });
  });

  it("restores every general and vector register of a running thread", async () => {
    expect(await on("surviving.registers")).toMatchObject({ changed: [] });
  });

  it.each(["poll", "epoll_wait", "select", "nanosleep", "sem_timedwait"])(
    "neither fails nor shortens a timed %s",
    async (call) => {
      expect(await on("entering.timed_wait", call)).toEqual(["timed out"]);
    },
  );

  it("goes on with an epoll_wait for the time that is left", async () => {
    const left = await on("entering.epoll_remainder");
    expect(left).toBeLessThan(3_600_000);
    expect(left).toBeGreaterThan(0);
  });

  it("does not deepen the stack with each injection into one long sleep", async () => {
    expect(await on("entering.long_wait_depth")).toBe(1);
  });

  it("blocks the service's signals on the new thread alone, and still lets setgid() reach it", async () => {
    expect(await on("entering.signal_masks")).toEqual({
      borrowed: [],
      new: ["SIGINT", "SIGTERM", "SIGCHLD"],
      answer: "setgid",
    });
  });

  it("lets a signal that comes during the stop end the thread's sleep", async () => {
    expect(await on("entering.signal_during_stop")).toBe("signalled");
  });

  it("loses no signal when it is killed while passing one on", async () => {
    expect(await on("surviving.injector_killed_holding_signal")).toBe("signalled");
  });

  it("does not wake a thread that waits for a lock of the C library", async () => {
    expect(await on("refusing.without_safe_thread", "locked")).toEqual({
      ...refused("INJECTION_FAILED no_safe_point"),
      check: "ok",
    });
  });

  it("does not borrow a thread that may be in a signal handler", async () => {
    expect(await on("refusing.in_signal_handler")).toBe("INJECTION_FAILED no_safe_point");
  });

  it("does not borrow a thread that is short of stack", async () => {
    expect(await on("refusing.without_safe_thread", "short_of_stack")).toEqual({
      ...refused("INJECTION_FAILED no_stack_room"),
      check: "ok",
    });
  });

  it("reports a process that is killed at any step as exited, and lets its parent reap it", async () => {
    const afterTheCommit = { SETSIGMASK: "ok", DETACH: "ok" };
    expect(await on("surviving.target_killed")).toEqual({
      ...Object.fromEntries(STEPS.map((step) => [step, "TARGET_NOT_RUNNING exited"])),
      ...afterTheCommit,
    });
  });

  it("leaves a process stopped that is stopped midway", async () => {
    expect(await on("surviving.target_stopped_midway")).toEqual(["TARGET_NOT_RUNNING stopped", "ping"]);
  });
}

export function survivesInjections(on: Platform, count: number, threads: number): void {
  it(`enters a busy process of ${threads} thread(s) ${count} times with no hang, crash or wrong result`, async () => {
    const { borrowed, ...result } = (await on("surviving.soak", count, threads)) as { borrowed: { running: number } };
    expect(result).toEqual({ greetings: count, health: HEALTHY });
    if (threads === 1) expect(borrowed.running).toBeGreaterThan(0);
  });
}

/** `threads` of 0 is an idle process. */
export function survivesDeaths(on: Platform, threads: number): void {
  const subject = threads ? `a busy process of ${threads} thread(s)` : "an idle process";
  it(`does not harm ${subject} by dying after any of its steps`, async () => {
    expect(await on("surviving.injector_killed", ...(threads ? ["busy", threads] : ["idle"]))).toEqual({
      deaths: Object.fromEntries(STEPS.map((step) => [step, expect.any(Number)])),
      answers: [threads ? HEALTHY : "ping"],
      afterwards: "hello",
    });
  });
}

export function survivesTheFullSoak(on: Platform): void {
  for (const threads of [1, 4]) survivesInjections(on, 300, threads);
  for (const threads of [0, 1, 4]) survivesDeaths(on, threads);
}
