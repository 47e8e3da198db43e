// A thread cannot load TypeScript by itself, so it starts here when the sources run without a build. The build leaves
// this file out, and compiles pool-worker.ts to the same name.

import { register } from "tsx/esm/api";

register();
await import("./pool-worker.ts");
