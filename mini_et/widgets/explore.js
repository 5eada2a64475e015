// Draws one interactive figure. Coordinates arrive as thousandths of each axis.
function explore(root, { controls, views, panels, marks, alt }) {
  const add = (parent, tag, attributes = {}, text = "") => {
    const inSvg = tag === "svg" || parent instanceof SVGElement;
    const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    for (const name in attributes) node.setAttribute(name, attributes[name]);
    node.textContent = text;
    return parent.appendChild(node);
  };
  const tint = (color) => (color ? `color: color-mix(in oklab, ${color}, white var(--et-lift, 0%))` : "");
  root.replaceChildren();
  const bar = add(root, "div", { class: "et-controls" });
  const stage = add(root, "div", { class: "et-stage", role: "img", "aria-label": alt });
  const legend = add(root, "div", { class: "et-legend" });
  const note = add(root, "div", { class: "et-note", "aria-live": "polite" });

  const inputs = controls.map((control) => {
    const label = add(bar, "label", { class: control.texts ? "et-slider" : "et-switch" });
    add(label, "span", {}, control.label);
    const input = add(label, "input", control.texts
      ? { type: "range", max: control.texts.length - 1, value: control.start, "aria-label": control.label }
      : { type: "checkbox", role: "switch" });
    if (control.texts) add(label, "b");
    else input.checked = control.start === 1;
    input.oninput = draw;
    return input;
  });

  function shade(plot, { rows, colors }, width, height) {
    const paths = {};
    rows.forEach((row, y) => {
      for (const run of row.matchAll(/(.)\1*/g))
        paths[run[1]] = `${paths[run[1]] || ""}M${run.index} ${rows.length - y}h${run[0].length}v-1H${run.index}z`;
    });
    const transform = `scale(${width / rows[0].length} ${height / rows.length})`;
    for (const level in paths)
      add(plot, "path", { d: paths[level], transform, fill: "currentColor", "shape-rendering": "crispEdges",
        style: `${tint(colors[+(level > 4)])}; opacity: calc(${0.065 * Math.abs(level - 4.5) + 0.06} * var(--et-ink, 1))` });
  }

  function paint(plot, mark, X, Y) {
    plot = add(plot, "g", { style: tint(mark.color) });
    if (mark.kind === "line") {
      const d = mark.x.map((x, i) => x === null ? "" : `${(mark.x[i - 1] ?? null) === null ? "M" : "L"}${X(x)} ${Y(mark.y[i])}`);
      add(plot, "path", { d: d.join(""), fill: "none", stroke: "currentColor", opacity: mark.opacity, "stroke-width": mark.size,
        "stroke-linejoin": "round", "stroke-dasharray": mark.style === "--" ? "6 4" : "none" });
    } else mark.x.forEach((x, i) => {
      const r = mark.size;
      if (x !== null) add(plot, "rect", { x: X(x) - r, y: Y(mark.y[i]) - r, width: 2 * r, height: 2 * r,
        rx: mark.style === "o" ? r : 0, fill: "currentColor", opacity: mark.opacity, class: "et-point" });
    });
  }

  function drawPanel(panel, layers, outer, tallest) {
    const left = 30 + 7 * Math.max(1, ...panel.yticks.map(([, text]) => text.length)), top = panel.title ? 26 : 10;
    const width = Math.min(outer - left - 14, 380 / panel.aspect);
    const height = Math.min(tallest, Math.max(190, width * panel.aspect));
    const X = (x) => (x * width) / 1000, Y = (y) => height - (y * height) / 1000;
    const svg = add(stage, "svg", { width: left + width + 14, height: top + height + 44 });
    const axes = add(svg, "g", { transform: `translate(${left} ${top})`, "text-anchor": "middle" });
    for (const [x, text] of panel.xticks) add(axes, "text", { x: X(x), y: height + 17 }, text);
    for (const [y, text] of panel.yticks) {
      add(axes, "text", { x: -6, y: Y(y) + 4, "text-anchor": "end" }, text);
      add(axes, "path", { d: `M0 ${Y(y)}H${width}`, stroke: "currentColor", opacity: 0.1 });
    }
    add(axes, "text", { x: width / 2, y: -10, "font-weight": 600 }, panel.title);
    add(axes, "text", { x: width / 2, y: height + 37 }, panel.xlabel);
    add(axes, "text", { x: -height / 2, y: 13 - left, transform: "rotate(-90)" }, panel.ylabel);
    add(axes, "path", { d: `M0 0V${height}H${width}`, fill: "none", stroke: "currentColor", opacity: 0.5 });
    const plot = add(axes, "svg", { width, height });
    for (const mark of layers) mark.rows ? shade(plot, mark, width, height) : paint(plot, mark, X, Y);
    return { svg, left, width };
  }

  let drawn = [];
  function draw() {
    let state = 0;
    controls.forEach(({ texts }, i) => {
      const input = inputs[i];
      state = state * (texts ? texts.length : 2) + (texts ? +input.value : +input.checked);
      if (texts) input.setAttribute("aria-valuetext", (input.nextSibling.textContent = texts[input.value]));
    });
    const view = views[state], room = stage.clientWidth || 600;
    stage.replaceChildren();
    legend.replaceChildren();
    note.textContent = view.note;
    const rows = room > 540 ? 1 : view.panels.length, outer = Math.floor((room * rows) / view.panels.length) - 1;
    // The panels share the screen with the controls, their own axes, the note and the page's header.
    const tallest = Math.max(110, (document.documentElement.clientHeight - bar.offsetHeight - 170) / rows - 70);
    drawn = view.panels.map(([p, ...layers]) => drawPanel(panels[p], layers.map((m) => marks[m]), outer, tallest));
    const shown = view.panels.flatMap(([, ...layers]) => layers.map((m) => [marks[m].label, marks[m]]));
    for (const [label, mark] of new Map(shown.filter(([label]) => label))) {
      const entry = add(legend, "span"), x = mark.kind === "line" ? [0, 22] : [11];
      paint(add(entry, "svg", { width: 22, height: 14 }), { ...mark, x, y: [7, 7], opacity: 1 }, Number, Number);
      entry.append(label);
    }
  }

  const dragged = controls.findIndex((control) => control.positions);
  if (dragged >= 0) {
    stage.classList.add("et-drag");
    let grip; // a drag belongs to the panel where it began
    const follow = (event) => {
      const x = (1000 * (event.clientX - grip.origin)) / grip.width;
      const distances = controls[dragged].positions.map((position) => Math.abs(position - x));
      inputs[dragged].value = distances.indexOf(Math.min(...distances));
      draw();
    };
    stage.onpointerdown = (event) => {
      const panel = drawn.find(({ svg }) => svg.contains(event.target));
      if (!panel || event.button) return;
      const origin = panel.svg.getBoundingClientRect().left + panel.left;
      grip = { origin, width: panel.width, start: event, held: event.pointerType === "mouse" };
      stage.setPointerCapture(event.pointerId);
      if (grip.held) follow(event);
    };
    stage.onpointermove = (event) => {
      if (!grip) return;
      // A finger may be scrolling the page: it holds the cut only once it has moved sideways.
      grip.held ||= Math.abs(event.x - grip.start.x) > Math.max(8, Math.abs(event.y - grip.start.y));
      if (grip.held) follow(event);
    };
    stage.onpointerup = (event) => grip && (grip.held || Math.abs(event.y - grip.start.y) < 8) && follow(event);
    stage.onlostpointercapture = () => (grip = null);
  }
  draw();
  addEventListener("pageshow", draw); // Back restores the controls, and sends them no event
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(bar);
}
