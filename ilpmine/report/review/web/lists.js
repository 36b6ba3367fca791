/* The review page's lists: types of error, errors that were added, and every answer. */
"use strict";

const ReviewLists = {
  /** `choose` gets the type of a pressed button. */
  types(types, choose) {
    byId("types").replaceChildren(...types.map((type) => new Option(type)));
    byId("type-keys").replaceChildren();
    types.slice(0, 9).forEach((type, i) => {
      append(append(byId("type-keys"), "button", { textContent: `${type} `, onclick: () => choose(type) }), "kbd", { textContent: i + 1 });
    });
  },

  /** `change` gets an error and its new fields, and `visit` an error. */
  added(errors, change, visit) {
    const body = document.createElement("tbody");
    for (const error of errors) {
      const row = body.insertRow();
      row.insertCell().textContent = error.session;
      append(row.insertCell(), "button", { className: "link", textContent: Axes.clock(error.start), onclick: () => visit(error) });
      for (const [field, ariaLabel] of [["error_type", "Type"], ["note", "Note"]]) {
        const onchange = ({ target }) => change(error, { [field]: target.value.trim() });
        append(row.insertCell(), "input", { value: error[field], maxLength: 2000, ariaLabel, onchange });
      }
      append(row.insertCell(), "button", { textContent: "Remove", onclick: () => change(error, { answer: "" }) });
    }
    byId("added").tBodies[0].replaceWith(body);
    byId("added-errors").hidden = !errors.length;
  },

  answers(moments, visit) {
    const body = document.createElement("tbody");
    for (const moment of moments.filter(({ answer, note }) => answer || note)) {
      const row = body.insertRow(), { session, subtask, start, end, answer, error_type, note } = moment;
      append(row.insertCell(), "button", { className: "link", textContent: moment.moment, onclick: () => visit(moment) });
      for (const text of [session, subtask, `${Axes.clock(start)}–${Axes.clock(end)}`, answer, error_type, note]) row.insertCell().textContent = text;
    }
    byId("answers").tBodies[0].replaceWith(body);
  },
};
