// Simulates an operator's inputs, and records the commands that the robot's program receives.

import type { Sender } from "@emberlink/api";
import type { Locator, Page } from "playwright-core";
import { expect, vi } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { click, pictureIs, shows } from "./page-checks.js";

/** The deadman is so long that only the console can be what halts the robot. */
export const PATIENT = { commands: { drive: { budgetMs: 5000, deadmanMs: 100_000 } } };
export const FAKE_GAMEPAD = `
  window.pad = { index: 0, connected: true, mapping: "standard", axes: [0, 0], buttons: Array.from({ length: 16 }, () => ({ pressed: false })) };
  navigator.getGamepads = () => [window.pad];`;

type Motion = { readonly forward: number; readonly turn: number };
/** Which way the robot goes, at whatever speed, as "ahead right". */
type Direction = string;

function directionOf({ forward, turn }: Motion): Direction {
  const parts = [forward > 0 && "ahead", forward < 0 && "back", turn > 0 && "right", turn < 0 && "left"];
  return parts.filter(Boolean).join(" ") || "rest";
}

export interface Motors {
  /** The direction of each command, and "failsafe" for each failsafe. */
  readonly received: Direction[];
  readonly commands: Motion[];
  halts(): Promise<void>;
  /** A page that was kept waiting lets go of its controls, so on a busy machine it may take several tries. */
  setsOff(direction: Direction, press: () => Promise<unknown>): Promise<void>;
}

export function followMotors(sender: Sender): Motors {
  const [received, commands] = [[] as Direction[], [] as Motion[]];
  sender.on("command", ({ data }) => {
    commands.push(data as Motion);
    received.push(directionOf(data as Motion));
  });
  sender.on("failsafe", () => received.push("failsafe"));
  return {
    received,
    commands,
    halts: () => eventually(() => expect(received.at(-1)).toMatch(/rest|failsafe/)),
    setsOff: (direction, press) =>
      eventually(async () => {
        await press();
        await vi.waitFor(() => expect(received.at(-1)).toBe(direction), { timeout: 2000, interval: 10 });
      }),
  };
}

export async function hold(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.up(key);
  for (const key of keys) await page.keyboard.down(key);
}

/** Centres the stick until the page has read it there, and then moves it. */
export function pushStick(page: Page, x: number, y: number): Promise<unknown> {
  return page.evaluate(
    `pad.axes = [0, 0]; new Promise((done) => setTimeout(() => done((pad.axes = [${x}, ${y}])), 60))`,
  );
}

export async function takeControl(page: Page): Promise<void> {
  await pictureIs(page, "live");
  await click(page, "Take control");
  await shows(page, ".drive-holder", "You have control");
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

export async function middleOf(element: Locator): Promise<Point> {
  const { x, y, width, height } = (await element.boundingBox())!;
  return { x: x + width / 2, y: y + height / 2 };
}

/** The place on a stick that deflects it so far to the right and up. 1 is past full deflection, and short of the edge. */
export async function placeOn(page: Page, stick: string, right: number, up: number): Promise<Point> {
  const { x, y, width, height } = (await page.getByLabel(stick, { exact: true }).boundingBox())!;
  return { x: x + width * (0.5 + 0.42 * right), y: y + height * (0.5 - 0.42 * up) };
}

export interface Fingers {
  /** Puts a finger down, or slides one that is down. */
  put(finger: number, at: Point): Promise<void>;
  lift(finger: number): Promise<void>;
}

/** Touches that enter the browser as a screen's do, so it decides for itself which of them are taps. */
export async function fingersOn(page: Page): Promise<Fingers> {
  const devtools = await page.context().newCDPSession(page);
  const down = new Map<number, Point & { readonly id: number }>();
  return {
    async put(id, at) {
      const type = down.has(id) ? "touchMove" : "touchStart";
      down.set(id, { id, ...at });
      await devtools.send("Input.dispatchTouchEvent", { type, touchPoints: [...down.values()] });
    },
    async lift(id) {
      const point = down.get(id);
      if (down.delete(id)) await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [point!] });
    },
  };
}
