// One `recv` that is joined to the brokers.

import { join } from "node:path";
import { createKey } from "@emberlink/api";
import { consoleAddressIn } from "../../packages/cli/src/testing/console-address.js";
import { listeningAddress, startEmberlink } from "../programs.js";
import type { Teardown } from "../teardown.js";

export interface Site {
  readonly pid: number;
  readonly address: string;
  readonly keyFolder: string;
  readonly consoleUrl: string;
  /** The robots whose link has ever read as lost here. */
  readonly lost: ReadonlySet<string>;
}

export async function startSite(
  name: string,
  robots: readonly string[],
  natsUrls: readonly string[],
  teardown: Teardown,
): Promise<Site> {
  const keyFolder = teardown.makeFolder();
  for (const robot of robots) await createKey(join(keyFolder, `${robot}.key`));
  const own = ["--listen", "127.0.0.1:0", "--key", keyFolder, "--state-dir", teardown.makeFolder()];
  const shared = ["--nats", natsUrls.join(","), "--nats-name", name, "--console", "127.0.0.1:0"];
  const lost = new Set<string>();
  let to: string | undefined;
  let consoleUrl: string | undefined;
  const receiver = await startEmberlink(["recv", ...own, ...shared], teardown, (line) => {
    const robot = /link lost to ([\w-]+)/.exec(line)?.[1];
    if (robot) lost.add(robot);
    to ??= listeningAddress(line);
    consoleUrl ??= consoleAddressIn(line);
    return consoleUrl && to;
  });
  // A receiver that is asked to end goes on writing to its folder.
  teardown.defer(() => process.kill(receiver.pid, "SIGKILL"));

  return { pid: receiver.pid, address: receiver.found, keyFolder, consoleUrl: consoleUrl!, lost };
}
