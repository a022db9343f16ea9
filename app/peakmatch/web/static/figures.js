// Saving figures.

import { action, download, h } from "../plugins/dom.js";

const LOOK = "fill fill-opacity stroke stroke-width stroke-dasharray stroke-linejoin paint-order font-family font-size font-weight text-anchor";
const PNG_SCALE = 3;

/** `drawing()` gives the text of an SVG file, or a promise of it. */
export function figureButtons(title, drawing, status = h("div")) {
  const name = title.toLowerCase().replaceAll(" ", "-");
  const save = (ending, convert) => async () => download(`${name}.${ending}`, await convert(await drawing()));
  return [
    action("SVG", save("svg", (text) => text), status, { "aria-label": `${title} SVG` }),
    action("PNG", save("png", rasterize), status, { "aria-label": `${title} PNG` }),
  ];
}

/** A plot on show as a file that stands alone: its styles become attributes. `extend(copy)` may add to it. */
export function standalone(plot, extend = () => {}) {
  const copy = plot.cloneNode(true);
  const copies = [copy, ...copy.querySelectorAll("*")];
  [plot, ...plot.querySelectorAll("*")].forEach((element, at) => {
    const style = getComputedStyle(element);
    for (const name of LOOK.split(" ")) copies[at].setAttribute(name, style.getPropertyValue(name));
  });
  extend(copy);
  for (const side of ["width", "height"]) copy.setAttribute(side, copy.viewBox.baseVal[side]);
  return new XMLSerializer().serializeToString(copy);
}

async function rasterize(text) {
  const image = h("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * image.width, PNG_SCALE * image.height);
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
