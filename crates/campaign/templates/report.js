"use strict";
const byId = id => document.getElementById(id);
const [head, cells] = JSON.parse(byId("data").textContent);
const { parameters, missing, states } = head;
const count = parameters.length, rows = states.length;
const [FLAKY, INVALID] = [3, 255];
const KINDS = ["passed", "open", "missing", "impossible"];
const WORDS = ["covered", "not passed", "missing", "impossible"];
const COLOURS = ["#2a8a5b", "#e0a126", "#d1352b", "#9aa0a6"];
const MOST_SQUARES = 40, MOST_VALUES = 60, MOST_PAIRS = 1 << 24;
const sizes = parameters.map(parameter => parameter.values.length);
const columns = cells.map((column, a) => Int32Array.from(column, (value, row) => value < sizes[a] && states[row] != INVALID ? value : -1));
const passed = Uint8Array.from(states, state => state >= FLAKY);
const listed = new Map();
for (const [a, x, b, y] of missing ?? []) {
  if (!listed.has(a * count + b)) listed.set(a * count + b, new Set());
  listed.get(a * count + b).add(x * sizes[b] + y);
}

// marks[pair] is the current stamp if the pair is planned, and one more if it has passed. So nothing needs clearing.
const marks = new Float64Array(Math.min(sizes.reduce((a, b) => Math.max(a, b)) ** 2, MOST_PAIRS));
let stamp = 0;

// Adds the value pairs of two columns, a < b, to the counts of each kind, and to those of the rows that first have them.
function scan(a, b, counts, firstPlanned, firstPassed) {
  const left = columns[a], right = columns[b], width = sizes[b], all = sizes[a] * width;
  const mark = stamp += 2;
  if (all > MOST_PAIRS) return;
  let planned = 0, good = 0;
  for (let row = 0; row < rows && good < all; row++) {
    if ((left[row] | right[row]) < 0) continue;
    const pair = left[row] * width + right[row];
    if (marks[pair] < mark) { marks[pair] = mark; planned++; firstPlanned[row]++; }
    if (marks[pair] == mark && passed[row]) { marks[pair]++; good++; firstPassed[row]++; }
  }
  const lacking = planned == all || !missing ? all - planned : listed.get(a * count + b)?.size ?? 0;
  counts[0] += good; counts[1] += planned - good; counts[2] += lacking; counts[3] += all - planned - lacking;
}

const unused = new Float64Array(rows);
const describe = counts => WORDS.map((word, kind) => `${counts[kind].toLocaleString("en")} ${word}`).join(", ");
let view;

// Draws `span` columns from `top` against as many from `left`. It pauses often, so that the page stays alive.
async function draw(top, left, span, firstPlanned = unused, firstPassed = unused) {
  const step = Math.ceil(span / MOST_SQUARES), squares = Math.ceil(span / step), totals = [0, 0, 0, 0];
  const mine = view = { top, left, step, squares, margin: 170, counts: [] };
  const pen = byId("map").getContext("2d"), side = (1000 - mine.margin) / squares;
  pen.clearRect(0, 0, 1000, 1000);
  pen.font = `${Math.min(26, side * .9)}px system-ui`;
  pen.textBaseline = "middle";
  let paused = performance.now();
  for (let i = 0; i < squares; i++) {
    for (let j = 0; j < squares; j++) {
      const counts = [0, 0, 0, 0];
      for (let a = top + i * step; a < Math.min(top + (i + 1) * step, top + span, count); a++) {
        for (let b = Math.max(left + j * step, a + 1); b < Math.min(left + (j + 1) * step, left + span, count); b++) {
          scan(a, b, counts, firstPlanned, firstPassed);
        }
      }
      counts.forEach((part, kind) => totals[kind] += part);
      mine.counts.push(counts);
      if (view == mine) paint(pen, mine.margin + j * side, mine.margin + i * side, side - 2, counts);
      if (performance.now() - paused > 40) {
        await new Promise(resume => setTimeout(resume));
        paused = performance.now();
      }
    }
    if (view != mine) continue;
    const name = at => parameters[at + i * step]?.name.slice(-16) ?? "", middle = mine.margin + (i + .5) * side;
    pen.fillStyle = getComputedStyle(document.body).color;
    pen.textAlign = "right";
    pen.fillText(name(top), mine.margin - 8, middle, mine.margin - 8);
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "left";
    pen.fillText(name(left), 8 - mine.margin, middle, mine.margin - 8);
    pen.resetTransform();
  }
  byId("whole").hidden = view.step * view.squares >= count;
  return totals;
}

