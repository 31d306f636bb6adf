"use strict";
// The page is complete without this script. It adds sorting, search, and labels that fit their boxes.

const format = new Intl.NumberFormat("en");
const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

function enhanceTable(card) {
  const body = card.querySelector("tbody");
  const headings = [...card.querySelector("thead tr:last-child").cells];
  const search = card.querySelector("input");
  const status = card.querySelector(".status");
  const showAll = status.querySelector("button");
  const rows = [...body.rows].map((element) => ({
    element,
    text: [...element.querySelectorAll(".name, .text, .pill")].map((cell) => `${cell.textContent} ${cell.title}`).join(" ").toLowerCase(),
  }));
  let limit = Number(card.dataset.rows);

  function show() {
    const words = search ? search.value.toLowerCase().split(/\s+/).filter(Boolean) : [];
    let matches = 0;
    for (const row of rows) {
      row.element.hidden = !words.every((word) => row.text.includes(word));
      matches += row.element.hidden ? 0 : 1;
      // Rows past the limit are only folded, so that they still print.
      row.element.classList.toggle("folded", matches > limit);
    }
    const total = format.format(rows.length);
    status.firstChild.textContent = words.length ? `${format.format(matches)} of ${total} match.` : `${Math.min(limit, rows.length)} of ${total} are shown.`;
    showAll.hidden = matches <= limit;
    status.hidden = showAll.hidden && !words.length;
  }

  // Figures sort the largest first, and names from A. What is unknown stays last either way.
  function sortBy(column) {
    const heading = headings[column];
    const isText = heading.matches(".name, .text");
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : isText;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    for (const row of rows) {
      const cell = row.element.cells[column];
      row.key = isText ? cell.textContent : cell.dataset.value;
    }
    const compare = isText ? collator.compare : (a, b) => a - b;
    rows.sort((a, b) => (a.key === "" || b.key === "" ? (a.key === "") - (b.key === "") : compare(a.key, b.key) * (ascending ? 1 : -1)));
    body.replaceChildren(...rows.map((row) => row.element));
    show();
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(column));
    heading.append(button);
  });
  showAll.addEventListener("click", () => {
    limit = Infinity;
    show();
    card.querySelector(".scroll").focus({ preventScroll: true }); // The button is gone, and focus must not fall to the top.
  });
  if (search) {
    search.parentElement.hidden = false;
    search.addEventListener("input", show);
    document.addEventListener("keydown", (event) => {
      if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
        event.preventDefault();
        search.focus();
      }
    });
  }
  show();
}

// SVG cannot shorten text by itself. All is measured before anything is changed, so that the page is laid out only once.
const ruler = document.createElement("canvas").getContext("2d");
function fitLabels() {
  const labels = [...document.querySelectorAll(".box text")].map((text) => {
    const style = getComputedStyle(text);
    text.dataset.name ??= text.textContent;
    ruler.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    const room = text.previousElementSibling.getBoundingClientRect().width - 8;
    const fits = (label) => ruler.measureText(label).width <= room;
    const letters = [...text.dataset.name];
    let label = text.dataset.name;
    while (label && !fits(label)) {
      letters.pop();
      label = letters.length < 5 ? "" : letters.join("").trimEnd() + "…";
    }
    return [text, label];
  });
  for (const [text, label] of labels) text.textContent = label;
}

document.querySelectorAll("[data-rows]").forEach(enhanceTable);
fitLabels();
addEventListener("resize", fitLabels);
document.addEventListener("toggle", (event) => event.target.matches(".cluster[open]") && !opened.length && fitLabels(), true);
matchMedia("print").addEventListener("change", fitLabels);

// Paper cannot be unfolded.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("details:not([open])")];
  opened.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => opened.splice(0).forEach((details) => (details.open = false)));
