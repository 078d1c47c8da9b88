// The native JSON API.

const PATIENCE = 20000;

// Not `location.href`: fetch refuses an address that carries a password.
export const BASE = new URL("api/v1/", location.origin + location.pathname);

export class ApiError extends Error {
  constructor({ code, message, field = "" }) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

/** Leaves out what is empty, and repeats what is a list. */
export function queryString(fields) {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter(Boolean)
      .map((each) => [name, each]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export function read(method, fields = {}) {
  return request(method + queryString(fields), { cache: "no-store" });
}

/** Like `read`, but null if there is no such thing. */
export function find(method, fields) {
  return read(method, fields).catch((error) => {
    if (error.code !== "NOT_FOUND") throw error;
    return null;
  });
}

export function write(method, fields) {
  const headers = { "Content-Type": "application/json" };
  return request(method, { method: "POST", headers, body: JSON.stringify(fields) });
}

export function decodeBase64(text) {
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}

async function request(path, options) {
  let response, text;
  try {
    const signal = AbortSignal.timeout(PATIENCE);
    response = await fetch(new URL(path, BASE), { ...options, signal });
    text = await response.text();
  } catch {
    const doubt = options.body ? " The change may or may not have been made." : "";
    throw new ApiError({ code: "UNREACHABLE", message: `The server did not answer.${doubt}` });
  }
  const json = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (json && response.ok) return json;
  if (json?.code) throw new ApiError(json);
  // A guard or a proxy answered in place of the API.
  const words = json?.message ?? (text.startsWith("<") ? response.statusText : text.slice(0, 300));
  const message = `The server answered ${response.status}: ${words}`;
  throw new ApiError({ code: "UNREACHABLE", message });
}
