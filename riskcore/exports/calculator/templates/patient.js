// One patient, as a row of a file or as a form.

const model = JSON.parse(document.getElementById("model").textContent);
const NOT_MEASURED = "NA";
const quoted = (texts) => texts.map((text) => `“${text}”`).join(", ");

// As in a file, null, "" and "NA" are missing values, and a column that is lacking is refused.
function predict(patient) {
  const nameKey = (name) => fold(tidy(name)).replaceAll(" ", "");
  const headings = Object.keys(patient ?? {});
  const cells = new Map();
  for (const { name, aliases } of model.fields) {
    for (const wanted of [...aliases, name]) {
      const alike = headings.filter((heading) => nameKey(heading) === nameKey(wanted));
      const heading = alike.length === 1 ? alike[0] : alike.find((each) => each === wanted);
      if (heading !== undefined && !cells.has(name)) cells.set(name, patient[heading]);
    }
  }
  const lacking = model.fields.map((field) => field.name).filter((name) => !cells.has(name));
  if (lacking.length) {
    throw new Error(`The model needs columns that the patient lacks: ${quoted(lacking)}. Their values may be null.`);
  }
  const values = run(model.steps, cells);
  return Object.fromEntries(
    Object.entries(model.results).map(([name, at]) => [name, isMissing(values[at]) ? null : values[at]]),
  );
}

// What a code means, such as 999 for a missing value, or nothing if it is no code.
function meaningOf(field, typed) {
  const isTyped = ([code]) => code === typed || (typeof code === "string" && typeof typed === "string" && fold(code) === fold(typed));
  const meaning = field.codes.find(isTyped)?.[1];
  return meaning && (meaning.problem ? meaning : { value: meaning.value ?? NaN });
}

// Gives a field's value, or why it cannot be read.
function readField(field, text) {
  if (["na", "n/a", "not measured"].includes(fold(text)) && (text === NOT_MEASURED || !field.choices.length)) {
    return { value: NaN };
  }
  const coded = meaningOf(field, text);
  if (coded) return coded;
  if (field.kind === "date") {
    const value = /^\d{4}/.test(text) ? dateOf(text) : NaN;
    return isMissing(value) ? { problem: "Write the whole date with the year first, as in 1950-01-31." } : { value };
  }
  if (field.kind !== "number") return { value: text };
  const digits = bare(text, field.unit);
  const large = decimalOf(digits.replace(/[.,]/, ""));
  const [low, high] = field.plausible ?? [];
  if (GROUPED.test(digits) && (digits.includes(",") || (low <= large && large <= high))) {
    const small = String(decimalOf(digits)).replace(GROUPED, "$&0");
    return { problem: `“${text}” could be ${small} or ${large}. Type one of those.` };
  }
  const value = denoised(decimalOf(digits));
  const unit = field.unit ? ` in ${field.unit}` : "";
  if (Number.isFinite(value)) return (!sideOf(text) && meaningOf(field, value)) || { value };
  return { problem: `“${text}” is not a number${unit}. Type one, or NA if it was not measured.` };
}

// `typed` has the text of each field that is not empty. An empty one is assumed to be typical.
function assess(typed) {
  const given = new Map();
  const problems = new Map();
  const awaited = [];
  const begun = (predictor) => predictor.sources.some((name) => typed.has(name));
  for (const field of model.fields) {
    const text = typed.get(field.name);
    const { value, problem } = text ? readField(field, text) : { value: field.typical ?? NaN };
    const needs = model.predictors.find((each) => each.used && each.sources.includes(field.name) && begun(each));
    if (problem) problems.set(field.name, problem);
    else if (!text && field.required) awaited.push(field.label);
    else if (!text && field.typical === null && needs) {
      problems.set(field.name, `It is needed to work out ${needs.label}. Enter it, or NA.`);
    }
    const [textStep, valueStep, codeStep] = field.steps;
    given.set(textStep, text ?? String(value)).set(valueStep, value);
    given.set(codeStep, text === field.other?.[0] && text ? field.other[1] : "");
  }
  if (problems.size || awaited.length) return { typed, problems, awaited };
  for (const each of model.predictors) if (!begun(each)) given.set(each.step, each.typical ?? NaN);
  return { typed, problems, awaited, values: run(model.steps, new Map(), given) };
}

const followers = new Map(model.predictors.map(({ step }) => [step, after(model.steps, step, model.risk)]));

// Moves from the reference patient to this one, an input at a time, in the Patient page's orders.
function contributions(values) {
  const changed = model.predictors.filter((each) => each.used && !Object.is(values[each.step], each.typical ?? NaN));
  const set = (state, { step }, value) => {
    state[step] = value;
    repeat(model.steps, state, followers.get(step));
  };
  const reference = [...values];
  for (const each of changed) set(reference, each, each.typical ?? NaN);
  const shares = new Map(changed.map((each) => [each, 0]));
  const orders = changed[0]?.turns.length ?? 0;
  for (let order = 0; order < orders; order++) {
    const state = [...reference];
    for (const each of [...changed].sort((a, b) => a.turns[order] - b.turns[order])) {
      const before = state[model.risk];
      set(state, each, values[each.step]);
      shares.set(each, shares.get(each) + (state[model.risk] - before) / orders);
    }
  }
  return { reference: reference[model.risk], shares: [...shares].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])) };
}

window.riskcore = Object.freeze({ predict, fingerprint: model.fingerprint });
