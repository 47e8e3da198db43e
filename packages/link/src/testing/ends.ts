// Real ends on loopback, each closed after its test.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createReceiver, createSender, type SenderOptions } from "@emberlink/api";
import type { Warning } from "@emberlink/protocol";
import { onTestFinished, vi } from "vitest";
import type { AlertEvent, TelemetryEvent } from "../receiver/events.js";
import type { Receiver } from "../receiver/types.js";
import type { Sender } from "../sender/types.js";

export const KEY = new Uint8Array(32).fill(7);
/** Only a test that is failing waits this long. */
export const PATIENCE = { timeoutMs: 40_000 } as const;

export interface Operator {
  readonly receiver: Receiver;
  readonly alerts: AlertEvent[];
  readonly values: TelemetryEvent[];
  readonly operatorWarnings: Warning[];
}

export interface Robot {
  readonly sender: Sender;
  readonly robotWarnings: Warning[];
}

/** Waits for `check` to pass. */
export function eventually<Value>(check: () => Value | Promise<Value>): Promise<Value> {
  return vi.waitFor(check, { timeout: PATIENCE.timeoutMs, interval: 10 });
}

export async function startOperator(listen = "127.0.0.1:0", key = KEY): Promise<Operator> {
  const receiver = await createReceiver({ listen, key });
  onTestFinished(() => receiver.close());
  const operator: Operator = { receiver, alerts: [], values: [], operatorWarnings: [] };
  receiver.on("alert", (alert) => operator.alerts.push(alert));
  receiver.on("telemetry", (value) => operator.values.push(value));
  receiver.on("warning", (warning) => operator.operatorWarnings.push(warning));
  return operator;
}

export async function startRobot(to: string | string[], options: Partial<SenderOptions> = {}): Promise<Robot> {
  const sender = await createSender({ to, key: KEY, name: "rover", ...options });
  onTestFinished(() => sender.close());
  const robotWarnings: Warning[] = [];
  sender.on("warning", (warning) => robotWarnings.push(warning));
  return { sender, robotWarnings };
}

export async function startPair(options: Partial<SenderOptions> = {}): Promise<Operator & Robot> {
  const operator = await startOperator();
  return { ...operator, ...(await startRobot(operator.receiver.address, options)) };
}

/** An address that is ours and never answers. After `release` a receiver can take it. */
export async function silentAddress(): Promise<{ address: string; release: () => Promise<void> }> {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  let closing: Promise<void> | undefined;
  const release = (): Promise<void> => (closing ??= new Promise((resolve) => socket.close(resolve)));
  onTestFinished(release);
  return { address: `127.0.0.1:${socket.address().port}`, release };
}
