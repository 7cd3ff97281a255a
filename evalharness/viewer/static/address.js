// Pages work without this. Each default that a page took goes into its address, so that a bookmark
// shows the same view when the defaults have changed.
const whole = document.querySelector("link[rel=canonical]");
if (whole) history.replaceState(null, "", whole.href + location.hash);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  document.querySelector(`a[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
});
