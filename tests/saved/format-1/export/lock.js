// Makes each answer final once it is given, because giving it reveals the next phrase.
// The whole sentence reveals nothing more, so its answer stays open.
(() => {
  const given = new Map(); // a field's name -> the radio button that was chosen

  const isAnswer = (element) => element.type === "radio" && /answer_\d+\]?$/.test(element.name);
  const options = (name) => [...document.getElementsByName(name)];
  // A page holds several tasks, whose fields are named like u123[answer_1].
  const nextField = (name) => name.replace(/\d+(?=\]?$)/, (step) => Number(step) + 1);
  const listen = (type, handle) =>
    document.addEventListener(type, (event) => isAnswer(event.target) && handle(event), true);

  listen("change", ({ target }) => {
    if (given.has(target.name)) {
      given.get(target.name).checked = true;
    } else if (target.checked && options(nextField(target.name)).length) {
      given.set(target.name, target);
      // The chosen button stays enabled, or the form would not submit it.
      for (const option of options(target.name)) option.disabled = option !== target;
    }
  });

  // The platform may enable fields again when it shows a group.
  listen("click", (event) => {
    const chosen = given.get(event.target.name);
    if (chosen && chosen !== event.target) event.preventDefault();
  });

  // Arrow keys would choose, and so lock, the first option they reach. Let them only move.
  listen("keydown", (event) => {
    const move = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (!move) return;
    event.preventDefault();
    const all = options(event.target.name);
    all.at((all.indexOf(event.target) + move) % all.length).focus();
  });
})();
