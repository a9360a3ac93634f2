// Draws the page. Every text goes in as text, and nothing that is typed is kept or sent.

const part = (id) => document.getElementById(id);
const PAGE_HEIGHT = 930; // pixels, which fit both A4 and Letter
const PAGE_WIDTH = 700;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const percent = (risk) => (isMissing(risk) ? "no risk" : risk < 0.0005 ? "<0.1%" : risk >= 0.9995 ? ">99.9%" : `${(100 * risk).toFixed(1)}%`);
const valueText = (value, digits = 4) =>
  isMissing(value) ? "not measured" : typeof value === "string" ? value : String(+value.toPrecision(digits));
const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

function fill(id, ...children) {
  part(id).replaceChildren(...children.filter(Boolean));
  part(id).hidden = !part(id).hasChildNodes();
}

const controls = model.fields.map((field, index) => {
  const id = `input-${index}`;
  const options = [["", field.whenEmpty], ...field.choices].map(([value, text]) => element("option", { value }, text));
  const input = field.choices.length
    ? element("select", { id }, ...options)
    : element("input", { id, placeholder: field.whenEmpty, autocomplete: "off", spellcheck: false });
  const label = element("label", { htmlFor: id }, field.label);
  const problem = element("p", { className: "problem", id: `${id}-problem` });
  const line = element("div", { className: "entry" }, input);
  input.setAttribute("aria-describedby", problem.id);
  if (!field.choices.length) {
    // A phone's keypad has no letters and no minus.
    if (field.kind === "number" && field.plausible?.[0] >= 0) input.inputMode = "decimal";
    const unmeasured = element("button", { type: "button", title: "Not measured", tabIndex: -1 }, NOT_MEASURED);
    unmeasured.addEventListener("click", () => {
      input.value = input.value === NOT_MEASURED ? "" : NOT_MEASURED;
      draw();
    });
    line.append(unmeasured);
  }
  part("fields").append(element("div", {}, label, line, problem));
  return { field, input, problem };
});
let pinned = null;

function typedIn() {
  return new Map(controls.map(({ field, input }) => [field.name, tidy(input.value)]).filter(([, text]) => text));
}

function shownAs(field, typed) {
  const text = typed.get(field.name);
  if (!text) return "not entered";
  const { value } = readField(field, text);
  return isMissing(value) || (field.kind === "number" && value !== undefined) ? valueText(value, 12) : text;
}

// The typical values are no evidence about this patient, so too many of them allow no decision.
function decisionOf({ typed, values }) {
  const decision = values[model.results.decision];
  const unmeasured = assess(new Map(model.fields.map(({ name }) => [name, typed.get(name) ?? NOT_MEASURED]))).values;
  if (decision !== "refer" && (unmeasured[model.results.decision] !== decision || !typed.size)) {
    const lacking = Math.ceil(model.fields.length / 2) - typed.size;
    const depends = "it depends on whether the empty inputs are typical or were not measured. Enter them, or NA.";
    return ["none yet", `No decision yet: ${lacking > 0 ? `enter at least ${lacking} more of the inputs.` : depends}`];
  }
  return [decision.replace("_", " "), values[model.decision]];
}

function drawCircles(values) {
  const [events, others, caption] = model.circles.map((at) => values[at]);
  const kind = (at) => (at < events ? "event" : at < events + others ? "competing" : "");
  const circles = Array.from({ length: 100 }, (_, at) => element("i", { className: kind(at) }));
  const picture = element("div", { className: "circles", role: "img", ariaLabel: values[model.sentence] }, ...circles);
  fill("picture", picture, element("p", { className: "small" }, caption));
}

