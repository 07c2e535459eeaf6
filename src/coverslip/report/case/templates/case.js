// The page reads and prints without this script, which adds folding, toggles and zoom.
const MAX_ZOOM = 8;
const words = document.querySelector("#words").dataset;

for (const gallery of document.querySelectorAll(".gallery")) {
  const count = gallery.children.length;
  const rest = [...gallery.children].slice(gallery.dataset.shown);
  if (!rest.length) {
    continue;
  }
  const button = Object.assign(document.createElement("button"), { className: "more" });
  button.onclick = () => {
    for (const picture of rest) {
      picture.classList.toggle("folded");
    }
    const folded = rest[0].classList.contains("folded");
    button.textContent = folded ? words.more.replace("{count}", count) : words.fewer;
  };
  button.onclick();
  gallery.after(button);
}

for (const toggle of document.querySelectorAll(".toggles input")) {
  toggle.onchange = () => document.body.classList.toggle(`hide${toggle.value}`, !toggle.checked);
  toggle.onchange();
}

// x and y are the point to bring to the middle, as shares of the picture.
function zoom(frame, factor, x, y) {
  const stage = frame.firstElementChild;
  x ??= (frame.scrollLeft + frame.clientWidth / 2) / stage.offsetWidth;
  y ??= (frame.scrollTop + frame.clientHeight / 2) / stage.offsetHeight;
  frame.zoom = Math.min(Math.max(factor, 1), MAX_ZOOM);
  stage.style.setProperty("--zoom", frame.zoom);
  frame.classList.toggle("zoomed", frame.zoom > 1);
  frame.scrollTo(x * stage.offsetWidth - frame.clientWidth / 2, y * stage.offsetHeight - frame.clientHeight / 2);
}

for (const field of document.querySelectorAll(".field")) {
  const frame = field.querySelector(".frame");
  frame.zoom = 1;
  for (const button of field.querySelectorAll("button")) {
    button.onclick = () => zoom(frame, frame.zoom * button.value);
  }
  frame.ondblclick = (event) => {
    const stage = frame.firstElementChild.getBoundingClientRect();
    const factor = frame.zoom < MAX_ZOOM ? frame.zoom * 2 : 1;
    zoom(frame, factor, (event.clientX - stage.left) / stage.width, (event.clientY - stage.top) / stage.height);
  };
  frame.onpointermove = (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) {
      frame.scrollBy(-event.movementX, -event.movementY);
    }
  };
}

function showTarget() {
  const box = document.querySelector(".box:target");
  if (!box) {
    return;
  }
  const stage = box.parentElement;
  const frame = stage.parentElement;
  const x = (box.offsetLeft + box.offsetWidth / 2) / stage.offsetWidth;
  const y = (box.offsetTop + box.offsetHeight / 2) / stage.offsetHeight;
  zoom(frame, Math.max(frame.zoom, 2), x, y);
  frame.parentElement.scrollIntoView({ block: "center" });
}
addEventListener("hashchange", showTarget);
addEventListener("load", showTarget);
