// Follows a tab's requests and its messages to Streamlit, so that a test can wait until the app is done.
// The page's own state is not enough: it says "not running" until the server has begun to answer.
(() => {
  // The numbers of fields in Streamlit's BackMsg and ForwardMsg.
  const RERUN = 11, ASK_TO_UPLOAD = 16, STARTED = 4, FINISHED = 6, MAY_UPLOAD = 19;
  const CUT_SHORT = 2;
  const QUIET_MS = 80, QUIET_AFTER_OVERLAP_MS = 250, REFUSED_AFTER_MS = 3000;

  let asked = false, running = false, overlapped = false, requests = 0, changed = 0;
  const touch = () => { changed = performance.now(); };

  // A chosen file is read, sent and then reported, with gaps between. One that the page refuses is never reported.
  let reportDue = 0;
  const awaitReport = () => { reportDue = performance.now() + REFUSED_AFTER_MS; };
  addEventListener('change', ({target}) => { if (target.type === 'file') awaitReport(); }, true);

  // A protobuf message's outer fields, with the values of those that are numbers.
  function fields(bytes) {
    const found = new Map();
    let at = 0;
    function number() {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        value += (bytes[at] & 127) * scale;
        if (!(bytes[at++] & 128)) return value;
      }
    }
    while (at < bytes.length) {
      const tag = number(), value = number();
      found.set(tag >> 3, value);
      if ((tag & 7) === 2) at += value;
    }
    return found;
  }

  window.WebSocket = class extends WebSocket {
    constructor(...options) {
      super(...options);
      this.addEventListener('close', () => { asked = running = false; });
      this.addEventListener('message', ({data}) => {
        const message = fields(new Uint8Array(data));
        if (message.has(STARTED)) [asked, running] = [false, true];
        if (message.has(FINISHED)) running = message.get(FINISHED) === CUT_SHORT;
        if (message.has(MAY_UPLOAD)) requests--;
        touch();
      });
    }

    send(bytes) {
      const message = fields(bytes);
      if (message.has(RERUN)) {
        // The next run to start may then be the answer to the earlier request.
        overlapped ||= asked || running;
        asked = true;
        reportDue = 0;
      }
      if (message.has(ASK_TO_UPLOAD)) requests++;
      touch();
      super.send(bytes);
    }
  };

  window.XMLHttpRequest = class extends XMLHttpRequest {
    send(body) {
      requests++;
      this.addEventListener('loadend', () => {
        requests--;
        if (body instanceof FormData) awaitReport();
        touch();
      });
      super.send(body);
    }
  };

  const isBusy = () => asked || running || requests > 0 || performance.now() < reportDue ||
    !document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]') ||
    document.querySelector('[data-testid=stSkeleton]');

  // Resolves once nothing has been under way for several turns of the page's own timers.
  window.appIsDone = async limit => {
    const start = performance.now();
    touch();
    for (let turns = 0; performance.now() - start < limit;) {
      await new Promise(resolve => setTimeout(resolve, 15));
      if (isBusy()) touch();
      turns = performance.now() - changed < 15 ? 0 : turns + 1;
      if (turns > 2 && performance.now() - changed > (overlapped ? QUIET_AFTER_OVERLAP_MS : QUIET_MS)) {
        overlapped = false;
        return;
      }
    }
    throw new Error(`The app is still busy: ${JSON.stringify({asked, running, requests})}`);
  };
})();

// The app ignores a click on a button within half a second of the last one.
(() => {
  let last = -Infinity;
  addEventListener('click', ({target}) => {
    if (target.closest('[data-testid=stButton] button')) last = performance.now();
  }, true);
  window.pastDoubleClick = () =>
    new Promise(resolve => setTimeout(resolve, Math.max(0, last + 550 - performance.now())));
})();

// Drawing the frames of folds and spinners would take a third of the browser's time.
(() => {
  const animate = Element.prototype.animate;
  Element.prototype.animate = function (frames, options) {
    return animate.call(this, frames, {...options, duration: 0});
  };
  const still = new CSSStyleSheet();
  still.replaceSync(`*, ::before, ::after {
    transition: none !important; animation-duration: 1ms !important; animation-iteration-count: 1 !important;
  }`);
  document.adoptedStyleSheets = [still];
})();
