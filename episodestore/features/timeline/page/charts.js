// The two charts over time: topics as a stream, and activity as columns of moods.

const STREAM_HEIGHT = 210;
const AXIS_HEIGHT = 22;
const TICK_SPACING = 96;
const LETTER_WIDTH = 7;
const SAMPLE_SPACING = 4;

function axis(width) {
  const step = width / binCount;
  const marks = [];
  for (let bin = 0; bin < binCount; bin += Math.ceil(TICK_SPACING / step)) {
    const text = unit.tick(binStart(bin));
    const x = Math.max(0, (bin + 0.5) * step - (text.length * LETTER_WIDTH) / 2);
    if (x + text.length * LETTER_WIDTH <= width) marks.push(svg("text", { x, y: 17 }, text));
  }
  const rule = svg("line", { class: "rule", x2: width, y1: 0.5, y2: 0.5 });
  return svg("svg", { height: AXIS_HEIGHT, "aria-hidden": true }, rule, marks);
}

function drawActivity(some) {
  const byMood = MOODS.map((mood) => perBin(some.filter((episode) => episode.mood === mood)));
  const totals = perBin(some);
  const most = Math.max(...totals);
  const columns = totals.map((total, bin) => {
    if (!total) return html("div", {});
    const parts = MOODS.map((mood, index) => [mood, byMood[index][bin]]).filter(([, n]) => n);
    const moods = parts.map(([mood, count]) => `${count} ${mood}`).join(", ");
    const label = `${unit.label(binStart(bin))}: ${counted(total, "episode")} (${moods})`;
    const blocks = parts.map(([mood, count]) =>
      html("span", { style: { "--colour": `var(--${mood})`, height: `${(100 * count) / most}%` } }),
    );
    return choiceButton("bin", bin, { title: label, "aria-label": label }, blocks);
  });
  const row = asOneTabStop(html("div", { class: "columns" }, columns));
  byId("bars").replaceChildren(row, axis(byId("bars").clientWidth));
}

/** Each bin's count spread over its neighbours, as a value for each of `samples` + 1 places. */
function smoothed(counts, samples) {
  const spread = Math.max(0.3, binCount / 36);
  return Array.from({ length: samples + 1 }, (_, sample) => {
    const place = (sample / samples) * binCount - 0.5;
    return sum(counts.map((count, bin) => count * Math.exp(-(((place - bin) / spread) ** 2) / 2)));
  });
}

/** Stack the themes about the middle line, with the largest innermost. */
function stack(some, samples) {
  const layers = [];
  tally(some, "theme").slice(0, COLOURED_THEMES).forEach(([theme, count], rank) => {
    const values = smoothed(perBin(some.filter((episode) => episode.theme === theme)), samples);
    layers.splice(rank % 2 ? 0 : layers.length, 0, { theme, count, values });
  });
  const totals = layers[0]?.values.map((_, at) => sum(layers.map(({ values }) => values[at]))) ?? [];
  const scale = (STREAM_HEIGHT - 12) / Math.max(...totals);
  let edge = totals.map((total) => (STREAM_HEIGHT - total * scale) / 2);
  for (const layer of layers) {
    layer.top = edge;
    layer.bottom = edge = edge.map((y, at) => y + layer.values[at] * scale);
  }
  return layers;
}

function layerShape({ theme, count, top, bottom }, step) {
  const points = (edge) => edge.map((y, at) => `${(at * step).toFixed(1)},${y.toFixed(1)}`);
  const shape = {
    class: "layer",
    points: [...points(top), ...points(bottom).reverse()].join(" "),
    style: { "--colour": themeColour(theme) },
    onclick: () => choose("theme", theme),
  };
  const title = svg("title", {}, `${themes[theme].label}: ${counted(count, "episode")}`);
  return svg("polygon", shape, title);
}

/** The label's first part, where the layer has the most room for it, if it has any. */
function layerName({ theme, top, bottom }, step) {
  const name = themes[theme].label.split(",")[0];
  const reach = Math.ceil((name.length * LETTER_WIDTH) / 2 / step) + 1;
  let best = { room: 14 };
  for (let at = reach; at < top.length - reach; at++) {
    const ceiling = Math.max(...top.slice(at - reach, at + reach + 1));
    const room = Math.min(...bottom.slice(at - reach, at + reach + 1)) - ceiling;
    if (room > best.room) best = { room, x: at * step, y: ceiling + room / 2 };
  }
  return best.x && svg("text", { class: "name", x: best.x, y: best.y }, name);
}

function drawStream(some) {
  const width = byId("stream").clientWidth;
  const samples = Math.ceil(width / SAMPLE_SPACING) || 1;
  const layers = stack(some, samples);
  const shapes = layers.map((layer) => layerShape(layer, width / samples));
  const names = layers.map((layer) => layerName(layer, width / samples));
  byId("stream").replaceChildren(svg("svg", { height: STREAM_HEIGHT }, shapes, names), axis(width));
}
