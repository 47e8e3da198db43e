import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { fileSize } from "../format.js";
import type { ListedEntry } from "../messages.js";

const ROW_PX = 44;
/** The half row shows that the list scrolls. */
const SHOWN_ROWS = 6.5;
/** Only the rows in view and this many on each side exist, since the page is redrawn ten times a second. */
const SPARE_ROWS = 6;
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

interface Props {
  readonly entries: readonly ListedEntry[];
  isDisabled(entry: ListedEntry): boolean;
  choose(entry: ListedEntry): void;
}

function detailOf({ size, modifiedAtMs }: ListedEntry): string {
  const modified = new Date(modifiedAtMs);
  return [size === null ? "Folder" : fileSize(size), ...(modified.toJSON() ? [DATE.format(modified)] : [])].join(" · ");
}

export function EntryList({ entries, isDisabled, choose }: Props): VNode {
  const [topRow, setTopRow] = useState(0);
  const first = Math.max(0, topRow - SPARE_ROWS);
  return (
    <div
      class="file-entries"
      style={{ maxHeight: `${SHOWN_ROWS * ROW_PX}px` }}
      onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_PX))}
    >
      <ul style={{ height: `${entries.length * ROW_PX}px` }}>
        {entries.slice(first, topRow + SHOWN_ROWS + SPARE_ROWS).map((entry, i) => (
          <li key={first + i} class="row card-item" style={{ top: `${(first + i) * ROW_PX}px`, height: `${ROW_PX}px` }}>
            <div class="file-name">
              <bdi class="clipped">{entry.name}</bdi>
              <span class="muted clipped">{detailOf(entry)}</span>
            </div>
            <button
              type="button"
              aria-label={`${entry.type === "folder" ? "Open" : "Download"} ${entry.name}`}
              disabled={isDisabled(entry)}
              onClick={() => choose(entry)}
            >
              {entry.type === "folder" ? "Open" : "Download"}
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
