import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Frame, stripLayout, type ThermalUnits } from "@emberlink/codec";
import {
  type Address,
  EmberlinkError,
  MAX_DATAGRAM_BYTES,
  SenderEndpoint,
  type SenderEvent,
} from "@emberlink/protocol";
import { Clock } from "../clock.js";
import { Driver } from "../driver.js";
import { Uplink } from "../net/uplink.js";
import { nodeCrypto } from "../node-crypto.js";
import { MAX_MTU, parseSettings, type SenderSettings, senderSettings } from "../settings.js";
import type { FrameSink, Source } from "../sources/source.js";
import { checkThreshold, ThermalWatch } from "../thermal/thermal-watch.js";
import type { Warning } from "../warning.js";
import { checkFrame, FrameIntake, type HeldFrame } from "./frame-intake.js";
import type { Sender, SenderEvents, SenderOptions, SenderStatus } from "./types.js";

const STATUS_INTERVAL_MS = 250;
const FLUSH_TIMEOUT_MS = 10_000;
const FLUSH_POLL_MS = 20;

/** Starts the robot's end. It resolves at once, and connects and reconnects by itself. */
export async function createSender(options: SenderOptions): Promise<Sender> {
  const settings = parseSettings(senderSettings, options);
  // Otherwise the units are known only once there is a source or a frame.
  if (settings.thermalUnits === "centikelvin") checkThreshold(settings.alertAbove, settings.thermalUnits);
  const sender = new UdpSender(settings);
  await sender.open();
  return sender;
}

class UdpSender extends EventEmitter<SenderEvents> implements Sender {
  readonly #settings: SenderSettings;
  readonly #clock = new Clock();
  readonly #endpoint: SenderEndpoint<HeldFrame>;
  readonly #driver: Driver<SenderEvent<HeldFrame>>;
  readonly #intake: FrameIntake;
  readonly #thermal: ThermalWatch;
  readonly #closing = new AbortController();
  #uplink: Uplink | undefined;
  #ticker: NodeJS.Timeout | undefined;

