// Drives the real PLUR for the tests: node peer.mjs STORE < calls. The calls are a JSON list of
// [name, ...arguments], and the output is a JSON list of their results.
import { existsSync, readFileSync } from "node:fs";
import Module, { createRequire, register } from "node:module";

const calls = JSON.parse(readFileSync(0, "utf8"));

// PLUR does not export the function that applies decay, so it is exposed as the module loads.
if (calls.some(([name]) => name === "strengths")) register("data:text/javascript," + encodeURIComponent(`
  export async function load(url, context, next) {
    const loaded = await next(url, context);
    return url.endsWith("/@plur-ai/core/dist/index.js")
      ? { ...loaded, source: loaded.source + "\\nexport { scoreEngram as scoreForTest };" }
      : loaded;
  }`));

// PLUR's index needs better-sqlite3, which must be compiled. Node's own SQLite stands in for it.
const load = Module._load;
Module._load = (name, ...rest) => name !== "better-sqlite3" ? load(name, ...rest) :
  class extends createRequire(import.meta.url)("node:sqlite").DatabaseSync {
    pragma(text) { return Object.values(this.prepare(`PRAGMA ${text}`).get() ?? {})[0]; }
    transaction(work) { return () => { this.exec("BEGIN"); work(); this.exec("COMMIT"); }; }
  };

const core = await import("@plur-ai/core");
const plur = new core.Plur({ path: process.argv[2] });

const extras = {
  hash: core.computeContentHash,
  secret: (text) => core.detectSecrets(text).length > 0,
  ready: async () => {
    if (calls.some(([name]) => name === "waitFor")) await plur.list(); // opens the index
    console.error("ready");
  },
  waitFor: async (file) => { while (!existsSync(file)) await new Promise((wake) => setTimeout(wake, 5)); },
  // One tag hit, with nothing else to weigh, scores exactly the engram's strength.
  strengths: async () => Object.fromEntries((await plur.list()).map((e) =>
    [e.id, core.scoreForTest({ ...e, tags: ["probe"] }, "probe", new Set(["probe"]), [], undefined, false)])),
};

const results = [];
for (const [name, ...args] of calls) {
  results.push(await (extras[name] ? extras[name](...args) : plur[name](...args)));
}
console.log(JSON.stringify(results));
