// Every page works without this file. It adds chart cursors, keyboard shortcuts and lazy loading.

function addChartCursor(figure) {
  const readings = JSON.parse(figure.dataset.readings);
  const plot = figure.querySelector(".plot");
  const cursor = figure.querySelector(".cursor");
  const fields = figure.querySelectorAll("[data-reading]");
  const initial = Number(figure.dataset.initial);
  let at = initial;

  function show(index, active = true) {
    at = Math.max(0, Math.min(readings.length - 1, index));
    const [place, ...texts] = readings[at];
    fields.forEach((field, n) => (field.textContent = texts[n]));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, `${place}%`);
    figure.classList.toggle("reading", active);
  }

  function point(event) {
    const box = figure.querySelector(".area").getBoundingClientRect();
    const place = (100 * (event.clientX - box.left)) / box.width;
    const distances = readings.map(([x]) => Math.abs(x - place));
    show(distances.indexOf(Math.min(...distances)));
  }

  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "mouse") show(initial, false);
  });
  plot.addEventListener("focus", () => show(at));
  plot.addEventListener("blur", () => show(initial, false));
  plot.addEventListener("keydown", (event) => {
    const pageSize = Math.ceil(readings.length / 12);
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -pageSize, PageDown: pageSize };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(at + step);
  });
}

// A calendar is a single tab stop. The arrow keys move between its days.
function addCalendarKeys(calendar) {
  const days = [...calendar.querySelectorAll("td a")];
  days.forEach((day) => (day.tabIndex = day === days.at(-1) ? 0 : -1));
  calendar.addEventListener("keydown", (event) => {
    const here = event.target;
    const cell = here.closest("td");
    const inRow = (row) => row?.cells[cell.cellIndex]?.querySelector("a");
    const next = {
      ArrowLeft: () => days[days.indexOf(here) - 1],
      ArrowRight: () => days[days.indexOf(here) + 1],
      ArrowUp: () => inRow(cell.parentElement.previousElementSibling),
      ArrowDown: () => inRow(cell.parentElement.nextElementSibling),
    }[event.key]?.();
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    [here.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  });
}

// If loading fails, the fallback link stays. It leads to a page that shows the error.
async function lazyLoad(part) {
  part.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(part.dataset.later);
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    part.replaceChildren(...page.getElementById(part.id).childNodes);
    part.querySelectorAll(".chart").forEach(addChartCursor);
  } finally {
    part.removeAttribute("aria-busy");
  }
}

document.querySelectorAll(".chart").forEach(addChartCursor);
document.querySelectorAll(".calendar").forEach(addCalendarKeys);
document.querySelectorAll("[data-later]").forEach(lazyLoad);

// A browser does not scroll to a focused price that is already partly in view.
document.querySelector("mark[autofocus]")?.scrollIntoView({ block: "nearest", inline: "nearest" });

// Empty fields would clutter a URL that users may share.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, select, textarea")) return;
  event.preventDefault();
  document.getElementById("q").select();
});
