// The address is the page's only state: the pair (a, b), the model, the colourings, and the chosen map and tile.

const followers = [];
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const unknown = []; // sentences on what the address names, and the page does not have
let followed = null;
let following = Promise.resolve();

/** One change is shown in full before the next begins. */
function followAddress() {
  if (followed === location.hash) return following;
  followed = location.hash;
  document.body.dataset.state = "busy";
  const state = address();
  const turn = following.then(async () => {
    unknown.length = 0;
    document.getElementById("notice").hidden = true;
    for (const follow of followers) await follow(state);
    Object.assign(document.getElementById("notice"), { textContent: unknown.join(" "), hidden: !unknown.length });
    if (following === guarded) document.body.dataset.state = "ready";
  });
  const guarded = (following = turn.catch(reportError));
  return guarded;
}

/** A value of null removes its key. */
function goTo(changes, { replaces = false } = {}) {
  const entries = Object.entries({ ...address(), ...changes }).filter(([, value]) => value != null);
  const hash = `#${new URLSearchParams(entries)}`;
  if (hash !== (location.hash || "#")) history[replaces ? "replaceState" : "pushState"](null, "", hash);
  return followAddress();
}

addEventListener("popstate", followAddress);
addEventListener("hashchange", followAddress);
