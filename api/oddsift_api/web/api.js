// Calls to the public API, asking for a key when the server wants one.

let asking = null;

export async function request(method, path, { query = [], json, file } = {}) {
  const url = new URL(`v1/${path}`, document.baseURI);
  url.search = new URLSearchParams(query);
  for (;;) {
    const key = sessionStorage.getItem("key");
    const headers = key ? { Authorization: `Bearer ${key}` } : {};
    if (json) headers["Content-Type"] = "application/json";
    const body = json ? JSON.stringify(json) : file;
    const response = await fetch(url, { method, headers, body }).catch(() => {
      throw new Error("The server cannot be reached. Check that it runs, and try again.");
    });
    if (response.ok) return response;
    const fault = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
    if (response.status !== 401) throw Object.assign(new Error(fault.detail), { status: response.status });
    if (key === sessionStorage.getItem("key")) await (asking ??= askForKey(key ? "That key was not accepted." : ""));
  }
}

export async function call(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query) => call("GET", path, { query });

// Lists come oldest first. This returns the last of one, newest first.
export async function newest(path, limit, query = {}) {
  const first = await get(path, { ...query, limit });
  const page = first.total > limit ? await get(path, { ...query, limit, offset: first.total - limit }) : first;
  return page.items.reverse();
}

function askForKey(trouble) {
  const dialog = document.getElementById("key-dialog");
  const input = document.getElementById("key");
  document.getElementById("key-problem").textContent = trouble || "This server needs one.";
  input.value = "";
  dialog.showModal();
  return new Promise((resolve, reject) => {
    dialog.onclose = () => {
      asking = null;
      if (!input.value) return reject(new Error("An API key is needed. Reload the page to enter one."));
      sessionStorage.setItem("key", input.value.replace(/[^ -~]/g, "").trim());
      resolve();
    };
  });
}
