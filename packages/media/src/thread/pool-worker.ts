// The program of each thread in the pool.

import { type MessagePort, parentPort } from "node:worker_threads";
import { serveDecoder } from "./decoder-service.js";
import { serveDepthEncoder } from "./depth-service.js";
import { serveEncoder } from "./encoder-service.js";
import type { Service } from "./service.js";
import { serveBands } from "./shared-bands.js";

const SERVICES = { encoder: serveEncoder, bands: serveBands, decoder: serveDecoder, depth: serveDepthEncoder };

export type Services = typeof SERVICES;

interface Opening {
  readonly name: keyof Services;
  readonly setup: never;
  readonly port: MessagePort;
  readonly ports: readonly MessagePort[];
}

parentPort!.on("message", ({ name, setup, port, ports }: Opening) => {
  const onClose = (listener: () => void): void => void port.once("close", listener);
  // The services at their other ends last until they close.
  onClose(() => {
    for (const each of ports) each.close();
  });
  const guard =
    <Args extends unknown[]>(work: (...args: Args) => void) =>
    (...args: Args): void => {
      try {
        work(...args);
      } catch (error) {
        port.postMessage(error instanceof Error ? error : new Error(String(error)));
        port.removeAllListeners("message").close();
      }
    };
  guard(() => {
    const start: Service<never, never, unknown> = SERVICES[name];
    const reply = (message: unknown): void => port.postMessage(message);
    port.on("message", guard(start(setup, { reply, onClose, guard })) as (request: unknown) => void);
  })();
});
