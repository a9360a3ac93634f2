// The table of columns. The server draws every cell; this sends edits, and swaps the cells that changed.

function edited(table, setStateValue, cell, button = '') {
  const {column, part} = cell.dataset;
  const field = cell.querySelector('input, select');
  const edit = {id: `${Date.now()}-${Math.random()}`, column, part, value: field?.value ?? '', button};
  table.waiting.push(edit);
  if (field) field.dataset.sent = field.value;
  setStateValue('edits', [...table.waiting]);
}

function isBeingTyped(cell) {
  const field = document.activeElement;
  if (!cell.contains(field)) return false;
  return field.changed || (field.matches('input') && field.value !== (field.dataset.sent ?? field.defaultValue));
}

function patch(table, fresh, answered) {
  const names = body => [...body.rows].map(row => row.dataset.column).join('\n');
  const keyOf = ({column, part}) => `${part}\n${column}`;
  const cellsOf = body => [...body.querySelectorAll('td')];
  const body = table.querySelector('tbody');
  for (const cell of cellsOf(fresh.tBodies[0])) cell.drawnAs = cell.innerHTML;
  if (!body || names(body) !== names(fresh.tBodies[0])) return table.replaceChildren(...fresh.children);
  const waiting = new Set(table.waiting.map(keyOf));
  const settled = new Set(answered.map(keyOf));
  const now = cellsOf(fresh.tBodies[0]);
  cellsOf(body).forEach((cell, index) => {
    const key = keyOf(cell.dataset);
    if (waiting.has(key) || isBeingTyped(cell)) return;
    if (cell.drawnAs === now[index].drawnAs && !settled.has(key)) return;
    const focused = cell.contains(document.activeElement);
    cell.replaceWith(now[index]);
    if (focused) now[index].querySelector('input, select')?.focus({preventScroll: true});
  });
}

export default function ({data, parentElement, setStateValue}) {
  const table = parentElement.querySelector('table');
  table.waiting ??= [];
  const answered = table.waiting.filter(edit => data.answered.includes(edit.id));
  table.waiting = table.waiting.filter(edit => !answered.includes(edit));
  const fresh = document.createElement('table');
  fresh.innerHTML = data.html;
  patch(table, fresh, answered);
  // An arrow key passes through a list's other options, so that choice counts once the list is left.
  const send = ({target}) => {
    if (target.changed) edited(table, setStateValue, target.closest('td'));
    target.changed = false;
  };
  table.onpointerdown = () => { table.byKey = false; };
  table.onkeydown = event => {
    table.byKey = event.key !== 'Enter';
    if (!table.byKey) send(event);
  };
  table.onchange = event => {
    event.target.changed = true;
    if (table.byKey && event.target.matches('select') && event.target === document.activeElement) {
      event.target.onblur = send;
    } else send(event);
  };
  table.onclick = ({target}) => {
    if (target.matches('button')) edited(table, setStateValue, target.closest('td'), target.value);
  };
}
