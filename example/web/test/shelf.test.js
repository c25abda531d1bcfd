const assert = require("node:assert");
const test = require("node:test");
const { describe, respond } = require("../src/shelf");

test("describes a shelf", () => {
  const text = describe("name: Sea\nloanMs: 172800000\nbooks: [Moby-Dick, Typee]\n");
  assert.match(text, /Sea.*: 2 books, lent for 2 days/);
});

test("answers with a status", () => {
  assert.strictEqual(respond("name: Sea\nloanMs: 1000\nbooks: []\n").code, 200);
  assert.deepStrictEqual(respond(""), { code: 404 });
});
