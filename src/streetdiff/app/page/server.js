// Requests to the app's own server. Addresses are relative, so each carries the secret.

/** What the server refused, with the `parts` of its message. */
export class Problem extends Error {
  constructor(problem) {
    super("refused");
    Object.assign(this, typeof problem === "string" ? { parts: [problem] } : problem);
  }
}

export async function fetched(address, options = {}) {
  const offline = document.getElementById("offline");
  let response;
  try {
    response = await fetch(address, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
  }
  offline.hidden = Boolean(response) && response.status !== 403;
  if (!offline.hidden) throw new Problem({ code: "offline", parts: ["The app does not answer."] });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new Problem(reply.problem ?? "Something went wrong. The app's terminal may say what.");
}

/** A GET or, with a body, a POST. */
export async function ask(path, body, options = {}) {
  const sent = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  return (await fetched(`api/${path}`, { ...sent, ...options })).json();
}

export const remove = (path) => ask(path, undefined, { method: "DELETE" });
export const named = (section, name) => `${section}/${encodeURIComponent(name)}`;

/** The app's `folder`, and the limit of a dropped file in `most_bytes`. */
export const home = await ask("home");

/** The map's cities and towns, and the names of patterns and checks. */
export const world = ask("world");
