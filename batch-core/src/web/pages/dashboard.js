// Keeps a page up to date by fetching it again, and asks before a form that cannot be undone.
"use strict";

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const regions = (page) => [...page.querySelectorAll("[data-region]")];
const served = new Map(regions(document).map((region) => [region.id, region.innerHTML]));
const period = (page) => 1000 * (page.querySelector("main")?.dataset.refresh ?? 0);

// What is being selected stays; the focus and the sideways scroll carry over.
function swap(region, html) {
  const selection = getSelection();
  if (!selection.isCollapsed && selection.containsNode(region, true)) return;
  const controls = () => [...region.querySelectorAll("a, button")];
  const target = (control) => control.href ?? control.form?.action;
  const focused = controls().find((control) => control === document.activeElement);
  const [wanted, scrolled] = [focused && target(focused), region.querySelector(".scroll")?.scrollLeft];
  region.innerHTML = html;
  served.set(region.id, html);
  region.querySelector(".scroll")?.scrollTo(scrolled ?? 0, 0);
  if (wanted) controls().find((control) => target(control) === wanted)?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  for (const { id, innerHTML } of regions(page)) {
    const region = document.getElementById(id);
    if (region && served.get(id) !== innerHTML) swap(region, innerHTML);
  }
  return period(page);
}

async function keepFresh(wait) {
  while (wait > 0) {
    await new Promise((wake) => setTimeout(wake, wait));
    if (document.hidden) continue;
    const next = await refresh().catch(() => undefined);
    document.getElementById("stale").hidden = next !== undefined;
    wait = next ?? wait;
  }
}

keepFresh(period(document));
