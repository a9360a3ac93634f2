// What every page needs of the browser, and Streamlit does not give.

const CONTROL = 'button, [data-testid=stSidebarNav] a, [data-testid=stPageLink] a';
const DOUBLE_CLICK_MS = 500;
const TOKEN = 'riskcore-tab';

function typingField() {
  const field = document.activeElement;
  return field?.matches('input[type=text]:not([role=combobox]), textarea, select') ? field : null;
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// A redraw can put another button under the pointer between the two clicks of a double click.
function oneClickAtATime() {
  let last = null;
  addEventListener('click', event => {
    if (!event.isTrusted || !event.detail || !event.target.closest('[data-testid=stButton] button')) return;
    const again = last && event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS &&
      Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < 6;
    // The browser's own count follows the system's setting, which may allow a slower double click.
    if (again || event.detail === 2) swallow(event); else last = event;
  }, true);
}

// Leaving a field redraws the page, which can move a button away between press and release. So the
// field is left at the click. A link waits, because a change of page drops what is still on its way.
function enterTypedValuesFirst() {
  addEventListener('mousedown', event => {
    const inField = event.target.closest('[data-testid=stSelectbox], [data-testid=stMultiSelect]');
    if (typingField() && event.target.closest(CONTROL) && !inField) event.preventDefault();
  }, true);
  addEventListener('click', event => {
    const control = event.target.closest(CONTROL);
    const field = typingField();
    if (!event.isTrusted || !control || !field) return;
    field.blur();
    if (control.matches('a') && !event.ctrlKey && !event.metaKey) {
      swallow(event);
      whenIdle(() => (control.isConnected ? control : document.querySelector(`a[href="${control.getAttribute('href')}"]`))?.click());
    }
  }, true);
}

function whenIdle(then, wait = 150) {
  setTimeout(() => {
    const busy = document.querySelector('[data-testid=stApp]').dataset.testScriptState !== 'notRunning';
    if (busy) whenIdle(then, 30); else then();
  }, wait);
}

// The style sheet gives a finished download's hidden button an animation, which announces it.
function saveFinishedDownloads() {
  const saved = new Set();
  addEventListener('animationstart', ({animationName, target}) => {
    if (animationName !== 'rc-made') return;
    const token = target.closest('[class*=st-key-made-]').className.match(/st-key-made-\w+/)[0];
    if (!saved.has(token)) target.click();
    saved.add(token);
  }, true);
}

export default function ({data, setStateValue}) {
  if (!window.riskcoreReady) {
    window.riskcoreReady = true;
    oneClickAtATime();
    enterTypedValuesFirst();
    saveFinishedDownloads();
    document.documentElement.classList.add('rc-ready');
  }
  // The browser keeps only a random token. The server keeps what was typed.
  const earlier = sessionStorage.getItem(TOKEN);
  if (earlier && earlier !== data.token && earlier !== data.earlier) setStateValue('earlier', earlier);
  else sessionStorage.setItem(TOKEN, data.token);
}
