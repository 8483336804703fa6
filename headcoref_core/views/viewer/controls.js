// Keys go by their place on the keyboard, so that they work while a Korean layout is on.
const KEYS = {
  ArrowRight: () => stepMention(1),
  ArrowLeft: () => stepMention(-1),
  BracketRight: () => stepEntity(1),
  BracketLeft: () => stepEntity(-1),
  KeyE: event => step(errorsOf(errorKind), event.shiftKey ? -1 : 1),
  KeyJ: () => stepPlace(1),
  KeyK: () => stepPlace(-1),
  KeyC: () => togglePanel("contents"),
  Slash: event => event.shiftKey ? togglePanel("help") : byId("search").select(),
  Escape: () => {
    byId("search").value = "";
    byId("search").blur();
    search();
    showPanel(null);
    setErrorKind(null);
    choose(null);
  },
};
const stepByTouch = direction => errorKind ? step(errorsOf(errorKind), direction) : stepMention(direction);
const BUTTONS = {
  "show-contents": () => togglePanel("contents"),
  "show-list": () => togglePanel("list"),
  "show-help": () => togglePanel("help"),
  previous: () => stepByTouch(-1),
  next: () => stepByTouch(1),
  back: goBack,
};

function chooseInCast(target) {
  const marks = marksOf(entityAt(target)), mentions = marks.filter(mark => mark.matches(".mention"));
  choose(mentions[target.closest("[data-first]")?.dataset.first ?? 0], marks, true);
}

addEventListener("DOMContentLoaded", () => {
  hint = byId("status").textContent;
  buildContents();
  countErrors();
  byId("search").addEventListener("input", search);
  const header = document.querySelector("header");
  const measure = () => document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`);
  measure();
  new ResizeObserver(measure).observe(header);
  goTo(location.hash.slice(1));
});
addEventListener("hashchange", () => goTo(location.hash.slice(1)));
addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === byId("search") && event.code !== "Escape") {
    if (event.key === "Enter") chooseFound();
  } else if (Object.hasOwn(KEYS, event.code)) {
    event.preventDefault();
    KEYS[event.code](event);
  } else scrolling++;
});
// The reader's own scrolling wins over ours.
for (const name of ["wheel", "touchmove"]) addEventListener(name, () => scrolling++, {passive: true});
// Not `mouseover`, which also fires when the keys scroll the text under a still pointer.
addEventListener("mousemove", event => light(entityAt(event.target) ?? chosen));
addEventListener("focusin", event => light(entityAt(event.target) ?? chosen));
addEventListener("click", event => {
  const {target} = event, within = selector => target.closest(selector);
  if (Object.hasOwn(BUTTONS, target.id)) BUTTONS[target.id]();
  else if (within("a")) {
    event.preventDefault();
    jumpTo(() => openAddress(within("a").getAttribute("href").slice(1)));
  } else if (within("[data-show-error]")) {
    setErrorKind(within("[data-show-error]").dataset.showError);
    step(errorsOf(errorKind), 1);
  } else if (within("summary, header")) return;
  else if (within("[data-character]")) jumpTo(() => chooseInCast(target));
  else if (within("[data-entity]")) jumpTo(() => chooseEntity(entityAt(target)));
  else if (!within("aside")) {
    showPanel(null);
    if (within("[data-cluster], [data-error]")) chooseClicked(within("[data-cluster], [data-error]"));
  }
});
// The browser would put a line break between the parts, which are blocks.
addEventListener("copy", event => {
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  const around = range?.commonAncestorContainer;
  if (!(around instanceof Element && around.closest(".text"))) return;
  event.clipboardData.setData("text/plain", range.toString());
  event.preventDefault();
});
