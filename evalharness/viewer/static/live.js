// Keeps the part of a page that is marked `data-live` up to date. Pages work without this.
const PAUSE = 2000;
const live = () => document.querySelector("[data-live]");
let last = live()?.innerHTML;

// A filter offers what the list now holds, and keeps what has been chosen in it.
function follow(list, fresh) {
  const values = (select) => JSON.stringify([...select.options].map((option) => option.value));
  if (live().contains(list) || !fresh?.options) return;
  const chosen = list.value;
  if (![...fresh.options].some((option) => option.value === chosen)) {
    fresh.add(list.selectedOptions[0].cloneNode(true));
  }
  if (values(list) === values(fresh)) return;
  list.replaceChildren(...fresh.options);
  list.value = chosen;
}

async function refresh() {
  const reply = await fetch(location.href);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const old = live();
  const fresh = page.querySelector("[data-live]");
  if (fresh?.tagName !== old.tagName) return location.reload();
  for (const list of document.querySelectorAll(".controls select")) {
    follow(list, page.getElementsByName(list.name)[0]);
  }
  if (fresh.innerHTML === last) return;
  last = fresh.innerHTML;
  const ticked = [...old.querySelectorAll("input:checked")].map((box) => box.id);
  const focused = document.activeElement;
  const links = () => [...fresh.querySelectorAll("a")];
  old.replaceWith(fresh);
  for (const box of fresh.querySelectorAll("input")) box.checked = ticked.includes(box.id);
  if (focused.isConnected) return;
  const again = document.getElementById(focused.id) ?? links().find((a) => a.href === focused.href);
  again?.focus({ preventScroll: true });
}

async function watch() {
  // If the server has stopped, the page stays as it is.
  if (!document.hidden) await refresh().catch(() => {});
  setTimeout(watch, PAUSE);
}

if (live()) setTimeout(watch, PAUSE);
