// The contents, the search and the panels. The page is written a document at a time, so these are built on loading.
const visited = [];
const isNarrow = () => matchMedia("(max-width: 44em)").matches;
const titleOf = place => place.dataset.label ?? place.querySelector(".title").textContent;
const folded = text => text.normalize("NFC").toLowerCase();

function link(address, text) {
  return Object.assign(document.createElement("a"), {href: `#${address}`, textContent: text});
}

function buildContents() {
  const places = all(document, ".place"), documents = all(document, ".document h1");
  documents.forEach((place, at) => {
    place.id = `doc-${at + 1}`;
    if (documents.length > 1) place.prepend(link(place.id, `${at + 1} of ${documents.length}`));
  });
  all(document, "h2.place").forEach((place, at) => { place.id = `chapter-${at + 1}`; });
  for (const place of places) {
    const entry = link(place.id || "cast", titleOf(place));
    if (place.matches(".document h1") && documents.length > 1) {
      entry.prepend(Object.assign(document.createElement("b"), {textContent: place.id.slice(4)}));
      const start = place.nextElementSibling.firstElementChild?.textContent.slice(0, 60);
      entry.append(Object.assign(document.createElement("small"), {textContent: start}));
    }
    byId("contents").append(entry);
  }
  byId("show-contents").hidden = places.length < 2;
}

function countErrors() {
  for (const button of all(document, "[data-show-error]")) {
    const count = button.querySelector("b").textContent = errorsOf(button.dataset.showError).length;
    button.disabled = !count;
  }
  for (const element of all(document, ".labelled")) element.hidden = !document.querySelector("[data-error]");
}

// At most one of "contents", "help" and "list" is open. The list is a panel only on a narrow screen.
function showPanel(name) {
  for (const other of ["contents", "help", "list"]) byId(`show-${other}`).ariaExpanded = other === name;
  for (const other of ["contents", "help"]) byId(other).hidden = other !== name;
  const section = name === "list" ? sectionInView() : null;
  document.querySelector("section.open")?.classList.remove("open");
  section?.classList.add("open");
  if (name !== "contents") return;
  const entries = all(byId("contents"), "a"), entry = entries[placeInView()];
  for (const other of entries) other.ariaCurrent = other === entry ? "location" : null;
  byId("contents").scrollTop = entry.offsetTop - byId("contents").clientHeight / 2;
  if (document.activeElement !== byId("search")) entry.focus({preventScroll: true});
}

const togglePanel = name => showPanel(byId(`show-${name}`).ariaExpanded === "true" ? null : name);

// At the page's end no further document can reach the top, so the one in the address counts while it is in view.
function placeInView() {
  const places = all(document, ".place"), named = places.findIndex(place => `#${place.id}` === location.hash);
  if (named >= 0 && isInView(places[named])) return named;
  const top = viewTop() + 40, section = firstInView(all(document, "section"));
  const own = all(section, ".place");
  return places.indexOf(own.findLast(place => place.getBoundingClientRect().top < top) ?? own[0]);
}

function goTo(address) {
  if (!byId(address)) return;
  showPanel(null);
  bringIntoView(byId(address), "start");
}

function openAddress(address) {
  // A notebook's frame has no address of its own, and following a link there would leave the page.
  if (location.protocol !== "about:") location.hash = address;
  goTo(address);
}

function stepPlace(direction) {
  const entry = all(byId("contents"), "a")[placeInView() + direction];
  if (entry) openAddress(entry.getAttribute("href").slice(1));
}

// For the back button: a part and its place on the screen, since the page's own height changes.
function rememberView() {
  const section = firstInView(all(document, "section"));
  const anchor = firstInView(all(section, ".part")) ?? section;
  visited.push([anchor, anchor.getBoundingClientRect().top]);
  byId("back").hidden = false;
}

function goBack() {
  const [anchor, top] = visited.pop();
  byId("back").hidden = !visited.length;
  showPanel(null);
  keepScrolling(anchor, () => scrollBy(0, anchor.getBoundingClientRect().top - top));
}

function search() {
  const wanted = folded(byId("search").value.trim());
  const has = (root, selector) => all(root, selector).some(e => folded(e.firstChild?.textContent ?? "").includes(wanted));
  for (const row of all(document, "[data-entity], li[data-character]")) {
    row.hidden = Boolean(wanted) && !has(row, '.name, .aliases span, .faint[lang="ko"]');
  }
  for (const group of all(document, ".group, .cast details")) {
    group.hidden = !group.querySelector("li:not([hidden])");
    group.open ||= Boolean(wanted);
  }
  const entries = all(byId("contents"), "a");
  all(document, ".place").forEach((place, at) => {
    const hasEntity = place.matches("h1") && place.closest("section").querySelector("li:not([hidden])");
    entries[at].hidden = Boolean(wanted) && !hasEntity && !folded(titleOf(place)).includes(wanted);
  });
  const count = all(document, "[data-entity]:not([hidden])").length;
  byId("status").textContent = wanted ? `${count} ${count === 1 ? "entity" : "entities"} found` : hint;
  if (all(document, "section.document").length > 1) showPanel(wanted ? "contents" : null);
  else if (isNarrow()) showPanel("list");
}

function chooseFound() {
  const rows = all(document, "[data-entity]:not([hidden])"), section = sectionInView();
  const row = rows.find(other => follows(other, section)) ?? rows[0];
  const entry = byId("contents").querySelector("a:not([hidden])");
  byId("search").blur();
  if (row) jumpTo(() => chooseEntity(entityAt(row)));
  else entry?.click();
}

function jumpTo(go) {
  rememberView();
  showPanel(null);
  setErrorKind(null);
  go();
}
