// Calls to the server, with the key that the user has typed.

import { byId, sentence } from "./elements.js";

/** Returns the response, or throws the server's words if it refuses. */
export async function call(path, { method = "GET", headers = {}, ...others } = {}) {
  const key = byId("key").value.trim();
  if (key) headers.authorization = `Bearer ${key}`;
  const response = await fetch(path, { method, headers, ...others }).catch((error) => {
    throw error instanceof TypeError ? new Error("The server cannot be reached") : error;
  });
  if (response.ok) return response;
  let words = key ? "This API key is not valid" : "This server needs an API key";
  if (response.status === 401) {
    byId("key-field").hidden = false;
    byId("key").focus();
  } else {
    const { error } = await response.json().catch(() => ({}));
    words = error?.message ?? error ?? `The server answered with the status ${response.status}`;
  }
  throw Object.assign(new Error(words), { status: response.status });
}

export const callForJson = async (path, how) => (await call(path, how)).json();

/** Posts `request`, and yields the name and the data of each event that comes back. */
export async function* events(path, request, signal) {
  const how = { method: "POST", headers: { accept: "text/event-stream" }, signal };
  const response = await call(path, { ...how, body: JSON.stringify(request) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (unread + chunk.value).split(/\r?\n\r?\n/);
    unread = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\r?\ndata: (.*)$/s) ?? [];
      if (name === "error") throw new Error(JSON.parse(data).error);
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

export function showError(error) {
  if (error.name !== "AbortError") byId("error").textContent = sentence(error.message);
}
