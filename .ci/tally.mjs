// Sums vitest's JSON reports, named as arguments, into one line: "N passed, N failed, N skipped".

import { existsSync, readFileSync } from "node:fs";

/** One status for each test. A run or a file that broke outside any test counts as one failure, not as nothing. */
function statusesIn(path) {
  if (!existsSync(path)) return ["failed"];
  return JSON.parse(readFileSync(path, "utf8")).testResults.flatMap((file) => {
    const statuses = file.assertionResults.map((test) => test.status);
    return file.status === "failed" && !statuses.includes("failed") ? [...statuses, "failed"] : statuses;
  });
}

const statuses = process.argv.slice(2).flatMap(statusesIn);
const passed = statuses.filter((status) => status === "passed").length;
const failed = statuses.filter((status) => status === "failed").length;
console.log(`${passed} passed, ${failed} failed, ${statuses.length - passed - failed} skipped`);