// Even one pair of a kind gets a stripe that can be seen.
function paint(pen, x, y, side, counts) {
  const all = counts.reduce((a, b) => a + b), shares = counts.map(part => part && Math.max(part / all, .15));
  const whole = shares.reduce((a, b) => a + b);
  shares.forEach((share, kind) => {
    if (!share) return;
    pen.fillStyle = COLOURS[kind];
    pen.fillRect(x, y, side, side * share / whole);
    y += side * share / whole;
  });
}

function squareAt(event) {
  const place = offset => Math.floor((offset / event.target.clientWidth * 1000 - view.margin) / (1000 - view.margin) * view.squares);
  const i = place(event.offsetY), j = place(event.offsetX), counts = view.counts[i * view.squares + j];
  return Math.min(i, j) >= 0 && counts?.some(Boolean) && [view.top + i * view.step, view.left + j * view.step, counts];
}

function showValues(a, b) {
  if (a < 0 || b < 0 || a == b || sizes[a] * sizes[b] > MOST_PAIRS) return;
  [a, b] = [Math.min(a, b), Math.max(a, b)];
  [byId("down").value, byId("across").value] = [parameters[a].name, parameters[b].name];
  scan(a, b, [0, 0, 0, 0], unused, unused);
  const table = document.createElement("table"), across = parameters[b].values.slice(0, MOST_VALUES);
  const add = (line, tag, text, className = "") => line.append(Object.assign(document.createElement(tag), { textContent: text, className }));
  const first = table.insertRow();
  ["", ...across].forEach(text => add(first, "th", text));
  parameters[a].values.slice(0, MOST_VALUES).forEach((text, x) => {
    const line = table.insertRow();
    add(line, "th", text);
    across.forEach((_, y) => {
      const pair = x * sizes[b] + y, lacking = !missing || listed.get(a * count + b)?.has(pair);
      const kind = marks[pair] > stamp ? 0 : marks[pair] == stamp ? 1 : lacking ? 2 : 3;
      add(line, "td", WORDS[kind], `key ${KINDS[kind]}`);
    });
  });
  if (Math.max(sizes[a], sizes[b]) > MOST_VALUES) table.createCaption().textContent = `The first ${MOST_VALUES} values`;
  byId("values").replaceChildren(table);
}

byId("map").onmousemove = event => {
  const square = squareAt(event);
  const name = at => parameters[at].name + (view.step > 1 ? ` to ${parameters[Math.min(at + view.step, count) - 1].name}` : "");
  if (square) byId("hint").textContent = `${name(square[0])} by ${name(square[1])}: ${describe(square[2])}`;
};
byId("map").onclick = event => {
  const square = squareAt(event);
  if (square) view.step > 1 ? draw(square[0], square[1], view.step) : showValues(square[0], square[1]);
};
byId("whole").onclick = () => draw(0, 0, count);
byId("down").onchange = byId("across").onchange = () =>
  showValues(...["down", "across"].map(id => parameters.findIndex(parameter => parameter.name == byId(id).value)));
parameters.forEach(parameter => byId("names").append(new Option(parameter.name)));
if (count > 1) showValues(0, 1);

byId("totals").textContent = "Counting…";
const firsts = [new Float64Array(rows), new Float64Array(rows)];
draw(0, 0, count, ...firsts).then(totals => {
  const doubt = missing || !totals[2] ? "" : " Some missing pairs may be impossible; --model tells them apart.";
  byId("totals").textContent = `${describe(totals)}.${doubt}`;
  const possible = totals[0] + totals[1] + totals[2] || 1, every = Math.ceil(rows / 840);
  byId("curve").querySelectorAll("polyline").forEach((line, which) => {
    const points = ["50,210"];
    let sum = 0;
    firsts[which].forEach((first, row) => {
      sum += first;
      if (row % every == 0 || row == rows - 1) points.push(`${50 + 840 * (row + 1) / rows},${210 - 200 * sum / possible}`);
    });
    line.setAttribute("points", points.join(" "));
  });
});
