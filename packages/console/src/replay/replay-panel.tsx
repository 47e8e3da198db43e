import type { VNode } from "preact";
import type { PanelProps } from "../panel.js";

export function ReplayPanel(_props: PanelProps): VNode | null {
  return null;
}
