import type { Page } from "playwright-core";
import { expect } from "vitest";
import { eventually } from "../../../../link/src/testing/ends.js";

/** Waits until the elements that match have these texts, in this order. */
export function shows(page: Page, selector: string, ...texts: (string | RegExp)[]): Promise<void> {
  const expected = texts.map((text) => (typeof text === "string" ? text : expect.stringMatching(text)));
  return eventually(async () => expect(await page.locator(selector).allTextContents()).toEqual(expected));
}

export function pictureIs(page: Page, state: "live" | "stale" | "blank"): Promise<void> {
  return page.locator(`.picture[data-state=${state}]`).waitFor();
}

/** Presses Tab until the control of that name has the focus, and then Enter. */
export async function pressByKeyboard(page: Page, name: string | RegExp): Promise<void> {
  const control = page.getByRole("button", { name, disabled: false });
  await control.waitFor();
  await eventually(async () => {
    await page.keyboard.press("Tab");
    expect(await control.and(page.locator(":focus")).count()).toBe(1);
  });
  await page.keyboard.press("Enter");
}
