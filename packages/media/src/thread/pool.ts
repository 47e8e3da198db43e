// One pool of threads for all the encoders and decoders of a process. A service keeps state, so it stays on one thread.

import { availableParallelism } from "node:os";
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import { MAX_THREADS } from "../ember/wasm-core.js";
import type { Services } from "./pool-worker.js";

export const POOL_SIZE: number = Math.min(MAX_THREADS, availableParallelism());

interface Thread {
  readonly worker: Worker;
  /** The work that each of its services is expected to bring. */
  readonly loads: Map<object, number>;
  failure?: Error;
}

/** A thread starts with its first service, and ends with its last. */
const threads: (Thread | undefined)[] = Array.from({ length: POOL_SIZE });

/** The client's end of a service. */
export interface Lease {
  readonly threadIndex: number;
  /** The service's replies arrive here. If it fails, its last is an `Error`. The port closes if its thread ends. */
  readonly port: MessagePort;
  /** Why its thread ended, if that is known. */
  readonly failure: Error | undefined;
  release(): Promise<void>;
}

function loadOf(thread: Thread | undefined): number {
  return [...(thread?.loads.values() ?? [])].reduce((sum, load) => sum + load, 0);
}

export function leastLoadedThread(): number {
  const loads = threads.map(loadOf);
  return loads.indexOf(Math.min(...loads));
}

function startThread(index: number): Thread {
  // Some of the flags that the host program was started with, such as --input-type, would stop the thread.
  const worker = new Worker(new URL("./pool-worker.js", import.meta.url), { execArgv: [] });
  const thread: Thread = { worker, loads: new Map() };
  worker.on("error", (error: Error) => {
    thread.failure = error;
    if (threads[index] === thread) threads[index] = undefined;
  });
  threads[index] = thread;
  return thread;
}

/** `load` is in pixels. `ports` are those in `setup`, which pass to the service and close with it. */
export function openService<Name extends keyof Services>(
  threadIndex: number,
  service: { name: Name; setup: Parameters<Services[Name]>[0]; load: number; ports?: readonly MessagePort[] },
): Lease {
  const { name, setup, load, ports = [] } = service;
  const thread = threads[threadIndex] ?? startThread(threadIndex);
  const { port1: port, port2 } = new MessageChannel();
  thread.worker.postMessage({ name, setup, port: port2, ports }, [port2, ...ports]);
  thread.loads.set(port, load);
  return {
    threadIndex,
    port,
    get failure() {
      return thread.failure;
    },
    async release() {
      port.removeAllListeners().close();
      if (!thread.loads.delete(port) || thread.loads.size > 0) return;
      if (threads[threadIndex] === thread) threads[threadIndex] = undefined;
      await thread.worker.terminate();
    },
  };
}

/** Passes on a service's replies. `onFailure` is called at most once, and never after the lease is released. */
export function followService<Reply>(
  lease: Lease,
  onReply: (reply: Reply) => void,
  onFailure: (error: Error) => void,
): void {
  const fail = (error: Error): void => {
    lease.port.removeAllListeners();
    onFailure(error);
  };
  lease.port.on("message", (reply: Reply | Error) => (reply instanceof Error ? fail(reply) : onReply(reply)));
  lease.port.on("close", () => fail(lease.failure ?? new Error("its thread has ended")));
}
