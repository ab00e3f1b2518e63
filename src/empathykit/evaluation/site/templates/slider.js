// Ties each slider to its number box. The box is what the form sends, and it starts empty, so a
// slider that nobody has touched is no answer. Without this script, the number is typed.
for (const part of document.querySelectorAll(".slider")) {
  const range = part.querySelector("[type=range]");
  const box = part.querySelector("[type=number]");
  let isPressed = false;
  let hasMoved = false;

  function show() {
    const isAnswered = box.validity.valid;
    range.classList.toggle("unanswered", !isAnswered);
    if (isAnswered) {
      range.value = box.value;
      range.removeAttribute("aria-valuetext");
    } else {
      range.setAttribute("aria-valuetext", range.dataset.unanswered);
    }
  }

  function take() {
    hasMoved = true;
    box.value = range.value;
    show();
  }

  box.addEventListener("input", show);
  range.addEventListener("input", take);
  range.addEventListener("pointerdown", (event) => {
    isPressed = event.button === 0;
    hasMoved = false;
  });
  range.addEventListener("pointerleave", () => { isPressed = false; });
  // A tap on the hidden handle moves nothing, and nor does one on the track in iOS.
  // Scrolling past the slider ends in "pointercancel", and so gives no answer.
  range.addEventListener("pointerup", (event) => {
    if (!isPressed || hasMoved) return;
    if (range.classList.contains("unanswered") || event.pointerType !== "mouse") {
      const track = range.getBoundingClientRect();
      const handle = 28; // pixels, as in style.css
      const along = document.dir === "rtl" ? track.right - event.clientX : event.clientX - track.left;
      const share = (along - handle / 2) / (track.width - handle);
      range.value = Number(range.min) + share * (range.max - range.min);
      take();
    }
  });
  window.addEventListener("pageshow", show);
  range.hidden = false;
  show();
}
