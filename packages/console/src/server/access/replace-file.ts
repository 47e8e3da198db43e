import { type FileHandle, mkdir, open, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "@emberlink/config";

/** A writer holds the draft for a few milliseconds, or a few seconds on a slow card. An older one was left by a crash. */
const STALE_MS = 10_000;
const DRAFT_WAIT_MS = 15_000;

/**
 * Replaces the file with the text that `make` returns, whole or not at all. As with Git's lock files, the draft is also
 * the lock, so two writers that read the file in `make` lose neither's change. `signal` ends the wait for the lock.
 */
export async function replaceFile(path: string, make: () => string, signal?: AbortSignal): Promise<void> {
  const [folder, draftPath] = [dirname(path), `${path}.lock`];
  const made = await mkdir(folder, { recursive: true, mode: 0o700 });
  await using(await open(folder), async (handle) => {
    if (made) await giveToOwnerOf(dirname(folder), handle);
    await using(await openDraft(draftPath, signal), async (draft) => {
      const isHeld = async (): Promise<boolean> => (await draft.stat()).nlink > 0;
      try {
        await draft.writeFile(make());
        await giveToOwnerOf(folder, draft);
        await draft.sync();
        if (!(await isHeld())) throw new Error("the write took so long that another took its place; try again");
        await rename(draftPath, path);
      } catch (error) {
        if (await isHeld()) await rm(draftPath, { force: true });
        throw error;
      }
    });
    await handle.sync();
  });
}

async function using(handle: FileHandle, work: (handle: FileHandle) => Promise<void>): Promise<void> {
  await work(handle).finally(() => handle.close());
}

async function openDraft(path: string, signal: AbortSignal | undefined): Promise<FileHandle> {
  const untilMs = performance.now() + DRAFT_WAIT_MS;
  for (;;) {
    try {
      return await open(path, "wx", 0o600);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      if (performance.now() > untilMs) throw new Error(`other writers have held ${path} for too long`);
      const held = await stat(path).catch(() => undefined);
      // The clock may have been set back since.
      if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_MS) await rm(path, { force: true });
      else await sleep(20, undefined, { signal });
    }
  }
}

/** What is made under sudo must still be readable by the service that owns the folder. */
async function giveToOwnerOf(folder: string, handle: FileHandle): Promise<void> {
  if (process.geteuid?.() !== 0) return;
  const { uid, gid } = await stat(folder);
  await handle.chown(uid, gid);
}
