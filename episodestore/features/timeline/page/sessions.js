// Sessions as bands of episodes. Rows are made a few at a time, and turns only when opened.

const SESSIONS_AT_ONCE = 40;
const EPISODES_AT_ONCE = 200;
let waiting = [];

function drawSessions(some) {
  waiting = [...Map.groupBy(some, (episode) => episode.session)];
  const all = episodes.length;
  const share = some.length === all ? "the newest first" : `with ${some.length} of ${all} episodes`;
  byId("status").textContent = some.length ? share : "with no episode to show";
  byId("sessions").replaceChildren();
  drawMoreSessions();
}

/** Returns the rows that it added. */
function drawMoreSessions() {
  const rows = waiting.splice(0, SESSIONS_AT_ONCE).map(([session, own]) => sessionRow(session, own));
  byId("sessions").append(...rows);
  byId("more").hidden = !waiting.length;
  return rows;
}

function sessionRow(session, own) {
  const title = session.title || session.id;
  const facts = [session.project, counted(sum(own.map((each) => each.turnCount)), "turn")];
  return html(
    "li",
    { class: "session" },
    html("time", { class: "quiet" }, asDay(own[0].at)),
    html(
      "div",
      {},
      html("h3", { class: "clipped", title, dir: "auto" }, title),
      html("p", { class: "quiet clipped" }, facts.filter(Boolean).join(" · ")),
    ),
    band(own, `Episodes of ${title}`, EPISODES_AT_ONCE),
  );
}

function band(own, label, most) {
  const buttons = own.slice(0, most).map(episodeButton);
  if (own.length > most) {
    const onclick = () => {
      const longer = band(own, label, 4 * most);
      row.replaceWith(longer);
      longer.children[most].focus();
    };
    const style = { "--colour": themeColour(null), "flex-basis": "auto" };
    buttons.push(html("button", { style, onclick }, `${own.length - most} more`));
  }
  const row = html("div", { class: "band", role: "toolbar", "aria-label": label }, buttons);
  return asOneTabStop(row);
}

function episodeColour({ theme, mood }) {
  return themes.length ? themeColour(theme) : `var(--${mood})`;
}

function episodeButton(episode) {
  const attributes = {
    class: `clipped ${episode.mood}`,
    title: `${episode.topic}\n${counted(episode.turnCount, "turn")}, ${episode.mood}`,
    "aria-expanded": false,
    style: { "--colour": episodeColour(episode), "flex-grow": episode.turnCount },
    onclick: ({ currentTarget }) => toggle(currentTarget, episode),
  };
  return html("button", attributes, episode.topic);
}

/** A session has one episode open at a time. */
function toggle(button, episode) {
  const row = button.closest(".session");
  const open = row.querySelector('[aria-expanded="true"]');
  open?.setAttribute("aria-expanded", false);
  row.querySelector(".episode")?.remove();
  if (open !== button) {
    button.setAttribute("aria-expanded", true);
    row.append(episodePanel(episode));
  }
}

function episodePanel(episode) {
  const facts = [asMinute(episode.at), episode.mood, themes[episode.theme]?.label, episode.id];
  const heading = html(
    "div",
    {},
    html("h4", { dir: "auto" }, episode.topic),
    html("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
    html("p", { dir: "auto" }, episode.summary),
  );
  const style = { "--colour": episodeColour(episode) };
  return html("article", { class: "episode", style }, heading, episode.turns.map(turnBubble));
}

function turnBubble(turn) {
  const figures = turn.images.map(({ index, caption, text }) =>
    html(
      "figure",
      {},
      html("img", { src: images[index], alt: caption ?? text ?? "An image" }),
      caption && html("figcaption", { class: "quiet" }, caption),
    ),
  );
  return html(
    "div",
    { class: `turn ${turn.role}` },
    html("p", { class: "quiet" }, html("bdi", {}, turn.name ?? turn.role), ` · ${asMinute(turn.at)}`),
    html("p", { class: "said", dir: "auto" }, turn.text),
    figures,
  );
}
