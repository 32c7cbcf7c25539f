// Jupyter's server drops the connection on a message above 10 MiB, so files travel in pieces.
const PIECE_BYTES = 2 ** 21;

function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  const button = document.createElement("button");
  button.className = "jupyter-widgets jupyter-button widget-button";
  button.textContent = model.get("description");
  button.onclick = () => input.click();

  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    button.disabled = true;
    try {
      const { name, size } = file;
      // Of a file that is too large, one piece is enough for the kernel to say so.
      const end = size > model.get("max_bytes") ? 1 : Math.max(size, 1);
      for (let offset = 0; offset < end; offset += PIECE_BYTES) {
        const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
        model.send({ name, size, offset }, undefined, [piece]);
      }
    } finally {
      input.value = ""; // so that choosing the same file again counts as a change
      button.disabled = false;
    }
  };
  el.append(input, button);
}

export default { render };
