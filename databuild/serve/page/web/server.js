// Requests to the server, and what it last said of itself.

export class ServerError extends Error {
  /** @param {Diagnostic} diagnostic @param {number} status */
  constructor({ code, path, message, fix }, status) {
    super(path ? `${path}: ${message}` : message);
    this.code = code;
    this.fix = fix;
    this.status = status;
  }
}

/** @type {{project?: ProjectFacts, status?: BuildStatus}} */
export const known = {};

/** @param {Query} query */
export function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

/** @param {string} url @param {RequestInit} [options] */
export async function request(url, options) {
  const reply = await fetch(url, options);
  if (!reply.ok) throw new ServerError((await reply.json()).error, reply.status);
  return reply;
}

/** @param {string} path @param {Query} [query] */
export async function get(path, query = {}) {
  return (await request(`${path}?${encode(query)}`)).json();
}

/** @param {string} path @param {object} [body] */
export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** @param {Compiled} compiled */
export function blobUrl({ digest, bytes }) {
  return `/blobs/${digest.slice(0, 2)}/${digest}?size=${bytes}`;
}
