import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { reading, type Scale } from "../format.js";
import type { PictureHeader } from "../messages.js";
import { session } from "../page.js";
import { preferences } from "../preferences.js";
import { distance } from "./depth.js";
import { gradient, PALETTE_NAMES, type PaletteName } from "./palettes.js";
import type { ShownPicture } from "./shown-picture.js";

const SCALES: readonly (readonly [Scale, string])[] = [
  ["C", "°C"],
  ["F", "°F"],
  ["counts", "Counts"],
];

interface Props {
  readonly picture: ShownPicture;
}

export function ThermalScale({ picture, palette }: Props & { readonly palette: PaletteName }): VNode {
  return (
    <div class="thermal-scale" style={{ "--ramp": gradient(palette) }}>
      {picture.readings?.marks.map(([tone, value], i) => (
        <span key={i} style={{ "--height": `${tone / 2.55}%` }}>
          {reading(value, picture.thermalUnits, preferences.scale.value, 0)}
        </span>
      ))}
    </div>
  );
}

/** Marks the hottest pixel, and the one under the pointer, whose value the server reads from each picture. */
export function Spots({ picture }: Props): VNode {
  const [pointer, setPointer] = useState<{ readonly across: number; readonly down: number }>();
  const { id, width, height, thermalUnits, readings } = picture;
  const pixel = (share: number, extent: number): number =>
    Math.max(0, Math.min(extent - 1, Math.floor(share * extent)));
  const at = pointer && { x: pixel(pointer.across, width), y: pixel(pointer.down, height) };
  useLayoutEffect(() => session.send({ type: "measure", id, at }), [id, at?.x, at?.y]);
  const point = (event: PointerEvent): void => {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    setPointer({ across: (event.clientX - box.left) / box.width, down: (event.clientY - box.top) / box.height });
  };
  const label = (value: number): string =>
    picture.depth ? distance(value) : reading(value, thermalUnits, preferences.scale.value);
  const spot = (kind: string, { x, y, value }: NonNullable<PictureHeader["pointer"]>): VNode => {
    const place = { left: `${(100 * (x + 0.5)) / width}%`, top: `${(100 * (y + 0.5)) / height}%` };
    return (
      <div
        class={`spot ${kind}`}
        style={place}
        data-left={x > width / 2}
        data-above={y > height * 0.85}
        data-below={y < height * 0.05}
      >
        <span>{value === null ? "no data" : label(value)}</span>
      </div>
    );
  };
  return (
    <div
      class="spots"
      onPointerMove={point}
      onPointerDown={point}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setPointer(undefined)}
    >
      {readings && spot("hot-spot", readings.hottest)}
      {pointer && picture.pointer && spot("pointer-spot", picture.pointer)}
    </div>
  );
}

export function ThermalControls({ picture }: { readonly picture: ShownPicture }): VNode {
  const inDegrees = picture.thermalUnits === "centikelvin";
  const palette = preferences.palette.value;
  const nextPalette = PALETTE_NAMES[(PALETTE_NAMES.indexOf(palette) + 1) % PALETTE_NAMES.length]!;
  return (
    <div class="row card-item thermal-controls">
      {/* The page has no drop-down list, since an open one takes Esc and the next tap, which may be meant for the stop. */}
      <button
        type="button"
        class="palette"
        aria-label={`Palette: ${palette}`}
        onClick={() => session.prefer(preferences.palette, nextPalette)}
      >
        {palette}
      </button>
      <div class="segmented">
        {SCALES.filter(([scale]) => inDegrees || scale === "counts").map(([scale, label]) => (
          <button
            key={scale}
            type="button"
            aria-pressed={!inDegrees || scale === preferences.scale.value}
            onClick={() => inDegrees && session.prefer(preferences.scale, scale)}
          >
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}
