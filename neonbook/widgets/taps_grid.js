// A grid of number boxes, kept in step with the model's `taps`.
function render({ model, el }) {
  const grid = el.appendChild(document.createElement("div"));
  grid.className = "nb-taps";

  function box(row, column) {
    const input = document.createElement("input");
    Object.assign(input, { type: "number", min: -32768, max: 32767, step: 1, required: true });
    input.setAttribute("aria-label", `tap in row ${row}, column ${column}`);
    input.dataset.lmSuppressShortcuts = "true";
    input.addEventListener("change", () => input.reportValidity());
    input.addEventListener("input", () => {
      if (!input.validity.valid) return;
      const taps = model.get("taps").map((line) => [...line]);
      taps[row][column] = input.valueAsNumber;
      model.set("taps", taps);
      model.save_changes();
    });
    return input;
  }

  let shape;
  function show() {
    const taps = model.get("taps");
    const wanted = `${taps.length} ${taps[0].length}`;
    // Boxes are kept while the shape is, so that the one being edited keeps the focus.
    if (shape !== wanted) {
      shape = wanted;
      grid.style.gridTemplateColumns = `repeat(${taps[0].length}, auto)`;
      grid.replaceChildren(...taps.flatMap((line, row) => line.map((_, column) => box(row, column))));
    }
    taps.flat().forEach((tap, i) => {
      if (grid.children[i] !== document.activeElement) grid.children[i].value = tap;
    });
  }

  model.on("change:taps", show);
  show();
  return () => model.off("change:taps", show);
}

export default { render };
