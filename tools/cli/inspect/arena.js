// The picture of the arena: steps run to the right and offsets upward, above a
// strip of each step's FLOPs. It shows the steps from `from` to `to`.

function formatBytes(bytes, decimals = 1) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${+(bytes / 1024 ** power).toFixed(decimals)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

class ArenaPicture {
  static MIN_STEPS = 8;

  // The listeners get {step, block}; `block` may be absent, as may all of it.
  constructor(canvas, plan, { onPoint, onChoose }) {
    Object.assign(this, { canvas, plan, from: 0, to: Math.max(plan.steps.length, 1) });
    this.count = this.to;
    this.mostFlops = plan.steps.reduce((most, step) => Math.max(most, step.flops), 1);
    for (const block of plan.blocks) {
      block.left = block.first + (block.startsInPlace ? 0.5 : 0);
      block.right = block.last + (block.endsInPlace ? 0.5 : 1);
    }
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());

    let drag = null;
    canvas.onpointerdown = (event) => (drag = { x: event.offsetX, from: this.from });
    canvas.onpointermove = (event) => {
      if (drag && event.buttons && (drag.moved ||= Math.abs(event.offsetX - drag.x) > 4)) {
        this.show(drag.from - (event.offsetX - drag.x) / this.stepWidth, this.to - this.from);
      } else {
        onPoint(this.find(event));
      }
    };
    canvas.onpointerleave = () => onPoint(null);
    canvas.onclick = (event) => {
      const found = this.find(event);
      if (found && !drag?.moved) onChoose(found);
    };
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.25 : 0.8, this.stepAt(event.offsetX));
    }, { passive: false });
  }

  get area() {
    const { clientWidth, clientHeight } = this.canvas;
    return { left: 68, right: clientWidth - 2, top: 8, bottom: clientHeight - 50, floor: clientHeight - 18 };
  }
  get stepWidth() { return (this.area.right - this.area.left) / (this.to - this.from); }
  stepAt(x) { return this.from + (x - this.area.left) / this.stepWidth; }

  show(from, length) {
    this.from = Math.max(0, Math.min(from, this.count - length));
    this.to = this.from + length;
    this.draw();
  }

  zoom(factor, center = (this.from + this.to) / 2) {
    const old = this.to - this.from;
    const length = Math.min(this.count, Math.max(ArenaPicture.MIN_STEPS, old / factor));
    this.show(center - ((center - this.from) * length) / old, length);
  }

  // Sets off a step and its blocks, or one block and its steps. `follow` pans to it.
  highlight(target, follow) {
    this.target = target;
    const length = this.to - this.from;
    const outside = follow && (target.step + 1 <= this.from || target.step >= this.to);
    this.show(outside ? target.step - length / 2 : this.from, length);
  }

  find({ offsetX, offsetY }) {
    const time = this.stepAt(offsetX);
    if (time < this.from || time >= Math.min(this.to, this.plan.steps.length)) return null;
    const { top, bottom } = this.area;
    const pixel = this.plan.tensorBytes / (bottom - top);
    const offset = (bottom - offsetY) * pixel;
    const alive = this.plan.blocks.filter((block) => block.left <= time && time < block.right);
    const within = (slack) => alive.find((b) => b.begin - slack <= offset && offset < b.end + slack);
    return { step: Math.floor(time), block: within(0) ?? within(2 * pixel) };
  }

  draw() {
    const { canvas, area, stepWidth, plan } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const style = getComputedStyle(canvas);
    const colors = {};
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const frame = {
      pen, ...area, stepWidth,
      color: (name) => (colors[name] ??= style.getPropertyValue(name)),
      x: (step) => area.left + (step - this.from) * stepWidth,
      y: (offset) => area.bottom - (offset / (plan.tensorBytes || 1)) * (area.bottom - area.top),
    };
    this.drawAxes(frame);
    pen.beginPath();
    pen.rect(area.left, 0, area.right - area.left, area.floor);
    pen.clip();
    this.drawBlocks(frame);
    this.drawFlops(frame);
    this.drawTarget(frame);
  }

  drawAxes({ pen, color, x, y, left, right, top, bottom, floor, stepWidth }) {
    const label = (text, atX, atY, align) => {
      pen.fillStyle = color("--faint");
      pen.textAlign = align;
      pen.fillText(text, atX, atY);
    };
    pen.fillStyle = color("--panel");
    pen.fillRect(left, top, right - left, bottom - top);
    const bytes = this.plan.tensorBytes;
    const rise = 2 ** Math.ceil(Math.log2(Math.max(1, (bytes * 26) / (bottom - top))));
    for (let offset = 0; offset <= bytes; offset += rise) {
      pen.fillStyle = color("--line");
      pen.fillRect(left, Math.round(y(offset)), right - left, 1);
      label(formatBytes(offset, 3), left - 6, y(offset), "right");
    }
    if (bytes === 0) label("No tensor lies in the arena.", (left + right) / 2, (top + bottom) / 2, "center");
    label("FLOPs", left - 6, floor - 10, "right");
    label("step", left - 12, floor + 10, "right");
    const least = Math.max(1, 48 / stepWidth);
    const decade = 10 ** Math.floor(Math.log10(least));
    const stride = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    for (let step = Math.ceil(this.from / stride) * stride; x(step + 0.5) < right - 10; step += stride) {
      label(step, x(step + 0.5), floor + 10, "center");
    }
  }

  // A block's rectangle: at least a pixel, and clear of its neighbours if there is room.
  static box({ x, y }, block) {
    const width = x(block.right) - x(block.left);
    const height = y(block.begin) - y(block.end);
    const inset = (size) => (size > 3 ? size - 1 : Math.max(size, 1));
    return [x(block.left), y(block.begin) - inset(height), inset(width), inset(height)];
  }

  drawBlocks(frame) {
    const { pen, color } = frame;
    pen.globalAlpha = this.target ? 0.55 : 1;
    for (const block of this.plan.blocks) {
      if (block.right < this.from || block.left > this.to) continue;
      pen.fillStyle = color(this.plan.steps[block.first].hue);
      pen.fillRect(...ArenaPicture.box(frame, block));
    }
    pen.globalAlpha = 1;
  }

  drawFlops({ pen, color, x, bottom, floor, stepWidth }) {
    const width = stepWidth > 3 ? stepWidth - 1 : Math.max(stepWidth, 1);
    this.plan.steps.forEach((step, index) => {
      const height = (step.flops / this.mostFlops) * (floor - bottom - 6);
      pen.fillStyle = color(step.hue);
      pen.fillRect(x(index), floor - height, width, height);
    });
  }

  drawTarget(frame) {
    if (!this.target) return;
    const { pen, color, x, top, floor, stepWidth } = frame;
    const { step, block } = this.target;
    pen.fillStyle = pen.strokeStyle = color("--ink");
    pen.globalAlpha = stepWidth > 4 ? 0.12 : 0.4;
    for (const index of block ? new Set([...block.writers, ...block.readers]) : [step]) {
      pen.fillRect(x(index), top, Math.max(stepWidth, 1), floor - top);
    }
    pen.globalAlpha = 1;
    pen.lineWidth = 1.5;
    for (const touched of block ? [block] : this.plan.steps[step].blocks) {
      const box = ArenaPicture.box(frame, touched);
      pen.fillStyle = color(this.plan.steps[touched.first].hue);
      pen.fillRect(...box);
      pen.setLineDash(block || touched.writers.includes(step) ? [] : [3, 2]);
      pen.strokeRect(...box);
    }
  }
}
