// Calls to the API, for the tenant in the page's address and with the token of this tab.

const tokenKey = `tocsin token ${location.pathname}`;

export const session = { tenant: undefined, onRefused() {} };

export function setToken(token) {
  sessionStorage.setItem(tokenKey, token);
}

export const get = (name, query, signal) => call("GET", name, query, undefined, signal);
export const post = (name, body) => call("POST", name, {}, JSON.stringify(body));
export const remove = (name, query) => call("DELETE", name, query);

async function call(method, name, query = {}, body, signal) {
  const params = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  if (session.tenant !== undefined) params.set("tenant", session.tenant);
  const headers = body ? { "Content-Type": "application/json" } : {};
  const token = sessionStorage.getItem(tokenKey);
  // A header's characters are its bytes.
  if (token) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;

  const response = await fetch(`api/${name}?${params}`, { method, headers, body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("the server does not answer");
  });
  if (response.ok) return response.json();
  if (response.status === 401) {
    sessionStorage.removeItem(tokenKey);
    session.onRefused(Boolean(token));
  }
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `the server answered with status ${response.status}`);
}
