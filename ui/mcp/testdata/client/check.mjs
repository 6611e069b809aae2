// @ts-check
// Drives an MCP server on an empty home with the official client, and writes to the store in $PLUR_PATH:
// node check.mjs COMMAND [ARG...]
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
assert.ok(process.env.PLUR_PATH, "set PLUR_PATH to an empty folder");
const fact = "The staging database listens on port 6543.";
const skill = "---\nname: rotate-logs\ndescription: Rotate the service logs.\n---\n\n1. Run logrotate.\n";

/** @type {Set<string>} */
const called = new Set();

/** @returns {Promise<Client>} */
async function connect() {
  const client = new Client({ name: "check", version: "1" });
  client.onerror = (/** @type {Error} */ error) => assert.fail(error);
  const env = /** @type {Record<string, string>} */ (process.env);
  await client.connect(new StdioClientTransport({ command, args, env }));
  return client;
}

/**
 * @param {Client} client
 * @param {string} name
 * @param {Record<string, unknown>} input
 * @returns {Promise<Record<string, any>>}
 */
async function call(client, name, input) {
  called.add(name);
  const result = await client.callTool({ name, arguments: input });
  const [{ text }] = /** @type {{text: string}[]} */ (result.content);
  assert.ok(!result.isError, `${name}: ${text}`);
  return JSON.parse(text);
}

const first = await connect();
assert.deepEqual((await call(first, "memory", { action: "add", content: fact })).entries, [fact]);
assert.ok(!first.getInstructions()?.includes(fact));
assert.ok((await call(first, "memory_context", {})).content.includes(fact));

const { session_id } = await call(first, "session_record", {
  title: "Full disk on staging",
  messages: [
    { role: "user", content: "Why is the staging disk full?" },
    { role: "assistant", content: "The journal was never rotated." },
  ],
});
await call(first, "session_record", { action: "end", session_id });
assert.equal((await call(first, "session_search", { query: "journal" })).results[0].session_id, session_id);

await call(first, "skill_manage", { action: "create", name: "rotate-logs", category: "ops", content: skill });
assert.equal((await call(first, "skills_list", {})).skills[0].name, "rotate-logs");
assert.equal((await call(first, "skill_view", { name: "rotate-logs" })).content, skill);
assert.equal((await first.listPrompts()).prompts[0].name, "rotate-logs");
assert.match(JSON.stringify(await first.getPrompt({ name: "rotate-logs" })), /Run logrotate/);

assert.equal((await call(first, "scratchpad", { action: "add", text: "Check the disk" })).items.length, 1);
await call(first, "daily_log", { content: "Freed the staging disk." });
assert.match((await call(first, "daily_log", {})).content, /Freed the staging disk/);
assert.equal((await call(first, "memory_search", { query: "6543" })).results[0].text, fact);

const lesson = "Rotate the journal before it fills the disk.";
await call(first, "engram_learn", { statement: lesson, tags: ["disk"] });
assert.equal((await call(first, "engram_recall", { query: "journal" })).engrams[0].statement, lesson);

const { tools } = await first.listTools();
assert.deepEqual(tools.map((tool) => tool.name).sort(), [...called].sort(), "every tool must be called");
await first.close();

const second = await connect();
assert.ok(second.getInstructions()?.includes(fact));
assert.ok(second.getInstructions()?.includes(lesson));
await second.close();
console.log(`called ${called.size} tools`);
