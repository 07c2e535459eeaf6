// Requests to the server. A refusal is thrown as an Error with the server's sentence and its `status`.

export function caseUrl(id) {
  return `/api/cases/${encodeURIComponent(id)}`;
}

async function request(url, options, consequence = "") {
  const response = await fetch(url, options).catch(() => {
    throw new Error(`The server does not answer${consequence}. Is coverslip serve still running?`);
  });
  if (!response.ok) {
    const answer = await response.json().catch(() => ({ error: response.statusText }));
    throw Object.assign(new Error(answer.error), { status: response.status });
  }
  return response;
}

export async function get(url) {
  const response = await request(url);
  return response.json();
}

export async function getPicture(url) {
  const response = await request(url);
  return createImageBitmap(await response.blob());
}

/** `body` is a file, or is sent as JSON. */
export async function send(url, body = {}, method = "POST") {
  const options =
    body instanceof Blob
      ? { method, body }
      : { method, body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const response = await request(url, options, ", so take that as not saved");
  return response.json();
}
