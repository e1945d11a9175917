// Requests to the server that `featurex review` started.

const TIMEOUT_MS = 15000;

// An error for a request that the server understood and refused. Asking again would not help.
export class Refusal extends Error {
  constructor(message, isConflict) {
    super(message);
    this.isConflict = isConflict;
  }
}

export function address(path, query = {}) {
  const token = new URLSearchParams(location.search).get("token");
  return `${path}?${new URLSearchParams({ token, ...query })}`;
}

export async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const options = { ...(body && post), signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await fetch(address(path), options).catch(() => {
    throw new Error("featurex does not answer. If it has stopped, run “featurex review” again and keep this tab open.");
  });
  if (response.ok) return response.json();
  const { error = `featurex answered with error ${response.status}.` } = await response.json().catch(() => ({}));
  throw [409, 422].includes(response.status) ? new Refusal(error, response.status === 409) : new Error(error);
}
