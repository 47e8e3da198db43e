import type { ComponentChildren, VNode } from "preact";
import { durationParts } from "../format.js";
import { session } from "../page.js";
import { DepthScale } from "./depth.js";
import type { Source } from "./shown-picture.js";
import { StaleOverlays, StripAges } from "./strips.js";
import { Spots, ThermalScale } from "./thermal.js";
import { type PictureState, usePicture } from "./use-picture.js";

const STATES = { live: "Live", stale: "Stale", blank: "Incomplete" } as const;

interface Props extends Source {
  readonly title: string;
  readonly subtitle?: string | null | undefined;
  /** A few words that tag the picture without hiding it. */
  readonly caution?: string | undefined;
  /** A button beside the title. */
  readonly action?: ComponentChildren;
  /** Laid over the top of the picture. */
  readonly children?: ComponentChildren;
}

function Age({ view: { picture, nowMs } }: { readonly view: PictureState }): VNode {
  const [figure, unit] = picture?.captured ? durationParts(nowMs - picture.captured.atMs) : ["–", ""];
  return (
    <span class="picture-age">
      {figure} <small>{unit}</small>
    </span>
  );
}

function ratioOf({ picture }: PictureState): Record<string, number> {
  return { "--ratio": picture ? picture.width / picture.height : 4 / 3 };
}

/** A stream's picture in full, with its ages. */
export function PictureView({ robot, stream, title, subtitle, caution, action, children }: Props): VNode {
  const replay = session.hello?.mode === "replay";
  const view = usePicture({ robot, stream, small: false });
  const { picture, palette, state } = view;
  const label = replay && state === "live" ? "Recorded" : STATES[state];
  return (
    <section class="picture card column" data-stream={stream} data-state={state} aria-label={`Picture: ${title}`}>
      <header>
        <div class="picture-title">
          <h2 class="clipped">{title}</h2>
          <span class="muted clipped">{subtitle}</span>
        </div>
        {action}
        <div class="row picture-reading">
          <span class="picture-caption muted">
            <b>{picture ? label : "No picture"}</b>
            <span>Picture age</span>
          </span>
          <Age view={view} />
        </div>
      </header>
      <div class="picture-area">
        <div class="frame" style={ratioOf(view)}>
          {picture && (
            <>
              <canvas ref={view.canvas} />
              <StaleOverlays view={view} picture={picture} />
              <StripAges view={view} picture={picture} />
              {palette && picture.readings && <ThermalScale picture={picture} palette={palette} />}
              {picture.depth && <DepthScale />}
              {(palette || picture.depth) && <Spots picture={picture} />}
            </>
          )}
          <div class="row picture-tags">
            {replay && <span class="mode-badge">Replay</span>}
            {caution && <span class="mode-badge caution">{caution}</span>}
          </div>
        </div>
        {children}
      </div>
    </section>
  );
}

/** A stream's picture for a tile, with one age. */
export function Thumbnail({ robot, stream }: Source): VNode {
  const view = usePicture({ robot, stream, small: true });
  return (
    <div class="thumbnail" data-state={view.state}>
      <div class="frame" style={ratioOf(view)}>
        {view.picture && <canvas ref={view.canvas} />}
        {view.picture && <StaleOverlays view={view} picture={view.picture} />}
      </div>
      {view.picture ? <Age view={view} /> : <span class="no-picture muted">No picture</span>}
    </div>
  );
}
