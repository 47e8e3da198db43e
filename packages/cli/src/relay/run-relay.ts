import { formatAddress, type Options, RelayServer, readTokens, relayCommandSettings } from "@emberlink/link";
import { EmberlinkError, type RelayEvent } from "@emberlink/protocol";
import { Configuration } from "../configuration.js";
import { checkFlags } from "../flags.js";
import { aborted, onInterrupt, outliveTerminal } from "../interrupt.js";
import { Display } from "../terminal/display.js";

const VERBS: Readonly<Record<RelayEvent["type"], string>> = {
  registered: "registered from",
  moved: "moved to",
  left: "is no longer at",
};

export async function runRelay(flags: Options): Promise<void> {
  outliveTerminal();
  const configuration = new Configuration("relay", flags);
  configuration.require("listen", "token");
  const { listen, token: path } = checkFlags(relayCommandSettings, configuration.options);
  const interrupted = onInterrupt();
  const display = new Display({ plain: true });
  const onSkip = (reason: string): void => display.log(`left out: ${reason}`);
  const report = (count: number, changes: string): void => {
    const advice = count === 0 ? "; add token files and send SIGHUP" : "";
    display.log(`${count} ${count === 1 ? "token" : "tokens"} in ${path}${changes}${advice}`);
  };

  const start = async (): Promise<RelayServer> => {
    const tokens = await readTokens(path, onSkip);
    const server = await RelayServer.open(listen, tokens, ({ type, pair, role, address }) =>
      display.log(`${pair}: ${role} ${VERBS[type]} ${formatAddress(address)}`),
    );
    report(tokens.size, "");
    return server;
  };
  const reload = async (server: RelayServer): Promise<RelayServer> => {
    try {
      const tokens = await readTokens(path, onSkip);
      const changes = Object.entries(server.setTokens(tokens)).filter(([, names]) => names.length > 0);
      report(
        tokens.size,
        changes.map(([change, names]) => `; ${change} ${names.join(", ")}`).join("") || "; no change",
      );
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      display.log(`${error.message}; tokens not reloaded, and none revoked`);
    }
    return server;
  };

  // One reading at a time, or a slow one could bring back a token that a later one had revoked.
  let serving = start();
  const onHangUp = (): void => {
    serving = serving.then(reload);
  };
  process.on("SIGHUP", onHangUp);
  try {
    const server = await serving;
    display.log(`relaying on ${server.address}`);
    configuration.follow({ keys: [], apply: () => {} }, display);
    await aborted(interrupted);
    await server.close();
    const { forwarded, undeliverable, unsent, ignored } = server.counts;
    display.log(
      `datagrams: ${forwarded} forwarded, ${undeliverable} for an absent end, ${unsent} unsent, ${ignored} ignored`,
    );
  } finally {
    process.off("SIGHUP", onHangUp);
    await display.close();
  }
}