  constructor(settings: SenderSettings) {
    super();
    const { key, name, ladder, rung, mtu } = settings;
    const maxDatagramBytes = MAX_DATAGRAM_BYTES - Math.max(0, MAX_MTU - mtu);
    this.#settings = settings;
    this.#endpoint = new SenderEndpoint(
      { crypto: nodeCrypto, key, name, ladder, pinnedRung: rung, maxDatagramBytes },
      this.#clock.now(),
    );
    this.#driver = new Driver(this.#endpoint, this.#clock, {
      onTransmit: (transmit) => this.#uplink?.send(transmit),
      onEvent: (event) => this.#handleEvent(event),
    });
    this.#intake = new FrameIntake(settings.codec);
    this.#thermal = new ThermalWatch(settings.alertAbove, {
      alert: (alertName, json, madeAtMs) => this.#endpoint.raiseAlert(alertName, json, madeAtMs, this.#clock.now()),
      publish: (sample) => this.#endpoint.publish(sample, this.#clock.now()),
      warn: (warning) => this.emit("warning", warning),
    });
  }

  async open(): Promise<void> {
    const uplink = await Uplink.open(this.#settings.to, {
      onDatagram: (datagram, from) => this.#driver.receive(datagram, from),
      onAddresses: (addresses: readonly Address[]) => {
        this.#endpoint.setAddresses(addresses);
        this.#driver.wake();
      },
      warn: (warning: Warning) => this.emit("warning", warning),
    });
    this.#uplink = uplink;
    uplink.tend("waiting", this.#clock.now());
    this.#ticker = setInterval(() => {
      const status = this.status();
      uplink.tend(status.link, this.#clock.now());
      this.emit("status", status);
    }, STATUS_INTERVAL_MS);
  }

  offerFrame(frame: Frame): void {
    this.#take(frame, this.#settings.thermalUnits ?? "counts", "send");
  }

  async play(source: Source, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
    this.#checkOpen();
    if (typeof source?.run !== "function") {
      throw new EmberlinkError("bad_input", `play takes a Source, as in play(openSource("walkthrough"))`);
    }
    const units = this.#settings.thermalUnits ?? source.thermalUnits ?? "counts";
    checkThreshold(this.#settings.alertAbove, units);
    const stop = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
    const sink: FrameSink = {
      offer: (frame) => stop.aborted || this.#take(frame, units, "send"),
      skip: (frame) => stop.aborted || this.#take(frame, units, "inspect"),
      warn: (message) => this.emit("warning", { code: "source", message }),
    };
    this.#endpoint.expectFrames(this.#clock.now());
    await source.run(sink, stop);
  }

  alert(name: string, data: unknown = null): string {
    this.#checkOpen();
    const nowMs = this.#clock.now();
    const id = this.#endpoint.raiseAlert(name, toJson(data, "an alert's data"), nowMs, nowMs);
    this.#driver.wake();
    return id;
  }

  telemetry(name: string, value: unknown): void {
    this.#checkOpen();
    const nowMs = this.#clock.now();
    this.#endpoint.publish({ name, json: toJson(value, "a telemetry value"), madeAtMs: nowMs }, nowMs);
    this.#driver.wake();
  }

  status(): SenderStatus {
    const { link, camera, rung, roundTripMs, queueDelayMs, loss, pendingAlerts } = this.#endpoint.view(
      this.#clock.now(),
    );
    const measured =
      link === "up"
        ? {
            roundTripMs: Math.round(roundTripMs),
            queueDelayMs: Math.round(queueDelayMs),
            loss: Math.round(200 * loss) / 200,
          }
        : { roundTripMs: null, queueDelayMs: null, loss: null };
    return { link, camera, rung, ...measured, pendingAlerts, ignoredDatagrams: this.#endpoint.refused.total };
  }

  async flush({
    timeoutMs = FLUSH_TIMEOUT_MS,
    signal,
  }: {
    timeoutMs?: number;
    signal?: AbortSignal;
  } = {}): Promise<boolean> {
    const endMs = this.#clock.now() + timeoutMs;
    const stopped = (): boolean =>
      this.#clock.now() >= endMs || this.#closing.signal.aborted || signal?.aborted === true;
    while (!this.#endpoint.settled && !stopped()) await sleep(FLUSH_POLL_MS);
    return this.#endpoint.delivered;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#ticker);
    this.#driver.stop();
    await Promise.all([this.#uplink?.close(), this.#intake.close()]);
  }

  #take(frame: Frame, units16: ThermalUnits, purpose: "send" | "inspect"): void {
    this.#checkOpen();
    checkFrame(frame);
    if (this.#intake.isRepeat(frame)) return;
    const nowMs = this.#clock.now();
    const capturedAtMs = nowMs - this.#settings.sourceLatencyMs;
    const units = frame.pixelFormat === "gray16le" ? units16 : "counts";
    this.#thermal.inspect(frame, units, capturedAtMs);
    if (purpose === "send") {
      const held = this.#intake.take(frame, units);
      this.#endpoint.offerFrame(held, stripLayout(held.layout), capturedAtMs, nowMs);
    } else {
      this.#intake.skip();
    }
    this.#driver.wake();
  }

  #handleEvent(event: SenderEvent<HeldFrame>): void {
    if (event.type === "delivered") {
      this.emit("delivered", { id: event.id });
      return;
    }
    const result = this.#intake.encode(event);
    if (!(result instanceof Promise)) {
      this.#endpoint.handleCut(result, this.#clock.now());
      return;
    }
    result.then(
      (encoded) => {
        this.#endpoint.handleCut(encoded, this.#clock.now());
        this.#driver.wake();
      },
      (error: Error) => this.#closing.signal.aborted || this.emit("error", error),
    );
  }

  #checkOpen(): void {
    if (this.#closing.signal.aborted) throw new EmberlinkError("closed", "the sender has been closed");
  }
}

function toJson(value: unknown, what: string): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(value);
  } catch (cause) {
    throw new EmberlinkError("bad_input", `${what} cannot be written as JSON: ${(cause as Error).message}`, { cause });
  }
  if (json === undefined) throw new EmberlinkError("bad_input", `${what} must be a JSON value, not ${typeof value}`);
  return json;
}
