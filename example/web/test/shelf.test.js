const assert = require("node:assert");
const test = require("node:test");
const { describe } = require("../src/shelf");

test("describes a shelf", () => {
  const text = describe("name: Sea\nloanMs: 172800000\nbooks: [Moby-Dick, Typee]\n");
  assert.match(text, /Sea.*: 2 books, lent for 2 days/);
});
