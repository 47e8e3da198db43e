import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, type TestContext } from "vitest";
import { skipAloud } from "../../../../bench/system/launch.js";
import { PATIENCE } from "../../../link/src/testing/ends.js";
import { buildPage } from "./build-page.js";
import { CHROMIUM, LAPTOP, launchBrowser } from "./launch-browser.js";

export { LAPTOP, PHONE, TABLET } from "./launch-browser.js";

export interface PageOptions extends BrowserContextOptions {
  /** Runs before the page is loaded. */
  readonly prepare?: (page: Page) => Promise<unknown>;
  /** Matches the errors that the test causes on purpose. */
  readonly errors?: RegExp;
}

export type OpenPage = (context: TestContext, url: string, options?: PageOptions) => Promise<Page>;

/** One Chromium for a file's tests. Each page is a viewer of its own, and an error in it fails its test. */
export function useBrowser(): OpenPage {
  let browser: Browser | undefined;
  beforeAll(async () => {
    buildPage();
    if (CHROMIUM) browser = await launchBrowser();
  }, 2 * PATIENCE.timeoutMs);
  afterAll(() => browser?.close(), PATIENCE.timeoutMs);

  return async (context, url, { prepare, errors: meant, ...options } = {}) => {
    skipAloud(context, !browser && "it needs chromium");
    const profile = await browser!.newContext({ viewport: LAPTOP, ...options });
    const errors: string[] = [];
    context.onTestFinished(async () => {
      await profile.close();
      expect(errors).toEqual([]);
    }, PATIENCE.timeoutMs);
    const page = await profile.newPage();
    page.setDefaultTimeout(PATIENCE.timeoutMs);
    page.on("pageerror", (error) => meant?.test(error.message) || errors.push(`${error.stack}`));
    page.on("console", (message) => {
      const text = message.text();
      if (/Content Security Policy/i.test(text) && !meant?.test(text)) errors.push(text);
    });
    await prepare?.(page);
    await page.goto(url);
    return page;
  };
}
