// A slide's fields: their captions, a cross on those that are not counted, and a frame on the one that keys act on.

const UNCOUNTED = "#0046a0";
const FRAME = "#00b7c3";
const CAPTIONED = 110; // screen pixels that a field needs for its caption

function paintCross(context, [x, y, across, down]) {
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(x + across, y + down);
  context.moveTo(x, y + down);
  context.lineTo(x + across, y);
  context.stroke();
}

function paintCaption(context, field, [x, y, across, down], centered) {
  const ratio = devicePixelRatio;
  const parts = [field.number, field.included ? field.label : "not counted", field.choices.reviewed && "✓"];
  const text = parts.filter(Boolean).join(" · ");
  context.strokeStyle = "#0007";
  context.lineWidth = ratio;
  context.strokeRect(x, y, across, down);
  context.font = `${12 * ratio}px system-ui, sans-serif`;
  const width = context.measureText(text).width + 6 * ratio;
  const left = centered ? x + (across - width) / 2 : Math.max(x, 0) + 4 * ratio;
  const top = centered ? y + down / 2 : Math.max(y, 0) + 4 * ratio;
  if (left + width > x + across || top + 16 * ratio > y + down) {
    return;
  }
  context.fillStyle = "#fffd";
  context.fillRect(left, top, width, 16 * ratio);
  context.fillStyle = "#000";
  context.fillText(text, left + 3 * ratio, top + 12 * ratio);
}

function paintFrame(context, [x, y, across, down]) {
  // A tiny field's frame is larger than the field.
  const margin = Math.max(6 * devicePixelRatio - across / 2, 0);
  for (const [color, thickness] of [
    ["#fff", 5],
    [FRAME, 3],
  ]) {
    context.strokeStyle = color;
    context.lineWidth = thickness * devicePixelRatio;
    context.strokeRect(x - margin, y - margin, across + 2 * margin, down + 2 * margin);
  }
}

export function paintFieldGrid(context, review, fields, { field, place, step, close }) {
  const onScreen = review.slide.side / step / devicePixelRatio;
  context.strokeStyle = UNCOUNTED;
  context.lineWidth = devicePixelRatio * (close ? 0.6 : Math.min(onScreen / 20 + 0.7, 2));
  for (const { box } of fields.filter(({ included }) => !included)) {
    paintCross(context, place(box));
  }
  if (onScreen > CAPTIONED) {
    for (const other of fields) {
      // The corner of a classified field may lie in its neighbour.
      paintCaption(context, other, place(other.box), review.labelsFields);
    }
  }
  paintFrame(context, place(field.box));
}
