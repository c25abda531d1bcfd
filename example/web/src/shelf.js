const status = require("http-status");
const yaml = require("js-yaml");
const ms = require("ms");
const colors = require("picocolors");
const pluralize = require("pluralize");

function describe(source) {
  const shelf = yaml.safeLoad(source);
  const loan = ms(shelf.loanMs, { long: true });
  return `${colors.bold(shelf.name)}: ${pluralize("book", shelf.books.length, true)}, lent for ${loan}`;
}

function respond(source) {
  return source ? { code: status.OK, body: describe(source) } : { code: status.NOT_FOUND };
}

module.exports = { describe, respond };
