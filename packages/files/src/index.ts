export { likelyMeant } from "./spelling.js";
export { readTextFile } from "./text-file.js";
export { type KeyPath, parseYaml, type YamlFile } from "./yaml-file.js";
