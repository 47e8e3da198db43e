// Compiles AssemblyScript into source files that hold the WebAssembly, so that it needs no file system and survives a
// bundler.

import { writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";

const FLAGS = "-O3 --noAssert --runtime stub --enable simd --use abort= --disableWarning 112";
/** The page counts must match those in ember/wasm-core.ts. */
const EMBER_FLAGS = "--importMemory --zeroFilledMemory --initialMemory 8 --maximumMemory 1024";

async function compile(entry, output, moreFlags) {
  const flags = [FLAGS, ...moreFlags].join(" ").split(" ");
  const { error } = await asc.main([`packages/media/assembly/${entry}`, "--outFile", "out.wasm", ...flags], {
    stderr: process.stderr,
    writeFile: (_, binary) =>
      writeFileSync(
        `packages/media/src/${output}.generated.ts`,
        `export const WASM_BASE64: string = "${Buffer.from(binary).toString("base64")}";\n`,
      ),
  });
  if (error) throw error;
}

await compile("index.ts", "ember/wasm", [EMBER_FLAGS]);
// A module states whether its memory is shared, and only an encoder on several threads has a use for that.
await compile("index.ts", "thread/shared-wasm", [EMBER_FLAGS, "--enable threads --sharedMemory"]);
// These are modules of their own, so that using them does not start a codec.
await compile("colour/index.ts", "wasm/colour", []);
await compile("jpeg/index.ts", "wasm/jpeg", []);
