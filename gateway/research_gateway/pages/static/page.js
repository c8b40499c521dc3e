// Every page works without this. It keeps a running task's page current, and helps with the keyboard.

const RETRY_MS = 3000;

// The only markup that enters a page this way is what the gateway's own templates made.
const policy = window.trustedTypes?.createPolicy("fragment", { createHTML: (html) => html });

function replace({ id, html }) {
  const region = document.getElementById(id);
  const fresh = region.cloneNode();
  fresh.innerHTML = policy ? policy.createHTML(html) : html;
  if (fresh.isEqualNode(region)) return; // replacing it would swallow a click that has begun
  const focused = region.contains(document.activeElement) ? document.activeElement.id : "";
  region.replaceChildren(...fresh.childNodes);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

// Inside :is(), a browser without popovers skips the selector and does not throw.
const openDialog = () => document.querySelector(":is(:popover-open)");

// A reload would take an open dialog away, and a click meant for it would land on the new page.
function reloadWithoutDialog() {
  const dialog = openDialog();
  if (dialog) dialog.addEventListener("toggle", reloadWithoutDialog, { once: true });
  else location.reload();
}

function follow(notice) {
  let source = null;
  let retry = 0;
  let over = false;

  const say = (text) => {
    if (notice.textContent !== text) notice.textContent = text;
    notice.hidden = !text;
  };
  const close = () => {
    clearTimeout(retry);
    source?.close();
  };
  const stop = ({ status, detail, advice }) => {
    over = true;
    close();
    if (status === 401) location.reload(); // which leads to the sign-in form, and back here
    else say(`This page is no longer updated: ${advice ?? `${detail}.`}`);
  };

  // EventSource does not say why it was refused, so ask again in a way that does.
  const diagnose = async () => {
    const options = { headers: { Accept: "application/problem+json" }, redirect: "manual" };
    const response = await fetch(notice.dataset.url, options).catch(() => null);
    if (response?.type === "opaqueredirect") {
      stop({ status: 401 }); // a proxy in front wants a new sign-in
    } else if (response && response.status >= 400 && response.status < 429) {
      stop(await response.json().catch(() => ({ status: response.status, detail: "it was refused" })));
    } else {
      response?.body?.cancel();
      say("Reconnecting…");
      retry = setTimeout(open, RETRY_MS);
    }
  };

  // A browser has six connections to a host, so a tab that nobody looks at gives its own back.
  function open() {
    close();
    if (over || document.hidden) return;
    source = new EventSource(notice.dataset.url);
    source.addEventListener("open", () => say(""));
    source.addEventListener("region", (event) => replace(JSON.parse(event.data)));
    source.addEventListener("problem", (event) => stop(JSON.parse(event.data)));
    source.addEventListener("end", () => {
      over = true;
      close();
      reloadWithoutDialog();
    });
    source.addEventListener("error", () => {
      if (source.readyState !== EventSource.CLOSED) return say("Reconnecting…");
      diagnose();
    });
  }

  document.addEventListener("visibilitychange", open);
  // Leaving the page breaks the stream, which is no reason for a warning.
  window.addEventListener("pagehide", close);
  open();
}

// A form that came back after a sign-in answers a POST. Reloading it must not send that again.
const { address } = document.body.dataset;
if (address) history.replaceState(null, "", address);

// A link to a place in a report keeps its fragment through the sign-in, since a redirect inherits it.
const signIn = document.querySelector("form#sign-in");
if (signIn && location.hash) signIn.action += location.hash;

const notice = document.getElementById("live");
if (notice) follow(notice);

// An open card would be printed apart from the others.
window.addEventListener("beforeprint", () => openDialog()?.hidePopover());

// Tab can leave a popover. Close it then, or the keyboard would work a page that is covered.
document.addEventListener("focusin", (event) => {
  const dialog = openDialog();
  if (dialog && !dialog.contains(event.target)) dialog.hidePopover();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  }
});
