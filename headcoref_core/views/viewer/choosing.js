"use strict";
// `current` is the mark that steps start from. An entity is a section and a cluster number.
let current = null, chosen = null, lit = [], litEntity = null, errorKind = null, hint = "", scrolling = 0, arriving = [];

const all = (root, selector) => [...root.querySelectorAll(selector)];
const byId = id => document.getElementById(id);
const marksOf = ({section, number}) => all(section, `[data-cluster="${number}"]:not(.continued)`);
const rowOf = ({section, number}) => section.querySelector(`[data-entity="${number}"]`);
const follows = (one, other) => Boolean(other.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING);
const viewTop = () => document.querySelector("header").getBoundingClientRect().bottom;
const viewBottom = () => document.querySelector("footer").getBoundingClientRect().top;

function entityAt(element) {
  const owner = element?.closest?.("[data-cluster], [data-entity], [data-character]");
  if (!owner) return null;
  const {cluster, entity, character} = owner.dataset, section = owner.closest("section");
  return {section: character ? section.nextElementSibling : section, number: cluster ?? entity ?? character};
}

function light(entity) {
  if (entity?.section === litEntity?.section && entity?.number === litEntity?.number) return;
  for (const element of lit) element.classList.remove("lit");
  litEntity = entity;
  lit = entity ? [rowOf(entity), ...all(entity.section, `[data-cluster="${entity.number}"]`)] : [];
  if (entity && byId("cast")) {
    lit.push(...all(byId("cast"), `[data-character="${entity.number}"], [data-ends~="${entity.number}"]`));
  }
  for (const element of lit) element.classList.add("lit");
}

// Parts get their true height only once they are near the screen, so scroll again until the element holds still.
function keepScrolling(element, scroll) {
  const run = ++scrolling;
  arriving = [element, run];
  let still = 0, frames = 0, last = null;
  (function again() {
    if (run !== scrolling) return;
    scroll();
    const top = element.getBoundingClientRect().top;
    [still, last] = [top === last ? still + 1 : 0, top];
    if (still < 4 && ++frames < 60) requestAnimationFrame(again);
    else arriving = [];
  })();
}

const bringIntoView = (element, block) => keepScrolling(element, () => element.scrollIntoView({block}));

function isInView(element) {
  if (arriving[0] === element && arriving[1] === scrolling) return true;
  if (!element.checkVisibility({contentVisibilityAuto: true})) return false;
  const {top, bottom} = element.getBoundingClientRect();
  return bottom > viewTop() && top < viewBottom();
}

function showRow(row) {
  const list = row.closest("aside"), above = row.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (above < 0 || above + row.offsetHeight > list.clientHeight) list.scrollTop += above - list.clientHeight / 3;
}

function choose(mark, among, scroll) {
  for (const element of all(document, ".current, .meant")) element.classList.remove("current", "meant");
  current = mark;
  chosen = mark?.dataset.cluster ? entityAt(mark) : null;
  light(chosen);
  byId("status").textContent = mark ? `${among.indexOf(mark) + 1} of ${among.length}: ${mark.title}` : hint;
  if (!mark) return;
  mark.classList.add("current");
  if (mark.matches("[data-error], .stray")) {
    const meant = all(mark.closest("section"), `[data-gold="${mark.dataset.gold}"]`);
    for (const element of meant) element.classList.add("meant");
  }
  if (chosen) showRow(rowOf(chosen));
  if (scroll) bringIntoView(mark, "center");
}

// The first of some elements, in the page's order, that reaches below the header.
function firstInView(elements) {
  const top = viewTop() + 2;
  return elements.find(element => element.getBoundingClientRect().bottom > top) ?? elements.at(-1);
}

const sectionInView = () => (current && isInView(current) && current.closest("section"))
  || firstInView(all(document, "section.document"));

// Going forward, the first mark from the top of the screen. Going back, the last one above its bottom.
function nearestToView(marks, direction) {
  const edge = direction > 0 ? viewTop() : viewBottom();
  const reaching = elements => elements.find(element => element.getBoundingClientRect().bottom > edge);
  const section = reaching(all(document, "section.document"));
  const part = section && (reaching(all(section, ".part")) ?? section.querySelector("aside"));
  const isBelow = mark => part?.contains(mark) ? mark.getBoundingClientRect().bottom > edge : part && follows(mark, part);
  const at = marks.findIndex(isBelow);
  return direction > 0 ? marks[Math.max(at, 0)] : marks.at(Math.max(at, 0) - 1);
}

function step(marks, direction) {
  if (!marks.length) return;
  let next;
  if (!current || !isInView(current)) next = nearestToView(marks, direction);
  else if (direction > 0) next = marks.find(mark => follows(mark, current)) ?? marks[0];
  else next = marks.findLast(mark => follows(current, mark)) ?? marks.at(-1);
  choose(next, marks, true);
}

function chooseEntity(entity) {
  const marks = marksOf(entity);
  if (marks.includes(current)) step(marks, 1);
  else choose(marks[0], marks, true);
}

function stepEntity(direction) {
  const rows = all(document, "[data-entity]:not([hidden])"), section = sectionInView();
  if (!rows.length) return;
  let at = rows.findIndex(row => follows(row, section));
  if (chosen?.section === section && !rowOf(chosen).hidden) at = rows.indexOf(rowOf(chosen)) + direction;
  else if (direction < 0) at = rows.findLastIndex(row => section.contains(row) || follows(section, row));
  else at = Math.max(at, 0);
  chooseEntity(entityAt(rows.at(at % rows.length)));
}

function stepMention(direction) {
  const isHere = chosen?.section === sectionInView();
  step(isHere ? marksOf(chosen) : all(document, "[data-cluster]:not(.continued)"), direction);
}

function setErrorKind(kind) {
  errorKind = kind;
  for (const button of all(document, "[data-show-error]")) button.ariaPressed = button.dataset.showError === kind;
}

const errorsOf = kind => all(document, `[data-error${kind ? `="${kind}"` : ""}]:not(.continued)`);

function chooseClicked(mark) {
  const {cluster, error} = mark.dataset;
  const marks = cluster ? marksOf(entityAt(mark)) : errorsOf(error);
  setErrorKind(cluster ? null : error);
  choose(marks.findLast(other => other === mark || follows(mark, other)), marks, false);
}
