// Keeps a view's data current, with one request at a time and none while the page is hidden.

/**
 * Runs load(signal) now and returns a function that runs it afresh. If load returns a
 * number, it is run again in that many seconds. All stops when lifetime is aborted.
 */
export function loader(lifetime, load, report) {
  const retrySeconds = 5;
  let current, timer, polls = false;

  async function run() {
    clearTimeout(timer);
    current?.abort();
    current = new AbortController();
    const signal = AbortSignal.any([lifetime, current.signal]);
    let seconds = retrySeconds;
    try {
      seconds = await load(signal);
      polls = Boolean(seconds);
      report(null);
    } catch (error) {
      if (signal.aborted) return;
      polls = true;
      report(error);
    }
    if (polls && !signal.aborted) timer = setTimeout(() => document.hidden || run(), seconds * 1000);
  }

  document.addEventListener("visibilitychange", () => polls && !document.hidden && run(), { signal: lifetime });
  run();
  return run;
}

export function debounced(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 200);
  };
}
