// Runs the bands of one frame on several threads, which share the encoder's memory. The encoder's own thread offers a
// band to each helper, and takes back any that has not been begun when it gets there. So it never waits for a helper
// that is busy with another stream.

import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { type BandRunner, type BandTask, runBand } from "../ember/encoder/bands.js";
import type { BandStrip } from "../ember/encoder/encode-band.js";
import type { Grid } from "../ember/format/coded-format.js";
import { type CoreSetup, createMemory, WasmCore } from "../ember/wasm-core.js";
import { compileModule, type WasmMemory } from "../wasm/wasm-module.js";
import type { Service } from "./service.js";
import { WASM_BASE64 } from "./shared-wasm.generated.js";

/** Waking a thread takes about as long as a few dozen macroblocks, and a frame has three steps. */
export const MIN_MACROBLOCKS_PER_THREAD = 600;
/** A helper that has held a band for this long has died. */
const HELPER_TIMEOUT_MS = 10_000;

/** While a band is on offer, its helper's state is the offer's number, which is positive. */
const STATE = { idle: 0, running: -1 } as const;

export interface Offer {
  readonly number: number;
  readonly task: BandTask;
  /** One 32-bit word that both threads see. */
  readonly state: Int32Array;
  /** Only the first offer has it. */
  readonly setup: CoreSetup | undefined;
}

export type Result = { readonly strips: BandStrip[]; readonly workMs: number } | Error;

interface Helper {
  readonly port: MessagePort;
  readonly state: Int32Array;
  setup: CoreSetup | undefined;
}

let sharedModule: object | undefined;
/**
 * The memories of this thread's closed encoders. The garbage collector does not see how large they are, and would let
 * hundreds pile up. There are never more than were once in use together.
 */
const spareMemories: WasmMemory[] = [];

export class SharedBands implements BandRunner {
  readonly core: WasmCore;
  /** The time that helpers have worked, less the time that this thread has waited for them. */
  helpedMs = 0;
  readonly #helpers: readonly Helper[];
  #offers = 0;

  /** Each port leads to a `serveBands` on another thread. */
  constructor(ports: readonly MessagePort[]) {
    sharedModule ??= compileModule(WASM_BASE64);
    const shared = { module: sharedModule, memory: spareMemories.pop() ?? createMemory(true) };
    this.core = new WasmCore({ ...shared, threadIndex: 0 });
    this.#helpers = ports.map((port, i) => ({
      port,
      state: new Int32Array(new SharedArrayBuffer(4)),
      setup: { ...shared, threadIndex: i + 1 },
    }));
  }

  threadsFor({ count }: Grid): number {
    return Math.max(1, Math.min(1 + this.#helpers.length, Math.floor(count / MIN_MACROBLOCKS_PER_THREAD)));
  }

  *run([first, ...rest]: readonly BandTask[]): Generator<BandStrip> {
    this.#offers = (this.#offers % 2 ** 30) + 1;
    const number = this.#offers;
    for (const [i, task] of rest.entries()) {
      const helper = this.#helpers[i]!;
      Atomics.store(helper.state, 0, number);
      helper.port.postMessage({ number, task, state: helper.state, setup: helper.setup } satisfies Offer);
      helper.setup = undefined;
    }
    yield* runBand(this.core, first!);
    for (const [i, task] of rest.entries()) {
      const helper = this.#helpers[i]!;
      const takenBack = Atomics.compareExchange(helper.state, 0, number, STATE.idle) === number;
      yield* takenBack ? runBand(this.core, task) : this.#await(helper);
    }
  }

  close(): void {
    spareMemories.push(this.core.exports.memory);
  }

  #await({ port, state }: Helper): BandStrip[] {
    const startMs = performance.now();
    // A wake-up can be left over from the last band, if this thread saw that one end before it had to wait.
    while (Atomics.load(state, 0) === STATE.running) {
      if (Atomics.wait(state, 0, STATE.running, HELPER_TIMEOUT_MS) === "timed-out")
        throw new Error("a thread did not finish its band");
    }
    const result: Result = receiveMessageOnPort(port)!.message;
    if (result instanceof Error) throw result;
    this.helpedMs += result.workMs - (performance.now() - startMs);
    return result.strips;
  }
}

export const serveBands: Service<undefined, Offer, Result> = (_, { reply }) => {
  let core: WasmCore;
  return ({ number, task, state, setup }) => {
    if (setup) core = new WasmCore(setup);
    if (Atomics.compareExchange(state, 0, number, STATE.running) !== number) return;
    const startMs = performance.now();
    try {
      reply({ strips: [...runBand(core, task)], workMs: performance.now() - startMs });
    } catch (error) {
      reply(error as Error);
    }
    Atomics.store(state, 0, STATE.idle);
    Atomics.notify(state, 0);
  };
};
