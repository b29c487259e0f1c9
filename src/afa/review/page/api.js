// Requests to the server. Addresses are relative, so each carries the token in the page's own.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, method = "GET", body = undefined) {
  const options = body === undefined ? {} : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, { method, ...options }).catch(() => {
    throw new Refusal("afa review does not answer. Is it still running in its terminal?", 0);
  });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

export const json = async (...what) => (await request(...what)).json();
export const bytes = async (path) => (await request(path)).arrayBuffer();
export const picture = async (path) => createImageBitmap(await (await request(path)).blob());
