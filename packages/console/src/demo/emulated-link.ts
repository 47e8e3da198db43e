import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { parseAddress } from "@emberlink/config";
import { createSender, type Sender } from "@emberlink/link";
import type { Source } from "@emberlink/media";
import type { Address } from "@emberlink/protocol";
import type { LinkPreset } from "@emberlink/sim";
import { pathsOf, radiosOf } from "@emberlink/sim/demo";
import { type EmulatedRadio, startEmulatedRadio } from "./emulated-radio.js";

/**
 * A sender and its emulated radios, one for each of the preset's. A sender's paths are fixed while it runs, so a preset
 * with other paths restarts it, as a change of interfaces would on a real robot.
 */
export class EmulatedLink extends EventEmitter<{ sender: [Sender] }> {
  readonly #options: object;
  readonly #receiver: Address;
  /** These outlast a sender, so that its close still arrives. Those past the preset's number of radios are unused. */
  readonly #radios: EmulatedRadio[] = [];
  #preset!: LinkPreset;
  #sender!: Sender;
  #switching: Promise<void> = Promise.resolve();

  private constructor(receiver: Address, options: object) {
    super();
    this.#receiver = receiver;
    this.#options = options;
  }

  /** `options` are the sender's, without `to`. Its stop and alerts outlast a restart only if they have a `stateDir`. */
  static async open(preset: LinkPreset, receiver: Address, options: object): Promise<EmulatedLink> {
    const link = new EmulatedLink(receiver, options);
    try {
      await link.#openRadios(preset);
      link.#preset = preset;
      await link.#startSender();
    } catch (error) {
      await link.#closeRadios();
      throw error;
    }
    return link;
  }

  get preset(): LinkPreset {
    return this.#preset;
  }

  get radios(): readonly EmulatedRadio[] {
    return this.#radios.slice(0, radiosOf(this.#preset).length);
  }

  /** The event `sender` announces each new one. */
  get sender(): Sender {
    return this.#sender;
  }

  /** `onSwitch` is called just after the radios change, with that time on `performance.now`. A failure ends `play`. */
  switchTo(preset: LinkPreset, onSwitch: (nowMs: number) => void): void {
    this.#switching = this.#switching.then(async () => {
      await this.#openRadios(preset);
      const samePaths = isDeepStrictEqual(pathsOf(preset), pathsOf(this.#preset));
      const nowMs = performance.now();
      this.#preset = preset;
      for (const [index, spec] of radiosOf(preset).entries()) this.#radios[index]!.link.switchTo(spec, nowMs);
      onSwitch(nowMs);
      if (samePaths) return;
      await this.#sender.close();
      await this.#startSender();
    });
    this.#switching.catch(() => this.#sender.close());
  }

  /** Plays the camera through each sender in turn, until `signal` aborts or the link is closed. */
  async play(camera: Source, signal?: AbortSignal): Promise<void> {
    for (let played: Sender | undefined; !signal?.aborted; ) {
      await this.settled();
      if (this.#sender === played) return;
      played = this.#sender;
      await played.play(camera, { signal });
    }
  }

  /** Resolves once no switch is under way. */
  async settled(): Promise<void> {
    for (let awaited: Promise<void> | undefined; awaited !== this.#switching; ) {
      awaited = this.#switching;
      await awaited;
    }
  }

  async close(): Promise<void> {
    await this.settled().catch(() => {});
    await Promise.all([this.#sender.close(), this.#closeRadios()]);
  }

  async #openRadios(preset: LinkPreset): Promise<void> {
    // Each radio has its own seed, or two of one kind would lose the same packets.
    for (const spec of radiosOf(preset).slice(this.#radios.length))
      this.#radios.push(await startEmulatedRadio(spec, this.#receiver, this.#radios.length + 1));
  }

  async #closeRadios(): Promise<void> {
    await Promise.all(this.#radios.map((radio) => radio.close()));
  }

  async #startSender(): Promise<void> {
    const addresses = this.radios.map(({ address }) => address);
    const paths = pathsOf(this.#preset)?.map((path, index) => ({
      ...path,
      bound: false,
      to: [parseAddress(addresses[index]!)!],
    }));
    this.#sender = await createSender({ ...this.#options, to: addresses[0] }, [], paths);
    this.emit("sender", this.#sender);
  }
}
