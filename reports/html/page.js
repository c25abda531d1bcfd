"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.querySelector("nav input");

// Searching and filtering. The state lives in the history, so Back and reload bring back box and list together.

const normalised = (text) => text.toLowerCase().replace(/[-_.]+/g, "-");

function startsAWord(word, text) {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (!/^[a-z0-9]{2}$/.test(text.slice(at - 1, at + 1))) return true;
  }
  return false;
}

/** Returns the terms that explain a match (none if the name does), or null if the upgrade does not match. */
function match(upgrade, words) {
  const reasons = new Set();
  for (const word of words) {
    if (normalised(upgrade.dataset.name).includes(word)) continue;
    const term = upgrade.dataset.terms.split("\n").find((one) => startsAWord(word, normalised(one)));
    if (!term) return null;
    reasons.add(term);
  }
  return [...reasons];
}

function show({ query = "", statuses = [] }) {
  search.value = query;
  for (const chip of all(".chip")) chip.setAttribute("aria-pressed", statuses.includes(chip.value));
  const words = normalised(query).split(/\s+/).filter(Boolean);
  const isFiltered = words.length > 0 || statuses.length > 0;
  const upgrades = all(".upgrade");
  for (const upgrade of upgrades) {
    const reasons = match(upgrade, words);
    upgrade.hidden = !reasons || (statuses.length > 0 && !statuses.includes(upgrade.dataset.status));
    upgrade.querySelector(".match").textContent = reasons?.length ? `Matches ${reasons.join(", ")}` : "";
  }
  for (const part of all(".pointer, .unfiltered")) part.hidden = isFiltered;
  for (const group of all(".group")) {
    group.hidden = isFiltered && !group.querySelector(".upgrade:not([hidden])");
    if (isFiltered && group.matches("details")) group.open = true;
  }
  const shown = upgrades.filter((upgrade) => !upgrade.hidden).length;
  document.querySelector("output").value = shown ? `${shown} of ${upgrades.length} shown.` : "No upgrade matches.";
  document.querySelector(".result").hidden = !isFiltered;
}

function change(state) {
  history.replaceState({ ...history.state, ...state }, "");
  show(history.state);
}

function toggle(status) {
  const before = history.state?.statuses ?? [];
  change({ statuses: before.includes(status) ? before.filter((one) => one !== status) : [...before, status] });
}

// Release notes. They can run to thousands of entries, so each package's are written out when first opened.

function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), className && { className });
  made.append(...children);
  return made;
}

function prose(text) {
  const plain = text.replace(/!?\[([^[\]]*)\]\([^()\s]+\)|\*\*|:[a-z:]{1,20}:(?=`)/g, (_, label) => label ?? "");
  return plain.split(/(```[^]*?```|``[^`]+``|`[^`]+`)/).map((piece, at) => {
    if (at % 2 === 0) return piece;
    const isBlock = piece.startsWith("```") && piece.includes("\n");
    return isBlock ? element("pre", "", piece.replace(/^.*\n|\s*```$/g, "")) : element("code", "", piece.replace(/`/g, ""));
  });
}

function entry([kind, , text, source, url]) {
  const credit = url ? Object.assign(element("a", "", "source"), { href: url, rel: "noreferrer" }) : source;
  const made = element("li", kind, element("span", "label", kind), ...prose(text), " ", element("span", "quiet", credit));
  made.dataset.source = source;
  return made;
}

function writeNotes(notes) {
  const place = notes.querySelector(".releases");
  if (place.firstChild) return;
  const releases = JSON.parse(notes.querySelector("script").textContent);
  for (const [title, isWeighty] of [["Breaking changes, security and deprecations", true], ["Features, fixes and the rest", false]]) {
    const folds = releases.flatMap(({ version, entries }) => {
      const chosen = entries.filter((one) => one[1] === isWeighty);
      const list = element("ul", "");
      for (const one of chosen) list.append(entry(one));
      const fold = element("details", "release", element("summary", "", `${version} (${chosen.length})`), list);
      fold.open = isWeighty;
      return chosen.length ? [fold] : [];
    });
    if (folds.length) place.append(element("h5", "", title), ...folds);
  }
}

/** Unfolds what a link within the page leads to: an upgrade, or the entry of its notes that has this source. */
function reveal(hash, source) {
  let target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) change({ query: "", statuses: [] });
  if (target.matches(".notes")) writeNotes(target);
  for (const marked of all(".marked")) marked.classList.remove("marked");
  const cited = source && all("li", target).find((one) => one.dataset.source === source);
  if (cited) (target = cited).classList.add("marked");
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView({ block: cited ? "center" : "start" });
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain http has no clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const control of all("nav, .copy")) control.hidden = false;
document.addEventListener("toggle", ({ target }) => target.matches(".notes") && writeNotes(target), true);
document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a[href^='#']");
  if (link) {
    event.preventDefault();
    history.pushState(history.state, "", link.hash);
    reveal(link.hash, link.dataset.source);
  } else if (target.matches(".chip")) toggle(target.value);
  else if (target.matches(".clear")) change({ query: "", statuses: [] });
  else if (target.matches(".copy")) copy(target);
});
if (search) {
  search.addEventListener("input", () => change({ query: search.value }));
  for (const event of ["pageshow", "popstate"]) addEventListener(event, () => show(history.state ?? {}));
  addEventListener("hashchange", () => reveal(location.hash));
  show(history.state ?? {});
  reveal(location.hash);
}
