// The pages work without this. It adds keys, and keeps one press from answering two pages.
addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (event.repeat && event.target.matches("button") && event.key !== "Tab") event.preventDefault();
  if (event.repeat || modified || event.target.matches("input:not([type=radio])")) return;
  // On some keyboards the digits need Shift.
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key;
  document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`)?.click();
});
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-once] button")) event.preventDefault();
});
// The back button must show the present page, not one from the browser's memory.
addEventListener("pageshow", (event) => event.persisted && location.reload());
