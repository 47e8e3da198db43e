// Measures the gap in pictures and commands at a change of key, on loopback and on the simulated lte link.

import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createReceiver, createSender, withOldKey } from "@emberlink/api";
import { nodeCrypto, RelayServer } from "@emberlink/link";
import { relayToken } from "@emberlink/protocol";
import { measureKeyChange } from "../packages/sim/src/testing/key-change.js";
import { writePagePart } from "./report/manual.js";
import { formatSpread, markdownTable } from "./report/tables.js";

const CHANGES = 12;
const SEEDS = 40;
const WINDOW_MS = 500;
const FRAME = { width: 80, height: 60, pixelFormat: "gray" } as const;

interface Figures {
  readonly changeMs: number;
  readonly pictureMs: number;
  readonly commandMs: number;
  readonly failsafes: number;
  readonly linkLost: boolean;
}

function rows(link: string, changed: readonly Figures[], unchanged: readonly Figures[]): string[][] {
  return [unchanged, changed].map((runs) => {
    const spread = (figure: "changeMs" | "pictureMs" | "commandMs"): string =>
      formatSpread(
        runs.map((run) => run[figure]),
        [0.5, 1],
      );
    return [
      `${link}, ${runs === changed ? "with a change" : "without"}`,
      runs === changed ? spread("changeMs") : "",
      spread("pictureMs"),
      spread("commandMs"),
      String(runs.reduce((sum, { failsafes }) => sum + failsafes, 0)),
      String(runs.filter(({ linkLost }) => linkLost).length),
    ];
  });
}

async function loopback(relayed: boolean): Promise<string[][]> {
  const keys = Array.from({ length: CHANGES + 1 }, () => randomBytes(32));
  const tokens = new Map(keys.map((key, index) => [String(index), relayToken(nodeCrypto, key)]));
  const server = relayed ? await RelayServer.open({ host: "127.0.0.1", port: 0 }, tokens, () => {}) : undefined;
  const shared = { key: keys[0]!, stateDir: false, relay: server?.address } as const;
  const receiver = await createReceiver({ ...shared, listen: "127.0.0.1:0" });
  const sender = await createSender({ ...shared, name: "rover", to: server ? undefined : receiver.address });
  let [commandAtMs, failsafes] = [0, 0];
  sender.on("command", () => (commandAtMs = performance.now())).on("failsafe", () => failsafes++);
  const timers = [setInterval(() => sender.offerFrame({ ...FRAME, data: new Uint8Array(4800).fill(Date.now()) }), 33)];
  await sleep(2000);
  timers.push(setInterval(() => receiver.command("rover", "drive"), 20));

  const observe = async (): Promise<Figures> => {
    const [startMs, before] = [performance.now(), failsafes];
    const worst = { changeMs: 0, pictureMs: 0, commandMs: 0, linkLost: false };
    while (performance.now() < startMs + WINDOW_MS) {
      const { link, robotKey, pictureAgeMs } = receiver.status();
      if (robotKey === "old") worst.changeMs = performance.now() - startMs;
      worst.pictureMs = Math.max(worst.pictureMs, pictureAgeMs ?? Number.POSITIVE_INFINITY);
      worst.commandMs = Math.max(worst.commandMs, performance.now() - commandAtMs);
      worst.linkLost ||= link !== "up" || sender.status().link !== "up";
      await sleep(1);
    }
    return { ...worst, failsafes: failsafes - before };
  };
  await sleep(WINDOW_MS);
  const [changed, unchanged]: [Figures[], Figures[]] = [[], []];
  for (let index = 1; index <= CHANGES; index++) {
    const key = withOldKey(keys[index]!, keys[index - 1]);
    receiver.setKey(key);
    unchanged.push(await observe());
    await sender.setKey(key);
    changed.push(await observe());
  }
  for (const timer of timers) clearInterval(timer);
  await Promise.all([sender.close(), receiver.close(), server?.close()]);
  return rows(relayed ? "Loopback by a relay" : "Loopback", changed, unchanged);
}

function simulated(change: boolean): Figures[] {
  return Array.from({ length: SEEDS }, (_, index) => {
    const { pictureAgeMs, commandGapMs, ...rest } = measureKeyChange("lte", index + 1, change);
    return { ...rest, pictureMs: pictureAgeMs, commandMs: commandGapMs };
  });
}

const table = markdownTable([
  ["Link", "The change takes, ms", "Picture age, ms", "Time between commands, ms", "Failsafes", "Links lost"],
  ...(await loopback(false)),
  ...(await loopback(true)),
  ...rows("`lte`", simulated(true), simulated(false)),
]);
console.log(table);
writePagePart("key-change.md", "key-change", [table]);
