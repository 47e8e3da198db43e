import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { ListedEntry, RobotRow } from "../messages.js";
import { session } from "../page.js";
import { EntryList } from "./entry-list.js";
import type { Transfer } from "./transfer-store.js";
import { statusOf } from "./transfer-text.js";

const NAMES = new Intl.Collator(undefined, { numeric: true });

const ORDERS = {
  Name: (a: ListedEntry, b: ListedEntry) => b.type.localeCompare(a.type) || NAMES.compare(a.name, b.name),
  Newest: (a: ListedEntry, b: ListedEntry) => b.modifiedAtMs - a.modifiedAtMs,
} as const;

interface Opened {
  readonly path: readonly string[];
  readonly transfer: Transfer;
}

interface FolderProps extends Opened {
  readonly robot: RobotRow;
  open(path: readonly string[]): void;
}

function Folder({ robot, path, transfer, open }: FolderProps): VNode {
  const { transfers, live } = session;
  const { listing } = transfer;
  const [order, setOrder] = useState<keyof typeof ORDERS>("Name");
  const entries = useMemo(() => [...(listing?.entries ?? [])].sort(ORDERS[order]), [listing, order]);
  const nameOf = ({ name }: ListedEntry): string => [...path, name].join("/");
  const underWay = transfers.rows.flatMap(({ state, robot: from, request }) =>
    state === "running" && from === robot.name && request.kind === "download" ? request.name : [],
  );
  const choose = (entry: ListedEntry): void => {
    if (entry.type === "folder") open([...path, entry.name]);
    else transfers.start(robot.name, { kind: "download", name: nameOf(entry) });
    session.refresh();
  };
  return (
    <>
      <div class="row card-item folder-bar">
        <button type="button" disabled={!live || path.length === 0} onClick={() => open(path.slice(0, -1))}>
          Up
        </button>
        <bdi class="folder-path clipped">/{path.join("/")}</bdi>
        <fieldset class="segmented" aria-label="Order">
          {(["Name", "Newest"] as const).map((each) => (
            <button key={each} type="button" aria-pressed={each === order} onClick={() => setOrder(each)}>
              {each}
            </button>
          ))}
        </fieldset>
      </div>
      {!listing && (
        <p class={`card-item folder-note ${transfer.state === "failed" ? "warn" : "muted"}`}>
          {statusOf(transfer, robot.link === "up")}
        </p>
      )}
      {listing?.entries.length === 0 && <p class="card-item folder-note muted">This folder is empty.</p>}
      <EntryList
        key={`${transfer.id} ${order}`}
        {...{ entries, choose }}
        isDisabled={(entry) => !live || underWay.includes(nameOf(entry))}
      />
      {listing?.truncated && (
        <p class="card-item folder-note warn">The folder has more than these {entries.length} entries.</p>
      )}
    </>
  );
}

/** The robot is asked for a list only at a press. */
export function SharedFolder({ robot }: { readonly robot: RobotRow }): VNode | null {
  const { transfers, live } = session;
  const [opened, setOpened] = useState<Opened>();
  useLayoutEffect(() => () => opened && transfers.remove(opened.transfer), [opened]);
  if (robot.transfers !== "files" || !session.hasRole("driver")) return null;
  const open = (path: readonly string[]): void =>
    setOpened({ path, transfer: transfers.start(robot.name, { kind: "listing", folder: path.join("/") }) });
  return (
    <section class="card files" aria-label="Files">
      <header>
        <h2>Files</h2>
        {opened && (
          <button type="button" class="quiet" disabled={!live} onClick={() => open(opened.path)}>
            Refresh
          </button>
        )}
        <button
          type="button"
          class="quiet"
          aria-expanded={!!opened}
          disabled={!opened && !live}
          onClick={() => (opened ? setOpened(undefined) : open([]))}
        >
          {opened ? "Close" : "Browse"}
        </button>
      </header>
      {opened && <Folder {...{ robot, open }} {...opened} />}
    </section>
  );
}
