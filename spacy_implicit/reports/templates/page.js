"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const details = document.getElementById("details");
const form = document.querySelector("form");
const marks = [...document.querySelectorAll("[data-relation]")];
const percent = (p) => `${Math.round(100 * p)}%`;
let described = null;

// Users' text only ever goes in as textContent.
function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function addTable(header, rows) {
  const table = add(details, "table");
  [header, ...rows].forEach((cells, i) => {
    const row = add(table, "tr");
    cells.forEach((cell) => add(row, i ? "td" : "th", cell));
  });
}

function hide() {
  details.hidden = true;
  described?.removeAttribute("aria-describedby");
  described = null;
}

function show(mark) {
  const relation = data.relations[mark.dataset.relation];
  const [one, two] = relation.args.map((i) => data.sentences[i]);
  hide();
  details.replaceChildren();
  add(details, "strong", relation.title);
  add(details, "div", `Score ${percent(relation.score)}, sense score ${percent(relation.senseScore)}`);
  const shares = (rows) => rows.map(([name, p]) => [name, percent(p)]);
  addTable(["Class, if a sense holds", ""], shares(relation.classes));
  addTable(["Likeliest senses", ""], shares(relation.senses));
  addTable(
    ["", "First sentence", "Second sentence"],
    Object.keys(one).map((name) => [name, one[name] || "none", two[name] || "none"]),
  );
  details.hidden = false;
  described = mark;
  mark.setAttribute("aria-describedby", "details");
  place();
}

function place() {
  if (!described) return;
  const box = described.getBoundingClientRect();
  const height = details.offsetHeight;
  const below = box.bottom + height + 8 < innerHeight || box.top < height + 10;
  details.style.top = `${below ? box.bottom + 6 : box.top - height - 6}px`;
  details.style.left = `${Math.max(4, Math.min(box.left, innerWidth - details.offsetWidth - 20))}px`;
}

function filter() {
  const senses = new Set(new FormData(form).getAll("sense"));
  const least = document.getElementById("confidence").value;
  let shown = 0;
  for (const mark of marks) {
    const relation = data.relations[mark.dataset.relation];
    const on = senses.has(relation.filter) && relation.senseScore >= least / 100;
    mark.classList.toggle("off", !on);
    mark.tabIndex = on ? 0 : -1;
    shown += on;
  }
  document.getElementById("least").value = least;
  document.getElementById("shown").textContent = `Showing ${shown} of ${marks.length} relations.`;
}

for (const type of ["mouseover", "focusin"]) {
  addEventListener(type, ({ target }) => {
    if (target.dataset?.relation) show(target);
    else if (described !== document.activeElement) hide();
  });
}
addEventListener("keydown", ({ key }) => key === "Escape" && hide());
addEventListener("scroll", place);
addEventListener("click", ({ target }) => document.getElementById(target.dataset?.to)?.scrollIntoView());
form.addEventListener("input", ({ target }) => {
  if (target.matches(".all")) {
    for (const box of target.closest("fieldset").elements) box.checked = target.checked;
  }
  filter();
});
filter();