function drawTerms(values) {
  const shown = (value) => (isMissing(value) ? "no value" : valueText(value, 5));
  const parts = model.terms.map(([text, at]) => [text, values[at]]);
  parts.push(["Sum", parts.reduce((sum, [, value]) => sum + value, 0)]);
  fill(
    "reasons",
    element("h2", {}, "The published equation, term by term"),
    element("table", {}, ...parts.map(([text, value]) => row("td", [text, shown(value)]))),
    model.recalibrated && element("p", { className: "small" }, "The risk is then recalibrated."),
  );
}

function drawPoints(values) {
  if (!model.points.length) return fill("points");
  const scored = model.points.map(([text, at]) => [text, values[at]]).filter(([, points]) => points);
  scored.push(["Total", scored.reduce((sum, [, points]) => sum + points, 0)]);
  fill("points", element("h2", {}, "This patient's points"), element("table", {}, ...scored.map((cells) => row("td", cells))));
}

function drawReasons(values) {
  const { reference, shares } = contributions(values);
  if (!shares.length) {
    const text = "This is the reference patient, with every median and every commonest level.";
    return fill("reasons", element("p", { className: "small" }, text));
  }
  const parts = shares.map(([each, share]) => [`${each.label} = ${valueText(values[each.step], 6)}`, share]);
  const rest = parts.splice(model.mostReasons);
  if (rest.length) parts.push([`${rest.length} more`, rest.reduce((sum, [, share]) => sum + share, 0)]);
  const largest = Math.max(1e-9, ...parts.map(([, share]) => Math.abs(share)));
  const rows = parts.map(([text, share]) => {
    const bar = element("i", { className: share > 0 ? "raises" : "lowers" });
    bar.style.width = `${(50 * Math.abs(share)) / largest}%`;
    const points = Math.abs(100 * share).toFixed(1);
    return row("td", [text, element("div", { className: "bar" }, bar), +points ? (share > 0 ? "+" : "−") + points : points]);
  });
  const caption =
    "In percentage points. These add up to the difference between the reference patient " +
    `(${percent(reference)}) and this one (${percent(values[model.risk])}).`;
  fill("reasons", element("h2", {}, "What moves the risk"), element("table", {}, ...rows), element("p", { className: "small" }, caption));
}

function drawComparison(now) {
  part("comparison").hidden = !(pinned && now.values);
  part("unpin").hidden = !pinned;
  if (part("comparison").hidden) return;
  const both = [pinned, now];
  const inputs = model.fields.map((field) => [field.label, ...both.map(({ typed }) => shownAs(field, typed))]);
  const rows = [
    ...inputs.filter(([, before, after]) => before !== after),
    ...model.risks.map(([name, at]) => [name, ...both.map(({ values }) => percent(values[at]))]),
    ["Decision", ...both.map((each) => decisionOf(each)[0])],
  ];
  fill("differences", row("th", ["", "Pinned", "Now"]), ...rows.map((cells) => row("td", cells)));
}

function drawInputs({ typed, values }) {
  const said = (fields, text) => fields.map((field) => `${field.label}: ${text(field)}`).join("; ") || "nothing";
  const entered = model.fields.filter((field) => typed.has(field.name));
  const made = model.predictors.filter((each) => each.used && !each.sources.includes(each.name));
  const begun = (each) => each.sources.some((name) => typed.has(name));
  const standsIn = (field) => model.predictors.some((each) => each.used && (each.name === field.name || (each.sources.includes(field.name) && begun(each))));
  const assumed = model.fields.filter((field) => !typed.has(field.name) && !field.required && standsIn(field));
  const formula = (each) => {
    const lacking = each.sources.filter((name) => !typed.has(name)).length;
    return valueText(values[each.step]) + (lacking ? (begun(each) ? " (partly assumed)" : " (assumed)") : "");
  };
  fill("made", values && made.length > 0 && `Worked out: ${said(made, formula)}.`);
  fill(
    "entered",
    `Entered: ${said(entered, (field) => shownAs(field, typed))}.`,
    assumed.length > 0 && ` Assumed: ${said(assumed, (field) => valueText(field.typical ?? NaN, 6))}.`,
  );
}

