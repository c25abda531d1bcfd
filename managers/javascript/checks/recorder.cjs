// Is preloaded into each Node process of a check. It records the watched lines that run, by V8's own
// coverage, and the packages that load. It runs on the project's Node, so it needs nothing after Node 14.
'use strict';
const fs = require('fs');
const path = require('path');
const { fileURLToPath } = require('url');
const threads = require('worker_threads');

const { appendFileSync, readFileSync, realpathSync } = fs; // tests may replace these
const folder = process.env.DEPBUMP_RECORDING;
const NO_CODE_OF_THE_REPO = /^(npm|pnpm|yarn|corepack|typescript|vue-tsc)$/;
const CALL_OR_MEMBER = /\b(?!(?:function|async|if|for|while|switch|catch|return|await)\b)[\w$]+\s*[.(]|<[A-Z]/g;
let request;

function emit(...event) {
  try {
    appendFileSync(path.join(folder, `node-${process.pid}-${threads.threadId}`), JSON.stringify(event) + '\n');
  } catch {
    // A lost event only leaves a line in doubt.
  }
}

function toPath(address, base = '') {
  try {
    return path.resolve(base, address.startsWith('file:') ? fileURLToPath(address) : address);
  } catch {
    return '';
  }
}

/** Returns the name and the folder of the package that a file belongs to, if it is in one. */
function packageOf(file) {
  const match = /^.*\/node_modules\/((?:@[^/]+\/)?[^/.][^/]*)(?=\/)/.exec(file.replace(/\\/g, '/'));
  return match ? { name: match[1], folder: match[0] } : {};
}

function emitLoaded(files) {
  emit('loaded', [...new Set(files.map((file) => packageOf(file).folder).filter(Boolean))]);
}

/** Returns a function from a line and column of the script, both from 0, to a file and line of the repo. */
function locator(file, source) {
  const link = [...source.matchAll(/\/\/[#@] sourceMappingURL=(\S+)/g)].pop();
  if (link) {
    try {
      const inline = /^data:.*?;base64,(.*)/.exec(link[1]);
      const place = inline ? file : toPath(link[1], path.dirname(file));
      const payload = JSON.parse(inline ? Buffer.from(inline[1], 'base64') : readFileSync(place));
      const map = new (require('module').SourceMap)(payload);
      const base = toPath(payload.sourceRoot || '.', path.dirname(place));
      const original = (name) => (payload.sources.length === 1 && request.lines[file] ? file : toPath(name, base));
      if (!payload.sources.some((name) => request.lines[original(name)])) return null;
      return (row, column) => {
        const entry = map.findEntry(row, column);
        const isMapped = entry.generatedLine === row && entry.originalSource;
        return isMapped ? [original(entry.originalSource), entry.originalLine + 1] : null;
      };
    } catch {
      // The script may still be the file as it is.
    }
  }
  if (!request.lines[file]) return null;
  const start = source.indexOf(readFileSync(file, 'utf8').replace(/^\uFEFF?(#!.*)?/, ''));
  const wrapperLines = source.slice(0, start).split('\n').length - 1;
  return start < 0 ? null : (row) => [file, row + 1 - wrapperLines];
}

/** Takes the blocks that failed each time for ones that did not run. Coverage counts a call that throws. */
function forgetFailedTries(source, counts) {
  for (const { 0: found, index } of source.matchAll(/\}\s*catch\b/g)) {
    const caught = counts[index + found.length - 1];
    let start = index;
    for (let depth = 1; caught && depth && start > 0; ) depth += { '}': 1, '{': -1 }[source[--start]] || 0;
    if (caught && caught >= counts[start]) counts.fill(0, start + 1, index);
  }
}

/** Records each watched line on which something ran, and on which no call or member access was left out. */
function emitLines(script, source, locate) {
  const counts = new Uint32Array(source.length);
  const ranges = script.functions.flatMap((one) => one.ranges);
  ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const range of ranges) counts.fill(range.count, range.startOffset, range.endOffset);
  forgetFailedTries(source, counts);
  const [ran, missed] = [new Set(), new Set()];
  let offset = 0;
  source.split('\n').forEach((text, row) => {
    const note = (pattern, state, lines) => {
      for (const { index } of text.matchAll(pattern)) {
        const place = Boolean(counts[offset + index]) === state && locate(row, index);
        if (place && request.lines[place[0]]) lines.add(JSON.stringify(place));
      }
    };
    if (!text.startsWith('//#')) {
      note(/[\w$]+|[{[]/g, true, ran);
      note(CALL_OR_MEMBER, false, missed);
    }
    offset += text.length + 1;
  });
  const lines = [...ran].filter((place) => !missed.has(place)).map((place) => JSON.parse(place));
  emit('lines', lines, [...new Set([...ran].map((place) => JSON.parse(place)[0]))]);
}

/** Starts V8's coverage, and returns the function that records it. */
function startCoverage() {
  const session = new (require('inspector').Session)();
  const ask = (method, parameters) => {
    let answer;
    session.post(method, parameters, (error, result) => (answer = result)); // in this thread, it answers at once
    return answer;
  };
  session.connect();
  ask('Profiler.enable');
  ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  return () => {
    const scripts = ask('Profiler.takePreciseCoverage').result.filter((one) => /^(file:|\/|\w:)/.test(one.url));
    const files = scripts.map((script) => toPath(script.url));
    emitLoaded(files);
    const isOwn = (file) => file.startsWith(request.root) && !packageOf(file).name;
    if (files.some(isOwn)) ask('Debugger.enable');
    scripts.forEach((script, index) => {
      const answer = isOwn(files[index]) && ask('Debugger.getScriptSource', { scriptId: script.scriptId });
      const locate = answer && locator(files[index], answer.scriptSource);
      if (locate) emitLines(script, answer.scriptSource, locate);
    });
    session.disconnect();
  };
}

/** Calls `finish` once, however this process or thread ends. Test runners kill their workers. */
function atEnd(finish) {
  let isDone = false;
  const once = (status) => {
    if (isDone) return;
    isDone = true;
    try {
      finish();
    } catch (error) {
      emit('fault', String(error));
    }
    emit('ended', status === 0 && Boolean(process.env.NODE_TEST_CONTEXT));
  };
  process.on('exit', once);
  if (process.send && threads.isMainThread) {
    const kill = process.kill.bind(process);
    process.once('SIGTERM', () => {
      once();
      if (!process.listenerCount('SIGTERM')) kill(process.pid, 'SIGTERM');
    });
  }
  if (threads.BroadcastChannel && !threads.isMainThread) {
    const channel = new threads.BroadcastChannel(`depbump-${threads.threadId}`);
    channel.onmessage = () => {
      once();
      channel.postMessage('recorded');
    };
    channel.unref();
  }
}

/** Lets a thread record its coverage before it is terminated. */
function delayTermination() {
  const terminate = threads.Worker.prototype.terminate;
  const wait = setTimeout; // tests may replace it
  threads.Worker.prototype.terminate = async function () {
    if (this.threadId > 0) {
      const channel = new threads.BroadcastChannel(`depbump-${this.threadId}`);
      await new Promise((resolve) => {
        wait(resolve, 5000).unref();
        this.once('exit', resolve);
        channel.onmessage = resolve;
        channel.postMessage('record');
      });
      channel.close();
    }
    return terminate.call(this);
  };
}

/** Lets the threads that would end unnoticed with the process record their coverage. */
function awaitThreads() {
  const workers = [];
  process.on('worker', (worker) => workers.push(worker));
  process.on('exit', () => {
    const running = workers.filter((worker) => worker.threadId > 0);
    const channels = running.map((worker) => new threads.BroadcastChannel(`depbump-${worker.threadId}`));
    const sleeper = new Int32Array(new SharedArrayBuffer(4));
    let naps = 300;
    for (const channel of channels) channel.postMessage('record');
    for (const channel of channels) {
      while (!threads.receiveMessageOnPort(channel) && naps-- > 0) Atomics.wait(sleeper, 0, 0, 10);
    }
  });
}

/** Lets a runner's workers record their coverage, for which it would give them less than a second. */
function delayKilling() {
  const { prototype } = require('child_process').ChildProcess;
  const [kill, wait] = [prototype.kill, setTimeout];
  prototype.kill = function (signal) {
    const isWorker = this.spawnargs.some((word) => /jest-worker|tinypool|vitest/.test(word));
    if (signal !== 'SIGKILL' || !isWorker) return kill.call(this, signal);
    wait(() => kill.call(this, signal), 60000).unref();
    return true;
  };
}

/** Records the files that TypeScript reads, which are those that it checks. */
function watchCompiler() {
  const files = new Set();
  fs.readFileSync = function (file, ...rest) {
    if (typeof file === 'string' && /\.([cm]?tsx?|vue)$/.test(file)) files.add(path.resolve(file));
    return readFileSync.call(this, file, ...rest);
  };
  process.on('exit', () => {
    emitLoaded([...files]);
    if (!process.argv.includes('--noCheck')) emit('typed', [...files].filter((file) => request.lines[file]));
  });
}

function skipKnownFailures(runner) {
  const names = request.skipped.map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replace(/ [›>] /g, '[ >]+'));
  const flag = { jest: '--testNamePattern', vitest: '--testNamePattern', mocha: '--grep' }[runner];
  const isFiltered = process.argv.some((word) => /^(-t|-g|-f|--testNamePattern|--f?grep)(=|$)/.test(word));
  if (names.length && flag && !isFiltered) process.argv.push(`${flag}=^(?!\\s*(?:${names.join('|')})$)`);
}

function start() {
  request = JSON.parse(readFileSync(path.join(folder, 'node.json'), 'utf8'));
  const entry = threads.isMainThread && fs.existsSync(process.argv[1] || '') ? realpathSync(process.argv[1]) : '';
  const tool = packageOf(entry);
  if (tool.name && !process.send) {
    emit('started', tool.folder);
    if (/[\\/](bin[\\/][^\\/]+|vitest\.mjs)$/.test(entry)) skipKnownFailures(tool.name);
  }
  process.on('warning', (warning) => {
    if (/Deprecation/.test(warning.name)) emit('warning', warning.message, warning.stack);
  });
  if (/[\\/](vue-)?tsc(\.js)?$/.test(entry)) watchCompiler();
  if (request.is_watching && !NO_CODE_OF_THE_REPO.test(tool.name)) {
    atEnd(startCoverage());
    if (threads.BroadcastChannel) {
      delayTermination();
      awaitThreads();
    }
    if (tool.name) delayKilling();
  }
}

try {
  if (folder) start();
} catch {
  // The check must go on. Some processes have no inspector, such as the one that `node --test` begins with.
}
