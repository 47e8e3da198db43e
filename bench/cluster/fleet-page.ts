// Uses one console's fleet page as an operator would, and times it. A time is `Infinity` if the page never got there.

import { writeFileSync } from "node:fs";
import { orUndefined } from "@emberlink/protocol";
import type { Browser, Page } from "playwright-core";
import { LAPTOP } from "../../packages/console/src/testing/launch-browser.js";
import { clockMs } from "../clock.js";

const LIMIT_MS = 30_000;

/** A task is long from 50 ms on (W3C, Long Tasks API). */
const PROBE = `{
  window.probe = { gapsMs: [], longTasksMs: [] };
  let lastMs;
  const onFrame = (nowMs) => {
    if (lastMs !== undefined) probe.gapsMs.push(nowMs - lastMs);
    lastMs = nowMs;
    requestAnimationFrame(onFrame);
  };
  requestAnimationFrame(onFrame);
  new PerformanceObserver((list) => probe.longTasksMs.push(...list.getEntries().map(({ duration }) => duration)))
    .observe({ type: "longtask" });
}`;

const BROWSER_NICE = 5;

export interface Smoothness {
  /** The time between one frame and the next. */
  readonly gapsMs: readonly number[];
  readonly longTasksMs: readonly number[];
}

export class FleetPage {
  readonly #page: Page;
  readonly #robots: number;

  private constructor(page: Page, robots: number) {
    this.#page = page;
    this.#robots = robots;
  }

  static async create(browser: Browser, robots: number): Promise<FleetPage> {
    const page = await browser.newPage({ viewport: LAPTOP });
    // An operator's browser has a computer of its own. Here it gives way, which can only make its figures worse.
    // It is a session of its own, and Linux shares the processors among sessions first (sched(7), "autogroup").
    const [pid] = await pidsOf(browser);
    orUndefined(() => writeFileSync(`/proc/${pid}/autogroup`, `${BROWSER_NICE}`));
    return new FleetPage(page, robots);
  }

  /** Returns the time until every robot is listed. A long list draws only the rows near the screen. */
  open(url: string): Promise<number> {
    const robots = this.#robots;
    const listed = `document.querySelector('[aria-setsize="${robots}"], .tile[data-index="${robots - 1}"]')`;
    return this.#time(() => this.#page.goto(url, { waitUntil: "commit" }), listed);
  }

  async timeFrames(durationMs: number): Promise<Smoothness> {
    await this.#page.evaluate(PROBE);
    await this.#page.waitForTimeout(durationMs);
    return this.#page.evaluate<Smoothness>("probe");
  }

  /** Returns the time until that robot is the only one listed. */
  async search(robot: string): Promise<number> {
    const field = this.#page.getByRole("searchbox");
    const names = `[...document.querySelectorAll(".fleet [data-robot]")].map(({ dataset }) => dataset.robot).join()`;
    await field.focus();
    const tookMs = await this.#time(() => this.#page.keyboard.insertText(robot), `${names} === "${robot}"`);
    await field.clear();
    return tookMs;
  }

  /** Returns the time until the page says that every robot has confirmed. */
  stopAll(): Promise<number> {
    const state = `document.querySelector(".stop-state[data-done=true]")?.textContent`;
    const click = (): Promise<void> => this.#page.getByRole("button", { name: "Stop all" }).click();
    return this.#time(click, `${state}.includes("Confirmed by ${this.#robots} of")`);
  }

  async #time(act: () => Promise<unknown>, condition: string): Promise<number> {
    const startMs = clockMs();
    await act();
    // The page's content security policy forbids `eval`, with which Playwright would poll an expression.
    const poll = `new Promise((resolve) => {
      const check = () => (${condition}) ? resolve(true) : requestAnimationFrame(check);
      check();
      setTimeout(resolve, ${LIMIT_MS}, false);
    })`;
    return (await this.#page.evaluate<boolean>(poll)) ? clockMs() - startMs : Number.POSITIVE_INFINITY;
  }
}

export async function pidsOf(browser: Browser): Promise<number[]> {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  return processInfo.map(({ id }) => id);
}
