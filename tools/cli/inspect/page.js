// Fills the page from its data, and links the steps with the picture.

const byId = (id) => document.getElementById(id);
const plan = JSON.parse(byId("data").textContent);
const { steps, blocks } = plan;

// Strings among `children` become text, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function formatCount(count) {
  const power = Math.min(6, Math.floor(Math.log10(Math.max(count, 1) / 0.9995) / 3));
  return power ? `${(count / 1000 ** power).toPrecision(3)} ${" kMGTPE"[power]}` : `${count}`;
}
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const sum = (list, of) => list.reduce((total, item) => total + of(item), 0);
const totalFlops = sum(steps, (step) => step.flops);
const share = (flops) => `${((100 * flops) / (totalFlops || 1)).toFixed(1)}%`;

function groupBy(list, keyOf) {
  const groups = new Map();
  for (const item of list) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

const stepsByKernel = groupBy(steps, (step) => `${step.op} ${step.kernel}`);

function painted(className, hue) {
  const made = element("i", className);
  made.style.background = `var(${hue})`;
  return made;
}

function definitions(rows) {
  const list = element("dl");
  for (const [term, value] of rows) {
    list.append(element("dt", "", term), element("dd", "", value));
  }
  return list;
}

// The kernels that take the most room in the picture get a colour each.
function showLegend() {
  const HUES = 6;
  const room = (step) => sum(step.blocks, (block) =>
    block.first === step.index ? (block.end - block.begin) * (block.last - block.first + 1) : 0);
  const area = sum(steps, room) || 1;
  const weight = (step) => room(step) / area + step.flops / (totalFlops || 1);
  const groups = [...stepsByKernel].sort((a, b) => sum(b, weight) - sum(a, weight));
  groups.forEach((group, rank) => {
    const hue = `--hue${Math.min(rank, HUES)}`;
    for (const step of group) step.hue = hue;
    if (rank > HUES) return;
    const { op, kernel } = group[0];
    const name = rank === HUES && groups.length > HUES + 1 ? "others" : kernel === "plain" ? op : kernel;
    byId("legend").append(element("span", "", painted("swatch", hue), name));
  });
}

function showSummary() {
  document.title = `${plan.title} - tarn inspect`;
  byId("title").append(plan.title);
  byId("subtitle").append(`Tarn's plan for ${plan.instructionSet} and ${plural(plan.threads, "thread")}`);
  const figure = (name, value, note, className) => byId("figures").append(
    element("div", className, element("small", "", name), element("b", "", value), element("small", "", note)));
  const copies = steps.filter((step) => step.op === "Copy").length;
  const slow = steps.filter((step) => step.slow).length;
  figure("Steps", steps.length, `from ${plural(plan.nodes, "node")}${copies ? `; ${plural(copies, "relayout")}` : ""}`);
  figure("FLOPs", formatCount(totalFlops), "in one run");
  figure("Weights", formatCount(plan.weights), `${formatBytes(plan.weightBytes)} in memory`);
  figure("Arena", formatBytes(plan.tensorBytes + plan.scratchBytes), `${formatBytes(plan.scratchBytes)} of it is scratch`);
  figure("Largest live set", formatBytes(plan.liveBytes), `placed in ${formatBytes(plan.tensorBytes)}`);
  if (slow) figure("Slow steps", slow, "filter by “slow”", "warning");
  for (const [title, rows] of [["Inputs", plan.inputs], ["Outputs", plan.outputs], ["Metadata", plan.metadata]]) {
    if (rows.length) byId("ports").append(element("h2", "", title), definitions(rows));
  }
}

function showKernels() {
  const groups = stepsByKernel
    .map((group) => ({ ...group[0], count: group.length, flops: sum(group, (step) => step.flops) }))
    .sort((a, b) => b.flops - a.flops || b.count - a.count);
  for (const { op, kernel, hue, slow, count, flops } of groups) {
    const meter = painted("meter", hue);
    meter.style.width = `${(100 * flops) / (groups[0].flops || 1)}%`;
    const button = element("button", slow ? "slow" : "",
      element("span", "kernel", painted("swatch", hue), `${op} · ${kernel}`),
      element("small", "", plural(count, "step")), meter, element("span", "", flops ? share(flops) : ""));
    button.onclick = () => {
      const query = `${op} · ${kernel} ·`;
      filter(byId("filter").value === query ? "" : query);
    };
    byId("kernels").append(button);
  }
}

function details(step) {
  const operands = (list) => element("span", "operands",
    list.map(({ type, layout, home }) => `${type}  ${layout}  (${home})`).join("\n"));
  return definitions([
    ["Node", step.node],
    ["Parameters", step.parameters.slice(1, -1)],
    ["Reads", step.inputs.length ? operands(step.inputs) : ""],
    ["Writes", operands(step.outputs)],
    ["Operands", formatBytes(step.bytes)],
    ["FLOPs", step.flops ? `${formatCount(step.flops)} (${share(step.flops)})` : ""],
    ["Passed over", step.declined.join("\n")],
  ].filter(([, value]) => value));
}

function showSteps() {
  for (const step of steps) {
    const outputs = (key) => step.outputs.map((output) => output[key]).join(", ");
    step.text = [step.op, step.kernel, outputs("type"), outputs("layout"), step.node, step.slow ? "slow" : ""]
      .join(" · ").toLowerCase();
    const cells = element("summary", "cells",
      element("span", "index", step.index),
      element("span", "op", painted("swatch", step.hue), step.op),
      element("span", "kernel", step.kernel),
      element("span", "type", outputs("type")),
      element("span", "layout", outputs("layout")),
      element("span", "flops", step.flops ? formatCount(step.flops) : ""),
      element("span", "node", step.node));
    cells.onclick = (event) => {
      event.preventDefault();
      choose(step.row.open ? null : { step: step.index });
    };
    step.row = element("details", step.slow ? "step slow" : "step", cells);
    step.row.onpointerenter = () => point({ step: step.index });
    byId("steps").append(step.row);
  }
  byId("steps").onpointerleave = () => point(null);
}

function filter(query) {
  byId("filter").value = query;
  for (const step of steps) step.row.hidden = !step.text.includes(query.trim().toLowerCase());
  const count = sum(steps, (step) => !step.row.hidden);
  byId("shown").textContent = query ? `${count} of ${steps.length}` : "";
}

function describe(target) {
  if (!target) return "A block is a tensor. Point or click for details; Ctrl+wheel zooms, and dragging pans.";
  const { step, block } = target;
  if (!block) {
    const alive = blocks.filter((b) => b.first <= step && step <= b.last && !(b.endsInPlace && b.last === step));
    return `Step ${step}, ${steps[step].op}: reads the dashed blocks and writes the outlined; ` +
      `${formatBytes(sum(alive, (b) => b.end - b.begin))} alive.`;
  }
  const list = (indices) => (indices.length > 6 ? `${indices.length} steps` : indices.join(", ") || "none");
  const what = block.writers.length > 1 ? "A Concat, part by part" : steps[block.first].outputs[block.output].type;
  return `${what}: ${formatBytes(block.end - block.begin)} at ${formatBytes(block.begin)}, written ` +
    `${block.startsInPlace ? "in place " : ""}by ${list(block.writers)}, read by ${list(block.readers)}. ${steps[block.first].node}`;
}

const rowOf = ({ step, block }) => steps[block ? block.first : step].row;
let chosen = null;
let pointed = null;

function point(target) {
  if (pointed) rowOf(pointed).classList.remove("pointed");
  pointed = target;
  if (pointed) rowOf(pointed).classList.add("pointed");
  picture.highlight(pointed ?? chosen, /*follow=*/ Boolean(pointed));
  byId("readout").textContent = describe(pointed ?? chosen);
}

function choose(target) {
  if (chosen) rowOf(chosen).open = false;
  chosen = target;
  if (chosen) {
    const row = rowOf(chosen);
    if (row.hidden) filter("");
    if (row.children.length === 1) row.append(details(steps[chosen.block?.first ?? chosen.step]));
    row.open = true;
    row.style.scrollMarginTop = `${byId("pinned").offsetHeight}px`;
    row.scrollIntoView({ block: "nearest" });
  }
  point(chosen);
}

steps.forEach((step, index) => Object.assign(step, { index, blocks: [] }));
for (const block of blocks) {
  for (const index of new Set([...block.writers, ...block.readers])) steps[index].blocks.push(block);
}
showLegend();
showSummary();
showKernels();
showSteps();
const picture = new ArenaPicture(byId("arena"), plan, { onPoint: point, onChoose: choose });
byId("zoom-in").onclick = () => picture.zoom(2);
byId("zoom-out").onclick = () => picture.zoom(0.5);
byId("zoom-all").onclick = () => picture.zoom(0);
byId("filter").oninput = (event) => filter(event.target.value);
point(null);
