// Turns a click in the copy of a page into a selector. The copy is sandboxed and runs nothing: all happens out here.

const frame = document.querySelector("iframe.copy");
const field = document.querySelector("input[name=select]");
const wider = document.querySelector("#wider");
const apply = document.querySelector("#apply-pick");

// Adopted rather than linked, so that the copy makes no request at all.
const LOOK = `
  body { margin: 1rem; color: #1a2423; font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; cursor: pointer; }
  h1 { font-size: 1.5em; }
  a { color: #0f6b6b; }
  table { border-collapse: collapse; }
  td, th { padding: 0.2em 0.6em; border: 1px solid #dde2df; }
  [data-selector]:hover:not(:has([data-selector]:hover)), :focus-visible { outline: 2px dashed #0f6b6b; }
  .picked { outline: 2px solid #0f6b6b; background: #dff1ee; }`;

let picked = null;

function pick(element) {
  if (!element) return;
  picked?.classList.remove("picked");
  picked = element;
  picked.classList.add("picked");
  field.value = picked.dataset.selector;
  wider.disabled = !around(picked);
  apply.disabled = false;
}

function around(element) {
  return element.parentElement.closest("[data-selector]");
}

function hasOwnText(element) {
  return [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
}

// One tab stop for the whole copy; the arrow keys move within it.
function listenToKeys(copy, stops) {
  stops.forEach((element, at) => (element.tabIndex = at ? -1 : 0));
  copy.addEventListener("keydown", (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by) stops[stops.indexOf(copy.activeElement) + by]?.focus();
    else if (event.key === "Enter") pick(event.target.closest("[data-selector]"));
    else return;
    event.preventDefault();
  });
}

function prepare() {
  const copy = frame.contentDocument;
  if (copy.URL !== "about:srcdoc" || copy.readyState !== "complete" || "ready" in frame.dataset) return;
  const sheet = new frame.contentWindow.CSSStyleSheet();
  sheet.replaceSync(LOOK);
  copy.adoptedStyleSheets = [sheet];
  const elements = [...copy.querySelectorAll("[data-selector]")];
  copy.addEventListener("click", (event) => pick(event.target.closest("[data-selector]")));
  listenToKeys(copy, elements.filter(hasOwnText));
  pick(elements.find((element) => element.dataset.selector === field.value));
  frame.dataset.ready = "";
}

wider.addEventListener("click", () => pick(around(picked)));
frame.addEventListener("load", prepare);
prepare();
