"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function filter() {
  const verdicts = all(".chip[aria-pressed=true]").map((chip) => chip.value);
  const words = document.querySelector("nav input").value.toLowerCase().split(/\s+/);
  const upgrades = all(".upgrade");
  for (const upgrade of upgrades) {
    const text = upgrade.textContent.toLowerCase();
    const wanted = !verdicts.length || verdicts.includes(upgrade.dataset.verdict);
    upgrade.hidden = !wanted || !words.every((word) => text.includes(word));
  }
  for (const row of all(".distance")) row.hidden = document.getElementById(row.hash.slice(1)).hidden;
  for (const part of all(".filtered")) part.hidden = !part.querySelector(".item:not([hidden])");
  const shown = upgrades.filter((upgrade) => !upgrade.hidden).length;
  document.querySelector("output").value = shown < upgrades.length ? `${shown} of ${upgrades.length} shown` : "";
}

async function copy(button) {
  const commands = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(commands.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain http has no clipboard.
    getSelection().selectAllChildren(commands);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const control of all("nav, .commands button")) control.hidden = false;
document.querySelector("nav input")?.addEventListener("input", filter);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".chip")) {
    target.setAttribute("aria-pressed", target.getAttribute("aria-pressed") !== "true");
    filter();
  } else if (target.matches(".commands button")) {
    copy(target);
  } else if (target.closest(".distance")) {
    document.querySelector(`${target.closest(".distance").hash}.safe > details:only-child`)?.setAttribute("open", "");
  }
});
