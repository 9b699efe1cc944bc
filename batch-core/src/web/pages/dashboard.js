// Keeps a page up to date by fetching it again, and asks before a form that cannot be undone.
"use strict";

/** @typedef {HTMLAnchorElement | HTMLButtonElement} Control */

addEventListener("submit", (event) => {
  const question = event.target instanceof HTMLElement && event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

/** @type {(page: Document) => Element[]} */
const regions = (page) => [...page.querySelectorAll("[data-region]")];
const served = new Map(regions(document).map((region) => [region.id, region.innerHTML]));
/** @type {(page: Document) => number} */
const period = (page) => 1000 * Number(page.querySelector("main")?.dataset.refresh ?? 0);

/**
 * What is being selected stays; the focus and the sideways scroll carry over.
 * @type {(region: Element, html: string) => void}
 */
function swap(region, html) {
  const selection = getSelection();
  if (selection && !selection.isCollapsed && selection.containsNode(region, true)) return;
  const controls = () => /** @type {Control[]} */ ([...region.querySelectorAll("a, button")]);
  /** @type {(control: Control) => string | undefined} */
  const target = (control) => ("href" in control ? control.href : control.form?.action);
  const focused = controls().find((control) => control === document.activeElement);
  const [wanted, scrolled] = [focused && target(focused), region.querySelector(".scroll")?.scrollLeft];
  region.innerHTML = html;
  served.set(region.id, html);
  region.querySelector(".scroll")?.scrollTo(scrolled ?? 0, 0);
  if (wanted) controls().find((control) => target(control) === wanted)?.focus({ preventScroll: true });
}

/** @type {() => Promise<number>} */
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

/** @type {(wait: number) => Promise<void>} */
async function keepFresh(wait) {
  while (wait > 0) {
    await new Promise((wake) => setTimeout(wake, wait));
    if (document.hidden) continue;
    const next = await refresh().catch(() => undefined);
    document.getElementById("stale")?.toggleAttribute("hidden", next !== undefined);
    wait = next ?? wait;
  }
}

keepFresh(period(document));
