import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { Launch, needPrograms } from "../../../../bench/system/launch.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { makeSelfSigned } from "../server/tls/self-signed.js";
import { PUBLIC_NAME } from "./launch-browser.js";

const HOW_TO = new URL("../../../../docs/how-to/https.md", import.meta.url);
const TEMPORARY_FOLDERS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

export interface Proxy {
  /** For `--console-url`. */
  readonly publicUrl: string;
  /** `change` edits the manual's configuration, in which the console is at port 8600. */
  start(consolePort: number, change?: (config: string) => string): Promise<void>;
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** nginx with the manual's configuration, in which only the two ports and the certificate's folder are replaced. */
export async function prepareNginx(context: TestContext): Promise<Proxy> {
  needPrograms(context, "nginx");
  const port = await freePort();
  const start: Proxy["start"] = async (consolePort, change = (config) => config) => {
    const { cert, key } = makeSelfSigned([PUBLIC_NAME], Date.now());
    const server = change(/```nginx\n(.*?)```/s.exec(readFileSync(HOW_TO, "utf8"))![1]!)
      .replace("listen 443", `listen 127.0.0.1:${port}`)
      .replace(":8600", `:${consolePort}`)
      .replaceAll("/etc/ssl/ops/", "");
    const paths = TEMPORARY_FOLDERS.map((name) => `${name}_temp_path ${name};`).join(" ");
    const config = `daemon off; master_process off; pid pid; events {} http { access_log off; ${paths} ${server} }`;
    const folder = scratchFolder({ "fullchain.pem": cert, "privkey.pem": key, "nginx.conf": config });
    new Launch(context, ["nginx", "-e", "stderr", "-p", folder, "-c", join(folder, "nginx.conf")]);
    await eventually(() => once(connect(port, "127.0.0.1").end().resume(), "connect"));
  };
  return { publicUrl: `https://${PUBLIC_NAME}:${port}/robots/`, start };
}
