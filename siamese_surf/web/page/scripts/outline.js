// The matched region, drawn over an image that is scaled to fit its frame.

const SVG = "http://www.w3.org/2000/svg";

export function outline(image) {
  if (!image.outline?.length) return null;
  const drawing = document.createElementNS(SVG, "svg");
  const polygon = document.createElementNS(SVG, "polygon");
  // The centre of the first pixel is (0, 0).
  drawing.setAttribute("viewBox", `-0.5 -0.5 ${image.size.join(" ")}`);
  drawing.setAttribute("class", image.verified ? "outline" : "outline unproven");
  polygon.setAttribute("points", image.outline.join(" "));
  drawing.append(polygon);
  return drawing;
}
