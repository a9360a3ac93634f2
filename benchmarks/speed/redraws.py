"""A clock in Chromium, for how long a user waits for the app."""

# From the key press or click to the last change on the page, charts included.
_WATCH = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    let start, last;
    for (const kind of ['keydown', 'click'])
        addEventListener(kind, () => start ??= performance.now(), {capture: true, once: true});
    const observer = new MutationObserver(() => last = performance.now());
    observer.observe(app, {subtree: true, childList: true, characterData: true,
        attributeFilter: ['data-test-script-state', 'd']});
    window.redrawn = new Promise(done => {
        const timer = setInterval(() => {
            if (last > start && app.dataset.testScriptState == 'notRunning' && performance.now() - last > 700) {
                clearInterval(timer); observer.disconnect(); done(last - start);
            }
        }, 100);
    });
}"""


def start_clock(tab):
    """It runs from the next key press or click."""
    tab.page.evaluate(_WATCH)


def read_clock(tab):
    """Waits until the page stands still, and gives the milliseconds to its last change."""
    return tab.page.evaluate("() => window.redrawn")


def clicking(tab, control):
    start_clock(tab)
    control.click()
    return read_clock(tab)
