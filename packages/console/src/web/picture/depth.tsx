import { DEPTH_COLOURS, DEPTH_SCALE_MM } from "@emberlink/media/browser";
import type { VNode } from "preact";

const { near, far } = DEPTH_SCALE_MM;
/** The scale is logarithmic, so each mark is at twice the distance of the one above. */
const DOUBLINGS = Math.log2(far / near);

export function distance(mm: number): string {
  return mm === 0 ? "no reading" : `${(mm / 1000).toFixed(2)} m`;
}

export function DepthScale(): VNode {
  return (
    <div class="thermal-scale depth-scale" style={{ "--ramp": `linear-gradient(to top, ${DEPTH_COLOURS.join(", ")})` }}>
      {Array.from({ length: DOUBLINGS + 1 }, (_, i) => (
        <span key={i} style={{ "--height": `${100 * (1 - i / DOUBLINGS)}%` }}>
          {(near * 2 ** i) / 1000} m
        </span>
      ))}
      <span class="no-reading" title="No reading">
        none
      </span>
    </div>
  );
}
