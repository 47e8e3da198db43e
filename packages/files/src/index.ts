export { readBounded } from "./bounded-read.js";
export { likelyMeant } from "./spelling.js";
export { decodeText, readTextFile } from "./text-file.js";
export { type KeyPath, parseYaml, type YamlFile } from "./yaml-file.js";
