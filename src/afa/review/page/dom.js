// Making elements, and speaking to the user. Text is only ever set as text.

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const colours = {};
export const colour = (name) => (colours[name] ??= getComputedStyle(document.body).getPropertyValue(`--${name}`));

/** An element's width and height, kept up to date. Asking the element itself would lay the page out each time. */
export function sizeOf(element, resized) {
  const size = [element.clientWidth, element.clientHeight];
  new ResizeObserver(() => {
    size.splice(0, 2, element.clientWidth, element.clientHeight);
    resized();
  }).observe(element);
  return size;
}

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Unchanged text is left alone, or a screen reader would repeat it. */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** A cleared canvas's context, in CSS pixels and as sharp as the screen. */
export function cleared(canvas, size) {
  const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

export function placeIn(element, event) {
  const box = element.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

export function say(text, { fault = false } = {}) {
  write("message", text);
  byId("message").classList.toggle("fault", fault);
}

export const complain = (text) => say(text, { fault: true });

/** Resolves to the key of the chosen answer, or to "" if the user cancels. */
export function ask(question, answers, { menu = false } = {}) {
  const dialog = byId("question");
  write("question-text", question);
  const buttons = Object.entries({ ...answers, "": "Cancel" }).map(([value, text]) => html("button", { value }, text));
  byId("answers").replaceChildren(...buttons);
  dialog.classList.toggle("menu", menu);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

export function clock(seconds) {
  const hundredths = Math.round(seconds * 100);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}
