// The totals, and the lists of topics, moods and projects, each of which narrows the page.

const MOST_THEME_CHIPS = 12;
let showsAllThemes = false;

function chip(facet, value, colour, name, count, title = name) {
  return choiceButton(
    facet,
    value,
    { class: "chip", title },
    html("span", { class: "dot", style: { "--colour": colour } }),
    html("span", { class: "clipped", dir: "auto" }, name),
    html("span", { class: "quiet" }, count),
  );
}

function drawTotals(some) {
  const totals = {
    sessions: tally(some, "session").length,
    episodes: some.length,
    turns: sum(some.map((episode) => episode.turnCount)),
    ...(themes.length && { topics: tally(some, "theme").length }),
  };
  const tiles = Object.entries(totals).map(([name, count]) =>
    html("div", {}, html("dt", { class: "quiet" }, name), html("dd", {}, count.toLocaleString())),
  );
  byId("totals").replaceChildren(...tiles);
}

function drawThemes(some) {
  const all = tally(some, "theme");
  const chips = all.slice(0, showsAllThemes ? all.length : MOST_THEME_CHIPS).map(([theme, count]) => {
    const { label, keywords } = themes[theme];
    const colour = themeColour(theme);
    return chip("theme", theme, colour, label, count.toLocaleString(), keywords.join(", "));
  });
  if (all.length > MOST_THEME_CHIPS) {
    const onclick = () => {
      showsAllThemes = !showsAllThemes;
      drawThemes(some);
      byId("all-themes").focus();
    };
    const text = showsAllThemes ? "Fewer" : `${all.length - MOST_THEME_CHIPS} more`;
    chips.push(html("button", { id: "all-themes", class: "chip", onclick }, text));
  }
  byId("theme-list").replaceChildren(...chips);
}

function drawMoods(some) {
  const counts = new Map(tally(some, "mood"));
  const chips = MOODS.map((mood) => {
    const share = Math.round((100 * (counts.get(mood) ?? 0)) / (some.length || 1));
    return chip("mood", mood, `var(--${mood})`, mood, `${share}%`);
  });
  byId("mood-list").replaceChildren(...chips);
}

function drawProjects(some) {
  const counts = tally(some, "project");
  const rows = counts.map(([project, count]) =>
    choiceButton(
      "project",
      project,
      { class: "project", title: project },
      html("span", { class: "clipped" }, project),
      html("span", { class: "quiet" }, count.toLocaleString()),
      html("span", { class: "meter", style: { width: `${(100 * count) / counts[0][1]}%` } }),
    ),
  );
  byId("project-list").replaceChildren(...rows);
}

function drawChosen() {
  const names = { theme: (theme) => themes[theme].label, bin: (bin) => unit.label(binStart(bin)) };
  const chips = [...chosen].map(([facet, value]) => {
    const name = names[facet]?.(value) ?? value;
    const onclick = () => {
      choose(facet, value);
      (byId(`${facet}:${value}`) ?? byId("filter")).focus({ preventScroll: true });
    };
    const attributes = { class: "chip", "aria-label": `Stop filtering by ${name}`, onclick };
    return html("button", attributes, html("span", { class: "clipped" }, name), "×");
  });
  byId("chosen").replaceChildren(...chips);
}
