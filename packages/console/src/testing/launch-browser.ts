import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

export const LAPTOP = { width: 1440, height: 900 } as const;
export const PHONE = { width: 390, height: 844 } as const;
export const TABLET = { width: 820, height: 1180 } as const;

/** The console answers to this name. The browser finds it on loopback, but unlike loopback it is no secure context. */
export const LAN_NAME = `${hostname()}.local`.toLowerCase();
/** The browser finds this name on loopback too. The console answers to it only if it is told to. */
export const PUBLIC_NAME = "ops.example.org";

export const CHROMIUM: string | undefined = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find((path) => existsSync(path));

export async function launchBrowser(): Promise<Browser> {
  if (!CHROMIUM) throw new Error("chromium is not on PATH; on Debian, apt-get install chromium");
  // With no graphics card, plain software drawing costs far less than an emulated one. No name is looked up.
  const names = `MAP ${LAN_NAME} 127.0.0.1, MAP ${PUBLIC_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost`;
  const args = ["--disable-gpu", "--no-proxy-server", `--host-resolver-rules=${names}`];
  return chromium.launch({ executablePath: CHROMIUM, args });
}
