"use strict";
// `current` is the mention that the keys step from. An entity is a section and a cluster number.
let current = null, chosen = null, lit = [], litEntity = null;

const all = (root, selector) => [...root.querySelectorAll(selector)];
const mentionsOf = ({section, number}) => all(section, `[data-cluster="${number}"]:not(.continued)`);
const rowOf = ({section, number}) => section.querySelector(`[data-entity="${number}"]`);

function entityAt(element) {
  const owner = element?.closest?.("[data-cluster], [data-entity]");
  return owner ? {section: owner.closest("section"), number: owner.dataset.cluster ?? owner.dataset.entity} : null;
}

function light(entity) {
  if (entity?.section === litEntity?.section && entity?.number === litEntity?.number) return;
  for (const element of lit) element.classList.remove("lit");
  litEntity = entity;
  lit = entity ? [rowOf(entity), ...all(entity.section, `[data-cluster="${entity.number}"]`)] : [];
  for (const element of lit) element.classList.add("lit");
}

function choose(mention, among, scroll) {
  current?.classList.remove("current");
  current = mention;
  chosen = mention?.dataset.cluster ? entityAt(mention) : null;
  light(chosen);
  const status = document.getElementById("status");
  status.textContent = mention ? `${among.indexOf(mention) + 1} of ${among.length}: ${mention.title}` : "";
  mention?.classList.add("current");
  if (chosen) {
    const row = rowOf(chosen), list = row.closest("aside");
    const above = row.getBoundingClientRect().top - list.getBoundingClientRect().top;
    if (above < 0 || above + row.offsetHeight > list.clientHeight) list.scrollTop += above - list.clientHeight / 3;
  }
  if (scroll) mention?.scrollIntoView({block: "center"});
}

function step(mentions, direction) {
  if (!mentions.length) return;
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const ordered = direction > 0 ? mentions : mentions.toReversed();
  let next = mentions.at((mentions.indexOf(current) + direction) % mentions.length);
  if (!mentions.includes(current)) {
    next = (current && ordered.find(mention => current.compareDocumentPosition(mention) & side)) || ordered[0];
  }
  choose(next, mentions, true);
}

function chooseRow(row) {
  const mentions = mentionsOf(entityAt(row));
  if (mentions.includes(current)) step(mentions, 1);
  else choose(mentions[0], mentions, true);
}

function stepEntity(direction) {
  const rows = all(document, "[data-entity]");
  const at = chosen ? rows.indexOf(rowOf(chosen)) + direction : Math.min(direction, 0);
  if (rows.length) chooseRow(rows.at(at % rows.length));
}

const stepMention = direction =>
  step(chosen ? mentionsOf(chosen) : all(document, "[data-cluster]:not(.continued)"), direction);

// Keys go by their place on the keyboard, so that they work while a Korean layout is on.
const KEYS = {
  ArrowRight: () => stepMention(1),
  ArrowLeft: () => stepMention(-1),
  BracketRight: () => stepEntity(1),
  BracketLeft: () => stepEntity(-1),
  KeyE: event => step(all(document, "[data-error]:not(.continued)"), event.shiftKey ? -1 : 1),
  Escape: () => choose(null),
};

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.code)) return;
  event.preventDefault();
  KEYS[event.code](event);
});
// Not `mouseover`, which also fires when the keys scroll the text under a still pointer.
addEventListener("mousemove", event => light(entityAt(event.target) ?? chosen));
addEventListener("focusin", event => light(entityAt(event.target) ?? chosen));
addEventListener("click", ({target}) => {
  const error = target.closest("[data-show-error]")?.dataset.showError;
  const row = target.closest("[data-entity]"), mention = target.closest("[data-cluster]");
  if (error) step(all(target.closest("section"), `[data-error="${error}"]:not(.continued)`), 1);
  else if (row && !target.closest("summary")) chooseRow(row);
  else if (mention) {
    const mentions = mentionsOf(entityAt(mention));
    const begun = other => other === mention || mention.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_PRECEDING;
    choose(mentions.findLast(begun), mentions, false);
  }
});
