import type { Receiver } from "@emberlink/link";
import { layoutFor, type Source } from "@emberlink/media";
import { EmberlinkError } from "@emberlink/protocol";
import { type LinkPreset, loadLinkPreset, Walkthrough } from "@emberlink/sim";
import { pathsOf, SEND_BUFFER_BYTES, type SwitchableLink, type TcpPicture, TcpVideo } from "@emberlink/sim/demo";
import type { BackendListener, ConsoleBackend, ConsoleMode } from "../server/backend.js";
import { receiverBackend } from "../server/receiver-backend.js";
import { AgeHistory } from "./age-history.js";
import { type DemoState, demoAction } from "./demo-messages.js";
import { DrivenRobot } from "./driven-robot.js";
import type { EmulatedLink } from "./emulated-link.js";

export const DEMO_ROBOT = "rover";
/** The steady links come first, from best to worst, then those that change, and last one of two radios. */
const LINKS = ["good", "weak", "deep", "fade", "blackout", "two-weak"];
/** The model of TCP runs in steps, and a picture may wait this long for the next. */
const STEP_MS = 5;
const STEPS_BETWEEN_SAMPLES = 5;

/**
 * Sends one robot's camera through Emberlink and through the model of TCP. TCP's link is kept identical to Emberlink's
 * first radio, since a plain connection cannot use a second.
 */
export class Comparison implements ConsoleMode {
  readonly name = "demo";
  readonly camera: Source;
  /** The receiver's events and pictures, with the pictures from TCP as one more stream. */
  readonly backend: ConsoleBackend;
  readonly #presets: readonly LinkPreset[];
  readonly #link: EmulatedLink;
  readonly #tcpLink: SwitchableLink;
  readonly #robot: DrivenRobot;
  readonly #receiver: Receiver;
  readonly #tcp: TcpVideo;
  readonly #ages = new AgeHistory();
  readonly #stepper: NodeJS.Timeout;
  #allCut = false;
  #tcpShownMs: number | undefined;
  #listener: BackendListener | undefined;

  constructor({ link, receiver }: { link: EmulatedLink; receiver: Receiver }) {
    const first = link.preset;
    const shipped = LINKS.map((name) => (name === first.name ? first : loadLinkPreset(name)));
    this.#presets = shipped.includes(first) ? shipped : [first, ...shipped];
    this.#link = link;
    this.#tcpLink = link.radios[0]!.link.twin();
    this.#receiver = receiver;
    const live = receiverBackend(receiver);
    const follow: ConsoleBackend["follow"] = (listener, signal) => {
      this.#listener = listener;
      live.follow(listener, signal);
    };
    this.backend = { ...live, follow };
    this.#tcp = new TcpVideo({
      link: this.#tcpLink,
      layout: layoutFor(new Walkthrough().frameAt(0), "ember", "centikelvin"),
      fps: Walkthrough.FPS,
      onPicture: (picture) => this.#show(picture),
    });
    this.#robot = new DrivenRobot(link.sender);
    link.on("sender", (sender) => this.#robot.attach(sender));
    this.camera = this.#robot.camera((frame, atMs) => this.#tcp.offer(frame, atMs));

    let steps = 0;
    this.#stepper = setInterval(() => {
      const nowMs = performance.now();
      this.#tcp.runUntil(nowMs);
      if (steps++ % STEPS_BETWEEN_SAMPLES > 0) return;
      const tcp = this.#tcpShownMs === undefined ? null : nowMs - this.#tcpShownMs;
      const { pictureAgeMs, streams } = receiver.status();
      if (streams[0]?.paused) this.#ages.forgetCut();
      this.#ages.noteAges({ emberlink: pictureAgeMs, tcp }, nowMs);
    }, STEP_MS).unref();
  }

  state(): DemoState {
    const { preset, radios } = this.#link;
    const { stop, streams } = this.#receiver.status();
    return {
      links: this.#presets.map(({ name, description }) => ({ name, description })),
      link: this.#presets.indexOf(preset),
      radios: radios.map(({ link }, index) => ({
        name: pathsOf(preset)?.[index]?.name ?? "",
        cut: link.cut,
        conditions: link.conditionsAt("up", performance.now()),
      })),
      stop: stop && (stop.confirmed ? "confirmed" : "unconfirmed"),
      paused: streams[0]?.paused ?? false,
      ...this.#ages.state,
      touring: this.#robot.rover.touring,
      tcp: { compress: this.#tcp.compress, sendBufferBytes: SEND_BUFFER_BYTES },
    };
  }

  act(given: unknown): void {
    const action = demoAction.safeParse(given).data;
    if (!action) throw new EmberlinkError("bad_input", "the demo has no such action; reload the page");
    const nowMs = performance.now();
    // The model must catch up before the link changes, or its past packets would meet the new link.
    this.#tcp.runUntil(nowMs);
    if (action.type === "link") this.#switchTo(action.link);
    else if (action.type === "cut") this.#setCut(action.cut, action.radio, nowMs);
    else if (action.type === "compress") this.#setCompress(action.compress);
    else this.#robot.rover.resumeTour();
  }

  close(): void {
    clearInterval(this.#stepper);
  }

  #switchTo(index: number): void {
    const preset = this.#presets[index];
    if (!preset) throw new EmberlinkError("bad_input", "the demo has no such link; reload the page");
    this.#link.switchTo(preset, (nowMs) => {
      this.#tcp.runUntil(nowMs);
      this.#tcpLink.switchTo(preset, nowMs);
      // A cut of the whole link goes on. A cut of one radio means nothing on another link.
      for (const link of [this.#tcpLink, ...this.#link.radios.map(({ link }) => link)]) link.cut = this.#allCut;
      this.#ages.forgetCut();
    });
  }

  #setCompress(compress: boolean): void {
    if (compress !== this.#tcp.compress) this.#ages.forgetCut();
    this.#tcp.compress = compress;
  }

  #setCut(cut: boolean, radio: number | undefined, nowMs: number): void {
    const links = this.#link.radios.map(({ link }) => link);
    const chosen = links.filter((_, index) => radio === undefined || index === radio);
    if (chosen.length === 0) throw new EmberlinkError("bad_input", "the demo has no such radio; reload the page");
    if (chosen.every((link) => link.cut === cut)) return;
    const wereAllCut = this.#allCut;
    for (const link of chosen) link.cut = cut;
    this.#tcpLink.cut = links[0]!.cut;
    this.#allCut = links.every((link) => link.cut);
    // The two recoveries can be compared only if both sides get their link back at the same moment.
    if (this.#allCut || (wereAllCut && chosen.length === links.length)) this.#ages.noteCut(cut, nowMs);
    else this.#ages.forgetCut();
  }

  /** Both ends of the model share a clock, so the age is exact. */
  #show({ frame, capturedAtMs }: TcpPicture): void {
    this.#tcpShownMs = capturedAtMs;
    const ageMs = performance.now() - capturedAtMs;
    this.#listener?.picture({
      ...frame,
      robot: DEMO_ROBOT,
      stream: "tcp",
      codec: "ember",
      thermalUnits: "centikelvin",
      ...{ depth: false, stamp: null, frameId: null },
      pictureAgeMs: ageMs,
      pictureAgeMaxMs: ageMs,
      strips: [{ top: 0, height: frame.height, ageMs, ageMaxMs: ageMs }],
      monotonicMs: this.backend.time().nowMs,
    });
  }
}
