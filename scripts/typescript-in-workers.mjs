// Preloaded under the tests, so that a worker thread can run the TypeScript sources too.

import { isMainThread } from "node:worker_threads";

if (!isMainThread) (await import("tsx/esm/api")).register();
