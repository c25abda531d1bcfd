// Tries each import that it is given, from the file that holds it and as that file does it.
'use strict';
const fs = require('fs');
const path = require('path');
const { createRequire } = require('module');
const { pathToFileURL } = require('url');

const folder = process.env.DEPBUMP_RECORDING;
const emit = (...event) => fs.appendFileSync(path.join(folder, 'node-probe'), JSON.stringify(event) + '\n');
const exit = process.exit.bind(process);

async function load({ home, specifier, names, is_module }, number) {
  if (!is_module) return createRequire(path.join(home, 'package.json'))(specifier);
  // Only a module in that folder resolves the specifier as the repo's own would.
  const file = path.join(home, `.depbump-import-${number}.mjs`);
  const bindings = names.map((name, index) => `${name} as _${index}`).join(', ');
  fs.writeFileSync(file, `import { ${bindings} } from ${JSON.stringify(specifier)};`);
  try {
    return await import(pathToFileURL(file));
  } finally {
    fs.unlinkSync(file);
  }
}

async function main() {
  let status = 0;
  process.exit = () => {
    throw new Error('The package ends the process as it loads.');
  };
  process.on('uncaughtException', () => {}); // what a package does later, unasked, is no fault of loading it
  const imports = JSON.parse(fs.readFileSync(path.join(folder, 'imports.json'), 'utf8'));
  for (const [number, one] of imports.entries()) {
    try {
      await load(one, number);
      emit('imported', one.sites);
    } catch (error) {
      status = 1;
      emit('not imported', `${one.home} ${one.specifier} ${one.names}`, String(error), one.sites, String(error.stack));
    }
  }
  exit(status);
}

main();