function drawRefusal({ problems, awaited }) {
  const labels = model.fields.filter((field) => problems.has(field.name)).map((field) => field.label);
  const text = labels.length
    ? `No risk is shown until this can be read: ${labels.join(", ")}.`
    : `The published model assumes no value. For a risk, enter: ${awaited.join(", ")}.`;
  fill("sentence", text);
  part("result").classList.remove("doubted");
  fill("glance", "No risk yet");
  for (const id of ["decision", "assumed", "notes", "picture", "risks", "reasons", "points"]) fill(id);
}

function drawResult(now) {
  const { typed, values } = now;
  const [decision, words] = decisionOf(now);
  const empty = model.fields.length - typed.size;
  const unmeasured = model.fields.filter((field) => shownAs(field, typed) === "not measured").length;
  fill("sentence", values[model.sentence]);
  fill("decision", words);
  part("decision").dataset.decision = decision;
  const doubted = values[model.results.reason] === "check_input";
  part("result").classList.toggle("doubted", doubted);
  const risk = doubted ? "Check the inputs" : `Risk: ${percent(values[model.risk])}`;
  const assumed = empty ? ` Assumed: ${empty} of ${model.fields.length} inputs.` : "";
  fill("glance", typed.size ? `${risk}. Decision: ${decision}.${assumed}` : "Nothing entered yet");
  fill(
    "assumed",
    empty ? `${empty} of ${model.fields.length} inputs were not entered, and are assumed to be typical.` : "Every input was entered.",
    unmeasured > 0 && ` Marked as not measured: ${unmeasured}.`,
  );
  fill("notes", ...model.notes.filter((at) => values[at]).map((at) => element("li", {}, values[at])));
  if (isMissing(values[model.risk])) ["picture", "risks"].forEach((id) => fill(id));
  else {
    drawCircles(values);
    fill("risks", ...model.risks.map(([name, at]) => row("td", [name, percent(values[at])])));
  }
  (model.terms.length ? drawTerms : drawReasons)(values);
  drawPoints(values);
}

function draw() {
  const now = assess(typedIn());
  for (const { field, input, problem } of controls) {
    problem.textContent = now.problems.get(field.name) ?? "";
    input.ariaInvalid = String(now.problems.has(field.name));
    input.classList.toggle("empty", !input.value);
  }
  (now.values ? drawResult : drawRefusal)(now);
  drawInputs(now);
  drawComparison(now);
  part("pin").disabled = !now.values;
}

function onClick(id, act) {
  part(id).addEventListener("click", () => {
    act();
    draw();
  });
}

// Shrinks the type, and widens the lines to match, until everything is on one page.
function layOutForPaper() {
  const today = new Date();
  const day = new Date(today - 6e4 * today.getTimezoneOffset()).toISOString().slice(0, 10);
  part("today").textContent = day;
  document.body.classList.add("paper");
  const style = document.body.style;
  style.width = `${PAGE_WIDTH}px`;
  for (let size = 13; size > 1; size -= 0.25) {
    style.zoom = size / 13;
    style.width = `${(PAGE_WIDTH * 13) / size}px`;
    if ((document.body.offsetHeight * size) / 13 <= PAGE_HEIGHT) break;
  }
}

part("form").addEventListener("input", draw);
part("form").addEventListener("submit", (event) => event.preventDefault());
onClick("pin", () => (pinned = assess(typedIn())));
onClick("unpin", () => (pinned = null));
onClick("clear", () => {
  part("form").reset();
  pinned = null;
});
onClick("print", () => window.print());
window.addEventListener("pageshow", draw);
window.addEventListener("beforeprint", layOutForPaper);
window.addEventListener("afterprint", () => {
  document.body.classList.remove("paper");
  document.body.style.zoom = document.body.style.width = "";
});
draw();
part("calculator").hidden = false;
part("needs-script").remove();
