import type { VNode } from "preact";
import type { PanelProps } from "../panel.js";

export function DemoPanel(_props: PanelProps): VNode | null {
  return null;
}

export function DemoBeside(_props: PanelProps): VNode | null {
  return null;
}
