// Draw the page, and draw it again whenever the reader narrows it.

const TYPING_PAUSE_MS = 120;
let matches = episodes;

function keepingFocus(redraw) {
  const focused = document.activeElement?.id;
  redraw();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function drawCharts() {
  if (themes.length) drawStream(passing(matches, "bin"));
  drawActivity(passing(matches, "bin"));
}

function draw() {
  const shown = passing(matches);
  drawTotals(shown);
  drawChosen();
  drawThemes(passing(matches, "theme"));
  drawMoods(passing(matches, "mood"));
  drawProjects(passing(matches, "project"));
  drawSessions(shown);
  drawCharts();
}

function applyFilter() {
  matches = containing(byId("filter").value);
  draw();
}

let typing;
byId("filter").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => keepingFocus(applyFilter), TYPING_PAUSE_MS);
});

document.addEventListener("choice", () => keepingFocus(draw));
window.addEventListener("resize", () => keepingFocus(drawCharts));

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("filter")) {
    event.preventDefault();
    byId("filter").focus();
  } else if (event.key === "Escape") {
    const open = event.target.closest(".session")?.querySelector('[aria-expanded="true"]');
    open?.focus();
    open?.click();
  }
});

byId("more").addEventListener("click", () => drawMoreSessions()[0].querySelector("button").focus());

byId("scheme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.scheme = (dataset.scheme ?? preferred) === "dark" ? "light" : "dark";
});

if (episodes.length) {
  byId("period").textContent = [...new Set([firstTime, lastTime].map(asDay))].join(" – ");
}
byId("unit").textContent = `and moods, by ${unit.name}`;
byId("themes").hidden = !themes.length;
byId("projects").hidden = !sessions.some((session) => session.project);
applyFilter();
